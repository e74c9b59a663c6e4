"""The objective of CCoSiL and XCoSiL: Eq. 7 of their paper, and the energies behind it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils import gen_batches

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding, Identity
from simlab.heartbeat import Heartbeat, carry_on
from simlab.objectives.base import Objective
from simlab.objectives.kernels import Psi, energy_gaps, make_kernel, plain
from simlab.objectives.kernels.kernel import middle_point

ROUNDING = 1e-9  # of an energy, with room to spare
EMBEDDING_WORK = 2**30  # multiplications between heartbeats, were the embedding a matrix


class Tally(NamedTuple):
    """Some rows' mean loss and accuracy, how many are given each class, and their energies."""

    loss: float
    accuracy: float
    predicted: np.ndarray
    energies: np.ndarray


@dataclass(frozen=True)
class ClassEnergy(Objective):
    """ψ((E(own class) − E(best rival)) / temperature), where E is as in `class_energies`.

    Under a linear embedding, training uses a kernel that fuses this with the distances and the
    chain rule. The methods import Numba only when they are called.

    Examples
    --------
    >>> distances, targets = np.array([[1.0, 1.0]]), np.array([0])
    >>> ClassEnergy("sigmoid").loss(distances, targets, np.array([0, 1]))[0]
    0.5
    """

    psi: Psi = "sigmoid"
    temperature: float = 1.0

    @staticmethod
    def typical_gap(energies: np.ndarray, targets: np.ndarray) -> float:
        """The mean size of the rows' energy gaps, which is the automatic temperature.

        Gaps that are only rounding error, as in a balanced table of XOR, give 1.
        """
        gap = float(np.abs(energy_gaps(energies, targets)).mean())
        own = np.abs(energies[np.arange(len(targets)), targets]).mean()
        return gap if gap > ROUNDING * own else 1.0

    def for_warm_up(self) -> Self:
        """The objective of the first epochs. The sigmoid has no slope for rows that are far off."""
        return replace(self, psi="logistic") if self.psi == "sigmoid" else self

    def loss(
        self, distances: np.ndarray, targets: np.ndarray, case_targets: np.ndarray
    ) -> tuple[float, np.ndarray]:
        from simlab.objectives.kernels.cpu import distance_loss

        return distance_loss(distances, targets, case_targets, self.temperature, self.psi)

    def tally(self, energies: np.ndarray, targets: np.ndarray) -> Tally:
        """Score rows from their energies. A row whose target is −1 is a mistake with no loss."""
        from simlab.objectives.kernels import scans

        settings = self.temperature, scans.PSI[self.psi]
        loss, accuracy, predicted = scans.tally(energies.copy(), targets, *settings)
        return Tally(loss, accuracy, predicted, energies)


def class_energies(
    X: np.ndarray,
    references: Cases,
    embedding: Embedding,
    device: str = "cpu",
    threads: int = 1,
    heartbeat: Heartbeat = carry_on,
) -> np.ndarray:
    """Each row's energy for each class, shape (n, K). The references' targets count from 0.

    A class's energy is the mean excess, in squared distance, of its references over the others.

    On the CPU, small work is done in NumPy, so that it does not wait for Numba. A row with nearly
    tied energies is always worked out alone and in NumPy, so the order of a row's energies does not
    depend on which rows come with it.

    Examples
    --------
    >>> from simlab.embeddings import Identity
    >>> references = Cases.of_rows(np.array([[0.0], [1.0], [4.0]]), np.array([0, 0, 1]))
    >>> class_energies(np.array([[3.0]]), references, Identity(1)).tolist()
    [[5.5, 0.0]]
    """
    origin = middle_point(references.points)
    embedded = embedding.offsets(references.points, origin)
    in_numpy = partial(
        plain.energies, references=embedded, codes=references.targets, heartbeat=heartbeat
    )
    kernel = None
    if device != "cpu" or not plain.suits(len(X), len(embedded)):
        kernel = make_kernel(embedded, references.targets, device, threads)
        kernel.heartbeat = heartbeat
    energies = np.empty((len(X), references.targets.max() + 1))
    for rows in gen_batches(len(X), max(EMBEDDING_WORK // (X.shape[1] * embedded.shape[1]), 1)):
        points = embedding.offsets(X[rows], origin)
        found = in_numpy(points) if kernel is None else kernel.energies(kernel.put_cases(points))
        if device == "cpu" and len(tied := plain.near_ties(found, points, embedded)):
            found[tied] = in_numpy(_embedded_alone(X[rows][tied], embedding, origin, heartbeat))
        energies[rows] = found
    return energies


def _embedded_alone(
    X: np.ndarray, embedding: Embedding, origin: np.ndarray, heartbeat: Heartbeat
) -> np.ndarray:
    """Each row's offset by itself. A matrix product rounds differently for each number of rows."""
    if isinstance(embedding, Identity):
        return embedding.offsets(X, origin)
    points = []
    for row in np.ascontiguousarray(X):
        heartbeat()
        points.append(embedding.offsets(row[None], origin))
    return np.vstack(points)
