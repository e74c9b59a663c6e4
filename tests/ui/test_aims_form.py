"""The Train page's learners, headline score, class weights, threshold and costs."""

from simlab import Study
from tests.study.outcome_tables import grades, prices, visits
from tests.ui.visiting import labelled, said, study_of, visit


def test_a_number_gets_its_own_learners_and_scores_and_nothing_about_classes():
    app = visit("train", Study(prices()))
    assert "Ridge regression" in labelled(app.selectbox, "Learner").options
    assert "LMNN" not in labelled(app.selectbox, "Learner").options
    assert labelled(app.selectbox, "Headline score").options == [
        *("Automatic: R²", "R²", "MAE", "RMSE")
    ]
    labels = [each.label for each in (*app.selectbox, *app.select_slider, *app.expander)]
    assert "class" not in " ".join([*labels, said(app.markdown), said(app.caption)]).lower()
    labelled(app.selectbox, "Headline score").set_value("mae").run()
    assert "mean absolute error" in said(app.caption)
    app.radio[0].set_value("auto-regressor").run()
    training = study_of(app).inputs.training
    assert (training.learner, training.scoring) == ("auto-regressor", "mae")


def test_a_learner_that_ignores_the_order_of_grades_says_so():
    app = visit("train", Study(grades()))
    assert "LMNN (ignores the order)" in labelled(app.selectbox, "Learner").options


def test_a_rare_class_is_offered_weights_a_threshold_and_costs():
    study = Study(visits())
    app = visit("train", study)
    assert "of the training rows are 'ill'. To miss fewer" in said(app.caption)
    labelled(app.selectbox, "Class weights").set_value("balanced").run()
    assert study.inputs.training.class_weight == "balanced"
    assert "To miss fewer" not in said(app.caption)
    labelled(app.selectbox, "Class weights").set_value("own").run()
    labelled(app.number_input, "Weight of a row of 'ill'").set_value(4).run()
    assert study.inputs.training.class_weight == {"ill": 4, "well": 1}

    labelled(app.selectbox, "How to decide").set_value("threshold").run()
    labelled(app.number_input, "Probability needed to predict 'ill' (%)").set_value(20).run()
    assert study.inputs.training.threshold == 0.2
    labelled(app.selectbox, "How to decide").set_value("costs").run()
    labelled(app.number_input, "Cost of predicting 'well' when it is 'ill'").set_value(20).run()
    training = study.inputs.training
    assert (training.threshold, training.costs) == (None, {"ill": {"well": 20}})

    labelled(app.button, "Reset to defaults").click().run()
    assert (study.inputs.training.class_weight, study.inputs.training.costs) == (None, None)
    assert not app.exception
