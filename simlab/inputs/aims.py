"""What a run aims at: its headline score, the classes' weights, and the costs or a threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.scores import find_score
from simlab.datasets.table import Table

#: The settings that only classes with no order can have, with what a sentence calls them.
CLASS_SETTINGS = {
    "class_weight": "class weights",
    "costs": "costs of mistakes",
    "threshold": "threshold",
}


def plain(value: Any) -> Any:
    """Weights or costs as dicts of Python's own values, which can be compared and saved."""
    if isinstance(value, pd.DataFrame):
        return {plain(name): plain(row) for name, row in value.iterrows()}
    if isinstance(value, Mapping | pd.Series):
        return {plain(name): plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def check_aim(name: str, value: Any, table: Table) -> None:
    """Refuse a ``scoring``, or one of the `CLASS_SETTINGS`, that does not suit a table."""
    if value is None:
        return
    if name == "scoring":
        find_score(value, table.outcome)
        return
    if name == "labels_per_class":
        if table.outcome == "number":
            raise ValueError("labels_per_class needs classes, but this outcome is a number.")
        return
    if table.outcome != "class":
        outcome = "is a number" if table.outcome == "number" else "has an order"
        raise ValueError(
            f"Only classes can have {CLASS_SETTINGS[name]}, but this outcome {outcome}."
        )
