"""What a learner records after each epoch."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

MATRIX_BUDGET = 2**27  # bytes of matrices and references that one history keeps

_budget: ContextVar[int] = ContextVar("matrix_budget")


@dataclass(frozen=True, eq=False)
class History:
    """Curves and matrices by epoch. Epoch 0 is the start: L = I, unless it has a low rank.

    A history never changes; each epoch makes a new one, so another thread can read it safely.

    Attributes
    ----------
    curves : dict of str to list of float
        ``loss`` and ``train_accuracy``; ``validation_loss``, ``validation_accuracy``, ``test_loss``
        and ``test_accuracy`` where such rows were given; and ``step``, ‖L_j − L_{j−1}‖_F. Every
        loss is the learner's final one, in the warm-up too. ``history["loss"]`` gives an array.
        Past 200 training rows, XCoSiL and CCoSiL score a fixed sample of them. The other learners
        score at most 2,000 rows of each part, and fewer of a large table where neighbours vote.
    matrices : dict of int to ndarray
        L at each epoch. Past 128 MB only every second, fourth, … epoch and the last are kept.
        The histories of a study's runs share one budget, so they may keep fewer.
    references : dict of int to ndarray
        The reference set at the same epochs, if it is learned. It shares the budget.
    """

    curves: dict[str, list[float]] = field(default_factory=dict)
    matrices: dict[int, np.ndarray] = field(default_factory=dict)
    references: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.curves.values()), ()))

    def __getitem__(self, curve: str) -> np.ndarray:
        return np.array(self.curves[curve])

    def __contains__(self, curve: str) -> bool:
        return curve in self.curves

    def __repr__(self) -> str:
        return f"History(epochs 0 to {self.last_epoch}: {', '.join(self.curves)})"

    @property
    def last_epoch(self) -> int:
        return len(self) - 1

    @property
    def steps(self) -> np.ndarray:
        """The Frobenius steps from j = 2 on, as `fit_convergence` takes them."""
        return self["step"][2:]

    def to_frame(self) -> pd.DataFrame:
        """The curves, with one row per epoch."""
        return pd.DataFrame(self.curves).rename_axis("epoch")

    def extended(
        self, L: np.ndarray, scores: dict[str, float], references: np.ndarray | None = None
    ) -> "History":
        """This history with one more epoch. A curve that either side lacks is NaN there."""
        epoch = len(self)
        step = float(np.linalg.norm(L - self.matrices[epoch - 1])) if epoch else np.nan
        scores = {**scores, "step": step}
        curves = {
            name: [*self.curves.get(name, [np.nan] * epoch), scores.get(name, np.nan)]
            for name in {**self.curves, **scores}
        }
        learned = self.references if references is None else self.references | {epoch: references}
        longer = History(curves, self.matrices | {epoch: L}, learned)
        return longer.thinned(_budget.get(MATRIX_BUDGET))

    def state(self) -> dict[str, Any]:
        """The arrays that a saved file keeps."""
        if not self:
            return {}
        state: dict[str, Any] = {
            "curves": {curve: self[curve] for curve in self.curves},
            "matrix_epochs": list(self.matrices),
            "matrices": np.stack(list(self.matrices.values())),
        }
        if self.references:  # a list, because a resumed fit may have had other picks
            state["reference_epochs"] = list(self.references)
            state["reference_history"] = list(self.references.values())
        return state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "History":
        """The reverse of `state`."""

        def by_epoch(epochs: str, arrays: str) -> dict[int, np.ndarray]:
            return dict(zip(state.get(epochs, ()), state.get(arrays, ()), strict=True))

        return cls(
            {curve: values.tolist() for curve, values in state.get("curves", {}).items()},
            by_epoch("matrix_epochs", "matrices"),
            by_epoch("reference_epochs", "reference_history"),
        )

    @property
    def epoch_bytes(self) -> int:
        """The bytes of one epoch's matrix and references."""
        held = [arrays for arrays in (self.matrices, self.references) if arrays]
        return sum(next(reversed(arrays.values())).nbytes for arrays in held)

    def thinned(self, budget: int) -> "History":
        """With the matrices and references of as many evenly spaced epochs as fit in the budget.

        The first and the last epoch stay whatever the budget, and so do the curves.
        """
        last, size, stride = self.last_epoch, self.epoch_bytes, 1
        if (last + 1) * size <= budget:
            return self
        while stride < last and (math.ceil(last / stride) + 1) * size > budget:
            stride *= 2
        epochs = {*range(0, last, stride), last}
        if self.matrices.keys() <= epochs:
            return self

        def kept(arrays: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
            # A view, such as one of a saved stack of matrices, would keep its whole base alive.
            return {
                epoch: array if array.base is None else array.copy("K")
                for epoch, array in arrays.items()
                if epoch in epochs
            }

        return History(self.curves, kept(self.matrices), kept(self.references))


@contextmanager
def matrix_budget(budget: int) -> Iterator[None]:
    """Hold each history that this thread extends to so many bytes, whichever learner owns it."""
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)


def across_folds(histories: Sequence[History], curve: str) -> pd.DataFrame:
    """One curve with a row for each epoch and a column for each fold; NaN once a fold has ended."""
    return pd.DataFrame({fold: pd.Series(history[curve]) for fold, history in enumerate(histories)})
