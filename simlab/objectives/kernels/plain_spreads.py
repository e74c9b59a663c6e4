"""The range energy's sums over pairs: in NumPy for small work, and otherwise compiled."""

import numpy as np

from simlab.objectives.kernels.allowance import NUMPY_ALLOWANCE

BLOCK = 2**16  # distances held at once
# Seconds on one thread, as in `cost`.
A_GROUPING = 1.5e-4
A_DISTANCE = 5e-8  # under each grouping


def spreads_between(ascending: np.ndarray, order: np.ndarray, groupings: np.ndarray) -> np.ndarray:
    """`spreads.spreads_between`, in whichever form suits the work. Both give the same bits."""
    if NUMPY_ALLOWANCE.spend(len(groupings) * (A_GROUPING + ascending.size * A_DISTANCE)):
        return plain_spreads(ascending, order, groupings)
    from simlab.objectives.kernels import spreads

    return spreads.spreads_between(ascending, order, groupings)


def plain_spreads(ascending: np.ndarray, order: np.ndarray, groupings: np.ndarray) -> np.ndarray:
    """The compiled loop's additions, in its order, for all the cases of a block of rows at once."""
    n, m = ascending.shape
    spreads, block_rows = np.empty((n, len(groupings))), max(BLOCK // m, 1)
    for start in range(0, n, block_rows):
        rows = slice(start, start + block_rows)
        D = ascending[rows]
        before = np.zeros_like(D)
        np.cumsum(D[:, :-1], axis=1, out=before[:, 1:])
        for g, grouping in enumerate(groupings):
            counts, sums = _earlier_in_group(D, grouping, order[rows])
            terms = (np.arange(m) - counts) * D - (before - sums)
            spreads[rows, g] = terms.cumsum(axis=1)[:, -1]  # `sum` would add in another order
    return spreads


def _earlier_in_group(
    D: np.ndarray, grouping: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each sorted distance, (b, m), how many of its group come before it, and their sum."""
    groups = grouping.astype(np.min_scalar_type(len(grouping)))  # NumPy sorts small types by radix
    by_group = groups[order].argsort(axis=1, kind="stable")
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    counts, sums = np.zeros_like(D), np.zeros_like(D)
    rows = np.arange(len(D))[:, None, None]
    for size in np.unique(sizes[sizes > 1]):
        members = by_group[:, starts[sizes == size, None] + np.arange(size)]  # (b, groups, size)
        counts[rows, members] = np.arange(size)
        sums[rows, members[..., 1:]] = D[rows, members[..., :-1]].cumsum(axis=2)
    return counts, sums
