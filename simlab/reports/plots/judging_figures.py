"""Figures of a metric that answers teach: its plane, its weights and its running score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.scores import number_text
from simlab.reports.plots.colouring import Group
from simlab.reports.plots.style import (
    ACCENT,
    GREY,
    named_axis,
    new_figure,
    short,
    short_names,
    text,
)

#: The plane's axes reach this far from the middle, whatever the metric.
REACH = 1.15
#: The weights at the ends of their axis. Any beyond are drawn at the end.
LIGHTEST, HEAVIEST = 1 / 32, 32.0
#: The letter and the colour of a question's case and of the two others, here and in their table.
ROLES = (("A", ACCENT), ("B", "#1683C4"), ("C", "#D55E00"))
WEIGHT_TICKS = {0.1: "0.1", 1.0: "1", 10.0: "10"}
BELIEF = "#E69F00"


def plane_figure(
    xy: np.ndarray, groups: list[Group], asked: Mapping[int, str], names: Any, height: int
) -> go.Figure:
    """Rows on a plane, and after them in ``xy`` the cases of a question, given by row and name."""
    axis = {"range": [-REACH, REACH], "showticklabels": False, "fixedrange": True, "dtick": 0.5}
    axis |= {"constrain": "domain"}
    figure = new_figure(height, xaxis=axis, yaxis=axis | {"scaleanchor": "x"}, hovermode="closest")
    # A colour bar or a legend goes above the plane, and a long legend scrolls.
    figure.update_layout(yaxis_constraintoward="bottom", legend_maxheight=56)
    figure.update_layout(margin={"l": 0, "r": 0, "t": 4, "b": 4})
    rows, marked = np.split(xy.round(3), [len(xy) - len(asked)])
    hover = np.array([short(name) for name in names])
    for group in groups:
        figure.add_scatter(
            x=rows[group.members, 0].tolist(),
            y=rows[group.members, 1].tolist(),
            mode="markers",
            marker=group.marker | {"size": 6, "opacity": 0.55},
            hovertext=hover[group.members].tolist(),
            hoverinfo="text",
            name=group.name,
            showlegend=group.in_legend,
        )
    if asked:
        letters, colours = zip(*ROLES, strict=True)
        below = ["bottom left", "bottom right"]  # the letters of B and C point away from each other
        if marked[1, 0] > marked[2, 0]:
            below.reverse()
        figure.add_scatter(
            x=marked[:, 0].tolist(),
            y=marked[:, 1].tolist(),
            mode="markers+text",
            marker={"size": [17, 12, 12], "color": colours, "opacity": 1, "line": {"width": 1.5}},
            text=[f"<b>{letter}</b>" for letter in letters],
            textposition=["top center", *below],
            cliponaxis=False,
            hovertext=[short(name) for name in asked.values()],
            hoverinfo="text",
            name="question",
            showlegend=False,
        )
    return figure


def weight_place(weights: Any) -> np.ndarray:
    """Where weights lie along their axis, which is logarithmic, from 0 to 1."""
    within = np.clip(np.asarray(weights, dtype=float), LIGHTEST, HEAVIEST)
    return np.log(within / LIGHTEST) / np.log(HEAVIEST / LIGHTEST)


def weight_text(weight: float, low: float, high: float, fixed: bool) -> str:
    """A weight with its interval.

    Examples
    --------
    >>> weight_text(2.345, 0.5, 11.2, False), weight_text(0, 0, 0, True)
    ('2.3 (0.5 to 11)', '0 (fixed)')
    """
    if fixed:
        return f"{number_text(weight)} (fixed)"
    figures = (each if each >= 0.1 else round(each, 2) for each in (weight, low, high))
    return "{} ({} to {})".format(*(number_text(each, 2) for each in figures))


def abridged(name: Any, most: int) -> str:
    """A name without its middle if it is too long, since long names often share their start.

    Examples
    --------
    >>> abridged("reading of the sensor 12", 12)
    'readin…or 12'
    """
    name = str(name)
    if len(name) <= most:
        return name
    return f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def weights_figure(weights: pd.DataFrame, height: int, name_length: int = 32) -> go.Figure:
    """A dot and an interval for each line of `weight_table`, and a tick for what was said."""
    lines = np.arange(len(weights))
    across = {
        "range": [-0.04, 1.04],
        "tickvals": weight_place(list(WEIGHT_TICKS)).tolist(),
        "ticktext": list(WEIGHT_TICKS.values()),
        "fixedrange": True,
    }
    names = short_names(weights.index, name_length)
    down = named_axis(names, range=[len(lines) - 0.5, -0.5], ticktext=names, tickfont={"size": 12})
    figure = new_figure(height, xaxis=across, yaxis=down, showlegend=False)
    figure.update_layout(margin={"l": 0, "r": 4, "t": 4, "b": 44})
    place, low, high = (weight_place(weights[name]) for name in ("weight", "low", "high"))
    said = weights["said"].notna().to_numpy()
    figure.add_bar(
        base=low.round(3).tolist(),
        x=(high - low).round(3).tolist(),
        y=lines.tolist(),
        orientation="h",
        width=min(0.5, len(lines) / 30),
        marker={"color": ACCENT, "opacity": 0.25},
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=weight_place(weights["said"][said]).round(3).tolist(),
        y=lines[said].tolist(),
        mode="markers",
        marker={"symbol": "line-ns-open", "size": 14, "color": BELIEF, "line": {"width": 3}},
        hoverinfo="skip",
    )
    described = weights[["weight", "low", "high", "fixed"]].itertuples()
    figure.add_scatter(
        x=place.round(3).tolist(),
        y=lines.tolist(),
        mode="markers",
        marker={"size": 10, "color": ACCENT},
        hovertext=[f"{text(name)}<br>{weight_text(*figures)}" for name, *figures in described],
        hoverinfo="text",
        name="weight",
    )
    return figure


def running_figure(scores: pd.DataFrame, height: int) -> go.Figure:
    """For each line of `RunningScore.to_frame`, both metrics' probabilities and scores so far."""
    figure = new_figure(
        height,
        xaxis={"title": "judgement", "range": [0.5, max(len(scores), 10) + 0.5]},
        yaxis={"range": [-0.04, 1.04], "tickformat": ".0%", "dtick": 0.25},
        hovermode="x unified",
    )
    metrics = (
        ("Euclidean", "euclidean", "euclidean_accuracy", GREY, "x-thin-open", "dash"),
        ("Taught", "probability", "accuracy", ACCENT, "circle", "solid"),
    )
    for name, probability, accuracy, colour, symbol, dash in metrics:
        shared = {"x": scores["number"].tolist(), "hovertemplate": "%{y:.0%}"}
        figure.add_scatter(
            y=scores[probability].round(3).tolist(),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 7, "opacity": 0.7},
            name=f"{name}: probability",
            **shared,
        )
        figure.add_scatter(
            y=scores[accuracy].round(3).tolist(),
            mode="lines",
            line={"color": colour, "dash": dash, "width": 2.5},
            name=f"{name}: correct so far",
            **shared,
        )
    return figure
