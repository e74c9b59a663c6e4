"""The class energy in NumPy alone, for work that is done before Numba could be loaded.

It rounds distances as the compiled kernel's keys do (see `lanes`), so the two agree on which
distances are equal. Their energies can still differ in about the twelfth digit, because the kernel
fuses multiplications with additions. `near_ties` finds the rows for which that could matter.
"""

import numpy as np

from simlab.heartbeat import Heartbeat, carry_on

BLOCK = 2**15  # distances handled together, which then stay in cache
#: So few rows take about as long as the compiled kernel needs to prepare its references, and so few
#: distances take under a millisecond.
FEW_ROWS, FEW_DISTANCES = 32, 2**14
#: As in the compiled kernel, whose modules cannot be imported without Numba.
MIN_INDEX_BITS = 12
LEAST, MOST = 2.0**-1022, 2.0**1023
#: Two energies are nearly tied within this many rounding steps of the largest distance. Rounding
#: the other way moves an energy by two steps at most, and the errors of the sums are smaller.
TIE_STEPS = 16


def suits(rows: int, references: int) -> bool:
    """Whether work is small enough for `energies`. It depends on the sizes alone."""
    return rows <= FEW_ROWS or rows * references <= FEW_DISTANCES


def squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """From rows, (b, d), to columns, (d, m).

    Each is summed from differences in the features' order, so a pair gets the same bits whichever
    way round and in whichever block it comes.
    """
    D = np.zeros((len(rows), columns.shape[1]))
    block_rows = max(BLOCK // max(D.shape[1], 1), 1)
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(rows), block_rows):
            block = D[start : start + block_rows]
            term = np.empty_like(block)
            for x, z in zip(rows[start : start + block_rows].T[:, :, None], columns, strict=True):
                np.subtract(x, z, out=term)
                block += np.square(term, out=term)
    return D


def rounded(D: np.ndarray) -> np.ndarray:
    """Squared distances to m references, (b, m), with only the digits that their keys hold."""
    step = _key_step(D.shape[1])
    bits = np.fmax(np.fmin(D, MOST), LEAST).view(np.int64)
    return ((bits + step // 2) & -step).view(np.float64)


def energies(
    points: np.ndarray, references: np.ndarray, codes: np.ndarray, heartbeat: Heartbeat = carry_on
) -> np.ndarray:
    """Energies, (n, K), of embedded points against embedded references, as `Kernel` defines them.

    The gap between two successive distances counts once for each violating pair that spans it: a
    reference of another class before it, and one of the class after it. A row's energies have the
    same bits whichever rows come with it.

    Examples
    --------
    >>> energies(np.array([[3.0]]), np.array([[0.0], [1.0], [4.0]]), np.array([0, 0, 1])).tolist()
    [[5.5, 0.0]]
    """
    m, sizes = len(codes), np.bincount(codes)
    if len(sizes) < 2 or not sizes.all():
        raise ValueError("The energy needs two classes or more, each with a reference case.")
    columns, places = np.ascontiguousarray(references.T, np.float64), np.arange(1.0, m)
    sums, block_rows = np.empty((len(points), len(sizes))), max(BLOCK // m, 1)
    for start in range(0, len(points), block_rows):
        rows = slice(start, start + block_rows)
        D = rounded(squared_distances(points[rows], columns))
        order = D.argsort(axis=1)
        gaps, sorted_codes = np.diff(np.take_along_axis(D, order, axis=1)), codes[order[:, :-1]]
        for code, size in enumerate(sizes):
            heartbeat()
            own = np.cumsum(sorted_codes == code, axis=1)
            with np.errstate(over="ignore"):
                sums[rows, code] = np.sum((places - own) * (size - own) * gaps, axis=1)
    return sums / (sizes * (m - sizes))


def near_ties(found: np.ndarray, points: np.ndarray, references: np.ndarray) -> np.ndarray:
    """The rows in which rounding could decide the order of two energies that were ``found``."""
    share = TIE_STEPS * _key_step(len(references)) * np.finfo(float).eps
    with np.errstate(over="ignore", invalid="ignore"):
        farthest = np.square(_lengths(points) + _lengths(references).max())
        close = np.diff(np.sort(found, axis=1)) <= share * farthest[:, None]
    return np.unique(close.nonzero()[0])


def _key_step(references: int) -> int:
    """How far apart the bits of two successive rounded distances are."""
    return 2 ** max(MIN_INDEX_BITS, (references - 1).bit_length())


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", points, points))
