"""What the learners that descend a loss in epochs share: scoring, stopping and resuming."""

from collections.abc import Iterator
from dataclasses import asdict
from numbers import Integral, Real
from typing import Any, ClassVar

from joblib import effective_n_jobs

from simlab.arguments import Interval, StrOptions
from simlab.datasets.scores import Score
from simlab.embeddings import EMBEDDINGS, Basis, Embedding
from simlab.learners.checks import check_shapes
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec
from simlab.objectives.kernels import fast_paths
from simlab.phrases import said_once
from simlab.training.averaging import AveragedState, Shape
from simlab.training.history import History
from simlab.training.lockstep import Lockstep
from simlab.training.trainer import Schedule

#: Each part that is scored, with what its curves call it. The training rows' loss is "loss".
PARTS = {"curve": "train", "validation": "validation", "test": "test"}


class DescentLearner(MetricLearner):
    """Hands a trainer one epoch after another, and keeps the last result or the best.

    A subclass starts the trainer, and turns its scores into points on the curves.
    """

    embedding: str
    epochs: int
    learning_rate: float
    learning_rate_decay: float
    diagonal: bool
    n_components: int | None
    early_stopping: bool
    patience: int
    validation_fraction: float
    warm_start: bool
    curves: bool
    n_jobs: int | None
    device: str

    best_epoch_: int
    _embedding: Embedding
    _state: Any  # all that the next epoch depends on

    saved_attributes: ClassVar[dict[str, str]] = dict.fromkeys(
        ("best_epoch_", "device_", "device_reason_"), ""
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "embedding": [StrOptions(set(EMBEDDINGS))],
        "epochs": [Interval(Integral, 0, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "learning_rate_decay": [Interval(Real, 0, 1, closed="right")],
        "weight_decay": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left")],
        "diagonal": ["boolean"],
        "n_components": [None, Interval(Integral, 1, None, closed="left")],
        "curves": ["boolean"],
        "n_jobs": [
            None,
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
        ],
        "early_stopping": ["boolean"],
        "patience": [Interval(Integral, 1, None, closed="left")],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "warm_start": ["boolean"],
        "device": [str],
        "random_state": ["random_state"],
    }

    @property
    def finished_(self) -> bool:
        """Whether all the epochs are done, or early stopping has ended the fit."""
        done = self.history_.last_epoch
        waited = done - max(self.best_epoch_, self._patient_epochs)
        return done >= self.epochs or (self.early_stopping and waited >= self.patience)

    @property
    def kept_epoch(self) -> int:
        return self.best_epoch_

    @property
    def starts_warm(self) -> bool:
        return bool(self.warm_start)

    @property
    def validation_share(self) -> float:
        return self.validation_fraction if self.early_stopping else 0.0

    @property
    def step_decay(self) -> float:
        return self.learning_rate_decay

    def state(self) -> dict[str, Any]:
        if type(self._embedding) is not self.spec.embedding:
            raise ValueError(
                f"This {self.spec.title} was not fitted with embedding={self.embedding!r}. Fit it "
                "again before saving it."
            )
        return super().state() | {"state": asdict(self._state)}

    # For a subclass

    def _start(self, problem: Problem, fits: int) -> tuple[Any, list[str]]:
        """Become fitted, at epoch 0 or where the last fit stopped. Give a trainer and notices."""
        raise NotImplementedError

    def _schedule(self, trainer: Any) -> Schedule:
        """The settings of the next epoch."""
        raise NotImplementedError

    def _curves(
        self, problem: Problem, trainer: Any, state: Any, scores: dict[str, Any]
    ) -> dict[str, float]:
        """An epoch's point on each curve, from the trainer's scores of each part."""
        raise NotImplementedError

    def _notices_so_far(self, trainer: Any, scores: dict[str, Any]) -> list[str]:
        """What an epoch's scores give cause to warn of."""
        return []

    def _conclude(self, trainer: Any, notices: list[str]) -> None:
        """Called once the fit has ended."""

    @property
    def _patient_epochs(self) -> int:
        """The first epochs, which do not count towards early stopping's patience."""
        return 0

    def _own_spec(self, declared: Spec) -> Spec:
        if not isinstance(self.embedding, str) or self.embedding not in EMBEDDINGS:
            return declared  # `fit` will refuse it
        return declared.varied(embedding=EMBEDDINGS[self.embedding])

    def _threads(self) -> int:
        return 1 if self.n_jobs is None else effective_n_jobs(self.n_jobs)

    def _scored(self, trainer: Any) -> tuple[str, ...]:
        if self.curves:
            return tuple(name for name in PARTS if name in trainer.parts)
        return ("validation",) if self.early_stopping else ()

    @property
    def _rate(self) -> float:
        """The learning rate of the next epoch."""
        return float(self.learning_rate * self.learning_rate_decay**self._state.epoch)

    # For a subclass that trains in torch

    @property
    def _shape(self) -> Shape:
        return Shape(self.embedding, self.n_components, bool(self.diagonal))

    def _restore_averaged(self, saved: dict[str, Any]) -> None:
        parts: dict[str, Any] = {"basis": Basis(**saved["basis"]), "shape": Shape(*saved["shape"])}
        self._state = AveragedState(**saved | parts)
        last = self.history_.matrices[self._state.epoch]
        check_shapes([(last.ravel(), "p"), (self._embedding.parameters.ravel(), "p")])

    def _averaged_memory(self, size: Size) -> Memory:
        table, weights = size.rows * size.features, self._shape.weights(size.features)
        embedded = size.labelled * self._shape.outputs(size.features)
        blocks = min(16 * size.rows * size.labelled, 2**23)  # of distances, with their copies
        return Memory().plus(
            held=4 * table + 6 * weights, passing=6 * table + 2 * embedded + blocks, epoch=weights
        )

    # Training

    def _epochs(self, problem: Problem) -> Iterator[int]:
        if problem.resuming and type(self._embedding) is not self.spec.embedding:
            raise ValueError("To resume with warm_start, the embedding must be as it was.")
        lockstep = problem.lockstep or Lockstep()
        fits = 1 if problem.guidance else lockstep.size  # a guided fit shares no batch
        trainer, notices = self._start(problem, fits)
        if self.finished_:
            self._conclude(trainer, notices)
        lockstep.join(
            trainer, lambda: None if self.finished_ else (self._state, self._schedule(trainer))
        )
        try:
            yield self._state.epoch
            while not self.finished_:
                state, scores = lockstep.next_epoch(trainer, self._state, self._schedule(trainer))
                self._record(problem, trainer, state, scores, self.history_, notices)
                if self.finished_:
                    self._conclude(trainer, notices)
                if faults := fast_paths.notices(trainer.device):
                    self.notices_ = said_once([*self.notices_, *faults])
                yield state.epoch
        finally:
            lockstep.leave(trainer)

    def _epochs_left(self) -> int:
        return 0 if self.finished_ else self.epochs - self.history_.last_epoch

    def _record_start(self, problem: Problem, trainer: Any, state: Any, notices: list[str]) -> None:
        scores = trainer.evaluate(state, self._scored(trainer))
        self._record(problem, trainer, state, scores, History(), notices)

    def _record(
        self,
        problem: Problem,
        trainer: Any,
        state: Any,
        scores: dict[str, Any],
        history: History,
        notices: list[str],
    ) -> None:
        """Make a scored epoch the fitted state. Until then, an interruption changes nothing."""
        curves = self._curves(problem, trainer, state, scores)
        embedding, points = trainer.result(state)
        self.history_, self._state = history.extended(embedding.parameters, curves, points), state
        if self.early_stopping and state.epoch and not self._has_improved(problem.score):
            return
        self.best_epoch_, self._embedding = state.epoch, embedding
        self.notices_ = notices + self._notices_so_far(trainer, scores)
        if points is not None and state.epoch:
            self.references_ = points

    def _has_improved(self, score: Score | None) -> bool:
        """Whether the last epoch beats the best so far: by the score, and if that ties by loss."""
        curves = self.history_.curves
        if score is not None:
            values = curves[f"validation_{score.name}"]
            gain = values[-1] - values[self.best_epoch_]
            if abs(gain) > 1e-12:  # which is false of NaN, when the rows cannot have this score
                return (gain > 0) == score.higher_is_better
        return not curves["validation_loss"][-1] >= curves["validation_loss"][self.best_epoch_]


def loss_curve(part: str) -> str:
    """The name of the curve of a part's loss."""
    return "loss" if part == "curve" else f"{part}_loss"
