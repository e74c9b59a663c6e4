"""Checking reference points that a caller gives."""

from typing import Any

import numpy as np

from simlab.datasets.labels import class_codes, split_labels
from simlab.datasets.outcomes import Classes, Outcome
from simlab.phrases import name_all


def as_pair(points: Any) -> tuple[Any, Any]:
    """The points and their labels."""
    if not isinstance(points, tuple | list) or len(points) != 2:
        raise ValueError("Given reference cases must be a pair, (X_ref, y_ref).")
    return points[0], points[1]


def point_targets(y: Any, n_points: int, classes: np.ndarray) -> np.ndarray:
    """Each point's place among the classes."""
    labelled, labels = split_labels(y, n_points)
    if not labelled.all():
        raise ValueError("Every reference case needs a label.")
    codes = class_codes(labels, classes)
    if (codes < 0).any():
        strangers = name_all(np.unique(labels[codes < 0]))
        raise ValueError(f"The reference cases include {strangers}, which no training row has.")
    return codes


def point_outcomes(y: Any, n_points: int, outcome: Outcome) -> np.ndarray:
    """Each point's number, or the rank of its grade."""
    if isinstance(outcome, Classes):
        return point_targets(y, n_points, outcome.classes)
    if not split_labels(y, n_points)[0].all():
        raise ValueError("Every reference case needs an outcome.")
    return outcome.encode(y)
