"""Colours that work on light and dark pages and for colour-blind viewers, and safe text."""

import html
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from simlab.datasets.number_labels import distinct_texts

# Okabe and Ito's palette, less the black and yellow that vanish on one background or the other,
# then four more. Each class has a shape too, so colour is never the only cue.
CLASS_COLOURS = (
    "#1683C4", "#E69F00", "#009E73", "#CC79A7", "#D55E00",
    "#56B4E9", "#999933", "#AA4499", "#8C6248", "#5A5AD6",
)  # fmt: skip
CLASS_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "pentagon", "cross")
ACCENT = "#7C6CF0"
GREY = "#8A8F9C"
DIVERGING = [[0, "#2166AC"], [0.25, "#7FB3D5"], [0.5, "#F4F4F6"], [0.75, "#EE9A76"], [1, "#B2182B"]]
# For numbers and grades, from low to high. It follows viridis, less the ends that vanish on one
# background or the other. Each colour is lighter than the last, so the order needs no hue.
RANGE_COLOURS = ("#5552B8", "#2A7BA5", "#1FA187", "#7BC74D", "#E8C91E")
SEQUENTIAL = [[i / (len(RANGE_COLOURS) - 1), colour] for i, colour in enumerate(RANGE_COLOURS)]
SCALE_KNOTS = 41


def class_colour(code: int) -> str:
    """The colour of the class at this place in ``Table.classes``; grey for −1, unlabelled."""
    return CLASS_COLOURS[code % len(CLASS_COLOURS)] if code >= 0 else GREY


def range_colour(place: float) -> str:
    """The colour at a place from 0 to 1 along `SEQUENTIAL`; grey for NaN, unlabelled."""
    if np.isnan(place):
        return GREY
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in RANGE_COLOURS]).T
    stops = np.linspace(0, 1, len(RANGE_COLOURS))
    return "#" + bytes(round(np.interp(place, stops, each)) for each in channels).hex().upper()


def class_colours(n: int, ordered: bool = False) -> list[str]:
    """A colour for each of n classes. Grades take even steps along `SEQUENTIAL`, in their order."""
    if ordered:
        return [range_colour(place) for place in np.linspace(0, 1, n)]
    return [class_colour(code) for code in range(n)]


class NumberScale:
    """Colours for a number, by its rank among some values, such as the training rows' outcomes.

    Each stretch of the scale holds as many rows as any other, so a few very high prices do not
    leave all the rest in one colour.

    Examples
    --------
    >>> NumberScale([1, 2, 3, 4, 1000]).places([1, 3, 5000]).tolist()
    [0.0, 0.5, 1.0]
    """

    def __init__(self, values: Any) -> None:
        known = np.asarray(values, dtype=float)
        known = known[~np.isnan(known)] if not np.isnan(known).all() else np.zeros(1)
        quantiles = np.quantile(known, np.linspace(0, 1, SCALE_KNOTS), method="nearest")
        self._knots, sizes = np.unique(quantiles, return_counts=True)
        middles = sizes.cumsum() - sizes / 2
        self._places = np.interp(middles, middles[[0, -1]], [0, 1])

    def places(self, values: Any) -> np.ndarray:
        """Where each value lies on the scale, from 0 to 1, or NaN."""
        return np.interp(np.asarray(values, dtype=float), self._knots, self._places)

    def colour(self, value: float) -> str:
        return range_colour(float(self.places(value)))

    def marker(self, values: Any, title: Any = None) -> dict[str, Any]:
        """A Plotly marker's colours for known values, with a colour bar if it has a title."""
        marker = {
            "color": self.places(values).round(3).tolist(),
            "colorscale": SEQUENTIAL,
            "cmin": 0,
            "cmax": 1,
            "showscale": title is not None,
        }
        return marker if title is None else marker | {"colorbar": self.colour_bar(title)}

    def colour_bar(self, title: Any) -> dict[str, Any]:
        """A bar for colours from `places`, marked with the lowest, highest and quartile values."""
        nearest = [np.abs(self._places - place).argmin() for place in np.linspace(0, 1, 5)]
        marked = np.unique(nearest)
        return {
            "title": {"text": short(title), "side": "right"},
            "tickvals": self._places[marked].tolist(),
            "ticktext": distinct_texts(self._knots[marked]),
            "thickness": 10,
            "outlinewidth": 0,
            "xpad": 4,
        }


def class_shape(code: int) -> str:
    return CLASS_SHAPES[code % len(CLASS_SHAPES)] if code >= 0 else "circle-open"


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def text(value: Any) -> str:
    """A user's text, escaped so that Plotly takes none of it for HTML or a template."""
    return html.escape(str(value), quote=False).replace("%{", "&#37;{")


def short(value: Any, most: int = 32) -> str:
    """`text`, cut to a length that fits an axis or a legend."""
    value = str(value)
    return text(value if len(value) <= most else value[: most - 1] + "…")


def short_names(names: Iterable[Any], most: int = 32) -> list[str]:
    """`short` for names that are shown together, and must be told apart.

    A long name that begins like another gives up words from that beginning, and not its end.

    Examples
    --------
    >>> short_names(["average reading of the left dial", "average reading of the right dial"], 20)
    ['avera…the left dial', 'avera…the right dial']
    """
    names = [str(name) for name in names]
    shared = dict.fromkeys(names, 0)
    for pair in pairwise(sorted(shared)):
        for name in pair:
            shared[name] = max(shared[name], _letters_in_common(*pair))
    return [short(_without_shared_words(name, shared[name], most), most) for name in names]


def _letters_in_common(one: str, other: str) -> int:
    """How many letters two names begin with before they first differ."""
    for place, (a, b) in enumerate(zip(one, other, strict=False)):
        if a != b:
            return place
    return min(len(one), len(other))


def _without_shared_words(name: str, shared: int, most: int) -> str:
    """The name with as few of its first ``shared`` letters left out as make it fit."""
    if len(name) <= most or shared < most // 2:
        return name
    kept = most // 4
    words = [gap.end() for gap in re.finditer(r"[\W_]+", name[:shared])]
    starts = [start for start in words if start > kept + 1 and start > shared - most // 2]
    fitting = [start for start in starts if kept + 1 + len(name) - start <= most]
    if fitting:
        start = fitting[0]
    elif starts:
        start = starts[-1]
    else:  # the shared part is one long word
        start = shared - kept // 2
    return f"{name[:kept]}…{name[start:]}"


def new_figure(height: int, **layout: Any) -> go.Figure:
    """An empty figure. Text and grid colours are left to the page, which knows its theme."""
    axis = {
        "automargin": True,
        "zeroline": False,
        "ticklabelstandoff": 5,
        "title": {"standoff": 10},
    }
    figure = go.Figure(
        layout={
            "template": {"layout": {"xaxis": axis, "yaxis": axis}},
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
            "hoverlabel": {"align": "left", "namelength": -1},
        }
    )
    return figure.update_layout(**layout)


def named_axis(names: list[Any], **more: Any) -> dict[str, Any]:
    """An axis whose positions 0, 1, … carry these names."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": short_names(names)}
    return {**ticks, "showgrid": False, "fixedrange": True, **more}
