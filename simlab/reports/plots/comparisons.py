"""Figures that set methods side by side."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.scores import SCORES, Score
from simlab.reports.plots.style import (
    ACCENT,
    GREY,
    class_colour,
    class_shape,
    new_figure,
    short,
    text,
)

NAME_LENGTH = 60


def ranking_figure(
    summary: pd.DataFrame,
    folds: pd.DataFrame,
    baseline: str,
    score: Score = SCORES["accuracy"],
    trivial: float = np.nan,
) -> go.Figure:
    """Each method's score and interval, over its score in each fold.

    The ``trivial`` answer is marked unless it is so far off that the methods would run together.
    """
    places = list(range(len(summary)))
    figure = new_figure(
        110 + 30 * len(summary),
        xaxis=_score_axis(score),
        yaxis={
            "tickvals": places,
            "ticktext": [short(name, NAME_LENGTH) for name in summary.index],
            "range": [len(summary) - 0.5, -0.5],
            "fixedrange": True,
        },
    )
    scores = folds.loc[summary.index].set_axis(places).stack().dropna()
    figure.add_scatter(
        x=scores.tolist(),
        y=[place + 0.22 for place, _ in scores.index],
        mode="markers",
        marker={"color": GREY, "size": 6, "opacity": 0.5},
        name="one fold",
        hovertext=[f"fold {fold}: {score.text(value)}" for (_, fold), value in scores.items()],
        hoverinfo="text",
    )
    values = summary[score.name]
    figure.add_scatter(
        x=values.tolist(),
        y=places,
        error_x=_interval(summary, score, thickness=2.5),
        mode="markers",
        marker={"color": ACCENT, "size": 12},
        name="all folds, with a 95% interval",
        hovertext=[f"{text(name)}: {score.text(value)}" for name, value in values.items()],
        hoverinfo="text",
    )
    drawn = pd.concat([scores, summary["low"], summary["high"]]).dropna()
    low, high = drawn.min(), drawn.max()
    if low - (high - low) <= trivial <= high + (high - low):
        figure.add_scatter(
            x=[trivial, trivial],
            y=[-0.5, len(summary) - 0.5],
            mode="lines",
            line={"color": class_colour(1), "dash": "dot"},
            name="the trivial answer",
            hoverinfo="skip",
        )
    return figure.add_vline(x=values[baseline], line={"color": GREY, "dash": "dash"})


def accuracy_curves_figure(
    curve: pd.DataFrame, against: str, title: str, score: Score = SCORES["accuracy"]
) -> go.Figure:
    """Each method's score, from "low" to "high", against another column."""
    figure = new_figure(
        400 + 22 * ((curve["method"].nunique() + 2) // 3),
        xaxis={"title": title, "type": "log", "tickvals": sorted(set(curve[against].tolist()))},
        yaxis=_score_axis(score),
        showlegend=True,
    )
    for k, (method, points) in enumerate(curve.sort_values(against).groupby("method")):
        figure.add_scatter(
            x=points[against].tolist(),
            y=points[score.name].tolist(),
            error_y=_interval(points, score, thickness=1),
            hovertext=[score.text(value) for value in points[score.name]],
            hovertemplate="%{hovertext}",
            **method_line(k, method),
        )
    return figure


def method_line(k: int, name: str) -> dict[str, Any]:
    """The look of the k-th method's curve."""
    return {
        "mode": "lines+markers",
        "name": short(name, NAME_LENGTH),
        "legendgroup": str(k),
        "line": {"color": class_colour(k)},
        "marker": {"symbol": class_shape(k), "size": 8},
    }


def _score_axis(score: Score) -> dict[str, Any]:
    return {"title": score.title, "tickformat": ".0%" if score.is_share else None}


def _interval(table: pd.DataFrame, score: Score, thickness: float) -> dict[str, Any]:
    return {
        "array": (table["high"] - table[score.name]).tolist(),
        "arrayminus": (table[score.name] - table["low"]).tolist(),
        "thickness": thickness,
        "width": 0,
    }
