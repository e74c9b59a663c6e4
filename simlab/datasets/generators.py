"""The two datasets that a rule defines. Each returns features and class numbers."""

from itertools import product

import numpy as np


def balance() -> tuple[np.ndarray, np.ndarray]:
    """Every weight and distance from 1 to 5 on each arm. 0 is balanced, 1 left, 2 right."""
    X = np.array(list(product(range(1, 6), repeat=4)))
    torque = X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3]
    return X, np.select([torque > 0, torque < 0], [1, 2], 0)


def waveform(n_rows: int = 5000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Breiman's generator: a random blend of two of three triangular waves, plus unit noise."""
    rng = np.random.RandomState(seed)  # a stream that NumPy promises never to change
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[7], [15], [11]])), 0)
    y = rng.randint(3, size=n_rows)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[y].T
    blend = rng.uniform(size=(n_rows, 1))
    X = blend * waves[first] + (1 - blend) * waves[second] + rng.normal(size=(n_rows, 21))
    return X.round(2), y
