"""What the CPU and GPU kernels share: blocks, centring, and the chain rule from D to L."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

Array = Any  # a NumPy array or a torch tensor, whichever the kernel computes with
Psi = Literal["sigmoid", "logistic"]


class Kernel(ABC):
    """The energy of cases against one reference set, under any matrix L.

    With D_j = ‖Lᵀ(s − s_j)‖² over m references, of which n_r have class r,

        E(s, r) = Σ_{j in r} Σ_{k not in r} max(0, D_j − D_k) / (n_r (m − n_r)).

    Sorting D gives every class's energy, exactly, in O(m log m) a case. Cases go through in
    blocks of at most ``block_cells`` distances, so memory does not grow with their number.

    Parameters
    ----------
    references : ndarray of shape (m, d)
    codes : ndarray of shape (m,)
        Classes, numbered from 0. There are at least two, and each has a reference.
    block_cells : int
    """

    def __init__(self, references: np.ndarray, codes: np.ndarray, block_cells: int) -> None:
        sizes = np.bincount(codes)
        if len(sizes) < 2 or not sizes.all():
            raise ValueError("The energy needs two classes or more, each with a reference case.")
        self.n_classes = len(sizes)
        self.block_rows = max(1, block_cells // len(references))
        #: Called before each block. It may wait, to pause the work, or raise, to abandon it.
        self.heartbeat: Callable[[], None] = lambda: None
        # Expanded products lose digits far from the origin. A median that is itself a data value
        # ignores outliers and keeps integers whole, so ties survive the shift.
        self._centre = np.quantile(references, 0.5, axis=0, method="lower").astype(np.float64)
        self._references = self.put_cases(references)
        self._codes = self.put(codes)
        self._sizes = self.put(sizes)
        self._pairs = self.put(sizes * (len(codes) - sizes.astype(np.float64)))

    @abstractmethod
    def put(self, array: np.ndarray) -> Array:
        """Move an array to the device."""

    @abstractmethod
    def get(self, array: Array) -> np.ndarray:
        """Bring an array back from the device."""

    def put_cases(self, X: np.ndarray) -> Array:
        """Move cases to the device, centred as the references are."""
        return self.put(X - self._centre)

    def energies(self, X: Array, L: Array) -> np.ndarray:
        """E(s, r) for each case from `put_cases` and each class, shape (n, K)."""
        projected = self._project_references(L)
        energies = np.empty((len(X), self.n_classes))
        for rows in self._blocks(len(X)):
            energies[rows] = self.get(self._block_energies(X[rows] @ L, projected))
        return energies

    def loss_and_gradient(
        self, X: Array, y: Array, L: Array, temperature: float = 1.0, psi: Psi = "sigmoid"
    ) -> tuple[Array, Array]:
        """Eq. 7, the mean of ψ(gap / temperature), and its gradient in L. Both stay on the device.

        The gap is the energy of a case's own class minus the lowest energy of another.
        """
        projected = self._project_references(L)  # (p, m)
        R = self._references  # (m, d)
        loss, gradient, column_sums = 0.0, 0.0, 0.0
        for rows in self._blocks(len(X)):
            cases = X[rows]  # (b, d)
            anchors = cases @ L  # (b, p)
            block_loss, G = self._block_loss(anchors, projected, y[rows], temperature, psi)
            # G = ∂loss/∂D, (b, m), and ∂loss/∂L = 2 Σ_ij G_ij (s_i − s_j)(s_i − s_j)ᵀ L.
            # Adding a constant to a row of D changes no energy, so the rows of G sum to zero and
            # the term in s_i s_iᵀ drops out.
            pulled = G @ R  # (b, d)
            loss = loss + block_loss
            gradient = gradient - cases.T @ (pulled @ L) - pulled.T @ anchors
            column_sums = column_sums + G.sum(0)
        gradient = gradient + ((projected * column_sums) @ R).T
        return loss / len(X), gradient * (2 / len(X))

    def _project_references(self, L: Array) -> Array:
        return L.T @ self._references.T

    def _blocks(self, n: int) -> Iterator[slice]:
        for start in range(0, n, self.block_rows):
            self.heartbeat()
            yield slice(start, start + self.block_rows)

    @abstractmethod
    def _block_energies(self, anchors: Array, projected: Array) -> Array:
        """Energies, (b, K), of projected cases, (b, p), against projected references, (p, m)."""

    @abstractmethod
    def _block_loss(
        self, anchors: Array, projected: Array, y: Array, temperature: float, psi: Psi
    ) -> tuple[Array, Array]:
        """The block's summed loss, and its gradient in D, (b, m)."""


def energy_gaps(energies: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The energy of each case's own class minus that of its best rival (Eq. 4, before ψ)."""
    own = np.arange(energies.shape[1]) == codes[:, None]
    return energies[own] - np.where(own, np.inf, energies).min(axis=1)
