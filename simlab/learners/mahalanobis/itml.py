"""ITML, the information-theoretic metric of Davis, Kulis, Jain, Sra and Dhillon."""

import math
from collections.abc import Iterator
from itertools import islice
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import pdist

from simlab.arguments import Interval
from simlab.embeddings import Linear
from simlab.heartbeat import Heartbeat
from simlab.learners import options
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec, powers
from simlab.objectives.kernels.deferred import compiled
from simlab.phrases import count
from simlab.training.lbfgs import minimise

PERCENTILES = 5, 95  # of the squared distances: the bounds for same-class and for other pairs
MOST_BOUND_ROWS = 1000  # the percentiles of a larger table come from a sample
MOST_PAIRS = 10_000  # of each kind, unless more are asked for
PROJECTION_ROUNDS = 15  # round j goes through the pairs j times
WORK = 2**25  # multiplications between heartbeats


class ITML(MetricLearner):
    """Learn the metric nearest to the Euclidean one that keeps pairs of rows within bounds.

    Pairs of one class should be no farther apart than the 5th percentile of the Euclidean
    distances, and other pairs no nearer than the 95th. Unlabelled rows are skipped.

    Parameters
    ----------
    gamma : float, default=1.0
        The cost of missing a bound. Near 0, the metric stays Euclidean.
    n_pairs : int, optional
        How many pairs of each kind to draw. By default 20 K² for K classes, up to 10,000.
    max_iter : int, default=100
        The most rounds: up to 15 of Bregman projections, and the rest of L-BFGS.
    tol : float, default=1e-4
        Stop once the loss is within this share of its minimum, or falls by less in a round of
        L-BFGS.
    random_state : int, RandomState or None, default=None
        Decides which pairs are drawn, and their order.

    Attributes
    ----------
    components_ : ndarray of shape (d, d)
        Lᵀ.
    n_iter_ : int
        The rounds done.
    classes_ : ndarray of shape (K,)
    history_ : History
    notices_ : list of str

    Examples
    --------
    Only the first feature tells the classes apart:

    >>> X, y = [[0, 0], [0, 3], [0, 6], [1, 0], [1, 3], [1, 6]], ["a", "a", "a", "b", "b", "b"]
    >>> weights = ITML(random_state=0).fit(X, y).get_mahalanobis_matrix().diagonal()
    >>> (weights / weights.sum()).round(1).tolist()
    [1.0, 0.0]
    """

    spec = Spec(
        "itml",
        "ITML",
        "Stays as near to Euclidean distance as it can, while keeping rows of one class close and "
        "rows of different classes apart. Predicts with 3-NN.",
        options=(
            options.most_epochs("a pass over the pairs"),
            options.positive(
                "gamma",
                "Slack weight",
                "Larger values insist more on keeping each pair of rows close or apart.",
            ),
        ),
        grid={"gamma": powers(-4, 4)},
        epochs="max_iter",
        settles=True,
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "gamma": [Interval(Real, 0, None, closed="neither")],
        "n_pairs": [Interval(Integral, 1, None, closed="left"), None],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        gamma: float = 1.0,
        *,
        n_pairs: int | None = None,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.gamma = gamma
        self.n_pairs = n_pairs
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit_seconds(self, size: Size) -> float:
        return (self.n_pairs or usual_pairs(size.classes)) * (size.features + 20) ** 2 * 3e-7

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        X, codes, _ = problem.labelled
        n_pairs = self.n_pairs or usual_pairs(len(self.classes_))
        V, signs = _constraints(X, codes, n_pairs, np.random.default_rng(problem.seed))
        rounds = _solve(V, signs, float(self.gamma), problem.heartbeat)
        for number, (L, loss, remaining) in enumerate(islice(rounds, self.max_iter + 1)):
            self.n_iter_, self.embedding_ = number, Linear(L)
            yield Step(loss, L)
            if number and remaining <= self.tol * loss + 1e-12:
                return
        self._notice(
            f"ITML had not converged after {count(self.max_iter, 'epoch')}. Lower gamma, or allow "
            "more epochs."
        )


def usual_pairs(classes: int) -> int:
    return min(20 * classes**2, MOST_PAIRS)


def _constraints(
    X: np.ndarray, codes: np.ndarray, n_pairs: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The differences of random pairs, (m, d), and +1 for a pair of one class, −1 for another.

    Each difference is divided by the root of its bound, which makes every bound 1.
    """
    X, sizes = X[codes.argsort(kind="stable")], np.bincount(codes)
    rows, ends = np.arange(len(X)), sizes.cumsum().repeat(sizes)
    same, other = _draw(rows + 1, ends, n_pairs, rng), _draw(ends, len(X), n_pairs, rng)
    V = np.vstack([X[a] - X[b] for a, b in (same, other)])
    signs = np.repeat([1.0, -1.0], [len(same[0]), len(other[0])])
    D = pdist(X[rng.permutation(len(X))[:MOST_BOUND_ROWS]], "sqeuclidean")
    near, far = np.percentile(D[D > 0], PERCENTILES) if D.any() else (1, 1)  # 0 could not be met
    V /= np.sqrt(np.where(signs > 0, near, far))[:, None]
    # No metric can part equal rows.
    kept = rng.permutation(np.flatnonzero(np.linalg.norm(V, axis=1) > np.finfo(float).eps))
    return V[kept], signs[kept]


def _draw(
    first: np.ndarray, stop: np.ndarray | int, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct pairs (a, b) with first[a] ≤ b < stop[a], drawn without listing them all."""
    ends = np.cumsum(stop - first)
    numbers = rng.choice(ends[-1], min(most, ends[-1]), replace=False)
    a = ends.searchsorted(numbers, side="right")
    return a, (stop - ends)[a] + numbers


def _solve(
    V: np.ndarray, signs: np.ndarray, gamma: float, heartbeat: Heartbeat
) -> Iterator[tuple[np.ndarray, float, float]]:
    """For each round, without end: L, its loss, and how much lower the loss may yet go."""

    def loss(L: np.ndarray) -> tuple[float, np.ndarray]:
        heartbeat()
        Z = V @ L
        p = np.square(Z).sum(axis=1)
        xi = np.where(signs * (p - 1) > 0, p, 1.0)  # a bound that is missed moves just far enough
        divergence = np.square(L).sum() - 2 * np.linalg.slogdet(L)[1] - len(L)
        gradient = L - np.linalg.inv(L).T + gamma * (V.T * (1 - 1 / xi)) @ Z
        return divergence + gamma * np.sum(xi - 1 - np.log(xi)), 2 * gradient

    L, duals = np.eye(V.shape[1]), np.zeros(len(V))
    chunk = max(1, WORK // L.size)
    for sweeps in range(PROJECTION_ROUNDS + 1):
        L = L.copy()
        for start in range(0, sweeps * len(V), chunk):
            heartbeat()
            _project(L, duals, V, signs, gamma, start, min(start + chunk, sweeps * len(V)))
        value = loss(L)[0]
        dual = gamma * np.log1p(-signs * duals / gamma).sum() - 2 * np.linalg.slogdet(L)[1]
        yield L, value, value - dual

    # When the bounds cannot all be met, projections need some γ sweeps, and L-BFGS few steps.
    while True:
        before = value
        L, value = minimise(loss, L, 0.1 * L)
        yield L, value, before - value


@compiled(fastmath={"reassoc", "contract"})
def _project(
    L: np.ndarray,
    duals: np.ndarray,
    V: np.ndarray,
    signs: np.ndarray,
    gamma: float,
    start: int,
    stop: int,
) -> None:
    """Bregman projections onto pairs start to stop, counted cyclically, in place. Each is O(d²).

    The paper updates M. Updating its factor costs the same, and rounding cannot make M indefinite.
    """
    d = len(L)
    w = np.empty(d)
    for step in range(start, stop):
        c = step % len(V)
        w[:] = 0.0
        for a in range(d):
            for b in range(d):
                w[b] += V[c, a] * L[a, b]
        p = 0.0
        for b in range(d):
            p += w[b] ** 2
        inverse_bound = 1 - signs[c] * duals[c] / gamma  # 1/ξ, the bound with its slack
        alpha = min(duals[c], signs[c] * gamma / (gamma + 1) * (1 / p - inverse_bound))
        if alpha:
            duals[c] -= alpha
            stretch = (1 / math.sqrt(1 - signs[c] * alpha * p) - 1) / p  # L ← L + stretch · L w wᵀ
            for a in range(d):
                along = 0.0
                for b in range(d):
                    along += L[a, b] * w[b]
                for b in range(d):
                    L[a, b] += stretch * along * w[b]
