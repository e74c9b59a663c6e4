"""Single cases beside the picker: finding them, explaining and relabelling one, typing one in."""

import numpy as np
import pandas as pd
import streamlit as st

from simlab.advice.notes import looks_like
from simlab.background.turns import quick_turn
from simlab.datasets.number_labels import outcome_text
from simlab.datasets.spreadsheets import free_name
from simlab.inputs import reference_files
from simlab.phrases import count
from simlab.ui import session
from simlab.ui.common import explaining, forms, widgets
from simlab.ui.references import outcome_boxes
from simlab.ui.references.scoring import error_name
from simlab.ui.text import plain, warn

MOST_LINES = 1000
MOST_MARKED = 200


def reference_cases() -> list[int]:
    """The set with each case's influence. Returns the ids selected."""
    study = session.study()
    frame = reference_files.to_frame(study.inputs.data, study.references, readable=True)
    about = "Select cases to mark them with a square on the plots."
    if influence := study.advice.assessment.found.get("influence"):
        table = influence.table.reindex(frame.index)
        doubt = "mislabelled?" if study.table.outcome == "class" else "doubtful"
        flags = np.select(
            [table["mislabelled"].eq(True), table["hurts"].eq(True)], [doubt, "hurts"], ""
        )
        frame.insert(2, free_name("error change if removed", frame), table["change"].map(_change))
        frame.insert(3, free_name("flag", frame), flags)
        about += f" A case helps if removing it raises the {error_name()}."
        if not influence.refitted:
            about += " The metric is not learned again for each removal."
    chosen = _selectable(frame, "set")
    st.button("Remove selected", on_click=study.unpick, args=(chosen,), disabled=not chosen)
    st.caption(about)
    return chosen


def training_rows() -> list[int]:
    """The rows that pass the filters. Returns those selected or, with none, the few found."""
    study = session.study()
    rows, filtered = _filter()
    frame = reference_files.case_table(study.inputs.data, rows[:MOST_LINES])
    doubts = study.advice.assessment.found.get("mislabelled", pd.DataFrame({"looks_like": []}))
    own = study.inputs.data.source.labels.iloc[list(study.corrections)]
    kind = study.table.outcome
    notes = {row: looks_like(label, kind) for row, label in doubts["looks_like"].items()}
    notes |= {row: f"was {outcome_text(was)}" for row, was in own.items()}
    frame.insert(2, free_name("note", frame), [notes.get(row, "") for row in frame.index])
    chosen = _selectable(frame, "rows")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Pick selected",
            on_click=session.attempt,
            args=(study.pick, chosen),
            disabled=not chosen,
        )
        if st.button("Explain or relabel", disabled=len(chosen) != 1):
            st.session_state["case"] = chosen[0]
        cut = f"; the first {MOST_LINES:,} are listed" if len(rows) > MOST_LINES else ""
        st.caption(f"{count(len(rows), 'training row')}{cut}.")
    return chosen or (rows.tolist() if filtered and len(rows) <= MOST_MARKED else [])


def _filter() -> tuple[np.ndarray, bool]:
    study = session.study()
    data, features = study.inputs.data, study.inputs.data.preprocessor
    doubts = study.advice.assessment.found.get("mislabelled", pd.DataFrame())
    doubted = "Look mislabelled" if data.table.outcome == "class" else "Doubtful outcomes"
    groups = {"all": "All", "none": "Unlabelled", "doubts": f"{doubted} ({len(doubts):,})"}
    groups |= {"corrected": "Relabelled"}
    groups |= {str(code): str(name) for code, name in enumerate(data.code_names)}
    numeric, between = [name for name in features.columns if name not in features.text_columns], {}
    with st.container(horizontal=True):
        text = widgets.text_input("Id or text", widgets.remembered("find", ""))
        group = widgets.selectbox("Rows", groups, widgets.remembered("group", "all", groups))
        outcome = outcome_boxes.outcome_limits()
        limited = {"": "Any"} | {name: name for name in numeric}
        feature = widgets.selectbox("Feature", limited, widgets.remembered("by", "", limited))
        if feature:
            between[feature] = outcome_boxes.number_limits(feature, "From", "To")
    rows = study.find(text, between=between, outcome=outcome)
    if group.isdecimal() or group == "none":
        rows = rows[data.codes[rows] == (-1 if group == "none" else int(group))]
    if group in ("doubts", "corrected"):
        rows = rows[np.isin(rows, doubts.index if group == "doubts" else list(study.corrections))]
    return rows, len(rows) < len(study.split.train)


def _selectable(frame: pd.DataFrame, key: str) -> list[int]:
    # A selection is a list of positions, so it is dropped whenever the lines change.
    version = hash((session.study().inputs.data.source.fingerprint, *frame.index))
    event = st.dataframe(
        frame, hide_index=True, height=280, key=f"{key}-{version}", on_select="rerun"
    )
    return frame.index[event.selection.rows].tolist()


def _change(change: float) -> str:
    return "" if pd.isna(change) else f"{change:+.4f}"


def ideal_case() -> list[int]:
    """A form for a new ideal case, or for one in the set. Returns the id of the one edited."""
    study = session.study()
    data, references = study.inputs.data, study.references
    own = references.own_points
    titles = {0: "A new case"} | dict(
        zip(own, reference_files.names_of(data, references, own), strict=True)
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        point = widgets.selectbox("Case", titles, widgets.remembered("ideal", 0, titles))
        label = outcome_boxes.ideal_outcome(point)
        submit = st.container(width="content")
    try:
        start = references.points.loc[[point]] if point else data.class_mean(label)
    except ValueError as error:  # a typed number can be too large
        st.error(plain(error))
        return []
    values = data.preprocessor.typeable(start)
    case = forms.typed_case(data.preprocessor, values, f"ideal-{hash(repr(values))}")
    if submit.button("Save the change" if point else "Add it to the set", type="primary"):
        if point:
            session.attempt(study.change_case, point, case, label=label)
        else:
            session.attempt(study.add_case, case, label)
        st.rerun()
    try:
        warn(data.preprocessor.far_values(case))
    except ValueError as error:
        st.error(plain(error))
    mean = "class" if data.table.outcome == "class" else "rows with a similar outcome"
    st.caption(
        f"An ideal case is one that you make up. The boxes start from the mean of the {mean}. "
        "You can also use **Place** above the plot, and drag its star."
    )
    return [point] if point else []


def inspected() -> None:
    """The case that the user asked about, if any, in a dialog that stays until it is closed."""
    row = st.session_state.get("case")
    if row is not None and row in session.study().split.train:
        title = plain(session.study().table.case_names[row])
        st.dialog(title, width="large", on_dismiss=lambda: st.session_state.update(case=None))(
            _case
        )(row)


def _case(row: int) -> None:
    study = session.study()
    data, classes = study.inputs.data, study.table.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome_boxes.correct_outcome(row)
        picked = row in study.references.rows
        st.button(
            "Unpick it" if picked else "Pick it",
            on_click=session.attempt,
            args=(study.unpick if picked else study.pick, [row]),
            disabled=not (picked or study.pickable([row])[0]),
        )
    session.show_news()
    if obstacle := study.inputs.missing_references() or study.preview.obstacle:
        st.info(f"This case cannot be explained yet. {plain(obstacle)}")
        st.dataframe(reference_files.case_table(data, [row]), hide_index=True)
        return
    try:
        with st.spinner("Fitting…"), quick_turn():
            why = study.advice.explain(row)
    except ValueError as error:  # the queue may be full
        st.info(plain(error))
        return
    explaining.show(why, classes, "case")
