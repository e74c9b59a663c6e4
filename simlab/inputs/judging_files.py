"""Answers as a table that people can read and write, and back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.reading.formats.recognition import read_columns
from simlab.datasets.reading.formats.source import load
from simlab.datasets.reading.overrides import Options, reporting
from simlab.datasets.reading.words import fold, tidy
from simlab.datasets.spreadsheets import to_csv, unguard
from simlab.datasets.table import Table
from simlab.inputs.judging import Answer, Kind
from simlab.phrases import count, listing, name_all

COLUMNS = ("case", "judgement", "other", "than")
WORDS: dict[Kind, str] = {
    "triplet": "more like",
    "unsure": "can't tell",
    "similar": "similar",
    "dissimilar": "not similar",
}
_LESS_LIKE = ("less like", "less similar", "farther from", "further from")
_SPELLINGS: dict[Kind, tuple[str, ...]] = {
    "triplet": ("more like", "more similar", "closer", "nearer", *_LESS_LIKE),
    "unsure": ("can't tell", "cant tell", "cannot tell", "unsure"),
    "similar": ("similar", "like", "alike"),
    "dissimilar": ("not similar", "dissimilar", "unlike", "not like", "not alike"),
}
_ROW = re.compile(r"(?:row ?)?(\d+)(?:[.,]0*)?(?: ?#([0-9a-f]{8}))?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0*)?")
MOST_LISTED = 5


class UnknownCases(ValueError):
    """Some lines name a case that the table lacks or has twice. The other lines can be read."""


def to_bytes(table: Table, answers: Sequence[Answer]) -> bytes:
    """A CSV file with a line for each answer."""
    cases, lines = _Cases(table), []
    for answer in answers:
        first, second, *third = map(cases.name, answer.rows)
        lines.append([first, WORDS[answer.kind], second, *(third or [""])])
    return to_csv(pd.DataFrame(lines, columns=COLUMNS, dtype="str"))


def read(
    table: Table, source: Any, name: str | None, *, skip_unknown: bool = False
) -> tuple[list[Answer], list[str]]:
    """The answers in a file, and notes on it."""
    lines, notes = _read_lines(source)
    cases, answers, problems = _Cases(table), [], []
    for where, (first, words, second, third) in lines:
        kind, names = _statement(where, words, [first, second, third])
        try:
            rows = tuple(cases.find(each) for each in names)
        except UnknownCases as error:
            problems.append(f"On {where}, {error}")
            continue
        if len(set(rows)) < len(rows):
            raise ValueError(f"A judgement compares different cases, but {where} names one twice.")
        answers.append(Answer(kind, rows, "import"))
    if problems:
        listed = " ".join(problems[:MOST_LISTED])
        if len(problems) > MOST_LISTED:
            listed += f" The same goes for {count(len(problems) - MOST_LISTED, 'more line')}."
        if not skip_unknown:
            raise UnknownCases(f"No answer was imported. {listed}")
        notes.append(f"Skipped {count(len(problems), 'line')}. {listed}")
    if cases.moved:
        notes.append(
            f"Found {count(len(cases.moved), 'case')} by their values, at other row numbers than "
            "the file gives."
        )
    if cases.unchecked:
        notes.append(
            f"Took {count(len(cases.unchecked), 'case')} by row number alone, counting from 1 "
            "below the header. They are the right ones only if the table has not been sorted since."
        )
    return answers, notes


def _read_lines(source: Any) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Each line's place and its cells, in the order of the `COLUMNS`, and any warnings."""
    with reporting() as report:
        found = read_columns(load(source), Options(expected=COLUMNS), report)
    columns = {fold(column.name): column.text.to_pylist() for column in found.columns}
    if lacking := [name for name in COLUMNS[:3] if name not in columns]:
        raise ValueError(
            f"A file of answers has the columns {name_all(COLUMNS)}, as in “A, more like, B, C”. "
            f"This one lacks {name_all(lacking)}."
        )
    cells = [columns.get(name, [""] * len(found.lines)) for name in COLUMNS]
    lines = [(found.where(row), list(line)) for row, line in enumerate(zip(*cells, strict=True))]
    return [line for line in lines if any(line[1])], report.warnings


