"""A run's result card: its headline beside the baselines, the verdicts, and what to do next."""

from typing import Any

import streamlit as st

from simlab.background.run import Run
from simlab.background.validation import validation_results
from simlab.experiments.evaluation import Evaluation
from simlab.reports import next_steps, run_summaries, verdicts
from simlab.reports.next_steps import NextStep
from simlab.ui import session, steps
from simlab.ui.navigation import page
from simlab.ui.text import plain, warn

ABOUT_METHODS = {
    "euclidean": "The same way of predicting, with no learning. It can score very poorly.",
    "bbs": "The same landmarks and settings, without learning the similarity.",
    "knn": "The nearest labelled training rows vote, with no learning and no reference cases.",
    "trivial": "The answer that ignores every feature. A model must beat it to be of any use.",
}
FOLDS, FEWEST_TO_CROSS_VALIDATE = 5, 10
ABOUT_REFIT = (
    "Once you have chosen a run, train it again on all rows, including the held-out ones, to get "
    "the model to use. No rows are then left for a test, so it keeps this run's score."
)


def active() -> Run | None:
    return next((run for run in session.study().runs if run.status == "running"), None)


def show(run: Run, fold: int = 0) -> None:
    """The headline score, or for a refit the one that it carries, with all that qualifies it."""
    if run.evaluation is not None:
        headline(run)
    elif not len(run.splits[0].test) and (results := validation_results(run)):
        _on_validation_rows(run, results)
    elif unscored := verdicts.unscored_sentence(run):
        _unscored(run, unscored)
    elif not carried_score(run):
        st.info("This run has no test results" + (" yet." if run.status == "paused" else "."))
    if remarks := verdicts.remarks(run, fold):
        st.caption(plain(" ".join(remarks)))
    warn(verdicts.verdicts(run))
    _next_steps(run)


def carried_score(run: Run) -> bool:
    """Show the score that a refit took over from an earlier run. False if there is none."""
    if sentence := verdicts.carried_sentence(run):
        st.info(plain(sentence), icon=":material/verified:")
    return bool(sentence)


def _on_validation_rows(run: Run, results: Evaluation) -> None:
    score = results.headline
    st.markdown(f"**{score.heading} on the validation rows.** {plain(score.about)}")
    _score_cards(run, results, "validation")
    lacking = "Your teacher holds the test rows" if session.exercise() else "There are no test rows"
    st.caption(
        f"{lacking}. Picks and settings that are chosen for their validation score tend to do "
        "somewhat worse on new rows."
    )


def _unscored(run: Run, sentence: str) -> None:
    st.info(sentence, icon=":material/info:")
    labelled = int(run.inputs.data.known.sum())
    with st.container(horizontal=True, vertical_alignment="center"):
        if labelled >= FEWEST_TO_CROSS_VALIDATE:
            st.button(
                f"Cross-validate with {FOLDS} folds",
                on_click=_take,
                args=(run, {"folds": FOLDS}),
                disabled=bool(active()),
            )
        if labelled < len(run.inputs.data.table):
            steps.link("label", "Label more rows")


def refit_offer(run: Run) -> None:
    if run.refit_of or not any(len(each.test) for each in run.splits):
        return
    obstacle = run.refit_obstacle
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="refit"):
        st.button(
            "Refit on all rows",
            on_click=_refit,
            args=(run,),
            icon=":material/all_inclusive:",
            disabled=bool(obstacle or active()),
        )
        st.caption(obstacle or ABOUT_REFIT)


def _refit(run: Run) -> None:
    if not active():
        _select(session.attempt(session.study().refit, run))


def _select(started: Run | None) -> None:
    if started:
        st.session_state["run"] = started.number


def headline(run: Run) -> None:
    assert run.evaluation is not None
    title, _, about = verdicts.headline_sentence(run).partition(". ")
    st.markdown(f"**{plain(title)}.** {plain(about)}")
    _score_cards(run, run.evaluation, "test")
    if paired := run_summaries.paired_notice(run.evaluation):
        st.caption(paired)
    if run.evaluation.optimistic:
        warn([run_summaries.OPTIMISTIC])


def _score_cards(run: Run, results: Evaluation, side: str) -> None:
    table = run_summaries.score_table(run, evaluation=results)
    grid = st.container(key="headline").grid(len(table), border=True, min_column_width=165)
    for key, method, value, rows, interval in table.itertuples():
        with grid.container(gap="xxsmall"):
            about = ABOUT_METHODS.get(key, run.inputs.training.spec.about)
            st.metric(method, value, help=about)
            st.caption(f"{rows} {side} rows  \n95% interval {interval}")


def _next_steps(run: Run) -> None:
    """What would make the result sounder, and what to try if the run lost to a baseline."""
    others = session.study().runs
    if suggested := next_steps.suggestions(run, others):
        with st.container(border=True, key="suggestions"):
            for step in suggested:
                _offer(run, step)
    if setback := next_steps.setback(run, others):
        with st.container(border=True, key="setback"):
            (st.warning if setback.clear else st.info)(plain(setback.verdict))
            _offer(run, setback.step)
            st.caption(next_steps.TEST_ROWS_WEAR_OUT)


def _offer(run: Run, step: NextStep) -> None:
    other_table = "the data" in session.study().inputs.changes_since(run.inputs)
    about = "The study now uses another table." if other_table else None
    with st.container(horizontal=True, vertical_alignment="center"):
        if step.page:
            steps.link(step.page, step.name)
        elif step.compares:
            _compare_button(step, about)
        elif step.setup:
            busy = other_table or bool(active())
            st.button(step.name, on_click=_resplit, args=(step,), disabled=busy, help=about)
        else:
            st.button(step.name, on_click=_take, args=(run, step.settings), disabled=bool(active()))
        st.markdown(plain(step.about))


def _take(run: Run, settings: dict[str, Any]) -> None:
    """These become the study's settings too, unless the study has moved on since the run."""
    study = session.study()
    if active():
        return
    if study.inputs.changes_since(run.inputs):
        _select(session.attempt(study.train_again, run, **settings))
    else:
        _select(session.attempt(study.train, **settings))


def _resplit(step: NextStep) -> None:
    study = session.study()

    def split_and_train() -> Run:
        study.configure(**step.setup)
        return study.train()

    if not active():
        _select(session.attempt(split_and_train))


def _compare_button(step: NextStep, obstacle: str | None) -> None:
    study = session.study()
    comparing = any(job.status == "running" for job in study.jobs)
    if st.button(step.name, disabled=bool(obstacle) or comparing, help=obstacle):
        if job := session.attempt(study.compare, **step.settings):
            st.session_state["job"] = job.number
            st.switch_page(page("compare"))
        st.rerun()
