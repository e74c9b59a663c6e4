"""One scored hand-in, as the teacher reads it, and its author once the test rows are revealed."""

from functools import partial

import streamlit as st

from simlab.exercises.exercise import Exercise
from simlab.exercises.records import HandIn
from simlab.inputs.reference_files import to_frame
from simlab.reports import run_summaries, verdicts
from simlab.reports.html_report import report
from simlab.reports.projection_views import study_view
from simlab.reports.run_panels import panels
from simlab.reports.score_panels import score_panels
from simlab.study.study import Study
from simlab.ui.common.charts import chart, show_panels
from simlab.ui.results import card, runs
from simlab.ui.text import plain, warn


def show(exercise: Exercise, hand_in: HandIn, file_name: str) -> None:
    study = _copy_of(exercise, hand_in)
    if not study.runs or study.runs[-1].evaluation is None:
        st.error("The run of this hand-in is damaged on the server's disk, so it cannot be shown.")
        return
    run, view = study.runs[-1], hand_in.time
    card.headline(run)
    warn(verdicts.verdicts(run))
    runs.learner_notices(run)

    st.subheader("The reference set", anchor=False)
    learner = run.inputs.training.title
    if run.inputs.training.uses_references:
        st.caption(plain(f"{learner} · {run.inputs.references_title}"))
    else:
        st.caption(plain(f"{learner} does not use the reference set."))
    chart("handed-in-picks", study_view(study).figure(study.references), view)
    if len(study.references):
        st.dataframe(to_frame(study.inputs.data, study.references, readable=True), hide_index=True)
    if run.epochs:
        st.subheader("Training", anchor=False)
        chart("curves", run_summaries.run_curves(run), view)
    show_panels([*score_panels(run), *panels(run)], view)

    with st.container(horizontal=True):
        with st.popover("Settings"):
            settings = run_summaries.settings_table(run)
            st.dataframe(settings, hide_index=True, width=520, height="content")
        download = partial(st.download_button, on_click="ignore", icon=":material/download:")
        download("Download it as a study", study.to_bytes, f"{file_name}.simlab")
        download("Download its report", partial(report, study), f"{file_name}.html", "text/html")


def _copy_of(exercise: Exercise, hand_in: HandIn) -> Study:
    """The copy is kept while the same hand-in is shown, since making one reads the whole table."""
    if st.session_state.get("hand-in", [None])[0] != hand_in.study:
        st.session_state["hand-in"] = hand_in.study, exercise.open_hand_in(hand_in)
    return st.session_state["hand-in"][1]
