"""What a learner is given, and what it reports after each epoch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.guidance import Guidance
from simlab.datasets.outcomes import Outcome
from simlab.datasets.scores import Score
from simlab.heartbeat import Heartbeat, carry_on
from simlab.training.lockstep import Lockstep


@dataclass(frozen=True, eq=False)
class Problem:
    """The checked input of one fit.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        Every row, labelled or not.
    targets : ndarray of shape (n,)
        Each row's encoded outcome. For classes, that is its place in ``classes_``, or −1.
        For grades it is the rank, or −1, and for a number the number, or NaN.
    outcome : Outcome
    picked : ndarray of shape (n,) or None
        The ``reference_mask``.
    held_out : dict of str to Cases
        The labelled "validation" and "test" rows, where they were given.
    seed : int
    resuming : bool
        Whether to carry on from the fitted state. It is only ever true for a resumable learner.
    heartbeat : Heartbeat
        To be called several times a second.
    step_done : callable or None
        For a solver that keeps its own loop, and so cannot yield: to be called after each step,
        with the fitted attributes set. It tells the callbacks, and returns whether to stop.
    lockstep : Lockstep or None
        The other fits that are stepped in turn with this one.
    class_weights : ndarray of shape (K,) or None
        How much a row of each class counts. The labelled rows' mean weight is 1.
    score : Score or None
        What early stopping and any choice follow, if not the learner's own loss.
    groups : ndarray of shape (n,) or None
        A code for each row, which the rows of one patient or speaker share.
    guidance : Guidance or None
        Judgements on the rows of X, and weights for its columns.
    """

    X: np.ndarray
    targets: np.ndarray
    outcome: Outcome
    picked: np.ndarray | None
    held_out: dict[str, Cases]
    seed: int
    resuming: bool = False
    heartbeat: Heartbeat = field(default_factory=lambda: carry_on)
    step_done: Callable[[], bool] | None = None
    lockstep: Lockstep | None = None
    class_weights: np.ndarray | None = None
    score: Score | None = None
    groups: np.ndarray | None = None
    guidance: Guidance | None = None

    @property
    def labelled(self) -> Cases:
        """The rows whose outcome is known, with their positions in X as ids."""
        rows, known = Cases.of_rows(self.X, self.targets), self.outcome.is_known(self.targets)
        return rows if known.all() else rows.take(known)


class Step(NamedTuple):
    """An epoch's loss, and the array being learned, whose changes the history records."""

    loss: float
    parameters: np.ndarray
