"""The loss of the energy of a number, with a block of threads for each row."""

import triton.language as tl
from torch import Tensor

from simlab.objectives.operations import ranges
from simlab.objectives.operations.fused.launching import kernel, launch

CANDIDATES, CASES = tl.constexpr(ranges.MOST_CANDIDATES), tl.constexpr(32)  # in a tile
NARROWEST, NEVER = tl.constexpr(ranges.NARROWEST), tl.constexpr(ranges.NEVER)


@kernel
def _range_loss(
    D: tl.tensor,
    targets: tl.tensor,
    shares: tl.tensor,
    ranking: tl.tensor,
    candidates: tl.tensor,
    losses: tl.tensor,
    slopes: tl.tensor,
    heads: int,
    b: int,
    m: int,
    count: int,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    fold, places = row // (heads * b), tl.arange(0, CANDIDATES)
    is_there, table = places < count, candidates + fold * 3 * count + places
    values, widths = tl.load(table, is_there, 0.0), tl.load(table + count, is_there, 0.0)
    logits = tl.load(table + 2 * count, is_there, NEVER)
    columns = ranking + fold * m * count + places[None, :]
    start = 0
    while start < m:
        cases = start + tl.arange(0, CASES)
        is_entry = (cases < m)[:, None] & is_there[None, :]
        weights = tl.load(columns + cases[:, None] * count, is_entry, 0.0)
        logits -= tl.sum(weights * tl.load(D + row * m + cases, cases < m, 0.0)[:, None], 0)
        start += CASES
    chances = tl.exp(logits - tl.max(logits, 0))
    chances = chances / tl.sum(chances, 0)

    own, share = tl.load(targets + fold * b + row % b), tl.load(shares + fold * b + row % b)
    error = tl.sum(chances * values, 0) - own
    steps = tl.minimum(tl.maximum((values - own) / tl.maximum(widths, NARROWEST) + 1, 0.0), 1.0)
    misses = tl.cumsum(chances, 0) - steps
    areas = misses * widths
    tl.store(losses + row, share * (error * error + tl.sum(misses * areas, 0)))

    in_chances = areas - tl.cumsum(areas, 0) + error * values
    in_energies = -2 * share * chances * (in_chances - tl.sum(chances * in_chances, 0))
    start = 0
    while start < m:
        cases = start + tl.arange(0, CASES)
        is_entry = (cases < m)[:, None] & is_there[None, :]
        weights = tl.load(columns + cases[:, None] * count, is_entry, 0.0)
        tl.store(slopes + row * m + cases, tl.sum(weights * in_energies[None, :], 1), cases < m)
        start += CASES


def range_loss(
    D: Tensor, targets: Tensor, shares: Tensor, ranking: Tensor, candidates: Tensor
) -> tuple[Tensor, Tensor]:
    folds, heads, b, m = D.shape
    results = D.new_empty(D.shape[:3]), D.new_empty(D.shape)
    given, sizes = (D, targets, shares, ranking, candidates), (heads, b, m, candidates.shape[2])
    launch(_range_loss, (folds * heads * b,), *given, *results, *sizes)
    return results
