"""Advice for classes follows the headline score and the class weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from simlab import Bench, Model, Study, Table, XCoSiL
from simlab.advice.mislabels import find_mislabelled
from simlab.advice.notes import aims_note
from simlab.advice.records import MOST_TRIED, Record
from simlab.advice.selection import prune, suggest
from simlab.advice.trials import run_trial, trivial_score
from simlab.inputs.reference_set import ReferenceSet


def screening(rows=600):
    """One row in twelve is positive, and the classes overlap."""
    y = (np.arange(rows) % 12 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(rows, 3)) + 1.3 * y[:, None]
    return X, y


def thirds(X, y):
    return X[:400], y[:400], X[400:], y[400:]


def test_a_weighted_trial_is_the_weighted_learner():
    X, y, X_val, y_val = parts = thirds(*screening())
    bench = Bench(*parts, scoring="balanced_accuracy", class_weight="balanced")
    trial = run_trial(bench, bench.picks(range(14)))
    X, X_val = map(bench.preprocessor.transform, (X, X_val))
    model = XCoSiL(random_state=0)
    model.fit(X, y, reference_mask=np.arange(400) < 14, class_weight="balanced")
    np.testing.assert_allclose(trial.L, model.components_.T, atol=1e-8)
    assert trial.value == pytest.approx(balanced_accuracy_score(y_val, model.predict(X_val)))
    assert trial.accuracy == model.score(X_val, y_val)
    assert trivial_score(bench) == pytest.approx(0.5)


def test_a_score_of_probabilities_ranks_the_rows_as_the_model_does():
    X, y, X_val, y_val = parts = thirds(*screening())
    bench = Bench(*parts, scoring="roc_auc")
    model = Model(XCoSiL(random_state=0)).fit(X, y, reference_mask=np.arange(400) < 14)
    expected = roc_auc_score(y_val, model.decision_function(X_val))
    assert run_trial(bench, bench.picks(range(14))).value == pytest.approx(expected)


@pytest.mark.slow
def test_suggestions_for_balanced_accuracy_find_more_of_the_rare_class():
    parts, found = thirds(*screening(3000)), {}
    for scoring in ("accuracy", "balanced_accuracy"):
        bench = Bench(*parts, scoring=scoring)
        mistakes = suggest(bench, bench.picks()).after.score.mistakes[400:]
        found[scoring] = 1 - mistakes[bench.scored[1] == 1].mean()
    assert found["balanced_accuracy"] > found["accuracy"] + 0.05


@pytest.mark.slow
def test_pruning_keeps_the_headline_score():
    bench = Bench(*thirds(*screening()), scoring="balanced_accuracy", class_weight="balanced")
    proposal = prune(bench, bench.picks(range(30)))
    assert proposal.ids
    assert proposal.after.value >= proposal.before.value - 0.005


@pytest.mark.slow
def test_a_study_of_unequal_classes_leads_with_balanced_accuracy():
    X, y = screening()
    study = Study(Table(pd.DataFrame(X).add_prefix("x"), pd.Series(y)))
    study.set_training(epochs=5)
    study.generate("medoids")
    assert study.advice.score().scoring == "balanced_accuracy"
    assert study.advice.trivial() == pytest.approx(0.5)
    columns = study.advice.baselines().columns.tolist()
    assert columns == ["references", "accuracy", "balanced_accuracy", "loss"]
    assert "set Class weights on the Train page" in aims_note(study.inputs)
    study.set_training(class_weight="balanced")
    weighted = study.advice.score()
    history = study.advice.history()
    assert history["comparable"].tolist() == [True, False]
    assert history["balanced_accuracy"].iloc[0] == weighted.value
    assert study.advice.explain(int(study.split.train[0])).winner in (0, 1)
    study.set_training(class_weight=None, scoring="accuracy")
    assert study.advice.baselines().columns.tolist() == ["references", "accuracy", "loss"]


@pytest.mark.slow
def test_a_rare_class_is_checked_by_group_too():
    X, y = screening()
    X[y == 1] += 3
    y[[0, 12]] = 0
    doubts = find_mislabelled(Bench(X, y, groups=np.arange(600) // 3))
    assert doubts["looks_like"].to_dict() == {0: 1, 12: 1}


def test_the_history_keeps_the_set_with_the_least_error():
    record = Record()
    for row in range(MOST_TRIED + 2):
        references = ReferenceSet(frozenset([row]))
        record = record.having_tried(references, "same", None, 0.5, 9, "mae", 1.0 + row)
    assert [tried.value for tried in record.tried[:2]] == [1.0, 4.0]
