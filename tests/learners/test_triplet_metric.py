"""TripletMetric: its formulas against plain versions, what it learns, and what it asks."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import hmean
from sklearn import config_context
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from simlab import KNN, LMNN, Model, TripletMetric
from simlab.datasets.guidance import Guidance
from simlab.datasets.judgements import Judgements
from simlab.heartbeat import carry_on
from simlab.learners.judged.posterior import Posterior
from simlab.learners.judged.questions import information
from simlab.objectives.judgement_odds import JudgementOdds
from tests.learners.judges import agreement, answered, random_triplets

X = np.random.default_rng(0).normal(size=(80, 6))
SEEN = X[:, :2] * [1, 0.7]
TRIPLETS = answered(SEEN, random_triplets(80, 60))
MIXED = {"triplets": TRIPLETS[:9], "similar": [[0, 1], [5, 9]], "dissimilar": [[2, 1]]}


def plain_probabilities(Z, triplets=(), similar=(), dissimilar=()):
    """The formulas of docs/judgements.md."""
    mean = np.mean([np.sum((a - b) ** 2) for a in Z for b in Z])

    def D(i, j):
        return np.sum((Z[i] - Z[j]) ** 2) + 0.001 * mean

    def odds(near, far, power):
        return far**power / (far**power + near**power)

    return np.array(
        [0.08 + 0.84 * odds(D(a, b), D(a, c), 4) for a, b, c in triplets]
        + [odds(D(a, b), mean / 2, 2) for a, b in similar]
        + [odds(mean / 2, D(a, b), 2) for a, b in dissimilar]
    )


def test_the_probabilities_follow_the_formula():
    learner = TripletMetric().fit(X, **MIXED)
    expected = plain_probabilities(learner.transform(X), **MIXED)
    np.testing.assert_allclose(learner.judgement_probabilities(X, **MIXED), expected)


def test_the_loss_and_its_gradient_follow_the_formula():
    Z, given = X[:10, :3], {"triplets": [[0, 1, 2], [2, 0, 5]], "similar": [[0, 1]]}
    given["dissimilar"] = [[3, 4], [0, 9]]

    def plain(flat):
        return -np.log(plain_probabilities(flat.reshape(Z.shape), **given)).sum()

    loss, gradient = JudgementOdds.of(Judgements.of(10, **given)).loss(Z, np.arange(10))
    assert loss == pytest.approx(plain(Z.ravel()))
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(Z.ravel(), plain), atol=1e-5)


def test_the_posterior_follows_the_formula_with_priors_and_fixed_weights():
    names = [f"x{i}" for i in range(6)]
    weights = {"column_weights": {"x0": 3}, "fixed_weights": {"x4": 2, "x5": 0}}
    posterior = Posterior(X[:20], Guidance.of(20, names, **weights, triplets=[[0, 1, 2]]), carry_on)

    def plain(u):
        w = np.r_[6 * np.exp(u) / np.exp(u).sum(), 2, 0]
        prior = (u[0] - math.log(3)) ** 2 / 2 + np.sum(u[1:] ** 2) / 8
        return prior - np.log(plain_probabilities(X[:20] * np.sqrt(w), [[0, 1, 2]])).sum()

    u = np.array([0.5, -1.0, 0.3, 1.2])
    energy, gradient = posterior.energy(u[:, None])
    assert energy[0] == pytest.approx(plain(u))
    np.testing.assert_allclose(gradient[:, 0], approx_fprime(u, plain), atol=1e-5)


def test_the_draws_and_the_left_out_probabilities_match_a_grid():
    """With two columns, the posterior has one unknown: the log of their ratio, of variance 8."""
    points, triplets = X[:, :2], answered(X[:, 0], random_triplets(80, 12))
    ratios = np.linspace(-12, 12, 241)
    odds = JudgementOdds.of(Judgements.of(80, triplets))
    chances = np.array([odds.probabilities(points * [np.exp(r / 2), 1]) for r in ratios])
    density = np.exp(-(ratios**2) / 16) * chances.prod(axis=1)
    mean = np.average(ratios, weights=density)
    deviation = np.average((ratios - mean) ** 2, weights=density) ** 0.5
    left_out = density.sum() / (density @ (1 / chances))

    fits = [TripletMetric(random_state=seed).fit(points, triplets=triplets) for seed in range(20)]
    drawn = np.hstack([np.log(fit.weight_draws_[0] / fit.weight_draws_[1]) for fit in fits])
    assert drawn.mean() == pytest.approx(mean, abs=0.2)
    assert drawn.std() == pytest.approx(deviation, abs=0.2)
    supports = hmean([fit.leave_one_out() for fit in fits])  # as from all their draws together
    np.testing.assert_allclose(supports, left_out, atol=0.03)


def test_the_information_follows_the_formula():
    draws, triplets = np.random.default_rng(1).random((6, 4)), TRIPLETS[:3]
    chances = np.array([plain_probabilities(X[:] * np.sqrt(w), triplets) for w in draws.T])

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    expected = entropy(chances.mean(axis=0)) - entropy(chances).mean(axis=0)
    np.testing.assert_allclose(information(X, X.var(axis=0), draws, triplets), expected)


@pytest.mark.parametrize("nothing", [{}, {"triplets": []}, {"triplets": np.empty((0, 3))}])
def test_with_no_judgements_it_is_euclidean(nothing):
    np.testing.assert_allclose(TripletMetric().fit(X, **nothing).transform(X), X)


def test_it_finds_the_columns_that_a_judge_heeds_whatever_the_seed():
    first, second = (TripletMetric(random_state=s).fit(X, triplets=TRIPLETS) for s in (0, 1))
    assert set(first.weights_.nlargest(2).index) == {"x0", "x1"}
    assert first.weights_.mean() == pytest.approx(1)
    assert agreement(first.transform(X), SEEN) > 0.92 > 0.8 > agreement(X, SEEN)
    pd.testing.assert_series_equal(first.weights_, second.weights_)
    low, high = first.weight_intervals_.loc["x0"]
    assert first.weight_intervals_.loc["x5", "high"] < low < first.weights_["x0"] < high


def test_pairs_teach_it_too():
    pairs = random_triplets(80, 60)[:, :2]
    order = np.argsort(np.square(SEEN[pairs[:, 0]] - SEEN[pairs[:, 1]]).sum(axis=1))
    learner = TripletMetric().fit(X, similar=pairs[order[:30]], dissimilar=pairs[order[-30:]])
    assert agreement(learner.transform(X), SEEN) > 0.9


def test_calling_the_nearest_match_not_similar_moves_it_away():
    def rank(points, row):
        distances = np.square(points - points[0]).sum(axis=1)
        return np.sum(distances < distances[row])

    nearest = np.square(X - X[0]).sum(axis=1).argsort()[1]
    assert rank(TripletMetric().fit_transform(X, dissimilar=[[0, nearest]]), nearest) > 3


def test_a_full_matrix_learns_a_judge_who_combines_columns():
    seen = X[:, 0] + X[:, 1]
    triplets = answered(seen, random_triplets(80, 300))
    weights, matrix = (TripletMetric(diagonal=d).fit(X, triplets=triplets) for d in (True, False))
    assert agreement(matrix.transform(X), seen) > 0.9 > agreement(weights.transform(X), seen)


@pytest.mark.parametrize("diagonal", [True, False])
def test_fixed_weights_hold_and_priors_yield(diagonal):
    learner = TripletMetric(diagonal=diagonal)
    held = learner.fit(X, triplets=TRIPLETS, fixed_weights={"x0": 0, "x5": 2}).weights_
    assert held[["x0", "x5"]].tolist() == pytest.approx([0, 2])
    assert not learner.components_[:, 0].any()
    priors = {"x0": 0.2, "x5": 4}
    assert learner.fit(X, column_weights=priors).weights_[list(priors)].tolist() == pytest.approx(
        [0.2, 4]
    )
    many = answered(SEEN, random_triplets(80, 300))
    overruled = learner.fit(X, triplets=many, column_weights=priors).weights_
    assert overruled["x0"] > 3 > 0.5 > overruled["x5"]


def test_every_weight_can_be_fixed():
    weights = dict(zip([f"x{i}" for i in range(6)], [1, 2, 3, 0, 0, 4], strict=True))
    learner = TripletMetric().fit(X, triplets=TRIPLETS, fixed_weights=weights)
    assert learner.weights_.to_dict() == weights
    assert learner.ask(X).shape == (1, 3)


def test_a_reversed_answer_has_the_least_support():
    triplets = TRIPLETS.copy()
    clearest = TripletMetric().fit(X, triplets=triplets).leave_one_out().argmax()
    triplets[clearest] = triplets[clearest, [0, 2, 1]]
    support = TripletMetric(random_state=0).fit(X, triplets=triplets).leave_one_out()
    assert support.argmin() == clearest
    assert support[clearest] < 0.2 < np.quantile(support, 0.05)


@pytest.mark.parametrize("seed", range(5))
def test_no_single_column_explains_the_answers_better_than_the_fit_does(seed):
    """Hard questions with a few slips give the posterior several modes."""
    rows = X[:, :4]
    questions = TripletMetric(random_state=seed).fit(rows).ask(rows, 14)
    triplets = answered(rows[:, 0], questions)
    triplets[:3] = triplets[:3, [0, 2, 1]]
    posterior = Posterior(rows, Guidance.of(80, list("abcd"), triplets=triplets), carry_on)
    logs = np.log(TripletMetric().fit(rows, triplets=triplets).weights_.to_numpy())
    rivals = np.hstack([gap * (np.eye(4) - 0.25) for gap in (2, 4, 6)])
    assert posterior.energy((logs - logs.mean())[:, None])[0] <= posterior.energy(rivals)[0].min()


def test_before_any_answer_an_interval_lies_on_both_sides_of_its_weight():
    learner = TripletMetric(random_state=0).fit(
        X, column_weights={"x0": 2}, fixed_weights={"x1": 3}
    )
    ends = learner.weight_intervals_
    assert ends.loc["x1"].tolist() == [3, 3]
    assert (ends["low"].drop("x1") < 0.6 * learner.weights_.drop("x1")).all()
    assert (ends["high"].drop("x1") > 1.6 * learner.weights_.drop("x1")).all()


def test_before_any_answer_the_intervals_hold_four_fifths_of_the_prior():
    prior = np.exp(np.random.default_rng(1).normal(scale=2, size=(5000, X.shape[1])))
    prior /= prior.mean(axis=1, keepdims=True)
    low, high = TripletMetric(random_state=0).fit(X).weight_intervals_.to_numpy().T
    assert np.mean((low < prior) & (prior < high)) == pytest.approx(0.8, abs=0.05)


def test_a_pipeline_routes_judgements():
    triplets = answered(SEEN, random_triplets(20, 60))
    with config_context(enable_metadata_routing=True):
        steps = make_pipeline(TripletMetric().set_fit_request(triplets=True))
        routed = steps.fit(X, triplets=triplets)[-1]
    pd.testing.assert_series_equal(
        routed.weights_, TripletMetric().fit(X, triplets=triplets).weights_
    )


@pytest.mark.slow
def test_chosen_questions_teach_more_than_random_ones():
    wide, leads = np.random.default_rng(1).normal(size=(150, 12)), []
    for seed in range(4):
        seen, learner, triplets = wide[:, seed : seed + 3], TripletMetric(random_state=seed), []
        for _ in range(20):
            triplets.append(answered(seen, learner.fit(wide, triplets=triplets).ask(wide))[0])
        random = answered(seen, random_triplets(150, 20, seed))
        scores = [
            agreement(learner.fit_transform(wide, triplets=t), seen) for t in (triplets, random)
        ]
        leads.append(scores[0] - scores[1])
    assert np.mean(leads) > 0.04


def test_it_asks_every_question_of_a_tiny_table_once_and_then_says_so():
    tiny = X[:4]
    learner = TripletMetric(random_state=0).fit(tiny, triplets=[[0, 1, 2]])
    asked = [*learner.ask(tiny, 10, avoid=[[3, 2, 1]]).tolist(), [0, 1, 2], [3, 2, 1]]
    everything = {(a, frozenset(rest)) for a, *rest in itertools.permutations(range(4), 3)}
    assert {(a, frozenset(rest)) for a, *rest in asked} == everything
    with pytest.raises(ValueError, match="Only 11 new questions"):
        learner.ask(tiny, 12)
    with pytest.raises(ValueError, match="Only 0 new questions can be asked about these 2 rows"):
        learner.ask(tiny[:2])


@pytest.mark.parametrize(
    "rows",
    [np.ones((9, 3)), np.repeat(X[:3], 3, axis=0), X[:9, :1], X[:9] * 1e-9, X[:9] * 1e9 + 1e12],
    ids=["identical", "copies", "one column", "tiny", "huge"],
)
@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_rows_and_opposite_answers_give_a_finite_metric(rows, diagonal):
    given = {"triplets": [[0, 1, 2], [0, 2, 1], [3, 4, 8]], "dissimilar": [[0, 1]]}
    learner = TripletMetric(diagonal=diagonal, random_state=0).fit(rows, **given)
    assert np.isfinite(learner.transform(rows)).all()
    assert (learner.weights_ > 0).all()
    assert np.isfinite(learner.leave_one_out()).all()
    assert len(set(learner.ask(rows)[0])) == 3


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"triplets": [0, 1, 2]}, r"rows of 3 positions.*shape \(3,\)"),
        ({"triplets": [[0, 1, 2], [0, 1]]}, "differ in length"),
        ({"triplets": [[0, 1, 80]]}, "80 rows.*names '80'"),
        ({"triplets": [[0, 1, -1]]}, "names '-1'"),
        ({"triplets": [[0, 1, 2.5]]}, "whole numbers"),
        ({"triplets": [[0, 1, np.nan]]}, "whole numbers"),
        ({"triplets": [[0, 1, None]]}, "whole numbers"),
        ({"similar": [["a", "b"]]}, "similar must be rows of 2 positions"),
        ({"dissimilar": [[4, 4]]}, r"different rows.*\[4, 4\]"),
        ({"column_weights": {"x9": 1}}, "names 'x9', but the columns"),
        ({"column_weights": [1] * 6}, "must map columns"),
        ({"fixed_weights": {"x0": -1}}, "weight of 'x0' must be a number from 0"),
        ({"fixed_weights": {"x0": np.nan}}, "weight of 'x0'"),
        ({"fixed_weights": {f"x{i}": 0 for i in range(6)}}, "Every column"),
        ({"fixed_weights": {"x0": 1}, "column_weights": {"x0": 2}}, "'x0' has one of each"),
        ({"judgement_weight": "much"}, "judgement_weight must be a number"),
    ],
)
def test_bad_guidance_names_the_cause(given, cause):
    with pytest.raises(ValueError, match=cause):
        TripletMetric().fit(X, **given)


def test_a_misspelt_argument_is_refused():
    with pytest.raises(TypeError, match="'tripletts'"):
        TripletMetric().fit(X, tripletts=TRIPLETS)


@pytest.mark.parametrize("learner", [LMNN(), KNN()], ids=repr)
def test_other_learners_refuse_what_they_would_ignore(learner):
    y = X[:, 0] > 0
    with pytest.raises(ValueError, match="takes no judgements or column weights"):
        Model(learner).fit(X, y, triplets=TRIPLETS)
    with pytest.raises(ValueError, match="takes no judgements or column weights"):
        Model(learner, column_weights={"x0": 2}).fit(X, y)


def test_a_model_with_no_outcome_weighs_whole_columns_and_is_saved(mixed):
    frame = mixed[0].assign(empty=pd.Series([None] * 60, dtype="str"))
    colours = pd.get_dummies(frame["colour"]).to_numpy(float) + 1e-3 * frame[["noise"]].to_numpy()
    model = Model(TripletMetric(), column_weights={"empty": 2}, random_state=0)
    model.fit(frame, triplets=answered(colours, random_triplets(60, 80)))
    assert model.learner_.weights_.index.tolist() == ["weight", "colour", "noise"]
    assert model.learner_.weights_.idxmax() == "colour"

    opened = Model.load(model.to_bytes())
    assert not opened.has_outcome
    assert opened.column_weights == {"empty": 2}
    np.testing.assert_array_equal(opened.transform(frame), model.transform(frame))
    np.testing.assert_array_equal(opened.ask(frame, 3), model.ask(frame, 3))
    for method in (opened.predict, opened.predict_proba):
        with pytest.raises(ValueError, match="no outcome, so it has nothing to predict"):
            method(frame)


@pytest.mark.parametrize("y", [SEEN[:, 0] > 0, SEEN[:, 0]], ids=["classes", "a number"])
def test_with_an_outcome_the_nearest_rows_predict_under_the_taught_metric(y):
    inside = Judgements.of(80, TRIPLETS).within(range(65)).triplets
    plain, taught = (Model(TripletMetric()).fit(X[:65], y[:65], triplets=t) for t in (None, inside))
    assert Model.load(taught.to_bytes()).score(X, y) > plain.score(X, y)


def test_it_is_a_step_before_any_regressor():
    pipeline = make_pipeline(TripletMetric(), KNeighborsRegressor())
    assert pipeline.fit(X, SEEN[:, 0], tripletmetric__triplets=TRIPLETS).score(X, SEEN[:, 0]) > 0.9
