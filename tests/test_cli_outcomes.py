"""``simlab train`` for numbers, grades and rare classes."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simlab import Model, Study, read_table
from tests.study.outcome_tables import GRADES, grades, prices, visits
from tests.test_cli import simlab

pytestmark = pytest.mark.slow


@pytest.fixture
def train(tmp_path):
    def run(table, *flags):
        path = tmp_path / "table.csv"
        pd.concat([table.ignored, table.features, table.labels], axis=1).to_csv(path, index=False)
        return simlab("train", path, "--label", table.labels.name, "--out", tmp_path / "m", *flags)

    return run


def test_a_refit_by_time_saves_a_model_that_carries_the_printed_score(train, tmp_path):
    flags = ["--learner", "ridge", "--time", "sold", "--scoring", "mae", "--refit"]
    result = json.loads(train(prices(), *flags, "--json").stdout)
    study = Study(read_table(tmp_path / "table.csv", "price"), time="sold")
    expected = study.train("ridge", scoring="mae").wait().evaluation
    carried = Model.load(tmp_path / "m").held_out_score_
    assert result["headline"]["value"] == carried.value == expected.score()
    assert result["headline"]["trivial"] == expected.score(method="trivial")
    assert (result["outcome"], result["accuracy"], result["refit"]["rows"]) == ("number", None, 120)
    printed = train(prices(), *flags).stdout
    for words in ("test MAE", "Always the mean", "R²", carried.sentence, "all 120 rows"):
        assert words in printed


def test_grades_take_the_order_that_is_given(train, tmp_path):
    printed = train(grades(), "--learner", "knn", "--order", ",".join(GRADES)).stdout
    assert "Weighted kappa" in printed
    assert Model.load(tmp_path / "m").classes_.tolist() == GRADES


def test_rare_classes_get_their_recall_and_a_leak_its_remedy(train):
    result = train(visits(), "--learner", "knn", "--feature", "patient")
    for words in ("test balanced accuracy", "recall", "--group patient"):
        assert words in result.stdout
    assert "'patient' repeats" in result.stderr
    assert "repeats" not in train(visits(), "--learner", "knn", "--group", "patient").stderr


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (["--class-weight", "balanced"], {"class_weight": "balanced"}),
        (["--class-weight", "ill=4"], {"class_weight": {"ill": 4}}),
        (["--threshold", "0.1"], {"threshold": 0.1}),
        (["--threshold", "auto"], {"threshold": "auto"}),
        (["--costs", "costs.csv"], {"costs": {"ill": {"well": 12.5}}}),
    ],
)
def test_weights_costs_and_thresholds_give_the_studys_model(
    train, tmp_path, monkeypatch, flags, settings
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "costs.csv").write_text("true;well;ill\nill;12,5;0\nwell;;1\n")
    assert train(visits(), "--learner", "logistic", "--group", "patient", *flags).exit_code == 0
    study = Study(read_table("table.csv", "state"), group="patient")
    plain, rows = study.train("logistic").wait().models[0], study.table.features
    expected = study.train(**settings).wait().models[0].predict(rows)
    assert_array_equal(Model.load("m").predict(rows), expected)
    assert (expected != plain.predict(rows)).any()


@pytest.mark.parametrize(
    ("flags", "costs", "cause"),
    [
        (["--class-weight", "ill"], "", "CLASS=NUMBER"),
        (["--class-weight", "ill=much"], "", "positive number"),
        (["--threshold", "30%"], "", "above 0 and below 1"),
        (["--costs", "costs.csv"], "", "must be a table of costs"),
        (["--costs", "costs.csv"], ",ill\nwell,1,2", "must be a table of costs"),
        (["--costs", "costs.csv"], ",ill\nsick,1", "'sick'"),
        (["--costs", "absent.csv"], "", "absent.csv"),
        (["--scoring", "r2"], "", "no score 'r2' for classes"),
        (["--refit", "--test", "0"], "", "needs test rows"),
    ],
)
def test_a_bad_flag_is_explained_before_training(train, tmp_path, monkeypatch, flags, costs, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "costs.csv").write_text(costs)
    result = train(visits(), *flags)
    assert (result.exit_code, (tmp_path / "m").exists()) == (1, False)
    assert cause in result.stderr
