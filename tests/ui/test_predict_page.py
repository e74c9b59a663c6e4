"""What the Predict page says of numbers, grades, decision rules, strange cases and refits."""

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table, load_dataset
from simlab.model.number_answers import estimate_case
from tests.ui.visiting import labelled, said, study_of, upload, visit


@pytest.fixture
def diabetes():
    return load_dataset("diabetes")


def table_with(app, column):
    return next(table.value for table in app.dataframe if column in table.value)


def test_the_chosen_level_reaches_the_typed_case_and_the_tables(diabetes):
    study = Study(diabetes)
    (model,) = study.train("knn").wait().models
    app = visit("predict", study)
    labelled(app.segmented_control, "Interval").set_value(0.5).run()
    typical = model.preprocessor_.encoded(pd.DataFrame([model.preprocessor_.fills]))
    assert estimate_case(model, typical, 0.5).headline in said(app.markdown)
    assert "50% interval" in said(app.markdown)
    tested = table_with(app, "interval low")[["interval low", "interval high"]]
    expected = model.predict_interval(diabetes.features.iloc[study.split.test], 0.5)
    np.testing.assert_allclose(tested, expected, atol=0.051)


def test_strange_rows_are_counted_and_can_be_shown_alone(diabetes):
    study = Study(diabetes)
    study.train("ridge").wait()
    new = diabetes.features.iloc[study.split.train[:6]].copy()
    new.iloc[3, 2] = 75
    app = upload(visit("predict", study), "new.csv", new.to_csv(index=False).encode())
    assert "1 of 6 rows is unlike anything seen" in said(app.warning)
    labelled(app.toggle, "Show only the 1 row unlike anything seen").set_value(True).run()
    assert table_with(app, "most unusual in")["most unusual in"].to_dict() == {4: new.columns[2]}
    labelled(app.number_input, new.columns[2]).set_value(75.0).run()
    assert f"differs most in {new.columns[2]} (75, against" in said(app.warning)


def test_grades_are_explained_as_text_after_a_refit_and_beside_the_picker(diabetes):
    grades = ["**low**", "<b>mid</b>", "$high$"]
    labels = pd.qcut(diabetes.labels, 3, labels=grades)
    study = Study(Table(diabetes.features, labels, outcome="ordered"))
    run = study.train(epochs=2).wait()
    (model,) = study.refit(run).wait().models
    app = visit("predict", study)
    assert said(app.info).count(model.held_out_score_.sentence) == 1
    assert "none is left to test it on" in said(app.info)
    assert set(table_with(app, "outcome")["outcome"]) <= set(grades)
    assert "reference cases" in said(app.markdown)
    written = " ".join(each.value for each in (*app.markdown, *app.caption, *app.subheader))
    assert not any(grade in written for grade in grades)

    app = visit("references", study)
    study_of(app).preview.refresh().wait()
    app.session_state["case"] = int(study.split.train[0])
    assert not app.run().exception
    assert "a mean of the possible grades" in said(app.markdown)


def test_the_page_says_when_the_rule_decided():
    rng = np.random.default_rng(0)
    ill = np.arange(400) % 4 == 0
    study = Study(Table(pd.DataFrame({"marker": rng.normal(ill)}), np.where(ill, "ill", "well")))
    (model,) = study.train("logistic", threshold=0.05).wait().models
    app = visit("predict", study)
    assert "Predicted: ill" in said(app.subheader)
    assert "The decision rule chose 'ill'" in said(app.info)
    assert model.decision_.sentence in said(app.caption)
    assert not [each for each in app.segmented_control if each.label == "Interval"]
