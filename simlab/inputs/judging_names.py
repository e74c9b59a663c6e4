"""Naming a table's rows in a file, so that they can be found again in any order."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.datasets.reading.words import fold, tidy
from simlab.datasets.spreadsheets import unguard
from simlab.datasets.table import Table
from simlab.phrases import count, listing

_ROW = re.compile(r"(?:row ?)?([0-9]+)(?:[.,]0*)?(?: ?#([0-9a-f]{8}))?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:[.,]0*)?")

Spelling = Callable[[str], str]


class UnknownCases(ValueError):
    """Some lines name a case that the table lacks or has twice. The other lines can be read."""


class CaseNames:
    """A row goes by its id or, if it has none of its own, by its number and a code for its values.

    ``cells`` are all the names in a file that is being read.
    """

    def __init__(self, table: Table, cells: Iterable[str] = ()) -> None:
        self._table, self._cells = table, cells
        self._indexes: dict[tuple[str, Spelling], dict[str, list[int]]] = {}
        self._moved: dict[tuple[int, int], int] = {}
        self._unchecked: set[int] = set()

    def name(self, row: int) -> str:
        if self._id_columns:
            column = self._id_columns[0]
            name = self._table.ids[column].iloc[row]
            if pd.notna(name) and self._index(column, _loosely).get(_loosely(str(name))) == [row]:
                return str(name)
        return f"row {row + 1} #{self._codes[row]:08x}"

    def find(self, cell: str) -> int:
        """The row that a cell names. If there is none, the error's message ends a sentence."""
        rows = self._with_id(unguard(cell)) or self._with_id(cell)
        if len(rows) > 1:
            raise UnknownCases(
                f"'{cell}' is the id of rows {listing(row + 1 for row in rows)}. Name one of them, "
                f"as in 'row {rows[0] + 1}'."
            )
        if rows:
            return rows[0]
        numbered = _ROW.fullmatch(tidy(cell))
        if self._id_columns and (not numbered or cell[0].isdigit()):
            raise UnknownCases(f"no case has the id '{cell}'.")
        if not numbered:
            raise UnknownCases(
                f"'{cell}' is not a row number. This table has no ids, so name a case as in 'row "
                "7'."
            )
        row = int(numbered[1]) - 1
        if numbered[2]:
            return self._with_code(cell, row, int(numbered[2], 16))
        if not 0 <= row < len(self._table):
            raise UnknownCases(f"'{cell}' is not among the rows 1 to {len(self._table):,}.")
        self._unchecked.add(row)
        return row

    def notes(self) -> list[str]:
        """Sentences on the rows that were found elsewhere, or taken on trust."""
        notes = []
        if self._moved:
            notes.append(
                f"Found {count(len(self._moved), 'case')} by matching values, because the row "
                "numbers in the file no longer fit."
            )
        if self._unchecked:
            notes.append(
                f"Took {count(len(self._unchecked), 'case')} by row number alone, counting from 1 "
                "below the header. That is right only if the table has not been sorted since."
            )
        return notes

    # By id

    def _with_id(self, name: str) -> list[int]:
        """The rows with an id as it is written, or else as a spreadsheet may respell it."""
        for column in self._id_columns:
            for spell in (str, _loosely):
                if rows := self._index(column, spell).get(spell(name)):
                    return rows
        return []

    def _index(self, column: str, spell: Spelling) -> dict[str, list[int]]:
        if (column, spell) not in self._indexes:
            index = self._indexes[column, spell] = defaultdict(list)
            for row, name in self._table.ids[column].dropna().items():
                if spelled := spell(str(name)):
                    index[spelled].append(row)
        return self._indexes[column, spell]

    @cached_property
    def _id_columns(self) -> list[str]:
        """The one that tells most rows apart comes first."""
        ids = self._table.ids
        return sorted(ids.columns, key=lambda column: -ids[column].nunique())

    # By values

    def _with_code(self, cell: str, row: int, code: int) -> int:
        """Of rows with equal values any will do, but two that were apart must not become one."""
        if 0 <= row < len(self._codes) and self._codes[row] == code:
            return row
        if (row, code) not in self._moved:
            twins = np.flatnonzero(self._codes == code).tolist()
            taken = set(self._moved.values())
            free = [twin for twin in twins if twin not in taken and (twin, code) not in self._coded]
            if not free:
                raise UnknownCases(
                    f"no row has the values that '{cell}' had. If they were corrected and the row "
                    "has kept its number, remove the code after that number."
                )
            self._moved[row, code] = free[0]
        return self._moved[row, code]

    @cached_property
    def _coded(self) -> set[tuple[int, int]]:
        """The rows that the file names with a code, and those codes."""
        found = (_ROW.fullmatch(tidy(cell)) for cell in self._cells)
        return {(int(each[1]) - 1, int(each[2], 16)) for each in found if each and each[2]}

    @cached_property
    def _codes(self) -> np.ndarray:
        """A code for each row's features or, if the file's codes fit them better, for others.

        When the file was written the outcome may have been a feature, and any one feature may have
        been the outcome, or absent.
        """
        features, wanted = self._table.features, [code for _, code in self._coded]
        total = np.sum([_hashes(column) for _, column in features.items()], axis=0)

        def fit(hashes: np.ndarray) -> int:
            return int(np.isin(wanted, hashes >> 32).sum())

        best = total
        if fit(best) < len(wanted):
            for whole in (total, total + _hashes(self._table.labels)):
                best = max(best, whole, key=fit)
                for _, column in features.items():
                    best = max(best, whole - _hashes(column), key=fit)
        return best >> 32


def _hashes(column: pd.Series) -> np.ndarray:
    """A number for each cell and its column's name. Those of a row's cells are added up."""
    if pd.api.types.is_numeric_dtype(column):  # saving a file again may round the last digits
        mantissas, exponents = np.frexp(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)
        cells = pd.DataFrame({"digits": mantissas.astype(np.float32), "power": exponents})
        cells = cells.fillna(np.inf)
    else:
        cells = column.astype("str").fillna("").to_frame()
    hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy()
    return pd.util.hash_array(hashes ^ np.uint64(zlib.crc32(fold(str(column.name)).encode())))


def _loosely(name: str) -> str:
    name = tidy(name)
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else fold(name)
