"""The teacher's page and the students', without a browser."""

import json

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from simlab import Model, Study, Table, XCoSiL
from simlab.cli import app as cli
from simlab.ui import session
from simlab.ui.navigation import PAGES, TEACHING
from tests.exercises.telltale import scored, telltale_study
from tests.helpers import ROOT, pick_per_class
from tests.ui.visiting import go, labelled, said, study_of, upload, visit


def follow(page, **query):
    """Open a link in a new browser."""
    app = AppTest.from_string("from simlab.ui.shell import main; main()", default_timeout=120)
    app.run().switch_page(str(ROOT / "pages" / f"{page}.py"))
    del app.session_state["kept"]
    app.query_params = query
    assert not app.run().exception
    return app


def join(exercise):
    app = follow("exercise", join=exercise.key)
    return labelled(app.button, "Start a new copy").click().run()


def teachers_page(exercise, **query):
    return follow("classroom", teacher=exercise.brief.teacher_key, **query)


def hand_in(exercise, name):
    app = join(exercise)
    study_of(app).pick(study_of(app).split.train[:12])
    study_of(app).set_training(epochs=2)
    labelled(app.run().text_input, "Your name").set_value(name)
    return labelled(app.button, "Hand in").click().run()


@pytest.fixture
def exercise():
    return session.classroom().create(telltale_study(), "Trees", "Pick well.")


def test_the_form_sets_the_study_as_it_stands(wine):
    study = Study(wine)
    pick_per_class(study)
    app = visit("classroom", study)
    assert "built-in dataset" in said(app.warning)
    labelled(app.text_input, "Title").set_value(" ").run()
    labelled(app.text_area, "Instructions for the students").set_value("Six cases.").run()
    assert "needs a title" in said(labelled(app.button, "Create the exercise").click().run().error)
    labelled(app.text_input, "Title").set_value("Wines").run()
    app.toggle[0].set_value(False).run()
    labelled(app.button, "Create the exercise").click().run()
    (exercise,) = session.classroom().listing()
    assert (exercise.brief.title, exercise.brief.instructions) == ("Wines", "Six cases.")
    assert len(exercise.start.references) == 0
    assert list(app.query_params) == ["teacher"]
    assert app.code[0].value.endswith(f"exercise?join={exercise.key}")


def test_a_table_with_no_outcome_gets_a_reason_and_no_form(wine):
    app = visit("classroom", Study(Table(wine.features)))
    assert "needs a column to predict" in said(app.info)
    assert not app.text_area


@pytest.mark.parametrize("outcome", ["class", "ordered", "number"])
def test_a_student_can_use_every_page_and_is_scored_on_the_validation_rows(outcome):
    exercise = session.classroom().create(telltale_study(outcome), "Trees")
    app = hand_in(exercise, "Ada")
    assert "Handed in" in said(app.success)
    assert study_of(app).train().wait().status == "finished"
    for page in PAGES.keys() - {*TEACHING}:
        assert not go(app, page).error, page
    line, score = scored(exercise).iloc[0], exercise.study.inputs.headline
    for page in ("train", "results"):
        assert go(app, page).metric[0].value == score.text(line["validation"])
        assert "on the validation rows" in said(app.markdown)
        assert "none was held out" not in said(app.info)
    assert not teachers_page(exercise, student="1").error
    assert teachers_page(exercise, student="1").metric[0].value == score.text(line["test"])


def test_a_student_cannot_change_the_table_or_the_split(exercise):
    app = go(join(exercise), "data")
    assert [box.label for box in app.selectbox] == ["Scaling"]
    assert not app.slider
    assert not app.file_uploader
    assert not app.number_input
    assert "your own copy of an exercise" in said(go(app, "classroom").info)


def test_no_key_of_a_students_opens_the_teachers_page(exercise):
    own = hand_in(exercise, "Ada").session_state["kept"].key
    for key in (own, exercise.key, "", "x"):
        app = follow("classroom", teacher=key, student="1")
        assert "no exercise at this link" in said(app.error)
        assert not app.dataframe
        assert not app.code
    assert "no exercise at this link" in said(follow("exercise", join="0" * 12).error)
    assert len(exercise.students()) == 1


