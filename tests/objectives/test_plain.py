"""The class energy in NumPy, against the compiled kernel and the all-pairs formula."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from simlab import load_dataset
from simlab.datasets.cases import Cases
from simlab.embeddings import Identity, Linear
from simlab.objectives import class_energies
from simlab.objectives.kernels import cpu, make_kernel, plain, scans
from tests.objectives import all_pairs
from tests.objectives.comparing import problem

#: Sets for each of the compiled kernel's ways: few references, many classes, and many references.
SIZES = [(1, 1), (9, 2, 30), (3,) * 12, (300, 1, 400), (40, 4200)]


def compiled_energies(X, R, codes):
    kernel = make_kernel(R, codes, "cpu")
    return kernel.energies(kernel.put_cases(X))


@pytest.mark.slow
@given(
    seed=st.integers(0, 10_000),
    sizes=st.sampled_from(SIZES),
    d=st.integers(1, 6),
    integers=st.booleans(),
    duplicates=st.booleans(),
)
def test_it_equals_the_compiled_kernel_and_the_formula(seed, sizes, d, integers, duplicates):
    X, _, R, codes, _ = problem(seed, sizes, d, n=3, integers=integers)
    if duplicates:
        R[::2] = X[0] = R[0]
    found = plain.energies(X, R, codes)
    formula = all_pairs.energies(*map(torch.tensor, (X, R, codes, np.eye(d)))).numpy()
    largest = max(np.square(X[:, None] - R).sum(axis=2).max(), 1)
    for expected in (compiled_energies(X, R, codes), formula):
        assert_allclose(found, expected, rtol=0, atol=4e-12 * largest)
        if integers:
            assert_array_equal(found.argmin(axis=1), expected.argmin(axis=1))


@pytest.mark.parametrize("m", [40, 4096, 4097])
@pytest.mark.parametrize("unit", [1.0, 1e-170, 1e170])
def test_distances_are_rounded_as_the_keys_are(m, unit):
    """With one feature there is no sum for the compiler to fuse, so every bit has to agree."""
    X, _, R, codes, _ = problem(0, (1, m - 1), d=1)
    X[0] = R[0]
    X, columns, mask = unit * X, unit * R.T, cpu.CpuKernel(R, codes).classes[0]
    keys = scans.distance_keys(X, columns, mask)
    found = plain.rounded(plain.squared_distances(X, columns))
    assert_array_equal(found.view(np.int64), keys & ~mask)


def test_distances_that_differ_by_rounding_error_are_a_tie():
    X, R, codes = np.array([[0.3]]), np.array([[0.1], [0.5]]), np.array([0, 1])
    assert (0.3 - 0.1) ** 2 != (0.3 - 0.5) ** 2
    assert plain.energies(X, R, codes).tolist() == [[0.0, 0.0]]
    assert compiled_energies(X, R, codes).tolist() == [[0.0, 0.0]]


@pytest.mark.parametrize("block", [1, 100, 10_000])
def test_a_row_has_the_same_bits_alone_and_in_any_block(block, monkeypatch):
    X, _, R, codes, _ = problem(1)
    alone = np.vstack([plain.energies(row[None], R, codes) for row in X])
    monkeypatch.setattr(plain, "BLOCK", block)
    assert_array_equal(plain.energies(X, R, codes), alone)


def assert_ranked_alike_alone(X, references, embedding):
    assert plain.suits(1, references.size)
    assert not plain.suits(len(X), references.size)
    together = class_energies(X, references, embedding)
    alone = np.vstack([class_energies(row[None], references, embedding) for row in X])
    assert_allclose(together, alone, rtol=0, atol=1e-10 * alone.max())
    assert_array_equal(together.argsort(kind="stable"), alone.argsort(kind="stable"))
    return together


@pytest.mark.slow
@pytest.mark.parametrize("turned", [False, True])
def test_tied_rows_get_the_same_class_alone_and_among_many(turned):
    """Swapping the scale's two sides swaps two classes, so many rows are exactly tied."""
    data = load_dataset("balance")
    X, codes = data.features.to_numpy() / 0.7, np.unique(data.labels, return_inverse=True)[1]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    embedding = Linear(rotation) if turned else Identity(4)
    energies = assert_ranked_alike_alone(X, Cases.of_rows(X, codes), embedding)
    assert np.sum(energies[:, 1] == energies[:, 2]) >= 25


@pytest.mark.slow
@pytest.mark.parametrize("each", [20, 300])
def test_rows_on_the_mirror_between_two_classes_get_the_same_class_alone(each):
    rng = np.random.default_rng(0)
    half = rng.normal(size=(each, 8)) * np.exp(2 * rng.normal(size=(each, 1)))
    R = np.vstack([half, half[:, ::-1]])
    X = rng.normal(size=(500, 8))
    references = Cases.of_rows(R, np.repeat([0, 1], each))
    rotation = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    assert_ranked_alike_alone(X + X[:, ::-1], references, Linear(rotation))


def test_rows_that_are_not_tied_are_not_worked_out_again():
    X, _, R, codes, _ = problem(2, n=500)
    assert not len(plain.near_ties(plain.energies(X, R, codes), X, R))


@pytest.mark.parametrize("codes", [[0, 0, 0], [0, 2, 2]])
def test_it_refuses_the_sets_that_the_kernel_refuses(codes):
    for energies in (plain.energies, compiled_energies):
        with pytest.raises(ValueError, match="two classes or more, each with a reference"):
            energies(np.eye(3), np.eye(3), np.array(codes))
