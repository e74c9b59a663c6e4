"""Why a case gets its answer, on the Predict page and beside the picker."""

from typing import Any

import pandas as pd
import streamlit as st

from simlab.model.explanation import (
    EnergyExplanation,
    EstimateExplanation,
    Explanation,
    VoteExplanation,
)
from simlab.model.number_answers import CaseEstimate
from simlab.reports.plots.one_estimate import energies_figure, estimate_figure
from simlab.reports.plots.scatter import scores_figure
from simlab.reports.plots.weights import signed_bars
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart
from simlab.ui.text import plain

MOST_COLUMNS = 10
MOST_VOTERS = 7
AS_PERCENT = {"weight": st.column_config.NumberColumn(format="percent")}


def show(why: Explanation, classes: list[Any], key: str, *, scores: bool = True) -> None:
    """The gist in words, the parts of any energy, vote or estimate, and the nearest cases.

    Without ``scores``, the chart of each class's energy or vote, or of the estimate, is left out.
    """
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in why.sentences))
    tables = {"Nearest cases": why.nearest_after, "Nearest before learning": why.nearest_before}
    weighted = None  # the table whose "weight" is a share, and not a column of the user's
    if isinstance(why, EnergyExplanation):
        if scores:
            _scores(why, why.energies["energy"], classes, "energy", key)
        _energy_parts(why, key)
    elif isinstance(why, VoteExplanation):
        if scores:
            _scores(why, why.votes["vote"], classes, "votes", key)
        _vote_parts(why, key)
    elif isinstance(why, EstimateExplanation):
        if scores:
            estimate_chart(f"{key}-estimate", why.answer)
        _estimate_parts(why, key)
        weighted = why.cases if "weight" in why.answer.cases else None
        if why.cases["case"].tolist() == why.nearest_after["case"].tolist():
            tables["Nearest cases"] = why.cases
        else:
            tables = {"Cases behind the estimate": why.cases} | tables
    tabs = st.tabs(list(tables), key=f"{key}-nearest-{len(tables)}")
    for tab, table in zip(tabs, tables.values(), strict=True):
        shares = AS_PERCENT if table is weighted else None
        tab.dataframe(table, hide_index=True, placeholder="", column_config=shares)


def scores_chart(name: str, classes: list[Any], scores: Any, kind: str, *, ruled: bool) -> None:
    """A case's figure for each class. Under a decision rule, the best figure need not win."""
    figure = scores_figure(classes, scores, kind)
    if ruled:
        figure.update_layout(xaxis_title=kind)
    chart(name, figure, scores.tolist())


def estimate_chart(name: str, answer: CaseEstimate) -> None:
    chart(name, estimate_figure(answer), (answer.estimate, answer.interval))


def _scores(why: Explanation, by_class: pd.Series, classes: list[Any], kind: str, key: str) -> None:
    scores = by_class.loc[classes].to_numpy()
    scores_chart(f"{key}-energies", classes, scores, kind, ruled=bool(why.rule))


def _estimate_parts(why: EstimateExplanation, key: str) -> None:
    mean = "weighted mean" if "weight" in why.cases else "mean"
    left, right = st.columns(2, gap="large")
    with left:
        if why.energies is not None:
            st.caption(
                "An outcome has a low energy, and fits well, if the reference cases with outcomes "
                "like it are nearer to this case than the others are. The line marks the estimate."
            )
            chart(f"{key}-energies", energies_figure(why.answer, why.energies), why.answer.estimate)
        elif why.by_column:
            columns = why.columns()
            st.caption(
                "The bars show what sets this case apart from its nearest cases. They add up to "
                f"their {mean} distance, {columns['contribution'].sum():.3g}."
            )
            _column_bars(columns, "part of the distance", f"{key}-apart")
    if not why.by_column:
        with left if why.energies is None else right:
            _no_columns("distance")
        return
    with right:
        near = why.columns()["contribution"].sum()
        everyone = near + why.gap["contribution"].sum()
        st.caption(
            f"The nearest cases lie at a {mean} distance of {near:.3g}, against {everyone:.3g} for "
            "all the cases. The bars add up to the difference. A positive bar is a feature in "
            "which the nearest cases are closer than the rest."
        )
        _column_bars(why.gap, "part of the difference", key)


