"""Each class's recall with 2% positives under class_weight="balanced", beside logistic regression.

    python -m benchmarks.rare [--seeds 0 1 2 3 4] [--methods xcosil logistic] [--rows 1000 4000]

The tables are simulated, and each fit is tested on 10,000 new rows. A table counts towards the
target if balanced logistic regression finds at least 75% of both classes in it, on average over the
seeds. Develop on seeds 0 to 4, and report on the default, 100 to 104.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

from benchmarks.measuring import Targets, run
from simlab import Model
from simlab.learners.registry import LEARNERS

POSITIVES, TEST_ROWS, LEAST_RECALL = 0.02, 10_000, 75
TARGETED = ("xcosil", "softnn", "auto")
USUAL = ("logistic", *TARGETED, "forest", "boosting", "svm", "ccoat", "knn", "jsl")


def shifted(y: np.ndarray, random: np.random.Generator, columns: int = 8) -> np.ndarray:
    """Gaussian columns, in three of which the positives lie higher."""
    return random.normal(size=(len(y), columns)) + 1.3 * np.outer(y, np.arange(columns) < 3)


def correlated(y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A factor that all the columns share hides the shift in each."""
    return shifted(y, random) + 1.5 * random.normal(size=(len(y), 1)) * np.resize([1, -1], 8)


def screening(y: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    """Skewed measurements with gaps, an age, and categories."""
    markers = np.exp(0.6 * (random.normal(size=(len(y), 4)) + np.outer(y, [1.7, 1.1, 0, 0])))
    table = pd.DataFrame(markers, columns=list("abcd")).mask(random.random(markers.shape) < 0.03)
    return table.assign(
        age=np.round(random.normal(50 + 9 * y, 12)),
        smoker=np.where(random.random(len(y)) < 0.2 + 0.35 * y, "yes", "no"),
        site=random.choice(["north", "south", "east", "west"], len(y)),
    )


def clustered(y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """scikit-learn's generator, where each class has a covariance of its own."""
    seed = int(random.integers(2**31))
    X, drawn = make_classification(
        2 * len(y), 10, n_informative=4, n_clusters_per_class=1, flip_y=0, random_state=seed
    )
    rows = np.empty((len(y), 10))
    for code in (0, 1):
        rows[y == code] = X[drawn == code][: np.sum(y == code)]
    return rows


KINDS: dict[str, Callable[[np.ndarray, np.random.Generator], Any]] = {
    "shifted": shifted,
    "wide": lambda y, random: shifted(y, random, 30),
    "correlated": correlated,
    "screening": screening,
    "clustered": clustered,
}


def recalls(method: str, kind: str, rows: int, seed: int) -> np.ndarray:
    """In percent, of the negatives and then the positives."""
    random = np.random.default_rng(seed)
    parts = [random.permutation(size) < POSITIVES * size for size in (rows, TEST_ROWS)]
    y = np.concatenate(parts).astype(int)
    X = pd.DataFrame(KINDS[kind](y, random))
    if method == "logistic":  # scikit-learn's own, so that the yardstick owes nothing to simlab
        model = Model(LogisticRegression(class_weight="balanced", max_iter=1000))
    else:
        model = Model(LEARNERS[method].estimator(), class_weight="balanced", random_state=seed)
    predicted = model.fit(X[:rows], y[:rows]).predict(X[rows:])
    return 100 * recall_score(y[rows:], predicted, average=None)


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    parser.add_argument("--methods", nargs="+", choices=list(LEARNERS), default=USUAL)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--rows", type=int, nargs="+", default=[1500, 4000])
    options = parser.parse_args()
    methods = list(dict.fromkeys(["logistic", *options.methods]))
    lines = pd.DataFrame(
        [
            (kind, rows, method, *recalls(method, kind, rows, seed))
            for kind in options.kinds
            for rows in options.rows
            for method in methods
            for seed in options.seeds
        ],
        columns=["table", "rows", "method", "negatives", "positives"],
    )
    means = {
        name: lines.pivot_table(name, ["table", "rows"], "method")[methods]
        for name in ("positives", "negatives")
    }
    for name, table in means.items():
        print(f"\nRecall of the {name}, in percent\n{table.round(1).to_string()}")
    lower = np.minimum(*means.values())
    lower = lower[lower["logistic"] >= LEAST_RECALL]
    print(f"\nTables with both at {LEAST_RECALL}% or more\n{(lower >= LEAST_RECALL).sum()}")
    return {
        f"{method} finds {LEAST_RECALL}% of both classes where logistic regression does: at least "
        f"{lower[method].min():.1f}%": bool((lower[method] >= LEAST_RECALL).all())
        for method in TARGETED
        if method in lower
    }


if __name__ == "__main__":
    run(main)
