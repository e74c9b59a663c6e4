"""What a trainer tells a `FoldBatch`: its fold, once, and its course for each epoch."""

import math
from typing import Any, NamedTuple

import numpy as np

from simlab.heartbeat import Heartbeat
from simlab.objectives.operations.adam import Scales

#: The inputs of several steps are prepared at once, up to so many numbers for each fold. On the
#: CPU they should stay in its cache.
CPU_NUMBERS, DEVICE_NUMBERS = 2**19, 2**22
MOST_STEPS_AT_ONCE = 256


class Fold(NamedTuple):
    """All that stays the same from epoch to epoch. Points are in the embedding's coordinates.

    Attributes
    ----------
    stacking : type
        The `StackedEmbedding` that computes with several such folds.
    embedding : TorchEmbedding or None
        None is a bare matrix.
    shapes : list of tuple
        Of the embedding's arrays, which lie end to end in the weights.
    scales : Scales
    terms : EnergyTerms, VoteTerms or RangeTerms
    rows, targets : ndarray
        The training rows.
    groups : ndarray or None
        Those of the training rows, if rows of one group may not vote for each other.
    fixed : ndarray of shape (m, d)
        The references that stay where they are.
    moving : int
        How many more references there are. Their coordinates are the last of the weights.
    scored, labels : ndarray
        The rows that are scored on the device after each epoch, and what the loss knows of each.
    threads : int
    heartbeat : callable
    """

    stacking: Any
    embedding: Any
    shapes: list[tuple[int, ...]]
    scales: Scales
    terms: Any
    rows: np.ndarray
    targets: np.ndarray
    groups: np.ndarray | None
    fixed: np.ndarray
    moving: int
    scored: np.ndarray
    labels: np.ndarray
    threads: int
    heartbeat: Heartbeat


class Dropout(NamedTuple):
    """An epoch's seed for dropout, and the chance that each input or unit is dropped."""

    seed: int
    rates: np.ndarray


class Course(NamedTuple):
    """One epoch of one fold.

    Attributes
    ----------
    weights : ndarray of shape (4, w)
        As the epoch finds them, with Adam's two moments and their running average.
    rows : ndarray of shape (steps, n)
        The rows that each step embeds, and −1 where it has fewer.
    counts : ndarray of shape (steps,)
        How many of the first of those rows are its batch.
    rates : ndarray of shape (steps, 6)
        The `adam_rates`.
    dropout : Dropout or None
    seed, updates : int
        The fit's seed, and the updates before this epoch.
    """

    weights: np.ndarray
    rows: np.ndarray
    counts: np.ndarray
    rates: np.ndarray
    dropout: Dropout | None
    seed: int
    updates: int


def in_batches(order: np.ndarray, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
    """A `Course`'s rows and counts, for steps that take the rows in this order.

    Examples
    --------
    >>> in_batches(np.array([2, 0, 1]), 2)[0].tolist()
    [[2, 0], [1, -1]]
    """
    size = min(batch_size, len(order))
    rows = np.full((math.ceil(len(order) / size), size), -1)
    rows.ravel()[: len(order)] = order
    return rows, np.sum(rows >= 0, axis=1)


def steps_at_once(numbers: int, device: str) -> int:
    """How many steps have their inputs prepared together, if each needs so many numbers.

    It is a power of two, so that folds of about one size agree on it.
    """
    most = (CPU_NUMBERS if device == "cpu" else DEVICE_NUMBERS) // numbers
    return min(1 << max(most.bit_length() - 1, 0), MOST_STEPS_AT_ONCE)
