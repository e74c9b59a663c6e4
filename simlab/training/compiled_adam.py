"""Compiled minibatch Adam. With few references, Python would cost more than the arithmetic.

Numba caches `descend` together with the scans and the sort that it calls, so this file must change
whenever they do.
"""

import math

import numpy as np

from simlab.compiling import compiled
from simlab.objectives.kernels.scans import ClassTables, scan_gradient
from simlab.objectives.kernels.sorting_network import sorted_keys

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8  # Adam's usual constants


@compiled(error_model="numpy")
def adam(
    moments: np.ndarray,
    gradient: np.ndarray,
    step_scale: np.ndarray,
    decay: float,
    rate: float,
    updates: int,
) -> None:
    """Update, in place, a matrix that is stacked with its two Adam moments.

    ``step_scale`` is the unit in which each entry moves, and 0 for an entry that is fixed.
    """
    value, mean, square = moments[0], moments[1], moments[2]
    step, unbias = rate / (1 - BETA1**updates), 1 / (1 - BETA2**updates)
    for i in range(value.shape[0]):
        for j in range(value.shape[1]):
            g = step_scale[i, j] * (gradient[i, j] + decay * value[i, j])
            mean[i, j] = BETA1 * mean[i, j] + (1 - BETA1) * g
            square[i, j] = BETA2 * square[i, j] + (1 - BETA2) * g * g
            size = math.sqrt(square[i, j] * unbias) + EPSILON
            value[i, j] -= step_scale[i, j] * step * mean[i, j] / size


@compiled
def descend(
    X: np.ndarray,
    y: np.ndarray,
    R: np.ndarray,
    classes: ClassTables,
    learned: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    updates: int,
    settings: tuple[float, int, float, int, float],
) -> None:
    """`Kernel.gradients` and `adam` for each batch of the rows in turn.

    ``learned`` holds the moments and the step scale of L, then those of R, which are empty if it is
    fixed. Otherwise R is a view of the first of its moments.
    """
    matrix, matrix_scale, points, point_scale = learned
    rate, batch_size, temperature, psi, decay = settings
    L, moving = matrix[0], points.size > 0
    for start in range(0, len(X), batch_size):
        cases, own = X[start : start + batch_size], y[start : start + batch_size]
        A, Z = cases @ L, L.T @ R.T  # (b, p), (p, m)
        keys = sorted_keys(A, Z, classes[0])
        _, G = scan_gradient(keys, classes, own, temperature, psi)
        dA, dZ = G @ Z.T, A.T @ G
        column_sums, scale = np.zeros(len(R)), 2 / len(cases)
        for i in range(len(G)):
            for j in range(len(R)):
                column_sums[j] += G[i, j]
        for f in range(len(Z)):
            for j in range(len(R)):
                dZ[f, j] = scale * (column_sums[j] * Z[f, j] - dZ[f, j])
        gradient = R.T @ dZ.T - scale * (cases.T @ dA)
        updates += 1
        if moving:
            adam(points, dZ.T @ L.T, point_scale, 0.0, rate, updates)
        adam(matrix, gradient, matrix_scale, decay, rate, updates)
