"""Figures of a whole class's hand-ins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.datasets.scores import Score
from simlab.phrases import count, listing
from simlab.reports.plots.style import ACCENT, GREY, named_axis, new_figure, short, text
from simlab.reports.projection_views import View

SMALLEST_RING, LARGEST_RING = 18, 46
BASELINE_SHAPES = ("x-thin-open", "diamond-open", "line-ns-open")


class Picks(NamedTuple):
    """One student's reference rows, by position, and ideal cases, by their encoded values."""

    student: str
    rows: list[int]
    ideal_cases: list[dict[str, float]]


def class_picks_figure(view: View, picks: Sequence[Picks]) -> go.Figure:
    """The training rows, with a ring round each one that was picked, sized by how often."""
    pickers: dict[int, list[str]] = defaultdict(list)
    for each in picks:
        for row in each.rows:
            pickers[row].append(each.student)
    rows = sorted(pickers)
    figure = view.figure(height=480, also=rows)
    figure.data = [trace for trace in figure.data if trace.meta != "rings"]
    if rows:
        numbers = np.array([len(pickers[row]) for row in rows])
        growth = np.sqrt((numbers - 1) / max(len(picks) - 1, 1))
        figure.add_scatter(
            **_placed(view, view.table.features.iloc[rows]),
            mode="markers+text",
            marker={
                "symbol": "circle-open",
                "size": (SMALLEST_RING + (LARGEST_RING - SMALLEST_RING) * growth).tolist(),
                "color": ACCENT,
                "line": {"width": 2.5},
            },
            text=[f"<b>{number}</b>" if number > 1 else "" for number in numbers],
            textposition="top center",
            customdata=rows,
            hovertext=[_about_row(view.table.case_names[row], pickers[row]) for row in rows],
            hoverinfo="text",
            name="picked",
        )
    if cases := [case for each in picks for case in each.ideal_cases]:
        points = pd.DataFrame(cases).reindex(columns=view.preprocessor.names).fillna(0.0)
        figure.add_scatter(
            **_placed(view, points),
            mode="markers",
            marker={"symbol": "star", "size": 15, "color": ACCENT},
            hovertext=[short(each.student) for each in picks for _ in each.ideal_cases],
            hoverinfo="text",
            name="ideal case",
        )
    return figure


def _placed(view: View, cases: pd.DataFrame) -> dict[str, list[float]]:
    x, y = view.projection.place(view.preprocessor.transform(cases)).T
    return {"x": x.tolist(), "y": y.tolist()}


def _about_row(name: str, students: list[str]) -> str:
    who = listing(map(short, students), most=4)
    return f"<b>{short(name)}</b>, picked by {count(len(students), 'student')}<br>{who}"


def class_scores_figure(table: pd.DataFrame, baselines: list[str], score: Score) -> go.Figure:
    """Each line of an exercise's table as its test score with its interval, among its baselines."""
    table = table.sort_values("test", ascending=not score.higher_is_better, kind="stable")
    places = list(range(len(table)))
    figure = new_figure(
        170 + 26 * len(table),
        xaxis={"title": f"test {score.title}", "tickformat": ".0%" if score.is_share else None},
        yaxis=named_axis(table["name"].tolist(), range=[len(table) - 0.4, -0.6]),
    )
    for baseline, shape in zip(baselines, BASELINE_SHAPES, strict=True):
        if table[baseline].notna().any():
            figure.add_scatter(
                x=[None if pd.isna(value) else value for value in table[baseline]],
                y=places,
                mode="markers",
                marker={"symbol": shape, "size": 11, "color": GREY, "line": {"width": 2}},
                hovertext=[f"{baseline}: {score.text(value)}" for value in table[baseline]],
                hoverinfo="text",
                name=baseline,
            )
    return figure.add_scatter(
        x=table["test"].tolist(),
        y=places,
        error_x={
            "array": (table["test high"] - table["test"]).fillna(0).tolist(),
            "arrayminus": (table["test"] - table["test low"]).fillna(0).tolist(),
            "width": 0,
        },
        mode="markers",
        marker={"size": 11, "color": ACCENT},
        hovertext=[
            f"{text(name)}: {score.text(value)}"
            for name, value in zip(table["name"], table["test"], strict=True)
        ],
        hoverinfo="text",
        name="hand-in",
    )
