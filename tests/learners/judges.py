"""A simulated judge."""

import numpy as np


def random_triplets(rows, n, seed=0):
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(rows, 3, replace=False) for _ in range(n)])


def answered(points, triplets):
    """The triplets as a judge who sees these points, and never errs, would order them."""
    points, triplets = np.asarray(points, dtype=float), np.asarray(triplets)
    a, b, c = points.reshape(len(points), -1)[triplets.T]
    as_asked = np.square(a - b).sum(axis=1) < np.square(a - c).sum(axis=1)
    return np.where(as_asked[:, None], triplets, triplets[:, [0, 2, 1]])


def agreement(embedded, points):
    tested = random_triplets(len(points), 500, seed=99)
    return np.mean((answered(embedded, tested) == answered(points, tested)).all(axis=1))
