"""Opening a study whose current table, split, picks, answers or settings cannot be read."""

from contextlib import suppress
from typing import Any

from simlab.inputs.given_labels import corrected
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Setup, Training
from simlab.study.saving.parts import PartReader
from simlab.study.saving.tables import (
    checked_judging,
    inputs_from_tree,
    references_from_tree,
    split_of,
    table_from_tree,
)
from simlab.study.saving.training import training_to_tree


def recover_inputs(tree: dict[str, Any], parts: PartReader) -> Inputs:
    """The manifest's current inputs, with a stand-in for whatever cannot be read.

    A reference set and the answers become empty, a split is made again, training settings become
    the defaults, and a table gives way to that of the latest run on another table. With no table at
    all, the error stands.
    """
    saved = tree["inputs"]
    try:
        table = parts.get(saved["table"], table_from_tree)
    except Exception:
        for run in reversed(tree["runs"]):
            with suppress(Exception):
                inputs = inputs_from_tree(run["inputs"], parts)
                parts.losses.append(
                    f"The table {tree.get('name')} could not be opened, so the study is back on "
                    f"{inputs.data.table.name}, as it was for run {run['number']}."
                )
                return inputs
        raise
    references, split, judging = ReferenceSet(), None, None
    with parts.dispensable("The judgements and column weights"):
        checked_judging(saved["judging"], table, parts)
        judging = saved["judging"]
    with parts.dispensable("The reference set"):
        references = parts.get(saved["references"], references_from_tree)
    with parts.dispensable("The split into training and test rows"):
        split = split_of(saved["split"], table, parts)
    corrections = dict(saved.get("corrections", ()))
    if split is None:
        setup = Setup(**saved["setup"])
        split = Prepared.of(table, setup, sorted(references.rows), None, corrections).split
        parts.losses[-1] += " The rows were split again."
    names = {"references": parts.adopt(references), "split": parts.adopt(split), "judging": judging}
    outcome = corrected(table, corrections)[0].outcome  # given labels may have made one
    default = training_to_tree(Training.default_for(outcome))
    with_defaults = inputs_from_tree(saved | names | {"training": default}, parts)
    with parts.dispensable("The training settings"):
        return inputs_from_tree(saved | names, parts)
    return with_defaults
