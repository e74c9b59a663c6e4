"""Text cells: one spelling for each value, and the marks that mean missing."""

import re
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
BLANKS = ["", "?", "<null>", "<NA>", "\\N", *_SHEET_ERRORS]
# Among words, "none" and "-" are ordinary values, and "Na" is sodium.
MISSING_TEXT = [*BLANKS, "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"]
_MISSING_AMONG_NUMBERS = [
    *MISSING_TEXT,
    *("none", "nil", "missing", "unknown", "n.a.", "n.a", "n.d.", "nd", "n/d"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "*", "??"),
]
MISSING_NUMBER = sorted(
    {
        spell(mark)
        for mark in _MISSING_AMONG_NUMBERS
        for spell in (str, str.lower, str.upper, str.title)
    }
)

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff]")
_MAY_NEED_TIDYING = r"[^ -~]|  |^ | $|^(?i:true|false)$"
_TRUTH = {"true": "True", "false": "False"}


def among(cells: pa.Array, values: list[str]) -> pa.Array:
    """An Arrow mask of the cells that are one of `values`."""
    return pc.is_in(cells, pa.array(values, cells.type))


def tidy(text: str) -> str:
    """Text with composed accents, single spaces and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """What is left of a name when case, spacing and underscores are set aside."""
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def tidy_cells(cells: pa.Array) -> pa.Array:
    """`tidy` for a column, with one spelling of True and False. Visits odd values once each."""
    values = pc.unique(cells)
    odd = values.filter(pc.match_substring_regex(values, _MAY_NEED_TIDYING))
    if not len(odd):
        return cells
    tidied = [_TRUTH.get(text.lower(), text) for text in map(tidy, odd.to_pylist())]
    return pc.coalesce(pa.array(tidied, cells.type).take(pc.index_in(cells, odd)), cells)


def blank_out(cells: pa.Array, marks: list[str]) -> pa.Array:
    """The cells, null where they are one of `marks`."""
    return pc.if_else(among(cells, marks), pa.scalar(None, cells.type), cells)


def categories(cells: pa.Array) -> pa.Array:
    """The values of a text feature, null where missing."""
    return blank_out(tidy_cells(cells), MISSING_TEXT)


def as_series(cells: pa.Array) -> pd.Series:
    return pd.Series(cells.to_pandas(), dtype="str")
