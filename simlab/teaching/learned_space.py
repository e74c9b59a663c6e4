"""Where the learned space is drawn: turned, shifted and scaled to stay on the plane."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy.linalg import orthogonal_procrustes

from simlab.embeddings import Embedding, Linear
from simlab.reports.plots.plane import REACH
from simlab.teaching.film_frames import EmbeddedFrame
from simlab.teaching.number_toys import NumberToy
from simlab.teaching.toys import Toy

FILL = 0.88  # the share of the plane's width or height that a bent space's rows take
CELLS = 8  # of the grid, along the rows' longer side
BENDS = 3  # straight pieces in a cell's side

AnyToy = TypeVar("AnyToy", Toy, NumberToy)
AnyFrame = TypeVar("AnyFrame", bound=EmbeddedFrame)


@dataclass(frozen=True, eq=False)
class LearnedSpace:
    """A map of the plane, after which the learned distance is the drawn one over ``scale``."""

    embedding: Embedding
    centre: np.ndarray
    turn: np.ndarray
    scale: float

    @classmethod
    def of(cls, toy: Toy | NumberToy, frame: EmbeddedFrame, start: Embedding) -> Self:
        """The space of a frame, in a film that began with the embedding ``start``."""
        rows = toy.rows
        if isinstance(frame.embedding, Linear):
            stretch = Linear(frame.stretch)
            scale = _reach(rows) / _reach(stretch(rows))
            return cls(stretch, np.zeros(2), np.eye(2), scale)
        # One turn serves the whole film. The best for each frame would flip as the rings unfold.
        first = start(rows)
        turn = orthogonal_procrustes(first - first.mean(axis=0), rows - rows.mean(axis=0))[0]
        points = frame.embedding(rows) @ turn
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        return cls(frame.embedding, centre, turn, FILL / _reach(points - centre))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Where each of some places in the original space is drawn."""
        return (self.embedding(X) @ self.turn - self.centre) * self.scale

    def toy(self, toy: AnyToy) -> AnyToy:
        return replace(toy, X=self(toy.X), X_test=self(toy.X_test))

    def frame(self, frame: AnyFrame) -> AnyFrame:
        """The same learner, for places that are given as they are drawn."""
        return replace(frame.moved(self), embedding=Linear(np.eye(2) / self.scale))

    def grid(self, toy: Toy | NumberToy) -> np.ndarray:
        """A path along the lines of a grid that has square cells in the original space."""
        low, high = toy.rows.min(axis=0), toy.rows.max(axis=0)
        side = max((high - low).max(), 1) / CELLS
        cells = np.ceil((high - low) / side - 1e-9).astype(int).clip(1)
        corner = (low + high - cells * side) / 2
        nodes = np.indices(cells * BENDS + 1).transpose(1, 2, 0) * side / BENDS + corner
        drawn = self(nodes.reshape(-1, 2)).reshape(nodes.shape)
        lines = [*drawn[::BENDS], *drawn.swapaxes(0, 1)[::BENDS]]
        if isinstance(self.embedding, Linear):
            lines = [line[[0, -1]] for line in lines]
        return np.vstack([part for line in lines for part in (line, [np.nan, np.nan])])


def _reach(points: np.ndarray) -> float:
    """How far out the points go, where the plane's edge is 1. It is 1 if all are at the origin."""
    reach = float(np.abs(points / REACH).max())
    return reach if reach > 1e-9 else 1.0
