"""The compatibility energy of a numeric outcome: Eq. 1 of the XCoSiL paper, with σ_R = −|r − r′|.

For a candidate outcome r, a pair of cases (j, k) is valid if |r − r_j| < |r − r_k|, and it
conflicts with r by max(0, D_j − D_k). The energy is the mean conflict of the Z(r) valid pairs:

    2 Z(r) E(r) = Σ_j w_j(r) D_j + S(r)

w_j(r) is the number of cases whose outcome is farther from r than r_j is, less the number that are
nearer. S(r) is the sum of |D_j − D_k| over the valid pairs. S and Z change with r only where it
lies exactly midway between two outcomes, so one matrix product ranks any number of candidates.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata

from simlab.objectives.base import Objective
from simlab.objectives.kernels.plain_spreads import spreads_between


def range_energies(
    distances: np.ndarray, case_outcomes: np.ndarray, outcomes: np.ndarray
) -> np.ndarray:
    """Each row's exact energy for each of K ``outcomes``, from squared distances of shape (n, m).

    An outcome that is equally far from every case's has no valid pair, and so no energy.

    Examples
    --------
    >>> distances, prices = np.array([[9.0, 4.0, 1.0]]), np.array([10.0, 20.0, 40.0])
    >>> range_energies(distances, prices, np.array([10.0, 30.0, 40.0])).round(2).tolist()
    [[5.33, 0.0, 0.0]]
    """
    gaps = np.abs(outcomes[:, None] - case_outcomes)  # (K, m)
    lowest, highest = rankdata(gaps, "min", axis=1), rankdata(gaps, "max", axis=1)
    farther, nearer = len(case_outcomes) - highest, lowest - 1
    # Each case is named after the first that is as far from the outcome, so equal groupings match.
    firsts = np.take_along_axis(gaps.argsort(axis=1, kind="stable"), nearer.astype(int), axis=1)
    groupings, which = np.unique(firsts, axis=0, return_inverse=True)
    excess = distances - distances.min(axis=1, keepdims=True)  # which changes no difference
    order = excess.argsort(axis=1)
    spreads = spreads_between(np.take_along_axis(excess, order, axis=1), order, groupings)
    doubled = excess @ (farther - nearer).T.astype(float) + spreads[:, which]
    return doubled.clip(0) / (2 * np.maximum(farther.sum(axis=1), 1))


def ranking_weights(case_outcomes: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """W, shape (m, K), for which D·W is each outcome's energy less a constant of the row.

    Midway between two cases' outcomes, that is the mean of the energies just below and just above.
    """
    m = len(case_outcomes)
    ranks = rankdata(np.abs(outcomes[:, None] - case_outcomes), axis=1)
    pairs = (m**2 - np.square(np.unique(case_outcomes, return_counts=True)[1]).sum()) // 2
    return (m + 1 - 2 * ranks).T / (2 * max(pairs, 1))


def candidate_shares(candidates: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of the targets that are nearest to each candidate. Each is one of the targets."""
    nearest = np.searchsorted((candidates[:-1] + candidates[1:]) / 2, targets)
    return np.bincount(nearest, minlength=len(candidates)).clip(1) / len(targets)


@dataclass(frozen=True, eq=False)
class RangeEnergy(Objective):
    """How badly softmax(−E) over some candidate outcomes foretells a row's own.

    The loss is the squared error of the distribution's mean, plus its ranked probability score:
    the integral of the squared difference between its distribution function and the outcome's step.

    Parameters
    ----------
    candidates : ndarray of shape (K,)
        In ascending order.
    shares : ndarray of shape (K,)
        How common each is, by which its exp(−E) is multiplied. So a metric that says nothing gives
        the mean outcome, and a rare extreme needs strong evidence.
    """

    candidates: np.ndarray
    shares: np.ndarray

    def chances(self, distances: np.ndarray, case_targets: np.ndarray) -> np.ndarray:
        """Each candidate's weight for each row, shape (n, K)."""
        return self.weigh(distances @ ranking_weights(case_targets, self.candidates))

    def weigh(self, energies: np.ndarray) -> np.ndarray:
        """`chances`, from energies."""
        return softmax(np.log(self.shares) - energies, axis=1)

    def moments(self, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each row's distribution."""
        means = chances @ self.candidates
        return means, np.sqrt(np.sum(chances * np.square(self.candidates - means[:, None]), axis=1))

    def steps(self, targets: np.ndarray) -> np.ndarray:
        """The share of each gap between candidates that lies above each target, (n, K − 1)."""
        return ((self.candidates[1:] - targets[:, None]) / np.diff(self.candidates)).clip(0, 1)

    def row_losses(self, chances: np.ndarray, targets: np.ndarray) -> np.ndarray:
        misses = chances.cumsum(axis=1)[:, :-1] - self.steps(targets)
        errors = chances @ self.candidates - targets
        return np.square(errors) + np.square(misses) @ np.diff(self.candidates)

    def loss(
        self, distances: np.ndarray, targets: np.ndarray, case_targets: np.ndarray
    ) -> tuple[float, np.ndarray]:
        chances, widths = self.chances(distances, case_targets), np.diff(self.candidates)
        errors = chances @ self.candidates - targets
        misses = chances.cumsum(axis=1)[:, :-1] - self.steps(targets)
        slopes = 2 * errors[:, None] * self.candidates  # in each chance
        slopes[:, :-1] += 2 * (misses * widths)[:, ::-1].cumsum(axis=1)[:, ::-1]
        slopes = chances * (slopes - np.sum(chances * slopes, axis=1, keepdims=True))
        total = self.row_losses(chances, targets).sum()
        return float(total), -slopes @ ranking_weights(case_targets, self.candidates).T
