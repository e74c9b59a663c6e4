"""XCoSiL's time against the number of features, with the default reference set and small ones.

    python -m benchmarks.features [--seed 100] [--features 50 100 200 500]

There are three tables of five classes: one whose features each tell a little, one with correlated
features, and one that is nearly all noise. Each has 1,000 training rows, and 2,000 further rows
give the accuracy. A fit has the defaults, and its CPU time includes making the references. The
default Gaussian set has 2 × 5 × features points. The others have 3 per class, and the one that
Train offers is medoids. It takes about a quarter of an hour.
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import Targets, run
from simlab import XCoSiL
from simlab.background.estimates import SMALL_SET
from simlab.objectives.kernels import estimate_seconds

CLASSES, TRAINING_ROWS, TEST_ROWS = 5, 1000, 2000
SETS = {"default": "auto", "offered": SMALL_SET.method, "k-means": "kmeans", "learned": "learned"}
MOST_POINTS_LOST = 2


def independent(features: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian classes whose means lie about equally far apart at any number of features."""
    half_width = 3.5 / np.sqrt(features)
    box = -half_width, half_width
    rows = TRAINING_ROWS + TEST_ROWS
    return make_blobs(rows, features, centers=CLASSES, center_box=box, random_state=seed)


def correlated(features: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Ten features tell the class, half of all are mixtures of those, and the rest are noise."""
    return make_classification(
        TRAINING_ROWS + TEST_ROWS,
        features,
        n_informative=10,
        n_redundant=features // 2,
        n_classes=CLASSES,
        n_clusters_per_class=1,
        random_state=seed,
    )


def noisy(features: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes lie in a row along the first feature, and all the others are noise."""
    rng = np.random.default_rng(seed)
    y = rng.integers(CLASSES, size=TRAINING_ROWS + TEST_ROWS)
    X = rng.normal(size=(len(y), features))
    X[:, 0] += 3 * y
    return X, y


def measure(X: np.ndarray, y: np.ndarray, reference: str, seed: int) -> dict[str, float]:
    n, learner = TRAINING_ROWS, XCoSiL(reference, device="cpu", random_state=seed)
    X = StandardScaler().fit(X[:n]).transform(X)
    start = time.process_time()
    learner.fit(X[:n], y[:n])
    return {
        "seconds": time.process_time() - start,
        "estimate": estimate_seconds(n, len(learner.references_), X.shape[1], learner.epochs),
        "accuracy": 100 * learner.score(X[n:], y[n:]),
    }


def slope(seconds: pd.Series) -> float:
    return float(np.polyfit(np.log(seconds.index), np.log(seconds), 1)[0])


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="develop on seeds below 100")
    parser.add_argument("--features", type=int, nargs="+", default=[50, 100, 200, 500])
    options = parser.parse_args()
    widths = sorted(set(options.features))
    if len(widths) < 2 or widths[0] < 20:
        parser.error("--features needs two different numbers, and none below 20")
    for reference in SETS.values():
        measure(*independent(10, 0), reference, 0)  # warms the compiler

    results = {}
    for make in independent, correlated, noisy:
        for features in widths:
            X, y = make(features, options.seed)
            for name, reference in SETS.items():
                results[make.__name__, features, name] = measure(X, y, reference, options.seed)
    table = pd.DataFrame(results).T.rename_axis(["data", "features", "set"])
    means = table.groupby(["features", "set"]).mean().unstack()
    seconds, accuracy = means["seconds"][list(SETS)], table["accuracy"].unstack()[list(SETS)]
    print("CPU seconds, as the mean of the three tables", seconds.round(2), sep="\n")
    print("Their estimates", means["estimate"][list(SETS)].round(2), sep="\n")
    print("Accuracy on held-out rows, %", accuracy.round(2), sep="\n")
    growth = {
        f"times as long at {widths[-1]} as at {widths[0]}": seconds.iloc[-1] / seconds.iloc[0],
        "log-log slope": seconds.apply(slope),
        f"slope from {widths[-2]}": seconds.tail(2).apply(slope),
    }
    print(pd.DataFrame(growth).T.round(2))

    lost = (accuracy["default"] - accuracy["offered"]).groupby("data").mean().max()
    times = seconds["default"] / seconds["offered"]
    return {
        "the default set's slope at most 3": slope(seconds["default"]) <= 3,
        "the offered set's slope at most 2.2": slope(seconds["offered"]) <= 2.2,
        "the offered set at least twice as fast at every width": times.min() >= 2,
        f"it loses at most {MOST_POINTS_LOST} points on any kind of table, on average": (
            lost <= MOST_POINTS_LOST
        ),
    }


if __name__ == "__main__":
    run(main)
