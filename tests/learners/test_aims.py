"""Training under class weights, a chosen score, and groups of rows."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from simlab import KNN, AutoMetric, LinearSVM, Logistic, SoftNN, XCoSiL
from simlab.learners.automatic import choice
from simlab.learners.automatic.candidates import CANDIDATES
from simlab.training.orders import epoch_order

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")


def screening(n, seed):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 50 == 0).astype(int)
    return rng.normal(size=(n, 5)) + y[:, None] * np.array([1.6, 1.6, 0, 0, 0]), y


@pytest.mark.slow
@pytest.mark.parametrize(
    "learner",
    [
        XCoSiL(random_state=0),
        XCoSiL("medoids", embedding="spline", epochs=5, random_state=0),
        SoftNN(epochs=8, random_state=0),
        Logistic(),
        LinearSVM(),
    ],
    ids=repr,
)
def test_balanced_weights_find_both_classes_with_2_percent_positives(learner):
    (X, y), (X_test, y_test) = screening(2500, 0), screening(5000, 1)
    weighted = clone(learner).fit(X, y, class_weight="balanced")
    assert recall_score(y_test, weighted.predict(X_test), average=None).min() >= 0.75


def test_an_epoch_draws_each_row_as_often_as_its_weight_says():
    weights = np.r_[np.full(98, 50 / 98), 25, 25]
    counts = np.bincount(epoch_order(np.random.default_rng(0), 100, weights), minlength=100)
    assert np.abs(counts - weights).max() < 1


@pytest.mark.slow
def test_weighted_folds_train_alike_on_the_gpus_kernel():
    X, y = screening(200, 0)
    fits = [
        XCoSiL(epochs=2, device=device, random_state=0).fit(X, y, class_weight={1: 20})
        for device in ("cpu", "torch-cpu")
    ]
    np.testing.assert_allclose(fits[0].components_, fits[1].components_, atol=1e-3)
    np.testing.assert_allclose(fits[0].history_["loss"], fits[1].history_["loss"], atol=1e-3)


def test_a_learner_that_cannot_use_weights_says_what_can():
    with pytest.raises(ValueError, match=r"Model\(learner, class_weight"):
        KNN().fit(*screening(100, 0), class_weight="balanced")


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc"])
def test_early_stopping_keeps_the_epoch_of_the_best_score(scoring):
    (X, y), (X_val, y_val) = screening(500, 0), screening(1000, 1)
    learner = XCoSiL(epochs=15, early_stopping=True, patience=15, random_state=0)
    learner.fit(X, y, X_val=X_val, y_val=y_val, scoring=scoring)
    curve = learner.history_[f"validation_{scoring}"]
    kept = {
        "balanced_accuracy": balanced_accuracy_score(y_val, learner.predict(X_val)),
        "roc_auc": roc_auc_score(y_val, learner.decision_function(X_val)),
    }
    assert curve[learner.best_epoch_] == pytest.approx(curve.max())
    assert kept[scoring] == pytest.approx(curve.max(), abs=1e-3)


@pytest.mark.slow
def test_autometric_chooses_by_balanced_accuracy_and_passes_on_the_weights(monkeypatch):
    for title, (learner, settings) in CANDIDATES.items():
        monkeypatch.setitem(CANDIDATES, title, (learner, settings | {"epochs": 2}))
    aims = {"class_weight": "balanced", "scoring": "balanced_accuracy"}
    learner = AutoMetric(random_state=0).fit(*screening(400, 0), **aims)
    best = learner.scores_["balanced_accuracy"].idxmax()
    assert f"“{best}” had the best balanced accuracy on 400" in learner.choice_reason_
    np.testing.assert_allclose(learner.best_.class_weights_, [200 / 392, 25])


def test_inner_folds_keep_a_patient_on_one_side_and_every_class_in_training():
    patients = np.repeat(np.arange(30), 3)
    targets = np.where(patients == 7, 2, patients % 2)
    folds = choice.inner_folds(targets, 0, patients)
    assert len(folds) == 3
    for train, validation in folds:
        assert not set(patients[train]) & set(patients[validation])
        assert set(targets[train]) == {0, 1, 2}


@pytest.mark.slow
def test_with_groups_softnn_gets_no_credit_for_recognising_a_patient():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(80), 3)
    X = rng.normal(size=(80, 6))[patients] + rng.normal(0, 0.05, (240, 6))
    y = rng.integers(0, 2, 80)[patients]  # which the features say nothing of
    learner = SoftNN("linear", epochs=1, random_state=0)
    assert clone(learner).fit(X, y).history_["train_accuracy"][-1] > 0.95
    assert clone(learner).fit(X, y, groups=patients).history_["train_accuracy"][-1] < 0.7
    with pytest.raises(ValueError, match="240 rows but 2 groups"):
        learner.fit(X, y, groups=[0, 1])
