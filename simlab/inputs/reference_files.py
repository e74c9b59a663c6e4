"""A reference set as a table in the user's units, and back."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.frames import as_frame
from simlab.datasets.reading.words import fold
from simlab.datasets.spreadsheets import free_name, read_new_rows
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.learners.checks import check_magnitude
from simlab.phrases import count, name_all


def own_columns(data: Prepared) -> tuple[str, str]:
    """The names of the columns that hold each case's name and outcome."""
    taken = {*data.table.features, *data.preprocessor.names}
    unnamed = "class" if data.table.outcome == "class" else "outcome"
    label = free_name(str(data.table.labels.name or unnamed), taken)
    return free_name("case", {*taken, label}), label


def _as_cells(data: Prepared, labels: pd.Series) -> pd.Series:
    """Outcomes for a column of a table, in which numbers must sort as numbers."""
    return labels.astype(float if data.table.outcome == "number" else object)


def point_names(references: ReferenceSet) -> list[str]:
    """The points' names, numbered as a model trained on the set numbers them."""
    return [f"point {number + 1}" for number in range(len(references.points))]


def case_table(data: Prepared, rows: Any) -> pd.DataFrame:
    """Rows with their names and outcomes, indexed by position."""
    case, label = own_columns(data)
    table = data.table
    labels = _as_cells(data, table.labels.iloc[rows])
    front = pd.DataFrame({case: table.case_names[rows], label: labels.array}, rows)
    return pd.concat([front, table.features.iloc[rows].set_axis(rows)], axis=1)


def names_of(data: Prepared, references: ReferenceSet, ids: Iterable[int]) -> list[str]:
    """What some rows, or points of the set, are called."""
    points = dict(zip(references.points.index, point_names(references), strict=True))
    return [points[i] if i < 0 else data.table.case_names[i] for i in ids]


def to_frame(
    data: Prepared, references: ReferenceSet, *, readable: bool = False, only: Any = None
) -> pd.DataFrame:
    """A line for each case, or ``only`` for some ids, indexed by id.

    A point's text features are shares in columns of their own, such as ``colour=red``, or, if
    ``readable``, a summary such as "red (70%)".
    """
    ids = references.ids if only is None else list(only)
    frame = case_table(data, [i for i in ids if i >= 0])
    if not (wanted := [i for i in ids if i < 0]):
        return frame
    (case, label), points = own_columns(data), references.points.loc[wanted]
    points = data.preprocessor.describe(points) if readable else points
    labels = _as_cells(data, references.point_labels)
    named = {case: names_of(data, references, wanted), label: labels}
    return pd.concat([frame, points.assign(**named)]).loc[ids]


def middle_outcome(data: Prepared) -> float:
    """The number that a new ideal case starts from: that of the middle training row."""
    return float(np.nanquantile(data.targets[data.split.train], 0.5, method="lower"))


def ideal_case(
    data: Prepared, values: Any, label: Any, start: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, Any]:
    """Typed values as an encoded point, and its outcome.

    Gaps take ``start``, or else the mean of the class, or of the band that a number lies in.
    """
    features, classes = data.preprocessor, data.table.classes
    if classes and label not in classes:
        raise ValueError(f"{label!r} is none of the classes, {name_all(classes)}.")
    label, given = data.checked_label(label), as_frame(values)
    if len(given) != 1:
        raise ValueError(f"An ideal case is one row of values; got {len(given)}.")
    if strangers := [name for name in given if name not in {*features.columns, *features.names}]:
        raise ValueError(f"The table has no feature {name_all(strangers)}.")
    start = data.class_mean(label) if start is None else features.encoded(start)
    case = pd.DataFrame([{**start.iloc[0], **given.iloc[0].dropna()}])
    for name, known in features.categories.items():
        if name in case and features.encoders[name].unseen(case[name]):
            raise ValueError(f"The feature '{name}' must be one of {name_all(known)}.")
    check_magnitude(features.transform(case))
    return features.encoded(case), label


