"""The nearest cases seen so far, in a search that goes through the cases block by block."""

from collections.abc import Iterator

import numpy as np

BLOCK = 4096  # cases
BITS = 40  # squared distances that agree in so many binary digits are a tie
TIE = 1 + 2.0 ** (1 - BITS)  # so they differ by no more than this factor
NOISE = 1e-28  # of a point's squared length: what rounding can put between it and its copy


class Shortlist:
    """The k nearest cases to each of some queries. Of equally near cases, the first is kept.

    Attributes
    ----------
    squares, positions : ndarray of shape (queries, k)
        Nearest first. A place that is still empty has an infinite square.
    """

    def __init__(self, queries: int, k: int) -> None:
        self.squares = np.full((queries, k), np.inf)
        self.positions = np.full((queries, k), -1)

    @property
    def limits(self) -> np.ndarray:
        """For each query, the squared distance beyond which a case has no chance of a place."""
        return self.squares[:, -1] * TIE

    def offer(self, queries: np.ndarray, positions: np.ndarray, squares: np.ndarray) -> None:
        """Consider some pairs, each given as a query's number, a case and a squared distance."""
        near = squares <= self.limits[queries]
        queries, positions, squares = queries[near], positions[near], _rounded(squares[near])
        k = self.squares.shape[1]
        touched, offers = np.unique(queries, return_counts=True)
        queries = np.r_[touched.repeat(k), queries]
        positions = np.r_[self.positions[touched].ravel(), positions]
        squares = np.r_[self.squares[touched].ravel(), squares]
        starts = np.cumsum(offers + k) - (offers + k)
        best = np.lexsort((positions, squares, queries))[starts[:, None] + np.arange(k)]
        self.squares[touched], self.positions[touched] = squares[best], positions[best]


def shuffled_blocks(cases: np.ndarray, k: int) -> Iterator[np.ndarray]:
    """The cases in a random order, in blocks that double in size up to a limit.

    Each block then holds only about k cases that are nearer than those before it, even if the
    table is sorted.
    """
    order = np.random.default_rng(0).permutation(cases)
    start = 0
    while start < len(order):
        size = max(min(start, BLOCK), k, 16)
        yield order[start : start + size]
        start += size


def squares_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The squared distances between points, row by row. One that is only rounding error is 0."""
    differences = first - second
    squares = np.einsum("ij,ij->i", differences, differences)
    squares[squares < NOISE * np.einsum("ij,ij->i", second, second)] = 0.0
    return squares


def _rounded(squares: np.ndarray) -> np.ndarray:
    """Without the last digits, in which rounding error would decide a tie."""
    fractions, exponents = np.frexp(squares)
    return np.ldexp(np.round(fractions * 2.0**BITS), exponents - BITS)
