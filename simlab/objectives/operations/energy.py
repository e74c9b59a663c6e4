"""The class energy, its loss and their gradient, from distances."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.kernels import Psi
from simlab.objectives.kernels.gpu import SHARED_MEMORY_CELLS, TorchDevice
from simlab.objectives.kernels.torch_energy import SortedDistances, gap_losses
from simlab.objectives.operations.operation import Operation


def energy_loss(
    D: Tensor,
    targets: Tensor,
    shares: Tensor,
    codes: Tensor,
    temperatures: Tensor,
    n_classes: int,
    psi: Psi,
    cells: int = SHARED_MEMORY_CELLS,
) -> tuple[Tensor, Tensor, Tensor]:
    """The energies, (F, h, b, K), each row's share of the loss, (F, h, b), and its gradient in D.

    Parameters
    ----------
    D : Tensor of shape (F, h, b, m)
    targets, shares : Tensor of shape (F, b)
        Each row's class, and the factor of its loss.
    codes : Tensor of shape (F, m)
        The references' classes. Padding has the code ``n_classes``.
    temperatures : Tensor of shape (F,)
    cells : int
        The most numbers in an array.
    """
    distances = SortedDistances(D, codes[:, None, None], n_classes, cells)
    energies, factors = distances.energies(), shares[:, None]
    losses, slopes = gap_losses(energies, targets[:, None], temperatures[:, None, None, None], psi)
    return energies, losses * factors, distances.slopes(slopes * factors[..., None])


def _examples(rng: np.random.Generator, m: int) -> list[tuple[Any, ...]]:
    """Whole numbers, so that many distances tie, and a second fold with padding."""
    codes = np.array([rng.permutation(m) % 3, np.r_[3, 3, rng.permutation(m - 2) % 3]])
    D = rng.integers(0, m // 2, (2, 2, 2, m)).astype(float)
    rows = np.array([[0, 1], [2, 0]]), np.array([[0.5, 0.25], [1.0, 0.0]])
    return [(D, *rows, codes, np.array([m / 8, m / 4]), 3, psi) for psi in get_args(Psi)]


ENERGY = Operation("the class energy", energy_loss, _examples)


class ReferenceClasses(NamedTuple):
    """One fold's references, as the energy knows them."""

    codes: np.ndarray
    temperature: float = 1.0


class SortedEnergy:
    """`energy_loss` against each fold's references, which have any padding before them.

    On ``"cpu"`` there is one fold, and the compiled scan does the work.
    """

    def __init__(self, folds: list[ReferenceClasses], device: TorchDevice) -> None:
        self._folds, self._device = folds, device
        self._n_classes = int(folds[0].codes.max()) + 1
        self._codes = device.stack([fold.codes for fold in folds], self._n_classes, at_end=True)
        self._temperatures = device.put(np.array([float(fold.temperature) for fold in folds]))
        self._energy_loss: Callable[..., Any] = ENERGY.on(device, self._codes.shape[1])

    def loss(self, D: Tensor, targets: Tensor, shares: Tensor, psi: Psi) -> tuple[Tensor, Tensor]:
        """The rows' shares of the loss, to be summed, and the gradient in D."""
        if self._device.name == "cpu":
            return self._compiled_loss(D, targets, shares, psi)
        return self._all(D, targets, shares, psi)[1:]

    def energies(self, D: Tensor) -> Tensor:
        """Shape (F, h, b, K)."""
        if self._energy_loss is energy_loss:
            codes = self._codes[:, None, None]
            return SortedDistances(D, codes, self._n_classes, self._device.cells).energies()
        targets = self._codes.new_zeros(len(D), D.shape[2])
        return self._all(D.to(self._device.dtype), targets, targets.to(self._device.dtype))[0]

    def _all(self, D: Tensor, targets: Tensor, shares: Tensor, psi: Psi = "sigmoid") -> Any:
        references = self._codes, self._temperatures, self._n_classes
        return self._energy_loss(D, targets, shares, *references, psi, self._device.cells)

    def _compiled_loss(
        self, D: Tensor, targets: Tensor, shares: Tensor, psi: Psi
    ) -> tuple[Tensor, Tensor]:
        """The scan knows no shares, so they must be equal, apart from zeros at the end."""
        from simlab.objectives.kernels import cpu

        (codes, temperature), factors = self._folds[0], shares[0].numpy()
        count, share = max(np.count_nonzero(factors), 1), float(factors[0])
        own, y = D[0, :, :count].numpy(), np.tile(targets[0, :count].numpy(), D.shape[1])
        total, slopes = cpu.distance_loss(own.reshape(len(y), -1), y, codes, temperature, psi)
        gradient = np.zeros(D.shape, own.dtype)
        np.multiply(slopes.reshape(own.shape), share, out=gradient[0, :, :count])
        return D.new_tensor(share * total), torch.from_numpy(gradient)
