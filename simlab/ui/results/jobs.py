"""Choosing a comparison or a reproduction, and following it."""

from functools import partial

import streamlit as st

from simlab.background.jobs import Job
from simlab.reports import comparison_results
from simlab.reports.html_report import job_report
from simlab.ui import session
from simlab.ui.common import deleting, widgets
from simlab.ui.results.runs import waiting
from simlab.ui.text import plain, warn

POLL_SECONDS = 1.0


def busy() -> bool:
    """Whether the study has a grid running. It gets one at a time, so that others get a turn."""
    return any(job.status == "running" for job in session.study().jobs)


def start(job: Job | None) -> None:
    """Show a job that has just been started, or why it was refused."""
    if job:
        st.session_state["job"] = job.number
    st.rerun()


def follow(jobs: list[Job]) -> Job:
    """The job that the visitor chose or else the latest, with its controls and progress."""
    numbered = {job.number: job for job in reversed(jobs)}
    job = numbered.get(st.session_state.get("job", 0), jobs[-1])
    with st.container(horizontal=True):
        widgets.selectbox(
            "Results",
            {number: each.title for number, each in numbered.items()},
            widgets.bound("job-widget", job.number, lambda n: st.session_state.update(job=n)),
            label_visibility="collapsed",
        )
        _controls(job)
    status = job.status

    @st.fragment(run_every=POLL_SECONDS if status == "running" else None)
    def live() -> None:
        if job.status != status:
            st.rerun()
        _progress(job)

    with st.container(key="live"):
        live()
    with st.container():
        if job.message:
            (st.error if status == "failed" else st.info)(plain(job.message))
        warn(comparison_results.cautions(job.result))
    return job


def _controls(job: Job) -> None:
    if job.status == "running":
        st.button("Show what is done", icon=":material/refresh:")
        st.button("Cancel", on_click=job.pause, icon=":material/stop:")
        return
    if job.status != "finished" or job.result.failures or job.result.missing:
        label = "Try the rest again" if job.status == "finished" else "Resume"
        if st.button(label, icon=":material/resume:", disabled=busy()):
            start(job.resume())
    st.download_button(
        "Report",
        partial(job_report, session.study(), job),
        "simlab-results.html",
        "text/html",
        on_click="ignore",
        icon=":material/article:",
    )
    about = "These results are removed from the study."
    deleting.confirm("Delete", job, session.study().delete_job, about)


def _progress(job: Job) -> None:
    (done, total), failed = job.result.progress, len(job.result.failures)
    cells = f"{done:,} of {total:,} parts done"
    if failed:
        cells += f" and {failed:,} failed"
    if job.halting:
        text = "Cancelling…"
    elif job.status == "running":
        text = waiting(job) or (cells if job.result.grid.cells else "Loading the datasets…")
    else:
        ending = {"finished": "Finished", "failed": "Failed"}.get(job.status, "Cancelled")
        text = f"{ending}, with {cells}"
    st.progress(min((done + failed) / total, 1.0) if total else 0.0, text)
