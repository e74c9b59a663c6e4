"""A `Guide` for any embedding that trains in torch."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.kernels.gpu import TorchDevice
from simlab.training.column_pull import ColumnPull
from simlab.training.fold import Course, Fold
from simlab.training.guide import Guide
from simlab.training.torch_batch import FoldBatch
from simlab.training.torch_embeddings import TorchEmbedding


class TorchGuide:
    """The guide works out gradients in NumPy, and torch carries them back to the weights."""

    def __init__(self, guide: Guide, embedding: TorchEmbedding, device: TorchDevice) -> None:
        self._guide, self._embedding, self._put, self._pull = guide, embedding, device.put, None
        self._points = device.put(embedding.basis.z_scores(guide.points))
        if guide.guidance.has_weights:
            inputs = embedding.first_inputs(guide.sample)
            self._pull = ColumnPull(guide.sample, guide.guidance, *inputs)

    @property
    def holds_columns(self) -> bool:
        return bool(self._guide.guidance.fixed.any())

    def terms(
        self, weights: Tensor, embed: Callable[[Tensor], Tensor], seed: int, update: int
    ) -> list[Tensor]:
        """Terms whose gradients are those that one update adds to that of the learner's loss.

        ``embed`` takes z-scores to points under the ``weights``, with the heads side by side.
        """
        guide, terms = self._guide, []
        for batch in guide.batches(seed, update):
            embedded = embed(self._points[self._put(batch.rows)])
            terms.append(self._term(embedded, batch.gradient(_fetch(embedded))))
        if self._pull is not None and self._pull.has_priors:
            layer = self._embedding.first_layer(weights)
            terms.append(self._term(layer, guide.prior_gradient(self._pull, _fetch(layer))))
        return terms

    def factors(self, weights: Tensor, at_start: bool = False) -> np.ndarray:
        """`ColumnPull.factors`, for each of the embedding's weights."""
        if self._pull is None:
            return np.ones(len(weights))
        by_feature = self._pull.factors(_fetch(self._embedding.first_layer(weights)), at_start)
        return np.r_[by_feature, 1.0][self._embedding.scaled_features]

    def _term(self, values: Tensor, gradient: np.ndarray) -> Tensor:
        """The learner's loss is summed over its heads, and so this counts once for each."""
        return (values * self._put(gradient * self._embedding.heads)).sum()


class GuidedBatch(FoldBatch):
    """One fold under a guide. The guide reads from the device, so no step is replayed."""

    def __init__(self, fold: Fold, device: TorchDevice, at_once: int, guide: TorchGuide) -> None:
        super().__init__([fold], device, at_once)
        self._guide = guide
        self._own = device.put(self._places[0][: len(fold.embedding.start)])  # not the references

    def _descend(self, courses: Sequence[Course]) -> None:
        (course,), (weights, _, _, average) = courses, self._state[:, 0]
        update = course.updates
        for inputs in self._inputs.of(courses):
            averaging = inputs["rates"][:, 0, -1].clone()
            inputs["rates"][..., -1] = 0  # the average waits until the fixed columns are held
            for step, share in enumerate(averaging):
                update += 1
                own = {name: values[step] for name, values in inputs.items()}
                gradient = self._guided(self._gradient(own), course.seed, update)
                self._adam(self._state, gradient, self._scales, own["rates"])
                if self._guide.holds_columns:
                    weights[self._own] *= self._device.put(self._guide.factors(weights[self._own]))
                average.lerp_(weights, share)
                self._beat()

    def _guided(self, gradient: Tensor, seed: int, update: int) -> Tensor:
        weights = self._state[0].detach().requires_grad_()

        def embed(Z: Tensor) -> Tensor:
            points = self._embed(self._arrays(weights), self._embedding.inputs(Z[None]))
            return points[0].flatten(0, 1).T

        if terms := self._guide.terms(weights[0, self._own], embed, seed, update):
            gradient += torch.autograd.grad(terms, weights)[0]
        return gradient


def _fetch(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True).astype(float)
