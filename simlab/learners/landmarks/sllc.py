"""SLLC: a bilinear similarity learned for its goodness, then a sparse linear classifier on it."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval
from simlab.heartbeat import Heartbeat
from simlab.learners import options
from simlab.learners.landmarks.base import LandmarkClassifier
from simlab.learners.landmarks.hinge import minimise_hinges
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec, powers

MAX_COST = 1e7  # of a hinge against ½‖w‖². Beyond it the norm is lost in the loss's rounding


class SLLC(LandmarkClassifier):
    """Similarity learning for linear classification (Bellet, Habrard and Sebban, 2012).

    With R the labelled rows and K_A(x, x′) = xᵀAx′, it first minimises

        mean_i [1 − y_i / (γ|R|) Σ_{j in R} y_j K_A(x_i, x_j)]₊ + β‖A‖²_F

    and scales A to ‖A‖_F = 1, so that |K| ≤ 1. Then it minimises

        Σ_i [1 − y_i Σ_{j in R} α_j K_A(x_i, x_j)]₊ + penalty · ‖α‖₁

    The best A has rank one, so each problem needs one landmark, and the boundary is a plane through
    the mean of the rows. Unlabelled rows only help to place that mean and to size the unit ball.

    Parameters
    ----------
    gamma, beta : float, default=0.01
        The margin asked of the similarity, and the weight of its norm. Only βγ² matters.
    penalty : float, default=0.01
        The weight of ‖α‖₁. Too large a one leaves no landmark any weight.

    Attributes
    ----------
    landmarks_ : ndarray of shape (m, d)
        The row that each problem uses, in the units of X.
    landmark_rows_ : ndarray of shape (m,)
        Their positions in X.
    alpha_ : ndarray of shape (problems, m)
    A_ : ndarray of shape (problems, d, d)
        Made when asked for, as the outer products of ``left_`` and ``right_``.
    left_, right_ : ndarray of shape (problems, d)
    centre_, radius_
        The ball, as in `JSL`.

    Examples
    --------
    >>> learner = SLLC().fit([[0, 1], [1, 0], [5, 4], [4, 6]], ["a", "a", "b", "b"])
    >>> learner.predict([[1, 1], [5, 5]]).tolist(), learner.landmark_rows_.tolist()
    (['a', 'b'], [3])
    """

    spec = Spec(
        "sllc",
        "SLLC",
        "Learns a bilinear similarity from the labelled rows, and then a classifier that uses only "
        "a few landmarks.",
        options=(
            options.positive("penalty", "Penalty λ", "Larger values keep fewer landmarks."),
            options.positive(
                "gamma",
                "Margin γ",
                "How much more similar a row should be to its own class than to the others.",
                0.001,
            ),
            options.positive(
                "beta", "Regularisation β", "Larger values shrink the similarity's matrix A.", 0.001
            ),
        ),
        grid={"penalty": powers(-3, 1), "beta": powers(-4, -2)},
        weighs="landmarks",
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        name: [Interval(Real, 0, None, closed="neither")] for name in ("gamma", "beta", "penalty")
    }
    saved_attributes: ClassVar[dict[str, str]] = {
        **LandmarkClassifier.saved_attributes,
        "left_": "pd",
        "right_": "pd",
    }

    def __init__(self, gamma: float = 0.01, beta: float = 0.01, penalty: float = 0.01) -> None:
        self.gamma = gamma
        self.beta = beta
        self.penalty = penalty

    @property
    def A_(self) -> np.ndarray:
        return self.left_[:, :, None] * self.right_[:, None, :]

    def fit_seconds(self, size: Size) -> float:
        return size.separators * size.labelled * size.features * 3e-7

    @property
    def feature_parts_(self) -> tuple[np.ndarray, str]:
        return (
            self.left_,
            "The matrix A has rank one, so the similarity looks along a single direction. The bars "
            "show that direction.",
        )

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        self._fit_ball(problem.X)
        X, codes, _ = problem.labelled
        X, signs = self._in_ball(X), self.signs(codes)
        factors = [self._factors(y[:, None] * X, problem.heartbeat) for y in signs]
        self.left_, self.right_ = (np.array(side) for side in zip(*factors, strict=True))
        # K(x, l) = (x·left)(l·right): the landmark of largest |l·right| buys a score most cheaply.
        chosen = np.abs(X @ self.right_.T).argmax(axis=0)
        rows, column = np.unique(chosen, return_inverse=True)
        self.landmark_rows_ = np.flatnonzero(problem.targets >= 0)[rows]
        self.landmarks_ = problem.X[self.landmark_rows_]
        self.alpha_ = np.zeros((len(signs), len(rows)))
        for k, y in enumerate(signs):
            margins = y * (X @ self.left_[k]) * (X[chosen[k]] @ self.right_[k])
            self.alpha_[k, column[k]] = _best_weight(margins, self.penalty)
        if not self.alpha_.any():
            self._notice(
                "No landmark has any weight, so every row gets the first class. Lower the penalty."
            )
        yield None

    def _factors(self, G: np.ndarray, heartbeat: Heartbeat) -> tuple[np.ndarray, ...]:
        """The unit vectors whose outer product is A, for the signed rows G = y_i x_i.

        The loss sees only w = Aμ/γ, where μ is the mean of G. The least A that gives w is
        γwμᵀ/‖μ‖², which leaves a linear SVM without an intercept.
        """
        mu = G.mean(axis=0)
        with np.errstate(all="ignore"):
            cost = min(MAX_COST, mu @ mu / (2 * len(G)) / self.beta / self.gamma / self.gamma)
        if cost * np.linalg.norm(G.sum(axis=0)) <= 1:  # every hinge is active, so w is along μ
            w = mu
        else:
            bound = np.sqrt(2 * cost * len(G))  # or w = 0 would do better
            w = minimise_hinges(G, 1.0, -bound, bound, C=cost, q=1.0, heartbeat=heartbeat)
        return tuple(v / (np.linalg.norm(v) or 1.0) for v in (w, mu))

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        votes = self.alpha_ @ self._in_ball(self.landmarks_)  # (problems, d)
        return Z @ self.left_.T * np.sum(votes * self.right_, axis=1)


def _best_weight(margins: np.ndarray, penalty: float) -> float:
    """The a that minimises Σ_i [1 − a · margins_i]₊ + penalty · |a|."""
    sign = np.sign(margins.sum())
    margins = np.sort(sign * margins)[::-1]
    # As |a| grows the hinges end one by one, largest margin first, and the descent slows.
    descent = margins.sum() - penalty
    if descent <= 0:
        return 0.0
    positive = margins[margins > 0]
    last = min(int(np.searchsorted(np.cumsum(positive), descent)), len(positive) - 1)
    return float(sign / positive[last])
