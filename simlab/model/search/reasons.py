"""What is alike and what differs between queries and their matches, in the user's units."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.encoders import Category, Date, Encoder, OrderedCategory
from simlab.phrases import listing

LISTED = 5  # columns in a summary


@dataclass(frozen=True, eq=False)
class Reasons:
    """Pairs of a query and a case, column by column. The arrays have the shape (pairs, columns).

    Attributes
    ----------
    encoders : list of Encoder
    queries, cases : ndarray of object
        The cells as the user gave them.
    differences : ndarray
        The case's value less the query's, in the column's units.
    verdicts : ndarray of str
        "same", "alike", "differs", "unknown" for a case's gap, or "" where the query gives nothing.
    shares : ndarray
        Each column's share of the squared distance.
    """

    encoders: list[Encoder]
    queries: np.ndarray
    cases: np.ndarray
    differences: np.ndarray
    verdicts: np.ndarray
    shares: np.ndarray

    def table(self, pair: int) -> pd.DataFrame:
        """The columns that one pair's query gives, largest share first."""
        places = np.flatnonzero(self.verdicts[pair] != "").tolist()
        frame = pd.DataFrame(
            {
                "query": [cell_text(cell) for cell in self.queries[pair, places]],
                "case": [cell_text(cell) for cell in self.cases[pair, places]],
                "difference": [self._difference(pair, place) for place in places],
                "verdict": self.verdicts[pair, places],
                "share": self.shares[pair, places],
            },
            pd.Index([self.encoders[place].column for place in places], name="column"),
        )
        return frame.sort_values("share", ascending=False, kind="stable")

    def summaries(self, importance: np.ndarray) -> list[tuple[str, str]]:
        """For each pair, phrases on what is alike and on what differs, the weightiest first."""
        by_importance = np.argsort(-importance, kind="stable")
        by_share = np.argsort(-self.shares, axis=1, kind="stable")
        alike = np.isin(self.verdicts, ("same", "alike"))
        differs = np.isin(self.verdicts, ("differs", "unknown"))
        return [
            (
                self._phrase(pair, by_importance[alike[pair, by_importance]]),
                self._phrase(pair, order[differs[pair, order]]),
            )
            for pair, order in enumerate(by_share)
        ]

    def _phrase(self, pair: int, places: np.ndarray) -> str:
        named = [
            f"{self.encoders[place].column} ({self._remark(pair, place)})"
            for place in places[:LISTED]
        ]
        return listing([*named, *places[LISTED:]], most=LISTED)

    def _remark(self, pair: int, place: int) -> str:
        value = cell_text(self.cases[pair, place])
        if self.verdicts[pair, place] == "same":
            return f"both {value}"
        return self._difference(pair, place) or value

    def _difference(self, pair: int, place: int) -> str:
        """By how much a quantity differs, or nothing for any other cell."""
        encoder, difference = self.encoders[place], self.differences[pair, place]
        is_quantity = not isinstance(encoder, Category) and not isinstance(
            self.cases[pair, place], bool | np.bool_
        )
        if not is_quantity or self.verdicts[pair, place] not in ("alike", "differs"):
            return ""
        digits = np.format_float_positional(difference, 6, fractional=False, trim="-", sign=True)
        if isinstance(encoder, Date | OrderedCategory):
            unit = "day" if isinstance(encoder, Date) else "step"
            return f"{digits} {unit}{'' if abs(difference) == 1 else 's'}"
        return digits


def cell_text(cell: Any) -> str:
    """A cell for people to read."""
    if isinstance(cell, float | np.floating) and not np.isnan(cell):
        return f"{cell:.10g}"
    if pd.isna(cell) is True or not str(cell).strip():
        return "missing"
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else str(cell)
