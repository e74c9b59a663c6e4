"""Step 7: keep the study, and take the model away."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.phrases import size
from simlab.reports.exports import exports_of, file_stem
from simlab.reports.html_report import report
from simlab.study.store import StoredStudy
from simlab.study.study import Study
from simlab.ui import recent, session, steps
from simlab.ui.common import deleting
from simlab.ui.results import card, runs

steps.begin(
    "export",
    "Your **study** (data, split, picks, settings and runs) is saved after every change. The "
    "link in the address bar brings it back, and anyone who has that link can open it.",
)
study, store = session.study(), session.store()


def open_study(file: UploadedFile) -> None:
    if found := session.attempt(Study.load_with_losses, file.getvalue()):
        opened, losses = found
        session.switch_to(store.add(opened))
        store.save(session.kept())
        session.tell(f"Opened {file.name}, under a new link.", "success")
        for loss in losses:
            session.tell(f"{loss} The rest of the study is open.", "warning")


def delete_study(kept: StoredStudy) -> None:
    session.forget(kept.key)
    store.delete(kept)
    session.start_afresh()
    session.tell("The study was deleted. This is a new one.", "success")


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
    session.on_upload(st.file_uploader("Open a .simlab file"), open_study)
    recent.show(100, "Earlier work in this browser:", "This browser has no earlier work.")

st.header("Take a run away", anchor=False)
run, fold = runs.require()
card.refit_offer(run)
name = f"{file_stem(run.inputs.data.table.name)}-run{run.number}"
if len(run.models) > 1:
    name += f"-fold{fold + 1}"
grid = st.grid(4, border=True)
for export in exports_of(run, fold).values():
    with grid.container():
        st.download_button(
            export.title,
            partial(export.make, run, fold),
            name + export.suffix,
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
        )
        st.caption(export.about)
st.caption("Every figure has SVG and PNG buttons in its lower right corner.")
