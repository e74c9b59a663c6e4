"""Telling whether cells hold the same value: for columns that must match, and a query's own row."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.datasets.encoders import Date, Encoder, Number
from simlab.datasets.encoders.cells import find_categories, to_days, to_numbers, unknown_categories
from simlab.model.search.rows import Rows


class ColumnValues:
    """One column of the cases as numbers, which are equal where the values are the same.

    A quantity stays itself, a date counts days, a category is its place among the values, and a gap
    is NaN. ``encoder`` is the model's, or None for a column such as an id.
    """

    def __init__(self, cells: pd.Series, encoder: Encoder | None) -> None:
        self._cells, self._encoder = cells, encoder

    @cached_property
    def cases(self) -> np.ndarray:
        return self.of(self._cells)

    def of(self, cells: pd.Series) -> np.ndarray:
        """Other cells on the same scale. A category that no case has is negative."""
        kind = self._cells.dtype.kind if self._encoder is None else ""
        if kind == "M" or isinstance(self._encoder, Date):
            return to_days(cells)
        if kind == "f" or isinstance(self._encoder, Number):
            return to_numbers(cells, truth=True)
        places = find_categories(cells, self._categories)
        blank = (cells.astype("str").str.strip() == "").to_numpy()
        return np.where((places == -1) | blank, np.nan, places)

    @cached_property
    def _categories(self) -> list[str]:
        """The model's, in their order, and then the cases' others."""
        known = (self._encoder and self._encoder.choices) or []
        return known + unknown_categories(self._cells, known)


def matching_groups(
    cases: Sequence[np.ndarray], queries: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Queries that have the same values in some columns, with the cases that have those too.

    Both come as `ColumnValues` for each column, and go as positions. A gap equals nothing.
    """
    asked = np.all(
        [np.isin(own, wanted) for own, wanted in zip(cases, queries, strict=True)], axis=0
    )
    positions = np.flatnonzero(asked)
    groups = _groups([values[positions] for values in cases])
    for key, numbers in _groups(queries).items():
        if key in groups:
            yield numbers, positions[groups[key]]


def own_rows(queries: Rows, cases: Rows, owners: np.ndarray, has_labels: bool) -> np.ndarray:
    """For each query, the position of the case that it is, or −1.

    That case has the query's label and the values that it gives. Failing that, it has all the same
    values and gaps, since a Table or an array labels its rows in its own way. ``owners`` gives each
    feature's input column.
    """
    own = np.full(len(queries.frame), -1)
    if has_labels:
        own = _namesakes(queries, cases, owners)
    if (own >= 0).all():
        return own
    index = queries.frame.index
    likeliest = index.to_numpy() if index.dtype.kind in "iu" else np.arange(len(own))
    keys = ([*rows.scaled.T, *rows.known.T] for rows in (cases, queries))
    for numbers, twins in matching_groups(*keys):
        unfound = numbers[own[numbers] < 0]
        own[unfound] = np.where(np.isin(likeliest[unfound], twins), likeliest[unfound], twins[0])
    return own


def _namesakes(queries: Rows, cases: Rows, owners: np.ndarray) -> np.ndarray:
    """For each query, the first case with its label and the values that it gives, or −1."""
    own = np.full(len(queries.frame), -1)
    codes, labels = pd.factorize(cases.frame.index.to_flat_index(), use_na_sentinel=False)
    asked = labels.get_indexer(queries.frame.index.to_flat_index())
    for numbers, namesakes in matching_groups([codes], [asked]):
        for number in numbers:
            given = queries.known[number, owners]
            same = cases.scaled[np.ix_(namesakes, given)] == queries.scaled[number, given]
            if len(twins := namesakes[same.all(axis=1)]):
                own[number] = twins[0]
    return own


def _groups(columns: Sequence[np.ndarray]) -> dict:
    frame = pd.DataFrame(dict(enumerate(columns)))
    return frame.groupby(list(frame.columns), sort=False).indices
