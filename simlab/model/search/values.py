"""Telling whether two cells hold the same value, which decides the columns that must match."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.datasets.encoders import Date, Encoder, Number
from simlab.datasets.encoders.cells import find_categories, to_days, to_numbers, unknown_categories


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


def _groups(columns: Sequence[np.ndarray]) -> dict:
    frame = pd.DataFrame(dict(enumerate(columns)))
    return frame.groupby(list(frame.columns), sort=False).indices
