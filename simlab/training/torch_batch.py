"""Training in torch, where any number of folds take each step as one batch.

Stacked along a first axis, F, the folds and their heads share each of a step's few operations.
Every step has the same shapes and reads nothing back, so CUDA can replay it as a graph. Nothing
waits for the device until an epoch's results come back, in one piece.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from simlab.embeddings.basis import flatten, unflatten
from simlab.objectives.kernels import mps
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.adam import ADAM
from simlab.objectives.operations.pairs import squared_distances
from simlab.training.fold import Course, Fold
from simlab.training.graphs import Inputs, Steps
from simlab.training.stacked_embeddings import StackedEmbedding
from simlab.training.stacked_losses import StackedLoss, stacked_loss
from simlab.training.step_inputs import StepInputs


class FoldBatch:
    """Folds with equal features, classes and moving references. All else may differ.

    Parameters
    ----------
    folds : list of Fold
    device : TorchDevice
    at_once : int
        How many steps have their inputs prepared together.
    """

    def __init__(self, folds: Sequence[Fold], device: TorchDevice, at_once: int) -> None:
        self.size, self._device, self._threads = len(folds), device, folds[0].threads
        self._heartbeats = list(dict.fromkeys(fold.heartbeat for fold in folds))
        self._terms, self._has_moving = [fold.terms for fold in folds], folds[0].moving > 0
        self._scored_sizes = [len(fold.scored) for fold in folds]
        self._loss: StackedLoss | None = None
        with self._computing():
            self._embedding: StackedEmbedding = folds[0].stacking(
                [fold.embedding for fold in folds], device
            )
            self._inputs = StepInputs(folds, self._embedding, device, at_once)
            self._lay_out(folds)
            self._scales = device.put(self._arranged([np.array(fold.scales) for fold in folds]))
            self._state = torch.empty_like(self._scales)
            fixed = device.stack([fold.fixed for fold in folds], at_end=True)
            self._fixed = self._embedding.inputs(fixed) if fixed.numel() else fixed
            self._n_references = fixed.shape[1] + folds[0].moving
            self._scored = device.stack([fold.scored for fold in folds])
            self._labels = device.stack([fold.labels for fold in folds])
            self._adam, self._steps = ADAM.on(device), Steps(self._state, device)

    def run_epoch(self, courses: Sequence[Course]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold's weights after its course, and the loss's answers for its scored rows.

        The batch keeps nothing from an epoch, so one can be abandoned at any heartbeat.
        """
        with self._computing():
            cases = self._n_references or max(course.rows.shape[1] for course in courses)
            state, answers = self._device.retrying(
                lambda: self._epoch(courses, cases), self.size * cases
            )
        return [
            (np.take(state[:, fold], places, axis=1), answers[fold, :size].astype(float))
            for fold, (places, size) in enumerate(
                zip(self._places, self._scored_sizes, strict=True)
            )
        ]

    def _epoch(self, courses: Sequence[Course], cases: int) -> list[np.ndarray]:
        device = self._device
        if self._loss is None:
            self._loss = stacked_loss(self._terms, cases, device)
        try:
            self._state.copy_(device.put(self._arranged([course.weights for course in courses])))
            self._descend(courses)
            answers = self._answers(self._loss)
        except torch.OutOfMemoryError:  # the next try has smaller blocks, and so needs a new graph
            self._steps = Steps(self._state, device)
            self._inputs.at_once = max(self._inputs.at_once // 4, 1)
            raise
        device.wait(self._beat)
        return device.get(self._state, answers)

    def _descend(self, courses: Sequence[Course]) -> None:
        for inputs in self._inputs.of(courses):
            self._steps.take(self._step, inputs, self._beat)

    # One step

    def _step(self, inputs: Inputs) -> None:
        self._adam(self._state, self._gradient(inputs), self._scales, inputs["rates"])

    def _gradient(self, inputs: Inputs) -> Tensor:
        """Of each fold's loss in its weights, (F, w)."""
        assert self._loss is not None
        arrays = [array.detach().requires_grad_() for array in self._arrays(self._state[0])]
        values = _joined([inputs["values"], *self._reference_inputs(arrays)])
        points = self._embed(arrays, values, inputs.get("mask"))
        slopes = self._loss.gradient(points.detach(), inputs)
        return _joined([each.flatten(1) for each in torch.autograd.grad(points, arrays, slopes)])

    def _embed(self, arrays: list[Tensor], values: Tensor, mask: Tensor | None = None) -> Tensor:
        return self._embedding(arrays[:-1] if self._has_moving else arrays, values, mask)

    def _reference_inputs(self, arrays: list[Tensor]) -> list[Tensor]:
        if self._has_moving:
            return [self._fixed, self._embedding.inputs(arrays[-1])]
        return [self._fixed]

    # Scoring

    def _answers(self, loss: StackedLoss) -> Tensor:
        """Under the averaged weights. The squared distance is the mean of the heads'."""
        device, arrays = self._device, self._arrays(self._state[3])
        if not self._scored.numel():
            return self._state.new_empty(self.size, 0, 0)

        def embedded(values: Tensor) -> Tensor:
            points = self._embed(arrays, values).to(device.widest)
            return points.flatten(1, 2).unsqueeze(1) / math.sqrt(points.shape[1])

        if loss.cases is None:
            values = _joined(self._reference_inputs(arrays))
        else:
            values = self._embedding.inputs(loss.cases)
        cases = embedded(values)
        widest_row = max(*cases.shape[2:], values.shape[2])
        size, answers = max(device.cells // (self.size * widest_row), 1), []
        for rows, labels in zip(
            self._scored.split(size, 1), self._labels.split(size, 1), strict=True
        ):
            D = squared_distances(embedded(self._embedding.inputs(rows)), cases)
            answers.append(loss.answers(D, labels).to(device.dtype))
            self._beat()
        return _joined(answers)

    # The weights' layout

    def _lay_out(self, folds: Sequence[Fold]) -> None:
        """Find where each fold's weights lie in the stack, by arranging their numbers."""
        self._sources, self._places = [], []
        for index, fold in enumerate(folds):
            numbers = np.arange(1, len(fold.scales.unit) + 1)  # so that the padding is 0
            *own, moving = unflatten(numbers, [*fold.shapes, (fold.moving, fold.rows.shape[1])])
            arrays = self._embedding.arranged(index, own)
            if fold.moving:
                arrays.append(moving)
            sources = flatten(arrays)
            self._sources.append(sources)
            self._places.append(sources.argsort()[-len(numbers) :])
        self._shapes = [array.shape for array in arrays]

    def _arranged(self, weights: list[np.ndarray]) -> np.ndarray:
        """From each fold's own, (4, w), to the stack's, (4, F, W)."""
        arranged = [
            np.hstack([np.zeros_like(own[:, :1]), own]).take(sources, axis=1)
            for own, sources in zip(weights, self._sources, strict=True)
        ]
        return np.stack(arranged, axis=1)

    def _arrays(self, weights: Tensor) -> list[Tensor]:
        pieces = weights.split([math.prod(shape) for shape in self._shapes], dim=1)
        return [
            piece.unflatten(1, shape) for piece, shape in zip(pieces, self._shapes, strict=True)
        ]

    # Sharing the machine

    def _beat(self) -> None:
        with mps.released():
            for heartbeat in self._heartbeats:
                heartbeat()

    @contextmanager
    def _computing(self) -> Iterator[None]:
        """Use the threads that were asked for, whatever the caller has set for torch.

        The backward pass stays on this thread, so that a graph captures no other fit's work.
        """
        before = torch.get_num_threads()
        torch.set_num_threads(self._threads)
        try:
            with (
                mps.exclusive(self._device.name),
                torch.inference_mode(False),
                torch.enable_grad(),
                torch.autograd.set_multithreading_enabled(False),
            ):
                yield
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        finally:
            torch.set_num_threads(before)


def _joined(tensors: list[Tensor]) -> Tensor:
    """End to end along their second axis, with no copy if only one has anything."""
    tensors = [tensor for tensor in tensors if tensor.shape[1]]
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors, dim=1)
