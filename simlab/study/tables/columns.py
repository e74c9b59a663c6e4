"""Finding a table's columns again in another version of it, and comparing their cells."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.reading.words import fold
from simlab.datasets.table import Table

MOST_DECIMALS = 10
SAMPLE_ROWS = 2000
MOST_RENAMED = 50  # unpaired columns on each side whose cells are compared, every one with each
RENAMED_OVERLAP = 0.8


class PairedCells(NamedTuple):
    """Two versions of a column as whole numbers, which are equal where the cells are."""

    old: np.ndarray
    new: np.ndarray

    @property
    def overlap(self) -> float:
        """The share of the shorter version's cells that can be paired with an equal cell."""
        size = max(self.old.max(), self.new.max()) + 1
        old, new = (np.bincount(codes, minlength=size) for codes in self)
        return float(np.minimum(old, new).sum() / min(len(self.old), len(self.new)))


def all_columns(table: Table) -> dict[str, pd.Series]:
    """The ids, the features and, if any row has a label, the class, by name."""
    columns = {**dict(table.ids.items()), **dict(table.features.items())}
    if table.labels.notna().any():
        columns[class_name(table)] = table.labels
    return columns


def class_name(table: Table) -> str:
    return "" if table.labels.name is None else str(table.labels.name)


def match_names(old: Iterable[str], new: Iterable[str]) -> dict[str, str]:
    """The new name of each column whose name is the same, or the same but for case and spacing."""
    old, present = list(old), set(new)
    pairs = {name: name for name in old if name in present}
    unpaired = {fold(name): name for name in sorted(present - set(pairs))}
    for name in old:
        if name not in pairs and fold(name) in unpaired:
            pairs[name] = unpaired.pop(fold(name))
    return pairs


def match_columns(old: Table, new: Table) -> dict[str, str]:
    """The new name of each column, found by its name or, if it was renamed, by its cells."""
    pairs = match_names(column_names(old), column_names(new))
    taken = set(pairs.values())
    before = {name: cells for name, cells in all_columns(old).items() if name not in pairs}
    after = {name: cells for name, cells in all_columns(new).items() if name not in taken}
    if not before or not after or max(len(before), len(after)) > MOST_RENAMED:
        return pairs
    overlaps = pd.DataFrame(
        [
            [compare(one[:SAMPLE_ROWS], other[:SAMPLE_ROWS]).overlap for other in after.values()]
            for one in before.values()
        ],
        list(before),
        list(after),
    )
    for name, overlap in overlaps.iterrows():
        best = overlap.idxmax()
        if overlap[best] >= RENAMED_OVERLAP and overlaps[best].idxmax() == name:
            pairs[str(name)] = best
    return pairs


def column_names(table: Table) -> list[str]:
    """Every column's name, with those that the reader was told to ignore."""
    ignored = table.reading.roles if table.reading else {}
    return list(dict.fromkeys([*all_columns(table), *ignored]))


def share_most_columns(old: Table, new: Table, pairs: dict[str, str]) -> bool:
    """Whether over half of the narrower table's columns are in the other."""
    return 2 * len(pairs) > min(len(column_names(old)), len(column_names(new)))


def compare(old: pd.Series, new: pd.Series) -> PairedCells:
    """Numbers are compared at the coarser of the two precisions, and text without its case.

    A mistyped number makes a whole column text, so a cell that reads as a number counts as one.
    """
    old_codes, old_numbers, old_texts = _distinct(old)
    new_codes, new_numbers, new_texts = _distinct(new)
    decimals = min(_decimals(old_numbers), _decimals(new_numbers))
    numbers = np.concatenate([old_numbers, new_numbers])
    if decimals < MOST_DECIMALS:
        numbers = numbers.round(decimals)
    else:
        # A spreadsheet keeps 15 digits, and a CSV file up to 17.
        fraction, exponent = np.frexp(numbers)
        numbers = np.ldexp(fraction.round(MOST_DECIMALS), exponent)
    number_codes = pd.factorize(numbers)[0]
    text_codes = pd.factorize(np.concatenate([old_texts, new_texts]))[0] + len(numbers)
    codes = pd.factorize(np.where(number_codes >= 0, number_codes, text_codes))[0]
    return PairedCells(codes[old_codes], codes[len(old_numbers) + new_codes])


def _distinct(column: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's place among the distinct values, and those values as numbers and as text."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    if column.dtype.kind in "fiu":
        numbers = pd.Series(found).to_numpy(dtype=float, na_value=np.nan)
        return codes, numbers, np.full(len(found), "", dtype=object)
    texts = pd.Series(found).astype("str").fillna("").str.strip().str.casefold()
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(
        dtype=float, na_value=np.nan, copy=True
    )
    numbers[np.abs(numbers) >= 2**53] = np.nan  # a long id would lose its last digits
    return codes, numbers, texts.to_numpy(dtype=object)


def _decimals(numbers: np.ndarray) -> int:
    """How many decimals the numbers were written with, up to `MOST_DECIMALS`."""
    known = numbers[np.isfinite(numbers)]
    for decimals in range(MOST_DECIMALS):
        if np.allclose(known.round(decimals), known, rtol=1e-13, atol=0):
            return decimals if len(known) else MOST_DECIMALS
    return MOST_DECIMALS
