"""Figures of the classifiers that add up weights: of landmarks, or of the features themselves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.labels import class_codes
from simlab.reports.plots.matrices import MOST_FEATURES
from simlab.reports.plots.style import (
    ACCENT,
    GREY,
    class_colour,
    named_axis,
    new_figure,
    short,
    short_names,
    text,
)

MARGIN_BINS = 40
MOST_IDLE_LANDMARKS = 200  # more, with no weight, would only hide the rows


def signed_bars(values: np.ndarray, names: list[Any], title: str) -> go.Figure:
    """The values of greatest size, largest first."""
    order = np.argsort(-np.abs(values), kind="stable")[:MOST_FEATURES]
    figure = new_figure(
        max(90 + 22 * len(order), 220),
        xaxis={"title": title, "zeroline": True, "zerolinecolor": GREY},
        yaxis=named_axis([names[i] for i in order], autorange="reversed"),
    )
    return figure.add_bar(
        x=values[order].tolist(),
        orientation="h",
        marker_color=[ACCENT if value >= 0 else GREY for value in values[order]],
        hovertext=[f"{text(names[i])}: {values[i]:.3g}" for i in order],
        hoverinfo="text",
    )


def add_landmarks(
    figure: go.Figure, xy: np.ndarray, alpha: np.ndarray, names: list[str]
) -> go.Figure:
    """Draw landmarks over a projection, with an area that grows with their weight."""
    sizes = 12 + 26 * np.sqrt(np.abs(alpha) / (np.abs(alpha).max() or 1))
    idle = (alpha == 0) & (np.sum(alpha == 0) <= MOST_IDLE_LANDMARKS)
    for name, symbol, members in (
        ("positive landmark", "circle-cross-open", alpha > 0),
        ("negative landmark", "circle-x-open", alpha < 0),
        ("landmark with no weight", "diamond-open", idle),
    ):
        figure.add_scatter(
            x=xy[members, 0].tolist(),
            y=xy[members, 1].tolist(),
            mode="markers",
            marker={"symbol": symbol, "size": sizes[members].tolist(), "line": {"width": 2}},
            meta="ink",
            name=name,
            hovertext=[f"{short(names[j])}: α = {alpha[j]:.3g}" for j in np.flatnonzero(members)],
            hoverinfo="text",
        )
    return figure


def margins_figure(margins: pd.DataFrame, classes: list[Any]) -> go.Figure:
    """A histogram of one problem's "Margin" by "Class", with lines at 0 and 1."""
    values, codes = margins["Margin"].to_numpy(), class_codes(margins["Class"], classes)
    edges = np.histogram_bin_edges(np.append(values, [-0.2, 1.2]), MARGIN_BINS)
    figure = new_figure(320, barmode="stack", xaxis_title="margin", yaxis_title="rows", bargap=0.05)
    names = short_names(classes)
    for code in np.unique(codes):
        figure.add_bar(
            x=((edges[1:] + edges[:-1]) / 2).tolist(),
            y=np.histogram(values[codes == code], edges)[0].tolist(),
            marker_color=class_colour(code),
            name=names[code],
            hoverinfo="y+name",
        )
    figure.add_vline(x=0, line={"color": GREY})
    return figure.add_vline(x=1, line={"color": GREY, "dash": "dash"})
