import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simlab.objectives.kernels import coarse_sort, lanes, narrow, scans, sorting_network
from simlab.objectives.kernels.cpu import CpuKernel
from simlab.objectives.kernels.gpu import TorchKernel
from tests.objectives import all_pairs
from tests.objectives.comparing import (
    assert_same,
    check_gradients,
    check_loss,
    check_ties_on_balance,
    compute,
    problem,
)

DEVICES = ["cpu", "torch-cpu"]  # test_cuda.py makes the same checks without Hypothesis


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(1, 12), min_size=2, max_size=5),
    d=st.integers(1, 9),
    integers=st.booleans(),
    duplicates=st.booleans(),
    psi=st.sampled_from(["sigmoid", "logistic"]),
    temperature=st.sampled_from([0.5, 1.0, 20.0]),
)
def test_equals_all_pairs(device, seed, sizes, d, integers, duplicates, psi, temperature):
    check_loss(device, seed, sizes, d, integers, duplicates, psi, temperature)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(1, 12), min_size=2, max_size=5),
    rank=st.integers(1, 5),
    integers=st.booleans(),
    psi=st.sampled_from(["sigmoid", "logistic", "softmax"]),
)
def test_the_gradients_in_a_thin_matrix_and_the_references(
    device, seed, sizes, rank, integers, psi
):
    check_gradients(device, seed, sizes, rank, integers, psi)


@given(seed=st.integers(0, 10**6), rows=st.integers(1, 70), m=st.integers(1, 600))
def test_both_sorts_give_each_distance_with_its_index(seed, rows, m):
    rng, mask = np.random.default_rng(seed), 2**12 - 1
    anchors, projected = (rng.integers(-3, 4, s).astype(float) for s in ((rows, 3), (3, m)))
    D = np.maximum(np.square(anchors[..., None] - projected).sum(axis=1), lanes.LEAST)
    expected = D.view(np.int64) + np.arange(m)
    assert np.array_equal(sorting_network.sorted_keys(anchors, projected, mask), np.sort(expected))
    if m >= lanes.LANES:
        assert np.array_equal(scans.distance_keys(anchors, projected, mask), expected)


@pytest.mark.slow
@pytest.mark.parametrize("integers", [False, True])
@pytest.mark.parametrize(
    "m", [sorting_network.MOST_REFERENCES, sorting_network.MOST_REFERENCES + 1]
)
@pytest.mark.parametrize(
    "classes", [sorting_network.MOST_CLASSES, sorting_network.MOST_CLASSES + 1]
)
def test_equals_all_pairs_on_each_side_of_the_networks_limits(classes, m, integers):
    sizes = [m - 20 * (classes - 1)] + [20] * (classes - 1)
    X, y, R, codes, L = problem(7, sizes, n=35, integers=integers)
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L, 20.0)
    assert_same(compute(CpuKernel(R, codes), X, y, L, 20.0), slow)


def awkward_points(kind, codes, d=3):
    """References whose distances a 32-bit key tells apart well, badly or not at all."""
    rng = np.random.default_rng(0)
    R = rng.normal(size=(len(codes), d))
    if kind == "ties":
        R = R.round()
    elif kind == "near ties":
        R = R.round() + rng.integers(0, 1000, R.shape) * 2.0**-22
    elif kind == "duplicates":
        R[::2] = R[0]
    elif kind == "one point":
        R[:] = 0.0
    elif kind == "outliers":
        R[5::100] *= 1e4
    elif kind == "far classes":
        R += 1e4 * codes[:, None]
    return R


KINDS = ["smooth", "ties", "near ties", "duplicates", "one point", "outliers", "far classes"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [1, coarse_sort.TRIAL_ROWS, 9])
@pytest.mark.parametrize(
    "m",
    [coarse_sort.LEAST_REFERENCES, coarse_sort.MOST_REFERENCES, coarse_sort.MOST_REFERENCES + 1],
)
def test_the_coarse_sort_equals_the_full_sort(m, rows, kind):
    R = awkward_points(kind, np.arange(m) % 3)
    keys = scans.distance_keys(R[:rows], R.T.copy(), 2**14 - 1)
    expected = np.sort(keys)
    coarse_sort.sort_keys(keys)
    assert np.array_equal(keys, expected)


