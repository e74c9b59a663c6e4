"""Layers for figures of a fixed plane: regions, ellipses, cases and lines between them.

A layer is a plain dictionary. Plotly takes about a millisecond to check a trace, and a film has
a thousand of them.
"""

from base64 import b64encode
from typing import Any

import numpy as np
import plotly.graph_objects as go

from simlab.reports.plots.style import (
    GREY,
    SEQUENTIAL,
    class_colour,
    class_shape,
    new_figure,
    translucent,
)

REACH = np.array([4.5, 3.0])  # the plane spans ± this
CLASS_NAMES = "ABC"
ALARM = "#EE4F6B"  # no class's colour
_CELL = 0.2
_ROWS, _COLUMNS = (round(2 * reach / _CELL) + 1 for reach in REACH[::-1])
#: The places at which `region` needs a value.
GRID = np.indices((_ROWS, _COLUMNS))[::-1].reshape(2, -1).T * _CELL - REACH

Layer = dict[str, Any]


def plane_figure(layers: list[Layer], height: int, *, legend_beside: bool) -> go.Figure:
    """The layers on axes of one scale, so that a circle looks round."""
    axis = {"fixedrange": True, "constrain": "domain", "showgrid": False, "showticklabels": False}
    axis |= {"showline": True, "ticks": "", "mirror": True, "linecolor": translucent(GREY, 0.45)}
    figure = new_figure(
        height,
        xaxis={**axis, "range": [-REACH[0], REACH[0]], "constraintoward": "left"},
        yaxis={**axis, "range": [-REACH[1], REACH[1]], "constraintoward": "top"},
        yaxis_scaleanchor="x",
        hovermode="closest",
        dragmode=False,
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
    )
    # The margins leave a legend its room, so the plane stays put whatever the legend holds.
    if legend_beside:
        figure.update_layout(
            legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
            margin={"l": 1, "t": 1, "b": 1, "r": 205, "autoexpand": False},
        )
    else:
        figure.update_layout(
            legend={"y": 0, "yanchor": "top"},
            margin={"l": 1, "t": 1, "b": 100, "r": 1, "autoexpand": False},
        )
    return figure.add_traces(layers)


def is_plane(figure: go.Figure) -> bool:
    """Whether `plane_figure` made it."""
    return figure.layout.xaxis.range == (-REACH[0], REACH[0])


def changes(frames: list[list[Layer]]) -> list[list[Layer]]:
    """Frames of the same layers, less every property that is the same in all of them."""
    moving = [
        [key for key, value in first.items() if any(other[key] != value for other in others)]
        for first, *others in zip(*frames, strict=True)
    ]
    return [
        [{key: layer[key] for key in keys} for layer, keys in zip(frame, moving, strict=True)]
        for frame in frames
    ]


def region(code: int, lead: np.ndarray) -> Layer:
    """A wash of a class's colour wherever ``lead``, given on `GRID`, is positive."""
    return {
        **_contour(lead, "<"),
        "fillcolor": translucent(class_colour(code), 0.16),
        "line": {"width": 1, "color": translucent(class_colour(code), 0.6), "smoothing": 0},
        "showlegend": False,
    }


def shading(places: np.ndarray) -> Layer:
    """A wash of the scale's colours in ten steps, for places from 0 to 1, given on `GRID`."""
    data = np.rint(250 * places.clip(0, 1)).astype(np.uint8)
    return {
        **_on_grid(data, "u1"),
        "contours": {"start": 25, "end": 225, "size": 25},
        "colorscale": SEQUENTIAL,
        "line": {"width": 0, "smoothing": 0},
        "opacity": 0.35,
        "showscale": False,
        "showlegend": False,
    }


def border(lead: np.ndarray, colour: str, width: float, name: str) -> Layer:
    """A line round the places where ``lead``, given on `GRID`, is positive."""
    line = {"width": width, "color": colour}
    return {**_contour(lead, "="), "line": line, "name": name, "showlegend": True}


