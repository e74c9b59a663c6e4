"""All that a study holds and saves, and the discipline by which it changes."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from simlab.advice.records import Record
from simlab.background.jobs import Job
from simlab.background.run import Run
from simlab.heartbeat import beating
from simlab.inputs.edits import with_suggested_learner
from simlab.inputs.inputs import Inputs
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.suiting import with_suited_training
from simlab.study.tables.sources import Sources
from simlab.study.tables.summary import Carryover

UNDO_DEPTH = 100


class StudyState:
    """What saving and the store work on. `Study` adds what a user can do.

    Attributes
    ----------
    inputs : Inputs
    sources : Sources
    records : dict of str to Record
        What is remembered of the picking on each table, by its fingerprint.
    runs, jobs : list
        They are replaced, never changed in place, so another thread can read them.
    before_change, on_change : callable
        Called before every change, to take up what another process has saved, and after, to save.
    """

    def _begin(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.sources = Sources()
        self.records: dict[str, Record] = {}
        self.runs: list[Run] = []
        self.runs_started = 0
        self.jobs: list[Job] = []
        self.before_change: Callable[[], None] = lambda: None
        self.on_change: Callable[[], None] = lambda: None
        self.lock = threading.RLock()
        self._undo: deque[Inputs] = deque(maxlen=UNDO_DEPTH)

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        """A study with exactly these inputs, and no runs."""
        study = cls.__new__(cls)
        study._begin(inputs)
        return study

    @property
    def record(self) -> Record:
        return self.records.get(self.inputs.data.source.fingerprint, Record())

    def change_record(self, fingerprint: str, change: Callable[[Record], Record]) -> None:
        """Change the record of a table, which may no longer be the one in use."""
        with self.lock:
            old = self.records.get(fingerprint, Record())
            self.records = self.records | {fingerprint: (new := change(old))}
        if new is not old:
            with beating(None):  # saving holds locks, so it must neither wait nor be abandoned
                self.on_change()

    def replace_inputs(self, inputs: Inputs) -> None:
        """Take on other inputs, such as those that another process saved, past undoing."""
        self.inputs = inputs
        self._undo.clear()  # earlier sets may hold rows that are now held out

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> None:
        """Take back the last change to the reference set or to a label."""
        with self._changing():
            if self._undo:
                earlier = self._undo.pop()
                self._take_labels(
                    replace(self.inputs, data=earlier.data, references=earlier.references)
                )

    def add_run(self, run: Run) -> None:
        """Make a run this study's, so that its progress is saved with it."""
        run.on_change = lambda: self.on_change()
        run.siblings = lambda: self.runs
        self.runs = [*self.runs, run]
        self.runs_started = max(self.runs_started, run.number)

    def delete_run(self, run: Run) -> None:
        with self._changing():
            run.discard()
            self.runs = [other for other in self.runs if other is not run]

    def add_job(self, job: Job) -> None:
        job.on_change = lambda: self.on_change()
        self.jobs = [*self.jobs, job]

    def delete_job(self, job: Job) -> None:
        with self._changing():
            job.discard()
            self.jobs = [other for other in self.jobs if other is not job]

    def _take_labels(self, inputs: Inputs) -> None:
        """Take on inputs whose labels may hold other classes, which the settings must then suit."""
        old, new = self.inputs.data.table, inputs.data.table
        if (old.outcome, old.classes) != (new.outcome, new.classes):
            inputs, notes = with_suited_training(inputs)
            self._note_left_behind(notes)
        self.inputs = inputs

    def _note_left_behind(self, notes: list[str]) -> None:
        carryover = self.sources.carryover.joined(Carryover(left_behind=notes))
        self.sources = replace(self.sources, carryover=carryover)

    def _set_references(self, references: ReferenceSet) -> None:
        if not references.same_as(self.inputs.references):
            self._undo.append(self.inputs)
        self.inputs = replace(self.inputs, references=references)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.before_change()
        with self.lock:
            yield
            self.inputs = with_suggested_learner(self.inputs, self.sources.upload_in_use)
        self.on_change()
