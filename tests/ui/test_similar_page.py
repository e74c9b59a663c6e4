"""The Similar cases page: its queries, tables and metrics, and feedback on matches."""

import numpy as np
import pandas as pd
import pytest

from simlab import KNN, Model, Study, Table
from simlab.model.search import CaseIndex, searchable
from simlab.ui.similar import queries
from tests.ui.visiting import go, labelled, said, study_of, upload, visit


def cars(n=60, outcome=True):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(
        {
            "miles": rng.gamma(2, 20_000, n).round(),
            "age": rng.uniform(1, 15, n).round(1),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "rank": rng.choice(["*low*", "high"], n),  # a name that the results have too
        }
    )
    features.loc[7, "age"] = np.nan
    price = pd.Series(30_000.5 - features["miles"] / 5, name="price") if outcome else None
    ids = pd.DataFrame({"stock": [f"C-{100 + row}" for row in range(n)]})
    return Table(features, price, ids, name="cars")


def shown(app):
    """The table of the matches, less the query's own line."""
    return next(table.value for table in app.dataframe if "closer than" in table.value).iloc[1:]


def nearest(model, query, rows, **options):
    return model.index(rows).search(query, **options).frame["case"].tolist()


def choose(app, label, value):
    return labelled([*app.selectbox, *app.segmented_control], label).set_value(value).run()


def test_a_row_is_searched_before_any_training_and_is_embedded_once(monkeypatch):
    made, make = [], CaseIndex.__init__
    monkeypatch.setattr(CaseIndex, "__init__", lambda *given: made.append(1) or make(*given))
    study = Study(cars())
    app = choose(visit("similar", study), "Case", 7)
    labelled(app.number_input, "How many").set_value(12).run()
    labelled(app.multiselect, "Must match").set_value(["rank"]).run()
    app = go(go(app, "data"), "similar")
    assert len(made) == 1
    rows = searchable(study.table)
    expected = nearest(study.taught, rows.iloc[[7]], rows, k=12, must_match="rank", exclude=7)
    assert shown(app)["case"].tolist() == expected
    assert shown(app)["price"].tolist() == rows.loc[expected, "price"].tolist()
    assert set(shown(app)["rank_"]) == {rows["rank"].iloc[7]}
    assert said(app.markdown).count("closer than") == 10
    assert "no value for age" in said(app.caption)
    assert not app.error


def test_a_typed_case_starts_empty_and_only_what_is_typed_counts():
    study = Study(cars())
    app = choose(visit("similar", study), "Find cases like", "typed")
    assert [box.value for box in app.text_input] == ["", "", ""]
    assert not app.dataframe
    labelled(app.text_input, "miles").set_value("30,000").run()
    assert "Write 'miles' as a plain number" in said(app.error)
    labelled(app.text_input, "miles").set_value("30000").run()
    by_miles = (study.table.features["miles"] - 30_000).abs().nsmallest(5).index
    assert shown(app)["case"].tolist() == study.table.case_names[by_miles].tolist()
    assert "this case was typed" in said(app.caption)
    assert "Not similar" not in [button.label for button in app.button]
    next(button for button in app.button if button.label.startswith("Copy")).click().run()
    assert shown(app)["distance"].iloc[0] == 0
    labelled(app.button, "Clear").click().run()
    assert not app.dataframe


def test_a_row_of_a_long_table_is_looked_up(monkeypatch):
    monkeypatch.setattr(queries, "MOST_LISTED", 20)
    app = visit("similar", Study(cars()))
    for sought, name in (("c-141", "C-141"), ("row 3", "C-102"), ("nobody", "C-102")):
        app.text_input[0].set_value(sought).run()
        assert f"5 cases most like {name}" in said(app.subheader)
    assert "No row has the id or number 'nobody'" in said(app.warning)


