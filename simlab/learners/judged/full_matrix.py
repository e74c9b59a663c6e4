"""Letting judgements combine the features, once they have weighed them."""

import numpy as np

from simlab.datasets.guidance import Guidance
from simlab.heartbeat import Heartbeat
from simlab.objectives.judgement_odds import JudgementOdds
from simlab.training.column_pull import ColumnPull
from simlab.training.lbfgs import minimise

FREEDOM = 1.0  # the prior's variance of a row of A, summed over its entries
STEPS = 200
TYPICAL_ROWS = 200  # beside the judged ones, for the mean squared distance


def turned(
    X: np.ndarray, guidance: Guidance, weights: np.ndarray, heartbeat: Heartbeat
) -> np.ndarray:
    """The likeliest L = diag(√w)(I + A), for the features' weights w and a normal prior on A."""
    rows = np.union1d(guidance.judgements.rows, np.arange(0, len(X), 1 + len(X) // TYPICAL_ROWS))
    odds, identity = JudgementOdds.of(guidance.judgements.within(rows)), np.eye(len(weights))
    roots, precision = np.sqrt(weights), len(weights) / FREEDOM
    points, count = X[rows] * roots, guidance.judgement_weight

    def loss(A: np.ndarray) -> tuple[float, np.ndarray]:
        heartbeat()
        value, gradient = odds.loss(points + points @ A, np.arange(len(rows)))
        penalty = precision * np.square(A).sum() / 2
        return count * value + penalty, count * points.T @ gradient + precision * A

    A, _ = minimise(loss, np.zeros_like(identity), identity / np.sqrt(precision), STEPS)
    L = roots[:, None] * (identity + A)
    pull = ColumnPull(X, guidance)
    return pull.factors(L)[:, None] * L
