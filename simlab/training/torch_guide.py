"""A `Guide` for any embedding that trains in torch."""

import numpy as np
import torch
from torch import Tensor

from simlab.training.column_pull import ColumnPull
from simlab.training.guide import Guide
from simlab.training.torch_embeddings import TorchEmbedding


class TorchGuide:
    """The guide works out gradients in NumPy, and torch carries them back to the weights."""

    def __init__(self, guide: Guide, embedding: TorchEmbedding) -> None:
        self._guide, self._embedding, self._pull = guide, embedding, None
        self._points = embedding.put(embedding.basis.z_scores(guide.points))
        if guide.guidance.has_weights:
            inputs = embedding.first_inputs(guide.sample)
            self._pull = ColumnPull(guide.sample, guide.guidance, *inputs)

    def terms(self, weights: Tensor, seed: int, update: int) -> list[Tensor]:
        """Terms whose gradients are those that one update adds to that of the learner's loss."""
        guide, embedding, terms = self._guide, self._embedding, []
        for batch in guide.batches(seed, update):
            points = self._points[torch.tensor(batch.rows, device=weights.device)]
            embedded = embedding(weights, points).transpose(0, 1).flatten(1)  # heads side by side
            terms.append(self._term(embedded, batch.gradient(_fetch(embedded))))
        if self._pull is not None and self._pull.has_priors:
            layer = embedding.first_layer(weights)
            terms.append(self._term(layer, guide.prior_gradient(self._pull, _fetch(layer))))
        return terms

    def factors(self, weights: Tensor, at_start: bool = False) -> np.ndarray:
        """`ColumnPull.factors`, for each of the embedding's weights."""
        if self._pull is None:
            return np.ones(len(weights))
        by_feature = self._pull.factors(_fetch(self._embedding.first_layer(weights)), at_start)
        return np.r_[by_feature, 1.0][self._embedding.scaled_features]

    def hold(self, weights: Tensor) -> None:
        """Bring the fixed columns back to their weights, in place."""
        if self._guide.guidance.fixed.any():
            weights.mul_(self._embedding.put(self.factors(weights)))

    def _term(self, values: Tensor, gradient: np.ndarray) -> Tensor:
        """The learner's loss is summed over its heads, and so this counts once for each."""
        return (values * self._embedding.put(gradient * self._embedding.heads)).sum()


def _fetch(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True).astype(float)