def test_feedback_moves_the_taught_metric_at_once_and_can_be_undone():
    study = Study(cars(outcome=False))
    app = visit("similar", study)
    before = shown(app)
    first = study.table.case_names.get_loc(before["case"].iloc[0])
    labelled(app.button, "Not similar").click().run()
    (answer,) = study_of(app).judging.answers
    assert (answer.kind, answer.rows, answer.source) == ("dissimilar", (0, first), "match")
    rows = searchable(study.table)
    after = nearest(study.taught, rows.iloc[[0]], rows, k=len(rows), exclude=0)
    assert shown(app)["case"].tolist() == after[:5] != before["case"].tolist()
    assert f"from place 1 to place {after.index(rows.index[first]) + 1}." in said(app.caption)
    labelled(app.button, "Undo").click().run()
    assert study.judging.answers == ()
    pd.testing.assert_frame_equal(shown(app), before)


def test_feedback_on_a_run_says_when_it_will_count():
    study = Study(cars())
    (model,) = study.train("knn").wait().models
    app, rows, row = visit("similar", study), searchable(study.table), 0
    before = shown(app)["case"].tolist()
    assert before == nearest(model, rows.iloc[[row]], rows, exclude=row)
    held_out = int(study.split.test[0])
    labelled(app.button, "Similar").click().run()
    assert shown(app)["case"].tolist() == before
    assert "To use your judgements, train again" in said(app.info)
    app = choose(app, "Case", held_out)
    labelled(app.button, "Similar").click().run()
    assert f"{rows.index[held_out]} " in said(app.toast)
    assert "training on this split leaves this judgement out" in said(app.toast)


def test_feedback_on_a_held_out_row_moves_the_search_and_nothing_that_is_scored():
    study = Study(cars())
    X, held_out = study.table.features, int(study.split.test[0])
    estimates = study.taught.predict(X)
    app = choose(visit("similar", study), "Case", held_out)
    before = shown(app)["case"].tolist()
    labelled(app.button, "Not similar").click().run()
    assert shown(app)["case"].iloc[0] != before[0]
    assert study.taught.predict(X).tolist() == estimates.tolist()
    with pytest.raises(ValueError, match="no outcome"):
        study.taught_for_search.predict(X)


def test_a_saved_model_searches_another_table_for_a_file_of_queries():
    table = cars()
    model = Model(KNN()).fit(table.features[["miles", "age"]], table.features["rank"])
    app = choose(visit("similar", Study(table)), "Metric", "saved")
    assert upload(app, "a.model", b"not a model").error
    labelled(app.button, "Use another file").click().run()
    app = choose(upload(app, "a.model", model.to_bytes()), "Search in", "file")
    assert "lack 'age'" in said(upload(app, "few.csv", b"lot,miles\nA,1\nB,2\n").error)
    app.button(key="remove-other_table").click().run()
    other = "lot;Miles;age;note\nA;10000;2,5;x\nB;50000;9;y\nC;52000;1;z\n".encode("utf-8-sig")
    app = choose(upload(app, "lots.csv", other), "Find cases like", "file")
    app = upload(app, "wanted.csv", b"buyer,miles,age\nAda,53000,\nBo,,8\n")
    app = go(go(app, "data"), "similar")
    assert shown(app)[["case", "note"]].to_numpy().tolist() == [["C", "z"], ["B", "y"], ["A", "x"]]
    assert shown(choose(app, "Case", 1))["case"].tolist() == ["B", "A", "C"]
    assert "these matches are from another table" in said(app.caption)
    assert "Download the matches of all 2 queries" in [b.label for b in app.get("download_button")]


@pytest.mark.parametrize("content", [b"miles,age,sold,rank\n1,2,2020-05-05,high\n", b"\x00\x01"])
def test_a_tiny_or_unreadable_table_is_no_crash(content):
    app = upload(choose(visit("similar", Study(cars())), "Search in", "file"), "one.csv", content)
    assert not app.exception
    if content.startswith(b"miles"):
        assert len(shown(app)) == 1
    else:
        assert app.error
