"""Each lesson's experiment. Its conclusion is worded from the frames that its pictures draw."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from simlab.phrases import count
from simlab.reports.plots import plane
from simlab.teaching.captions import NEIGHBOURS
from simlab.teaching.draws import DRAWS, Draws
from simlab.teaching.film import Film, record_classes
from simlab.teaching.film_frames import MetricFrame
from simlab.teaching.lesson_panels import HOW_SCORED, Finding, LessonPanel, picture, scored_panel
from simlab.teaching.playground import Readout, accuracy
from simlab.teaching.settings import EPOCHS, Settings
from simlab.teaching.straight_line import most_right
from simlab.teaching.toys import TRAINING

RINGS = Settings("rings", 5, reference="kmeans", show=("regions",))
SLIGHT = 3  # percentage points, under which a conclusion calls a change small


def distance(level: int) -> Finding:
    settings = Settings(level=level, alpha=10, show=("regions", "ellipse"), frame=EPOCHS)
    film = record_classes(settings)
    last = film.frames[-1]
    assert isinstance(last, MetricFrame)
    most, least = np.linalg.svd(last.L, compute_uv=False)
    neighbours = accuracy("Nearest neighbours", film.neighbours_right, film)
    shape = Readout("Ellipse's length to width", f"{most / least:.1f} to 1", "a circle is 1 to 1")
    left, before = scored_panel("Euclidean distance", film, replace(settings, frame=0), neighbours)
    right, after = scored_panel("Learned distance", film, settings, shape)
    if _points(before, after) >= SLIGHT:
        moral = "These classes are long enough for Euclidean distance to mislead."
    else:
        moral = "At this stretch, learning gains little or nothing over Euclidean distance."
    finding = f"**{moral}** In the pictures, learning the distance {_change(before, after)}."
    return Finding((left, right), finding, settings, about=f"{HOW_SCORED} {NEIGHBOURS}")


def triplet(epoch: int) -> Finding:
    # Case 58 stands clear of the stars.
    start = Settings(reference="kmeans", per_class=2, show=("ellipse", "pairs"), case=58)
    film, settings = _film(start), replace(start, frame=epoch)
    frame, row = film.frames[epoch], film.followed(settings.case)
    assert isinstance(frame, MetricFrame)
    pairs = frame.pairs(film.toy.X[row], film.toy.codes[row])
    names = np.array([f"{plane.CLASS_NAMES[c]}{i % 2 + 1}" for i, c in enumerate(frame.codes)])
    drawn = picture(film, settings).add_trace(plane.labels(frame.references, names.tolist()))
    drawn.update_traces(marker_opacity=0.25, selector=lambda trace: trace.customdata is not None)
    table = pd.DataFrame(
        {
            "pair": names[pairs.own] + ", " + names[pairs.other],
            "to own": pairs.own_distance,
            "to other": pairs.other_distance,
            "violated": np.where(pairs.excess > 0, "yes", "no"),
            "excess": pairs.excess,
        }
    ).sort_values("pair")
    violated = f"{pairs.violated} of {len(table)}"
    if pairs.violated:
        own, other = names[pairs.own[0]], names[pairs.other[0]]
        verb = "is" if pairs.violated == 1 else "are"
        finding = (
            f"**At epoch {epoch}, {violated} triplets {verb} violated.** In the worst, the case is "
            f"farther from {own}, of its own class, than from {other}, of the other class."
        )
    else:
        finding = (
            f"**At epoch {epoch}, no triplet is violated.** The stars of the case's own class are "
            "both nearer to it than the other class's stars, so its energy is zero."
        )
    readouts = [
        Readout("Violated triplets", violated, f"at epoch {epoch}"),
        Readout("Energy", f"{pairs.energy:.2f}", "the mean excess"),
    ]
    panels = (
        LessonPanel(f"A case of class {plane.CLASS_NAMES[film.toy.codes[row]]}", drawn, []),
        LessonPanel("Its squared distances to the stars", table, readouts),
    )
    about = "Each line of the table is one triplet: the ringed case and a pair of stars."
    return Finding(panels, finding, settings, about=about)


def reference(stray: int) -> Finding:
    sound = Settings(data="blobs", level=5, reference="medoids", show=("regions",), frame=EPOCHS)
    spoilt = replace(sound, stray=stray)

    def panel(title: str, film: Film, settings: Settings) -> tuple[LessonPanel, float]:
        euclidean = accuracy("With Euclidean distance", film.euclidean_right, film)
        return scored_panel(title, film, settings, euclidean)

    left, before = panel("Typical reference cases", _film(sound), sound)
    right, after = panel("With one of them moved", record_classes(spoilt), spoilt)
    if not stray:
        moral = "No reference case has moved yet."
    elif _points(before, after) <= -SLIGHT:
        moral = "This far from its class, one reference case does real damage."
    else:
        moral = "So far, the stray reference case does little or no damage."
    finding = (
        f"**{moral}** In the pictures, moving it {stray}% of the way {_change(before, after)}."
    )
    return Finding((left, right), finding, spoilt)


def unlabelled(labels: int) -> Finding:
    used = Settings(
        "rings",
        3,
        hidden=100 - 100 * labels // TRAINING,
        learner="jsl",
        similarity="mahalanobis",
        show=("regions", "held"),
        frame=EPOCHS,
    )
    draws = Draws.of(replace(used, unlabelled="ignored"), used)
    used = replace(used, seed=draws.typical)

    def panel(title: str, settings: Settings, scores: np.ndarray) -> tuple[LessonPanel, float]:
        spread = f"from {scores.min():.0%} to {scores.max():.0%}"
        mean = Readout(f"Mean of {DRAWS} draws", f"{scores.mean():.1%}", spread)
        return scored_panel(title, record_classes(settings), settings, mean)

    ignored = replace(used, unlabelled="ignored")
    left, before = panel("The labelled cases alone", ignored, draws.before)
    right, after = panel("With the unlabelled cases", used, draws.after)
    if not draws.is_clear:
        verdict = "make no clear difference"
    elif draws.gains.mean() > 0:
        verdict = "help"
    else:
        verdict = "hurt"
    finding = (
        f"**With {count(labels, 'label')} per class, the unlabelled cases {verdict} on average.** "
        f"They help in {(draws.gains > 0).sum()} of {DRAWS} random draws of the data, and hurt in "
        f"{(draws.gains < 0).sum()}. The pictures show a typical draw, where adding them "
        f"{_change(before, after)}."
    )
    about = (
        "A draw is a new random sample of the same two rings. Each bar is the accuracy with the "
        "unlabelled cases, minus the accuracy without them. The pictured draw is chosen to be like "
        "the mean, so it can change when the slider moves."
    )
    every_draw = LessonPanel(f"All {DRAWS} draws", draws.figure(), [], about)
    return Finding((left, right), finding, used, (every_draw,))


def matrix(epoch: int) -> Finding:
    curved = replace(RINGS, embedding="spline")
    flat_film, bent_film = _film(RINGS), _film(curved)
    flat, bent = replace(RINGS, frame=epoch), replace(curved, frame=epoch)
    limit = accuracy("Best straight line", _best_line(RINGS), flat_film)
    neighbours = accuracy("Nearest neighbours", bent_film.neighbours_right, bent_film)
    left, before = scored_panel("With a matrix", flat_film, flat, limit)
    right, after = scored_panel("With a spline", bent_film, bent, neighbours)
    if after > _best_line(RINGS) / len(flat_film.toy.X_test):
        moral = "The spline has bent the boundary, and beats every straight one."
    else:
        moral = "The spline does not yet beat the best straight boundary."
    finding = (
        f"**{moral}** No straight line scores over {limit.value} here. At epoch {epoch}, a spline "
        f"in place of a matrix {_change(before, after)}."
    )
    further = (
        LessonPanel(
            "Where the matrix moves the cases",
            picture(flat_film, replace(flat, space="learned")),
            [],
            "A matrix stretches the whole plane evenly, so one ring stays inside the other.",
        ),
        LessonPanel(
            "Where the spline moves the cases",
            picture(bent_film, replace(bent, space="learned")),
            [],
            "A curve can give a feature's two ends the same value, which folds the plane over.",
        ),
    )
    return Finding((left, right), finding, bent, further, f"{HOW_SCORED} {NEIGHBOURS}")


@cache
def _film(settings: Settings) -> Film:
    """A film that every position of a slider shares."""
    return record_classes(settings)


@cache
def _best_line(settings: Settings) -> int:
    toy = _film(settings).toy
    return most_right(toy.X_test, toy.test_codes)


def _points(before: float, after: float) -> float:
    """The change in percentage points between two accuracies, rounded as they are shown."""
    return round(round(100 * after, 1) - round(100 * before, 1), 1)


def _change(before: float, after: float) -> str:
    """How one accuracy stands to another, to follow a subject."""
    points = _points(before, after)
    if not points:
        return f"leaves the accuracy at {before:.1%}"
    return f"{'raises' if points > 0 else 'lowers'} the accuracy from {before:.1%} to {after:.1%}"
