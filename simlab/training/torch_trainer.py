"""Training any embedding in torch, one epoch at a time. Each objective has a subclass.

The rate is constant, and the result is a running average of the weights. Unlike a schedule that
decays, that gives a good model after any epoch, and does not depend on how many are to come.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives.kernels import mps
from simlab.training.averaging import AveragedState, Shape
from simlab.training.guide import Guide
from simlab.training.knots import fit_basis
from simlab.training.orders import effective_rows, epoch_order
from simlab.training.torch_embeddings import TorchEmbedding, torch_embedding
from simlab.training.torch_guide import TorchGuide
from simlab.training.trainer import Schedule

BETAS = 0.9, 0.99
RAMP_UP_UPDATES = 10  # over which the rate rises from 0
RECENCY = 6  # update t weighs about t⁶ in the average, so the last fifth count most


class TorchTrainer:
    """Adam on one vector that holds all the weights. A subclass gives the loss of an update.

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

    batches = False  # it takes its epochs alone, and not along with other folds
    objective: Any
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
        self._row_weights = row_weights
        self._device, self._threads = torch.device(device.removeprefix("torch-")), threads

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
        with self._computing():
            self._embedding = torch_embedding(shape, basis, train, self._spread, seed, self._device)
            self._rows = self._embedding.put(basis.z_scores(train.points))
            self._targets = self._put_targets(self.parts["train"].targets)
            self._guide = None if guide is None else TorchGuide(guide, self._embedding)
            start = self._weighted(self._embedding.start, at_start=True)
            start = np.r_[start, self._prepare_references()].astype(np.float32)
            units = self._embedding.units
            self._units = self._embedding.put(np.r_[units, np.ones(len(start) - len(units))])
        if earlier is None:
            zeros = np.zeros_like(start)
            return AveragedState(shape, basis, np.stack([start, zeros, zeros, start]), seed)
        if earlier.weights.shape != (4, len(start)):
            raise ValueError(
                "To resume with warm_start, the last fit must have learned as many references."
            )
        return earlier

    def run_epoch(self, state: AveragedState, schedule: Schedule) -> AveragedState:
        """One pass over the training rows. The device is waited for only at its end."""
        rng = np.random.default_rng([state.seed, state.epoch + 1])
        own, updates = len(self._embedding.start), state.updates
        n = len(self._rows)
        strength = schedule.weight_decay * (n / effective_rows(n, self._row_weights))
        with self._computing():
            noise = torch.Generator(self._device).manual_seed(int(rng.integers(2**62)))
            order = torch.tensor(epoch_order(rng, n, self._row_weights), device=self._device)
            stack = torch.tensor(state.weights, device=self._device)
            weights, mean, square, average = stack.unbind()
            count, learned = torch.tensor(float(updates), device=self._device), weights.detach()
            learned.requires_grad_()
            for loss in self._losses(learned, order, schedule, noise):
                updates += 1
                rate = schedule.rate * min(updates / RAMP_UP_UPDATES, 1)
                terms = [loss]
                if self._guide is not None:
                    terms += self._guide.terms(learned[:own], state.seed, updates)
                (gradient,) = torch.autograd.grad(terms, learned)
                with torch.no_grad():
                    self._embedding.regularise(weights[:own], gradient[:own], strength)
                    weights.addcmul_(_adam_step(gradient, mean, square, count, rate), self._units)
                    if self._guide is not None:
                        self._guide.hold(weights[:own])
                    average.lerp_(weights, (RECENCY + 1) / (RECENCY + updates))
                with mps.released():
                    self.heartbeat()
            result = stack.numpy(force=True)
        if not (np.isfinite(result).all() and np.abs(result[0]).max() < 1e15):
            raise ValueError(
                f"Training diverged in epoch {state.epoch + 1}: the weights or their gradient "
                "overflowed. Lower the learning rate."
            )
        return replace(state, weights=result, epoch=state.epoch + 1, updates=updates)

    def result(self, state: AveragedState) -> tuple[Embedding, np.ndarray | None]:
        """A state's embedding, and its references if they are learned."""
        average, own = state.weights[3].astype(float), len(self._embedding.start)
        embedding = self._embedding.fitted(self._weighted(average[:own]), self._stretch)
        return embedding, self._references_at(average[own:])

    def _weighted(self, weights: np.ndarray, at_start: bool = False) -> np.ndarray:
        """The embedding's weights, under those that were stated for the columns."""
        if self._guide is None:
            return weights
        with mps.exclusive(self.device):
            return weights * self._guide.factors(self._embedding.put(weights), at_start)

    def _losses(
        self, weights: Tensor, order: Tensor, schedule: Schedule, noise: torch.Generator
    ) -> Iterator[Tensor]:
        """The loss of each update in turn, under the weights as they then stand."""
        raise NotImplementedError

    def _in_classes(self, train: Cases) -> Cases:
        """The training rows with classes as targets, which place the knots and the first axes."""
        return train

    def _put_targets(self, targets: np.ndarray) -> Tensor:
        return torch.tensor(targets, device=self._device)

    def _prepare_references(self) -> np.ndarray:
        """Move any references to the device, and give the coordinates that are to be learned."""
        return np.empty(0)

    def _references_at(self, coordinates: np.ndarray) -> np.ndarray | None:
        return None

    @contextmanager
    def _computing(self) -> Iterator[None]:
        """Use the threads that were asked for, whatever the caller has set for torch."""
        before = torch.get_num_threads()
        torch.set_num_threads(self._threads)
        try:
            with mps.exclusive(self.device), torch.inference_mode(False), torch.enable_grad():
                yield
        finally:
            torch.set_num_threads(before)


def _adam_step(
    gradient: Tensor, mean: Tensor, square: Tensor, count: Tensor, rate: float
) -> Tensor:
    """Update Adam's moments and its count in place, and give its change to the weights."""
    step = torch.zeros_like(gradient)
    # The functional form takes the moments as they were saved, and starts seconds sooner.
    adam(
        [step],
        [gradient],
        [mean],
        [square],
        [],
        [count],
        fused=True,
        amsgrad=False,
        beta1=BETAS[0],
        beta2=BETAS[1],
        lr=rate,
        weight_decay=0.0,
        eps=1e-8,
        maximize=False,
    )
    return step
