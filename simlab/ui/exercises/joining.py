"""Opening an exercise link."""

import streamlit as st

from simlab.ui import navigation, recent, session, steps
from simlab.ui.text import plain


def show(key: str) -> None:
    """Give the visitor a copy. If their browser has one already, offer that one first."""
    classroom = session.classroom()
    exercise = classroom.find(key.strip().lower())
    steps.begin("exercise", "")
    if exercise is None:
        st.error(
            "There is no exercise at this link. Check it against your teacher's, or ask whether "
            "the exercise has been deleted."
        )
        st.page_link(navigation.page("data"), label="Use simlab without an exercise")
        return
    st.header(plain(exercise.brief.title), anchor=False)
    earlier = recent.copies_of(exercise, "This browser has opened the exercise before. Go on with:")
    if st.button("Start a new copy", icon=":material/add:") or earlier == 0:
        # A rerun can cut this short at any use of Streamlit, and must not make a second copy.
        made = st.session_state.setdefault("joining", {})
        if exercise.key not in made:
            made[exercise.key] = classroom.join(exercise)
        session.switch_to(made[exercise.key])
        st.query_params.from_dict({"study": made.pop(exercise.key).key})
        st.rerun()
