"""How likely a judgement is under a metric.

Every judgement says that one squared distance, *near*, is less than another, *far*. For a pair,
one of the two is a threshold. The odds depend on their ratio alone, so they do not change with the
scale of the metric, and a judgement on close matches counts as much as one on distant rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from simlab.datasets.judgements import Judgements

TRIPLET_SHARPNESS = 4.0  # the odds are (far / near) to this power
SLIP = 0.08  # the chance of a wrong answer to a triplet, however clear it is
# A pair has no slips: "not similar" is said of the nearest matches, and must not pass for one.
PAIR_SHARPNESS = 2.0
SIMILAR = 0.5  # of the mean squared distance between rows: the threshold for a pair
FLOOR = 0.001  # of the same, added to each distance so that equal rows have a ratio


@dataclass(frozen=True, eq=False)
class JudgementOdds:
    """The likelihood of m judgements.

    Attributes
    ----------
    ends : ndarray of shape (m, 2, 2)
        The two rows of each near side, and then of the far side. A threshold repeats one row.
    offsets : ndarray of shape (m, 2)
        The share of the mean squared distance that is added to each side.
    sharpness, slips : ndarray of shape (m,)

    Examples
    --------
    >>> odds = JudgementOdds.of(Judgements.of(3, triplets=[[0, 1, 2], [0, 2, 1]]))
    >>> odds.probabilities(np.array([[0.0], [1.0], [5.0]])).round(2).tolist()
    [0.92, 0.08]
    """

    ends: np.ndarray
    offsets: np.ndarray
    sharpness: np.ndarray
    slips: np.ndarray

    @classmethod
    def of(cls, judgements: Judgements) -> "JudgementOdds":
        """In the order triplets, similar pairs, dissimilar pairs."""
        ends = [
            judgements.triplets[:, [[0, 1], [0, 2]]],
            judgements.similar[:, [[0, 1], [0, 0]]],
            judgements.dissimilar[:, [[0, 0], [0, 1]]],
        ]
        kinds = np.repeat(range(3), [len(each) for each in ends])
        return cls(
            np.concatenate(ends),
            np.array([[FLOOR, FLOOR], [FLOOR, SIMILAR], [SIMILAR, FLOOR]])[kinds],
            np.where(kinds == 0, TRIPLET_SHARPNESS, PAIR_SHARPNESS),
            np.where(kinds == 0, SLIP, 0.0),
        )

    def __len__(self) -> int:
        return len(self.ends)

    def take(self, which: np.ndarray) -> "JudgementOdds":
        return JudgementOdds(*(array[which] for array in vars(self).values()))

    def terms(self, points: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Each axis's part in the two sides, shape (m, 2, p), given the rows' variance on it."""
        return np.square(self._differences(points)) + 2 * self.offsets[..., None] * variances

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        """The probability of each judgement, from all the rows as they lie in the learned space."""
        sides = self.terms(points, points.var(axis=0)).sum(axis=-1)
        return self.likelihoods(sides[:, [0]], sides[:, [1]])[0][:, 0]

    def likelihoods(self, near: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities, and their slopes in log(far / near), under s metrics: all (m, s)."""
        sharpness, slips = self.sharpness[:, None], self.slips[:, None]
        tiny = np.finfo(float).tiny  # if no two rows differ, both sides are 0
        clear = expit(sharpness * np.log((far + tiny) / (near + tiny)))
        return slips + (1 - 2 * slips) * clear, (1 - 2 * slips) * sharpness * clear * (1 - clear)

    def loss(self, points: np.ndarray, typical: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed negative log-likelihood, and its gradient in the embedded points.

        The mean squared distance is measured on the rows at the distinct positions ``typical``.
        """
        centred, gradient = points[typical] - points[typical].mean(axis=0), np.zeros(points.shape)
        differences, mean = self._differences(points), 2 * np.square(centred).sum() / len(typical)
        if mean == 0:
            return len(self) * float(np.log(2)), gradient
        sides = np.square(differences).sum(axis=-1) + self.offsets * mean
        chances, slopes = self.likelihoods(sides[:, [0]], sides[:, [1]])
        pulls = slopes / chances * np.array([1, -1]) / sides  # the gradient in the two sides
        moves = 2 * pulls[..., None] * differences
        np.add.at(gradient, self.ends[..., 0], moves)
        np.add.at(gradient, self.ends[..., 1], -moves)
        gradient[typical] += np.sum(pulls * self.offsets) * 4 * centred / len(typical)
        return float(-np.log(chances).sum()), gradient

    def _differences(self, points: np.ndarray) -> np.ndarray:
        return points[self.ends[..., 0]] - points[self.ends[..., 1]]
