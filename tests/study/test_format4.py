"""The files of format 4 in tests/fixtures, which every later release must open whole."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from simlab import Model, Study
from tests.study.outcome_tables import visits

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = 30

pytestmark = pytest.mark.slow


@pytest.fixture
def study():
    """Runs on a rare class by patient, then on grades, then on prices by date."""
    opened, losses = Study.load_with_losses(FIXTURES / "format4.simlab")
    assert losses == []
    return opened


@pytest.fixture
def expected():
    return pd.read_csv(FIXTURES / "format4_predictions.csv")


def answers(model, features):
    """All that a model says of a table's first rows, as numbers."""
    rows = features[:ROWS]
    said = {"predicted": model.predict(rows), "distance": model.unfamiliarity(rows)["plain"]}
    if model.has_intervals:
        said["low"], said["high"] = model.predict_interval(rows, level=0.8).T
    elif hasattr(model, "predict_proba"):
        said["probability"] = model.predict_proba(rows)[:, 0]
    return pd.DataFrame(said).astype(float)


def assert_answers_as_saved(model, run, expected):
    saved = expected.filter(like=f"run {run.number}:").filter(regex="(?<!score)$")
    assert_allclose(answers(model, run.inputs.data.table.features), saved, rtol=1e-5, atol=1e-6)


def test_every_run_answers_and_scores_as_it_did(study, expected):
    assert len({run.inputs.training.learner for run in study.runs}) == 12
    for run in study.runs:
        assert_answers_as_saved(run.models[0], run, expected)
        if run.refit_of is None:
            assert run.evaluation.score() == pytest.approx(expected[f"run {run.number}: score"][0])


def test_the_kinds_splits_and_aims_are_there(study):
    weighted, _, costly, _, graded = (run.inputs for run in study.runs[:5])
    assert (weighted.data.setup.group, weighted.training.class_weight) == ("patient", {1: 4})
    assert (costly.headline.name, costly.training.costs) == ("average_precision", {1: {0: 10}})
    assert (graded.data.table.outcome, graded.data.table.classes) == ("ordered", [30, 10, 20])
    assert (study.table.outcome, study.inputs.data.setup.time) == ("number", "sold")
    assert list(study.corrections.values()) == [9_000.5]
    assert study.references.point_labels.tolist() == [15_000]
    study.set_table(visits(names=(0, 1)))
    assert study.inputs.training.costs == {1: {0: 10}}


def test_the_refitted_model_carries_its_runs_score(study, expected):
    model, (run, refit) = Model.load(FIXTURES / "format4.model"), study.runs[-2:]
    assert refit.refit_of == run.number
    assert model.held_out_score_[:2] == ("mae", pytest.approx(run.evaluation.score()))
    assert_answers_as_saved(model, refit, expected)


def test_the_comparison_keeps_its_cells_and_its_headline(study, expected):
    comparison = study.jobs[0].result
    assert (comparison.kind, comparison.headline.name) == ("number", "mae")
    assert_allclose(comparison.summary()["mae"], expected["comparison"].dropna())
