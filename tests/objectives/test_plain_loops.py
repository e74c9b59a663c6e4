"""CoAT's counts and the range energy's spreads in NumPy, and when NumPy is used for them."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from simlab.objectives.kernels import counts, plain, plain_spreads, spreads
from simlab.objectives.kernels.allowance import NUMPY_ALLOWANCE, Allowance
from tests.objectives.test_counts import triple_loop


def counted(in_numpy, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(NUMPY_ALLOWANCE, "spend", lambda seconds: in_numpy)
        return counts.added_incompatibility(*arguments)


@pytest.mark.slow
@given(
    seed=st.integers(0, 10_000),
    n=st.integers(3, 12),
    d=st.integers(1, 4),
    values=st.sampled_from([1, 2, 4, 1000]),
    unit=st.sampled_from([1.0, 0.1, 2.0**30]),
    block=st.sampled_from([1, 30, 10_000]),
)
def test_the_counts_equal_the_compiled_ones_and_a_triple_loop(seed, n, d, values, unit, block):
    rng = np.random.default_rng(seed)
    X, queries = np.split(unit * rng.integers(0, values, (n + 3, d)), [n])
    y = rng.permutation([0, 1, 2, *rng.integers(0, 3, n - 3)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "BLOCK", block)
        found = counted(True, X, y, queries)
    assert_array_equal(found, counted(False, X, y, queries))
    if unit != 0.1:  # Python's power may round a square differently
        gamma = triple_loop(X, y)
        expected = [[triple_loop([*X, s], [*y, r]) - gamma for r in range(3)] for s in queries]
        assert found.tolist() == expected


def test_the_distances_have_the_compiled_ones_bits():
    X = np.random.default_rng(0).normal(size=(counts.TILE + 9, 17))
    columns = X.T.copy()
    assert_array_equal(plain.squared_distances(X, columns), counts.squared_distances(X, columns))


@pytest.mark.slow
@given(
    seed=st.integers(0, 10_000),
    m=st.sampled_from([1, 2, 9, 300]),
    groups=st.sampled_from([1, 3, 300]),
    decimals=st.sampled_from([0, 15]),
    block=st.sampled_from([1, 20, 10_000]),
)
def test_the_spreads_have_the_compiled_ones_bits(seed, m, groups, decimals, block):
    rng = np.random.default_rng(seed)
    D = (5 * rng.random((4, m))).round(decimals)
    arguments = np.sort(D), D.argsort(), rng.integers(0, min(groups, m), (3, m))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_spreads, "BLOCK", block)
        found = plain_spreads.plain_spreads(*arguments)
    assert_array_equal(found, spreads.spreads_between(*arguments))


def test_numpy_stands_in_until_its_allowance_is_spent_or_numba_is_loaded(monkeypatch):
    assert not Allowance(1.0).spend(0.1)
    monkeypatch.delitem(sys.modules, "numba")
    allowance = Allowance(1.0)
    answers = [allowance.spend(seconds) for seconds in (2.0, 0.6, 0.6, 0.3)]
    assert answers == [False, True, False, True]
