"""``simlab similar`` gives what the library does."""

import io
import json

import pandas as pd
import pytest

from simlab import Study, Table, read_table
from simlab.model.search import searchable
from tests.helpers import ROOT
from tests.test_cli import simlab

pytestmark = pytest.mark.slow

ORCHARD = ROOT / "data" / "examples" / "orchard.csv"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a study of the orchard and its run's model, then that model and the rows."""
    folder, study = tmp_path_factory.mktemp("saved"), Study(read_table(ORCHARD, label="fruit"))
    (model,) = study.train("nca", max_iter=3).wait().models
    study.save(folder / "fruit.simlab")
    model.save(folder / "fruit.model")
    return folder, model, searchable(study.table)


def printed(*arguments):
    result = simlab("similar", *arguments)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.BytesIO(result.stdout_bytes))


def test_a_study_and_a_model_find_the_librarys_matches_for_a_row(saved):
    folder, model, rows = saved
    expected = model.nearest(rows.iloc[[2]], rows, 3, "fruit", include_self=False)
    for arguments in (
        [folder / "fruit.simlab", "--row", 3],
        [folder / "fruit.model", "--among", ORCHARD, "--case", rows.index[2]],
    ):
        found = printed(*arguments, "-k", 3, "--must-match", "fruit")
        pd.testing.assert_frame_equal(found[list(expected)], expected)
        assert set(rows) < set(found)


@pytest.mark.parametrize("typed", [["firmness=5,5", "--decimal", ","], ["firmness=$5.50"]])
def test_a_typed_number_is_read_as_in_a_file(saved, typed):
    folder, model, rows = saved
    found = printed(folder / "fruit.simlab", *typed)
    assert found["case"].tolist() == model.nearest({"firmness": 5.5}, rows)["case"].tolist()


def test_typed_values_and_a_file_may_give_only_some_columns(saved, tmp_path):
    folder, model, rows = saved
    found = printed(folder / "fruit.simlab", "firmness=5.5", "-k", 2)
    assert found["case"].tolist() == model.nearest({"firmness": 5.5}, rows, 2)["case"].tolist()
    assert found["query"][0] == "firmness=5.5"

    (tmp_path / "wanted.csv").write_text("order;Firmness\nA;5,5\nB;\n")
    out = tmp_path / "matches.csv"
    result = simlab("similar", folder / "fruit.simlab", tmp_path / "wanted.csv", "--output", out)
    assert result.stdout == f"Wrote 5 matches to {out}.\n"
    assert "no value in any column of the model: 'B'" in result.stderr
    assert pd.read_csv(out)[["query", "case"]].iloc[0].tolist() == ["A", found["case"][0]]


def test_why_takes_each_match_apart(saved):
    folder, model, rows = saved
    arguments = "similar", folder / "fruit.simlab", "--row", 1, "-k", 1, "--why"
    why = model.index(rows).search(rows.iloc[[0]], 1, exclude=[0]).why(0)
    result = json.loads(simlab(*arguments, "--json").stdout)
    assert [line["share"] for line in result["why"][0]] == pytest.approx(why["share"].tolist())
    text = simlab(*arguments).stdout
    assert f"1. {result['matches'][0]['case']}: distance" in text
    assert all(column in text for column in why.index)


def test_a_study_with_no_outcome_is_searched_by_what_it_was_taught(saved, tmp_path):
    rows = saved[2]
    study = Study(Table(rows[saved[1].preprocessor_.columns]))
    study.judge(0, 1, 2)
    study.save(tmp_path / "taught.simlab")
    form = tmp_path / "form.json"
    found = printed(tmp_path / "taught.simlab", "--case", "row 5", "--per-column", form)
    rows = searchable(study.table)
    expected = study.taught.nearest(rows.iloc[[4]], rows, include_self=False)
    pd.testing.assert_frame_equal(found[list(expected)], expected)
    assert form.read_bytes() == study.taught.per_column(rows).to_json()


@pytest.mark.parametrize(
    ("source", "arguments", "code", "message"),
    [
        ("fruit.simlab", [], 2, "Give a query"),
        ("fruit.simlab", ["firmness=1", "--row", 1], 2, "either a query"),
        ("fruit.simlab", ["firmness=1", "ripe"], 2, "not COLUMN=VALUE"),
        ("fruit.simlab", ["firmnes=1"], 1, "Did you mean 'firmness'"),
        ("fruit.simlab", ["--row", 0], 1, "no row 0"),
        ("fruit.simlab", ["--case", "nobody"], 1, "No row is called 'nobody'"),
        ("fruit.simlab", ["--id", "fruit", "--case", "apple"], 1, "are all called 'apple'"),
        ("fruit.simlab", ["--row", 1, "--run", 7], 1, "no run 7"),
        ("fruit.model", ["firmness=1"], 1, "--among FILE"),
        ("fruit.model", ["--among", ORCHARD, "--row", 1, "--out", ORCHARD], 1, "is an input"),
        (ORCHARD, ["--row", 1], 1, "not a simlab model or study"),
    ],
)
def test_mistakes_are_named(saved, source, arguments, code, message):
    result = simlab("similar", saved[0] / source, *arguments)
    assert result.exit_code == code
    assert message in result.stderr
