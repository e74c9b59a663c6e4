"""The learners whose result is an embedding."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.judgements import Judgements
from simlab.datasets.neighbours import voters
from simlab.embeddings import Linear
from simlab.learners import epoch_scores
from simlab.learners.base import Learner
from simlab.learners.distances import DistanceMixin
from simlab.learners.problem import Problem
from simlab.learners.sizes import Memory, Size
from simlab.objectives.judgement_odds import JudgementOdds

CURVE_NEIGHBOURS = 3
CURVE_PAIRS = 10**7  # of a scored row and a training row, in each part
LEAST_CURVE_ROWS = 200


class MetricLearner(DistanceMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Learner):
    """A learner that sets ``embedding_``, which is `Linear` unless its spec says otherwise.

    A subclass may instead write a `transform` of its own, and that is then its embedding. The
    accuracies in ``history_`` are those of a vote of the three nearest training rows.
    """

    _transform_calls_embedding = True  # which a subclass's own `transform` need not do

    def transform(self, X: Any) -> np.ndarray:
        """Rows in the learned space, where the metric is the Euclidean distance."""
        rows = self._new_rows(X)
        assert self._embedding is not None
        return self._embedding(rows)

    @property
    def components_(self) -> np.ndarray:
        """Lᵀ, shape (p, d)."""
        return self._linear().matrix.T

    @components_.setter
    def components_(self, components: np.ndarray) -> None:
        self.embedding_ = Linear(components.T)

    def get_mahalanobis_matrix(self) -> np.ndarray:
        """M = LLᵀ, for which the squared distance is (a − b)ᵀ M (a − b)."""
        check_is_fitted(self)
        return self._linear().mahalanobis

    def judgement_probabilities(
        self, X: Any, triplets: Any = None, similar: Any = None, dissimilar: Any = None
    ) -> np.ndarray:
        """How likely the metric finds each judgement on the rows of X, in that order of kinds."""
        rows = self._new_rows(X)
        odds = JudgementOdds.of(Judgements.of(len(rows), triplets, similar, dissimilar))
        return odds.probabilities(self.embedding_(rows))

    def fit_memory(self, size: Size) -> Memory:
        matrix = size.features**2
        return super().fit_memory(size).plus(held=3 * matrix, passing=6 * matrix, epoch=matrix)

    def _linear(self) -> Linear:
        if not isinstance(self._embedding, Linear):
            raise AttributeError(f"This {type(self).__name__} has no matrix.")
        return self._embedding

    @property
    def _n_features_out(self) -> int:
        check_is_fitted(self)
        return self.embedding_(np.zeros((1, self.n_features_in_))).shape[1]

    def _most_curve_rows(self, problem: Problem) -> int:
        return int(
            np.clip(
                CURVE_PAIRS // max(problem.labelled.size, 1),
                LEAST_CURVE_ROWS,
                epoch_scores.MOST_ROWS,
            )
        )

    def _curve_predictor(self, problem: Problem) -> Callable[[np.ndarray], np.ndarray]:
        embedding = self.embedding_
        cases = problem.labelled.embedded(embedding)
        n_classes = len(self.classes_)
        k = voters(CURVE_NEIGHBOURS, cases.size, n_classes)
        return lambda X: cases.votes(embedding(X), k, n_classes).argmax(axis=1)
