"""The command line on a table with no outcome, and with judgements and weights."""

import json

import pandas as pd
import pytest

from simlab import Model, Study, read_table
from tests.study.test_given_labels import trees
from tests.test_cli import simlab

pytestmark = pytest.mark.slow


@pytest.fixture
def files(tmp_path):
    """A file of trees with their wood, one whose labels are yet to come, and answers on both."""
    (tmp_path / "woods.csv").write_bytes(trees(wood=["oak", "elm"] * 15))
    (tmp_path / "trees.csv").write_bytes(trees(label=""))
    study = Study(read_table(tmp_path / "trees.csv"))
    heights = study.table.features["height"]
    for a in range(20):
        study.judge(a, *sorted([a + 3, a + 7], key=lambda row: abs(heights[row] - heights[a])))
    study.export_answers(tmp_path / "answers.csv")
    return tmp_path, study


def test_inspect_says_that_there_is_no_outcome(files):
    folder, _ = files
    assert "No outcome yet: label holds no labels" in simlab("inspect", folder / "trees.csv").stdout
    found = json.loads(simlab("inspect", folder / "woods.csv", "--outcome=none", "--json").stdout)
    assert (found["outcome"], found["label"], found["unlabelled"]) == ("none", None, 30)
    assert [column["role"] for column in found["columns"]] == ["feature"] * 3


def test_with_no_outcome_the_taught_model_is_saved(files):
    folder, study = files
    command = ["train", folder / "trees.csv", "--out", folder / "m"]
    command += ["--judgements", folder / "answers.csv", "--weight", "Girth=0.5"]
    result = json.loads(simlab(*command, "--json").stdout)
    study.set_weights({"girth": 0.5})
    saved = Model.load(folder / "m").learner_.weights_
    pd.testing.assert_series_equal(saved, study.taught.learner_.weights_)
    assert result["weights"] == saved.to_dict()
    assert saved["height"] > saved["girth"]
    assert "from 20 judgements and 1 column weight" in simlab(*command).stdout


def test_with_an_outcome_the_learner_takes_those_on_training_rows(files):
    folder, _ = files
    study = Study(read_table(folder / "woods.csv"))
    study.import_answers(folder / "answers.csv")
    flags = ["--judgements", folder / "answers.csv", "--judgement-weight=2", "--epochs=2"]
    flags += ["--fixed-weight", "girth=0", "--json", "--out", folder / "m"]
    result = json.loads(simlab("train", folder / "woods.csv", *flags).stdout)
    assert 0 < result["judgements"] == study.inputs.judgements_used(study.split) < 20
    model = Model.load(folder / "m")
    assert (model.judgement_weight, model.fixed_weights) == (2, {"girth": 0})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "nothing to learn from"),
        (["--weight", "girth=2", "--epochs=3"], "--epochs needs an outcome"),
        (["--weight", "width=2"], "no feature 'width'"),
        (["--weight", "girth=2", "--fixed-weight", "girth=1"], "more than one weight"),
        (["--weight", "girth=-1"], "must be a number from 0"),
        (["--judgement-weight=2"], "Give --judgements"),
    ],
)
def test_flags_that_cannot_serve_are_refused(tmp_path, flags, words):
    (tmp_path / "trees.csv").write_bytes(trees(label=""))
    result = simlab("train", tmp_path / "trees.csv", "--out", tmp_path / "m", *flags)
    assert result.exit_code == 1
    assert words in result.stderr
    assert not (tmp_path / "m").exists()
