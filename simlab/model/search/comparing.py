"""Comparing queries with a table's cases, and with how the cases differ among themselves."""

from functools import cached_property

import numpy as np

from simlab.datasets.encoders import Category
from simlab.model.search.pairs import PairMetric
from simlab.model.search.reasons import Reasons
from simlab.model.search.rows import Rows
from simlab.model.search.values import ColumnValues

PAIRS = 5000  # drawn from a table that has more
ALIKE = 0.25  # two quantities are alike if they differ less than in all but this share of pairs
REMEMBERED = 32  # sets of columns whose pairs' distances are kept


class Comparer:
    """The reasons for matches among some cases, and the scale of their distances."""

    def __init__(self, metric: PairMetric, cases: Rows) -> None:
        self.metric, self.cases = metric, cases
        self._values: dict[str, ColumnValues] = {}
        self._spreads: dict[bytes, np.ndarray] = {}

    def values(self, column: str) -> ColumnValues:
        """One of the cases' columns, in the form in which its values are compared."""
        if column not in self._values:
            encoder = self.metric.preprocessor.encoders.get(column)
            self._values[column] = ColumnValues(self.cases.frame[column], encoder)
        return self._values[column]

    def closer_than(self, distances: np.ndarray, given: np.ndarray) -> np.ndarray:
        """The share of pairs of cases that lie farther apart, in a mask of the input columns."""
        if len(self.cases.frame) < 2:
            return np.full(np.shape(distances), np.nan)
        spread = self._spread(given)
        as_near = np.searchsorted(spread, distances * (1 + 1e-9), side="right")
        return 1 - as_near / len(spread)

    def reasons(self, queries: Rows, numbers: np.ndarray, positions: np.ndarray) -> Reasons:
        """Compare the queries with these numbers, each with the case at its position."""
        encoders, cases = self.metric.preprocessor.encoders, self.cases
        given, known = queries.known[numbers], cases.known[positions]
        asked = queries.frame.iloc[numbers].reindex(columns=list(encoders))
        found = cases.frame.iloc[positions].reindex(columns=list(encoders))
        # The cells are compared, since the model cannot tell apart values that it does not know.
        differences = np.full(given.shape, np.nan)
        for place in np.flatnonzero(given.any(axis=0)):
            name = asked.columns[place]
            values = self.values(name)
            differences[:, place] = values.cases[positions] - values.of(asked[name])
        verdicts = np.select(
            [~given, ~known, differences == 0, np.abs(differences) < self._tolerances],
            ["", "unknown", "same", "alike"],
            "differs",
        )
        terms = self.metric.terms(queries.scaled[numbers], cases.scaled[positions], given, known)
        squares = terms.sum(axis=1, keepdims=True)
        shares = np.divide(
            terms, squares, out=np.zeros_like(terms), where=(squares > 0) & (terms != 0)
        )
        cells = asked.to_numpy(object), found.to_numpy(object)
        return Reasons(list(encoders.values()), *cells, differences, verdicts, shares)

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the two cases in every pair, or in a fixed sample of the pairs."""
        n = len(self.cases.frame)
        if n * (n - 1) // 2 <= PAIRS:
            first, second = np.triu_indices(n, 1)
            return first, second
        random = np.random.default_rng(0)
        first = random.integers(n, size=PAIRS)
        return first, (first + random.integers(1, n, size=PAIRS)) % n

    @cached_property
    def _tolerances(self) -> np.ndarray:
        """For each input column, the difference below which two of its values are alike."""
        encoders, (first, second) = self.metric.preprocessor.encoders, self._pairs
        tolerances = np.zeros(len(encoders))
        for place, (name, encoder) in enumerate(encoders.items()):
            both = self.cases.known[first, place] & self.cases.known[second, place]
            if both.any() and not isinstance(encoder, Category):
                values = self.values(name).cases
                differences = np.abs(values[first[both]] - values[second[both]])
                tolerances[place] = np.quantile(differences, ALIKE, method="lower")
        return tolerances * (1 - 1e-9)  # so that rounding error does not part equal differences

    def _spread(self, given: np.ndarray) -> np.ndarray:
        """The pairs' sorted distances in some columns. A gap on either side counts as a case's."""
        key = given.tobytes()
        if (spread := self._spreads.get(key)) is None:
            (_, scaled, known), parts = self.cases, []
            for pairs in self.metric.batches(len(self._pairs[0])):
                first, second = (side[pairs] for side in self._pairs)
                both = known[first] & known[second]
                columns = np.broadcast_to(given, both.shape)
                parts.append(self.metric.distances(scaled[first], scaled[second], columns, both))
            if len(self._spreads) >= REMEMBERED:
                self._spreads.clear()
            spread = self._spreads[key] = np.sort(np.concatenate(parts))
        return spread
