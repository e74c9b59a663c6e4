"""A model of a number or of grades, and its intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from simlab import (
    KNN,
    LMNN,
    AutoMetricRegressor,
    CCoATRegressor,
    KNNRegressor,
    Model,
    Ridge,
    SimlabWarning,
    XCoSiLRegressor,
)
from simlab.model import HeldOutScore
from simlab.model.intervals import Intervals

GRADES = ["poor", "fair", "good", "fine"]


def cars(rows, seed=0):
    """Prices whose noise grows with them."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"power": random.normal(100, 20, rows), "age": random.normal(8, 2, rows)})
    return X, 1000 * np.exp(X["power"] / 40 - X["age"] / 8 + random.normal(0, 0.2, rows))


def graded(prices):
    return pd.cut(prices, [0, 3000, 4500, 7000, np.inf], labels=GRADES)


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each fit of Ridge."""
    sizes, learn = [], Ridge.learn

    def counted(self, problem):
        sizes.append(len(problem.X))
        return learn(self, problem)

    monkeypatch.setattr(Ridge, "learn", counted)
    return sizes


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@parametrize_with_checks([Model(KNNRegressor(3)), Model(LinearRegression())])
def test_a_model_of_numbers_passes_check_estimator(estimator, check):
    check(estimator)


def test_its_score_is_r2_over_the_labelled_rows():
    X, y = cars(80)
    model = Model(KNNRegressor()).fit(X, y.mask(X.index < 5))
    assert is_regressor(model)
    assert not any(hasattr(model, name) for name in ("classes_", "predict_proba"))
    assert model.score(X, y.mask(X.index < 9)) == pytest.approx(
        r2_score(y[9:], model.predict(X[9:]))
    )
    assert not any(hasattr(Model(), name) for name in ("estimate", "predict_interval"))


def test_a_transformer_is_followed_by_a_regressor_if_the_outcome_is_a_number():
    X, y = cars(80)
    model = Model(PCA(1)).fit(X[:60], y[:60])
    plain = make_pipeline(StandardScaler(), PCA(1), KNeighborsRegressor(10)).fit(X[:60], y[:60])
    assert_allclose(model.predict(X[60:]), plain.predict(X[60:]))
    assert is_regressor(model)
    assert is_classifier(model.fit(X, y > 4000))
    grades = Model(PCA(1), KNNRegressor()).fit(X, graded(y))
    assert grades.classes_.tolist() == GRADES
    assert_array_equal(grades.predict(X), grades.outcome_.nearest(grades.estimate(X)))


def test_a_classifier_that_is_given_numbers_names_the_regressors():
    X, y = cars(80)
    with pytest.raises(ValueError, match=r"continuous.*SoftNNRegressor"):
        Model().fit(X, y)
    with pytest.warns(SimlabWarning, match="different numbers.*SoftNNRegressor"):
        Model(KNN()).fit(X, y.round().astype(int))
    with pytest.raises(ValueError, match=r"learns from classes, but .* predicts numbers"):
        Model(LMNN(), KNNRegressor()).fit(X, graded(y))
    with pytest.raises(ValueError, match="class_weight is for classes"):
        Model(Ridge(), class_weight="balanced").fit(X, y)


def test_energies_are_for_outcomes_in_the_users_units():
    X, y = cars(30)
    scaled = StandardScaler().fit_transform(X)
    expected = CCoATRegressor().fit(scaled, y).energy(scaled, [2000, 9000])
    assert_allclose(Model(CCoATRegressor()).fit(X, y).energy(X, [2000, 9000]), expected)


@pytest.mark.slow
@pytest.mark.parametrize("as_outcome", [lambda y: y, graded], ids=["number", "grades"])
def test_given_points_and_the_calibration_survive_saving(as_outcome):
    X, y = cars(90)
    y = as_outcome(y)
    learner = XCoSiLRegressor((X[:12], y[:12]), epochs=1)
    record = HeldOutScore("mae", 0.5, np.nan, np.nan, 30, 1.0, "It is that of run 2.")
    model = Model(learner).fit(X[12:60], y[12:60], X_val=X[60:], y_val=y[60:])
    assert_allclose(model.reference_cases()[0], X[:12])
    assert model.kept_rows_.cases.size == 48
    loaded = Model.load(model.with_held_out_score(record).to_bytes())
    assert_array_equal(loaded.predict_interval(X, 0.8), model.predict_interval(X, 0.8))
    assert loaded.held_out_score_.sentence == (
        "Held-out score: MAE 0.5 on 30 rows, against 1 for the trivial answer. It is that of run 2."
    )
    assert model.held_out_score_ is loaded.fit(X[12:], y[12:]).held_out_score_ is None


@pytest.mark.parametrize(("level", "rank"), [(0.5, 15), (0.8, 24), (0.9, 27), (0.95, 29)])
def test_an_interval_reaches_to_the_conformal_rank_of_the_validation_errors(level, rank):
    X, y = cars(89)
    y = y - 5000
    held_out = {"X_val": X[60:], "y_val": y[60:], "X_test": X[:9], "y_test": 50 * y[:9]}
    model = Model(Ridge()).fit(X[:60], y[:60], **held_out)
    reach = np.sort(np.abs(y[60:] - model.predict(X[60:])))[rank - 1]
    assert_allclose(model.predict_interval(X, level), model.predict(X)[:, None] + [-reach, reach])


def test_intervals_cover_their_share_and_are_narrower_for_cheap_cars():
    (X, y), (new, prices) = cars(900), cars(3000, seed=1)
    model = Model(KNNRegressor()).fit(X, y)
    low, high = model.predict_interval(new).T
    assert 0.86 < np.mean((low <= prices) & (prices <= high)) < 0.95
    cheap = model.predict(new) < prices.median()
    assert np.mean((high - low)[cheap]) < 0.7 * np.mean((high - low)[~cheap])


def test_an_interval_stops_at_zero_if_no_outcome_is_negative():
    X, y = cars(300)
    for shift, stops in ((0, True), (y.min() + 1, False)):
        model = Model(Ridge()).fit(X, y - shift)
        low = model.predict_interval(X, 0.99)[model.predict(X) > 0, 0]
        assert (low.min() == 0) == stops


def test_the_interval_of_a_grade_is_a_range_of_grades_that_holds_the_prediction():
    (X, y), (new, prices) = cars(400), cars(1000, seed=1)
    model = Model(KNNRegressor()).fit(X, graded(y))
    low, high = (model.outcome_.encode(end) for end in model.predict_interval(new).T)
    actual, predicted = map(model.outcome_.encode, (graded(prices), model.predict(new)))
    assert np.mean((low <= actual) & (actual <= high)) > 0.87
    assert ((low <= predicted) & (predicted <= high) & (low >= 0)).all()
    assert np.mean(high - low) < 1.5


def test_the_further_fit_is_made_once_and_only_when_it_is_needed(fits):
    X, y = cars(1000)
    model = Model(Ridge()).fit(X, y)
    model.predict(X)
    assert (model.has_intervals, fits) == (True, [1000])
    model.predict_interval(X)
    model.snapshot().to_bytes()
    assert fits == [1000, 800]


@pytest.mark.parametrize("how", ["fit", "iter_fit"])
def test_a_fold_pays_for_no_intervals_and_can_be_given_them(fits, how):
    X, y = cars(100)
    model = Model(Ridge())
    if how == "iter_fit":
        list(model.iter_fit(X[:60], y[:60]))
    else:
        model.fit(X[:60], y[:60], calibrate=False)
    assert not Model.load(model.to_bytes()).has_intervals
    with pytest.raises(ValueError, match=r"no intervals.*calibrated"):
        model.predict_interval(X)
    assert model.calibrated(X[60:], y[60:]).intervals_.rows == 40
    assert (model.has_intervals, fits) == (False, [60])


def test_a_refit_takes_over_each_held_out_row_once():
    X, y = cars(90)
    fold = X.index % 3
    own = [
        Model(Ridge()).fit(X[fold != k], y[fold != k]).calibrated(X[fold == k], y[fold == k])
        for k in range(3)
    ]
    shared = [model.calibrated_like(own[:k] + own[k + 1 :]) for k, model in enumerate(own)]
    refit = Model(Ridge()).fit(X, y)
    assert (shared[0].intervals_.rows, refit.calibrated_like(shared).intervals_.rows) == (60, 90)
    with pytest.raises(ValueError, match="same learner"):
        Model(KNNRegressor()).fit(X, y).calibrated_like(own)


def test_whole_groups_are_held_out_so_that_repeats_do_not_narrow_the_intervals():
    (X, y), (new, prices) = cars(150), cars(1000, seed=1)
    visits = np.repeat(np.arange(150), 4)
    model = Model(KNNRegressor(2)).fit(X.iloc[visits], y.iloc[visits], groups=visits)
    low, high = model.predict_interval(new).T
    assert np.mean((low <= prices) & (prices <= high)) > 0.8


@pytest.mark.slow
def test_autometric_lends_the_rows_that_it_held_out():
    X, y = cars(50)
    model = Model(AutoMetricRegressor(epochs=1, time_budget=1e-3), random_state=0)
    list(model.iter_fit(X, y))
    positions, estimates, _ = model.learner_.held_out_
    assert_allclose(model.intervals_.errors, np.abs(y.to_numpy()[positions] - estimates))


def test_a_level_beyond_the_rows_is_warned_of_and_a_senseless_one_refused():
    X, y = cars(20)
    model = Model(Ridge()).fit(X, y)
    with pytest.warns(SimlabWarning, match="needs 99 held-out rows, but this model has 20.*95.2%"):
        assert_array_equal(model.predict_interval(X, 0.99), model.predict_interval(X, 0.95))
    for level in (90, 0, 1, "0.9", np.nan):
        with pytest.raises(ValueError, match="level is a share"):
            model.predict_interval(X, level)


def test_spreads_that_are_all_zero_give_equal_widths():
    intervals = Intervals(np.arange(9.0), np.zeros(9), "rows")
    assert intervals.half_widths(0.9, np.array([0.0, 2.0])) == 8


def test_spreads_that_say_nothing_of_the_errors_give_no_absurd_width():
    intervals = Intervals(np.arange(1.0, 20), np.full(19, 1e-20), "rows")
    assert intervals.half_widths(0.9, np.array([3.0])) == 18
