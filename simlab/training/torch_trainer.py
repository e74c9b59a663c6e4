"""Training any embedding in torch, one epoch at a time. Each objective has a subclass.

The rate is constant, and the result is a running average of the weights. Unlike a schedule that
decays, that gives a good model after any epoch, and does not depend on how many are to come.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives.kernels import mps
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.adam import Scales, adam_rates
from simlab.training.averaging import AveragedState, Shape
from simlab.training.fold import Course, Dropout, Fold, in_batches, steps_at_once
from simlab.training.guide import Guide
from simlab.training.knots import fit_basis
from simlab.training.orders import effective_rows, epoch_order, next_epochs_generator
from simlab.training.torch_batch import FoldBatch
from simlab.training.torch_embeddings import TorchEmbedding, torch_embedding
from simlab.training.torch_guide import GuidedBatch, TorchGuide
from simlab.training.trainer import Schedule, by_part

BETAS = 0.9, 0.99
RAMP_UP_UPDATES = 10  # over which the rate rises from 0
RECENCY = 6  # update t weighs about t⁶ in the average, so the last fifth count most


class TorchTrainer:
    """One fit's part in a `FoldBatch`, which a `Lockstep` runs. A subclass gives the loss's terms.

    Randomness comes from the seed and the epoch's number, never from torch's global generator.

    Parameters
    ----------
    parts : dict of str to Cases
        ``"train"``, and any others to be scored.
    device : str
        "cpu", "torch-cpu" or a GPU.
    row_weights : ndarray of shape (n,), optional
        An epoch draws each training row in proportion to its weight.
    """

    batches = True
    objective: Any
    n_classes = 0
    _spread: float  # of the embedded rows at the start
    _stretch = 1.0  # of the result's distances, beside those in training
    _embedding: TorchEmbedding
    _guide: TorchGuide | None

    def __init__(
        self,
        parts: dict[str, Cases],
        device: str,
        threads: int,
        heartbeat: Heartbeat,
        row_weights: np.ndarray | None = None,
    ) -> None:
        self.parts, self.device, self.heartbeat = parts, device, heartbeat
        self._row_weights, self._threads = row_weights, threads
        self._device = TorchDevice(device, torch.float32)

    def start(
        self, shape: Shape, seed: int, earlier: AveragedState | None, guide: Guide | None = None
    ) -> AveragedState:
        """Get ready, and give the state at epoch 0, or else check an ``earlier`` fit's."""
        train = self._in_classes(self.parts["train"])
        shape.check(train.points.shape[1])
        if earlier is not None and earlier.shape != shape:
            raise ValueError(
                "To resume with warm_start, n_components and diagonal must be as they were."
            )
        basis = earlier.basis if earlier else fit_basis(train, shape.kind != "linear", seed)
        self.heartbeat()
        self._embedding = torch_embedding(shape, basis, train, self._spread, seed)
        self._guide = None if guide is None else TorchGuide(guide, self._embedding, self._device)
        self._fixed, self._moving = map(basis.z_scores, self._fixed_and_moving(train.points[:0]))
        start = self._weighted(self._embedding.start, at_start=True)
        start = np.r_[start, self._moving.ravel()].astype(np.float32)
        if earlier is None:
            zeros = np.zeros_like(start)
            return AveragedState(shape, basis, np.stack([start, zeros, zeros, start]), seed)
        if earlier.weights.shape != (4, len(start)):
            raise ValueError(
                "To resume with warm_start, the last fit must have learned the same number of "
                "reference cases."
            )
        return earlier

    def result(self, state: AveragedState) -> tuple[Embedding, np.ndarray | None]:
        """A state's embedding, and its references if they are learned."""
        average, own = state.weights[3].astype(float), len(self._embedding.start)
        embedding = self._embedding.fitted(self._weighted(average[:own]), self._stretch)
        return embedding, self._references_at(average[own:])

    def evaluate(self, state: AveragedState, names: tuple[str, ...]) -> dict[str, Any]:
        """The scores of the named parts."""
        raise NotImplementedError

    # For a `Lockstep`

    def batch_key(self, schedule: Schedule) -> object:
        """On the CPU a fit goes alone, so that its result never depends on the other folds."""
        if self._goes_alone:
            return self
        embedding = self._embedding
        sizes = embedding.shape, embedding.basis.n_features, self.n_classes, len(self._moving)
        settings = self._psi(schedule), schedule.weight_decay > 0, self._at_once(schedule)
        return type(self), self.device, sizes, settings

    def new_batch(self, folds: Sequence[Fold], schedule: Schedule) -> FoldBatch:
        if self._guide is not None:
            return GuidedBatch(folds[0], self._device, self._at_once(schedule), self._guide)
        return FoldBatch(folds, self._device, self._at_once(schedule))

    def fold(self, schedule: Schedule) -> Fold:
        embedding, train = self._embedding, self.parts["train"]
        names = () if self._goes_alone else schedule.scored
        scored = np.vstack([train.points[:0], *(self.parts[name].points for name in names)])
        labels = [self._labels("train")[:0], *map(self._labels, names)]
        own, free = embedding.scales, np.ones(self._moving.size)
        return Fold(
            stacking=embedding.stacking,
            embedding=embedding,
            shapes=embedding.shapes,
            scales=Scales(*np.hstack([own, Scales(free, free, 0 * free, 0 * free)])),
            terms=self._terms(schedule),
            rows=embedding.basis.z_scores(train.points).astype(np.float32),
            targets=self._targets(),
            groups=self._groups(),
            fixed=self._fixed,
            moving=len(self._moving),
            scored=embedding.basis.z_scores(scored),
            labels=np.concatenate(labels),
            threads=self._threads,
            heartbeat=self.heartbeat,
        )

    def course(self, state: AveragedState, schedule: Schedule) -> Course:
        rng, n = next_epochs_generator(state.seed, state.epoch), self.parts["train"].size
        seed, dropout = int(rng.integers(2**62)), None
        if schedule.weight_decay:
            dropout = Dropout(seed, self._embedding.dropout_rates(schedule.weight_decay))
        rows, counts = self._steps(epoch_order(rng, n, self._row_weights), schedule.batch_size)
        updates = state.updates + np.arange(1, len(rows) + 1)
        rates = adam_rates(
            updates,
            schedule.rate * np.minimum(updates / RAMP_UP_UPDATES, 1),
            BETAS,
            strength=schedule.weight_decay * (n / effective_rows(n, self._row_weights)),
            averaging=(RECENCY + 1) / (RECENCY + updates),
        )
        return Course(state.weights, rows, counts, rates, dropout, state.seed, state.updates)

    def finish(
        self, state: AveragedState, schedule: Schedule, weights: np.ndarray, answers: np.ndarray
    ) -> tuple[AveragedState, dict[str, Any]]:
        """The state after an epoch that ended with these weights, and its scores."""
        if not (np.isfinite(weights).all() and np.abs(weights[0]).max() < 1e15):
            raise ValueError(
                f"Training diverged in epoch {state.epoch + 1}: the weights or their gradient "
                "overflowed. Lower the learning rate."
            )
        updates = state.updates + math.ceil(self.parts["train"].size / schedule.batch_size)
        state = replace(state, weights=weights, epoch=state.epoch + 1, updates=updates)
        if self._goes_alone:
            return state, self.evaluate(state, schedule.scored)
        by_name = by_part(answers, self.parts, schedule.scored)
        return state, {name: self._score(name, own) for name, own in by_name.items()}

    # For a subclass

    def _psi(self, schedule: Schedule) -> Any:
        """The form of the loss in an epoch, if it has several."""
        return None

    def _terms(self, schedule: Schedule) -> Any:
        """The fold's terms in its `StackedLoss`."""
        raise NotImplementedError

    def _targets(self) -> np.ndarray:
        """Those of the training rows, as the loss takes them."""
        return self.parts["train"].targets

    def _labels(self, name: str) -> np.ndarray:
        """What the loss needs of a part's rows to give its answers."""
        return np.zeros(self.parts[name].size)

    def _score(self, name: str, answers: np.ndarray) -> Any:
        """A part's score, from the loss's answers."""
        raise NotImplementedError

    def _steps(self, order: np.ndarray, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        """A `Course`'s rows and counts."""
        return in_batches(order, batch_size)

    def _rows_a_step(self, batch_size: int) -> int:
        return min(batch_size, self.parts["train"].size)

    def _groups(self) -> np.ndarray | None:
        return None

    def _in_classes(self, train: Cases) -> Cases:
        """The training rows with classes as targets, which place the knots and the first axes."""
        return train

    def _fixed_and_moving(self, no_points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The references that stay, and those that are learned."""
        return no_points, no_points

    def _references_at(self, coordinates: np.ndarray) -> np.ndarray | None:
        return None

    @property
    def _goes_alone(self) -> bool:
        """Then it is also scored as a fitted learner would be, by `evaluate`."""
        return self.device == "cpu" or self._guide is not None

    def _at_once(self, schedule: Schedule) -> int:
        points = self._rows_a_step(schedule.batch_size) + len(self._fixed) + len(self._moving)
        embedding = self._embedding
        return steps_at_once(
            points * embedding.shape.step_inputs(self._fixed.shape[1]), self.device
        )

    def _weighted(self, weights: np.ndarray, at_start: bool = False) -> np.ndarray:
        """The embedding's weights, under those that were stated for the columns."""
        if self._guide is None:
            return weights
        with mps.exclusive(self.device):
            return weights * self._guide.factors(self._device.put(weights), at_start)
