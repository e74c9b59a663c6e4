"""The order in which an epoch takes the training rows."""

import numpy as np


def next_epochs_generator(seed: int, epochs_done: int) -> np.random.Generator:
    """An epoch's randomness depends on nothing else, so a resumed fit equals an unbroken one."""
    return np.random.default_rng([seed, epochs_done + 1])


def epoch_order(rng: np.random.Generator, n: int, weights: np.ndarray | None = None) -> np.ndarray:
    """n positions: each row once or, with ``weights``, about as often as its share of them.

    Drawing a rare row many times gives steadier updates than a large weight on a few of them.

    Examples
    --------
    >>> np.sort(epoch_order(np.random.default_rng(0), 4, np.array([3.0, 1.0, 0.0, 0.0]))).tolist()
    [0, 0, 0, 1]
    """
    order = rng.permutation(n)
    if weights is None:
        return order
    ends = weights[order].cumsum()
    marks = (np.arange(n) + rng.random()) * ends[-1] / n
    return rng.permutation(order[np.searchsorted(ends, marks).clip(max=n - 1)])


def effective_rows(n: int, weights: np.ndarray | None) -> float:
    """How many equally weighted rows hold as much evidence as these do (Kish's formula)."""
    return n if weights is None else float(weights.sum() ** 2 / np.square(weights).sum())
