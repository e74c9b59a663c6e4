"""The objective of soft nearest neighbours for a number: the error of a weighted mean."""

import numpy as np

from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, carry_on
from simlab.objectives.base import Objective
from simlab.objectives.neighbour_vote import NEAR, vote_weights, weight_blocks


class NeighbourMean(Objective):
    """The squared error of the cases' mean outcome, under the weights of `NeighbourVote`.

    Examples
    --------
    >>> NeighbourMean().loss(np.ones((1, 2)), np.array([5.0]), np.array([2.0, 4.0]))[0]
    4.0
    """

    def loss(
        self, distances: np.ndarray, targets: np.ndarray, case_targets: np.ndarray
    ) -> tuple[float, np.ndarray]:
        roots = np.sqrt(distances)
        weights = vote_weights(roots.copy())
        means = (weights @ case_targets)[:, None]
        errors = targets[:, None] - means
        slopes = 2 * errors * weights * (case_targets - means) * (1 + 1 / (roots + NEAR))  # in d
        gradient = np.divide(slopes, 2 * roots, out=np.zeros_like(slopes), where=roots > 0)
        return float(np.square(errors).sum()), gradient


def neighbour_moments(
    rows: np.ndarray, cases: Cases, ids: np.ndarray | None = None, heartbeat: Heartbeat = carry_on
) -> tuple[np.ndarray, np.ndarray]:
    """The cases' mean outcome for each row, and their standard deviation, by `weight_blocks`."""
    centre = cases.targets.mean()  # around which the squares lose few digits
    powers = np.column_stack([cases.targets - centre, np.square(cases.targets - centre)])
    sums = np.empty((len(rows), 2))
    for block, weights in weight_blocks(rows, cases, ids, heartbeat):
        sums[block] = weights @ powers
    means = (centre + sums[:, 0]).clip(cases.targets.min(), cases.targets.max())
    return means, np.sqrt((sums[:, 1] - np.square(sums[:, 0])).clip(0))
