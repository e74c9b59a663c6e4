"""Step 5: how fast the metric settles, and whether the folds agree on it."""

import pandas as pd
import streamlit as st

from simlab.analysis.convergence import FORMULAS, MIN_STEPS
from simlab.analysis.matrices import Consistency
from simlab.background.run import Run
from simlab.reports.plots.matrices import cosine_figure
from simlab.reports.run_convergence import (
    FIRST_STEP,
    Convergence,
    agreement_panel,
    last_common_epoch,
)
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart, show_panels
from simlab.ui.results import runs
from simlab.ui.text import plain, warn

steps.begin(
    "convergence",
    "A **step** is how far the learned matrix, curves or network move in one epoch; training "
    "converges if the steps shrink. Five families of curves are fitted to them, and the lowest "
    "**BIC** wins.",
)


def families() -> None:
    st.subheader("The families, slowest first", anchor=False)
    st.dataframe(
        pd.DataFrame({"family": list(FORMULAS), "step at epoch j": list(FORMULAS.values())}),
        hide_index=True,
    )


def speed(run: Run, last_epoch: int) -> None:
    name = f"range-{session.kept().key}-{run.number}-{last_epoch}"
    first, last = widgets.slider(
        "Epochs to fit", FIRST_STEP, last_epoch, widgets.remembered(name, (FIRST_STEP, last_epoch))
    )
    if last - first + 1 < MIN_STEPS:
        st.info(f"Choose {MIN_STEPS} epochs or more.")
        return
    convergence = Convergence.of(run, first, last)
    with st.container():
        warn(convergence.cautions)
        st.subheader(convergence.verdict, anchor=False)
        st.caption(plain(convergence.about))
    chart("convergence", convergence.figure, run.number)
    st.dataframe(convergence.table(), hide_index=True)
    st.caption(
        "BIC rewards a close fit and charges for each parameter; R² is the share of the "
        "variation explained. The polynomial family has no amplitude, so the winner can change "
        "with the size of the steps."
    )


def train_again(run: Run) -> None:
    if not runs.active() and (again := session.attempt(session.study().train_again, run, folds=10)):
        st.session_state["run"] = again.number


def agreement(run: Run) -> None:
    st.header("Do the folds agree?", anchor=False)
    if run.refit_of:
        st.markdown(f"A refit has one model. To compare folds, choose run {run.refit_of} above.")
        return
    if len(run.models) < 2 or run.evaluation is None:
        st.markdown("Cross-validation learns a metric in each fold, and these can be compared.")
        st.button(
            "Train again with 10 folds",
            help="On this run's own table, picks and settings. Your current ones stay as they are.",
            disabled=bool(runs.active()),
            on_click=train_again,
            args=(run,),
        )
        return
    try:
        if run.inputs.training.spec.learns_matrix:
            matrix_cosines(run, run.evaluation.consistency())
        else:
            show_panels([agreement_panel(run)], run.number)
    except ValueError as error:
        st.info(plain(str(error)))


def matrix_cosines(run: Run, cosines: Consistency) -> None:
    left, right = st.columns([1, 1.4], gap="large")
    with left:
        grid = st.grid(2, border=True, min_column_width=150)
        grid.metric("Cosine of L, between folds", f"{cosines.mean_L:.4f}")
        grid.metric("Cosine of L to the identity", f"{cosines.identity_L:.4f}")
        grid.metric("Cosine of M, between folds", f"{cosines.mean_M:.4f}")
        grid.metric("Cosine of M to the identity", f"{cosines.identity_M:.4f}")
        st.caption(
            "A cosine of 1 means the same matrix, up to scale. Folds that learned nothing would "
            "agree too, so agreement means something only above the cosine to the identity. M is "
            "the fairer test, since rotating L does not change the metric. The heatmap shows L, "
            "as the paper does."
        )
    with right:
        chart("fold-cosines", cosine_figure(cosines.pairwise_L), run.number)


run, _ = runs.require(families, folds=False)
if last_epoch := last_common_epoch(run):
    speed(run, last_epoch)
elif run.epochs:
    st.info(f"A fit needs a run of {FIRST_STEP + MIN_STEPS - 1} epochs or more.")
else:
    st.info(f"{run.inputs.training.spec.title} fits in one step, so there are no steps to fit.")
if run.inputs.training.spec.learns_metric:
    agreement(run)
