"""Step 4: read what was learned."""

import streamlit as st

from simlab.plots.matrices import MOST_FEATURES, confusion_figure, matrix_figure, weights_figure
from simlab.study import summaries
from simlab.study.run import Run
from simlab.study.views import run_projection, study_view
from simlab.ui import runs, session, steps
from simlab.ui.charts import chart

steps.begin(
    "results",
    "The learned **metric** is a matrix L that stretches and turns the features. It is compared "
    "with the plain **Euclidean** distance on rows that it never saw.",
)
study = session.study()


def before_learning() -> None:
    st.subheader("Before learning", anchor=False)
    chart("before", study_view(study).figure(study.references, 420))


@st.fragment
def metric(run: Run, fold: int) -> None:
    model = run.models[fold]
    matrices, kept = model.history_.matrices, model.learner_.best_epoch_
    matrices = dict(sorted({**matrices, kept: model.matrix()}.items()))
    names, final, epoch = model.preprocessor_.names, model.matrix(), kept
    if len(matrices) > 1:
        epoch = st.container(key="epoch").select_slider(
            "Epoch: slide back to see the metric take shape",
            list(matrices),
            kept,
            key=f"epoch-{run.number}-{fold}-{run.epoch}",
        )
    L, view = matrices[epoch], (run.number, fold, epoch)
    if len(names) > MOST_FEATURES:
        st.caption(f"The {MOST_FEATURES} heaviest of {len(names):,} features are shown.")

    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("L", anchor=False)
        st.caption("How much each scaled feature adds to each axis of the learned space.")
        chart("matrix-L", matrix_figure(L, names, final, squared=False), view)
    with right:
        st.subheader("M = LLᵀ", anchor=False)
        st.caption("The diagonal weighs each feature; the rest, pairs that change together.")
        chart("matrix-M", matrix_figure(L, names, final, squared=True), view)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Before", anchor=False)
        st.caption("The training rows under the Euclidean distance, by PCA.")
        chart("before", run_projection(run, fold, None), view[:2])
    with right:
        st.subheader(f"After epoch {epoch}", anchor=False)
        st.caption("The same rows under the learned metric.")
        chart("after", run_projection(run, fold, L), view)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Feature weights", anchor=False)
        st.caption("How far a step in each scaled feature moves a case, relative to the average.")
        chart("feature-weights", weights_figure(L, names), view)
    if run.evaluation:
        with right:
            st.subheader("Confusion matrix", anchor=False)
            st.caption(
                "The test rows"
                + " of all folds" * (len(run.models) > 1)
                + ", under the final metric. The diagonal is right."
            )
            chart("confusion-matrix", confusion_figure(run.evaluation.confusion()), run.number)


run, fold = runs.require(before_learning)
runs.accuracies(run)
metric(run, fold)

st.subheader("All runs", anchor=False)
st.dataframe(summaries.runs_table(study), hide_index=True)
with st.container(horizontal=True):
    with st.popover(f"Settings of run {run.number}"):
        st.dataframe(summaries.settings_table(run), hide_index=True, width=520, height="content")
    with st.popover(f"Delete run {run.number}"):
        st.button(
            "Delete it for good",
            on_click=study.delete_run,
            args=(run,),
            type="primary",
            key=f"delete-{run.number}",
        )
