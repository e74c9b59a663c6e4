"""The learners of numbers and grades."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import simlab
from simlab import (
    AutoMetricRegressor,
    CCoATRegressor,
    KNNRegressor,
    SimlabWarning,
    SoftNNRegressor,
    XCoSiLRegressor,
    archive,
)
from simlab.learners.automatic.candidates import REGRESSOR_CANDIDATES
from simlab.learners.foreign import as_learner
from simlab.learners.registry import REGRESSORS, learner_for
from simlab.learners.saving import learner_from_tree, learner_to_tree
from simlab.objectives import NeighbourMean
from simlab.training.stacked_losses import LEAST_LOSS
from simlab.training.torch_trainer import BETAS

GRADES = ["poor", "fair", "good", "superb"]
BRIEF = {"epochs": 5, "n_estimators": 10, "n_rounds": 20, "random_state": 0}
EVERY = [
    spec.estimator(**{name: BRIEF[name] for name in BRIEF if name in spec.defaults})
    for spec in REGRESSORS.values()
]
BY_DESCENT = [SoftNNRegressor, XCoSiLRegressor]


@pytest.fixture(autouse=True)
def brief_candidates(monkeypatch):
    for title, (learner, settings) in REGRESSOR_CANDIDATES.items():
        monkeypatch.setitem(REGRESSOR_CANDIDATES, title, (learner, settings | {"epochs": 2}))


def prices(n=200, noise_columns=2, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 1 + noise_columns))).add_prefix("x")
    return X, 15_000 + 4000 * X["x0"].to_numpy() + rng.normal(0, 400, n)


def grades(r):
    return pd.qcut(r, 4, GRADES)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@parametrize_with_checks([clone(each) for each in EVERY])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("spec", REGRESSORS.values(), ids=lambda spec: spec.name)
def test_the_spec_agrees_with_the_constructor(spec):
    assert spec.defaults == spec.estimator().get_params()
    assert spec.lacking_parameters() == []
    assert spec.regresses
    assert getattr(simlab, spec.estimator.__name__) is spec.estimator


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["number", "grades"])
@pytest.mark.parametrize("estimator", EVERY, ids=repr)
def test_each_learns_skips_gaps_and_is_saved(estimator, kind):
    X, r = prices()
    y = pd.Series(r if kind == "number" else grades(r))
    fitted = clone(estimator).fit(X[:150], y[:150].mask(np.arange(150) % 10 == 0))
    assert fitted.score(X[150:], y[150:]) > 0.6
    predicted = fitted.predict(X[150:])
    if kind == "grades":
        assert fitted.classes_.tolist() == GRADES
        assert set(predicted) <= set(GRADES)
    opened = learner_from_tree(archive.unpack(archive.pack(learner_to_tree(fitted))))
    np.testing.assert_array_equal(opened.predict(X[150:]), predicted)


@pytest.mark.slow
@pytest.mark.parametrize("embedding", ["linear", "spline", "network"])
@pytest.mark.parametrize("learner", BY_DESCENT)
def test_each_embedding_learns_to_ignore_noise(learner, embedding):
    X, r = prices(300, noise_columns=12)
    fitted = learner(embedding=embedding, epochs=20, random_state=0).fit(X[:200], r[:200])
    plain = KNNRegressor().fit(X[:200], r[:200]).score(X[200:], r[200:])
    assert fitted.score(X[200:], r[200:]) > 0.8 > 0.7 > plain


@pytest.mark.slow
@pytest.mark.parametrize("learner", BY_DESCENT)
def test_the_outcomes_unit_changes_nothing(learner):
    X, r = prices()
    fits = [learner(epochs=3, random_state=0).fit(X, own).predict(X) for own in (r, r / 1024)]
    np.testing.assert_allclose(fits[0], fits[1] * 1024, rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("learner", BY_DESCENT)
def test_a_resumed_fit_equals_an_unbroken_one_and_its_curve_is_its_score(learner):
    X, r = prices()
    held_out = {"X_val": X[150:], "y_val": r[150:], "scoring": "mae"}
    whole = learner(epochs=4, random_state=0).fit(X[:150], r[:150], **held_out)
    part = learner(epochs=2, warm_start=True, random_state=0).fit(X[:150], r[:150], **held_out)
    part.set_params(epochs=4).fit(X[:150], r[:150], **held_out)
    np.testing.assert_array_equal(part.predict(X), whole.predict(X))
    errors = np.abs(whole.predict(X[150:]) - r[150:])
    assert whole.history_["validation_mae"][-1] == pytest.approx(errors.mean())
    assert whole.history_["validation_r2"][-1] == pytest.approx(whole.score(X[150:], r[150:]))


@pytest.mark.parametrize("kind", [XCoSiLRegressor, SoftNNRegressor])
def test_an_update_follows_the_slope_of_the_plain_loss(kind):
    X, r = prices(40)
    learner = kind(embedding="spline", epochs=1, batch_size=40, weight_decay=0, random_state=0)
    trainer, _ = learner._start(learner._problem(X, r, None, {}, resume=False), 1)
    start = learner._state.weights[0].astype(float)
    z_scores = [(own - r.mean()) / r.std() for own in (r, learner.reference_labels_)]

    def loss(weights):
        embedding = trainer._embedding.fitted(weights)
        D = cdist(embedding(X), embedding(learner.references_), "sqeuclidean")
        if kind is SoftNNRegressor:
            np.fill_diagonal(D, np.inf)
        objective = NeighbourMean() if kind is SoftNNRegressor else trainer.objective
        return np.log(objective.loss(D, *z_scores)[0] / 40 + LEAST_LOSS) / 2

    gradient = clone(learner).fit(X, r)._state.weights[1] / (1 - BETAS[0])  # Adam's first moment
    np.testing.assert_allclose(gradient, approx_fprime(start, loss), atol=1e-4)


def test_softnns_estimate_is_the_weighted_mean_of_its_cases():
    X, r = prices(60)
    learner = SoftNNRegressor(epochs=1, random_state=0).fit(X[:50], r[:50])
    weights, (means, spreads) = learner.case_weights(X[50:]), learner.estimate_with_spread(X[50:])
    np.testing.assert_allclose(means, weights @ r[:50])
    np.testing.assert_allclose(spreads**2, (weights * (r[:50] - means[:, None]) ** 2).sum(axis=1))


@pytest.mark.parametrize("method", ["medoids", "random"])
def test_a_generated_set_is_26_real_rows_along_the_range(method):
    X, r = prices(480)
    learner = XCoSiLRegressor(method, epochs=0, random_state=0).fit(X, r)
    outcomes = learner.reference_labels_
    np.testing.assert_array_equal(outcomes, r[learner.reference_rows_])
    assert 24 <= len(outcomes) <= 26
    assert (outcomes.min(), outcomes.max()) == (r.min(), r.max())
    assert np.histogram(outcomes, np.quantile(r, np.linspace(0, 1, 25)))[0].min() == 1


def test_picks_alone_are_the_references_and_must_span_the_range():
    X, r = prices(60)
    order = np.argsort(r)
    with pytest.warns(SimlabWarning, match="outside the range of the reference cases"):
        learner = XCoSiLRegressor(epochs=0).fit(X, r, np.isin(range(60), order[:3]))
    assert learner.reference_rows_.tolist() == sorted(order[:3])
    with pytest.raises(ValueError, match="two different outcomes"):
        XCoSiLRegressor().fit(X, r, np.arange(60) == 0)


def test_given_points_and_prototypes_take_grades():
    X, r = prices(80)
    points = (X[:4].assign(x0=[-1.5, -0.4, 0.4, 1.5]), GRADES)
    for reference in (points, "kmeans"):
        learner = XCoSiLRegressor(reference, epochs=0, random_state=0).fit(X, grades(r))
        assert set(learner.reference_labels_) == set(GRADES)
        np.testing.assert_allclose(learner.energy(X, GRADES[1:]), learner.energy(X)[:, 1:])
    with pytest.raises(ValueError, match="'awful' is not an outcome"):
        learner.energy(X, ["awful"])


def test_ccoat_follows_the_papers_rule_at_no_temperature_and_beats_it_on_noisy_data():
    X, r = prices(300, noise_columns=6)
    papers, ours = (CCoATRegressor(temperature=t).fit(X[:200], r[:200]) for t in (0, "auto"))
    lowest = papers.candidates_[papers.energy(X[200:]).argmin(axis=1)]
    np.testing.assert_array_equal(papers.predict(X[200:]), lowest)
    assert ours.score(X[200:], r[200:]) > papers.score(X[200:], r[200:])


@pytest.mark.slow
def test_autometric_chooses_by_the_score_that_is_asked_for_and_keeps_what_it_held_out():
    X, r = prices(90)
    learner = AutoMetricRegressor(random_state=0).fit(X, r, scoring="mae")
    rows, estimates, _ = learner.held_out_
    chosen = learner.scores_[learner.scores_["chosen"]].iloc[0]
    assert "had the best MAE" in learner.choice_reason_
    assert chosen["mae"] == pytest.approx(np.abs(estimates - r[rows]).mean())
    assert sorted(rows) == list(range(90))


def test_the_baselines_are_scikit_learns():
    X, r = prices(60)
    np.testing.assert_allclose(
        KNNRegressor().fit(X, r).predict(X + 0.1),
        KNeighborsRegressor(10).fit(X, r).predict(X + 0.1),
    )
    foreign = as_learner(RandomForestRegressor(5, random_state=0)).fit(X, grades(r))
    assert np.mean(foreign.predict(X) == grades(r)) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("estimator", EVERY, ids=repr)
def test_a_wild_outcome_is_named_and_spoils_no_learned_metric(estimator):
    X, r = prices()
    with pytest.warns(SimlabWarning, match="such as 99,999,999, lie far from all the others"):
        fitted = clone(estimator).fit(X[:150], np.r_[99_999_999, r[1:150]])
    if fitted.spec.learns_metric:
        assert fitted.score(X[150:], r[150:]) > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("estimator", EVERY, ids=repr)
def test_tiny_outcomes_and_two_rows_can_be_learned(estimator):
    X, r = prices(100)
    assert clone(estimator).fit(X, r * 1e-18).score(X, r * 1e-18) > 0.6
    assert np.isfinite(clone(estimator).fit(X[:2], r[:2]).predict(X)).all()


def test_ccoats_spread_does_not_follow_its_temperature():
    X, r = prices(60)
    cold, hot = (CCoATRegressor(temperature=t).fit(X, r).estimate_with_spread(X) for t in (0, 9))
    np.testing.assert_array_equal(cold[1], hot[1])
    assert cold[1].min() > 0


def test_a_name_follows_the_kind_of_outcome():
    assert learner_for("logistic", "ordered").name == "ridge"
    assert learner_for("lmnn", "ordered").name == "lmnn"
    with pytest.raises(ValueError, match="LMNN learns from classes, but this outcome is a number"):
        learner_for("lmnn", "number")
