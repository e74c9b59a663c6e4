"""The Playground's toys that have a number."""

from base64 import b64decode

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab.learners.regressors.softnn import SoftNNRegressor
from simlab.learners.regressors.xcosil import XCoSiLRegressor
from simlab.reports.plots.plane import GRID, REACH
from simlab.teaching.captions import caption, layer_titles
from simlab.teaching.drawing import figure, pictures
from simlab.teaching.film import record
from simlab.teaching.learned_space import LearnedSpace
from simlab.teaching.learner_options import learner_options
from simlab.teaching.number_toys import NUMBER_SHAPES
from simlab.teaching.playground import player_data
from simlab.teaching.settings import Settings

SLOPE = Settings(data="slope")


@pytest.fixture(scope="module")
def slope():
    return record(SLOPE)


@pytest.mark.parametrize("name", NUMBER_SHAPES)
def test_every_row_is_on_the_plane_and_some_keep_their_numbers(name):
    for level in (0, 10):
        toy = Settings(name, level=level, hidden=98).toy
        assert (np.abs(toy.rows) < REACH).all()
        assert len(toy.known) == 3


def test_what_needs_classes_is_not_offered_and_is_kept_for_later():
    asked = Settings(learner="jsl", reference="learned").changed(data="wave")
    assert list(asked.choices("learner")) == ["xcosil", "softnn"]
    assert (asked.suited.learner, asked.suited.reference) == ("xcosil", "medoids")
    assert "gaussians" not in layer_titles(SLOPE)
    assert "JSL learns only from classes" in caption(asked)
    assert asked.changed(data="rings").suited == Settings(
        "rings", learner="jsl", reference="learned"
    )


@pytest.mark.slow
def test_the_film_learns_to_ignore_the_long_direction(slope):
    assert slope.r2(slope.frames[-1]) > max(0.95, slope.neighbours_r2)
    assert slope.r2(slope.euclidean) < 0.5
    along, across = np.linalg.norm(
        np.array([[0.88, 0.475], [-0.475, 0.88]]) @ slope.frames[-1].L, axis=1
    )
    assert across > 5 * along


@pytest.mark.slow
@pytest.mark.parametrize("name", ["xcosil", "softnn"])
def test_the_shading_and_the_score_are_the_learners_own(name):
    settings = SLOPE.changed(learner=name, hidden=50)
    film = record(settings)
    toy, last = film.toy, film.frames[-1]
    kind = XCoSiLRegressor if name == "xcosil" else SoftNNRegressor
    given = [last.cases[:2]] if name == "xcosil" else []
    learner = kind(*given, **learner_options(settings, 60)).fitted_copy(*toy.labelled)
    data = player_data(film, settings)
    shades = np.frombuffer(b64decode(data["frames"][-1][0]["z"]["bdata"]), np.uint8)
    assert_allclose(shades / 2.5, learner.predict(GRID), atol=0.21)
    assert data["readouts"][-1][0].value == f"{learner.score(toy.X_test, toy.test_numbers):.2f}"
    space = LearnedSpace.of(toy, last, film.frames[0].embedding)
    assert_allclose(space.frame(last).estimates(space(toy.X_test)), last.estimates(toy.X_test))


@pytest.mark.slow
def test_dotted_lines_go_to_less_alike_references_inside_the_ellipse(slope):
    frame, toy = slope.frames[0], slope.toy
    (layers,) = pictures(slope, SLOPE.changed(case=5), [frame])
    ends = {
        each["name"]: np.array([each["x"], each["y"]], float).T[1::3]
        for each in layers
        if each.get("mode") == "lines"
    }
    alike, unlike = (
        frame.cases.take(frame.cases.nearest(ends[name], 1).positions[:, 0])
        for name in ("closest in number", "less alike, too near")
    )
    gaps = [np.abs(each.targets - toy.numbers[4]) for each in (alike, unlike)]
    distances = [frame.distances(each.points, toy.X[4]) for each in (alike, unlike)]
    assert gaps[0].max() < gaps[1].min()
    assert distances[0].max() > distances[1].max()


@pytest.mark.slow
def test_a_wave_needs_a_bend_and_has_every_view():
    settings = Settings(data="wave", embedding="spline", frame=60)
    film = record(settings)
    assert film.r2(film.matrix) < 0.5 < 0.9 < film.r2(film.frames[-1])
    marks = {"original": "followed case", "learned": "original grid", "curves": "learned curve"}
    for space, name in marks.items():
        assert name in [trace.name for trace in figure(film, settings.changed(space=space)).data]
