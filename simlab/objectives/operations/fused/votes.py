"""The loss of a vote or of a weighted mean, with a block of threads for each row."""

import torch
import triton.language as tl
from torch import Tensor

from simlab.objectives.operations import votes
from simlab.objectives.operations.fused.launching import kernel, launch, warps_for
from simlab.objectives.operations.operation import block_for

LEAST_SQUARE, FAR = tl.constexpr(votes.LEAST_SQUARE), tl.constexpr(votes.FAR)
BARRED, ABSENT = tl.constexpr(votes.BARRED), tl.constexpr(votes.ABSENT)
NEAR, FLOOR = tl.constexpr(votes.NEAR), tl.constexpr(votes.FLOOR)
INFINITY = tl.constexpr(float("inf"))


@kernel
def _vote_loss(
    D: tl.tensor,
    targets: tl.tensor,
    shares: tl.tensor,
    groups: tl.tensor,
    losses: tl.tensor,
    slopes: tl.tensor,
    heads: int,
    b: int,
    m: int,
    has_groups: int,
    is_number: int,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    fold, own_place, places = row // (heads * b), row % b, tl.arange(0, BLOCK)
    is_there = places < m
    distances = tl.sqrt(tl.maximum(tl.load(D + row * m + places, is_there, 1.0), LEAST_SQUARE))
    may_vote = is_there & (places != own_place)
    if has_groups != 0:
        group = tl.load(groups + fold * m + places, is_there, -1)
        is_barred = group == tl.load(groups + fold * m + own_place)
        distances = tl.where(is_barred, distances + BARRED, distances)
        distances = tl.where(group < 0, ABSENT, distances)
    nearest = tl.min(tl.where(may_vote, distances, INFINITY), 0)
    inverse = 1.0 / (distances + NEAR)
    beyond = tl.where(may_vote, tl.minimum(distances - nearest, FAR), INFINITY)
    weights = tl.exp(-beyond) * inverse
    total = tl.sum(weights, 0)

    own = tl.load(targets + fold * m + own_place)
    values = tl.load(targets + fold * m + places, is_there, 0.0)
    if is_number == 0:
        values = (values == own).to(values.dtype)
    mean = tl.sum(weights * values, 0) / total
    if is_number != 0:
        loss, fall = (own - mean) * (own - mean), 2 * (own - mean)
    else:
        loss, fall = -tl.log(mean + FLOOR), 1.0 / (mean + FLOOR)
    share = tl.load(shares + fold * b + own_place)
    tl.store(losses + row, share * loss)
    slope = weights * (values - mean) * (inverse + 1) / distances
    tl.store(slopes + row * m + places, slope * (fall * share / (2 * total)), is_there)


def vote_loss(
    D: Tensor, targets: Tensor, shares: Tensor, groups: Tensor | None, is_number: bool
) -> tuple[Tensor, Tensor]:
    folds, heads, b, m = D.shape
    results, block = (D.new_empty(D.shape[:3]), D.new_empty(D.shape)), block_for(m)
    flags = int(groups is not None), int(is_number)
    if groups is None:
        groups = D.new_empty(1, dtype=torch.int64)  # never read, but one kernel serves both
    arguments = D, targets, shares, groups, *results, heads, b, m, *flags
    launch(_vote_loss, (folds * heads * b,), *arguments, BLOCK=block, num_warps=warps_for(block))
    return results
