"""Toy data whose outcome is a number from 0 to 100."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

TRAINING, HELD_OUT = 120, 200
LOWEST, HIGHEST = 0, 100
NOISE = 3  # the standard deviation of the part of the number that no place explains
FEWEST_KNOWN = 3  # numbers that stay, however many are hidden


@dataclass(frozen=True, eq=False)
class NumberToy:
    """Training and held-out rows, (n, 2), with their numbers. A hidden number is NaN."""

    X: np.ndarray
    numbers: np.ndarray
    X_test: np.ndarray
    test_numbers: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        """The training rows, and then the held-out ones."""
        return np.vstack([self.X, self.X_test])

    @property
    def known(self) -> np.ndarray:
        """The positions of the training rows that have a number."""
        return np.flatnonzero(~np.isnan(self.numbers))

    @property
    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        return self.X[self.known], self.numbers[self.known]

    def hiding(self, percent: int) -> "NumberToy":
        """With the last numbers hidden."""
        numbers = self.numbers.copy()
        numbers[max(FEWEST_KNOWN, len(numbers) - len(numbers) * percent // 100) :] = np.nan
        return replace(self, numbers=numbers)


# Each shape takes a level from 0 to 1, and two uniform numbers from −1 to 1 for each row. It puts
# the row on the plane, and the second of the two decides the row's number.


def _slope(level: float, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    axes = np.array([[0.88, 0.475], [-0.475, 0.88]])
    return np.column_stack([(1 + 3.2 * level) * along, (1.6 - level) * across]) @ axes


def _wave(level: float, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    x = 4.2 * along
    return np.column_stack([x, 1.2 * across + 1.6 * level * np.cos(0.9 * x)])


class NumberShape(NamedTuple):
    """A kind of toy data. ``dial`` names what its level changes."""

    title: str
    dial: str
    place: Callable[[float, np.ndarray, np.ndarray], np.ndarray]


NUMBER_SHAPES = {
    "slope": NumberShape("A number on a slope", "Stretch", _slope),
    "wave": NumberShape("A number on a wave", "Bend", _wave),
}


def generated(name: str, level: float, seed: int) -> NumberToy:
    """Rows of a shape. One seed keeps its rows and their numbers at every level."""
    rng, size = np.random.default_rng(seed), TRAINING + HELD_OUT
    along, across = rng.uniform(-1, 1, (2, size))
    X = NUMBER_SHAPES[name].place(level, along, across)
    numbers = (50 + 45 * across + NOISE * rng.normal(size=size)).clip(LOWEST, HIGHEST)
    return NumberToy(X[:TRAINING], numbers[:TRAINING], X[TRAINING:], numbers[TRAINING:])
