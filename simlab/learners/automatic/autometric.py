"""The `AutoMetric` estimator."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from simlab.datasets.scores import Answers
from simlab.embeddings import Embedding
from simlab.learners import options
from simlab.learners.automatic import choice
from simlab.learners.automatic.candidates import CANDIDATES
from simlab.learners.automatic.chooser import Chooser
from simlab.learners.classifiers import LabelledScoreMixin
from simlab.learners.problem import Problem
from simlab.learners.spec import Spec


class AutoMetric(LabelledScoreMixin, Chooser):
    """Try simlab's metric learners by validation inside the training rows, and train the best.

    Of the candidates whose loss is within noise of the lowest, it takes the most readable. The
    result is that one learner, trained on all the rows. It wants scaled rows, as `Model` gives.
    If `fit` is given a ``scoring`` other than accuracy, that takes the place of the loss.

    Parameters
    ----------
    time_budget : float or None, default=120
        Seconds. Candidates that do not fit in 60% of it are left out, and the winner stops at the
        last epoch that fits in the rest. It is warned of either. The first candidate and one epoch
        are done on any budget. A seed repeats a fit only if the budget cuts nothing.
    epochs : int, default=50
        The most that the winner trains for.
    early_stopping, patience, validation_fraction, curves, n_jobs, device, random_state
        As for `XCoSiL`. The first four apply to the winner.

    Attributes
    ----------
    best_ : XCoSiL or SoftNN
        The fitted winner, to which predictions, ``embedding_`` and ``history_`` belong.
    scores_ : DataFrame
        By candidate, most readable first: its validation ``accuracy``, its ``loss`` (half the Brier
        score), any ``scoring``, its ``seconds``, and whether it was ``chosen``. The best of several
        figures is a little optimistic, so measure the result on other rows.
    choice_reason_ : str
    cut_short_ : bool
        Whether the time budget left out a candidate, or some of the winner's epochs.
    choosing_ : bool
        Whether candidates are still being tried. Meanwhile ``best_`` is the leader, as fitted on a
        part of the rows, and ``history_`` is empty.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(120, noise=0.05, factor=0.5, random_state=0)
    >>> learner = AutoMetric(random_state=0).fit(X[:90], y[:90])
    >>> learner.best_.spec.title, learner.score(X[90:], y[90:])
    ('SoftNN', 1.0)
    """

    spec = Spec(
        "auto",
        "AutoMetric",
        "Tries several metric learners on the training rows, and keeps the most accurate, or one "
        "that does as well and is easier to interpret.",
        options=options.AUTOMETRIC,
        epochs="epochs",
        settles=True,
        embedding=Embedding,
        scores="probability",
        competes_alone=True,
        resumable=True,
        takes_judgements=True,
        chooses=True,
        replays=True,
        takes_class_weights=True,
    )
    _candidates = CANDIDATES

    def predict(self, X: Any) -> np.ndarray:
        """The winner's class for each row."""
        return self._ask("predict", X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The winner's probability for each of ``classes_``, shape (n, K)."""
        return self._ask("predict_proba", X)

    @available_if(lambda learner: "energy" in learner.best_.spec.methods)
    def energy(self, X: Any) -> np.ndarray:
        """The winner's energies, if it is XCoSiL."""
        return self._ask("energy", X)

    def _outputs(self, fitted: Any, X: Any) -> np.ndarray:
        return fitted.predict_proba(X)

    def _judge(
        self, problem: Problem, targets: np.ndarray, outputs: np.ndarray
    ) -> tuple[Answers, np.ndarray]:
        losses = choice.brier_losses(outputs, targets)
        if problem.class_weights is not None:
            losses = losses * problem.class_weights[targets]
        return Answers(targets, outputs.argmax(axis=1), outputs), losses
