"""Moving picks, ideal cases, labels, answers and weights from earlier tables to a new one.

Each piece of work is in one place: in the table in use, or set aside with the last table that it
fitted. Whatever is set aside is tried again with every new table.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import isclose
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.number_labels import outcome_text
from simlab.datasets.table import Table
from simlab.inputs.judging import Judging
from simlab.inputs.reference_set import ReferenceSet
from simlab.phrases import count, listing, name_all
from simlab.study.tables.judging import JudgingMove, joined, judging_contents
from simlab.study.tables.row_matching import Match
from simlab.study.tables.summary import Carryover

PICK, IDEAL_CASE, LABEL = "reference case", "ideal case", "corrected label"
GIVEN_LABEL = "given label"  # for a row that had none in its file
NOUNS = {"class": "class", "ordered": "grade", "number": "outcome", "none": "class"}
NOT_FOUND = "no row of this table has the same values, or nearly so"


@dataclass(frozen=True, eq=False)
class Work:
    """What an expert has done on one table, whose row positions it refers to."""

    references: ReferenceSet = field(default_factory=ReferenceSet)
    corrections: dict[int, Any] = field(default_factory=dict)
    judging: Judging = field(default_factory=Judging)

    def __bool__(self) -> bool:
        return bool(len(self.references) or self.corrections or not self.judging.is_blank)

    def joined(self, other: "Work") -> "Work":
        """With other work on the same table, which gives way where the two differ."""
        return Work(
            self.references.joined(other.references),
            other.corrections | self.corrections,
            joined(self.judging, other.judging),
        )


class Carrier:
    """Gathers the work that fits a table, and writes a note on what does not fit.

    ``any_row`` says that a pick needs no label, as a landmark does not.

    Attributes
    ----------
    learned : list of tuple
        The rows of each judgement that was taken, and that named only training rows before.
    """

    def __init__(self, table: Table, any_row: bool) -> None:
        self.table, self._any_row = table, any_row
        self.work = Work()
        self.learned: list[tuple[int, ...]] = []
        self.carryover = Carryover()

    def take(
        self, old: Table, work: Work, same_rows: bool, train: np.ndarray, *, was_in_use: bool
    ) -> Work:
        """Take on what fits of an earlier table's work, and return the rest.

        ``train`` are that table's training rows. Only the work that ``was_in_use`` until now is
        news when it does not fit.
        """
        match = Match(old, self.table, same_rows)
        if not match.is_same_table:
            if was_in_use and (contents := _contents(work, old)):
                self.carryover.left_behind.append(
                    f"Set aside {contents}, as this is another table. They return with "
                    f"{old.name}, or with a corrected copy of it."
                )
            return work
        move = _Move(match, work, self.work.corrections, self._any_row)
        self.work = self.work.joined(move.taken)
        self.learned += move.judging.judged_within(train)
        if contents := _contents(move.taken, self.table):
            self.carryover.followed.append(f"Kept {contents} from {old.name}.")
            self.carryover.followed.extend(move.remarks())
        if was_in_use and move.labels_in_file:
            self.carryover.followed.append(
                f"The file itself now has {move.labels_in_file:,} of the labels that you gave."
            )
        if was_in_use:
            self.carryover.left_behind.extend(move.reasons())
        return move.rest


class _Move:
    """One table's work, divided into what is ``taken`` to a version of it and the ``rest``."""

    def __init__(self, match: Match, work: Work, settled: dict[int, Any], any_row: bool) -> None:
        self._match, references = match, work.references
        self._noun = NOUNS[match.new.outcome]
        # The names of the cases that stay behind, by their kind and the reason.
        self._left: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._places = match.rows({*references.rows, *work.corrections})
        self._relabelled: list[str] = []
        self.labels_in_file = 0
        corrections = self._corrections(work.corrections)
        labels = corrections | settled
        has_outcome = match.new.has_outcome or len({*match.new.classes, *labels.values()}) > 1
        self._set_waits = len(references) > 0 and not has_outcome
        if self._set_waits:
            moved, left = ReferenceSet(), references
        else:
            moved, left = self._references(references, labels, any_row)
        self.judging = JudgingMove(match, work.judging)
        self.taken = Work(moved, corrections, self.judging.taken)
        self.rest = Work(
            left,
            {
                row: label
                for row, label in work.corrections.items()
                if self._places.get(row) not in corrections
            },
            self.judging.rest,
        )

    def reasons(self) -> list[str]:
        reasons = [
            f"Set aside {count(len(names), kind)} ({listing(names)}): {reason}."
            for (kind, reason), names in self._left.items()
        ]
        if self._set_waits:
            reasons.append("Set aside the reference set: this table has no outcome.")
        return reasons + self.judging.reasons()

    def remarks(self) -> list[str]:
        if not self._relabelled:
            return []
        return [
            f"The new file gives another {self._noun} to "
            f"{count(len(self._relabelled), 'picked row')}: {listing(self._relabelled)}."
        ]

    def _references(
        self, references: ReferenceSet, corrections: dict[int, Any], any_row: bool
    ) -> tuple[ReferenceSet, ReferenceSet]:
        """The part of a set that follows, and the part that does not."""
        rows = self._rows(references, corrections, any_row)
        points = self._points(references)
        lost = {*references.chosen_rows, *references.own_points} - {*rows, *points}
        moved = references.without(set(references.own_points) & lost).moved(rows)
        if references.recipe and references.recipe.picks_rows and not references.intact:
            moved = moved.as_picked()  # generating it again would undo the edits
        return self._renamed(moved), references.without(set(references.ids) - lost).as_picked()

    def _leave(self, kind: str, row: int, reason: str) -> None:
        self._left[kind, reason].append(str(self._match.old.case_names[row]))

    def _label_changed(self, row: int) -> bool:
        """Whether the new table gives a row a label that the old one did not."""
        match = self._match
        before, after = match.old.labels.iloc[row], match.new.labels.iloc[self._places[row]]
        return not pd.isna(after) and (pd.isna(before) or not _same(match.label(before), after))

    def _corrections(self, corrections: dict[int, Any]) -> dict[int, Any]:
        match, taken = self._match, {}
        sizes = match.new.labels.value_counts().to_dict()
        for row, label in corrections.items():
            kind = GIVEN_LABEL if pd.isna(match.old.labels.iloc[row]) else LABEL
            if not match.same_class_column:
                self._leave(kind, row, self._why_not(label))
                continue
            if row not in self._places:
                self._leave(kind, row, NOT_FOUND)
                continue
            in_file = match.new.labels.iloc[self._places[row]]
            if (new_label := match.label(label)) is None:
                self._leave(kind, row, self._why_not(label))
            elif pd.isna(in_file):
                taken[self._places[row]] = new_label
            elif _same(new_label, in_file) and kind == GIVEN_LABEL:
                self.labels_in_file += 1
            elif _same(new_label, in_file):
                self._leave(kind, row, "the file has this label itself")
            elif self._label_changed(row):
                self._leave(
                    kind, row, f"the file's own label has changed, to '{outcome_text(in_file)}'"
                )
            elif match.new.classes and sizes[in_file] == 1:
                self._leave(kind, row, f"the class {name_all([in_file])} would have no row left")
            else:
                taken[self._places[row]] = new_label
                sizes[in_file] -= 1
        return taken

    def _why_not(self, label: Any) -> str:
        """Why a label means nothing in the new table."""
        if not self._match.same_class_column:
            if not self._match.new.has_outcome:
                return "this table has no outcome"
            return f"another column is the {self._noun}"
        if self._match.new.outcome != "number":
            return f"there is no {self._noun} '{outcome_text(label)}'"
        if self._match.old.outcome == "number":
            return "the outcome seems to be in other units"
        return "the outcome is now a number"

    def _rows(
        self, references: ReferenceSet, corrections: dict[int, Any], any_row: bool
    ) -> dict[int, int]:
        """The new position of each row of the set that can be a reference there."""
        match, chosen, rows = self._match, set(references.chosen_rows), {}
        for row in sorted(references.rows):
            place = self._places.get(row)
            if place is None:
                reason = NOT_FOUND
            elif pd.isna(match.new.labels.iloc[place]) and not (any_row or place in corrections):
                reason = "a row with no label cannot be a reference case"
            else:
                rows[row] = place
                if row in chosen and match.same_class_column and self._label_changed(row):
                    self._relabelled.append(str(match.new.case_names[place]))
                continue
            if row in chosen:
                self._leave(PICK, row, reason)
        return rows

    def _points(self, references: ReferenceSet) -> list[int]:
        """The ideal cases whose outcome is still there."""
        kept = []
        for point in references.own_points:
            label = references.point_labels[point]
            if self._match.label(label) is not None:
                kept.append(point)
                continue
            reason = f"there is no such {self._noun}"
            if self._match.new.outcome == "number":
                reason = self._why_not(label)
            self._left[IDEAL_CASE, reason].append(f"'{outcome_text(label)}'")
        return kept

    def _renamed(self, references: ReferenceSet) -> ReferenceSet:
        """The set's points under the new names of their columns and classes."""
        renamed = {old: new for old, new in self._match.columns.items() if old != new}

        def new_name(encoded: str) -> str:
            for old, new in renamed.items():
                if encoded == old or encoded.startswith(f"{old}="):
                    return new + encoded.removeprefix(old)
            return encoded

        points = references.points.rename(columns=new_name)
        labels = [
            old if (new := self._match.label(old)) is None else new
            for old in references.point_labels
        ]
        return replace(
            references,
            points=points.loc[:, ~points.columns.duplicated()],
            point_labels=pd.Series(labels, points.index, dtype=object),
        )


def _same(label: Any, other: Any) -> bool:
    """Whether two labels are equal. Saving a file again may round a number's last digits."""
    if isinstance(label, float) and isinstance(other, float):
        return isclose(label, other, rel_tol=1e-9)
    return bool(label == other)


def _contents(work: Work, table: Table) -> str:
    references, parts = work.references, []
    if references.recipe:
        parts.append("the generated set")
    picks = len(set(references.chosen_rows) - references.generated)
    given = int(table.labels.iloc[list(work.corrections)].isna().sum())
    for kind, number in (
        (PICK, picks),
        (IDEAL_CASE, len(references.own_points)),
        (LABEL, len(work.corrections) - given),
        (GIVEN_LABEL, given),
    ):
        if number:
            parts.append(count(number, kind))
    return listing(parts + judging_contents(work.judging), most=8)
