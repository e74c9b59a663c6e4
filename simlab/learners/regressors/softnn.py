"""Soft nearest neighbours for a number or for grades."""

from typing import Any, ClassVar

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import Numbers
from simlab.embeddings import Spline
from simlab.learners import options
from simlab.learners.case_based import CaseBasedLearner
from simlab.learners.descent import DescentLearner
from simlab.learners.neighbours.base import SoftNeighbourLearner
from simlab.learners.problem import Problem
from simlab.learners.regressors.base import DescentRegressor
from simlab.learners.spec import Spec
from simlab.objectives import NeighbourMean
from simlab.objectives.neighbour_mean import neighbour_moments


class SoftNNRegressor(DescentRegressor, SoftNeighbourLearner):
    """Learn a metric under which a weighted mean of the training rows gives each row its outcome.

    The weights and the parameters are `SoftNN`'s. Training lowers the squared error of each row's
    estimate from a sample of the other rows. An estimate is a mean of real outcomes, so it never
    lies outside their range.

    Attributes
    ----------
    embedding_ : Linear, Spline or Network
    references_, reference_labels_, reference_rows_ : ndarray
        The cases: the training rows that have an outcome, and their positions in X.
    history_ : History
        Its loss is the squared error as a share of the training outcomes' variance.
    best_epoch_, device_, notices_
        As for `XCoSiL`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, size=(300, 3))
    >>> r = X[:, 0] ** 2
    >>> learner = SoftNNRegressor(epochs=10, random_state=0).fit(X[:200], r[:200])
    >>> learner.score(X[200:], r[200:]) > 0.95, learner.case_weights(X[200:]).shape
    (True, (100, 200))
    """

    spec = Spec(
        "softnn-regressor",
        "SoftNN",
        "Learns a metric under which an estimate is the mean outcome of all the training rows, and "
        "the nearest count most.",
        options=options.SOFTNN,
        shown=2,
        grid={"weight_decay": [0.3, 3.0]},
        epochs="epochs",
        outcome=Numbers,
        embedding=Spline,
        objective=NeighbourMean,
        keeps_every_row=True,
        competes_alone=True,
        resumable=True,
        batches_folds=True,
        takes_judgements=True,
        replays=True,
        needs_scaling=False,
    )

    saved_attributes: ClassVar[dict[str, str]] = (
        CaseBasedLearner.saved_attributes | DescentLearner.saved_attributes
    )

    def _moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return neighbour_moments(*self._embedded(X))

    def _trainer(self, problem: Problem, parts: dict[str, Cases], device: str, seed: int) -> Any:
        from simlab.training.number_trainers import MeanTrainer

        return MeanTrainer(self._voters(problem, parts), device, self._threads(), problem.heartbeat)
