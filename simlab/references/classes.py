"""The step that every generator starts with: checked rows, grouped by class."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from simlab.datasets.labels import find_classes, split_labels


def by_class(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """X as an array, the classes, and the row positions of each. Unlabelled rows are in none."""
    X = check_array(X, dtype=np.float64)
    labelled, labels = split_labels(y, len(X))
    classes, codes = find_classes(labels)
    rows = np.flatnonzero(labelled)[np.argsort(codes, kind="stable")]
    return X, classes, np.split(rows, np.bincount(codes).cumsum()[:-1])
