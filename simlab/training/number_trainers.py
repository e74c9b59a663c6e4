"""The torch trainers for a number or for grades: under the energy, or a mean of neighbours."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import bands
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives import RangeEnergy
from simlab.objectives.neighbour_mean import neighbour_moments
from simlab.objectives.range_energy import ranking_weights
from simlab.training.averaging import AveragedState
from simlab.training.stacked_losses import RangeTerms, VoteTerms
from simlab.training.torch_trainer import TorchTrainer
from simlab.training.trainer import Schedule
from simlab.training.voters import Voters, VotingTrainer

KNOT_BANDS = 8  # of the outcome, which stand for classes when knots and first axes are placed


class Fit(NamedTuple):
    """Some rows' mean loss, and their estimates in the targets' units."""

    loss: float
    estimates: np.ndarray


class NumberTrainer(TorchTrainer):
    """It trains on the outcome's z-scores, so that no setting depends on its unit."""

    def __init__(
        self, parts: dict[str, Cases], device: str, threads: int, heartbeat: Heartbeat
    ) -> None:
        super().__init__(parts, device, threads, heartbeat)
        targets = parts["train"].targets
        self._centre, self._unit = targets.mean(), targets.std() or 1.0

    def evaluate(self, state: AveragedState, names: tuple[str, ...]) -> dict[str, Fit]:
        return dict(zip(names, self._fits(names, self.result(state)[0]), strict=True))

    def _fits(self, names: tuple[str, ...], embedding: Embedding) -> Iterator[Fit]:
        raise NotImplementedError

    def _z_scores(self, targets: np.ndarray) -> np.ndarray:
        return (targets - self._centre) / self._unit

    def _in_classes(self, train: Cases) -> Cases:
        return train._replace(targets=bands(train.targets.astype(float), KNOT_BANDS))

    def _targets(self) -> np.ndarray:
        return self._z_scores(self.parts["train"].targets)


class RangeTrainer(NumberTrainer):
    """`RangeEnergy` against fixed references, over candidates in the targets' units."""

    _spread = 4.0

    def __init__(
        self,
        parts: dict[str, Cases],
        references: Cases,
        objective: RangeEnergy,
        device: str,
        threads: int,
        heartbeat: Heartbeat,
    ) -> None:
        super().__init__(parts, device, threads, heartbeat)
        # Dropout goes by position, and one set must give one fit in whatever order it comes.
        self._references, self._in_own_units = references.arranged(), objective
        self.objective = replace(objective, candidates=self._z_scores(objective.candidates))
        # Ties are found in the targets' own units, since z-scores would round them away.
        self._ranking = ranking_weights(self._references.targets, objective.candidates)

    def _fits(self, names: tuple[str, ...], embedding: Embedding) -> Iterator[Fit]:
        origin = self._embedding.basis.centre
        cases = embedding.offsets(self._references.points, origin)
        for name in names:
            self.heartbeat()
            X, targets, _ = self.parts[name]
            distances = cdist(embedding.offsets(X, origin), cases, "sqeuclidean")
            chances = self._in_own_units.chances(distances, self._references.targets)
            losses = self.objective.row_losses(chances, self._z_scores(targets))
            yield Fit(float(losses.mean()), chances @ self._in_own_units.candidates)

    def _fixed_and_moving(self, no_points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._references.points, no_points

    def _terms(self, schedule: Schedule) -> RangeTerms:
        return RangeTerms(self.objective, self._ranking)

    def _labels(self, name: str) -> np.ndarray:
        return self._z_scores(self.parts[name].targets)

    def _score(self, name: str, answers: np.ndarray) -> Fit:
        losses, errors = answers.T
        return Fit(float(losses.mean()), self.parts[name].targets + errors * self._unit)


class MeanTrainer(NumberTrainer, VotingTrainer):
    """The squared error of each row's estimate from other rows."""

    def __init__(self, voters: Voters, device: str, threads: int, heartbeat: Heartbeat) -> None:
        super().__init__(voters.parts, device, threads, heartbeat)
        self._voters, self._stretch = voters, voters.stretch

    def _fits(self, names: tuple[str, ...], embedding: Embedding) -> Iterator[Fit]:
        scored = self._voters.scored(names, embedding, self._embedding.basis.centre)
        for name, (rows, cases, ids) in zip(names, scored, strict=True):
            yield self._fit(name, neighbour_moments(rows, cases, ids, self.heartbeat)[0])

    def _fit(self, name: str, estimates: np.ndarray) -> Fit:
        errors = (estimates - self.parts[name].targets) / self._unit
        return Fit(float(np.square(errors).mean()), estimates)

    def _terms(self, schedule: Schedule) -> VoteTerms:
        values = self._z_scores(self._voters.cases.targets)[:, None]
        return self._voters.terms(self._embedding.basis, values, np.ones(len(values)), True)

    def _score(self, name: str, answers: np.ndarray) -> Fit:
        return self._fit(name, self._centre + answers[:, 0] * self._unit)
