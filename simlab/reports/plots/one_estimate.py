"""Figures of one case's estimate: its interval among the nearest cases, and its energies."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.labels import class_codes
from simlab.model.number_answers import CaseEstimate
from simlab.phrases import percent
from simlab.reports.plots.style import ACCENT, GREY, named_axis, new_figure, text, translucent


def estimate_figure(answer: CaseEstimate) -> go.Figure:
    """The estimate with its interval and, on a line each, the outcomes of the nearest cases."""
    cases = answer.cases
    names = [] if cases.empty else cases["case"].tolist()
    figure = new_figure(
        110 + 30 * (1 + len(names)),
        xaxis=_outcome_axis(answer),
        yaxis=named_axis(["this case", *names], range=[len(names) + 0.6, -0.6]),
        showlegend=False,
    )
    if not answer.grades:  # room on both sides, so that the interval shows as a band
        shown = [answer.estimate, *(answer.interval or ()), *cases.get("outcome", ())]
        if room := 0.12 * (max(shown) - min(shown)):
            figure.update_xaxes(range=[min(shown) - room, max(shown) + room])
    estimate = {"x": [answer.estimate], "y": [0], "hovertext": [text(answer.headline)]}
    if answer.interval is not None:
        low, high = _places(answer, answer.interval)
        if answer.grades:  # a grade stands for the ranks around its own
            low, high = low - 0.5, high + 0.5
        figure.add_vrect(low, high, fillcolor=translucent(ACCENT, 0.13), line_width=0)
        figure.add_scatter(
            x=[low, high], y=[0, 0], mode="lines", line={"color": ACCENT}, hoverinfo="skip"
        )
    marker = {"color": ACCENT, "size": 16, "symbol": "diamond"}
    figure.add_scatter(**estimate, mode="markers", marker=marker, hoverinfo="text")
    if cases.empty:
        return figure
    hover = list(map(answer.case_text, cases["case"], cases["outcome"]))
    sizes = np.full(len(cases), 11.0)
    if "weight" in cases:
        sizes = 7 + 15 * np.sqrt(cases["weight"].to_numpy())
        hover = [
            f"{a}: {percent(b)} of the weight" for a, b in zip(hover, cases["weight"], strict=True)
        ]
    return figure.add_scatter(
        x=_places(answer, cases["outcome"]),
        y=list(range(1, len(cases) + 1)),
        mode="markers",
        marker={"color": GREY, "size": sizes.tolist(), "opacity": 1},
        hovertext=[text(each) for each in hover],
        hoverinfo="text",
    )


def energies_figure(answer: CaseEstimate, energies: pd.DataFrame) -> go.Figure:
    """The energy of each possible outcome, with a line at the estimate."""
    figure = new_figure(
        280, xaxis=_outcome_axis(answer), yaxis_title="energy (lower fits better)", showlegend=False
    )
    hover = [
        f"{text(answer.text(outcome))}: {energy:.3g}"
        for outcome, energy in zip(energies["outcome"], energies["energy"], strict=True)
    ]
    figure.add_scatter(
        x=_places(answer, energies["outcome"]),
        y=energies["energy"].tolist(),
        mode="lines+markers",
        line={"color": GREY},
        hovertext=hover,
        hoverinfo="text",
    )
    return figure.add_vline(x=answer.estimate, line={"color": ACCENT})


def _places(answer: CaseEstimate, outcomes: Any) -> list[float]:
    """Where numbers or grades lie on the outcome's axis."""
    return class_codes(outcomes, answer.grades).tolist() if answer.grades else list(outcomes)


def _outcome_axis(answer: CaseEstimate) -> dict[str, Any]:
    if not answer.grades:
        return {"title": "outcome"}
    return named_axis(list(answer.grades), title="grade", range=[-0.6, len(answer.grades) - 0.4])
