"""Four lessons. The text explains; every number and every claim about a result is computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.reports.plots import plane
from simlab.teaching.drawing import figure
from simlab.teaching.film import Film, record_classes
from simlab.teaching.film_frames import MetricFrame
from simlab.teaching.playground import Readout, accuracy
from simlab.teaching.settings import CHOICES, EPOCHS, Settings
from simlab.teaching.toys import TRAINING

HEIGHT = 375
DRAWS = 10  # of the data, over which a score from a few labels is averaged


@dataclass(frozen=True, eq=False)
class LessonPanel:
    """A titled picture or table, with the numbers that go under it."""

    title: str
    content: go.Figure | pd.DataFrame
    readouts: list[Readout]


@dataclass(frozen=True, eq=False)
class Finding:
    """Two panels, a sentence on what they show, and the Playground's settings for the same."""

    panels: tuple[LessonPanel, LessonPanel]
    finding: str
    settings: Settings


@dataclass(frozen=True)
class Lesson:
    """``run`` takes one of ``values``, which the slider called ``dial`` sets.

    Examples
    --------
    >>> outcome = LESSONS["distance"].run(10)
    >>> [panel.title for panel in outcome.panels]
    ['Euclidean distance', 'Learned distance']
    """

    text: str
    task: str
    dial: str
    values: range
    default: int
    run: Callable[[int], Finding]


def _picture(film: Film, settings: Settings) -> go.Figure:
    return figure(film, settings, HEIGHT, narrow=True)


def _change(before: float, after: float) -> str:
    """How one accuracy stands to another, to follow a subject."""
    old, new = (round(100 * float(share), 1) for share in (before, after))  # as they are shown
    points = round(new - old, 1)
    if not points:
        return "leaves the accuracy as it was"
    size = "1 point" if abs(points) == 1 else f"{abs(points):g} points"
    return f"{'raises' if points > 0 else 'lowers'} the accuracy by {size}"


def _distance(level: int) -> Finding:
    settings = Settings(level=level, alpha=10, show=("regions", "ellipse"), frame=EPOCHS)
    film = record_classes(settings)
    before, after, n = film.euclidean_right, film.right(film.frames[-1]), len(film.toy.X_test)
    last = film.frames[-1]
    assert isinstance(last, MetricFrame)
    most, least = np.linalg.svd(last.L, compute_uv=False)
    neighbours = accuracy("Nearest neighbours instead", film.neighbours_right, film)
    shape = Readout("Ellipse's length to width", f"{most / least:.1f} to 1", "a circle is 1 to 1")
    return Finding(
        (
            LessonPanel(
                "Euclidean distance",
                _picture(film, replace(settings, frame=0)),
                [accuracy("Accuracy", before, film), neighbours],
            ),
            LessonPanel(
                "Learned distance",
                _picture(film, settings),
                [accuracy("Accuracy", after, film), shape],
            ),
        ),
        f"Here, learning the distance {_change(before / n, after / n)}.",
        settings,
    )


def _triplet(epoch: int) -> Finding:
    settings = Settings(reference="kmeans", per_class=2, show=("ellipse", "pairs"))
    settings = replace(settings, case=58, frame=epoch)  # a case that stands clear of the stars
    film = record_classes(settings)
    frame, row = film.frames[epoch], film.followed(settings.case)
    assert isinstance(frame, MetricFrame)
    pairs = frame.pairs(film.toy.X[row], film.toy.codes[row])
    names = np.array([f"{plane.CLASS_NAMES[c]}{i % 2 + 1}" for i, c in enumerate(frame.codes)])
    picture = _picture(film, settings).add_trace(plane.labels(frame.references, names.tolist()))
    picture.update_traces(marker_opacity=0.25, selector=lambda trace: trace.customdata is not None)
    table = pd.DataFrame(
        {
            "pair": names[pairs.own] + ", " + names[pairs.other],
            "to own": pairs.own_distance,
            "to other": pairs.other_distance,
            "violated": np.where(pairs.excess > 0, "yes", "no"),
            "excess": pairs.excess,
        }
    ).sort_values("pair")
    total = len(table)
    if pairs.violated:
        own, other = names[pairs.own[0]], names[pairs.other[0]]
        finding = f"The worst triplet here: the case is farther from {own} than from {other}."
    else:
        finding = "No triplet is violated here: the case's own references are the nearest ones."
    return Finding(
        (
            LessonPanel(f"A case of class {plane.CLASS_NAMES[film.toy.codes[row]]}", picture, []),
            LessonPanel(
                "Its squared distances",
                table,
                [
                    Readout(
                        "Violated triplets", f"{pairs.violated} of {total}", f"at epoch {epoch}"
                    ),
                    Readout("Energy", f"{pairs.energy:.2f}", "the mean excess"),
                ],
            ),
        ),
        finding,
        settings,
    )


