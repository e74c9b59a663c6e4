"""The history says truly how each set differs from the current one."""

import pytest

from simlab import Study
from tests.helpers import pick_per_class
from tests.ui.visiting import visit


@pytest.fixture
def study(wine):
    study = Study(wine)
    study.set_training(epochs=1)
    return study


def first_against_now(study):
    return tuple(study.advice.history().loc[1, ["more", "fewer", "moved"]])


def test_ideal_cases_are_told_apart_by_their_values_and_not_their_ids(study):
    pick_per_class(study)
    point = study.add_case({"alcohol": 14}, "cultivar_1")
    study.advice.score()
    study.change_case(point, {"alcohol": 12})
    assert first_against_now(study) == (1, 1, 1)
    study.unpick([point])
    assert study.add_case({"alcohol": 14}, "cultivar_2") == point
    assert first_against_now(study) == (1, 1, 0)
    assert study.add_case({"alcohol": 14}, "cultivar_1") != point
    study.unpick([point])
    assert first_against_now(study) == (0, 0, 0)


def test_generated_sets_share_their_ids_but_not_their_points(study):
    study.generate("gaussian", alpha=0.1)
    study.advice.score()
    study.unpick([-1])
    assert first_against_now(study) == (1, 0, 0)
    study.generate("gaussian", alpha=0.5)
    assert first_against_now(study) == (78, 78, 0)


@pytest.mark.slow
def test_the_page_names_a_moved_ideal_case(study):
    pick_per_class(study)
    point = study.add_case({"alcohol": 14}, "cultivar_1")
    study.advice.score()
    study.change_case(point, {"alcohol": 12})
    study.preview.refresh().wait()
    app = visit("references", study)
    app.session_state["tables"] = "History"
    words = app.run().dataframe[0].value["compared with the current set"].tolist()
    assert words == ["the current set", "1 ideal case with other values"]
