"""Which rows `propose_rows` asks for."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from simlab import KNN, Logistic, Model, propose_rows
from simlab.advice import labelling


def plain_next_row(Z, y, asked):
    """Solve the Gaussian process again for each candidate, and take the least variance left."""
    distances = cdist(Z, Z, "sqeuclidean")
    kernel = np.exp(-distances / distances.mean())

    def smoother(rows):
        noisy = kernel[np.ix_(rows, rows)] + labelling.NOISE * np.eye(len(rows))
        return kernel[:, rows] @ np.linalg.inv(noisy)

    labelled = np.flatnonzero(y.notna())
    members = pd.get_dummies(y.dropna()).to_numpy(float)
    votes = np.sort(members.mean(0) + smoother(labelled) @ (members - members.mean(0)))
    weights = np.exp(-labelling.SHARPNESS * (votes[:, -1] - votes[:, -2]))

    def variance_left(row):
        rows = [*labelled, *asked, row]
        return weights @ (1 - np.diag(smoother(rows) @ kernel[rows]))

    return min(set(range(len(Z))) - {*labelled, *asked}, key=variance_left)


def test_a_batch_is_that_of_the_plain_formula(scaled):
    Z, labels = (each[::3] for each in scaled)
    y, expected = pd.Series(labels).where(np.arange(len(Z)) % 9 == 0), []
    for _ in range(5):
        expected.append(plain_next_row(Z, y, expected))
    assert propose_rows(Z, y, 5, scaling="none").tolist() == expected
    assert propose_rows(Z, y, 3, skip=expected[:2], scaling="none").tolist() == expected[2:]


def test_with_no_labels_every_cluster_gets_one():
    X, cluster = make_blobs([60, 40, 30, 20], centers=10 * np.eye(4), random_state=0)
    assert sorted(cluster[propose_rows(X, n=4)]) == [0, 1, 2, 3]


def test_labels_draw_the_proposals_to_where_the_classes_meet():
    X = np.linspace(0, 1, 101)[:, None]
    given = np.full(101, np.nan)
    for _ in range(12):
        row = propose_rows(X, given)
        given[row] = X[row, 0] > 0.3

    def near_the_border(rows):
        return np.sum(np.abs(X[rows, 0] - 0.3) < 0.15)

    batch = propose_rows(X, n=12)
    assert near_the_border(~np.isnan(given)) > near_the_border(batch)
    as_numbers = propose_rows(X, given, 3, outcome="number")
    assert as_numbers.tolist() == propose_rows(X, n=3, skip=~np.isnan(given)).tolist()


def test_text_gaps_and_other_frames_are_taken(mixed):
    X, y = mixed
    assert sorted(propose_rows(X, y, 10)) == [58, 59]
    assert propose_rows(X, y.fillna("pear")).tolist() == []
    assert propose_rows(pl.from_pandas(X), n=3).tolist() == propose_rows(X, n=3).tolist()


def test_a_row_with_nothing_in_it_is_not_taken_for_a_typical_one(wine):
    X = wine.features.copy()
    X.iloc[7] = np.nan
    assert 7 not in propose_rows(X, n=20)


def test_a_copy_of_an_asked_row_comes_last():
    X = np.array([0.0] * 30 + [1.0, 1.1, 5.0])[:, None]
    proposed = propose_rows(X, n=33)
    assert sorted(X[proposed[:4], 0]) == [0, 1, 1.1, 5]
    assert sorted(proposed) == list(range(33))
    assert len(propose_rows(np.ones((4, 2)), n=2)) == 2


def test_a_large_table_is_sampled_and_a_large_batch_has_no_repeats(monkeypatch):
    for name, most in {"MOST_CANDIDATES": 30, "MOST_ASKED": 20, "MOST_PER_SAMPLE": 10}.items():
        monkeypatch.setattr(labelling, name, most)
    sizes, measure = [], labelling._similarities
    monkeypatch.setattr(
        labelling,
        "_similarities",
        lambda rows, *rest: sizes.append(len(rows)) or measure(rows, *rest),
    )
    X, y = make_blobs(500, random_state=0)
    proposed = propose_rows(X, np.where(np.arange(500) < 100, y, np.nan), 45)
    assert len(set(proposed)) == 45
    assert proposed.min() >= 100
    assert sizes == [50] * 5


def test_a_models_metric_can_be_used(wine):
    X, y = wine.features, wine.labels
    model = Model(KNN(), scaling="minmax").fit(X, y)
    expected = propose_rows(X, n=5, scaling="minmax").tolist()
    assert propose_rows(X, n=5, metric=model).tolist() == expected != propose_rows(X, n=5).tolist()
    for unsuited in (Model(KNN()), Model(Logistic()).fit(X, y), "euclidean"):
        with pytest.raises(ValueError, match="fitted Model whose learner has a metric"):
            propose_rows(X, metric=unsuited)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": 0}, "number of rows to propose"),
        ({"y": ["a", None]}, "3 rows but 2 labels"),
        ({"y": ["a", 1, None]}, "all text or all numbers"),
        ({"skip": [3]}, "outside 0 to 2"),
        ({"outcome": "colour"}, "colour"),
        ({"scaling": "log"}, "Unknown scaling"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        propose_rows([[1.0], [2.0], [4.0]], **arguments)
