"""A column that has been told to be numeric or not, and what its values are like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.encoders import Date, encoder_for
from simlab.datasets.reading.columns.numerals import Numbers
from simlab.datasets.reading.raw import Column, flags, matches
from simlab.datasets.reading.words import categories

_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\pL{3,9})[-/. ](\d{4}|\d\d))([ T]\d\d?:.*)?"


def date_cells(cells: pa.Array) -> np.ndarray:
    """Which cells look like dates."""
    found = matches(cells, r"(?s)\d+[-/. ].*")  # The full pattern takes milliseconds to compile.
    found[found] = matches(cells.filter(found), _DATE)
    return found


@dataclass(eq=False)
class Values:
    """A column that holds data, with its numbers if it is numeric."""

    column: Column
    numbers: np.ndarray | None
    found: Numbers | None = None  # its cells as numbers, even if most are not

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def words(self) -> str:
        return self.column.words

    @cached_property
    def _categories(self) -> pa.Array:
        """The category of each of the column's `spellings`, null for those that mean missing."""
        return categories(self.column.spellings.words, self.column.declared)

    @cached_property
    def text(self) -> pa.Array:
        return self._categories.take(self.column.spellings.codes)

    @property
    def known(self) -> np.ndarray:
        """The numbers without the gaps. They are not kept, as they could double the memory used."""
        if self.numbers is None:
            return np.empty(0)
        if self.size == len(self.numbers):
            return self.numbers
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def is_whole(self) -> bool:
        if self.numbers is None or self.numbers.item(0) % 1 > 0:
            return False
        return not (np.floor(self.numbers) < self.numbers).any()

    @cached_property
    def size(self) -> int:
        if self.numbers is not None:
            return len(self.numbers) - int(np.count_nonzero(np.isnan(self.numbers)))
        codes = self.column.spellings.codes
        if not self._categories.null_count:
            return len(codes)
        return int(np.count_nonzero(flags(self._categories.is_valid()).take(codes)))

    @cached_property
    def distinct(self) -> int:
        if self.numbers is None:
            return pc.count_distinct(self._categories).as_py()
        ordered = np.sort(self.numbers)[: self.size]  # The gaps sort last.
        return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + min(1, self.size)

    def has_distinct(self, share: float) -> bool:
        """Whether the distinct values number at least this share of all the values."""
        if self.size and self.is_whole and self._span + 1 < share * self.size:
            return False  # Their range has too few whole numbers, so there is no need to count.
        return self.distinct >= share * self.size

    @cached_property
    def _span(self) -> float:
        known = self.known
        return float(known.max()) - float(known.min())

    @property
    def are_years(self) -> bool:
        return self.is_whole and bool(1900 <= self.known.min() <= self.known.max() <= 2100)

    @cached_property
    def are_dates(self) -> bool:
        """Whether a model would take this text for dates, and not for categories."""
        if self.numbers is not None or not date_cells(self.text.drop_null()[:1000]).any():
            return False
        return encoder_for(pc.unique(self.text).to_pandas()) is Date

    @property
    def is_free_text(self) -> bool:
        if self.numbers is not None or self.distinct <= max(20, self.size / 2):
            return False
        # A few dozen short codes, such as 12 and 12A, are categories even in a short table.
        return self.distinct > 50 or matches(self.text.drop_null(), r"\d{1,3}\pL?").mean() < 0.5
