"""Proposed rows against random rows, for the same number of labels and the same learner.

    python -m benchmarks.labelling [--seeds 0 1 2 3 4] [--runs 4] [--tables FOLDER]

The labeller is simulated: it gives each row its true label, and never errs or skips. Each run holds
out 30% of a table, and starts with no label and no knowledge of the classes. It may label five
times as many rows as there are classes, or 30 rows for a number. "One by one" is what the Label
rows page does. The learner is then fitted on the labelled rows alone, scaled like all the training
rows. Develop on seeds 0 to 4, and report on the default, 100 to 104.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import train_test_split

from benchmarks.measuring import Targets, best_times, blobs, run
from simlab import KNN, SoftNNRegressor, XCoSiL, load_dataset, propose_rows
from simlab.datasets.preprocessing import Preprocessor
from simlab.experiments.papers.jsl import DATASETS
from simlab.experiments.statistics import mean_of

SUITE = Path(__file__).parents[2] / "shared" / "suite"
PER_CLASS, FOR_A_NUMBER, RANDOM_DRAWS, MOST_CLASSES = 5, 30, 3, 20
WAYS = ["random", "k-means", "batch", "one by one"]

Learners = dict[str, Callable[[], Any]]
Tables = dict[str, tuple[pd.DataFrame, pd.Series]]
CLASSIFIERS: Learners = {
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "XCoSiL": lambda: XCoSiL(curves=False, device="cpu", random_state=0),
    "3-NN": lambda: KNN(3),
}
REGRESSORS: Learners = {
    "ridge": Ridge,
    "SoftNN": lambda: SoftNNRegressor("linear", curves=False, device="cpu", random_state=0),
}


def one_by_one(X: pd.DataFrame, y: np.ndarray, budget: int, outcome: Any, seed: int) -> np.ndarray:
    given = np.full(len(y), np.nan)
    for _ in range(budget):
        row = propose_rows(X, given, outcome=outcome, random_state=seed)
        given[row] = y[row]
    return np.flatnonzero(~np.isnan(given))


def one_run(
    X: pd.DataFrame, labels: pd.Series, outcome: str, learners: Learners, seed: int
) -> Iterator[tuple[str, str, float]]:
    """Each way of choosing and each learner, with its accuracy or R² in percent."""
    if outcome == "class":
        y, classes = pd.factorize(labels, sort=True)
        budget, strata = PER_CLASS * len(classes), y
    else:
        y, budget, strata = labels.to_numpy(float), FOR_A_NUMBER, None
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=strata, random_state=seed)
    scaled, scaled_test = map(Preprocessor.fit(X).transform, (X, X_test))
    centres = KMeans(budget, random_state=seed).fit(scaled).cluster_centers_
    rng = np.random.default_rng(seed)
    choices = [
        *(("random", rng.permutation(len(y))[:budget]) for _ in range(RANDOM_DRAWS)),
        ("k-means", pairwise_distances_argmin(centres, scaled)),
        ("batch", propose_rows(X, n=budget, random_state=seed)),
        ("one by one", one_by_one(X, y, budget, outcome, seed)),
    ]
    for way, rows in choices:
        for name, make in learners.items():
            if outcome == "class" and len(set(y[rows])) == 1:  # all that can be predicted is that
                score = np.mean(y_test == y[rows[0]])
            else:
                score = make().fit(scaled[rows], y[rows]).score(scaled_test, y_test)
            yield way, name, 100 * score


def measure(tables: Tables, outcome: str, learners: Learners, seeds: list[int]) -> pd.DataFrame:
    """Print the mean scores and each lead over random rows, and return the means by learner."""
    lines = [
        (name, seed, *line)
        for name, (X, labels) in tables.items()
        for seed in seeds
        for line in one_run(X, labels, outcome, learners, seed)
    ]
    scores = pd.DataFrame(lines, columns=["table", "seed", "way", "learner", "score"])
    print(scores.pivot_table("score", ["learner", "table"], "way")[WAYS].round(1).to_string())
    means = scores.pivot_table("score", "learner", "way")[WAYS]
    print(f"Mean of {len(tables)} tables and {len(seeds)} runs:\n{means.round(2).to_string()}")
    for learner, runs in scores.pivot_table("score", ["learner", "seed"], "way").groupby("learner"):
        leads = {way: mean_of((runs[way] - runs["random"]).to_numpy()) for way in WAYS[1:]}
        texts = (f"{way} {lead.value:+.1f} ± {lead.half_width:.1f}" for way, lead in leads.items())
        print(f"{learner}, lead over random with its 95% interval:", ", ".join(texts), flush=True)
    return means


def read_tables(folder: Path) -> Tables:
    """Parquet files whose last column is the outcome."""
    frames = {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
    return {name: (frame.iloc[:, :-1], frame.iloc[:, -1]) for name, frame in frames.items()}


def time_proposals() -> float:
    """How many times as long a proposal takes among 200,000 rows as among 2,000."""

    def proposal(rows: int) -> Callable[[], object]:
        X, y = blobs(rows, 20)
        frame, given = pd.DataFrame(X), np.where(np.arange(rows) < 50, y, np.nan)
        return lambda: propose_rows(frame, given)

    sizes = 200, 2000, 200_000
    seconds = best_times(*map(proposal, sizes))
    for rows, taken in zip(sizes, seconds, strict=True):
        print(f"One proposal among {rows:,} rows of 20 columns: {1000 * taken:.0f} ms")
    return seconds[2] / seconds[1]


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    parser.add_argument(
        "--runs", type=int, default=4, help="for each seed, on the paper's datasets"
    )
    parser.add_argument("--tables", type=Path, default=SUITE, help="holds classes/ and numbers/")
    arguments = parser.parse_args()
    seeds = arguments.seeds
    runs = [1000 * repeat + seed for seed in seeds for repeat in range(arguments.runs)]
    paper = {name: ((data := load_dataset(name)).features, data.labels) for name in DATASETS}
    print("The JSL paper's datasets, with a simulated labeller: accuracy in percent")
    means = measure(paper, "class", CLASSIFIERS, runs)
    others = read_tables(arguments.tables / "classes")
    if others := {name: t for name, t in others.items() if t[1].nunique() <= MOST_CLASSES}:
        print("Other tables of classes: accuracy in percent")
        measure(others, "class", CLASSIFIERS, seeds)
    if numbers := read_tables(arguments.tables / "numbers"):
        print("Tables of numbers: R² in percent")
        measure(numbers, "number", REGRESSORS, seeds)
    leads = means["one by one"] - means["random"]
    return {
        "one by one, logistic regression gains at least 3 points": leads["logistic"] >= 3,
        "one by one, XCoSiL gains at least 3 points": leads["XCoSiL"] >= 3,
        "a proposal among 200,000 rows takes at most 3 times one among 2,000": time_proposals()
        <= 3,
    }


if __name__ == "__main__":
    run(main)
