"""Training a matrix under the class energy on a torch device, along with other folds."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from simlab.datasets.cases import Cases
from simlab.objectives import ClassEnergy
from simlab.objectives.kernels import Kernel
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.adam import Scales, adam_rates
from simlab.objectives.operations.energy import ReferenceClasses
from simlab.training.compiled_adam import BETA1, BETA2
from simlab.training.fold import Course, Fold, in_batches, steps_at_once
from simlab.training.orders import epoch_order, next_epochs_generator
from simlab.training.stacked_embeddings import StackedEmbedding
from simlab.training.stacked_losses import EnergyTerms
from simlab.training.torch_batch import FoldBatch
from simlab.training.trainer import Epoch, Schedule, State, Trainer, by_part


class MatrixTrainer(Trainer):
    """A `Trainer` whose epochs a `Lockstep` runs in a `FoldBatch`. It takes the CPU's steps.

    ``references`` are the kernel's, and ``shape`` is that of L.
    """

    batches = True

    def __init__(
        self,
        kernel: Kernel,
        parts: dict[str, Cases],
        objective: ClassEnergy,
        point_scale: np.ndarray | None,
        class_weights: np.ndarray | None,
        references: Cases,
        shape: tuple[int, ...],
    ) -> None:
        super().__init__(kernel, parts, objective, point_scale, class_weights)
        self._on_host, self._references, self._shape = parts, references, shape

    def batch_key(self, schedule: Schedule) -> object:
        sizes = self._shape, self.n_classes, len(self.point_scale)
        return type(self), self.device, sizes, self.objective_for(schedule).psi

    def new_batch(self, folds: Sequence[Fold], schedule: Schedule) -> FoldBatch:
        rows = min(schedule.batch_size, len(folds[0].rows))
        at_once = steps_at_once(rows * self._shape[0], self.device)
        return FoldBatch(folds, TorchDevice(self.device), at_once)

    def fold(self, schedule: Schedule) -> Fold:
        parts, centre, objective = self._on_host, self.kernel.centre, self.objective_for(schedule)
        (X, targets, _), moving = parts["train"], len(self.point_scale)
        scored = np.vstack([X[:0], *(parts[name].points for name in schedule.scored)])
        units = np.r_[schedule.step_scale(self._shape).ravel(), self.point_scale.ravel()]
        decays = np.r_[np.ones(self._shape).ravel(), np.zeros(self.point_scale.size)]
        classes = ReferenceClasses(self._references.targets, objective.temperature)
        return Fold(
            stacking=StackedEmbedding,
            embedding=None,
            shapes=[self._shape],
            scales=Scales(gain=units, unit=units, pull=decays, anchor=np.zeros(len(units))),
            terms=EnergyTerms(classes, objective.psi),
            rows=X - centre,
            targets=targets,
            groups=None,
            fixed=X[:0] if moving else self._references.points - centre,
            moving=moving,
            scored=scored - centre,
            labels=np.zeros(len(scored)),
            threads=1,
            heartbeat=self.kernel.heartbeat,
        )

    def course(self, state: State, schedule: Schedule) -> Course:
        matrix = np.array([state.L, state.mean, state.square]).reshape(3, -1)
        weights = np.hstack([matrix, self.centred_points(state).reshape(3, -1)])
        n = len(self._on_host["train"].targets)
        if self.class_weights is None:
            rows, counts = _shuffled_batches(state.seed, state.epoch, n, schedule.batch_size)
        else:
            rows, counts = in_batches(self.order(state), schedule.batch_size)
        rates = _rates(state.updates, len(rows), schedule.rate, schedule.weight_decay)
        return Course(weights[[0, 1, 2, 0]], rows, counts, rates, None, state.seed, state.updates)

    def finish(
        self, state: State, schedule: Schedule, weights: np.ndarray, energies: np.ndarray
    ) -> Epoch:
        matrix, points = np.split(weights[:3].astype(float), [state.L.size], axis=1)
        matrix, points = matrix.reshape(3, *self._shape), points.reshape(state.points.shape).copy()
        state = self.next_state(state, schedule, matrix, points)
        return state, self._tallies(by_part(energies, self.parts, schedule.scored))


# An epoch of a small table takes a GPU a few milliseconds, so folds of one size share these.


@lru_cache(maxsize=2)
def _shuffled_batches(seed: int, epoch: int, n: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    return in_batches(epoch_order(next_epochs_generator(seed, epoch), n), size)


@lru_cache(maxsize=2)
def _rates(done: int, steps: int, rate: float, decay: float) -> np.ndarray:
    """With an averaging of 1, the average that is scored is the last value."""
    return adam_rates(done + np.arange(1, steps + 1), rate, (BETA1, BETA2), decay, averaging=1.0)
