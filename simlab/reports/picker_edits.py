"""The edits that picker.js sends back, applied to a study."""

from collections.abc import Iterable, MutableMapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from simlab.advice.advisor import Advice
from simlab.reports.contents import StudyContents
from simlab.reports.projection_views import view_named


class Picked(StudyContents, Protocol):
    """What the picker needs of a study."""

    advice: Advice
    on_change: Any

    def pickable(self, rows: Any) -> np.ndarray: ...
    def pick(self, rows: Iterable[int]) -> None: ...
    def unpick(self, ids: Iterable[int]) -> None: ...
    def add_case(self, values: Any, label: Any) -> int: ...
    def change_case(self, point: int, values: Any) -> None: ...


@dataclass
class EditResult:
    """How many rows could not be picked, and the case that the user asked about, if any."""

    refused: int = 0
    inspected: int | None = None


def apply_edits(
    study: Picked, message: dict[str, Any], applied: MutableMapping[str, int]
) -> EditResult:
    """Apply the edits from picker.js that are new."""
    client, result = str(message["client"]), EditResult()
    for edit in message["edits"]:
        if edit["number"] <= applied.get(client, 0):
            continue
        applied[client] = edit["number"]
        if edit["table"] != study.inputs.data.source.fingerprint:  # another tab has changed it
            continue
        ids = np.array(edit.get("ids", []), dtype=int)
        if "inspect" in edit:
            result.inspected = int(edit["inspect"])
        elif "xy" in edit:
            _put(study, edit)
        elif edit["add"]:
            allowed = study.pickable(ids)
            study.pick(ids[allowed])
            result.refused += int(np.sum(~allowed & (ids >= 0)))
        else:
            study.unpick(ids.tolist())
    return result


def _put(study: Picked, edit: dict[str, Any]) -> None:
    """Drag a point to a spot, or place a new one there, starting from the mean of its like."""
    view, points = view_named(study, edit["view"]), study.inputs.references.points
    if view is None or view.projection.matrix is None:
        return
    if "place" in edit:
        classes = study.inputs.data.table.classes
        label = classes[edit["place"]] if classes else edit["place"]  # a number is sent as it is
        study.add_case(view.moved(study.inputs.data.class_mean(label), edit["xy"]), label)
    elif (point := edit["move"]) in points.index:
        study.change_case(point, view.moved(points.loc[[point]], edit["xy"]))
