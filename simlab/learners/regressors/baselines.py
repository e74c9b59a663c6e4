"""The nearest neighbours' mean and ridge regression, for outcomes with gaps and for saved files."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import ridge_regression

from simlab.arguments import Interval
from simlab.datasets.neighbours import nearest
from simlab.datasets.outcomes import Numbers
from simlab.embeddings import Identity
from simlab.heartbeat import beat_during
from simlab.learners import options
from simlab.learners.case_based import CaseKeeper
from simlab.learners.problem import Problem, Step
from simlab.learners.regressors.base import CaseRegressor, Regressor
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec, powers


class KNNRegressor(CaseRegressor, CaseKeeper):
    """The mean outcome of the nearest rows, under the Euclidean distance.

    It estimates what scikit-learn's ``KNeighborsRegressor`` does.

    Parameters
    ----------
    n_neighbors : int, default=10
        All the rows count if there are fewer.

    Examples
    --------
    >>> KNNRegressor(2).fit([[0.0], [1.0], [4.0]], [10, 20, 40]).predict([[0.2]]).tolist()
    [15.0]
    """

    spec = Spec(
        "knn-regressor",
        "k-NN",
        "Learns no metric. The estimate is the mean outcome of the nearest training rows.",
        options=(options.neighbours("How many rows are averaged."),),
        grid={"n_neighbors": [3, 5, 20]},
        outcome=Numbers,
        embedding=Identity,
        keeps_every_row=True,
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")]
    }

    def __init__(self, n_neighbors: int = 10) -> None:
        self.n_neighbors = n_neighbors

    def case_weights(self, X: Any) -> np.ndarray:
        """The weight of each of ``references_`` for each row, (n, m). A row's add up to 1."""
        positions = self._nearest(self._new_rows(X))
        weights = np.zeros((len(positions), len(self.references_)))
        np.put_along_axis(weights, positions, 1 / positions.shape[1], axis=1)
        return weights

    def predict_seconds(self, size: Size, queries: int) -> float:
        return queries * size.labelled * (2e-9 + size.features * 1e-10)

    def _nearest(self, X: np.ndarray) -> np.ndarray:
        return nearest(self.references_, X, self.n_neighbors, ties="any").positions

    def _moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outcomes = self._encoded_cases().targets[self._nearest(X)]
        return outcomes.mean(axis=1), outcomes.std(axis=1)


class Ridge(Regressor):
    """scikit-learn's ridge regression on the rows that have an outcome.

    Parameters
    ----------
    alpha : float, default=1.0
        The regularisation, for rows brought to a mean variance of 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, d)
    intercept_ : ndarray of shape (1,)

    Examples
    --------
    >>> Ridge(1e-9).fit([[0.0], [1.0], [4.0]], [10, None, 50]).predict([[2.0]]).round().tolist()
    [30.0]
    """

    spec = Spec(
        "ridge",
        "Ridge regression",
        "Adds up the features, each with a weight. It is hard to beat where the outcome follows a "
        "straight line.",
        options=(options.positive("alpha", "Regularisation", "Larger values shrink the weights."),),
        grid={"alpha": powers(-2, 3)},
        outcome=Numbers,
        weighs="features",
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha": [Interval(Real, 0, None, closed="neither")]
    }
    saved_attributes: ClassVar[dict[str, str]] = {"coef_": "pd", "intercept_": "p"}

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        X, targets, _ = problem.labelled
        centre, spread = X.mean(axis=0), np.sqrt(X.var(axis=0).mean()) or 1.0

        def fit() -> None:
            weights = ridge_regression((X - centre) / spread, targets - targets.mean(), self.alpha)
            self.coef_ = weights[None] / spread

        beat_during(fit, problem.heartbeat)
        self.intercept_ = targets.mean() - self.coef_ @ centre
        yield None

    def fit_seconds(self, size: Size) -> float:
        return size.labelled * size.features * (1e-8 + min(size.features, size.labelled) * 1e-10)

    def _estimates(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_[0] + self.intercept_[0]
