"""A server's exercises, each found only by one of its two links or through a student's copy."""

import hashlib
import re
import secrets
import shutil
from contextlib import suppress
from weakref import WeakValueDictionary

from simlab import archive
from simlab.datasets.catalogue import catalogue
from simlab.exercises import records
from simlab.exercises.exercise import BRIEF, STUDENTS, Exercise, add_saved, checked_brief
from simlab.exercises.hiding import as_set, without_test_rows
from simlab.study.storage.locks import Locks
from simlab.study.store import KEY, Store, StoredStudy
from simlab.study.study import Study

EXERCISE_KEY = re.compile(r"[0-9a-f]{12}")  # short enough to be typed from a projector


class Classroom:
    """The exercises that are saved beside a store's studies.

    Examples
    --------
    >>> from simlab import load_dataset
    >>> classroom = Classroom(Store(getfixture("tmp_path")))
    >>> exercise = classroom.create(Study(load_dataset("wine")), "Wine", "Pick six cases.")
    >>> len(exercise.study.table), len(classroom.join(exercise).study.table)
    (178, 142)
    """

    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self._folder = self.store.folder.with_name("exercises")
        self._copies = self._folder / "copies"  # for each student's study, its exercise's key
        self._locks = Locks(self.store.folder.with_name("locks"))
        self._open: WeakValueDictionary[str, Exercise] = WeakValueDictionary()

    def create(
        self, study: Study, title: str, instructions: str = "", *, with_references: bool = True
    ) -> Exercise:
        """Set a study, as it now stands and less its runs, as an exercise."""
        title, instructions = checked_brief(title, instructions)
        if problem := obstacle(study):
            raise ValueError(problem)
        inputs = as_set(study.inputs, with_references=with_references)
        without_test_rows(inputs)  # so that a study that students could not open is refused now
        teacher_key = secrets.token_hex(16)
        key = _exercise_key(teacher_key)
        kept = add_saved(self.store, Study.of(inputs))
        for folder in (self._folder, self._copies, self._folder / key):
            folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / key / STUDENTS).mkdir()
        brief = records.Brief(title, instructions, teacher_key, kept.key)
        records.write(self._folder / key / BRIEF, brief)
        return self._exercise(key)

    def find(self, key: str) -> Exercise | None:
        """The exercise that a students' link names."""
        if EXERCISE_KEY.fullmatch(key) and (self._folder / key / BRIEF).is_file():
            return self._exercise(key)
        return None

    def of_teacher(self, teacher_key: str) -> Exercise | None:
        """The exercise that a teacher's link names."""
        exercise = self.find(_exercise_key(teacher_key)) if KEY.fullmatch(teacher_key) else None
        if exercise and secrets.compare_digest(exercise.brief.teacher_key, teacher_key):
            return exercise
        return None

    def of_study(self, key: str) -> Exercise | None:
        """The exercise that the study with this key is a student's copy of."""
        if KEY.fullmatch(key):
            with suppress(FileNotFoundError):
                return self.find((self._copies / key).read_text())
        return None

    def join(self, exercise: Exercise) -> StoredStudy:
        """A new student's copy, already on disk."""
        kept = add_saved(self.store, Study.of(exercise.start))
        exercise.enrol(kept.key)
        archive.write_atomically(self._copies / kept.key, exercise.key.encode())
        return kept

    def delete(self, exercise: Exercise) -> None:
        """Remove an exercise and its hand-ins. The students' copies stay, as ordinary studies."""
        for key in exercise.delete():
            (self._copies / key).unlink(missing_ok=True)
        shutil.rmtree(exercise.folder)

    def listing(self) -> list[Exercise]:
        """Every exercise. This is for the machine's owner: no page may call it."""
        return [self._exercise(path.parent.name) for path in self._folder.glob(f"*/{BRIEF}")]

    def _exercise(self, key: str) -> Exercise:
        """One object for as long as anyone holds it, so that the copies share a table in memory."""
        return self._open.setdefault(key, Exercise(self._folder / key, self.store, self._locks))


def obstacle(study: Study) -> str | None:
    """Why a study cannot be set as an exercise, if it cannot."""
    if not study.inputs.data.source.has_outcome:
        return (
            "An exercise scores each hand-in on hidden test rows, so its table needs a column to "
            "predict. This one has none."
        )
    if not len(study.split.test):
        return "An exercise scores each hand-in on hidden test rows, and this study has none."
    return None


def cautions(study: Study) -> list[str]:
    """What a teacher should know before setting this study."""
    found = list(study.inputs.data.split_notices)
    table = study.table
    if not table.reading and any(entry.title == table.name for entry in catalogue().values()):
        found.append(
            f"{table.name} is a built-in dataset, so a student could look up its test rows in "
            "another study. For marked work, upload a table of your own."
        )
    if not len(study.split.validation):
        found.append(
            "This study has no validation rows, so students can score their work only on the "
            "training rows or by cross-validation."
        )
    return found


def _exercise_key(teacher_key: str) -> str:
    """The students' key follows from the teacher's, and not the other way round."""
    return hashlib.sha256(teacher_key.encode()).hexdigest()[:12]
