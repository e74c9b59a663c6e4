"""How many test rows the 90% intervals cover, and how wide they are, for each regressor.

    python -m benchmarks.intervals [--tables FOLDER] [--seeds 0 1] [--methods softnn-regressor]

The tables are Parquet files whose last column is a number. Each is split in three folds, and a
`Model` with its defaults and no validation rows is fitted on each. A width is the mean over the
test rows, in standard deviations of the outcome. CatBoost gets split conformal intervals from a
fifth of its training rows. Develop on seeds 0 to 4, and report on the default, 100.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from benchmarks import peers
from benchmarks.measuring import Targets, run
from simlab import Model
from simlab.datasets.preprocessing import Preprocessor
from simlab.learners.registry import REGRESSORS
from simlab.model.intervals import Intervals

TABLES = Path(__file__).parents[2] / "shared" / "suite" / "numbers"
LEVEL, LEAST, MOST = 0.9, 87, 94


def catboost_intervals(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, seed: int) -> np.ndarray:
    scaled = Preprocessor.fit(X).transform
    train, held_out = train_test_split(np.arange(len(X)), test_size=0.2, random_state=seed)
    rows, unknown = scaled(X), np.zeros(0)
    fits = [
        peers.Fold(rows[train], y[train], rows[held_out], unknown),
        peers.Fold(rows, y, scaled(new), unknown),
    ]
    (checked, estimates), _ = peers.catboost(fits, seed, numbers=True)
    reach = Intervals(np.abs(checked - y[held_out]), None, "rows").half_widths(LEVEL, None)
    return np.column_stack([estimates - reach, estimates + reach])


def measure(path: Path, method: str, seed: int, fold_seed: int) -> tuple[float, float]:
    """The coverage in percent, and the mean width."""
    table = pd.read_parquet(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)
    ends = np.empty((len(y), 2))
    for train, test in KFold(3, shuffle=True, random_state=fold_seed).split(X):
        if method == "catboost":
            ends[test] = catboost_intervals(X.iloc[train], y[train], X.iloc[test], seed)
            continue
        model = Model(REGRESSORS[method].estimator(), random_state=seed)
        ends[test] = model.fit(X.iloc[train], y[train]).predict_interval(X.iloc[test], LEVEL)
    low, high = ends.T
    return 100 * np.mean((low <= y) & (y <= high)), np.mean(high - low) / y.std()


def main() -> Targets:
    names = [*REGRESSORS, "catboost"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100])
    parser.add_argument("--fold-seed", type=int, default=1)
    parser.add_argument("--methods", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    if not (paths := sorted(options.tables.glob("*.parquet"))):
        parser.error(f"there is no Parquet file in {options.tables}; name a folder with --tables")
    lines = pd.DataFrame(
        [
            (path.stem, method, *measure(path, method, seed, options.fold_seed))
            for path in paths
            for method in options.methods
            for seed in options.seeds
        ],
        columns=["table", "method", "coverage", "width"],
    )
    for name in ("coverage", "width"):
        table = lines.pivot_table(name, "method", "table").loc[options.methods]
        print(f"\n{name}\n{table.assign(mean=table.mean(axis=1)).round(2).to_string()}")
    coverage = lines.groupby("method")["coverage"].mean().drop("catboost", errors="ignore")
    return {
        f"{method} covers {LEAST} to {MOST}% of the test rows: {share:.1f}%": LEAST <= share <= MOST
        for method, share in coverage.items()
    }


if __name__ == "__main__":
    run(main)
