"""How many ordinary test rows the unlike-anything flag marks, and how many of an unseen class.

    python -m benchmarks.unfamiliar [--tables FOLDER] [--seeds 0 1] [--methods xcosil forest]

The tables are Parquet files whose last column is a class. A third of each is tested. The model is
fitted on the rest, on the rest less a fifth for validation, or on only 40 rows. For the unseen
classes, each of a table's three largest is left out of training in turn, if two others remain. The
forest has no metric, so it shows what the plain distance does alone. Simulated tables add repeated
patients, copied rows and many columns. Develop on seeds 0 to 4, and report on the default.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import Targets, run
from benchmarks.suite import TABLES
from simlab import Model
from simlab.learners.registry import LEARNERS

MOST_FLAGGED, SMALL, LEFT_OUT = 5, 40, 3
SETTINGS = ("all rows", "validation", "small")


def simulated(seed: int) -> dict[str, pd.DataFrame]:
    """Their rows come in order, so that a patient or a copy stays on one side of a split."""
    random = np.random.default_rng(seed)
    patients = np.repeat(random.normal(size=(300, 10)), 3, axis=0)
    tables = {
        "three visits": patients + 0.3 * random.normal(size=patients.shape),
        "three copies": patients,
        "100 columns": random.normal(size=(600, 100)),
    }
    return {name: pd.DataFrame(X).assign(outcome=X[:, 0] > 0) for name, X in tables.items()}


def fitted(rows: pd.DataFrame, method: str, setting: str, seed: int) -> Model:
    X, y = rows.iloc[:, :-1], rows.iloc[:, -1]
    model = Model(LEARNERS[method].estimator(), random_state=seed)
    if setting == "validation":
        cut = len(rows) * 4 // 5
        return model.fit(X[:cut], y[:cut], X_val=X[cut:], y_val=y[cut:])
    return model.fit(X[:SMALL], y[:SMALL]) if setting == "small" else model.fit(X, y)


def flagged(model: Model, rows: pd.DataFrame) -> float:
    return 100 * model.is_unfamiliar(rows.iloc[:, :-1]).mean()


def measure(table: pd.DataFrame, method: str, seed: int) -> list[tuple[str, float]]:
    """The percentage flagged: of ordinary rows in each setting, and of each unseen class."""
    cut, y = len(table) * 2 // 3, table.iloc[:, -1]
    train, test, found = table[:cut], table[cut:], []
    for setting in SETTINGS:
        if y[: SMALL if setting == "small" else cut].nunique() > 1:
            found.append((setting, flagged(fitted(train, method, setting, seed), test)))
    for name in y.value_counts().index[: LEFT_OUT if y.nunique() > 2 else 0]:
        model = fitted(train[y[:cut] != name], method, "validation", seed)
        found.append(("unseen class", flagged(model, table[y == name])))
    return found


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument(
        "--methods", nargs="+", choices=list(LEARNERS), default=["xcosil", "softnn", "forest"]
    )
    options = parser.parse_args()
    real = {path.stem: pd.read_parquet(path) for path in sorted(options.tables.glob("*.parquet"))}
    lines = []
    for seed in options.seeds:
        shuffled = {name: table.sample(frac=1, random_state=seed) for name, table in real.items()}
        for name, table in (shuffled | simulated(seed)).items():
            for method in options.methods:
                lines += [(name, method, *line) for line in measure(table, method, seed)]
    frame = pd.DataFrame(lines, columns=["table", "method", "rows", "flagged"])
    shares = frame.pivot_table("flagged", "table", ["rows", "method"], sort=False)
    for rows in shares.columns.unique("rows"):
        part = shares[rows].dropna()
        print(f"\nFlagged, in percent: {rows}")
        print(pd.concat([part, part.mean().to_frame("mean").T]).round(1).to_string())
    most = shares[list(SETTINGS)].max(axis=1)
    goal = f"at most {MOST_FLAGGED}% of ordinary rows are flagged"
    return {f"{goal}: {most.max():.1f}% on {most.idxmax()}": bool(most.max() <= MOST_FLAGGED)}


if __name__ == "__main__":
    run(main)