def _reference(stray: int) -> Finding:
    sound = Settings(data="blobs", level=5, reference="medoids", show=("regions",), frame=EPOCHS)
    spoilt = replace(sound, stray=stray)
    panels, scores = [], []
    for title, settings in (("Typical references", sound), ("With one moved", spoilt)):
        film = record_classes(settings)
        right = film.right(film.frames[-1])
        shown = [
            accuracy("Accuracy", right, film),
            accuracy("With Euclidean distance", film.euclidean_right, film),
        ]
        panels.append(LessonPanel(title, _picture(film, settings), shown))
        scores.append(right / len(film.toy.X_test))
    finding = f"Here, moving one reference {stray}% of the way {_change(*scores)}."
    return Finding((panels[0], panels[1]), finding, spoilt)


def _unlabelled(labels: int) -> Finding:
    hidden = 100 - 100 * labels // TRAINING
    used = Settings("rings", 3, hidden=hidden, learner="jsl", similarity="mahalanobis")
    used = replace(used, frame=EPOCHS)
    panels, scores = [], []
    for title, settings in (
        ("The labelled cases alone", replace(used, unlabelled="ignored")),
        ("With the unlabelled cases", used),
    ):
        films = [record_classes(replace(settings, seed=seed)) for seed in range(DRAWS)]
        film = films[0]
        each = np.array([f.right(f.frames[-1]) / len(f.toy.X_test) for f in films])
        euclidean = np.mean([f.euclidean_right / len(f.toy.X_test) for f in films])
        shown = [
            accuracy("Accuracy", film.right(film.frames[-1]), film),
            Readout(f"Mean of {DRAWS} draws", f"{each.mean():.1%}", f"Euclidean: {euclidean:.1%}"),
        ]
        panels.append(LessonPanel(title, _picture(film, settings), shown))
        scores.append(each)
    alone, helped = scores
    finding = (
        f"Over {DRAWS} draws of the data, adding the unlabelled cases "
        f"{_change(alone.mean(), helped.mean())}. It helps in {(helped > alone).sum()} of them and "
        f"hurts in {(helped < alone).sum()}."
    )
    return Finding((panels[0], panels[1]), finding, used)


LESSONS = {
    "distance": Lesson(
        "Here a case takes the class whose **reference points**, the stars, are nearest. "
        "**Euclidean distance** counts every direction alike, so the places equally far from a "
        "case form a circle. But when classes are long and thin, a step along a class matters "
        "less than a step across it. A **learned distance** can turn the circle into an ellipse "
        "that follows the classes. (Comparing with every case, as nearest neighbours do, is "
        "another remedy.)",
        "Stretch the classes more, then less. When does the circle start to mislead?",
        "Stretch",
        CHOICES["level"],
        8,
        _distance,
    ),
    "triplet": Lesson(
        "A **triplet** is a case, a reference point of its own class, and one of another class. "
        "It is **violated** when the other class's point is the nearer one. Its **excess** is the "
        "difference of the squared distances, and the mean excess is the case's **energy**. "
        "Learning reshapes the distance to lower the energy of each case's own class against "
        "its rivals'. The ellipse passes through the case's farthest own reference, so any other "
        "class's star inside it is in a violated triplet.",
        "Move through the epochs, and watch which stars are inside the ellipse.",
        "Epochs of learning",
        CHOICES["frame"],
        0,
        _triplet,
    ),
    "reference": Lesson(
        "Every case is compared with the same few **reference cases**, so each of them has a say "
        "in every prediction. A reference that lies far from its class makes that class look like "
        "a poor fit for its own cases, and its cost grows with the *square* of the distance. "
        "Learning can bend the distance to soften the damage, but it cannot drop the reference. "
        "At the slider's far end, the moved reference is simply a case with the wrong label.",
        "Move the reference out of its class. How far can it go before the regions suffer?",
        "How far one reference strays (%)",
        CHOICES["stray"],
        100,
        _reference,
    ),
    "unlabelled": Lesson(
        "Labels are often costly, and cases cheap. **JSL** classifies a case by its similarity to "
        "a few **landmarks**, the diamonds, and a landmark needs no label. So the grey, unlabelled "
        "cases can show it *where the data lie*, and the labels only have to decide each "
        "landmark's weight. They say nothing about *which class* lies where, so a gain is not "
        "guaranteed, and a single draw of the data can go either way.",
        "Add labels one at a time. From how many do the unlabelled cases stop mattering?",
        "Labels in each class",
        range(1, 11),
        1,
        _unlabelled,
    ),
}
