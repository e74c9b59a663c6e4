"""Every learner gets the same few labels, and a comparison gets the learner that Train has."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab import BBS, Study, XCoSiL, archive, cross_validate, hide_labels
from simlab.experiments.folds import FoldRunner
from simlab.inputs.settings import ComparisonSettings
from simlab.reports.run_summaries import options_notice, stale_notice
from tests.helpers import pick_per_class

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
TRAININGS = [
    {"learner": "lmnn"},
    {"learner": "jsl", "landmarks": "picked"},
    {"learner": "xcosil"},
    {"learner": "xcosil", "early_stopping": True},
    {"learner": "xcosil", "reference": "learned"},
]


def as_format_2(study, change):
    """The study, opened from a file whose manifest ``change`` has taken format 3's keys from."""
    members = archive.from_zip(study.to_bytes())
    manifest = json.loads(members[archive.MANIFEST])
    change(manifest)
    return Study.load(archive.to_zip(members | {archive.MANIFEST: json.dumps(manifest).encode()}))


@pytest.fixture
def fits(monkeypatch):
    """Each fitted learner of a comparison, tuning's too, with the labels that it was given."""
    seen, fit_quietly = [], FoldRunner.fit_quietly

    def spy(runner, heartbeat):
        (model,), (rows,) = fit_quietly(runner, heartbeat), runner.folds
        seen.append((model.learner_, rows.y.iloc[rows.split.train]))
        return [model]

    monkeypatch.setattr(FoldRunner, "fit_quietly", spy)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("folds", [1, 3])
@pytest.mark.parametrize("references", [2, 8, "medoids", "gaussian"])
def test_every_learner_gets_the_same_five_labels_per_class(wine, references, folds):
    study = Study(wine)
    study.generate(references) if isinstance(references, str) else pick_per_class(study, references)
    shown = []
    for settings in TRAININGS:
        training = study.inputs.training.changed(**settings, folds=folds, labels_per_class=5)
        inputs = replace(study.inputs, training=training)
        labels = [inputs.labels(split).iloc[split.train].dropna() for split in inputs.splits()]
        assert all(fold.value_counts().tolist() == [5] * 3 for fold in labels)
        shown.append([fold.index.tolist() for fold in labels])
    assert all(rows == shown[0] for rows in shown)


def test_picks_beyond_the_labels_are_landmarks_but_not_references(wine):
    study = Study(wine)
    rows = pick_per_class(study, 4)
    run = study.train(epochs=1, labels_per_class=3).wait()
    labelled = run.labels().iloc[study.split.train].dropna().index
    assert sorted(run.references().rows) == labelled.tolist()
    assert set(labelled) < set(rows)
    assert "3 of the 12 picked rows had no label" in " ".join(run.notices)
    assert len(study.train("bbs", landmarks="picked").wait().models[0].learner_.landmarks_) == 12


def test_a_run_equals_cross_validation_with_more_picks_than_labels(wine):
    study = Study(wine)
    rows = pick_per_class(study, 4)
    run = study.train(epochs=2, labels_per_class=3, folds=2, early_stopping=True).wait()
    learner = XCoSiL(epochs=2, early_stopping=True)
    alone = cross_validate(
        learner, wine.features, wine.labels, 2, reference_mask=rows, labels_per_class=3
    )
    assert_allclose(run.models[1].matrix(), alone.models[1].matrix())


def test_generated_landmarks_reach_every_fold_and_the_run_says_where_they_came_from(wine):
    study = Study(wine)
    study.generate("medoids", per_class=2)
    run = study.train("bbs", landmarks="picked", labels_per_class=5, folds=2).wait()
    assert [len(model.learner_.landmarks_) for model in run.models] == [6, 6]
    assert "generated from all the training labels" in " ".join(run.notices)


def test_a_run_names_a_class_that_has_fewer_labels_than_stated(wine):
    run = Study(wine).train("logistic", labels_per_class=35).wait()
    assert "fewer than 35 labelled training rows for 'cultivar_3'" in " ".join(run.notices)


