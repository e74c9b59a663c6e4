"""Figures of the rows themselves: the balance of the outcome, and the projections."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.number_labels import outcome_text
from simlab.datasets.splits import Split
from simlab.datasets.table import Table
from simlab.reports.plots.colouring import LEGEND_CLASSES, Colouring, OneColour, colouring_of
from simlab.reports.plots.style import (
    ACCENT,
    GREY,
    class_colour,
    named_axis,
    new_figure,
    short,
    text,
)

HOVER_FEATURES = 13
WEBGL_FROM = 2000
LEGEND_HEIGHT = 45
#: Each mark's symbol and colour. None is in the legend, which could grow and shift the plot.
MARKS = {
    "flagged": ("octagon-open", "#EE4F6B"),
    "suggest": ("hexagram-open", ACCENT),
    "prune": ("x-thin-open", "#EE4F6B"),
    "selected": ("square-open", GREY),
}

Marks = dict[str, list[int]]


@dataclass(frozen=True, eq=False)
class Dots:
    """Cases on a plane: coordinates, (n, 2), outcomes, the picker's ids, and hover texts."""

    xy: np.ndarray
    labels: pd.Series
    ids: np.ndarray
    hover: np.ndarray

    def joined(self, other: "Dots") -> "Dots":
        return Dots(
            np.vstack([self.xy, other.xy]),
            pd.concat([self.labels, other.labels]),
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.hover, other.hover]),
        )

    def none(self) -> "Dots":
        """No cases, with the same types."""
        return Dots(self.xy[:0], self.labels.iloc[:0], self.ids[:0], self.hover[:0])


def hover_texts(names: Any, labels: Any, features: pd.DataFrame) -> np.ndarray:
    """For each case its name, its outcome unless ``labels`` is None, and its first features."""
    columns = [
        [f"{label}: {_cell(value)}" for value in features[name]]
        for name in features.columns[:HOVER_FEATURES]
        for label in [short(name)]
    ]
    hidden = features.shape[1] - HOVER_FEATURES
    more = [f"and {hidden} more"] if hidden > 0 else []
    if labels is None:
        titles = [f"<b>{short(name)}</b>" for name in names]
    else:
        titles = [
            f"<b>{short(name)} · {short(outcome_text(label))}</b>"
            for name, label in zip(names, labels, strict=True)
        ]
    return np.array(
        ["<br>".join([*lines, *more]) for lines in zip(titles, *columns, strict=True)], dtype=object
    )


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    return f"{value:.6g}" if isinstance(value, float) else short(value)


def projection_figure(
    rows: Dots,
    generated: Dots,
    colouring: Colouring | OneColour,
    axes: tuple[str, str],
    *,
    ringed: Any = (),
    marks: Marks | None = None,
    height: int = 520,
) -> go.Figure:
    """Rows by outcome, points as stars, rings round the ``ringed`` ids, and any of `MARKS`."""
    figure = new_figure(height, xaxis_title=short(axes[0], 60), yaxis_title=short(axes[1], 60))
    figure.update_layout(hovermode="closest", showlegend=True)
    many = len(rows.ids) >= WEBGL_FROM
    size = 10 if len(rows.ids) < 400 else 5 if many else 7
    scatter = go.Scattergl if many else go.Scatter
    traces = []
    for dots in (rows, generated):
        for group in colouring.groups(dots.labels, with_key=dots is rows):
            marker, members = group.marker | {"size": size, "opacity": 0.8}, group.members
            if dots is generated:
                marker |= _star(len(dots.ids))
            traces.append(
                scatter(
                    **_coordinates(dots.xy[members]),
                    customdata=dots.ids[members].tolist(),
                    hovertext=dots.hover[members].tolist(),
                    hoverinfo="text",
                    marker=marker,
                    name=group.name,
                    legendgroup=str(group.code),
                    showlegend=group.in_legend,
                )
            )
    if not any(trace.showlegend for trace in traces):  # or a first star's key would shift the plot
        figure.update_layout(margin_t=LEGEND_HEIGHT)
    if len(generated.ids):
        key = {"symbol": "star", "size": 14, "color": GREY}
        traces.append(scatter(x=[None], y=[None], mode="markers", marker=key, name="point"))
    xy, ids = np.vstack([rows.xy, generated.xy]), np.concatenate([rows.ids, generated.ids])
    for mark, marked in (marks or {}).items():
        symbol, colour = MARKS[mark]
        look = {"symbol": symbol, "color": colour, "size": size + 20, "line": {"width": 2.5}}
        if len(spots := xy[np.isin(ids, marked)]):
            quiet = {"name": mark, "showlegend": False, "hoverinfo": "skip"}
            traces.append(scatter(**_coordinates(spots), marker=look, **quiet))
    # The picker moves these rings itself, so the trace is there even when it is empty.
    traces.append(
        scatter(
            **_coordinates(rows.xy[np.isin(rows.ids, ringed)]),
            marker={"symbol": "circle-open", "size": size + 10, "line": {"width": 2.5}},
            meta="rings",
            name="picked row",
            hoverinfo="skip",
        )
    )
    return figure.add_traces(traces)


