"""What the Playground's player is given, and what its edits do to the settings."""

from dataclasses import replace
from typing import Any, NamedTuple

from simlab.phrases import count
from simlab.reports.plots import plane
from simlab.reports.plots.scripts import figure_data
from simlab.reports.plots.style import class_colour, class_shape
from simlab.teaching.drawing import pictures
from simlab.teaching.film import Film
from simlab.teaching.film_frames import Frame, MetricFrame, VoteFrame
from simlab.teaching.number_film import NEIGHBOURS, EstimateFrame, NumberFilm
from simlab.teaching.points import Points
from simlab.teaching.settings import OWN, Settings

HEIGHT = 430  # until the player fits it to the screen
ROUND_PACE, EPOCH_PACE = 700, 80  # milliseconds that a frame lasts


class Readout(NamedTuple):
    label: str
    value: str
    note: str


def accuracy(label: str, right: int, film: Film) -> Readout:
    n = len(film.toy.X_test)
    return Readout(label, f"{right / n:.1%}", f"{right} of {count(n, 'held-out case')}")


def readouts(film: Film, frame: Frame, row: int) -> list[Readout]:
    """A frame's accuracy beside its baselines, and then the followed row's pairs or vote, or A."""
    labels = ["Accuracy now", "With Euclidean distance", "Nearest neighbours"]
    if film.matrix:
        labels[1] = "With a learned matrix"
    if len(film.toy.X_test):
        simpler = film.matrix_right if film.matrix else film.euclidean_right
        rights = film.right(frame), simpler, film.neighbours_right
        shown = [accuracy(*pair, film) for pair in zip(labels, rights, strict=True)]
    else:
        shown = [Readout(label, "–", "no case is held out yet") for label in labels]
    if isinstance(frame, VoteFrame):
        share = frame.weights(row)[frame.voters.targets == film.toy.codes[row]].sum()
        return [*shown, Readout("The case's vote", f"{share:.0%}", "for its own class")]
    if isinstance(frame, MetricFrame):
        pairs = frame.pairs(film.toy.X[row], film.toy.codes[row])
        value = f"{pairs.violated:,} of {len(pairs.own):,}"
        note = f"the case's energy is {pairs.energy:.2f}"
        return [*shown, Readout("Violated triplets", value, note)]
    A = "  ".join(f"({across:z.1f}, {up:z.1f})" for across, up in frame.learner.A_)
    value = f"{(frame.weights.round(2) > 0).sum()} of {len(frame.weights)}"
    return [*shown, Readout("Landmarks with weight", value, f"A = {A}")]


def number_readouts(film: NumberFilm, frame: EstimateFrame, row: int) -> list[Readout]:
    """A frame's R² beside its baselines, and then the followed row's estimate."""

    def scored(label: str, each: EstimateFrame) -> Readout:
        return Readout(label, f"{film.r2(each):z.2f}", f"off by {film.miss(each):.1f} on average")

    simpler = "With a learned matrix" if film.matrix else "With Euclidean distance"
    estimate, number = frame.estimate_of(film.toy, row), film.toy.numbers[row]
    return [
        scored("R² now", frame),
        scored(simpler, film.matrix or film.euclidean),
        Readout(
            "Nearest neighbours",
            f"{film.neighbours_r2:z.2f}",
            f"mean of the nearest {NEIGHBOURS}",
        ),
        Readout("The case's estimate", f"{estimate:.0f}", f"its true number is {number:.0f}"),
    ]


def player_data(film: Film | NumberFilm, settings: Settings) -> dict[str, Any]:
    """The first frame as a figure, what changes in each frame, and each frame's readouts."""
    settings = settings.suited
    layers = pictures(film, settings, film.frames)
    row = film.followed(settings.case) if film.frames else 0
    if isinstance(film, NumberFilm):
        said = [number_readouts(film, frame, row) for frame in film.frames]
    else:
        said = [readouts(film, frame, row) for frame in film.frames]
    rounds = settings.learner == "jsl"
    classes = [
        {"name": name, "colour": class_colour(code), "shape": class_shape(code)}
        for code, name in enumerate(plane.CLASS_NAMES)
    ]
    return {
        "figure": figure_data(plane.plane_figure(layers[0], HEIGHT, legend_beside=True)),
        "frames": plane.changes(layers),
        "readouts": said,
        "unit": "Round" if rounds else "Epoch",
        "pace": ROUND_PACE if rounds else EPOCH_PACE,
        "follows": not rounds and settings.view != "curves",
        "classes": classes if settings.data == OWN and settings.view == "original" else [],
    }


def edited(settings: Settings, edit: dict[str, Any]) -> Settings:
    """The settings after one of the player's edits."""
    match edit:
        case {"frame": int(frame)}:
            return replace(settings, frame=frame)
        case {"follow": int(case)}:
            return replace(settings, case=case)
        case {"add": [int(x) | float(x), int(y) | float(y), int(code)]}:
            return settings.changed(points=settings.points.added(x, y, code))
        case {"erase": [int(x) | float(x), int(y) | float(y)]}:
            return settings.changed(points=settings.points.erased(x, y))
        case {"clear": True}:
            return settings.changed(points=Points())
    raise ValueError("The player sent an edit that is not understood.")
