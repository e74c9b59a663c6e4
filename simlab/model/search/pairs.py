"""The distance from a query to a case when either has gaps, and each column's part in it."""

from functools import cached_property

import numpy as np
from sklearn.utils import gen_batches

from simlab.datasets.encoders import Category, Encoder, Number, OrderedCategory
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding, Linear, Spline
from simlab.model.search.shortlist import squares_between

CELLS = 2**19  # of pairs × features, held at once


class PairMetric:
    """A model's metric on pairs of scaled rows: a query and a case.

    Methods take the masks, of shape (n, input columns), of the columns that each query gives and of
    those that are ``known`` for the pair. A column that is not given has no effect. One that is
    given but not known has been filled with a typical value, and adds its `ordinary_squares`.
    """

    def __init__(self, preprocessor: Preprocessor, embedding: Embedding) -> None:
        self.preprocessor, self.embedding = preprocessor, embedding
        widths = [len(encoder.names) for encoder in preprocessor.encoders.values()]
        #: The input column of each feature.
        self.owners = np.arange(len(widths)).repeat(widths)

    @property
    def splits_exactly(self) -> bool:
        """Whether `terms` are exact. They are not where the embedding mixes the columns."""
        return isinstance(self.embedding, Linear | Spline)

    @cached_property
    def ordinary_squares(self) -> np.ndarray:
        """For each column, the squared distance that an ordinary difference in it makes.

        That is from the typical row: a quarter of the training range up or down, or on average to
        each category. It rests on the model alone, so no other case changes a pair's distance.
        """
        encoders = self.preprocessor.encoders
        typical = self.preprocessor.transform(dict.fromkeys(encoders))[0]
        squares, columns = np.zeros(len(encoders)), list(encoders.values())
        for part in self.batches(len(columns)):
            blocks = []
            for place in range(part.start, part.stop):
                features = self.owners == place
                values = _ordinary_values(columns[place], typical[features])
                blocks.append(np.tile(typical, (len(values), 1)))
                blocks[-1][:, features] = values
            sizes = np.array([len(block) for block in blocks])
            each = np.square(self.embedding.offsets(np.vstack(blocks), typical)).sum(axis=1)
            squares[part] = np.bincount(np.arange(len(sizes)).repeat(sizes), each) / sizes
        return squares

    def gap_squares(self, gaps: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What each row of a mask of gaps adds to a squared distance, in a mask of the columns."""
        squares = np.zeros(len(gaps))
        for place in np.flatnonzero(columns):
            squares += gaps[:, place] * self.ordinary_squares[place]
        return squares

    def distances(
        self, queries: np.ndarray, cases: np.ndarray, given: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Each pair's distance, shape (n,)."""
        gaps = given & ~known
        squares = self.gap_squares(gaps, gaps.any(axis=0))
        for rows in self.batches(len(cases)):
            completed = np.where(given[rows][:, self.owners], queries[rows], cases[rows])
            squares[rows] += squares_between(self.embedding(completed), self.embedding(cases[rows]))
        return np.sqrt(squares)

    def terms(
        self, queries: np.ndarray, cases: np.ndarray, given: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Each column's part in each pair's squared distance, shape (n, input columns)."""
        completed = np.where(given[:, self.owners], queries, cases)
        terms = np.zeros(given.shape)
        if isinstance(self.embedding, Linear | Spline):
            np.add.at(terms.T, self.owners, _feature_terms(self.embedding, completed, cases).T)
        else:
            columns = np.unique(self.owners[(completed != cases).any(axis=0)])
            for order in (columns, columns[::-1]):
                terms[:, order] += self._steps(completed, cases, order) / 2
        if (gaps := given & ~known).any():
            terms += gaps * self.ordinary_squares
        return terms

    def batches(self, pairs: int) -> list[slice]:
        """Parts of so many pairs that are small enough to hold."""
        return list(gen_batches(pairs, max(CELLS // len(self.owners), 1))) if pairs else []

    def _steps(self, queries: np.ndarray, cases: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """How far each case moves towards its query, as it takes the query's columns one by one.

        Each move is multiplied by the whole way, so they add up to the squared distance. Under a
        matrix they are the exact terms. Under a network they depend on the order of the columns.
        """
        rows, before = cases, self.embedding(cases)
        way = self.embedding(queries) - before
        steps = np.zeros((len(cases), len(columns)))
        for step, column in enumerate(columns):
            rows = np.where(self.owners == column, queries, rows)
            after = self.embedding(rows)
            steps[:, step] = np.einsum("ij,ij->i", after - before, way)
            before = after
        return steps


def _feature_terms(
    embedding: Linear | Spline, queries: np.ndarray, cases: np.ndarray
) -> np.ndarray:
    """The embedding's ``distance_terms``, with an origin of its own for each row."""
    if isinstance(embedding, Spline):
        queries, cases = embedding.curves(queries), embedding.curves(cases)
        embedding = Linear(embedding.matrix)
    return embedding.distance_terms(queries - cases, np.zeros(cases.shape[1]))


def _ordinary_values(encoder: Encoder, typical: np.ndarray) -> np.ndarray:
    """Scaled values of one column that differ from the typical one as ordinary rows do."""
    if not encoder.names:
        return typical[None]
    if isinstance(encoder, Category):
        return np.eye(len(encoder.values))
    step = 1.0  # the earliest saved models do not know their range
    if isinstance(encoder, OrderedCategory):
        step = (len(encoder.values) - 1) / 4 / encoder.scale
    elif isinstance(encoder, Number) and encoder.span:
        step = (encoder.span[1] - encoder.span[0]) / 4 / encoder.scale
    return typical + np.array([[-step], [step]])
