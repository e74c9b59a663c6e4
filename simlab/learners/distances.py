"""A learned metric as distances between given rows, for other libraries to use."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.utils.validation import check_is_fitted

from simlab.embeddings import Embedding
from simlab.phrases import count


class Metric:
    """The learned distance between two rows, as a function that can be pickled.

    It serves as the ``metric`` of scikit-learn's neighbours, clusterings and
    ``pairwise_distances``. Fitting the learner again does not change it.
    """

    def __init__(self, embedding: Embedding, n_features: int) -> None:
        self.embedding, self.n_features = embedding, n_features

    def __call__(self, u: Any, v: Any = None, squared: bool = False) -> Any:
        """The distance from u to v.

        Without v, it is the matrix of those among the rows of u, which ``AgglomerativeClustering``
        asks for.
        """
        if v is None:
            points = self.embedding(np.array([self._scaled(row) for row in np.asarray(u)]))
            return squareform(pdist(points, "sqeuclidean" if squared else "euclidean"))
        first, second = self._scaled(u), self._scaled(v)
        square = 0.0
        if not np.array_equal(first, second):
            square = float(np.square(self.embedding.offsets(first[None], second)).sum())
        return square if squared else square**0.5

    def _scaled(self, row: Any) -> np.ndarray:
        """One row as the embedding takes it."""
        values = np.asarray(row, dtype=float)
        if values.shape != (self.n_features,):
            raise ValueError(
                f"The metric takes two rows of {count(self.n_features, 'number')} each, but one "
                f"has the shape {values.shape}."
            )
        return values


class DistanceMixin:
    """`pair_distance` and `get_metric`, for a learner that has an embedding."""

    def pair_distance(self: Any, A: Any, B: Any = None) -> np.ndarray:
        """The learned distance from each row of A to the same row of B, shape (n,).

        A single row on either side is compared with every row of the other. Without B, A holds the
        pairs, with the shape (n, 2, d), as metric-learn takes them.
        """
        first, second = (self._new_rows(rows) for rows in pair_sides(A, B))
        check_pairing(len(first), len(second))
        return np.linalg.norm(self.embedding_(first) - self.embedding_(second), axis=1)

    def get_metric(self: Any) -> Metric:
        """The learned distance as a function of two rows, for scikit-learn's ``metric``."""
        check_is_fitted(self)
        return Metric(self.embedding_, self.n_features_in_)


def pair_sides(A: Any, B: Any) -> tuple[Any, Any]:
    """The first and the second rows of pairs. A row that is a plain vector becomes a table."""
    if B is not None:
        return as_rows(A), as_rows(B)
    if np.ndim(A) != 3 or np.shape(A)[1] != 2:
        raise ValueError(
            "pair_distance takes two tables, or one array of pairs with the shape (n, 2, columns)."
        )
    pairs = np.asarray(A, dtype=object if isinstance(A, list | tuple) else None)
    return pairs[:, 0], pairs[:, 1]


def as_rows(X: Any) -> Any:
    """A list or an array of one row's values as a table of that row, and anything else as it is."""
    if isinstance(X, np.ndarray):
        return X[None] if X.ndim == 1 and X.dtype.names is None else X
    if isinstance(X, list | tuple) and X and not isinstance(X[0], dict) and not np.ndim(X[0]):
        return [list(X)]
    return X


def check_pairing(first: int, second: int) -> None:
    """Refuse two tables whose numbers of rows do not make pairs."""
    if first != second and 1 not in (first, second):
        raise ValueError(
            f"pair_distance compares row with row, but the tables have {first:,} and {second:,} "
            "rows. Give both the same number, or give one of them a single row."
        )
