"""Advice under a spline or a network, and the notes on what picks can do."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles

from simlab import Bench, CCoAT, Study, Table, XCoSiL
from simlab.advice.notes import ignored_note, two_class_note
from simlab.advice.trials import refit_seconds
from simlab.embeddings import Network, Spline
from simlab.learners.sizes import Size
from simlab.reports.projection_views import preview_figure
from tests.helpers import pick_per_class

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def rings():
    X, y = make_circles(300, noise=0.08, factor=0.4, random_state=0)
    labels = pd.Series(np.array(["outer", "inner"])[y], name="ring", dtype="str")
    return Study(Table(pd.DataFrame(X, columns=["x", "y"]), labels))


@pytest.mark.slow
@pytest.mark.parametrize(("embedding", "kind"), [("spline", Spline), ("network", Network)])
def test_all_the_advice_follows_the_embedding(rings, embedding, kind):
    advice, rows = rings.advice, pick_per_class(rings, 2)
    flat = advice.score()
    rings.set_training(embedding=embedding)
    rings.preview.refresh().wait()
    assert rings.preview.problem == ""
    found = advice.assessment.found
    assert isinstance(found["trial"].embedding, kind)
    assert found["trial"].accuracy > 0.9 > flat.accuracy
    assert found["baselines"].loc["Medoids", "accuracy"] > 0.9
    assert sorted(found["influence"].table.dropna().index) == sorted(rows)
    assert found["mislabelled"].empty
    thumbnail = preview_figure(rings.preview.scored, rings.references, {}, 200)
    assert len(thumbnail.data[-1].x) == len(rows)

    why = advice.explain(rows[0])
    Z = found["trial"].embedding(advice.assessment.picks().points)
    own = found["trial"].embedding(advice.assessment.bench.picks([rows[0]]).points)
    assert_allclose(*map(np.sort, (why.references["distance"], np.linalg.norm(Z - own, axis=1))))

    opened = Study.load(rings.to_bytes())
    assert opened.advice.history()["comparable"].tolist() == [True, False]
    assert opened.advice.history()["accuracy"].tolist() == [found["trial"].accuracy, flat.accuracy]


@pytest.mark.slow
@pytest.mark.parametrize("embedding", ["spline", "network"])
def test_suggestions_and_pruning_work_where_the_classes_share_a_mean(rings, embedding):
    rings.set_training(embedding=embedding)
    proposal = rings.advice.suggest(per_class=2)
    assert proposal.after.accuracy > 0.9
    rings.advice.accept(proposal)
    pick_per_class(rings, 3)
    pruning = rings.advice.prune()
    assert pruning.ids
    assert pruning.after.accuracy >= pruning.before.accuracy


@pytest.mark.parametrize("embedding", ["linear", "spline", "network"])
def test_the_time_is_the_learners_own_estimate(split, embedding):
    X, y, _, _ = split()
    expected = XCoSiL(embedding=embedding).fit_seconds(Size(len(X), len(X), 13, 3, 9))
    assert refit_seconds(Bench(X, y, settings={"embedding": embedding}), 9) == expected


def test_scores_saved_before_there_were_embeddings_still_compare():
    study = Study.load(FIXTURES / "format2.simlab")
    study.set_training(learner="xcosil")
    assert study.advice.history()["comparable"].any()


@pytest.mark.parametrize("learner", ["softnn", "auto"])
def test_a_learner_that_ignores_picks_leaves_the_score_as_it_is(wine, learner):
    study = Study(wine)
    pick_per_class(study)
    conditions = study.advice.assessment.conditions
    assert ignored_note(study.inputs.training) == ""
    study.set_training(learner=learner)
    assert study.advice.assessment.conditions == conditions
    assert f"{study.inputs.training.spec.title}, ignores picks" in ignored_note(
        study.inputs.training
    )


def test_two_classes_get_the_note_that_suits_the_embedding(rings, wine):
    assert two_class_note(Study(wine).advice.assessment) == ""
    assert "flat plane" in two_class_note(rings.advice.assessment)
    rings.set_training(embedding="network")
    note = two_class_note(rings.advice.assessment)
    assert "picks matter in the learned space" in note
    assert "flat plane" not in note


def test_the_two_class_note_is_true():
    rng = np.random.default_rng(0)
    picks, labels, X = rng.normal(size=(8, 3)), np.arange(8) % 2, rng.normal(size=(50, 3))
    gaps = CCoAT().fit(picks, labels).decision_function(X)
    plane = np.c_[X, np.ones(50)]
    assert_allclose(plane @ np.linalg.lstsq(plane, gaps)[0], gaps, atol=1e-9)
    means = np.array([picks[labels == k].mean(axis=0) for k in (0, 1)])[labels]
    mirrored = CCoAT().fit(2 * means - picks, labels)  # other cases, the same mean and scatter
    assert_allclose(mirrored.decision_function(X), gaps, atol=1e-9)
