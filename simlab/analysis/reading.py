"""A learned metric, read column by column in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.utils.validation import check_is_fitted

from simlab.analysis.column_values import ColumnValues, kind_of
from simlab.analysis.effects import shuffle_effects
from simlab.analysis.matrices import NamedMatrix
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding, Linear, Network, Spline
from simlab.model import Model
from simlab.phrases import name_all

SAMPLE_CELLS, LEAST_ROWS, MOST_ROWS = 1_000_000, 200, 5000
CURVE_VALUES, EVEN_VALUES = 40, 20  # at quantiles, and evenly spaced
LOCAL_VALUES = 16
CONTEXT_CELLS, MOST_CONTEXTS = 1000, 30  # the rows in which a network's column is varied


def read_metric(model: Model, X: Any, *, epoch: int | None = None) -> "MetricReading":
    """Read what a fitted model's metric makes of each of the user's columns.

    Parameters
    ----------
    model : Model
    X : array-like
        Rows that show which values occur, such as the training rows. Labels are not needed. A
        fixed sample of at most 5,000 is used, and fewer of a wide table.
    epoch : int, optional
        One of ``model.history_.matrices``. By default, the model as it stands.

    Examples
    --------
    >>> from simlab import XCoSiL, load_dataset
    >>> iris = load_dataset("iris")
    >>> model = Model(XCoSiL(random_state=0)).fit(iris.features, iris.labels)
    >>> read_metric(model, iris.features).effects.index[0].startswith("petal")
    True
    """
    if not isinstance(model, Model):
        raise ValueError("read_metric needs a fitted Model, as in Model(learner).fit(X, y).")
    check_is_fitted(model)
    if not model.spec.has_metric:
        raise ValueError(f"{model.spec.title} measures no distances, so it has no metric to read.")
    preprocessor = model.preprocessor_
    frame = preprocessor.named(X)
    if len(frame) < 2:
        raise ValueError("Reading a metric needs two rows or more.")
    most = int(np.clip(SAMPLE_CELLS // len(preprocessor.names), LEAST_ROWS, MOST_ROWS))
    sample = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:most]]
    return MetricReading(embedding_at(model, epoch), preprocessor, preprocessor.transform(sample))


def embedding_at(model: Model, epoch: int | None) -> Embedding:
    """A model's embedding at an epoch that its history kept, or else its own."""
    learner = model.predictor_.learner
    if epoch is None or epoch == learner.kept_epoch:
        return model.embedding_
    if not model.spec.replays or epoch not in model.history_.matrices:
        raise ValueError(f"The model has not kept its metric at epoch {epoch!r}.")
    return learner.embedding_at(epoch)


