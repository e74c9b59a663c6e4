"""The compiled loops of the CPU kernel.

Their keys (see `lanes`) are tagged with the reference's index. One SIMD sort gives the sorted
distances and the permutation at once, at about half the cost of an argsort.

A step of a scan often waits for what the step before it stored for the same class. So four rows
are scanned side by side, and the processor works on the others meanwhile.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from simlab.compiling import compiled
from simlab.objectives.kernels.lanes import LANES, bits_add, keys_to, load, new_rows, store

TILE = 128  # references that stay in cache through a matrix product
LONG_ROW = 2**15  # with more references, the gradients of four rows no longer stay in cache
SIGMOID, LOGISTIC, SOFTMAX = range(3)
PSI = {"sigmoid": SIGMOID, "logistic": LOGISTIC, "softmax": SOFTMAX}

#: The mask of a key's index, each reference's class, and each class's n_r and Z_r.
ClassTables = tuple[int, np.ndarray, np.ndarray, np.ndarray]


@intrinsic
def _as_float(context: Any, bits: Any) -> Any:
    """Read an int64's bits as a float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(types.float64))

    return types.float64(types.int64), emit


@compiled
def distance_keys(anchors: np.ndarray, projected: np.ndarray, mask: int) -> np.ndarray:
    """Keys, (b, m), of the squared distances from anchors, (b, p), to references, (p, m)."""
    b, (p, m) = len(anchors), projected.shape
    assert m >= LANES
    keys, references = np.empty((b, m), np.int64), new_rows(p)
    places = np.arange(LANES).reshape(1, LANES)
    for start in range(0, m, LANES):
        j = min(start, m - LANES)  # the last tile overlaps the one before it
        for f in range(p):
            store(references, f, 0, load(projected, f, j))
        for i in range(b):
            store(
                keys, i, j, bits_add(keys_to(references, anchors, i, mask, j), load(places, 0, 0))
            )
    return keys


@compiled
def _energy_step(
    running: np.ndarray, key: int, mask: int, codes: np.ndarray, seen: float, total: float
) -> float:
    """Add a case's violations to its class. Return ``total``, the sum of D so far, plus its D."""
    own = running[codes[np.uint64(key & mask)]]
    D: float = _as_float(key & ~mask)  # type: ignore[call-arg]  # Numba adds the context
    count, summed = own[0], own[1]
    own[2] += (seen - count) * D - (total - summed)
    own[0], own[1] = count + 1.0, summed + D
    return total + D


@compiled
def scan_energies(keys: np.ndarray, classes: ClassTables) -> np.ndarray:
    """Energies, (b, K), from sorted keys. A case is violated by the other-class cases before it."""
    mask, codes, _, pairs = classes
    (b, m), K = keys.shape, len(pairs)
    energies = np.empty((b, K))
    running = np.empty((4, K, 4))  # each class's count, sum of D and Z_r E, in one cache line
    for first in range(0, b, 4):
        n_rows = min(4, b - first)
        running[:] = 0.0
        if n_rows == 4:
            seen = total0 = total1 = total2 = total3 = 0.0
            for t in range(m):
                total0 = _energy_step(running[0], keys[first, t], mask, codes, seen, total0)
                total1 = _energy_step(running[1], keys[first + 1, t], mask, codes, seen, total1)
                total2 = _energy_step(running[2], keys[first + 2, t], mask, codes, seen, total2)
                total3 = _energy_step(running[3], keys[first + 3, t], mask, codes, seen, total3)
                seen += 1.0
        else:
            for k in range(n_rows):
                seen = total = 0.0
                for t in range(m):
                    total = _energy_step(running[k], keys[first + k, t], mask, codes, seen, total)
                    seen += 1.0
        for k in range(n_rows):
            for c in range(K):
                energies[first + k, c] = running[k, c, 2] / pairs[c]
    return energies


@compiled
def _psi(x: float, logistic: bool) -> tuple[float, float]:
    """ψ(x) and its slope, without overflow."""
    tail = math.exp(-abs(x))
    sigmoid = (1.0 if x >= 0 else tail) / (1.0 + tail)
    if logistic:
        return max(x, 0.0) + math.log1p(tail), sigmoid
    return sigmoid, tail / (1.0 + tail) ** 2


@compiled
def _class_weights(
    w: np.ndarray, energy: np.ndarray, own: int, temperature: float, psi: int
) -> float:
    """One case's loss. Its gradient in the case's energies goes to w."""
    own_energy, energy[own] = energy[own], np.inf
    rival, soft = energy.argmin(), psi == SOFTMAX
    x, total = (own_energy - energy[rival]) / temperature, 0.0
    for c in range(len(w)):
        w[c] = math.exp((energy[rival] - energy[c]) / temperature) if soft else c == rival
        total += w[c]
    value, slope = _psi(x + math.log(total) if soft else x, psi != SIGMOID)
    w *= -slope / (temperature * total)
    w[own] = slope / temperature
    return value


@compiled
def tally(
    energies: np.ndarray, y: np.ndarray, temperature: float, psi: int
) -> tuple[float, float, np.ndarray]:
    """The mean loss, the accuracy, and the rows given each class. It spoils the energies."""
    w, predicted = np.empty(energies.shape[1]), np.zeros(energies.shape[1])
    loss, right, known = 0.0, 0, 0
    for i in range(len(y)):
        lowest = energies[i].argmin()
        predicted[lowest] += 1
        right += lowest == y[i]
        if y[i] >= 0:
            loss += _class_weights(w, energies[i], y[i], temperature, psi)
            known += 1
    return loss / known, right / len(y), predicted


