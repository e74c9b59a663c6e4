"""A column that has been told to be numeric or not, and what its values are like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.encoders import Date, encoder_for
from simlab.datasets.reading.columns.numerals import Numbers
from simlab.datasets.reading.raw import Column, matches
from simlab.datasets.reading.words import categories
from simlab.phrases import name_words

DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\pL{3,9})[-/. ](\d{4}|\d\d))([ T]\d\d?:.*)?"


@dataclass(eq=False)
class Values:
    """A column that holds data, with its numbers if it is numeric."""

    column: Column
    numbers: np.ndarray | None
    found: Numbers | None = None  # its cells as numbers, even if most are not

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def words(self) -> str:
        """The name in lower-case words: ``passenger id`` for ``PassengerId``."""
        return name_words(self.name) if self.column.named else ""

    @cached_property
    def text(self) -> pa.Array:
        return categories(self.column.text, self.column.declared)

    @cached_property
    def known(self) -> np.ndarray:
        return np.empty(0) if self.numbers is None else self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def is_whole(self) -> bool:
        return self.numbers is not None and bool((self.known == np.round(self.known)).all())

    @cached_property
    def size(self) -> int:
        return len(self.text) - self.text.null_count if self.numbers is None else len(self.known)

    @cached_property
    def distinct(self) -> int:
        if self.numbers is None:
            return pc.count_distinct(self.text).as_py()
        return len(pd.unique(self.known))

    @property
    def are_years(self) -> bool:
        return self.is_whole and bool(1900 <= self.known.min() <= self.known.max() <= 2100)

    @cached_property
    def are_dates(self) -> bool:
        """Whether a model would take this text for dates, and not for categories."""
        if self.numbers is not None or not matches(self.text.drop_null()[:1000], DATE).any():
            return False
        return encoder_for(pc.unique(self.text).to_pandas()) is Date

    @property
    def is_free_text(self) -> bool:
        if self.numbers is not None or self.distinct <= max(20, self.size / 2):
            return False
        # A few dozen short codes, such as 12 and 12A, are categories even in a short table.
        return self.distinct > 50 or matches(self.text.drop_null(), r"\d{1,3}\pL?").mean() < 0.5
