"""Giving the query: a row, a typed case, or one of a file's."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from simlab.datasets.encoders import Date, Encoder, Number
from simlab.datasets.encoders.cells import as_text
from simlab.model import Model
from simlab.phrases import count
from simlab.study.similar import find_rows
from simlab.ui.common import widgets
from simlab.ui.similar import files, sources, state
from simlab.ui.similar.files import Cases
from simlab.ui.text import plain

WAYS = {"row": "A row", "typed": "Type a case", "file": "A file of cases"}
MOST_LISTED = 2000  # rows or values in one list; among more, the user looks one up
MOST_BOXES = 20  # of more columns, the user chooses those to type


@dataclass(frozen=True, eq=False)
class Query:
    """One case, as a frame. Unless it was typed, it is the ``row`` of some ``cases``."""

    frame: pd.DataFrame
    cases: Cases | None = None
    row: int | None = None

    @property
    def name(self) -> str:
        return str(self.frame.index[0])

    def row_in(self, searched: Cases) -> int | None:
        """Its position among the searched cases, if it is one of them."""
        return self.row if self.cases is searched else None


def start_from(cases: Cases, row: int) -> None:
    """Make one of the searched rows the query."""
    search = state.current()
    search.way, search.sought = "row", ""
    search.row_of = "file" if cases.table is None else "table"
    _choose_row(cases, row)


def ask(model: Model, searched: Cases, must_match: list[str]) -> Query | None:
    """The inputs for the query, and the query, or None while there is none."""
    search = state.current()
    way = widgets.segmented_control("Find cases like", WAYS, state.binding("way"))
    if way == "typed":
        return _typed(model, searched, must_match)
    cases: Cases | None = searched
    if way == "file":
        about = "Each row is a query. It may give only some columns, which are matched by name."
        cases = files.held_cases("queries", "File of queries", about, model)
    elif searched.table is None:
        own = sources.own_cases()
        tables = {"table": plain(own.name), "file": plain(searched.name)}
        widgets.radio("A row of", tables, state.binding("row_of"), horizontal=True)
        cases = own if search.row_of == "table" else searched
    if cases is None:
        return None
    row = _row_box(cases)
    return Query(cases.rows.iloc[[row]], cases, row)


def _row_of(cases: Cases) -> int:
    return state.current().rows.get(cases.key, 0)


def _choose_row(cases: Cases, row: int) -> None:
    state.change("rows", state.current().rows | {cases.key: row})


def _row_box(cases: Cases) -> int:
    row, names = _row_of(cases), cases.rows.index
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(names) <= MOST_LISTED:
            listed, hits = list(range(len(names))), None
        else:
            sought = widgets.text_input(
                f"Find one of the {count(len(names), 'row')}",
                widgets.bound("search-sought", state.current().sought, partial(_seek, cases)),
                placeholder="An id, part of one, or a row number",
                icon=":material/search:",
            )
            hits = _hits(cases, sought) if sought.strip() else None
            listed = list(dict.fromkeys([*(hits or []), row]))
        titles = {
            place: name if name == f"row {place + 1}" else f"{name} (row {place + 1})"
            for place, name in zip(listed, names[listed], strict=True)
        }
        widgets.selectbox(
            "Case",
            titles,
            widgets.bound("search-row", row, partial(_choose_row, cases)),
            help="Type an id or a row number in the box, or click a case on the projection.",
        )
    if hits == []:
        st.warning(
            plain(f"No row has the id or number '{sought}'. The case is still {names[row]}.")
        )
    return row


def _seek(cases: Cases, text: str) -> None:
    state.change("sought", text)
    if text.strip() and (hits := _hits(cases, text)):
        _choose_row(cases, hits[0])


def _hits(cases: Cases, text: str) -> list[int]:
    ids = cases.rows.index.to_frame(index=False)
    if cases.table is not None:
        ids = cases.table.ids.reindex(ids.index)
    return state.memo("hits", (cases, text), lambda: find_rows(ids, text))


def _typed(model: Model, searched: Cases, must_match: list[str]) -> Query | None:
    """A box for each column, and for any other that must match. They start empty."""
    search, encoders = state.current(), model.preprocessor_.encoders
    names = [name for name, encoder in encoders.items() if encoder.names]
    if len(names) > MOST_BOXES:
        chosen = state.binding("typed_columns")
        names = widgets.multiselect("Columns to give", names, chosen, placeholder="Choose some")
    names = list(dict.fromkeys([*names, *must_match]))
    with st.grid(min_column_width=140):
        for name in names:
            _box(searched, name, encoders.get(name))
    given = {name: text for name in names if (text := search.typed.get(name, "")).strip()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Fill in what you know. An empty box has no effect.")
        row = _row_of(searched)
        st.button(
            f"Copy {plain(searched.rows.index[row])}",
            on_click=_copy,
            args=(searched.rows.iloc[[row]][names],),
            help="Start from the values of the row that was chosen last.",
            type="tertiary",
            icon=":material/content_copy:",
        )
        st.button(
            "Clear",
            on_click=state.change,
            args=("typed", {}),
            type="tertiary",
            icon=":material/backspace:",
            disabled=not given,
        )
    if not given:
        return None
    for name, text in given.items():
        if isinstance(encoder := encoders.get(name), Number):
            _check_quantity(encoder, text)
    return Query(pd.DataFrame([given], index=["the typed case"]))


def _box(searched: Cases, name: str, encoder: Encoder | None) -> None:
    value = state.current().typed.get(name, "")
    binding = widgets.bound(f"typed-{name}", value or None, partial(_type, name))
    if isinstance(encoder, Number):
        ends = (as_text(float(f"{end:.6g}")) for end in encoder.span or ())
        hint = "yyyy-mm-dd" if isinstance(encoder, Date) else " to ".join(ends)
    elif values := state.memo(f"values {name}", (searched,), lambda: _values(searched.rows[name])):
        choices = {None: "(any)"} | {each: each for each in [*values, value] if each}
        widgets.selectbox(plain(name), choices, binding, accept_new_options=True)
        return
    else:
        hint = ""
    widgets.text_input(
        plain(name), widgets.bound(binding.name, value, binding.change), placeholder=hint
    )


def _values(cells: pd.Series) -> list[str]:
    """A column's values, unless they are quantities or too many to list."""
    if cells.dtype.kind in "fM" or len(values := cells.dropna().drop_duplicates()) > MOST_LISTED:
        return []
    return [as_text(value) for value in values.sort_values()]


def _type(name: str, text: str | None) -> None:
    state.change("typed", state.current().typed | {name: text or ""})


def _copy(row: pd.DataFrame) -> None:
    (cells,) = row.to_dict("records")
    state.change("typed", {name: _written(value) for name, value in cells.items()})


def _written(value: Any) -> str:
    return "" if pd.isna(value) else as_text(value).removesuffix(" 00:00:00")


def _check_quantity(encoder: Number, text: str) -> None:
    """Say how to write it, since 1,500 and 03/04/2024 each have two meanings."""
    try:
        encoder.encode(pd.Series([text]))
    except ValueError:
        form = "a plain number, such as 30000 or 1.5"
        if isinstance(encoder, Date):
            form = "a date with the year first, such as 2024-03-31"
        raise ValueError(f"Write '{encoder.column}' as {form}, not as '{text}'.") from None
