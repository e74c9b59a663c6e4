"""Reference sets for a number or for grades: a few cases from each band of the outcome's range."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import check_array, check_random_state

from simlab.arguments import check_count
from simlab.datasets.outcomes import bands
from simlab.heartbeat import carry_on
from simlab.references.samples import kmeans_reference, medoids

BANDS = 8  # so that three cases per band and the two extremes make 26
PEERS = 500  # rows of a slice that are looked through for its most typical one


def range_rows(
    X: Any, targets: np.ndarray, per_band: int, random_state: Any, typical: bool = True
) -> np.ndarray:
    """The positions of ``per_band`` rows in each band of the range, and of both extremes.

    A band is cut into slices by outcome, and each slice gives its most ``typical`` row, or else a
    random one. A band of one value, such as a grade, gives its medoids. NaN targets are skipped.
    """
    check_count(per_band, "per_band")
    X, rng = check_array(X, dtype=np.float64), check_random_state(random_state)
    codes, chosen = bands(targets, BANDS), []
    for band in range(codes.max() + 1):
        members = np.flatnonzero(codes == band)
        slices = bands(targets[members], per_band)
        n_slices = slices.max() + 1
        for part in range(n_slices):
            carry_on()
            wanted = per_band // n_slices + (part < per_band % n_slices)
            rows = rng.permutation(members[slices == part])[: PEERS * wanted]
            if typical:
                rows = rows[medoids(cdist(X[rows], X[rows]), wanted)]
            chosen += rows[:wanted].tolist()
    for extreme in (np.nanmin(targets), np.nanmax(targets)):
        if extreme not in targets[chosen]:
            rows = rng.permutation(np.flatnonzero(targets == extreme))[:PEERS]
            chosen.append(rows[cdist(X[rows], X[rows]).sum(axis=1).argmin()])
    return np.sort(chosen)


def range_points(
    X: Any, targets: np.ndarray, per_band: int, random_state: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The centres of ``per_band`` k-means clusters in each band, with their rows' mean outcomes."""
    check_count(per_band, "per_band")
    X, codes = check_array(X, dtype=np.float64), bands(targets, BANDS)
    X, targets, codes = X[codes >= 0], targets[codes >= 0], codes[codes >= 0]
    centres, centre_bands = kmeans_reference(X, codes, per_band, random_state)
    outcomes = np.empty(len(centres))
    for band in range(codes.max() + 1):
        own, members = np.flatnonzero(centre_bands == band), codes == band
        nearest = cdist(X[members], centres[own]).argmin(axis=1)
        for place, centre in enumerate(own):
            cluster = targets[members][nearest == place]
            outcomes[centre] = cluster.mean() if len(cluster) else targets[members].mean()
    return centres, outcomes
