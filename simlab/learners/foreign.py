"""Any scikit-learn classifier, regressor or transformer, as a learner."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from simlab.datasets.outcomes import Numbers
from simlab.learners.base import Learner
from simlab.learners.problem import Problem, Step
from simlab.learners.spec import SCORING_METHODS, Spec


class Foreign(Learner):
    """Fits another library's estimator on the labelled rows. Its ``spec`` says what it can do.

    A transformer's output is its embedding. A classifier competes with its own predictions. With
    ``regresses``, a transformer learns from a number or from grades, which it is given as ranks.
    """

    def __init__(self, estimator: Any, regresses: bool = False) -> None:
        self.estimator, self.regresses = estimator, regresses
        self.spec = _spec_of(estimator, regresses)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        X, targets, _ = problem.labelled
        fitted = clone(self.estimator)
        fitted.fit(self.named(X), targets if self.spec.regresses else self.outcome_.decode(targets))
        self.estimator_ = fitted
        yield None

    @property
    def unwrapped(self) -> Any:
        return self.estimator_

    def predict(self, X: Any) -> np.ndarray:
        if self.spec.regresses:
            return self.outcome_.nearest(self.estimate(X))
        return np.asarray(self.estimator_.predict(X))

    def estimate(self, X: Any) -> np.ndarray:
        return np.asarray(self.estimator_.predict(X), dtype=float).reshape(len(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)

    def energy(self, X: Any) -> np.ndarray:
        return self.estimator_.energy(X)

    def transform(self, X: Any) -> Any:
        return self.estimator_.transform(X)

    def _cpu_reason(self) -> str:
        return f"simlab does not choose a device for {self.spec.title}."


def as_learner(estimator: Any, regresses: bool = False) -> Learner:
    """One of simlab's learners as it is, and another library's estimator wrapped as one."""
    return estimator if isinstance(estimator, Learner) else Foreign(estimator, regresses)


def _spec_of(estimator: Any, regresses: bool) -> Spec:
    needed = all(hasattr(estimator, name) for name in ("fit", "get_params"))
    if isinstance(estimator, type) or not needed:
        raise ValueError(
            "Give one of simlab's learners, such as XCoSiL(), or a scikit-learn estimator; got "
            f"{estimator!r}."
        )
    title = type(estimator).__name__
    spec = Spec(title.lower(), title, needs_scaling=False)
    spec = spec.completed(estimator, own_transform=hasattr(estimator, "transform"))
    kind = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
    # A regressor that also transforms, as PLS does, can lend its metric to a classifier.
    regresses = (regresses and kind != "classifier") or (
        kind == "regressor" and not spec.has_metric
    )
    if regresses:
        methods = spec.methods - {"estimate_with_spread", *SCORING_METHODS}
        spec = replace(spec, outcome=Numbers, methods=methods, scores="")
    if kind not in (None, "regressor" if regresses else "classifier"):  # such as clusters
        spec = replace(spec, methods=spec.methods - {"predict", *SCORING_METHODS}, scores="")
    if not (spec.predicts or spec.has_metric):
        raise ValueError(
            f"{title} neither predicts an outcome nor transforms rows. Give a classifier, a "
            "regressor or a transformer."
        )
    return replace(spec, competes_alone=spec.predicts)
