"""Exact Euclidean search, as quick among duplicates and ties as among distinct points.

A matrix product in single precision gives a lower bound on every distance. Only the few pairs
whose bound could earn a place are then measured, from their differences in double precision.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from simlab.model.search.shortlist import BLOCK, TIE, Shortlist, shuffled_blocks, squares_between

BOUNDS = 2**18  # held at once, which is few enough to stay in the processor's cache
MOST_PASSING = 0.02  # if a greater share of a block's pairs pass, single precision is too coarse
LARGEST_SINGLE = 1e30  # a squared length that is safe from overflow in single precision
FEW_QUERIES = 16  # up to so many, it is quicker to measure every pair


def sieve(points: np.ndarray, extra: np.ndarray, queries: np.ndarray, k: int) -> Shortlist:
    """The k nearest points to each query. Each point's ``extra`` adds to its squared distances."""
    if len(queries) <= FEW_QUERIES:
        return measure_all(lambda rows: points[rows], extra, queries, k)
    found = Shortlist(len(queries), k)
    cases = np.flatnonzero(~_surplus_copies(points, extra, k))
    # A product loses digits far from the origin.
    origin = np.median(points[:: max(len(points) // 100, 1)], axis=0)
    centred = queries - origin
    precision: type[np.floating] = np.float32
    for block in shuffled_blocks(cases, k):
        near = points.take(block, axis=0)
        sides = centred, near - origin, extra[block]
        passing = _passing(*sides, found.limits, precision)
        if len(block) == BLOCK and len(passing) > len(queries) * (MOST_PASSING * BLOCK + k):
            precision = np.float64
        numbers, places = np.divmod(passing, len(block))
        squares, size = extra[block[places]], max(BOUNDS // points.shape[1], 1)
        for start in range(0, len(passing), size):
            pairs = slice(start, start + size)
            squares[pairs] += squares_between(near[places[pairs]], queries[numbers[pairs]])
        found.offer(numbers, block[places], squares)
    return found


def measure_all(
    points_at: Callable[[slice], np.ndarray], extra: np.ndarray, queries: np.ndarray, k: int
) -> Shortlist:
    """`sieve` for a few queries, among points that are made a block at a time."""
    squares = np.tile(extra, (len(queries), 1))
    for rows in gen_batches(len(extra), BLOCK):
        points = points_at(rows)
        for number, query in enumerate(queries):
            squares[number, rows] += squares_between(points, query[None])
    found = Shortlist(len(queries), k)
    for number, own in enumerate(squares):
        positions = np.flatnonzero(own <= np.partition(own, k - 1)[k - 1] * TIE)
        found.offer(np.full(len(positions), number), positions, own[positions])
    return found


def _passing(
    queries: np.ndarray,
    points: np.ndarray,
    extra: np.ndarray,
    limits: np.ndarray,
    precision: type[np.floating],
) -> np.ndarray:
    """The pairs that may be within their query's limit, each as query × len(points) + point."""
    query_sizes = np.einsum("ij,ij->i", queries, queries)
    point_sizes = np.einsum("ij,ij->i", points, points) + extra
    if max(query_sizes.max(), point_sizes.max()) > LARGEST_SINGLE:
        precision = np.float64
    # The product's rounding error is less than this share of the two squared lengths.
    steps, digits = 2 * (points.shape[1] + 4), np.finfo(precision)
    slack = steps * float(digits.eps)
    limits = limits * (1 + slack) - query_sizes * (1 - slack) + steps * float(digits.tiny)
    limits = limits.astype(precision)[:, None]
    left = np.hstack([-2 * queries, np.ones((len(queries), 1))], dtype=precision)
    right = np.hstack([points, point_sizes[:, None] * (1 - slack)], dtype=precision)
    passing = [
        np.flatnonzero(left[rows] @ right.T <= limits[rows]) + rows.start * len(points)
        for rows in gen_batches(len(queries), max(BOUNDS // len(points), 1))
    ]
    return np.concatenate(passing)


def _surplus_copies(points: np.ndarray, extra: np.ndarray, k: int) -> np.ndarray:
    """The mask of the points that have k earlier copies, and so can never earn a place."""
    digests = points @ np.random.default_rng(0).normal(size=points.shape[1]) + extra
    codes = pd.factorize(digests)[0]
    crowded = np.flatnonzero(np.bincount(codes)[codes] > k)
    surplus = np.zeros(len(points), dtype=bool)
    if not len(crowded):
        return surplus
    sample = np.empty(codes.max() + 1, dtype=int)
    sample[codes[crowded]] = crowded
    is_copy = extra[crowded] == extra[sample[codes[crowded]]]
    for part in gen_batches(len(crowded), BLOCK):  # different points can share a digest
        rows = crowded[part]
        is_copy[part] &= (points[rows] == points[sample[codes[rows]]]).all(axis=1)
    copies = crowded[is_copy]
    surplus[copies] = pd.Series(copies).groupby(codes[copies]).cumcount() >= k
    return surplus
