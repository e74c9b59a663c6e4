"""What every learner of a number or of grades does."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from simlab.datasets.labels import split_labels
from simlab.datasets.scores import Answers
from simlab.learners.base import Learner
from simlab.learners.descent import PARTS, DescentLearner, loss_curve
from simlab.learners.epoch_scores import score_curves
from simlab.learners.problem import Problem


class Regressor(RegressorMixin, Learner):
    """Estimates a number. Given grades, as an ordered ``Categorical``, it estimates their rank."""

    def estimate(self, X: Any) -> np.ndarray:
        """Each row's number, or its expected rank among the grades, from 0."""
        return self._estimates(self._new_rows(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's number, or the grade that is nearest to its expected rank."""
        estimates = self.estimate(X)
        return self.outcome_.nearest(estimates)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² over the rows that have an outcome. For grades, that is of their ranks."""
        estimates = self.estimate(X)
        split_labels(y, len(estimates))
        targets = self.outcome_.encode(y)
        if not (known := self.outcome_.is_known(targets)).any():
            raise ValueError("No row has an outcome, so there is nothing to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(targets[known], estimates[known], sample_weight=weights))

    def _estimates(self, X: np.ndarray) -> np.ndarray:
        """The estimates of rows that have been checked."""
        raise NotImplementedError


class CaseRegressor(Regressor):
    """A regressor whose cases also say how far off an estimate may be."""

    def estimate_with_spread(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """`estimate`, and the standard deviation of the outcomes behind each one.

        The spread is not calibrated. `Model.predict_interval` scales it on held-out rows.
        """
        return self._moments(self._new_rows(X))

    def _estimates(self, X: np.ndarray) -> np.ndarray:
        return self._moments(X)[0]

    def _moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError


class DescentRegressor(CaseRegressor, DescentLearner):
    """A regressor that trains in torch, whose trainer gives each part's loss and estimates."""

    @property
    def averages_weights(self) -> bool:
        return True

    def _curves(
        self, problem: Problem, trainer: Any, state: Any, scores: dict[str, Any]
    ) -> dict[str, float]:
        curves: dict[str, float] = {}
        outcome = self.outcome_
        for part, (loss, estimates) in scores.items():
            predicted = outcome.encode(outcome.nearest(estimates))
            answers = Answers(trainer.parts[part].targets, predicted)
            curves |= {loss_curve(part): loss} | score_curves(problem, PARTS[part], answers)
        return curves
