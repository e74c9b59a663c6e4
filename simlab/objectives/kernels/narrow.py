"""Matrix products with many references of few features.

BLAS copies both matrices into a layout of its own, and with few features that costs as much as the
arithmetic. These loops read the references' columns, (d, m), where they lie.
"""

import numpy as np

from simlab.compiling import compiled
from simlab.objectives.kernels.lanes import LANES, load, new_rows, store, zeros

MOST_FEATURES = 32
TILE = 512  # references that stay in cache through a product
ANY_ORDER = {"reassoc", "contract"}  # LLVM vectorises a sum only if it may reorder the terms

Triple = tuple[float, float, float]


@compiled
def project(L: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``L.T @ columns``, (p, m)."""
    (d, m), p = columns.shape, L.shape[1]
    assert m >= LANES
    assert len(L) == d
    projected, tile = np.empty((p, m)), new_rows(d)
    for start in range(0, m, LANES):
        j = min(start, m - LANES)  # the last tile overlaps the one before it
        for e in range(d):
            store(tile, e, 0, load(columns, e, j))
        for f in range(p):
            z = zeros()
            for e in range(d):
                z = z + load(tile, e, 0) * L[e, f]
            store(projected, f, j, z)
    return projected


@compiled(fastmath=ANY_ORDER)
def _plus_multiple(sums: Triple, factor: float, values: Triple) -> Triple:
    return sums[0] + factor * values[0], sums[1] + factor * values[1], sums[2] + factor * values[2]


@compiled(fastmath=ANY_ORDER)
def weighted_sums(weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``weights @ columns.T``, (n, d): the sum of the references under each row of weights.

    Four rows meet three features at a time, since twelve sums fit in the registers. The last row
    and the last feature are repeated to fill their groups.
    """
    n, (d, m) = len(weights), columns.shape
    assert weights.shape[1] == m
    sums = np.zeros((n + 3, d + 2))
    for start in range(0, m, TILE):
        for i in range(0, n, 4):
            w0, w1 = weights[i, start:], weights[min(i + 1, n - 1), start:]
            w2, w3 = weights[min(i + 2, n - 1), start:], weights[min(i + 3, n - 1), start:]
            for f in range(0, d, 3):
                x0, x1 = columns[f, start:], columns[min(f + 1, d - 1), start:]
                x2 = columns[min(f + 2, d - 1), start:]
                s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0)
                for j in range(min(TILE, m - start)):
                    x = x0[j], x1[j], x2[j]
                    s0, s1 = _plus_multiple(s0, w0[j], x), _plus_multiple(s1, w1[j], x)
                    s2, s3 = _plus_multiple(s2, w2[j], x), _plus_multiple(s3, w3[j], x)
                for k in range(3):
                    sums[i, f + k] += s0[k]
                    sums[i + 1, f + k] += s1[k]
                    sums[i + 2, f + k] += s2[k]
                    sums[i + 3, f + k] += s3[k]
    return sums[:n, :d]
