"""Folds trained as one batch by the GPU kernel, which here runs on the CPU too."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.callback import ProgressBar

from simlab import CCoSiL, Model, XCoSiL, cross_validate
from simlab.datasets.splits import Split
from simlab.experiments.folds import FoldRows, FoldRunner
from simlab.objectives.kernels import gpu
from simlab.objectives.kernels.torch_energy import SortedDistances
from simlab.training.torch_batch import FoldBatch

DEVICES = ["torch-cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")


@pytest.fixture
def batches(monkeypatch):
    """How many folds each batched epoch had."""
    sizes, run_epoch = [], FoldBatch.run_epoch

    def counted(self, courses):
        sizes.append(self.size)
        return run_epoch(self, courses)

    monkeypatch.setattr(FoldBatch, "run_epoch", counted)
    return sizes


def start(wine, device, heartbeat=None, models=()):
    """Three folds with 178, 89 and 60 rows."""
    none, picked = np.arange(0), np.zeros(178, dtype=bool)
    splits = [Split(np.arange(0, 178, k), none, none) for k in (1, 2, 3)]
    folds = [FoldRows(wine.features, wine.labels, split, picked) for split in splits]
    runner = FoldRunner(Model(CCoSiL(epochs=3, device=device, random_state=0)), folds, models)
    return runner.models, runner.epochs(heartbeat)


def assert_same_fits(models, others):
    for model, other in zip(models, others, strict=True):
        assert_allclose(model.matrix(), other.matrix(), atol=1e-7)
        assert_allclose(model.learner_.references_, other.learner_.references_, atol=1e-7)
        assert_allclose(model.history_.to_frame(), other.history_.to_frame(), atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "learner",
    [
        CCoSiL(epochs=3, warmup_epochs=1, batch_size=19),  # 133 or 134 rows: 7 or 8 batches
        XCoSiL(epochs=3, diagonal=True, weight_decay=0.1),
        XCoSiL("learned", epochs=30, learning_rate=0.3, early_stopping=True, patience=2),
    ],
    ids=repr,
)
def test_a_batch_of_folds_equals_each_fold_on_the_cpu(wine, batches, learner, device):
    together, apart = (
        cross_validate(learner.set_params(device=d), wine.features, wine.labels, 4)
        for d in (device, "cpu")
    )
    assert_same_fits(together.models, apart.models)
    assert_array_equal(together.fold_accuracies(), apart.fold_accuracies())
    epochs = [model.history_.last_epoch for model in apart.models]
    assert batches == [sum(done > epoch for done in epochs) for epoch in range(max(epochs))]


def test_folds_with_other_columns_go_in_another_batch(mixed, batches):
    X, y = mixed
    X.loc[0, "colour"] = "mauve"
    together, apart = (
        cross_validate(XCoSiL(epochs=1, device=d), X, y, 3) for d in ("torch-cpu", "cpu")
    )
    assert sorted(batches) == [1, 2]
    assert_same_fits(together.models, apart.models)


@pytest.mark.parametrize("device", DEVICES)
def test_an_abandoned_batch_resumes_to_the_same_result(wine, device):
    beats = []

    def heartbeat():
        if beats and beats.pop():
            raise KeyboardInterrupt

    models, loop = start(wine, device, heartbeat)
    assert [next(loop), next(loop)] == [0, 1]
    beats += [True] + [False] * 3
    with pytest.raises(KeyboardInterrupt):
        next(loop)
    models, loop = start(wine, device, models=models)
    assert list(loop) == [1, 2, 3]
    whole, loop = start(wine, "cpu")
    assert list(loop) == [0, 1, 2, 3]
    assert_same_fits(models, whole)


def test_blocks_shrink_when_memory_runs_out(wine, monkeypatch):
    sort, room, refused = SortedDistances.__init__, 5000, []

    def cramped(self, D, *arguments):
        if D.numel() > room:
            refused.append(D.ndim)
            raise torch.OutOfMemoryError("CUDA out of memory.")
        sort(self, D, *arguments)

    monkeypatch.setattr(SortedDistances, "__init__", cramped)
    (models, loop), (whole, other) = start(wine, "torch-cpu"), start(wine, "cpu")
    assert list(loop) == list(other)
    assert set(refused) == {2, 4}  # in scoring one fold, and in training them all
    assert_same_fits(models, whole)
    room = 0
    with pytest.raises(MemoryError):
        next(start(wine, "torch-cpu")[1])


def test_folds_with_callbacks_go_one_after_another_so_that_they_are_told(wine, batches):
    learner = XCoSiL(epochs=1, device="torch-cpu").set_callbacks(ProgressBar())
    cross_validate(learner, wine.features, wine.labels, 2)
    assert batches == [1, 1]


def test_blocks_are_sized_from_free_memory(monkeypatch):
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda index: 3 * 2**20)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda index: 2**20)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (2**30 * (index + 1), 2**34))
    cells = [gpu._affordable_cells(torch.device("cuda", index)) for index in (0, 1)]
    assert_allclose(np.array(cells) * gpu.BYTES_A_CELL, [2**30 + 2**21, 2**31 + 2**21], rtol=1e-6)


@pytest.mark.slow
def test_a_small_fit_leaves_torch_unimported_even_with_a_gpu_build():
    script = """
import importlib.metadata, sys
from simlab import XCoSiL, cross_validate, load_dataset
version = importlib.metadata.version
importlib.metadata.version = lambda name: "2.13.0+cu128" if name == "torch" else version(name)
wine = load_dataset("wine")
model = cross_validate(XCoSiL(epochs=1), wine.features, wine.labels, 3).models[0]
model.predict_proba(wine.features)
print("torch" in sys.modules, model.learner_.device_reason_)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert said.stdout.startswith("False The CPU is used, because each step is too small"), said


@pytest.mark.slow
def test_a_large_fit_leaves_a_cpu_build_of_torch_unimported():
    script = """
import importlib.metadata, sys
import numpy as np
from simlab import XCoSiL
version = importlib.metadata.version
importlib.metadata.version = lambda name: "2.13.0+cpu" if name == "torch" else version(name)
X, y = np.random.default_rng(0).normal(size=(40, 500)), np.arange(40) % 2
learner = XCoSiL(epochs=1000)
next(learner.iter_fit(X, y))
print("torch" in sys.modules, learner.device_reason_)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert said.stdout.startswith("False The CPU is used, because this machine has no GPU"), said
