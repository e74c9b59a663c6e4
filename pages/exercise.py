"""A student's page: get a copy of the exercise, read it, and hand in."""

import streamlit as st

from simlab.ui import recent, session, steps
from simlab.ui.exercises import joining, student

if (key := st.query_params.get("join")) is not None:
    joining.show(key)
elif exercise := session.exercise():
    steps.begin("exercise", "This is your own copy. Your teacher sees only what you hand in.")
    student.show(exercise)
else:
    steps.begin("exercise", "")
    st.info("To take part in an exercise, open the exercise link that your teacher gives you.")
    recent.show(10, "Your earlier exercises:", page="exercise")
    steps.link("classroom", "Or run an exercise of your own")
