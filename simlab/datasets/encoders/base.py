"""What every encoder does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from simlab.datasets.encoders.cells import to_numbers

SCALINGS = {"standard": "z-score", "minmax": "0 to 1", "robust": "median and IQR", "none": "none"}


@dataclass
class Encoder(ABC):
    """How one column becomes numbers, and back. Every field is plain JSON data.

    Attributes
    ----------
    column : str
        The name of the input column.
    fill : float, str or None
        What stands in for a gap, as the user would write it.
    offset, scale : float
        A scaled value is (encoded − offset) / scale.
    notices : list of str
        What was doubtful in the training rows.
    """

    key: ClassVar[str]

    column: str
    fill: Any
    offset: float
    scale: float
    notices: list[str]

    @classmethod
    @abstractmethod
    def fit(cls, column: pd.Series, scaling: str) -> Self:
        """Learn from the training rows' values."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The encoded columns."""

    @abstractmethod
    def encode(self, column: pd.Series) -> np.ndarray:
        """The values as numbers with no gaps, shape (n, len(names))."""

    @abstractmethod
    def gaps(self, column: pd.Series) -> np.ndarray:
        """The mask of the cells that give it no value, which for a number includes "?"."""

    @abstractmethod
    def describe(self, block: np.ndarray) -> list[Any]:
        """Encoded values for people to read."""

    @abstractmethod
    def typeable(self, encoded: np.ndarray) -> Any:
        """The value to put in a form for one encoded point."""

    @property
    def choices(self) -> list[str] | None:
        """The values that a category can take, or None for a quantity."""
        return None

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The limits to which encoded values are moved before they are scaled, if there are any."""
        return None

    def encode_points(self, points: pd.DataFrame) -> np.ndarray:
        """Check values that come already encoded, under `names`, and fill their gaps."""
        given = np.column_stack([to_numbers(points[name]) for name in self.names])
        gap = self.encode(pd.Series([None], name=self.column))
        return np.where(np.isnan(given), gap, given)

    def unseen(self, column: pd.Series) -> list[str]:
        """A sentence on the values that the encoder does not know, if there are any."""
        return []

    def far_values(self, column: pd.Series) -> list[str]:
        """A sentence on the values far outside the training range, if there are any."""
        return []
