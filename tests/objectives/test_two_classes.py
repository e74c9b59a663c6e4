"""The few points that stand for two classes' references, against the sum over all pairs."""

import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from simlab import CCoSiL, XCoSiL
from simlab.datasets.cases import Cases
from simlab.learners.compatibility import cosil
from simlab.learners.sizes import Size
from simlab.objectives.kernels import make_kernel
from simlab.objectives.kernels.cpu import CpuKernel
from simlab.objectives.two_classes import summarised
from tests.objectives import all_pairs
from tests.objectives.comparing import compute, problem

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
CHANGES = {
    "none": lambda R: R,
    "a constant column": lambda R: np.c_[R[:, 1:], np.full(len(R), 0.1)],
    "a column that is a sum": lambda R: np.c_[R[:, 1:], R[:, 1:].sum(axis=1)],
    "far from the origin": lambda R: R + 1e6,
    "a wild row": lambda R: R * np.r_[1e3, np.ones(len(R) - 1)][:, None],
}


def summary_kernel(R, codes):
    summary = summarised(Cases.of_rows(R, codes))
    assert summary.size == 2 * (R.shape[1] + 1)
    return make_kernel(summary.points, summary.targets, "cpu")


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("sizes", [(30, 40), (1, 60), (60, 3)])
def test_the_gap_the_loss_and_the_gradient_equal_all_pairs(sizes, change):
    X, y, R, codes, L = problem(1, sizes)
    X, R = CHANGES[change](X), CHANGES[change](R)
    energies, loss, gradient = compute(summary_kernel(R, codes), X, y, L, 30.0, "logistic")
    slow = all_pairs.loss_and_gradient(X, y, R, codes, L, 30.0, "logistic")
    for ours, theirs in [
        (np.diff(energies), np.diff(slow[0])),
        (loss, slow[1]),
        (gradient, slow[2]),
    ]:
        assert_allclose(ours, theirs, rtol=0, atol=1e-7 * np.abs(theirs).max())


def test_at_ties_the_gradient_is_the_slope_of_the_loss():
    X, y, R, codes, L = problem(2, (30, 40), integers=True)
    direction = np.random.default_rng(0).normal(size=L.shape)

    def loss(step):
        tensors = map(torch.tensor, (X, y, R, codes, L + step * direction))
        return all_pairs.loss(*tensors, 30.0, "sigmoid").item()

    gradient = compute(summary_kernel(R, codes), X, y, L, 30.0)[2]
    assert np.sum(gradient * direction) == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, 1e-6)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
@pytest.mark.parametrize("settings", [{}, {"diagonal": True}, {"n_components": 2}], ids=str)
def test_a_fit_is_the_one_that_sorting_every_row_gives(monkeypatch, settings, device):
    X, y = make_blobs(300, 4, centers=2, center_box=(-1, 1), random_state=0)

    def fit():
        learner = CCoSiL(epochs=7, device=device, random_state=0, **settings)
        return learner.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])

    quick = fit()
    monkeypatch.setattr(cosil, "summarised", lambda references: references)
    slow = fit()
    assert_array_equal(quick.references_, X[:200])
    assert_allclose(quick.history_.to_frame(), slow.history_.to_frame(), atol=1e-9)
    assert_allclose(quick.energy(X), slow.energy(X), atol=1e-8)
    assert_allclose(quick.predict_proba(X), slow.predict_proba(X), atol=1e-8)


def test_gaps_that_are_only_rounding_do_not_become_the_temperature():
    X = np.array(list(itertools.product(range(3), range(3), range(2), range(3), range(4))), float)
    fitted = CCoSiL(epochs=20, random_state=0).fit(X, X[:, 0] == X[:, 1])
    assert fitted.temperature_ == 1.0
    assert fitted.history_["loss"][-1] < 0.45


def test_no_part_of_a_fit_compares_rows_with_all_the_rows(monkeypatch):
    sizes, start = [], CpuKernel.__init__

    def counted(self, references, *arguments, **options):
        sizes.append(len(references))
        start(self, references, *arguments, **options)

    monkeypatch.setattr(CpuKernel, "__init__", counted)
    CCoSiL(epochs=1).fit(*make_blobs(3000, 4, centers=2, random_state=0))
    assert set(sizes) == {10}


def test_the_estimate_is_linear_in_the_rows_and_other_sets_are_left_alone():
    seconds = [CCoSiL().fit_seconds(Size(n, n, 10, 2, 0)) for n in (3200, 32_000)]
    assert seconds[1] == pytest.approx(10 * seconds[0])
    X, y = make_blobs(300, 4, centers=2, random_state=0)
    for cases in XCoSiL(epochs=0).fit(X, y).cases_, Cases.of_rows(X, np.arange(300) % 3):
        cases = cases._replace(targets=cases.targets.astype(int))
        assert summarised(cases) is cases
