"""Teach the metric by answering which of two cases is more like a third."""

import streamlit as st

from simlab.datasets.guidance import HEAVIEST
from simlab.reports.judging import running_panel
from simlab.ui import recent, session, steps
from simlab.ui.common import charts, widgets
from simlab.ui.judging import effect, progress, question, review, uses

LINES_IN_VIEW = 14  # a table with more columns scrolls, and gets all the height that there is

steps.begin(
    "judge",
    "Say which of two cases is more like a third. Each such **judgement** updates the metric, and "
    "the next question is the one that would teach it most.",
    news=False,  # shown inside the fragment, where the changes happen
    following=uses.next_page(),
)


def ask() -> tuple[tuple[int, ...], bool]:
    """The question under its options. Returns its rows, and whether outcomes are shown."""
    table, outcomes = session.study().table, False
    with st.container(horizontal=True, vertical_alignment="center", key="question-options"):
        st.markdown("**Which is more like A?**", width="stretch")
        differences_first = widgets.toggle(
            "Differences first", widgets.remembered("differences-first", False)
        )
        if table.has_outcome:
            outcomes = widgets.toggle(
                "Show outcomes",
                widgets.remembered("show-outcomes", False),
                help="Outcomes are hidden so that they do not sway your judgement. Training "
                "already knows them.",
            )
    with st.container(key="long-question" if len(table.column_names) > LINES_IN_VIEW else None):
        return question.ask(outcomes=outcomes, differences_first=differences_first), outcomes


def look_back(outcomes: bool) -> None:
    study = session.study()
    listed, scored = st.tabs(
        ["Your judgements", "Running score"], key="look-back", on_change="rerun"
    )
    if listed.open:
        with listed:
            review.answers(outcomes)
    elif study.running_score().count:
        panel = running_panel(study.inputs)
        with scored:
            charts.chart(panel.name, panel.content)
            st.caption(panel.about)
    else:
        scored.caption(study.running_score().sentence)


def put_to_use() -> None:
    study = session.study()
    st.subheader("Using your judgements", anchor=False)
    uses.explain()
    if study.table.has_outcome:
        widgets.number_input(
            "Weight of the judgements",
            0.0,
            HEAVIEST,
            widgets.bound(
                "judgement-weight", study.judging.judgement_weight, study.set_judgement_weight
            ),
            step=0.5,
            format="%g",
            help="How much your judgements count beside the outcome. At 0, training ignores them.",
        )
    effect.show("answers", on_request=True)
    review.files()


@st.fragment
def teach() -> None:
    question.take_press()
    with st.container(key="news"):
        session.show_news()
    with st.container(key="workbench"):
        asked, space, weights = st.columns([2.2, 1, 1.1], gap="medium")
    with asked, st.container(gap="xsmall"):
        rows, outcomes = ask()  # before all that is slower to draw
    with space, st.container(gap="xsmall"):
        progress.plane(rows, outcomes)
        progress.running_score()
    with weights, st.container(gap="xsmall"):
        progress.weights()
        steps.link("weights", "Set weights directly")
    with st.container(key="looking-back"):
        past, future = st.columns([2.9, 1], gap="medium")
    with past:
        look_back(outcomes)
    with future:
        put_to_use()
        recent.remember("remember-answers")


with st.container(key="judging"):
    teach()
