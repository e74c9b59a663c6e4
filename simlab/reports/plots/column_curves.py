"""Each column's learned curve, in the user's units."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.reports.plots.style import ACCENT, GREY, new_figure, short, short_names, text

ACROSS = 3
CELL_HEIGHT = 230  # px, of which the labels take these:
ABOVE, BELOW = 28, 62
GAP = 0.05  # of the width, between two plots
TAIL = 0.03  # the share of the rows at each end that a curve may leave out of view
MOST_TICKS, MOST_TICKS_ALONE = 18, 36
MOST_WHOLE_TICKS = 5
MOST_DOTS = 12  # a number with more values than this is drawn as a line
EXACT = 0.995


def curves_grid(curves: pd.DataFrame, final: pd.DataFrame) -> go.Figure:
    """`MetricReading.curves`, a plot for each column, all on one vertical scale.

    The scale, and the order and direction of the values, follow the ``final`` curves, so that
    epochs can be compared.
    """
    columns = list(dict.fromkeys(curves["column"]))
    plots = [_aligned(*(f[f["column"] == name] for f in (curves, final))) for name in columns]
    heights = pd.concat([plot.loc[plot["in view"], ["position", "final"]] for plot in plots])
    low, high = heights.min(axis=None), heights.max(axis=None)
    margin = 0.08 * (high - low) or 1
    figure = new_figure(CELL_HEIGHT, showlegend=False)
    names = short_names(columns, 22)
    for place, plot in enumerate(plots):
        ticks = MOST_TICKS if len(plots) > 1 else MOST_TICKS_ALONE
        _add_plot(figure, plot, names[place], _suffix(place), [low - margin, high + margin], ticks)
    if len(plots) == 1:
        titles = {"xaxis_title": short(columns[0], 60), "yaxis_title": "position"}
        return figure.update_layout(height=420, margin_t=ABOVE, **titles)
    figure.update_xaxes(automargin=False)
    figure.update_layout(_arranged(len(plots), ACROSS), meta={"narrow": _arranged(len(plots), 1)})
    return figure


def _suffix(place: int) -> str:
    return str(place + 1) if place else ""


def _arranged(plots: int, across: int) -> dict[str, Any]:
    """The height, and where each plot's axes lie."""
    across = min(across, plots)
    height = CELL_HEIGHT * math.ceil(plots / across)
    layout: dict[str, Any] = {"height": height}
    width = (1 - GAP * (across - 1)) / across
    for place in range(plots):
        line, step = divmod(place, across)
        left, top = step * (width + GAP), height - line * CELL_HEIGHT
        layout[f"xaxis{_suffix(place)}"] = {"domain": [left, min(left + width, 1)]}
        bottom = top - CELL_HEIGHT + BELOW
        layout[f"yaxis{_suffix(place)}"] = {"domain": [bottom / height, (top - ABOVE) / height]}
    return layout


def _aligned(curve: pd.DataFrame, final: pd.DataFrame) -> pd.DataFrame:
    """A curve beside its "final" positions, and which of its values are "in view" at first."""
    plot = curve.assign(final=final["position"].to_numpy(), **{"in view": True})
    if plot["faithful"].iloc[0] < 1 and plot["rows"] @ (plot["position"] * plot["final"]) < 0:
        plot["position"] *= -1
    kind = plot["kind"].iloc[0]
    if kind == "category":
        return plot.sort_values("final", kind="stable")
    if kind == "number" and len(plot) > MOST_DOTS:
        passed, values = plot["rows"].cumsum().to_numpy(), plot["value"].to_numpy(float)
        first, last = values[np.searchsorted(passed, [TAIL, 1 - TAIL])]
        if width := last - first:  # a tail that is longer than this would squash the rest
            low = first if first - values[0] > width else values[0]
            high = last if values[-1] - last > width else values[-1]
            plot["in view"] = (values >= low) & (values <= high)
    return plot


def _add_plot(
    figure: go.Figure,
    plot: pd.DataFrame,
    name: str,
    suffix: str,
    heights: list[float],
    most_ticks: int,
) -> None:
    column, kind, faithful = plot.iloc[0][["column", "kind", "faithful"]]
    values, positions = plot["value"].tolist(), plot["position"].tolist()
    axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
    xaxis: dict[str, Any] = {"anchor": f"y{suffix}", "tickfont": {"size": 12}}
    x, marker = values, {"color": ACCENT, "size": 8}
    if kind in ("category", "ordered"):
        x = list(range(len(values)))
        parts = (plot["rows"] * plot["final"] ** 2).to_numpy()  # in the column's variance
        named = np.sort(np.argsort(-parts, kind="stable")[:most_ticks])
        ticks = short_names((values[i] for i in named), 12)
        xaxis |= {"tickvals": named.tolist(), "ticktext": ticks, "showgrid": False}
        xaxis["range"] = [-0.5, len(values) - 0.5]
    elif kind == "date":
        xaxis["type"] = "date"
    elif len(values) <= 2 or _are_few_whole_numbers(values):
        xaxis["tickvals"] = values
    elif not plot["in view"].all():
        seen = plot.loc[plot["in view"], "value"]
        xaxis["range"] = [seen.iloc[0], seen.iloc[-1]]
    dots = kind in ("category", "ordered") or len(values) <= MOST_DOTS
    if dots:
        marker["size"] = (6 + 16 * np.sqrt(plot["rows"])).tolist()
    written = [f"{value:.8g}" if kind == "number" else text(value) for value in values]
    figure.add_scatter(
        x=x,
        y=positions,
        mode="markers" if kind == "category" else "lines+markers" if dots else "lines",
        line={"color": ACCENT, "width": 2.5},
        marker=marker | {"opacity": 1},
        hovertext=[f"{value}: {y:.3f}" for value, y in zip(written, positions, strict=True)],
        hoverinfo="text",
        name=text(column),
        **axes,
    )
    if not dots:
        deciles = np.searchsorted(plot["rows"].cumsum(), np.linspace(0.1, 0.9, 9))
        figure.add_scatter(
            x=[x[i] for i in deciles],
            y=[heights[0]] * len(deciles),
            mode="markers",
            marker={"symbol": "triangle-up", "color": GREY, "size": 12},
            hoverinfo="skip",
            **axes,
        )
    yaxis = {"anchor": f"x{suffix}", "range": heights, "tickfont": {"size": 12}}
    figure.update_layout({f"xaxis{suffix}": xaxis, f"yaxis{suffix}": yaxis})
    title = f"<b>{name}</b>"
    if faithful < EXACT:
        title += f" · shows {faithful:.0%}"
    if not plot["in view"].all():
        title += " · tail cut"
    figure.add_annotation(
        text=title,
        xref=f"x{suffix} domain",
        yref=f"y{suffix} domain",
        x=0,
        y=1,
        xanchor="left",
        yanchor="bottom",
        showarrow=False,
    )


def _are_few_whole_numbers(values: list[float]) -> bool:
    """Whether Plotly would put ticks between them, such as the year 2007.5."""
    return values[-1] - values[0] <= MOST_WHOLE_TICKS and all(value % 1 == 0 for value in values)
