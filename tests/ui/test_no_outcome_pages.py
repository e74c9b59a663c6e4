"""The steps' pages on a table with no outcome, with few labels, and with judgements."""

import pytest

from simlab import Study, Table
from tests.study.test_given_labels import WINE, labelled, trees
from tests.ui.visiting import go, said, study_of, upload, visit
from tests.ui.visiting import labelled as widget

pytestmark = pytest.mark.slow


def downloads(app):
    return [button.proto.label for button in app.get("download_button")]


def test_a_guessed_outcome_is_given_up_in_one_step_and_can_be_chosen_again():
    app = upload(visit("data"), "trees.csv", trees(wood=["oak", "elm"] * 15))
    widget(app.button, "There is no outcome").click().run()
    assert list(study_of(app).table.features) == ["height", "girth", "wood"]
    assert "This table has no outcome" in said(app.markdown)
    assert not app.slider
    assert not app.warning
    assert not app.error
    widget(app.selectbox, "Column to predict").set_value("wood").run()
    assert study_of(app).table.classes == ["elm", "oak"]
    widget(app.selectbox, "Column to predict").select_index(0).run()
    assert not study_of(app).table.has_outcome
    widget(app.selectbox, "wood").set_value("class").run()
    assert study_of(app).table.classes == ["elm", "oak"]


def test_each_page_says_what_it_needs_and_earlier_runs_stay_readable():
    app = visit("data", Study(Table(WINE.features)))
    for page in ("references", "train", "results", "convergence", "predict", "compare", "export"):
        assert "needs an outcome" in said(go(app, page).info)
        assert not app.error
    assert "Taught model" in downloads(app)

    study = Study(WINE)
    study.train("knn").wait()
    study.compare(["euclidean"], folds=2, classifiers=["knn"], case_bases=["training"]).wait()
    study.set_table(WINE.with_outcome("none"))
    app = visit("results", study)
    for page in ("results", "train", "compare", "predict", "export"):
        assert "was made: the data" in said(go(app, page).info)
        assert not app.error


def test_a_run_on_given_labels_says_why_it_has_no_score_and_offers_folds():
    study = labelled()
    study.train("knn").wait()
    app = visit("train", study)
    assert "gives a model but no score" in said(app.caption)
    assert "Predicted:" in said(go(app, "predict").subheader)
    assert "no test score" in said(go(app, "results").info)
    widget(app.button, "Cross-validate with 5 folds").click().run()
    assert study.runs[-1].wait().evaluation.estimate().rows == 20


def test_train_and_results_say_what_is_taken_of_the_judgements():
    study = Study(WINE)
    train, test = study.split.train, study.split.test
    study.judge(train[0], train[1], train[-1])
    study.judge(test[0], train[1], train[-1])
    study.set_weights({"hue": 3}, fixed=True)
    app = visit("train", study)
    assert "learn from your 2 judgements and 1 column weight, except for 1" in said(app.caption)
    widget(app.number_input, "Weight of the judgements").set_value(2.0).run()
    assert study.judging.judgement_weight == 2
    study.train(epochs=2).wait()
    widget(app.selectbox, "Learner").set_value("lmnn").run()
    assert "LMNN takes no judgements" in said(app.caption)
    assert "'hue' fixed at 3" in said(go(app, "results").caption)
    settings = app.dataframe[-1].value.set_index("setting")["value"]
    assert settings["Judgements used"] == "1 of 2"
    assert {"Taught model", "Judgements"} <= set(downloads(go(app, "export")))
