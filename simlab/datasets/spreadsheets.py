"""CSV exports in which no cell can become a formula, and the way back."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.reading.new_rows import NewRows, read_expected
from simlab.datasets.reading.overrides import Options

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
    source: Any,
    preprocessor: Preprocessor,
    *,
    name: str | None = None,
    points: bool = False,
    also_numeric: Sequence[str] = (),
    **layout: Any,
) -> NewRows:
    """Rows with each column read as a preprocessor expects, from a file that may be our export.

    A file of reference ``points`` may hold encoded columns, and no stray word. An apostrophe stays
    where it is part of an expected name or a known category. ``also_numeric`` names further columns
    to read as numbers, such as a numeric outcome.
    """
    text = {column: preprocessor.categories.get(column, []) for column in preprocessor.text_columns}
    numeric = preprocessor.names if points else preprocessor.columns
    numeric = [column for column in (*numeric, *also_numeric) if column not in text]
    guarded = {guard(column): known for column, known in text.items()}
    found = read_expected(
        source,
        list(dict.fromkeys([*numeric, *map(guard, numeric)])),
        {**guarded, **text},
        Options(**layout),
        strict=points,
    )
    expected = {*numeric, *text}
    rows = found.rows.rename(columns=lambda column: _unguard_unless(expected, column))
    for position, (column, cells) in enumerate(rows.items()):
        if not pd.api.types.is_numeric_dtype(cells) and cells.str.startswith("'").any():
            known = set(text.get(column, ()))
            rows.isetitem(position, cells.map(partial(_unguard_unless, known)))
    return replace(found, rows=rows)


def _unguard_unless(known: set[str], cell: Any) -> Any:
    return cell if cell in known else unguard(cell)


def _map_text(frame: pd.DataFrame, change: Any) -> pd.DataFrame:
    frame = frame.rename(columns=change)
    for i, kind in enumerate(frame.dtypes):
        if pd.api.types.is_bool_dtype(kind):  # True and False are words, and so are quoted
            frame.isetitem(i, frame.iloc[:, i].astype("str"))
        elif not pd.api.types.is_numeric_dtype(kind):
            frame.isetitem(i, frame.iloc[:, i].map(change))
    return frame


def free_name(name: str, taken: Any) -> str:
    """A column name, with underscores added until it is not among those taken."""
    while name in taken:
        name += "_"
    return name
