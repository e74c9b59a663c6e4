"""The column to predict, its kind and the order of its grades, which the user can overrule."""

from typing import Any

import streamlit as st

from simlab.datasets.grades import find_order
from simlab.datasets.number_labels import outcome_text
from simlab.datasets.outcomes import Kind
from simlab.datasets.reading import MAX_CLASSES, TableError
from simlab.datasets.table import Table
from simlab.inputs.prepared import Prepared
from simlab.phrases import count
from simlab.study.tables.choices import read_file
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.data import uploads
from simlab.ui.text import plain

KINDS = {"class": "Classes", "ordered": "Grades in order", "number": "A number"}
NO_COLUMN = "None: there is no outcome"
DRAFT = "order-draft"  # the table's fingerprint, and the grades that are in place so far


def size_of_outcome(table: Table) -> str:
    """The number of classes or grades, or the range of a number, as Markdown."""
    if not table.has_outcome:
        return "no outcome"
    if table.outcome == "number":
        low, high = (outcome_text(float(end)) for end in (table.labels.min(), table.labels.max()))
        return f"an outcome from **{low}** to **{high}**"
    return f"**{len(table.classes)}** {'grades' if table.outcome == 'ordered' else 'classes'}"


def outcome_controls() -> None:
    study = session.study()
    table = study.inputs.data.source
    fingerprint, draft = st.session_state.get(DRAFT, (None, None))
    if fingerprint != table.fingerprint:
        draft = None
    if not table.has_outcome:
        _ways_on(study.inputs.data)
        _column_choice(table)
        return
    if table.reading or table.outcome != "class":
        st.markdown(_what_is_predicted(table))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _column_choice(table)
        widgets.segmented_control(
            "Kind of outcome",
            KINDS,
            widgets.bound("outcome", table.outcome if draft is None else "ordered", _set_kind),
            help="With classes, such as species, a prediction is either right or wrong. Grades, "
            "such as mild, moderate and severe, have an order, so a near miss is a smaller "
            "mistake. A number, such as a price, is estimated.",
        )
        if study.upload_in_use and _was_guessed(study.read_options):
            st.button("There is no outcome", on_click=uploads.predict_column, args=(None,))
    if table.outcome == "ordered" or draft is not None:
        _order_controls(table, draft)


def _column_choice(table: Table) -> None:
    if not (session.study().upload_in_use and table.reading):
        return
    chosen = table.labels.name if table.labels.notna().any() else None
    empty = table.labels.name if chosen is None else None
    widgets.selectbox(
        "Column to predict",
        {None: NO_COLUMN, **{name: name for name in table.reading.roles if name != empty}},
        widgets.bound("label-column", chosen, uploads.predict_column),
        width=240,
        help="With no outcome, this column becomes a feature, and your judgements teach the "
        "metric.",
    )


def _was_guessed(options: dict[str, Any]) -> bool:
    return "label" not in options and "class" not in options.get("roles", {}).values()


def _ways_on(data: Prepared) -> None:
    """What can be done with a table that came with no outcome."""
    table = data.table
    with st.container(border=True, key="no-outcome"):
        if table.has_outcome:
            st.markdown(
                f"The outcome is **the {count(int(data.known.sum()), 'label')} so far**. All the "
                "labelled rows are training rows, so only cross-validation can give a score."
            )
        else:
            st.markdown(
                f"**This table has no outcome{_labels_so_far(table)}.** Teach what makes two of "
                "its cases similar by answering questions, look for similar cases, or give it an "
                "outcome by labelling a few rows."
            )
        with st.container(horizontal=True):
            if table.has_outcome:
                steps.link("train", "Train on these labels")
            steps.link("judge", "Answer questions")
            steps.link("similar", "Find similar cases")
            steps.link("label", "Label rows")


def _labels_so_far(table: Table) -> str:
    if table.classes:
        return f" yet: its only label is '{plain(outcome_text(table.classes[0]))}'"
    return "" if table.labels.name is None else f" yet: '{plain(table.labels.name)}' is empty"


def _what_is_predicted(table: Table) -> str:
    name = f"**{plain(table.labels.name or 'the outcome')}**"
    if table.outcome == "number":
        median = outcome_text(float(table.labels.median()))
        return f"The number to estimate is {name}, whose median is {median}."
    if table.outcome == "ordered":
        lowest, highest = plain(table.classes[0]), plain(table.classes[-1])
        return f"The grade to predict is {name}, which rises from {lowest} to {highest}."
    return f"The class to predict is {name}."


def _order_controls(table: Table, draft: list[str] | None) -> None:
    grades = [str(grade) for grade in table.classes]

    def place(chosen: list[str]) -> None:
        if len(chosen) == len(grades):
            _read_as("ordered", chosen)
        else:
            st.session_state[DRAFT] = table.fingerprint, chosen

    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.multiselect(
            "Grades, from lowest to highest",
            grades,
            # A new order of the same grades needs a new widget, so the name has the table in it.
            widgets.bound(f"order-{table.fingerprint}", grades if draft is None else draft, place),
            placeholder="Choose the lowest grade first",
            help="To change the order, remove some grades and choose them again in turn.",
        )
        if draft is None:
            st.button("Reverse", on_click=session.attempt, args=(place, grades[::-1]))
    if draft is not None and table.outcome == "ordered":
        st.info("The earlier order stays in use until every grade has its place.")
    elif draft is not None:
        st.info(
            "The labels do not show their order. Choose each in turn, from lowest to highest. "
            "Until every one has its place, they stay plain classes."
        )


def _set_kind(kind: Kind) -> None:
    study = session.study()
    table = study.inputs.data.source
    try:
        _read_as(kind)
    except TableError as error:
        if error.option != "order" or table.outcome != "class":
            raise
        st.session_state[DRAFT] = table.fingerprint, []


def _read_as(kind: Kind, order: list[str] | None = None) -> None:
    """Read the study's file again with this kind of outcome, or else convert its table."""
    study = session.study()
    table = study.inputs.data.source
    st.session_state.pop(DRAFT, None)
    if kind == table.outcome and order in (None, [str(grade) for grade in table.classes]):
        return
    if study.upload and study.upload_in_use:
        options: dict[str, Any] = study.read_options | {"outcome": kind}
        # With the column named, another kind of outcome cannot lead to another guess.
        options["roles"] = options.get("roles", {}) | {str(table.labels.name): "class"}
        if order:
            options["order"] = order
        study.set_table(read_file(study.upload, options), study.upload, options)
    else:
        study.set_table(_converted(table, kind, order))
    study.suggest_learners()


def _converted(table: Table, kind: Kind, order: list[str] | None) -> Table:
    labels = table.labels.dropna().unique().tolist()
    if kind != "number" and len(labels) > MAX_CLASSES:
        raise ValueError(
            f"The outcome has {len(labels):,} different values, and the limit is {MAX_CLASSES} "
            "classes or grades."
        )
    if kind == "ordered" and order is None and find_order(labels) is None:
        raise TableError("The labels do not show their order.", "order")
    return table.with_outcome(kind, order)
