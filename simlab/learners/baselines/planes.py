"""scikit-learn's linear SVM and logistic regression, for labels with gaps and for saved files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from simlab.arguments import Interval
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, beat_during
from simlab.learners import options
from simlab.learners.base import Learner
from simlab.learners.classifiers import LabelledScoreMixin
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec, powers

MOST_STEPS = 5000

Planes = tuple[np.ndarray, np.ndarray]  # the coefficients, (p, d), and the intercepts, (p,)


def fit_logistic(
    solver: LogisticRegression,
    X: np.ndarray,
    codes: np.ndarray,
    heartbeat: Heartbeat,
    step_done: Callable[[Planes], None] | None = None,
) -> LogisticRegression:
    """Fit scikit-learn's logistic regression, with a heartbeat at each of its steps.

    ``step_done`` is shown the planes after each step, and may raise to end the fit, since
    scikit-learn's solver ignores a callback that asks it to.
    """
    callback = _Beats(heartbeat) if step_done is None else _Steps(heartbeat, step_done)
    return solver.set_callbacks(callback).fit(X, codes).set_callbacks()


class _Beats:
    """A heartbeat as one of scikit-learn's ``FitCallback``."""

    def __init__(self, heartbeat: Heartbeat) -> None:
        self.heartbeat = heartbeat

    def setup(self, estimator: Any, context: Any) -> None:
        """It needs nothing."""

    def teardown(self, estimator: Any, context: Any) -> None:
        """It holds nothing."""

    def on_fit_task_begin(self, estimator: Any, context: Any) -> None:
        self.heartbeat()

    def on_fit_task_end(self, estimator: Any, context: Any) -> bool:
        return False


class _Steps(_Beats):
    """It also asks for the fitted solver, which scikit-learn then copies at every step."""

    def __init__(self, heartbeat: Heartbeat, step_done: Callable[[Planes], None]) -> None:
        super().__init__(heartbeat)
        self.step_done = step_done

    def on_fit_task_end(
        self, estimator: Any, context: Any, *, fitted_estimator: Any = None
    ) -> bool:
        if fitted_estimator is not None and context.parent is not None:  # a step, not the fit
            self.step_done((fitted_estimator.coef_, fitted_estimator.intercept_))
        return False


class _Stopped(Exception):
    """A callback has asked for the fit to end."""


class _Linear(LabelledScoreMixin, Learner):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="neither")]
    }
    saved_attributes: ClassVar[dict[str, str]] = {"coef_": "pd", "intercept_": "p"}

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score or, with two classes, the second one's."""
        scores = self._new_rows(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of highest score."""
        winners = self._class_scores(X).argmax(axis=1)
        return self.classes_[winners]

    def _class_scores(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores

    def _solve(
        self, rows: Cases, heartbeat: Heartbeat, step_done: Callable[[Planes], None] | None
    ) -> Planes:
        raise NotImplementedError

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        # One scale for all features makes C mean the same in any unit, and keeps z-scores as they
        # are.
        centre, spread = problem.X.mean(axis=0), np.sqrt(problem.X.var(axis=0).mean()) or 1.0

        def keep(planes: Planes) -> None:
            self.coef_ = planes[0] / spread
            self.intercept_ = planes[1] - self.coef_ @ centre

        def step_done(planes: Planes) -> None:
            keep(planes)
            if problem.step_done and problem.step_done():
                raise _Stopped

        rows = problem.labelled.embedded(lambda X: (X - centre) / spread)
        with suppress(_Stopped):
            keep(self._solve(rows, problem.heartbeat, step_done if problem.step_done else None))
        yield None


class LinearSVM(_Linear):
    """scikit-learn's ``LinearSVC``, with L2 regularisation, on the labelled rows.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the regularisation, for rows brought to a mean variance of 1.

    Attributes
    ----------
    coef_ : ndarray of shape (K, d), or (1, d) for two classes
    intercept_ : ndarray

    Examples
    --------
    >>> LinearSVM().fit([[0.0], [1.0], [4.0]], ["low", None, "high"]).predict([[1.0]]).tolist()
    ['low']
    """

    spec = Spec(
        "svm",
        "Linear SVM",
        "Separates each class from the rest by a plane, with a wide margin.",
        options=(options.STRENGTH,),
        grid={"C": powers(-3, 3)},
        weighs="features",
        takes_class_weights=True,
    )

    def fit_seconds(self, size: Size) -> float:
        return size.separators * size.labelled * size.features * 3e-7

    def _solve(
        self, rows: Cases, heartbeat: Heartbeat, step_done: Callable[[Planes], None] | None
    ) -> Planes:
        solver = LinearSVC(C=self.C, dual=False, max_iter=MOST_STEPS)
        # liblinear would apply class weights to only one side of each class against the rest.
        weights = None if self._class_weights is None else self._class_weights[rows.targets]
        beat_during(lambda: solver.fit(*rows[:2], weights), heartbeat)  # it has no callback
        return solver.coef_, solver.intercept_


class Logistic(_Linear):
    """scikit-learn's ``LogisticRegression`` on the labelled rows. It is set up as `LinearSVM` is.

    Examples
    --------
    >>> Logistic().fit([[0.0], [4.0]], ["low", "high"]).predict_proba([[2.0]]).round(2).tolist()
    [[0.5, 0.5]]
    """

    spec = Spec(
        "logistic",
        "Logistic regression",
        "Weighs the features to give each class a probability. It is often hard to beat.",
        options=(options.STRENGTH,),
        grid={"C": powers(-3, 3)},
        weighs="features",
        takes_class_weights=True,
    )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, shape (n, K)."""
        return softmax(self._class_scores(X), axis=1)

    def fit_seconds(self, size: Size) -> float:
        return size.separators * size.labelled * size.features * 5e-8

    def _solve(
        self, rows: Cases, heartbeat: Heartbeat, step_done: Callable[[Planes], None] | None
    ) -> Planes:
        weights = None if self._class_weights is None else dict(enumerate(self._class_weights))
        solver = LogisticRegression(C=self.C, class_weight=weights, max_iter=MOST_STEPS)
        fit_logistic(solver, rows.points, rows.targets, heartbeat, step_done)
        return solver.coef_, solver.intercept_
