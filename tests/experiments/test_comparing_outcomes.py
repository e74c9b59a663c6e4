"""Comparisons of numbers, grades and rare classes, on folds of any kind."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import t
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, RepeatedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from simlab import (
    LMNN,
    Logistic,
    Model,
    SimlabWarning,
    Study,
    XCoSiL,
    compare,
    cross_validate,
    read_table,
)
from simlab.cli import app
from simlab.experiments.comparison import plan_comparison
from simlab.learners.regressors.baselines import Ridge
from simlab.learners.regressors.xcosil import XCoSiLRegressor
from simlab.reports.comparison_results import cautions, comparison_panels, headline, summary_table
from simlab.study.saving.jobs import _comparison_job

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
EUCLIDEAN, RIDGE, LOGISTIC = (
    "Euclidean + k-NN (training set)",
    "Ridge regression",
    "Logistic regression",
)
GRADES = ["poor", "fair", "good", "best"]

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(240, 4)), columns=list("abcd"))
prices = 100 + 20 * X["a"] - 10 * X["b"] + 4 * random.normal(size=240)
grades = pd.qcut(prices, 4, labels=GRADES)
rare = pd.Series(np.where(prices + 15 * random.normal(size=240) > 140, "yes", "no"))
patients = np.arange(240) // 3


def folds_of(result):
    return [(split.train, split.test) for split in result.plan.splits]


def predicted(estimator, y, result, **options):
    plain = make_pipeline(StandardScaler(), estimator)
    return cross_val_predict(plain, X, y, cv=folds_of(result), **options)


def test_a_number_gets_scikit_learns_scores_over_the_pooled_rows():
    result = compare(["euclidean", LinearRegression(), PCA(2)], X, prices, 4)
    table = result.score_table()
    for method, estimator in {
        EUCLIDEAN: KNeighborsRegressor(10),
        "LinearRegression": LinearRegression(),
        "PCA + k-NN (training set)": make_pipeline(PCA(2), KNeighborsRegressor(10)),
    }.items():
        said = predicted(estimator, prices, result)
        scorers = (metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error)
        assert_allclose(table.loc[method], [scorer(prices, said) for scorer in scorers])
    assert table.index[[0, -1]].tolist() == ["LinearRegression", "Always answering the mean"]
    assert -0.01 < result.trivial_score() < 0
    assert not {"right", "accuracy"} & {*result.summary(), *result.scores()}
    with pytest.raises(ValueError, match="no score 'accuracy' for a number"):
        result.fold_accuracies()


@pytest.mark.parametrize("unit", [1e-15, 1, 1e6])
def test_the_least_error_leads_and_its_test_is_the_corrected_t_test_in_any_unit(unit):
    result = compare(["euclidean", "ridge"], X, prices * unit, 4, scoring="mae")
    summary, folds = result.summary(), result.fold_scores()
    assert summary.index.tolist() == [RIDGE, EUCLIDEAN]
    gaps = folds.loc[RIDGE] - folds.loc[EUCLIDEAN]
    error = np.sqrt(gaps.var() * (1 / 4 + 1 / 3))
    expected = [gaps.mean(), t.ppf(0.975, 3) * error, 2 * t.sf(abs(gaps.mean()) / error, 3)]
    assert_allclose(summary.loc[RIDGE, ["difference", "±", "p"]].astype(float), expected)
    assert headline(result).startswith(f"{RIDGE} leads, with MAE ")
    assert summary_table(result)["against the baseline"][0].startswith("-")


def test_folds_of_unequal_size_count_by_their_rows():
    sites = np.repeat([0, 1, 2, 3], [150, 60, 20, 10])
    result = compare(["euclidean", "logistic"], X, prices > 100, LeaveOneGroupOut(), groups=sites)
    summary = result.summary()
    gap = summary.loc[LOGISTIC, "accuracy"] - summary.loc[EUCLIDEAN, "accuracy"]
    assert summary.loc[LOGISTIC, "difference"] == pytest.approx(gap)


@pytest.mark.parametrize(
    ("learners", "y", "settings", "kind", "score"),
    [
        (["forest"], prices, {}, "number", "r2"),
        (["ridge"], prices.round(), {}, "number", "r2"),
        (["forest"], prices.round(), {"scoring": "mae"}, "number", "mae"),
        (["forest"], prices.round(), {"outcome": "number"}, "number", "r2"),
        (["forest"], grades, {}, "class", "accuracy"),
        ([Model(Ridge())], grades, {}, "ordered", "mae"),
        (["forest"], grades, {"scoring": "kappa"}, "ordered", "kappa"),
        (["forest"], grades.cat.codes, {"outcome": "ordered"}, "ordered", "mae"),
        (["ridge"], rare, {"outcome": "class"}, "class", "balanced_accuracy"),
        (None, prices, {}, "number", "r2"),
    ],
)
def test_the_kind_follows_the_arguments(learners, y, settings, kind, score):
    result = plan_comparison(learners, X, y, 3, **settings)
    assert (result.kind, result.headline.name, result.summary().columns[0]) == (kind, score, score)
    regresses = {each.learner.spec.regresses for each in result.plan.entrants.values()}
    assert regresses == {kind != "class"}


@pytest.mark.parametrize(
    ("learners", "y", "settings", "cause"),
    [
        (["lmnn"], prices, {}, "LMNN learns from classes"),
        ([LMNN()], prices, {}, "LMNN learns from classes"),
        (["xcosil-learned"], prices, {}, "learns only from classes"),
        ([Ridge()], rare, {"outcome": "class"}, "predicts numbers"),
        (["ridge"], rare, {}, "must hold numbers"),
        (["ridge"], prices, {"outcome": "class"}, "holds fractions"),
        (["ridge"], grades.astype(str), {"outcome": "ordered"}, "need an order"),
        (["ridge"], prices, {"outcome": "price"}, "kind of outcome"),
        (["ridge"], prices, {"label_counts": [5]}, "this outcome is a number"),
        (["ridge"], prices, {"class_weight": "balanced"}, "Only classes"),
        (["ridge"], prices, {"classifiers": ["coat"]}, "at least one classifier"),
        (["ridge"], prices, {"scoring": "accuracy"}, "no score 'accuracy'"),
        (["svm"], rare, {"class_weight": {"maybe": 2}}, "names 'maybe'"),
    ],
)
def test_what_does_not_suit_the_outcome_is_refused_at_once(learners, y, settings, cause):
    with pytest.raises(ValueError, match=cause):
        compare(learners, X, y, **settings)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_whole_prices_and_repeated_ids_are_warned_of():
    assert "outcome='number'" in plan_comparison(["svm"], X, (2 * prices).round(), 2).notices[0]
    ids = pd.DataFrame({"patient": patients})
    with pytest.warns(SimlabWarning, match="patient"):
        compare(["ridge"], X, prices, 3, ids=ids)
    assert compare(["ridge"], X, prices, 3, ids=ids, groups=patients).notices == []


@pytest.mark.slow
def test_grades_keep_their_order_for_regressors_classifiers_and_lent_metrics():
    y = grades.where(np.arange(240) % 8 > 0)
    result = compare(["ridge", LogisticRegression(), LMNN(max_iter=1)], X, y, 3, label_counts=[4])
    assert result.failures == {}
    table, ranks = result.score_table(), y.cat.codes.to_numpy()
    actual, said = [], []
    for train, test in folds_of(result):
        scaled, known = StandardScaler().fit(X.iloc[train]).transform(X), train[ranks[train] >= 0]
        said += LogisticRegression().fit(scaled[known], ranks[known]).predict(scaled[test]).tolist()
        actual += ranks[test].tolist()
    kappa = metrics.cohen_kappa_score(actual, said, weights="quadratic")
    expected = [metrics.mean_absolute_error(actual, said), kappa]
    assert_allclose(table.loc["LogisticRegression", ["mae", "kappa"]], expected)
    assert table["mae"].iloc[:-1].max() < 0.5 < table["mae"].iloc[-1]
    titles = [panel.title for panel in comparison_panels(result)]
    assert "MAE against labels per grade" in titles


@pytest.mark.slow
def test_a_regressor_on_its_references_scores_what_it_does_alone():
    learner, bases = XCoSiLRegressor(epochs=3), ["references", "training"]
    settings = {"classifiers": ["knn", "ccoat"], "case_bases": bases, "reference_sizes": [1, 3]}
    result = compare([learner, "euclidean"], X, prices, 2, **settings)
    own, alone = "XCoSiL + CCoAT (reference set)", cross_validate(learner, X, prices, 2).score()
    assert len(result.summary()) == 8
    assert result.summary().loc[own, "r2"] == pytest.approx(alone)
    curve = result.curve("references").set_index(["method", "references"])["r2"]
    assert curve[own, 1] != curve[own, 3] == pytest.approx(alone)


@pytest.mark.slow
def test_rare_classes_lead_with_balanced_accuracy_though_a_fold_has_none():
    result = compare(["euclidean", LogisticRegression()], X, rare, cv=KFold(15))
    chances = predicted(LogisticRegression(), rare, result, method="predict_proba")[:, 1]
    positive = rare == "yes"
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(positive, chances > 0.5),
        "accuracy": metrics.accuracy_score(positive, chances > 0.5),
        "log_loss": metrics.log_loss(positive, chances),
        "roc_auc": metrics.roc_auc_score(positive, chances),
        "average_precision": metrics.average_precision_score(positive, chances),
    }
    assert result.score_table().loc["LogisticRegression"].to_dict() == pytest.approx(expected)
    assert result.summary()["balanced_accuracy"].is_monotonic_decreasing
    assert (result.trivial_score(), result.trivial_score("roc_auc")) == pytest.approx((0.5, 0.5))
    lacking = [not positive[test].any() for _, test in folds_of(result)]
    assert result.fold_scores().iloc[0].isna().tolist() == lacking
    assert any(lacking)
    assert 0 < result.summary().loc["LogisticRegression", "p"] <= 1


def test_class_weights_reach_learners_and_lent_metrics():
    plain, weighed = (
        compare(["euclidean", "logistic"], X, rare, 4, class_weight=weights).summary()
        for weights in (None, "balanced")
    )
    assert ((weighed["balanced_accuracy"] - plain["balanced_accuracy"]) > 0.05).all()
    alone = cross_validate(Model(Logistic(), class_weight="balanced"), X, rare, 4)
    assert weighed.loc[LOGISTIC, "balanced_accuracy"] == pytest.approx(alone.score())


@pytest.mark.slow
def test_xcosil_on_its_references_has_the_rule_that_it_has_alone():
    learner, own = XCoSiL(epochs=2), {"classifiers": ["ccoat"], "case_bases": ["references"]}
    result = compare([learner], X, rare, 2, class_weight="balanced", **own).score_table().iloc[0]
    alone = cross_validate(Model(learner, class_weight="balanced"), X, rare, 2)
    assert_allclose(result, alone.scores().iloc[0])


def test_a_method_without_probabilities_is_named_and_is_no_baseline():
    result = compare(["svm", "logistic"], X, rare, 3, scoring="log_loss")
    assert result.summary()["log_loss"].isna().to_dict() == {LOGISTIC: False, "Linear SVM": True}
    assert result.baseline == LOGISTIC
    assert "Linear SVM" in cautions(result)[0]
    alone = compare(["svm"], X, rare, 3, scoring="log_loss")
    assert "none is ranked" in headline(alone)
    assert [panel.name for panel in comparison_panels(alone)] == ["summary", "scores", "folds"]


def test_tuning_follows_the_headline_downwards():
    result = compare([Ridge(1e6)], X, prices, 2, tune=True, scoring="rmse", groups=patients)
    assert result.summary()["rmse"].item() < 5


def test_groups_and_times_stay_apart_and_a_repeated_row_counts_once():
    for train, test in folds_of(plan_comparison(["ridge"], X, prices, 4, groups=patients)):
        assert not set(patients[train]) & set(patients[test])
    for train, test in folds_of(plan_comparison(["ridge"], X, prices, 4, times=-patients)):
        assert patients[train].min() > patients[test].max()
    once, often = (
        compare(["ridge"], X, prices, RepeatedKFold(n_splits=2, n_repeats=n, random_state=0))
        .summary()
        .eval("high - low")
        .item()
        for n in (1, 6)
    )
    assert often > 0.8 * once


@pytest.fixture
def visits(tmp_path):
    table = X.assign(patient=[f"P{each:03}" for each in patients], ill=rare, price=prices)
    table.to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "aims"), [("ill", {"class_weight": "balanced"}), ("price", {"scoring": "mae"})]
)
def test_a_study_compares_by_its_own_split_and_aims_and_opens_again(visits, label, aims):
    study = Study(read_table(visits, label), group="patient")
    study.set_training(**aims)
    result = study.compare(["euclidean", "logistic"], folds=3).wait().result
    settings = {"classifiers": ["knn", "ccoat"], "case_bases": ["references", "training"], **aims}
    table = study.table
    direct = compare(
        ["euclidean", "logistic"], table.features, table.labels, 3, groups=patients, **settings
    )
    pd.testing.assert_frame_equal(result.score_table(), direct.score_table())
    opened = Study.load(study.to_bytes()).jobs[0].result
    pd.testing.assert_frame_equal(opened.summary(), result.summary())


def test_a_comparison_that_kept_only_counts_still_leads_with_accuracy(visits):
    study = Study(read_table(visits, "ill"))
    job = study.compare(["logistic"], folds=3).wait()
    tree = {"number": 1, "contenders": vars(job.contenders), "picks_keep_labels": False}
    older = _comparison_job(tree, study.inputs).result
    older.grid.results = {
        name: {key: value for key, value in cell.items() if key != "said"}
        for name, cell in job.result.grid.results.items()
    }
    assert (job.result.headline.name, older.headline.name) == ("balanced_accuracy", "accuracy")
    assert older.summary()["accuracy"].item() == job.result.summary()["accuracy"].item()
    scores = next(panel for panel in comparison_panels(older) if panel.name == "scores")
    assert scores.content.columns.tolist() == ["method", "accuracy"]


@pytest.mark.slow
def test_the_command_compares_a_number_by_group(visits):
    flags = "--label price --group patient --scoring rmse --folds 3 --learners euclidean,ridge"
    arguments = ["compare", str(visits), *flags.split(), "--reference-sizes", "1,2"]
    found = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert (found["outcome"], found["headline"]) == ("number", "rmse")
    assert found["summary"][0]["method"] == RIDGE
    assert found["every-score"][-1]["rmse"] == pytest.approx(prices.std(), rel=0.05)
    assert "RMSE, by references per band." in CliRunner().invoke(app, arguments).stdout
