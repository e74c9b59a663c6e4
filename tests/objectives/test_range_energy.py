"""The numeric energy against the sum over all pairs, and the numeric losses' gradients."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from simlab import CCoATRegressor
from simlab.objectives import NeighbourMean, RangeEnergy
from simlab.objectives.range_energy import range_energies, ranking_weights


def all_pairs(distances, case_outcomes, outcome):
    """Eq. 1 for one row, written out."""
    conflicts = [
        max(0.0, distances[j] - distances[k])
        for j in range(len(distances))
        for k in range(len(distances))
        if abs(outcome - case_outcomes[j]) < abs(outcome - case_outcomes[k])
    ]
    return np.mean(conflicts) if conflicts else 0.0


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cases=st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 3)), min_size=1, max_size=9),
    unit=st.sampled_from([1.0, 0.1, 1e6]),
)
def test_ties_and_midpoints_equal_all_pairs(cases, unit):
    distances, outcomes = np.array(cases, dtype=float).T
    asked = np.arange(-8, 9) / 2 * unit  # every midpoint, and outcomes beyond the range
    expected = [all_pairs(distances, outcomes * unit, each) for each in asked]
    found = range_energies(distances[None], outcomes * unit, asked)
    np.testing.assert_allclose(found[0], expected, atol=1e-12)


@pytest.mark.slow
def test_the_regressor_gives_the_energy_of_all_pairs_far_from_the_origin(monkeypatch):
    monkeypatch.setattr("simlab.learners.regressors.energy.BLOCK", 40)
    rng = np.random.default_rng(0)
    X, r = rng.normal(size=(20, 3)) + 1e6, rng.normal(size=15).round(1)
    asked = [*r[:3], (r[0] + r[1]) / 2, 0.123, 99]
    D = cdist(X[15:], X[:15], "sqeuclidean")
    expected = [[all_pairs(row, r, each) for each in asked] for row in D]
    found = CCoATRegressor().fit(X[:15], r).energy(X[15:], asked)
    np.testing.assert_allclose(found, expected, rtol=1e-8)


def test_one_product_ranks_the_candidates_and_splits_the_difference_at_a_midpoint():
    rng = np.random.default_rng(1)
    D, r = rng.uniform(0, 5, size=(3, 8)), np.array([0.0, 0, 1, 2, 2, 3, 5, 8])
    asked = np.array([0.2, 1.0, 2.5, 3.7, 9])
    sides = [[all_pairs(row, r, a + side) for a in asked] for side in (-1e-6, 1e-6) for row in D]
    expected = np.mean(np.reshape(sides, (2, 3, 5)), axis=0)
    found = D @ ranking_weights(r, asked)
    np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=1e-12)


@pytest.mark.parametrize(
    "objective",
    [NeighbourMean(), RangeEnergy(np.array([-1.0, 0, 0.4, 2]), np.array([0.1, 0.4, 0.3, 0.2]))],
)
def test_the_gradient_is_the_slope_of_the_loss(objective):
    rng = np.random.default_rng(2)
    D, targets, cases = rng.uniform(0.5, 4, size=(3, 6)), rng.normal(size=3), rng.normal(size=6)
    slopes = approx_fprime(D.ravel(), lambda d: objective.loss(d.reshape(3, 6), targets, cases)[0])
    np.testing.assert_allclose(objective.loss(D, targets, cases)[1].ravel(), slopes, atol=1e-6)
