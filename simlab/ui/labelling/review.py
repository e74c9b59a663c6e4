"""Beside and below the card: how far the labelling has come, and the labels to look over."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.number_labels import outcome_text
from simlab.datasets.reading.limits import MAX_BYTES
from simlab.datasets.spreadsheets import to_csv
from simlab.inputs.reference_files import case_table
from simlab.phrases import count
from simlab.reports.exports import file_stem
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.labelling.desk import Desk
from simlab.ui.text import class_chips

MOST_IN_BATCH = 1000


def progress(desk: Desk) -> None:
    """The count of each class, the way on to Train, and the labelled table to download."""
    study = desk.study
    table, labels = study.table, study.table.labels.dropna()
    st.subheader(f"{count(len(study.given_labels), 'label')} given", anchor=False)
    if study.inputs.data.takes_numbers:
        st.caption(f"From {outcome_text(labels.min())} to {outcome_text(labels.max())}.")
    elif table.classes:
        class_chips(labels.value_counts().reindex(table.classes))
    st.caption(f"Rows with a label: {len(labels):,} of {len(table):,}.")
    if table.has_outcome:
        steps.link("train", "Train with these labels")
    else:
        st.caption("Training needs at least two different labels.")
    st.download_button(
        "Download the table",
        lambda: to_csv(study.labelled_table()),
        f"{file_stem(table.name)}-labelled.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
        help="The file has every row and column, with the labels in the last column.",
    )
    if skipped := study.skipped_rows:
        st.button(f"Bring back {count(len(skipped), 'skipped row')}", on_click=study.unskip_rows)


def batch(desk: Desk) -> None:
    """The next rows as a file, for labels that take a test or a visit."""
    study = desk.study

    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = widgets.number_input(
            "Rows to label elsewhere",
            1,
            MOST_IN_BATCH,
            widgets.remembered("label-batch", 20),
            help="Use this if finding a label takes time, such as a lab test or a visit. Fill in "
            "the list's second column, and import it below.",
        )
        st.download_button(
            "Download the list",
            lambda: study.export_proposals(size),
            f"{file_stem(study.table.name)}-to-label.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    file = st.file_uploader("Import the list with its labels", max_upload_size=MAX_BYTES // 10**6)
    session.on_upload(file, _import)


def _import(file: UploadedFile) -> None:
    numbers = widgets.latest("label-as", "class") == "number"
    if notes := session.attempt(session.study().import_labels, file.getvalue(), numbers=numbers):
        session.tell(" ".join(notes), "info")


def given(desk: Desk) -> None:
    """The labels given, latest first, to change or to remove."""
    study = desk.study
    if not (rows := list(study.given_labels)[::-1]):
        return
    st.subheader("Your labels", anchor=False)
    # A selection is a list of positions, so it is dropped whenever the lines change.
    event = st.dataframe(
        case_table(study.inputs.data, rows),
        hide_index=True,
        key=f"given-{study.inputs.data.digest}",
        on_select="rerun",
    )
    chosen = [rows[place] for place in event.selection.rows]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Label again", on_click=_revisit, args=(desk, chosen), disabled=len(chosen) != 1)
        st.button(
            "Remove selected",
            on_click=session.attempt,
            args=(study.relabel, dict.fromkeys(chosen)),
            disabled=not chosen,
        )
        st.caption(
            "Select a line to show that row in the card again, or select several to remove their "
            "labels."
        )


def _revisit(desk: Desk, chosen: list[int]) -> None:
    desk.revisited = chosen[0]
    desk.news, desk.refused = "Give this row another label, or skip it to keep its label.", False
