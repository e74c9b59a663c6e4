"""Step 2: pick or generate the reference cases, and see what each change is worth."""

import streamlit as st

from simlab.advice.notes import aims_note, ignored_note, two_class_note
from simlab.phrases import count
from simlab.ui import recent, session, steps
from simlab.ui.common import charts
from simlab.ui.common.needs import needs_outcome
from simlab.ui.references import coverage, offers, picking, scoring, single_cases
from simlab.ui.text import class_chips, plain, warn

# Each draws a tab, and may return the ids of cases to mark on the plots.
TABS = {
    "Reference cases": single_cases.reference_cases,
    "Suggest and prune": offers.offers,
    "Find rows": single_cases.training_rows,
    "Ideal case": single_cases.ideal_case,
    "History": offers.history,
}

has_classes = session.study().table.outcome in ("class", "none")
wanted = "of each class" if has_classes else "from the lowest outcome to the highest"
steps.begin(
    "references",
    "**Reference cases** are the examples that every other case is compared with. Click a few "
    f"typical cases {wanted}, and watch the score.",
    news=False,  # shown inside the fragment, where the changes happen
)


def standing() -> None:
    study = session.study()
    session.show_news()
    missing = study.inputs.missing_references()
    warn([missing])
    if ignored := ignored_note(study.inputs.training):
        st.info(plain(ignored), icon=":material/info:")
    elif not len(study.references):
        made = "a Gaussian set" if has_classes else "a set of typical rows (medoids)"
        st.caption(f"If you pick no case, training generates {made}.")
    elif not missing:
        steps.link("train", "Train with these cases")
    warn(study.inputs.data.far_ideal_cases(study.references))
    scoring.flags()
    if aims := aims_note(study.inputs):
        st.caption(aims)


@st.fragment
def pick() -> None:
    charts.take_picks()
    study = session.study()
    size = len(study.references)
    plot, panel = st.columns([2.3, 1], gap="large")
    with panel:
        st.subheader(count(size, "reference case"), anchor=False)
        scoring.score()  # before all that is slower to draw
        busy = study.preview.busy
        with st.container(horizontal=True, gap="xsmall"):
            st.button(
                "Undo", on_click=study.undo, disabled=not study.can_undo, icon=":material/undo:"
            )
            st.button("Clear", on_click=study.clear, disabled=not size)
            picking.files()
        with st.container():
            standing()
        with st.container(key="later-making"):
            learned = st.container(key="learned")
            if study.table.outcome == "class":
                class_chips(study.inputs.reference_counts())
            picking.generator()
            recent.remember("remember-picks")
    with plot:
        view, about = picking.choose_view()
        figure, highlighted = st.container(), []
        tabs = st.container(key="later-tables").tabs(list(TABS), key="tables", on_change="rerun")
        for tab, draw in zip(tabs, TABS.values(), strict=True):
            if tab.open:
                with tab:
                    highlighted = draw() or []
    with figure:
        charts.picker(view, highlighted, busy or study.preview.busy)
        if study.table.outcome != "class":
            coverage.strip()
        st.caption(
            f"{about} Picked rows have a ring, flagged rows a red outline, and suggested rows a "
            "violet one. A filled star is an ideal case or a generated point: click to remove it."
        )
        if note := two_class_note(study.advice.assessment):
            st.info(note, icon=":material/info:")
    with learned:
        scoring.learned_view(highlighted)
    single_cases.inspected()


if not session.study().table.has_outcome:
    session.show_news()
    needs_outcome("A reference set")
with st.container(key="picking"):
    pick()
