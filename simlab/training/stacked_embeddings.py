"""Several folds' embeddings as torch computes them in training, along a first axis, F.

Every matrix is held as (outputs, inputs), and points come out as (F, heads, p, n). In that layout
all the heads share one product, and neither pass copies the rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu

from simlab.embeddings import Basis
from simlab.embeddings.basis import CLIP
from simlab.objectives.kernels.gpu import TorchDevice

UNIT_DROPOUT = 0.3


class StackedBasis:
    """The folds' `Basis` objects, from z-scores, (…, F, n, d), to values, (…, F, n, q).

    On the CPU there is one fold, whose functions keep their order. Elsewhere the ramps lie in a
    grid, in which every feature that has any gets as many places as the most need, and the unused
    ones are 0. That fits all the folds, and makes a feature's sum a plain one: on CUDA, a sum by
    repeated indices would differ from run to run.

    Attributes
    ----------
    places : list of ndarray
        Where each of a fold's functions lies among the q.
    """

    def __init__(self, bases: Sequence[Basis], device: TorchDevice) -> None:
        self._d, self._is_grid = bases[0].n_features, device.name != "cpu"
        if self._is_grid:
            bent = np.unique(np.concatenate([basis.owners for basis in bases]))
            self.places = [_grid_places(basis, bent) for basis in bases]
            self._depth = max(int(np.bincount(b.owners, minlength=1).max()) for b in bases)
            self.size, self._bent = self._d + self._depth * len(bent), device.put(bent)
        else:
            self.places, self.size = [np.arange(bases[0].size)], bases[0].size
            self._features = device.put(bases[0].features)

        def stacked(arrays: list[np.ndarray]) -> Tensor:
            return device.put(np.array([self.spread(*each) for each in enumerate(arrays)])[:, None])

        no_ramps = np.zeros(self._d)
        self._lows = stacked([np.r_[no_ramps, b.lows] for b in bases])[..., self._d :]
        slopes = [np.r_[no_ramps, 1 / (b.highs - b.lows)] for b in bases]
        self._slopes = stacked(slopes)[..., self._d :]
        self._means = stacked([b.means for b in bases])

    def spread(self, fold: int, array: np.ndarray) -> np.ndarray:
        """An array whose last axis is a fold's functions, with those in their places."""
        wide = np.zeros((*array.shape[:-1], self.size), array.dtype)
        wide[..., self.places[fold]] = array
        return wide

    def __call__(self, Z: Tensor) -> Tensor:
        if self._is_grid:
            repeated = Z.index_select(-1, self._bent).tile(self._depth)
        else:
            owners = self._features[self._d :]
            repeated = Z.gather(-1, owners.expand(*Z.shape[:-1], -1))
        ramps = (repeated - self._lows).mul_(self._slopes).clamp(0, 1)
        clipped = Z * (1 + (Z / CLIP).square()).rsqrt()
        return torch.cat([clipped, ramps], dim=-1).sub_(self._means)

    def curves(self, values: Tensor, weights: Tensor) -> Tensor:
        """Each feature's sum, (F, n, d), of the values, (F, n, q), times weights, (F, 1, q)."""
        if self._is_grid and len(self._bent) == self._d:  # then the z-scores are its first row
            grid = 1 + self._depth, self._d
            return (values.unflatten(-1, grid) * weights.unflatten(-1, grid)).sum(-2)
        if self._is_grid:
            clipped, ramps = (values * weights).split([self._d, self.size - self._d], dim=-1)
            sums = ramps.unflatten(-1, (self._depth, len(self._bent))).sum(-2)
            return clipped.index_add(-1, self._bent, sums)
        sums = values.new_zeros(*values.shape[:-1], self._d)
        return sums.scatter_add(-1, self._features.expand_as(values), values * weights)


