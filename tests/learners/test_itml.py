"""ITML against a general solver, and its pairs against a list of them all."""

import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from simlab import SimlabWarning
from simlab.learners import metric
from simlab.learners.mahalanobis import itml
from simlab.learners.mahalanobis.itml import ITML

Y = np.array([0, 1, 0, 1, 0, 1, 0, 2])
X = np.random.default_rng(0).normal(size=(8, 2)) + np.outer(Y, [1.5, 0])


def least_loss(X, y, gamma):
    """The paper's problem as it stands, over M and a slack bound ξ for every pair, by SLSQP."""
    pairs = [(a, b) for a, b in itertools.combinations(range(len(X)), 2) if (X[a] != X[b]).any()]
    V, same = np.array([X[a] - X[b] for a, b in pairs]), np.array([y[a] == y[b] for a, b in pairs])
    bounds = np.where(same, *np.percentile(np.square(V).sum(axis=1), [5, 95]))

    def unpack(z):
        root = np.array([[np.exp(z[0]), 0], [z[1], np.exp(z[2])]])
        return root @ root.T, np.exp(z[3:])

    def loss(z):
        M, ratios = unpack(z)
        slack = np.sum(ratios - np.log(ratios) - 1)
        return (M.trace() - np.log(np.linalg.det(M)) - 2 + gamma * slack) / gamma

    def room(z):
        M, ratios = unpack(z)
        return np.where(same, 1, -1) * np.log(ratios * bounds / np.einsum("ca,ab,cb->c", V, M, V))

    solved = minimize(
        loss,
        np.zeros(3 + len(V)),
        method="SLSQP",
        constraints={"type": "ineq", "fun": room},
        options={"ftol": 1e-10, "maxiter": 300},
    )
    assert solved.success
    return gamma * solved.fun, unpack(solved.x)[0]


@pytest.mark.parametrize(("gamma", "by_projections"), [(1e-4, True), (0.3, True), (1e4, False)])
@pytest.mark.parametrize("duplicates", [0, 2])
def test_it_reaches_the_optimum(gamma, by_projections, duplicates):
    rows, y = np.vstack([X, X[:duplicates]]), [*Y, *[0] * duplicates]
    loss, M = least_loss(rows, y, gamma)
    fitted = ITML(gamma, tol=1e-6, random_state=0).fit(rows, y)
    assert fitted.history_["loss"][-1] == pytest.approx(loss, rel=1e-5)
    np.testing.assert_allclose(fitted.get_mahalanobis_matrix(), M, atol=0.005)
    assert (fitted.n_iter_ <= itml.PROJECTION_ROUNDS) == by_projections


@pytest.mark.parametrize("most", [4, 100])
def test_pairs_are_distinct_and_of_their_kind(most):
    rows = 2.0 ** np.arange(8)[:, None]  # a difference names its pair
    V, signs = itml._constraints(rows, Y, most, np.random.default_rng(0))
    kinds = {
        abs(rows[a, 0] - rows[b, 0]): 1 if Y[a] == Y[b] else -1
        for a, b in itertools.combinations(range(8), 2)
    }
    bounds = np.where(signs > 0, *np.percentile(np.square(list(kinds)), [5, 95]))
    drawn = np.round(np.abs(V[:, 0]) * np.sqrt(bounds))
    assert [kinds[difference] for difference in drawn] == signs.tolist()
    assert len(set(drawn)) == len(drawn) == min(most, 9) + min(most, 19)


def test_units_unlabelled_rows_and_heartbeats_change_nothing(monkeypatch):
    expected = ITML(0.3, random_state=0).fit(X, Y).components_
    monkeypatch.setattr(itml, "WORK", 20)
    for unit in 1e-9, 1e9:
        fitted = ITML(0.3, random_state=0).fit(unit * np.vstack([X, [9, 9]]), [*Y, None])
        np.testing.assert_allclose(fitted.components_, expected, atol=1e-9)


def test_it_starts_euclidean_and_says_when_the_rounds_run_out(scaled):
    with pytest.warns(SimlabWarning, match="not converged after 2 epochs"):
        fitted = ITML(max_iter=2, random_state=0).fit(*scaled)
    assert np.array_equal(fitted.history_.matrices[0], np.eye(13))
    assert fitted.n_iter_ == fitted.history_.last_epoch == 2


def test_the_curves_of_a_large_table_score_fewer_rows_but_all_rows_vote(monkeypatch):
    monkeypatch.setattr(metric, "CURVE_PAIRS", 80)
    monkeypatch.setattr(metric, "LEAST_CURVE_ROWS", 1)
    rows, labels = np.arange(80.0)[:, None], np.arange(80) // 4 % 2
    middles, answers = rows[1::4], labels[1::4].copy()
    assert ITML().fit(rows, labels, X_test=middles, y_test=answers).history_["test_accuracy"].all()
    answers[:10] ^= 1
    curve = ITML().fit(rows, labels, X_test=middles, y_test=answers).history_["test_accuracy"]
    assert set(curve) in ({0.0}, {1.0})  # the same single row in every round
