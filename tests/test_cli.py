import io
import json
from contextlib import redirect_stderr, redirect_stdout

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from simlab import Model, Study
from simlab.cli import app
from simlab.datasets.spreadsheets import to_csv
from simlab.study.store import Store
from tests.helpers import pick_per_class

pytestmark = pytest.mark.slow


def simlab(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_inspect_shows_the_reading(orchard_file):
    assert "120 rows, 5 features" in simlab("inspect", orchard_file).stdout
    result = json.loads(
        simlab("inspect", orchard_file, "--label", "6", "--ignore", "firmness", "--json").stdout
    )
    assert (result["label"], result["unlabelled"], sum(result["classes"].values())) == (
        "fruit",
        3,
        117,
    )
    roles = [column["role"] for column in result["columns"]]
    assert roles == ["id", "feature", "feature", "feature", "ignored", "feature", "class"]


def test_train_equals_the_app_and_predict_equals_the_model(orchard, orchard_file, tmp_path):
    study = Study(orchard, seed=1)
    pick_per_class(study)
    run = study.train(epochs=9, learning_rate=0.02).wait()
    (tmp_path / "picks.csv").write_bytes(to_csv(study.reference_table()))
    model = tmp_path / "fruit.model"
    settings = [
        "--label",
        "fruit",
        "--seed",
        "1",
        "--epochs",
        "9",
        "--set",
        "learning_rate=0.02",
        "--json",
    ]
    trained = simlab(
        "train", orchard_file, "--out", model, "--references", tmp_path / "picks.csv", *settings
    )
    assert json.loads(trained.stdout)["accuracy"] == run.evaluation.accuracy
    assert_array_equal(Model.load(model).matrix(), run.models[0].matrix())

    expected = run.models[0].predict(orchard.features).tolist()
    printed = pd.read_csv(io.StringIO(simlab("predict", model, orchard_file).stdout))
    assert printed["predicted"].tolist() == expected
    assert printed["tag"][0] == "F-001"
    result = json.loads(
        simlab("predict", model, orchard_file, "--json", "--out", tmp_path / "out.csv").stdout
    )
    assert [row["predicted"] for row in result["predictions"]] == expected
    assert pd.read_csv(tmp_path / "out.csv").equals(printed)


def test_training_on_every_row_reports_no_accuracy(orchard_file, tmp_path):
    arguments = [
        "--validation",
        "0",
        "--test",
        "0",
        "--references",
        "medoids",
        "--epochs",
        "2",
        "--json",
    ]
    result = json.loads(simlab("train", orchard_file, "--out", tmp_path / "m", *arguments).stdout)
    assert (result["training_rows"], result["accuracy"]) == (120, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("inspect nowhere.csv", "nowhere.csv"),
        ("train TABLE --label colour --out m", "colour"),
        ("train TABLE --out no/folder/m", "folder that exists"),
        ("train TABLE --out TABLE", "would be overwritten"),
        ("train TABLE --out m --learner best", "Unknown learner"),
        ("train TABLE --out m --device cuda:99", "not available"),
        ("train TABLE --out m --set learning_rate=1e40", "diverged"),
        ("train TABLE --out m --learner svm --epochs 3", "no option 'epochs'"),
        ("train TABLE --out m --learner jsl --set similarity=cubic", "similarity"),
        ("compare TABLE --classifiers tree", "classifier"),
        ("reproduce another", "Unknown paper"),
        ("reproduce jsl --datasets digits", "does not use 'digits'"),
        ("predict TABLE TABLE", "not a simlab model"),
    ],
)
def test_bad_input_exits_with_1_and_names_the_cause(
    orchard_file, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "TABLE").write_bytes(orchard_file.read_bytes())
    result = simlab(*arguments.split(), "--json")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert cause in json.loads(result.stdout)["error"]
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("arguments", ["train a.csv", "train a.csv --out m --set epochs", "dance"])
def test_a_wrong_command_line_exits_with_2(arguments):
    assert simlab(*arguments.split()).exit_code == 2


def test_the_owner_can_list_saved_studies(wine):
    kept = Store().add(Study(wine))
    pick_per_class(kept.study)
    assert f"/?study={kept.key}" in simlab("studies").stdout


def test_train_takes_any_learner_with_words_as_settings(orchard_file, tmp_path):
    settings = "--learner jsl --set similarity=bilinear --set landmarks=all --labels-per-class 5"
    printed = simlab("train", orchard_file, "--out", tmp_path / "m", *settings.split()).stdout
    assert "BBS, same landmarks" in printed
    assert Model.load(tmp_path / "m").learner.similarity == "bilinear"
    assert '"score: apple"' in simlab("predict", tmp_path / "m", orchard_file).stdout


def test_compare_equals_the_app_and_writes_its_tables(orchard, orchard_file, tmp_path):
    settings = ["--learners", "euclidean,svm", "--folds", "3", "--out", tmp_path / "out"]
    result = json.loads(simlab("compare", orchard_file, *settings, "--json").stdout)
    expected = Study(orchard).compare(["euclidean", "svm"], folds=3).wait().result.summary()
    found = {line["method"]: line["right"] for line in result["summary"]}
    assert found == expected["right"].to_dict()
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "summary.csv",
        "scores.csv",
        "every-score.csv",
        "report.html",
    }


def test_reproduce_prints_each_figure_beside_the_published_one(tmp_path):
    result = simlab("reproduce", "xcosil", "--quick", "--datasets", "iris", "--out", tmp_path / "o")
    assert result.exit_code == 0
    assert "(95.3)" in result.stdout
    assert "cannot confirm or refute the paper" in result.stderr
    assert pd.read_csv(tmp_path / "o" / "table-3.csv")["measured"].count() == 24
    assert b"Fig. 4: training time" in (tmp_path / "o" / "report.html").read_bytes()


def test_references_are_jsls_landmarks_and_one_label_a_class_is_no_tie(orchard_file, tmp_path):
    common = ["train", orchard_file, "--out", tmp_path / "m", "--references", "medoids", "--json"]
    result = json.loads(simlab(*common, "--learner", "lmnn", "--labels-per-class", "1").stdout)
    assert "ignores --references" in result["notes"][-1]
    del result["test"]["Always the commonest class"]
    assert min(line["accuracy"] for line in result["test"].values()) > 0.5
    simlab(*common, "--learner", "jsl", "--per-class", "2")
    assert len(Model.load(tmp_path / "m").learner_.landmarks_) == 6


def test_compare_prints_its_curve_and_names_a_size_that_no_class_has(orchard_file):
    settings = ["--learners", "logistic", "--folds", "2", "--label-counts", "2,500"]
    result = simlab("compare", orchard_file, *settings)
    assert "by labels per class" in result.stdout
    assert "No class has 500 rows" in result.stderr


def test_output_can_go_to_a_stream_in_memory(orchard_file):
    with redirect_stdout(io.StringIO()) as stream, redirect_stderr(io.StringIO()):
        app(["inspect", str(orchard_file)], standalone_mode=False)
    assert "120 rows, 5 features" in stream.getvalue()
