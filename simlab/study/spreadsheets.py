"""CSV exports in which no cell can become a formula, and the way back."""

import csv
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simlab.datasets.reading import read_rows

# What a spreadsheet would evaluate, perhaps after blanks or an earlier guard. A number is safe.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def unguard(cell: Any) -> Any:
    """The reverse of `guard`."""
    return cell[1:] if isinstance(cell, str) and guard(cell[1:]) == cell else cell


def to_csv(frame: pd.DataFrame, *, bom: bool = True) -> bytes:
    """A frame, without its index, as UTF-8 CSV that Excel opens rightly. Text is always quoted, so
    it stays in one cell where the list separator is a semicolon."""
    return (
        _map_text(frame, guard)
        .to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
        .encode("utf-8-sig" if bom else "utf-8")
    )


def read_new_rows(
    source: Any, numeric: Sequence[str], text: Sequence[str], **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """`read_rows`, for files that may be our own exports."""
    frame, notes = read_rows(
        source,
        numeric=[*{*numeric, *map(guard, numeric)}],
        text=[*{*text, *map(guard, text)}],
        **options,
    )
    return _map_text(frame, unguard), notes


def _map_text(frame: pd.DataFrame, change: Any) -> pd.DataFrame:
    frame = frame.rename(columns=change)
    for i, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            frame.isetitem(i, frame.iloc[:, i].map(change))
    return frame


def free_name(name: str, taken: Any) -> str:
    """A column name, with underscores added until it is not among those taken."""
    while name in taken:
        name += "_"
    return name
