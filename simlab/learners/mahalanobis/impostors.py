"""LMNN's loss, and the search for the impostors that enter it.

An impostor of row i is a row of another class that lies within the margin of one of i's target
neighbours. Only those pairs add to the loss, and they are usually a small share of all pairs.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from simlab.datasets.neighbours import nearest_others
from simlab.heartbeat import Heartbeat
from simlab.objectives.kernels.deferred import compiled

BLOCK = 2**18  # pairs searched at once
MOST_ACTIVE = 2**23  # pairs in an active set, at 8 bytes each
ACTIVE_RADIUS = 1.3  # of an active set, as a multiple of the squared radius of a row's margin

#: Blocks of shape (m, 2), each row a pair of rows of different classes.
PairBlocks = Iterable[np.ndarray]


class MarginLoss:
    """The mean over rows of (1 − μ) Σ_j D_ij + μ Σ_j Σ_l [1 + D_ij − D_il]₊.

    j runs over row i's target neighbours and l over the rows of other classes. L has shape (d, d),
    or (d,) for a diagonal.
    """

    def __init__(
        self, X: np.ndarray, codes: np.ndarray, k: int, mu: float, heartbeat: Heartbeat
    ) -> None:
        # Sorted by class, a row's partners are all the rows after the end of its class.
        X, sizes = X[codes.argsort(kind="stable")], np.bincount(codes)
        self.ends = sizes.cumsum().repeat(sizes)
        self.targets = np.full((len(X), min(k, sizes.max() - 1)), -1)  # −1 where a class runs out
        for start, stop in zip(sizes.cumsum() - sizes, sizes.cumsum(), strict=True):
            nearest = nearest_others(X[start:stop], k, heartbeat).positions
            self.targets[start:stop, : nearest.shape[1]] = start + nearest
        self.X, self.mu, self.heartbeat = X - X.mean(axis=0), mu, heartbeat

    def __call__(self, L: np.ndarray, pairs: PairBlocks | None = None) -> tuple[float, np.ndarray]:
        """The loss and its gradient, over the given pairs or, by a search, over all of them."""
        self.heartbeat()
        Z = self._project(L)
        T = _target_distances(Z, self.targets)  # (n, k)
        G, hits, push = np.zeros_like(Z), np.zeros_like(T), 0.0
        for block in self._search(Z, T, 1.0) if pairs is None else pairs:
            self.heartbeat()
            push += _push(Z, T, block, self.mu, G, hits)
        _pull(Z, self.targets, 1 - self.mu + self.mu * hits, G)
        loss = (1 - self.mu) * T[self.targets >= 0].sum() + self.mu * push
        gradient = self.X.T @ G if L.ndim == 2 else (self.X * G).sum(axis=0)
        return loss / len(Z), 2 * gradient / len(Z)

    def target_scatter(self) -> np.ndarray:
        """The mean of (a − b)(a − b)ᵀ over the rows and their target neighbours."""
        C = np.zeros((self.X.shape[1], self.X.shape[1]))
        for targets in self.targets.T:
            self.heartbeat()
            V = (self.X - self.X[targets])[targets >= 0]
            C += V.T @ V
        return C / max(np.sum(self.targets >= 0), 1)

    def active_set(self, L: np.ndarray) -> PairBlocks | None:
        """The impostors under L and the pairs near to being so; None if too many to keep."""
        Z, pairs, size = self._project(L), [], 0
        for block in self._search(Z, _target_distances(Z, self.targets), ACTIVE_RADIUS):
            self.heartbeat()
            pairs.append(block)
            if (size := size + len(block)) > MOST_ACTIVE:
                return None
        return pairs

    def _project(self, L: np.ndarray) -> np.ndarray:
        return self.X @ L if L.ndim == 2 else self.X * L

    def _search(self, Z: np.ndarray, T: np.ndarray, widening: float) -> Iterator[np.ndarray]:
        # A matrix product is the fastest way to distances, but it rounds them by up to d ε ‖z‖².
        # Lowering the norms by as much misses no pair, and the loss measures those found afresh.
        norms = np.square(Z).sum(axis=1) * (1 - 4 * (Z.shape[1] + 2) * np.finfo(float).eps)
        radii = widening * (1 + T.max(axis=1, initial=-np.inf))
        start = 0
        while (first := self.ends[start]) < len(Z):
            stop = min(start + max(1, BLOCK // (len(Z) - first)), len(Z) - 1)
            yield _close_pairs(Z[start:stop] @ Z[first:].T, start, self.ends, norms, radii)
            start = stop


@compiled
def _close_pairs(
    products: np.ndarray, start: int, ends: np.ndarray, norms: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """The pairs within either row's radius. Products are of the rows from start with the last."""
    pairs, m = np.empty((products.size, 2), np.int32), 0
    first = ends[start]
    for i in range(start, start + len(products)):
        after, norm, radius = ends[i], norms[i], radii[i]
        dots, norms_after, radii_after = (
            products[i - start, after - first :],
            norms[after:],
            radii[after:],
        )
        for t in range(len(dots)):
            if norm + norms_after[t] - 2 * dots[t] < max(radius, radii_after[t]):
                pairs[m, 0], pairs[m, 1] = i, after + t
                m += 1
    return pairs[:m].copy()


@compiled(fastmath={"reassoc", "contract"})
def _distance(Z: np.ndarray, a: int, b: int) -> float:
    D = 0.0
    for f in range(Z.shape[1]):
        D += (Z[a, f] - Z[b, f]) ** 2
    return D


@compiled
def _add_slope(Z: np.ndarray, a: int, b: int, weight: float, G: np.ndarray) -> None:
    """Add to G half the gradient in Z of weight × D_ab."""
    for f in range(Z.shape[1]):
        slope = weight * (Z[a, f] - Z[b, f])
        G[a, f] += slope
        G[b, f] -= slope


@compiled
def _target_distances(Z: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """D_ij, and −∞ for a missing target, whose margin nothing can enter."""
    T = np.full(targets.shape, -np.inf)
    for (i, t), j in np.ndenumerate(targets):
        if j >= 0:
            T[i, t] = _distance(Z, i, j)
    return T


@compiled
def _pull(Z: np.ndarray, targets: np.ndarray, weights: np.ndarray, G: np.ndarray) -> None:
    for (i, t), j in np.ndenumerate(targets):
        if j >= 0:
            _add_slope(Z, i, j, float(weights[i, t]), G)


@compiled
def _push(
    Z: np.ndarray, T: np.ndarray, pairs: np.ndarray, mu: float, G: np.ndarray, hits: np.ndarray
) -> float:
    """The sum of the pairs' hinges, both ways round. hits counts each target's violations."""
    total = 0.0
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        D, violated = _distance(Z, a, b), 0.0
        for i in (a, b):
            for t in range(T.shape[1]):
                hinge = max(1 + T[i, t] - D, 0.0)
                total += hinge
                hits[i, t] += hinge > 0
                violated += hinge > 0
        if violated:
            _add_slope(Z, a, b, -mu * violated, G)
    return total