def thumbnail(figure: go.Figure) -> go.Figure:
    """A projection made fit for a small space: no legend, no axes, and smaller marks."""
    for trace in figure.data:
        trace.marker.size *= 0.65
        if trace.marker.showscale:
            trace.marker.showscale = False
    bare = {"title": None, "showticklabels": False}
    return figure.update_layout(showlegend=False, margin_t=10, xaxis=bare, yaxis=bare)


def _star(n_points: int) -> dict[str, Any]:
    """The more generated points there are, the fainter each is, or they would bury the rows."""
    if n_points > 300:
        return {"symbol": "star-open", "size": 6, "opacity": 0.35}
    return {
        "symbol": "star",
        "size": 16 if n_points <= 30 else 11,
        "opacity": 1,
        "line": {"width": 1},
    }


def _coordinates(xy: np.ndarray) -> dict[str, Any]:
    return {"x": xy[:, 0].tolist(), "y": xy[:, 1].tolist(), "mode": "markers"}


def balance_figure(table: Table, split: Split) -> go.Figure:
    """The training, validation and test rows of each class, or of each stretch of a number."""
    names, codes, colours = colouring_of(table, table.labels.iloc[split.train]).bars(table.labels)
    n = len(names)
    figure = new_figure(
        min(130 + 30 * n, 4000),
        barmode="stack",
        xaxis_title="rows",
        yaxis=named_axis(names, autorange="reversed"),
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
    )
    parts = (
        ("training", split.train, ""),
        ("validation", split.validation, "/"),
        ("test", split.test, "x"),
    )
    for name, rows, hatching in parts:
        if not len(rows):
            continue
        counts = np.bincount(codes[rows] + 1, minlength=n + 1)[1:].tolist()  # for bars.js
        pattern = {"shape": hatching, "solidity": 0.45, "size": 6}
        figure.add_bar(
            x=counts,
            y=np.arange(n),
            orientation="h",
            marker={"color": colours, "pattern": pattern},
            hovertext=[f"{text(c)}: {k} {name} rows" for c, k in zip(names, counts, strict=True)],
            hoverinfo="text",
            showlegend=False,
        )
        figure.add_bar(
            x=[None],
            y=[None],
            orientation="h",
            name=name,
            marker={"color": GREY, "pattern": pattern},
        )
    return figure


def scores_figure(classes: list[Any], scores: np.ndarray, kind: str = "energy") -> go.Figure:
    """One case's energy or other score for each class, the winner first."""
    lowest = kind == "energy"
    order = np.argsort(scores if lowest else -scores, kind="stable")[:LEGEND_CLASSES]
    low, high = min(scores[order].min(), 0), max(scores[order].max(), 0)
    room = 0.2 * (high - low) or 1
    figure = new_figure(
        90 + 36 * len(order),
        xaxis={
            "title": f"{kind} ({'lowest' if lowest else 'highest'} wins)",
            "range": [low - room if low < 0 else low, high + room],
        },
        yaxis=named_axis([classes[code] for code in order], autorange="reversed"),
    )
    return figure.add_bar(
        x=scores[order].tolist(),
        orientation="h",
        marker_color=[class_colour(code) for code in order],
        texttemplate="%{x:.0%}" if kind in ("votes", "probability") else "%{x:.3~g}",
        textposition="outside",
        hoverinfo="skip",
    )
