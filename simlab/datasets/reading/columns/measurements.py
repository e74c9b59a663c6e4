"""Tell a measurement from codes that hold digits, and report what reading it as numbers dropped."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.reading import marks
from simlab.datasets.reading.columns.numerals import Numbers, are_bands, read_numbers
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, matches
from simlab.phrases import count, listing

# Such as A, XY, B12, 7c or K-3.
_CODE = r"\pL|\p{Lu}{2,3}|\pL{1,4}[-_ ]?\d[\w.-]*|\d[\d.]*[-_]?\pL{1,2}\d*"
_PREFIXED_CODE = r"\p{Lu}{1,4}[-_ ]?\d[\w.-]*"
_NO_RESULT = "NR|NS|NT|NM|NC|NK|NP|DK|TR|DL|BD|BDL|BQL|BLQ|LOD|LOQ|TBD|DNF|DNS|UNK|ERR|QNS"
_WITH_CURRENCY = r".*([$€£¥].*\d|\d.*[$€£¥]).*"
_SLIPS = 0.02  # Up to this share of odd cells may be slips of the pen.
_MOST_CODES = 30  # A column with more different numbers is likelier to be a measurement.

_MARK_NOTES = {
    marks.LIMIT: "a detection limit, read as the limit itself",
    marks.APPROXIMATE: "an approximate number, read as if it were exact",
    marks.FOOTNOTE | marks.LETTER: "a footnote mark, read without it",
    marks.BRACKETS: "a number in brackets, read without them",
}


def is_numeric(column: Column, numbers: Numbers) -> bool:
    """Whether a column is one of numbers, perhaps with marks or a few words among them."""
    if numbers.plain or not numbers.odd.any():
        return True
    known = ~np.isnan(numbers.values)
    values, strays = numbers.values[known], int(np.count_nonzero(numbers.stray))
    share = strays / (strays + len(values))
    if share >= 0.5 or are_bands(numbers.marks[known], strays) or _are_codes(column, numbers):
        return False
    distinct = len(np.unique(values))
    whole = (values == np.round(values)).all()
    # A few whole numbers beside a recurring word or bound, as in 1, 2, 3, "more", are categories.
    if whole and distinct <= 5 and _recurs(numbers.marked(marks.LIMIT), len(values) + strays):
        return not numbers.marked(marks.ABOVE).any() and not _recurs(numbers.stray, len(values))
    if whole and distinct <= 10:
        return not _recurs(numbers.stray, len(values) + strays)
    return share <= 0.2 or pc.count_distinct(column.text.filter(numbers.stray)).as_py() <= 3


def _recurs(cells: np.ndarray, size: int) -> bool:
    """Whether some of a column's cells are too many to be slips."""
    return bool(cells.sum() > max(1, _SLIPS * size))


def _are_codes(column: Column, numbers: Numbers) -> bool:
    """Whether the numbers and the cells with letters are codes of one kind, as 1, 2, 2b and X."""
    values = numbers.values[~np.isnan(numbers.values)]
    size = len(values) + int(numbers.stray.sum())
    lettered = numbers.marked(marks.LETTER)
    words = column.text.filter(numbers.stray | lettered)
    codes = words.filter(matches(words, _CODE) & ~matches(words, _NO_RESULT))
    if len(codes) <= max(1, _SLIPS * size) or len(codes) * 2 < len(words) or values.min() < 0:
        return False
    # No slip turns 250.1 into V57, so several such codes settle it whatever the numbers are.
    if pc.count_distinct(codes.filter(matches(codes, _PREFIXED_CODE))).as_py() >= 3:
        return True
    distinct = len(np.unique(values))
    if (values != np.round(values)).any():
        # In a few recurring codes, such as 1.1a and 1.1b, only the letter tells some apart.
        written = pc.count_distinct(column.text.filter(~np.isnan(numbers.values))).as_py()
        return bool(lettered.any() and distinct < written <= min(10, size / 4))
    filled = distinct / (np.ptp(values) + 1)  # the share of their range that the numbers use
    counted_from_one = filled >= 0.6 and values.min() <= 1 and distinct <= 2 * _MOST_CODES
    if pc.count_distinct(codes).as_py() == 1 and not lettered.any():
        # One letter, such as T for a trace, more often stands for a value that was not measured.
        return bool(counted_from_one and values.min() == 1 and distinct <= _MOST_CODES)
    repeated = distinct <= min(_MOST_CODES, len(values) / 2)
    # Ages also fill their range, but there are many of them and they repeat.
    consecutive = filled >= 0.8 and (distinct <= _MOST_CODES or distinct >= 0.8 * len(values))
    return bool(counted_from_one or repeated or consecutive or lettered.sum() * 2 > size)


def with_signed_cells(
    table: Columns, column: Column, found: Numbers, decimal: str | None, report: Report
) -> Numbers:
    """Also read the cells that have a currency sign where others lack it, if all have the same.

    A sheet shows a typed "$1,200" just as it shows the number 1200 in a currency format.
    """
    if found.plain or not found.stray.any():
        return found
    signed = found.stray & matches(column.text, _WITH_CURRENCY)
    if not signed.any():
        return found
    alone = Column(column.name, pc.if_else(signed, column.text, ""))
    typed = read_numbers(table, [alone], decimal, Report(report.reading), [column])[column.name]
    read = ~np.isnan(typed.values)
    if not read.any():
        return found
    report.warn(
        f"{quote(column.name)} has {quote(typed.unit)} in only {count(int(read.sum()), 'cell')}, "
        f"and its other numbers were taken to be in that currency too: "
        f"{cells_at(table, column, read)} was read as {typed.values[read][0]:.12g}."
    )
    return replace(
        found,
        values=np.where(read, typed.values, found.values),
        stray=found.stray & ~read,
        marks=found.marks | typed.marks,
        accounting=found.accounting or typed.accounting,
    )


def cells_at(table: Columns, column: Column, cells: np.ndarray, most: int = 1) -> str:
    """The first cells of a mask as written, each with its place in the file."""
    rows = np.flatnonzero(cells)[:most]
    return listing(f"{quote(column.text[row].as_py())} on {table.where(row)}" for row in rows)


def describe(table: Columns, column: Column, numbers: Numbers, report: Report) -> None:
    """Report what reading a column as numbers dropped."""
    if numbers.plain:
        return
    name = quote(column.name)

    examples = partial(cells_at, table, column)

    def holding(cells: np.ndarray) -> str:
        if cells.sum() == 1:
            return f"In one cell, {examples(cells)}, {name} has"
        return f"In {cells.sum():,} cells, such as {examples(cells)}, {name} has"

    if numbers.unit:
        report.note(f"The values of {name} were read as numbers, without {quote(numbers.unit)}.")
    for mark, meaning in _MARK_NOTES.items():
        if (cells := numbers.marked(mark)).any():
            report.note(f"{holding(cells)} {meaning}.")
    if (cells := numbers.marked(marks.PARENTHESES)).any():
        if numbers.accounting:
            meaning = "read as negative, as in accounts. If it is not, remove the parentheses"
        else:
            meaning = "read without them. If they mean a negative number, write a minus sign"
        report.warn(f"{holding(cells)} a number in parentheses, {meaning}.")
    if numbers.infinite:
        report.warn(f"{name} has {count(numbers.infinite, 'infinite value')}, read as missing.")
    if strays := int(numbers.stray.sum()):
        report.warn(
            f"{name} holds numbers, but has text in {count(strays, 'cell')}, read as missing: "
            f"{examples(numbers.stray, 3)}."
        )
