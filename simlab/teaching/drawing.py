"""A film's frames as pictures."""

from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.special import chdtri

from simlab.embeddings import Spline
from simlab.reports.plots import plane
from simlab.reports.plots.plane import ALARM, CLASS_NAMES, GRID, Layer
from simlab.reports.plots.style import GREY, class_colour
from simlab.teaching import marks
from simlab.teaching.film import Film, leads
from simlab.teaching.film_frames import EmbeddedFrame, Frame, LandmarkFrame, MetricFrame, VoteFrame
from simlab.teaching.learned_space import LearnedSpace
from simlab.teaching.marks import MOST_VOTERS, STAR
from simlab.teaching.number_drawing import number_picture
from simlab.teaching.number_film import NumberFilm
from simlab.teaching.settings import OWN, Settings
from simlab.teaching.spline_curves import Strip, curve_picture
from simlab.teaching.toys import Toy

MOST_PAIRS = 16  # drawn; as many as the Gaussian set has for two classes


def figure(
    film: Film | NumberFilm, settings: Settings, height: int = 450, *, narrow: bool = False
) -> go.Figure:
    """The settings' frame, or the last if there are fewer. A narrow figure has its legend below."""
    frames = film.frames[: settings.frame + 1][-1:]
    return plane.plane_figure(pictures(film, settings, frames)[0], height, legend_beside=not narrow)


def pictures(film: Film | NumberFilm, settings: Settings, frames: list[Any]) -> list[list[Layer]]:
    """The layers of each of these frames. A film with no frames gives one picture of its cases."""
    if isinstance(film, NumberFilm):
        row = film.followed(settings.case)
        return [number_picture(film, frame, settings.suited, row) for frame in frames]
    if not frames:
        return [_cases(film.toy, settings)]
    row = film.followed(settings.case)
    return [_picture(film, frame, settings, row) for frame in frames]


def _picture(film: Film, frame: Frame, settings: Settings, row: int) -> list[Layer]:
    toy, start = film.toy, film.frames[0]
    if isinstance(frame, LandmarkFrame):
        return _landmark_picture(toy, frame, settings)
    if settings.view == "curves" and isinstance(frame.embedding, Spline):
        strips = [
            Strip(
                toy.X[toy.codes == code],
                plane.class_marker(code, 8),
                f"class {CLASS_NAMES[code]}",
                code,
            )
            for code in toy.classes
        ]
        return curve_picture(toy.rows, frame.embedding, strips)
    outlines = _gaussians(toy, settings)
    grid = []
    if settings.in_learned_space:
        assert isinstance(start, EmbeddedFrame)
        space = LearnedSpace.of(toy, frame, start.embedding)
        grid = [plane.mesh(space.grid(toy), "original grid")]
        outlines = {code: space(outline) for code, outline in outlines.items()}
        toy, frame = space.toy(toy), space.frame(frame)
    layers = [*_regions(toy, frame, settings), *grid, *_cases(toy, settings)]
    if outlines:
        # A tint would hide a border that bends round the same class.
        draw = partial(plane.path, width=1.2, dash="dash") if settings.bends else plane.patch
        layers += [draw(outline, class_colour(code)) for code, outline in outlines.items()]
        layers.append(draw(np.empty((0, 2)), GREY, name="Gaussian ellipse"))
    if isinstance(frame, MetricFrame):
        layers += _pairs(toy, frame, settings, row) + _references(frame, settings)
    else:
        layers += _voters(toy, frame, settings, row)
    if {"ellipse", "pairs"} & {*settings.show}:
        layers.append(marks.ring(toy.X[row]))
    return layers


def _pairs(toy: Toy, frame: MetricFrame, settings: Settings, row: int) -> list[Layer]:
    """The line through a case's farthest own reference, and its worst violated pairs."""
    case, code = toy.X[row], toy.codes[row]
    pairs, layers = frame.pairs(case, code), []
    if "ellipse" in settings.show:
        layers.append(marks.equal_distance(frame, case, np.sqrt(pairs.own_distance.max())))
    if "pairs" in settings.show:
        worst = slice(min(pairs.violated, MOST_PAIRS))
        for places, colour, name, dash in (
            (pairs.own, class_colour(code), "own class, too far", "solid"),
            (pairs.other, ALARM, "other class, too near", "dot"),
        ):
            ends = frame.references[np.unique(places[worst])]
            layers.append(plane.path(plane.spokes(case, ends), colour, 2.5, name, dash))
    return layers


