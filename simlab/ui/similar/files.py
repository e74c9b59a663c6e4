"""Files that the page holds: a saved model, another table, and queries."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.reading import MAX_BYTES, TableError
from simlab.datasets.table import Reading, Table
from simlab.model import Model
from simlab.model.predictions import read_cases
from simlab.model.search import named_rows
from simlab.ui import session
from simlab.ui.data import reading_controls
from simlab.ui.similar import state
from simlab.ui.similar.state import Upload
from simlab.ui.text import plain, warn


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows to search or to start from, under their names. The study's come with its ``table``."""

    key: str
    name: str
    rows: pd.DataFrame
    table: Table | None = None


def held_file(name: str, label: str, help: str) -> Upload | None:
    """The file in a field of the search, with a way to remove it, or else a box to upload one."""
    if upload := getattr(state.current(), name):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/draft: {label}: **{plain(upload.name)}**", width="content")
            st.button(
                "Use another file",
                f"remove-{name}",
                on_click=state.change,
                args=(name, None),
                type="tertiary",
                icon=":material/close:",
            )
        return upload

    def receive(file: UploadedFile) -> None:
        state.change(name, Upload(file.file_id, file.name, file.getvalue()))

    box = st.file_uploader(label, key=f"upload-{name}", max_upload_size=MAX_BYTES // 10**6)
    st.caption(help)
    session.on_upload(box, receive)
    return None


def held_cases(name: str, label: str, help: str, model: Model) -> Cases | None:
    """`held_file`, read with each column as the model expects it, or None if it cannot be."""
    upload = held_file(name, label, help)
    if upload is None:
        return None
    features = model.preprocessor_
    sources = upload, features.columns, features.text_columns, features.categories
    cases, reading, notes, warnings, error = state.memo(name, sources, lambda: _read(upload, model))

    def set_options(options: dict[str, Any]) -> None:
        state.change(name, replace(upload, options=options))

    doubtful = bool(upload.options or error or len(reading.sheets) > 1)
    with st.expander("How the file was read", expanded=doubtful, icon=":material/tune:"):
        st.caption(plain(" ".join(notes)))
        reading_controls.layout_controls(
            name,
            reading,
            upload.options,
            lambda *option: set_options(upload.options | dict([option])),
        )
        if upload.options:
            again = "Go back to the automatic choices"
            st.button(again, f"reread-{name}", on_click=set_options, args=({},), type="tertiary")
    warn(warnings)
    if error:
        st.error(plain(error))
    return cases


def _read(upload: Upload, model: Model) -> tuple[Cases | None, Reading, list[str], list[str], str]:
    """The cases, what the reader decided, its notes and its warnings, and any error."""
    try:
        found = read_cases(model, upload.content, name=upload.name, **upload.options)
    except ValueError as error:
        decided = error.reading if isinstance(error, TableError) else None
        return None, decided or Reading("unknown"), [], [], str(error)
    rows = named_rows(found.rows, model.preprocessor_.columns)
    cases = Cases(f"{upload.key} {upload.options}", upload.name, rows)
    notes = [note for note in found.notes if note not in found.warnings]
    return cases, found.reading or Reading("unknown"), notes, found.warnings, ""
