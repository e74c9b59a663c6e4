"""The torch trainers for classes: under the class energy, or a vote."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives import ClassEnergy, NeighbourVote, class_energies
from simlab.objectives.class_energy import Tally
from simlab.objectives.compatibility_loss import SortedEnergy, squared_distances
from simlab.objectives.neighbour_vote import class_votes, vote_energies
from simlab.objectives.vote_loss import vote_loss
from simlab.training.averaging import AveragedState
from simlab.training.torch_trainer import TorchTrainer
from simlab.training.trainer import Schedule
from simlab.training.voters import FIRST_SPREAD, Voters

LEAST_SHARE = 0.02  # of the voters, which is about four of them


class ClassTrainer(TorchTrainer):
    """It scores rows by their energies for each class."""

    def __init__(
        self,
        parts: dict[str, Cases],
        device: str,
        threads: int,
        heartbeat: Heartbeat,
        class_weights: np.ndarray | None,
    ) -> None:
        targets = parts["train"].targets
        row_weights = None if class_weights is None else self._draws(class_weights, targets)
        super().__init__(parts, device, threads, heartbeat, row_weights)
        self.n_classes, self.class_weights = int(targets.max()) + 1, class_weights

    def _draws(self, class_weights: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        """How often an epoch draws each row, beside the others. None draws each one once."""
        return class_weights[targets]

    def evaluate(self, state: AveragedState, names: tuple[str, ...]) -> dict[str, Tally]:
        """The scores of the named parts."""
        if not names:
            return {}
        energies, scores = self.energies(names, *self.result(state)), {}
        for name in names:
            targets = self.parts[name].targets.astype(np.int64)
            own, energies = energies[: len(targets)], energies[len(targets) :]
            scores[name] = self.objective.tally(own, targets)
        return scores

    def energies(
        self, names: tuple[str, ...], embedding: Embedding, references: np.ndarray | None
    ) -> np.ndarray:
        """The parts' energies, end to end, under an embedding and any learned references."""
        raise NotImplementedError


class EnergyTrainer(ClassTrainer):
    """Eq. 7 against references, of which those in the mask ``moving`` are learned too."""

    _spread = 2.0

    def __init__(
        self,
        parts: dict[str, Cases],
        references: Cases,
        moving: np.ndarray,
        objective: ClassEnergy,
        device: str,
        threads: int,
        heartbeat: Heartbeat,
        class_weights: np.ndarray | None = None,
    ) -> None:
        super().__init__(parts, device, threads, heartbeat, class_weights)
        self.objective, self._references, self._moving = objective, references, moving

    def energies(
        self, names: tuple[str, ...], embedding: Embedding, references: np.ndarray | None
    ) -> np.ndarray:
        X, cases = np.vstack([self.parts[name].points for name in names]), self._references
        if references is not None:
            cases = cases._replace(points=references)
        return class_energies(X, cases, embedding, self.device, self._threads, self.heartbeat)

    def _prepare_references(self) -> np.ndarray:
        # Dropout goes by position, and one set must give one fit in whatever order it comes.
        fixed = self._references.take(~self._moving).arranged()
        moving, basis = self._references.take(self._moving), self._embedding.basis
        self._fixed = self._embedding.put(basis.z_scores(fixed.points))
        self._energy = SortedEnergy(np.r_[fixed.targets, moving.targets], self.device)
        return basis.z_scores(moving.points).ravel()

    def _references_at(self, coordinates: np.ndarray) -> np.ndarray | None:
        if not self._moving.any():
            return None
        basis, points = self._embedding.basis, self._references.points.copy()
        points[self._moving] = (
            coordinates.reshape(-1, basis.n_features) * basis.scale + basis.centre
        )
        return points

    def _losses(
        self, weights: Tensor, order: Tensor, schedule: Schedule, noise: torch.Generator
    ) -> Iterator[Tensor]:
        objective = self.objective.for_warm_up() if schedule.warm_up else self.objective
        heads, own, moving = self._embedding.heads, len(self._embedding.start), self._moving.any()
        for rows in order.split(schedule.batch_size):
            references, layers = self._fixed, weights
            if moving:
                layers, learned = weights[:own], weights[own:].view(-1, references.shape[1])
                references = torch.cat([references, learned])
            points = torch.cat([self._rows[rows], references])
            embedded = self._embedding(layers, points, noise, schedule.weight_decay)
            D = squared_distances(*embedded.split([len(rows), len(references)], dim=1))
            D, targets = D.flatten(0, 1) / objective.temperature, self._targets[rows].repeat(heads)
            yield self._energy.loss(D, targets, objective.psi) / len(rows)


class VoteTrainer(ClassTrainer):
    """The likelihood of each row's class under a vote of other rows."""

    objective = NeighbourVote()
    _spread = FIRST_SPREAD

    def __init__(
        self,
        voters: Voters,
        device: str,
        threads: int,
        heartbeat: Heartbeat,
        class_weights: np.ndarray | None = None,
    ) -> None:
        super().__init__(voters.parts, device, threads, heartbeat, class_weights)
        self._voters, self._stretch = voters, voters.stretch

    def _draws(self, class_weights: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        """A rare class is drawn only often enough to meet its own kind among the voters.

        The vote applies the weights in full. Drawing by them too would overfit its few rows.
        """
        needed = LEAST_SHARE * len(targets) / np.bincount(targets)
        draws = np.minimum(needed, class_weights).clip(1)
        return draws[targets] if draws.max() > 1 else None

    def energies(
        self, names: tuple[str, ...], embedding: Embedding, references: np.ndarray | None
    ) -> np.ndarray:
        votes, weights = [], self.class_weights
        for rows, cases, ids in self._voters.scored(names, embedding, self._embedding.basis.centre):
            factors = None if weights is None else weights[cases.targets]
            votes.append(class_votes(rows, cases, self.n_classes, ids, self.heartbeat, factors))
        return vote_energies(np.vstack(votes))

    def _losses(
        self, weights: Tensor, order: Tensor, schedule: Schedule, noise: torch.Generator
    ) -> Iterator[Tensor]:
        repeats = self._row_weights is not None
        for rows, batch, groups in self._voters.updates(order, schedule.batch_size, repeats):
            embedded = self._embedding(weights, self._rows[rows], noise, schedule.weight_decay)
            yield vote_loss(embedded, self._targets[rows], batch, groups) / batch
