"""The visitor's study. It lives in the server's store, and its key lives in the URL.

A reload empties Streamlit's session state and a page switch empties the URL's query, so each
restores the other.
"""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.catalogue import load_dataset
from simlab.exercises.classroom import Classroom
from simlab.exercises.exercise import Exercise
from simlab.study.store import Store, StoredStudy, default_folder
from simlab.study.study import Study
from simlab.ui.text import plain

#: What the session state holds of one study, and drops when it leaves that study.
ABOUT_ONE_STUDY = (
    *("run", "job", "fold", "case", "unread"),
    *("case-table", "taught-plane", "effect-of-weights", "effect-of-answers"),
)


@st.cache_resource(show_spinner=False)
def _classroom_in(folder: Path) -> Classroom:
    return Classroom(Store(folder))


def classroom() -> Classroom:
    return _classroom_in(default_folder())


def store() -> Store:
    return classroom().store


def attach() -> None:
    """Find the study that the URL names, or else keep the session's, or else start one."""
    current: StoredStudy | None = st.session_state.get("kept")
    key = st.query_params.get("study")
    if current and current.problem:  # room may have been made since
        store().save(current)
    elif current:
        store().refresh(current)
    if current and current.deleted:
        forget(current.key)
        tell("That study was deleted in another tab. This is a new one.", "info")
        key = None if key == current.key else key
        current = None
    if key and (current is None or key != current.key):
        try:
            if found := store().get(key):
                current = found
            else:
                forget(key)
                tell(
                    "There is no saved work at that link: it was deleted, or was never changed.",
                    "info",
                )
        except ValueError as error:
            tell(f"The work at that link could not be opened, and was left as it is. {error}")
    if current is None:
        start_afresh()
    else:
        switch_to(current)


def start_afresh() -> None:
    switch_to(store().add(Study(load_dataset("wine"))))


def switch_to(target: StoredStudy) -> None:
    leaving = st.session_state.get("kept", target) is not target
    st.session_state["kept"] = target
    if leaving:
        for key in ABOUT_ONE_STUDY:
            st.session_state.pop(key, None)
        gc.collect()  # abandoned studies are cycles, which only a full collection frees
    if st.query_params.get("study") != target.key:
        st.query_params["study"] = target.key


def kept() -> StoredStudy:
    return st.session_state["kept"]


def study() -> Study:
    return kept().study


def exercise() -> Exercise | None:
    """The exercise that the visitor's study is a student's copy of."""
    if "kept" not in st.session_state:  # a link to a lesson or the Playground opens no study
        return None
    # Holding it keeps its table in memory, where the whole class shares it.
    st.session_state["exercise"] = found = classroom().of_study(kept().key)
    return found


def forget(key: str) -> None:
    """Have the browser drop a link from its list of recent work."""
    st.session_state.setdefault("forgotten", []).append(key)


def tell(message: str, kind: str = "error") -> None:
    """Leave a message, of kind "error", "warning", "info" or "success", for `show_news`."""
    st.session_state.setdefault("news", []).append((kind, message))


def show_news() -> None:
    for kind, message in st.session_state.pop("news", []):
        getattr(st, kind)(plain(message))
    if "kept" not in st.session_state:  # a teacher's link opens no study
        return
    if kept().problem:
        st.error(
            f"**Your latest changes are not saved.** {plain(kept().problem)} Download the study "
            "from **Save and export** before you leave, or delete runs or studies to make room."
        )
    _show_losses(kept())
    for key in kept().copies:
        _show_copy(kept(), key)


def _show_losses(current: StoredStudy) -> None:
    if not current.losses:
        return
    st.warning(
        f"**Part of this study is missing.** {plain(' '.join(current.losses))} The rest is open. "
        "The unread files stay on the server, in case they can be opened or restored later, until "
        "you delete them on **Save and export**. A download leaves them out."
    )


def _show_copy(current: StoredStudy, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            "**This study was changed in two places at once, in ways that cannot be joined.** It "
            "has the later change, and every run. The table, picks and settings with the earlier "
            f"change are [kept as a copy](?study={key})."
        )
        st.button("Dismiss", on_click=store().dismiss_copy, args=(current, key), key=f"copy-{key}")


def attempt(change: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Make a change from a callback. If it is refused, say why on the page and return None."""
    try:
        return change(*args, **kwargs)
    except ValueError as error:
        tell(str(error))
        return None


def on_upload(file: UploadedFile | None, use: Callable[[UploadedFile], None]) -> None:
    """Use an uploaded file once. A callback would not do: one that a rerun cuts short is lost."""
    used = st.session_state.setdefault("used-uploads", set())
    if file and file.file_id not in used:
        use(file)
        used.add(file.file_id)
        st.rerun()
