"""Searching a study's table: finding a row to start from, and what comes of feedback on matches."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Answer
from simlab.model.search import CaseIndex
from simlab.phrases import listing

FOLLOWED = 500  # a match that falls farther than this is no longer followed
SHORTFALL = (
    "A judgement changes the column weights, which all the cases share. One judgement moves them "
    "only a little, and no weights can favour a case that differs more in every column."
)


def find_rows(ids: pd.DataFrame, text: str, most: int = 50) -> list[int]:
    """The rows with a text as an id, then as their number from 1, then within an id.

    >>> ids = pd.DataFrame({"id": ["A-12", "2", "b-7", "B"]})
    >>> find_rows(ids, "b"), find_rows(ids, "row 1"), find_rows(ids, "2")
    ([3, 2], [0], [1, 0])
    """
    text = text.strip().lower()
    columns = [cells.astype("str").str.lower() for _, cells in ids.items()]
    found = [np.flatnonzero(cells == text)[:most] for cells in columns]
    if number := re.fullmatch(r"(?:row\s*)?([0-9]{1,12})", text.replace(",", "")):
        found.append(np.array([int(number[1]) - 1]))
    found += [np.flatnonzero(cells.str.contains(text, regex=False))[:most] for cells in columns]
    rows = dict.fromkeys(int(row) for each in found for row in each if 0 <= row < len(ids))
    return list(rows)[:most]


def judgements_on(inputs: Inputs, row: int) -> list[Answer]:
    """What has been said about which cases are like a row, the latest first."""
    return [
        answer
        for answer in reversed(inputs.judging.answers)
        if answer.kind != "unsure" and row in answer.rows[: 1 if answer.kind == "triplet" else 2]
    ]


def held_out_notice(inputs: Inputs, rows: Sequence[int]) -> str:
    """Why training leaves out a judgement on some rows; empty if it does not."""
    data = inputs.data
    held = [data.table.case_names[row] for row in rows if row not in data.split.train]
    if not held:
        return ""
    return (
        f"{listing(held)} {'is' if len(held) == 1 else 'are'} held out to test the models, so "
        "training on this split leaves this judgement out. The taught metric still uses it."
    )


def ranks_of(
    index: CaseIndex, row: int, cases: Sequence[int], must_match: Sequence[str] = ()
) -> list[int]:
    """The ranks of some of an index's rows among the matches of another, up to `FOLLOWED` + 1."""
    found = index.search(index.rows.iloc[[row]], FOLLOWED, must_match, exclude=[row])
    ranks = dict(zip(found.positions.tolist(), found.ranks.tolist(), strict=True))
    return [ranks.get(case, FOLLOWED + 1) for case in cases]


def feedback_effect(answer: Answer, names: Any, before: Sequence[int], after: Sequence[int]) -> str:
    """How feedback has moved its match, and why if that falls short of what was said.

    The ranks are those of the answer's rows, less the query.

    >>> names = ["query", "Ada", "Bo"]
    >>> feedback_effect(Answer("dissimilar", (0, 1)), names, [2], [7])
    'Ada moved from place 2 to place 7.'
    >>> feedback_effect(Answer("triplet", (0, 1, 2)), names, [4, 1], [3, 1]).split(". ")[:2]
    ['Ada moved from place 4 to place 3', 'It is still below Bo']
    """
    was, now = before[0], after[0]
    name = names[answer.rows[1]]
    sentence = f"{name} moved from {_place(was)} to {_place(now)}."
    if was == now:
        sentence = f"{name} stays in {_place(now)}."
    if answer.kind == "triplet":
        if now < after[1]:
            return sentence
        return f"{sentence} It is still below {names[answer.rows[2]]}. {SHORTFALL}"
    as_said = now > was if answer.kind == "dissimilar" else now < was or now == 1
    return sentence if as_said else f"{sentence} {SHORTFALL}"


def _place(rank: int) -> str:
    return f"place {rank}" if rank <= FOLLOWED else f"a place past {FOLLOWED}"
