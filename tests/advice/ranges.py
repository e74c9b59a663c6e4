"""Small tables whose outcome is a number or a grade."""

import numpy as np
import pandas as pd

from simlab import Table

GRADES = ["poor", "fair", "good", "fine", "superb"]


def priced_table(rows=200, unlabelled=0, seed=0):
    """Skewed whole prices, which follow two features and not the other two."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["size", "age", "noise"])
    X["colour"] = rng.choice(["red", "blue"], rows)
    prices = np.exp(9 + 0.4 * X["size"] - 0.2 * X["age"] + rng.normal(0, 0.04, rows)).round()
    prices[:unlabelled] = np.nan
    return Table(X, prices.rename("price"), outcome="number")


def graded_table(rows=200, unlabelled=0, seed=0):
    table = priced_table(rows, unlabelled, seed)
    return Table(
        table.features, pd.qcut(table.labels, 5, GRADES).rename("grade"), outcome="ordered"
    )
