"""The settings that follow a study to another table, or wait for one that they suit."""

from dataclasses import replace
from typing import Any

from simlab.datasets.table import Table
from simlab.inputs.aims import AIMS, check_aims
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.settings import Setup, Training
from simlab.learners.registry import learner_for
from simlab.phrases import listing


def suited_setup(table: Table, setup: Setup, pinned: list[int]) -> tuple[Setup, list[str]]:
    """The setup, less a group or time that cannot split this table, with a note if so."""
    if (column := setup.time if setup.group is None else setup.group) is None:
        return setup, []
    try:
        Prepared.of(table, setup, pinned)
    except ValueError as error:
        note = f"The rows are no longer split by '{column}'. {error}"
        return replace(setup, group=None, time=None), [note]
    return setup, []


def with_suited_training(inputs: Inputs) -> tuple[Inputs, list[str]]:
    """With the settings that suit the table, and a note if some had to be set aside."""
    old, table = inputs.training, inputs.data.table
    if not table.has_outcome:
        return inputs, []
    training, left = _with_suited_learner(old, table.outcome)
    aside = dict(training.set_aside)
    fields: dict[str, Any] = dict.fromkeys(AIMS)
    in_use = {name: getattr(old, name) for name in AIMS if getattr(old, name) is not None}
    waiting = {name: aside.pop(name) for name in AIMS if name in aside}
    for name, value in (in_use | waiting).items():
        try:
            check_aims(fields | {name: value}, table)
        except ValueError:
            aside[name] = value
        else:
            fields[name] = value
    left += [f"the {AIMS[name]}" for name in in_use if name in aside]
    notes = []
    if left:
        notes.append(
            f"Set aside the training settings that do not suit this outcome: {listing(left, 10)}. "
            "They come back when you open a table that they suit."
        )
    return replace(inputs, training=replace(training, **fields, set_aside=aside)), notes


def _with_suited_learner(old: Training, kind: str) -> tuple[Training, list[str]]:
    """With the learner or its twin, and the options that it can take. The rest are named."""
    aside = dict(old.set_aside)
    changed = {name: v for name, v in old.options.items() if v != old.spec.defaults[name]}
    if "learner" in aside and (learner := _twin(aside["learner"]["name"], kind)):
        wanted, changed = aside.pop("learner")["options"], {}
    elif learner := _twin(old.learner, kind):
        wanted = aside.get("options", {}) | changed
    else:
        aside["learner"] = {"name": old.learner, "options": changed}
        stand_in = learner_for(Training.learner, kind).name
        training = replace(old, learner=stand_in, options={}, set_aside=aside)
        return training, [f"the learner {old.spec.title}"]
    options = {name: value for name, value in wanted.items() if _takes(learner, name, value)}
    aside.pop("options", None)
    if rest := {name: value for name, value in wanted.items() if name not in options}:
        aside["options"] = rest
    left = [f"“{each.label}”" for each in old.spec.options if each.name in rest.keys() & changed]
    return replace(old, learner=learner, options=options, set_aside=aside), left


def _takes(learner: str, option: str, value: Any) -> bool:
    try:
        Training(learner, options={option: value})
    except ValueError:
        return False
    return True


def _twin(name: str, kind: str) -> str | None:
    try:
        return learner_for(name, kind).name
    except ValueError:
        return None
