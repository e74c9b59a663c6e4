"""What the visitor is searching for. It is not part of the study, and is never saved.

It lives in the session, so it outlives a page switch. The server also remembers the latest search
of each study that it has in memory, and a reloaded page starts from a copy of that.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import streamlit as st

from simlab.study.store import StoredStudy
from simlab.ui import session
from simlab.ui.common import widgets

Made = TypeVar("Made")

_latest: "WeakKeyDictionary[StoredStudy, Search]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Upload:
    """A file, with the reader's ``options``. Streamlit would forget it at a page switch."""

    key: str
    name: str
    content: bytes
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Search:
    """The page's choices. A field is replaced and never changed, so a shallow copy is enough."""

    metric: str | int | None = None  # "taught", "saved" or a run's number
    fold: int = 0
    saved_model: Upload | None = None
    among: str = "table"
    other_table: Upload | None = None
    k: int = 5
    must_match: list[str] = field(default_factory=list)
    way: str = "row"
    row_of: str = "table"
    rows: dict[str, int] = field(default_factory=dict)  # the chosen row of each table, by its key
    sought: str = ""
    typed: dict[str, str] = field(default_factory=dict)
    typed_columns: list[str] = field(default_factory=list)
    queries: Upload | None = None


def current() -> Search:
    kept = session.kept()
    key, search = st.session_state.get("search", (None, None))
    if key != kept.key:
        search = replace(_latest.get(kept, Search()))
        st.session_state["search"] = kept.key, search
        st.session_state["search-memo"] = {}
    _latest[kept] = search
    return search


def change(name: str, value: Any) -> None:
    setattr(current(), name, value)


def binding(name: str, value: Any = None) -> widgets.Binding:
    """For a field of the search. ``value`` is shown in place of one that is not on offer now."""
    shown = getattr(current(), name) if value is None else value
    return widgets.bound(f"search-{name}", shown, partial(change, name))


def memo(name: str, sources: tuple[Any, ...], make: Callable[[], Made]) -> Made:
    """What ``make`` gives. It is called again only when one of the sources has changed."""
    made = st.session_state["search-memo"]
    if name not in made or made[name][0] != sources:
        made[name] = sources, make()
    return made[name][1]
