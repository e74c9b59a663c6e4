"""Figures of matrices: L and M, weights, local distances, the confusion matrix and fold cosines."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.matrices import NamedMatrix
from simlab.reports.plots.style import (
    ACCENT,
    DIVERGING,
    GREY,
    class_colours,
    named_axis,
    new_figure,
    short,
    text,
    translucent,
)

MOST_FEATURES = 64
MOST_AXIS_TICKS = 20
# The names under a heatmap slant, so each letter beyond the first few takes some of its height.
FREE_LETTERS, MOST_LETTERS, LETTER_HEIGHT = 10, 32, 5
SEQUENTIAL = [[0, translucent(ACCENT, 0.05)], [1, translucent(ACCENT, 0.8)]]


def heaviest(weights: np.ndarray) -> np.ndarray:
    """The positions to draw: all of them, or the 64 with most weight."""
    return np.sort(np.argsort(-weights, kind="stable")[:MOST_FEATURES])


def _heatmap(
    values: np.ndarray, rows: list[Any], columns: list[Any], hover: str, **trace: Any
) -> go.Figure:
    """``hover`` is a format string over ``row``, ``column`` and ``value``."""
    ticks = {"size": 13 if len(rows) <= 20 else 10}
    figure = new_figure(
        min(max(200 + 22 * len(rows), 320), 860) + _room_for_names(columns),
        xaxis=named_axis(columns, tickfont=ticks),
        yaxis=named_axis(rows, autorange="reversed", tickfont=ticks),
    )
    labels = [
        [
            hover.format(row=text(row), column=text(column), value=value)
            for column, value in zip(columns, line, strict=True)
        ]
        for row, line in zip(rows, values, strict=True)
    ]
    gap = 1 if len(rows) <= 30 else 0
    return figure.add_heatmap(
        z=values.tolist(),
        hovertext=labels,
        hoverinfo="text",
        xgap=gap,
        ygap=gap,
        colorbar={"thickness": 12, "outlinewidth": 0},
        **trace,
    )


def _room_for_names(columns: list[Any]) -> int:
    letters = min(max((len(str(name)) for name in columns), default=0), MOST_LETTERS)
    return LETTER_HEIGHT * max(letters - FREE_LETTERS, 0)


def matrix_figure(
    L: np.ndarray, names: list[str], final: np.ndarray, *, squared: bool
) -> go.Figure:
    """`named_matrix_figure`, with a line for each feature."""
    now, end = (NamedMatrix.of_features(A, names) for A in (L, final))
    return named_matrix_figure(now, end, squared=squared)


def named_matrix_figure(matrix: NamedMatrix, final: NamedMatrix, *, squared: bool) -> go.Figure:
    """L, or M = LLᵀ if ``squared``. The features and colour scale follow the ``final`` L, so that
    epochs can be compared."""
    shown = heaviest(final.weights)
    rows = [matrix.names[i] for i in shown]
    if squared:
        now, end = matrix.squared(shown), final.squared(shown)
        columns, hover = rows, "{row} × {column}: {value:.3f}"
    else:
        now, end = matrix.lines(shown), final.lines(shown)
        # Each axis of a square L started as one of the features.
        axes = shown if len(final.names) == end.shape[1] else heaviest(np.linalg.norm(end, axis=0))
        now, end = now[:, axes], end[:, axes]
        columns, hover = list(axes + 1), "{row} → axis {column}: {value:.3f}"
    limit = max(np.abs(end).max(), np.abs(now).max())
    figure = _heatmap(now, rows, columns, hover, colorscale=DIVERGING, zmin=-limit, zmax=limit)
    if squared:
        return figure.update_xaxes(tickangle=-45)
    named = range(0, len(columns), -(-len(columns) // MOST_AXIS_TICKS))
    ticks = {"tickvals": list(named), "ticktext": [str(columns[i]) for i in named]}
    return figure.update_xaxes(title="learned axis", **ticks)


def ranked_bars(values: pd.Series, title: str, style: str = ".2f") -> go.Figure:
    """The first 64 of some named values. ``style`` is a number format."""
    values = values.head(MOST_FEATURES)
    figure = new_figure(
        max(90 + 22 * len(values), 220),
        xaxis={"title": title, "tickformat": style if style.endswith("%") else None},
        yaxis=named_axis(list(values.index), autorange="reversed"),
    )
    return figure.add_bar(
        x=values.tolist(),
        orientation="h",
        marker_color=ACCENT,
        hovertext=[f"{text(name)}: {value:{style}}" for name, value in values.items()],
        hoverinfo="text",
    )


def weights_figure(weights: pd.Series, one_is: str = "Euclidean") -> go.Figure:
    """Weights, heaviest first, against a line at 1."""
    figure = ranked_bars(weights, f"weight (1 = {one_is})")
    return figure.add_vline(x=1, line={"color": GREY, "dash": "dash"})


def local_figure(distances: pd.DataFrame, limit: float) -> go.Figure:
    """The distance that each two values of a column make, on a colour scale from 0 to ``limit``."""
    labels = [f"{value:.8g}" if isinstance(value, float) else value for value in distances.index]
    figure = _heatmap(
        distances.to_numpy(),
        labels,
        labels,
        "{row} and {column}: {value:.3f} apart",
        colorscale=[[0, translucent(ACCENT, 0.95)], [1, translucent(ACCENT, 0.03)]],
        zmin=0,
        zmax=limit or 1,
    )
    figure.update_traces(colorbar_title={"text": "distance", "side": "right"})
    height = min(max(420, 120 + 16 * len(labels)), 860)
    figure.update_layout(height=height + _room_for_names(labels))
    return figure.update_xaxes(tickangle=-45, title=short(distances.index.name, 60))


def confusion_figure(confusion: pd.DataFrame, ordered: bool = False) -> go.Figure:
    """Test rows by true and predicted class, or by grade if they are ``ordered``."""
    classes = confusion.index.tolist()
    colours = class_colours(len(classes), ordered)
    figure = _heatmap(
        confusion.to_numpy(),
        classes,
        classes,
        "true {row}, predicted {column}: {value}",
        colorscale=SEQUENTIAL,
        zmin=0,
        showscale=False,
        textfont={"size": 16},
    )
    for axis, title in ((figure.layout.xaxis, "predicted"), (figure.layout.yaxis, "true")):
        marked = [
            f'<span style="color:{colours[k]}">■</span> {name}'
            for k, name in enumerate(axis.ticktext)
        ]
        axis.update(title=title, ticktext=marked)
    # Plotly's own slant runs to the right, where it drops a last name that leaves the figure.
    figure.update_xaxes(autotickangles=[0, -45, -90])
    # Colours for counts would leave a rare class's whole row blank.
    counts = confusion.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure.update_traces(z=shares.round(4).tolist(), zmax=1)
    if len(classes) <= 20:
        figure.update_traces(text=counts.tolist(), texttemplate="%{text}")
    return figure


def cosine_figure(cosines: np.ndarray, names: list[str] | None = None) -> go.Figure:
    """The cosine between each pair of named learners, or else of folds."""
    labels: list[Any] = names or list(range(1, len(cosines) + 1))
    pair = "{row} and {column}" if names else "folds {row} and {column}"
    figure = _heatmap(
        cosines,
        labels,
        labels,
        pair + ": {value:.4f}",
        colorscale=SEQUENTIAL,
        showscale=len(labels) > 10,
        texttemplate="%{z:.3f}" if len(labels) <= 10 else None,
        textfont={"size": 12},
    )
    return figure if names else figure.update_layout(xaxis_title="fold", yaxis_title="fold")
