"""The training loop: minibatch Adam on L, one epoch at a time, on whichever kernel it is given."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from simlab.energy import Kernel, Psi, energy_gaps

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8  # Adam's usual constants
TEMPERATURE_SAMPLE = 1000

Cases = tuple[np.ndarray, np.ndarray]  # rows, and their class codes


@dataclass(frozen=True, eq=False)
class State:
    """All that the next epoch depends on, so that a resumed fit equals an unbroken one."""

    L: np.ndarray
    mean: np.ndarray  # Adam's running mean of the gradient
    square: np.ndarray  # and of its square
    seed: int
    epoch: int = 0
    updates: int = 0

    @classmethod
    def start(cls, n_features: int, seed: int) -> "State":
        shape = (n_features, n_features)
        return cls(np.eye(n_features), np.zeros(shape), np.zeros(shape), seed)


class Trainer:
    """Holds the rows on the kernel's device, and trains and scores a matrix on them.

    Adam is written out with operators that NumPy and torch share. One loop then serves both
    kernels, and a CPU fit never imports torch.

    Parameters
    ----------
    kernel : Kernel
    parts : dict of str to (X, codes)
        ``"train"``, and any of ``"validation"`` and ``"test"``. A held-out row of a class that
        training lacks has the code −1: it counts as a mistake, and has no loss.
    """

    def __init__(self, kernel: Kernel, parts: dict[str, Cases]) -> None:
        self.kernel = kernel
        self._parts = {name: (kernel.put_cases(X), codes) for name, (X, codes) in parts.items()}
        self._X, self._codes = self._parts["train"]
        self._y = kernel.put(self._codes)

    def typical_gap(self, state: State) -> float:
        """The mean absolute energy gap on a sample of training rows: the automatic temperature."""
        rng = np.random.default_rng([state.seed, 0])
        rows = rng.permutation(len(self._codes))[:TEMPERATURE_SAMPLE]
        energies = self.kernel.energies(self._X[self.kernel.put(rows)], self.kernel.put(state.L))
        return float(np.abs(energy_gaps(energies, self._codes[rows])).mean()) or 1.0

    def run_epoch(
        self, state: State, rate: float, batch_size: int, temperature: float, psi: Psi
    ) -> State:
        """One pass over the training rows, in an order set by the seed and the epoch's number."""
        kernel = self.kernel
        L, mean, square = (kernel.put(array) for array in (state.L, state.mean, state.square))
        epoch, updates = state.epoch + 1, state.updates
        order = kernel.put(np.random.default_rng([state.seed, epoch]).permutation(len(self._codes)))
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            _, gradient = kernel.loss_and_gradient(
                self._X[rows], self._y[rows], L, temperature, psi
            )
            updates += 1
            mean = BETA1 * mean + (1 - BETA1) * gradient
            square = BETA2 * square + (1 - BETA2) * gradient * gradient
            size = (square / (1 - BETA2**updates)) ** 0.5 + EPSILON
            L = L - rate / (1 - BETA1**updates) * mean / size
        L, mean, square = (kernel.get(array) for array in (L, mean, square))
        if not (np.isfinite(square).all() and np.abs(L).max() < 1e30):
            raise ValueError(
                f"Training diverged in epoch {epoch}: the matrix or its gradient overflowed. Lower "
                "the learning rate, or scale the features."
            )
        return State(L, mean, square, state.seed, epoch, updates)

    def evaluate(self, L: np.ndarray, temperature: float) -> tuple[dict[str, float], np.ndarray]:
        """The sigmoid loss and accuracy of each part, and the training rows' predicted codes."""
        scores, predicted = {}, {}
        matrix = self.kernel.put(L)
        for name, (X, codes) in self._parts.items():
            energies = self.kernel.energies(X, matrix)
            losses = expit(energy_gaps(energies[codes >= 0], codes[codes >= 0]) / temperature)
            predicted[name] = energies.argmin(axis=1)
            scores["loss" if name == "train" else f"{name}_loss"] = float(losses.mean())
            scores[f"{name}_accuracy"] = float(np.mean(predicted[name] == codes))
        return scores, predicted["train"]
