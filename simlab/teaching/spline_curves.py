"""A spline's two curves, drawn side by side on the plane above the cases' values."""

from typing import Any, NamedTuple

import numpy as np

from simlab.embeddings import Spline
from simlab.reports.plots import plane
from simlab.reports.plots.plane import Layer
from simlab.reports.plots.style import ACCENT, GREY

TITLES = ["Horizontal feature", "Vertical feature"]
MIDDLES = np.array([-2.25, 2.25])  # of the two halves of the plane
HALF_WIDTH, HALF_HEIGHT, LEVEL = 2.0, 2.0, 0.15
STRIPS = [-2.2, -2.48, -2.76]  # the heights at which the cases' values can lie
STEPS = 80


class Strip(NamedTuple):
    """Rows whose values are drawn at one of the `STRIPS`: first all across, and then all up."""

    X: np.ndarray
    marker: dict[str, Any]
    name: str
    place: int


def curve_picture(rows: np.ndarray, spline: Spline, strips: list[Strip]) -> list[Layer]:
    """Each feature's curve over its range. Their heights share a scale, and so can be compared."""
    middle = (rows.min(axis=0) + rows.max(axis=0)) / 2
    radius = np.ptp(rows, axis=0).clip(0.1) / 2
    sweep = np.linspace(middle - radius, middle + radius, STEPS + 1)
    # A unit of a curve moves a case through the learned space by the length of its row of L.
    lengths = np.linalg.norm(spline.matrix, axis=1)
    heights = spline.curves(sweep) * lengths
    heights -= (heights.min(axis=0) + heights.max(axis=0)) / 2
    heights *= HALF_HEIGHT / (np.abs(heights).max() or 1)

    def across(X: np.ndarray) -> np.ndarray:
        """Where each row's two values lie, in the left half of the plane and in the right."""
        return MIDDLES + HALF_WIDTH * (X - middle) / radius

    left, right = np.stack([across(sweep).T, LEVEL + heights.T], axis=-1)
    layers = [
        plane.path(np.array([[0.0, -plane.REACH[1]], [0.0, plane.REACH[1]]]), GREY, 1),
        plane.labels(np.column_stack([MIDDLES, [2.25, 2.25]]), TITLES),
        plane.path(np.vstack([left, [np.nan, np.nan], right]), ACCENT, 3, "learned curve"),
    ]
    for X, marker, name, place in strips:
        values = across(X).T.ravel()
        places = np.column_stack([values, np.full(len(values), STRIPS[place])])
        layers.append(plane.dots(places, marker, name))
    return layers
