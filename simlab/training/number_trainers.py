"""The torch trainers for a number or for grades: under the energy, or a mean of neighbours."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import bands
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat
from simlab.objectives import RangeEnergy
from simlab.objectives.compatibility_loss import squared_distances
from simlab.objectives.neighbour_mean import neighbour_moments
from simlab.objectives.range_energy import ranking_weights
from simlab.objectives.vote_loss import mean_loss
from simlab.training.averaging import AveragedState
from simlab.training.torch_trainer import TorchTrainer
from simlab.training.trainer import Schedule
from simlab.training.voters import FIRST_SPREAD, Voters

KNOT_BANDS = 8  # of the outcome, which stand for classes when knots and first axes are placed
LEAST_LOSS = 0.02  # added under the logarithm, so that a perfect fit is not chased for ever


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
        """The scores of the named parts."""
        return dict(zip(names, self._fits(names, self.result(state)[0]), strict=True))

    def _fits(self, names: tuple[str, ...], embedding: Embedding) -> Iterator[Fit]:
        raise NotImplementedError

    def _z_scores(self, targets: np.ndarray) -> np.ndarray:
        return (targets - self._centre) / self._unit

    def _in_classes(self, train: Cases) -> Cases:
        return train._replace(targets=bands(train.targets.astype(float), KNOT_BANDS))

    def _put_targets(self, targets: np.ndarray) -> Tensor:
        return self._embedding.put(self._z_scores(targets))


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

    def _losses(
        self, weights: Tensor, order: Tensor, schedule: Schedule, noise: torch.Generator
    ) -> Iterator[Tensor]:
        put = self._embedding.put
        references = put(self._embedding.basis.z_scores(self._references.points))
        ranking, candidates = put(self._ranking), put(self.objective.candidates)
        widths, prior = put(np.diff(self.objective.candidates)), put(np.log(self.objective.shares))
        for rows in order.split(schedule.batch_size):
            points, targets = torch.cat([self._rows[rows], references]), self._targets[rows]
            embedded = self._embedding(weights, points, noise, schedule.weight_decay)
            D = squared_distances(*embedded.split([len(rows), len(references)], dim=1))
            chances = (prior - D @ ranking).softmax(-1)
            steps = ((candidates[1:] - targets[:, None]) / widths).clamp(0, 1)
            misses = chances.cumsum(-1)[..., :-1] - steps
            losses = (chances @ candidates - targets).square() + misses.square() @ widths
            yield relative_loss(losses.sum() / len(rows), self._embedding.heads)


class MeanTrainer(NumberTrainer):
    """The squared error of each row's estimate from other rows."""

    _spread = FIRST_SPREAD

    def __init__(self, voters: Voters, device: str, threads: int, heartbeat: Heartbeat) -> None:
        super().__init__(voters.parts, device, threads, heartbeat)
        self._voters, self._stretch = voters, voters.stretch

    def _fits(self, names: tuple[str, ...], embedding: Embedding) -> Iterator[Fit]:
        scored = self._voters.scored(names, embedding, self._embedding.basis.centre)
        for name, (rows, cases, ids) in zip(names, scored, strict=True):
            estimates = neighbour_moments(rows, cases, ids, self.heartbeat)[0]
            errors = (estimates - self.parts[name].targets) / self._unit
            yield Fit(float(np.square(errors).mean()), estimates)

    def _losses(
        self, weights: Tensor, order: Tensor, schedule: Schedule, noise: torch.Generator
    ) -> Iterator[Tensor]:
        for rows, batch, groups in self._voters.updates(order, schedule.batch_size):
            embedded = self._embedding(weights, self._rows[rows], noise, schedule.weight_decay)
            loss = mean_loss(embedded, self._targets[rows], batch, groups) / batch
            yield relative_loss(loss, self._embedding.heads)


def relative_loss(loss: Tensor, heads: int) -> Tensor:
    """From the heads' summed loss: half the logarithm of its mean, once for each head.

    Of a squared error, that is the Gaussian likelihood with the noise estimated. It makes the
    penalty count for more on a noisy table, and lets no wild outcome outweigh the rest.
    """
    return heads * (loss / heads + LEAST_LOSS).log() / 2
