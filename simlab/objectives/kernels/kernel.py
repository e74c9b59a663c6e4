"""What the CPU and GPU kernels share: blocks, centring, and the chain rule from D to L."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, Literal, Self

import numpy as np

from simlab.heartbeat import Heartbeat, carry_on

Array = Any  # a NumPy array or a torch tensor, whichever the kernel computes with
#: The loss of a case's gap. "softmax" is "logistic" against the soft minimum of the rivals'
#: energies, which is the cross-entropy of softmax(−E / temperature).
Psi = Literal["sigmoid", "logistic", "softmax"]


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

    device: str  #: as `make_kernel` takes it

    def __init__(self, references: np.ndarray, codes: np.ndarray, block_cells: int) -> None:
        sizes = np.bincount(codes)
        if len(sizes) < 2 or not sizes.all():
            raise ValueError("The energy needs two classes or more, each with a reference case.")
        self.n_classes = len(sizes)
        self.block_cells = block_cells
        self.heartbeat: Heartbeat = carry_on  #: called between blocks
        self.centre = middle_point(references)
        self.references = self.put_cases(references)
        self._codes = self.put(codes)
        self._sizes = self.put(sizes)
        self._pairs = self.put(sizes * (len(codes) - sizes.astype(np.float64)))

    @abstractmethod
    def put(self, array: np.ndarray) -> Array:
        """Move an array to the device."""

    @abstractmethod
    def get(self, array: Array) -> np.ndarray:
        """Bring an array back from the device."""

    @abstractmethod
    def join(self, arrays: list[Array]) -> Array:
        """Arrays on the device, end to end."""

    def put_cases(self, X: np.ndarray) -> Array:
        """Move cases to the device, centred as the references are."""
        return self.put(X - self.centre)

    def moved(self, references: Array) -> Self:
        """This kernel with its references at other places, given as by `put_cases`."""
        twin = copy.copy(self)
        twin.references = references
        return twin

    def energies(self, X: Array, L: Array = None) -> np.ndarray:
        """E(s, r) for each case from `put_cases` and each class, shape (n, K).

        Without L, the cases and the references are taken as already embedded.
        """
        if L is None:
            projected = self.put(self.get(self.references).T)  # contiguous, as the scans need
        else:
            projected = L.mT @ self.references.mT

        def block(rows: slice) -> Array:
            return self._block_energies(X[rows] if L is None else X[rows] @ L, projected)

        energies = np.empty((len(X), self.n_classes))
        for rows, found in self._each_block(block, len(X)):
            energies[rows] = self.get(found)
        return energies

    def loss_and_gradient(
        self, X: Array, y: Array, L: Array, temperature: float = 1.0, psi: Psi = "sigmoid"
    ) -> tuple[Array, Array]:
        """Eq. 7, the mean of ψ(gap / temperature), and its gradient in L. Both stay on the device.

        The gap is the energy of a case's own class minus the lowest energy of another.
        """
        return self.gradients(X, y, L, temperature, psi, moving=False)[:2]

    def gradients(
        self, X: Array, y: Array, L: Array, temperature: Array, psi: Psi, moving: bool = True
    ) -> tuple[Array, Array, Array]:
        """`loss_and_gradient`, then the gradient in the references, (m, d), if they are moving."""
        n, projected = len(X), L.mT @ self.references.mT  # (p, m)

        def block(rows: slice) -> tuple[Array, ...]:
            cases = X[rows]  # (b, d)
            anchors = cases @ L  # (b, p)
            loss, G = self._block_loss(anchors, projected, y[rows], temperature, psi)
            # G = ∂loss/∂D, (b, m), and ∂loss/∂L = 2 Σ_ij G_ij (s_i − s_j)(s_i − s_j)ᵀ L.
            # Adding a constant to a row of D changes no energy, so the rows of G sum to zero and
            # the term in s_i s_iᵀ drops out.
            pulled, spread = self._reference_sums(G, projected)  # (b, d), (p, d)
            dL = spread.mT - cases.mT @ (pulled @ L) - pulled.mT @ anchors
            # ∂loss/∂s_j = 2 L Lᵀ Σ_i G_ij (s_j − s_i)
            dZ = projected * G.sum(0) - anchors.mT @ G if moving else 0.0
            return loss, dL, dZ

        loss, dL, dZ = self._sum_blocks(block, n)
        return loss / n, dL * (2 / n), dZ.mT @ L.mT * (2 / n) if moving else None

    def _sum_blocks(self, work: Callable[[slice], tuple[Array, ...]], n: int) -> tuple[Array, ...]:
        """Each of the work's results, summed over the blocks of n rows in order."""
        blocks = (terms for _, terms in self._each_block(work, n))
        return reduce(lambda sums, terms: tuple(map(add, sums, terms)), blocks)

    def _reference_sums(self, G: Array, projected: Array) -> tuple[Array, Array]:
        """Σ_j G_ij s_j for each case, and Σ_ij G_ij Lᵀ s_j s_jᵀ."""
        return G @ self.references, (projected * G.sum(0)) @ self.references

    @abstractmethod
    def _each_block(self, work: Callable[[slice], Any], n: int) -> Iterator[tuple[slice, Any]]:
        """Each block of n rows with the result of the work on it, in order."""

    @abstractmethod
    def _block_energies(self, anchors: Array, projected: Array) -> Array:
        """Energies, (b, K), of projected cases, (b, p), against projected references, (p, m)."""

    @abstractmethod
    def _block_loss(
        self, anchors: Array, projected: Array, y: Array, temperature: Array, psi: Psi
    ) -> tuple[Array, Array]:
        """The block's summed loss, and its gradient in D, (b, m)."""


def middle_point(points: np.ndarray) -> np.ndarray:
    """A point to centre on, since expanded products lose digits far from the origin.

    A median that is itself a data value ignores outliers and keeps integers whole, so ties survive.
    """
    return np.sort(points, axis=0)[(len(points) - 1) // 2].astype(np.float64)


def energy_gaps(energies: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The energy of each case's own class minus that of its best rival (Eq. 4, before ψ)."""
    own = np.arange(energies.shape[1]) == codes[:, None]
    return energies[own] - np.where(own, np.inf, energies).min(axis=1)
