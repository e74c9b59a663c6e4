"""`CaseIndex`, which embeds a table's cases once and answers queries among them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simlab.arguments import check_count
from simlab.datasets.encoders.cells import row_name
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.learners.checks import SimlabWarning
from simlab.model.search.comparing import Comparer
from simlab.model.search.matches import Matches
from simlab.model.search.pairs import PairMetric
from simlab.model.search.rows import (
    Rows,
    case_frame,
    is_typed,
    no_such_column,
    query_frame,
    value_warnings,
)
from simlab.model.search.spaces import space_for
from simlab.model.search.values import matching_groups, own_rows
from simlab.phrases import count, listing, name_all

QUERIES = 1024  # searched at once

Columns = str | Iterable[str] | None


class CaseIndex:
    """A table's cases under a model's metric, ready to be searched. `Model.index` makes one.

    It holds its own copy of the cases, so it does not follow later changes to the table or to the
    model.

    Examples
    --------
    >>> from simlab import Model, XCoSiL, load_dataset
    >>> wine = load_dataset("wine")
    >>> model = Model(XCoSiL(epochs=5, random_state=0)).fit(wine.features, wine.labels)
    >>> found = model.index(wine.features).search({"proline": 1680}, k=1)
    >>> found.table()[["case", "distance", "alike"]].values.tolist()
    [[18, 0.0, 'proline (both 1680)']]
    """

    def __init__(self, preprocessor: Preprocessor, embedding: Embedding, among: Any) -> None:
        self._preprocessor = preprocessor
        self._cases = Rows.of(case_frame(among, preprocessor).copy(), preprocessor)
        self._metric = PairMetric(preprocessor, embedding)
        self._space = space_for(embedding, self._cases.scaled)
        self._comparer = Comparer(self._metric, self._cases)

    def __len__(self) -> int:
        return len(self._cases.frame)

    def __repr__(self) -> str:
        return f"<CaseIndex of {count(len(self), 'case')}>"

    @property
    def rows(self) -> pd.DataFrame:
        """The cases, with all their columns."""
        return self._cases.frame.copy(deep=False)

    @property
    def columns(self) -> list[str]:
        """The columns that the distance is measured in: the model's."""
        return self._preprocessor.columns

    @property
    def warnings(self) -> list[str]:
        """A sentence for each column in which cases have unknown or far values."""
        return value_warnings(self._cases.frame, self._preprocessor)

    def nearest(
        self, queries: Any, k: int = 5, must_match: Columns = (), *, include_self: bool = True
    ) -> pd.DataFrame:
        """`Model.nearest` among these cases."""
        found = self.search(queries, k, must_match, include_self=include_self)
        for sentence in found.warnings:
            warnings.warn(sentence, SimlabWarning, stacklevel=2)
        return found.frame

    def search(
        self,
        queries: Any,
        k: int = 5,
        must_match: Columns = (),
        exclude: Any = None,
        *,
        include_self: bool = True,
    ) -> Matches:
        """`nearest`, with each match's reasons and scale. Its warnings are in the result.

        ``exclude`` gives, for each query, the position of a case to pass over, or −1.
        """
        check_count(k, "k")
        required = self._required(must_match)
        rows, sentences = self._read(queries, required)
        passed_over = self._passed_over(exclude, len(rows.frame))
        if not include_self:
            has_labels = isinstance(queries, pd.DataFrame | pd.Series)
            own = own_rows(rows, self._cases, self._metric.owners, has_labels)
            passed_over = np.where(passed_over < 0, own, passed_over)

        wanted = {name: self._comparer.values(name).of(rows.frame[name]) for name in required}
        usable, refusals = _answerable(rows, wanted, sentences)
        sentences += refusals + self._weightless(rows, usable)

        searched = k + 1 + int((passed_over >= 0).any())  # one more shows a tie for the last place
        parts = [(np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0))]
        for numbers, cases in self._candidates(wanted, len(usable)):
            parts += self._scan(rows, numbers[usable[numbers]], cases, searched)
        numbers, positions, squares = (np.concatenate(part) for part in zip(*parts, strict=True))

        lines = np.flatnonzero(positions != passed_over[numbers])
        lines = lines[np.argsort(numbers[lines], kind="stable")]
        ranks = np.arange(len(lines)) - np.searchsorted(numbers[lines], numbers[lines]) + 1
        following = np.flatnonzero(ranks == k + 1)
        is_tied = bool((squares[lines[following]] == squares[lines[following - 1]]).any())
        lines, ranks = lines[ranks <= k], ranks[ranks <= k]
        if required:
            sizes = np.bincount(numbers[lines], minlength=len(usable))
            sentences += _shortfall(rows, usable & (sizes < k), sizes, k, required)
        distances = np.sqrt(squares[lines])
        return Matches(
            numbers[lines],
            positions[lines],
            ranks,
            distances,
            sentences,
            is_tied,
            rows,
            self._comparer,
        )

    def why(self, query: Any, case: Any) -> pd.DataFrame:
        """`Matches.why` for one query and any case, which is given by its label."""
        rows, sentences = self._read(query, [])
        if len(rows.frame) != 1:
            raise ValueError(f"why takes one query; got {len(rows.frame):,}.")
        _answerable(rows, {}, sentences)
        positions = np.flatnonzero(self._cases.frame.index.isin([case]))
        if len(positions) != 1:
            raise ValueError(
                f"{count(len(positions), 'case')} have the label {case!r}, but why needs exactly "
                "one. search(query).why(line) needs no label."
            )
        return self._comparer.reasons(rows, np.array([0]), positions).table(0)

    def closer_than(self, distance: Any, columns: Columns = None) -> Any:
        """The share of pairs of these cases that lie farther apart than a distance, or than each.

        For the distance from a partial query, name the ``columns`` that it gave.
        """
        names = self.columns if columns is None else _listed(columns)
        for name in names:
            if name not in self.columns:
                raise no_such_column(name, self.columns)
        given = np.array([name in names for name in self.columns])
        return self._comparer.closer_than(np.asarray(distance, dtype=float), given)[()]

    def _required(self, must_match: Columns) -> list[str]:
        if isinstance(must_match, Mapping):
            raise ValueError("must_match takes a list of columns. Give their values in the query.")
        required = _listed(must_match)
        for name in required:
            if name not in self._cases.frame:
                raise no_such_column(name, list(self._cases.frame))
        return required

    def _read(self, queries: Any, required: list[str]) -> tuple[Rows, list[str]]:
        """The queries, and warnings about their columns and values."""
        frame, sentences = query_frame(queries, self._preprocessor, self._cases.frame.columns)
        if lacking := [name for name in required if name not in frame]:
            raise ValueError(f"The query must give a value for {name_all(lacking)} to match.")
        is_partial = any(name not in frame for name in self.columns)
        unused = [name for name in frame if name not in self.columns and name not in required]
        if unused and is_partial and is_typed(queries):
            sentences.append(
                f"The distance is not measured in {name_all(unused)}. Such a column counts only if "
                "it is required to match."
            )
        rows = Rows.of(frame, self._preprocessor)
        return rows, sentences + value_warnings(frame, self._preprocessor)

    def _passed_over(self, exclude: Any, queries: int) -> np.ndarray:
        if exclude is None:
            return np.full(queries, -1)
        positions = np.atleast_1d(exclude)
        fits = positions.shape == (queries,) and positions.dtype.kind in "iu"
        if not fits or positions.min() < -1 or positions.max() >= len(self):
            raise ValueError(
                f"exclude must give each query a position among the {len(self):,} cases, or -1."
            )
        return positions

    def _weightless(self, queries: Rows, usable: np.ndarray) -> list[str]:
        """A sentence on the partial queries that give only columns which the metric ignores."""
        given = queries.known[usable & ~queries.known.all(axis=1)]
        if not len(given):
            return []
        idle = given[given @ self._metric.ordinary_squares == 0].any(axis=0)
        if not idle.any():
            return []
        return [
            f"The metric sees no difference between the training rows in "
            f"{name_all(np.array(self.columns)[idle])}, so a query that gives nothing else cannot "
            "tell them apart."
        ]

    def _candidates(
        self, wanted: dict[str, np.ndarray], queries: int
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """Groups of queries, each with the cases that have its values in the required columns."""
        if not wanted:
            return [(np.arange(queries), np.arange(len(self)))]
        cases = [self._comparer.values(name).cases for name in wanted]
        return matching_groups(cases, list(wanted.values()))

    def _scan(
        self, queries: Rows, numbers: np.ndarray, cases: np.ndarray, k: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The k nearest of some cases to some queries, as queries, positions and squares."""
        k, gaps = min(k, len(cases)), np.asfortranarray(~self._cases.known[cases])
        has_gaps = gaps.any(axis=0)
        patterns, pattern_of = np.unique(queries.known[numbers], axis=0, return_inverse=True)
        for place, given in enumerate(patterns):
            alike = numbers[pattern_of == place]
            extra = self._metric.gap_squares(gaps, given & has_gaps)
            distinct, copy_of = np.unique(queries.scaled[alike], axis=0, return_inverse=True)
            for start in range(0, len(distinct), QUERIES):
                batch = distinct[start : start + QUERIES]
                found = self._space.nearest(batch, given[self._metric.owners], cases, extra, k)
                answered = (start <= copy_of) & (copy_of < start + QUERIES)
                places = copy_of[answered] - start
                positions = cases[found.positions[places]]
                yield alike[answered].repeat(k), positions.ravel(), found.squares[places].ravel()


def _listed(columns: Columns) -> list[str]:
    if columns is None:
        return []
    names = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else columns
    return list(dict.fromkeys(str(name) for name in names))


def _answerable(
    queries: Rows, wanted: dict[str, np.ndarray], doubts: list[str]
) -> tuple[np.ndarray, list[str]]:
    """The mask of the queries that can be answered, and sentences on the others.

    ``wanted`` has their values in the required columns. If no query is left, it is an error,
    which repeats the ``doubts`` about them, as those may hold the cause.
    """
    lacks = {"no value in any column of the model": np.asarray(~queries.known.any(axis=1))}
    for name, values in wanted.items():
        lacks[f"no value for '{name}', which must match"] = np.isnan(values)
    usable, sentences = np.ones(len(queries.frame), dtype=bool), []
    for reason, lacking in lacks.items():
        named = _named(queries, usable & lacking)
        usable &= ~lacking
        if not usable.any():
            subject = "The query gives" if len(usable) == 1 else "The queries give"
            raise ValueError(" ".join([f"{subject} {reason}.", *doubts]))
        if named:
            sentences.append(f"There are no matches for a query that gives {reason}: {named}.")
    return usable, sentences


def _shortfall(
    queries: Rows, short: np.ndarray, sizes: np.ndarray, k: int, required: list[str]
) -> list[str]:
    """A sentence on the queries that too few cases agree with in the required columns."""
    if not short.any():
        return []
    columns = name_all(required)
    if len(short) > 1:
        return [f"Fewer than {k:,} cases have the same {columns} as {_named(queries, short)}."]
    have = {0: "No case has", 1: "Only 1 case has"}.get(sizes[0], f"Only {sizes[0]:,} cases have")
    return [f"{have} the same {columns} as the query."]


def _named(queries: Rows, mask: np.ndarray) -> str:
    return listing(row_name(queries.frame.index, int(number)) for number in np.flatnonzero(mask))
