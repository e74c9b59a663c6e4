"""The threshold between two classes that costs least on held-out rows."""

import numpy as np
from scipy.special import ndtr

from simlab.model.chances import floor_of

MOST_CANDIDATES = 200
SMOOTHING = 1.0  # the bandwidth, in standard deviations, for one row of the rarer class


def cheapest_threshold(
    chances: np.ndarray, positive: np.ndarray, miss: float, false_alarm: float
) -> float:
    """The probability from which to predict the positive class.

    The exact minimum over a few rare rows sits just under one of them, and so misses the next
    ones. Each row is therefore blurred on the log-odds scale, by less the more rows there are.

    Parameters
    ----------
    chances : ndarray of shape (n,)
        Each row's probability of being positive.
    positive : ndarray of bool, shape (n,)
        Whether it is. Both kinds must occur.
    miss, false_alarm : float
        What one mistake of each kind costs.

    Examples
    --------
    >>> chances, positive = np.array([0.0, 0.1, 0.1, 0.3, 0.4]), np.arange(5) > 2
    >>> 0.1 < cheapest_threshold(chances, positive, miss=1, false_alarm=1) < 0.3
    True
    """
    floor = floor_of(np.r_[chances, 1 - chances])

    def log_odds(values: np.ndarray) -> np.ndarray:
        return np.log(values + floor) - np.log(1 - values + floor)

    odds = log_odds(chances)
    sides = odds[positive], odds[~positive]
    spread = np.sqrt(np.mean([side.var() for side in sides]))
    bandwidth = max(SMOOTHING * spread * min(map(len, sides)) ** (-1 / 3), 1e-9)
    ends = log_odds(np.array([0.0, 1.0]))
    low, high = np.clip([odds.min() - 3 * bandwidth, odds.max() + 3 * bandwidth], *ends)
    candidates = np.linspace(low, high, MOST_CANDIDATES + 2)[1:-1]
    costs = np.array(
        [
            miss * ndtr((cut - sides[0]) / bandwidth).sum()
            + false_alarm * ndtr((sides[1] - cut) / bandwidth).sum()
            for cut in candidates
        ]
    )
    cheapest = candidates[costs <= costs.min() * (1 + 1e-9)]
    ratio = np.exp(cheapest[len(cheapest) // 2])
    return float((ratio * (1 + floor) - floor) / (1 + ratio))
