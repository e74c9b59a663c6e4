"""One fit's embedding as it is trained: its start, its dropout, its penalty and its result.

`stacked_embeddings` has the forward pass of each.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from simlab.datasets.cases import Cases
from simlab.embeddings import Basis, Embedding, Linear, Network, Spline
from simlab.embeddings.basis import flatten, unflatten
from simlab.embeddings.network import Layers
from simlab.objectives.operations.adam import Scales
from simlab.training.averaging import HIDDEN_UNITS, Shape
from simlab.training.axes import first_matrix
from simlab.training.stacked_embeddings import (
    UNIT_DROPOUT,
    StackedEmbedding,
    StackedLinear,
    StackedNetwork,
    StackedSpline,
)

START_ROWS = 2000
RANK_SHARE = 0.7  # of a curve's start is the feature's rank, and the rest its z-score
MATRIX_PULL, RAMP_PULL, LAYER_PULL = 3.0, 4.0, 1.5  # see `Part`
CURVE_UNIT, LAYER_UNIT = 4.0, 2.0
STEP_DROPOUT, MOST_DROPOUT = 0.2, 0.6  # at a strength of 1, and at any
HIDDEN_SHARE = 0.15  # of the features are kept from each head of a network


class Part(NamedTuple):
    """One array of weights.

    Attributes
    ----------
    start : ndarray
    pull : ndarray or float
        λ in the penalty λ‖w − anchor‖² / 2n, for n training rows. It fades as the evidence grows.
    anchor : ndarray or float
    unit : ndarray or float
        How far a weight moves in an update, beside the learning rate. At 0 it is fixed.
    features : ndarray or int
        The feature whose effect grows in proportion to each weight, or −1.
    """

    start: np.ndarray
    pull: np.ndarray | float = 0.0
    anchor: np.ndarray | float = 0.0
    unit: np.ndarray | float = 1.0
    features: np.ndarray | int = -1


class TorchEmbedding:
    """φ as a function of one vector of weights, which is ``start`` at epoch 0.

    ``spread`` is about how far from their mean the ``train`` rows then lie.
    """

    stacking: type[StackedEmbedding]

    def __init__(self, shape: Shape, basis: Basis, train: Cases, spread: float, seed: int) -> None:
        self.shape, self.basis, self.heads, self._spread = shape, basis, shape.heads, spread
        rng = np.random.default_rng([seed, 0])
        # Each class keeps a row, since the first axes depend on the classes' means.
        firsts = np.unique(train.targets, return_index=True)[1]
        sample = train.take(np.union1d(rng.permutation(train.size)[:START_ROWS], firsts))
        parts = self._parts(sample, rng)

        def joined(field: str) -> np.ndarray:
            return flatten([np.broadcast_to(getattr(p, field), p.start.shape) for p in parts])

        self.shapes, self.start = [part.start.shape for part in parts], joined("start")
        gains, pulls = np.ones(len(self.start)), joined("pull") / train.size
        self.scales = Scales(gains, joined("unit"), pulls, joined("anchor"))
        self.scaled_features = joined("features")
        #: Which functions of the basis are steps: the ramps, and the features that have two values.
        self._steps = np.r_[~_varies(basis.z_scores(sample.points)), basis.owners >= 0]

    def dropout_rates(self, strength: float) -> np.ndarray:
        """The chance that each input or unit is dropped, for a regularisation of this strength."""
        raise NotImplementedError

    def first_inputs(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the first layer is given for some rows, (n, q), and the feature behind each."""
        return self.basis(X), self.basis.features

    def first_layer(self, weights: Tensor) -> Tensor:
        """The matrix that `first_inputs` are multiplied by."""
        raise NotImplementedError

    def fitted(self, weights: np.ndarray, stretch: float = 1.0) -> Embedding:
        """The embedding of rows in their own units, with every distance times ``stretch``."""
        return self._fitted(unflatten(weights, self.shapes), stretch)

    def _parts(self, sample: Cases, rng: np.random.Generator) -> list[Part]:
        raise NotImplementedError

    def _fitted(self, arrays: list[np.ndarray], stretch: float) -> Embedding:
        raise NotImplementedError

    def _arrays(self, weights: Tensor) -> list[Tensor]:
        pieces = weights.split([math.prod(shape) for shape in self.shapes])
        return [piece.view(shape) for piece, shape in zip(pieces, self.shapes, strict=True)]


