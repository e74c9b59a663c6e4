"""Numeric outcomes as text: one row's value, and the marks along a range."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.scores import number_text

VALUE_DIGITS = 7
MOST_DIGITS = 15


def outcome_text(value: Any) -> str:
    """A row's class, grade or number, as a page shows it.

    Examples
    --------
    >>> outcome_text(14250.0), outcome_text("oak"), outcome_text(None)
    ('14,250', 'oak', 'unlabelled')
    """
    if pd.isna(value):
        return "unlabelled"
    return number_text(value, VALUE_DIGITS) if isinstance(value, float) else str(value)


def distinct_texts(values: Iterable[float]) -> list[str]:
    """Numbers to the fewest digits, from three, that keep them apart and near their places.

    Examples
    --------
    >>> distinct_texts([5118.0, 10295.0, 45400.0]), distinct_texts([1001.0, 1004.0])
    (['5,120', '10,300', '45,400'], ['1,001', '1,004'])
    """
    numbers = np.array(list(values), dtype=float)
    gap = np.diff(np.unique(numbers)).min(initial=np.inf)
    for digits in range(3, MOST_DIGITS + 1):
        rounded = np.array([float(f"{number:.{digits}g}") for number in numbers])
        if (np.abs(rounded - numbers) < gap / 4).all():
            break
    return [number_text(number, digits) for number in numbers]
