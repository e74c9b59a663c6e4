"""Tables as frames to search, with a name for every row."""

from collections.abc import Iterable

import pandas as pd

from simlab.datasets.encoders.cells import as_text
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


def named_rows(
    rows: pd.DataFrame, features: Iterable[str], column: str | None = None
) -> pd.DataFrame:
    """A file's rows under the names in a column, or else as "row 1", "row 2", …

    Unless the column is given, it is the first, if that is none of the model's ``features`` and has
    a different value in every row.
    """
    names = "row " + pd.Series(range(1, len(rows) + 1)).astype("str")
    if column is None and rows.shape[1] and rows.columns[0] not in set(features):
        first = rows.iloc[:, 0]
        if first.notna().all() and first.is_unique:
            column = rows.columns[0]
    if column is not None:
        cells = rows[column].reset_index(drop=True).astype(object)
        names = cells.map(as_text, na_action="ignore").astype("str").fillna(names)
    return rows.set_axis(pd.Index(names.array))
