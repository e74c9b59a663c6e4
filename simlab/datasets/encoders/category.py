"""A column of categories with no order."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from simlab.datasets.encoders.base import Encoder
from simlab.datasets.encoders.cells import (
    distinct_texts,
    find_categories,
    parse_dates,
    plain_spelling,
    to_numbers,
    unknown_categories,
)
from simlab.phrases import name_all

MAX_CATEGORIES = 50  # a feature's rarer values get no column of their own
MOST_CODES = 10  # more distinct numbers than this, held as text, are quantities
ROUNDING = 1e-9
LOCAL_DATE = r"\d{1,4}[-/. ](?:\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}\b.*|[A-Za-z]{3,9} \d\d?, \d{4}"


@dataclass
class Category(Encoder):
    """A 0/1 column for each of ``values``, such as ``colour=red``. A gap takes the commonest.

    Any other value is 0 in all of them. A column that is empty in training has no values.
    """

    key: ClassVar[str] = "category"

    values: list[str]

    @classmethod
    def fit(cls, column: pd.Series, scaling: str) -> Self:
        name, counts = str(column.name), _count_values(column)
        common = sorted(counts, key=lambda value: (-counts[value], value))[:MAX_CATEGORIES]
        fill = common[0] if common else None
        return cls(name, fill, 0.0, 1.0, _notices(name, counts), sorted(common))

    @property
    def names(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values]

    @property
    def choices(self) -> list[str]:
        return self.values

    def encode(self, column: pd.Series) -> np.ndarray:
        places = find_categories(column, self.values)
        if self.values:
            places[places == -1] = self.values.index(self.fill)
        return places[:, None] == np.arange(len(self.values))

    def gaps(self, column: pd.Series) -> np.ndarray:
        codes, texts = distinct_texts(column)
        blank = [not text.strip() and text not in self.values for text in texts]
        return np.array([*blank, True])[codes]

    def encode_points(self, points: pd.DataFrame) -> np.ndarray:
        """A generated point can be 30% red. A share that is not given is 0."""
        shares = np.zeros((len(points), len(self.values)))
        for place, name in enumerate(self.names):
            if name in points:
                shares[:, place] = np.nan_to_num(to_numbers(points[name]))
        return shares

    def describe(self, block: np.ndarray) -> list[Any]:
        if not self.values:
            return [None for _ in block]
        # A generated point can lie outside the mixtures of the values, and then has no shares.
        mixtures = (block.min(axis=1) > -ROUNDING) & (block.sum(axis=1) < 1 + ROUNDING)
        texts: list[str | None] = []
        for place, share, is_mixture in zip(
            block.argmax(axis=1), block.max(axis=1), mixtures, strict=True
        ):
            if not is_mixture:
                texts.append(f"closest to {self.values[place]}")
            elif share > 1 - ROUNDING:
                texts.append(self.values[place])
            else:
                texts.append(f"{self.values[place]} ({share:.0%})" if share > 0 else None)
        return texts

    def typeable(self, encoded: np.ndarray) -> Any:
        return self.values[encoded.argmax()] if self.values else None

    def unseen(self, column: pd.Series) -> list[str]:
        unknown = unknown_categories(column, self.values)
        if not unknown:
            return []
        return [
            f"The column '{self.column}' holds {name_all(unknown)}, which training never saw, or "
            "saw too rarely. Such rows count as matching none of its known values."
        ]


def _count_values(column: pd.Series) -> Counter[str]:
    """The rows with each value. Spellings of one value are merged, unless they were declared."""
    codes, texts = distinct_texts(column)
    sizes = np.bincount(codes[codes >= 0], minlength=len(texts)).tolist()
    declared = column.dtype == "category" and column.cat.categories.inferred_type == "string"
    counts: Counter[str] = Counter()
    first_spelling: dict[str, str] = {}
    for text, size in sorted(zip(texts, sizes, strict=True)):
        counts[text if declared else first_spelling.setdefault(plain_spelling(text), text)] += size
    return counts


def _notices(name: str, counts: Counter[str]) -> list[str]:
    """Say if the values look like something other than categories."""
    if len(counts) <= MOST_CODES:
        return []
    texts = pd.Series(list(counts), dtype="str")
    readable = {
        "numbers": pd.to_numeric(texts, errors="coerce").notna(),
        "dates": parse_dates(texts).notna(),
    }
    for what, read in readable.items():
        if 0.8 <= read.mean() < 1:
            return [
                f"The column '{name}' holds mostly {what}, but also "
                f"{name_all(sorted(texts[~read]))}, so each of its values is taken as a category. "
                f"To use it as {what}, correct those cells or leave them empty."
            ]
    if texts.str.fullmatch(LOCAL_DATE).mean() >= 0.8:
        return [
            f"The column '{name}' seems to hold dates, but each is taken as a category. To use "
            "them as dates, write them with the year first, as in 2024-03-31."
        ]
    rows = counts.total()
    alone = sum(size == 1 for size in counts.values())
    without_column = rows - sum(size for _, size in counts.most_common(MAX_CATEGORIES))
    if max(alone, without_column) > rows / 2:
        return [
            f"The column '{name}' looks like free text or an id: few of its rows share a value. "
            "Each whole value is taken as a category, and its words are not read, so it says "
            "little about new rows. Leave it out, or turn it into a few categories or a number."
        ]
    return []
