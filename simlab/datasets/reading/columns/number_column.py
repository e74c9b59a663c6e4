"""A numeric outcome: its values, and the cells among them that are not true outcomes."""

import numpy as np
import pandas as pd

from simlab.datasets.outcomes import LARGEST_NUMBER
from simlab.datasets.outliers import wild_values
from simlab.datasets.reading.columns.measurements import cells_at, describe, with_signed_cells
from simlab.datasets.reading.columns.numerals import Numbers, read_numbers
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.layout.body import STATISTIC, TOTAL
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, matches
from simlab.phrases import count, listing

_CODES_FOR_MISSING = (-999, -9999, -99999)
_CODES_AMONG_POSITIVES = (-1, -9, -99)
_CAPTION = rf"(?i:((\S+ )?{TOTAL.pattern}|{STATISTIC.pattern})( \S+)?)"


def read_number(table: Columns, values: Values, decimal: str | None, report: Report) -> pd.Series:
    """The outcome as floats, with NaN for an unlabelled row."""
    column = values.column
    found = (
        values.found or read_numbers(table, [column], decimal, Report(report.reading))[values.name]
    )
    found = with_signed_cells(table, column, found, decimal, report)
    _require_numbers(table, column, found)
    describe(table, column, found, report)
    numbers = found.values.copy()
    if len(summaries := _summary_rows(table, column, numbers)):
        numbers[summaries] = np.nan
        report.warn(
            f"What looks like a total or an average was left unlabelled, on "
            f"{listing(map(table.where, summaries))}. Delete such rows, or fill their gaps if they "
            "are cases."
        )
    _check_values(table, column, numbers, report)
    return pd.Series(numbers, name=column.name)


def _require_numbers(table: Columns, column: Column, found: Numbers) -> None:
    name, known = quote(column.name), ~np.isnan(found.values)
    if found.stray.sum() > known.sum():
        raise TableError(
            f"{name} cannot be read as a number: it has text in "
            f"{count(int(found.stray.sum()), 'cell')}, such as "
            f"{cells_at(table, column, found.stray, 1)}. Choose another column, or another kind "
            "of outcome.",
            "outcome",
        )
    if not known.any():
        raise TableError(f"The column {name} has no numbers. Choose another column.", "label")
    if (huge := np.abs(found.values) > LARGEST_NUMBER).any():
        raise TableError(
            f"{name} holds {cells_at(table, column, huge, 1)}, which is too large to learn from. "
            "Correct it, or empty the cell."
        )


def _summary_rows(table: Columns, outcome: Column, numbers: np.ndarray) -> np.ndarray:
    """The rows with a caption such as "Fiat total" or "Mean price" that are not cases.

    Such a row leaves a full column empty, or ends the table with the sum or the mean of the others.
    """
    others = [column for column in table.columns if column is not outcome and column.is_text]
    captioned = np.zeros(len(numbers), dtype=bool)
    for column in others[:3]:
        if not column.plain:
            words, codes = column.spellings
            captioned |= matches(words, _CAPTION).take(codes)
    captioned &= ~np.isnan(numbers)
    if not captioned.any() or captioned.mean() > 0.25:
        return np.zeros(0, dtype=int)
    suspect = np.zeros(len(numbers), dtype=bool)
    for column in others:
        empty = matches(column.cells, "")
        if empty[~captioned].mean() < 0.02:
            suspect |= empty
    cases, last_case = numbers[~captioned], np.flatnonzero(~captioned)[-1]
    if not np.isnan(cases).all():
        for statistic in (np.nansum, np.nanmean, np.nanmedian):
            suspect[last_case:] |= np.isclose(numbers[last_case:], statistic(cases), rtol=2e-3)
    return np.flatnonzero(captioned & suspect)


def _check_values(table: Columns, column: Column, numbers: np.ndarray, report: Report) -> None:
    name, known = quote(column.name), ~np.isnan(numbers)
    if not known.all():
        report.note(f"Kept {count(int((~known).sum()), 'row')} with no outcome as unlabelled.")
    distinct = np.unique(numbers[known])
    if len(distinct) < 2:
        report.warn(f"{name} has the same number in every row. Learning needs at least two.")
        return
    coded = np.zeros(len(numbers), dtype=bool)
    if distinct[0] in _CODES_FOR_MISSING or (
        distinct[0] in _CODES_AMONG_POSITIVES and distinct[1] > 1
    ):
        coded = numbers == distinct[0]
        report.warn(
            f"{name} holds {distinct[0]:.0f} in {count(int(coded.sum()), 'row')}, first on "
            f"{table.where(int(coded.argmax()))}, and it was read as a number. If it stands for an "
            "unknown outcome, empty those cells."
        )
    wild = np.zeros(len(numbers), dtype=bool)
    wild[known & ~coded] = wild_values(numbers[known & ~coded])
    if wild.any():
        report.warn(
            f"{name} lies far from its other values in {count(int(wild.sum()), 'row')}: "
            f"{cells_at(table, column, wild, 3)}. A few such values decide most of a squared "
            "error. If they are typing errors or codes for a missing value, correct them or empty "
            "those cells."
        )
