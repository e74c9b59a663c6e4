"""Splitting the rows by group or by time, and the warnings that call for it."""

import pandas as pd
import streamlit as st

from simlab.datasets.groups import group_codes
from simlab.datasets.times import are_dates
from simlab.inputs.prepared import Prepared
from simlab.phrases import count
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.text import plain, warn

SAMPLE_ROWS = 200  # that decide which columns are offered


def split_controls() -> None:
    data = session.study().inputs.data
    table, setup = data.source, data.setup
    head = table.features.head(SAMPLE_ROWS)
    numbers = head.select_dtypes("number")
    fractional = set(numbers.columns[(numbers % 1 > 0).any()])
    groups = [name for name in table.column_names if name not in fractional]
    texts = [name for name in table.column_names if name not in numbers.columns]
    times = [name for name in texts if _may_be_times(table.column(name).head(SAMPLE_ROWS))]
    widgets.selectbox(
        "Split by group",
        _choices(groups, setup.group),
        widgets.bound("group", setup.group, split_by_group),
        help="If a patient, speaker or site has several rows, choose its column. All its rows then "
        "stay on one side of the split, so the score shows how the model does on new patients, "
        "speakers or sites. The column is not used as a feature.",
    )
    widgets.selectbox(
        "Split by time",
        _choices([*times, *numbers.columns], setup.time),
        widgets.bound("time", setup.time, split_by_time),
        help="If the model is for future cases, choose a column of dates or numbers. The model "
        "then trains on the earliest rows and is tested on the latest. This replaces a split by "
        "group.",
    )


def split_by_group(column: str | None) -> None:
    session.study().configure(group=column, time=None)


def split_by_time(column: str | None) -> None:
    session.study().configure(group=None, time=column)


def split_rule(data: Prepared) -> str | None:
    """A sentence in Markdown on a split by group or by time."""
    setup, split = data.setup, data.split
    if data.groups is not None and not len(split.test):
        return f"Folds are made by **{plain(setup.group)}**, which is not used as a feature."
    if data.groups is not None:
        codes = group_codes(data.groups)
        tested = len(pd.unique(codes[split.test]))
        return (
            f"The split is by **{plain(setup.group)}**: each of its "
            f"{count(codes.max() + 1, 'group')} stays on one side, and {tested:,} "
            f"{'is' if tested == 1 else 'are'} held out for testing. That column is not used as a "
            "feature."
        )
    if data.times is not None and setup.time is not None and len(split.test):
        first = data.source.column(setup.time).iloc[split.test[data.times[split.test].argmin()]]
        start = f"{first:.15g}" if isinstance(first, float) else first
        return f"The split is by **{plain(setup.time)}**: the test rows start at {plain(start)}."
    return None


def leak_warnings(data: Prepared) -> None:
    """Each warning about the split, with a button where splitting by a column is the remedy."""
    for number, leak in enumerate(data.leaks):
        warn([leak.sentence])
        if leak.group is not None:
            st.button(
                f"Split by {plain(leak.group)}",
                key=f"remedy-{number}",
                on_click=session.attempt,
                args=(split_by_group, leak.group),
                icon=":material/group:",
            )


def _choices(columns: list[str], chosen: str | None) -> dict[str | None, str]:
    names = [*columns, chosen] if chosen else columns
    return {None: "No", **{name: name for name in names}}


def _may_be_times(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return True
    return are_dates(column) or pd.to_numeric(column.astype(object), errors="coerce").notna().any()
