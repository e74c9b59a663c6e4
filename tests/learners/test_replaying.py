"""Every torch learner's folds as one batch, whose step is a graph of fused kernels.

Without a GPU, a recording of the operations stands for the graph, and Triton's interpreter runs the
kernels.
"""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import simlab
from simlab import CCoSiL, Model, SoftNN, SoftNNRegressor, XCoSiL, XCoSiLRegressor
from simlab.datasets.splits import Split
from simlab.experiments.folds import FoldRows, FoldRunner
from simlab.objectives.kernels import fast_paths
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.training import dropout, fold, graphs
from simlab.training.stacked_embeddings import StackedBasis
from simlab.training.step_inputs import StepInputs
from simlab.training.torch_batch import FoldBatch
from tests.objectives.without_gpu import needs_triton, pretend_graphs, with_fused_kernels

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
LEARNERS = [
    XCoSiL(warmup_epochs=1),
    XCoSiL("learned"),
    CCoSiL(embedding="spline"),
    XCoSiL("learned", embedding="spline"),
    XCoSiL("medoids", embedding="network"),
    SoftNN("linear"),
    SoftNN("spline", n_candidates=70),
    SoftNN("network"),
    SoftNNRegressor("network"),
    XCoSiLRegressor(embedding="spline"),
    XCoSiLRegressor(embedding="network"),
]
every_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


@pytest.fixture(autouse=True)
def short_turns_and_no_earlier_checks(monkeypatch):
    monkeypatch.setattr(fold, "MOST_STEPS_AT_ONCE", 2)
    monkeypatch.setattr(fast_paths, "_checks", {})


def runner(learner, device, strides=(2, 3, 5), columns=13, grouped=False, weighted=False, **more):
    """Folds of Wine with unequal rows, and so with unequal steps, knots and references."""
    wine, rows = simlab.load_dataset("wine"), np.arange(178)
    X, y = wine.features.iloc[:, :columns], wine.labels
    if learner.spec.regresses:
        X, y = X.iloc[:, 1:], X.iloc[:, 0]
    splits = [Split(rows[::k], rows[:0], rows[1 :: 3 * k]) for k in strides]
    groups = rows // 12 if grouped else None
    folds = [FoldRows(X, y, split, rows < 0, groups=groups) for split in splits]
    settings = {"epochs": 2, "device": device, "random_state": 0} | more
    class_weight = {y[0]: 0.02} if weighted and not learner.spec.regresses else None
    model = Model(clone(learner).set_params(**settings), class_weight=class_weight)
    return FoldRunner(model, folds, calibrate=False)


def assert_close(fits, tolerance=2e-4):
    for model, other in zip(*fits, strict=True):
        assert_allclose(model.history_.to_frame(), other.history_.to_frame(), atol=tolerance)
        assert_allclose(model.learner_.references_, other.learner_.references_, atol=tolerance)
        change = np.abs(model.embedding_.parameters - other.embedding_.parameters)
        assert np.quantile(change, 0.99) < tolerance  # Adam magnifies a gradient that is about 0


@pytest.mark.parametrize("untidy", [False, True], ids=["plain", "with groups and class weights"])
@every_learner
def test_a_batch_of_unequal_folds_equals_each_fold_on_the_cpu(monkeypatch, learner, untidy):
    sizes, run_epoch = [], FoldBatch.run_epoch

    def counted(self, courses):
        sizes.append(self.size)
        return run_epoch(self, courses)

    monkeypatch.setattr(FoldBatch, "run_epoch", counted)
    settings = {"grouped": untidy, "weighted": untidy}
    assert_close([runner(learner, each, **settings).fit_quietly() for each in ("torch-cpu", "cpu")])
    assert sizes[:2] == [3, 3]


@every_learner
def test_a_replayed_step_is_the_step(monkeypatch, learner):
    plain = runner(learner, "torch-cpu").fit_quietly()
    recordings = pretend_graphs(monkeypatch)
    for model, other in zip(runner(learner, "torch-cpu").fit_quietly(), plain, strict=True):
        assert_array_equal(model.embedding_.parameters, other.embedding_.parameters)
    assert fast_paths.checks("torch-cpu") == [("torch-cpu", "CUDA graph", "")]
    assert len(recordings) == (2 if learner.warm_up_length else 1)
    assert all(recording.replays > 2 for recording in recordings)


