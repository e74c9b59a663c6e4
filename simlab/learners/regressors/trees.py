"""scikit-learn's random forest and histogram boosting for a number or for grades."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble

from simlab.datasets.outcomes import Numbers
from simlab.learners.baselines import trees
from simlab.learners.regressors.base import Regressor
from simlab.learners.sizes import Size


class _TreeRegressor(Regressor, trees.TreeEnsemble):
    def _estimates(self, X: np.ndarray) -> np.ndarray:
        return self.targets_.mean() + self.targets_.std() * self._ask_trees(X)[:, 0]

    @property
    def _grown_targets(self) -> np.ndarray:
        """Z-scores, since scikit-learn's trees stop splitting where the variance is tiny."""
        return (self.targets_ - self.targets_.mean()) / self.targets_.std()

    def _outputs(self, grown: Any, X: np.ndarray) -> np.ndarray:
        return grown.predict(X)[:, None]


class RandomForestRegressor(_TreeRegressor, trees.Forest):
    """scikit-learn's ``RandomForestRegressor``, with the parameters of `RandomForest`.

    Examples
    --------
    >>> X, r = [[0.0], [1.0], [2.0], [8.0], [9.0]], [10, 10, None, 50, 50]
    >>> bool(RandomForestRegressor(random_state=0).fit(X, r).predict([[2.0]])[0] < 20)
    True
    """

    spec = replace(
        trees.RandomForest.spec,
        name="forest-regressor",
        about=(
            "Averages the estimates of many decision trees. It is often accurate, but it has no "
            "metric, so it cannot say which cases are alike."
        ),
        outcome=Numbers,
        scores="",
    )
    _solver = ensemble.RandomForestRegressor

    def fit_seconds(self, size: Size) -> float:
        """A classifier's split tries the root of the number of features, and this one's all."""
        return super().fit_seconds(size._replace(features=size.features**2))


class HistogramBoostingRegressor(_TreeRegressor, trees.Boosting):
    """scikit-learn's ``HistGradientBoostingRegressor``, set up as `HistogramBoosting` is.

    Examples
    --------
    >>> X, r = [[0.0], [1.0], [2.0], [8.0], [9.0]], [10, 10, None, 50, 50]
    >>> HistogramBoostingRegressor().fit(X, r).predict([[2.0]]).round().tolist()
    [10.0]
    """

    spec = replace(
        trees.HistogramBoosting.spec, name="boosting-regressor", outcome=Numbers, scores=""
    )
    _solver = ensemble.HistGradientBoostingRegressor
