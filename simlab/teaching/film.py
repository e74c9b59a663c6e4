"""Training on toy data, with a frame kept for each epoch or round."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Identity
from simlab.learners.compatibility.ccosil import CCoSiL
from simlab.learners.compatibility.xcosil import XCoSiL
from simlab.learners.landmarks.bbs import BBS
from simlab.learners.landmarks.jsl import JSL
from simlab.learners.neighbours.softnn import SoftNN
from simlab.references import Recipe
from simlab.teaching.film_frames import Frame, LandmarkFrame, MetricFrame, VoteFrame
from simlab.teaching.learner_options import learner_options
from simlab.teaching.number_film import NumberFilm, record_numbers
from simlab.teaching.number_toys import NumberToy
from simlab.teaching.settings import Settings
from simlab.teaching.toys import Toy

NEIGHBOURS = 3
SIGMA = 0.25  # of the Gaussian similarity, in the unit ball: narrow enough to follow a moon


@dataclass(frozen=True, eq=False)
class Film:
    """A learner's frames from its start, and the same classifier under the Euclidean distance.

    With fewer than two classes there is nothing to learn: no frames, and no ``euclidean``.
    If the learner bends the space, ``matrix`` is the last frame that it reaches with a matrix.
    """

    toy: Toy
    frames: list[Frame]
    euclidean: Frame | None
    matrix: Frame | None = None

    def frame_at(self, number: int) -> Frame:
        """The frame of that epoch or round, or the last if there are fewer."""
        return self.frames[min(number, len(self.frames) - 1)]

    def wrong(self, frame: Frame) -> np.ndarray:
        """For each held-out row, whether a frame gives it another class than its own."""
        predicted = self.toy.classes[frame.scores(self.toy.X_test).argmax(axis=1)]
        return predicted != self.toy.test_codes

    def right(self, frame: Frame) -> int:
        """How many of the held-out rows a frame gives their own class."""
        return int((~self.wrong(frame)).sum())

    @cached_property
    def euclidean_right(self) -> int:
        return self.right(self.euclidean) if self.euclidean else 0

    @cached_property
    def matrix_right(self) -> int:
        return self.right(self.matrix) if self.matrix else 0

    @cached_property
    def neighbours_right(self) -> int:
        """`right` for a vote of the nearest labelled rows, by Euclidean distance."""
        X, codes = self.toy.labelled
        # A class of one or two rows could be outvoted everywhere.
        k = NEIGHBOURS if np.unique_counts(codes).counts.min() >= NEIGHBOURS else 1
        votes = Cases.of_rows(X, codes).votes(self.toy.X_test, k, codes.max() + 1)
        predicted = votes.argmax(axis=1)
        return int((predicted == self.toy.test_codes).sum())

    def followed(self, case: int) -> int:
        """The row of ``Settings.case`` if it has a label, or else the one that learning helps most.

        Rows near the middle come first, so that the ellipse round the case is in view.
        """
        toy = self.toy
        if 0 < case <= len(toy.codes) and toy.codes[case - 1] >= 0:
            return case - 1
        rows = np.flatnonzero(toy.codes >= 0)
        own = np.searchsorted(toy.classes, toy.codes[rows])
        before, after = (
            leads(frame.scores(toy.X[rows]))[np.arange(len(rows)), own]
            for frame in (self.frames[0], self.frames[-1])
        )
        righted = (before < 0) & (after > 0)
        if righted.any():
            return int(rows[righted][np.linalg.norm(toy.X[rows[righted]], axis=1).argmin()])
        return int(rows[np.abs(before).argmin()])


def leads(scores: np.ndarray) -> np.ndarray:
    """Each class's score less its best rival's: positive where it wins."""
    second, first = np.sort(scores, axis=1)[:, -2:].T[..., None]
    return scores - np.where(scores == first, second, first)


def record(settings: Settings) -> Film | NumberFilm:
    """Train on the settings' data. The learner never sees the held-out rows.

    Examples
    --------
    >>> film = record(Settings(data="stretched"))
    >>> len(film.frames), film.right(film.frames[-1]) > film.right(film.euclidean)
    (61, True)
    """
    toy = settings.toy
    if isinstance(toy, NumberToy):
        return record_numbers(settings.suited, toy)
    return record_classes(settings)


def record_classes(settings: Settings) -> Film:
    """`record`, for data that has classes."""
    toy = settings.toy
    if isinstance(toy, NumberToy):
        raise ValueError(f"The data '{settings.data}' has a number, and no classes.")
    if len(toy.classes) < 2:
        return Film(toy, [], None)
    if settings.learner == "jsl":
        return _record_jsl(settings, toy)
    recorder = _record_votes if settings.learner == "softnn" else _record_metric
    film = recorder(settings, toy)
    if not settings.bends:
        return film
    straight = recorder(replace(settings, embedding="linear"), toy)
    return replace(film, matrix=straight.frames[-1])


def _record_votes(settings: Settings, toy: Toy) -> Film:
    X, codes = toy.labelled
    voters = Cases(X, codes, np.flatnonzero(toy.codes >= 0))
    learner = SoftNN(**learner_options(settings, len(X)))
    frames: list[Frame] = [
        VoteFrame(learner.embedding_, voters) for _ in learner.iter_fit(X, codes)
    ]
    return Film(toy, frames, VoteFrame(Identity(2), voters))


def _record_metric(settings: Settings, toy: Toy) -> Film:
    X, codes = toy.labelled
    options = learner_options(settings, len(X))
    learner = (
        CCoSiL(**options)
        if settings.learner == "ccosil"
        else XCoSiL(_reference(settings, toy), per_class=settings.per_class, **options)
    )
    states = [(learner.embedding_, learner.references_) for _ in learner.iter_fit(X, codes)]
    frames = [MetricFrame(*state, learner.reference_labels_, states[0][1]) for state in states]
    return Film(toy, [*frames], replace(frames[0], embedding=Identity(2)))


def _reference(settings: Settings, toy: Toy) -> Any:
    """XCoSiL's ``reference``. The first point strays toward the farthest row of another class."""
    if settings.reference == "learned":
        return "learned"
    X, codes = toy.labelled
    recipe = Recipe(settings.reference, settings.alpha / 100, settings.per_class)
    if recipe.picks_rows:
        rows = recipe.rows(X, codes, settings.seed)
        points, point_codes = X[rows], codes[rows]
    else:
        points, point_codes = recipe.points(X, codes, settings.seed)
    ways = X[codes != point_codes[0]] - points[0]
    points[0] += settings.stray / 100 * ways[np.linalg.norm(ways, axis=1).argmax()]
    return points, point_codes


def _record_jsl(settings: Settings, toy: Toy) -> Film:
    X, codes = (toy.X, toy.codes) if settings.unlabelled == "used" else toy.labelled
    y = np.where(codes >= 0, codes, np.nan)
    learner, fixed = (
        kind(settings.similarity, settings.landmarks, sigma=SIGMA, random_state=settings.seed)
        for kind in (JSL, BBS)
    )
    frames: list[Frame] = [LandmarkFrame(learner.snapshot()) for _ in learner.iter_fit(X, y)]
    # `fit` would warn of the unequal scales that a toy has on purpose.
    return Film(toy, frames, LandmarkFrame(fixed.fitted_copy(X, y)))