def test_a_student_sees_their_test_score_only_after_the_reveal(exercise):
    app = hand_in(exercise, "Ada")
    line = scored(exercise).iloc[0]
    assert not app.run().metric
    study_of(app).unpick(study_of(app).split.train[:1])
    assert "you have changed the reference set" in said(app.run().warning)
    labelled(teachers_page(exercise).button, "Reveal them now").click().run()
    assert app.run().metric[0].value == f"{line['test']:.1%}"
    assert not [button for button in app.button if button.label.startswith("Hand in")]


def test_hidden_names_stay_hidden_after_a_reload(exercise):
    hand_in(exercise, "Ada")
    scored(exercise)
    app = teachers_page(exercise)
    assert app.dataframe[0].value["name"].tolist() == ["Ada"]
    labelled(app.toggle, "Hide names").set_value(True).run()
    app = teachers_page(exercise)
    assert app.dataframe[0].value["name"].tolist() == ["Student 1"]
    assert app.selectbox[0].options == ["1. Student 1"]
    assert app.selectbox[0].set_value(1).run().title[0].value == "Student 1"


def test_students_get_new_instructions_and_keep_their_work_when_it_is_deleted(exercise):
    student, teacher = hand_in(exercise, "Ada"), teachers_page(exercise)
    teacher.text_area[0].set_value("Pick *fewer*.").run()
    assert student.run().text[0].value == "Pick *fewer*."
    labelled(teacher.button, "Delete it for good").click().run()
    assert "was deleted" in said(teacher.success)
    assert "open the exercise link" in said(student.run().info)
    assert len(study_of(go(student, "data")).references) == 12


def test_the_machines_owner_can_find_a_lost_teachers_link(exercise):
    own = hand_in(exercise, "Ada").session_state["kept"].key
    listed = json.loads(CliRunner().invoke(cli, ["studies", "--json"]).stdout)
    assert [study["key"] for study in listed["studies"]] == [own]
    assert listed["exercises"][0]["teacher_key"] == exercise.brief.teacher_key


def test_a_saved_study_opens_on_the_data_page(wine, orchard):
    first, saved = Study(wine), Study(orchard)
    pick_per_class(saved)
    app = upload(visit("data", first), "Orchard (1).SIMLAB", saved.to_bytes())
    assert "under a new link" in said(app.success)
    assert study_of(app).references.same_as(saved.references)
    assert first.table is wine

    opened = study_of(app)
    assert "cut short" in said(upload(app, "half.simlab", saved.to_bytes()[:500]).error)
    model = Model(XCoSiL(epochs=1)).fit(wine.features, wine.labels).to_bytes()
    assert "is a simlab model, not a simlab study" in said(upload(app, "a.model", model).error)
    assert study_of(app) is opened


def test_an_exercise_link_works_on_any_page(exercise):
    app = follow("data", join=exercise.key)
    assert app.header[0].value == "Trees"
    assert "kept" not in app.session_state


def test_the_menu_leads_a_teacher_back_to_their_exercise(exercise):
    join(exercise)
    app = go(teachers_page(exercise), "data")
    app.query_params = {}
    app.switch_page(str(ROOT / "pages" / "classroom.py")).run()
    assert app.title[0].value == "Trees"
    assert "not handed in: Student 1." in said(app.caption)
    assert list(app.query_params) == ["teacher"]
    labelled(app.button, "Set another exercise").click().run()
    assert labelled(app.button, "Create the exercise")


def test_the_form_names_the_learner_that_students_get():
    study = telltale_study()
    study.suggest_learners()
    assert study.inputs.training.title == "AutoMetric"
    app = visit("classroom", study)
    assert "XCoSiL with your settings" in said(app.markdown)
    labelled(app.button, "Create the exercise").click().run()
    assert session.classroom().listing()[0].start.training.title == "XCoSiL"


def test_a_student_is_told_of_a_missing_name_and_of_unused_picks(exercise):
    app = hand_in(exercise, "")
    assert "sees only “Student 1”" in said(app.warning)
    study_of(app).set_training(learner="knn")
    assert "does not use your reference cases" in said(app.run().warning)
    labelled(app.button, "Hand in again").click().run()
    assert scored(exercise)["reference set"].tolist() == ["12 cases, not used"]


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens_from_a_link_with_no_study(page):
    assert not follow(page).error
