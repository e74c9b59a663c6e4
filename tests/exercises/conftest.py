import pytest

from simlab.exercises.classroom import Classroom
from tests.exercises.telltale import telltale_study


@pytest.fixture
def classroom():
    return Classroom()


@pytest.fixture
def exercise(classroom):
    return classroom.create(telltale_study(), "Trees", "Pick two trees of each kind.")
