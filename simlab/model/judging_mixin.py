"""The part of `Model` that deals in judgements and column weights."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.guidance import named_weights
from simlab.datasets.judgements import WIDTHS, Judgements
from simlab.datasets.preprocessing import Preprocessor
from simlab.learners.base import Learner
from simlab.learners.judged.triplet_metric import TripletMetric
from simlab.model.predictor import Predictor
from simlab.objectives.judgement_odds import JudgementOdds


class JudgingMixin:
    """`Model` documents the attributes."""

    # A model that was pickled before it had these parameters takes them from its class.
    column_weights: Any = None
    fixed_weights: Any = None
    judgement_weight: float = 1.0
    preprocessor_: Preprocessor
    predictor_: Predictor

    @property
    def has_outcome(self) -> bool:
        """False if it was fitted without one. It then measures distances, and cannot predict."""
        return "predictor_" not in vars(self) or self.predictor_.learner.has_outcome

    @available_if(lambda model: hasattr(model._described_learner, "ask"))
    def ask(self, X: Any, n: int = 1, avoid: Any = None) -> np.ndarray:
        """The n triplets of positions in X most worth asking about. See `TripletMetric`."""
        rows = self._scaled_quietly(X)
        learner: Any = self.predictor_.learner
        return learner.ask(learner.named(rows), n, avoid)

    @available_if(lambda model: model.spec.has_metric)
    def judgement_probabilities(
        self, X: Any, triplets: Any = None, similar: Any = None, dissimilar: Any = None
    ) -> np.ndarray:
        """How likely the metric finds each judgement on the rows of X. Over 0.5, it agrees.

        The order is triplets, similar pairs, dissimilar pairs.
        """
        rows = self._scaled_quietly(X)
        odds = JudgementOdds.of(Judgements.of(len(rows), triplets, similar, dissimilar))
        return odds.probabilities(self.predictor_.learner.embedding_(rows))

    def _scaled_quietly(self, X: Any) -> np.ndarray:
        """These are the rows that it learns from, whose oddities `fit` has warned of."""
        check_is_fitted(self)
        return self.preprocessor_.transform(X)

    def _guiding_arguments(self, learner: Learner, given: dict[str, Any]) -> dict[str, Any]:
        """What the learner's ``fit`` needs beside those ``given``, if anything guides it."""
        features = self.preprocessor_
        # A column that is empty in these rows has become no feature, and needs no weight.
        empty = [column for column in features.columns if not features.names_of(column)]
        arguments: dict[str, Any] = {
            name: pd.Series(weights).drop(empty, errors="ignore")
            for name in ("column_weights", "fixed_weights")
            if (weights := named_weights(getattr(self, name), name))
        }
        if arguments or given.keys() & WIDTHS or isinstance(learner, TripletMetric):
            columns = [column for column in features.columns for _ in features.names_of(column)]
            arguments |= {"feature_columns": columns, "judgement_weight": self.judgement_weight}
        return arguments
