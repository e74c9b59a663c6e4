"""Step 2: pick or generate the reference cases."""

import streamlit as st

from simlab.phrases import count
from simlab.ui import charts, picking, recent, session, steps
from simlab.ui.text import class_chips, warn

steps.begin(
    "references",
    "**Reference cases** are the examples that every other case is compared with. Click a few "
    "typical cases of each class.",
    news=False,  # shown inside the fragment, where the changes happen
)


@st.fragment
def pick() -> None:
    charts.take_picks()
    study = session.study()
    references = study.references
    plot, panel = st.columns([2.6, 1], gap="large")
    with plot:
        view, about = picking.choose_view()
    with panel:
        size = len(references)
        st.subheader(count(size, "reference case"), anchor=False)
        class_chips(study.inputs.reference_counts())
        with st.container():
            session.show_news()
            if not size:
                st.caption("With none picked, training generates the paper's Gaussian set.")
            elif missing := study.inputs.missing_references():
                warn([missing])
            else:
                steps.link("train", "Train with these cases")
        with st.container(horizontal=True, gap="xsmall"):
            st.button(
                "Undo", on_click=study.undo, disabled=not study.can_undo, icon=":material/undo:"
            )
            st.button("Clear", on_click=study.clear, disabled=not size)
            picking.files()
        picking.generator()
        recent.remember("remember-picks")
    highlighted = picking.linked_tables(view)
    with plot:
        charts.picker(view, highlighted)
        st.caption(
            f"{about} Rings mark picked rows. Stars are generated points: click one to remove it."
        )


with st.container(key="picking"):
    pick()
