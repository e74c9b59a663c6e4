"""Thousands of references: keys are sorted by 32-bit stand-ins, and the order is then repaired.

NumPy sorts 32 bits in about half the time of 64. A *coarse key* holds a rounded distance above the
reference's index. Rounding never reverses two distances, so only those that round alike can come
out in the wrong order, and an insertion sort of the full keys puts these few right.
"""

import numpy as np

from simlab.compiling import compiled

# With fewer references the extra passes cost more than they save. With more, the index leaves too
# few bits to tell the distances apart.
LEAST_REFERENCES, MOST_REFERENCES = 768, 2**13
INDEX_MASK = MOST_REFERENCES - 1
SAMPLE = 32  # keys from which a row's range is judged
TRIAL_ROWS = 2


def sort_keys(keys: np.ndarray) -> None:
    """Sort each row of `scans.distance_keys` in place."""
    if not LEAST_REFERENCES <= keys.shape[1] <= MOST_REFERENCES:
        _sort_in_full(keys)
        return
    # Where no trial row can be repaired, as when classes lie very far apart, few others could be.
    trial, rest = keys[:TRIAL_ROWS], keys[TRIAL_ROWS:]
    if _sort_and_repair(trial):
        _sort_and_repair(rest)
    else:
        _sort_in_full(rest)


def _sort_in_full(keys: np.ndarray) -> None:
    keys.view(np.float64).sort()  # floats have faster SIMD comparisons than integers


def _sort_and_repair(keys: np.ndarray) -> bool:
    """Sort each row, by its coarse keys if they serve. Return whether they served for any row."""
    coarse = _coarse_keys(keys)
    coarse.sort()
    unsorted = _reorder(keys, coarse)
    for i in unsorted:
        _sort_in_full(keys[i])
    return len(unsorted) < len(keys)


@compiled
def _usual_range(row: np.ndarray) -> tuple[int, int]:
    """Bounds on the upper 32 bits of nearly all the keys. These bits grow as log D does.

    A sample's two extremes are left out, since one may be the case itself or a wild outlier.
    """
    lowest = low = 2**31 - 1
    highest = high = 0
    for k in range(SAMPLE):
        upper = row[k * len(row) // SAMPLE] >> 32
        lowest, low = min(lowest, upper), min(low, max(lowest, upper))
        highest, high = max(highest, upper), max(high, min(highest, upper))
    margin = high - low + 1
    return max(low - margin, 0), min(high + margin, 2**31 - 1)


@compiled
def _coarse_keys(keys: np.ndarray) -> np.ndarray:
    """Spread each row's usual range over the bits above the index. The rest go to its ends."""
    coarse = np.empty(keys.shape, np.uint32)
    for i in range(len(keys)):
        row, place = keys[i], coarse[i]
        low, high = _usual_range(row)
        stretch = (2**32 - 1) // (high - low)
        for j in range(len(row)):
            upper = min(max(np.int32(row[j] >> 32), np.int32(low)), np.int32(high))
            place[j] = (upper - low) * stretch & ~INDEX_MASK | j
    return coarse


@compiled
def _reorder(keys: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """Sort the keys, given their sorted coarse keys. Return the rows that were left unsorted.

    Those are the rows in which so many distances round alike that insertion would be slow.
    """
    b, m = keys.shape
    unsorted, n_unsorted, original = np.empty(b, np.int64), 0, np.empty(m, np.int64)
    for i in range(b):
        row = keys[i]
        for j in range(m):
            original[j] = row[j]
        if not _insert_all(row, original, coarse[i]):
            for j in range(m):
                row[j] = original[j]
            unsorted[n_unsorted] = i
            n_unsorted += 1
    return unsorted[:n_unsorted]


@compiled
def _insert_all(row: np.ndarray, original: np.ndarray, coarse: np.ndarray) -> bool:
    """Insert the keys into ``row`` in their coarse order. Give up once a full sort is quicker."""
    moves_left, largest = len(row) // 2, 0
    for t in range(len(row)):
        key = original[np.uint64(coarse[t] & INDEX_MASK)]
        if key >= largest:
            row[t] = largest = key
            continue
        place = t
        while place > 0 and row[place - 1] > key:
            row[place] = row[place - 1]
            place -= 1
        row[place] = key
        moves_left -= t - place
        if moves_left < 0:
            return False
    return True
