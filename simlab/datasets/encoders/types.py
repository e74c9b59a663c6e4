"""Deciding what a column holds."""

import numpy as np
import pandas as pd

from simlab.datasets.encoders.base import Encoder
from simlab.datasets.encoders.category import MOST_CODES, Category
from simlab.datasets.encoders.cells import (
    GAP_MARKS,
    as_text,
    distinct_texts,
    parse_dates,
    plain_spelling,
    to_numbers,
)
from simlab.datasets.encoders.date import Date
from simlab.datasets.encoders.number import Number
from simlab.datasets.encoders.ordered import OrderedCategory

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def encoder_for(column: pd.Series) -> type[Encoder]:
    """The encoder that suits a column.

    Text that is all numbers is a number, unless it looks like codes: up to ten whole numbers, or
    digits with leading zeros. A pandas Categorical is always a category.

    Examples
    --------
    >>> [encoder_for(pd.Series(cells)).key for cells in (["1.5"], ["1", "2"], ["2024-03-31"])]
    ['number', 'category', 'date']
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return OrderedCategory if column.cat.ordered and len(column.cat.categories) else Category
    if column.dtype.kind in "mc":
        unsupported = "Complex data not supported. " if column.dtype.kind == "c" else ""
        raise ValueError(
            f"The column '{column.name}' holds {column.dtype}. {unsupported}Convert it to numbers."
        )
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return Date if column.notna().any() else Category
    if _holds_numbers(column):
        return Number
    texts = _distinct(column)
    if texts.empty:
        return Category
    if _are_quantities(texts):
        return Number
    return Date if parse_dates(texts).notna().all() else Category


def settle_types(frame: pd.DataFrame, *, digits_are_codes: bool = False) -> pd.DataFrame:
    """The frame with dtypes under which any of its rows are typed as the whole is.

    Call it before cutting rows into folds. Nothing but each column's type is taken from them.
    ``digits_are_codes`` is for a table whose text is known to be categories, as a reader's is.
    """
    settled = frame.copy(deep=False)
    may_change = [dtype.kind in "OU" for dtype in frame.dtypes]  # a category's kind is "O" too
    for name, column in frame.loc[:, may_change].items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            if column.cat.categories.inferred_type != "string":
                settled[name] = _with_text_categories(column)
        elif not _holds_numbers(column):
            encoder = encoder_for(column)
            if encoder is Number and not digits_are_codes:
                settled[name] = to_numbers(column)
            elif encoder is not Date and _may_be_mistaken(column):
                settled[name] = _as_categorical(column)
    return settled


def keep_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """The features of a study in format 1 or 2, typed as its reference points are.

    In those formats, a column with a value that is not held as a number is an unordered category,
    and each spelling is a value of its own. The table's fingerprint stays as it is.
    """
    kept = frame.copy(deep=False)
    for name, column in frame.items():
        if _holds_numbers(column) or column.dtype.kind in "mMc":
            continue
        texts = column.astype("str")
        if (
            column.dtype != "str"
            or encoder_for(column) is not Category
            or texts.dropna().drop_duplicates().map(plain_spelling).duplicated().any()
        ):
            kept[name] = texts.astype("category")
    return kept


def _holds_numbers(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) or pd.api.types.infer_dtype(column) in NUMBERS


def _distinct(column: pd.Series) -> pd.Series:
    """The column's distinct values as text, without the marks for a gap."""
    texts = pd.Series(distinct_texts(column)[1], dtype="str").str.strip()
    return texts[~texts.str.lower().isin(GAP_MARKS)]


def _are_quantities(texts: pd.Series) -> bool:
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    if not np.isfinite(numbers).all() or texts.str.match(r"0\d+$").any():
        return False
    return numbers.nunique() > MOST_CODES or bool((numbers % 1 != 0).any())


def _may_be_mistaken(column: pd.Series) -> bool:
    """Whether some rows of a column of categories could pass for numbers or dates."""
    if pd.api.types.infer_dtype(column) not in ("string", "empty"):
        return True
    texts = _distinct(column)
    numbers = texts[pd.to_numeric(texts, errors="coerce").abs() < np.inf]
    return _are_quantities(numbers[~numbers.str.match(r"0\d+$")]) or bool(
        parse_dates(texts).notna().any()
    )


def _as_categorical(column: pd.Series) -> pd.Series:
    texts = column.astype("str")
    if pd.api.types.infer_dtype(column) != "string":
        texts = texts.map(plain_spelling, na_action="ignore")
    return texts.astype("category")


def _with_text_categories(column: pd.Series) -> pd.Series:
    """Parquet, in which a study keeps its table, forgets categories that are not text."""
    names = [plain_spelling(as_text(value)) for value in column.cat.categories]
    dtype = pd.CategoricalDtype(pd.Index(names, dtype="str").unique(), column.cat.ordered)
    codes = np.append(dtype.categories.get_indexer(names), -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), column.index)
