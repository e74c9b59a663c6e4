"""How closely a per-column metric follows the full one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from simlab.phrases import count, percent

NEAREST = 10
ROWS_PER_NEIGHBOUR = 5  # among fewer rows, most of the nearest would be the same by chance
CLOSE, ROUGH = 0.8, 0.6  # shares of the nearest cases that are the same
TIE = 1e-9


@dataclass(frozen=True)
class Fidelity:
    """Measured from rows that had no part in fitting the form, to all the other rows of a sample.

    Attributes
    ----------
    exact : bool
        Whether the full metric is itself a sum over columns.
    same_nearest : float
        The share of a row's ``k`` nearest cases under the form that are among its ``k`` nearest
        under the full metric, or tie with them.
    rank_correlation : float
        Spearman's, between the two distances.
    typical_error : float
        The median difference between the two distances, as a share of the full metric's.
    k, queries, cases : int
        How many neighbours were compared, for how many rows, and the size of the sample.
    """

    exact: bool
    same_nearest: float
    rank_correlation: float
    typical_error: float
    k: int
    queries: int
    cases: int

    @classmethod
    def measure(cls, full: np.ndarray, form: np.ndarray, queries: int, exact: bool) -> Self:
        """Compare two sets of coordinates of the same rows, of which the first are the queries."""
        others = ~np.eye(queries, len(full), dtype=bool)
        true, found = (
            cdist(points[:queries], points)[others].reshape(queries, -1) for points in (full, form)
        )
        k = neighbours_among(len(full))
        chosen = np.take_along_axis(true, np.argsort(found, axis=1, kind="stable")[:, :k], axis=1)
        same = chosen <= np.sort(true, axis=1)[:, [k - 1]] + TIE * true.max()
        apart = true > TIE * true.max()
        error = np.median(np.abs(found[apart] / true[apart] - 1)) if apart.any() else 0.0
        correlation = _rank_correlation(true, found)
        return cls(exact, float(same.mean()), correlation, float(error), k, queries, len(full))

    @property
    def poor(self) -> bool:
        """Whether the form finds too few of the same cases to stand in for the full metric."""
        return not self.exact and self.same_nearest < ROUGH

    @property
    def sentence(self) -> str:
        """The verdict, with its figures."""
        nearest = f"{self.k} nearest cases" if self.k > 1 else "nearest cases"
        figures = (
            f"{percent(self.same_nearest)} of the {nearest} among {self.cases:,} are the same, "
            f"and the distances have a rank correlation of {self.rank_correlation:.2f}"
        )
        rows = count(self.queries, "row")
        if self.exact:
            return (
                "The metric is a sum over columns, so the per-column form is the same metric. "
                f"For {rows}, {figures}."
            )
        figures = f"For {rows} that it was not fitted on, {figures}."
        if self.poor:
            return (
                "The per-column form follows the full metric poorly, because that depends on how "
                f"columns combine. {figures} Use the model itself, or train one with a diagonal "
                "matrix, whose form is exact."
            )
        how = "closely" if self.same_nearest >= CLOSE else "only roughly"
        return f"The per-column form follows the full metric {how}. {figures}"


def neighbours_among(rows: int) -> int:
    """How many of so many rows count as a row's nearest."""
    return int(np.clip((rows - 1) // ROWS_PER_NEIGHBOUR, 1, NEAREST))


def _rank_correlation(true: np.ndarray, found: np.ndarray) -> float:
    """Distances that differ only by rounding error count as tied."""
    first, second = (np.round(each / (each.max() or 1), 9).ravel() for each in (true, found))
    if not np.ptp(first) or not np.ptp(second):
        return float(np.ptp(first) == np.ptp(second))
    return float(spearmanr(first, second).statistic)
