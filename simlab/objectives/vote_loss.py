"""The losses of `NeighbourVote` and `NeighbourMean` in torch.

Their gradients are written out, which halves the time of a step.
"""

import torch
from torch import Tensor

from simlab.objectives.compatibility_loss import squared_distances, with_gradient
from simlab.objectives.neighbour_vote import FLOOR, NEAR

LEAST_SQUARE = 1e-6  # a root has no slope at 0
FAR = 40.0  # past this much beyond the nearest, a weight would be a denormal number, which is slow
BARRED = 1e4  # added to the distance of a point that may not vote, so that it does only if none may


def vote_loss(points: Tensor, targets: Tensor, batch: int, groups: Tensor | None = None) -> Tensor:
    """The summed loss of the first ``batch`` points, for each of which all the others vote.

    ``points`` has the shape (heads, m, p), and each head votes by itself. Points of one of the
    ``groups`` do not vote for each other.
    """
    with torch.no_grad():
        weights, inverse, distances = _weigh(points, batch, groups)
        total = weights.sum(-1, keepdim=True)
        alike = (targets[:batch, None] == targets).to(points.dtype)
        share = (weights * alike).sum(-1, keepdim=True) / total
        G = weights.mul_(alike - share).mul_(inverse.add_(1)).div_(distances)
        gradient = _chain(G.div_(total * (share + FLOOR)), points)
        loss = -(share + FLOOR).log().sum()
    return with_gradient(points, loss, gradient)


def mean_loss(points: Tensor, targets: Tensor, batch: int, groups: Tensor | None = None) -> Tensor:
    """`vote_loss` for numbers: the summed squared error of the others' weighted mean."""
    with torch.no_grad():
        weights, inverse, distances = _weigh(points, batch, groups)
        total = weights.sum(-1, keepdim=True)
        means = (weights @ targets)[..., None] / total
        errors = targets[:batch, None] - means
        G = weights.mul_(targets - means).mul_(inverse.add_(1)).div_(distances)
        gradient = _chain(G.mul_(2 * errors / total), points)
        loss = errors.square().sum()
    return with_gradient(points, loss, gradient)


def _weigh(points: Tensor, batch: int, groups: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """The weights, not yet scaled to add up to 1, then 1 / (d + NEAR), and the distances d."""
    distances = squared_distances(points[:, :batch], points).clamp_(min=LEAST_SQUARE).sqrt_()
    if groups is not None:
        distances.add_(groups[:batch, None] == groups, alpha=BARRED)
    distances.diagonal(dim1=1, dim2=2).fill_(torch.inf)
    inverse = (distances + NEAR).reciprocal_()
    weights = (distances.amin(-1, keepdim=True) - distances).clamp_(min=-FAR).exp_()
    return weights.mul_(inverse), inverse, distances


def _chain(G: Tensor, points: Tensor) -> Tensor:
    """The gradient in the points, where G_ij is twice the slope in the squared distance D_ij.

    D_ij has the gradient 2 (z_i − z_j) in z_i.
    """
    batch = G.shape[1]
    rows = points[:, :batch]
    gradient = torch.baddbmm(G.sum(-2)[..., None] * points, G.mT, rows, alpha=-1)
    gradient[:, :batch] += torch.baddbmm(G.sum(-1, keepdim=True) * rows, G, points, alpha=-1)
    return gradient
