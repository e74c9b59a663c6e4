"""Neighbourhood components analysis, of Goldberger, Roweis, Hinton and Salakhutdinov."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from sklearn.utils import gen_batches

from simlab.arguments import Interval
from simlab.embeddings import Linear
from simlab.heartbeat import Heartbeat
from simlab.learners import options
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec
from simlab.objectives import SoftNeighbours

MOST_ROWS = 10_000  # it holds an n × n array, of 800 MB at this size
BLOCK = 2**20  # pairs between heartbeats
TOLERANCE = 1e-5


class NCA(MetricLearner):
    """Learn the metric under which a row's random near neighbour most often has its class.

    It gives what scikit-learn's ``NeighborhoodComponentsAnalysis`` gives on the labelled rows, from
    L = I, but works in blocks of rows, between which a run can pause.

    Parameters
    ----------
    max_iter : int, default=50

    Attributes
    ----------
    components_ : ndarray of shape (d, d)
        Lᵀ.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> NCA().fit_transform(*load_iris(return_X_y=True)).shape
    (150, 4)
    """

    spec = Spec(
        "nca",
        "NCA",
        "Learns a metric under which a row's near neighbours are likely to share its class. "
        "Predicts with 3-NN.",
        options=(
            options.Option(
                "max_iter",
                "Maximum steps",
                "The most steps that scikit-learn's optimiser may take.",
                1,
                5000,
                10,
            ),
        ),
        grid={"max_iter": [5, 15]},
        objective=SoftNeighbours,
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_iter": [Interval(Integral, 1, None, closed="left")]
    }

    def __init__(self, *, max_iter: int = 50) -> None:
        self.max_iter = max_iter

    def fit_seconds(self, size: Size) -> float:
        return self._pairs(size) * self.max_iter * 4e-8

    def fit_memory(self, size: Size) -> Memory:
        recent_steps = 24 * size.features**2  # which L-BFGS remembers
        return super().fit_memory(size).plus(held=recent_steps, passing=3 * self._pairs(size))

    def _pairs(self, size: Size) -> int:
        return size.labelled**2 if size.labelled <= MOST_ROWS else 0  # more rows are refused

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        X, codes, _ = problem.labelled
        if len(X) > MOST_ROWS:
            raise ValueError(
                f"NCA compares every pair of rows at once, so it takes {MOST_ROWS:,} labelled rows "
                f"at most, not {len(X):,}. XCoSiL has no such limit."
            )
        # Its softmax depends on the unit. One scale for all features keeps z-scores as they are.
        spread, d = np.sqrt(problem.X.var(axis=0).mean()) or 1.0, X.shape[1]

        def keep(components: np.ndarray) -> None:
            self.embedding_ = Linear(components.reshape(d, d).T / spread)

        def step_done(components: np.ndarray) -> None:
            keep(components)
            if problem.step_done and problem.step_done():
                raise StopIteration  # SciPy's way to end the search

        result = minimize(
            _loss,
            np.eye(d).ravel(),
            ((X - X.mean(axis=0)) / spread, codes, np.empty((len(X), len(X))), problem.heartbeat),
            method="L-BFGS-B",
            jac=True,
            tol=TOLERANCE,
            callback=step_done,
            options={"maxiter": self.max_iter},
        )
        keep(result.x)
        self.n_iter_ = result.nit + 1  # the start counts, as it does in scikit-learn
        yield None


def _loss(
    components: np.ndarray, X: np.ndarray, codes: np.ndarray, W: np.ndarray, heartbeat: Heartbeat
) -> tuple[float, np.ndarray]:
    """The loss and its gradient in the flattened Lᵀ. W, (n, n), receives the gradient in D."""
    n, d = X.shape
    Z = X @ components.reshape(d, d).T
    norms, blocks = np.einsum("ij,ij->i", Z, Z), list(gen_batches(n, max(BLOCK // n, 1)))
    total, column_sums = 0.0, np.zeros(n)
    for rows in blocks:
        heartbeat()
        D = np.maximum(-2 * (Z[rows] @ Z.T) + norms[rows, None] + norms, 0)  # (b, n)
        np.fill_diagonal(D[:, rows], np.inf)
        loss, W[rows] = SoftNeighbours().loss(D, codes[rows], codes)
        total += loss
        for row in W[rows]:  # one at a time, so that the rounding does not depend on the blocks
            column_sums += row
    # The rows of W sum to zero, so Σ_ij W_ij (z_i − z_j)(x_i − x_j)ᵀ = −Zᵀ S X for this S.
    pulled = np.empty((d, n))
    for rows in blocks:
        heartbeat()
        S = W[:, rows] + W[rows].T  # (n, b)
        np.fill_diagonal(S[rows], -column_sums[rows])
        pulled[:, rows] = Z.T @ S
    return total, -2 * (pulled @ X).ravel()
