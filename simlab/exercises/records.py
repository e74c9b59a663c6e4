"""What is saved of an exercise besides its studies. docs/files.md describes these JSON files."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from simlab import archive

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Brief:
    """What the teacher has set. ``study`` is the key of the study with the test rows."""

    title: str
    instructions: str
    teacher_key: str
    study: str
    revealed: bool = False
    names_hidden: bool = False


@dataclass(frozen=True)
class Scores:
    """A hand-in's scores, all of the exercise's headline score. None is one that it cannot have.

    Attributes
    ----------
    validation, test : float or None
    low, high : float or None
        The 95% interval of the test score.
    baselines : dict
        The test scores of the other methods, by the keys of `Evaluation.methods`.
    """

    validation: float | None
    test: float | None
    low: float | None
    high: float | None
    baselines: dict[str, float | None]


@dataclass(frozen=True)
class HandIn:
    """What the teacher's table needs of a hand-in, so that it need not open thirty studies.

    Attributes
    ----------
    study : str
        The key of the study that holds the work and its run. It is never sent to a browser.
    time : str
        In ISO 8601, with the server's offset from UTC.
    late : bool
        Whether the test rows had been revealed.
    learner, references : str
        The titles of the learner and of the reference set that it uses, if it uses one.
    rows : list of int
        The rows of the reference set, by their positions in the whole table.
    ideal_cases : list of dict
        The encoded values of each point that the student typed or placed.
    scores : Scores or None
        None until its run has finished.
    failure : str
        Why its run failed, if it did.
    """

    study: str
    time: str
    late: bool
    learner: str
    references: str
    rows: list[int]
    ideal_cases: list[dict[str, float]] = field(default_factory=list)
    scores: Scores | None = None
    failure: str = ""

    @property
    def waiting(self) -> bool:
        """Whether its run has yet to end."""
        return self.scores is None and not self.failure


@dataclass(frozen=True)
class Student:
    """One copy of an exercise, by its study's key. Numbers count from 1 in order of arrival."""

    study: str
    number: int
    name: str = ""
    hand_in: HandIn | None = None

    def title(self, names_hidden: bool = False) -> str:
        """The display name, or "Student 7" if there is none or names are hidden."""
        return self.name if self.name and not names_hidden else f"Student {self.number}"


def write(path: Path, record: Brief | Student) -> None:
    tree = {"format": "simlab exercise", "version": FORMAT_VERSION, **asdict(record)}
    try:
        archive.write_atomically(path, json.dumps(tree, allow_nan=False).encode())
    except OSError as error:
        raise ValueError(f"The server could not save this: {error.strerror}.") from error


def read_brief(path: Path) -> Brief:
    with archive.opening("exercise"):
        return Brief(**_read(path))


def read_student(path: Path) -> Student:
    with archive.opening("exercise"):
        tree = _read(path)
        if hand_in := tree["hand_in"]:
            scores = hand_in["scores"] and Scores(**hand_in["scores"])
            tree["hand_in"] = HandIn(**hand_in | {"scores": scores})
        return Student(**tree)


def _read(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
    except OSError as error:  # its message names the file, and a file's name can be a study's key
        reason = f"A file of this exercise cannot be read: {error.strerror}."
        raise archive.SavedFileError(reason) from error
    archive.check_format({archive.MANIFEST: content}, "exercise", FORMAT_VERSION)
    tree = json.loads(content)
    del tree["format"], tree["version"]
    return tree