class StackedEmbedding:
    """A bare matrix for each fold. The subclasses are the embeddings of `torch_embeddings`."""

    #: Whether dropout is a mask on the `inputs`, and so can be applied before a step.
    drops_inputs = False

    def __init__(self, embeddings: Sequence[Any], device: TorchDevice) -> None:
        """``embeddings`` are the folds' own, which know their bases."""

    def arranged(self, fold: int, arrays: list[np.ndarray]) -> list[np.ndarray]:
        """A fold's arrays in the layout of the stack, padded with zeros."""
        return [arrays[0].T]

    def inputs(self, Z: Tensor) -> Tensor:
        """All that can be computed of some points, (…, F, n, d), without the weights."""
        return Z

    def dropout_columns(self, fold: int, width: int) -> np.ndarray:
        """Which of a fold's draws for a point each column of the mask takes."""
        return np.arange(width)

    def mask(self, kept: Tensor) -> Tensor:
        """What a step multiplies by, from dropout's zeros and ones, (…, F, n, width)."""
        return kept

    def __call__(self, arrays: Sequence[Tensor], values: Tensor, mask: Tensor | None) -> Tensor:
        """The embedded points, from their `inputs`."""
        return torch.bmm(arrays[0], values.mT).unsqueeze(1)


class StackedLinear(StackedEmbedding):
    drops_inputs = True

    def arranged(self, fold: int, arrays: list[np.ndarray]) -> list[np.ndarray]:
        weights, L, log_scale = arrays
        return [weights[None], L.T, log_scale[None]]

    def __call__(self, arrays: Sequence[Tensor], values: Tensor, mask: Tensor | None) -> Tensor:
        weights, matrix, log_scale = arrays
        if mask is not None:
            values = values * mask
        # As a product of matrices, the scale's gradient needs no sum of its own.
        scaled = torch.bmm(log_scale.exp(), matrix.flatten(1).unsqueeze(1)).view(matrix.shape)
        return torch.bmm(scaled, self._curves(values, weights).mT).unsqueeze(1)

    def _curves(self, values: Tensor, weights: Tensor) -> Tensor:
        return values * weights


class StackedSpline(StackedLinear):
    def __init__(self, embeddings: Sequence[Any], device: TorchDevice) -> None:
        self._basis = StackedBasis([embedding.basis for embedding in embeddings], device)

    def arranged(self, fold: int, arrays: list[np.ndarray]) -> list[np.ndarray]:
        return super().arranged(fold, [self._basis.spread(fold, arrays[0]), *arrays[1:]])

    def inputs(self, Z: Tensor) -> Tensor:
        return self._basis(Z)

    def dropout_columns(self, fold: int, width: int) -> np.ndarray:
        return self._basis.spread(fold, np.arange(width))

    def _curves(self, values: Tensor, weights: Tensor) -> Tensor:
        return self._basis.curves(values, weights)


class StackedNetwork(StackedEmbedding):
    """One mask serves all the heads, because drawing it costs more than a layer does."""

    def __init__(self, embeddings: Sequence[Any], device: TorchDevice) -> None:
        self._basis = StackedBasis([embedding.basis for embedding in embeddings], device)

    def arranged(self, fold: int, arrays: list[np.ndarray]) -> list[np.ndarray]:
        hidden, bias, output, linear = (array.swapaxes(1, 2) for array in arrays)
        hidden = self._basis.spread(fold, hidden)
        return [np.concatenate(hidden), np.concatenate(bias), output, np.concatenate(linear)]

    def inputs(self, Z: Tensor) -> Tensor:
        return self._basis(Z)

    def mask(self, kept: Tensor) -> Tensor:
        return kept.mT.contiguous().unsqueeze(-3).div_(1 - UNIT_DROPOUT)

    def __call__(self, arrays: Sequence[Tensor], values: Tensor, mask: Tensor | None) -> Tensor:
        hidden, bias, output, linear = arrays
        heads, columns = output.shape[1], values.mT
        units = silu(torch.baddbmm(bias, hidden, columns)).unflatten(1, (heads, -1))
        if mask is not None:
            units = units * mask
        bent = (output @ units).flatten(1, 2)
        return torch.baddbmm(bent, linear, columns[:, : linear.shape[2]]).unflatten(1, (heads, -1))


def _grid_places(basis: Basis, bent: np.ndarray) -> np.ndarray:
    """The z-scores come first, and then row after row of one ramp for each ``bent`` feature."""
    d, owners = basis.n_features, basis.owners
    return np.r_[:d, d + _earlier_equals(owners) * len(bent) + np.searchsorted(bent, owners)]


def _earlier_equals(values: np.ndarray) -> np.ndarray:
    """For each value, how many before it are the same."""
    order = values.argsort(kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(values[order], values[order])
    return counts
