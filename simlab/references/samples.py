"""Reference sets of a few cases per class: k-means prototypes, medoids and a random draw."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state

from simlab.arguments import check_count
from simlab.heartbeat import carry_on
from simlab.references.classes import by_class

MEDOID_SAMPLE = 2000  # medoids come from at most this many rows of a class, to bound their matrix


def kmeans_reference(
    X: Any, y: Any, per_class: int = 3, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The centres of ``per_class`` k-means clusters in each class, as ``(X_ref, y_ref)``.

    A class with no more distinct rows than that gives those rows.
    """
    from sklearn.cluster import KMeans

    check_count(per_class, "per_class")
    X, classes, members = by_class(X, y)
    rng = check_random_state(random_state)
    centres = []
    for rows in members:
        carry_on()
        points, copies = np.unique(X[rows], axis=0, return_counts=True)
        if len(points) > per_class:
            clusters = KMeans(per_class, n_init=3, random_state=rng).fit_predict(
                points, sample_weight=copies
            )
            # KMeans's own centres vary in the last digit with the order its threads finish in.
            groups = [clusters == k for k in np.unique(clusters)]
            points = np.array([np.average(points[g], axis=0, weights=copies[g]) for g in groups])
        centres.append(points)
    return np.vstack(centres), np.repeat(classes, [len(points) for points in centres])


def medoid_reference(
    X: Any, y: Any, per_class: int = 3, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The ``per_class`` rows of each class that lie nearest the rest, as ``(X_ref, y_ref)``."""
    return _cases(X, y, medoid_rows(X, y, per_class, random_state))


def random_reference(
    X: Any, y: Any, per_class: int = 3, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """``per_class`` rows drawn at random from each class, as ``(X_ref, y_ref)``."""
    return _cases(X, y, random_rows(X, y, per_class, random_state))


def random_rows(X: Any, y: Any, per_class: int, random_state: Any) -> np.ndarray:
    """The positions of `random_reference`'s rows."""
    check_count(per_class, "per_class")
    rng = check_random_state(random_state)
    return np.sort(
        np.concatenate([rng.permutation(rows)[:per_class] for rows in by_class(X, y)[2]])
    )


def medoid_rows(X: Any, y: Any, per_class: int, random_state: Any) -> np.ndarray:
    """The positions of `medoid_reference`'s rows."""
    check_count(per_class, "per_class")
    X, _, members = by_class(X, y)
    rng = check_random_state(random_state)
    chosen = []
    for rows in members:
        if len(rows) > MEDOID_SAMPLE:
            rows = rng.choice(rows, MEDOID_SAMPLE, replace=False)
        chosen.append(rows[medoids(cdist(X[rows], X[rows]), per_class)])
    return np.sort(np.concatenate(chosen))


def medoids(distances: np.ndarray, k: int) -> list[int]:
    """Add medoids greedily, then swap each for a better row until none is left."""

    def best_beside(others: list[int]) -> tuple[int, float]:
        carry_on()
        nearest = distances[others].min(axis=0, initial=np.inf)
        costs = np.minimum(distances, nearest).sum(axis=1)
        return int(costs.argmin()), costs.min()

    chosen: list[int] = []
    cost = np.inf
    while len(chosen) < k and cost > 0:
        row, cost = best_beside(chosen)
        chosen.append(row)
    unchanged = 0
    while unchanged < len(chosen):
        row, new_cost = best_beside(chosen[1:])
        improved = new_cost < cost * (1 - 1e-12)
        chosen = [*chosen[1:], row if improved else chosen[0]]
        cost, unchanged = (new_cost, 0) if improved else (cost, unchanged + 1)
    return chosen


def _cases(X: Any, y: Any, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(X, dtype=np.float64)[rows], np.array(
        np.asarray(y, dtype=object)[rows].tolist()
    )
