"""The boxes in which an outcome is given: a list for classes and grades, or a typed number."""

from typing import Any

import pandas as pd
import streamlit as st

from simlab.datasets.number_labels import outcome_text
from simlab.inputs.reference_files import middle_outcome
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.text import plain

NOT_LABELLED = -1
KEPT = "The original label is kept too, so you can undo a change."


def _number_name() -> str:
    return plain(session.study().table.labels.name or "Outcome")


def ideal_outcome(point: int) -> Any:
    """The outcome of a new ideal case, or of one in the set, whose number can be changed."""
    study = session.study()
    data, classes = study.inputs.data, study.table.classes
    own = study.references.point_labels[point] if point else None
    if classes and point:
        return own
    if classes:
        title = "Class" if data.table.outcome == "class" else "Grade"
        return widgets.selectbox(
            title, classes, widgets.remembered("ideal-class", classes[0], classes)
        )
    start = own if point else middle_outcome(data)
    typed = widgets.remembered(f"ideal-number-{point}-{start}", start)
    return widgets.number_input(_number_name(), None, None, typed, format="%g")


def outcome_limits() -> tuple[Any, Any] | None:
    """The lowest and the highest outcome to look for; None if there are no limits."""
    table = session.study().table
    if table.outcome == "class":
        return None
    if table.outcome == "number":
        low, high = number_limits(("outcome", table.labels.name), "Outcome from", "up to")
    else:
        grades = {None: "Any"} | {grade: str(grade) for grade in table.classes}
        low, high = (
            widgets.selectbox(end, grades, widgets.remembered(end, None, grades))
            for end in ("Lowest grade", "Highest grade")
        )
    return None if low is None and high is None else (low, high)


def number_limits(key: object, *titles: str) -> tuple[float | None, float | None]:
    """Two boxes that start empty, and are emptied when ``key`` changes."""
    low, high = (
        st.number_input(title, value=None, format="%g", key=f"limit-{end}-{hash(key)}", width=110)
        for end, title in enumerate(titles)
    )
    return low, high


def correct_outcome(row: int) -> None:
    """A box that corrects a training row's outcome."""
    study = session.study()
    data, classes = study.inputs.data, study.table.classes
    own = data.source.labels.iloc[row]
    if not classes:
        _correct_number(row, own)
        return
    titles = {NOT_LABELLED: "unlabelled"} if pd.isna(own) else {}
    for k, name in enumerate(classes):
        titles[k] = f"{name} (as in the table)" if pd.notna(own) and name == own else str(name)
    binding = widgets.bound(
        f"label-{row}",
        int(data.codes[row]),
        lambda k: study.relabel({row: None if k == NOT_LABELLED else classes[k]}),
    )
    widgets.selectbox("Its label", titles, binding, width=320, help=KEPT)


def _correct_number(row: int, own: float) -> None:
    study = session.study()
    value = study.table.labels.iloc[row]
    binding = widgets.bound(
        f"number-{row}",
        None if pd.isna(value) else float(value),
        lambda number: study.relabel({row: number}),
    )
    title = f"Its {_number_name()}"
    widgets.number_input(title, None, None, binding, format="%g", width=220, help=KEPT)
    if row in study.corrections:
        st.button(
            f"Back to {outcome_text(own)}",
            on_click=session.attempt,
            args=(study.relabel, {row: None}),
        )
