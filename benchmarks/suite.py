"""Accuracy and CPU time on tables beyond the papers, beside a forest, boosting and CatBoost.

    python -m benchmarks.suite [--tables FOLDER] [--seeds 0 1 2 3 4] [--methods auto forest]

The tables are Parquet files whose last column is the outcome. Each is split in three stratified
folds, and scored over the pooled predictions. An outcome with many distinct numbers is cut at its
terciles. Every method has its defaults and the same encoded, scaled rows, on one thread. Develop on
seeds 0 to 4, and report on the default, 100 to 104.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from benchmarks import peers
from benchmarks.measuring import Targets, blobs, quiet_and_single_threaded, run
from simlab import KNN, AutoMetric, SoftNN, XCoSiL
from simlab.datasets.preprocessing import Preprocessor

TABLES = Path(__file__).parents[2] / "shared" / "suite" / "classes"
MOST_CLASSES = 20
METHODS: dict[str, Callable[[int], Any]] = {
    "auto": lambda seed: AutoMetric(random_state=seed),
    "softnn": lambda seed: SoftNN(random_state=seed),
    "softnn-network": lambda seed: SoftNN("network", random_state=seed),
    "xcosil-network": lambda seed: XCoSiL("medoids", embedding="network", random_state=seed),
    "xcosil-spline": lambda seed: XCoSiL("medoids", embedding="spline", random_state=seed),
    "xcosil": lambda seed: XCoSiL(random_state=seed),
    "3-nn": lambda seed: KNN(3),
    "logistic": lambda seed: LogisticRegression(max_iter=1000),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
    "boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
}
#: The least points above the forest, and the most times its CPU time.
GOALS = {"auto": (0.7, 20), "softnn": (0.0, 3), "xcosil-network": (-1.0, 5)}
MOST_POINTS_LOST = 3


def read_folds(path: Path, fold_seed: int) -> list[peers.Fold]:
    table = pd.read_parquet(path)
    X, outcome = table.iloc[:, :-1], table.iloc[:, -1]
    if outcome.nunique() > MOST_CLASSES:
        outcome = pd.qcut(outcome, 3, labels=False, duplicates="drop")
    y, folds = pd.factorize(outcome, sort=True)[0], []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=fold_seed).split(X, y):
        scaled = Preprocessor.fit(X.iloc[train]).transform(X)
        folds.append(peers.Fold(scaled[train], y[train], scaled[test], y[test]))
    return folds


def fit_folds(
    make: Callable[[int], Any], folds: list[peers.Fold], seed: int
) -> tuple[list[np.ndarray], float]:
    """Each fold's test predictions, and the CPU seconds of all the fits."""
    predictions, seconds = [], 0.0
    for fold in folds:
        began = time.process_time()
        fitted = make(seed).fit(fold.X, fold.y)
        seconds += time.process_time() - began
        predictions.append(fitted.predict(fold.X_test))
    return predictions, seconds


def fit_and_score(method: str, folds: list[peers.Fold], seed: int) -> tuple[float, float]:
    """The accuracy in percent, and the mean CPU seconds of a fit."""
    if method == "catboost":
        predictions, seconds = peers.catboost(folds, seed)
    else:
        predictions, seconds = fit_folds(METHODS[method], folds, seed)
    right = np.concatenate(predictions) == np.concatenate([fold.y_test for fold in folds])
    return 100 * right.mean(), seconds / len(folds)


def measure(path: Path, options: argparse.Namespace) -> list[tuple[Any, ...]]:
    with quiet_and_single_threaded():
        for method in METHODS.keys() & options.methods:  # imports and compiling are not timed
            METHODS[method](0).fit(*blobs(30, 2, 2))
        folds = read_folds(path, options.fold_seed)
        return [
            (path.stem, method, seed, *fit_and_score(method, folds, seed))
            for seed in options.seeds
            for method in options.methods
        ]


def judge(accuracy: pd.DataFrame, seconds: pd.Series) -> Targets:
    targets = {}
    for method in [method for method in GOALS if method in accuracy and "forest" in accuracy]:
        lead = (accuracy[method] - accuracy["forest"]).mean()
        ratio, (least, most) = seconds[method] / seconds["forest"], GOALS[method]
        targets[f"{method} at least {least:+} points from the forest: {lead:+.2f}"] = lead >= least
        targets[f"{method} at most {most} times the forest's time: {ratio:.1f}"] = ratio <= most
    if {"auto", "forest", "logistic"} <= set(accuracy):
        lost = accuracy[["forest", "logistic"]].max(axis=1) - accuracy["auto"]
        goal = f"auto never over {MOST_POINTS_LOST} points under the forest or logistic regression"
        targets[f"{goal}: {lost.max():.2f} on {lost.idxmax()}"] = lost.max() <= MOST_POINTS_LOST
    return targets


def argument_parser(about: str, names: list[str], tables: Path | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--tables", type=Path, default=tables)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    parser.add_argument("--fold-seed", type=int, default=1)
    parser.add_argument("--methods", nargs="+", choices=names, default=names)
    parser.add_argument("--jobs", type=int, default=1, help="tables that are measured at once")
    return parser


def measure_all(
    measure: Callable[[Path, argparse.Namespace], list[tuple[Any, ...]]],
    parser: argparse.ArgumentParser,
    options: argparse.Namespace,
) -> tuple[pd.DataFrame, pd.Series]:
    """Print and give the score of each table and method, and each method's mean seconds."""
    if not (paths := sorted(options.tables.glob("*.parquet"))):
        parser.error(f"there is no Parquet file in {options.tables}; name a folder with --tables")
    if "catboost" in options.methods:
        peers.python_with(peers.CATBOOST)
    tables = Parallel(options.jobs)(delayed(measure)(path, options) for path in paths)
    lines = pd.DataFrame(
        [line for table in tables for line in table],
        columns=["table", "method", "seed", "score", "seconds"],
    )
    scores = lines.pivot_table("score", "table", "method")[options.methods]
    seconds = lines.groupby("method")["seconds"].mean()
    by_seed = lines.pivot_table("score", "seed", "method")
    summary = {"mean": scores.mean(), "sd over seeds": by_seed.std(), "seconds": seconds}
    print(pd.concat([scores, pd.DataFrame(summary).T]).round(2).to_string())
    return scores, seconds


def main() -> Targets:
    parser = argument_parser(__doc__, [*METHODS, "catboost"], TABLES)
    return judge(*measure_all(measure, parser, parser.parse_args()))


if __name__ == "__main__":
    run(main)
