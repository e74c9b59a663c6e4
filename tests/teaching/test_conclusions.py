"""At every position of every slider, a lesson's conclusion says what its pictures show."""

import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import ttest_1samp

from simlab.reports.plots.plane import GRID
from simlab.reports.plots.style import class_colour
from simlab.teaching.draws import DRAWS, Draws
from simlab.teaching.film import record_classes
from simlab.teaching.lessons import LESSONS
from simlab.teaching.straight_line import most_right

SIGNS = {"raises": 1, "lowers": -1, "leaves": 0}


def positions(name):
    return pytest.mark.parametrize("value", LESSONS[name].values)


def points(trace):
    xy = np.array([trace.x, trace.y], dtype=float).T
    return xy[~np.isnan(xy).any(axis=1)]


def marked(figure, *symbols):
    """The places of the markers of these shapes, with the class whose colour each has."""
    return [
        (place, [class_colour(code) for code in range(3)].index(trace.marker.color))
        for trace in figure.select_traces({"type": "scatter"})
        if trace.marker.symbol in symbols
        for place in points(trace)
    ]


def background(figure, places):
    """The class whose colour is drawn behind each place."""
    leads = []
    for region in figure.select_traces({"type": "contour"}):
        axes = np.unique(GRID[:, 1]), np.unique(GRID[:, 0])
        z = np.frombuffer(b64decode(region.z["bdata"]), np.int8).reshape([*map(len, axes)])
        leads.append(RegularGridInterpolator(axes, z.astype(float))(places[:, ::-1]))
    return np.argmax(leads, axis=0)


def pictured_accuracies(outcome):
    """Each picture's accuracy in percent by its crosses, which its readout and regions bear out."""
    toy, found = outcome.settings.toy, []
    for panel in outcome.panels:
        crosses = marked(panel.content, "x")
        found.append(round(100 * (1 - len(crosses) / len(toy.X_test)), 1))
        assert panel.readouts[0].value == f"{found[-1]}%"
        off_colour = (background(panel.content, toy.X_test) != toy.test_codes).sum()
        # The regions are drawn from a grid, so a case on the boundary can fall either side.
        assert abs(off_colour - len(crosses)) <= 0.02 * len(toy.X_test)
    before, after = found
    said = re.search(r"(\w+) the accuracy (?:from|at) ([\d.]+)%(?: to ([\d.]+)%)?", outcome.finding)
    assert (float(said[2]), float(said[3] or said[2])) == (before, after)
    assert SIGNS[said[1]] == np.sign(after - before)
    return before, after


@pytest.mark.slow
@positions("distance")
def test_euclidean_distance_is_blamed_only_where_it_misleads(value):
    outcome = LESSONS["distance"].run(value)
    before, after = pictured_accuracies(outcome)
    assert ("mislead" in outcome.finding) == (after - before >= 3)


@pytest.mark.slow
@positions("triplet")
def test_the_violated_triplets_are_those_of_the_stars_inside_the_ellipse(value):
    outcome = LESSONS["triplet"].run(value)
    figure, table = (panel.content for panel in outcome.panels)
    drawn = {trace.name: points(trace) for trace in figure.data if trace.name}
    labels = next(figure.select_traces({"mode": "text"}))
    stars = points(next(figure.select_traces(lambda t: t.marker.symbol == "star" and not t.name)))
    # The drawn ellipse alone gives the metric, up to its scale.
    rim = drawn["equal distance"][:-1] - drawn["followed case"]
    offsets = stars - drawn["followed case"]
    squares = np.einsum("ij,jk,ik->i", offsets, np.linalg.inv(rim.T @ rim), offsets)
    far = dict(zip(labels.text, squares, strict=True))
    excess = {pair: far[pair[:2]] - far[pair[-2:]] for pair in table["pair"]}
    violated = [pair for pair in excess if excess[pair] > 0]
    assert violated == table["pair"][table["violated"] == "yes"].tolist()
    if violated:
        own, other = max(excess, key=excess.get).split(", ")
        assert re.search(f"{len(violated)} of 4 .* from {own}, .* from {other},", outcome.finding)
    else:
        assert "no triplet is violated" in outcome.finding


@pytest.mark.slow
@positions("reference")
def test_the_stray_is_blamed_only_where_it_does_damage(value):
    outcome = LESSONS["reference"].run(value)
    before, after = pictured_accuracies(outcome)
    assert ("real damage" in outcome.finding) == (before - after >= 3)


@pytest.mark.slow
@positions("unlabelled")
def test_the_pictured_draw_never_goes_against_the_average(value):
    outcome = LESSONS["unlabelled"].run(value)
    before, after = pictured_accuracies(outcome)
    bars, pictured, mean = outcome.further[0].content.data
    gains = np.array(bars.y)
    assert pictured.y[0] == gains[pictured.x[0] - 1] == pytest.approx(after - before)
    assert mean.y[0] == pytest.approx(gains.mean())
    assert (after - before) * gains.mean() >= 0
    assert f"help in {(gains > 0).sum()} of {len(gains)} " in outcome.finding
    assert f"hurt in {(gains < 0).sum()}." in outcome.finding
    verdict = "no clear difference"
    if ttest_1samp(gains, 0).pvalue < 0.05:
        verdict = "cases help" if after > before else "cases hurt"
        assert after != before
    assert f"{verdict} on average" in outcome.finding

    toy = outcome.settings.toy
    for panel in outcome.panels:
        places, codes = zip(*marked(panel.content, "circle-open", "square-open"), strict=True)
        np.testing.assert_allclose(places, toy.X_test, atol=1e-3)
        assert list(codes) == toy.test_codes.tolist()
        assert len(marked(panel.content, "circle", "square")) == 2 * value


@pytest.mark.slow
@positions("matrix")
def test_no_matrix_beats_the_best_line_and_the_spline_is_praised_only_when_it_does(value):
    outcome = LESSONS["matrix"].run(value)
    before, after = pictured_accuracies(outcome)
    limit = float(re.search(r"scores over ([\d.]+)%", outcome.finding)[1])
    assert before <= limit < 80
    assert ("beats every straight one" in outcome.finding) == (after > limit)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
def test_the_lesson_on_matrices_does_not_rest_on_its_seed(seed):
    film = record_classes(replace(LESSONS["matrix"].run(0).settings, seed=seed))
    limit = most_right(film.toy.X_test, film.toy.test_codes)
    assert film.matrix_right <= limit < film.right(film.frames[-1])


@pytest.mark.parametrize("seed", range(5))
def test_the_best_line_is_the_best_of_all_lines_through_two_rows(seed):
    rng = np.random.default_rng(seed)
    X, codes = rng.normal(size=(25, 2)), rng.integers(2, size=25)
    best = 0
    for i, j in np.argwhere(~np.eye(25, dtype=bool)):
        (across, up), others = X[j] - X[i], np.delete(np.arange(25), [i, j])
        left = (X[others] - X[i]) @ (-up, across) > 0
        best = max(best, 2 + (left == codes[others]).sum())  # a nudge puts those two right
    assert most_right(X, codes) == best


def test_the_typical_draw_changes_as_the_mean_does():
    before = np.full(DRAWS, 0.7)
    after = before + np.resize([-0.005, -0.005, 0.3], DRAWS)  # a loss is nearest the mean gain
    draws = Draws(before, after)
    assert draws.is_clear
    assert draws.gains[draws.typical] == 30
