"""Minibatch Adam for a linear embedding under the class energy, one epoch at a time."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Linear
from simlab.objectives.class_energy import ClassEnergy, Tally
from simlab.objectives.kernels import Kernel
from simlab.objectives.kernels.cost import step_seconds
from simlab.training.guide import MatrixGuide
from simlab.training.orders import epoch_order, next_epochs_generator

SAMPLE = 1000  # training rows behind the temperature
LEAST_CURVE_ROWS = 200
MOST_COMPILED_CELLS = 2**17  # in one batch, which the compiled epoch does not cut into blocks
HEARTBEAT_SECONDS = 0.02


@dataclass(frozen=True, eq=False)
class State:
    """All that the next epoch depends on, so that a resumed fit equals an unbroken one."""

    L: np.ndarray
    mean: np.ndarray  # Adam's running mean of the gradient
    square: np.ndarray  # and of its square
    seed: int
    epoch: int = 0
    updates: int = 0
    #: The reference points, stacked with their Adam moments, (3, m, d). Empty unless learned.
    points: np.ndarray = field(default_factory=lambda: np.empty((3, 0, 0)))

    @classmethod
    def start(cls, L: np.ndarray, seed: int) -> "State":
        return cls(L, np.zeros(L.shape), np.zeros(L.shape), seed)

    @property
    def embedding(self) -> Linear:
        return Linear(self.L)

    @property
    def references(self) -> np.ndarray | None:
        return self.points[0] if self.points.size else None


class Schedule(NamedTuple):
    """The settings of one epoch. After it, the parts in ``scored`` are scored."""

    rate: float
    batch_size: int
    warm_up: bool = False
    weight_decay: float = 0.0
    diagonal: bool = False
    scored: tuple[str, ...] = ()

    def step_scale(self, shape: tuple[int, ...]) -> np.ndarray:
        """1 for each entry of L that is learned, and 0 for the rest."""
        return np.eye(shape[0]) if self.diagonal else np.ones(shape)


#: The state after an epoch, and the scores of the parts by name.
Epoch = tuple[State, dict[str, Tally]]


def sample_rows(n: int, seed: int) -> np.ndarray:
    """The places of at most `SAMPLE` of n training rows."""
    return np.random.default_rng([seed, 0]).permutation(n)[:SAMPLE]


def curve_rows(n: int) -> int:
    """How many rows the training curves score.

    Scoring a row takes half as long as training on it, so they score only a share of the sample.
    """
    return min(max(n // 4, LEAST_CURVE_ROWS), n, SAMPLE)


def by_part(
    values: np.ndarray, parts: dict[str, Cases], names: tuple[str, ...]
) -> dict[str, np.ndarray]:
    """Values for the rows of the named parts, end to end, as each part's own."""
    ends = np.cumsum([len(parts[name].targets) for name in names], dtype=int)
    return dict(zip(names, np.split(values, ends)[:-1], strict=True))


