"""Adam, the penalty and the running average, in one pass over the weights."""

import triton
import triton.language as tl
from torch import Tensor

from simlab.objectives.operations import adam as plain
from simlab.objectives.operations.fused.launching import kernel, launch

BLOCK, EPSILON = tl.constexpr(1024), tl.constexpr(plain.EPSILON)


@kernel
def _adam(
    state: tl.tensor, gradient: tl.tensor, scales: tl.tensor, rates: tl.tensor, w: int
) -> None:
    fold = tl.program_id(1).to(tl.int64)
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    is_there, own, layer = places < w, fold * w + places, tl.num_programs(1).to(tl.int64) * w
    weights = tl.load(state + own, is_there, 0.0)
    mean = tl.load(state + layer + own, is_there, 0.0)
    square = tl.load(state + 2 * layer + own, is_there, 0.0)
    average = tl.load(state + 3 * layer + own, is_there, 0.0)
    gain = tl.load(scales + own, is_there, 0.0)
    unit = tl.load(scales + layer + own, is_there, 0.0)
    pull = tl.load(scales + 2 * layer + own, is_there, 0.0)
    anchor = tl.load(scales + 3 * layer + own, is_there, 0.0)
    row = rates + 6 * fold
    strength, first, second = tl.load(row), tl.load(row + 1), tl.load(row + 2)
    step, unbias, averaging = tl.load(row + 3), tl.load(row + 4), tl.load(row + 5)

    slope = gain * (tl.load(gradient + own, is_there, 0.0) + strength * pull * (weights - anchor))
    mean += first * (slope - mean)
    square += second * (slope * slope - square)
    weights -= unit * step * mean / (tl.sqrt(square * unbias) + EPSILON)
    tl.store(state + own, weights, is_there)
    tl.store(state + layer + own, mean, is_there)
    tl.store(state + 2 * layer + own, square, is_there)
    tl.store(state + 3 * layer + own, average + averaging * (weights - average), is_there)


def adam(state: Tensor, gradient: Tensor, scales: Tensor, rates: Tensor) -> Tensor:
    folds, w = gradient.shape
    launch(_adam, (triton.cdiv(w, BLOCK.value), folds), state, gradient, scales, rates, w)
    return state
