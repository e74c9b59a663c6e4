"""Whether a case is unlike anything seen: its distance to the nearest known case, against a limit.

A learned metric is blind in the directions that it ignores, so the plain distance has a limit too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from simlab.datasets.neighbours import BLOCK, nearest
from simlab.datasets.preprocessing import Preprocessor

FEWEST_KNOWN = 10
#: With this confidence, no more than this share of ordinary rows lies beyond one space's limit.
CONFIDENCE, SHARE = 0.8, 0.02
ENOUGH_HELD_OUT = 200  # with fewer, the known cases' distances to each other count too
MOST_PROBES, MOST_COMPARED = 1000, 10_000  # the rows whose distances set a limit, and to how many
VISITS = 4  # so many of a training row's nearest may be the same patient's
MARGIN = 1e-6  # keeps rounding from deciding between equal distances


class Limits(NamedTuple):
    """The distances to the nearest known case beyond which a row is flagged.

    Attributes
    ----------
    distances : ndarray of shape (spaces,)
        In the plain scaled space and, if there is one, in the learned space.
    stretch : ndarray of shape (spaces,)
        Their ratios to what the known cases alone suggest. Unlike a learned distance, a ratio means
        the same to another fit.
    source : str
        Which rows set them.
    """

    distances: np.ndarray
    stretch: np.ndarray
    source: str


@dataclass(frozen=True, eq=False)
class KnownCases:
    """The rows that a model knows, in both spaces.

    Attributes
    ----------
    points : ndarray of shape (m, d)
        Scaled.
    embedding : callable or None
        The learned one, if any.
    """

    points: np.ndarray
    embedding: Any

    def distances(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's distance to the nearest in each space, and which is plainly the nearest."""
        pairs = zip(self._in_spaces(self.points), self._in_spaces(X), strict=True)
        found = [nearest(known, rows, 1) for known, rows in pairs]
        return np.hstack([each.distances for each in found]), found[0].positions[:, 0]

    def limits(self, held_out: np.ndarray | None, source: str, groups: Any = None) -> Limits:
        """The limits that held-out rows set or, failing those, the known cases with any groups."""
        own = self._own_limits
        found = []
        if held_out is not None:
            spaces = zip(self._spaces, self._in_spaces(held_out[:MOST_PROBES]), strict=True)
            found.append([_limit(_distances_apart(known, rows)) for known, rows in spaces])
            source = f"{len(held_out[:MOST_PROBES]):,} {source}"
        if held_out is None or len(held_out) < ENOUGH_HELD_OUT:
            found.append(own if groups is None else np.fmax(own, self._leave_one_out(groups)))
            among = "the training rows' distances to each other"
            source = among if held_out is None else f"{source} and {among}"
        distances = np.max(found, axis=0)
        return Limits(
            distances, np.divide(distances, own, np.ones(len(own)), where=own > 0), source
        )

    def limits_like(self, others: list[Limits], source: str) -> Limits:
        """Limits that stand to these known cases as other fits' limits stand to theirs."""
        own = self._own_limits
        # A fit with no learned space has one ratio, which then serves for both.
        stretch = np.mean([np.resize(limits.stretch, len(own)) for limits in others], axis=0)
        return Limits(own * stretch, stretch, source)

    def _in_spaces(self, X: np.ndarray) -> list[np.ndarray]:
        return [X] if self.embedding is None else [X, np.asarray(self.embedding(X), dtype=float)]

    @property
    def _compared(self) -> np.ndarray:
        """A sample in random order. Distances to a sample are longer, so it flags fewer rows."""
        return np.random.default_rng(0).permutation(len(self.points))[:MOST_COMPARED]

    @property
    def _spaces(self) -> list[np.ndarray]:
        return self._in_spaces(self.points[self._compared])

    @cached_property
    def _own_limits(self) -> np.ndarray:
        return self._leave_one_out(None)

    def _leave_one_out(self, groups: np.ndarray | None) -> np.ndarray:
        if groups is None:
            rank = min(VISITS + 1, len(self.points) // 4)
            options: dict[str, Any] = {"rank": rank}
        else:
            options = {"groups": groups[self._compared]}
        return np.array(
            [_limit(_distances_apart(each, each[:MOST_PROBES], **options)) for each in self._spaces]
        )


def unfamiliarity_table(
    known: KnownCases, limits: Limits, X: np.ndarray, preprocessor: Preprocessor
) -> pd.DataFrame:
    """What `Model.unfamiliarity` returns, for scaled rows."""
    distances, positions = known.distances(X)
    ratios = distances / np.maximum(limits.distances * (1 + MARGIN), 1e-100)
    squares = np.square(X - known.points[positions])
    columns = [name for name in preprocessor.columns if preprocessor.names_of(name)]
    starts = np.cumsum([0] + [len(preprocessor.names_of(name)) for name in columns[:-1]])
    farthest = np.add.reduceat(squares, starts, axis=1).argmax(axis=1)
    return pd.DataFrame(
        {
            "plain": ratios[:, 0],
            "learned": ratios[:, 1] if ratios.shape[1] > 1 else np.nan,
            "unfamiliar": (ratios > 1).any(axis=1),
            "column": np.where(squares.any(axis=1), np.array(columns, dtype=object)[farthest], ""),
        }
    )


def _distances_apart(
    known: np.ndarray, rows: np.ndarray, rank: int = 1, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's distance to its rank-th nearest known case that is not a copy of it.

    With ``groups``, the rows are the first of the known cases, and pass over their own group's.
    """
    centre = known.mean(axis=0)
    known, rows = known - centre, rows - centre
    found = np.empty(len(rows))
    for block in gen_batches(len(rows), max(BLOCK // len(known), 1)):
        squares = euclidean_distances(rows[block], known, squared=True)
        rounding = 1e-12 * np.square(rows[block]).sum(axis=1, keepdims=True)
        squares[squares <= rounding] = np.inf
        if groups is not None:
            squares[groups[block, None] == groups] = np.inf
        ranked = np.partition(squares, rank - 1, axis=1)[:, :rank]
        found[block] = np.where(np.isfinite(ranked), ranked, 0).max(axis=1)
    return np.sqrt(found)


def _limit(distances: np.ndarray) -> float:
    """A one-sided tolerance limit: the more rows there are, the nearer it is to their quantile."""
    beyond = max(int(binom.ppf(1 - CONFIDENCE, len(distances), SHARE)) - 1, 0)
    return float(np.sort(distances)[-1 - beyond])
