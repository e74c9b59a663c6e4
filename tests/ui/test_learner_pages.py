"""The pages with each learner, and the Compare and Papers pages."""

import pytest

from simlab import Study
from simlab.learners.registry import LEARNERS
from tests.ui.visiting import go, labelled, said, study_of, visit

HEADINGS = {
    "M = LLᵀ": ("xcosil", "ccosil", "lmnn", "itml", "lrml", "nca", "triplets"),
    "(ε, γ, τ)-goodness": ("jsl", "bbs", "sllc"),
    "The training rows": ("ccoat", "coat", "knn", "forest", "boosting"),
    "Feature weights": ("svm", "logistic"),
    "Each column's curve": ("softnn",),
    "What AutoMetric tried": ("auto",),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_goes_through_the_pages(marked_up, name):
    app = visit("train", Study(marked_up))
    labelled(app.selectbox, "Learner").set_value(name).run()
    labelled(app.button, "Start training").click().run()
    assert study_of(app).runs[0].wait().status == "finished"
    (heading,) = (heading for heading, names in HEADINGS.items() if name in names)
    assert heading in said(go(app, "results").subheader)
    assert "Predicted: " in said(go(app, "predict").subheader)
    for page in ("train", "convergence", "export", "references"):
        assert not go(app, page).error


def test_jsl_takes_words_numbers_and_hidden_labels():
    app = labelled(visit("train").selectbox, "Learner").set_value("jsl").run()
    labelled(app.selectbox, "Similarity").set_value("gaussian").run()
    labelled(app.selectbox, "Landmarks").set_value("all").run()
    labelled(app.selectbox, "Landmarks").set_value(15).run()
    labelled(app.number_input, "How many").set_value(7).run()
    labelled(app.select_slider, "Labels per class").set_value(5).run()
    labelled(app.button, "Start training").click().run()
    learner = study_of(app).runs[0].wait().models[0].learner_
    assert (learner.similarity, len(learner.landmarks_)) == ("gaussian", 7)
    captions = said(go(app, "results").caption)
    assert "on which they differ" in captions
    assert "vacuous" in captions
    (goodness,) = (table.value for table in app.dataframe if "Rows" in table.value)
    assert goodness["Rows"].tolist() == [15] * 3


def test_the_compare_page_ranks_the_methods(marked_up):
    app = visit("compare", Study(marked_up))
    labelled(app.number_input, "Folds").set_value(3)
    labelled(app.pills, "Learners").set_value([]).run()
    assert "at least one learner" in said(labelled(app.button, "Compare").click().run().error)
    labelled(app.pills, "Learners").set_value(["euclidean", "nca", "logistic"])
    labelled(app.pills, "Classifiers").set_value(["knn", "ccoat"])
    labelled(app.pills, "Case bases").set_value(["references", "training"])
    labelled(app.toggle, "Vary the labels").set_value(True)
    labelled(app.button, "Compare").click().run()
    study_of(app).jobs[0].wait()
    labelled(app.run().selectbox, "Baseline").set_value("Logistic regression").run()
    table = app.dataframe[0].value.set_index("method")
    assert len(table) == 9
    assert (table["p"] == "").tolist() == (table.index == "Logistic regression").tolist()
    assert "against labels per class" in said(app.subheader)
    again = visit("compare", study_of(app))
    assert labelled(again.pills, "Learners").value == ["euclidean", "nca", "logistic"]


def test_the_papers_page_shows_published_figures_only_as_published():
    app = visit("papers")
    assert app.dataframe[0].value["Iris"][0] == "– (95.3)"
    app.segmented_control[0].set_value("jsl").run()
    labelled(app.pills, "Datasets").set_value(["iris"])
    labelled(app.button, "Run it quickly").click().run()
    assert study_of(app).jobs[0].wait().result.failures == {}
    assert app.session_state["kept"].problem == ""
    table = app.run().dataframe[0].value.set_index("method")
    assert 50 < float(table.loc["JSL", "5 labels"]) <= 100  # the paper has none for Iris alone
    assert "a mean over Iris" in said(app.caption)


@pytest.mark.parametrize(("name", "heading"), [("squash", "After epoch 6"), ("mean", "Confusion")])
def test_a_registered_learner_goes_through_them_too(own_learners, name, heading):
    app = labelled(visit("train").selectbox, "Learner").set_value(name).run()
    labelled(app.button, "Start training").click().run()
    assert study_of(app).runs[0].wait().status == "finished"
    assert heading in said(go(app, "results").subheader)
    assert "Predicted: " in said(go(app, "predict").subheader)
    for page in ("train", "convergence", "export", "references", "compare"):
        assert not go(app, page).error
