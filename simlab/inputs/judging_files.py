"""Answers as a table that people can read and write, and back."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simlab.datasets.reading.formats.recognition import read_columns
from simlab.datasets.reading.overrides import Options, reporting
from simlab.datasets.reading.words import fold, tidy
from simlab.datasets.spreadsheets import to_csv
from simlab.datasets.table import Table
from simlab.inputs.judging import Answer, Kind
from simlab.inputs.judging_names import CaseNames, UnknownCases
from simlab.phrases import count, listing, name_all

__all__ = ["UnknownCases", "read", "to_bytes"]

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
#: Other names that a column may have. A file of triplets alone needs no column of judgements.
_HEADINGS = {"judgment": "judgement", "anchor": "case", "nearer": "other", "farther": "than"}
MOST_LISTED = 5


def to_bytes(table: Table, answers: Sequence[Answer]) -> bytes:
    """A CSV file with a line for each answer."""
    cases, lines = CaseNames(table), []
    for answer in answers:
        first, second, *third = map(cases.name, answer.rows)
        lines.append([first, WORDS[answer.kind], second, *(third or [""])])
    return to_csv(pd.DataFrame(lines, columns=COLUMNS, dtype="str"))


def read(
    table: Table, source: Any, *, skip_unknown: bool = False
) -> tuple[list[Answer], list[str]]:
    """The answers in a file, and notes on it."""
    lines, notes = _read_lines(source)
    cases = CaseNames(table, [cell for _, cells in lines for cell in cells])
    answers, problems = [], []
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
            raise UnknownCases(f"No judgement was imported. {listed}")
        notes.append(f"Skipped {count(len(problems), 'line')}. {listed}")
    return answers, notes + cases.notes()


def _read_lines(source: Any) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Each line's place and its cells, in the order of the `COLUMNS`, and notes on the file."""
    # The reader's guesses at units and totals would drop good lines, since any text can be an id.
    options = Options(expected=(*COLUMNS, *_HEADINGS), every_row=True)
    with reporting() as report:
        found = read_columns(source, options, report)
    given = {fold(column.name): column.text.to_pylist() for column in found.columns}
    columns = {_heading(name): cells for name, cells in given.items()} | given
    if "nearer" in given and "judgement" not in columns:
        columns["judgement"] = [WORDS["triplet"] if cell else "" for cell in given["nearer"]]
    if lacking := [name for name in COLUMNS[:3] if name not in columns]:
        raise ValueError(
            f"A file of judgements has the columns {name_all(COLUMNS)}, as in “A, more like, B, "
            f"C”. This one lacks {name_all(lacking)}."
        )
    cells = [columns.get(name, [""] * len(found.lines)) for name in COLUMNS]
    lines, remarks = [], []
    for row, line in enumerate(zip(*cells, strict=True)):
        if (_heading(line[0]), _heading(line[2])) == ("case", "other"):
            continue  # the header again, where two files were joined
        if any(line[1:]):
            lines.append((found.where(row), list(line)))
        elif line[0]:
            remarks.append(found.where(row))
    notes = list(report.warnings)
    if remarks:
        notes.append(f"Left out {listing(remarks)}, with no judgement.")
    return lines, notes


def _heading(text: str) -> str:
    return _HEADINGS.get(fold(text), fold(text))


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
