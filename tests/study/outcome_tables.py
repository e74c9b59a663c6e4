"""Small simulated tables: prices, grades, and a rare illness among patients seen several times."""

import numpy as np
import pandas as pd

from simlab import Table

GRADES = ["poor", "fair", "good", "fine"]  # not in alphabetical order


def _features(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"]), random


def prices(rows=120, seed=0):
    features, random = _features(rows, seed)
    price = 10_000 + 2000 * features["a"] - 1000 * features["b"] + random.normal(0, 300, rows)
    ids = pd.DataFrame({"sold": pd.date_range("2024-01-01", periods=rows).astype(str)})
    return Table(features, price.round(2).rename("price"), ignored=ids, name="prices")


def grades(rows=120, seed=0, names=GRADES):
    table = prices(rows, seed)
    labels = pd.qcut(table.labels, len(names), names).rename("grade")
    return Table(table.features, labels, name="grades", outcome="ordered")


def visits(patients=80, seed=0, names=("well", "ill")):
    """Three visits each, with one patient in eight ill. The patient's number is a feature."""
    own, random = _features(patients, seed)
    ill = np.arange(patients) % 8 == 0
    own["a"] += 2.0 * ill
    patient = np.repeat(np.arange(patients), 3)
    features = (own.iloc[patient] + random.normal(0, 0.2, (len(patient), 3))).round(3)
    labels = pd.Series(np.where(ill[patient], names[1], names[0]).tolist(), name="state")
    return Table(features.assign(patient=patient + 100.0), labels, name="visits")
