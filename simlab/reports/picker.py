"""What picker.js is given to draw."""

from collections.abc import MutableMapping, Sequence
from typing import Any

import plotly.graph_objects as go

from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_files import middle_outcome
from simlab.reports.picker_edits import Picked
from simlab.reports.plots.scripts import figure_data
from simlab.reports.projection_views import View

HEIGHT = 450  # with the tools above it and the downloads below, it fits a screen 720 pixels high
MOST_MOVABLE = 30  # among more generated points, a drag that is meant to pan would catch one


def picker_data(
    study: Picked, view: View, applied: MutableMapping[str, int], highlighted: Sequence[int] = ()
) -> dict[str, Any]:
    """What picker.js draws. ``applied`` holds the number of each browser's last applied edit."""
    data = study.inputs.data
    references, linear = study.inputs.references, view.projection.matrix is not None
    few = len(references.points) <= MOST_MOVABLE
    movable = references.points.index.tolist() if few else references.own_points
    return {
        "figure": figure_data(
            view.figure(references, HEIGHT, study.advice.marks, also=highlighted)
        ),
        "view": view.key,
        "table": data.source.fingerprint,
        "picked": sorted(references.rows),
        "highlighted": [int(case) for case in highlighted],
        "movable": movable if linear else [],
        "classes": [str(name) for name in data.table.classes] if linear else [],
        "number": _number_box(data) if linear and data.table.outcome == "number" else None,
        "applied": dict(applied),
    }


def chooser_data(figure: go.Figure, view: str, applied: MutableMapping[str, int]) -> dict[str, Any]:
    """What picker.js draws where a click only names a case. Zoom lasts until ``view`` changes."""
    return {
        "figure": figure_data(figure),
        "chooses": True,
        "view": view,
        "picked": [],
        "movable": [],
        "classes": [],
        "applied": dict(applied),
    }


def chosen_case(
    message: dict[str, Any], view: str, applied: MutableMapping[str, int]
) -> int | None:
    """The case of the last click in a message, or None if that is old or was on another view."""
    client, clicks = message["client"], message["edits"]
    if not clicks or clicks[-1]["number"] <= applied.get(client, 0):
        return None
    applied[client] = clicks[-1]["number"]
    return clicks[-1]["inspect"] if clicks[-1]["view"] == view else None


def _number_box(data: Prepared) -> dict[str, Any]:
    """The name and first value of the box in which a placed case's outcome is typed."""
    return {"name": str(data.table.labels.name or "Outcome"), "value": middle_outcome(data)}
