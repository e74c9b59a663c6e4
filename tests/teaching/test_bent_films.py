"""Films of a spline, a network and SoftNN show what those learners do."""

from base64 import b64decode
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from simlab import SoftNN, XCoSiL
from simlab.reports.plots.plane import GRID, REACH
from simlab.teaching.captions import caption, layer_titles
from simlab.teaching.drawing import pictures
from simlab.teaching.film import leads, record
from simlab.teaching.learned_space import CELLS, LearnedSpace
from simlab.teaching.marks import MOST_VOTERS, VOTE_INSIDE
from simlab.teaching.playground import player_data, readouts
from simlab.teaching.settings import EPOCHS, LAYERS, Settings
from tests.teaching import strategies
from tests.teaching.test_films import AWKWARD, check_playable, named, signs

pytestmark = pytest.mark.slow
BENT = ["spline", "network"]
recorded = cache(record)


def last_picture(settings, **view):
    film = recorded(settings)
    return pictures(film, replace(settings, **view), film.frames[-1:])[0]


def grid_lines(layers):
    mesh = next(layer for layer in layers if layer.get("name") == "original grid")
    xy = np.array([np.frombuffer(b64decode(mesh[axis]["bdata"]), "<f4") for axis in "xy"]).T
    return [line[:-1] for line in np.split(xy, np.flatnonzero(np.isnan(xy[:, 0])) + 1)[:-1]]


@pytest.mark.parametrize("embedding", BENT)
@pytest.mark.parametrize("learner", ["xcosil", "ccosil"])
def test_a_matrix_fails_on_the_rings_and_a_bent_space_solves_them(learner, embedding):
    settings = Settings("rings", learner=learner, embedding=embedding)
    film, straight = recorded(settings), recorded(replace(settings, embedding="linear"))
    now, matrix, *_ = readouts(film, film.frames[-1], 0)
    assert matrix.label == "With a learned matrix"
    assert matrix.value == readouts(straight, straight.frames[-1], 0)[0].value
    assert float(matrix.value[:-1]) < 70
    assert float(now.value[:-1]) > 88


@pytest.mark.parametrize(
    ("kind", "embedding"), [(XCoSiL, "network"), (SoftNN, "linear"), (SoftNN, "spline")]
)
def test_the_regions_are_the_fitted_learners(kind, embedding):
    settings = Settings("rings", learner=kind.spec.name, embedding=embedding, alpha=10)
    learner = kind(embedding=embedding, epochs=EPOCHS, batch_size=32, random_state=0)
    rate = settings.spline_rate if embedding == "spline" else settings.rate
    learner.set_params(learning_rate=rate, n_components=2 if settings.bends else None)
    learner.fit(*settings.toy.labelled)
    layers = last_picture(settings)
    for code in range(2):
        assert (signs(layers[code]) == (learner.predict(GRID) == code)).all()


