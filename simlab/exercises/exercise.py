"""One exercise: its brief, its students' copies, and their hand-ins.

Nothing is kept only in memory, so a restart loses nothing and any process can serve any visitor.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from simlab.archive import SavedFileError
from simlab.exercises import marking, records
from simlab.exercises.hiding import with_test_rows, without_test_rows
from simlab.exercises.records import Brief, HandIn, Student
from simlab.inputs.inputs import Inputs
from simlab.study.storage.locks import Locks
from simlab.study.store import Store, StoredStudy
from simlab.study.study import Study

BRIEF = "exercise.json"
STUDENTS = "students"
MAX_NAME, MAX_TITLE, MAX_INSTRUCTIONS = 60, 100, 10_000
CLOSED = "The test rows have been revealed, so this hand-in can no longer be replaced."


class Exercise:
    """Get one from a `Classroom`. A change that fails raises a `ValueError` and changes nothing.

    Attributes
    ----------
    key : str
        What the students' link carries. It gives a new copy, and nothing else.
    """

    def __init__(self, folder: Path, store: Store, locks: Locks) -> None:
        self.key, self.folder = folder.name, folder
        self._store, self._locks = store, locks

    # What the teacher has set

    @property
    def brief(self) -> Brief:
        return records.read_brief(self.folder / BRIEF)

    @cached_property
    def study(self) -> Study:
        """The study that was set, with its test rows. It is for the teacher's eyes."""
        return self._stored(self.brief.study, "The exercise's table").study

    @cached_property
    def start(self) -> Inputs:
        """What each student starts from. It has no test rows."""
        return without_test_rows(self.study.inputs)

    def rewrite(self, title: str, instructions: str) -> None:
        title, instructions = checked_brief(title, instructions)
        self._change_brief(title=title, instructions=instructions)

    def hide_names(self, hidden: bool) -> None:
        self._change_brief(names_hidden=hidden)

    def reveal(self) -> None:
        """Let each student see the test rows and their own test score. Hand-ins become final."""
        self._change_brief(revealed=True)

    # A student's steps. Each takes the key of their study.

    def enrol(self, study: str) -> Student:
        with self._changing():
            student = Student(study, 1 + len(self._paths()))
            self._write(student)
        return student

    def student(self, study: str) -> Student:
        """A student's record, with the scores of their hand-in once its run has ended."""
        return self._marked(self._read(study))

    def name_of(self, study: str) -> str:
        """What a student is called. Unlike `student`, this does no work on their hand-in."""
        return self._read(study).title()

    def rename(self, study: str, name: str) -> None:
        name = _one_line(name, MAX_NAME, "A name")
        with self._changing():
            student = self._read(study)
            if student.name and student.hand_in and self.brief.revealed:
                raise ValueError("This hand-in is final, so its name can no longer be changed.")
            self._write(replace(student, name=name))

    def hand_in(self, kept: StoredStudy) -> None:
        """Hand in a student's picks and settings, in the place of any earlier hand-in.

        They are saved with the whole table, as a study of their own, which then trains.
        """
        self._store.refresh(kept)  # the latest picks may have been made through another process
        study = Study.of(self._as_handed_in(kept.study.inputs))
        if obstacle := study.inputs.obstacle():
            raise ValueError(obstacle)
        copy = add_saved(self._store, study)
        try:
            study.train()
            with self._changing():
                student, late = self._read(kept.key), self.brief.revealed
                if late and student.hand_in:
                    raise ValueError(CLOSED)
                hand_in = marking.new_hand_in(study.inputs, copy.key, late)
                self._write(replace(student, hand_in=hand_in))
        except ValueError:
            self._store.delete(copy)
            raise
        if student.hand_in:
            self._delete_study(student.hand_in.study)

    def changes_since_hand_in(self, kept: StoredStudy) -> list[str]:
        """What a student has changed since they handed in, in words."""
        if (hand_in := self._read(kept.key).hand_in) is None:
            return []
        now = self._as_handed_in(kept.study.inputs)
        then = self._stored(hand_in.study, "The hand-in").study.inputs
        changes = now.changes_since(then, compared=True) + now.changes_since(then)
        return list(dict.fromkeys(changes))

    def revealed_copy(self, kept: StoredStudy) -> Study:
        """A student's present work as an ordinary study, with the test rows."""
        if not self.brief.revealed:
            raise ValueError("The teacher has not revealed the test rows yet.")
        return Study.of(self._as_handed_in(kept.study.inputs))

    # The teacher's view

    def students(self) -> list[Student]:
        """Everyone who has opened the link, in order of arrival, but for the `unreadable`."""
        return sorted(map(self._marked, self._readable()), key=lambda student: student.number)

    def unreadable(self) -> int:
        """How many students' records are damaged. Their files are left as they are."""
        return len(self._paths()) - len(self._readable())

    def table(self, names_hidden: bool = False) -> pd.DataFrame:
        """A line for each hand-in: its reference set, its scores and the baselines'."""
        return marking.class_table(self.students(), self.study.inputs, names_hidden)

    def open_hand_in(self, hand_in: HandIn) -> Study:
        """A copy of a hand-in with its run. Nothing that is done to it is saved."""
        return Study.load(self._stored(hand_in.study, "This hand-in").study.to_bytes())

    def delete_hand_in(self, study: str) -> None:
        """Remove the hand-in of the student with this study, who can then hand in again."""
        with self._changing():
            student = self._read(study)
            self._write(replace(student, hand_in=None))
        if student.hand_in:
            self._delete_study(student.hand_in.study)

    def own_studies(self) -> list[str]:
        """The keys of the studies that have the test rows: the hand-ins', and the one set."""
        handed_in = [student.hand_in.study for student in self._readable() if student.hand_in]
        return [*handed_in, self.brief.study]

    def delete(self) -> list[str]:
        """Remove the exercise and its hand-ins. Returns the keys of the students' copies."""
        with self._changing():
            studies, paths = self.own_studies(), self._paths()
            (self.folder / BRIEF).unlink()  # first, so that a kill leaves no half of an exercise
        for key in studies:
            self._delete_study(key)
        return [path.stem for path in paths]

    def _as_handed_in(self, inputs: Inputs) -> Inputs:
        if inputs.data.source.fingerprint != self.start.data.source.fingerprint:
            raise ValueError(
                "This study is no longer on the exercise's table, so it cannot be handed in. "
                "Open the exercise link again for a new copy."
            )
        return with_test_rows(inputs, self.study.inputs.data)

    def _marked(self, student: Student) -> Student:
        """The record, brought up to date with the run of its hand-in."""
        hand_in = student.hand_in
        if hand_in is None or not hand_in.waiting:
            return student
        try:
            marked = self._after_training(hand_in)
        except ValueError as error:  # it is not recorded, since the next attempt may succeed
            if (latest := self._read(student.study)).hand_in != hand_in:
                return latest
            return replace(student, hand_in=replace(hand_in, failure=str(error)))
        if marked.waiting:
            return student
        with self._changing():
            student = self._read(student.study)
            if student.hand_in == hand_in:  # it may have been replaced meanwhile
                student = replace(student, hand_in=marked)
                self._write(student)
        return student

    def _after_training(self, hand_in: HandIn) -> HandIn:
        """With its scores, if its run has ended. A run that a restart cut short carries on."""
        kept = self._stored(hand_in.study, "This hand-in")
        run = kept.study.runs[-1] if kept.study.runs else kept.study.train()
        if run.status == "paused":
            run.resume()
        if run.status in ("running", "paused"):
            return hand_in
        if run.evaluation is None:
            return replace(hand_in, failure=run.message or "Its run was stopped.")
        self._store.save(kept)
        if kept.problem:  # scores that are recorded must have a saved run behind them
            return hand_in
        return replace(hand_in, scores=marking.scores_of(run, self.study.inputs.headline.name))

    def _stored(self, key: str, what: str) -> StoredStudy:
        if (kept := self._store.get(key)) is None:
            raise ValueError(f"{what} is missing from the server's disk.")
        return kept

    def _delete_study(self, key: str) -> None:
        with suppress(SavedFileError):  # a damaged study is left for the machine's owner
            if kept := self._store.get(key):
                self._store.delete(kept)

    def _change_brief(self, **changes: Any) -> None:
        with self._changing():
            records.write(self.folder / BRIEF, replace(self.brief, **changes))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._locks.hold(f"exercise-{self.key[:2]}"):
            if not (self.folder / BRIEF).is_file():
                raise ValueError("The teacher has deleted this exercise.")
            yield

    def _paths(self) -> list[Path]:
        return list((self.folder / STUDENTS).glob("*.json"))

    def _readable(self) -> list[Student]:
        students = []
        for path in self._paths():
            with suppress(SavedFileError):
                students.append(records.read_student(path))
        return students

    def _read(self, study: str) -> Student:
        return records.read_student(self.folder / STUDENTS / f"{study}.json")

    def _write(self, student: Student) -> None:
        records.write(self.folder / STUDENTS / f"{student.study}.json", student)


def add_saved(store: Store, study: Study) -> StoredStudy:
    """Put a study in the store and on its disk, or say why that cannot be done."""
    kept = store.add(study)
    store.save(kept)
    if problem := kept.problem:
        store.delete(kept)
        raise ValueError(f"The server could not save this. {problem}")
    return kept


def checked_brief(title: str, instructions: str) -> tuple[str, str]:
    title = _one_line(title, MAX_TITLE, "A title")
    if not title:
        raise ValueError("An exercise needs a title.")
    if len(instructions) > MAX_INSTRUCTIONS:
        raise ValueError(f"The instructions can have at most {MAX_INSTRUCTIONS:,} characters.")
    return title, instructions.strip()


def _one_line(text: str, most: int, what: str) -> str:
    text = " ".join(text.split())
    if len(text) > most:
        raise ValueError(f"{what} can have at most {most} characters.")
    return text
