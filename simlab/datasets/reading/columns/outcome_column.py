"""The column to predict: whether it holds classes, grades or a number, and the grades' order."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from simlab.datasets.grades import find_order, in_order
from simlab.datasets.outcomes import TableKind, check_table_kind
from simlab.datasets.reading.columns.class_column import read_labels
from simlab.datasets.reading.columns.label_guess import is_continuous, is_named_as_class
from simlab.datasets.reading.columns.number_column import read_number
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns
from simlab.datasets.reading.words import declared_spellings
from simlab.datasets.table import no_labels
from simlab.phrases import listing

_MOST_GRADES = 11  # as on a scale from 0 to 10
_MOST_CODES = 20  # with more different numbers, classes deserve a second look


class Wanted(NamedTuple):
    """What the caller said of the outcome. ``kind`` is None where the reader decides."""

    kind: TableKind | None
    order: list[Any] | None
    keep_apart: bool | Iterable[str]
    decimal: str | None

    @classmethod
    def of(cls, kind: Any, order: Any, keep_apart: Any, decimal: str | None) -> "Wanted":
        if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable | None):
            raise TableError("Give the order as a list of grades, from lowest to highest.", "order")
        order = None if order is None else list(order) or None
        try:
            kind = check_table_kind(kind) if kind is not None else "ordered" if order else None
        except ValueError as error:
            raise TableError(str(error), "outcome") from None
        return cls(kind, order, keep_apart, decimal)


def no_outcome(
    n_rows: int, blank: str | None, wanted: Wanted, report: Report
) -> tuple[pd.Series, TableKind]:
    """The labels of a file that has none, under the name of the ``blank`` column for them."""
    report.decide(outcome="none")
    if blank is not None:
        report.note(
            f"{quote(blank)} holds no labels, so the table has no outcome yet. Label some rows, "
            "or choose another column to predict."
        )
    elif wanted.kind == "none":
        report.note("The file was read with no outcome, as asked.")
    else:
        report.note(
            "No column could be the outcome, so the table has none. If it has one, choose the "
            "column to predict."
        )
    return no_labels(n_rows, blank), "none"


def read_outcome(
    table: Columns, values: Values, wanted: Wanted, report: Report
) -> tuple[pd.Series, TableKind]:
    """The labels and their kind, which is noted if it was guessed."""
    name, kind = quote(values.name), wanted.kind
    if kind is None:
        kind = "number" if is_continuous(values) else "class"
    report.decide(outcome=kind)
    if kind == "number":
        if wanted.kind is None:
            say = report.warn if values.is_whole and is_named_as_class(values) else report.note
            say(
                f"{name} was read as a number to estimate, since it has {values.distinct:,} "
                "different numbers. If they are codes or grades, choose another kind of outcome."
            )
        return read_number(table, values, wanted.decimal, report), kind
    plural = "grades" if kind == "ordered" else "classes"
    labels = read_labels(table, values.column, wanted.keep_apart, report, plural)
    if kind == "ordered":
        return _as_grades(labels, values.column, wanted.order, report), kind
    if labels.hasnans and labels.nunique() == 1:
        report.decide(outcome="none")
        report.note(
            f"With one class in {name}, the table has no outcome yet. Label a row of another "
            "class, or choose another column to predict."
        )
        return labels, "none"
    if wanted.kind is None:
        _note_classes(values, labels, report)
    return labels, kind


def _note_classes(values: Values, labels: pd.Series, report: Report) -> None:
    """Say that the labels were taken for classes, and what else they could be."""
    read, classes = f"{quote(values.name)} was read as classes", labels.dropna().unique().tolist()
    order = _found_order(classes, values.column)[0] if 2 < len(classes) <= _MOST_GRADES else None
    if values.numbers is not None and values.distinct > _MOST_GRADES:
        doubtful = values.distinct > _MOST_CODES and not is_named_as_class(values)
        say = report.warn if doubtful else report.note
        say(
            f"{read}, one for each of its {values.distinct:,} different numbers. If they measure "
            "something, choose a number as the kind of outcome."
        )
    elif order:
        report.note(
            f"{read} with no order. If they are grades, {_rising(order)}, choose grades (ordered) "
            "as the kind of outcome."
        )
    else:
        report.note(f"{read}.")


def _found_order(classes: list[Any], column: Column) -> tuple[list[Any] | None, str]:
    """The order that the file gives the labels or that they show, and which of the two it is."""
    if column.ordered and (declared := _declared_order(classes, column)):
        return declared, "as the file declares"
    return find_order(classes), "going by their words and numbers"


def _declared_order(classes: list[Any], column: Column) -> list[Any] | None:
    declared = list(declared_spellings(column.declared).values())
    return declared if set(map(str, classes)) <= set(declared) else None


def _as_grades(
    labels: pd.Series, column: Column, order: list[Any] | None, report: Report
) -> pd.Series:
    name, classes, source = quote(column.name), labels.dropna().unique().tolist(), "as asked"
    if order is None:
        order, source = _found_order(classes, column)
    if order is None and (listed := _declared_order(classes, column)) and listed != sorted(listed):
        order, source = listed, "as the file lists them"
    report.decide(order=[str(label) for label in sorted(classes)])  # for an error to offer
    if order is None:
        raise TableError(
            f"The labels of {name} do not show their order: "
            f"{listing(map(quote, sorted(classes)), _MOST_GRADES)}. Give the order, from lowest to "
            "highest.",
            "order",
        )
    try:
        grades = in_order(labels, order)
    except ValueError as error:
        raise TableError(f"{name}: {error}", "order") from None
    order = grades.cat.categories.tolist()
    report.decide(order=[str(grade) for grade in order])
    report.note(f"{name} was read as grades, {_rising(order)}, {source}.")
    if unused := [quote(grade) for grade, rows in grades.value_counts().items() if not rows]:
        report.note(f"No row has the grade {listing(unused)}, which keeps its place in the order.")
    return grades


def _rising(order: list[Any]) -> str:
    shown = [quote(grade) for grade in order]
    if len(shown) > _MOST_GRADES:
        shown[3:-2] = ["…"]
    return " < ".join(shown)
