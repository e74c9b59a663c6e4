"""How much a row of each class counts."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from simlab.datasets.labels import class_codes
from simlab.phrases import name_all


def class_weights(class_weight: Any, classes: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """A weight for each class, scaled so that the rows' mean weight is 1. None if there are none.

    Parameters
    ----------
    class_weight : None, "balanced" or a mapping from class to weight
        "balanced" gives each class the same weight in all. A mapping's other classes weigh 1.
    classes : ndarray of shape (K,)
    codes : ndarray of shape (n,)
        Each training row's place among the classes, or −1.

    Examples
    --------
    >>> class_weights("balanced", np.array(["no", "yes"]), np.array([0, 0, 0, 0, 1])).tolist()
    [0.625, 2.5]
    """
    check_class_weight(class_weight)
    if class_weight is None:
        return None
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    if isinstance(class_weight, str):
        weights = 1 / np.maximum(sizes, 1)
    else:
        places = class_codes(list(class_weight), classes)
        # As in scikit-learn, a fold may lack a class of the table if all its own classes are named.
        if (places < 0).any() and np.count_nonzero(places >= 0) < len(classes):
            strangers = [
                name for name, place in zip(class_weight, places, strict=True) if place < 0
            ]
            raise ValueError(
                f"class_weight names {name_all(strangers)}, but the classes are "
                f"{name_all(classes)}."
            )
        weights = np.ones(len(classes))
        weights[places[places >= 0]] = np.array(list(class_weight.values()), float)[places >= 0]
    return weights * sizes.sum() / (weights @ sizes)


def check_class_weight(class_weight: Any) -> None:
    """Refuse what could be the weights of no classes."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight is None, 'balanced' or a weight for each class, not {class_weight!r}."
        )
    for name, weight in class_weight.items():
        if not (isinstance(weight, Real) and 0 < float(weight) < np.inf):
            raise ValueError(f"The weight of '{name}' must be a positive number, not {weight!r}.")
