"""Where the answers and the weights go next: into training, or straight into a search."""

import streamlit as st

from simlab.reports.judging import training_sentence
from simlab.ui import session, steps
from simlab.ui.text import plain


def next_page() -> str:
    return "train" if session.study().table.has_outcome else "similar"


def explain() -> None:
    study = session.study()
    if study.table.has_outcome:
        st.markdown(plain(training_sentence(study.inputs)))
        steps.link("train", "Train")
    else:
        st.markdown(
            "This table has no outcome, so your judgements and column weights alone make its "
            "metric. It is ready to search with, and needs no training."
        )
        steps.link("similar", "Find similar cases")
