"""Opening an exercise link."""

import streamlit as st

from simlab.ui import session


def join(key: str) -> None:
    """Give the visitor a copy of the exercise, unless this tab already has theirs."""
    classroom = session.classroom()
    exercise = classroom.find(key.strip().lower())
    if exercise is None:
        session.tell(
            "There is no exercise at this link. Check it against your teacher's, or ask whether "
            "the exercise has been deleted."
        )
        return
    current = st.session_state.get("kept")
    if current is None or current.deleted or classroom.of_study(current.key) is not exercise:
        current = session.attempt(classroom.join, exercise)
    if current:
        session.switch_to(current)
        del st.query_params["join"]
