"""The files of format 5 in tests/fixtures, which every later release must open whole."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from simlab import Model, Study, archive
from simlab.study.saving import FORMAT_VERSION
from simlab.study.store import Store
from tests.helpers import ROOT
from tests.study.teaching import csv, houses

FIXTURES = ROOT / "tests" / "fixtures"
ROWS = 30

pytestmark = pytest.mark.slow


def opened(name):
    study, losses = Study.load_with_losses(FIXTURES / name)
    assert losses == []
    return study


@pytest.fixture
def study():
    """Houses with a simulated judge's answers. A later file dropped a row and a column."""
    return opened("format5.simlab")


@pytest.fixture
def expected():
    return pd.read_csv(FIXTURES / "format5_predictions.csv")


def answers(model):
    """What a model says of the first houses, as numbers."""
    rows = houses()[:ROWS]
    said = {"distance": model.pair_distance(rows, rows[::-1])}
    if model.has_outcome:
        predicted = model.predict(rows)
        said["predicted"] = predicted if model.spec.regresses else predicted == "villa"
    return pd.DataFrame(said).astype(float)


def test_every_run_answers_and_scores_as_it_did(study, expected):
    learners = [run.inputs.training.learner for run in study.runs]
    assert learners == ["xcosil", "softnn", "knn", "triplets", "triplets", "triplets-regressor"]
    for run in study.runs:
        saved = expected[[f"run {run.number}: distance", f"run {run.number}: predicted"]]
        assert_allclose(answers(run.models[0]), saved, rtol=1e-5)
        if run.refit_of is None:
            assert run.evaluation.score() == pytest.approx(expected[f"run {run.number}: score"][0])
    assert study.runs[0].models[0].fixed_weights == {"walls": 0}
    assert len(study.runs[0].inputs.judging.answers) == 12
    assert_allclose(study.jobs[0].result.summary()["accuracy"], expected["comparison"].dropna())


def test_the_answers_weights_and_score_are_there(study, expected):
    judging = study.judging
    assert {each.kind for each in judging.answers} == {"triplet", "unsure", "similar"}
    assert (judging.weights, judging.judgement_weight) == ({"area": 3}, 2)
    assert judging.idle_weights == {}
    assert study.question() == judging.open_question
    assert_allclose(study.running_score().probabilities, expected["probability"].dropna())


def test_what_was_set_aside_returns(study):
    study.open_file(csv(houses()), "houses.csv")
    assert {each.key for each in study.judging.answers} == {
        each.key for each in study.runs[0].inputs.judging.answers
    }
    assert study.inputs.changes_since(study.runs[3].inputs) == []


def test_the_model_with_no_outcome_measures_as_it_did(expected):
    model = Model.load(FIXTURES / "format5.model")
    assert (model.has_outcome, model.column_weights) == (False, {"garden": 0.5})
    assert_allclose(answers(model)["distance"], expected["model: distance"], rtol=1e-5)
    assert model.ask(houses()).shape == (1, 3)


def test_the_study_with_no_outcome_keeps_its_given_labels(expected):
    study = opened("format5_unlabelled.simlab")
    assert (study.inputs.data.source.outcome, study.table.outcome) == ("none", "class")
    assert list(study.corrections) == [9, 2, 30, 4, 17, 1]
    assert study.skipped_rows == [12]
    assert (study.running_score().count, study.judging.weights) == (5, {"garden": 0.5})
    (run,) = study.runs
    assert run.evaluation is None
    assert_allclose(answers(run.models[0])["predicted"], expected["unlabelled: predicted"])


def test_a_stored_study_of_format_4_takes_answers_from_two_processes(home):
    folder = home / "studies" / ("4" * 32)
    folder.mkdir(parents=True)
    for name, content in archive.from_zip(FIXTURES / "format4.simlab").items():
        (folder / name).write_bytes(content)
    first, second = (Store().get(folder.name) for _ in range(2))
    assert all(each.inputs.judging.is_blank for each in (first.study, *first.study.runs))
    first.study.judge(0, 1, 2)
    second.study.judge_pair(3, 4, similar=True)
    assert [each.rows for each in second.study.judging.answers] == [(0, 1, 2), (3, 4)]
    assert (first.problem, second.problem, second.losses, second.copies) == ("", "", [], [])
    assert json.loads((folder / archive.MANIFEST).read_bytes())["version"] == FORMAT_VERSION
