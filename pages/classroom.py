"""A teacher's page: set a study as an exercise, and follow the hand-ins."""

import streamlit as st

from simlab.ui import recent, session, steps
from simlab.ui.exercises import setting, teacher

key = st.query_params.get("teacher")
if key is None:
    steps.begin(
        "classroom",
        "Set your study as an **exercise**. Each student who opens its link gets a private copy, "
        "and you see their **hand-ins** as they arrive.",
    )
    recent.show(10, "Your exercises:", page="classroom")
    setting.form()
elif exercise := session.classroom().of_teacher(key):
    st.session_state["teacher"] = key  # so that the menu and the Back button return here
    teacher.show(exercise)
else:
    st.session_state.pop("teacher", None)
    steps.begin("classroom", "")
    st.error("There is no exercise at this link: it is mistyped, or the exercise was deleted.")
