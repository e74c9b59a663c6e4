"""A regressor's frames as pictures. Cases and estimates share one scale of colours."""

import numpy as np

from simlab.embeddings import Spline
from simlab.reports.plots import plane
from simlab.reports.plots.plane import ALARM, GRID, Layer
from simlab.reports.plots.style import GREY, range_colour
from simlab.teaching import marks
from simlab.teaching.learned_space import LearnedSpace
from simlab.teaching.number_film import EstimateFrame, MeanFrame, NumberFilm
from simlab.teaching.number_toys import HIGHEST, LOWEST, NumberToy
from simlab.teaching.settings import Settings
from simlab.teaching.spline_curves import Strip, curve_picture

MOST_ALIKE = 3  # the references whose numbers are nearest the case's, which its ellipse encloses
KEYED = (100, 75, 50, 25, 0)  # the numbers whose colours are in the legend


def number_picture(
    film: NumberFilm, frame: EstimateFrame, settings: Settings, row: int
) -> list[Layer]:
    """The layers of one frame, with the followed training row."""
    toy, layers = film.toy, []
    if settings.view == "curves" and isinstance(frame.embedding, Spline):
        X, numbers = toy.labelled
        strip = Strip(X, plane.scale_marker(_places(np.tile(numbers, 2)), 8), "", 1)
        return [*curve_picture(toy.rows, frame.embedding, [strip]), *_keys()]
    if settings.in_learned_space:
        space = LearnedSpace.of(toy, frame, film.frames[0].embedding)
        layers.append(plane.mesh(space.grid(toy), "original grid"))
        toy, frame = space.toy(toy), space.frame(frame)
    if "regions" in settings.show:
        layers.insert(0, plane.shading(_places(frame.estimates(GRID))))
    layers += _cases(toy, settings)
    if isinstance(frame, MeanFrame):
        layers += _neighbours(toy, frame, settings, row)
    else:
        layers += _pairs(toy, frame, settings, row) + _references(frame, settings)
    if {"ellipse", "pairs"} & {*settings.show}:
        layers.append(marks.ring(toy.X[row]))
    return layers


def _places(numbers: np.ndarray) -> np.ndarray:
    """Where numbers lie on the scale of colours."""
    return (numbers - LOWEST) / (HIGHEST - LOWEST)


def _keys() -> list[Layer]:
    colours = map(range_colour, _places(np.array(KEYED)))
    return [
        plane.dots(np.empty((0, 2)), {"color": colour, "size": 10}, f"number {number}")
        for number, colour in zip(KEYED, colours, strict=True)
    ]


def _cases(toy: NumberToy, settings: Settings) -> list[Layer]:
    """Each row has ``customdata``: its ``Settings.case``, or 0 if it cannot be followed."""
    X, numbers = toy.labelled
    layers = _keys()
    if len(X) < len(toy.X):
        layers.append(marks.unlabelled(toy.X[np.isnan(toy.numbers)]))
    marker = plane.scale_marker(_places(numbers), 9)
    ids, hover = (toy.known + 1).tolist(), [f"{number:.0f}" for number in numbers]
    layers.append(plane.dots(X, marker, customdata=ids, hovertext=hover, hoverinfo="text"))
    if "held" in settings.show:
        hollow = {"symbol": "circle-open", "size": 7}
        marker = plane.scale_marker(_places(toy.test_numbers), 7) | hollow
        layers += [marks.anonymous(toy.X_test, marker), plane.key("held-out case", hollow)]
    return layers


def _pairs(toy: NumberToy, frame: EstimateFrame, settings: Settings, row: int) -> list[Layer]:
    """The line round the references most like a case in number, and the others that lie inside."""
    case, (points, numbers, _) = toy.X[row], frame.cases
    distances, layers = frame.distances(points, case), []
    order = np.argsort(np.abs(numbers - toy.numbers[row]), kind="stable")
    alike, unlike = order[:MOST_ALIKE], order[MOST_ALIKE:]
    radius = distances[alike].max()
    if "ellipse" in settings.show:
        layers.append(marks.equal_distance(frame, case, radius))
    if "pairs" in settings.show:
        inside = unlike[distances[unlike] < radius][::-1][: marks.MOST_VOTERS]
        for places, colour, name, dash in (
            (alike, GREY, "closest in number", "solid"),
            (inside, ALARM, "less alike, too near", "dot"),
        ):
            layers.append(plane.path(plane.spokes(case, points[places]), colour, 2.5, name, dash))
    return layers


def _neighbours(toy: NumberToy, frame: MeanFrame, settings: Settings, row: int) -> list[Layer]:
    """The line round the nearest cases that make most of the estimate, and the heaviest of them."""
    case, layers = toy.X[row], []
    inside = frame.cases.points[marks.heaviest(frame.weights(row))]
    if "ellipse" in settings.show:
        layers.append(marks.equal_distance(frame, case, frame.distances(inside, case).max()))
    if "pairs" in settings.show:
        lines = plane.spokes(case, inside[: marks.MOST_VOTERS])
        layers.append(plane.path(lines, GREY, 2.5, "counts most"))
    return layers


def _references(frame: EstimateFrame, settings: Settings) -> list[Layer]:
    points, numbers, _ = frame.cases
    stars = plane.scale_marker(_places(numbers), 15) | marks.STAR
    layers = [plane.dots(points, stars), plane.key("reference case", marks.STAR)]
    if settings.has_stray:
        layers.append(marks.stray_box(points[0]))
    return layers
