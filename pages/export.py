"""Keep the study, and take the model away."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from simlab.inputs.judging_runs import contents
from simlab.phrases import count, listing, size
from simlab.reports.exports import exports_of, file_stem
from simlab.reports.html_report import report
from simlab.reports.notebook import study_notebook
from simlab.study.store import StoredStudy
from simlab.ui import opening, recent, session, steps
from simlab.ui.common import deleting
from simlab.ui.results import card, runs

steps.begin(
    "export",
    "Your **study** (data, split, picks, judgements, settings and runs) is saved after every "
    "change. The link in the address bar brings it back, and anyone who has that link can open it.",
)
study, store = session.study(), session.store()


def delete_study(kept: StoredStudy) -> None:
    session.forget(kept.key)
    store.delete(kept)
    session.start_afresh()
    session.tell("The study was deleted. This is a new one.", "success")


def download(grid: DeltaGenerator, title: str, make: Any, name: str, about: str) -> None:
    with grid.container():
        st.download_button(
            title, make, name, on_click="ignore", icon=":material/download:", width="stretch"
        )
        st.caption(about)


def taught_downloads() -> None:
    """The taught metric, which is all that a table with no outcome has, and the judgements."""
    inputs, stem = study.inputs, file_stem(study.table.name)
    judging = inputs.judging
    if study.table.has_outcome and not (judging.answers or judging.weights or study.given_labels):
        return
    st.header("Take away what you taught", anchor=False)
    grid = st.grid(4, border=True)
    taught = f"The metric learned from {listing(contents(judging))}"
    if not judging.teaches:
        taught = "Nothing has been taught yet, so this is the plain Euclidean metric"
    download(
        grid,
        "Taught model",
        lambda: inputs.taught_for_search.to_bytes(),
        f"{stem}-taught.model",
        f"{taught}. It is for `Model.load` in Python, or `simlab similar` in a shell.",
    )
    download(
        grid,
        "Taught metric as notebook",
        partial(study_notebook, inputs),
        f"{stem}-taught.ipynb",
        "Python that teaches this metric again and searches with it. It carries the table, "
        "labels, judgements and weights.",
    )
    if judging.answers:
        download(
            grid,
            "Judgements",
            study.export_answers,
            f"{stem}-answers.csv",
            f"Your {count(len(judging.answers), 'judgement')} as a CSV file, for the Questions "
            "page or for `simlab train --judgements`.",
        )


this, others = st.columns(2, gap="large")
with this:
    st.header("This study", anchor=False)
    stem = file_stem(study.table.name)
    with st.container(horizontal=True):
        st.download_button(
            "Download the study",
            study.to_bytes,
            f"{stem}.simlab",
            on_click="ignore",
            type="primary",
            icon=":material/save:",
        )
        st.download_button(
            "Download a report",
            partial(report, study),
            f"{stem}-report.html",
            "text/html",
            on_click="ignore",
            icon=":material/article:",
        )
    st.caption(
        "The study file opens again here or in Python. The report is one HTML page that works "
        "offline."
    )
    most = st.get_option("server.maxUploadSize") * 2**20
    if store.size(session.kept()) > most:
        st.warning(
            f"This study is larger than this server's limit for uploads, {size(most)}. To open its "
            "file in the app again, run `simlab studies --add FILE` on the server."
        )
    with st.container(horizontal=True):
        st.button("Start a new study", on_click=session.start_afresh, icon=":material/add:")
        deleting.confirm(
            "Delete this study",
            session.kept(),
            delete_study,
            "Its data, picks and runs are removed from the server, and its link stops working.",
        )
        if session.kept().losses:
            with st.popover("Delete the unread parts", icon=":material/delete:"):
                st.markdown("What could not be opened is removed from the server.")
                st.button("Delete them for good", on_click=store.discard, args=(session.kept(),))
with others:
    st.header("Other studies", anchor=False)
    session.on_upload(st.file_uploader("Open a .simlab file"), opening.open_file)
    recent.show(100, "Earlier work in this browser:", "This browser has no earlier work.")

taught_downloads()
st.header("Take a run away", anchor=False)
run, fold = runs.require()
card.refit_offer(run)
name = f"{file_stem(run.inputs.data.table.name)}-run{run.number}"
if len(run.models) > 1:
    name += f"-fold{fold + 1}"
grid = st.grid(4, border=True)
for export in exports_of(run, fold).values():
    make = partial(export.make, run, fold)
    download(grid, export.title, make, name + export.suffix, export.about)
st.caption("To save a chart, use the SVG and PNG buttons under it.")
