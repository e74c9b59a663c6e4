"""The loss of `RangeEnergy`, with its gradient written out."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.operations.operation import Operation
from simlab.objectives.range_energy import RangeEnergy

MOST_CANDIDATES = 64  # that the fused kernel takes
NARROWEST = 1e-30  # stands for the width of no gap, in a divisor
NEVER = -1e30  # the logarithm of the share of a candidate that is padding


def candidate_table(objective: RangeEnergy, length: int) -> np.ndarray:
    """Each candidate, the gap to the next, and the logarithm of its share, padded to a length."""
    table, count = np.zeros((3, length)), len(objective.candidates)
    table[0, :count], table[1, : count - 1] = objective.candidates, np.diff(objective.candidates)
    table[2] = NEVER
    table[2, :count] = np.log(objective.shares)
    return table


def range_errors(
    D: Tensor, targets: Tensor, ranking: Tensor, candidates: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each row's loss, its chances, its estimate's error, and each gap's miss times its width."""
    values, widths, priors = candidates[:, :, None, None].unbind(1)
    own = targets[:, None, :, None]
    chances = (priors - D @ ranking[:, None]).softmax(-1)
    errors = (chances * values).sum(-1, keepdim=True) - own
    misses = chances.cumsum(-1) - ((values - own) / widths.clamp(min=NARROWEST) + 1).clamp(0, 1)
    areas = misses * widths
    return errors.square().squeeze(-1) + (misses * areas).sum(-1), chances, errors, areas


def range_loss(
    D: Tensor, targets: Tensor, shares: Tensor, ranking: Tensor, candidates: Tensor
) -> tuple[Tensor, Tensor]:
    """Each row's share of the loss, (F, h, b), and the gradient in D.

    Parameters
    ----------
    D : Tensor of shape (F, h, b, m)
    targets, shares : Tensor of shape (F, b)
        Each row's outcome, and the factor of its loss.
    ranking : Tensor of shape (F, m, K)
        The `ranking_weights`, padded with zeros.
    candidates : Tensor of shape (F, 3, K)
        Each fold's `candidate_table`.
    """
    losses, chances, errors, areas = range_errors(D, targets, ranking, candidates)
    # Half the slope in each chance, less a constant of the row, which the softmax ignores.
    slopes = torch.addcmul(areas - areas.cumsum(-1), errors, candidates[:, 0, None, None])
    slopes = chances * (slopes - (chances * slopes).sum(-1, keepdim=True))
    factors = shares[:, None]
    return losses * factors, (slopes @ ranking[:, None].mT).mul_(-2 * factors[..., None])


def _examples(rng: np.random.Generator, m: int) -> list[tuple[Any, ...]]:
    objectives = [RangeEnergy(np.sort(rng.normal(size=k)), np.full(k, 1 / k)) for k in (50, 7)]
    candidates = np.array([candidate_table(objective, 50) for objective in objectives])
    rows = rng.normal(size=(2, 2)), np.array([[0.5, 0.25], [1.0, 0.0]])
    return [(rng.uniform(0, 9, (2, 2, 2, m)), *rows, rng.normal(size=(2, m, 50)) / m, candidates)]


RANGE = Operation("the energy of a number", range_loss, _examples)
