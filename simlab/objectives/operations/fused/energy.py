"""The class energy, its loss and their gradient. A block of threads sorts each row's distances.

As on the CPU, a key is a distance's float64 bits with the reference's index in the lowest, so
distances that agree to about 12 digits are a tie. It computes in float64, whatever it is given.
"""

import triton
import triton.language as tl
from torch import Tensor

from simlab.objectives.kernels import Psi
from simlab.objectives.operations.fused.launching import kernel, launch, warps_for
from simlab.objectives.operations.operation import MOST_CASES, block_for

KEY_INDICES = tl.constexpr(MOST_CASES)
SIGMOID, LOGISTIC, SOFTMAX = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)
PSI = {"sigmoid": SIGMOID, "logistic": LOGISTIC, "softmax": SOFTMAX}
INFINITY = tl.constexpr(float("inf"))


@triton.jit
def _ends_of_ties(ascending: tl.tensor, BITS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """The first and the last place that hold each value, by binary search."""
    first = tl.zeros(ascending.shape, tl.int32)
    last = tl.zeros(ascending.shape, tl.int32)
    for bit in tl.static_range(BITS - 1, -1, -1):
        below = tl.gather(ascending, first + (1 << bit) - 1, 0) < ascending
        first += below.to(tl.int32) << bit
        reached = tl.gather(ascending, last + (1 << bit), 0) <= ascending
        last += reached.to(tl.int32) << bit
    return first, last


@triton.jit
def _gap_loss(
    energies: tl.tensor, is_own: tl.tensor, places: tl.tensor, temperature: tl.tensor, psi: int
) -> tuple[tl.tensor, tl.tensor]:
    """A row's loss, and its gradient in the energies, which are infinite past the last class."""
    rivals = tl.where(is_own, INFINITY, energies)
    lowest = tl.min(rivals, 0)
    rival = tl.min(tl.where(rivals == lowest, places, KEY_INDICES), 0)
    soft = tl.exp((lowest - rivals) / temperature)
    parts = tl.where(psi == SOFTMAX, soft, (places == rival).to(tl.float64))
    total = tl.sum(parts, 0)
    x = (tl.sum(tl.where(is_own, energies, 0.0), 0) - lowest) / temperature + tl.log(total)
    tail = tl.exp(-tl.abs(x))
    sigmoid = tl.where(x >= 0, 1.0, tail) / (1.0 + tail)
    loss = tl.where(psi == SIGMOID, sigmoid, tl.maximum(x, 0.0) + tl.log(1.0 + tail))
    slope = tl.where(psi == SIGMOID, tail / ((1.0 + tail) * (1.0 + tail)), sigmoid)
    return loss, slope / temperature * tl.where(is_own, 1.0, -parts / total)


@kernel
def _energy_loss(
    D: tl.tensor,
    targets: tl.tensor,
    shares: tl.tensor,
    codes: tl.tensor,
    temperatures: tl.tensor,
    energies: tl.tensor,
    losses: tl.tensor,
    slopes: tl.tensor,
    heads: int,
    b: int,
    m: int,
    n_classes: int,
    psi: int,
    BITS: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    fold = row // (heads * b)
    places = tl.arange(0, 1 << BITS)
    is_real = tl.load(codes + fold * m + places, places < m, n_classes) < n_classes
    n_real = tl.sum(is_real.to(tl.int32), 0)

    # Padding is infinitely far, and so sorts last. No energy depends on the least distance.
    given = tl.load(D + row * m + places, is_real, INFINITY).to(tl.float64)
    bits = (given - tl.min(given, 0)).to(tl.int64, bitcast=True)
    keys = tl.sort(((bits + KEY_INDICES // 2) & -KEY_INDICES) | places)
    order, rounded = keys & (KEY_INDICES - 1), keys & -KEY_INDICES
    code = tl.load(codes + fold * m + order, order < m, n_classes).to(tl.int32)
    is_real = code < n_classes
    excess = tl.where(is_real, rounded.to(tl.float64, bitcast=True), 0.0)
    first, last = _ends_of_ties(rounded, BITS)

    # A distance counts in Z_r E once for each strictly nearer other if it is of class r, and
    # otherwise against it once for each strictly farther case of r. The lanes serve as classes too.
    by_class = tl.full(places.shape, INFINITY, tl.float64)
    pairs = tl.full(places.shape, 1, tl.int32)
    balance = tl.zeros(places.shape, tl.int32)
    r = 0
    while r < n_classes:
        is_member = code == r
        members = is_member.to(tl.int32)
        seen, size = tl.cumsum(members, 0), tl.sum(members, 0)
        others_nearer = first - tl.gather(seen - members, first, 0)
        own_farther = size - tl.gather(seen, last, 0)
        conflict = tl.sum(tl.where(is_member, others_nearer, -own_farther) * excess, 0)
        by_class = tl.where(places == r, conflict / (size * (n_real - size)), by_class)
        pairs = tl.where(places == r, size * (n_real - size), pairs)
        balance = tl.where(is_member, others_nearer + own_farther, balance)
        r += 1
    tl.store(energies + row * n_classes + places, by_class, places < n_classes)

    case = fold * b + row % b
    share, temperature = tl.load(shares + case), tl.load(temperatures + fold)
    is_own = places == tl.load(targets + case)
    loss, in_energies = _gap_loss(by_class, is_own, places, temperature, psi)
    tl.store(losses + row, share * loss)

    weights = tl.gather(share * in_energies / pairs, tl.where(is_real, code, 0), 0)
    weights = tl.where(is_real, weights, 0.0)
    farther = tl.sum(weights, 0) - tl.gather(tl.cumsum(weights, 0), last, 0)
    slope = tl.where(is_real, weights * balance - farther, 0.0)
    tl.store(slopes + row * m + order, slope, order < m)


def energy_loss(
    D: Tensor,
    targets: Tensor,
    shares: Tensor,
    codes: Tensor,
    temperatures: Tensor,
    n_classes: int,
    psi: Psi,
    cells: int = 0,
) -> tuple[Tensor, Tensor, Tensor]:
    folds, heads, b, m = D.shape
    results = (
        D.new_empty(folds, heads, b, n_classes),
        D.new_empty(D.shape[:3]),
        D.new_empty(D.shape),
    )
    given, sizes = (D, targets, shares, codes, temperatures), (heads, b, m, n_classes)
    block = block_for(m)
    constants = {"BITS": block.bit_length() - 1, "num_warps": warps_for(block)}
    launch(
        _energy_loss, (folds * heads * b,), *given, *results, *sizes, PSI[psi].value, **constants
    )
    return results
