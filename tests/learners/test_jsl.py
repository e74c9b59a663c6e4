"""JSL, BBS and SLLC against general solvers and plain formulas, and their guards."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize
from sklearn.datasets import make_circles

from simlab import BBS, JSL, SLLC, SimlabWarning
from simlab.learners.landmarks import bbs
from simlab.learners.landmarks.centroids import centroids
from simlab.learners.landmarks.hinge import minimise_hinges
from simlab.learners.landmarks.similarities import SIMILARITIES, Similarity

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")


def blobs(n=40, d=3, classes=2, gap=1.0, seed=0):
    y = np.arange(n) % classes
    return np.random.default_rng(seed).normal(size=(n, d)) + gap * np.eye(classes, d)[y], y


def in_ball(points, X):
    return (points - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=1).max()


def plain_similarities(name, X, L, A, sigma=0.5):
    def K(x, z):
        square = (x - z) @ np.diag(A) @ (x - z)
        values = x @ np.diag(A) @ z, 1 - square, np.exp(-square / (2 * sigma**2))
        return values[SIMILARITIES.index(name)]

    return np.array([[K(x, z) for z in L] for x in X])


def least_loss(G, gamma):
    """Problem (1) for a fixed A, by HiGHS: over α's two parts and a slack for each row."""
    n, m = G.shape
    rows = np.block([[-G, G, -np.eye(n)], [np.ones(2 * m), np.zeros(n)]])
    return linprog(np.r_[np.zeros(2 * m), np.ones(n) / n], rows, np.r_[-np.ones(n), 1 / gamma]).fun


@pytest.mark.parametrize(("n", "p"), [(30, 4), (4, 30)])
def test_the_solver_equals_highs_on_tall_and_wide_programs(n, p):
    rng = np.random.default_rng(0)
    G, b, c, C = rng.normal(size=(n, p)), rng.normal(size=n), rng.normal(size=p), rng.random(n)
    w = minimise_hinges(G, b, -1.0, 2.0, C=C, c=c)
    theirs = linprog(np.r_[c, C], -np.c_[G, np.eye(n)], -b, bounds=[(-1, 2)] * p + [(0, None)] * n)
    assert c @ w + C @ np.maximum(b - G @ w, 0) == pytest.approx(theirs.fun, abs=1e-6)