@every_learner
def test_an_epoch_with_its_curves_reads_from_the_device_once(learner):
    reads = []
    waits = {"cpu", "item", "tolist", "__bool__", "__float__", "__int__", "__index__", "nonzero"}

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            name = getattr(function, "__name__", "")
            if name in waits or (name == "numpy" and kwargs):
                reads.append(name)
            return function(*args, **(kwargs or {}))

    epochs = runner(learner, "torch-cpu", weighted=True, epochs=3).epochs()
    next(epochs)
    with Watch():
        assert [next(epochs), next(epochs)] == [1, 2]
    assert reads == ["cpu", "cpu"]


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize("learner", [XCoSiL("medoids"), SoftNN(), XCoSiLRegressor()], ids=repr)
def test_a_graph_serves_a_single_row_a_single_step_and_a_single_column(
    monkeypatch, learner, batch_size
):
    settings = {"strides": (20,), "columns": 1 + learner.spec.regresses, "batch_size": batch_size}
    pretend_graphs(monkeypatch)
    assert_close([runner(learner, each, **settings).fit_quietly() for each in ("torch-cpu", "cpu")])
    assert fast_paths.checks("torch-cpu") == [("torch-cpu", "CUDA graph", "")]


@every_learner
def test_no_tensor_of_an_epoch_is_left_on_the_host(monkeypatch, learner):
    """On the device "meta", tensors have shapes but no values, so a stray one can be seen."""
    strays, fetched = [], []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            tensors = [each for each in tree_leaves((args, kwargs)) if torch.is_tensor(each)]
            if len({tensor.device for tensor in tensors if tensor.ndim}) > 1:
                strays.append(function)
            return function(*args, **(kwargs or {}))

    def on_meta(self, folds, device, at_once):
        start(self, folds, TorchDevice("meta", device.dtype), at_once)

    def get(self, *tensors):
        fetched.extend(tensor.device.type for tensor in tensors)
        raise InterruptedError

    epochs, start = runner(learner, "torch-cpu").epochs(), FoldBatch.__init__
    next(epochs)
    monkeypatch.setattr(FoldBatch, "__init__", on_meta)
    monkeypatch.setattr(TorchDevice, "get", get)
    monkeypatch.setattr(dropout, "Generator", lambda device: torch.Generator())
    with Watch(), pytest.raises(InterruptedError):
        next(epochs)
    assert (strays, fetched) == ([], ["meta", "meta"])


def keeps_its_inputs(work, device):
    """As a graph would that had read its inputs once, while it was captured."""
    inputs = work.args[0]
    kept = {name: tensor.clone() for name, tensor in inputs.items()}
    return lambda: work.func(kept)


def cannot_capture(work, device):
    work()
    raise RuntimeError("CUDA error: operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("capture", "cause"), [(keeps_its_inputs, "differs from"), (cannot_capture, "not permitted")]
)
def test_a_graph_that_fails_its_check_is_reported_and_not_used(monkeypatch, scaled, capture, cause):
    learner = SoftNN(epochs=2, device="torch-cpu", random_state=0)
    expected = clone(learner).fit(*scaled).embedding_.parameters
    pretend_graphs(monkeypatch)
    monkeypatch.setattr(graphs, "capture", capture)
    with pytest.warns(simlab.SimlabWarning, match=f"CUDA graph failed its check.*{cause}"):
        learner.fit(*scaled)
    assert_array_equal(learner.embedding_.parameters, expected)
    assert "plain path is used" in learner.notices_[-1]
    assert learner.set_params(device="cpu").fit(*scaled).notices_ == []


def check_fused_fit(device, learner):
    small = {"strides": (29, 37), "columns": 3, "epochs": 1, "n_components": 2, "batch_size": 4}
    if device == "cuda":  # each device has its own random numbers, so there must be no dropout
        small = {"weight_decay": 0}
    assert_close([runner(learner, each, **small).fit_quietly() for each in (device, "cpu")], 1e-3)
    checks = fast_paths.checks(device)
    assert [check.fault for check in checks] == [""] * len(checks)
    last = "CUDA graph" if device == "cuda" else "fused kernel for Adam"
    assert last in [check.path for check in checks]


