"""The Train page's offer of a smaller reference set, and the way back from it."""

import streamlit as st

from simlab.background.estimates import training_notice
from simlab.phrases import duration
from simlab.ui import session
from simlab.ui.text import plain, warn


def show() -> None:
    study = session.study()
    if offer := study.smaller_set():
        label = "Use the smaller set"
        if offer.learner != study.inputs.training.learner:
            label = "Use XCoSiL with the smaller set"
        with st.container(gap="xsmall", key="smaller-set"):
            warn([training_notice(study.inputs)])
            # Not a callback, under which no spinner could show while the set is being made.
            if st.button(label, icon=":material/speed:"):
                with st.spinner("Making the smaller set…"):
                    session.attempt(study.use_smaller_set)
                st.rerun()
    elif study.can_undo_smaller_set:
        inputs = study.inputs
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key="smaller-set-in-use"
        ):
            st.markdown(
                plain(
                    f"{inputs.training.spec.title} now uses the smaller set: "
                    f"{inputs.references_title}. A run takes roughly "
                    f"{duration(study.estimate_seconds())} on one CPU core."
                )
            )
            st.button("Undo", on_click=_undo, icon=":material/undo:")


def _undo() -> None:
    study = session.study()
    if study.can_undo_smaller_set:  # a second click, or another tab's, must not undo a pick
        study.undo()
