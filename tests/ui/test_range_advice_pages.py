"""The Reference set page for a number and for grades."""

import pytest

from simlab import Study
from tests.advice.ranges import graded_table, priced_table
from tests.ui.test_advice_pages import settled
from tests.ui.visiting import labelled, said, study_of, visit


def opened(table, tab=None, prepare=lambda study: None):
    study = Study(table)
    study.set_training(epochs=1)
    prepare(study)
    return settled(visit("references", study), tab), study


def html(app, name):
    return next(e.proto.body for e in app.get("html") if f'class="simlab-{name}"' in e.proto.body)


@pytest.mark.parametrize(("make", "title"), [(priced_table, "R²"), (graded_table, "MAE")])
def test_a_generated_set_covers_the_range_and_has_a_score(make, title):
    app, study = opened(make(100, unlabelled=4))
    assert html(app, "coverage").count("empty") == len(study.inputs.data.code_names)
    assert "Gaussian set" not in labelled(app.selectbox, "Or generate a set").options
    labelled(app.button, "Generate").click().run()
    assert "empty" not in html(settled(app, "History"), "coverage")
    value = study.inputs.headline.text(study.advice.score().value)
    for words in (f">{value}</b><span>{title} on", "Trivial answer", "Euclidean 10-NN"):
        assert words in html(app, "score")
    assert app.dataframe[0].value[title].tolist() == [value]


def test_a_doubtful_price_is_flagged_found_and_corrected():
    table, tab = priced_table(), "Find rows"
    row = int(Study(table).split.train[0])
    true = table.labels[row]

    def slip(study):
        study.relabel({row: 10 * true})
        study.pick(study.split.train[:3])

    app, study = opened(table, tab, slip)
    assert f"not {10 * true:,.0f}" in said(app.warning)
    assert "training rows below that range" in said(app.warning)
    labelled(app.number_input, "Outcome from").set_value(5 * true)
    assert settled(app, tab).dataframe[0].value.index.tolist() == [row]
    app.session_state["case"] = row
    labelled(settled(app).number_input, "Its price").set_value(true + 1).run()
    assert study.corrections == {row: true + 1}
    labelled(app.button, f"Back to {true:,.0f}").click().run()
    assert study.corrections == {}


def test_an_ideal_case_takes_a_typed_number_which_can_be_changed():
    app, _ = opened(priced_table(100), tab := "Ideal case")
    labelled(app.number_input, "price").set_value(12345.0)
    labelled(settled(app, tab).button, "Add it to the set").click()
    references = study_of(settled(app, tab)).references
    assert references.point_labels.tolist() == [12345.0]
    assert "two different outcomes" in said(app.warning)
    labelled(app.selectbox, "Case").set_value(references.ids[0])
    labelled(settled(app, tab).number_input, "price").set_value(99.5)
    labelled(settled(app, tab).button, "Save the change").click()
    assert study_of(settled(app, tab)).references.point_labels.tolist() == [99.5]
