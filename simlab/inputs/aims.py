"""What a run aims at: its headline score, the classes' weights, and the costs or a threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.class_weights import class_weights
from simlab.datasets.scores import find_score
from simlab.datasets.table import Table
from simlab.model.costs import check_threshold, cost_cells, cost_matrix

#: The settings that only classes with no order can have, with what a sentence calls them.
CLASS_SETTINGS = {
    "class_weight": "class weights",
    "costs": "costs of mistakes",
    "threshold": "threshold",
}
#: Every training setting that may suit one table and not another, apart from the learner.
AIMS = {"scoring": "headline score", "labels_per_class": "labels per class", **CLASS_SETTINGS}


def plain(value: Any) -> Any:
    """Weights or a threshold in Python's own types, which can be compared and saved."""
    if isinstance(value, Mapping | pd.Series):
        return {plain(name): plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def plain_costs(costs: Any) -> dict[Any, dict[Any, float]]:
    """The cells that are filled in, by true class and then by predicted class."""
    nested: dict[Any, dict[Any, float]] = {}
    for true, predicted, cost in cost_cells(costs):
        nested.setdefault(plain(true), {})[plain(predicted)] = cost
    return nested


def check_aims(settings: Mapping[str, Any], table: Table) -> None:
    """Refuse values of the `AIMS` that do not suit a table, or each other."""
    given = {name: settings[name] for name in AIMS if settings.get(name) is not None}
    if "scoring" in given:
        find_score(given["scoring"], table.outcome)
    if "labels_per_class" in given and table.outcome == "number":
        raise ValueError("labels_per_class needs classes, but this outcome is a number.")
    if not (for_classes := [name for name in CLASS_SETTINGS if name in given]):
        return
    if table.outcome != "class":
        outcome = "is a number" if table.outcome == "number" else "is a grade"
        raise ValueError(
            f"{for_classes[0]} needs classes with no order, but this outcome {outcome}."
        )
    classes = np.array(table.classes, dtype=object)
    class_weights(given.get("class_weight"), classes, np.arange(len(classes)))
    if "costs" in given:
        cost_matrix(given["costs"], classes)
    check_threshold(given.get("threshold"), classes, given.get("costs"))
