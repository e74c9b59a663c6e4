"""What is said when a run loses to a baseline."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from simlab import Study
from simlab.reports.next_steps import BEND, FOREST, SEARCH, flat_boundary_notice, setback
from tests.rings import rings


@pytest.fixture
def study():
    study = Study(rings())
    study.train(epochs=3).wait()
    return study


def with_mistakes(run, **wrong):
    """Make each method wrong on exactly the test rows given, by their places."""
    (fold,) = run.evaluation.folds
    other = np.where(fold.actual == "inner", "outer", "inner")
    places = np.arange(len(other))
    predicted = {
        key: np.where(np.isin(places, wrong.get(key, places)), other, fold.actual)
        for key in fold.predicted
    } | {"trivial": fold.predicted["trivial"]}
    run.evaluation = replace(run.evaluation, folds=[replace(fold, predicted=predicted)])
    return run


def test_a_flat_boundary_clearly_loses_on_rings_and_bending_it_helps(study):
    (run,) = study.runs
    lost = setback(run)
    ours, theirs = run.evaluation.disagreements("knn")
    assert (lost.clear, lost.step) == (True, BEND)
    assert f"{theirs - ours} test rows behind a baseline: Euclidean 3-NN" in lost.verdict
    assert "a little more optimistic" in str(lost)
    bent = study.train_again(run, **lost.step.settings, epochs=50).wait()
    assert bent.evaluation.accuracy > run.evaluation.accuracy + 0.2


def test_a_small_gap_is_called_chance_by_the_paired_rows(study):
    lost = setback(with_mistakes(study.runs[0], learned=[0, 1, 2, 3], knn=[3, 4]))
    assert not lost.clear
    assert "the baseline gets 3 right and this run 1. That could well be chance" in lost.verdict
    assert f"p = {2 * binom.cdf(1, 4, 0.5):.2g})" in lost.verdict


def test_a_tie_or_a_win_is_no_setback(study):
    assert setback(with_mistakes(study.runs[0], learned=[0], knn=[1])) is None
    assert setback(with_mistakes(study.runs[0], learned=[], knn=[1])) is None


def test_the_commonest_class_is_a_baseline_too(study):
    lost = setback(with_mistakes(study.runs[0], learned=range(35)))
    assert "always answering the commonest class" in lost.verdict


def test_an_unfinished_run_is_not_judged(study):
    run = study.train(pace=60)
    run.stop()
    assert setback(run.wait()) is None


def test_each_step_is_offered_once_for_the_same_rows(study, monkeypatch):
    monkeypatch.setitem(SEARCH.settings, "time_budget", 1e-6)  # one candidate is enough here
    (run,) = study.runs
    bent = with_mistakes(study.train(**BEND.settings).wait(), knn=[])
    assert setback(run, study.runs).step == setback(bent).step == SEARCH
    searched = with_mistakes(study.train(**SEARCH.settings).wait(), knn=[])
    assert setback(run, study.runs).step == FOREST
    longer = setback(searched).step
    assert (longer.name, longer.settings) == ("Give it more time", {"time_budget": 120})
    monkeypatch.setattr("simlab.AutoMetric.cut_short_", False)
    assert setback(searched).step == FOREST
    study.delete_run(bent)
    assert setback(run, study.runs).step == BEND
    study.configure(seed=1)
    assert setback(study.train("logistic").wait(), study.runs).step == SEARCH


@pytest.mark.parametrize(
    ("settings", "flat"),
    [
        ({}, True),
        ({"learner": "ccosil"}, True),
        ({"embedding": "spline"}, False),
        ({"learner": "softnn", "embedding": "linear"}, False),
        ({"learner": "lmnn"}, False),
    ],
)
def test_the_flat_boundary_is_named_only_where_it_is_flat(wine, settings, flat):
    for table, said in ((rings(), flat), (wine, False)):
        study = Study(table)
        study.set_training(**settings)
        assert bool(flat_boundary_notice(study.inputs)) == said
