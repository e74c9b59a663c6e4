"""The torch trainers for classes: under the class energy, or a vote."""

from typing import Any

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives import ClassEnergy, NeighbourVote, class_energies
from simlab.objectives.class_energy import Tally
from simlab.objectives.neighbour_vote import class_votes, vote_energies
from simlab.objectives.operations.energy import ReferenceClasses
from simlab.training.averaging import AveragedState
from simlab.training.stacked_losses import EnergyTerms, VoteTerms
from simlab.training.torch_trainer import TorchTrainer
from simlab.training.trainer import Schedule, by_part
from simlab.training.voters import Voters, VotingTrainer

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
        if not names:
            return {}
        energies = by_part(self.energies(names, *self.result(state)), self.parts, names)
        return {name: self._tally(name, own) for name, own in energies.items()}

    def energies(
        self, names: tuple[str, ...], embedding: Embedding, references: np.ndarray | None
    ) -> np.ndarray:
        """The parts' energies, end to end, under an embedding and any learned references."""
        raise NotImplementedError

    def _tally(self, name: str, energies: np.ndarray) -> Tally:
        return self.objective.tally(energies, self.parts[name].targets.astype(np.int64))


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
        self.objective, self._references, self._is_moving = objective, references, moving
        # Dropout goes by position, and one set must give one fit in whatever order it comes.
        self._in_order = references.take(~moving).arranged(), references.take(moving)

    def energies(
        self, names: tuple[str, ...], embedding: Embedding, references: np.ndarray | None
    ) -> np.ndarray:
        X, cases = np.vstack([self.parts[name].points for name in names]), self._references
        if references is not None:
            cases = cases._replace(points=references)
        return class_energies(X, cases, embedding, self.device, self._threads, self.heartbeat)

    def _fixed_and_moving(self, no_points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._in_order[0].points, self._in_order[1].points

    def _references_at(self, coordinates: np.ndarray) -> np.ndarray | None:
        if not self._is_moving.any():
            return None
        basis, points = self._embedding.basis, self._references.points.copy()
        points[self._is_moving] = (
            coordinates.reshape(-1, basis.n_features) * basis.scale + basis.centre
        )
        return points

    def _psi(self, schedule: Schedule) -> Any:
        return (self.objective.for_warm_up() if schedule.warm_up else self.objective).psi

    def _terms(self, schedule: Schedule) -> EnergyTerms:
        codes = np.concatenate([cases.targets for cases in self._in_order])
        return EnergyTerms(ReferenceClasses(codes, self.objective.temperature), self._psi(schedule))

    def _score(self, name: str, answers: np.ndarray) -> Tally:
        return self._tally(name, answers)


class VoteTrainer(ClassTrainer, VotingTrainer):
    """The likelihood of each row's class under a vote of other rows."""

    objective = NeighbourVote()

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

    def _terms(self, schedule: Schedule) -> VoteTerms:
        codes, weights = self._voters.cases.targets, self.class_weights
        factors = np.ones(len(codes)) if weights is None else weights[codes]
        members = np.eye(self.n_classes)[codes]
        return self._voters.terms(self._embedding.basis, members, factors, is_number=False)

    def _targets(self) -> np.ndarray:
        return self.parts["train"].targets.astype(float)

    def _score(self, name: str, answers: np.ndarray) -> Tally:
        return self._tally(name, vote_energies(answers))
