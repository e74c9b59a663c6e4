"""An evaluation's scores, against scikit-learn's on the same predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import bootstrap
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC

import simlab
from simlab import KNN, Model, SimlabWarning, XCoSiL, archive, cross_validate
from simlab.datasets.scores import SCORES, Answers
from simlab.experiments import uncertainty
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.holdout import score_model

GRADES = ["poor", "fair", "good", "fine"]  # not in the order of their names


@pytest.fixture(scope="module")
def X():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(240, 3)), columns=list("abc"))


@pytest.fixture(scope="module")
def price(X):
    return 100 + 20 * X["a"] - 10 * X["b"] + np.random.default_rng(1).normal(0, 8, len(X))


@pytest.fixture(scope="module")
def grade(price):
    return pd.qcut(price, [0, 0.1, 0.3, 0.7, 1], GRADES)


@pytest.fixture(scope="module")
def rare(price):
    return pd.Series(np.where(price > price.quantile(0.9), "ill", "well"))


def pooled(result, X, ask):
    """What each fold's model says of its own test rows, by the public methods."""
    return np.concatenate([ask(fold.model, X.iloc[fold.split.test]) for fold in result.folds])


def truth(result, y):
    return np.asarray(y)[np.concatenate([fold.split.test for fold in result.folds])]


def test_scores_of_two_unequal_classes(X, rare):
    result = cross_validate(LogisticRegression(), X, rare, 4)
    y, said = truth(result, rare), pooled(result, X, Model.predict)
    chances = pooled(result, X, lambda model, rows: model.predict_proba(rows))
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
        "accuracy": metrics.accuracy_score(y, said),
        "log_loss": metrics.log_loss(y, chances),
        "roc_auc": metrics.roc_auc_score(y == "ill", chances[:, 0]),
        "average_precision": metrics.average_precision_score(y == "ill", chances[:, 0]),
    }
    assert result.scores().iloc[0].to_dict() == pytest.approx(expected)
    trivial = result.scores().loc["Always the commonest class"]
    assert trivial.drop("log_loss").tolist() == pytest.approx([0.5, 0.9, 0.5, 0.1])
    precision, recall, _, rows = metrics.precision_recall_fscore_support(y, said)
    assert_allclose(
        result.per_class()[["precision", "recall", "rows"]].T, [precision, recall, rows]
    )
    roc, precise = result.roc_curve(), result.precision_recall_curve()
    assert metrics.auc(roc["false_positive_rate"], roc["recall"]) == pytest.approx(
        expected["roc_auc"]
    )
    assert np.diff(precise["recall"]) @ precise["precision"][1:] == pytest.approx(
        expected["average_precision"]
    )
    assert repr(result).split()[0] == "balanced_accuracy"
    assert list(result.summary()) == [
        "accuracy",
        "low",
        "high",
        "right",
        "rows",
        "balanced_accuracy",
    ]


def test_a_learner_with_only_scores_is_ranked_but_has_no_log_loss(X, rare):
    result = cross_validate(LinearSVC(), X, rare, 3)
    margins = pooled(result, X, lambda model, rows: model.decision_function(rows))
    assert result.score("roc_auc") == pytest.approx(
        metrics.roc_auc_score(truth(result, rare), margins)
    )
    assert np.isnan(result.estimate("log_loss")[:3]).all()


