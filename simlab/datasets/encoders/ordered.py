"""A column of categories with an order."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from simlab.datasets.encoders.base import Encoder
from simlab.datasets.encoders.cells import as_text, find_categories, unknown_categories
from simlab.datasets.encoders.number import offset_and_scale
from simlab.phrases import name_all


@dataclass
class OrderedCategory(Encoder):
    """Each value's rank among ``values``, from 0, scaled like a number. A gap takes the median."""

    key: ClassVar[str] = "ordered"

    values: list[str]

    @classmethod
    def fit(cls, column: pd.Series, scaling: str) -> Self:
        values = [as_text(value) for value in column.cat.categories]
        ranks = column.cat.codes.to_numpy(float)[column.notna()]
        median = np.quantile(ranks, 0.5, method="lower") if len(ranks) else 0
        offset, scale = offset_and_scale(ranks, scaling)
        return cls(str(column.name), values[int(median)], offset, scale, [], values)

    @property
    def names(self) -> list[str]:
        # Under the column's own name, a rank could be mistaken for a value such as "2".
        return [f"{self.column} (rank)"]

    @property
    def choices(self) -> list[str]:
        return self.values

    def encode(self, column: pd.Series) -> np.ndarray:
        ranks = find_categories(column, self.values)
        return np.where(ranks < 0, self.values.index(self.fill), ranks)[:, None]

    def gaps(self, column: pd.Series) -> np.ndarray:
        return find_categories(column, self.values) < 0

    def describe(self, block: np.ndarray) -> list[Any]:
        texts = []
        for rank in block:
            exact = abs(rank[0] - round(rank[0])) < 1e-9
            texts.append(self.typeable(rank) if exact else f"about {self.typeable(rank)}")
        return texts

    def typeable(self, encoded: np.ndarray) -> Any:
        return self.values[min(max(round(encoded[0]), 0), len(self.values) - 1)]

    def unseen(self, column: pd.Series) -> list[str]:
        unknown = unknown_categories(column, self.values)
        if not unknown:
            return []
        return [
            f"The column '{self.column}' holds {name_all(unknown)}, which is not among its ordered "
            f"values. Such rows count as having its median, '{self.fill}'."
        ]
