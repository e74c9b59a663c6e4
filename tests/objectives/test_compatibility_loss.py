"""`CompatibilityLoss` against the sum over all pairs."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from simlab import CompatibilityLoss
from simlab.objectives import compatibility_loss
from simlab.objectives.kernels import gpu
from tests.objectives import all_pairs

PSIS = ["sigmoid", "logistic", "softmax"]


def problem(seed, integers=False, device="cpu"):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(2 + seed % 3), rng.integers(1, 9, 2 + seed % 3)))
    points = rng.integers(0, 3, (len(codes) + 9, 3)) if integers else rng.normal(size=(60, 3))
    z, z_ref = (
        torch.tensor(part, dtype=torch.float64, device=device, requires_grad=True)
        for part in (points[:9], points[9 : 9 + len(codes)])
    )
    y = rng.integers(0, codes.max() + 1, 9)
    return z, torch.tensor(y, device=device), z_ref, torch.tensor(codes, device=device)


def plain(z, y, z_ref, y_ref, psi, temperature=1.0):
    identity = torch.eye(z.shape[1], dtype=z.dtype, device=z.device)
    return all_pairs.loss(z, y, z_ref, y_ref, identity, temperature, psi)


def assert_same(ours, theirs, *inputs):
    assert_close(ours, theirs)
    assert_close(torch.autograd.grad(3 * ours, inputs), torch.autograd.grad(3 * theirs, inputs))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("psi", PSIS)
def test_the_value_and_the_gradients_equal_all_pairs(psi, device):
    for seed in range(9):
        # With tied rivals, which of them is "the best" is arbitrary, unless all of them count.
        integers = seed % 2 and (psi == "softmax" or seed % 3 == 0)
        z, y, z_ref, y_ref = problem(seed, integers, device)
        ours = CompatibilityLoss(psi, 2.0)(z, y, z_ref, y_ref)
        assert_same(ours, plain(z, y, z_ref, y_ref, psi, 2.0), z, z_ref)


@pytest.mark.parametrize("psi", PSIS)
@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_blocks_of_rows_and_of_classes_give_the_same(monkeypatch, psi, device):
    z, y, z_ref, y_ref = problem(5 if psi == "softmax" else 3, integers=True)
    monkeypatch.setattr(gpu, "SHARED_MEMORY_CELLS", 2 * len(y_ref))
    monkeypatch.setattr(compatibility_loss, "_device_name", lambda z: device)
    ours = CompatibilityLoss(psi)(z, y, z_ref, y_ref)
    assert_same(ours, plain(z, y, z_ref, y_ref, psi), z, z_ref)


def test_rows_can_be_their_own_references_and_the_temperature_can_be_learned():
    _, _, z, y = problem(1)
    loss = CompatibilityLoss("softmax", torch.nn.Parameter(torch.tensor(2.0, dtype=z.dtype)))
    (temperature,) = loss.parameters()
    assert_same(loss(z, y, z, y), plain(z, y, z, y, "softmax", temperature), z, temperature)


def test_labels_can_be_any_values_and_the_type_is_kept():
    z, y, z_ref, y_ref = problem(1)
    expected = CompatibilityLoss()(z, y, z_ref, y_ref).item()
    for names in (np.array([-1, 40, 7]), np.array(["oak", "elm", "yew"])):
        found = CompatibilityLoss()(z.float() + 100, names[y], z_ref.float() + 100, names[y_ref])
        assert found.dtype == torch.float32
        assert found.item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": [0, 5]}, "no reference case for the class '5'"),
        ({"y_ref": [0, 0, 0]}, "two classes or more"),
        ({"y": [0]}, "one class for each of 2 rows"),
        ({"z": torch.ones(2, 3)}, "3 columns, but z_ref has 2"),
        ({"z": torch.ones(0, 2)}, "z has no rows"),
        ({"z_ref": np.ones((3, 2))}, "z_ref must be a floating-point tensor"),
    ],
)
def test_bad_input_names_the_cause(change, cause):
    given = {"z": torch.ones(2, 2), "y": [0, 1], "z_ref": torch.ones(3, 2), "y_ref": [0, 1, 1]}
    with pytest.raises(ValueError, match=cause):
        CompatibilityLoss()(**given | change)


@pytest.mark.parametrize(("settings", "cause"), [(("hinge",), "psi"), (("sigmoid", 0), "positive")])
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        CompatibilityLoss(*settings)
