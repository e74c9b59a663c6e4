"""A column of numbers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from simlab.datasets.encoders.base import Encoder
from simlab.datasets.encoders.cells import row_name, to_numbers
from simlab.datasets.outliers import ROUNDING, caps, ordinary_limits, wild_values
from simlab.phrases import listing

#: What data sets commonly hold in place of a missing number.
MISSING_CODES = [-99, *(sign * (10**digits - 1) for digits in range(3, 10) for sign in (1, -1))]


@dataclass
class Number(Encoder):
    """Numbers, as they are. A gap takes the median.

    Attributes
    ----------
    span : [low, high] or None
        The range of the training values, without the wild ones.
    limits : [low, high] or None
        A value beyond these is far outside that range.
    capped : bool
        Whether values are kept near the span before scaling, because training met wild ones.
    """

    key: ClassVar[str] = "number"

    span: list[float] | None = None
    limits: list[float] | None = None
    capped: bool = False

    @classmethod
    def fit(cls, column: pd.Series, scaling: str) -> Self:
        encoder = cls(str(column.name), 0.0, 0.0, 1.0, [])
        values = encoder._read(column)
        rows = np.flatnonzero(~np.isnan(values))
        if not len(rows):
            return encoder
        wild = wild_values(values[rows])
        ordinary = values[rows[~wild]]
        encoder.fill = encoder._written(float(np.median(ordinary)))
        encoder.offset, encoder.scale = offset_and_scale(ordinary, scaling)
        encoder.span = [float(ordinary.min()), float(ordinary.max())]
        encoder.limits = list(ordinary_limits(ordinary))
        if wild.any():
            encoder.capped = scaling != "none"
            encoder.notices.append(encoder._wild_notice(values, rows[wild], column.index))
        return encoder

    @property
    def names(self) -> list[str]:
        return [self.column]

    @property
    def bounds(self) -> tuple[float, float] | None:
        return caps(*self.span) if self.capped and self.span else None

    def encode(self, column: pd.Series) -> np.ndarray:
        return np.nan_to_num(self._read(column), nan=self.fill)[:, None]

    def gaps(self, column: pd.Series) -> np.ndarray:
        return np.isnan(self._read(column))

    def describe(self, block: np.ndarray) -> list[Any]:
        return [float(f"{value:.12g}") for value in block[:, 0]]

    def typeable(self, encoded: np.ndarray) -> Any:
        return float(f"{encoded[0]:.6g}")

    def far_values(self, column: pd.Series) -> list[str]:
        if self.limits is None:
            return []
        values = self._read(column)
        far = (values < self.limits[0]) | (values > self.limits[1])
        if self.span:
            outside = (values < self.span[0]) | (values > self.span[1])
            if outside.any():
                far[outside] |= np.isin(values[outside], MISSING_CODES)
        if not far.any():
            return []
        if self.span:
            where = f"far outside the training range, {self._span_text()}"
        else:
            where = f"far from the training rows, whose median is {self._text(self.fill)}"
        cells = self._cells(values, np.flatnonzero(far), column.index)
        return [
            f"The column '{self.column}' holds {cells}, {where}. Check for a typing error, another "
            "unit or a code for a missing value: a result that rests on it cannot be trusted."
        ]

    def _read(self, column: pd.Series) -> np.ndarray:
        may_be_boolean = self.span is None or set(self.span) <= {0.0, 1.0}
        return to_numbers(column, truth=may_be_boolean)

    def _written(self, value: float) -> Any:
        """An encoded value as the user would give it."""
        return value

    def _text(self, value: float) -> str:
        return f"{value:.10g}"

    def _span_text(self) -> str:
        return " to ".join(self._text(end) for end in self.span or ())

    def _cells(self, values: np.ndarray, rows: np.ndarray, index: pd.Index) -> str:
        if len(values) == 1:
            return self._text(values[0])
        cells = [f"{self._text(values[row])} in {row_name(index, row)}" for row in rows[:5]]
        if len(rows) > 5:
            cells.append(f"{len(rows) - 5:,} more such values")
        return listing(cells, most=6)

    def _wild_notice(self, values: np.ndarray, rows: np.ndarray, index: pd.Index) -> str:
        if self.capped:
            effect = (
                "Such values are left out of the scaling, and are capped just outside the range of "
                "the others."
            )
        else:
            effect = "Without scaling, such values dominate the distances."
        return (
            f"The column '{self.column}' holds {self._cells(values, rows, index)}, far from all "
            f"its other values. {effect} If they are typing errors or codes for a missing value, "
            "correct them or leave their cells empty."
        )


def offset_and_scale(values: np.ndarray, scaling: str) -> tuple[float, float]:
    """How to scale one column's values. A constant column is only shifted."""
    if scaling == "none" or not len(values):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if high - low <= 4 * np.spacing(max(abs(low), abs(high))):
        return low, 1.0
    if scaling == "minmax":
        return low, high - low
    deviation = float(values.std())
    if scaling == "robust":
        lower, median, upper = np.percentile(values, [25, 50, 75]).tolist()
        return median, upper - lower if upper - lower > ROUNDING * deviation else deviation
    return float(values.mean()), deviation
