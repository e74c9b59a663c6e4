"""An exercise as format 1 saved it. The fixture is a whole store, and is never rewritten."""

import shutil

import pytest

from simlab.exercises.classroom import Classroom
from tests.exercises.telltale import scored
from tests.helpers import ROOT, pick_per_class

TEACHER_KEY = "a5850838f3e37c6f8bf7f34e1b40435d"


def test_it_opens_whole_and_takes_more_hand_ins(home):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "exercise_format1.zip", home)
    classroom = Classroom()
    exercise = classroom.of_teacher(TEACHER_KEY)
    brief, (first, second) = exercise.brief, exercise.students()
    assert (brief.title, brief.instructions) == ("Trees", "Pick two trees\nof each kind.")
    assert (brief.revealed, brief.names_hidden) == (False, True)
    assert classroom.find("0cc79e5cb919") is classroom.of_study(second.study) is exercise
    assert (first.name, len(first.hand_in.rows), len(first.hand_in.ideal_cases)) == ("Zoë", 6, 1)
    assert first.hand_in.scores.test == pytest.approx(6 / 9)
    assert exercise.open_hand_in(first.hand_in).runs[0].evaluation.accuracy == pytest.approx(6 / 9)

    kept = classroom.store.get(second.study)
    pick_per_class(kept.study, 1)
    exercise.hand_in(kept)
    assert scored(exercise, 2)["name"].tolist() == ["Zoë", "Student 2"]
