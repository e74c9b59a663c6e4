"""Class weights, costs and thresholds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.naive_bayes import GaussianNB

from simlab import KNN, CCoAT, LinearSVM, Logistic, Model, SimlabWarning, XCoSiL
from simlab.model.chances import Evidence, Scaling
from simlab.model.thresholds import cheapest_threshold

COSTS = {"ill": {"well": 12}}


def patients(rows, seed=0, share=0.05):
    random = np.random.default_rng(seed)
    ill = random.permutation(rows) < share * rows
    X = random.normal(size=(rows, 3)) + np.outer(ill, [1.6, 1.6, 0])
    return X, np.where(ill, "ill", "well")


TRAIN, VALIDATION, TEST = patients(600), patients(600, 1), patients(3000, 2)
HELD_OUT = {"X_val": VALIDATION[0], "y_val": VALIDATION[1]}


def recalls(model):
    return recall_score(TEST[1], model.predict(TEST[0]), average=None)


def cost(model, X=TEST[0]):
    wrong = model.predict(X) != TEST[1]
    return np.mean(wrong * np.where(TEST[1] == "ill", 12, 1))


@pytest.mark.parametrize(
    "learner",
    [KNN(15), CCoAT(), GaussianNB(), Logistic(), XCoSiL(epochs=10, random_state=0)],
    ids=repr,
)
def test_balanced_weights_find_the_rare_class_whatever_the_classifier(learner):
    model = Model(learner, class_weight="balanced").fit(*TRAIN)
    assert recalls(model).min() > 0.75
    if hasattr(model, "predict_proba"):
        likeliest = model.classes_[model.predict_proba(TEST[0]).argmax(axis=1)]
        assert_array_equal(model.predict(TEST[0]), likeliest)
    if hasattr(model, "decision_function"):
        assert_array_equal(model.predict(TEST[0]) == "well", model.decision_function(TEST[0]) > 0)


@pytest.mark.slow
def test_weights_reach_both_a_metric_and_the_classifier_after_it():
    plain, model = (
        Model(XCoSiL(epochs=2), KNN(15), class_weight=weights, random_state=0)
        for weights in (None, "balanced")
    )
    gain = recalls(model.fit(*TRAIN, **HELD_OUT)) - recalls(plain.fit(*TRAIN, **HELD_OUT))
    assert gain[0] > 0.25
    assert gain.mean() > 0.1
    assert_allclose(model.learner_.class_weights_, [10, 10 / 19])


def test_a_model_with_no_stakes_has_no_rule():
    assert Model(KNN()).fit(*TRAIN, **HELD_OUT).decision_ is None


def test_costs_give_the_class_of_lowest_expected_cost_among_three(wine):
    X, y = wine.features.iloc[:, :2], wine.labels
    names = sorted(set(y))
    table = pd.DataFrame([[0, 9, 1], [1, 0, 1], [30, 2, 0]], names, names)
    model = Model(Logistic(), costs=table.iloc[::-1, [1, 0, 2]]).fit(X, y)
    expected = model.classes_[(model.predict_proba(X) @ table.to_numpy()).argmin(axis=1)]
    assert_array_equal(model.predict(X), expected)
    assert (expected != Model(Logistic()).fit(X, y).predict(X)).sum() > 10


def test_costs_rest_on_probabilities_from_which_weights_and_overconfidence_are_taken_out():
    best = cost(Model(Logistic(), costs=COSTS).fit(*TRAIN))
    assert best < 0.8 * cost(Model(Logistic()).fit(*TRAIN))
    weighted = Model(Logistic(), class_weight="balanced", costs=COSTS).fit(*TRAIN)
    assert weighted.predict_proba(TEST[0])[:, 0].mean() == pytest.approx(0.05, abs=0.01)
    # With each column five times over, naive Bayes counts the same evidence five times.
    sure = Model(GaussianNB(), costs=COSTS).fit(np.tile(TRAIN[0], 5), TRAIN[1])
    assert max(cost(weighted), cost(sure, np.tile(TEST[0], 5))) < 1.15 * best


def test_the_scaling_is_logistic_regression_when_rows_are_many():
    random = np.random.default_rng(0)
    scores = random.normal(size=5000)
    codes = (random.random(5000) < expit(2 * scores - 1)).astype(int)
    figures = np.column_stack([0 * scores, 30 * scores])
    plain = LogisticRegression(C=1e6).fit(scores[:, None], codes).predict_proba(scores[:, None])
    scaling = Scaling.fit(Evidence(figures, codes, "rows"), False, None)
    assert_allclose(scaling(figures), plain, atol=0.003)


@pytest.mark.parametrize(("miss", "best"), [(1, 0.5), (9, 0.1), (0.25, 0.8)])
def test_the_cheapest_threshold_of_true_probabilities_is_the_bayes_one(miss, best):
    random = np.random.default_rng(0)
    chances = expit(random.normal(0, 2, 8000))
    found = cheapest_threshold(chances, random.random(8000) < chances, miss, 1)
    assert found == pytest.approx(best, abs=0.04)


def test_a_given_threshold_is_for_the_rarer_class_and_changes_no_probability():
    model = Model(KNN(10), threshold=0.2).fit(*TRAIN)
    votes = Model(KNN(10)).fit(*TRAIN).predict_proba(TEST[0])
    assert_array_equal(model.predict_proba(TEST[0]), votes)
    assert_array_equal(model.predict(TEST[0]) == "ill", votes[:, 0] >= 0.2)
    assert model.decision_.sentence == (
        "The model predicts 'ill' when its probability is 20% or more. That threshold was set by "
        "hand."
    )


@pytest.mark.parametrize("learner", [Logistic(), LinearSVM()], ids=repr)
def test_an_automatic_threshold_follows_the_score_or_the_costs(learner):
    balanced, accurate, cheap = (
        Model(learner, threshold="auto", **aim).fit(*TRAIN, **HELD_OUT)
        for aim in ({}, {"scoring": "accuracy"}, {"costs": {"ill": {"well": 5}}})
    )
    assert balanced.decision_.threshold < cheap.decision_.threshold < accurate.decision_.threshold
    assert recalls(balanced).min() > 0.75
    assert (
        "balanced accuracy on 600 validation rows, 30 of them 'ill'" in balanced.decision_.sentence
    )


@pytest.mark.parametrize("held_out", [{}, HELD_OUT], ids=["training rows", "validation rows"])
def test_test_rows_have_no_say_and_every_training_row_is_learned_from(held_out):
    wrong = {"X_test": TEST[0], "y_test": TEST[1][::-1]}
    models = [
        Model(KNN(9), threshold="auto").fit(*TRAIN, **held_out, **more) for more in ({}, wrong)
    ]
    assert models[0].decision_.threshold == models[1].decision_.threshold
    assert models[0].case_base.size == 600


def test_iter_fit_ends_with_the_rule_that_fit_gives_and_says_so_until_then():
    model = Model(Logistic(), threshold="auto")
    sentences = [model.snapshot().decision_.sentence for _ in model.iter_fit(*TRAIN)]
    assert "No held-out rows have checked" in sentences[0]
    assert sentences[-1] == Model(Logistic(), threshold="auto").fit(*TRAIN).decision_.sentence


def test_a_refit_takes_over_the_rule_and_a_copy_can_keep_its_own():
    run = Model(Logistic(), threshold="auto").fit(*TRAIN, **HELD_OUT)
    refit = Model(Logistic(), threshold="auto").fit(*TEST, calibrate=False)
    assert refit.calibrated_like([run]).decision_.threshold == run.decision_.threshold
    assert run.calibrated(*TEST, decision=False).decision_.threshold == run.decision_.threshold
    assert "3,000 held-out rows" in run.calibrated(*TEST).decision_.sentence


@pytest.mark.parametrize(
    "stakes",
    [
        {"class_weight": {1: 8.0}},
        {"costs": {1: {0: 9.0}}},
        {"threshold": "auto"},
        {"threshold": 0.3},
    ],
    ids=str,
)
@pytest.mark.parametrize("learner", [KNN(9), LinearSVM()], ids=repr)
def test_the_rule_is_saved_with_the_model(learner, stakes):
    model = Model(learner, **stakes).fit(TRAIN[0], (TRAIN[1] == "ill").astype(int))
    loaded = Model.load(model.to_bytes())
    assert_array_equal(loaded.predict(TEST[0]), model.predict(TEST[0]))
    assert repr(loaded.decision_) == repr(model.decision_)
    assert loaded.get_params().items() >= stakes.items()
    assert loaded.to_bytes() == model.to_bytes()


def test_too_few_rare_rows_and_idle_weights_are_warned_of():
    with pytest.warns(SimlabWarning, match="held out in turn, with only 3 of 'ill'"):
        model = Model(KNN(), threshold="auto").fit(*patients(60, 3))
    assert Model.load(model.to_bytes()).notices_ == model.notices_ != []
    with pytest.warns(SimlabWarning, match="class weights have no effect"):
        Model(KNN(), class_weight="balanced", costs=COSTS).fit(*TRAIN)


def test_validation_rows_with_few_of_a_class_are_joined_by_the_training_rows():
    X, y = patients(60, 3)
    model = Model(KNN(9), costs=COSTS).fit(*TRAIN, X_val=X, y_val=y)
    rows = "660 validation rows and training rows that were held out in turn, 33 of them 'ill'"
    assert rows in model.decision_.sentence


def test_another_fits_probabilities_are_brought_to_the_delivered_scale():
    energies = np.random.default_rng(0).normal(size=(9, 3))
    sharp, soft = softmax(4 * energies, axis=1), softmax(energies, axis=1)
    evidence = Evidence(sharp[:4], np.zeros(4, dtype=int), "rows")
    assert_allclose(evidence.rescaled(sharp[4:], soft[4:], True).figures, soft[:4])


@pytest.mark.parametrize(
    ("stakes", "cause"),
    [
        ({"threshold": 30}, "probability above 0 and below 1"),
        ({"threshold": "best"}, "or 'auto'"),
        ({"threshold": 0.2, "costs": COSTS}, "leaves nothing for the costs"),
        ({"costs": [[0, 1], [5, 0]]}, "costs is a DataFrame"),
        ({"costs": {"sick": {"well": 5}}}, "name 'sick', but the classes are 'ill' and 'well'"),
        ({"costs": {"ill": {"well": -1}}}, "0 or more"),
        ({"costs": {"ill": {"ill": 3}}}, "less than getting it right"),
        ({"costs": {"ill": {"well": 0}, "well": {"ill": 0}}}, "any class would do"),
        ({"class_weight": "equal"}, "class_weight is None"),
        ({"scoring": "r2"}, "no score 'r2' for classes"),
    ],
)
def test_senseless_stakes_are_refused_by_name(stakes, cause):
    with pytest.raises(ValueError, match=cause):
        Model(KNN(), **stakes).fit(*TRAIN)


def test_a_threshold_needs_two_classes(wine):
    with pytest.raises(ValueError, match="two classes, but there are 3"):
        Model(KNN(), threshold="auto").fit(wine.features, wine.labels)