@dataclass(frozen=True, eq=False)
class MetricReading:
    """What `read_metric` gives. ``rows`` are scaled, and in a random order."""

    embedding: Embedding
    preprocessor: Preprocessor
    rows: np.ndarray

    def __repr__(self) -> str:
        return f"<MetricReading of {len(self.blocks):,} columns, on {len(self.rows):,} rows>"

    def under(self, embedding: Embedding) -> "MetricReading":
        """The same rows under another embedding."""
        return self if embedding is self.embedding else replace(self, embedding=embedding)

    @property
    def has_matrix(self) -> bool:
        """Whether the metric is a matrix, over the features or over their curves."""
        return isinstance(self.embedding, Linear | Spline)

    @cached_property
    def blocks(self) -> dict[str, np.ndarray]:
        """The positions of each column's encoded features. An empty column is left out."""
        return self.preprocessor.blocks()

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each column's "effect", greatest first.

        It is how far a row moves when that column takes another row's value, as a share of the
        distance between two rows. For a matrix or a spline it is exact. Otherwise it is measured
        by shuffling, and in a table of over 128 columns it is NaN for those that matter least.
        """
        if self.has_matrix:
            L, inputs = self._acts
            spreads = [np.linalg.norm(_root(inputs[:, at]) @ L[at]) for at in self.blocks.values()]
            effects = np.array(spreads) / (np.sqrt((inputs @ L).var(axis=0).sum()) or 1)
        else:
            effects = shuffle_effects(self.embedding, self.rows, list(self.blocks.values()))
        return _ranked(effects, list(self.blocks), "column", "effect")

    def matrix(self, by_column: bool = True) -> NamedMatrix:
        """L, with a line for each column or for each encoded feature.

        A spline's is for curves that have been scaled to a standard deviation of 1, since a curve
        twice as tall under a line half as large is the same metric.
        """
        if not self.has_matrix:
            raise ValueError("This metric has no matrix, and so no weights. Read its effects.")
        (L, inputs), bends = self._acts, isinstance(self.embedding, Spline)
        if not by_column:
            lines = L * inputs.std(axis=0)[:, None] if bends else L
            return NamedMatrix.of_features(lines, self.preprocessor.names)
        parts = []
        for column, at in self.blocks.items():
            unordered = kind_of(self.preprocessor.encoders[column]) == "category"
            root = _root(inputs[:, at])
            if bends:
                parts.append(root @ L[at])
            elif unordered and (euclidean := np.linalg.norm(root)) > 1e-9:
                parts.append(root @ L[at] / euclidean)
            else:
                parts.append(L[at] / np.sqrt(len(at)))
        return NamedMatrix(list(self.blocks), parts)

    def weights(self, by_column: bool = True) -> pd.DataFrame:
        """The "weight" of each column or encoded feature, heaviest first. The mean is 1.

        Under a linear metric it is the factor by which differences are stretched. Under a spline
        it is how far apart the column's curve and its line of L together put the rows.
        """
        matrix = self.matrix(by_column)
        return _ranked(matrix.weights, matrix.names, "column" if by_column else "feature", "weight")

    def curves(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Where each value of a column lies along one line, for the columns by their effect.

        The frame has "column", "kind", "value", "position", "rows" (the share of the rows at or
        nearest to the value) and "faithful". For a number, date or ordered category under a matrix
        or a spline, the gap between two positions is the distance that those values put between
        two cases, and "faithful" is 1. Otherwise the values do not lie on a line. The line is then
        the best one, and "faithful" is the share of their variance that it shows.
        """
        if columns is None:
            columns = list(self.effects.dropna().index)
        if isinstance(columns, str):
            columns = [columns]
        if not len(columns):
            raise ValueError("Name at least one column.")
        for column in columns:
            if column not in self._known_curves:
                self._known_curves[column] = self._curve(column)
        return pd.concat([self._known_curves[column] for column in columns], ignore_index=True)

    def local_distances(self, column: str) -> pd.DataFrame:
        """How far apart two values of a column put two cases that are alike in all else.

        It has every category, or up to 16 real values at evenly spaced quantiles. Under a network
        the distance depends on the other columns, and is a root mean square over some rows.
        """
        block = self.rows[:, self._block(column)]
        values = ColumnValues.of(self.preprocessor.encoders[column], block, LOCAL_VALUES)
        distances = squareform(pdist(self._places(column, values)))
        return pd.DataFrame(distances, pd.Index(values.written, name=column), values.written)

    @cached_property
    def _known_curves(self) -> dict[str, pd.DataFrame]:
        return {}

    @cached_property
    def _acts(self) -> tuple[np.ndarray, np.ndarray]:
        """L, and the rows as it sees them."""
        if isinstance(self.embedding, Spline):
            return self.embedding.matrix, self.embedding.curves(self.rows)
        assert isinstance(self.embedding, Linear)
        return self.embedding.matrix, self.rows

    def _block(self, column: str) -> np.ndarray:
        if column not in self.blocks:
            raise ValueError(
                f"The metric uses no column {column!r}. Its columns are {name_all(self.blocks)}."
            )
        return self.blocks[column]

    def _curve_values(self, column: str) -> ColumnValues:
        at = self._block(column)
        block = self.rows[:, at]
        more = np.linspace(block.min(), block.max(), EVEN_VALUES)
        if isinstance(self.embedding, Spline | Network):  # without its knots, a step would blur
            basis, feature = self.embedding.basis, at[0]
            knots = np.r_[basis.lows[basis.owners == feature], basis.highs[basis.owners == feature]]
            more = np.r_[more, knots * basis.scale[feature] + basis.centre[feature]]
        return ColumnValues.of(self.preprocessor.encoders[column], block, CURVE_VALUES, more)

    def _varied(self, column: str, values: ColumnValues, n_contexts: int) -> np.ndarray:
        """The first rows with each of the values in turn, shape (k · contexts, d)."""
        contexts = self.rows[:n_contexts]
        varied = np.tile(contexts, (len(values.scaled), 1))
        varied[:, self.blocks[column]] = np.repeat(values.scaled, len(contexts), axis=0)
        return varied

    def _places(self, column: str, values: ColumnValues) -> np.ndarray:
        """A point for each value, such that distances between them are the local distances."""
        affordable = int(np.clip(CONTEXT_CELLS // self.rows.shape[1], 2, MOST_CONTEXTS))
        n_contexts = 1 if self.has_matrix else min(affordable, len(self.rows))
        points = self.embedding(self._varied(column, values, n_contexts))
        return points.reshape(len(values.scaled), -1) / np.sqrt(n_contexts)

    def _curve(self, column: str) -> pd.DataFrame:
        values = self._curve_values(column)
        kind, places = kind_of(self.preprocessor.encoders[column]), self._places(column, values)
        shares = values.shares + 1e-6  # so that a value with no rows still has a direction
        shares /= shares.sum()
        places = places - shares @ places
        _, sizes, directions = np.linalg.svd(places * np.sqrt(shares)[:, None], full_matrices=False)
        positions = places @ directions[0]
        # A line has no direction of its own. A spline's is the one that L acts on.
        rising = np.arange(len(positions), dtype=float)
        if isinstance(self.embedding, Spline) and kind != "category":
            curves = self.embedding.curves(self._varied(column, values, 1))
            rising = curves[:, self.blocks[column][0]]
        if (shares * positions) @ rising < 0:
            positions = -positions
        variance = np.sum(sizes**2)
        return pd.DataFrame(
            {
                "column": column,
                "kind": kind,
                "value": pd.Series(values.written, dtype=object),
                "position": positions,
                "rows": values.shares,
                "faithful": round(sizes[0] ** 2 / variance, 6) if variance > 1e-20 else 1.0,
            }
        )


def _root(block: np.ndarray) -> np.ndarray:
    """The symmetric square root of the covariance of some features."""
    centred = block - block.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(block))
    return axes * np.sqrt(variances.clip(0)) @ axes.T


def _ranked(values: np.ndarray, names: list[str], index: str, column: str) -> pd.DataFrame:
    frame = pd.DataFrame({column: values}, pd.Index(names, name=index))
    return frame.sort_values(column, ascending=False, kind="stable")
