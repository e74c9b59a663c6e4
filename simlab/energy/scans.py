"""The compiled loops of the CPU kernel.

A *key* is a distance's float64 bits, rounded, with the reference's index in the lowest bits.
Non-negative floats order as their bits do, so NumPy's SIMD integer sort gives the sorted distances
and the permutation at once, at about half the cost of an argsort.

The loops are serial and release the GIL. Numba's parallel loops abort the process on its workqueue
layer when two threads call them, as two visitors' runs would.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

TILE = 256  # references handled together: their coordinates stay in cache across the anchors


@intrinsic
def _as_float(context: Any, bits: Any) -> Any:
    """Read an int64's bits as a float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(types.float64))

    return types.float64(types.int64), emit


@njit(nogil=True, cache=True, fastmath={"contract"})
def distance_keys(anchors: np.ndarray, projected: np.ndarray, mask: int) -> np.ndarray:
    """Keys, (b, m), of the squared distances from anchors, (b, p), to references, (p, m).

    Distances come from differences, which lose nothing when classes lie far apart.
    """
    p, m = projected.shape
    keys = np.empty((len(anchors), m), np.int64)
    D = np.empty(TILE)
    bits = D.view(np.int64)
    half = (mask + 1) // 2
    for start in range(0, m, TILE):
        stop = min(start + TILE, m)
        width = stop - start
        for i in range(len(anchors)):
            D[:width] = 0.0
            # Four features a pass: the loop is bound by loading and storing D.
            for f in range(0, p - 3, 4):
                a0, a1, a2, a3 = (
                    anchors[i, f],
                    anchors[i, f + 1],
                    anchors[i, f + 2],
                    anchors[i, f + 3],
                )
                z0, z1 = projected[f, start:stop], projected[f + 1, start:stop]
                z2, z3 = projected[f + 2, start:stop], projected[f + 3, start:stop]
                for j in range(width):
                    D[j] += (
                        (a0 - z0[j]) ** 2
                        + (a1 - z1[j]) ** 2
                        + (a2 - z2[j]) ** 2
                        + (a3 - z3[j]) ** 2
                    )
            for f in range(p - p % 4, p):
                a0, z0 = anchors[i, f], projected[f, start:stop]
                for j in range(width):
                    D[j] += (a0 - z0[j]) ** 2
            row = keys[i, start:stop]
            for j in range(width):
                row[j] = ((bits[j] + half) & ~mask) | (start + j)
    return keys


@njit(nogil=True, cache=True)
def scan_energies(keys: np.ndarray, mask: int, codes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Energies, (b, K), from sorted keys. A case is violated by the other-class cases before it."""
    energies = np.zeros((len(keys), len(pairs)))
    counts, sums = np.empty(len(pairs)), np.empty(len(pairs))
    for i in range(len(keys)):
        row, energy = keys[i], energies[i]
        counts[:] = 0.0
        sums[:] = 0.0
        seen = total = 0.0
        for t in range(len(row)):
            c = codes[np.uint64(row[t] & mask)]
            D: float = _as_float(row[t] & ~mask)  # type: ignore[call-arg]  # Numba adds the context
            energy[c] += (seen - counts[c]) * D - (total - sums[c])
            counts[c] += 1.0
            sums[c] += D
            seen += 1.0
            total += D
        for c in range(len(pairs)):
            energy[c] /= pairs[c]
    return energies


@njit(nogil=True, cache=True)
def _psi(x: float, logistic: bool) -> tuple[float, float]:
    """ψ(x) and its slope, without overflow."""
    tail = math.exp(-abs(x))
    sigmoid = (1.0 if x >= 0 else tail) / (1.0 + tail)
    if logistic:
        return max(x, 0.0) + math.log1p(tail), sigmoid
    return sigmoid, tail / (1.0 + tail) ** 2


@njit(nogil=True, cache=True)
def _add_slopes(
    g: np.ndarray,
    keys: np.ndarray,
    mask: int,
    codes: np.ndarray,
    flags: np.ndarray,
    sizes: tuple[float, float],
    weights: tuple[float, float],
) -> None:
    """Add to g the weighted Z_r ∂E/∂D of two classes, from the pairs within a run of sorted keys.

    A case of r gains one for each other case before it; any other case loses one for each case of
    r after it. ``flags[c]`` says whether c is either class: a branch would often be mispredicted.
    """
    seen_a = seen_b = 0.0
    for t in range(len(keys)):
        j = np.uint64(keys[t] & mask)
        in_a, in_b = flags[codes[j], 0], flags[codes[j], 1]
        after_a, after_b = sizes[0] - seen_a, sizes[1] - seen_b
        slope_a = in_a * (t - seen_a + after_a) - after_a
        slope_b = in_b * (t - seen_b + after_b) - after_b
        g[j] += weights[0] * slope_a + weights[1] * slope_b
        seen_a += in_a
        seen_b += in_b


@njit(nogil=True, cache=True)
def scan_gradient(
    keys: np.ndarray,
    mask: int,
    codes: np.ndarray,
    sizes: np.ndarray,
    pairs: np.ndarray,
    y: np.ndarray,
    temperature: float,
    logistic: bool,
) -> tuple[float, np.ndarray]:
    """The summed loss and its gradient in D, (b, m), from sorted keys."""
    energies = scan_energies(keys, mask, codes, pairs)
    b, m = keys.shape
    G = np.zeros((b, m))
    flags = np.empty((len(sizes), 2))
    loss = 0.0
    for i in range(b):
        row, own, energy = keys[i], y[i], energies[i]
        own_energy, energy[own] = energy[own], np.inf
        rival = energy.argmin()
        value, slope = _psi((own_energy - energy[rival]) / temperature, logistic)
        loss += value
        up, down = slope / (temperature * pairs[own]), slope / (temperature * pairs[rival])
        flags[:] = 0.0
        flags[own, 0] = flags[rival, 1] = 1.0
        _add_slopes(
            G[i], row, mask, codes, flags, (float(sizes[own]), float(sizes[rival])), (up, -down)
        )

        # A pair at equal distances has no slope, so take back the pairs within each run of ties.
        start = 0
        for stop in range(1, m + 1):
            if stop == m or (row[stop] ^ row[stop - 1]) > mask:
                if stop - start > 1:
                    n_own = n_rival = 0.0
                    for key in row[start:stop]:
                        n_own += flags[codes[key & mask], 0]
                        n_rival += flags[codes[key & mask], 1]
                    _add_slopes(
                        G[i], row[start:stop], mask, codes, flags, (n_own, n_rival), (-up, down)
                    )
                start = stop
    return loss, G
