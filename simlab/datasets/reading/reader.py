"""Read a file as a table to learn from."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.leaks import looks_like_an_id
from simlab.datasets.outcomes import TableKind
from simlab.datasets.reading import limits
from simlab.datasets.reading.columns.feature_warnings import check_features
from simlab.datasets.reading.columns.measurements import describe, is_numeric, with_signed_cells
from simlab.datasets.reading.columns.numerals import Numbers, read_numbers
from simlab.datasets.reading.columns.outcome_column import Wanted, no_outcome, read_outcome
from simlab.datasets.reading.columns.roles import (
    assign_roles,
    blank_label_column,
    chosen_roles,
    named_as_id,
)
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.feature_frame import feature_frame
from simlab.datasets.reading.formats.recognition import read_columns
from simlab.datasets.reading.formats.source import Source, source_name
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Key, Options, Report, Sheets, quote, reporting
from simlab.datasets.reading.raw import Column, Columns
from simlab.datasets.reading.words import as_series, as_written, declared_spellings
from simlab.datasets.table import ROLES, Role, Table
from simlab.datasets.times import are_dates
from simlab.phrases import count, listing

_MOST_KEPT = 20  # ignored columns that a table keeps, to be split by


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
    keep_apart: bool | Iterable[str] = False,
    outcome: TableKind | None = None,
    order: Iterable[Any] | None = None,
) -> Table:
    """Read a table of cases from a file, deciding whatever is not given.

    Parameters
    ----------
    source : path, bytes or binary file
        Delimited or aligned text, xlsx, xls, ods, Parquet, ARFF, KEEL, Orange or LIBSVM,
        possibly compressed. The format is recognised from the content.
    label : str or int, optional
        The column to predict: its name, or its position from 0. It overrules a class in `roles`.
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
    keep_apart : bool or list of str, default=False
        Labels that look alike, such as ``Oak`` and ``oak``, are merged unless the file declares
        them. Each label listed here stays a class of its own. True merges none.
    outcome : {"class", "ordered", "number", "none"}, optional
        What kind of thing the labels are. Left out, it is a number if the column has too many
        different numbers to be classes, and otherwise classes. With "none", no column is
        predicted, and ``label`` may only name an empty column, for the labels to come.
    order : list, optional
        The grades from lowest to highest, which makes the outcome ordered unless it is given. Left
        out, an ordered outcome takes the order that the file declares or that the labels show.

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
    >>> read_table(b"dose,pain\\n1,severe\\n2,mild\\n", "pain", outcome="ordered").classes
    ['mild', 'severe']
    >>> read_table(b"length,kind\\n1.5,oak\\n2.5,elm\\n", outcome="none")
    Table('table': 2 rows, 2 features, no outcome)
    """
    with reporting() as report:
        expected = (label,) if isinstance(label, str) else ()
        options = Options(sheet, header, separator, decimal, encoding, expected)
        wanted = Wanted.of(outcome, order, keep_apart, decimal)
        table = read_columns(source, options, report)
        columns = [column for column in table.columns if not column.is_empty]
        empty = [column.name for column in table.columns if column.named and column.is_empty]
        values, numbers, matrix = _interpret(table, columns, decimal, report)
        try:
            chosen = chosen_roles(table, label, roles)
            blank = blank_label_column(table, chosen, wanted.kind)
        except TableError:
            report.decide(roles=assign_roles(values, {}, Report()))
            raise
        decided = assign_roles(values, chosen, report, wanted.kind, blank)
        report.decide(roles={c.name: decided[c.name] for c in table.columns if c.name in decided})
        if left_out := [quote(name) for name in empty if name not in decided]:
            report.warn(f"Left out columns with no values: {listing(left_out)}.")
        having = {role: [v for v in values if decided[v.name] == role] for role in ROLES}
        if blank is not None and decided.get(blank) == "class":
            having["class"] = []
        elif blank is not None:
            report.note(f"{quote(blank)} is empty. If labels are to go there, choose no outcome.")
            blank = None
        _check_roles(having, chosen, wanted.kind, blank)

        if having["class"]:
            labels, kind = read_outcome(table, having["class"][0], wanted, report)
        else:
            labels, kind = no_outcome(len(table.lines), blank, wanted, report)
        features: dict[str, np.ndarray | pd.Series] = {}
        having["feature"] = [_completed(table, v, decimal, report) for v in having["feature"]]
        for feature in having["feature"]:
            if feature.numbers is None or feature.found is None:
                features[feature.name] = _as_categories(feature, report)
                found = numbers.get(feature.name)
                _warn_of_mixture(table, feature.column, found, "read as categories", report)
            else:
                features[feature.name] = feature.numbers
                describe(table, feature.column, feature.found, report)
        for unused in having["id"] + having["ignored"]:
            found = numbers.get(unused.name)
            if unused.name not in chosen and _may_be_a_measurement(unused, found):
                _warn_of_mixture(table, unused.column, found, "not made a feature", report)
        check_features(having["feature"], labels, report)
        ignored = _to_split_by(having["ignored"])
        ids = {v.name: as_written(v.column.text) for v in having["id"]}
        return Table(
            features=feature_frame(features, matrix),
            labels=labels,
            ids=pd.DataFrame(ids, index=labels.index),
            notes=report.notes,
            warnings=report.warnings,
            name=source_name(source, name),
            reading=report.reading,
            outcome=kind,
            ignored=ignored,
        )


def _interpret(
    table: Columns, columns: list[Column], decimal: str | None, report: Report
) -> tuple[list[Values], dict[str, Numbers], np.ndarray]:
    """Tell numeric columns from text. Roles play no part, so changing one changes no value.

    The numbers are views of the matrix, which has a row for each column that may hold any.
    """
    measurable = [column for column in columns if not column.categorical]
    matrix = np.empty((len(measurable), len(table.lines)))
    numbers = read_numbers(table, measurable, decimal, report, matrix=matrix)
    values = []
    for column in columns:
        found = numbers.get(column.name)
        numeric = found.values if found and is_numeric(column, found) else None
        values.append(Values(column, numeric, found))
    return values, numbers, matrix


def _completed(table: Columns, values: Values, decimal: str | None, report: Report) -> Values:
    """A numeric feature, with the few cells read that have a currency sign."""
    if values.numbers is None or values.found is None:
        return values
    found = with_signed_cells(table, values.column, values.found, decimal, report)
    return values if found is values.found else Values(values.column, found.values, found)


def _to_split_by(ignored: list[Values]) -> pd.DataFrame:
    """The ignored columns that hold dates or ids, or short names of which many recur."""
    kept = {}
    for values in ignored:
        text = as_written(values.column.text).rename(values.name)
        recur = values.is_free_text and values.distinct < 0.9 * values.size
        if are_dates(text) or looks_like_an_id(text) or (recur and text.str.len().max() <= 40):
            kept[values.name] = text
        if len(kept) == _MOST_KEPT:
            break
    return pd.DataFrame(kept)


def _check_roles(
    having: dict[Role, list[Values]],
    chosen: dict[str, Role],
    kind: TableKind | None,
    blank: str | None,
) -> None:
    needs_none = kind == "none" or blank is not None
    if sum(map(len, having.values())) < 2 and not needs_none:
        raise TableError(
            "Only one column holds data. If there are more, choose the separator. If it is the "
            "only one, choose no outcome.",
            "separator",
        )
    named = [name for name, role in chosen.items() if role == "class"]
    if not having["class"] and not needs_none and (named or kind):
        cause = f"The class column {quote(named[0])} is empty" if named else "No class was found"
        raise TableError(
            f"{cause}. Choose the column that holds the class, or no outcome.", "label"
        )
    if not having["feature"]:
        raise TableError("No column is left to learn from. Make at least one a feature.", "roles")
    if len(having["feature"]) > limits.MAX_FEATURES:
        raise TableError(
            f"The table has {len(having['feature']):,} features, and the limit is "
            f"{limits.MAX_FEATURES:,}. Ignore some columns.",
            "roles",
        )


def _warn_of_mixture(
    table: Columns, column: Column, numbers: Numbers | None, outcome: str, report: Report
) -> None:
    """Say what became of a column of text that also holds numbers."""
    if numbers is None:
        return
    if found := int(np.count_nonzero(~np.isnan(numbers.values) & ~numbers.odd)):
        row = int(numbers.odd.argmax())
        report.warn(
            f"{quote(column.name)} was {outcome}: beside {count(found, 'number')} it "
            f"holds text, such as {quote(column.text[row].as_py())} on {table.where(row)}."
        )


def _may_be_a_measurement(values: Values, numbers: Numbers | None) -> bool:
    """Whether a column of text is mostly numbers, with nothing in its name to say otherwise."""
    if values.numbers is not None or numbers is None or values.column.role or named_as_id(values):
        return False
    return bool(pd.notna(numbers.values).sum() * 3 >= values.size)


def _as_categories(values: Values, report: Report) -> pd.Series:
    """A text feature: an ordered Categorical if the file gives its values an order."""
    series = as_series(values.text)
    if not values.column.ordered:
        return series
    order = pd.Index(list(declared_spellings(values.column.declared).values()), dtype="str")
    if not series.dropna().isin(order).all():
        report.warn(f"{quote(values.name)} holds undeclared values, so its order was not used.")
        return series
    report.note(f"The values of {quote(values.name)} are in order: {listing(map(quote, order))}.")
    return series.astype(pd.CategoricalDtype(order, ordered=True))
