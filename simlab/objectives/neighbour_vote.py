"""The objective of soft nearest neighbours: the likelihood of a row's class under a vote."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, carry_on
from simlab.objectives.base import Objective
from simlab.objectives.class_energy import Tally

NEAR = 1e-3  # added to a distance that divides, so that a copy of a case has a finite weight
FLOOR = 1e-4  # added to a vote in the loss, since a row may have no case of its class to draw on
BLOCK = 2**19  # pairs held at once
ROUNDING = 1e-13  # of an expanded squared distance, as a share of the squared norms


class NeighbourVote(Objective):
    """−ln(the share of the vote that a row's own class gets).

    A case at the distance d, not squared, has a weight in proportion to exp(−d) / (d + NEAR). The
    exponential averages over a neighbourhood, and the divisor lets a very near case outweigh it.
    An infinite distance keeps a row from voting for itself.

    Examples
    --------
    >>> loss, _ = NeighbourVote().loss(np.ones((1, 2)), np.array([0]), np.array([0, 1]))
    >>> round(loss, 3)
    0.693
    """

    def loss(
        self, distances: np.ndarray, targets: np.ndarray, case_targets: np.ndarray
    ) -> tuple[float, np.ndarray]:
        roots = np.sqrt(distances)
        weights = vote_weights(roots.copy())
        own = weights * (targets[:, None] == case_targets)
        share = own.sum(axis=1, keepdims=True)
        slopes = (own - weights * share) / (share + FLOOR) * (1 + 1 / (roots + NEAR))  # in d
        gradient = np.divide(slopes, 2 * roots, out=np.zeros_like(slopes), where=roots > 0)
        return -float(np.log(share + FLOOR).sum()), gradient

    def tally(self, energies: np.ndarray, targets: np.ndarray) -> Tally:
        """Score rows from their `vote_energies`. A target of −1 is a mistake with no loss."""
        predicted, known = energies.argmin(axis=1), targets >= 0
        shares = np.exp(-energies[known, targets[known]])
        return Tally(
            float(-np.log(np.minimum(shares + FLOOR, 1)).mean()),
            float(np.mean(predicted == targets)),
            np.bincount(predicted, minlength=energies.shape[1]),
            energies,
        )


def weight_blocks(
    rows: np.ndarray,
    cases: Cases,
    ids: np.ndarray | None = None,
    heartbeat: Heartbeat = carry_on,
    factors: np.ndarray | None = None,
) -> Iterator[tuple[slice, np.ndarray]]:
    """Each block of embedded rows, with the weights of the embedded cases for them, (b, m).

    If the rows' ``ids`` are given, the case with a row's own id has no weight. Each case's
    weight is multiplied by its entry in any ``factors``, such as its class's weight.
    """
    norms = np.einsum("ij,ij->i", cases.points, cases.points) * (1 - ROUNDING)
    for block in gen_batches(len(rows), max(BLOCK // cases.size, 1)):
        heartbeat()
        squares = (-2 * rows[block]) @ cases.points.T
        squares += norms
        squares += np.einsum("ij,ij->i", rows[block], rows[block])[:, None] * (1 - ROUNDING)
        # The norms are a trace too small, so a copy of a case is at 0, where a root is steepest.
        distances = np.sqrt(squares.clip(0, out=squares), out=squares)
        if ids is not None:
            own = ids[block, None] == cases.ids
            distances[own & ~own.all(axis=1, keepdims=True)] = np.inf  # some case must vote
        yield block, vote_weights(distances, factors)


def class_votes(
    rows: np.ndarray,
    cases: Cases,
    n_classes: int,
    ids: np.ndarray | None = None,
    heartbeat: Heartbeat = carry_on,
    factors: np.ndarray | None = None,
) -> np.ndarray:
    """The weights of `weight_blocks` summed by class, shape (n, K)."""
    members = (cases.targets[:, None] == np.arange(n_classes)).astype(float)
    votes = np.empty((len(rows), n_classes))
    for block, weights in weight_blocks(rows, cases, ids, heartbeat, factors):
        votes[block] = weights @ members
    return votes


def vote_energies(votes: np.ndarray) -> np.ndarray:
    """−ln of each vote, so that votes can be decided on and calibrated as energies are."""
    return -np.log(np.maximum(votes, np.finfo(float).tiny))


def vote_weights(distances: np.ndarray, factors: np.ndarray | None = None) -> np.ndarray:
    """exp(−d) / (d + NEAR), scaled so that each row adds up to 1. It spoils the distances."""
    weights = np.exp(distances.min(axis=1, keepdims=True) - distances)
    weights /= np.add(distances, NEAR, out=distances)
    if factors is not None:
        weights *= factors
    return np.divide(weights, weights.sum(axis=1, keepdims=True), out=weights)
