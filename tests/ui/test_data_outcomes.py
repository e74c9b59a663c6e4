"""The kind of outcome and the split, on the Data page."""

import pytest

from tests.ui.visiting import labelled, said, study_of, upload, visit

pytestmark = pytest.mark.slow

ORDER = "Grades, from lowest to highest"
ROWS = "".join(
    f"P{i // 3:03},{i % 28 + 1}/{i // 28 + 1}/2024,{i * 37 % 23}.5,"
    f"{['oak', 'elm', 'ash'][i % 3]},{5000 + i * 3701 % 19_000}\n"
    for i in range(60)
)
SALES = f"who,sold,girth,wood,price\n{ROWS}".encode()


def sales():
    app = upload(visit("data"), "sales.csv", SALES)
    assert 'Choose another column, such as "price"' in said(app.warning)
    labelled(app.selectbox, "Column to predict").set_value("price").run()
    return app


def set_kind(app, kind):
    labelled(app.segmented_control, "Kind of outcome").set_value(kind).run()
    assert not app.exception
    return study_of(app).table


def test_a_number_is_announced_and_grades_are_put_in_order():
    app = sales()
    assert "The number to estimate is **price**" in said(app.markdown)
    assert "an outcome from **5,000** to" in said(app.markdown)
    assert len(set_kind(app, "class").classes) == 60
    set_kind(app, "number")

    labelled(app.selectbox, "wood").set_value("class").run()
    assert (study_of(app).table.outcome, study_of(app).table.labels.name) == ("class", "wood")
    assert set_kind(app, "number").outcome == "class"
    assert "cannot be read as a number" in said(app.error)

    assert set_kind(app, "ordered").outcome == "class"
    assert "do not show their order" in said(app.info)
    labelled(app.multiselect, ORDER).set_value(["oak", "ash"]).run()
    assert study_of(app).table.outcome == "class"
    labelled(app.multiselect, ORDER).set_value(["oak", "ash", "elm"]).run()
    assert study_of(app).table.classes == ["oak", "ash", "elm"]
    labelled(app.button, "Reverse").click().run()
    assert labelled(app.multiselect, ORDER).value == ["elm", "ash", "oak"]
    assert set_kind(app, "class").classes == ["ash", "elm", "oak"]
    assert set_kind(app, "ordered").classes == ["elm", "ash", "oak"]


def test_a_built_in_table_can_be_put_in_order():
    app = visit("data")
    before = study_of(app).table
    set_kind(app, "ordered")
    labelled(app.multiselect, ORDER).set_value(before.classes[::-1]).run()
    assert study_of(app).table.classes == before.classes[::-1]
    assert set_kind(app, "class").fingerprint == before.fingerprint


def test_one_click_splits_by_the_id_that_repeats_and_a_time_replaces_it():
    app = sales()
    assert "'who' repeats across the split" in said(app.warning)
    labelled(app.button, "Split by who").click().run()
    assert "repeats across" not in said(app.warning)
    assert "each of its 20 groups stays on one side, and 4 are held out" in said(app.markdown)
    assert "who" not in study_of(app).table.features

    assert labelled(app.selectbox, "Split by time").options == ["No", "sold", "girth"]
    labelled(app.selectbox, "Split by time").set_value("sold").run()
    assert study_of(app).inputs.data.setup.group is None
    assert study_of(app).split.test.tolist() == list(range(48, 60))
    assert "the test rows start at 21/2/2024" in said(app.markdown)
