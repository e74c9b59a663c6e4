"""Intervals and tests for scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit


class Mean(NamedTuple):
    """A mean, the half-width of its 95% interval, and the two-sided p of a true mean of zero."""

    value: float
    half_width: float
    p: float


def mean_of(values: np.ndarray, overlap: float = 0.0, scale: float = 1.0) -> Mean:
    """Student's interval and test for the mean of k values, such as paired differences.

    Folds share most of their training rows, so their scores vary too little. With ``overlap`` =
    test rows / training rows, the variance of the mean is s²(1/k + overlap), as Nadeau and Bengio
    (2003) propose. What is tiny beside ``scale``, the size of the scores, counts as zero.
    """
    k, mean = len(values), float(np.mean(values))
    if k < 2:
        return Mean(mean, np.nan, np.nan)
    error = float(np.sqrt(np.var(values, ddof=1) * (1 / k + overlap)))
    least = 1e-12 * scale
    if error < least:  # with no spread there is no t; the signs are all the evidence there is
        return Mean(mean, 0.0, 1.0 if abs(mean) < least else 0.5 ** (k - 1))
    return Mean(mean, stdtrit(k - 1, 0.975) * error, 2 * stdtr(k - 1, -abs(mean) / error))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment of p-values for the number of tests. NaN is no test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
