"""The controls that overrule what the reader decided about a file."""

import codecs
import encodings
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from simlab.datasets.table import ROLES, Reading
from simlab.ui.common import widgets
from simlab.ui.text import plain

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "vertical bar"}
DECIMALS = {".": "point (1.5)", ",": "comma (1,5)"}
COMMON_ENCODINGS = {
    "utf-8": "any language",
    "utf-16": "any language",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "mac-roman": "Western European, from an old Mac",
}
_NOT_FOR_FILES = {"charmap", "idna", "punycode", "raw-unicode-escape", "unicode-escape"}
ROLE_BOXES = 16  # up to this many columns each get a box; more get a table


@cache
def text_encodings() -> list[str]:
    """Every encoding that Python can read a file in, the common ones first."""
    names = set()
    for module in pkgutil.iter_modules(encodings.__path__):
        with suppress(LookupError, UnicodeError):  # Some codecs, such as zlib, are not for text.
            "a".encode(module.name)
            names.add(codecs.lookup(module.name).name)
    return [*COMMON_ENCODINGS, *sorted(names - _NOT_FOR_FILES - set(COMMON_ENCODINGS))]


def layout_controls(
    key: str, reading: Reading, options: dict[str, Any], change: Callable[[str, Any], None]
) -> None:
    """The sheet, header, separator, decimal mark and encoding, where the format has them.

    Labels that were merged can be kept apart.
    """

    def bound(name: str, decided: Any) -> widgets.Binding:
        value = decided if options.get(name) is None else options[name]
        return widgets.bound(
            f"{key}-{name}", value, lambda new: change(name, None if new == [] else new)
        )

    def choice(name: str, label: str, names: dict[str, str], help: str | None = None) -> None:
        decided = getattr(reading, name)
        names = names | {
            value: value for value in (decided, options.get(name)) if value and value not in names
        }
        widgets.selectbox(label, names, bound(name, decided), placeholder="not decided", help=help)

    if len(reading.sheets) > 1:
        widgets.multiselect("Sheets", reading.sheets, bound("sheet", reading.sheets_read))
    with st.container(horizontal=True):
        if reading.format == "text" or reading.sheets:
            widgets.number_input(
                "Header line",
                0,
                None,
                bound("header", reading.header),
                help="The first line or row with column names; 0 if there is none.",
            )
            if reading.format == "text":
                choice("separator", "Separator", SEPARATORS)
            choice("decimal", "Decimal mark", DECIMALS)
        if reading.format == "text" or reading.encoding:
            languages = "\n".join(f"- {name}: {use}" for name, use in COMMON_ENCODINGS.items())
            choice("encoding", "Encoding", {name: name for name in text_encodings()}, languages)
    merged = [spelling for group in reading.merges for spelling in group]
    if merged or reading.kept_apart:
        widgets.multiselect(
            "Labels to keep apart",
            sorted({*merged, *reading.kept_apart}),
            widgets.bound(f"{key}-keep_apart", reading.kept_apart, partial(change, "keep_apart")),
            placeholder="None: labels that look alike are one class",
            help="Each label chosen here is a class of its own, however much it resembles another.",
        )


def role_controls(
    roles: dict[str, Any],
    chosen: dict[str, str],
    change: Callable[[dict[str, str]], None],
    kind: str = "class",
) -> None:
    if not roles:
        return
    label = "class" if kind == "class" else "outcome"
    titles = {role: label if role == "class" else role for role in ROLES}

    def assign(column: str, role: str) -> None:
        # A table has one class column, so naming a new one releases the old.
        kept = {name: old for name, old in chosen.items() if not old == role == "class"}
        change(kept | {column: role})

    predicted = f"The {label} column is what to predict, and may hold numbers."
    if kind == "none":
        predicted = "No column needs to be the outcome."
    st.caption(f"The model learns from the features. {predicted} An id only names the rows.")
    if len(roles) <= ROLE_BOXES:
        grid = st.grid(min_column_width=150)
        with grid:
            for column, role in roles.items():
                binding = widgets.bound(f"role-of-{column}", role, partial(assign, column))
                widgets.selectbox(plain(column), titles, binding)
        return
    left, right = st.columns(2)
    left.dataframe(
        pd.DataFrame({"column": list(roles), "role": [titles[role] for role in roles.values()]}),
        hide_index=True,
        height=230,
    )
    with right:
        names = list(roles)
        column = widgets.selectbox("Column", names, widgets.remembered("column", names[0], names))
        binding = widgets.bound(f"role-of-{column}", roles[column], partial(assign, column))
        widgets.selectbox("Its role", titles, binding)
