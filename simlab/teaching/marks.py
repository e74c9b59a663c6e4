"""The marks that pictures of classes and of numbers have in common."""

from typing import Any

import numpy as np

from simlab.embeddings import Linear
from simlab.reports.plots import plane
from simlab.reports.plots.plane import ALARM, GRID, Layer
from simlab.reports.plots.style import ACCENT, GREY
from simlab.teaching.film_frames import EmbeddedFrame

MOST_VOTERS = 8  # drawn
VOTE_INSIDE = 0.8  # the share of a case's vote that its line of equal distance encloses
STAR = {"symbol": "star", "size": 15, "line": {"width": 1}}


def equal_distance(frame: EmbeddedFrame, case: np.ndarray, distance: float) -> Layer:
    """The places at one learned distance from a case: an ellipse, unless the space is bent."""
    name = "equal distance"
    if not isinstance(frame.embedding, Linear):
        return plane.border(distance - frame.distances(GRID, case), ACCENT, 1.5, name)
    sizes, axes = np.linalg.eigh(frame.embedding.mahalanobis)
    # A direction that the metric ignores has no end, so it is drawn to well off the plane.
    radii = (distance / np.sqrt(sizes.clip(1e-12))).clip(max=100)
    return plane.path(plane.ellipse(case, (axes * radii).T), ACCENT, 3, name)


def heaviest(weights: np.ndarray) -> np.ndarray:
    """The places of the fewest weights that hold `VOTE_INSIDE` of the whole, heaviest first."""
    order = np.argsort(-weights, kind="stable")
    return order[: np.searchsorted(weights[order].cumsum(), VOTE_INSIDE) + 1]


def ring(case: np.ndarray) -> Layer:
    marker = {"symbol": "circle-open", "size": 20, "line": {"width": 2.5}}
    return plane.dots(case[None], marker, "followed case", meta="rings")


def stray_box(reference: np.ndarray) -> Layer:
    box = {"symbol": "square-open", "size": 26, "color": ALARM, "line": {"width": 2.5}}
    return plane.dots(reference[None], box, "stray reference")


def unlabelled(X: np.ndarray) -> Layer:
    return anonymous(X, {"color": GREY, "size": 6, "opacity": 0.6}, "unlabelled")


def anonymous(X: np.ndarray, marker: dict[str, Any], name: str = "") -> Layer:
    """Cases that cannot be followed."""
    return plane.dots(X, marker, name, customdata=[0] * len(X))
