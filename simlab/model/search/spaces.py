"""Embedded cases, and the search among them that each kind of embedding allows.

A query that gives only some features takes each case's own value in the others.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from sklearn.utils import gen_batches

from simlab.embeddings import Embedding, Identity, Linear, Network, Spline
from simlab.model.search.shortlist import BLOCK, Shortlist, shuffled_blocks, squares_between
from simlab.model.search.sieve import FEW_QUERIES, measure_all, sieve


class Space:
    """Scaled cases under any embedding. A partial query is embedded anew beside every case."""

    def __init__(self, embedding: Embedding, scaled: np.ndarray) -> None:
        self.embedding, self.scaled = embedding, scaled

    @cached_property
    def points(self) -> np.ndarray:
        """The embedded cases."""
        points = np.empty((len(self.scaled), self.embedding(self.scaled[:1]).shape[1]))
        for rows in gen_batches(len(points), BLOCK):
            points[rows] = self._embed(self.scaled[rows])
        return points

    def nearest(
        self, queries: np.ndarray, given: np.ndarray, cases: np.ndarray, extra: np.ndarray, k: int
    ) -> Shortlist:
        """The k nearest of some cases to each scaled query, as places in ``cases``.

        ``given`` is the mask of the features that the queries give. ``cases`` are ascending
        positions, and each one's ``extra`` adds to its squared distances.
        """
        if given.all():
            return sieve(_take(self.points, cases), extra, self._embed(queries), k)
        return self._nearest_in_part(queries, given, cases, extra, k)

    def _nearest_in_part(
        self, queries: np.ndarray, given: np.ndarray, cases: np.ndarray, extra: np.ndarray, k: int
    ) -> Shortlist:
        found = Shortlist(len(queries), k)
        for block in shuffled_blocks(np.arange(len(cases)), k):
            scaled, points = self.scaled[cases[block]], self.points[cases[block]]
            for number, query in enumerate(queries):
                squares = squares_between(self._embed(np.where(given, query, scaled)), points)
                found.offer(np.full(len(block), number), block, squares + extra[block])
        return found

    def _embed(self, scaled: np.ndarray) -> np.ndarray:
        points = self.embedding(scaled)
        if not np.isfinite(points).all():
            raise ValueError("The model's embedding gives some rows a place that is not finite.")
        return points


class MatrixSpace(Space):
    """Cases under a matrix, perhaps after curves. Features that are left out cancel exactly."""

    embedding: Linear | Spline

    @cached_property
    def _curves(self) -> np.ndarray:
        return self._bent(self.scaled)

    def _bent(self, scaled: np.ndarray) -> np.ndarray:
        return self.embedding.curves(scaled) if isinstance(self.embedding, Spline) else scaled

    def _nearest_in_part(
        self, queries: np.ndarray, given: np.ndarray, cases: np.ndarray, extra: np.ndarray, k: int
    ) -> Shortlist:
        curves, project = _take(self._curves, cases), self._projection(given)
        queries = project(self._bent(queries))
        if len(queries) <= FEW_QUERIES:
            return measure_all(lambda rows: project(curves[rows]), extra, queries, k)
        return sieve(project(curves), extra, queries, k)

    def _projection(self, given: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A map whose distances are those under the given features' block of M."""
        if isinstance(self.embedding, Identity):
            return lambda curves: curves.compress(given, axis=1)
        root = np.linalg.qr(self.embedding.matrix[given].T).R.T  # with no spare columns
        matrix = np.zeros((len(given), root.shape[1]))
        matrix[given] = root
        return Linear(matrix)


class NetworkSpace(Space):
    """Cases under a network, whose heads each add a part to the squared distance.

    A case is dropped as soon as the heads so far put it too far away, and most go after the first.
    """

    embedding: Network

    def _nearest_in_part(
        self, queries: np.ndarray, given: np.ndarray, cases: np.ndarray, extra: np.ndarray, k: int
    ) -> Shortlist:
        basis, (hidden, bias, output, linear) = self.embedding.basis, self.embedding.layers
        d, taken = basis.n_features, given[basis.features]
        # Both layers that read the features add up a part from the query and a part from the case.
        asked = basis(queries) * taken
        query_inputs, query_terms = asked @ hidden + bias, asked[:, :d] @ linear
        found = Shortlist(len(queries), k)
        for block in shuffled_blocks(np.arange(len(cases)), k):
            own = basis(self.scaled[cases[block]]) * ~taken
            inputs = own @ hidden  # (h, n, u)
            points = self.points[cases[block]].reshape(len(block), len(hidden), -1)
            targets = points.transpose(1, 0, 2) - own[:, :d] @ linear  # (h, n, p)
            for number, limit in enumerate(found.limits):
                alive, squares = np.arange(len(block)), extra[block]
                for head in range(len(hidden)):
                    half = (_take(inputs[head], alive) + query_inputs[head, number]) / 2
                    outputs = half * (1 + np.tanh(half)) @ output[head] + query_terms[head, number]
                    squares = squares + squares_between(outputs, _take(targets[head], alive))
                    alive, squares = alive[squares <= limit], squares[squares <= limit]
                    if not len(alive):
                        break
                else:
                    found.offer(np.full(len(alive), number), block[alive], squares)
        return found


def space_for(embedding: Embedding, scaled: np.ndarray) -> Space:
    """Scaled cases in the kind of space that is quickest to search under their embedding."""
    if isinstance(embedding, Linear | Spline):
        return MatrixSpace(embedding, scaled)
    if isinstance(embedding, Network):
        return NetworkSpace(embedding, scaled)
    return Space(embedding, scaled)


def _take(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The rows at ascending positions, with no copy if that is all of them."""
    return rows if len(positions) == len(rows) else rows[positions]
