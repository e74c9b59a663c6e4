"""A user's changes to the data and the reference set. Each gives new inputs, or raises."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.splits import Split
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_files import ideal_case
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Setup
from simlab.learners.registry import learner_for
from simlab.phrases import name_all


def configured(inputs: Inputs, changes: Mapping[str, Any]) -> Inputs:
    """With another setup. A change of scaling alone keeps the split."""
    old = inputs.data
    new = replace(old.setup, **changes)
    same_split = replace(new, scaling=old.setup.scaling) == old.setup
    split = old.split if same_split else None
    return _prepared(inputs, new, inputs.references, old.corrections, split)


def relabelled(inputs: Inputs, labels: Mapping[int, Any]) -> Inputs:
    """With other labels for some training rows. None restores a row's own."""
    data, references = inputs.data, inputs.references
    asked = data.corrections | {int(row): label for row, label in labels.items()}
    corrections = {row: label for row, label in asked.items() if label is not None}
    if references.generated & set(labels):  # generating again would drop the row in hand
        references = references.as_picked()
    return _prepared(inputs, data.setup, references, corrections, data.split)


def split_again_for(inputs: Inputs, references: ReferenceSet) -> Inputs:
    """With a set that holds held-out rows, and a new split that trains on them."""
    return _prepared(inputs, inputs.data.setup, references, inputs.data.corrections, None)


def pickable(inputs: Inputs, rows: Any) -> np.ndarray:
    """Which of these positions are training rows, with a label unless they are landmarks."""
    train, any_row = inputs.data.split.train, inputs.training.picks_landmarks
    return np.isin(rows, train[inputs.data.known[train] | any_row])


def with_picks(inputs: Inputs, rows: Iterable[int]) -> ReferenceSet:
    wanted = np.array(list(rows))
    if wanted.size and wanted.dtype.kind not in "iu":
        raise ValueError("Rows are picked by their positions in the table, as whole numbers.")
    if len(refused := wanted[~pickable(inputs, wanted)]):
        raise ValueError(
            f"Only labelled training rows can be picked, not those at {name_all(refused)}."
        )
    return inputs.references.with_rows(wanted)


def with_changed_case(
    inputs: Inputs, point: int, values: Any, label: Any = None
) -> tuple[ReferenceSet, pd.DataFrame]:
    """The set with new values, and any new label, for one point, and that point as it then is."""
    old = inputs.references
    if point not in old.points.index:
        raise ValueError(f"The set has no point with the id {point!r}.")
    label = old.point_labels[point] if label is None else label
    case, label = ideal_case(inputs.data, values, label, old.points.loc[[point]])
    if point in old.generated:
        return old.without([point]).with_point(case, label), case
    return old.with_point(case, label, point), case


def with_suggested_learner(inputs: Inputs, uploaded: bool) -> Inputs:
    """With the learner that suits the table and the picks, if that choice is left to the app."""
    training = inputs.training
    family = "auto" if uploaded and not len(inputs.references) else "xcosil"
    if training.chosen_by != "app" or not inputs.data.table.has_outcome:
        return inputs
    learner = learner_for(family, inputs.data.table.outcome).name
    if training.learner == learner:
        return inputs
    return replace(inputs, training=replace(training, learner=learner, options={}))


def _prepared(
    inputs: Inputs,
    setup: Setup,
    references: ReferenceSet,
    corrections: dict[int, Any],
    split: Split | None,
) -> Inputs:
    data = Prepared.of(inputs.data.source, setup, references.chosen_rows, split, corrections)
    references = data.carry_over(references, inputs.training.picks_landmarks)
    return replace(inputs, data=data, references=references)
