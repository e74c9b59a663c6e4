"""JSL: a similarity and a sparse linear classifier, learned together."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval
from simlab.learners import options
from simlab.learners.base import Learner
from simlab.learners.landmarks.bbs import BBS, program_numbers, program_seconds
from simlab.learners.landmarks.separators import TwoSides
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec, powers
from simlab.phrases import count


class JSL(BBS):
    """Joint similarity learning (Nicolae et al.), from labelled and unlabelled rows.

    For each class against the rest, over a diagonal A with |A_kk| ≤ 1 and ‖α‖₁ ≤ 1/γ, it lowers

        mean_i [1 − y_i Σ_j α_j K_A(x_i, l_j)]₊

    The landmarks l_j need no labels. Round 0 is `BBS`, and no later round raises the loss. Once
    that is zero, the rounds widen the margin instead. The problem is not convex in A and α
    together, so the result is a local one. Each class has its own A, which can be indefinite, so
    there is no ``transform``.

    Parameters
    ----------
    similarity : {"bilinear", "mahalanobis", "gaussian"}, default="mahalanobis"
        K¹ = xᵀAx′, K² = 1 − (x − x′)ᵀA(x − x′) or K³ = exp(−(x − x′)ᵀA(x − x′) / 2σ²).
    landmarks : int, "all" or array-like of shape (m, d), default=15
        That many k-means++ centroids of all the rows; every row; or points in the units of X. Rows
        picked by ``fit``'s ``reference_mask`` join given points, and replace the other two kinds.
    gamma : float, default=0.01
        The least margin, from 1e-6 up. A larger one leaves fewer landmarks any weight.
    sigma : float, default=0.5
        The width of K³, in the unit ball.
    max_iter : int, default=30
        The most rounds after the first.
    random_state : int, RandomState or None, default=None
        Seeds the centroids.

    Attributes
    ----------
    landmarks_ : ndarray of shape (m, d)
        In the units of X.
    landmark_rows_ : ndarray of shape (m,)
        Each one's position in X, or −1.
    alpha_ : ndarray of shape (problems, m)
        Two classes make one problem, whose positive side is ``classes_[1]``.
    A_ : ndarray of shape (problems, d)
        The diagonals.
    centre_ : ndarray of shape (d,)
    radius_ : float
        K is taken of (x − centre_) / radius_, which brings the rows into the unit ball. A point
        beyond it goes to its surface.
    n_iter_ : int
    classes_ : ndarray of shape (K,)
    history_ : History
        The mean loss over the problems, and ``A_``, in each round.
    notices_ : list of str

    Examples
    --------
    The class is whether the first feature is near zero. With A = I, the second gets in the way:

    >>> X = [[a, b] for a in (-1, 0, 1) for b in (-2, 0, 2)]
    >>> y = ["out"] * 3 + ["in"] * 3 + ["out"] * 3
    >>> learner = JSL(landmarks="all").fit(X, y)
    >>> learner.history_["loss"][[0, -1]].round(2).tolist(), learner.score(X, y)
    ([0.67, 0.0], 1.0)
    """

    spec = Spec(
        "jsl",
        "JSL",
        "Learns a similarity and the weights of some landmarks together. Unlabelled rows help "
        "to place the landmarks.",
        options=(
            options.LANDMARKS,
            *options.SIMILARITY,
            options.most_epochs(
                "one update of the similarity's matrix A and one of the landmarks' weights α"
            ),
        ),
        grid={"gamma": powers(-4, -1)},
        epochs="max_iter",
        shown=2,
        settles=True,
        weighs="landmarks",
        takes_landmarks=True,
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BBS._parameter_constraints,
        "max_iter": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        similarity: str = "mahalanobis",
        landmarks: Any = 15,
        gamma: float = 0.01,
        *,
        sigma: float = 0.5,
        max_iter: int = 30,
        random_state: Any = None,
    ) -> None:
        super().__init__(similarity, landmarks, gamma, sigma=sigma, random_state=random_state)
        self.max_iter = max_iter

    def own_baselines(self, X: np.ndarray, y: Any) -> dict[str, Learner]:
        start = BBS(self.similarity, self.landmarks_, self.gamma, sigma=self.sigma, random_state=0)
        return {"bbs": start.fitted_copy(X, y)}

    def fit_seconds(self, size: Size) -> float:
        later_round = program_seconds(size.labelled, self._landmark_count(size) + 2 * size.features)
        return super().fit_seconds(size) + size.separators * 2 * later_round

    def fit_memory(self, size: Size) -> Memory:
        n, m = size.labelled, self._landmark_count(size)
        wider = program_numbers(n, m + 2 * size.features) - program_numbers(n, m)
        return super().fit_memory(size).plus(passing=wider, epoch=size.features)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        problems = self._set_up(problem)
        separators = [sides.best_alpha(np.ones(self.n_features_in_)) for sides in problems]
        self.n_iter_ = 0
        yield self._keep(separators)
        while self.n_iter_ < self.max_iter and not all(each.settled for each in separators):
            step = TwoSides.improved if self.n_iter_ else TwoSides.first_round
            separators = [
                each if each.settled else step(sides, each)
                for sides, each in zip(problems, separators, strict=True)
            ]
            self.n_iter_ += 1
            yield self._keep(separators)
        if self.max_iter and not all(each.settled for each in separators):
            epochs = count(self.max_iter, "epoch")
            self._notice(f"JSL was still improving after {epochs}. Allow more epochs.")
        self._check_classes(problem)
