"""Step 5: how fast the metric settles, and whether the folds agree on it."""

import pandas as pd
import streamlit as st

from simlab.analysis.convergence import FIRST_STEP, FORMULAS, MIN_STEPS
from simlab.analysis.matrices import Consistency
from simlab.background.run import Run
from simlab.reports.plots.matrices import cosine_figure
from simlab.reports.run_convergence import (
    Convergence,
    agreement_panel,
    last_common_epoch,
    usual_epochs,
)
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart, show_panels
from simlab.ui.results import runs
from simlab.ui.text import plain, warn

steps.begin(
    "convergence",
    "A **step** is how much the metric changes in one epoch. Training **converges** if the steps "
    "shrink. To say how fast they shrink, five **families** of curves are fitted to them.",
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
        "Epochs to fit", FIRST_STEP, last_epoch, widgets.remembered(name, usual_epochs(run))
    )
    if last - first + 1 < MIN_STEPS:
        st.info(f"Choose {MIN_STEPS} epochs or more.")
        return
    convergence = Convergence.of(run, first, last)
    with st.container():
        st.subheader(convergence.verdict, anchor=False)
        st.caption(convergence.span)
        warn(convergence.cautions)
    chart("convergence", convergence.figure, run.number)
    st.caption(plain(convergence.about))
    st.dataframe(convergence.table(), hide_index=True)
    st.caption(
        "The family with the lowest BIC (Bayesian information criterion) is the best fit. BIC "
        "falls as a curve comes closer to the steps, and rises with its number of parameters. R² "
        "is the share of the steps' variation that the curve explains. The polynomial curve "
        "cannot be scaled up or down, so the winner can depend on how large the steps are."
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
            help="This uses the run's own table, picks and settings, and leaves yours as they are.",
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
            "L is the learned matrix, and M = LLᵀ. A cosine of 1 means that two matrices are the "
            "same but for their scale. Every fold starts from the identity matrix, so folds that "
            "learned nothing would agree too: look for a cosine between folds that is above the "
            "cosine to the identity. M is the fairer test, since rotating L does not change the "
            "metric. The heatmap shows L, as the paper on XCoSiL does."
        )
    with right:
        chart("fold-cosines", cosine_figure(cosines.pairwise_L), run.number)


run, _ = runs.require(families, folds=False)
if last_epoch := last_common_epoch(run):
    speed(run, last_epoch)
elif run.epochs:
    st.info(f"A fit needs a run of {FIRST_STEP + MIN_STEPS - 1} epochs or more.")
else:
    st.info(f"{run.inputs.training.spec.title} does not train in epochs, so it has no steps.")
if run.inputs.training.spec.learns_metric:
    agreement(run)
