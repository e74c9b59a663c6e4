"""The losses of `NeighbourVote` and `NeighbourMean`, with their gradients written out."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.neighbour_vote import FLOOR, NEAR
from simlab.objectives.operations.operation import Operation

LEAST_SQUARE = 1e-6  # a root has no slope at 0
FAR = 40.0  # past this much beyond the nearest, a weight would be a denormal number, which is slow
BARRED = 1e4  # added to the distance of a point that may not vote, so that it does only if none may
ABSENT = 1e15  # the distance of padding. It is finite, since a step may have nothing else.


def vote_loss(
    D: Tensor, targets: Tensor, shares: Tensor, groups: Tensor | None, is_number: bool
) -> tuple[Tensor, Tensor]:
    """Each row's share of the loss, (F, h, b), and the gradient in D, which is spoiled.

    Parameters
    ----------
    D : Tensor of shape (F, h, b, m)
        From the first b points to all of them. None votes for itself.
    targets : Tensor of shape (F, m)
        Numbers, or the codes of classes as floats.
    shares : Tensor of shape (F, b)
        The factor of each row's loss.
    groups : Tensor of shape (F, m), optional
        Points of one group do not vote for each other. Padding has the group −1.
    is_number : bool
        Whether the loss is the squared error of the weighted mean, and not −ln of the class's vote.
    """
    b = D.shape[2]
    distances = D.clamp_(min=LEAST_SQUARE).sqrt_()
    if groups is not None:
        voters = groups[:, None, None]
        distances.add_(groups[:, None, :b, None] == voters, alpha=BARRED)
        distances.masked_fill_(voters < 0, ABSENT)
    distances.diagonal(dim1=2, dim2=3).fill_(torch.inf)
    inverse = (distances + NEAR).reciprocal_()
    weights = (distances.amin(-1, keepdim=True) - distances).clamp_(min=-FAR).exp_().mul_(inverse)
    total = weights.sum(-1, keepdim=True)

    own, values = targets[:, None, :b, None], targets[:, None, None]
    if not is_number:
        values = (own == values).to(D.dtype)
    mean = (weights * values).sum(-1, keepdim=True) / total
    if is_number:
        losses, fall = (own - mean).square(), 2 * (own - mean)
    else:
        losses, fall = -(mean + FLOOR).log(), 1 / (mean + FLOOR)
    factors = shares[:, None, :, None]
    slopes = weights.mul_(values - mean).mul_(inverse.add_(1)).div_(distances)
    return (losses * factors).squeeze(-1), slopes.mul_(fall * factors / (2 * total))


def _examples(rng: np.random.Generator, m: int) -> list[tuple[Any, ...]]:
    D, shares = rng.uniform(0.1, 9, (2, 2, 2, m)), np.array([[0.5, 0.25], [1.0, 0.0]])
    classes, numbers = rng.integers(0, 3, (2, m)).astype(float), rng.normal(size=(2, m))
    groups = np.array([np.arange(m) // 3, np.r_[: m - 2, -1, -1]])
    only_padding = D, numbers, 0 * shares, np.full((2, m), -1), True
    return [(D, classes, shares, groups, False), (D, numbers, shares, None, True), only_padding]


VOTE = Operation("votes", vote_loss, _examples)