def _contour(lead: np.ndarray, operation: str) -> Layer:
    z = lead.reshape(_ROWS, _COLUMNS)
    # Only the values beside the border place it, so they get the whole range of a byte.
    sizes = [
        np.maximum(abs(a), abs(b))[(a > 0) != (b > 0)]
        for a, b in ((z[1:], z[:-1]), (z[:, 1:], z[:, :-1]))
    ]
    scaled = 126 * z / (np.concatenate(sizes).max(initial=0) or 1)
    # Rounding up keeps each sign, and puts the border at one half.
    data = np.ceil(scaled.clip(-126, 126)).astype(np.int8)
    contours = {"type": "constraint", "operation": operation, "value": 0.5}
    return {**_on_grid(data, "i1"), "contours": contours}


def _on_grid(data: np.ndarray, dtype: str) -> Layer:
    z = {"dtype": dtype, "bdata": b64encode(data.tobytes()).decode()}
    return {
        "type": "contour",
        "z": z | {"shape": f"{_ROWS}, {_COLUMNS}"},
        **{"x0": -REACH[0], "dx": _CELL, "y0": -REACH[1], "dy": _CELL},
        "hoverinfo": "skip",
    }


def dots(xy: np.ndarray, marker: dict[str, Any], name: str = "", **more: Any) -> Layer:
    """Markers, which are in the legend if they have a name."""
    return {**_scatter(xy, name), "mode": "markers", "marker": marker, **more}


def class_marker(code: int, size: float, *, hollow: bool = False) -> dict[str, Any]:
    symbol = class_shape(code)
    if hollow:
        symbol += "-open"
    return {"color": class_colour(code), "symbol": symbol, "size": size, "opacity": 0.8}


def scale_marker(places: np.ndarray, size: float) -> dict[str, Any]:
    """Markers in the colours of some places, from 0 to 1, along the scale."""
    colours = {"color": places.round(2).tolist(), "colorscale": SEQUENTIAL, "cmin": 0, "cmax": 1}
    return {**colours, "size": size}


def key(name: str, marker: dict[str, Any]) -> Layer:
    """A line of the legend, for markers that come in every class's colour."""
    return dots(np.empty((0, 2)), {**marker, "color": GREY}, name)


def labels(xy: np.ndarray, names: list[str]) -> Layer:
    """A name above each point."""
    font = {"size": 17, "weight": 700}
    return {
        **_scatter(xy + np.array([0, 0.35]), ""),
        "mode": "text",
        "text": names,
        "textfont": font,
    }


def path(xy: np.ndarray, colour: str, width: float, name: str = "", dash: str = "solid") -> Layer:
    """A line through the points, broken at any NaN."""
    line = {"color": colour, "width": width, "dash": dash}
    return {**_scatter(xy, name), "mode": "lines", "line": line}


def mesh(xy: np.ndarray, name: str) -> Layer:
    """A faint `path` of many points, which are sent as bytes to keep a film small."""
    x, y = ({"dtype": "f4", "bdata": b64encode(v.astype("<f4").tobytes()).decode()} for v in xy.T)
    return {**path(xy[:0], translucent(GREY, 0.8), 1, name), "x": x, "y": y}


def patch(xy: np.ndarray, colour: str, name: str = "") -> Layer:
    """A closed `path`, tinted inside."""
    return {**path(xy, colour, 1.2, name), "fill": "toself", "fillcolor": translucent(colour, 0.22)}


def spokes(centre: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A `path` to each of some points, from one centre or from one each."""
    legs = [np.broadcast_to(centre, ends.shape), ends, np.full(ends.shape, np.nan)]
    return np.stack(legs, axis=1).reshape(-1, 2)


def ellipse(centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """A `path` round the ellipse whose half-axes are the rows of ``axes``."""
    angles = np.linspace(0, 2 * np.pi, 73)
    return centre + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes


def _scatter(xy: np.ndarray, name: str) -> Layer:
    # Plotly leaves a trace with no points out of the legend, but not one with a missing point.
    x, y = np.where(np.isnan(xy), None, xy.round(3)).T.tolist() if len(xy) else ([None], [None])  # type: ignore[call-overload]
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "name": name,
        "showlegend": bool(name),
        "hoverinfo": "skip",
    }
