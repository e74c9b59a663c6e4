"""Soft nearest neighbours: NCA as modernised by Ye and others (arXiv 2407.03257)."""

from typing import Any, ClassVar

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Spline
from simlab.learners import options
from simlab.learners.case_based import CaseBasedLearner
from simlab.learners.checks import prediction_notices
from simlab.learners.classifiers import LabelledScoreMixin
from simlab.learners.descent_classifier import DescentClassifier
from simlab.learners.neighbours.base import SoftNeighbourLearner
from simlab.learners.problem import Problem
from simlab.learners.spec import Spec
from simlab.objectives import NeighbourVote
from simlab.objectives.neighbour_vote import class_votes, vote_energies
from simlab.training.calibration import calibration_rows, probabilities

ROWS_TO_JUDGE = 200  # of a class, to see whether it is ever predicted


class SoftNN(LabelledScoreMixin, SoftNeighbourLearner, DescentClassifier):
    """Learn a metric under which a weighted vote of the training rows gives each row its class.

    A case at the learned distance d weighs in proportion to exp(−d) / d. Training raises the
    vote that each row's class gets from a sample of the other rows, so an epoch is linear in the
    rows. A prediction is a vote of all of them. It scales the features itself.

    Parameters
    ----------
    embedding : {"spline", "linear", "network"}, default="spline"
        A curve for each feature and then a matrix, a matrix alone, or a small network.
    epochs : int, default=25
    learning_rate : float, default=0.01
    learning_rate_decay : float, default=1.0
    batch_size : int or "auto", default="auto"
        ``"auto"`` is an eighth of the rows, but from 16 to 256.
    n_candidates : int, default=192
        The rows that vote in each update. They include the batch, whose rows never vote for
        themselves.
    weight_decay : float or "auto", default="auto"
        The strength of the regularisation, of which ``"auto"`` is 1. Noisy tables need more.
    diagonal, n_components, early_stopping, patience, validation_fraction, warm_start, curves
    n_jobs, device, random_state
        As for `XCoSiL`. The curves score at most 1,000 rows of each part against at most 2,000
        cases, and a training row is scored without its own vote.

    Attributes
    ----------
    embedding_ : Linear, Spline or Network
    references_, reference_labels_, reference_rows_ : ndarray
        The cases that vote: the labelled training rows, and their positions in X.
    classes_, history_, best_epoch_, probability_scale_, calibrated_on_, device_, notices_
        As for `XCoSiL`.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> learner = SoftNN(epochs=5, random_state=0).fit(X[:150], y[:150])
    >>> learner.score(X[150:], y[150:]), learner.case_weights(X[150:]).shape
    (1.0, (50, 150))
    """

    spec = Spec(
        "softnn",
        "SoftNN",
        "Learns a metric under which all the training rows vote, and the nearest count most.",
        options=options.SOFTNN,
        shown=2,
        grid={"weight_decay": [0.3, 3.0]},
        epochs="epochs",
        embedding=Spline,
        objective=NeighbourVote,
        keeps_every_row=True,
        competes_alone=True,
        resumable=True,
        batches_folds=True,
        takes_judgements=True,
        replays=True,
        needs_scaling=False,
        takes_class_weights=True,
    )

    saved_attributes: ClassVar[dict[str, str]] = (
        CaseBasedLearner.saved_attributes | DescentClassifier.saved_attributes
    )

    def votes(self, X: Any) -> np.ndarray:
        """`case_weights` summed by class, shape (n, K)."""
        return self._votes(self._new_rows(X))

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest vote; the first of them if several are equal."""
        energies = self._energies(self._new_rows(X))
        return self.outcome_.decide(energies)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The `votes`, which training has fitted as probabilities to rows that it left out in turn.

        If there were validation rows, the votes are raised to the power 1 / ``probability_scale_``,
        which is calibrated on those rows. That never changes their order.
        """
        energies = self._energies(self._new_rows(X))
        return probabilities(energies, self.probability_scale_)

    # Predicting

    def _votes(self, X: np.ndarray) -> np.ndarray:
        rows, cases = self._embedded(X)
        return class_votes(rows, cases, len(self.classes_), factors=self._factors(cases))

    def _energies(self, X: np.ndarray) -> np.ndarray:
        return vote_energies(self._votes(X))

    # Training

    def _trainer(self, problem: Problem, parts: dict[str, Cases], device: str, seed: int) -> Any:
        from simlab.training.torch_trainers import VoteTrainer

        self._scale, self.calibrated_on_ = 1.0, "training rows"
        if "validation" in parts:
            none_left_out = np.zeros(len(self.classes_), dtype=bool)
            self._scale = calibration_rows(parts["validation"], none_left_out, seed)
            self.calibrated_on_ = "validation rows"
        voters, threads = self._voters(problem, parts), self._threads()
        return VoteTrainer(voters, device, threads, problem.heartbeat, problem.class_weights)

    def _lost_in_the_end(self, trainer: Any) -> list[str]:
        """A class that is predicted at all is predicted for some of its own rows."""
        X, targets, _ = trainer.parts["train"]
        sizes = np.bincount(targets)
        judged = np.concatenate(
            [np.flatnonzero(targets == code)[:ROWS_TO_JUDGE] for code in range(len(sizes))]
        )
        predicted = np.bincount(self._votes(X[judged]).argmax(axis=1), minlength=len(sizes))
        return prediction_notices(
            self.classes_, predicted, sizes, "more epochs or less regularisation"
        )
