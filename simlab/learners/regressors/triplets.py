"""The nearest rows' mean outcome, under a metric that judgements teach."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from simlab.datasets.neighbours import nearest
from simlab.datasets.outcomes import Numbers
from simlab.learners.checks import cap_wild_outcomes, wild_outcome_notices
from simlab.learners.judged.triplet_metric import TripletMetric
from simlab.learners.problem import Problem
from simlab.learners.regressors.baselines import KNNRegressor


class TripletMetricRegressor(KNNRegressor, TripletMetric):
    """`KNNRegressor` under the metric of `TripletMetric`. The outcome has no part in that metric.

    Examples
    --------
    >>> X, r = [[0.0, 0.0], [1.0, 9.0], [4.0, 1.0]], [10, 20, 40]
    >>> TripletMetricRegressor(1).fit(X, r, fixed_weights={"x1": 0}).predict([[1.0, 0.0]]).tolist()
    [20.0]
    """

    spec = replace(
        TripletMetric.spec,
        name="triplets-regressor",
        options=TripletMetric.spec.options + KNNRegressor.spec.options,
        outcome=Numbers,
        keeps_every_row=True,
        needs_outcome=True,
    )

    saved_attributes: ClassVar[dict[str, str]] = (
        KNNRegressor.saved_attributes | TripletMetric.saved_attributes
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = (
        KNNRegressor._parameter_constraints | TripletMetric._parameter_constraints
    )

    def __init__(
        self, n_neighbors: int = 10, *, diagonal: bool = True, random_state: Any = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.diagonal = diagonal
        self.random_state = random_state

    def learn(self, problem: Problem) -> Iterator[None]:
        points, targets, self.reference_rows_ = problem.labelled
        if isinstance(problem.outcome, Numbers):
            uncapped = wild_outcome_notices(targets)
            targets, capped = cap_wild_outcomes(targets)
            self.notices_ = [each for each in self.notices_ if each not in uncapped] + capped
        self.references_, self.reference_labels_ = points.copy(), self.outcome_.decode(targets)
        return TripletMetric.learn(self, problem)

    def _nearest(self, X: np.ndarray) -> np.ndarray:
        rows, cases = self._embedded(X)
        return nearest(cases.points, rows, self.n_neighbors, ties="any").positions