def read(data: Prepared, source: Any, name: str | None) -> tuple[ReferenceSet, list[str]]:
    """The reference set in a file, and notes on it."""
    table, preprocessor = data.table, data.preprocessor
    case, label = own_columns(data)
    numeric = [label] if table.outcome == "number" else []
    found = read_new_rows(
        source,
        preprocessor,
        name=name,
        points=True,
        **({"also_numeric": numeric} if numeric else {}),
    )
    frame = found.rows
    spellings = {fold(column): column for column in frame if column not in table.features}
    if label not in frame and fold(label) in spellings:
        frame = frame.rename(columns={spellings[fold(label)]: label})
    if label not in frame:
        raise ValueError(f"The file has no column '{label}', which must hold each case's outcome.")
    preprocessor.encode(frame)  # names a missing column or a bad value
    labels = _read_numbers(data, frame[label]) if numeric else _read_classes(data, frame[label])

    rows, loose = _find_rows(data, frame, case, label)
    given = frame.iloc[loose]
    points = pd.DataFrame(preprocessor.encode(given), given.index, preprocessor.names)
    points.update(given[[name for name in preprocessor.names if name in given]])  # the shares
    points.update(_means_of_shares(data, given))
    references = ReferenceSet.of_points(points, labels.iloc[loose])
    notes = [f"Imported {len(rows)} of the table's rows and {len(loose)} other points."]
    return replace(
        references, rows=frozenset(rows)
    ), notes + found.warnings + preprocessor.warnings_for(given)


def _read_classes(data: Prepared, cells: pd.Series) -> pd.Series:
    known = {str(value): value for value in data.table.classes}
    if strangers := sorted(set(cells.fillna("(empty)")) - set(known)):
        raise ValueError(
            f"The file's classes include {name_all(strangers)}, but the table's are "
            f"{name_all(known)}."
        )
    return cells.map(known)


def _read_numbers(data: Prepared, cells: pd.Series) -> pd.Series:
    if empty := int(cells.isna().sum()):
        raise ValueError(
            f"Every reference case needs a number in '{cells.name}', but it is empty for "
            f"{count(empty, 'case')} of the file."
        )
    return cells.map(data.checked_label)


def _means_of_shares(data: Prepared, given: pd.DataFrame) -> pd.DataFrame:
    """The mean rank, number or date of points that give it as shares, such as ``size=small``.

    Such a file comes from a table in which the column was an unordered category.
    """
    means = {}
    for name, encoder in data.preprocessor.encoders.items():
        prefix = f"{name}="
        columns = [c for c in given if c.startswith(prefix) and c not in data.table.features]
        if columns and len(encoder.names) == 1 and not encoder.names[0].startswith(prefix):
            values = pd.Series([column.removeprefix(prefix) for column in columns], name=name)
            shares = given[columns].apply(pd.to_numeric, errors="coerce").fillna(0)
            means[encoder.names[0]] = shares @ encoder.encode(values)[:, 0] / shares.sum(axis=1)
    return pd.DataFrame(means)


def _find_rows(
    data: Prepared, frame: pd.DataFrame, case: str, label: str
) -> tuple[set[int], list[int]]:
    """The table's rows whose outcome and values a line has, and the lines that match no row.

    Among identical rows, one not yet taken wins, then one with the line's name, then one that is
    a training row.
    """
    table = data.table
    held_out = ~np.isin(np.arange(len(table)), data.split.train)
    keys = _keys(table.features, table.labels, data)
    rows: set[int] = set()
    loose = []
    for line, key in enumerate(_keys(frame, frame[label], data)):
        twins = np.flatnonzero(keys == key).tolist()
        name = frame[case].iloc[line] if case in frame else None
        if re.fullmatch(r"point \d+", str(name)):
            # A point may have the values of a row, and a row's id may look like a point's name.
            twins = [r for r in twins if table.case_names[r] == name and r not in rows]
        if twins:
            ranks = [(r in rows, table.case_names[r] != name, held_out[r], r) for r in twins]
            rows.add(min(ranks)[-1])
        else:
            loose.append(line)
    return rows, loose


def _keys(frame: pd.DataFrame, labels: pd.Series, data: Prepared) -> np.ndarray:
    """A hash of each line's outcome and features."""
    preprocessor = data.preprocessor
    cells = frame.reindex(columns=preprocessor.columns)
    for name, column in cells.items():
        if name in preprocessor.categories:
            cells[name] = column.astype("str")
        else:  # A number or a date, which may be spelled in several ways.
            cells[name] = np.where(
                column.isna(), np.nan, preprocessor.encoders[name].encode(column)[:, 0]
            )
    return pd.util.hash_pandas_object(cells.set_axis(labels.astype("str").array)).to_numpy()