def _voters(toy: Toy, frame: VoteFrame, settings: Settings, row: int) -> list[Layer]:
    """The line round the nearest cases that hold most of the vote, and the heaviest of them."""
    case, code = toy.X[row], toy.codes[row]
    inside, layers = frame.voters.take(marks.heaviest(frame.weights(row))), []
    if "ellipse" in settings.show:
        layers.append(marks.equal_distance(frame, case, frame.distances(inside.points, case).max()))
    if "pairs" in settings.show:
        ends, codes, _ = inside.take(slice(MOST_VOTERS))
        for which, colour, name, dash in (
            (codes == code, class_colour(code), "votes for its class", "solid"),
            (codes != code, ALARM, "votes for another", "dot"),
        ):
            layers.append(plane.path(plane.spokes(case, ends[which]), colour, 2.5, name, dash))
    return layers


def _references(frame: MetricFrame, settings: Settings) -> list[Layer]:
    if settings.learner != "xcosil":
        return []
    layers = []
    if settings.reference == "learned":
        trails = plane.spokes(frame.origins, frame.references)
        layers.append(plane.path(trails, GREY, 3, "path from its start"))
    colours = [class_colour(each) for each in frame.codes]
    layers.append(plane.dots(frame.references, {**STAR, "color": colours}))
    layers.append(plane.key("reference case", STAR))
    if settings.has_stray:
        layers.append(marks.stray_box(frame.references[0]))
    return layers


def _landmark_picture(toy: Toy, frame: LandmarkFrame, settings: Settings) -> list[Layer]:
    diamond = {"symbol": "diamond-open", "size": 13, "line": {"width": 2}}
    sized = {**diamond, "size": (7 + 45 * np.sqrt(frame.weights)).round(1).tolist(), "opacity": 1}
    hover = [f"Landmark with {weight:.0%} of the weight" for weight in frame.weights]
    return [
        *_regions(toy, frame, settings),
        *_cases(toy, settings),
        plane.dots(frame.learner.landmarks_, sized, meta="ink", hovertext=hover, hoverinfo="text"),
        {**plane.key("landmark", diamond), "meta": "ink"},
    ]


def _regions(toy: Toy, frame: Frame, settings: Settings) -> list[Layer]:
    if "regions" not in settings.show:
        return []
    columns = leads(frame.scores(GRID)).T
    return [plane.region(code, lead) for code, lead in zip(toy.classes, columns, strict=True)]


def _cases(toy: Toy, settings: Settings) -> list[Layer]:
    """Each row has ``customdata``: its ``Settings.case``, or 0 if it cannot be followed."""
    layers = []
    if (toy.codes < 0).any() and (settings.learner != "jsl" or settings.unlabelled == "used"):
        layers.append(marks.unlabelled(toy.X[toy.codes < 0]))
    if "held" in settings.show or settings.data == OWN:
        for code in toy.classes:
            marker = plane.class_marker(code, 9 if settings.data == OWN else 5, hollow=True)
            layers.append(marks.anonymous(toy.X_test[toy.test_codes == code], marker))
        layers.append(plane.key("held-out case", plane.class_marker(0, 8, hollow=True)))
    few = len(toy.labelled[0]) <= 40
    for code in toy.classes:
        rows, name = np.flatnonzero(toy.codes == code), f"class {CLASS_NAMES[code]}"
        marker = plane.class_marker(code, 11 if few else 8)
        if few and (toy.codes < 0).any():  # a few labels must stand out among the other marks
            marker |= {"opacity": 1, "line": {"width": 1.5}}
        layers.append(plane.dots(toy.X[rows], marker, name, customdata=(rows + 1).tolist()))
    return layers


def _gaussians(toy: Toy, settings: Settings) -> dict[int, np.ndarray]:
    """The central ellipse of each class, on which `gaussian_reference` puts its points."""
    if "gaussians" not in settings.show or not settings.has_gaussians:
        return {}
    outlines = {}
    for code in toy.classes:
        X = toy.X[toy.codes == code]
        variances, axes = np.linalg.eigh(np.cov(X.T, ddof=int(len(X) > 1)))
        radii = np.sqrt(chdtri(2, 1 - settings.alpha / 100) * variances.clip(0))
        outlines[code] = plane.ellipse(X.mean(axis=0), (axes * radii).T)
    return outlines
