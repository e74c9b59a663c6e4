"""Figures of the test rows: ROC and precision-recall curves, and estimates against the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.reports.plots.style import ACCENT, GREY, new_figure, short, short_names, text

HEIGHT = 400
MOST_STEPS = 400  # of a curve
MOST_POINTS = 4000
OUTSIDE = "#EE4F6B"


class Curve(NamedTuple):
    """A line through all thresholds, and the ``point`` at which the method really answers."""

    name: str
    colour: str
    x: np.ndarray
    y: np.ndarray
    point: tuple[float, float]
    dash: str = "solid"


def roc_figure(curves: Sequence[Curve]) -> go.Figure:
    figure = _shares_figure(curves, "false alarms", "recall", shape="linear")
    return _with_chance(figure, 0, 1)


def precision_recall_figure(curves: Sequence[Curve], prevalence: float | None) -> go.Figure:
    """Guessing has a precision of ``prevalence``, if all the curves look for the same class."""
    figure = _shares_figure(curves, "recall", "precision", shape="vh")
    return figure if prevalence is None else _with_chance(figure, prevalence, prevalence)


def _shares_figure(curves: Sequence[Curve], across: str, up: str, shape: str) -> go.Figure:
    axis = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    figure = new_figure(
        HEIGHT, xaxis={"title": across, **axis}, yaxis={"title": up, **axis}, showlegend=True
    )
    hover = f"{across} %{{x:.1%}}, {up} %{{y:.1%}}"
    names = short_names((curve.name for curve in curves), 40)
    for curve, name in zip(curves, names, strict=True):
        kept = _thinned(curve.x, curve.y)
        figure.add_scatter(
            x=curve.x[kept].round(5).tolist(),
            y=curve.y[kept].round(5).tolist(),
            mode="lines",
            line={"color": curve.colour, "dash": curve.dash, "shape": shape, "width": 2.5},
            name=name,
            legendgroup=name,
            hovertemplate=hover,
        )
        if not np.isnan(curve.point).any():  # a class that is never predicted has no precision
            figure.add_scatter(
                x=curve.point[:1],
                y=curve.point[1:],
                mode="markers",
                marker={"color": curve.colour, "size": 13},
                name=name,
                legendgroup=name,
                showlegend=False,
                hovertemplate=f"Its own predictions: {hover}",
            )
    return figure


def _thinned(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Positions at even steps along a line's length, so that steep parts keep their shape."""
    if len(x) <= MOST_STEPS:
        return np.arange(len(x))
    length = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    return np.unique(np.searchsorted(length, np.linspace(0, length[-1], MOST_STEPS)))


def _with_chance(figure: go.Figure, start: float, end: float) -> go.Figure:
    line = {"color": GREY, "dash": "dot", "width": 1.5}
    return figure.add_scatter(
        x=[0, 1], y=[start, end], mode="lines", line=line, name="guessing", hoverinfo="name"
    )


def predicted_figure(rows: pd.DataFrame, outcome: str) -> go.Figure:
    """Estimates against the truth. ``rows`` has "case", "actual", "predicted" and "outside"."""
    ends = rows[["actual", "predicted"]].agg(["min", "max"]).to_numpy()
    low, high = ends.min(), ends.max()
    name = short(outcome)
    figure = _rows_figure(rows, rows["actual"], rows["predicted"], f"true {name}", "estimate")
    line = {"color": GREY, "dash": "dash"}
    return figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=line)


def residuals_figure(rows: pd.DataFrame, outcome: str) -> go.Figure:
    """The same rows' errors against their estimates."""
    residuals, across = rows["actual"] - rows["predicted"], f"estimated {short(outcome)}"
    figure = _rows_figure(rows, rows["predicted"], residuals, across, "true − estimate")
    return figure.add_hline(y=0, line={"color": GREY, "dash": "dash"})


def _rows_figure(rows: pd.DataFrame, x: pd.Series, y: pd.Series, across: str, up: str) -> go.Figure:
    outside = rows["outside"].to_numpy()
    figure = new_figure(HEIGHT, xaxis_title=across, yaxis_title=up, showlegend=bool(outside.any()))
    drawn = np.random.default_rng(0).permutation(len(rows)) < MOST_POINTS
    size = 8 if len(rows) <= 400 else 5
    for name, members, colour, symbol in (
        ("inside its 90% interval", drawn & ~outside, ACCENT, "circle"),
        ("outside its interval", drawn & outside, OUTSIDE, "diamond"),
    ):
        if members.any():
            figure.add_scatter(
                x=x[members].tolist(),
                y=y[members].tolist(),
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": size, "opacity": 0.65},
                name=name,
                hovertext=[
                    f"{text(row.case)}<br>true {row.actual:,.6g}, estimate {row.predicted:,.6g}"
                    for row in rows[members].itertuples()
                ],
                hoverinfo="text",
            )
    return figure


def misses_figure(misses: np.ndarray) -> go.Figure:
    """How many rows are predicted each number of grades too high or too low."""
    reach = max(int(np.abs(misses).max()), 1)
    steps = np.arange(-reach, reach + 1)
    sizes = np.bincount(misses + reach, minlength=len(steps))
    figure = new_figure(
        320,
        xaxis={"title": "predicted grade − true grade", "dtick": 1},
        yaxis_title="test rows",
    )
    return figure.add_bar(
        x=steps.tolist(),
        y=sizes.tolist(),
        marker_color=[GREY if step else ACCENT for step in steps],
        hovertext=[f"{size:,} rows, {size / len(misses):.1%}" for size in sizes],
        hoverinfo="text",
    )
