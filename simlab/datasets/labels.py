"""Labels with gaps: an unlabelled row has None or NaN, and −1 is a class like any other."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from simlab.phrases import name_all


def split_labels(y: Any, n_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the labelled rows, and their labels in the narrowest type that holds them."""
    if y is None:
        raise ValueError("Learning requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series | list | tuple):
        # NumPy would read ["a", nan] as the texts "a" and "nan".
        y = np.asarray(y, dtype=object)
    y = np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if n_rows is not None and len(y) != n_rows:
        raise ValueError(f"There are {n_rows} rows but {len(y)} labels.")
    labelled = ~pd.isna(y)
    labels = y[labelled]
    if labels.dtype == object and len(labels):
        kind = pd.api.types.infer_dtype(labels)
        if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
            labels = np.array(labels.tolist())
        elif kind != "string":
            raise ValueError("Unknown label type: the labels must be all text or all numbers.")
    return labelled, labels


def has_fractions(y: Any) -> bool:
    """Whether the labels are finite numbers, of which some are not whole."""
    labels = split_labels(y)[1]
    return bool(
        labels.dtype.kind == "f" and np.isfinite(labels).all() and (labels != labels.round()).any()
    )


def find_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, of which there must be two or more, and each label's place among them."""
    if not len(labels):
        raise ValueError("No row has a label, so there is nothing to learn from.")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("The labels contain infinity, which is not a class.")
    codes, classes = pd.factorize(labels, sort=True)
    check_classification_targets(classes[:20] if labels.dtype.kind != "f" else labels)
    if len(classes) < 2:
        raise ValueError(
            f"The rows hold only one class, {name_all(classes)}. Two or more are needed."
        )
    return classes, codes


def class_codes(labels: Any, classes: Any) -> np.ndarray:
    """Each label's place among the classes; −1 for a missing label or another class."""
    return pd.Index(classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))