@pytest.mark.parametrize("name", SIMILARITIES)
def test_similarities_and_their_slopes_equal_the_formulas(name):
    rng, K = np.random.default_rng(0), Similarity(name, 0.5)
    X, L, A, alpha = (rng.uniform(-0.5, 0.5, size) for size in [(5, 3), (4, 3), 3, 4])
    np.testing.assert_allclose(K(X, L, A), plain_similarities(name, X, L, A))
    differences = [(K(X, L, A + h) - K(X, L, A - h)) @ alpha / 2e-6 for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(K.slopes(X, L, A, alpha), np.transpose(differences), atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("gamma", [0.3, 0.01, 1e-4])
@pytest.mark.parametrize("name", SIMILARITIES)
@pytest.mark.parametrize("kind", [BBS, JSL])
def test_alpha_is_optimal_for_the_final_similarity_and_the_constraints_hold(kind, name, gamma):
    X, y = blobs(30, classes=3)
    fitted = kind(name, 6, gamma, random_state=0).fit(X, y)
    losses = []
    for k, (alpha, A) in enumerate(zip(fitted.alpha_, fitted.A_, strict=True)):
        K = plain_similarities(name, in_ball(X, X), in_ball(fitted.landmarks_, X), A)
        G = np.where(y == k, 1, -1)[:, None] * K
        losses.append(np.maximum(1 - G @ alpha, 0).mean())
        assert losses[-1] == pytest.approx(least_loss(G, gamma), abs=1e-5)
        assert np.abs(alpha).sum() <= (1 + 1e-12) / gamma
        assert np.abs(A).max() <= 1
        np.testing.assert_allclose(fitted.decision_function(X)[:, k], K @ alpha, atol=1e-8)
    assert fitted.history_["loss"][-1] == pytest.approx(np.mean(losses))


def test_of_the_alphas_without_loss_bbs_takes_the_least():
    X, y = blobs(12, gap=5)
    fitted = BBS(landmarks="all", gamma=1e-4).fit(X, y)
    Z = in_ball(X, X)
    G = (2 * y - 1)[:, None] * plain_similarities("mahalanobis", Z, Z, np.ones(3))
    least = linprog(np.ones(24), np.c_[-G, G], -np.ones(12)).fun
    assert np.abs(fitted.alpha_).sum() == pytest.approx(least, rel=1e-4)
    assert np.count_nonzero(fitted.alpha_) <= 5


@pytest.mark.parametrize("name", ["mahalanobis", "gaussian"])
@pytest.mark.parametrize("seed", range(4))
def test_where_bbs_leaves_a_loss_jsl_ends_lower(name, seed):
    X, y = blobs(60, 5, seed=seed)
    fixed, joint = (kind(name, 8, random_state=seed).fit(X, y) for kind in (BBS, JSL))
    losses = joint.history_["loss"]
    assert losses[0] == fixed.history_["loss"][-1] > 0
    assert losses[-1] < 0.99 * losses[0]
    assert (np.diff(losses) <= 0).all()
    assert np.abs(joint.A_ - 1).max() > 0.1


def test_jsl_comes_near_the_best_of_a_grid_over_a():
    X, y = blobs(30, 2)
    X *= np.where(y[:, None], [3, 1], [1, 3])  # only an indefinite A parts these classes well
    fitted = JSL(landmarks=5, gamma=0.03, random_state=0).fit(X, y)
    Z, L, K = in_ball(X, X), in_ball(fitted.landmarks_, X), Similarity("mahalanobis", 1)
    grid = np.linspace(-1, 1, 9)
    best = min(
        least_loss((2 * y - 1)[:, None] * K(Z, L, np.array([a, b])), 0.03)
        for a in grid
        for b in grid
    )
    first, last = fitted.history_["loss"][[0, -1]]
    assert last - best < 0.2 * (first - best)


def test_where_bbs_leaves_no_loss_jsl_widens_the_margin():
    X, y = blobs(10, 6, gap=1.5)
    fixed, joint = (kind(landmarks="all", gamma=1e-3).fit(X, y) for kind in (BBS, JSL))
    assert joint.history_["loss"].max() < 1e-6
    assert np.abs(joint.alpha_).sum() < 0.95 * np.abs(fixed.alpha_).sum()


def test_jsl_finds_two_rings_among_ten_noise_features():
    X, y = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    X = np.c_[X / X.std(axis=0), np.random.default_rng(0).normal(size=(400, 10))]
    fixed, joint = (kind(gamma=1e-3, random_state=0).fit(X[:200], y[:200]) for kind in (BBS, JSL))
    assert fixed.score(X[200:], y[200:]) < 0.7
    assert joint.score(X[200:], y[200:]) > 0.95
    assert set(np.abs(joint.A_[0]).argsort()[-2:]) == {0, 1}


def test_jsl_says_when_its_rounds_run_out_and_with_none_is_bbs():
    X, y = blobs(60, 5)
    with pytest.warns(SimlabWarning, match="still improving after 1 epoch"):
        JSL(max_iter=1, random_state=0).fit(X, y)
    np.testing.assert_array_equal(
        JSL(max_iter=0, random_state=0).fit(X, y).alpha_, BBS(random_state=0).fit(X, y).alpha_
    )


def test_a_class_that_is_never_predicted_is_named():
    with pytest.warns(SimlabWarning, match="'rare' is never predicted"):
        BBS(random_state=0).fit(blobs(100)[0], ["common"] * 95 + ["rare"] * 5)


def test_centroids_are_the_means_of_their_nearest_rows():
    X = blobs(200)[0]
    means = centroids(X, 7, 0, lambda: None)
    nearest = np.linalg.norm(X[:, None] - means, axis=2).argmin(axis=1)
    np.testing.assert_allclose(means, [X[nearest == k].mean(axis=0) for k in range(7)])


def test_few_distinct_rows_give_fewer_landmarks_and_no_warning():
    X, y = np.tile([[0.0], [1.0], [5.0]], (10, 1)), np.tile([0, 0, 1], 10)
    with warnings.catch_warnings(action="error"):
        assert np.sort(JSL().fit(X, y).landmarks_.ravel()) == pytest.approx([0, 1, 5])


@pytest.mark.parametrize(
    ("landmarks", "picks", "rows"),
    [
        (5, [3, 8], [3, 8]),
        ("all", [3, 8], [3, 8]),
        ([[0.5, 0, 0]], [3, 8], [3, 8, -1]),
        (np.empty((0, 3)), [3, 8], [3, 8]),
        ([[0.5, 0, 0]], [], [-1]),
        (2, [], [-1, -1]),
        ("all", [], list(range(10))),
    ],
)
def test_picks_join_given_landmarks_and_replace_the_others(landmarks, picks, rows):
    X, y = blobs(10)
    y = np.where(np.arange(10) == 3, np.nan, y)  # a landmark needs no label
    fitted = JSL(landmarks=landmarks).fit(X, y, reference_mask=np.isin(range(10), picks))
    assert fitted.landmark_rows_.tolist() == rows
    np.testing.assert_array_equal(fitted.landmarks_[: len(picks)], X[picks])


def test_given_landmarks_are_matched_by_column_name():
    X, y = blobs(10)
    X = pd.DataFrame(X, columns=list("abc"))
    fitted = BBS(landmarks=X[["c", "a", "b"]][:4]).fit(X, y)
    np.testing.assert_array_equal(fitted.landmarks_, X[:4])


def test_landmarks_in_other_units_are_noticed():
    X, y = blobs()
    assert "same units" in BBS(landmarks=100 + X[:3]).fit(X, y).notices_[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"landmarks": [[0, 1]]}, "landmarks have 2 features, but the rows have 3"),
        ({"landmarks": [0, 1, 2]}, "must be a table"),
        ({"landmarks": np.empty((0, 3))}, "0 sample"),
        ({"landmarks": [[0, 1, np.nan]]}, "landmarks contains NaN"),
        ({"landmarks": [[0, 1, 1e200]]}, "too large"),
        ({"landmarks": 0}, "'landmarks' parameter"),
        ({"gamma": 1e-9}, "'gamma' parameter"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        JSL(**settings).fit(*blobs())


@pytest.mark.parametrize("landmarks", ["all", 5000])
def test_too_many_landmarks_are_refused_with_a_number_that_would_do(landmarks):
    with pytest.raises(ValueError, match=r"too many for 10,000 labelled rows.* 1,000 landmarks"):
        JSL(landmarks=landmarks).fit(*blobs(10_000))


@pytest.mark.slow
@pytest.mark.parametrize(("n", "landmarks"), [(200_000, 15), (5000, "all")])
def test_many_unlabelled_rows_take_little_memory(n, landmarks):
    X, y = blobs(n, gap=4)
    JSL().fit(X[:20], y[:20])  # the compiler's memory is not the fit's
    tracemalloc.start()
    try:
        fitted = JSL(landmarks=landmarks, random_state=0).fit(X, np.r_[y[:20], y[20:] * np.nan])
        accuracy, peak = fitted.score(X, y), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert accuracy > 0.95
    assert peak < 80e6


def test_scores_do_not_depend_on_the_block_or_the_units(monkeypatch):
    X, y = blobs(classes=3)
    scores = BBS(random_state=0).fit(X, y).decision_function(X)
    monkeypatch.setattr(bbs, "BLOCK", 20)
    for Z in (X * 1e-9, X * 1e9, X + 1e4):
        np.testing.assert_allclose(
            BBS(random_state=0).fit(Z, y).decision_function(Z), scores, atol=1e-3
        )


@pytest.mark.parametrize("learner", [JSL(random_state=0), BBS(landmarks="all"), SLLC()], ids=repr)
def test_a_heartbeat_can_abandon_a_round(learner):
    beats = iter(range(5))

    def heartbeat():
        if next(beats, None) is None:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        next(learner.iter_fit(*blobs(), heartbeat=heartbeat))


@pytest.mark.parametrize(("gamma", "beta"), [(0.1, 0.01), (0.1, 1.0), (1.0, 10.0)])
def test_sllc_equals_general_solvers_on_its_two_full_problems(gamma, beta):
    X, y = blobs(14, 2, gap=1.5)
    fitted = SLLC(gamma, beta, penalty=0.05).fit(X, y)
    Z, n = in_ball(X, X), len(X)
    signed = (2 * y - 1)[:, None] * Z
    solved = minimize(
        lambda z: z[4:].mean() + beta * z[:4] @ z[:4],
        np.r_[np.zeros(4), np.ones(n)],
        method="SLSQP",
        bounds=[(None, None)] * 4 + [(0, None)] * n,
        constraints={
            "type": "ineq",
            "fun": lambda z: (
                z[4:] - 1 + (signed @ z[:4].reshape(2, 2) @ signed.T).mean(axis=1) / gamma
            ),
        },
        options={"ftol": 1e-13, "maxiter": 500},
    )
    A = solved.x[:4].reshape(2, 2)
    np.testing.assert_allclose(fitted.A_[0], A / np.linalg.norm(A), atol=1e-3)

    G = signed @ fitted.A_[0] @ Z.T  # every labelled row is on offer as a landmark
    least = linprog(np.r_[np.full(2 * n, 0.05), np.ones(n)], -np.c_[G, -G, np.eye(n)], -np.ones(n))
    margins = G[:, fitted.landmark_rows_] @ fitted.alpha_[0]
    ours = np.maximum(1 - margins, 0).sum() + 0.05 * np.abs(fitted.alpha_).sum()
    assert ours == pytest.approx(least.fun)
    np.testing.assert_allclose((2 * y - 1) * fitted.decision_function(X), margins)


def test_sllc_says_when_the_penalty_leaves_no_weight():
    with pytest.warns(SimlabWarning, match="Lower the penalty"):
        SLLC(penalty=1e3).fit(*blobs())
