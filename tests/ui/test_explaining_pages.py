"""What the Predict and Reference set pages say under each kind of learner."""

import re

import pytest

from simlab import Study, Table
from tests.helpers import pick_per_class
from tests.ui.visiting import labelled, said, study_of, upload, visit


def table_with(app, column):
    return next(table.value for table in app.dataframe if column in table.value)


@pytest.mark.parametrize("reference", ["auto", "learned"])
def test_no_table_names_a_numbered_point(orchard, reference):
    study = Study(orchard)
    study.train(epochs=3, reference=reference).wait()
    app = visit("predict", study)
    shown = " ".join(table.value.to_csv() for table in app.dataframe) + said(app.markdown)
    assert not re.search(r"point \d", shown)
    assert "lowest energy wins" in said(app.caption)
    assert labelled(app.number_input, "firmness").value == 7.37  # the median, less its rounding
    pairs = table_with(app, "farther case")
    assert pairs["farther case"][0].startswith("generated, like ")
    assert not pairs.duplicated(["farther case", "nearer case"]).any()
    assert f"add up to the energy, {pairs['energy'].sum():.4g}" in said(app.caption)
    assert set(table_with(app, "nearest 1")["nearest 1"]) <= set(
        orchard.case_names[study.split.train]
    )


@pytest.mark.parametrize("embedding", ["spline", "network"])
def test_the_voters_of_any_class_are_shown(marked_up, embedding):
    study = Study(marked_up)
    study.train("softnn", epochs=2, embedding=embedding).wait()
    app = visit("predict", study)
    total = 0
    for label in marked_up.classes:
        labelled(app.selectbox, "Who voted for the class").set_value(label).run()
        voters = table_with(app, "weight")
        assert f"add up to the class's vote, {voters['weight'].sum():.2%}" in said(app.caption)
        total += voters["weight"].sum()
    assert total == pytest.approx(1)
    assert ("cannot be split exactly" in said(app.caption)) == (embedding == "network")
    assert "calibrated on validation rows" in said(app.caption)
    assert "so it can differ from the share of the vote" in said(app.caption)
    assert "energy" not in said(app.markdown) + said(app.caption)


def test_a_case_beside_the_picker_is_explained_under_a_network(wine):
    study = Study(wine)
    study.set_training(embedding="network", epochs=2)
    row = pick_per_class(study, 1)[0]
    app = visit("references", study)
    study_of(app).preview.refresh().wait()
    app.session_state["case"] = row
    assert not app.run().exception
    assert "fits 'cultivar_1' best" in said(app.markdown)
    assert "What counts most" not in said(app.markdown)


def test_the_page_says_when_picks_are_ignored(wine):
    study = Study(wine)
    pick_per_class(study)
    assert "ignores picks" not in said(visit("references", study).info)
    study.set_training(learner="softnn")
    assert "SoftNN, ignores picks" in said(visit("references", study).info)


def test_after_an_upload_the_first_pick_ends_the_note(orchard_file):
    app = upload(visit("data"), "orchard.csv", orchard_file.read_bytes())
    study = study_of(app)
    assert "Once you pick a case, XCoSiL takes over" in said(visit("references", study).info)
    pick_per_class(study)
    assert "ignores picks" not in said(visit("references", study).info)


def test_the_page_says_what_two_classes_mean(wine):
    two = wine.labels != "cultivar_3"
    table = Table(wine.features[two], wine.labels[two])
    assert "boundary is a flat plane" in said(visit("references", Study(table)).info)
    assert "two classes" not in said(visit("references", Study(wine)).info)
