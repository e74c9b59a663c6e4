"""AutoMetric: what it chooses, from which rows, and within what time."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_circles

from simlab import AutoMetric, Model, SimlabWarning, SoftNN, XCoSiL
from simlab.embeddings import Linear
from simlab.learners.automatic import candidates, choice, chooser


@pytest.fixture
def brief(monkeypatch):
    """The same candidates, with two epochs each."""
    for title, (learner, settings) in candidates.CANDIDATES.items():
        monkeypatch.setitem(candidates.CANDIDATES, title, (learner, settings | {"epochs": 2}))


def rings():
    X, y = make_circles(240, noise=0.08, factor=0.5, random_state=0)
    return np.c_[2 * X, np.random.default_rng(0).normal(size=(240, 2))], y


@pytest.mark.slow
def test_it_bends_the_space_only_where_that_pays():
    X, y = rings()
    bent = AutoMetric(random_state=0).fit(X[:180], y[:180])
    assert isinstance(bent.best_, SoftNN)
    assert bent.score(X[180:], y[180:]) > 0.93
    assert bent.scores_["accuracy"].iloc[0] < 0.7 < bent.scores_.query("chosen")["accuracy"].item()

    X, y = make_blobs(200, 5, centers=2, center_box=(-1, 1), random_state=0)
    flat = Model(AutoMetric(random_state=0))
    assert not hasattr(flat, "matrix")
    assert isinstance(flat.fit(X, y).learner_.best_, XCoSiL)
    assert flat.spec.embedding is Linear
    assert flat.matrix().shape == (5, 5)
    assert_array_equal(flat.energy(X).argmin(axis=1), flat.predict(X))


def test_the_result_is_one_learner_fitted_on_all_the_rows(scaled, brief):
    X, y = scaled
    fitted = AutoMetric(random_state=0).fit(X, y)
    alone = clone(fitted.best_).fit(X, y)
    assert fitted.scores_.notna().all(axis=None)
    assert_array_equal(fitted.predict_proba(X), alone.predict_proba(X))
    assert_array_equal(fitted.transform(X), alone.transform(X))
    assert fitted.history_.to_frame().equals(alone.history_.to_frame())


def test_held_out_rows_have_no_part_in_the_choice(scaled, brief):
    X, y = scaled
    held_out = {"X_val": X[1::2], "y_val": y[1::2][::-1], "X_test": X[1::2], "y_test": y[1::2]}
    blind, shown = (AutoMetric(random_state=0).fit(X[::2], y[::2], **h) for h in ({}, held_out))
    assert blind.scores_.drop(columns="seconds").equals(shown.scores_.drop(columns="seconds"))
    assert shown.history_["test_accuracy"][-1] == shown.score(X[1::2], y[1::2])
    assert shown.calibrated_on_ == "validation rows"


def test_a_more_readable_candidate_wins_only_within_noise():
    noise = np.tile([0.1, -0.1], 50)  # the standard error of its mean is 0.01

    def chosen(excess):
        losses = {"plain": 0.3 + excess + noise, "opaque": np.full(100, 0.3)}
        return choice.choose({k: choice.Tried(v, v < 0.5, 0.0) for k, v in losses.items()})

    assert chosen(0.009 * choice.TIE)[0] == "plain"
    assert "could be chance" in chosen(0.009 * choice.TIE)[1]
    assert chosen(0.011 * choice.TIE)[0] == "opaque"


@pytest.mark.parametrize("sizes", [[50, 40, 2, 1], [30_000, 5, 1]])
def test_every_inner_fold_trains_on_every_class_and_never_on_its_own_validation_rows(sizes):
    targets = np.r_[np.repeat(np.arange(len(sizes)), sizes), -1, -1]
    folds = choice.inner_folds(targets, 0)
    assert len(folds) == (3 if sum(sizes) < 100 else 1)
    for train, validation in folds:
        assert set(targets[train]) == set(range(len(sizes)))
        assert not set(train) & set(validation)
        assert targets[validation].min() >= 0
        assert len(train) + len(validation) <= choice.MOST_ROWS + 10


def test_with_one_row_per_class_it_says_that_it_could_not_choose():
    fitted = AutoMetric().fit([[0.0], [1.0]], ["a", "b"])
    assert "No class has a row to spare" in fitted.choice_reason_
    assert fitted.predict([[0.9]]).tolist() == ["b"]


@pytest.mark.parametrize("budget", [1, 60])
def test_the_time_budget_cuts_the_trials_and_then_the_epochs(scaled, monkeypatch, budget):
    ticks = itertools.count()
    monkeypatch.setattr(chooser, "clock", lambda: next(ticks) / 20)
    with pytest.warns(SimlabWarning, match="time budget .* ran out, so .* went untried"):
        fitted = AutoMetric(time_budget=budget, random_state=0).fit(*scaled)
    assert fitted.scores_["loss"].isna().iloc[-1]
    assert fitted.score(*scaled) > 0.8
    if budget == 1:
        assert fitted.history_.last_epoch == 1
    else:
        assert fitted._seconds <= budget


@pytest.mark.parametrize("steps", [2, len(candidates.CANDIDATES) + 2])
def test_it_can_be_saved_at_any_step_and_resumes_to_the_unbroken_result(wine, brief, steps):
    X, y = wine.features, wine.labels
    whole, halted = Model(AutoMetric(random_state=0)).fit(X, y), Model(AutoMetric(random_state=0))
    list(itertools.islice(halted.iter_fit(X, y), steps))
    opened = Model.load(halted.to_bytes())
    assert opened.learner_.choosing_ == (steps == 2)
    assert opened.reference_names_ == [str(row) for row in opened.case_base.ids]
    assert_array_equal(opened.predict_proba(X), halted.predict_proba(X))
    list(opened.iter_fit(X, y, resume=True))
    assert_array_equal(opened.predict_proba(X), whole.predict_proba(X))
    assert opened.reference_names_ == whole.reference_names_
    assert opened.learner_.scores_["loss"].equals(whole.learner_.scores_["loss"])
