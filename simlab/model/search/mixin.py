"""The part of `Model` that finds similar cases and measures distances."""

import warnings
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.learners.checks import SimlabWarning
from simlab.learners.distances import check_pairing, pair_sides
from simlab.model.predictor import Predictor
from simlab.model.search.index import CaseIndex, Columns
from simlab.model.search.metric import RowMetric
from simlab.model.search.pairs import PairMetric
from simlab.model.search.rows import Rows, case_frame, query_frame, value_warnings


class _Remembered(NamedTuple):
    """An index, with what shows whether its model is still the same."""

    cases: CaseIndex
    predictor: Predictor
    probe: np.ndarray


# Kept outside the models, so that no copy, pickle or saved file holds the searched rows.
_latest: "WeakKeyDictionary[SearchMixin, _Remembered]" = WeakKeyDictionary()


class SearchMixin:
    """Searches and distances under a model's metric. `Model` documents the attributes."""

    preprocessor_: Preprocessor
    predictor_: Predictor

    def nearest(
        self,
        queries: Any,
        among: Any = None,
        k: int = 5,
        must_match: Columns = (),
        *,
        include_self: bool = True,
    ) -> pd.DataFrame:
        """The cases most like each query, by an exact search under the learned metric.

        Parameters
        ----------
        queries : a frame, a Series, an array, a dict or a list of dicts
            A column that a query leaves out or leaves empty has no effect on its matches.
        among : a frame, an array or a Table
            The cases, with every column of the model and any others. A gap in a case counts as a
            typical value, and adds an ordinary difference in that column to the distance.
        k : int, default=5
            The most matches for each query. Of equally near cases, the earlier come first.
        must_match : list of str
            Columns of ``among``, such as an id, in which a case must have the query's value.
        include_self : bool, default=True
            If False, a query's own row is passed over: the case with its label and its values or,
            failing that, one that has all its values.

        Returns
        -------
        DataFrame
            A line for each match: the ``query`` and the ``case`` by their labels, the ``rank`` from
            1, and the ``distance``. `index` also gives the reasons.
        """
        found = self.index(among).search(queries, k, must_match, include_self=include_self)
        for sentence in found.warnings:
            warnings.warn(sentence, SimlabWarning, stacklevel=2)
        return found.frame

    def index(self, among: Any) -> CaseIndex:
        """Cases as for `nearest`, embedded once, to search and to explain the matches.

        The model remembers its latest index, and gives it again while neither it nor any cell of
        the table has changed.
        """
        embedding = self._measuring_embedding()
        rows = case_frame(among, self.preprocessor_)
        # A learner can be given another metric by hand, which leaves the predictor as it is.
        probe = embedding(np.random.default_rng(0).normal(size=(2, len(self.preprocessor_.names))))
        latest = _latest.get(self)
        if (
            latest is None
            or latest.predictor is not self.predictor_
            or not np.array_equal(latest.probe, probe)
            or not _same_rows(latest.cases.rows, rows)
        ):
            index = CaseIndex(self.preprocessor_, embedding, rows)
            latest = _latest[self] = _Remembered(index, self.predictor_, probe)
        return latest.cases

    def pair_distance(self, A: Any, B: Any = None) -> np.ndarray:
        """The distance from each row of A to the same row of B, shape (n,).

        It is the distance that `nearest` gives with A as the queries and B as the cases. A column
        that either table does not have at all has no effect, and a pair with no column left is NaN.
        A single row on either side is compared with every row of the other. Without B, A holds
        pairs, with the shape (n, 2, d).
        """
        metric = PairMetric(self.preprocessor_, self._measuring_embedding())
        sides = []
        for side in pair_sides(A, B):
            frame, sentences = query_frame(side, self.preprocessor_)
            sides.append(Rows.of(frame, self.preprocessor_))
            for sentence in sentences + value_warnings(frame, self.preprocessor_):
                warnings.warn(sentence, SimlabWarning, stacklevel=2)
        first, second = sides
        check_pairing(len(first.frame), len(second.frame))
        in_second = np.array([name in second.frame for name in self.preprocessor_.columns])
        given, known = np.broadcast_arrays(first.known & in_second, second.known)
        if not given.any():
            raise ValueError("A gives no value in any column of the model that B has too.")
        queries, cases = np.broadcast_arrays(first.scaled, second.scaled)
        distances = metric.distances(queries, cases, given, known)
        return np.where(given.any(axis=1), distances, np.nan)

    def get_metric(self) -> RowMetric:
        """The learned distance as a function of two rows, for scikit-learn's ``metric``."""
        return RowMetric(self.preprocessor_, self._measuring_embedding())

    def _measuring_embedding(self) -> Embedding:
        check_is_fitted(self)
        learner = self.predictor_.learner
        if not learner.spec.has_metric:
            raise ValueError(
                f"{learner.spec.title} predicts without a distance between cases, so it cannot say "
                "which are similar. Train a learner that has a metric, such as XCoSiL."
            )
        return learner.embedding_


def _same_rows(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return first.equals(second) and first.index.dtype == second.index.dtype
