"""The score and the tabs beside the picker, and the explanations on the Predict page."""

from simlab import Study
from tests.helpers import pick_per_class
from tests.ui.visiting import labelled, said, study_of, visit


def settled(app, tab=None):
    """Run the page once the preview is done. AppTest forgets the open tab with each run."""
    study_of(app).preview.refresh().wait()
    if tab:
        app.session_state["tables"] = tab
    assert not app.run().exception
    return app


def test_the_score_stands_beside_the_baselines(marked_up):
    study = Study(marked_up)
    pick_per_class(study, 3)
    app = settled(visit("references", study))
    (card,) = (e.proto.body for e in app.get("html") if 'class="simlab-score"' in e.proto.body)
    for words in f"{study.advice.score().accuracy:.1%}", "Your set (9)", "Gaussian", "Medoids (9)":
        assert words in card
    assert app.dataframe[0].value["error change if removed"].str.match(r"[+-]0\.\d{4}").all()


def test_suggestions_are_accepted_one_by_one(marked_up):
    tab = "Suggest and prune"
    app = settled(visit("references", Study(marked_up)), tab)
    labelled(app.button, "Suggest cases").click()
    first, second, *rest = study_of(settled(settled(app, tab), tab)).advice.offer.ids
    app.button(f"Accept-{first}").click()
    settled(app, tab).button(f"Decline-{second}").click()
    labelled(settled(app, tab).button, "Accept all").click()
    assert study_of(settled(app, tab)).references.rows == {first, *rest}
    assert len(settled(app, "History").dataframe[0].value) == 1


def test_an_ideal_case_is_typed(orchard):
    app = settled(visit("references", Study(orchard)), "Ideal case")
    box = next(box for box in app.number_input if "weight" in box.label).set_value(321.0)
    labelled(settled(app, "Ideal case").button, "Add it to the set").click()
    points = study_of(settled(app, "Ideal case")).references.points
    assert points.filter(like="weight").to_numpy().tolist() == [[321.0]], box.label


def test_a_case_is_found_explained_and_relabelled(wine):
    study = Study(wine)
    study.generate("medoids")
    row = study.references.ids[0]
    app = settled(visit("references", study), "Find rows")
    labelled(app.text_input, "Id or text").set_value(f"row {row + 1}")
    assert settled(app, "Find rows").dataframe[0].value.iloc[0, 0] == f"row {row + 1}"
    app.session_state["case"] = row
    assert "fits 'cultivar_1' best" in said(settled(app).markdown)
    labelled(app.selectbox, "Its label").set_value(2).run()
    assert study.corrections == {row: "cultivar_3"}
    assert "looks like cultivar_1, not cultivar_3" in said(settled(app).warning)


def test_a_typed_case_is_explained_with_a_calibrated_chance(marked_up):
    study = Study(marked_up)
    study.train(epochs=5).wait()
    app = visit("predict", study)
    assert "calibrated on validation rows" in said(app.caption)
    assert "The most similar case is" in said(app.markdown)
    assert "add up to the energy" in said(app.caption)
