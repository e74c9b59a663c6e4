"""The Triton kernels: interpreted against the formulas, compiled for an H100, and run on CUDA."""

import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from simlab import CompatibilityLoss, SimlabWarning
from simlab.objectives.kernels import fast_paths
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations import operation as choosing
from simlab.objectives.operations.catalogue import OPERATIONS
from simlab.objectives.operations.energy import ENERGY, energy_loss
from simlab.objectives.operations.operation import MOST_CASES, Operation, put_example
from tests.objectives import all_pairs
from tests.objectives.test_compatibility_loss import PSIS, assert_same, plain, problem
from tests.objectives.without_gpu import needs_triton, with_fused_kernels

pytestmark = [needs_triton, pytest.mark.slow]
DEVICES = ["torch-cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
TITLES = [operation.title for operation in OPERATIONS]
EDGES = [
    *((m, n_classes, "tied") for m, n_classes in [(2, 2), (32, 32), (33, 5), (MOST_CASES, 3)]),
    *((33, 3, values) for values in ["distinct", "all equal", "one class far away"]),
]


def check_compatibility_loss(device, psi):
    for seed in (2, 3):
        # With tied rivals, which of them is "the best" is arbitrary, unless all of them count.
        integers = psi == "softmax" or seed % 3 == 0
        z, y, z_ref, y_ref = problem(seed, integers, device.removeprefix("torch-"))
        ours = CompatibilityLoss(psi, 2.0)(z, y, z_ref, y_ref)
        assert_same(ours, plain(z, y, z_ref, y_ref, psi, 2.0), z, z_ref)
    assert ENERGY.on(TorchDevice(device), len(z_ref)) is ENERGY.fused


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("psi", PSIS)
def test_the_fused_compatibility_loss_equals_all_pairs_with_ties(device, psi):
    with_fused_kernels(check_compatibility_loss, device, psi)


def check_energy(device, m, n_classes, values):
    rng, place = np.random.default_rng(m), TorchDevice(device)
    codes = rng.permutation(m) % n_classes
    points = {
        "distinct": rng.normal(size=m),
        "tied": rng.integers(0, 4, m).astype(float),
        "all equal": np.ones(m),
        "one class far away": rng.normal(size=m) + 1e4 * (codes == 0),
    }[values]
    rows, y = np.array([0.0, 3.0]), np.array([0, n_classes - 1])
    given = np.square(rows[:, None] - points)[None, None], y[None], np.full((1, 2), 0.5)
    arguments = (*given, codes[None], np.array([3.0]), n_classes, "softmax")
    energies, losses, slopes = place.get(*ENERGY.fused(*put_example(arguments, place)))

    z, z_ref = torch.tensor(rows[:, None]), torch.tensor(points[:, None], requires_grad=True)
    references = z_ref, torch.tensor(codes), torch.eye(1, dtype=z.dtype)
    loss = all_pairs.loss(z, torch.tensor(y), *references, 3.0, "softmax")
    (gradient,) = torch.autograd.grad(loss, z_ref)
    assert_allclose(energies[0, 0], all_pairs.energies(z, *references).detach(), 1e-9, 1e-9)
    assert_allclose(losses.sum(), loss.item(), rtol=1e-9)
    in_points = np.sum(2 * slopes[0, 0] * (points - rows[:, None]), axis=0)
    assert_allclose(in_points, gradient[:, 0], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("m", "n_classes", "values"), EDGES)
def test_the_energy_kernel_is_exact_at_the_edges_of_its_blocks(device, m, n_classes, values):
    with_fused_kernels(check_energy, device, m, n_classes, values)


def check_first_use(device, title):
    operation = OPERATIONS[TITLES.index(title)]
    sizes = [5, 40] if device != "cuda" else [5, 40, 100, 200, 500, MOST_CASES]
    for dtype, cases in itertools.product([torch.float32, torch.float64], sizes):
        chosen = operation.on(TorchDevice(device, dtype), cases)
        assert (chosen, fast_paths.notices(device)) == (operation.fused, [])
    assert operation.on(TorchDevice(device), MOST_CASES + 1) is operation.plain


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("title", TITLES)
def test_each_kernel_passes_its_check_and_leaves_larger_sets_to_torch(device, title):
    with_fused_kernels(check_first_use, device, title)


class PretendH100:
    """As much of a driver as Triton asks for before it starts a kernel."""

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", 90, 32)


@pytest.mark.parametrize("operation", OPERATIONS, ids=TITLES)
def test_each_kernel_compiles_once_for_sm_90_and_is_one_launch(operation, monkeypatch, tmp_path):
    import triton

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(type(triton.runtime.driver), "active", PretendH100())
    compiled, run = [], triton.JITFunction.run

    def compile_only(kernel, *arguments, **options):
        compiled.append(run(kernel, *arguments, **options | {"warmup": True}))

    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    for dtype, sizes in [(torch.float32, (17, 32)), (torch.float64, (129, 256))]:
        rng, device = np.random.default_rng(0), TorchDevice("cpu", dtype)
        examples = [example for m in sizes for example in operation.examples(rng, m)]
        for example in examples:
            operation.fused(*put_example(example, device))
        assert len(compiled) == len(examples)
        assert len({kernel.hash for kernel in compiled}) == 1
        assert ".target sm_90" in compiled[0].asm["ptx"]
        assert compiled[0].asm["cubin"]
        compiled.clear()
        operation.fused.__globals__[f"_{operation.plain.__name__}"].device_caches.clear()


def ignores_ties(*arguments):
    D, *rest = arguments
    return energy_loss(D + 1e-9 * torch.arange(D.shape[-1]), *rest)


def cannot_compile(*arguments):
    raise RuntimeError("Failed to find C compiler.\nPlease specify via CC.")


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [(ignores_ties, "differs from the plain path's by"), (cannot_compile, "find C compiler")],
)
def test_a_kernel_that_fails_its_check_is_reported_once_and_not_used(monkeypatch, kernel, cause):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setattr(Operation, "fused", property(lambda operation: kernel))
    monkeypatch.setattr(fast_paths, "_checks", {})
    monkeypatch.setattr(ENERGY, "_passed", {})
    z, y, z_ref, y_ref = problem(3, integers=True)
    with pytest.warns(SimlabWarning, match=f"fused kernel for the class energy.*{cause}") as said:
        losses = [CompatibilityLoss()(z, y, z_ref, y_ref) for _ in range(2)]
    assert len(said) == 1
    for loss in losses:
        assert_same(loss, plain(z, y, z_ref, y_ref, "sigmoid"), z, z_ref)


@pytest.mark.parametrize("lacking", ["Triton", "permission"])
def test_the_plain_path_serves_without_triton_or_when_asked_for(monkeypatch, lacking):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    assert choosing.can_fuse(TorchDevice("torch-cpu"))
    if lacking == "Triton":
        monkeypatch.setattr(choosing.importlib.util, "find_spec", lambda name: None)
    else:
        monkeypatch.setenv("SIMLAB_FAST_PATHS", "0")
    assert ENERGY.on(TorchDevice("torch-cpu")) is ENERGY.plain
    assert fast_paths.checks("torch-cpu") == []
