"""A learner at one moment: what it makes of any place on the plane."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding, Linear
from simlab.objectives import class_energies
from simlab.objectives.neighbour_vote import class_votes, vote_energies, weight_blocks


class Pairs(NamedTuple):
    """For one case, each pairing of a reference of its class with one of another, worst first.

    ``own`` and ``other`` are places among the references, and the distances are squared.
    """

    own: np.ndarray
    other: np.ndarray
    own_distance: np.ndarray
    other_distance: np.ndarray

    @property
    def excess(self) -> np.ndarray:
        return np.maximum(self.own_distance - self.other_distance, 0)

    @property
    def violated(self) -> int:
        return int(np.count_nonzero(self.excess))

    @property
    def energy(self) -> float:
        return float(self.excess.mean())


def case_weights(cases: Cases, row: int) -> np.ndarray:
    """SoftNN's weight of each embedded case for the one whose id is ``row``, which has none."""
    case = cases.take(cases.ids == row)
    return next(weight_blocks(case.points, cases, case.ids))[1][0]


@dataclass(frozen=True, eq=False)
class EmbeddedFrame:
    """A learner that measures distances in a learned space."""

    embedding: Embedding

    @property
    def L(self) -> np.ndarray:
        """The matrix that the pictures draw, shape (2, rank), if the embedding is linear."""
        if not isinstance(self.embedding, Linear):
            raise ValueError("This frame's space is bent, so no matrix describes it.")
        return self.embedding.matrix

    @property
    def stretch(self) -> np.ndarray:
        """√M: the map to the learned space that turns it least."""
        axes, sizes, _ = np.linalg.svd(self.L, full_matrices=False)
        return axes * sizes @ axes.T

    def distances(self, X: np.ndarray, case: np.ndarray) -> np.ndarray:
        """Each row's learned distance from a case."""
        return np.linalg.norm(self.embedding.offsets(X, case), axis=1)

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Self:
        """With its points in other places."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class MetricFrame(EmbeddedFrame):
    """XCoSiL or CCoSiL after an epoch.

    It has the embedding, and the references with their class codes and where they started.
    """

    references: np.ndarray
    codes: np.ndarray
    origins: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        """A column for each class, in which higher fits better: the negated energies."""
        places = np.unique(self.codes, return_inverse=True)[1]
        return -class_energies(X, Cases.of_rows(self.references, places), self.embedding)

    def pairs(self, case: np.ndarray, code: int) -> Pairs:
        D = np.square(self.embedding.offsets(self.references, case)).sum(axis=1)
        own, other = np.nonzero(np.outer(self.codes == code, self.codes != code))
        order = np.argsort(D[other] - D[own], kind="stable")
        return Pairs(own[order], other[order], D[own[order]], D[other[order]])

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(self, references=move(self.references), origins=move(self.origins))


@dataclass(frozen=True, eq=False)
class VoteFrame(EmbeddedFrame):
    """SoftNN after an epoch. Its voters have class codes, and their training rows as ids."""

    voters: Cases

    def scores(self, X: np.ndarray) -> np.ndarray:
        """A column for each class, in which higher fits better: the logarithms of the votes."""
        classes, places = np.unique(self.voters.targets, return_inverse=True)
        voters = self.voters._replace(targets=places).embedded(self.embedding)
        return -vote_energies(class_votes(self.embedding(X), voters, len(classes)))

    def weights(self, row: int) -> np.ndarray:
        """Each voter's share of the vote on a labelled training row, which has no vote itself."""
        return case_weights(self.voters.embedded(self.embedding), row)

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(self, voters=self.voters.embedded(move))


@dataclass(frozen=True, eq=False)
class LandmarkFrame:
    """JSL after a round, or BBS."""

    learner: Any

    def scores(self, X: np.ndarray) -> np.ndarray:
        """A column for each class, in which higher fits better."""
        scores = self.learner.decision_function(X)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores])

    @property
    def weights(self) -> np.ndarray:
        """Each landmark's share of ‖α‖₁, over all the classes."""
        sizes = np.abs(self.learner.alpha_).sum(axis=0)
        return sizes / (sizes.sum() or 1)


Frame = MetricFrame | VoteFrame | LandmarkFrame