def test_a_run_of_format_2_keeps_the_labels_that_it_was_trained_with(wine):
    study = Study(wine)
    rows, train = pick_per_class(study, 4), study.split.train
    study.train("logistic", labels_per_class=3).wait()
    study.train("bbs", landmarks="picked").wait()

    def forget(manifest):
        for run in manifest["runs"]:
            del run["inputs"]["training"]["same_labels"]

    opened = Study.load(as_format_2(study, forget).to_bytes())
    plain, picked = (run.labels().iloc[train].dropna().index.tolist() for run in opened.runs)
    assert plain == hide_labels(wine.labels.iloc[train], 3, random_state=0).dropna().index.tolist()
    assert picked == rows
    assert "up to 4 labels" in " ".join(opened.runs[1].notices)
    assert opened.train_again(opened.runs[1]).wait().labels().iloc[train].count() == 9


def test_a_comparison_gives_every_learner_the_stated_labels(wine, fits):
    study = Study(wine)
    pick_per_class(study, 4)
    study.set_training(epochs=1)
    job = study.compare(["xcosil", "logistic"], folds=2, label_counts=[2]).wait()
    assert job.result.failures == {}
    shown = [tuple(labels.dropna().index) for _, labels in fits[4:]]
    assert [len(rows) for rows in shown] == [6] * 4
    assert shown[0] == shown[1]


@pytest.mark.slow
@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize(
    ("references", "landmarks"), [(2, 6), ("medoids", 9), ("kmeans", 9), ("gaussian", 78)]
)
def test_a_comparison_uses_the_picked_landmarks(wine, fits, references, landmarks, tune):
    study = Study(wine)
    study.generate(references) if isinstance(references, str) else pick_per_class(study, references)
    study.set_training(learner="bbs", landmarks="picked")
    result = study.compare(["bbs"], folds=2, tune=tune).wait().result
    assert result.failures == {}
    assert {len(fit.landmarks_) for fit, _ in fits if isinstance(fit, BBS)} == {landmarks}
    assert result.optimistic == (references == 2)  # a generated set is made again in each fold


def test_jsl_scores_in_a_comparison_what_it_does_on_train(orchard):
    study = Study(orchard)
    study.set_training(learner="jsl", landmarks="picked", epochs=2, folds=2)
    with pytest.raises(ValueError, match="reference set, but that is empty"):
        study.compare(["jsl"])
    study.pick([int(np.flatnonzero(orchard.labels.isna())[0])])
    pick_per_class(study, 1)
    job = study.compare(["jsl"], folds=2, case_bases=["training"]).wait()
    trained = study.train().wait().evaluation.fold_accuracies()
    assert_allclose(job.result.fold_accuracies().loc["JSL"], trained)
    assert "JSL keeps its options" in options_notice(job.inputs, job.contenders)
    assert "Every learner has its default" in options_notice(job.inputs, ComparisonSettings())
    assert stale_notice(study, job) is None
    study.set_training(gamma=0.1)
    assert "the training settings" in stale_notice(study, job)


def test_a_comparison_of_format_2_says_what_it_ran_with_and_resumes_alike(wine):
    study = Study(wine)
    pick_per_class(study, 3)
    study.set_training(learner="bbs", landmarks="picked")
    study.compare(["bbs"], folds=2, label_counts=[2]).wait()

    def forget(manifest):
        del manifest["jobs"][0]["baseline"], manifest["jobs"][0]["picks_keep_labels"]
        manifest["jobs"][0]["failures"] = {"BBS, fold 1, 2 labels a class": "No."}

    opened = Study.load(as_format_2(study, forget).to_bytes())
    job = opened.jobs[0]
    assert job.result.plan.entrants["BBS"].learner.landmarks == 15
    assert "the training settings" in stale_notice(opened, job)
    assert "more labels than stated" in job.result.notices[-1]
    assert set(job.result.failures) < set(job.result.grid.cells)
