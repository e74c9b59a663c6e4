"""The learners that compare a new row with cases that they keep."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Identity
from simlab.learners.base import Learner
from simlab.learners.problem import Problem, Step
from simlab.objectives.kernels.kernel import middle_point


class CaseBasedLearner(Learner):
    """It has ``references_``, ``reference_labels_`` and ``reference_rows_``, their places in X."""

    saved_attributes: ClassVar[dict[str, str]] = {
        "references_": "md",
        "reference_labels_": "m",
        "reference_rows_": "m",
    }

    references_: np.ndarray
    reference_labels_: np.ndarray
    reference_rows_: np.ndarray

    @property
    def cases_(self) -> Cases:
        return Cases(self.references_, self.reference_labels_, self.reference_rows_)

    def _encoded_cases(self) -> Cases:
        return self.cases_._replace(targets=self.outcome_.encode(self.reference_labels_))

    def _embedded(self, X: np.ndarray) -> tuple[np.ndarray, Cases]:
        """Rows and cases in the learned space, around a point among the cases."""
        origin, cases = middle_point(self.references_), self._encoded_cases()
        embedded = cases._replace(points=self.embedding_.offsets(cases.points, origin))
        return self.embedding_.offsets(X, origin), embedded


class CaseKeeper(CaseBasedLearner):
    """It learns nothing: the labelled rows are its cases, under the Euclidean distance."""

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        points, targets, self.reference_rows_ = problem.labelled
        self.references_, self.reference_labels_ = points.copy(), self.outcome_.decode(targets)
        self.embedding_ = Identity(self.n_features_in_)
        yield None
