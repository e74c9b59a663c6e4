"""Text cells: one spelling for each value, and the marks that mean missing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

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


def tidy_value(text: str) -> str:
    """`tidy`, with one spelling of True and False."""
    text = tidy(text)
    return _TRUTH.get(text.lower(), text)


def respell(cells: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
    """The cells, with each key of `spellings` replaced by its value."""
    if not spellings:
        return cells
    found = pc.index_in(cells, pa.array(list(spellings), cells.type))
    return pc.coalesce(pa.array(list(spellings.values()), cells.type).take(found), cells)


def declared_spellings(declared: Sequence[str]) -> dict[str, str]:
    """How to spell each value that a file declares: tidied, unless that would make two alike."""
    tidied = {value: tidy_value(value) for value in declared if value not in BLANKS}
    uses = Counter(tidied.values())
    return {value: new if uses[new] == 1 else value for value, new in tidied.items()}


def tidy_cells(cells: pa.Array, declared: Sequence[str] = ()) -> pa.Array:
    """`tidy_value` for a column. Declared values stay distinct."""
    values = pc.unique(cells)
    odd = values.filter(pc.match_substring_regex(values, _MAY_NEED_TIDYING)).to_pylist()
    spellings = {value: tidy_value(value) for value in odd}
    return respell(cells, spellings | declared_spellings(declared))


def blank_out(cells: pa.Array, marks: list[str]) -> pa.Array:
    """The cells, null where they are one of `marks`."""
    return pc.if_else(among(cells, marks), pa.scalar(None, cells.type), cells)


def categories(cells: pa.Array, declared: Sequence[str] = ()) -> pa.Array:
    """The values of a text feature, null where missing. A declared "NA" is a value."""
    missing = [mark for mark in MISSING_TEXT if mark in BLANKS or mark not in declared]
    return blank_out(tidy_cells(cells, declared), missing)


def as_written(cells: pa.Array) -> pd.Series:
    """The text in the file, missing only where a cell is empty."""
    return as_series(blank_out(cells, [""]))


def as_series(cells: pa.Array) -> pd.Series:
    return pd.Series(cells, dtype="str")
