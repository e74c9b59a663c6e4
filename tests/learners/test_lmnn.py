"""LMNN against a triple loop, finite differences and a linear-programming solver."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, linprog

from simlab import SimlabWarning
from simlab.datasets import neighbours
from simlab.learners.mahalanobis import impostors
from simlab.learners.mahalanobis.impostors import MarginLoss
from simlab.learners.mahalanobis.lmnn import LMNN


def overlapping(sizes=(9, 8, 3, 1), d=3):
    """By default, one class has exactly k rows and one has a single row."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(range(len(sizes)), sizes))
    return rng.normal(size=(len(y), d)) + 1.5 * y[:, None] * (np.arange(d) < 2), y


def differences(X, y, k=3):
    """Row less target for each pulled pair; that and row less rival for each triple."""
    pulled, triples = [], []
    for i, x in enumerate(X):
        own = [j for j in range(len(X)) if y[j] == y[i] and j != i]
        for j in sorted(own, key=lambda j: np.sum((x - X[j]) ** 2))[:k]:
            pulled.append(x - X[j])
            triples += [(x - X[j], x - rival) for rival in X[y != y[i]]]
    return np.array(pulled), *np.array(triples).transpose(1, 0, 2)


def plain_loss(X, y, L, mu=0.5, k=3):
    pulled, near, far = (np.square(V @ L).sum(axis=1) for V in differences(X, y, k))
    return ((1 - mu) * pulled.sum() + mu * np.maximum(1 + near - far, 0).sum()) / len(X)


def least_loss(X, y, mu, diagonal):
    """The loss is linear in M and the hinges. Cuts vᵀMv ≥ 0 are added until M is semidefinite."""
    d = X.shape[1]
    entries = [(a, b) for a, b in itertools.product(range(d), repeat=2) if a == b or not diagonal]

    def outer(V):
        return np.transpose([V[:, a] * V[:, b] for a, b in entries])

    pulled, near, far = map(outer, differences(X, y))
    m, cuts = len(near), np.eye(d)
    while True:
        solved = linprog(
            np.r_[(1 - mu) * pulled.sum(axis=0), np.full(m, mu)] / len(X),
            np.block([[near - far, -np.eye(m)], [-outer(cuts), np.zeros((len(cuts), m))]]),
            np.r_[-np.ones(m), np.zeros(len(cuts))],
            bounds=[(-100, 100)] * len(entries) + [(0, None)] * m,
        )
        M = np.zeros((d, d))
        M[*zip(*entries, strict=True)] = solved.x[: len(entries)]
        values, vectors = np.linalg.eigh((M + M.T) / 2)
        if values[0] > -1e-5:
            return solved.fun
        cuts = np.vstack([cuts, vectors[:, 0]])


@pytest.mark.slow
@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([1, 40, 10_000]))
def test_the_loss_equals_a_triple_loop_with_ties_and_in_any_blocks(seed, k, block):
    rng = np.random.default_rng(seed)
    X, L = rng.integers(0, 3, (16, 2)).astype(float), rng.normal(size=(2, 2))
    y = rng.permutation([0, 1, 2, *rng.integers(0, 3, 13)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(impostors, "BLOCK", block)
        patch.setattr(neighbours, "BLOCK", block)
        loss = MarginLoss(X, y, k, 0.3, lambda: None)
        for pairs in None, loss.active_set(L):
            assert loss(L, pairs)[0] == pytest.approx(plain_loss(X, y, L, 0.3, k))


def test_no_impostor_is_lost_to_rounding_when_another_class_is_far_away():
    X, y = overlapping()
    X[y == 2] += 1e9
    loss = MarginLoss(X, y, 3, 0.5, lambda: None)
    assert loss(np.eye(3))[0] == pytest.approx(plain_loss(X, y, np.eye(3)), rel=1e-6)


@pytest.mark.parametrize("shape", [(3, 3), (3,)])
def test_the_gradient_equals_finite_differences(shape):
    loss = MarginLoss(*overlapping(), 3, 0.3, lambda: None)
    L = np.random.default_rng(1).normal(size=shape)
    slopes = approx_fprime(L.ravel(), lambda flat: loss(flat.reshape(shape))[0])
    np.testing.assert_allclose(loss(L)[1].ravel(), slopes, rtol=1e-4)


@pytest.mark.parametrize("most_active", [0, 10_000])
@pytest.mark.parametrize(("mu", "diagonal"), [(0.5, False), (0.5, True), (0.9, False)])
def test_it_reaches_the_optimum_with_or_without_an_active_set(
    mu, diagonal, most_active, monkeypatch
):
    monkeypatch.setattr(impostors, "MOST_ACTIVE", most_active)
    X, y = overlapping()
    fitted = LMNN(mu=mu, diagonal=diagonal).fit(X, y)
    L, losses = fitted.components_.T, fitted.history_["loss"]
    assert losses[-1] == pytest.approx(plain_loss(X, y, L, mu))
    assert losses[-1] == pytest.approx(least_loss(X, y, mu, diagonal), rel=1e-3)
    assert (np.diff(losses) <= 0).all()
    assert np.array_equal(L, np.diag(L.diagonal())) == diagonal


@pytest.mark.filterwarnings("ignore:The features differ wildly")
@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("gap", [50, 1e9])
def test_with_no_impostors_the_metric_shrinks_only_as_far_as_the_margin(gap, diagonal):
    X, y = overlapping((10, 10))
    X[:, 0] += gap * y
    fitted = LMNN(diagonal=diagonal).fit(X, y)
    Z = fitted.transform(X)
    assert np.square(Z[y == 0, None] - Z[y == 1]).sum(axis=2).min() > 0.99
    assert fitted.history_["loss"][-1] < 0.01


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_do_not_matter(unit):
    X, y = overlapping()
    np.testing.assert_allclose(
        LMNN().fit(unit * X, y).get_mahalanobis_matrix() * unit**2,
        LMNN().fit(X, y).get_mahalanobis_matrix(),
        atol=0.01,
    )


def test_it_starts_euclidean_and_says_when_the_rounds_run_out(scaled):
    with pytest.warns(SimlabWarning, match="not converged after 2 epochs"):
        fitted = LMNN(max_iter=2).fit(*scaled)
    start = fitted.history_.matrices[0]
    np.testing.assert_allclose(start / start[0, 0], np.eye(13))
    assert fitted.n_iter_ == fitted.history_.last_epoch == 2


def test_without_two_rows_of_any_class_it_stays_euclidean():
    with pytest.warns(SimlabWarning, match="No class has two labelled rows"):
        L = LMNN().fit([[0, 1], [2, 0], [3, 3]], ["a", "b", None]).components_
    np.testing.assert_allclose(L / L[0, 0], np.eye(2))
