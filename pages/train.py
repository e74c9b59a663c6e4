"""Step 3: train, and watch the curves grow."""

import streamlit as st

from simlab.background.estimates import smaller_set, training_notice
from simlab.background.run import Run
from simlab.reports.plots.curves import curves_figure
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart
from simlab.ui.common.needs import needs_outcome
from simlab.ui.results import runs, set_offer, training_form
from simlab.ui.text import plain, warn

WATCHING_PACE = 0.15  # seconds per epoch
NEAREST = {
    "class": "of their own class",
    "ordered": "of a similar grade",
    "number": "with a similar outcome",
    "none": "with the same outcome",
}

study = session.study()
steps.begin(
    "train",
    f"Training reshapes the distance until cases lie nearest those {NEAREST[study.table.outcome]}. "
    "An **epoch** is one pass over the rows; the **loss** falls as the model improves.",
)
inputs, run = study.inputs, runs.selected()
busy = runs.active()


def pace() -> float:
    return WATCHING_PACE if st.session_state.get("watch", True) else 0.0


def set_watching(watch: bool) -> None:
    st.session_state["watch"] = watch
    for each in study.runs:
        each.pace = pace()


def resume(run: Run) -> None:
    run.pace = pace()
    run.resume()


def start_controls() -> None:
    obstacle = inputs.obstacle()
    with st.container(key="aim"):
        training_form.aim()
    # Not a callback, which might run before that of a setting typed just before the click.
    starting = st.button(
        "Start training",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        disabled=bool(obstacle or busy),
    )
    if starting:
        runs.start(pace())
        st.rerun()
    with st.container():
        if obstacle:
            warn([obstacle])
            steps.link("references", "Pick the missing cases")
        else:
            using = study.table.name
            if inputs.training.uses_references:
                using += f" · {inputs.references_title}"
            elif len(inputs.references):
                using += f" · {inputs.training.spec.title} does not use the reference set"
            st.caption(f"Run {busy.number} is training." if busy else plain(using))
            if not busy and not smaller_set(inputs):  # the offer gives the estimate itself
                warn([training_notice(inputs)])
            training_form.no_test_rows()
    training_form.judgements()


def settings() -> None:
    training_form.settings()
    widgets.toggle(
        "Slow down to watch",
        widgets.bound("watch-widget", st.session_state.get("watch", True), set_watching),
        help="A small table trains too fast to watch, so this adds a short wait after each epoch. "
        "It does not change the result.",
    )


if needs_outcome("Training", stop=run is None):
    view = st.container()
else:
    controls, view = st.columns([1, 2.9], gap="large")
    with controls:
        start_controls()
        with st.container(key="later-settings"):
            settings()
with view:
    with st.container():
        if not busy:
            set_offer.show()
    if run is None:
        warmup = inputs.training.warmup_epochs
        st.progress(0.0, "Press **Start training**, and the curves grow here.")
        chart("curves", curves_figure([], inputs.training.epochs, warmup, score=inputs.headline))
    else:
        with st.container(horizontal=True):
            runs.selector(run)
            if run.status == "paused":
                st.button(
                    "Resume",
                    on_click=resume,
                    args=(run,),
                    icon=":material/resume:",
                    disabled=bool(busy),
                )
            else:
                st.button(
                    "Pause",
                    on_click=run.pause,
                    icon=":material/pause:",
                    disabled=run.status != "running",
                )
            st.button(
                "Stop",
                on_click=run.stop,
                icon=":material/stop:",
                disabled=run.status not in ("running", "paused"),
            )
        runs.follow(run)
        untested = not len(run.splits[0].test)
        if run.status != "running" and (run.evaluation or (untested and run.models)):
            runs.accuracies(run)
        runs.notices(run)
        if run.status != "running":
            runs.choice(run)
        if run.device_reason:
            st.caption(plain(run.device_reason))
        if run.models and not run.epochs:
            steps.link("results", "This learner fits in one step. See what it learned")
    shown = run or inputs.training
    if shown.epochs and not (run and run.choosing):
        about = "Epoch 0 is the start, before any metric is learned. "
        if (len(run.splits) if run else inputs.training.folds) > 1:
            about += (
                "Each line is the mean over the folds, and its band reaches one standard "
                "deviation to each side. "
            )
        if shown.warmup_epochs:
            about += "The warm-up trains on a gentler loss, but the curve shows the main one. "
        if run and run.models and run.models[0].decision_:
            about += (
                "The curves leave out the threshold or costs, so they can differ from the scores "
                "above. "
            )
        if run and run.refit_of:
            st.caption("A refit trains on all rows, so it has no validation or test curve.")
        elif run and untested:
            st.caption(about)
        else:
            st.caption(f"{about}The test curve is never used to choose anything.")