class TorchLinear(TorchEmbedding):
    """A weight for each feature, a matrix that is drawn to its start, and one overall scale."""

    stacking = StackedLinear

    def dropout_rates(self, strength: float) -> np.ndarray:
        """A dropped step takes its mean. Numbers are spared: their differences may matter."""
        return self._steps * min(STEP_DROPOUT * strength, MOST_DROPOUT)

    def first_inputs(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.basis.z_scores(X), np.arange(X.shape[1])

    def first_layer(self, weights: Tensor) -> Tensor:
        by_input, L, _ = self._arrays(weights)
        return by_input[:, None] * L[self.basis.features[: len(by_input)]]

    def _parts(self, sample: Cases, rng: np.random.Generator) -> list[Part]:
        Z = self.basis.z_scores(sample.points)
        weights = Part(np.ones(Z.shape[1]), unit=CURVE_UNIT)
        return [weights, *self._matrix_parts(Z, sample.targets)]

    def _matrix_parts(self, values: np.ndarray, targets: np.ndarray) -> list[Part]:
        L = first_matrix(values, targets, self.shape.n_components)
        L *= self._spread / _spread(values @ L)
        unit = np.eye(len(L)) if self.shape.diagonal else 1.0
        return [Part(L, MATRIX_PULL, L, unit, np.arange(len(L))[:, None]), Part(np.zeros(1))]

    def _fitted(self, arrays: list[np.ndarray], stretch: float) -> Embedding:
        weights, L, log_scale = arrays
        return Linear((weights / self.basis.scale)[:, None] * L * np.exp(log_scale) * stretch)


class TorchSpline(TorchLinear):
    """The same, with a weight for each function in the basis."""

    stacking = StackedSpline
    first_inputs = TorchEmbedding.first_inputs

    def _parts(self, sample: Cases, rng: np.random.Generator) -> list[Part]:
        basis, d = self.basis, self.basis.n_features
        Z = basis.z_scores(sample.points)[:, basis.owners]
        shares = np.mean((basis.lows < Z) & (basis.highs >= Z), axis=0)
        own = np.where(np.isin(range(d), basis.owners), 1 - RANK_SHARE, 1.0)
        start = np.r_[own, RANK_SHARE * math.sqrt(12) * shares]  # a rank's variance is 1/12
        is_ramp = np.arange(basis.size) >= d
        weights = Part(start, RAMP_PULL * is_ramp, start, CURVE_UNIT)
        curves = Spline(basis, start, np.eye(d)).curves(sample.points)
        return [weights, *self._matrix_parts(curves, sample.targets)]

    def _fitted(self, arrays: list[np.ndarray], stretch: float) -> Embedding:
        weights, L, log_scale = arrays
        return Spline(self.basis, weights, L * np.exp(log_scale) * stretch)


class TorchNetwork(TorchEmbedding):
    """The arrays of `Layers`. Like a forest's trees, the heads see different features."""

    stacking = StackedNetwork

    def dropout_rates(self, strength: float) -> np.ndarray:
        return np.full(HIDDEN_UNITS, UNIT_DROPOUT)

    def first_layer(self, weights: Tensor) -> Tensor:
        hidden, _, _, linear = self._arrays(weights)
        ramps = hidden.shape[1] - linear.shape[1]
        return torch.cat([hidden, pad(linear, (0, 0, 0, ramps))], dim=2).transpose(0, 1).flatten(1)

    def _parts(self, sample: Cases, rng: np.random.Generator) -> list[Part]:
        basis, h, d = self.basis, self.heads, self.basis.n_features
        p = self.shape.outputs(d) // h
        places = rng.permuted(np.tile(np.arange(d), (h, 1)), axis=1)
        seen = places >= (int(HIDDEN_SHARE * d) if h > 1 else 0)
        seen = seen[:, basis.features, None]  # (h, d + r, 1)

        def layer(shape: tuple[int, ...], deviation: float, free: np.ndarray | float) -> Part:
            return Part(rng.normal(0, deviation, shape) * free, LAYER_PULL, unit=LAYER_UNIT * free)

        spread = _spread(basis(sample.points)[:, :d])
        hidden = layer((h, basis.size, HIDDEN_UNITS), math.sqrt(3 / basis.size), seen)
        output = layer((h, HIDDEN_UNITS, p), 1 / math.sqrt(HIDDEN_UNITS), 1.0)
        linear = layer((h, d, p), self._spread / (spread * math.sqrt(p)), seen[:, :d])
        return [
            hidden._replace(features=basis.features[:, None]),
            Part(np.zeros((h, 1, HIDDEN_UNITS)), unit=LAYER_UNIT),
            output,
            linear._replace(features=basis.features[:d, None]),
        ]

    def _fitted(self, arrays: list[np.ndarray], stretch: float) -> Embedding:
        hidden, bias, output, linear = arrays
        share = stretch / math.sqrt(self.heads)  # the squared distance is the heads' mean
        return Network(self.basis, Layers(hidden, bias, output * share, linear * share))


def torch_embedding(
    shape: Shape, basis: Basis, train: Cases, spread: float, seed: int
) -> TorchEmbedding:
    kinds = {"linear": TorchLinear, "spline": TorchSpline, "network": TorchNetwork}
    return kinds[shape.kind](shape, basis, train, spread, seed)


def _spread(values: np.ndarray) -> float:
    return math.sqrt(values.var(axis=0).sum()) or 1.0


def _varies(Z: np.ndarray) -> np.ndarray:
    """Which columns have more than two values."""
    return ((Z.min(axis=0) < Z) & (Z.max(axis=0) > Z)).any(axis=0)
