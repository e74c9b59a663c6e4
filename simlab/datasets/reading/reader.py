"""The two ways to read a file: as a table to learn from, and as new rows to predict."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from simlab.datasets.reading import limits
from simlab.datasets.reading.checks import check_features
from simlab.datasets.reading.formats import read_columns
from simlab.datasets.reading.grid import Column, Columns
from simlab.datasets.reading.labels import read_labels
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.numerals import Numbers, describe, is_numeric, read_numbers
from simlab.datasets.reading.options import Key, Options, Report, Sheets, quote
from simlab.datasets.reading.roles import Values, assign_roles, chosen_roles
from simlab.datasets.reading.source import Source, source_name
from simlab.datasets.reading.words import as_series, blank_out, categories, fold
from simlab.datasets.table import ROLES, Role, Table
from simlab.phrases import count, listing


def read_table(
    source: Source,
    label: Key | None = None,
    *,
    name: str | None = None,
    sheet: Sheets = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    roles: Mapping[Key, Role] | None = None,
) -> Table:
    """Read a table of cases from a file, deciding whatever is not given.

    Parameters
    ----------
    source : path, bytes or binary file
        Delimited or aligned text, xlsx, xls, ods, Parquet, ARFF, KEEL, Orange or LIBSVM,
        possibly compressed. The format is recognised from the content.
    label : str or int, optional
        The class column's name, or its position from 0. It overrules a class in `roles`.
    name : str, optional
        The file's name, if `source` is not a path.
    sheet : str, int or list of them, optional
        The sheets of a workbook to read, by name or position from 0.
    header : int or bool, optional
        The header's line or row from 1. 0 or False: there is none. True: there is one, find it.
    separator : str, optional
        One character; ``" "`` means runs of blanks.
    decimal : {".", ","}, optional
    encoding : str, optional
    roles : dict, optional
        ``"feature"``, ``"class"``, ``"id"`` or ``"ignored"`` for some columns, by name or position.

    Returns
    -------
    Table
        Its `notes` and `reading` say what was decided.

    Raises
    ------
    TableError
        If the file is unreadable, ambiguous or past the limits.

    Examples
    --------
    >>> table = read_table(b"length;kind\\n1,5;oak\\n2,5;elm\\n", label="kind")
    >>> table.features["length"].tolist(), table.classes
    ([1.5, 2.5], ['elm', 'oak'])
    """
    with _reporting() as report:
        expected = (label,) if isinstance(label, str) else ()
        options = Options(sheet, header, separator, decimal, encoding, expected)
        table = read_columns(source, options, report)
        columns = [column for column in table.columns if not column.is_empty]
        if empty := [quote(c.name) for c in table.columns if c.named and c.is_empty]:
            report.warn(f"Left out columns with no values: {listing(empty)}.")
        values, numbers = _interpret(table, columns, decimal, report)
        try:
            chosen = chosen_roles(table, label, roles)
        except TableError:
            report.decide(roles=assign_roles(values, {}, Report()))
            raise
        decided = assign_roles(values, chosen, report)
        report.decide(roles=decided)
        having = {role: [v for v in values if decided[v.name] == role] for role in ROLES}
        _check_roles(having, chosen)

        labels = read_labels(table, having["class"][0].column, report)
        features = {}
        for feature in having["feature"]:
            if feature.numbers is None:
                features[feature.name] = as_series(feature.text)
                _warn_of_mixture(table, feature.column, numbers.get(feature.name), report)
            else:
                features[feature.name] = feature.numbers
                describe(table, feature.column, numbers[feature.name], report)
        check_features(having["feature"], labels, report)
        ids = {v.name: _as_written(v.column) for v in having["id"]}
        return Table(
            features=pd.DataFrame(features, index=labels.index),
            labels=labels,
            ids=pd.DataFrame(ids, index=labels.index),
            notes=report.notes,
            warnings=report.warnings,
            name=source_name(source, name),
            reading=report.reading,
        )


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
        As `read_table` does, and if a `numeric` column holds something else.
    """
    numeric, text = tuple(numeric), tuple(text)
    with _reporting() as report:
        options = Options(sheet, header, separator, decimal, encoding, numeric + text)
        table = read_columns(source, options, report)
        _adopt_names(table, options.expected, report)
        measured, worded = set(numeric), set(text)
        columns = [
            column
            for column in table.columns
            if column.named or not column.is_empty or column.name in measured | worded
        ]
        numbers = read_numbers(table, [c for c in columns if c.name in measured], decimal, report)
        rows = {}
        for column in columns:
            if column.name in numbers:
                _require_numbers(table, column, numbers[column.name])
                describe(table, column, numbers[column.name], report)
                rows[column.name] = numbers[column.name].values
            elif column.name in worded:
                rows[column.name] = as_series(categories(column.text))
            else:
                rows[column.name] = _as_written(column)
        return pd.DataFrame(rows, index=pd.RangeIndex(len(table.lines))), report.notes


@contextmanager
def _reporting() -> Iterator[Report]:
    """A report whose decisions go with any error."""
    report = Report()
    try:
        yield report
    except TableError as error:
        error.reading = report.reading
        raise
    except (MemoryError, pa.ArrowCapacityError) as error:
        message = "There is not enough memory to read this file. Keep fewer rows or columns."
        raise TableError(message, reading=report.reading) from error


def _interpret(
    table: Columns, columns: list[Column], decimal: str | None, report: Report
) -> tuple[list[Values], dict[str, Numbers]]:
    """Tell numeric columns from text. Roles play no part, so changing one changes no value."""
    measurable = [column for column in columns if not column.categorical]
    numbers = read_numbers(table, measurable, decimal, report)
    values = []
    for column in columns:
        found = numbers.get(column.name)
        values.append(Values(column, found.values if found and is_numeric(column, found) else None))
    return values, numbers


def _check_roles(having: dict[Role, list[Values]], chosen: dict[str, Role]) -> None:
    if sum(map(len, having.values())) < 2:
        raise TableError(
            "Only one column holds data, and a table needs a class and at least one feature. "
            "If there are more, choose the separator.",
            "separator",
        )
    if not having["class"]:
        empty = [name for name, role in chosen.items() if role == "class"]
        cause = f"The class column {quote(empty[0])} is empty" if empty else "No class was found"
        raise TableError(f"{cause}. Choose the column that holds the class.", "label")
    if not having["feature"]:
        raise TableError("No column is left to learn from. Make at least one a feature.", "roles")
    if len(having["feature"]) > limits.MAX_FEATURES:
        raise TableError(
            f"The table has {len(having['feature']):,} features, and the limit is "
            f"{limits.MAX_FEATURES:,}. Ignore some columns.",
            "roles",
        )


def _warn_of_mixture(
    table: Columns, column: Column, numbers: Numbers | None, report: Report
) -> None:
    if numbers is not None and (found := int(pd.notna(numbers.values).sum())):
        row = int(numbers.stray.argmax())
        report.warn(
            f"{quote(column.name)} was read as categories: beside {count(found, 'number')} it "
            f"holds text, such as {quote(column.text[row].as_py())} on {table.where(row)}."
        )


def _as_written(column: Column) -> pd.Series:
    return as_series(blank_out(column.text, [""]))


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


def _require_numbers(table: Columns, column: Column, numbers: Numbers) -> None:
    if numbers.stray.any():
        row = int(numbers.stray.argmax())
        raise TableError(
            f"Column {quote(column.name)} must hold numbers, but {table.where(row)} has "
            f"{quote(column.text[row].as_py())}. Correct it, or empty the cell if it is unknown."
        )
