"""Uploading a table, and reading it again in another way."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.reading import MAX_BYTES, TableError
from simlab.datasets.table import Reading
from simlab.inputs.settings import Upload
from simlab.phrases import count
from simlab.study.tables.choices import predicting, read_file, with_roles
from simlab.study.tables.earlier import KnownTable
from simlab.ui import opening, session
from simlab.ui.data.reading_controls import layout_controls, role_controls
from simlab.ui.text import plain


@dataclass(frozen=True)
class FailedUpload:
    """An upload that could not be read as asked. The study keeps its table meanwhile."""

    upload: Upload
    options: dict[str, Any]
    message: str
    reading: Reading | None


def read(upload: Upload, options: dict[str, Any]) -> None:
    """Make a file the study's table, or remember why it cannot be.

    The study's own file is read exactly as asked. A new one takes its earlier version's choices.
    """
    # Any use of Streamlit's state can end the script if the user has moved on, so there is none
    # between reading the file and keeping it.
    study, reading = session.study(), None
    try:
        with st.spinner("Reading the file…"):
            if upload is study.upload:
                table = read_file(upload, options)
                reading = table.reading
                study.set_table(table, upload, options)
            else:
                study.open_file(upload.content, upload.name, **options)
            study.suggest_learners()
    except ValueError as error:
        reading = error.reading if isinstance(error, TableError) else reading
        st.session_state["unread"] = FailedUpload(upload, options, str(error), reading)
    else:
        table_changed()


def predict_column(column: str | None) -> None:
    """Read the study's file again, with this column as the one to predict, or with none."""
    study = session.study()
    assert study.upload is not None
    read(study.upload, predicting(study.read_options, column))


def table_changed() -> None:
    st.session_state.pop("unread", None)


def go_back(to: KnownTable) -> None:
    session.study().go_back(to)
    table_changed()


def file_titles() -> dict[KnownTable, str]:
    """A title for each earlier file, which tells it from a later one of the same name."""
    study = session.study()
    names = [study.table.name] if study.table.reading else []
    titles = {}
    for known in study.earlier_files:
        name = known.table.name
        titles[known] = (
            f"{name} (earlier, {count(len(known.table), 'row')})" if name in names else name
        )
        names.append(name)
    return titles


def carryover() -> None:
    """What followed into this table and what did not, with the way back to the previous file."""
    study = session.study()
    if not study.carryover or "unread" in st.session_state:
        return
    with st.container(border=True, key="carryover"):
        if study.carryover.followed:
            st.success(_bullets("What followed", study.carryover.followed))
        if study.carryover.left_behind:
            st.info(_bullets("What did not follow", study.carryover.left_behind))
        with st.container(horizontal=True):
            for previous, title in list(file_titles().items())[:1]:
                st.button(
                    f"Go back to {plain(title)}",
                    on_click=session.attempt,
                    args=(go_back, previous),
                    icon=":material/undo:",
                )
            st.button("Dismiss", on_click=study.dismiss_carryover, type="tertiary")


def _bullets(title: str, sentences: list[str]) -> str:
    return "\n".join([f"**{title}**\n", *(f"- {plain(sentence)}" for sentence in sentences)])


def uploader() -> None:
    file = st.file_uploader(
        "Or upload your own table",
        max_upload_size=MAX_BYTES // 10**6,
        help="CSV, TSV or text, Excel or ODS, Parquet, ARFF, KEEL, Orange or LIBSVM: one row per "
        "case, with or without a column to predict. The file stays on the machine that runs "
        "simlab. A saved study, a .simlab file, opens here too.",
    )
    session.on_upload(file, _receive)


def _receive(file: UploadedFile) -> None:
    """A saved study opens as itself. For a saved model, the refusal says what the file is."""
    if Path(file.name).suffix.lower() in (".simlab", ".model"):
        opening.open_file(file)
    else:
        read(Upload(file.name, file.getvalue()), {})


def problem() -> None:
    """Why the latest upload was not read, if it was not, and the means to settle it."""
    if unread := st.session_state.get("unread"):
        st.error(
            f"**{plain(unread.upload.name)} was not read.** {plain(unread.message)} Until it is, "
            f"the study keeps {plain(session.study().table.name)} as below."
        )
        if unread.reading and unread.reading.roles and unread.options.get("outcome") != "none":
            st.button(
                "Read it with no outcome",
                on_click=read,
                args=(unread.upload, predicting(unread.options, None)),
            )
        _overrides(unread.upload, unread.options, unread.reading or Reading("unknown"))


def decisions() -> None:
    """What the reader decided about the table in use, each of which can be changed."""
    study = session.study()
    if (
        study.upload
        and study.upload_in_use
        and study.table.reading
        and "unread" not in st.session_state
    ):
        _overrides(study.upload, study.read_options, study.table.reading)


def _overrides(upload: Upload, options: dict[str, Any], reading: Reading) -> None:
    if reading.format == "unknown" and not options:
        return

    def change(name: str, value: Any) -> None:
        read(upload, options | {name: value})

    def change_roles(roles: dict[str, str]) -> None:
        read(upload, with_roles(options, roles, reading))

    with st.expander("How the file was read", expanded=True, icon=":material/tune:"):
        layout_controls("table", reading, options, change)
        role_controls(reading.roles, options.get("roles", {}), change_roles, reading.outcome)
        if options:
            st.button(
                "Go back to the automatic choices",
                on_click=read,
                args=(upload, {}),
                type="tertiary",
                icon=":material/undo:",
            )
