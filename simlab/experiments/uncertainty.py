"""95% intervals for scores on test rows. Rows of one group count as less than as many others."""

import numpy as np
from scipy.stats import norm

from simlab.datasets.outcomes import Estimate, proportion
from simlab.datasets.scores import Answers, Score

LEVEL = 0.05  # below this p-value, a difference is called more than chance
TIE = 1e-12  # a smaller difference between two scores is rounding
Z = float(norm.ppf(0.975))
RESAMPLES, FEWEST_RESAMPLES = 500, 50
MOST_RESAMPLED_ROWS = 10_000


def estimate(score: Score, answers: Answers, groups: np.ndarray | None = None) -> Estimate:
    """A score with its interval: Wilson's for the accuracies, and a bootstrap's for the others."""
    if score.name == "accuracy":
        return share(answers.actual == answers.predicted, groups)
    value, rows = score(answers), len(answers.actual)
    if np.isnan(value):
        return Estimate(np.nan, np.nan, np.nan, rows)
    if score.name == "balanced_accuracy":
        if np.ptp(answers.predicted) == 0:  # one answer for all rows has this score on any rows
            return Estimate(value, value, value, rows)
        return Estimate(value, *_balanced_interval(answers, groups), rows)
    return Estimate(value, *_bootstrap_interval(score, answers, groups, value), rows)


def share(hits: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The share of rows that are True, with Wilson's interval.

    Groups widen it by Kish's design effect: the variance over groups against that over rows.

    Examples
    --------
    >>> hits = np.repeat([True, False], 30)
    >>> round(share(hits).high, 2), round(share(hits, np.arange(60) // 6).high, 2)
    (0.62, 0.76)
    """
    if not len(hits):
        return Estimate(np.nan, np.nan, np.nan, 0)
    if groups is None:
        return proportion(hits.sum(), len(hits))
    p, places = float(hits.mean()), np.unique(groups, return_inverse=True)[1]
    n = float(places.max() + 1)  # if all rows agree, nothing shows that a group's rows can differ
    if 0 < p < 1:
        effect = np.square(np.bincount(places, hits - p)).sum() / (len(hits) * p * (1 - p))
        n = len(hits) / max(effect, 1)
    middle = (n * p + Z**2 / 2) / (n + Z**2)
    margin = Z * np.sqrt(n * p * (1 - p) + Z**2 / 4) / (n + Z**2)
    return Estimate(p, float(max(middle - margin, 0)), float(min(middle + margin, 1)), len(hits))


def recalls(answers: Answers, groups: np.ndarray | None, codes: np.ndarray) -> list[Estimate]:
    """For each of some classes, the share of its rows that are found."""
    hits = answers.actual == answers.predicted
    return [share_among(answers.actual == code, hits, groups) for code in codes]


def share_among(rows: np.ndarray, hits: np.ndarray, groups: np.ndarray | None) -> Estimate:
    """`share`, among the rows of a mask."""
    return share(hits[rows], None if groups is None else groups[rows])


def p_value(gains: np.ndarray, groups: np.ndarray | None = None) -> float:
    """How often chance alone would put the mean of rows' paired gains so far from 0.

    This is the normal approximation to a test that flips the sign of each row, or of each group.
    """
    if groups is not None:
        gains = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    spread = np.sqrt(np.square(gains).sum())
    return float(2 * norm.sf(abs(gains.sum()) / spread)) if spread > 0 else 1.0


def _balanced_interval(answers: Answers, groups: np.ndarray | None) -> tuple[float, float]:
    """The classes' Wilson intervals, joined as Newcombe joins those of a difference.

    A bootstrap would be certain of a rare class whose few test rows happen to be all right.
    """
    values, lows, highs, _ = np.array(recalls(answers, groups, np.unique(answers.actual))).T
    below, above = (np.linalg.norm(ends - values) / len(values) for ends in (lows, highs))
    return float(values.mean() - below), float(values.mean() + above)


def _bootstrap_interval(
    score: Score, answers: Answers, groups: np.ndarray | None, value: float
) -> tuple[float, float]:
    """Percentiles over resampled rows or groups. Many rows are resampled in part, and rescaled."""
    n_rows, random = len(answers.actual), np.random.default_rng(0)
    places = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    order, sizes = np.argsort(places, kind="stable"), np.bincount(places)
    starts, n_groups = sizes.cumsum() - sizes, len(sizes)
    if n_groups < 2:
        return np.nan, np.nan
    drawn = max(min(n_groups, n_groups * MOST_RESAMPLED_ROWS // n_rows), 2)
    resamples = RESAMPLES
    if answers.probabilities is not None:  # these scores take a pass for each class
        resamples = max(RESAMPLES // answers.probabilities.shape[1], FEWEST_RESAMPLES)
    values = []
    for _ in range(resamples):
        chosen = random.integers(n_groups, size=drawn)
        counts = sizes[chosen]
        rows = np.arange(counts.sum()) + np.repeat(
            starts[chosen] - counts.cumsum() + counts, counts
        )
        values.append(score(answers.take(order[rows])))
    if np.isnan(values).all():
        return np.nan, np.nan
    low, high = np.sqrt(drawn / n_groups) * (np.nanquantile(values, [0.025, 0.975]) - value)
    return float(value + min(low, 0)), float(value + max(high, 0))
