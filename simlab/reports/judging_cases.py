"""The cases of a question or of an answer side by side, as an HTML table."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.number_labels import outcome_text
from simlab.inputs.prepared import Prepared
from simlab.reports.plots.judging_figures import ROLES

MOST_ROWS = 2000  # of those that give a column its range
RANGE = [0.01, 0.99]  # quantiles, so that one wild value does not squeeze the rest together
MOST_CHARACTERS = 600


class CaseTable:
    """Lays rows of a table side by side, with each number also marked along its column's range."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        train = data.split.train
        sample = data.table.features.iloc[train[:: len(train) // MOST_ROWS + 1]]
        numbers = sample.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
        self._ranges = {name: ends.to_numpy() for name, ends in numbers.quantile(RANGE).items()}

    def html(
        self, rows: Sequence[int], *, outcomes: bool = False, differences_first: bool = False
    ) -> str:
        """Three rows with the first in the middle, or two. All of the user's text is escaped.

        With ``differences_first``, the columns in which the rows differ most lead.
        """
        table, rows = self.data.table, list(rows)
        order = [1, 0, 2] if len(rows) == 3 else [0, 1]
        heads = [
            f'<th scope="col"><div><b style="background:{ROLES[i][1]}">{ROLES[i][0]}</b>'
            f"{_text(table.case_names[rows[i]])}</div></th>"
            for i in order
        ]
        lines = []
        if outcomes and table.labels.notna().any():
            name = "Outcome" if table.labels.name is None else table.labels.name
            lines.append(self._line(name, table.labels.iloc[rows].tolist(), order, "outcome"))
        features = _columns(table.features, rows)
        if differences_first:
            features.sort(key=lambda column: -self._spread(*column))
        lines += [self._line(name, values, order) for name, values in features]
        # The first id is the case's name, and heads its column.
        for name, values in _columns(table.ids, rows)[1:] + _columns(table.ignored, rows):
            lines.append(self._line(name, values, order, "unused"))
        return (
            f'<table class="simlab-cases" data-cases="{len(rows)}"><thead><tr><td></td>'
            f"{''.join(heads)}</tr></thead><tbody>{''.join(lines)}</tbody></table>"
        )

    def _places(self, name: str, values: list[Any]) -> np.ndarray:
        """Where numbers lie along their column's range, from 0 to 1. Text and gaps get NaN."""
        low, high = self._ranges.get(name, (0, 0))
        if not low < high:
            return np.full(len(values), np.nan)
        return np.clip((np.array(values, dtype=float) - low) / (high - low), 0, 1)

    def _spread(self, name: str, values: list[Any]) -> float:
        """How far apart the known values lie, from 0 to 1."""
        places = self._places(name, values)
        if np.isnan(places).all():
            return float(len({value for value in values if not pd.isna(value)}) > 1)
        return float(np.nanmax(places) - np.nanmin(places))

    def _line(self, name: Any, values: list[Any], order: list[int], style: str = "") -> str:
        places = np.full(len(values), np.nan) if style else self._places(name, values)
        texts, cells = [_value_text(value) for value in values], []
        for i in order:
            if pd.isna(values[i]):
                cells.append('<td class="gap">missing</td>')
                continue
            same = i > 0 and not pd.isna(values[0]) and values[i] == values[0]
            cell = _text(texts[i]) + _track(places[i], places[0])
            cells.append(f"<td{' class=same' if same else ''}><div>{cell}</div></td>")
        note = "<small>not a feature</small>" if style == "unused" else ""
        width = max(map(len, texts))  # the numbers share it, so that their tracks are as long
        return (
            f'<tr class="{style}" style="--width:{width}ch"><th scope="row">{_text(name)}{note}'
            f"</th>{''.join(cells)}</tr>"
        )


def _columns(frame: pd.DataFrame, rows: list[int]) -> list[tuple[Any, list[Any]]]:
    if frame.empty:
        return []
    return list(zip(frame.columns, frame.iloc[rows].to_numpy(object).T.tolist(), strict=True))


def _value_text(value: Any) -> str:
    """Four digits may be a year, so they get no separator."""
    if pd.isna(value):
        return ""
    if isinstance(value, float) and abs(value) < 10_000:
        return outcome_text(value).replace(",", "")
    return outcome_text(value)


def _text(value: Any) -> str:
    """Text that the page cuts to a few lines, and shows in full under the pointer."""
    whole = str(value)
    shown = escape(whole if len(whole) <= MOST_CHARACTERS else whole[:MOST_CHARACTERS] + "…")
    return f'<span title="{shown}">{shown}</span>'


def _track(place: float, first: float) -> str:
    """A dot along the column's range, with a bar that reaches back to the first case's place."""
    if np.isnan(place):
        return ""
    gap = ""
    if not np.isnan(first):
        gap = f'<u style="left:{min(place, first):.1%};width:{abs(place - first):.1%}"></u>'
    return f'<i>{gap}<em style="left:{place:.1%}"></em></i>'
