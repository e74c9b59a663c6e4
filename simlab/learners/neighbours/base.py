"""What SoftNN and its regressor share: the settings, the cases' weights and the cost."""

import math
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval, StrOptions
from simlab.datasets.cases import Cases
from simlab.learners.case_based import CaseBasedLearner
from simlab.learners.descent import DescentLearner
from simlab.learners.problem import Problem
from simlab.learners.sizes import Memory, Size
from simlab.learners.training_rows import divide_rows, guide_for
from simlab.objectives.kernels import choose_device_by_time
from simlab.objectives.neighbour_vote import weight_blocks
from simlab.training.averaging import A_STEP, automatic_batch
from simlab.training.trainer import Schedule

A_PAIR = 1.2e-8  # seconds to weigh one case for one row
A_PAIR_AXIS = 6e-11  # and for each axis of the learned space


class SoftNeighbourLearner(CaseBasedLearner, DescentLearner):
    """It keeps every labelled row, and weighs them by their learned distances to a new one."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DescentLearner._parameter_constraints,
        "batch_size": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "n_candidates": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(
        self,
        embedding: str = "spline",
        *,
        epochs: int = 25,
        learning_rate: float = 0.01,
        learning_rate_decay: float = 1.0,
        batch_size: int | str = "auto",
        n_candidates: int = 192,
        weight_decay: float | str = "auto",
        diagonal: bool = False,
        n_components: int | None = None,
        early_stopping: bool = False,
        patience: int = 10,
        validation_fraction: float = 0.15,
        warm_start: bool = False,
        curves: bool = True,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.embedding = embedding
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.learning_rate_decay = learning_rate_decay
        self.batch_size = batch_size
        self.n_candidates = n_candidates
        self.weight_decay = weight_decay
        self.diagonal = diagonal
        self.n_components = n_components
        self.early_stopping = early_stopping
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.curves = curves
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    def case_weights(self, X: Any) -> np.ndarray:
        """The weight of each of ``references_`` for each row, (n, m). A row's add up to 1."""
        rows, cases = self._embedded(self._new_rows(X))
        blocks = weight_blocks(rows, cases, factors=self._factors(cases))
        return np.vstack([weights for _, weights in blocks])

    @property
    def averages_weights(self) -> bool:
        return True

    def fit_seconds(self, size: Size) -> float:
        steps = self.epochs * math.ceil(
            size.labelled / automatic_batch(self.batch_size, size.labelled)
        )
        return steps * (A_STEP + self._step_seconds(size.labelled, size.features))

    def predict_seconds(self, size: Size, queries: int) -> float:
        axes = self._shape.outputs(size.features)
        return queries * size.labelled * (A_PAIR + axes * A_PAIR_AXIS)

    def fit_memory(self, size: Size) -> Memory:
        return self._averaged_memory(size)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._restore_averaged(state["state"])

    def _factors(self, cases: Cases) -> np.ndarray | None:
        """What each case's weight is multiplied by: its class's weight, if it has one."""
        return None if self._class_weights is None else self._class_weights[cases.targets]

    # Training

    def _trainer(self, problem: Problem, parts: dict[str, Cases], device: str, seed: int) -> Any:
        raise NotImplementedError

    def _voters(self, problem: Problem, parts: dict[str, Cases]) -> Any:
        from simlab.training.voters import Voters

        return Voters(parts, self._candidates(parts["train"].size), problem.groups)

    def _start(self, problem: Problem, fits: int) -> tuple[Any, list[str]]:
        earlier = self._state if problem.resuming else None
        seed = earlier.seed if earlier else problem.seed
        parts, _, notices = divide_rows(problem, seed, self.validation_share, self._feature_names())
        train = parts["train"]
        steps = self.epochs * math.ceil(train.size / automatic_batch(self.batch_size, train.size))
        seconds = self._step_seconds(*train.points.shape)
        device, reason = choose_device_by_time(self.device, fits * seconds, steps)
        trainer = self._trainer(problem, parts, device, seed)
        state = trainer.start(self._shape, seed, earlier, guide_for(problem, parts))

        if not problem.resuming:
            self._record_start(problem, trainer, state, notices)
        self.references_, self.reference_rows_ = train.points.copy(), train.ids
        self.reference_labels_ = self.outcome_.decode(train.targets)
        self.device_, self.device_reason_ = device, reason
        return trainer, notices

    def _schedule(self, trainer: Any) -> Schedule:
        return Schedule(
            rate=self._rate,
            batch_size=automatic_batch(self.batch_size, trainer.parts["train"].size),
            weight_decay=1.0 if self.weight_decay == "auto" else float(self.weight_decay),
            scored=self._scored(trainer),
        )

    def _candidates(self, rows: int) -> int:
        """The rows that vote in an update, which always include its batch."""
        return min(max(self.n_candidates, automatic_batch(self.batch_size, rows)), rows)

    def _step_seconds(self, rows: int, features: int) -> float:
        batch, candidates = (
            min(automatic_batch(self.batch_size, rows), rows),
            self._candidates(rows),
        )
        return self._shape.step_seconds(features, candidates, batch * candidates)