@compiled
def _slope_step(
    w: np.ndarray, balance: np.ndarray, c: int, rank: float, later: float
) -> tuple[float, float]:
    """The slope of Σ_r w_r Z_r E(r) in the distance of a case of class c, and the next ``later``.

    A case gains its class's weight for each other case before it, and loses the weight of each
    other case after it. The scan goes backwards: ``rank`` falls to 1, ``later`` sums the weights
    passed, and ``balance`` starts as the size of each class.
    """
    # With s cases of its class after it, rank − size + s others come before it, and those s are in
    # `later` though they should not be.
    weight, left = w[c], balance[c]
    balance[c] = left - 2.0
    return weight * (rank - left) - later, later + weight


@compiled
def _add_slopes(
    g: np.ndarray,
    run: np.ndarray,
    mask: int,
    codes: np.ndarray,
    w: np.ndarray,
    balance: np.ndarray,
    sign: float,
) -> None:
    """Add to g the slopes from the pairs in a run of sorted keys. ``balance`` has its classes."""
    later, rank = 0.0, float(len(run))
    for t in range(len(run) - 1, -1, -1):
        j = np.uint64(run[np.uint64(t)] & mask)
        slope, later = _slope_step(w, balance, codes[j], rank, later)
        g[j] += sign * slope
        rank -= 1.0


@compiled
def _set_four_slopes(
    g: np.ndarray,
    keys: np.ndarray,
    mask: int,
    codes: np.ndarray,
    w: np.ndarray,
    balance: np.ndarray,
) -> None:
    """Set g to what `_add_slopes` would add for each of four whole rows, (4, m)."""
    m = keys.shape[1]
    rank = float(m)
    later0 = later1 = later2 = later3 = 0.0
    for step in range(m):
        t = np.uint64(m - 1 - step)
        j = np.uint64(keys[0, t] & mask)
        g[0, j], later0 = _slope_step(w[0], balance[0], codes[j], rank, later0)
        j = np.uint64(keys[1, t] & mask)
        g[1, j], later1 = _slope_step(w[1], balance[1], codes[j], rank, later1)
        j = np.uint64(keys[2, t] & mask)
        g[2, j], later2 = _slope_step(w[2], balance[2], codes[j], rank, later2)
        j = np.uint64(keys[3, t] & mask)
        g[3, j], later3 = _slope_step(w[3], balance[3], codes[j], rank, later3)
        rank -= 1.0


@compiled
def _take_back_ties(
    g: np.ndarray, row: np.ndarray, mask: int, codes: np.ndarray, w: np.ndarray, balance: np.ndarray
) -> None:
    """A pair at equal distances has no slope, so take back the pairs within each run of ties."""
    m, start = len(row), 0
    for stop in range(1, m + 1):
        if stop == m or (row[stop] ^ row[stop - 1]) > mask:
            if stop - start > 1:
                run = row[start:stop]
                for key in run:
                    balance[codes[np.uint64(key & mask)]] = 0
                for key in run:
                    balance[codes[np.uint64(key & mask)]] += 1
                _add_slopes(g, run, mask, codes, w, balance, -1.0)
            start = stop


@compiled
def scan_gradient(
    keys: np.ndarray, classes: ClassTables, y: np.ndarray, temperature: float, psi: int
) -> tuple[float, np.ndarray]:
    """The summed loss and its gradient in D, (b, m), which overwrites the sorted keys."""
    mask, codes, sizes, pairs = classes
    energies = scan_energies(keys, classes)
    (b, m), K = keys.shape, len(sizes)
    group = 4 if m <= LONG_ROW else 1
    G, g = keys.view(np.float64), np.empty((group, m))
    weights, w, balance = np.empty(K), np.empty((group, K)), np.empty((group, K))
    loss = 0.0
    for first in range(0, b, group):
        n_rows = min(group, b - first)
        for k in range(n_rows):
            loss += _class_weights(weights, energies[first + k], y[first + k], temperature, psi)
            for c in range(K):
                w[k, c] = weights[c] / pairs[c]
                balance[k, c] = sizes[c]
        if n_rows == 4:
            _set_four_slopes(g, keys[first : first + 4], mask, codes, w, balance)
        else:
            g[:] = 0.0
            for k in range(n_rows):
                _add_slopes(g[k], keys[first + k], mask, codes, w[k], balance[k], 1.0)

        for k in range(n_rows):
            row, slopes, place = keys[first + k], g[k], G[first + k]
            ties = 0
            for t in range(m - 1):
                ties += (row[t] ^ row[t + 1]) <= mask
            if ties:
                _take_back_ties(slopes, row, mask, codes, w[k], balance[k])
            for j in range(m):  # a loop, because Numba's slice assignment is several times as slow
                place[j] = slopes[j]
    return loss, G


@compiled
def reference_sums(G: np.ndarray, projected: np.ndarray, R: np.ndarray) -> np.ndarray:
    """G R stacked on (``projected`` × G's column sums) R, (b + p, d), a cached tile at a time."""
    b, p = len(G), len(projected)
    sums = np.zeros((b + p, R.shape[1]))
    for start in range(0, len(R), TILE):
        width = min(TILE, len(R) - start)
        tile, column_sums = np.empty((b + p, width)), np.zeros(width)
        for i in range(b):
            row, g = tile[i], G[i, start:]
            for j in range(width):
                row[j] = g[j]
                column_sums[j] += g[j]
        for f in range(p):
            row, z = tile[b + f], projected[f, start:]
            for j in range(width):
                row[j] = z[j] * column_sums[j]
        sums += tile @ R[start : start + width]
    return sums
