"""Several folds' losses along a first axis, F. A trainer gives the terms of its own fold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from simlab.datasets.cases import Cases
from simlab.objectives import RangeEnergy
from simlab.objectives.kernels import Psi
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.neighbour_vote import NEAR
from simlab.objectives.operations import ranges
from simlab.objectives.operations.energy import ReferenceClasses, SortedEnergy
from simlab.objectives.operations.pairs import CHAIN, DISTANCES
from simlab.objectives.operations.votes import VOTE
from simlab.training.graphs import Inputs

LEAST_LOSS = 0.02  # added under the logarithm, so that a perfect fit is not chased for ever


class StackedLoss:
    """A loss of the first b points, from their distances to the last m, summed over the heads."""

    #: The points that `answers` are found against, if those are not the references.
    cases: Tensor | None = None

    def __init__(self, terms: Sequence[Any], m: int, device: TorchDevice) -> None:
        self._m, self._device = m, device
        self._ones: Tensor | None = None
        self._distances, self._chain = DISTANCES.on(device, m), CHAIN.on(device, m)

    def gradient(self, points: Tensor, inputs: Inputs) -> Tensor:
        """Its gradient in the embedded points, (F, h, p, n)."""
        D = self._distances(points, inputs["shares"].shape[1], self._m)
        return self._chain(points, self._slopes(D, inputs))

    def answers(self, D: Tensor, labels: Tensor) -> Tensor:
        """What a trainer scores some rows by, (F, n, k), from their distances, (F, 1, n, m)."""
        raise NotImplementedError

    def _slopes(self, D: Tensor, inputs: Inputs) -> Tensor:
        """The gradient in the distances."""
        raise NotImplementedError

    def _relative(self, losses: Tensor, slopes: Tensor) -> Tensor:
        """The gradient of half the logarithm of the heads' mean loss, once for each head.

        Of a squared error, that is the Gaussian likelihood with the noise estimated. It makes the
        penalty count for more on a noisy table, and lets no wild outcome outweigh the rest.
        """
        heads, rows = losses.shape[1], losses.flatten(1)
        if self._ones is None:  # in the first step, which is never captured
            self._ones = rows.new_ones(rows.shape[1])
        doubled = torch.addmv(self._ones[0], rows, self._ones, beta=2 * LEAST_LOSS, alpha=2 / heads)
        return slopes.div_(doubled[:, None, None, None])


class EnergyLoss(StackedLoss):
    """Its answers are the energies."""

    def __init__(self, terms: Sequence["EnergyTerms"], m: int, device: TorchDevice) -> None:
        super().__init__(terms, m, device)
        self._energy, self._psi = SortedEnergy([t.classes for t in terms], device), terms[0].psi

    def gradient(self, points: Tensor, inputs: Inputs) -> Tensor:
        """The rows go in blocks, if a batch's distances would not fit in memory."""
        (folds, heads), b = points.shape[:2], inputs["shares"].shape[1]
        size = max(self._device.cells // (folds * heads * self._m), 1)
        if b <= size:
            return super().gradient(points, inputs)
        gradient = torch.zeros_like(points)
        for start in range(0, b, size):
            rows = slice(start, min(start + size, b))
            block = torch.cat([points[..., rows], points[..., b:]], dim=-1)
            own = {name: inputs[name][:, rows] for name in ("targets", "shares")}
            found = super().gradient(block, own)
            gradient[..., rows] = found[..., : -self._m]
            gradient[..., b:] += found[..., -self._m :]
        return gradient

    def answers(self, D: Tensor, labels: Tensor) -> Tensor:
        return self._energy.energies(D)[:, 0]

    def _slopes(self, D: Tensor, inputs: Inputs) -> Tensor:
        return self._energy.loss(D, inputs["targets"], inputs["shares"], self._psi)[1]


class VoteLoss(StackedLoss):
    """Its answers are the means of the voters' values, and its labels the rows' groups or −1."""

    def __init__(self, terms: Sequence["VoteTerms"], m: int, device: TorchDevice) -> None:
        super().__init__(terms, m, device)
        self._vote_loss, self._is_number = VOTE.on(device, m), terms[0].is_number
        self.cases = device.stack([t.voters.points for t in terms])
        self._values = device.stack([t.voters.targets for t in terms])
        self._factors = device.stack([t.factors for t in terms])[:, None]
        self._groups = device.stack([t.voters.ids for t in terms], -1)[:, None]
        self._scales = device.put(np.array([[[t.scale]] for t in terms]))

    def answers(self, D: Tensor, labels: Tensor) -> Tensor:
        distances, absent = D[:, 0].clamp(min=0).sqrt() * self._scales, self._groups < 0
        barred = absent | (labels[..., None] == self._groups)
        barred = torch.where(barred.all(-1, keepdim=True), absent, barred)  # some case must vote
        distances.masked_fill_(barred, torch.inf)
        weights = (distances.amin(-1, keepdim=True) - distances).exp() / (distances + NEAR)
        weights *= self._factors
        return weights @ self._values.to(D.dtype) / weights.sum(-1, keepdim=True)

    def _slopes(self, D: Tensor, inputs: Inputs) -> Tensor:
        rows = inputs["targets"], inputs["shares"], inputs.get("groups")
        losses, slopes = self._vote_loss(D, *rows, self._is_number)
        return self._relative(losses, slopes) if self._is_number else slopes


class RangeLoss(StackedLoss):
    """Its answers are each row's loss and its estimate's error, and its labels the outcomes."""

    def __init__(self, terms: Sequence["RangeTerms"], m: int, device: TorchDevice) -> None:
        super().__init__(terms, m, device)
        self._ranking = device.stack([t.ranking for t in terms], at_end=True)
        count = self._ranking.shape[2]
        tables = [ranges.candidate_table(t.objective, count) for t in terms]
        self._candidates, self._range_loss = device.stack(tables), ranges.range_loss
        if count <= ranges.MOST_CANDIDATES:
            self._range_loss = ranges.RANGE.on(device, m)

    def answers(self, D: Tensor, labels: Tensor) -> Tensor:
        terms = self._ranking.to(D.dtype), self._candidates.to(D.dtype)
        losses, _, errors, _ = ranges.range_errors(D, labels, *terms)
        return torch.cat([losses[..., None], errors], dim=-1)[:, 0]

    def _slopes(self, D: Tensor, inputs: Inputs) -> Tensor:
        rows = inputs["targets"], inputs["shares"]
        return self._relative(*self._range_loss(D, *rows, self._ranking, self._candidates))


class EnergyTerms(NamedTuple):
    classes: ReferenceClasses
    psi: Psi


class VoteTerms(NamedTuple):
    """A vote for a class or, if it ``is_number``, a weighted mean.

    The rest serves the curves. The ``voters`` have values as their targets, (m, k), and groups as
    their ids. Their weights are multiplied by ``factors``, and their distances by ``scale``.
    """

    is_number: bool
    voters: Cases
    factors: np.ndarray
    scale: float


class RangeTerms(NamedTuple):
    objective: RangeEnergy
    ranking: np.ndarray


def stacked_loss(terms: Sequence[Any], m: int, device: TorchDevice) -> StackedLoss:
    """The loss of folds with these terms, against m references or voters."""
    losses = {EnergyTerms: EnergyLoss, VoteTerms: VoteLoss, RangeTerms: RangeLoss}
    return losses[type(terms[0])](terms, m, device)
