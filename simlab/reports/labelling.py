"""The labels that a user has given, as the page, the report and a download show them."""

from typing import Any

import pandas as pd

from simlab.datasets.spreadsheets import free_name
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_files import case_table
from simlab.phrases import count


def given_labels(data: Prepared) -> dict[int, Any]:
    """The labels of the rows that had none in the file, by position, in the order given."""
    rows = set(data.given_rows)
    return {row: label for row, label in data.corrections.items() if row in rows}


def label_sentence(data: Prepared) -> str:
    """How many rows have a label, and how many of those were given or corrected in the app."""
    given = len(data.given_rows)
    labels, rows = count(int(data.known.sum()), "label"), count(len(data.table), "row")
    sentence = f"The table has {labels} for its {rows}."
    if given:
        sentence += f" Of those, {given:,} {_was(given)} given in simlab."
    if corrected := len(data.corrections) - given:
        sentence += f" Of the file's own labels, {corrected:,} {_was(corrected)} corrected."
    return sentence


def _was(number: int) -> str:
    return "was" if number == 1 else "were"


def changed_rows(data: Prepared) -> pd.DataFrame:
    """Each row whose label was given or corrected, with the file's own label if any had one."""
    rows = list(data.corrections)
    frame, own = case_table(data, rows), data.source.labels.iloc[rows]
    if own.notna().any():
        frame.insert(2, free_name("in the file", frame), own.array)
    return frame


def whole_rows(data: Prepared, rows: Any = slice(None)) -> pd.DataFrame:
    """Rows with every column but the outcome, in the file's order, and whole numbers as such."""
    table = data.source
    names = table.column_names
    if table.reading is not None:
        names = list(dict.fromkeys([*(n for n in table.reading.roles if n in names), *names]))
    return pd.DataFrame({name: _narrowed(table.column(name).iloc[rows]) for name in names})


def labelled_table(data: Prepared) -> pd.DataFrame:
    """The whole table, with the labels as they now are in its last column."""
    frame, labels = whole_rows(data), data.table.labels
    frame[free_name(str(labels.name or "label"), frame)] = _narrowed(labels)
    return frame


def _narrowed(values: pd.Series) -> pd.Series:
    """Whole numbers without their ".0"."""
    if values.dtype != float:
        return values
    known = values.dropna()
    return values.astype("Int64") if ((known % 1 == 0) & (known.abs() < 2**53)).all() else values
