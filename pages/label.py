"""Label the rows most worth labelling, one after another."""

import streamlit as st

from simlab.ui import recent, session, steps
from simlab.ui.labelling import card, review

steps.begin(
    "label",
    "A **label** is a row's known outcome. When there are few, it matters which rows you label. "
    "This page shows the row whose label would say most about the others, given your labels so "
    "far.",
    news=False,  # shown inside the fragment, where the changes happen
)


def nothing_to_label() -> None:
    st.info(
        "**There is nothing to label: every training row already has its outcome.** This page is "
        "for a table whose outcome column has gaps, or that has no outcome. To correct a label, "
        "find its row on the Reference set page.",
        icon=":material/info:",
    )
    with st.container(horizontal=True):
        steps.link("train", "Train")
        steps.link("data", "Open another table")
        steps.link("references", "Correct a label")


@st.fragment
def label() -> None:
    desk = card.desk()
    study = desk.study
    is_complete = study.inputs.data.known[study.split.train].all()
    if is_complete and not study.given_labels:
        session.show_news()
        nothing_to_label()
        return
    row, panel = st.columns([2.3, 1], gap="large")
    with row:
        card.show(desk)
    with panel:
        session.show_news()
        if is_complete:
            st.success("Every training row now has a label.")
        card.choose_kind()
        review.progress(desk)
        if not is_complete:
            review.batch(desk)
        recent.remember("remember-labels")
    review.given(desk)


with st.container(key="labelling"):
    label()