def _energy_parts(why: EnergyExplanation, key: str) -> None:
    verdict = "fits best" if why.rule else "wins"
    st.caption(
        f"The class with the lowest energy {verdict}. A class's energy grows each time that "
        "another class's reference case is nearer to this case than one of its own."
    )
    ranked = why.ranking.tolist()
    choice = widgets.remembered(f"{key}-class-{hash(tuple(ranked))}", why.runner_up, ranked)
    label = widgets.selectbox("Evidence against the class", ranked, choice, width=320)
    energy, violated, pairs = why.energies.iloc[ranked.index(label)]
    if not violated:
        st.caption(
            "There is none: all of this class's reference cases are nearer than those of any other "
            "class."
        )
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.caption(
            "Each reference case of this class is paired with each one of another class. In "
            f"{violated:,.0f} of {pairs:,.0f} pairs, the other class's case is the nearer one. "
            f"Those pairs add up to the energy, {energy:.4g}."
        )
        names = ["farther case", "nearer case", "nearer class"]
        lines = why.pairs(label).groupby(names, sort=False, as_index=False).sum()
        st.dataframe(lines, hide_index=True)
        if why.references["generated"].any():
            st.caption(
                "A generated point is not a row of the table. It is named after the real case of "
                "its class that is most like it, so several can share a name and a line."
            )
    with right:
        if why.by_column:
            st.caption(
                "The bars split the same energy by feature. A negative bar favours the class."
            )
            _column_bars(why.columns(label), "part of the energy", key)
        else:
            _no_columns("energy")


def _vote_parts(why: VoteExplanation, key: str) -> None:
    ranked = why.ranking.tolist()
    left, right = st.columns(2, gap="large")
    with left:
        choice = widgets.remembered(f"{key}-voters-{hash(tuple(ranked))}", why.winner, ranked)
        label = widgets.selectbox("Who voted for the class", ranked, choice, width=320)
        vote = why.votes["vote"].iloc[ranked.index(label)]
        heavier = "Nearer cases weigh more" + (
            ", and so do cases of a class with a higher class weight" if why.weighted else ""
        )
        st.caption(f"{heavier}. The weights add up to the class's vote, {vote:.2%}.")
        st.dataframe(
            why.voters(label, MOST_VOTERS),
            hide_index=True,
            column_config=AS_PERCENT,
            placeholder="",
        )
    with right:
        if why.by_column:
            first, second = why.votes["mean distance"].loc[[why.winner, why.runner_up]]
            st.caption(
                plain(
                    f"On average, the voters for '{why.winner}' lie at a distance of {first:.3g}, "
                    f"and those for '{why.runner_up}' at {second:.3g}. The bars add up to the "
                    f"difference, and a positive bar favours '{why.winner}'."
                )
            )
            _column_bars(why.gap, "part of the difference", key)
        else:
            _no_columns("vote")


def _column_bars(columns: pd.DataFrame, title: str, key: str) -> None:
    top, rest = columns.iloc[:MOST_COLUMNS], columns["contribution"].iloc[MOST_COLUMNS:]
    parts = top["contribution"].set_axis(top.index + " = " + top["value"])
    if len(rest):
        parts[f"the other {len(rest):,}"] = rest.sum()
    figure = signed_bars(parts.to_numpy(), parts.index.tolist(), title)
    chart(f"{key}-features", figure, parts.tolist())


def _no_columns(figure: str) -> None:
    st.caption(
        f"This metric mixes the features, as a network does, so the {figure} cannot be split "
        "exactly by feature. With a matrix or a spline, it can."
    )
