"""Read a table from a file."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from simlab.datasets.reading.limits import (
    MAX_BYTES,
    MAX_CLASSES,
    MAX_FEATURES,
    MAX_ROWS,
    TableError,
)
from simlab.datasets.table import Reading, Role, Table

__all__ = [
    "MAX_BYTES",
    "MAX_CLASSES",
    "MAX_FEATURES",
    "MAX_ROWS",
    "TableError",
    "read_rows",
    "read_table",
]


def read_rows(
    source: Any, *, name: str | None = None, numeric: Any = (), text: Any = (), **layout: Any
) -> tuple[pd.DataFrame, list[str]]:
    """Read the rows of a plain CSV file."""
    try:
        return pd.read_csv(
            io.BytesIO(source) if isinstance(source, bytes) else source,
            sep=layout.get("separator") or ",",
            decimal=layout.get("decimal") or ".",
            dtype=dict.fromkeys(text, "str"),
        ), []
    except (OSError, ValueError) as error:
        raise TableError(f"The file cannot be read: {error}") from error


def read_table(
    source: Any, label: Any = None, *, name: str | None = None, roles: Any = None, **layout: Any
) -> Table:
    """Read a plain CSV file whose class is `label`, or else its last column."""
    frame, notes = read_rows(source, **layout)
    label = -1 if label is None else label
    label = frame.columns[label] if isinstance(label, int) else label
    if label not in frame:
        raise TableError(f'There is no column "{label}".', "label")
    found: dict[str, Role] = {c: "class" if c == label else "feature" for c in frame}
    labels = frame.pop(label)
    return Table(
        frame.astype(dict.fromkeys(frame.select_dtypes("number"), "float64")),
        labels.astype("Int64" if labels.dtype.kind == "i" else "str"),
        pd.DataFrame(index=frame.index),
        notes,
        name=name or (Path(source).name if isinstance(source, str | Path) else "table"),
        reading=Reading("text", found, 1, ",", ".", "utf-8"),
    )
