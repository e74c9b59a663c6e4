"""The shape, state and cost of a fit in torch, for code that must not import torch."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.embeddings import Basis

HIDDEN_UNITS, HEAD_OUTPUTS = 32, 16
RAMPS_A_FEATURE = 8
STEPS_AN_EPOCH = 8  # with an automatic batch size, unless that would pass these limits:
SMALLEST_BATCH, LARGEST_BATCH = 16, 256

# Seconds on one CPU thread. They tell seconds from hours, and no more.
A_STEP = 8e-4  # to dispatch a step's operations
A_PRODUCT = 1e-10  # in a matrix product, forwards and back
AN_ELEMENT = 6e-9  # of a basis, a layer or a block of distances
A_WEIGHT = 5e-9  # to update and average it


def automatic_batch(batch_size: int | str, rows: int) -> int:
    """The rows in an update: as many as were asked for, or a share of them for ``"auto"``."""
    if batch_size != "auto":
        return int(batch_size)
    return min(max(math.ceil(rows / STEPS_AN_EPOCH), SMALLEST_BATCH), LARGEST_BATCH)


class Shape(NamedTuple):
    """A learner's ``embedding``, ``n_components`` and ``diagonal``, and its network's heads."""

    kind: str
    n_components: int | None = None
    diagonal: bool = False
    most_heads: int = 8

    def check(self, features: int) -> None:
        if self.kind == "network":
            if self.diagonal:
                raise ValueError("A network has no matrix that could be diagonal: unset diagonal.")
        elif self.outputs(features) > features:
            raise ValueError(
                f"n_components is {self.n_components}, but the rows have only {features} features."
            )
        elif self.diagonal and self.outputs(features) < features:
            raise ValueError("A diagonal metric has a weight for each feature: unset n_components.")

    @property
    def heads(self) -> int:
        """Heads are trained apart, so axes that are few enough to draw must share one."""
        return self.most_heads if self.kind == "network" and self.n_components is None else 1

    def outputs(self, features: int) -> int:
        """The axes of the learned space."""
        if self.kind == "network":
            return self.n_components or self.heads * HEAD_OUTPUTS
        return self.n_components or features

    def weights(self, features: int) -> int:
        """About how many numbers are learned."""
        matrix = features * self.outputs(features)
        if self.kind != "network":
            return matrix + self._inputs(features)
        hidden = self.heads * self._inputs(features) + self.outputs(features)
        return matrix + HIDDEN_UNITS * hidden

    def step_seconds(self, features: int, rows: int, pairs: int) -> float:
        """The arithmetic of a step that embeds so many rows, and compares so many pairs."""
        weights = self.weights(features)
        products = rows * weights + pairs * self.outputs(features)
        elements = self.step_memory(features, rows) + pairs * self.heads
        return products * A_PRODUCT + elements * AN_ELEMENT + weights * A_WEIGHT

    def step_memory(self, features: int, rows: int) -> int:
        """The numbers that a step holds for the rows that it embeds."""
        hidden = self.heads * HIDDEN_UNITS if self.kind == "network" else 0
        return rows * (self._inputs(features) + hidden + self.outputs(features))

    def step_inputs(self, features: int) -> int:
        """About how many numbers a step is given for each point: its values and its dropout."""
        inputs = self._inputs(features)
        return inputs + (HIDDEN_UNITS if self.kind == "network" else inputs)

    def _inputs(self, features: int) -> int:
        return features if self.kind == "linear" else features * (1 + RAMPS_A_FEATURE)


@dataclass(frozen=True, eq=False)
class AveragedState:
    """All that the next epoch depends on, so that a resumed fit equals an unbroken one.

    Attributes
    ----------
    weights : ndarray of shape (4, w)
        The optimiser's weights, Adam's two moments, and the running average that is the result.
    """

    shape: Shape
    basis: Basis
    weights: np.ndarray
    seed: int
    epoch: int = 0
    updates: int = 0
