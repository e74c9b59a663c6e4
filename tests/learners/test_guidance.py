"""Judgements and column weights beside an outcome, and keeping held-out rows out of them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.base import clone

from simlab import (
    LMNN,
    AutoMetric,
    CCoSiL,
    Model,
    SoftNN,
    SoftNNRegressor,
    TripletMetric,
    XCoSiL,
    XCoSiLRegressor,
    compare,
    cross_validate,
    explain,
)
from simlab.datasets.guidance import Guidance
from simlab.learners import training_rows
from simlab.learners.automatic.candidates import CANDIDATES
from simlab.training.column_pull import ColumnPull
from tests.learners.judges import agreement, answered, random_triplets

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")

X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4)), columns=list("abcd"))
TRIPLETS = answered(X["b"], random_triplets(120, 90))
BRIEF = {"curves": False, "random_state": 0}
LEARNERS = [
    XCoSiL("medoids", epochs=20, **BRIEF),
    CCoSiL(epochs=20, **BRIEF),
    XCoSiL("medoids", embedding="spline", epochs=8, **BRIEF),
    SoftNN("linear", epochs=5, **BRIEF),
    SoftNN(epochs=5, **BRIEF),
    SoftNN("network", epochs=4, **BRIEF),
    SoftNNRegressor(epochs=5, **BRIEF),
    XCoSiLRegressor(epochs=8, **BRIEF),
]
each_learner = pytest.mark.parametrize(
    "learner", LEARNERS, ids=lambda learner: f"{learner.spec.name}-{learner.embedding}"
)


def outcome_for(learner):
    return X["a"] if learner.spec.regresses else X["a"] > 0


def plain_weights(model, rows=X):
    """How far the rows move when one column is swapped between every two of them, over the mean."""
    moves = {}
    for column in rows:
        spread = [model.transform(rows.iloc[[i] * len(rows)].assign(**{column: rows[column].array}))
                  for i in range(3)]  # fmt: skip
        moves[column] = np.mean([each.var(axis=0).sum() for each in spread])
    return pd.Series(moves) / np.mean(list(moves.values()))


@pytest.mark.slow
@each_learner
def test_judgements_join_the_objective_with_a_weight(learner):
    y = outcome_for(learner)
    plain = Model(learner).fit(X, y)
    silent, heard = (
        Model(learner, judgement_weight=weight).fit(X, y, triplets=TRIPLETS) for weight in (0, 2)
    )
    np.testing.assert_array_equal(silent.transform(X), plain.transform(X))
    before, after = (agreement(model.transform(X), X["b"]) for model in (plain, heard))
    assert after > before + 0.08


@pytest.mark.slow
@each_learner
def test_fixed_weights_hold_against_the_outcome(learner):
    model = Model(learner, fixed_weights={"a": 0, "b": 3}).fit(X, outcome_for(learner))
    model = Model.load(model.to_bytes())
    np.testing.assert_array_equal(model.transform(X.assign(a=0.0)), model.transform(X))
    weights = plain_weights(model)
    ratio = weights["b"] / weights[["c", "d"]].mean()
    if learner.embedding == "network":  # whose first layer alone is held
        assert ratio > 1.5
    else:
        assert ratio == pytest.approx(3, rel=1e-4)


@pytest.mark.slow
@each_learner
def test_a_prior_moves_the_weight_its_way(learner):
    y = outcome_for(learner)
    plain, told = (Model(learner, column_weights=w).fit(X, y) for w in (None, {"c": 3}))
    assert plain_weights(told)["c"] > 2 * plain_weights(plain)["c"]


@pytest.mark.slow
def test_enough_rows_overrule_a_wrong_prior():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)), columns=list("abcd"))
    model = Model(XCoSiL("medoids", epochs=20, **BRIEF), column_weights={"a": 0.2})
    assert plain_weights(model.fit(rows, rows["a"] > 0))["a"] > 1


def test_a_text_columns_weight_and_its_penalty_follow_the_formula():
    rng = np.random.default_rng(0)
    rows = np.c_[rng.normal(size=40), np.eye(3)[rng.integers(3, size=40)], rng.normal(size=40)]
    rows = rows[:, [1, 0, 2, 3, 4]]  # a column's features need not lie together
    owners = ["colour", "size", "colour", "colour", "age"]
    stated = {"column_weights": {"colour": 2}, "fixed_weights": {"age": 5}}
    guidance = Guidance.of(40, list("vwxyz"), feature_columns=owners, **stated)
    pull, W = ColumnPull(rows, guidance), rng.normal(size=(5, 2))

    def plain(flat):
        W = flat.reshape(5, 2)
        colour, size, age = ((rows[:, f] @ W[f]).var(axis=0).sum() for f in ([0, 2, 3], [1], [4]))
        colour /= rows[:, [0, 2, 3]].var(axis=0).sum()
        return 3 * np.array([colour, size, age]) / (colour + size)

    def penalty(flat):
        return np.log(plain(flat)[0] / 2) ** 2 / 2

    np.testing.assert_allclose(pull.weights(W), plain(W))
    assert pull.penalty(W)[0] == pytest.approx(penalty(W))
    expected = approx_fprime(W.ravel(), penalty)
    np.testing.assert_allclose(pull.penalty(W)[1].ravel(), expected, atol=1e-6)
    assert plain(pull.factors(W)[:, None] * W)[2] == pytest.approx(5)


@pytest.mark.slow
@pytest.mark.parametrize("learner", [LEARNERS[0], LEARNERS[4]], ids=["compiled", "torch"])
def test_a_guided_fit_that_is_saved_halfway_ends_as_an_unbroken_one(learner):
    model = Model(learner, column_weights={"c": 3}, fixed_weights={"d": 0.5})
    y = outcome_for(learner)
    whole = clone(model).fit(X, y, triplets=TRIPLETS)
    for epoch in model.iter_fit(X, y, triplets=TRIPLETS):
        if epoch == 2:
            break
    opened = Model.load(model.to_bytes())
    list(opened.iter_fit(X, y, triplets=TRIPLETS, resume=True))
    np.testing.assert_array_equal(opened.transform(X), whole.transform(X))


def test_a_guided_matrix_trains_on_the_cpu_and_says_why():
    learner = XCoSiL(epochs=1, device="torch-cpu").fit(X, X["a"] > 0, triplets=TRIPLETS)
    assert learner.device_ == "cpu"
    assert "judgements" in learner.device_reason_


@pytest.fixture
def guides(monkeypatch):
    """For each guided fit, the rows that it trains on and those that any judgement names."""
    seen, Guide = [], training_rows.Guide

    def spy(X, guidance, train, implied):
        judged = X[np.union1d(guidance.judgements.rows, implied.rows)]
        seen.append(({*map(tuple, train)}, {*map(tuple, judged)}))
        return Guide(X, guidance, train, implied)

    monkeypatch.setattr(training_rows, "Guide", spy)
    return seen


QUICK = XCoSiL("medoids", epochs=1, **BRIEF)
HOLDING_OUT = {
    "folds": lambda y: cross_validate(QUICK, X, y, 3, triplets=TRIPLETS),
    "a tuned comparison": lambda y: compare([QUICK], X, y, 2, tune=True, triplets=TRIPLETS),
    "early stopping": lambda y: XCoSiL(epochs=1, early_stopping=True).fit(X, y, triplets=TRIPLETS),
    "a decision rule": lambda y: Model(QUICK, threshold="auto").fit(X, y, triplets=TRIPLETS),
    "AutoMetric": lambda y: AutoMetric(epochs=1).fit(X, y, triplets=TRIPLETS),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", HOLDING_OUT)
def test_no_fit_sees_a_judgement_on_a_row_that_it_holds_out(way, guides, monkeypatch):
    for title, (learner, settings) in CANDIDATES.items():
        monkeypatch.setitem(CANDIDATES, title, (learner, settings | {"epochs": 1}))
    HOLDING_OUT[way](X["a"] > 0)
    assert any(len(trained) < len(X) for trained, _ in guides)
    for trained, judged in guides:
        assert judged
        assert judged <= trained


def test_a_fold_is_fitted_as_if_the_other_judgements_had_never_been_given():
    y, test = X["b"] > 0, np.arange(0, 120, 4)
    train = np.setdiff1d(range(120), test)
    result = cross_validate(
        TripletMetric(), X, y, [(train, test), (test, train)], triplets=TRIPLETS
    )
    inside = np.searchsorted(train, [row for row in TRIPLETS if not np.isin(row, test).any()])
    expected = Model(TripletMetric()).fit(X.iloc[train], triplets=inside)
    pd.testing.assert_series_equal(result.models[0].learner_.weights_, expected.learner_.weights_)


def test_a_comparison_says_who_goes_without():
    with pytest.warns(Warning, match="were not given to Euclidean, which"):
        result = compare(
            ["euclidean", "triplets"], X, X["b"] > 0, 3, triplets=TRIPLETS, fixed_weights={"a": 0}
        )
    assert result.summary().index[0].startswith("TripletMetric")
    with pytest.raises(ValueError, match="LMNN takes no judgements"):
        cross_validate(LMNN(), X, X["b"] > 0, 3, triplets=TRIPLETS)


def test_a_model_that_was_pickled_without_the_weights_parameters_still_works(wine):
    model = Model(XCoSiL(epochs=1)).fit(wine.features, wine.labels)
    for name in ("column_weights", "fixed_weights", "judgement_weight"):
        del vars(model)[name]
    assert repr(model) == "Model(learner=XCoSiL(epochs=1))"
    assert Model.load(model.to_bytes()).judgement_weight == 1


def test_what_needs_an_outcome_says_so(wine):
    X = wine.features
    model = Model(TripletMetric()).fit(X)
    for call in (model.nearest_references, model.is_unfamiliar, partial(explain, model)):
        with pytest.raises(ValueError, match="fitted with no outcome"):
            call(X[:1])
    with pytest.raises(ValueError, match="TripletMetric learns from judgements"):
        Model(XCoSiL()).fit(X, triplets=[(0, 1, 2)])
    with pytest.raises(
        TypeError, match=r"compare\(\) got an unexpected keyword argument 'n_split'"
    ):
        compare(["knn"], X, wine.labels, n_split=3)
