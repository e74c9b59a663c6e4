"""One solver for every convex step of JSL, BBS and SLLC: a sum of hinges over a box.

    min over low ≤ w ≤ high of   ½ q‖w‖² + c·w + Σ_i C_i max(0, b_i − G_i·w)

As C max(0, t) is the largest λt for 0 ≤ λ ≤ C, this is a saddle point over two boxes, which
Mehrotra's interior-point method finds in some tens of steps. A general solver would do, but this
one can be abandoned between steps, takes the quadratic term, costs O(np min(n, p)) a step for n
hinges and p unknowns, and among equal optima ends at the centre, not at an arbitrary corner.
"""

import numpy as np

from simlab.heartbeat import Heartbeat, carry_on
from simlab.objectives.kernels.deferred import compiled

TOLERANCE = 1e-8  # of the duality gap, relative to the objective where that is above 1
MAX_STEPS = 300

FloatOrArray = float | np.ndarray


def minimise_hinges(
    G: np.ndarray,
    b: FloatOrArray,
    low: FloatOrArray,
    high: FloatOrArray,
    *,
    C: FloatOrArray = 1.0,
    c: FloatOrArray = 0.0,
    q: float = 0.0,
    heartbeat: Heartbeat = carry_on,
) -> np.ndarray:
    """The best w, of shape (p,), for ``G`` of shape (n, p). The bounds must be finite."""
    n, p = G.shape
    G = np.ascontiguousarray(G)
    z = np.empty(p + n)  # w, then λ
    slack = np.empty((2, p + n))  # from z to its bounds; kept apart, as z would round it to zero
    z[:p], z[p:] = (high + low) / 2, C / 2
    slack[:, :p], slack[:, p:] = (high - low) / 2, C / 2
    offset = np.empty(p + n)
    offset[:p], offset[p:] = c, -b
    F = offset + np.concatenate([q * z[:p] - z[p:] @ G, G @ z[:p]])  # the saddle's slopes
    dual = np.maximum([F, -F], 0) + (np.abs(F) @ slack[0] / len(z) + 1e-6) / slack
    for _ in range(MAX_STEPS):
        heartbeat()
        try:
            if not _step(G, offset, float(q), z, slack, dual):
                break
        except np.linalg.LinAlgError:  # so near the optimum that rounding swamps the step
            break
    return np.clip(z[:p], low, high)


@compiled(error_model="numpy")
def _step(
    G: np.ndarray, offset: np.ndarray, q: float, z: np.ndarray, slack: np.ndarray, dual: np.ndarray
) -> bool:
    """One predictor and corrector, in place. False if z was good enough already."""
    p, N = G.shape[1], len(z)
    F = np.concatenate((z[p:] @ G, G @ z[:p]))
    D = np.empty(N)
    gap = objective = 0.0
    for i in range(N):
        D[i] = dual[0, i] / slack[0, i] + dual[1, i] / slack[1, i]
        gap += dual[0, i] * slack[0, i] + dual[1, i] * slack[1, i]
        if i < p:
            F[i] = offset[i] + q * z[i] - F[i]
            D[i] += q
            objective += (q * z[i] / 2 + offset[i]) * z[i]
        else:
            F[i] += offset[i]
            objective -= (slack[0, i] + slack[1, i]) * min(F[i], 0.0)
    if gap < TOLERANCE * max(1.0, abs(objective)):
        return False
    factor = _factor(G, D)
    push, d_dual = np.zeros((2, N)), np.empty((2, N))
    for predicting in (True, False):
        dz = np.empty(N)
        for i in range(N):
            dz[i] = push[0, i] - push[1, i] - F[i]
        _solve(G, D, factor, dz)
        overshoot, linear, square = 0.99, 0.0, 0.0
        for side in range(2):
            for i in range(N):
                s, u, ds = slack[side, i], dual[side, i], (1 - 2 * side) * dz[i]
                d_dual[side, i] = du = push[side, i] - u - u * ds / s
                overshoot = max(overshoot, -ds / s, -du / u)
                linear += s * du + u * ds
                square += ds * du
        step = 0.99 / overshoot  # a full step, or one that stops just short of the nearest bound
        target = (1 + step * (linear + step * square) / gap) ** 3 * gap / (2 * N)
        for side in range(2):
            for i in range(N):
                ds = (1 - 2 * side) * dz[i]
                if predicting:
                    push[side, i] = (target - ds * d_dual[side, i]) / slack[side, i]
                else:
                    slack[side, i] += step * ds
                    dual[side, i] += step * d_dual[side, i]
    for i in range(N):
        z[i] += step * dz[i]
    return True


@compiled(error_model="numpy")
def _factor(G: np.ndarray, D: np.ndarray) -> np.ndarray:
    """Cholesky's factor of [[D_w, −Gᵀ], [G, D_λ]] once the longer of w and λ is eliminated."""
    n, p = G.shape
    root, scale = np.empty_like(G), np.empty(n + p)
    for i in range(n + p):
        scale[i] = 1 / np.sqrt(D[i])
    for i in range(n):
        for k in range(p):
            root[i, k] = G[i, k] * scale[p + i] * scale[k]
    normal = root.T @ root if p <= n else root @ root.T
    for k in range(len(normal)):
        # Landmarks are often linearly dependent, and rounding would then leave this indefinite.
        normal[k, k] = normal[k, k] * (1 + 1e-13) + 1
    return np.linalg.cholesky(normal)


@compiled(error_model="numpy")
def _solve(G: np.ndarray, D: np.ndarray, factor: np.ndarray, r: np.ndarray) -> None:
    """Replace r by the solution of the system that `_factor` factored."""
    n, p = G.shape
    kept, gone = (r[:p], r[p:]) if p <= n else (r[p:], r[:p])
    D_kept, D_gone = (D[:p], D[p:]) if p <= n else (D[p:], D[:p])
    sign = 1.0 if p <= n else -1.0
    for i in range(len(gone)):
        gone[i] /= D_gone[i]
    carried = gone @ G if p <= n else G @ gone
    for k in range(len(kept)):
        kept[k] = (kept[k] + sign * carried[k]) / np.sqrt(D_kept[k])
    for k in range(len(kept)):
        for j in range(k):
            kept[k] -= factor[k, j] * kept[j]
        kept[k] /= factor[k, k]
    for k in range(len(kept) - 1, -1, -1):
        for j in range(k + 1, len(kept)):
            kept[k] -= factor[j, k] * kept[j]
        kept[k] /= factor[k, k]
    for k in range(len(kept)):
        kept[k] /= np.sqrt(D_kept[k])
    carried = G @ kept if p <= n else kept @ G
    for i in range(len(gone)):
        gone[i] -= sign * carried[i] / D_gone[i]
