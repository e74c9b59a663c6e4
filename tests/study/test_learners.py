"""Every learner in the registry as a run: trained, saved, shown and exported."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simlab import Model, Study
from simlab.learners.registry import LEARNERS
from simlab.reports.exports import exports_of
from simlab.reports.html_report import report
from tests.helpers import pick_per_class, wait_until


@pytest.mark.slow
@pytest.mark.parametrize("name", LEARNERS)
def test_a_run_is_saved_exported_and_reported(orchard, name):
    study = Study(orchard)
    run = study.train(name, labels_per_class=10).wait()
    assert (run.status, run.message) == ("finished", "")
    assert run.evaluation.accuracy > 0.5
    assert run.labels().iloc[study.split.train].count() == 30

    opened = Study.load(study.to_bytes())
    assert opened.to_bytes() == study.to_bytes()
    files = {key: export.make(opened.runs[0], 0) for key, export in exports_of(run).items()}
    expected = run.models[0].predict(orchard.features)
    assert_array_equal(Model.load(files["model"]).predict(orchard.features), expected)
    assert_array_equal(pd.read_csv(io.BytesIO(files["predictions"]))["predicted"], expected)
    assert b"Confusion matrix" in report(opened)


def test_an_export_with_no_meaning_is_refused(wine, tmp_path):
    study = Study(wine)
    with pytest.raises(ValueError, match="BBS has no 'M' to export"):
        study.export(study.train("bbs").wait(), "M", tmp_path / "M.csv")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["jsl", "lmnn", "itml"])
def test_a_learner_without_a_warm_start_resumes_to_the_same_end(wine, name):
    study = Study(wine)
    whole, run = study.train(name, epochs=4).wait(), study.train(pace=60)
    wait_until(lambda: run.epoch == 1)
    run.pause()
    run.wait()
    assert Study.load(study.to_bytes()).runs[1].resume().wait().curves().equals(whole.curves())


def test_picks_and_generated_points_become_landmarks_even_without_labels(orchard):
    study = Study(orchard)
    study.set_training(learner="jsl", landmarks="picked")
    with pytest.raises(ValueError, match="reference set, but that is empty"):
        study.train()
    study.generate("kmeans", per_class=1)
    unlabelled = int(np.flatnonzero(orchard.labels.isna())[0])
    study.pick([unlabelled])
    rows = sorted([unlabelled, *pick_per_class(study, 1)])
    run = study.train().wait()
    names = [*orchard.case_names[rows], "point 1", "point 2", "point 3"]
    assert sorted(run.models[0].reference_names_) == sorted(names)
    assert list(run.evaluation.methods) == ["learned", "bbs", "knn", "trivial"]
    assert len(study.train("xcosil", epochs=1).wait().references()) == 6
