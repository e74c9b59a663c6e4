"""One update by Adam, with a penalty and a running average, for all the folds' weights at once."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from simlab.objectives.operations.operation import Operation

EPSILON = 1e-8


class Scales(NamedTuple):
    """What is fixed for each weight.

    The gradient gains strength × ``pull`` × (weight − ``anchor``), and is then multiplied by
    ``gain``. The weight's change is multiplied by ``unit``.
    """

    gain: np.ndarray
    unit: np.ndarray
    pull: np.ndarray
    anchor: np.ndarray


def adam_rates(
    updates: np.ndarray, rates: Any, betas: tuple[float, float], strength: float, averaging: Any
) -> np.ndarray:
    """A row of six numbers for each of the ``updates``, counted from 1. Zeros change nothing."""
    first, second = betas
    step, unbias = rates / (1 - first**updates), 1 / (1 - second**updates)
    columns = strength, 1 - first, 1 - second, step, unbias, averaging
    return np.stack(np.broadcast_arrays(*columns), axis=1)


def adam(state: Tensor, gradient: Tensor, scales: Tensor, rates: Tensor) -> Tensor:
    """Update the state in place, and give it back. The gradient is spoiled.

    Parameters
    ----------
    state : Tensor of shape (4, F, w)
        The weights, Adam's two moments, and the running average of the weights.
    gradient : Tensor of shape (F, w)
    scales : Tensor of shape (4, F, w)
        Each fold's `Scales`.
    rates : Tensor of shape (F, 6)
        Each fold's row of `adam_rates`.
    """
    (weights, mean, square, average), (gain, unit, pull, anchor) = state.unbind(), scales.unbind()
    strength, first, second, step, unbias, averaging = rates[..., None].unbind(1)
    gradient.addcmul_((weights - anchor).mul_(pull), strength).mul_(gain)
    mean.lerp_(gradient, first)
    square.lerp_(gradient.square_(), second)
    weights.addcdiv_((mean * unit).mul_(step), (square * unbias).sqrt_().add_(EPSILON), value=-1)
    average.lerp_(weights, averaging)
    return state


def _examples(rng: np.random.Generator, _: int) -> list[tuple[Any, ...]]:
    state, scales = rng.uniform(0.5, 1, (2, 4, 3, 1500))
    rates = adam_rates(np.array([1, 9]), 0.5, (0.9, 0.99), 0.3, 0.25)
    return [(state, rng.normal(size=(3, 1500)), scales, np.r_[rates, np.zeros((1, 6))])]


ADAM = Operation("Adam", adam, _examples)