@needs_triton
@pytest.mark.slow
@pytest.mark.parametrize("learner", [LEARNERS[k] for k in (1, 4, 6, 8, 9)], ids=repr)
def test_a_fit_with_the_fused_kernels_equals_the_cpus(learner):
    with_fused_kernels(check_fused_fit, "torch-cpu", learner)


@pytest.mark.gpu
@every_learner
def test_a_fit_on_cuda_equals_the_cpus(learner):
    check_fused_fit("cuda", learner)


@pytest.mark.gpu
@every_learner
def test_cuda_waits_once_an_epoch_and_repeats_a_fit_exactly(learner, recwarn):
    first, second = (runner(learner, "cuda", epochs=4) for _ in range(2))
    epochs = first.epochs()
    next(epochs), next(epochs), next(epochs)
    torch.cuda.set_sync_debug_mode("warn")
    try:
        next(epochs)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(warning.message) for warning in recwarn) <= 1
    next(epochs)
    for model, other in zip(first.models, second.fit_quietly(), strict=True):
        assert_array_equal(model.embedding_.parameters, other.embedding_.parameters)


@pytest.mark.gpu
def test_a_graph_outlives_the_others():
    kept, dropped, alone = (runner(SoftNN("network"), "cuda", epochs=3) for _ in range(3))
    loops = [dropped.epochs(), kept.epochs()]
    for loop in loops * 2:
        next(loop)
    list(loops[0])
    torch.cuda.empty_cache()
    list(loops[1])
    for model, other in zip(kept.models, alone.fit_quietly(), strict=True):
        assert_array_equal(model.embedding_.parameters, other.embedding_.parameters)


@pytest.mark.parametrize("numbers", [0, 1])
@pytest.mark.parametrize("learner", [SoftNN(), SoftNN("network"), LEARNERS[3]], ids=repr)
def test_columns_of_zeros_and_ones_get_no_room_for_ramps(monkeypatch, learner, numbers):
    rng, sizes, start = np.random.default_rng(0), [], StackedBasis.__init__
    X = np.c_[rng.integers(0, 2, (90, 20)), rng.normal(size=(90, numbers))]

    def measured(self, bases, device):
        start(self, bases, device)
        sizes.append((self.size, max(basis.size for basis in bases)))

    monkeypatch.setattr(StackedBasis, "__init__", measured)
    learners = [clone(learner).set_params(epochs=2, device=each) for each in ("torch-cpu", "cpu")]
    assert_close([simlab.cross_validate(each, X, X[:, -1] > 0.5, 3).models for each in learners])
    assert all(size == most for size, most in sizes)


@pytest.mark.parametrize("stage", ["__init__", "of"])
def test_folds_that_do_not_fit_in_memory_together_go_in_smaller_batches(monkeypatch, stage):
    expected, method = runner(SoftNN(), "cpu").fit_quietly(), getattr(StepInputs, stage)
    room = 1

    def cramped(self, folds, *arguments):
        if len(folds) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return method(self, folds, *arguments)

    monkeypatch.setattr(StepInputs, stage, cramped)
    assert_close([runner(SoftNN(), "torch-cpu").fit_quietly(), expected])
    room = 0
    with pytest.raises(MemoryError, match="out of memory"):
        runner(SoftNN(), "torch-cpu").fit_quietly()


def test_a_fit_can_be_paused_while_cuda_works_through_its_queue(monkeypatch):
    device, beats = TorchDevice("cpu"), []
    device.place = torch.device("cuda")
    event = SimpleNamespace(query=lambda: len(beats) == 3)
    stream = SimpleNamespace(record_event=lambda: event)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda place: stream)
    device.wait(lambda: beats.append(1))
    assert len(beats) == 3


@pytest.mark.parametrize("learner", [XCoSiL(), CCoSiL(embedding="network")], ids=repr)
def test_a_batch_too_large_for_memory_goes_in_blocks(monkeypatch, learner):
    expected = runner(learner, "cpu").fit_quietly()
    monkeypatch.setattr("simlab.objectives.kernels.gpu.SHARED_MEMORY_CELLS", 3000)
    for device in "cpu", "torch-cpu":
        assert_close([runner(learner, device).fit_quietly(), expected])
