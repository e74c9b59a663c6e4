"""The kind of outcome that a comparison is for, and what differs with it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import OUTCOMES, Kind, Outcome, check_kind, is_ordered
from simlab.datasets.scores import find_score
from simlab.experiments.entrants import is_regressor

#: What the curves count labels and reference cases by. A number has no curve against labels.
COUNTED_PER = {
    "class": {"labels": "class", "references": "class"},
    "ordered": {"labels": "grade", "references": "band"},
    "number": {"references": "band"},
}


def compared_outcome(
    learners: Iterable[Any], y: pd.Series, kind: str | None, scoring: str | None
) -> Outcome:
    """The outcome of the kind that was asked for, or else of the one that the arguments imply.

    Examples
    --------
    >>> y = pd.Series([1, 2, 3])
    >>> [compared_outcome([name], y, None, None).kind for name in ("forest", "ridge")]
    ['class', 'number']
    """
    kind = _implied_kind(learners, y, scoring) if kind is None else check_kind(kind)
    numbers = _numbers(y)
    if kind == "ordered" and not is_ordered(y) and numbers is None:
        raise ValueError(
            "Grades that are words need an order. Give y as pandas.Categorical(y, categories, "
            "ordered=True)."
        )
    if kind == "class" and _has_fractions(numbers):
        raise ValueError(
            "The outcome holds fractions, so it is continuous and has no classes. Pass "
            "outcome='number'."
        )
    return OUTCOMES[kind].of(y)


def reference_arguments(arguments: dict[str, Any], regresses: bool) -> dict[str, Any]:
    """The arguments that make a reference set, as XCoSiL or as its regressor names them."""
    names = {"per_class": "per_band", "alpha": None} if regresses else {"per_band": "per_class"}
    renamed = {names.get(name, name): value for name, value in arguments.items()}
    return {name: value for name, value in renamed.items() if name is not None}


def _implied_kind(learners: Iterable[Any], y: pd.Series, scoring: str | None) -> Kind:
    scored = set(OUTCOMES if scoring is None else find_score(scoring).kinds)
    numbers = _numbers(y)
    if any(map(is_regressor, learners)) or _has_fractions(numbers):
        return "ordered" if is_ordered(y) else "number"
    if "class" not in scored and is_ordered(y):
        return "ordered"
    if "class" not in scored and numbers is not None:
        return "number" if "number" in scored else "ordered"
    return "class"


def _numbers(y: pd.Series) -> np.ndarray | None:
    """The known values, if they are numbers."""
    labels = split_labels(y)[1]
    return labels if labels.dtype.kind in "iuf" else None


def _has_fractions(numbers: np.ndarray | None) -> bool:
    return numbers is not None and bool((numbers != numbers.round()).any())
