"""The `AutoMetricRegressor` estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.outcomes import Numbers
from simlab.datasets.scores import Answers
from simlab.learners.automatic.autometric import AutoMetric
from simlab.learners.automatic.candidates import REGRESSOR_CANDIDATES
from simlab.learners.automatic.chooser import Chooser
from simlab.learners.checks import cap_wild_outcomes
from simlab.learners.problem import Problem
from simlab.learners.regressors.base import CaseRegressor


class AutoMetricRegressor(CaseRegressor, Chooser):
    """`AutoMetric` for a number or for grades, with the same parameters.

    Its loss is the squared error, as a share of the outcome's variance.

    Attributes
    ----------
    best_ : XCoSiLRegressor or SoftNNRegressor
    scores_ : DataFrame
        As `AutoMetric`'s, with ``r2``, or ``mae`` for grades, in place of the accuracy.
    held_out_ : tuple of three ndarrays, or None
        The positions of the rows that the trials held out, and the winning candidate's estimates
        and spreads for them. `Model` calibrates its intervals on these.
    choice_reason_, cut_short_, choosing_
        As for `AutoMetric`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, size=(120, 2))
    >>> r = X[:, 0] ** 2
    >>> learner = AutoMetricRegressor(random_state=0).fit(X[:90], r[:90])
    >>> learner.best_.spec.title, learner.score(X[90:], r[90:]) > 0.95
    ('SoftNN', True)
    """

    spec = replace(
        AutoMetric.spec,
        name="auto-regressor",
        outcome=Numbers,
        scores="",
        takes_class_weights=False,
    )
    _candidates = REGRESSOR_CANDIDATES

    @available_if(lambda learner: "energy" in learner.best_.spec.methods)
    def energy(self, X: Any, outcomes: Any = None) -> np.ndarray:
        """The winner's energies, if it is XCoSiL."""
        return self._ask("energy", X, outcomes)

    @property
    def held_out_(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        check_is_fitted(self)
        tried = self._tried.get(self._title)
        if tried is None or tried.estimates is None:
            return None
        rows, estimates, spreads = tried.estimates.T
        return rows.astype(int), estimates, spreads

    def _moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.best_.estimate_with_spread(self.named(X))

    def _outputs(self, fitted: Any, X: Any) -> np.ndarray:
        return np.column_stack(fitted.estimate_with_spread(X))

    def _judge(
        self, problem: Problem, targets: np.ndarray, outputs: np.ndarray
    ) -> tuple[Answers, np.ndarray]:
        estimates, outcome = outputs[:, 0], self.outcome_
        ordinary = cap_wild_outcomes(problem.labelled.targets.astype(float))[0]
        errors = estimates - targets.clip(ordinary.min(), ordinary.max())
        losses = np.square(errors / ordinary.std())
        return Answers(targets, outcome.encode(outcome.nearest(estimates))), losses
