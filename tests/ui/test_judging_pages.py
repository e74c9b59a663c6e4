"""The Questions and Column weights pages."""

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table
from simlab.ui.judging.question import apply_press, stamp
from tests.ui.visiting import labelled, said, study_of, upload, visit

pytestmark = pytest.mark.app


def press(study, action):
    return {"action": action, "stamp": stamp(study, study.question())}


def card(app):
    app.session_state["effect-of-weights"].wait()
    cards = [each.proto.body for each in app.run().get("html")]
    return next(body for body in cards if 'class="simlab-effect"' in body)


def test_a_press_counts_only_for_the_screen_that_it_was_made_on(wine):
    study = Study(wine)
    case, left, right = study.question()
    first = press(study, "right")
    assert [apply_press(study, first), apply_press(study, first)] == [True, False]
    assert [answer.rows for answer in study.judging.answers] == [(case, right, left)]
    undo = press(study, "undo")
    assert apply_press(study, press(study, "unsure"))
    assert not apply_press(study, undo)
    assert [answer.kind for answer in study.judging.answers] == ["triplet", "unsure"]


@pytest.mark.parametrize("rows", [2, 3])
def test_a_table_with_no_question_left_still_has_its_page(rows):
    study = Study(Table(pd.DataFrame({"size": [1.0, 2.0, 4.0][:rows]})))
    for _ in range(3 if rows == 3 else 0):
        study.judge(*study.question())
    app = visit("judge", study)
    assert not app.error
    assert "no outcome" in said(app.markdown)


def test_a_file_of_answers_is_imported_or_explained_beside_its_box(wine):
    source = Study(wine)
    for _ in range(3):
        source.judge(*source.question())
    app = upload(visit("judge"), "shopping.csv", b"fruit,price\napple,3\n")
    assert app.error
    assert not study_of(app).judging.answers
    upload(app, "answers.csv", source.export_answers())
    assert "Imported 3 judgements" in said(app.info)
    assert app.dataframe[0].value["No."].tolist() == [3, 2, 1]
    labelled(app.number_input, "Weight of the judgements").set_value(2.5).run()
    assert study_of(app).judging.judgement_weight == 2.5


def test_contradictions_are_flagged_and_can_be_listed_alone(wine):
    study = Study(wine)
    a, b, c = study.question()
    study.judge(a, b, c)
    study.judge(a, c, b)
    study.judge(*study.split.test[:3])
    app = visit("judge", study)
    assert app.dataframe[0].value["Flag"].tolist() == ["held out", *["⚑ contradicts"] * 2]
    labelled(app.toggle, "Only those that contradict the rest (2)").set_value(True).run()
    assert app.dataframe[0].value["No."].tolist() == [2, 1]


def test_a_weight_is_said_in_words_or_figures_and_can_be_fixed(wine):
    study = Study(wine)
    study.set_training(learner="lmnn")
    app = visit("weights", study)
    labelled(app.segmented_control, "How much hue matters").set_value(4.0).run()
    labelled(app.number_input, "Weight of ash").set_value(2.5).run()
    labelled(app.toggle, "Fix the weight of hue").set_value(True).run()
    assert (study.judging.column_weights, study.judging.fixed_weights) == ({"ash": 2.5}, {"hue": 4})
    assert labelled(app.number_input, "Weight of hue").value == 4
    assert labelled(app.segmented_control, "How much ash matters").value is None
    assert study.weights_effect().figures in card(app)
    assert "stand-in" in card(app)


def test_hundreds_of_columns_are_paged_found_and_set_together():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 200))).add_prefix("gene ")
    study = Study(Table(features))
    app = visit("weights", study)
    assert len(app.number_input) == 15
    labelled(app.button, "Next").click().run()
    labelled(app.number_input, "Weight of gene 19").set_value(3).run()
    labelled(app.text_input, "Find a column").set_value("GENE 19").run()
    assert len(app.number_input) == 11
    labelled(app.button, "Does not matter").click().run()
    assert study.judging.weights == {"gene 19": 3} | {f"gene 19{i}": 0 for i in range(10)}
