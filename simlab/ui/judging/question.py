"""The question on screen, and the presses that answer it.

The shortcut of `st.button` would not do: it cannot tell a second press from an answer to the next
question, which may appear between the two.
"""

from html import escape
from typing import Any

import streamlit as st

from simlab.reports.judging import prediction_sentence
from simlab.reports.judging_cases import CaseTable
from simlab.reports.plots.judging_figures import abridged
from simlab.reports.plots.scripts import asset
from simlab.study.study import Study
from simlab.ui import session
from simlab.ui.common.charts import component
from simlab.ui.navigation import ASSETS

FIRST_STATUS = (
    "Press a button, or the key shown on it. If neither case is clearly closer, press “Can't tell”."
)
NAME_LENGTH = 14
_JS = asset("chart.js") + (ASSETS / "question.js").read_text("utf-8")


def case_table() -> CaseTable:
    """The session's layout of the present table's cases."""
    data, known = session.study().inputs.data, st.session_state.get("case-table")
    if known is None or known.data is not data:
        known = st.session_state["case-table"] = CaseTable(data)
    return known


def take_press() -> None:
    """Apply the latest press, if it is new. Call it before drawing anything that it changes."""
    session.store().refresh(session.kept())
    if session.kept().deleted:
        st.rerun()
    press = st.session_state.get("question", {}).get("press")
    taken = st.session_state.setdefault("taken-press", {})
    if press and press["id"] != taken.get("id"):
        taken["id"] = press["id"]
        if session.attempt(apply_press, session.study(), press) is False:
            st.toast("The study had changed since that question was shown, so nothing was counted.")


def apply_press(study: Study, press: dict[str, Any]) -> bool:
    """Answer or undo, unless the press was made on a screen that is out of date."""
    question, _ = _open_question(study)
    if press["stamp"] != stamp(study, question):
        return False
    if press["action"] == "undo":
        study.undo_answer()
    elif press["action"] == "unsure":
        study.cannot_tell(*question)
    else:
        case, left, right = question
        nearer, farther = (left, right) if press["action"] == "left" else (right, left)
        study.judge(case, nearer, farther)
    return True


def stamp(study: Study, question: tuple[int, ...]) -> str:
    """It differs between any two screens on which a press would mean different things."""
    answers = study.judging.answers
    last = answers[-1].key if answers else None
    return repr((study.inputs.data.source.fingerprint, question, len(answers), last))


def ask(*, outcomes: bool, differences_first: bool) -> tuple[int, ...]:
    """Draw the open question, and return its rows. There are none if no question is left."""
    study = session.study()
    question, obstacle = _open_question(study)
    cases = f"<p>{escape(obstacle)}</p>"
    if question:
        cases = case_table().html(question, outcomes=outcomes, differences_first=differences_first)
    data = {
        "cases": cases,
        "open": bool(question),
        "reordered": differences_first,
        "stamp": stamp(study, question),
        "answers": len(study.judging.answers),
        "status": _status(study),
        "taken": st.session_state["taken-press"].get("id", ""),
    }
    component("question", _JS)(key="question", data=data, on_press_change=lambda: None)
    return question


def _open_question(study: Study) -> tuple[tuple[int, ...], str]:
    """The question's rows, or why there is none."""
    try:
        return tuple(int(row) for row in study.question()), ""
    except ValueError as error:
        return (), str(error)


def _status(study: Study) -> str:
    if not (answers := study.judging.answers):
        return FIRST_STATUS
    names = study.table.case_names
    said = answers[-1].sentence(
        {row: abridged(names[row], NAME_LENGTH) for row in answers[-1].rows}
    )
    return f"Judgement {len(answers):,}: {said}. {prediction_sentence(answers[-1])}"
