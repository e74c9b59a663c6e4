"""Stopping a page that has nothing to work on, with a word on where to go."""

import streamlit as st

from simlab.phrases import name_all
from simlab.ui import session, steps
from simlab.ui.text import plain


def needs_outcome(purpose: str, *, stop: bool = True) -> bool:
    """If the table has no outcome, say that ``purpose``, such as "Training", needs one, and stop.

    Without ``stop``, it returns whether the outcome is lacking.
    """
    study = session.study()
    table = study.table
    if table.has_outcome:
        return False
    choose = "Choose a column to predict" if study.upload_in_use else "Choose another table"
    lack = "has none"
    if table.classes:
        lack = f"has only one label so far, {plain(name_all(table.classes))}"
    st.info(
        f"**{purpose} needs an outcome to predict, and this table {lack}.** {choose}, or label "
        "some rows until two labels differ. With no outcome, you can still teach a metric by "
        "answering questions, and find similar cases.",
        icon=":material/info:",
    )
    with st.container(horizontal=True):
        steps.link("data", choose)
        steps.link("label", "Label rows")
        steps.link("judge", "Answer questions")
        steps.link("similar", "Find similar cases")
    if stop:
        st.stop()
    return True
