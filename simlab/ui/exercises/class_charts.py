"""The class's picks on one projection, and its scores side by side."""

import pandas as pd
import streamlit as st

from simlab.datasets.scores import Score
from simlab.exercises.marking import BASELINES
from simlab.exercises.records import Student
from simlab.reports.class_figures import Picks, class_picks_figure, class_scores_figure
from simlab.reports.projection_views import PROJECTIONS, study_view
from simlab.study.study import Study
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart
from simlab.ui.text import plain

KINDS = ("pca", "lda", "tsne")


def scores(table: pd.DataFrame, score: Score) -> None:
    scored = table.dropna(subset="test")
    if scored.empty:
        st.info("No hand-in has a test score yet.")
        return
    chart("class-scores", class_scores_figure(scored, list(BASELINES.values()), score), len(scored))
    st.caption(
        "The best comes first. Each line is the 95% interval of a score: with other test rows, "
        "students whose lines overlap could well change places."
    )


def picks(study: Study, students: list[Student], names_hidden: bool) -> None:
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
    picked = [
        Picks(student.title(names_hidden), student.hand_in.rows, student.hand_in.ideal_cases)
        for student in students
        if student.hand_in
    ]
    chart("class-picks", class_picks_figure(view, picked), view.key)
    st.caption(
        "A ring marks a row in someone's reference set. If several students picked it, it is "
        "larger and shows how many. Stars are ideal cases. Point at either to see whose it is. No "
        "test row is drawn."
    )
