"""The class's picks on one projection, and its scores side by side."""

import pandas as pd
import streamlit as st

from simlab.exercises.marking import BASELINES
from simlab.exercises.records import Student
from simlab.reports.class_figures import Picks, class_picks_figure, class_scores_figure
from simlab.reports.projection_views import PROJECTIONS, study_view
from simlab.study.study import Study
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart
from simlab.ui.text import plain

KINDS = ("pca", "lda", "tsne")


def show(study: Study, students: list[Student], table: pd.DataFrame, names_hidden: bool) -> None:
    picks, scores = st.columns([1.4, 1], gap="large")
    with picks:
        _picks(study, students, names_hidden)
    if len(scored := table.dropna(subset="test")):
        with scores:
            st.subheader("The test scores", anchor=False)
            figure = class_scores_figure(scored, list(BASELINES.values()), study.inputs.headline)
            chart("class-scores", figure, len(scored))
            st.caption(
                "The best comes first. Each line is the 95% interval of a score: with other test "
                "rows, students whose lines overlap could well change places."
            )


def _picks(study: Study, students: list[Student], names_hidden: bool) -> None:
    st.subheader("What the class picked", anchor=False)
    kind = widgets.segmented_control(
        "Projection",
        {kind: PROJECTIONS[kind] for kind in KINDS},
        widgets.remembered("class-projection", "pca"),
        label_visibility="collapsed",
    )
    try:
        view = study_view(study, kind)
    except ValueError as error:
        st.markdown(f":orange[{plain(error)}] This is PCA.")
        view = study_view(study)
    picks = [
        Picks(student.title(names_hidden), student.hand_in.rows, student.hand_in.ideal_cases)
        for student in students
        if student.hand_in
    ]
    chart("class-picks", class_picks_figure(view, picks), view.key)
    st.caption(
        "A ring marks a row in someone's reference set. It grows with the number of students, "
        "which is written beside it from two on. Stars are ideal cases. Point at one to see whose "
        "it is. No test row is drawn."
    )