def test_only_the_rows_that_cannot_be_repaired_are_sorted_in_full(monkeypatch):
    codes, kinds = np.arange(4000) % 3, ["smooth", "near ties", "ties", "outliers", "near ties"]
    sets = [awkward_points(kind, codes) for kind in kinds]
    keys = np.vstack([scans.distance_keys(R[:1], R.T.copy(), 2**12 - 1) for R in sets])
    expected, in_full, sort = np.sort(keys), [], coarse_sort._sort_in_full

    def recording_sort(row):
        sort(row)
        in_full.append(row)

    monkeypatch.setattr(coarse_sort, "_sort_in_full", recording_sort)
    coarse_sort.sort_keys(keys)
    assert np.array_equal(keys, expected)
    assert np.array_equal(in_full, expected[[1, 4]])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [3, 40])
def test_equals_all_pairs_on_many_awkward_references(classes, kind):
    codes = np.random.default_rng(1).permutation(coarse_sort.LEAST_REFERENCES + 1) % classes
    R = awkward_points(kind, codes)
    X, y, L = R[:7], codes[1:8], np.diag([1.0, 2.0, 0.5])
    kernel = CpuKernel(R, codes)
    temperature = 1.0 + kernel.energies(kernel.put_cases(X), L).mean()
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L, temperature, "logistic")
    assert_same(compute(kernel, X, y, L, temperature, "logistic"), slow)


@pytest.mark.parametrize("integers", [False, True])
@pytest.mark.parametrize("m", [scans.LONG_ROW, scans.LONG_ROW + 1, 100_000])
def test_equals_all_pairs_on_very_long_rows(m, integers):
    X, y, R, codes, L = problem(8, sizes=(m - 6, 2, 4), n=5, integers=integers)
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L, 20.0)
    assert_same(compute(CpuKernel(R, codes), X, y, L, 20.0), slow)


@pytest.mark.parametrize(
    ("d", "rank"), [(1, 1), (5, 2), (narrow.MOST_FEATURES, 7), (narrow.MOST_FEATURES + 1, 7)]
)
def test_equals_all_pairs_on_each_side_of_the_narrow_products_limit(d, rank):
    X, y, R, codes, L = problem(9, sizes=(2 * narrow.TILE, 20, 15), d=d, n=70)
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L[:, :rank], 20.0)
    assert_same(compute(CpuKernel(R, codes), X, y, L[:, :rank], 20.0), slow)


def test_the_gradients_in_many_moving_references():
    check_gradients("cpu", 10, (600, 20, 15), 3, False, "softmax")


def test_references_that_move_in_place_are_followed():
    X, y, R, codes, L = problem(11, sizes=(600, 20, 15))
    kernel = CpuKernel(R, codes)
    points = kernel.references.copy()
    kernel = kernel.moved(points)
    compute(kernel, X, y, L, 20.0)
    points *= 2.0
    slow = all_pairs.loss_and_gradient(X, y, points + kernel.centre, codes, L, 20.0)
    assert_same(compute(kernel, X, y, L, 20.0), slow)


@pytest.mark.parametrize("kind", ["smooth", "near ties"])
def test_threads_change_no_bit_with_many_references(kind):
    codes = np.arange(3000) % 3
    R, L = awkward_points(kind, codes), np.eye(3)
    one, three = (compute(CpuKernel(R, codes, threads=n), R[:99], codes[:99], L) for n in (1, 3))
    for got, expected in zip(three, one, strict=True):
        assert np.array_equal(got, expected)


