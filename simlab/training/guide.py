"""What judgements and column weights add to each update of a learner that has its own objective."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simlab.datasets.guidance import Guidance
from simlab.datasets.judgements import Judgements
from simlab.objectives.judgement_odds import JudgementOdds
from simlab.training.column_pull import ColumnPull

TYPICAL_ROWS = 64  # on which the mean squared distance is measured
PULL_ROWS = 2000  # on which the columns' weights are measured
BATCH = 64  # judgements in an update
GIVEN, IMPLIED = 0.5, 2.0  # the weight of each kind's mean loss, beside the outcome's
FULL_VOICE = 50  # fewer given judgements than this count in proportion
IMPLIED_FADE = 200  # with so many given judgements, the implied count half
PRIOR_ROWS = 10.0  # a prior counts as much as so many labelled rows


class Batch(NamedTuple):
    """The judgements of one update, on the guide's points at some ``rows``."""

    rows: np.ndarray
    odds: JudgementOdds
    typical: np.ndarray
    strength: float

    def gradient(self, embedded: np.ndarray) -> np.ndarray:
        """That of its term in the loss, in those points as they are embedded."""
        return self.strength * self.odds.loss(embedded, self.typical)[1] / len(self.odds)


class Guide:
    """The guidance of one fit, in the units of a loss that is a mean over its training rows.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        Every row, as the judgements count them.
    guidance : Guidance
    train : ndarray
        The labelled training rows.
    implied : Judgements
        Those that the given ones make likely. They count for less as more are given.

    Attributes
    ----------
    points : ndarray
        A sample of the rows, on which the mean squared distance is measured, then the judged ones.
    sample : ndarray
        The rows on which the columns' weights are measured.
    """

    def __init__(
        self, X: np.ndarray, guidance: Guidance, train: np.ndarray, implied: Judgements
    ) -> None:
        self.guidance, self._prior_strength = guidance, PRIOR_ROWS / len(train)
        self.sample = train[np.random.default_rng(0).permutation(len(train))[:PULL_ROWS]]
        given = guidance.judgements
        strength = guidance.judgement_weight * min(len(given) / FULL_VOICE, 1.0)
        fading = IMPLIED_FADE / (IMPLIED_FADE + len(given))
        judged = np.union1d(given.rows, implied.rows)
        self._typical = np.arange(min(TYPICAL_ROWS, len(train)))
        self.points = np.vstack([self.sample[self._typical], X[judged]])
        self._terms = [
            (JudgementOdds.of(judgements.within(judged)), strength * share)
            for judgements, share in ((given, GIVEN), (implied, IMPLIED * fading))
            if len(judgements) and strength
        ]

    def batches(self, seed: int, update: int) -> Iterator[Batch]:
        """Some of the given judgements, and then some of the implied."""
        rng, typical = np.random.default_rng([seed, update]), self._typical
        for odds, strength in self._terms:
            if len(odds) > BATCH:
                odds = odds.take(rng.integers(len(odds), size=BATCH))
            rows, ends = np.unique(odds.ends, return_inverse=True)
            odds = replace(odds, ends=ends + len(typical))
            yield Batch(np.r_[typical, rows + len(typical)], odds, typical, strength)

    def prior_gradient(self, pull: ColumnPull, W: np.ndarray) -> np.ndarray:
        """That of the priors' term, which fades as the evidence grows, in the first layer."""
        return self._prior_strength * pull.penalty(W)[1]


class MatrixGuide:
    """A `Guide` for the matrix L of a linear embedding."""

    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        has_weights = guide.guidance.has_weights
        self._pull = ColumnPull(guide.sample, guide.guidance) if has_weights else None

    def matrix_gradient(self, L: np.ndarray, seed: int, update: int) -> np.ndarray:
        """What one update adds to the gradient of the learner's own loss."""
        guide, gradient = self._guide, np.zeros(L.shape)
        for batch in guide.batches(seed, update):
            points = guide.points[batch.rows]
            gradient += points.T @ batch.gradient(points @ L)
        if self._pull is not None:
            gradient += guide.prior_gradient(self._pull, L)
        return gradient

    def weighted(self, L: np.ndarray, at_start: bool = False) -> np.ndarray:
        """L with the fixed weights and, at the start, with the priors too."""
        return L if self._pull is None else self._pull.factors(L, at_start)[:, None] * L
