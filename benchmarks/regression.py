"""R² and CPU time on tables with a numeric outcome, beside a forest, boosting and CatBoost.

    python -m benchmarks.regression [--tables FOLDER] [--others] [--seeds 0 1] [--methods auto]

The tables are Parquet files whose last column is the outcome. Each is split in three folds, and
scored over the pooled predictions. Every method has its defaults and the same encoded, scaled rows,
on one thread. With --others the tables are made from the suite's tables of classes: the class
becomes a feature, and the column with most distinct numbers the outcome. Develop on seeds 0 to 4,
and report on the default, 100 to 104.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from benchmarks import peers, suite
from benchmarks.measuring import Targets, blobs, quiet_and_single_threaded, run
from simlab import AutoMetricRegressor, KNNRegressor, Ridge, SoftNNRegressor, XCoSiLRegressor
from simlab.datasets.preprocessing import Preprocessor

TABLES = suite.TABLES.with_name("numbers")
METHODS: dict[str, Callable[[int], Any]] = {
    "auto": lambda seed: AutoMetricRegressor(random_state=seed),
    "softnn": lambda seed: SoftNNRegressor(random_state=seed),
    "xcosil-network": lambda seed: XCoSiLRegressor(embedding="network", random_state=seed),
    "xcosil": lambda seed: XCoSiLRegressor(random_state=seed),
    "10-nn": lambda seed: KNNRegressor(),
    "ridge": lambda seed: Ridge(),
    "forest": lambda seed: RandomForestRegressor(random_state=seed),
    "boosting": lambda seed: HistGradientBoostingRegressor(random_state=seed),
}
#: A method, its rival, and the least points of R² by which it is to lead.
GOALS = [("auto", "forest", 4.0), ("auto", "catboost", 0.0), ("xcosil-network", "forest", 0.0)]
GOALS_ON_OTHERS = [("auto", "forest", 1.5)]


def read_table(path: Path, others: bool) -> tuple[pd.DataFrame, np.ndarray] | None:
    """A table's features and outcome; None if it has no column of many numbers."""
    table = pd.read_parquet(path)
    outcome = table.columns[-1]
    if others:
        table[outcome] = table[outcome].astype("str").astype("category")
        distinct = table.select_dtypes("number").nunique()
        if distinct.empty or distinct.max() <= suite.MOST_CLASSES:
            return None
        outcome = distinct.idxmax()
    table = table.dropna(subset=outcome)
    return table.drop(columns=outcome), table[outcome].to_numpy(dtype=float)


def make_folds(X: pd.DataFrame, r: np.ndarray, fold_seed: int) -> list[peers.Fold]:
    folds = []
    for train, test in KFold(3, shuffle=True, random_state=fold_seed).split(X):
        scaled = Preprocessor.fit(X.iloc[train]).transform(X)
        folds.append(peers.Fold(scaled[train], r[train], scaled[test], r[test]))
    return folds


def fit_and_score(method: str, folds: list[peers.Fold], seed: int) -> tuple[float, float]:
    """R² in percent, and the mean CPU seconds of a fit."""
    if method == "catboost":
        predictions, seconds = peers.catboost(folds, seed, numbers=True)
    else:
        predictions, seconds = suite.fit_folds(METHODS[method], folds, seed)
    actual = np.concatenate([fold.y_test for fold in folds])
    return 100 * r2_score(actual, np.concatenate(predictions)), seconds / len(folds)


def measure(path: Path, options: argparse.Namespace) -> list[tuple[Any, ...]]:
    if (table := read_table(path, options.others)) is None:
        return []
    with quiet_and_single_threaded():
        for method in METHODS.keys() & options.methods:  # imports and compiling are not timed
            METHODS[method](0).fit(*blobs(30, 2, 2))
        folds = make_folds(*table, options.fold_seed)
        return [
            (path.stem, method, seed, *fit_and_score(method, folds, seed))
            for seed in options.seeds
            for method in options.methods
        ]


def main() -> Targets:
    parser = suite.argument_parser(__doc__, [*METHODS, "catboost"], tables=None)
    parser.add_argument("--others", action="store_true", help="predict a column of other tables")
    options = parser.parse_args()
    goals = GOALS_ON_OTHERS if options.others or options.tables else GOALS
    options.tables = options.tables or (suite.TABLES if options.others else TABLES)
    r2, _ = suite.measure_all(measure, parser, options)
    targets = {}
    for method, rival, least in goals:
        if method in r2 and rival in r2:
            lead = (r2[method] - r2[rival]).mean()
            targets[f"{method} at least {least:+} points from {rival}: {lead:+.2f}"] = lead >= least
    return targets


if __name__ == "__main__":
    run(main)