class Trainer:
    """Holds the rows on the kernel's device and scores a state on them. On the CPU it trains too.

    A `MatrixTrainer` trains on the other devices, so a CPU fit never imports torch.

    Parameters
    ----------
    kernel : Kernel
    parts : dict of str to Cases
        ``"train"``, and any others to be scored. A held-out row of a class that training lacks has
        the code −1: it counts as a mistake, and has no loss.
    objective : ClassEnergy
    point_scale : ndarray of shape (m, d), optional
        For learned references, the unit in which each coordinate moves: 0 if it is fixed.
    class_weights : ndarray of shape (K,), optional
        An epoch draws each row in proportion to its class's weight.
    guide : MatrixGuide, optional
        Judgements and column weights, which only the CPU trains with.
    """

    batches = False  #: whether its epochs are run in a `FoldBatch`

    def __init__(
        self,
        kernel: Kernel,
        parts: dict[str, Cases],
        objective: ClassEnergy,
        point_scale: np.ndarray | None = None,
        class_weights: np.ndarray | None = None,
        guide: MatrixGuide | None = None,
    ) -> None:
        self.class_weights, self.guide = class_weights, guide
        self.kernel: Any = kernel
        #: Their points are on the device.
        self.parts: dict[str, Any] = {
            name: Cases(kernel.put_cases(X), targets.astype(np.int64, copy=False), ids)
            for name, (X, targets, ids) in parts.items()
        }
        self.point_scale = np.empty((0, 0)) if point_scale is None else point_scale
        self.device, self.n_classes = kernel.device, kernel.n_classes
        self.objective = objective
        self._joined: dict[Any, Any] = {(name,): rows.points for name, rows in self.parts.items()}

    def energies(
        self, names: tuple[str, ...], embedding: Linear, references: np.ndarray | None
    ) -> np.ndarray:
        """The parts' energies, end to end, under an embedding and any learned references."""
        kernel = self.kernel
        if references is not None:
            kernel = kernel.moved(kernel.put_cases(references))
        if names not in self._joined:  # on a small table, a call costs more than its rows do
            self._joined[names] = kernel.join([self.parts[name].points for name in names])
        return kernel.energies(self._joined[names], kernel.put(embedding.matrix))

    def result(self, state: State) -> tuple[Linear, np.ndarray | None]:
        """A state's embedding, and its references if they are learned."""
        return state.embedding, None if state.references is None else state.references.copy()

    def objective_for(self, schedule: Schedule) -> ClassEnergy:
        """What an epoch lowers. Its scores are always those of the final objective."""
        return self.objective.for_warm_up() if schedule.warm_up else self.objective

    def order(self, state: State) -> np.ndarray:
        """The next epoch's order of the rows, set by the seed and the epoch's number."""
        rng = next_epochs_generator(state.seed, state.epoch)
        targets, weights = self.parts["train"].targets, self.class_weights
        return epoch_order(rng, len(targets), None if weights is None else weights[targets])

    def centred_points(self, state: State) -> np.ndarray:
        """A copy of the state's ``points`` in the kernel's coordinates."""
        points = state.points.copy()
        if points.size:
            points[0] -= self.kernel.centre
        return points

    def run_epoch(self, state: State, schedule: Schedule) -> State:
        """One pass over the training rows, on the CPU."""
        from simlab.objectives.kernels.scans import PSI
        from simlab.objectives.kernels.sorting_network import MOST_REFERENCES
        from simlab.training.compiled_adam import adam, descend

        (X, y, _), kernel, order = self.parts["train"], self.kernel, self.order(state)
        rate, size, decay = schedule.rate, schedule.batch_size, schedule.weight_decay
        objective = self.objective_for(schedule)
        temperature, psi = objective.temperature, objective.psi
        matrix, points = np.array([state.L, state.mean, state.square]), self.centred_points(state)
        matrix_scale = schedule.step_scale(state.L.shape)
        if moving := points.size > 0:
            kernel = kernel.moved(points[0])
        m, d = kernel.references.shape
        is_small = m <= MOST_REFERENCES and m * min(size, len(y)) <= MOST_COMPILED_CELLS
        if is_small and self.guide is None:
            settings = rate, size, temperature, PSI[psi], decay
            learned = matrix, matrix_scale, points, self.point_scale
            turn = size * (1 + int(HEARTBEAT_SECONDS / step_seconds(size, m, d)))
            for start in range(0, len(order), turn):
                kernel.heartbeat()
                rows, done = order[start : start + turn], state.updates + start // size
                descend(
                    X[rows], y[rows], kernel.references, kernel.classes, learned, done, settings
                )
        else:
            for updates, start in enumerate(range(0, len(order), size), state.updates + 1):
                rows = order[start : start + size]
                _, dL, dR = kernel.gradients(X[rows], y[rows], matrix[0], temperature, psi, moving)
                if self.guide is not None:
                    dL = dL + self.guide.matrix_gradient(matrix[0], state.seed, updates)
                adam(matrix, dL, matrix_scale, decay, rate, updates)
                if self.guide is not None:
                    matrix[0] = self.guide.weighted(matrix[0])
                if moving:
                    adam(points, dR, self.point_scale, 0.0, rate, updates)
        return self.next_state(state, schedule, matrix, points)

    def next_state(
        self, state: State, schedule: Schedule, matrix: np.ndarray, points: np.ndarray
    ) -> State:
        """The state after an epoch that ended with these arrays and their Adam moments."""
        L, mean, square = matrix
        if not (np.isfinite(square.sum() + points.sum()) and np.abs(L).max() < 1e30):
            raise ValueError(
                f"Training diverged in epoch {state.epoch + 1}: the matrix or its gradient "
                "overflowed. Lower the learning rate, or scale the features."
            )
        if points.size:  # a fixed reference keeps its digits, which centring may round
            points[0] = np.where(
                self.point_scale > 0, points[0] + self.kernel.centre, state.points[0]
            )
        batches = math.ceil(self.parts["train"].size / schedule.batch_size)
        # Each is copied, because a view would keep the whole stack alive.
        L, mean, square = L.copy(), mean.copy(), square.copy()
        return State(L, mean, square, state.seed, state.epoch + 1, state.updates + batches, points)

    def evaluate(self, state: State, names: tuple[str, ...]) -> dict[str, Tally]:
        """The scores of the named parts."""
        if not names:
            return {}
        energies = self.energies(names, state.embedding, state.references)
        return self._tallies(by_part(energies, self.parts, names))

    def _tallies(self, energies: dict[str, np.ndarray]) -> dict[str, Tally]:
        tally, parts = self.objective.tally, self.parts
        return {name: tally(own, parts[name].targets) for name, own in energies.items()}
