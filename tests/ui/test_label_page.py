"""The Label rows page, and what each press on its card does."""

import pytest

from simlab import Study, Table
from simlab.ui.labelling.desk import Desk
from tests.ui.visiting import said, visit


@pytest.fixture
def desk(mixed):
    study = Study(Table(mixed[0]))
    return Desk(study, study.inputs.data.source.fingerprint)


def press(desk, action, text=None, **overrides):
    row = desk.latest if action == "undo" else desk.row
    desk.apply({"table": desk.table, "action": action, "row": row, "text": text} | overrides)
    return row


def test_undo_walks_back_through_labels_and_skips_and_shows_each_row_again(desk):
    steps = [("class", "oak"), ("skip",), ("class", "elm"), ("choose", "oak"), ("skip",)]
    rows = [press(desk, *step) for step in steps]
    assert desk.study.given_labels == {rows[0]: "oak", rows[2]: "elm", rows[3]: "oak"}
    for row in reversed(rows):
        assert press(desk, "undo") == row == desk.row
    assert desk.latest is None
    assert not desk.study.table.has_outcome


def test_a_press_that_another_tab_has_overtaken_does_nothing(desk):
    row = desk.row
    desk.study.relabel({row: "oak"})
    for overtaken in ({"row": row}, {"table": "another"}):
        press(desk, "class", "elm", **overtaken)
        assert desk.refused
        assert "another tab" in desk.news
    assert desk.study.given_labels == {row: "oak"}


def test_a_row_can_be_labelled_again_or_left_as_it_is(desk):
    row = desk.revisited = press(desk, "class", "oak")
    assert press(desk, "skip") == row != desk.row
    desk.revisited = row
    press(desk, "class", "elm")
    assert (desk.study.given_labels, desk.study.skipped_rows) == ({row: "elm"}, [])


@pytest.mark.parametrize("text", ["3,5", "1 200", "12 kg", "nan", "1e999"])
def test_a_doubtful_number_is_refused_and_the_row_stays(desk, text):
    row = press(desk, "number", text)
    assert desk.refused
    assert press(desk, "number", " −2.5") == row
    assert desk.study.given_labels == {row: -2.5}


@pytest.mark.app
def test_a_fully_labelled_table_has_nothing_to_label(wine):
    assert "There is nothing to label" in said(visit("label", Study(wine)).info)


@pytest.mark.app
def test_the_last_label_leaves_the_review_and_leads_on(orchard):
    study = Study(orchard)
    rows = study.propose(200)
    study.relabel(dict.fromkeys(rows, "pear"))
    app = visit("label", study)
    assert "Every training row now has a label" in said(app.success)
    assert app.dataframe[0].value.index.tolist() == rows[::-1].tolist()
