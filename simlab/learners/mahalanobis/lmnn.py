"""LMNN, the large-margin nearest-neighbour metric of Weinberger and Saul."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import polar

from simlab.arguments import Interval
from simlab.embeddings import Linear
from simlab.learners import options
from simlab.learners.mahalanobis.impostors import MarginLoss
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec
from simlab.phrases import count
from simlab.training.lbfgs import STEPS, minimise

START = 10.0  # the targets' mean squared distance at first, in margins: few rows are then impostors
RIDGE = 0.01  # keeps the whitening finite where the targets do not differ
SMALL_LOSS = 0.01  # the loss can tend to zero, so tol is a share of at least this


class LMNN(MetricLearner):
    """Learn a metric under which a row's nearest rows of its own class are nearer than any other.

    Each row's target neighbours, chosen once by the Euclidean distance, are pulled in, and rows of
    other classes are pushed a unit margin beyond them. Unlabelled rows are skipped.

    Parameters
    ----------
    n_neighbors : int, default=3
        Target neighbours of each row. In a class too small for that, they are all its other rows.
    mu : float, default=0.5
        The weight of the push, between 0 and 1. The pull has the rest.
    diagonal : bool, default=False
        Learn only a weight for each feature.
    max_iter : int, default=100
        The most rounds, each of up to 50 L-BFGS steps.
    tol : float, default=1e-4
        Stop after a round that lowers the loss by less than this share of it.

    Attributes
    ----------
    components_ : ndarray of shape (d, d)
        Lᵀ: the symmetric root of M.
    n_iter_ : int
        The rounds done.
    classes_ : ndarray of shape (K,)
    history_ : History
    notices_ : list of str

    Examples
    --------
    Only the first feature tells the classes apart:

    >>> X, y = [[0, 0], [0, 3], [0, 6], [1, 0], [1, 3], [1, 6]], ["a", "a", "a", "b", "b", "b"]
    >>> weights = LMNN(diagonal=True).fit(X, y).get_mahalanobis_matrix().diagonal()
    >>> (weights / weights.sum()).round(2).tolist()
    [1.0, 0.0]
    """

    spec = Spec(
        "lmnn",
        "LMNN",
        "Pulls each row's neighbours of its own class closer, and pushes others out. Predicts "
        "with 3-NN.",
        options=(
            options.most_epochs(
                "one search for rows of other classes that lie too near, and the updates that "
                "follow it"
            ),
            options.neighbours(
                "The number of rows of its own class that are pulled towards each row."
            ),
            options.Option(
                "mu",
                "Push μ",
                "How much pushing other classes away counts, compared with pulling neighbours "
                "closer.",
                0.01,
                0.99,
                0.1,
            ),
            options.DIAGONAL,
        ),
        grid={"n_neighbors": [1, 10]},
        epochs="max_iter",
        settles=True,
    )

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "mu": [Interval(Real, 0, 1, closed="right")],
        "diagonal": ["boolean"],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        mu: float = 0.5,
        diagonal: bool = False,
        max_iter: int = 100,
        tol: float = 1e-4,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.diagonal = diagonal
        self.max_iter = max_iter
        self.tol = tol

    def fit_seconds(self, size: Size) -> float:
        n, d = size.labelled, size.features
        return n * n * (1e-8 + d * 7e-10) + n * d * (1e-5 + d * 5e-8)

    def fit_memory(self, size: Size) -> Memory:
        recent_steps = 24 * size.features**2  # which L-BFGS remembers
        return super().fit_memory(size).plus(held=recent_steps + 4 * size.rows * size.features)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        loss = MarginLoss(*problem.labelled[:2], self.n_neighbors, self.mu, problem.heartbeat)
        if not loss.targets.size:
            self._notice("No class has two labelled rows, so the metric stays Euclidean.")
        L, whitening = _start(loss, self.diagonal)
        active = loss.active_set(L)
        value = loss(L, active)[0]
        yield self._keep(0, value, L)

        for number in range(1, self.max_iter + 1):
            before = value
            enough = self.tol * max(value, SMALL_LOSS)
            # Steps on the active set are cheap, but blind to the pairs outside it, so rounds are
            # short at first, when L moves far. One that gains too little is tried again at full
            # length, and then, if it met unseen impostors, with a search at every step.
            for steps, search in (min(number + 1, STEPS), False), (STEPS, False), (STEPS, True):
                objective = partial(loss, pairs=None if search else active)
                moved, expected = minimise(objective, L, 0.1 * np.linalg.norm(L) * whitening, steps)
                found = loss.active_set(moved)
                if (reached := loss(moved, found)[0]) < value:
                    L, active, value = moved, found, reached
                if before - value > enough or (steps == STEPS and reached - expected <= enough):
                    break
            yield self._keep(number, value, L)
            if before - value <= enough:
                return
        self._notice(
            f"LMNN had not converged after {count(self.max_iter, 'epoch')}. Allow more epochs."
        )

    def _keep(self, number: int, value: float, L: np.ndarray) -> Step:
        # The steps rotate L freely. Without that rotation, rounds and folds can be compared.
        root = np.diag(np.abs(L)) if self.diagonal else polar(L.T)[1]
        self.n_iter_, self.embedding_ = number, Linear(root.T)
        return Step(value, root.T)


def _start(loss: MarginLoss, diagonal: bool) -> tuple[np.ndarray, np.ndarray]:
    """The identity, scaled to the margin so that units do not matter, and a basis for the steps.

    The basis whitens the targets' differences. Without it, L-BFGS stalls on correlated features.
    """
    C = loss.target_scatter()
    if not C.any():
        C = np.eye(len(C)) * (loss.X.var(axis=0).mean() or 1.0)
    values, vectors = (C.diagonal(), np.eye(len(C))) if diagonal else np.linalg.eigh(C)
    whitening = (vectors / np.sqrt(values / values.mean() + RIDGE)) @ vectors.T
    scales = np.full(len(C), np.sqrt(START / C.trace()))
    return scales if diagonal else np.diag(scales), whitening
