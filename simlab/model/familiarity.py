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
ENOUGH_ROWS = 160  # with fewer held out, the known cases' distances to each other count too
MOST_PROBES, MOST_COMPARED = 1000, 5000  # the rows whose distances set a limit, and to how many
MOST_PAIRS = 2_000_000  # of known cases, for the limits that they set themselves
#: So many of a training row's nearest may be the same patient's, and so may any that lie within
#: this share of the distance to the edge of its neighbourhood.
VISITS, VISIT_RATIO, NEIGHBOURHOOD = 2, 0.6, 30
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
        found: list[Any] = []
        if held_out is not None:
            held_out = held_out[_are_distinct(held_out)][:MOST_PROBES]
            spaces = zip(
                *map(self._in_spaces, (self.points[self._compared], held_out)), strict=True
            )
            found.append([_limit(_distances_apart(known, rows)) for known, rows in spaces])
            source = f"{len(held_out):,} {source}"
        if held_out is None or len(held_out) < ENOUGH_ROWS:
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
        stretch = np.mean([limits.stretch for limits in others], axis=0)
        return Limits(own * stretch, stretch, source)

    def _in_spaces(self, X: np.ndarray) -> list[np.ndarray]:
        return [X] if self.embedding is None else [X, np.asarray(self.embedding(X), dtype=float)]

    @cached_property
    def _compared(self) -> np.ndarray:
        """A sample in random order. Distances to a sample are longer, so it flags fewer rows."""
        return np.random.default_rng(0).permutation(len(self.points))[:MOST_COMPARED]

    @cached_property
    def _own_limits(self) -> np.ndarray:
        return self._leave_one_out(None)

    def _leave_one_out(self, groups: np.ndarray | None) -> np.ndarray:
        """The limits from each known case's distance to the others, as if it were a new row.

        Three things bring training rows nearer to each other than new rows come. The scaling was
        fitted on them, the metric was too, and several may be one patient's.
        """
        distinct = self._compared[_are_distinct(self.points[self._compared])]
        points = self.points[distinct]
        if len(points) < 2:
            return np.zeros(1 if self.embedding is None else 2)
        units = np.arange(len(points)) if groups is None else groups[distinct]
        size = min(MOST_PROBES, MOST_PAIRS // len(points))
        independent = len(np.unique(units[:size]))
        spaces = self._in_spaces(points)
        probes = self._in_spaces(_scaled_without_themselves(points)[:size])
        limits = [
            _limit(_distances_apart(known, rows, units, skip_visits=groups is None), independent)
            for known, rows in zip(spaces, probes, strict=True)
        ]
        if self.embedding is not None:
            blends = self._in_spaces(_blends(points[:size], points))[1]
            limits[1] = max(limits[1], _limit(_distances_apart(spaces[1], blends, units)))
        return np.array(limits)


def unfamiliarity_table(
    known: KnownCases, limits: Limits, X: np.ndarray, preprocessor: Preprocessor
) -> pd.DataFrame:
    """What `Model.unfamiliarity` returns, for scaled rows."""
    distances, positions = known.distances(X)
    with np.errstate(divide="ignore", invalid="ignore"):  # a limit is 0 if all the rows are alike
        ratios = np.where(distances > 0, distances / (limits.distances * (1 + MARGIN)), 0.0)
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
    known: np.ndarray, rows: np.ndarray, units: np.ndarray | None = None, skip_visits: bool = False
) -> np.ndarray:
    """Each row's distance to its nearest known case that is not a copy of it; 0 if none is left.

    With ``units``, a code for each known case, the rows stand for the first of those, and pass over
    their own unit. ``skip_visits`` also passes over the cases that may be the same patient:
    the very nearest, and those that are much nearer than the rest of the neighbourhood.
    """
    centre = known.mean(axis=0)
    known, rows = known - centre, rows - centre
    size = int(np.clip(len(known) // 2, 1, NEIGHBOURHOOD)) if skip_visits else 1
    found = np.empty(len(rows))
    for block in gen_batches(len(rows), max(BLOCK // len(known), 1)):
        squares = euclidean_distances(rows[block], known, squared=True)
        squares[squares <= 1e-12 * np.square(rows[block]).sum(axis=1, keepdims=True)] = np.inf
        if units is not None:
            squares[units[block, None] == units] = np.inf
        near = np.sqrt(np.sort(np.partition(squares, size - 1, axis=1)[:, :size], axis=1))
        edge = np.where(np.isfinite(near), near, 0).max(axis=1, keepdims=True)
        near = np.minimum(near, edge)[:, min(VISITS, size // 2) :]
        found[block] = np.where(near >= VISIT_RATIO * edge, near, edge).min(axis=1)
    return found


def _are_distinct(points: np.ndarray) -> np.ndarray:
    """A mask with the first of each set of equal rows. Copies add nothing to a sample."""
    return ~pd.DataFrame(points).duplicated().to_numpy()


def _scaled_without_themselves(points: np.ndarray) -> np.ndarray:
    """Each row as far out as it would lie if the columns' spreads came from the other rows."""
    offsets, size = points - points.mean(axis=0), len(points)
    squares = np.square(offsets)
    others = squares.sum(axis=0) - squares * size / (size - 1)
    varies = others > 1e-9 * squares.sum(axis=0)
    stretch = np.divide(squares.sum(axis=0), others, np.ones_like(others), where=varies)
    return points + offsets * (np.sqrt(stretch) - 1)


def _blends(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Ordinary rows that no metric was trained on: each has half its cells from its neighbour."""
    partners = points[nearest(points, rows, 2, ties="any").positions[:, 1]]
    return np.where(np.random.default_rng(0).random(rows.shape) < 0.5, rows, partners)


def _limit(distances: np.ndarray, independent: int | None = None) -> float:
    """A one-sided tolerance limit, which nears the quantile as the independent rows grow many."""
    ordered, rows = np.sort(distances), independent or len(distances)
    if beyond := int(binom.ppf(1 - CONFIDENCE, rows, SHARE)):
        return float(ordered[-(beyond * len(ordered) // rows)])
    # Even the farthest of so few rows is too near. An exponential tail says how far more would go.
    tail = ordered[len(ordered) // 2 :]
    return float(ordered[-1] + (tail.mean() - tail[0]) * np.log(ENOUGH_ROWS / rows))
