"""A student's page: read the exercise, and hand in."""

import streamlit as st

from simlab.ui import session, steps
from simlab.ui.exercises import student

exercise = session.exercise()
steps.begin(
    "exercise",
    "This is your own copy. Your teacher sees only what you hand in." if exercise else "",
)
if exercise:
    student.show(exercise)
else:
    st.info("To take part in an exercise, open the exercise link that your teacher gives you.")
    steps.link("classroom", "Or run an exercise of your own")