@pytest.mark.filterwarnings("ignore:The rule for predicting")
@pytest.mark.parametrize("name", ["KNN", "CoAT", "CCoAT"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_scored_predictions_are_the_models_own(X, grade, name, class_weight):
    model, rows = Model(getattr(simlab, name)(), class_weight=class_weight), X[:90].round()
    result = cross_validate(model, rows, grade[:90], 2, scoring="accuracy")
    said = np.concatenate([fold.predicted["learned"] for fold in result.folds])
    assert_array_equal(said, pooled(result, rows, Model.predict))


def test_scores_of_a_number(X, price):
    gappy = price.mask(np.arange(len(X)) % 12 == 0)
    result = cross_validate(LinearRegression(), X, gappy, 4)
    y, said = truth(result, price), pooled(result, X, Model.predict)
    assert (result.kind, len(y)) == ("number", 220)
    assert result.scores().iloc[0].to_dict() == pytest.approx(
        {
            "r2": metrics.r2_score(y, said),
            "mae": metrics.mean_absolute_error(y, said),
            "rmse": metrics.root_mean_squared_error(y, said),
        }
    )
    fold = result.folds[0]
    known = gappy.iloc[fold.split.train].dropna().index
    scaled = pd.DataFrame(fold.model.preprocessor_.transform(X))
    plain = KNeighborsRegressor(10).fit(scaled.iloc[known], price[known])
    assert_allclose(fold.predicted["knn"], plain.predict(scaled.iloc[fold.split.test]))
    assert_allclose(fold.predicted["trivial"], price[known].mean())
    assert result.fold_scores("mae")[0] == pytest.approx(
        np.abs(fold.actual - fold.predicted["learned"]).mean()
    )
    assert list(result.summary()) == ["r2", "low", "high", "rows", "mae", "rmse"]
    for ask in (lambda: result.accuracy, result.confusion, result.per_class):
        with pytest.raises(ValueError, match="predicts a number"):
            ask()
    with pytest.raises(ValueError, match="no score 'accuracy' for a number"):
        result.score("accuracy")


@pytest.mark.parametrize(("learner", "scoring"), [(LinearRegression(), None), (KNN(), "mae")])
def test_scores_of_grades_follow_their_order(X, grade, learner, scoring):
    result = cross_validate(learner, X, grade, 3, scoring=scoring)
    ranks = pd.Index(GRADES).get_indexer
    y, said = ranks(truth(result, grade)), ranks(pooled(result, X, Model.predict))
    assert result.score() == pytest.approx(metrics.mean_absolute_error(y, said))
    assert result.score("kappa") == pytest.approx(
        metrics.cohen_kappa_score(y, said, weights="quadratic")
    )
    assert result.confusion().index.tolist() == GRADES
    assert set(result.folds[0].predicted["trivial"]) == {"good"}


def test_a_classifier_takes_grades_as_plain_classes_by_default(X, grade):
    result = cross_validate(KNN(), X, grade, 3)
    assert (result.kind, result.confusion().index.tolist()) == ("class", sorted(GRADES))


def test_a_folds_intervals_come_from_the_other_folds(X, price):
    folds = list(KFold(4).split(X))
    result = cross_validate(LinearRegression(), X, price, cv=folds)
    first = result.folds[0]
    others = np.concatenate([abs(f.actual - f.predicted["learned"]) for f in result.folds[1:]])
    assert_allclose(np.sort(first.model.intervals_.errors), np.sort(others))
    low, high = pooled(result, X, lambda model, rows: model.predict_interval(rows)).T
    assert result.coverage().value == np.mean((low <= price) & (price <= high))
    flagged = pooled(result, X, Model.is_unfamiliar)
    assert result.unfamiliar_share().value == flagged.mean()


def test_folds_that_test_the_same_rows_lend_no_intervals(X, price):
    splitter = ShuffleSplit(2, test_size=0.5, random_state=0)
    assert cross_validate(LinearRegression(), X, price, splitter).coverage() is None


@pytest.mark.filterwarnings("ignore:The class")
@pytest.mark.slow
def test_groups_and_times_hold_for_validation_rows_too(X, rare):
    learner, patients = XCoSiL(epochs=1, early_stopping=True), np.arange(len(X)) // 3
    for fold in cross_validate(learner, X, rare, 2, groups=patients).folds:
        sides = [set(patients[rows]) for rows in vars(fold.split).values()]
        assert all(sides)
        assert sum(map(len, sides)) == len(set.union(*sides)) == 80
    days = np.random.default_rng(0).permutation(len(X))
    for fold in cross_validate(learner, X, rare, 2, times=days).folds:
        train, validation, test = (days[rows] for rows in vars(fold.split).values())
        assert train.max() < validation.min() <= validation.max() < test.min()


def test_copied_rows_flatter_a_random_split_and_are_warned_of(X):
    patients = np.repeat(np.arange(80), 3)
    rows, coin = X.iloc[patients], np.random.default_rng(0).integers(2, size=80)[patients]
    with pytest.warns(SimlabWarning, match="duplicated across the split"):
        leaky = cross_validate(KNN(1), rows, coin, 4)
    apart = cross_validate(KNN(1), rows, coin, cv=GroupKFold(4), groups=patients)
    assert leaky.accuracy > 0.9 > 0.65 > apart.accuracy
    assert ("duplicated" in repr(leaky), apart.notices) == (True, ())
    # Three copies of a row say no more than one does.
    once = uncertainty.share(np.arange(80) < round(80 * apart.accuracy))
    assert apart.estimate()[:3] == pytest.approx(once[:3])


def test_a_class_that_a_fold_never_saw_counts_as_missed(X):
    y = np.repeat(["a", "b", "c"], 80)
    result = cross_validate(KNN(), X, y, [(np.arange(120), np.arange(120, 240))])
    assert result.per_class().loc["c", ["recall", "rows", "predicted"]].tolist() == [0, 80, 0]
    assert result.confusion().to_numpy().sum() == 120


def test_the_chosen_score_reaches_the_model_and_a_wrong_one_is_refused(X, rare):
    result = cross_validate(KNN(), X, rare, 2, scoring="neg_log_loss")
    assert (result.headline.name, result.models[0].scoring) == ("log_loss", "log_loss")
    assert cross_validate(KNN(), X, rare, 2).models[0].scoring is None
    with pytest.raises(ValueError, match="no score 'r2' for classes"):
        cross_validate(KNN(), X, rare, scoring="r2")


def test_a_classifier_given_a_number_names_the_regressors(X, price):
    with pytest.raises(ValueError, match="SoftNNRegressor"):
        cross_validate(KNN(), X, price)
    with pytest.warns(SimlabWarning, match="SoftNNRegressor"):
        cross_validate(KNN(), X, (2 * price).round().astype(int), 2)


@pytest.mark.parametrize("outcome", ["rare", "grade", "price"])
def test_a_saved_evaluation_scores_the_same(request, X, outcome):
    learner = LogisticRegression() if outcome == "rare" else LinearRegression()
    y, patients = request.getfixturevalue(outcome), np.arange(len(X)) // 2
    result = cross_validate(learner, X, y, 2, groups=patients)
    splits = [fold.split for fold in result.folds]
    tree = archive.unpack(archive.pack(result.to_tree()))
    opened = Evaluation.from_tree(tree, splits, result.models)
    assert opened.scores().equals(result.scores())
    assert (opened.estimate(), opened.coverage()) == (result.estimate(), result.coverage())
    short = [replace(split, test=split.test[1:]) for split in splits]
    with pytest.raises(ValueError, match="do not agree in shape"):
        Evaluation.from_tree(tree, short, result.models)


def test_a_fitted_model_is_scored_on_its_labelled_test_rows(X, price):
    model = Model(LinearRegression()).fit(X[:180], price[:180])
    train, test = np.arange(180), np.arange(180, 240)
    result = score_model(model, X, price.mask(X.index >= 230), (train, test), scoring="mae")
    expected = metrics.mean_absolute_error(price[180:230], model.predict(X[180:230]))
    assert result.score() == pytest.approx(expected)
    with pytest.raises(ValueError, match="both training rows and test rows"):
        score_model(model, X, price, (train, train))


@pytest.mark.parametrize("rows", [200, pytest.param(30_000, marks=pytest.mark.slow)])
def test_the_bootstrap_agrees_with_scipys(rows):
    errors = np.random.default_rng(0).exponential(size=rows)
    found = uncertainty.estimate(SCORES["mae"], Answers(errors, np.zeros(rows)))
    plain = bootstrap([errors], np.mean, n_resamples=500, method="percentile", rng=0, batch=50)
    low, high = plain.confidence_interval
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.1 * (high - low))


def test_resampling_groups_of_copies_is_resampling_their_originals():
    actual, noise = np.random.default_rng(0).normal(size=(2, 50))
    once, thrice = Answers(actual, actual + noise), np.tile(np.arange(50), 3)
    expected = uncertainty.estimate(SCORES["r2"], once)[:3]
    assert uncertainty.estimate(SCORES["r2"], once.take(thrice), thrice)[:3] == pytest.approx(
        expected
    )


def test_a_few_rare_rows_that_are_all_found_leave_balanced_accuracy_unsure():
    actual = np.repeat([0, 1], [500, 4])
    found = uncertainty.estimate(SCORES["balanced_accuracy"], Answers(actual, actual))
    assert found.low == pytest.approx((1 + uncertainty.share(np.ones(4, bool)).low) / 2, abs=1e-3)
