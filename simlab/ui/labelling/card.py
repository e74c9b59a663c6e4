"""The card that shows a row and takes its label. card.js draws it."""

from pathlib import Path
from string import ascii_lowercase
from typing import Any

import pandas as pd
import streamlit as st

from simlab.datasets.number_labels import outcome_text
from simlab.inputs.given_labels import takes_new_classes
from simlab.reports.labelling import whole_rows
from simlab.reports.plots.style import class_colour
from simlab.study.study import Study
from simlab.ui import session
from simlab.ui.common import charts, widgets
from simlab.ui.labelling.desk import Desk

_JS, _CSS = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))
DIGITS = list("1234567890")
# S and U are for Skip and Undo. Streamlit has its own uses for C and R.
LETTERS = [letter for letter in ascii_lowercase if letter not in "sucr"]


def desk() -> Desk:
    """The visitor's desk for this study and table, after any new press has been applied."""
    if session.kept().deleted:
        st.rerun()
    study, found = session.study(), st.session_state.get("label-desk")
    table = study.inputs.data.source.fingerprint
    if found is None or found.study is not study or found.table != table:
        found = st.session_state["label-desk"] = Desk(study, table)
    applied = st.session_state.setdefault("label-presses", {})
    press = st.session_state.get("label-card", {}).get("press")
    if press and press["number"] > applied.get(press["client"], 0):
        applied[press["client"]] = press["number"]
        found.apply(press)
    return found


def class_keys(names: list[str]) -> list[str | None]:
    """A key for each class, while they last. A class that is added later changes none of them.

    >>> class_keys(["oak", "elm"]), class_keys(["2", "0", "10"])
    (['1', '2'], ['2', '0', 'a'])
    """
    keys: list[str | None] = []
    for name in names:
        # A digit that stood for another number would invite a slip.
        wanted = [name, *LETTERS] if name.isdecimal() else DIGITS + LETTERS
        keys.append(next((key for key in wanted if len(key) == 1 and key not in keys), None))
    return keys


def show(desk: Desk) -> None:
    """The row that is next, with a button for each class and a field for another or a number."""
    study, row = desk.study, desk.row
    typed = _typed(study)
    choices = [] if typed == "number" else _choices(study)
    prompt = "Or type another class" if choices else "Name this row's class"
    if typed == "number":
        prompt = f"This row's {study.table.labels.name or 'number'}"
    data = {
        "table": desk.table,
        "row": row,
        "undo": desk.latest,
        "title": _title(study, row),
        "cells": [] if row is None else _cells(study, row),
        "choices": choices,
        "typed": typed,
        "prompt": prompt,
        "news": desk.news,
        "refused": desk.refused,
        "applied": st.session_state["label-presses"],
    }
    charts.component("label", _JS, css=_CSS)(
        key="label-card", data=data, on_press_change=lambda: None
    )


def choose_kind() -> None:
    """Ask whether the labels are classes or numbers, while they could still be either."""
    if session.study().inputs.data.kind_is_open:
        kinds = {"class": "Classes", "number": "Numbers"}
        widgets.segmented_control("The labels are", kinds, widgets.remembered("label-as", "class"))


def _typed(study: Study) -> str | None:
    """What can be typed in: a "number", a new "class", or nothing."""
    if study.inputs.data.kind_is_open:
        return widgets.latest("label-as", "class")
    if study.inputs.data.takes_numbers:
        return "number"
    return "class" if takes_new_classes(study.inputs.data.source) else None


def _choices(study: Study) -> list[dict[str, Any]]:
    """The file's classes, and then the new ones as they came, so that each keeps its key."""
    classes = study.table.classes
    ordered = dict.fromkeys([*study.inputs.data.source.classes, *study.corrections.values()])
    labels = [label for label in ordered if label in classes]
    return [
        {"name": str(label), "key": key, "colour": class_colour(classes.index(label))}
        for label, key in zip(labels, class_keys(list(map(str, labels))), strict=True)
    ]


def _title(study: Study, row: int | None) -> str:
    if row is None:
        return "No row is left to show"
    title = study.table.case_names[row]
    if row in study.corrections:
        title += f", now labelled {outcome_text(study.corrections[row])}"
    return title


def _cells(study: Study, row: int) -> list[tuple[str, str | None]]:
    columns = whole_rows(study.inputs.data, [row])
    return [(str(name), _cell(values.iloc[0])) for name, values in columns.items()]


def _cell(value: Any) -> str | None:
    if pd.isna(value):
        return None
    return f"{value:.10g}" if isinstance(value, float) else str(value)
