"""Split conformal intervals: a new row's error is ranked among those of held-out rows."""

import math
from collections import Counter
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from simlab.datasets.outcomes import Ordered, Outcome
from simlab.phrases import count

#: The share of the mean spread that is added to each. Where all the near cases agree, the spread
#: is about 0, and one such row that is missed would widen every interval.
SPREAD_FLOOR = 0.5
#: Spreads that average less than this share of the errors are not used. They say nothing of the
#: errors, and a new row with an ordinary spread would get an absurd width.
LEAST_SPREAD = 0.05
OTHER_FITS = "rows that were held out from other fits"


class Intervals:
    """How far off a regressor was on rows that it was not trained on.

    Attributes
    ----------
    errors : ndarray of shape (n,)
        The absolute errors, in the outcome's units or in ranks.
    spreads : ndarray of shape (n,) or None
        The local spread at each row, if the regressor gives one. Widths are then in step with it.
    source : str
        What the rows are called, in the plural.
    """

    def __init__(self, errors: np.ndarray, spreads: np.ndarray | None, source: str) -> None:
        if (
            errors.ndim != 1
            or not len(errors)
            or (spreads is not None and spreads.shape != errors.shape)
        ):
            raise ValueError("the arrays of the intervals do not agree in shape")
        self.errors, self.spreads, self.source = errors, spreads, source

    @classmethod
    def pooled(cls, parts: list[Self], source: str) -> Self:
        """From the rows of several fits of one learner.

        Folds that took over each other's rows share most of them, and each counts once.
        """
        own: Counter[tuple[float, float]] = Counter()
        shared = own.copy()
        for part in parts:
            spreads = np.zeros(part.rows) if part.spreads is None else part.spreads
            pairs = Counter(zip(part.errors.tolist(), spreads.tolist(), strict=True))
            if part.source == OTHER_FITS:
                shared |= pairs
            else:
                own += pairs
        errors, spreads = np.array(list((own | shared).elements())).T
        have_spreads = all(part.spreads is not None for part in parts)
        return cls(errors, spreads if have_spreads else None, source)

    @property
    def rows(self) -> int:
        return len(self.errors)

    @property
    def highest_level(self) -> float:
        """The highest level that so many rows can vouch for."""
        return self.rows / (self.rows + 1)

    @property
    def sentence(self) -> str:
        widths = "all equally wide"
        if self.spreads is not None:
            widths = "wider where the nearest cases disagree"
        return f"The intervals are calibrated on {self.rows:,} {self.source}, and are {widths}."

    def __repr__(self) -> str:
        return f"<Intervals: {self.sentence}>"

    def notices(self, level: float) -> list[str]:
        """A warning if there are too few rows for this level."""
        if self._rank(level) <= self.rows:
            return []
        return [
            f"A {100 * level:g}% interval needs {math.ceil(level / (1 - level) - 1e-9):,} held-out "
            f"rows, but this model has {count(self.rows, 'row')}. These intervals are the widest "
            f"that it can give, and cover about {math.floor(1000 * self.highest_level) / 10:g}%."
        ]

    def half_widths(self, level: float, spreads: np.ndarray | None) -> np.ndarray | float:
        """How far each interval reaches from its estimate, for new rows with these spreads."""
        ranked = self._scores[min(self._rank(level), self.rows) - 1]
        return ranked * self._units(spreads)

    def to_tree(self) -> dict[str, Any]:
        return {"errors": self.errors, "spreads": self.spreads, "source": self.source}

    def _rank(self, level: float) -> int:
        """⌈(n + 1) · level⌉, which counts the new row among the n."""
        check_level(level)
        return max(math.ceil((self.rows + 1) * level - 1e-9), 1)

    def _units(self, spreads: np.ndarray | None) -> np.ndarray | float:
        if spreads is None or self.spreads is None:
            return 1.0
        if self.spreads.mean() <= LEAST_SPREAD * self.errors.mean():
            return 1.0
        return spreads + SPREAD_FLOOR * self.spreads.mean()

    @cached_property
    def _scores(self) -> np.ndarray:
        return np.sort(self.errors / self._units(self.spreads))


def check_level(level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level is a share above 0 and below 1, such as 0.9; got {level!r}.")


def interval_ends(
    outcome: Outcome, estimates: np.ndarray, half_widths: Any, never_negative: bool
) -> np.ndarray:
    """The low and the high end of each interval, shape (n, 2). It always holds the prediction."""
    low, high = estimates - half_widths, estimates + half_widths
    if isinstance(outcome, Ordered):
        predicted = np.floor(estimates + 0.5)
        low = np.minimum(np.ceil(low - 1e-9), predicted)
        high = np.maximum(np.floor(high + 1e-9), predicted)
        return outcome.nearest(np.column_stack([low, high]))
    if never_negative:
        low = np.maximum(low, np.minimum(estimates, 0))
    return np.column_stack([low, high])
