"""Choosing a run, starting one, and saying how it stands."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from simlab.background import estimates
from simlab.background.queue import the_queue
from simlab.background.run import Run
from simlab.background.worker import Worker
from simlab.phrases import duration
from simlab.reports import learner_choice, run_summaries
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import chart, show_panels
from simlab.ui.common.needs import needs_outcome
from simlab.ui.results import card
from simlab.ui.results.card import active
from simlab.ui.text import plain, warn

POLL_SECONDS = 0.4
SECONDS_A_WAITER = 0.2


def selected() -> Run | None:
    """The run that the visitor chose, or else the latest."""
    runs = session.study().runs
    return next(
        (run for run in runs if run.number == st.session_state.get("run")),
        runs[-1] if runs else None,
    )


def start(pace: float = 0.0) -> None:
    if not active() and (run := session.attempt(session.study().train, pace=pace)):
        st.session_state["run"] = run.number


def selector(run: Run) -> None:
    titles = {other.number: other.title for other in reversed(session.study().runs)}
    widgets.selectbox(
        "Run",
        titles,
        widgets.bound("run-widget", run.number, lambda number: st.session_state.update(run=number)),
        label_visibility="collapsed",
    )


def require(
    meanwhile: Callable[[], None] | None = None, *, folds: bool = True, scored: bool = False
) -> tuple[Run, int]:
    """The selected run and fold. With no model to show yet, offer a way on and end the page.

    A refit is shown with the score that it carries, unless the page has ``scored`` it itself.
    """
    run = selected()
    if run is None:
        needs_outcome("Training a model")
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown("Nothing has been trained yet.", width="content")
            st.button("Train now", on_click=start, type="primary", icon=":material/play_arrow:")
            steps.link("train", "Or choose the settings first")
        warn([estimates.training_notice(session.study().inputs)])
        if meanwhile:
            meanwhile()
        st.stop()
    fold = 0
    with st.container(horizontal=True):
        selector(run)
        if folds and len(run.splits) > 1:
            options = range(len(run.splits))
            fold = widgets.selectbox(
                "Fold",
                {k: f"The model of fold {k + 1}" for k in options},
                widgets.remembered("fold", 0, options),
                label_visibility="collapsed",
                width=230,
            )
    if run.status == "running":
        follow(run)
        st.stop()
    with st.container():
        notices(run)
        if run.status in ("paused", "stopped") and run.models:
            st.info(f"This run is unfinished. {run_summaries.standing(run)}.")
        if not scored:
            card.carried_score(run)
    if not run.models:
        steps.link("train", "This run has no model. Go to Train")
        st.stop()
    return run, fold


def notices(run: Run) -> None:
    """Why a run failed, what its learner warned of, and what has changed since."""
    if run.status == "failed":
        st.error(f"**This run failed.** {plain(run.message)}")
    elif run.message:
        st.info(run.message)
    if run.status != "running":
        learner_notices(run)
    if stale := run_summaries.stale_notice(session.study(), run):
        st.info(stale, icon=":material/history:")


def learner_notices(run: Run) -> None:
    """What a run's learner warned of, and what it took of the judgements."""
    taught = run.inputs.judging_notices(run.splits)
    warn(notice for notice in run.notices if notice not in taught)
    for notice in taught:
        st.info(plain(notice), icon=":material/compare_arrows:")


def follow(run: Run) -> None:
    """A run's progress and curves, redrawn while it goes on. A new standing reruns the page."""
    state = _standing(run)
    # Drawing holds Python's lock, so a class that watches closely would starve its own runs.
    period = POLL_SECONDS + SECONDS_A_WAITER * the_queue().waiting

    @st.fragment(run_every=period if run.status == "running" else None)
    def live() -> None:
        if _standing(run) != state:
            st.rerun()
        _progress(run)
        if run.epochs and not run.choosing:
            chart("curves", _curves(run), run.number)
        if run.status == "running":
            choice(run)

    with st.container(key="live"):
        live()


def choice(run: Run) -> None:
    """What AutoMetric has tried so far, and then what it chose and why."""
    if panel := learner_choice.choice_panel(run):
        show_panels([panel], run.number)


def _standing(run: Run) -> tuple[object, ...]:
    """What sets the polling: the status, and the queue's length to within a factor of two."""
    return run.status, run.status == "running" and the_queue().waiting.bit_length()


def _curves(run: Run) -> go.Figure:
    """The figure, made again only once the run has moved."""
    now = session.kept().key, run.number, run.status, len(run.models), run.epoch
    if st.session_state.get("curves", [None])[0] != now:
        st.session_state["curves"] = now, run_summaries.run_curves(run)
    return st.session_state["curves"][1]


def waiting(work: Worker) -> str:
    """The work's place in the server's queue, in words; empty if it is not waiting."""
    place = work.place
    return f"The server is busy. You are number {place} in the queue" if place else ""


def _device_name(run: Run) -> str:
    return "the CPU" if run.device == "cpu" else run.device


def _progress(run: Run) -> None:
    epoch = f"epoch {run.epoch} of {run.epochs}"
    if run.choosing and run.status == "running":
        trying, share = learner_choice.trying(run)
        st.progress(share, "Stopping…" if run.halting else waiting(run) or f"{plain(trying)}…")
        return
    if run.halting:
        text = f"Stopping at {epoch}, and computing the scores…"
    elif run.status != "running":
        text = run_summaries.standing(run)
        if run.models:
            text += f" · {duration(run.seconds)} of computing on {plain(_device_name(run))}"
    elif (left := run.seconds_left) is None or not run.epochs:
        text = waiting(run) or "Starting…"
    else:
        about = "at most" if run.settles else "about"
        text = (
            waiting(run) or f"{epoch.capitalize()} · {about} {duration(max(round(left), 1))} left"
        )
    st.progress(1.0 if run.status == "finished" else min(run.epoch / max(run.epochs, 1), 1.0), text)


def accuracies(run: Run, fold: int = 0) -> None:
    """The run's scores beside the baselines."""
    card.show(run, fold)
