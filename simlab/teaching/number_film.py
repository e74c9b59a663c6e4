"""Training a regressor on toy data, with a frame kept for each epoch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import r2_score

from simlab.datasets.cases import Cases
from simlab.embeddings import Identity
from simlab.learners.regressors.baselines import KNNRegressor
from simlab.learners.regressors.softnn import SoftNNRegressor
from simlab.learners.regressors.xcosil import XCoSiLRegressor
from simlab.objectives import RangeEnergy
from simlab.objectives.neighbour_mean import neighbour_moments
from simlab.references import Recipe
from simlab.teaching.film_frames import EmbeddedFrame, case_weights
from simlab.teaching.learner_options import learner_options
from simlab.teaching.number_toys import NumberToy
from simlab.teaching.settings import Settings

NEIGHBOURS = 3


@dataclass(frozen=True, eq=False)
class EstimateFrame(EmbeddedFrame):
    """A regressor after an epoch, with the cases whose numbers it estimates from."""

    cases: Cases

    def estimates(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def estimate_of(self, toy: NumberToy, row: int) -> float:
        """The estimate for a training row."""
        return float(self.estimates(toy.X[[row]])[0])

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(self, cases=self.cases.embedded(move))


@dataclass(frozen=True, eq=False)
class RangeFrame(EstimateFrame):
    """XCoSiL's regressor. Its cases are the references."""

    objective: RangeEnergy

    def estimates(self, X: np.ndarray) -> np.ndarray:
        D = cdist(self.embedding(X), self.embedding(self.cases.points), "sqeuclidean")
        return self.objective.moments(self.objective.chances(D, self.cases.targets))[0]


@dataclass(frozen=True, eq=False)
class MeanFrame(EstimateFrame):
    """SoftNN's regressor. Its cases are the training rows that have a number, by their ids."""

    def estimates(self, X: np.ndarray) -> np.ndarray:
        return neighbour_moments(self.embedding(X), self.cases.embedded(self.embedding))[0]

    def weights(self, row: int) -> np.ndarray:
        """Each case's share of the estimate for a training row, which has no share itself."""
        return case_weights(self.cases.embedded(self.embedding), row)

    def estimate_of(self, toy: NumberToy, row: int) -> float:
        return float(self.weights(row) @ self.cases.targets)


@dataclass(frozen=True, eq=False)
class NumberFilm:
    """A regressor's frames from its start, and the same regressor under the Euclidean distance.

    If it bends the space, ``matrix`` is the last frame that it reaches with a matrix.
    """

    toy: NumberToy
    frames: list[EstimateFrame]
    euclidean: EstimateFrame
    matrix: EstimateFrame | None = None

    def r2(self, frame: EstimateFrame) -> float:
        """A frame's R² on the held-out rows."""
        return float(r2_score(self.toy.test_numbers, frame.estimates(self.toy.X_test)))

    def miss(self, frame: EstimateFrame) -> float:
        """How far off a frame's estimates are on the held-out rows, on average."""
        return float(np.abs(frame.estimates(self.toy.X_test) - self.toy.test_numbers).mean())

    @cached_property
    def neighbours_r2(self) -> float:
        """`r2` for the mean of the nearest rows that have a number, by Euclidean distance."""
        neighbours = KNNRegressor(NEIGHBOURS).fitted_copy(*self.toy.labelled)
        return neighbours.score(self.toy.X_test, self.toy.test_numbers)

    def followed(self, case: int) -> int:
        """The row of ``Settings.case`` if it has a number, or else one that learning helps much.

        It is among those nearest the middle, so that the ellipse round the case is in view.
        """
        toy, known = self.toy, self.toy.known
        if case - 1 in known:
            return case - 1
        rows = known[np.linalg.norm(toy.X[known], axis=1).argsort()[: len(known) // 4 + 1]]
        before, after = (
            np.abs([frame.estimate_of(toy, row) for row in rows] - toy.numbers[rows])
            for frame in (self.frames[0], self.frames[-1])
        )
        return int(rows[(before - 2 * after).argmax()])


def record_numbers(settings: Settings, toy: NumberToy) -> NumberFilm:
    """Train the regressor of `Settings.suited`. It never sees the held-out rows."""
    frames = _frames(settings, toy)
    matrix = _frames(replace(settings, embedding="linear"), toy)[-1] if settings.bends else None
    return NumberFilm(toy, frames, replace(frames[0], embedding=Identity(2)), matrix)


def _frames(settings: Settings, toy: NumberToy) -> list[EstimateFrame]:
    X, numbers = toy.labelled
    options = learner_options(settings, len(X))
    options["curves"] = False
    if settings.learner == "softnn":
        means, rows = SoftNNRegressor(**options), Cases(X, numbers, toy.known)
        return [MeanFrame(means.embedding_, rows) for _ in means.iter_fit(X, numbers)]
    references = _references(settings, toy)
    learner = XCoSiLRegressor((references.points, references.targets), **options)
    return [
        RangeFrame(
            learner.embedding_,
            references,
            RangeEnergy(learner.candidates_, learner.candidate_shares_),
        )
        for _ in learner.iter_fit(X, numbers)
    ]


def _references(settings: Settings, toy: NumberToy) -> Cases:
    """From the lowest number up. The first strays toward the row whose number is highest."""
    X, numbers = toy.labelled
    recipe = Recipe(settings.reference, per_class=settings.per_class)
    if recipe.picks_rows:
        rows = recipe.range_rows(X, numbers, settings.seed)
        points, targets = X[rows], numbers[rows]
    else:
        points, targets = recipe.range_points(X, numbers, settings.seed)
    references = Cases.of_rows(points, targets).take(targets.argsort())
    references.points[0] += settings.stray / 100 * (X[numbers.argmax()] - references.points[0])
    return references
