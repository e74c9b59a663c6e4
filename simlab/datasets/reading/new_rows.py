"""Read a file as new rows to predict, to the values that `read_table` would give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.columns.measurements import describe, is_numeric, with_signed_cells
from simlab.datasets.reading.columns.numerals import Numbers, read_numbers
from simlab.datasets.reading.formats.recognition import read_columns
from simlab.datasets.reading.formats.source import Source
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Options, Report, Sheets, quote, reporting
from simlab.datasets.reading.raw import Column, Columns, matches
from simlab.datasets.reading.words import (
    MISSING_NUMBER,
    among,
    as_series,
    as_written,
    blank_out,
    categories,
    fold,
    respell,
    tidy_cells,
    tidy_value,
)
from simlab.datasets.table import Reading
from simlab.phrases import listing

_FEWEST_ROWS = 5  # With fewer, a word among numbers is as likely to be a misplaced column.
_TRUTH_VALUES = {"True": "1", "False": "0"}
_CODE = re.compile(r"([-+]?)0*(\d+)(?:[.,](\d*?)0*)?")


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict, with the `notes`, `warnings` and `reading` that a `Table` has too."""

    rows: pd.DataFrame
    notes: list[str]
    warnings: list[str]
    reading: Reading | None


def read_rows(
    source: Source,
    *,
    name: str | None = None,
    numeric: Iterable[str] = (),
    text: Iterable[str] = (),
    sheet: Sheets = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Read new rows, which need no class. The other arguments are those of `read_table`.

    Parameters
    ----------
    numeric, text : iterable of str
        The columns that a model expects of each kind. A column whose name differs from one of
        them only in case, spacing or underscores is given the expected name.

    Returns
    -------
    rows : DataFrame
        Every column that has a name or data: `numeric` ones as ``float64``, `text` ones as
        `read_table` spells categories, and the others as the text in the file.
    notes : list of str

    Raises
    ------
    TableError
        As `read_table` does, and if a `numeric` column holds more text than a column of numbers
        may hold there.
    """
    options = Options(sheet, header, separator, decimal, encoding)
    found = read_expected(source, list(numeric), dict.fromkeys(text, ()), options)
    return found.rows, found.notes


def read_expected(
    source: Source,
    numeric: Sequence[str],
    text: Mapping[str, Sequence[str]],
    options: Options,
    *,
    strict: bool = False,
) -> NewRows:
    """`read_rows`, given the categories that are known for each text column.

    If `strict`, a word among numbers is never a gap: it is True, False or an error.
    """
    expected, measured = (*numeric, *text), set(numeric)
    with reporting() as report:
        table = read_columns(source, replace(options, expected=expected), report)
        _adopt_positions(table, expected, report)
        _adopt_names(table, expected, report)
        columns = [
            column
            for column in table.columns
            if column.named or not column.is_empty or column.name in measured or column.name in text
        ]
        wanted = [_truth_as_numbers(c, strict) for c in columns if c.name in measured]
        # Every column has a say in the decimal mark, as it had in training.
        others = [c for c in columns if c.name not in measured and not c.categorical]
        numbers = read_numbers(table, wanted, options.decimal, report, others)
        rows = {}
        for column in columns:
            if column.name in numbers:
                _require_numbers(table, column, numbers[column.name], strict)
                found = numbers[column.name]
                found = with_signed_cells(table, column, found, options.decimal, report)
                describe(table, column, found, report)
                rows[column.name] = found.values
            elif column.name in text:
                rows[column.name] = as_series(_known_categories(column, text[column.name], report))
            else:
                rows[column.name] = as_written(column.text)
        frame = pd.DataFrame(rows, index=pd.RangeIndex(len(table.lines)))
        return NewRows(frame, report.notes, report.warnings, report.reading)


def _adopt_positions(table: Columns, expected: tuple[str, ...], report: Report) -> None:
    """Renumber a headerless file that holds the features without the class and ids between them."""
    numbered = [re.fullmatch(r"column ([0-9]+)", name) for name in expected]
    columns = [column for column in table.columns if not column.is_empty]
    if not all(numbered) or len(columns) != len(expected) or any(c.named for c in table.columns):
        return
    if set(expected) <= {column.name for column in table.columns}:
        return
    positions = sorted(int(found[1]) for found in numbered if found)
    for column, position in zip(columns, positions, strict=True):
        column.name = f"column {position}"
    table.columns = columns
    report.warn(
        "The file has no header and one column for each feature, so its columns were taken, in "
        f"order, for columns {listing(positions)} of the training file."
    )


def _adopt_names(table: Columns, expected: tuple[str, ...], report: Report) -> None:
    """Give an expected name to the one column that has it in another case or spacing."""
    absent = set(expected) - {column.name for column in table.columns}
    spare: dict[str, list[Column]] = {}
    for column in table.columns:
        if absent and column.name not in expected:
            spare.setdefault(fold(column.name), []).append(column)
    renamed = []
    for name in filter(absent.__contains__, expected):
        if len(found := spare.pop(fold(name), [])) == 1:
            renamed.append(f"{quote(found[0].name)} as {quote(name)}")
            found[0].name = name
    if renamed:
        report.note(f"Read {listing(renamed)}.")


def _truth_as_numbers(column: Column, anywhere: bool) -> Column:
    """A column of True and False as 1 and 0, which is how a model holds a boolean feature.

    Among other numbers they are stray words, as in training, unless they count `anywhere`.
    """
    if not column.is_text:
        return column
    words = blank_out(column.head(1000), MISSING_NUMBER).drop_null()
    truths = matches(words, "(?i:true|false)")
    if not anywhere and not (truths.any() and (truths | matches(words, "[01]")).all()):
        return column
    return replace(column, source=respell(tidy_cells(column.cells), _TRUTH_VALUES))


def _require_numbers(table: Columns, column: Column, numbers: Numbers, strict: bool) -> None:
    """Refuse words among numbers, except where `read_table` would take them for gaps."""
    if not numbers.stray.any():
        return
    if strict or len(table.lines) < _FEWEST_ROWS or not is_numeric(column, numbers):
        row = int(numbers.stray.argmax())
        raise TableError(
            f"Column {quote(column.name)} must hold numbers, but {table.where(row)} has "
            f"{quote(column.text[row].as_py())}. Correct it, or empty the cell if it is unknown."
        )


def _known_categories(column: Column, known: Sequence[str], report: Report) -> pa.Array:
    """A text column, in the spellings that the model knows."""
    cells = categories(column.text, column.declared)
    if not known:
        return cells
    # A model fitted on a data frame may know values that the reader would tidy or take for gaps.
    exact = among(column.text, [value for value in known if value])
    cells = pc.if_else(exact, column.text, cells)
    present = set(pc.unique(cells).drop_null().to_pylist())
    absent: dict[str, list[str]] = {}
    for value in known:
        if value not in present:
            absent.setdefault(_code(value), []).append(value)
    spellings = {
        value: absent[_code(value)][0]
        for value in sorted(present.difference(known, column.declared))
        if len(absent.get(_code(value), ())) == 1
    }
    if spellings:
        read_as = (f"{quote(old)} as {quote(new)}" for old, new in spellings.items())
        report.note(f"In {quote(column.name)}, read {listing(read_as)}.")
    return respell(cells, spellings)


def _code(value: str) -> str:
    """One spelling for 1, 01 and 1.0, which spreadsheets and data frames turn into each other."""
    if found := _CODE.fullmatch(value):
        return f"{found[1].strip('+')}{found[2]}.{found[3] or ''}"
    return tidy_value(value)
