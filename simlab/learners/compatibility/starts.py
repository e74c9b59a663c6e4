"""Where the matrix L and learned reference points start."""

from dataclasses import replace

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.neighbours import nearest
from simlab.references.samples import kmeans_reference, random_rows
from simlab.training.axes import first_matrix
from simlab.training.trainer import State

START_ROWS = 2000  # of each class, for the k-means prototypes


def first_state(train: Cases, n_components: int | None, moving: Cases | None, seed: int) -> State:
    """The state at epoch 0. ``moving`` are the references, if some of them are learned."""
    state = State.start(first_matrix(train.points, train.targets, n_components), seed)
    return state if moving is None else replace(state, points=_at_rest(moving))


def resumed_state(
    state: State, n_components: int | None, diagonal: bool, earlier: Cases, moving: Cases | None
) -> State:
    """The last fit's state, for references that may have other picks than the ``earlier`` ones."""
    L = state.L
    mixed = diagonal and np.count_nonzero(L) > np.count_nonzero(L.diagonal())
    if mixed or L.shape[1] != (n_components or len(L)):
        raise ValueError(
            "To resume with warm_start, n_components and diagonal must be as they were."
        )
    if moving is None:
        return replace(state, points=np.empty((3, 0, 0)))
    was, now = earlier.ids < 0, moving.ids < 0
    if state.references is None or not np.array_equal(earlier.targets[was], moving.targets[now]):
        raise ValueError(
            "To resume learning the reference cases with warm_start, the last fit must have "
            "learned the same number per class."
        )
    points = _at_rest(moving)
    points[:, now] = state.points[:, was]
    return replace(state, points=points)


def point_scale(train: Cases, references: Cases) -> np.ndarray:
    """A learned point moves in units of each feature's spread, and a picked row not at all."""
    return np.outer(references.ids < 0, train.points.std(axis=0))


def _at_rest(references: Cases) -> np.ndarray:
    """The reference points, stacked with Adam moments of zero."""
    points = np.zeros((3, *references.points.shape))
    points[0] = references.points
    return points


def first_points(
    X: np.ndarray, codes: np.ndarray, per_class: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """k-means prototypes, each drawn towards its class's mean as far as its cluster is small.

    A prototype for a few outliers would dominate the energies, and so the temperature.
    """
    some = random_rows(X, codes, START_ROWS, seed)
    X, codes = X[some], codes[some]
    points, point_codes = kmeans_reference(X, codes, per_class, seed)
    for code in np.unique(codes):
        rows, own = X[codes == code], points[point_codes == code]
        sizes = np.bincount(nearest(own, rows, 1).positions[:, 0], minlength=len(own))
        shortfall = np.maximum(1 - sizes / sizes.mean(), 0)[:, None]
        points[point_codes == code] = own + shortfall * (rows.mean(axis=0) - own)
    return points, point_codes
