"""Saving the training settings."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from simlab.inputs.settings import Training

#: The settings that are keyed by class. JSON's keys are text, and a class may be a number.
BY_CLASS = ("class_weight", "costs")
#: What older formats mean by leaving a key out. A learner of formats 1 and 2 counts as chosen, so
#: that it stays.
UNSAID = {"same_labels": False, "chosen_by": "user", "follows_headline": False}


def training_to_tree(training: Training) -> dict[str, Any]:
    return _converted(asdict(training), _to_pairs)


def training_from_tree(tree: dict[str, Any]) -> Training:
    return Training(**_converted(UNSAID | tree, _from_pairs))


def _converted(settings: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    converted = {name: convert(settings[name]) for name in BY_CLASS if name in settings}
    if "set_aside" in settings:
        converted["set_aside"] = _converted(settings["set_aside"], convert)
    return settings | converted


def _to_pairs(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return [[name, _to_pairs(item)] for name, item in value.items()]


def _from_pairs(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return {name: _from_pairs(item) for name, item in value}
