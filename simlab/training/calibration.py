"""Class probabilities from energies: softmax(−E / scale), with the scale fitted on held-out rows.

One scale for all classes keeps their order, so the likeliest class is the one of lowest energy.
"""

import math

import numpy as np

from simlab.datasets.cases import Cases

MOST_ROWS = 5000
LOG_RANGE = 14.0  # the scale stays within e^±14 of the typical difference between energies


def probabilities(energies: np.ndarray, scale: float) -> np.ndarray:
    """softmax(−E / scale) of each row. Its ``argmax`` is the row's ``argmin``, ties included.

    Examples
    --------
    >>> probabilities(np.array([[0.0, 2.0], [1.0, 1.0]]), scale=2.0).round(2).tolist()
    [[0.73, 0.27], [0.5, 0.5]]
    """
    excess = energies - energies.min(axis=1, keepdims=True)
    # A higher energy stays less likely even where the difference would round away.
    weights = np.where(excess > 0, np.minimum(np.exp(-excess / scale), 1 - 1e-12), 1.0)
    return weights / weights.sum(axis=1, keepdims=True)


def calibration_rows(rows: Cases, left_out: np.ndarray, seed: int) -> Cases:
    """A sample of the rows of known classes, less the classes in the mask ``left_out``."""
    usable = (rows.targets >= 0) & ~left_out[rows.targets]
    return rows.take(np.random.default_rng(seed).permutation(np.flatnonzero(usable))[:MOST_ROWS])


def fit_scale(
    energies: np.ndarray, codes: np.ndarray, class_weights: np.ndarray | None = None
) -> float:
    """The scale under which the rows' classes are likeliest. Rows of code −1 are skipped.

    As in Platt's method, each of n rows counts as being of another class with chance 1 / (n + 2).
    Otherwise a few rows that are all right would make every later prediction certain.

    Parameters
    ----------
    energies : ndarray of shape (n, K)
    codes : ndarray of shape (n,)
        Each row's true class, as a column of ``energies``.
    class_weights : ndarray of shape (K,), optional
        How much a row of each class counts.
    """
    from scipy.optimize import brentq

    energies, codes = np.asarray(energies, float), np.asarray(codes)
    energies, codes = energies[codes >= 0], codes[codes >= 0]
    if not len(codes):
        raise ValueError("Calibration needs at least one row of a known class.")
    excess = energies - energies.min(axis=1, keepdims=True)
    unit = excess.mean()
    if not unit > 0:
        return 1.0
    excess /= unit
    own = np.arange(excess.shape[1]) == codes[:, None]
    # The doubt goes to the best rival: a class far away would outweigh all the evidence.
    rival, doubt = np.where(own, np.inf, excess).min(axis=1), 1 / (len(codes) + 2)
    counts = 1.0 if class_weights is None else class_weights[codes]
    observed = np.sum(counts * ((1 - doubt) * excess[own] + doubt * rival))

    def slope(log_scale: float) -> float:
        """The likelihood peaks where the expected energy is the observed one."""
        weights = np.exp(excess * -math.exp(-log_scale))
        expected = (weights * excess).sum(axis=1) / weights.sum(axis=1)
        return float(np.sum(counts * expected) - observed)

    if slope(LOG_RANGE) <= 0:  # no better than chance
        return float(unit * math.exp(LOG_RANGE))
    if slope(-LOG_RANGE) >= 0:
        return float(unit * math.exp(-LOG_RANGE))
    return float(unit * math.exp(brentq(slope, -LOG_RANGE, LOG_RANGE, xtol=1e-9)))
