"""Figures over epochs: the learning curves and the convergence fits (the paper's Figs. 1 and 2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.convergence import ConvergenceFit
from simlab.datasets.scores import SCORES, Score
from simlab.reports.plots.style import ACCENT, GREY, new_figure, translucent
from simlab.training.history import History, across_folds

# These are no class's colours. The dashes tell the curves apart without colour.
PARTS = {"training": (ACCENT, "solid"), "validation": (GREY, "dot"), "test": ("#EE4F6B", "solid")}
SCORED_PARTS = ("train", "validation", "test")
DASHES = ("dash", "dot", "dashdot", "longdash")
#: The loss above the score, where there is no room for them side by side.
STACKED = {
    "height": 520,
    "xaxis": {"domain": [0, 1], "title": {"text": ""}},
    "xaxis2": {"domain": [0, 1]},
    "yaxis": {"domain": [0.55, 1]},
    "yaxis2": {"domain": [0, 0.45]},
}


def curves_figure(
    histories: Sequence[History],
    epochs: int,
    warmup: int,
    kept_epoch: int | None = None,
    score: Score = SCORES["accuracy"],
) -> go.Figure:
    """The loss beside a score: the mean over folds, in a band of one standard deviation.

    If the histories lack that score, the one that they have is drawn.
    """
    score = _recorded(histories, score)
    ticks, digits = (".1~%", ".1%") if score.is_share else ("", ",.4~g")
    lowest = -np.inf if score.name in ("r2", "kappa") else 0
    highest = 1 if score.higher_is_better else np.inf
    epoch_axis = {"title": "epoch", "range": [0, max(epochs, 1)]}
    figure = new_figure(
        350,
        xaxis={**epoch_axis, "domain": [0, 0.45]},
        xaxis2={**epoch_axis, "domain": [0.55, 1], "anchor": "y2"},
        yaxis={"title": "loss", "rangemode": "tozero"},
        yaxis2={"title": score.title, "tickformat": ticks, "anchor": "x2"},
        hovermode="x unified",
        showlegend=True,
        meta={"narrow": STACKED},
    )
    for curve, part, panel in (
        ("loss", "training", ""),
        ("validation_loss", "validation", ""),
        (f"train_{score.name}", "training", "2"),
        (f"validation_{score.name}", "validation", "2"),
        (f"test_{score.name}", "test", "2"),
    ):
        if histories and curve in histories[0]:
            colour, dash = PARTS[part]
            add_band(
                figure,
                across_folds(histories, curve).ffill(),  # a fold that stopped early stays level
                colour,
                {"xaxis": f"x{panel}", "yaxis": f"y{panel}", "legendgroup": part},
                ceiling=highest if panel else np.inf,
                floor=lowest if panel else 0,
                name=part,
                showlegend=panel == "2",
                line={"color": colour, "dash": dash, "width": 3},
                hovertemplate=f"%{{y:{digits}}}" if panel else "%{y:.4f}",
            )
    if not histories:
        figure.update_yaxes(range=[0, 1])
    for panel in ("", "2"):
        if not histories:  # Plotly draws no axes that no trace uses
            figure.add_scatter(
                x=[0], y=[None], xaxis=f"x{panel}", yaxis=f"y{panel}", showlegend=False
            )
        place = {"xref": f"x{panel}", "yref": f"y{panel} domain"}
        span = {**place, "y0": 0, "y1": 1}
        note = {**place, "showarrow": False, "font": {"size": 13}}
        if warmup:
            end = min(warmup, epochs)
            figure.add_shape(
                type="rect", x0=0, x1=end, fillcolor=translucent(GREY, 0.14), line_width=0, **span
            )
            rises = panel == "2" and score.higher_is_better  # the label keeps clear of the curves
            figure.add_annotation(text="warm-up", x=0, xanchor="left", y=1 if rises else 0, **note)
        if kept_epoch is not None:
            figure.add_shape(
                type="line",
                x0=kept_epoch,
                x1=kept_epoch,
                line={"color": GREY, "dash": "dash"},
                **span,
            )
            figure.add_annotation(text="kept", x=kept_epoch, xanchor="left", y=0.5, **note)
    return figure


def _recorded(histories: Sequence[History], wanted: Score) -> Score:
    """The wanted score, or else one that the histories have curves of."""
    for score in (wanted, *SCORES.values()):
        if histories and any(f"{part}_{score.name}" in histories[0] for part in SCORED_PARTS):
            return score
    return wanted


def convergence_figure(
    steps: pd.DataFrame, fits: Sequence[ConvergenceFit], first: int, last: int, matrix: bool = True
) -> go.Figure:
    """The steps, from `across_folds`, with each family's fit over the epochs first to last.

    They are those of a ``matrix``, or else of all the parameters θ.
    """
    step = "‖θ<sub>j</sub> − θ<sub>j−1</sub>‖"
    if matrix:
        step = "‖L<sub>j</sub> − L<sub>j−1</sub>‖<sub>F</sub>"
    figure = new_figure(
        430,
        xaxis_title="epoch j",
        yaxis={"title": f"step {step}", "rangemode": "tozero"},
    )
    add_band(
        figure, steps, GREY, {}, name="measured", meta="ink", mode="markers", marker={"size": 7}
    )
    epochs = np.linspace(first, last, 200)
    for rank, fit in enumerate(fits):
        line = (
            {"color": GREY, "width": 1.5, "dash": DASHES[rank - 1]}
            if rank
            else {"color": ACCENT, "width": 4}
        )
        name = fit.family if rank else f"★ {fit.family} (best)"
        figure.add_scatter(
            x=epochs, y=fit(epochs), mode="lines", line=line, name=name, hoverinfo="name"
        )
    return figure


def add_band(
    figure: go.Figure,
    values: pd.DataFrame,
    colour: str,
    where: dict[str, str],
    ceiling: float = np.inf,
    floor: float = 0,
    **trace: Any,
) -> None:
    """The mean of a frame's columns, over a band of one standard deviation if there are several."""
    epochs, mean = values.index.to_numpy(), values.mean(axis=1).to_numpy()
    if values.shape[1] > 1:
        spread = values.std(axis=1).fillna(0).to_numpy()
        figure.add_scatter(
            x=np.concatenate([epochs, epochs[::-1]]),
            y=np.concatenate([mean + spread, (mean - spread)[::-1]]).clip(floor, ceiling),
            fill="toself",
            fillcolor=translucent(colour, 0.18),
            mode="none",
            hoverinfo="skip",
            showlegend=False,
            **where,
        )
    figure.add_scatter(x=epochs.tolist(), y=mean.tolist(), **where, **{"mode": "lines", **trace})
