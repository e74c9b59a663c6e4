"""LRML, the Laplacian-regularised metric of Hoi, Liu and Chang."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval
from simlab.datasets.neighbours import nearest_others
from simlab.embeddings import Linear
from simlab.heartbeat import Heartbeat
from simlab.learners import options
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec

FLOOR = 0.1  # the least eigenvalue of the matrix to invert, as a share of its ridge


class LRML(MetricLearner):
    """Learn a metric from labelled and unlabelled rows, in closed form.

    M ∝ (C_G + γ_s C_S − γ_d C_D + γ_i v I)⁻¹, where each C is the mean of (a − b)(a − b)ᵀ over
    pairs of rows: neighbours among all rows, labelled or not (G), rows of one class (S), and rows
    of different classes (D). v is the features' mean variance. Where the classes differ so much
    that an eigenvalue falls below γ_i v / 10, or below zero, it is raised to that value.

    Parameters
    ----------
    gamma_s : float, default=10.0
        How much rows of one class are pulled together.
    gamma_d : float, default=5.0
        How much rows of different classes are pushed apart.
    gamma_i : float, default=1.0
        How much the metric is held to the Euclidean one.
    n_neighbors : int, default=6
        Two rows are neighbours if either is among this many nearest to the other.

    Attributes
    ----------
    components_ : ndarray of shape (d, d)
        Lᵀ: the symmetric root of M, which is scaled to have the trace of the identity.
    classes_ : ndarray of shape (K,)
    notices_ : list of str

    Examples
    --------
    Two labels, and unlabelled rows that show along which feature the classes stretch:

    >>> X = [[0, 0], [0, 1], [0, 2], [0, 3], [2, 0], [2, 1], [2, 2], [2, 3]]
    >>> y = ["a", None, None, None, "b", None, None, None]
    >>> LRML(n_neighbors=1).fit(X, y).get_mahalanobis_matrix().diagonal().round(1).tolist()
    [1.9, 0.1]
    """

    spec = Spec(
        "lrml",
        "LRML",
        "Keeps neighbours close, unlabelled ones too, and classes apart. Predicts with 3-NN.",
        options=(
            options.neighbours(
                "The number of nearest rows, labelled or not, that each row is kept close to."
            ),
            options.positive("gamma_s", "Same class γs", "The pull between rows of one class."),
            options.positive("gamma_d", "Other class γd", "The push between classes."),
            options.positive(
                "gamma_i",
                "Regularisation γi",
                "Larger values keep the metric nearer to Euclidean distance.",
            ),
        ),
        grid={name: [0.01, 1.0, 100.0] for name in ("gamma_s", "gamma_d", "gamma_i")},
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "gamma_s": [Interval(Real, 0, None, closed="left")],
        "gamma_d": [Interval(Real, 0, None, closed="left")],
        "gamma_i": [Interval(Real, 0, None, closed="neither")],
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        gamma_s: float = 10.0,
        gamma_d: float = 5.0,
        gamma_i: float = 1.0,
        *,
        n_neighbors: int = 6,
    ) -> None:
        self.gamma_s = gamma_s
        self.gamma_d = gamma_d
        self.gamma_i = gamma_i
        self.n_neighbors = n_neighbors

    def fit_seconds(self, size: Size) -> float:
        return size.rows**2 * (2e-9 + size.features * 4e-10)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        C_G = _graph_scatter(problem.X, self.n_neighbors, problem.heartbeat)
        C_S, C_D = _class_scatters(*problem.labelled[:2])
        ridge = self.gamma_i * (problem.X.var(axis=0).mean() or 1.0)
        values, vectors = np.linalg.eigh(C_G + self.gamma_s * C_S - self.gamma_d * C_D)
        # The directions of negative eigenvalues part the classes best, so they get the greatest
        # weight. Projecting M onto the semidefinite matrices would give them none.
        weights = 1 / np.maximum(values / ridge + 1, FLOOR)
        if len(weights) > 1 and weights.min() == 1 / FLOOR:
            self._notice(
                "gamma_d outweighs the other terms in every direction, so the metric stays "
                "Euclidean. Lower gamma_d, or raise gamma_s or gamma_i."
            )
        root = (vectors * np.sqrt(weights / weights.mean())) @ vectors.T
        self.embedding_ = Linear(root.T)
        yield None


def _graph_scatter(X: np.ndarray, k: int, heartbeat: Heartbeat) -> np.ndarray:
    """XᵀΛX over the number of edges, for the Laplacian Λ of the neighbour graph."""
    nearest = nearest_others(X, k, heartbeat).positions
    C, edges = np.zeros((X.shape[1], X.shape[1])), 0
    rows = np.arange(len(X))
    for partners in nearest.T:
        heartbeat()
        # An edge that both of its rows name is counted once, by the first.
        counted = (rows < partners) | (nearest[partners] != rows[:, None]).all(axis=1)
        V = (X - X[partners])[counted]
        C, edges = C + V.T @ V, edges + len(V)
    return C / edges


def _class_scatters(X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """C_S and C_D, from the rows' deviations from their class means: O(n d²), not O(n² d²)."""
    n, sizes = len(X), np.bincount(codes)
    means = np.array([X[codes == r].mean(axis=0) for r in range(len(sizes))])
    within, between, own = X - means[codes], means - X.mean(axis=0), sizes[codes]
    same = (within.T * own) @ within
    other = (within.T * (n - own)) @ within + n * (between.T * sizes) @ between
    return same / max((own - 1).sum() / 2, 1), other / ((n - own).sum() / 2)
