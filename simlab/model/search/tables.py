"""Tables as frames to search, with a name for every row."""

from collections.abc import Iterable

import pandas as pd

from simlab.datasets.spreadsheets import free_name
from simlab.datasets.table import Table


def searchable(table: Table) -> pd.DataFrame:
    """A table's ids, outcome, features and ignored columns as one frame, under its case names."""
    columns = dict(table.ids.items())
    if table.has_outcome:
        name = "outcome" if table.labels.name is None else str(table.labels.name)
        columns[free_name(name, table.column_names)] = table.labels
    columns |= dict(table.features.items())
    columns |= {name: cells for name, cells in table.ignored.items() if name not in columns}
    return pd.DataFrame(columns).set_axis(table.case_names)


def named_rows(rows: pd.DataFrame, features: Iterable[str]) -> pd.DataFrame:
    """A file's rows under names: those in its first column if that is an id, or "row 1", …

    It is an id if it is none of the model's ``features``, and has a different value in every row.
    """
    if rows.shape[1] and rows.columns[0] not in set(features):
        first = rows.iloc[:, 0]
        if first.notna().all() and first.is_unique:
            return rows.set_axis(pd.Index(first.astype("str").array))
    return rows.set_axis([f"row {number + 1}" for number in range(len(rows))])
