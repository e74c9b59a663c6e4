"""From embedded points to their squared distances, and from a gradient in those back again.

``points`` has the shape (F, h, p, n). Its first b are the rows, and its last m the cases. Either
the cases follow the rows, or all the points are cases.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.operations.operation import Operation


def squared_distances(rows: Tensor, cases: Tensor) -> Tensor:
    """From shapes (F, h, p, b) and (F, h, p, m) to (F, h, b, m)."""
    D = rows.square().sum(-2).unsqueeze(-1) + cases.square().sum(-2, keepdim=True)
    D.view(-1, *D.shape[2:]).baddbmm_(rows.flatten(0, 1).mT, cases.flatten(0, 1), alpha=-2)
    return D


def distances(points: Tensor, b: int, m: int) -> Tensor:
    """`squared_distances` from the rows to the cases."""
    return squared_distances(points[..., :b], points[..., -m:])


def chain(points: Tensor, slopes: Tensor) -> Tensor:
    """The gradient in the points, from that in the distances, (F, h, b, m).

    D_ij has the gradient 2 (z_i − z_j) in z_i, and the opposite in z_j.
    """
    b, m = slopes.shape[-2:]
    G, flat = slopes.flatten(0, 1), points.flatten(0, 1)
    rows, cases = flat[..., :b], flat[..., -m:]
    in_rows = (rows * G.sum(2)[:, None]).baddbmm_(cases, G.mT, beta=2, alpha=-2)
    gradient = (cases * G.sum(1)[:, None]).baddbmm_(rows, G, beta=2, alpha=-2)
    if m == flat.shape[2]:
        gradient[..., :b].add_(in_rows)
    else:
        gradient = torch.cat([in_rows, gradient], dim=2)
    return gradient.view(points.shape)


def _distance_examples(rng: np.random.Generator, m: int) -> list[tuple[Any, ...]]:
    return [(rng.normal(size=(2, 2, 11, n)), 9, m) for n in (m, m + 9)]


def _chain_examples(rng: np.random.Generator, m: int) -> list[tuple[Any, ...]]:
    return [(z, rng.normal(size=(2, 2, b, m))) for z, b, _ in _distance_examples(rng, m)]


DISTANCES = Operation("distances", distances, _distance_examples)
CHAIN = Operation("the chain rule", chain, _chain_examples)
