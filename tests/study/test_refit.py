"""Refitting a run on all rows, and resuming runs of the newer kinds from a file."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simlab import Model, Study, archive
from simlab.learners.regressors.baselines import Ridge
from simlab.study.store import Store
from tests.helpers import pick_per_class, wait_until
from tests.study.outcome_tables import prices, visits
from tests.study.test_outcome_studies import reopened
from tests.study.test_shared_store import unaware

pytestmark = pytest.mark.slow


def paused(run):
    """A run that was started slowly, halted after its first epoch."""
    wait_until(lambda: run.epoch >= 1)
    run.pause()
    assert run.wait().status == "paused"
    return run


@pytest.mark.parametrize("folds", [1, 3])
def test_a_refit_is_a_fit_on_all_rows_that_carries_the_runs_score_and_intervals(folds):
    table = prices()
    study = Study(table)
    run = study.train("ridge", folds=folds).wait()
    study.set_table(visits())
    refit = study.refit(run).wait()
    assert (refit.status, refit.refit_of, refit.evaluation) == ("finished", 1, None)

    estimate = run.evaluation.estimate()
    study.delete_run(run)
    (again,) = reopened(study).runs
    model = Model.load(again.models[0].to_bytes())
    plain = Model(Ridge()).fit(table.features, table.labels)
    assert_allclose(model.predict(table.features), plain.predict(table.features))
    assert model.held_out_score_[:5] == ("r2", *estimate)
    assert "run 1" in model.held_out_score_.sentence
    new = prices(400, seed=1)
    low, high = model.predict_interval(new.features).T
    assert 0.8 < np.mean((low <= new.labels) & (new.labels <= high)) < 0.99
    assert (again.evaluation, again.refit.models) == (None, [])


def test_a_refit_keeps_the_picks_and_the_epochs_that_early_stopping_kept(wine):
    study = Study(wine)
    pick_per_class(study, 1)
    run = study.train(epochs=200, learning_rate=0.5, early_stopping=True, patience=2).wait()
    kept = run.models[0].learner_.kept_epoch
    refit = study.refit(run).wait()
    assert kept < run.epoch
    assert (refit.epoch, refit.epochs, refit.models[0].learner_.kept_epoch) == (kept,) * 3
    assert refit.references().rows == study.references.rows
    assert not [name for name in refit.curves() if name.startswith(("test", "validation"))]


def test_a_refit_keeps_the_threshold_and_the_warning_on_the_split():
    study = Study(visits(160))
    run = study.train("logistic", threshold="auto").wait()
    refit = study.refit(run).wait()
    assert refit.models[0].decision_.threshold == run.models[0].decision_.threshold
    assert any("'patient' repeats" in notice for notice in reopened(study).runs[1].notices)
    assert "may be too good" in refit.models[0].held_out_score_.sentence


def test_a_refit_keeps_autometrics_winner():
    study = Study(prices(60))
    run = study.train("auto", epochs=2, time_budget=1e-3).wait()
    winner = run.models[0].learner_.best_
    study.refit(run).wait()
    refit = reopened(study).runs[1]
    assert (refit.status, refit.choosing, refit.epoch) == ("finished", False, winner.kept_epoch)
    assert refit.models[0].spec is winner.spec
    assert refit.models[0].has_intervals


def test_a_paused_refit_resumes_from_a_file_after_its_run_is_deleted():
    study = Study(prices())
    run = study.train("softnn", epochs=4, embedding="linear").wait()
    unbroken = study.refit(run).wait().models[0]
    paused(study.refit(run, pace=60))
    study.delete_run(run)
    resumed = reopened(study).runs[-1].resume().wait().models[0]
    rows = study.table.features
    assert_allclose(resumed.predict_interval(rows), unbroken.predict_interval(rows))
    assert resumed.held_out_score_ == unbroken.held_out_score_


def test_a_paused_run_with_costs_resumes_from_a_file_as_if_unbroken():
    study = Study(visits(), group="patient")
    unbroken = study.train(epochs=3, class_weight="balanced", costs={"ill": {"well": 5}}).wait()
    paused(study.train(pace=60))
    resumed, rows = reopened(study).runs[1].resume().wait(), study.table.features
    assert_allclose(resumed.models[0].predict_proba(rows), unbroken.models[0].predict_proba(rows))
    assert resumed.evaluation.estimate() == unbroken.evaluation.estimate()


def test_only_an_ended_run_with_a_score_and_all_its_labels_is_refitted(wine):
    study = Study(wine)
    run = paused(study.train(epochs=9, pace=60))
    with pytest.raises(ValueError, match="unfinished"):
        study.refit(run)
    run.stop()
    refit = study.refit(run.wait()).wait()
    assert refit.epoch == run.epoch < 9
    with pytest.raises(ValueError, match="already trained on all rows"):
        study.refit(refit)
    with pytest.raises(ValueError, match="hid some labels"):
        study.refit(study.train("knn", labels_per_class=3).wait())
    study.configure(test=0)
    with pytest.raises(ValueError, match="no test results"):
        study.refit(study.train(labels_per_class=None).wait())


def test_a_paused_run_from_format_3_still_stops_by_its_loss():
    study = Study(visits())
    paused(study.train(epochs=5, early_stopping=True, pace=60))
    members = archive.from_zip(study.to_bytes())
    manifest = json.loads(members[archive.MANIFEST])
    for inputs in (manifest["inputs"], manifest["runs"][0]["inputs"]):
        del inputs["training"]["follows_headline"]
    older = Study.load(archive.to_zip(members | {archive.MANIFEST: json.dumps(manifest).encode()}))
    assert older.runs[0].unfitted_model().scoring is None
    assert older.train(epochs=1).wait().models[0].scoring == "balanced_accuracy"


def test_a_refit_and_settings_from_two_processes_are_joined():
    first = Store().add(Study(visits(names=(0, 1))))
    run = first.study.train("logistic").wait()
    second = Store().get(first.key)
    refit = first.study.refit(run).wait()
    first.study.set_training(class_weight={1: 2})
    with unaware(second) as study:
        study.set_training(costs={1: {0: 5}})
        study.delete_run(study.runs[0])
    training, (kept,) = second.study.inputs.training, second.study.runs
    assert (training.class_weight, training.costs, second.copies) == ({1: 2}, {1: {0: 5}}, [])
    assert kept.models[0].held_out_score_ == refit.models[0].held_out_score_
    rows = study.table.features
    assert_array_equal(kept.models[0].predict(rows), refit.models[0].predict(rows))


def test_weights_set_in_one_process_never_join_a_table_of_numbers_from_another():
    first = Store().add(Study(visits()))
    first.study.set_training(learner="knn")
    second = Store().get(first.key)
    first.study.set_table(prices())
    with unaware(second) as study:
        study.set_training(class_weight="balanced")
    assert (study.table.name, len(second.copies)) == ("visits", 1)
    assert Store().get(second.copies[0]).study.table.name == "prices"
