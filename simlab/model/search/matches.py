"""What a search found."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.datasets.spreadsheets import free_name
from simlab.model.search.comparing import Comparer
from simlab.model.search.reasons import Reasons
from simlab.model.search.rows import Rows

NOTABLY_NEGATIVE = -0.005  # a share that shows as less than 0%
APPROXIMATE = (
    "This metric mixes the columns, so their shares of a distance are approximate. They show how "
    "far a case moves towards the query as it takes the query's values one by one."
)
GAPS = (
    "Some matches lack a value that the query gives. Such a gap counts as a typical value, and "
    "adds an ordinary difference in that column to the distance."
)
TIED = (
    "Other cases are just as near as the last match. Of those that tie, the first in the table are "
    "shown."
)
NEGATIVE = "A negative share means that this difference makes up for one in another column."


@dataclass(frozen=True, eq=False)
class Matches:
    """The matches of some queries: a line for each, by query and then nearest first.

    Attributes
    ----------
    query_positions, positions : ndarray of int
        Each line's query among the queries, and its case among the searched rows.
    ranks, distances : ndarray
    warnings : list of str
        What is doubtful in the queries, and why any has too few matches.
    is_tied : bool
        Whether some query has further cases that are as near as its last match.
    """

    query_positions: np.ndarray
    positions: np.ndarray
    ranks: np.ndarray
    distances: np.ndarray
    warnings: list[str]
    is_tied: bool
    _queries: Rows = field(repr=False)
    _comparer: Comparer = field(repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def frame(self) -> pd.DataFrame:
        """The ``query`` and the ``case`` by their labels, the ``rank`` and the ``distance``."""
        return pd.DataFrame(
            {
                "query": self._queries.frame.index[self.query_positions].to_flat_index(),
                "rank": self.ranks,
                "case": self._comparer.cases.frame.index[self.positions].to_flat_index(),
                "distance": self.distances,
            }
        )

    @cached_property
    def closer_than(self) -> np.ndarray:
        """For each line, the share of pairs of cases that are farther in its query's columns."""
        shares = np.empty(len(self))
        patterns, numbers = np.unique(self._queries.known, axis=0, return_inverse=True)
        numbers = numbers[self.query_positions]
        for number in np.unique(numbers):
            lines = numbers == number
            shares[lines] = self._comparer.closer_than(self.distances[lines], patterns[number])
        return shares

    def why(self, line: int) -> pd.DataFrame:
        """What is alike and what differs in one line, for each column that its query gives.

        Returns
        -------
        DataFrame
            The values of the ``query`` and the ``case`` and their ``difference``, as text; the
            ``verdict``, which is "same", "alike", "differs" or "unknown"; and the column's
            ``share`` of the squared distance. The largest share is first.
        """
        if not 0 <= line < len(self):
            raise ValueError(f"There is no line {line!r} among the {len(self):,} matches.")
        return self._reasons(slice(line, line + 1)).table(0)

    def table(self) -> pd.DataFrame:
        """`frame`, then ``closer than``, ``alike`` and ``differs``, then all the cases' columns."""
        results = self.frame.assign(**{"closer than": self.closer_than})
        results = results.join(pd.DataFrame(self._summary[0], columns=["alike", "differs"]))
        cases = self._comparer.cases.frame.iloc[self.positions].reset_index(drop=True)
        taken = {*results, *cases}
        renamed = {name: free_name(name, taken) for name in cases if name in results}
        return pd.concat([results, cases.rename(columns=renamed)], axis=1)

    @property
    def distance_notes(self) -> list[str]:
        """What the reader has to know about these distances."""
        known = self._comparer.cases.known[self.positions]
        notes = [TIED] if self.is_tied else []
        if (self._queries.known[self.query_positions] & ~known).any():
            notes.append(GAPS)
        return notes

    @property
    def columns_not_given(self) -> list[str]:
        """The model's columns in which no query gives a value, and which so had no effect."""
        encoders, known = self._comparer.metric.preprocessor.encoders, self._queries.known
        return [
            name
            for place, (name, encoder) in enumerate(encoders.items())
            if encoder.names and not known[:, place].any()
        ]

    @property
    def notes(self) -> list[str]:
        """The `distance_notes`, and what the reader has to know about the shares in `why`."""
        notes = self.distance_notes
        if not self._comparer.metric.splits_exactly:
            notes.append(APPROXIMATE)
        if self._summary[1] < NOTABLY_NEGATIVE:
            notes.append(NEGATIVE)
        return notes

    @cached_property
    def _summary(self) -> tuple[list[tuple[str, str]], float]:
        """Each line's phrases on what is alike and what differs, and the lowest share of all."""
        metric, phrases, lowest = self._comparer.metric, [], 0.0
        for lines in metric.batches(len(self)):
            reasons = self._reasons(lines)
            phrases += reasons.summaries(metric.ordinary_squares)
            lowest = min(lowest, reasons.shares.min())
        return phrases, lowest

    def _reasons(self, lines: slice) -> Reasons:
        numbers, positions = self.query_positions[lines], self.positions[lines]
        return self._comparer.reasons(self._queries, numbers, positions)


def closeness(share: float) -> str:
    """A share of pairs that lie farther apart, in words. It is rounded down, and is never 100%.

    >>> [closeness(share) for share in (0.876, 0.9934, 1.0)]
    ['closer than 87% of pairs', 'closer than 99.3% of pairs', 'closer than 99.9% of pairs']
    """
    if math.isnan(share):
        return "there are no pairs to compare it with"
    tenths = min(math.floor(share * 1000 + 1e-6), 999)
    return f"closer than {tenths / 10 if tenths >= 990 else tenths // 10:g}% of pairs"