@pytest.mark.parametrize("integers", [False, True])
def test_a_row_gets_the_same_bits_alone_as_in_a_group_of_four(integers):
    X, y, R, codes, _ = problem(12, n=7, integers=integers)
    classes = CpuKernel(R, codes).classes
    keys = sorting_network.sorted_keys(X, R.T.copy(), classes[0])
    energies = scans.scan_energies(keys, classes)
    G = scans.scan_gradient(keys.copy(), classes, y, 5.0, scans.SOFTMAX)[1]
    for i in range(len(X)):
        row = slice(i, i + 1)
        assert np.array_equal(scans.scan_energies(keys[row], classes), energies[row])
        alone = scans.scan_gradient(keys[row], classes, y[row], 5.0, scans.SOFTMAX)[1]
        assert np.array_equal(alone, G[row])


@pytest.mark.parametrize(
    "m", [40, sorting_network.MOST_REFERENCES + 1, coarse_sort.LEAST_REFERENCES]
)
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200, 1e-160])
def test_a_distance_that_is_no_normal_float_keeps_its_index(m, value):
    kernel = CpuKernel(np.zeros((m, 1)), np.arange(m) % 2)
    keys = kernel._sorted_keys(np.array([[value]]), kernel.references.T.copy())
    assert np.array_equal(keys[0] & kernel.classes[0], np.arange(m))


@pytest.mark.parametrize("device", DEVICES)
def test_ties_on_balance_with_anchors_among_the_references(device):
    check_ties_on_balance(device)


def test_more_references_than_the_smallest_index_field():
    X, y, R, codes, L = problem(0, sizes=(20, 4200), n=3)
    assert_same(
        compute(CpuKernel(R, codes), X, y, L), all_pairs.loss_and_gradient(X, y, R, codes, L)
    )


def test_gradient_matches_finite_differences():
    X, y, R, codes, L = problem(1)
    kernel, direction = CpuKernel(R, codes), np.random.default_rng(0).normal(size=L.shape)
    up, down = (compute(kernel, X, y, L + h * direction, 10.0)[1] for h in (1e-5, -1e-5))
    slope = np.sum(compute(kernel, X, y, L, 10.0)[2] * direction)
    assert (up - down) / 2e-5 == pytest.approx(slope, rel=1e-4)


def test_float32_as_on_mps_survives_data_far_from_the_origin():
    X, y, R, codes, L = problem(2)
    X, R = X + 1e6, R + 1e6
    fast = compute(TorchKernel(R, codes, "cpu", dtype=torch.float32), X, y, L, 10.0)
    assert_same(fast, all_pairs.loss_and_gradient(X, y, R, codes, L, 10.0), 1e-4)


def test_a_distant_class_does_not_blur_two_near_ones():
    X, y, R, codes, L = problem(3, sizes=(5, 5, 20))
    R[codes == 2] += 1e8
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L)[0]
    assert_allclose(compute(CpuKernel(R, codes), X, y, L)[0][:, :2], slow[:, :2], rtol=1e-5)


@pytest.mark.parametrize("cells", [1, 300, 1500])
def test_block_size_changes_nothing(cells):
    X, y, R, codes, L = problem(4, n=50, integers=True)
    whole = compute(CpuKernel(R, codes), X, y, L, 5.0)
    assert_same(compute(CpuKernel(R, codes, cells), X, y, L, 5.0), whole)
    assert_same(compute(TorchKernel(R, codes, "cpu", cells), X, y, L, 5.0), whole)


def test_cpu_memory_is_bounded_by_the_block():
    X, y, R, codes, L = problem(5, sizes=(1000, 1000), n=4000)
    kernel = CpuKernel(R, codes)
    compute(kernel, X[:2], y[:2], L)
    tracemalloc.start()
    compute(kernel, X, y, L)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) * len(R) / 5


def test_no_torch_tensor_outgrows_the_block():
    X, y, R, codes, L = problem(6, sizes=[5] * 40, n=300)
    sizes = []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    with Watch():
        compute(TorchKernel(R, codes, "cpu", block_cells=4000), X, y, L)
    assert 2000 < max(sizes) <= 4000 * 1.01


def test_a_class_without_references_is_refused():
    with pytest.raises(ValueError, match="each with a reference"):
        CpuKernel(np.zeros((2, 1)), np.array([0, 2]))
