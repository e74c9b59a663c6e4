"""`pair_distance` and `get_metric` give the distance between transformed rows."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from simlab import NCA, Model, SimlabWarning
from tests.model.searching import FEATURES, KINDS, cars, model_with, plain_distances

CARS = cars()
X, Y = np.random.default_rng(0).normal(size=(24, 3)) * [1, 10, 100], np.arange(24) % 2


@pytest.mark.parametrize("kind", KINDS)
def test_pair_distance_goes_row_by_row(kind):
    model, first, second = model_with(kind), CARS.iloc[:9], CARS.iloc[9:18]
    expected = np.linalg.norm(model.transform(first) - model.transform(second), axis=1)
    np.testing.assert_allclose(model.pair_distance(first, second), expected)
    part = {"miles": 9000, "body": "van"}
    np.testing.assert_allclose(
        model.pair_distance(part, second), plain_distances(model, part, second)
    )


def test_a_column_that_either_side_lacks_has_no_effect():
    model, part = model_with("linear"), {"miles": 9000, "body": "van"}
    np.testing.assert_allclose(model.pair_distance(CARS, part), model.pair_distance(part, CARS))
    assert np.isnan(model.pair_distance([part, {}], CARS.iloc[0])).tolist() == [False, True]
    with pytest.raises(ValueError, match="no value in any column"):
        model.pair_distance(part, {"age": 3})


@pytest.mark.parametrize("make", [lambda: NCA(max_iter=2), lambda: Model(NCA(max_iter=2))])
def test_learners_and_models_serve_scikit_learn(make):
    fitted = make().fit(X / X.std(axis=0) * [1, 2, 3], Y)
    rows = X / X.std(axis=0)
    expected = cdist(fitted.transform(rows), fitted.transform(rows))
    np.testing.assert_allclose(fitted.pair_distance(rows[0], rows), expected[0], atol=1e-12)
    np.testing.assert_allclose(
        fitted.pair_distance(rows[[[0, 1], [2, 3]]]), expected[[0, 2], [1, 3]]
    )
    with pytest.raises(ValueError, match="2 and 3 rows"):
        fitted.pair_distance(rows[:2], rows[:3])
    with pytest.raises(ValueError, match="two tables, or one array of pairs"):
        fitted.pair_distance(rows)

    metric = pickle.loads(pickle.dumps(fitted.get_metric()))
    assert metric(rows[0], rows[1], squared=True) == pytest.approx(expected[0, 1] ** 2)
    np.testing.assert_allclose(pairwise_distances(rows, metric=metric), expected)
    for algorithm in ("brute", "ball_tree"):
        search = NearestNeighbors(n_neighbors=3, metric=metric, algorithm=algorithm).fit(rows)
        np.testing.assert_allclose(search.kneighbors(rows)[0], np.sort(expected)[:, :3])
    for clustering in (
        DBSCAN(np.quantile(expected, 0.1)),
        AgglomerativeClustering(linkage="average"),
    ):
        labels = clustering.set_params(metric=metric).fit_predict(rows)
        plain = clustering.set_params(metric="precomputed").fit_predict(expected)
        assert labels.tolist() == plain.tolist()
    with pytest.raises(ValueError, match="3"):
        metric(rows[0, :2], rows[1, :2])


@pytest.mark.parametrize("kind", KINDS)
def test_the_metric_takes_a_table_with_text_once_it_is_encoded(kind):
    model, rows = model_with(kind), CARS[FEATURES].head(5)
    metric, points = model.get_metric(), model.transform(rows)
    expected = cdist(points, points)
    np.testing.assert_allclose(pairwise_distances(metric.encode(rows), metric=metric), expected)
    assert metric(rows.iloc[0], rows.iloc[1].tolist()) == pytest.approx(expected[0, 1])


def test_the_metric_fills_gaps_and_caps_wild_values_as_transform_does():
    rows = X.copy()
    rows[0, 0], rows[1, 1] = np.nan, 1e9
    with pytest.warns(SimlabWarning):
        model = Model(NCA(max_iter=2)).fit(rows, Y)
    with pytest.warns(SimlabWarning):
        first, second = model.transform(rows[:2])
    assert model.get_metric()(rows[0], rows[1]) == pytest.approx(np.linalg.norm(first - second))
