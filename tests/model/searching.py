"""A small untidy table, a model with each kind of embedding, and a plain search to compare with."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.decomposition import KernelPCA

from simlab import CCoAT, Model
from simlab.embeddings import Basis, Identity, Linear, Network, Spline
from simlab.embeddings.network import Layers

KINDS = ["identity", "linear", "narrow", "spline", "network", "foreign"]
FEATURES = ["miles", "age", "body", "state", "sold"]


def cars(n=120, seed=0):
    """Cars under the labels "car 0", …, with a plate and a price that are not features."""
    random = np.random.default_rng(seed)
    states = pd.CategoricalDtype(["poor", "fair", "good"], ordered=True)
    columns = {
        "plate": [f"P{number % (n // 2)}" for number in range(n)],
        "miles": random.uniform(1000, 90_000, n).round(),
        "age": random.uniform(0, 12, n),
        "body": random.choice(["coupe", "estate", "van"], n),
        "state": pd.Categorical(random.choice(states.categories, n), dtype=states),
        "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=n), "D"),
        "price": random.choice(["cheap", "dear"], n),
    }
    return pd.DataFrame(columns, index=[f"car {number}" for number in range(n)])


@cache
def model_with(kind):
    """A model of `cars` whose embedding mixes the columns at random."""
    table, random = cars(), np.random.default_rng(1)
    learner = KernelPCA(4, kernel="rbf", eigen_solver="dense") if kind == "foreign" else CCoAT()
    model = Model(learner).fit(table[FEATURES], table["price"], calibrate=False)
    if kind == "foreign":
        return model
    d = len(model.preprocessor_.names)
    ramps = np.arange(d)
    basis = Basis(np.zeros(d), np.ones(d), ramps, -np.ones(d), np.ones(d), np.zeros(2 * d))
    shapes = [(3, 2 * d, 8), (3, 1, 8), (3, 8, 4), (3, d, 4)]
    embeddings = {
        "identity": Identity(d),
        "linear": Linear(random.normal(size=(d, d))),
        "narrow": Linear(random.normal(size=(d, 2))),
        "spline": Spline(basis, random.normal(size=2 * d), random.normal(size=(d, d))),
        "network": Network(basis, Layers(*(random.normal(size=shape) for shape in shapes))),
    }
    return model.with_embedding(embeddings[kind])


def plain_distances(model, query, cases):
    """A dict's distance to each case, after it has taken that case's other values."""
    completed = cases.assign(**{name: value for name, value in query.items() if pd.notna(value)})
    distances = np.linalg.norm(model.transform(completed) - model.transform(cases), axis=1)
    return pd.Series(distances, cases.index)
