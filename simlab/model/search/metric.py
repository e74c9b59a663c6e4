"""A model's metric as a function of two rows in the user's units."""

from typing import Any

import numpy as np

from simlab.datasets.frames import has_names
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.learners.distances import Metric


class RowMetric(Metric):
    """The distance between two rows' `Model.transform`, as a function that can be pickled.

    scikit-learn passes a metric only numbers. Rows that are all numbers go in as they are, and
    `encode` turns a table with text, dates or ordered categories into numbers. Called directly, the
    metric also takes a row as a Series or a dict. Gaps are filled, as for a prediction.
    """

    def __init__(self, preprocessor: Preprocessor, embedding: Embedding) -> None:
        super().__init__(embedding, len(preprocessor.names))
        self.preprocessor = preprocessor
        self._typical = preprocessor.encode(dict.fromkeys(preprocessor.columns))[0]
        encoders = preprocessor.encoders.values()
        bounds = [each.bounds or (-np.inf, np.inf) for each in encoders for _ in each.names]
        self._low, self._high = np.array(bounds).T

    def encode(self, X: Any) -> np.ndarray:
        """Rows as the numbers that the metric takes: a 0/1 column for each category, no gaps."""
        return self.preprocessor.encode(X)

    def _scaled(self, row: Any) -> np.ndarray:
        if has_names(row):
            return super()._scaled(self.preprocessor.transform(row).squeeze(axis=0))
        values = np.asarray(row)
        if values.dtype.kind not in "biuf" or values.size != self.n_features:
            return self.preprocessor.transform([list(row)])[0]
        # The preprocessor's own steps, without the frame that would take most of the time.
        values = np.where(np.isnan(values), self._typical, super()._scaled(values))
        values = values.clip(self._low, self._high)
        return (values - self.preprocessor.offset) / self.preprocessor.scale
