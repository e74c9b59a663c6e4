"""Probabilities that costs can rest on, from any classifier's figures and held-out rows.

A classifier's own probabilities may be too sure, or under class weights, or mere shares of a vote.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

LEAST_FLOOR = 1e-6  # a smaller probability than this says no more than this one does
SLOPE_DOUBT, OFFSET_DOUBT = 1.0, 3.0  # the priors' standard deviations: of log slope, of offsets


class Evidence(NamedTuple):
    """What a classifier made of rows that it was not trained on.

    Attributes
    ----------
    figures : ndarray of shape (n, K)
        Its probabilities or, if it has none, scores of which the highest wins.
    codes : ndarray of shape (n,)
        Each row's true class.
    source : str
        What the rows are called, in the plural.
    """

    figures: np.ndarray
    codes: np.ndarray
    source: str

    @classmethod
    def pooled(cls, parts: list[Any], source: str) -> Self:
        figures, codes = ([part[i] for part in parts] for i in range(2))
        return cls(np.vstack(figures), np.concatenate(codes), source)

    def rescaled(self, own: np.ndarray, wanted: np.ndarray, are_probabilities: bool) -> Self:
        """On another fit's scale, given the figures of this fit and of that for the same rows."""
        floor = np.finfo(float).tiny if are_probabilities else None
        have, want = (np.ptp(scores_of(each, floor), axis=1).mean() for each in (own, wanted))
        if not (have > 0 and want > 0):
            return self
        scores = scores_of(self.figures, floor) * want / have
        return self._replace(figures=softmax(scores, axis=1) if are_probabilities else scores)


class Scaling(NamedTuple):
    """Probabilities as softmax(slope · score + offsets): Platt's method, for K classes.

    With a ``floor``, the figures are probabilities, and a score is log(probability + floor).
    """

    slope: float
    offsets: np.ndarray
    floor: float | None

    @classmethod
    def fit(
        cls,
        evidence: Evidence,
        are_probabilities: bool,
        weights: np.ndarray | None = None,
        importance: np.ndarray | None = None,
    ) -> Self:
        """The likeliest scaling. With few rows it stays near the figures as they are.

        ``weights`` are any class weights that the figures are under, which it takes out again. The
        fit counts each class's rows by their ``importance``, so that it is best where the decision
        is in doubt, and then takes that out too.
        """
        from scipy.optimize import minimize

        figures, codes, _ = evidence
        floor = floor_of(figures) if are_probabilities else None
        scores = scores_of(figures, floor)
        scores = scores - scores.mean(axis=1, keepdims=True)
        unit = 1.0 if are_probabilities else float((scores - scores.mean(axis=0)).std()) or 1.0
        scores, own = scores / unit, np.eye(scores.shape[1])[codes]
        start = np.zeros(1 + scores.shape[1])
        if not are_probabilities:
            start[1:] = np.log(own.sum(axis=0) + 1)
        elif weights is not None:
            start[1:] = -np.log(weights)
        importance = np.ones(scores.shape[1]) if importance is None else importance
        start[1:] += np.log(importance)
        counts = importance[codes, None]
        counts = counts * counts.sum() / np.square(counts).sum()  # their sum is the effective size
        precision = np.r_[SLOPE_DOUBT, np.full(scores.shape[1], OFFSET_DOUBT)] ** -2.0

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            scaled, moved = np.exp(parameters[0]) * scores, parameters - start
            logs = log_softmax(scaled + parameters[1:], axis=1)
            excess = counts * (np.exp(logs) - own)
            gradient = np.r_[np.sum(excess * scaled), excess.sum(axis=0)] + precision * moved
            return precision @ moved**2 / 2 - np.sum(counts * own * logs), gradient

        bounds = [(-10, 10), *[(None, None)] * scores.shape[1]]
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(np.exp(found[0]) / unit), found[1:] - np.log(importance), floor)

    def __call__(self, figures: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores_of(figures, self.floor) + self.offsets, axis=1)


def floor_of(probabilities: np.ndarray) -> float:
    """Half of the least probability that occurs: for a vote, half a vote."""
    return max(float(probabilities[probabilities > 0].min(initial=1.0)) / 2, LEAST_FLOOR)


def scores_of(figures: np.ndarray, floor: float | None) -> np.ndarray:
    return figures if floor is None else np.log(figures + floor)
