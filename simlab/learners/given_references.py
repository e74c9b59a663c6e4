"""The reference set of XCoSiL or its regressor: picked rows, and points that may be given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_array

from simlab.datasets.cases import Cases
from simlab.datasets.frames import as_frame, as_labels, has_names, is_foreign
from simlab.learners.base import Learner
from simlab.learners.checks import check_magnitude
from simlab.references.given import as_pair


class GivenReferencesMixin(Learner):
    """For a learner whose ``reference`` can be a pair: points, and their outcomes."""

    reference: Any

    def given_points(self, convert: Callable[[Any], Any]) -> dict[str, Any]:
        if not isinstance(self.reference, tuple | list) or len(self.reference) != 2:
            return {}
        points, labels = self.reference
        labels = as_labels(labels) if is_foreign(labels) else labels
        return {"reference": (convert(points), np.array(list(labels), dtype=object))}

    def _given_points(self) -> tuple[np.ndarray, Any]:
        """The checked points, and their outcomes as they were given."""
        X, y = as_pair(self.reference)
        names = self._feature_names()
        if has_names(X) and set(frame := as_frame(X)) == set(names):
            X = frame[names]
        X = check_array(X, dtype=np.float64, input_name="X_ref")
        check_magnitude(X)
        if X.shape[1] != len(names):
            raise ValueError(
                f"The reference cases have {X.shape[1]} features, but X has {len(names)}."
            )
        return X, y


def rows_and_points(
    train: Cases, rows: np.ndarray, points: np.ndarray, point_targets: np.ndarray
) -> Cases:
    """Some of the training rows, and then some points, which have the id −1."""
    return Cases(
        np.vstack([train.points[rows], points]),
        np.concatenate([train.targets[rows], point_targets]),
        np.concatenate([train.ids[rows], np.full(len(points), -1)]),
    )
