"""Eq. 7 of the XCoSiL paper as a torch loss, for any embedding."""

import math
import warnings
from numbers import Real
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from simlab.objectives.kernels import Psi, fast_paths, mps
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.energy import ReferenceClasses, SortedEnergy
from simlab.objectives.operations.operation import is_interpreted
from simlab.objectives.operations.pairs import squared_distances
from simlab.phrases import name_all
from simlab.warning import SimlabWarning


class CompatibilityLoss(torch.nn.Module):
    """The mean of ψ((E(own class) − E(best rival)) / temperature) over some embedded rows.

    A class's energy E is the mean excess, in squared distance, of its references over those of the
    other classes. The value and the gradient are those of the sum over all pairs of references,
    ties included, but a row costs O(m log m). It has no second derivative.

    On CUDA, with Triton and at most 1,024 references, one fused kernel gives the loss and its
    gradient from the distances. It is checked at its first use, and a fault is warned of.

    Parameters
    ----------
    psi : {"sigmoid", "logistic", "softmax"}, default="sigmoid"
        The paper's sigmoid has no slope for rows that are badly wrong. ``"logistic"`` is
        ln(1 + eˣ). ``"softmax"`` is the cross-entropy of softmax(−E / temperature), in which every
        rival counts, and is the easiest to train with.
    temperature : float or scalar Tensor, default=1.0
        A ``torch.nn.Parameter`` is learned with the rest.

    Examples
    --------
    >>> z, z_ref = torch.tensor([[3.0]]), torch.tensor([[0.0], [1.0], [4.0]])
    >>> loss = CompatibilityLoss()(z, torch.tensor([1]), z_ref, torch.tensor([0, 0, 1]))
    >>> round(loss.item(), 4)  # the sigmoid of 0 − 5.5
    0.0041
    """

    def __init__(self, psi: Psi = "sigmoid", temperature: float | Tensor = 1.0) -> None:
        super().__init__()
        if psi not in get_args(Psi):
            raise ValueError(f"Unknown psi {psi!r}. The choices are {name_all(get_args(Psi))}.")
        value = temperature
        if isinstance(temperature, Tensor) and temperature.numel() == 1:
            value = temperature.item()
        if not (isinstance(value, Real) and 0 < value < math.inf):
            raise ValueError(f"The temperature must be one positive number; got {temperature!r}.")
        self.psi: Psi = psi
        self.temperature: float | Tensor = temperature

    def forward(self, z: Tensor, y: Any, z_ref: Tensor, y_ref: Any) -> Tensor:
        """The loss, as a scalar on the device of ``z``. Gradients reach ``z`` and ``z_ref``.

        Parameters
        ----------
        z : Tensor of shape (n, p)
        y : Tensor or array-like of shape (n,)
            Each row's class, which must have a reference.
        z_ref : Tensor of shape (m, p)
            The embedded references. For CCoSiL's loss, give ``z`` again.
        y_ref : Tensor or array-like of shape (m,)
        """
        _check_embeddings(z, z_ref)
        targets, codes = _class_codes(_labels(y, z, "y"), _labels(y_ref, z_ref, "y_ref"))
        device = TorchDevice(_device_name(z))
        # Expanded products lose digits, so they are taken in the widest type, around a reference.
        with torch.autocast(z.device.type, enabled=False):
            origin = z_ref[0].detach().to(device.dtype)
            rows, cases = ((each.to(device.dtype) - origin).T[None, None] for each in (z, z_ref))
            D = squared_distances(rows, cases) / self.temperature
            return _MeanLoss.apply(D, targets, codes, self.psi, device).to(z.dtype)

    def extra_repr(self) -> str:
        return f"psi={self.psi!r}, temperature={torch.as_tensor(self.temperature).item():g}"


class _MeanLoss(torch.autograd.Function):
    """The loss from distances, (1, 1, n, m). Its gradient comes with it, from the same sort."""

    @staticmethod
    def forward(
        context: Any, D: Tensor, y: np.ndarray, codes: np.ndarray, psi: Psi, device: TorchDevice
    ) -> Tensor:
        def in_blocks() -> list[tuple[Tensor, Tensor]]:
            size = max(device.cells // len(codes), 1)
            blocks = D.detach().split(size, 2), targets.split(size, 1), shares.split(size, 1)
            return [energy.loss(*block, psi) for block in zip(*blocks, strict=True)]

        with mps.exclusive(device.name):
            known = fast_paths.notices(device.name)
            energy = SortedEnergy([ReferenceClasses(codes)], device)
            for notice in fast_paths.notices(device.name):
                if notice not in known:
                    warnings.warn(notice, SimlabWarning, stacklevel=2)
            targets, shares = device.put(y[None]), device.put(np.full((1, len(y)), 1 / len(y)))
            losses, slopes = zip(*device.retrying(in_blocks, len(codes)), strict=True)
            context.save_for_backward(torch.cat(slopes, dim=2))
            return torch.stack([block.sum() for block in losses]).sum()

    @staticmethod
    @once_differentiable
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, None, None, None, None]:
        return outer * context.saved_tensors[0], None, None, None, None


def _device_name(z: Tensor) -> str:
    if z.device.type == "cpu" and is_interpreted():
        return "torch-cpu"
    return "mps" if z.device.type == "mps" else str(z.device)


def _check_embeddings(z: Tensor, z_ref: Tensor) -> None:
    for name, points in (("z", z), ("z_ref", z_ref)):
        if not (isinstance(points, Tensor) and points.is_floating_point() and points.ndim == 2):
            raise ValueError(f"{name} must be a floating-point tensor with a row for each case.")
        if not len(points):
            raise ValueError(f"{name} has no rows.")
    if z.shape[1] != z_ref.shape[1]:
        raise ValueError(f"z has {z.shape[1]} columns, but z_ref has {z_ref.shape[1]}.")
    if z.device != z_ref.device:
        raise ValueError(f"z is on {z.device}, but z_ref is on {z_ref.device}.")


def _labels(y: Any, points: Tensor, name: str) -> np.ndarray:
    labels = y.numpy(force=True) if isinstance(y, Tensor) else np.asarray(y)
    if labels.shape != (len(points),):
        raise ValueError(
            f"{name} needs one class for each of {len(points)} rows, but has the shape "
            f"{labels.shape}."
        )
    return labels


def _class_codes(y: np.ndarray, y_ref: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of labels, as places among the references' classes."""
    classes, codes = np.unique(y_ref, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The reference cases must have two classes or more.")
    if not (known := np.isin(y, classes)).all():
        raise ValueError(
            f"There is no reference case for the class {name_all(np.unique(y[~known]))}. Every "
            "class in y needs one in y_ref."
        )
    return np.searchsorted(classes, y), codes