def _statement(where: str, words: str, names: list[str]) -> tuple[Kind, list[str]]:
    """A line's kind of answer, and its cases in the order of an answer's rows."""
    said = re.sub(r"^(is|are) | to$", "", tidy(words).casefold().replace("’", "'"))
    kinds = [kind for kind, spellings in _SPELLINGS.items() if said in spellings]
    if not kinds:
        raise ValueError(
            f"On {where}, the judgement is {repr(words) if words else 'empty'}. It must be "
            f"{listing(f'“{each}”' for each in ['less like', *WORDS.values()])}."
        )
    kind, (first, second, third) = kinds[0], names
    if kind in ("similar", "dissimilar"):
        if third or not (first and second):
            raise ValueError(f"On {where}, “{words}” needs two cases, in 'case' and 'other' only.")
        return kind, [first, second]
    if not all(names):
        raise ValueError(f"On {where}, “{words}” needs three cases, in 'case', 'other' and 'than'.")
    return kind, [first, third, second] if said in _LESS_LIKE else names


class _Cases:
    """Names the rows of a table so that they can be found again, even in another order.

    A row goes by its id. One with no id of its own goes by its number and a code for its values.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        #: The rows that were found at another number, and those that had no code to check.
        self.moved: set[int] = set()
        self.unchecked: set[int] = set()
        self._indexes: dict[tuple[str, Any], dict[str, list[int]]] = {}

    def name(self, row: int) -> str:
        if self._id_columns:
            name = self._table.ids[self._id_columns[0]].iloc[row]
            if pd.notna(name) and self._with_id(str(name)) == [row]:
                return str(name)
        return f"row {row + 1} #{self._codes[row]:08x}"

    def find(self, cell: str) -> int:
        rows = self._with_id(cell) or self._with_id(unguard(cell))
        if len(rows) > 1:
            raise UnknownCases(
                f"'{cell}' is the id of rows {listing(row + 1 for row in rows)}. Name one of them, "
                f"as in 'row {rows[0] + 1}'."
            )
        if rows:
            return rows[0]
        numbered = _ROW.fullmatch(tidy(cell))
        if not numbered or (self._id_columns and cell[0].isdigit()):
            if self._id_columns:
                raise UnknownCases(f"no case has the id '{cell}'.")
            raise UnknownCases(
                f"'{cell}' is no row number. This table has no ids, so name a case as in 'row 7'."
            )
        row = int(numbered[1]) - 1
        if numbered[2]:
            return self._with_code(cell, row, int(numbered[2], 16))
        if not 0 <= row < len(self._table):
            raise UnknownCases(f"'{cell}' is not among the rows 1 to {len(self._table):,}.")
        self.unchecked.add(row)
        return row

    def _with_code(self, cell: str, row: int, code: int) -> int:
        """Of rows with equal values any will do, but two that were apart must not become one."""
        rows = np.flatnonzero(self._codes == code).tolist()
        if row in rows:
            return row
        if not rows:
            raise UnknownCases(
                f"no row has the values that '{cell}' had. If they were corrected and the row is "
                "still there, remove the code after the number."
            )
        self.moved.add(rows[0])
        return rows[0]

    def _with_id(self, name: str) -> list[int]:
        """The rows with an id as it is written, or else as a spreadsheet may respell it."""
        for spell in (str, _loosely):
            for column in self._id_columns:
                if rows := self._index(column, spell).get(spell(name)):
                    return rows
        return []

    def _index(self, column: str, spell: Any) -> dict[str, list[int]]:
        if (column, spell) not in self._indexes:
            index = self._indexes[column, spell] = defaultdict(list)
            for row, name in self._table.ids[column].dropna().items():
                index[spell(str(name))].append(row)
        return self._indexes[column, spell]

    @cached_property
    def _id_columns(self) -> list[str]:
        """The one that tells most rows apart comes first."""
        ids = self._table.ids
        return sorted(ids.columns, key=lambda column: -ids[column].nunique())

    @cached_property
    def _codes(self) -> np.ndarray:
        """A number for each row's values, whatever the order of the rows and of the columns."""
        codes = np.zeros(len(self._table), dtype=np.uint64)
        for _, column in self._table.features.items():
            codes += pd.util.hash_pandas_object(column, index=False).to_numpy()
        return codes >> np.uint64(32)


def _loosely(name: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else fold(tidy(name))