@pytest.mark.parametrize("embedding", ["linear", *BENT])
@pytest.mark.parametrize("learner", ["xcosil", "softnn"])
def test_the_learned_space_keeps_the_distances_and_the_decisions(learner, embedding):
    settings = Settings("rings", learner=learner, embedding=embedding)
    film = recorded(settings)
    frame, toy = film.frames[-1], film.toy
    drawn = named(last_picture(settings, space="learned"), "class B")
    a, b = pdist(drawn), pdist(frame.embedding(toy.X[toy.codes == 1]))
    np.testing.assert_allclose(a / a.max(), b / b.max(), atol=2e-3)
    space = LearnedSpace.of(toy, frame, film.frames[0].embedding)
    assert (np.abs(space(toy.rows)) < REACH).all()
    there, here = space.frame(frame).scores(space(toy.X_test)), frame.scores(toy.X_test)
    np.testing.assert_allclose(leads(there), leads(here), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("embedding", ["linear", *BENT])
def test_only_a_bent_space_bends_the_grid(embedding):
    lines = grid_lines(last_picture(Settings("rings", embedding=embedding), space="learned"))
    # A straight line with even steps has no second differences.
    bend = max(np.abs(np.diff(line, 2, axis=0)).max(initial=0) for line in lines)
    assert len(lines) > 2 * CELLS - 2
    assert (bend > 0.05) == (embedding != "linear")


def test_the_grid_has_square_cells_that_cover_the_cases():
    film = recorded(Settings("moons"))
    (layers,) = pictures(film, Settings("moons", space="learned"), film.frames[:1])
    ends = np.vstack(grid_lines(layers))
    assert (ends.min(axis=0) <= film.toy.rows.min(axis=0) + 1e-5).all()
    assert (ends.max(axis=0) >= film.toy.rows.max(axis=0) - 1e-5).all()
    across, up = (np.diff(np.unique(values.round(4))) for values in ends.T)
    np.testing.assert_allclose(np.r_[across, up], across[0], atol=1e-3)


def test_the_line_of_equal_distance_bends_and_holds_the_own_references():
    settings = Settings("rings", embedding="network")
    film = recorded(settings)
    frame, case = film.frames[-1], film.frames[-1].embedding(film.toy.X[:1])
    own = frame.embedding(frame.references[frame.codes == 0])
    inside = (
        np.linalg.norm(frame.embedding(GRID) - case, axis=1)
        < np.linalg.norm(own - case, axis=1).max()
    )
    line = next(e for e in last_picture(settings, case=1) if e.get("name") == "equal distance")
    assert inside.any()
    assert (signs(line) == inside).all()
    with pytest.raises(ValueError, match="no matrix describes it"):
        _ = frame.L


def test_the_followed_cases_votes_leave_it_out():
    settings = Settings("moons", learner="softnn", hidden=20)
    film, row = recorded(settings), 57  # after some hidden labels
    frame, (X, codes) = film.frames[-1], film.toy.labelled
    distances = np.linalg.norm((X - film.toy.X[row]) @ frame.L, axis=1)
    learner = SoftNN(epochs=0).fit(X, codes).with_embedding(frame.embedding)
    weights = np.where(distances > 0, learner.case_weights(film.toy.X[[row]])[0], 0)
    weights /= weights.sum()
    np.testing.assert_allclose(frame.weights(row), weights, atol=1e-9)
    assert readouts(film, frame, row)[-1].value == f"{weights[codes == 1].sum():.0%}"

    layers = last_picture(settings, case=row + 1)
    radius = np.linalg.norm((named(layers, "equal distance") - film.toy.X[row]) @ frame.L, axis=1)
    assert weights[distances < 1.01 * radius.mean()].sum() >= VOTE_INSIDE
    assert weights[distances < 0.99 * radius.mean()].sum() < VOTE_INSIDE
    heaviest = np.argsort(-weights)[:MOST_VOTERS]
    ends = named(layers, "votes for its class")[1::3]
    assert len(ends)
    np.testing.assert_allclose(ends, X[heaviest[codes[heaviest] == 1]][: len(ends)], atol=1e-3)


def test_the_curves_are_the_splines_above_the_cases_values():
    settings = Settings("rings", embedding="spline")
    film, layers = recorded(settings), last_picture(settings, space="curves")
    X, spline = film.toy.X[:50], film.frames[-1].embedding
    halves = np.split(named(layers, "class A"), 2)
    curves = np.split(np.delete(named(layers, "learned curve"), 81, axis=0), 2)
    for feature, (dots, curve) in enumerate(zip(halves, curves, strict=True)):
        assert np.corrcoef(dots[:, 0], X[:, feature])[0, 1] > 0.9999
        above = np.interp(dots[:, 0], *curve.T)
        assert np.corrcoef(above, spline.curves(X)[:, feature])[0, 1] > 0.99
    assert not player_data(film, replace(settings, space="curves"))["follows"]


def test_only_a_spline_has_curves_to_view():
    network = Settings("rings", embedding="network")
    assert last_picture(network, space="curves") == last_picture(network)
    assert "no matrix or curves" in caption(replace(network, space="curves"))
    assert layer_titles(replace(network, embedding="spline", space="curves")) == {}


@pytest.mark.parametrize("embedding", ["linear", "network"])
def test_the_largest_films_stay_small(embedding):
    check_playable(Settings("blobs", 10, embedding=embedding, space="learned", show=tuple(LAYERS)))


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(
    "options",
    [
        {"embedding": "spline", "space": "curves"},
        {"embedding": "network", "reference": "learned", "space": "learned"},
        {"embedding": "spline", "learner": "softnn", "space": "learned"},
    ],
)
def test_awkward_points_can_be_bent(name, options):
    check_playable(Settings("own", points=strategies.placed(AWKWARD[name]), **options))
