"""Figures that set methods side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.scores import SCORES, Score
from simlab.reports.plots.method_looks import Look
from simlab.reports.plots.style import GREY, new_figure, short, text

NAME_LENGTH = 60
ROW_HEIGHT = 44
TRIVIAL_COLOUR = "#EE4F6B"  # no method's
MOST_SHIFT = 1.04  # the factor by which a curve moves along its axis, to keep its bars in view


def ranking_figure(
    summary: pd.DataFrame,
    folds: pd.DataFrame,
    looks: Mapping[str, Look],
    baseline: float,
    score: Score = SCORES["accuracy"],
    trivial: float = np.nan,
) -> go.Figure:
    """Each method's score and interval, over its score in each fold, and the baseline's score.

    The ``trivial`` answer is marked unless it is so far off that the methods would run together.
    """
    figure = new_figure(
        110 + ROW_HEIGHT * len(summary),
        xaxis=_score_axis(score),
        yaxis={
            "tickvals": list(range(len(summary))),
            "ticktext": [_on_two_lines(name) for name in summary.index],
            "range": [len(summary) - 0.5, -0.5],
            "fixedrange": True,
        },
        showlegend=True,
    )
    for place, method in enumerate(summary.index):
        line, scores = summary.loc[[method]], folds.loc[method].dropna()
        figure.add_scatter(
            x=scores.tolist(),
            y=[place + 0.25] * len(scores),
            mode="markers",
            marker={"color": looks[method].colour, "size": 6, "opacity": 0.45},
            showlegend=False,
            hovertext=[f"fold {fold}: {score.text(value)}" for fold, value in scores.items()],
            hoverinfo="text",
        )
        figure.add_scatter(
            x=line[score.name].tolist(),
            y=[place],
            error_x=_interval(line, score, looks[method], thickness=2.5),
            mode="markers",
            marker=looks[method].marker(13),
            name=short(method, NAME_LENGTH),
            showlegend=False,
            hovertext=_hovers(method, line, score),
            hoverinfo="text",
        )
    _add_upright(figure, baseline, len(summary), "the baseline", GREY, "dash")
    drawn = pd.concat([folds.loc[summary.index].stack(), summary["low"], summary["high"]]).dropna()
    low, high = drawn.min(), drawn.max()
    if low - (high - low) <= trivial <= high + (high - low):
        _add_upright(figure, trivial, len(summary), "the trivial answer", TRIVIAL_COLOUR, "dot")
    return figure


def accuracy_curves_figure(
    curve: pd.DataFrame,
    looks: Mapping[str, Look],
    against: str,
    title: str,
    score: Score = SCORES["accuracy"],
) -> go.Figure:
    """Each method's score, from "low" to "high", against another column."""
    methods = curve.sort_values(against).groupby("method")
    figure = new_figure(
        400 + 22 * ((len(methods) + 1) // 2),
        xaxis={"title": title, "type": "log", "tickvals": sorted(set(curve[against].tolist()))},
        yaxis=_score_axis(score),
        showlegend=True,
        legend_itemwidth=45,  # long enough to show the dashes
    )
    shifts = MOST_SHIFT ** np.linspace(-1, 1, len(methods)) if len(methods) > 1 else [1.0]
    for shift, (method, points) in zip(shifts, methods, strict=True):
        look = looks[str(method)]
        figure.add_scatter(
            x=[shift * size for size in points[against]],
            y=points[score.name].tolist(),
            error_y=_interval(points, score, look, thickness=1),
            name=short(method, NAME_LENGTH),
            hovertext=[
                f"{hover}<br>{title}: {size}"
                for hover, size in zip(_hovers(method, points, score), points[against], strict=True)
            ],
            hoverinfo="text",
            **look.curve(),
        )
    return figure


def _add_upright(figure: go.Figure, x: float, rows: int, name: str, colour: str, dash: str) -> None:
    figure.add_scatter(
        x=[x, x],
        y=[-0.5, rows - 0.5],
        mode="lines+markers",
        marker={"opacity": 0},  # the axis leaves room around a marker, but ends at a bare line
        line={"color": colour, "dash": dash},
        name=name,
        hoverinfo="skip",
    )


def _on_two_lines(method: str) -> str:
    """A method's name with its case base below, which leaves a narrow chart room for its bars."""
    name, bracket, base = method.rpartition(" (")
    return f"{short(name, 40)}<br>({short(base)}" if bracket else short(method, 40)


def _hovers(method: Any, table: pd.DataFrame, score: Score) -> list[str]:
    return [
        f"{text(method)}<br>{score.text(value)}, "
        f"with a 95% interval of {score.text(low)} to {score.text(high)}"
        for value, low, high in table[[score.name, "low", "high"]].to_numpy()
    ]


def _score_axis(score: Score) -> dict[str, Any]:
    return {"title": score.title, "tickformat": ".1~%" if score.is_share else None}


def _interval(table: pd.DataFrame, score: Score, look: Look, thickness: float) -> dict[str, Any]:
    return {
        "array": (table["high"] - table[score.name]).tolist(),
        "arrayminus": (table[score.name] - table["low"]).tolist(),
        "color": look.colour,
        "thickness": thickness,
        "width": 0,
    }
