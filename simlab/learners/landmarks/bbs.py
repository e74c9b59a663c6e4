"""BBS: the sparse linear classifier of Balcan, Blum and Srebro, on a fixed similarity."""

from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_array

from simlab.arguments import Interval, StrOptions
from simlab.datasets.frames import as_frame, has_names
from simlab.heartbeat import carry_on
from simlab.learners import options
from simlab.learners.checks import check_magnitude, prediction_notices
from simlab.learners.landmarks.base import LandmarkClassifier
from simlab.learners.landmarks.centroids import centroids
from simlab.learners.landmarks.separators import Separator, TwoSides
from simlab.learners.landmarks.similarities import SIMILARITIES, Similarity
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec, powers
from simlab.phrases import count

LEAST_GAMMA = 1e-6  # below it, the margins are lost in the rounding of α
ROUNDING = 1e-12  # a smaller loss is recorded as 0, or a curve would draw the noise
MOST_PAIRS = 2e7  # of a labelled row and a landmark, at some 50 bytes each
MOST_WORK = 1e10  # in a step of the solver, which then takes about a second
BLOCK = 2**20  # similarities held at once when predicting


class BBS(LandmarkClassifier):
    """A sparse vote of landmarks, weighted by their similarity to the row: `JSL` with A = I.

    For each class against the rest, it solves the linear program

        min over ‖α‖₁ ≤ 1/γ of   mean_i [1 − y_i Σ_j α_j K(x_i, l_j)]₊

    and of several best α takes the one of least ‖α‖₁, which has the widest margin. Its parameters,
    attributes and ``reference_mask`` are those of `JSL`, without ``max_iter`` and ``n_iter_``.

    Examples
    --------
    Two labels are enough where the unlabelled rows show two clusters:

    >>> X, y = [[0], [1], [2], [8], [9], [10]], ["low", None, None, None, None, "high"]
    >>> learner = BBS(landmarks=2, random_state=0).fit(X, y)
    >>> sorted(learner.landmarks_.ravel().tolist()), learner.predict([[3], [7]]).tolist()
    ([1.0, 9.0], ['low', 'high'])
    """

    spec = Spec(
        "bbs",
        "BBS",
        "Works like JSL, but learns only the landmarks' weights, and leaves the similarity as it "
        "is.",
        options=(options.LANDMARKS, *options.SIMILARITY),
        grid={"gamma": powers(-4, -1)},
        shown=2,
        weighs="landmarks",
        takes_landmarks=True,
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "similarity": [StrOptions(set(SIMILARITIES))],
        "landmarks": [
            Interval(Integral, 1, None, closed="left"),
            StrOptions({"all"}),
            "array-like",
        ],
        "gamma": [Interval(Real, LEAST_GAMMA, None, closed="left")],
        "sigma": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }
    saved_attributes: ClassVar[dict[str, str]] = {**LandmarkClassifier.saved_attributes, "A_": "pd"}

    bounds_weights = True

    A_: np.ndarray

    def __init__(
        self,
        similarity: str = "mahalanobis",
        landmarks: Any = 15,
        gamma: float = 0.01,
        *,
        sigma: float = 0.5,
        random_state: Any = None,
    ) -> None:
        self.similarity = similarity
        self.landmarks = landmarks
        self.gamma = gamma
        self.sigma = sigma
        self.random_state = random_state

    def given_points(self, convert: Callable[[Any], Any]) -> dict[str, Any]:
        return {"landmarks": convert(self.landmarks)} if np.ndim(self.landmarks) else {}

    @property
    def picks_landmarks(self) -> bool:
        return isinstance(self.landmarks, str) and self.landmarks == options.PICKED

    @property
    def feature_parts_(self) -> tuple[np.ndarray, str]:
        return self.A_, "Each bar is a feature's weight in the similarity, which starts at 1."

    def fit_seconds(self, size: Size) -> float:
        return size.separators * program_seconds(size.labelled, self._landmark_count(size))

    def fit_memory(self, size: Size) -> Memory:
        numbers = program_numbers(size.labelled, self._landmark_count(size))
        return super().fit_memory(size).plus(passing=numbers)

    def _landmark_count(self, size: Size) -> int:
        if self.picks_landmarks:
            return size.references
        if isinstance(self.landmarks, str):
            return size.rows
        return len(self.landmarks) if np.ndim(self.landmarks) else min(self.landmarks, size.rows)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        identity = np.ones(self.n_features_in_)
        yield self._keep([sides.best_alpha(identity) for sides in self._set_up(problem)])
        self._check_classes(problem)

    def _set_up(self, problem: Problem) -> list[TwoSides]:
        self._fit_ball(problem.X)
        self.landmarks_, self.landmark_rows_ = self._choose_landmarks(problem)
        X, codes, _ = problem.labelled
        X, L = self._in_ball(X), self._in_ball(self.landmarks_)
        return [
            TwoSides(X, y, L, self._K, self.gamma, problem.heartbeat) for y in self.signs(codes)
        ]

    def _choose_landmarks(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks, and each one's position in X or −1."""
        X, n_labelled = problem.X, int(np.sum(problem.targets >= 0))
        rows = np.flatnonzero([] if problem.picked is None else problem.picked)
        points = X[:0]
        if not isinstance(self.landmarks, str | Integral):
            points = self._given_landmarks(X, least=0 if len(rows) else 1)
        elif not len(rows) and isinstance(self.landmarks, str):
            rows = np.arange(len(X))
        elif not len(rows):
            k = min(int(self.landmarks), len(X))
            _check_size(n_labelled, k)
            points = centroids(X, k, problem.seed, problem.heartbeat)
        _check_size(n_labelled, len(rows) + len(points))
        return np.vstack([X[rows], points]), np.append(rows, np.full(len(points), -1))

    def _given_landmarks(self, X: np.ndarray, least: int) -> np.ndarray:
        points, names = self.landmarks, self._feature_names()
        if has_names(points) and set(frame := as_frame(points)) == set(names):
            points = frame[names]
        if np.ndim(points) != 2:
            raise ValueError("Given landmarks must be a table, with a row for each.")
        points = check_array(
            points, dtype=np.float64, ensure_min_samples=least, input_name="landmarks"
        )
        if points.shape[1] != X.shape[1]:
            raise ValueError(
                f"The landmarks have {count(points.shape[1], 'feature')}, but the rows have "
                f"{X.shape[1]}."
            )
        check_magnitude(points)
        if len(points) and (np.linalg.norm(points - self.centre_, axis=1) > 2 * self.radius_).all():
            self._notice("The landmarks lie far outside the rows. Are they in the same units?")
        return points

    def _check_classes(self, problem: Problem) -> None:
        (X, codes, _), classes = problem.labelled, len(self.classes_)
        predicted = np.bincount(self._predict_codes(X), minlength=classes)
        remedies = "a smaller margin γ, other landmarks or another similarity"
        for notice in prediction_notices(self.classes_, predicted, np.bincount(codes), remedies):
            self._notice(notice)

    def _keep(self, separators: list[Separator]) -> Step:
        self.alpha_ = np.array([each.alpha for each in separators])
        self.A_ = np.array([each.A for each in separators])
        loss = float(np.mean([each.loss for each in separators]))
        return Step(loss if loss > ROUNDING else 0.0, self.A_)

    @property
    def _K(self) -> Similarity:
        return Similarity(self.similarity, self.sigma)

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        scores = np.empty((len(Z), len(self.alpha_)))
        for k, (alpha, A) in enumerate(zip(self.alpha_, self.A_, strict=True)):
            L, weights = self._in_ball(self.landmarks_[alpha != 0]), alpha[alpha != 0]
            for rows in gen_batches(len(Z), 1 + BLOCK // (1 + len(L))):
                carry_on()
                scores[rows, k] = self._K(Z[rows], L, A) @ weights
        return scores


def program_seconds(rows: int, weights: int) -> float:
    """About how long one linear program takes."""
    return rows * weights * (2e-6 + min(rows, weights) * 3e-9)


def program_numbers(rows: int, weights: int) -> int:
    """About how many numbers it holds."""
    return 3 * rows * weights + 3 * min(rows, weights) ** 2


def _check_size(n_labelled: int, m: int) -> None:
    pairs = n_labelled * m
    if pairs > MOST_PAIRS or pairs * min(n_labelled, m) > MOST_WORK:
        most = min(MOST_PAIRS / n_labelled, (MOST_WORK / n_labelled) ** 0.5)
        raise ValueError(
            f"{m:,} landmarks are too many for {n_labelled:,} labelled rows: the linear programs "
            f"would be too large. Use {int(most):,} landmarks or fewer, or fewer labels."
        )
