"""Rows and labels from any library, as pandas objects."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from simlab.phrases import name_all

#: The key, in a frame's attrs, that lists text columns which are categories whatever they hold.
CATEGORIES = "simlab.categories"


def as_frame(X: Any) -> pd.DataFrame:
    """Rows as a DataFrame whose column names are text.

    Polars and Arrow frames keep their names, the levels of a name are joined by spaces, and the
    columns of an array become x0, x1, …

    Examples
    --------
    >>> list(as_frame({("size", "min"): [1], ("size", "max"): [2], ("age", ""): [3]}))
    ['size min', 'size max', 'age']
    """
    if sparse.issparse(X):
        raise ValueError("Sparse input is not supported. Convert it with X.toarray().")
    X = to_pandas(X)
    if isinstance(X, pd.DataFrame) and CATEGORIES in X.attrs:
        texts = X.columns[X.dtypes == "str"].intersection(X.attrs[CATEGORIES])
        X = X.astype(dict.fromkeys(texts, "category"))
    if isinstance(X, pd.Series):
        X = X.to_dict()
    if isinstance(X, dict) and not any(np.ndim(value) for value in X.values()):
        X = [X]
    if not has_names(X):
        array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if array.ndim == 0:
            raise ValueError(
                f"Expected rows and columns, got {type(X).__name__}. Give a frame or an array, "
                "such as table.features after table = read_table(path)."
            )
        if array.ndim != 2:
            raise ValueError(
                f"Expected a table of rows and columns, got {array.ndim} dimension(s). "
                "Reshape your data, so that even a single row is a list of rows."
            )
        X = pd.DataFrame(array, columns=default_names(array.shape[1])).infer_objects()
    frame = pd.DataFrame(X)
    frame = frame.set_axis([_name_as_text(name) for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"More than one column is named {name_all(repeated)}.")
    return frame


def as_labels(y: Any) -> pd.Series:
    """Labels as a Series, from a list, an array, a series or a frame of one column."""
    y = to_pandas(y)
    if isinstance(y, pd.Series):
        return y
    if np.ndim(y) == 1:
        return pd.Series(y)
    if np.ndim(y) != 2 or np.shape(y)[1] != 1:
        raise ValueError(f"The labels must be one column, but their shape is {np.shape(y)}.")
    if isinstance(y, pd.DataFrame):
        return as_frame(y).iloc[:, 0]
    return as_frame(y).iloc[:, 0].rename(None)


def has_names(X: Any) -> bool:
    """Whether rows come with column names: a frame, a mapping, records or a list of mappings."""
    if isinstance(X, np.ndarray):
        return X.dtype.names is not None
    if isinstance(X, list) and X:
        return isinstance(X[0], dict)
    return isinstance(X, pd.DataFrame | pd.Series | dict | pa.RecordBatch) or isinstance(
        nw.from_native(X, pass_through=True), nw.DataFrame | nw.LazyFrame
    )


def is_foreign(data: Any) -> bool:
    """Whether this is a frame or series of a library other than pandas."""
    if isinstance(data, pa.RecordBatch | pa.Array):  # narwhals takes only Arrow's chunked types
        return True
    return not isinstance(data, pd.DataFrame | pd.Series) and isinstance(
        nw.from_native(data, pass_through=True, allow_series=True),
        nw.DataFrame | nw.LazyFrame | nw.Series,
    )


def default_names(n_columns: int) -> list[str]:
    """What the columns of an array are called."""
    return [f"x{i}" for i in range(n_columns)]


def to_pandas(data: Any) -> Any:
    """Another library's frame or series as pandas' own. Anything else is returned as it is."""
    if not is_foreign(data):
        return data
    if isinstance(data, pa.RecordBatch | pa.Array):
        return data.to_pandas()
    wrapped = nw.from_native(data, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    return wrapped.to_pandas()


def _name_as_text(name: Any) -> str:
    if isinstance(name, tuple):
        return " ".join(str(level) for level in name if level != "")
    return str(name)
