"""The statistics that a summary row may hold."""

import math

import numpy as np


def statistics_of(values: np.ndarray) -> dict[str, float]:
    """Those of two or more finite values, by name. They share one sort and one sum of squares."""
    size, ordered = len(values), np.sort(values)
    with np.errstate(all="ignore"):
        total = float(values.sum())
        squares = float(np.square(values - total / size).sum())
    lowest, highest = float(ordered[0]), float(ordered[-1])
    deviation = math.sqrt(squares / (size - 1))
    return {
        "sum": total,
        "mean": total / size,
        "minimum": lowest,
        "maximum": highest,
        "median": _quantile(ordered, 0.5),
        "standard deviation": deviation,
        "population standard deviation": math.sqrt(squares / size),
        "variance": squares / (size - 1),
        "population variance": squares / size,
        "standard error": deviation / math.sqrt(size),
        "lower quartile": _quantile(ordered, 0.25),
        "upper quartile": _quantile(ordered, 0.75),
        "range": highest - lowest,
        "count": size,
    }


def _quantile(ordered: np.ndarray, share: float) -> float:
    """The same as `np.quantile` gives, for sorted values."""
    below, fraction = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below) : int(below) + 2].tolist()
    if fraction == 0.5 == share:
        return (low + high) / 2
    if fraction < 0.5:
        return low + (high - low) * fraction
    return high - (high - low) * (1 - fraction)
