"""A study's inputs for a new table, with all the earlier work that fits it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simlab.datasets.splits import Split
from simlab.datasets.table import Table
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.settings import Setup, Upload
from simlab.inputs.suiting import suited_setup
from simlab.study.tables.carrying import Carrier, Work
from simlab.study.tables.earlier import KnownTable
from simlab.study.tables.judged_rows import keep_judged_rows
from simlab.study.tables.row_matching import Match
from simlab.study.tables.summary import Carryover


class Move(NamedTuple):
    """The new inputs, the work set aside by its table's fingerprint, and what to tell the user."""

    inputs: Inputs
    aside: dict[str, Work]
    carryover: Carryover


def move_work(
    inputs: Inputs,
    known: list[KnownTable],
    aside: dict[str, Work],
    table: Table,
    upload: Upload | None,
) -> Move:
    """Leave the last of the ``known`` tables, which the ``inputs`` are of, for a new one."""
    leaving, any_row = known[-1], inputs.training.picks_landmarks
    carrier, aside = Carrier(table, any_row), dict(aside)
    rest = Work(inputs.references, inputs.data.corrections, inputs.judging)
    if rest:
        same_rows = _same_rows(leaving, table, upload)
        rest = carrier.take(leaving.table, rest, same_rows, leaving.split.train, was_in_use=True)
    if leaving.origin == (upload or table.fingerprint):
        carrier.carryover.followed.clear()  # no news, when only the reading has changed

    latest = {each.table.fingerprint: each for each in known}
    for each in reversed(known):
        key = each.table.fingerprint
        if latest[key] is each and aside.get(key):
            same_rows = _same_rows(each, table, upload)
            aside[key] = carrier.take(
                each.table, aside[key], same_rows, each.split.train, was_in_use=False
            )
    if table.fingerprint not in latest and aside.get(table.fingerprint):
        # Formats 1 and 2 kept the work without its table.
        key = table.fingerprint
        aside[key] = carrier.take(table, aside[key], True, np.arange(0), was_in_use=False)
    before = aside.get(leaving.table.fingerprint, Work())
    aside[leaving.table.fingerprint] = rest.joined(before)

    work = carrier.work
    pinned = work.references.chosen_rows
    trained = [*pinned, *work.corrections]
    setup, notes = _split_alike(inputs.data.setup, known, table, upload, trained)
    carrier.carryover.left_behind.extend(notes)
    split = _earlier_split(latest.get(table.fingerprint), table, setup, trained)
    data = Prepared.of(table, setup, pinned, split, work.corrections)
    data, notes = keep_judged_rows(data, pinned, carrier.learned)
    carrier.carryover.left_behind.extend(notes)
    references = data.carry_over(work.references, any_row)
    moved = replace(inputs, data=data, references=references, judging=work.judging)
    return Move(moved, aside, carrier.carryover)


def _same_rows(known: KnownTable, table: Table, upload: Upload | None) -> bool:
    """Whether a table is a known one, or the same rows of the same file in other roles."""
    old = known.table
    if old.fingerprint == table.fingerprint:
        return True
    if upload is None or upload is not known.upload or len(old) != len(table):
        return False
    return not (old.reading and table.reading) or (
        old.reading.sheets_read == table.reading.sheets_read
    )


def _split_alike(
    setup: Setup, known: list[KnownTable], table: Table, upload: Upload | None, pinned: list[int]
) -> tuple[Setup, list[str]]:
    """The setup with the group or time of the table's latest version, or else the one in use."""
    split_by = {each.setup.group or each.setup.time for each in known} - {None}
    if not split_by:
        return setup, []
    for each in reversed(known):
        if split_by.isdisjoint(each.table.column_names) and split_by & {*table.column_names}:
            continue  # that version lacked the column, so it was not split by row by choice
        match = Match(each.table, table, _same_rows(each, table, upload))
        if match.is_same_table:
            group, time = (
                name and match.columns.get(name, name)
                for name in (each.setup.group, each.setup.time)
            )
            return suited_setup(table, replace(setup, group=group, time=time), pinned)
    if (setup.group or setup.time) in table.column_names:
        return suited_setup(table, setup, pinned)
    return replace(setup, group=None, time=None), []


def _earlier_split(
    known: KnownTable | None, table: Table, setup: Setup, pinned: list[int]
) -> Split | None:
    """The split that a table had, if it still serves. Its runs then stay up to date."""
    if known is None or replace(known.setup, scaling=setup.scaling) != setup:
        return None
    # An ignored column is no part of the fingerprint, and may have been corrected.
    if (column := setup.group or setup.time) and not known.table.column(column).equals(
        table.column(column)
    ):
        return None
    return known.split if np.isin(pinned, known.split.train).all() else None
