"""The scores against scikit-learn's, and the outcomes that they judge."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from simlab import Table
from simlab.datasets.class_weights import class_weights
from simlab.datasets.outcomes import Numbers, Ordered, bands
from simlab.datasets.scores import SCORES, Answers, find_score, headline_score, number_text


@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.2, 0.8], [0.6, 0.3, 0.1]])
def test_the_scores_of_classes_are_scikit_learns(shares):
    rng, K = np.random.default_rng(0), len(shares)
    actual = rng.choice(K, 300, p=shares)
    votes = rng.integers(1, 4, size=(300, K)) + np.eye(K)[actual]  # with many ties
    chances = votes / votes.sum(axis=1, keepdims=True)
    predicted, members = chances.argmax(axis=1), np.eye(K)[actual]
    precisions = metrics.average_precision_score(members, chances, average=None)
    expected = {
        "accuracy": metrics.accuracy_score(actual, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
        "log_loss": metrics.log_loss(actual, chances),
        "roc_auc": metrics.roc_auc_score(members, chances),
        "average_precision": precisions[np.argmin(shares)] if K == 2 else precisions.mean(),
    }
    answers = Answers(actual, predicted, chances)
    assert {name: SCORES[name](answers) for name in expected} == pytest.approx(expected)


def test_the_scores_of_numbers_and_grades_are_scikit_learns():
    rng = np.random.default_rng(0)
    actual = rng.integers(0, 5, 200)
    predicted = (actual + rng.integers(-1, 3, 200)).clip(0, 4)
    expected = {
        "mae": metrics.mean_absolute_error(actual, predicted),
        "rmse": metrics.root_mean_squared_error(actual, predicted),
        "r2": metrics.r2_score(actual, predicted),
        "kappa": metrics.cohen_kappa_score(actual, predicted, weights="quadratic"),
    }
    answers = Answers(actual, predicted)
    assert {name: SCORES[name](answers) for name in expected} == pytest.approx(expected)


def test_a_score_that_the_rows_cannot_have_is_not_a_number():
    one_class = Answers(np.zeros(3, int), np.zeros(3, int), np.full((3, 2), 0.5))
    assert SCORES["roc_auc"].text(SCORES["roc_auc"](one_class)) == "n/a"
    assert np.isnan(SCORES["log_loss"](one_class._replace(probabilities=None)))


@pytest.mark.parametrize(
    ("sizes", "name"),
    [([50, 50], "accuracy"), ([977, 23], "balanced_accuracy"), ([50, 50, 1], "accuracy")],
)
def test_balanced_accuracy_leads_for_a_rare_class_but_not_for_a_slip(sizes, name):
    assert headline_score("class", np.repeat(range(len(sizes)), sizes)).name == name


def test_a_score_of_another_kind_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"no score 'accuracy' for a number.*'r2', 'mae'"):
        find_score("accuracy", "number")


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (-999.7, "-1,000"), (1.5e-9, "1.5e-09"), (0.1, "0.1")]
)
def test_numbers_are_written_as_people_write_them(value, text):
    assert number_text(value) == text


def test_bands_rise_with_the_value_and_never_part_equal_ones():
    values = np.r_[np.zeros(70), np.arange(1, 31)]
    codes = bands(values, 8)
    assert set(codes[:70]) == {0}
    assert set(np.diff(codes)) == {0, 1}


@pytest.mark.parametrize(
    ("y", "cause"),
    [(["a", "b"], "not text"), ([1, np.inf], "infinity"), ([2, 2], "2 in every row")],
)
def test_what_is_not_a_numeric_outcome_is_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        Numbers.of(y)


def test_grades_keep_their_order_through_gaps_and_unused_ones():
    order = ["poor", "fair", "good"]
    outcome = Ordered.of(pd.Categorical(["good", None, "poor"], order, ordered=True))
    again = outcome.series(np.array(["good", None, "fair"], dtype=object))
    assert (again.cat.categories.tolist(), again.cat.codes.tolist()) == (order, [2, -1, 1])


@pytest.mark.parametrize(
    ("labels", "kind"), [([1.0, 2.0], "class"), ([1.5, None], "number"), (["1.5", "2"], "class")]
)
def test_a_table_takes_only_fractions_for_a_number(labels, kind):
    assert Table(pd.DataFrame({"x": [0, 1]}), pd.Series(labels)).outcome == kind


@pytest.mark.parametrize(
    ("given", "cause"),
    [("equal", "'balanced' or"), ({"yes": 0}, "positive number"), ({"Yes": 2}, "names 'Yes'")],
)
def test_bad_class_weights_name_the_cause(given, cause):
    with pytest.raises(ValueError, match=cause):
        class_weights(given, np.array(["no", "yes"]), np.array([0, 1]))
