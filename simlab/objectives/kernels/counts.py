"""CoAT's counts of violated triples, exact and without listing the triples.

An ordered triple of cases (a, b, c), repeats included, is violated when c has a's class, b has
another, and b is no farther from a than c is. Once the distances from an anchor a are sorted, its
triples are counted by a scan or a binary search. Anchors go through in blocks, so memory grows with
the number of cases and queries, not with its square.

Small work is done in NumPy, to the same counts, until the process has loaded Numba.
"""

from collections.abc import Callable, Iterator

import numpy as np

from simlab.heartbeat import carry_on
from simlab.objectives.kernels import plain, plain_counts
from simlab.objectives.kernels.allowance import NUMPY_ALLOWANCE
from simlab.objectives.kernels.deferred import compiled

BLOCK = 2**19  # distances held at once
TILE = 256  # columns handled together: their coordinates stay in cache across the rows


@compiled
def squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """From rows, (b, d), to columns, (d, m).

    Each is summed from differences, in the features' order and with no fused operations, so a pair
    gets the same bits whichever way round and in whichever block it comes. Ties rest on that.
    """
    D = np.zeros((len(rows), columns.shape[1]))
    for start in range(0, columns.shape[1], TILE):
        for i in range(len(rows)):
            tile = D[i, start : start + TILE]
            for f in range(len(columns)):
                x, z = rows[i, f], columns[f, start : start + TILE]
                for j in range(len(tile)):
                    tile[j] += (x - z[j]) ** 2
    return D


def incompatibility(cases: np.ndarray, codes: np.ndarray) -> int:
    """Γ, the number of violated triples in a case base. Costs O(n² log n)."""
    anchors = _sorted_anchors(np.ascontiguousarray(cases), codes, len(cases), squared_distances)
    return sum(_pairs_in_order(others, own) for _, _, own, others in anchors)


def added_incompatibility(cases: np.ndarray, codes: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Γ with a query added, less Γ: shape (q, K), for each query and each class it might have.

    Costs O(n² log n) to sort the case base, then O(n log n) a query.
    """
    cases, queries = np.ascontiguousarray(cases), np.ascontiguousarray(queries)
    E = np.zeros((len(queries), codes.max() + 1), np.int64)
    seconds = plain_counts.seconds(len(cases), len(queries), cases.shape[1], E.shape[1])
    if NUMPY_ALLOWANCE.spend(seconds):
        measure, add_as_anchor = plain.squared_distances, plain_counts.add_as_anchor
        ranks = _ranks.function
    else:
        measure, add_as_anchor, ranks = squared_distances, _add_as_anchor, _ranks

    case_columns, step = cases.T.copy(), max(1, BLOCK // len(cases))
    for start in range(0, len(queries), step):
        carry_on()
        D = measure(queries[start : start + step], case_columns)
        add_as_anchor(E[start : start + step], D, D.argsort(axis=1), codes)

    query_columns, as_b = queries.T.copy(), np.zeros(len(queries), np.int64)
    width = max(len(cases), len(queries))
    for r, anchors, own, others in _sorted_anchors(cases, codes, width, measure):
        # Seen from an anchor of class r, the query is c if it has that class, and otherwise b.
        nearer_others, farther_own = ranks(measure(anchors, query_columns), own, others)
        as_b += farther_own
        E[:, r] += nearer_others - farther_own
    return E + as_b[:, None]


def _sorted_anchors(
    cases: np.ndarray, codes: np.ndarray, width: int, measure: Callable[..., np.ndarray]
) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """A class, a block of its cases, and their sorted distances to that class and to the others."""
    step = max(1, BLOCK // width)
    for r in np.unique(codes):
        members = cases[codes == r]
        columns = members.T.copy(), cases[codes != r].T.copy()
        for start in range(0, len(members), step):
            carry_on()
            anchors = members[start : start + step]
            own, others = (np.sort(measure(anchors, part)) for part in columns)
            yield r, anchors, own, others


@compiled
def _pairs_in_order(low: np.ndarray, high: np.ndarray) -> int:
    """The number of pairs with low[a, b] ≤ high[a, c], where each row is sorted."""
    total = 0
    for a in range(len(low)):
        b = 0
        for D in high[a]:
            while b < low.shape[1] and low[a, b] <= D:
                b += 1
            total += b
    return total


@compiled
def _ranks(D: np.ndarray, own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each query, summed over the anchors: others no farther, and own cases no nearer."""
    nearer_others, farther_own = np.zeros(D.shape[1], np.int64), np.zeros(D.shape[1], np.int64)
    for a in range(len(D)):
        nearer_others += np.searchsorted(others[a], D[a], side="right")
        farther_own += own.shape[1] - np.searchsorted(own[a], D[a], side="left")
    return nearer_others, farther_own


@compiled
def _add_as_anchor(E: np.ndarray, D: np.ndarray, order: np.ndarray, codes: np.ndarray) -> None:
    """Add to E, (q, K), the triples whose anchor is the query, from its distances, (q, n)."""
    n = len(codes)
    for s in range(len(D)):
        seen = np.zeros(E.shape[1], np.int64)
        start = 0
        for stop in range(1, n + 1):
            seen[codes[order[s, stop - 1]]] += 1
            # A tie is a violation, so a run of equal distances is counted once all of it is seen.
            if stop == n or D[s, order[s, stop]] > D[s, order[s, start]]:
                for t in range(start, stop):
                    r = codes[order[s, t]]
                    E[s, r] += stop - seen[r]
                if D[s, order[s, start]] == 0:
                    E[s] += stop - seen  # the query is c too, and b lies on it
                start = stop
