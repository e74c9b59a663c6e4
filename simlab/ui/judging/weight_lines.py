"""A line of controls for each column's weight, a page at a time."""

from functools import partial
from html import escape

import pandas as pd
import streamlit as st

from simlab.datasets.guidance import HEAVIEST
from simlab.phrases import count
from simlab.reports.judging import WEIGHT_WORDS
from simlab.reports.plots.judging_figures import weight_place, weight_text
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.text import plain

LINES = 15  # on a page
ORDERS = {"table": "In the table's order", "heaviest": "Heaviest first", "set": "Only those I set"}
ABOUT_FIXED = (
    "A fixed weight never changes. Any other is a starting belief, which your judgements and "
    "training can overrule."
)


def find(table: pd.DataFrame) -> pd.DataFrame:
    """Controls that narrow a `weight_table` down. Returns the lines that they leave."""
    hidden = {"label_visibility": "collapsed"}
    text = widgets.text_input(
        "Find a column",
        widgets.remembered("weights-find", ""),
        placeholder="Find a column",
        icon=":material/search:",
        **hidden,
    )
    order = widgets.selectbox(
        "Order", ORDERS, widgets.remembered("weights-order", "table"), **hidden
    )
    names = _ordered(table, order)
    return table.loc[[name for name in names if text.strip().casefold() in name.casefold()]]


def _ordered(table: pd.DataFrame, order: str) -> list[str]:
    """An order lasts while weights are edited, or a line would move from under the pointer."""
    inputs = session.study().inputs
    basis = order, inputs.data.digest, inputs.judging.answers
    known, names = st.session_state.get("weights-lines", (None, []))
    if order == "set":
        kept = names if known == basis else []
        names = table.index[table["said"].notna() | table.index.isin(kept)].tolist()
    elif known != basis:
        heaviest = table.sort_values("weight", ascending=False, kind="stable")
        names = (heaviest if order == "heaviest" else table).index.tolist()
    st.session_state["weights-lines"] = basis, names
    return names


def set_all(names: list[str]) -> None:
    """Give one weight to all the columns found, as when only a few of hundreds matter."""
    study = session.study()
    with st.popover(f"Set all {len(names):,}", disabled=not names):
        widgets.toggle("Keep those that I have set", widgets.remembered("all-keep", True))
        widgets.toggle("Fixed", widgets.remembered("all-fixed", False), help=ABOUT_FIXED)

        def apply(weight: float) -> None:
            kept = study.judging.weights if widgets.latest("all-keep", True) else {}
            weights = {name: weight for name in names if name not in kept}
            session.attempt(study.set_weights, weights, fixed=widgets.latest("all-fixed", False))

        for weight, word in WEIGHT_WORDS.items():
            st.button(word, on_click=apply, args=(weight,), width="stretch")


def lines(table: pd.DataFrame) -> None:
    """One page of the lines, and a way to the others."""
    if table.empty:
        st.caption("No column matches.")
        return
    starts = range(0, len(table), LINES)
    pages = {start: f"{start + 1:,} to {min(start + LINES, len(table)):,}" for start in starts}
    listed = hash(tuple(table.index))  # another list starts at its first page
    page = widgets.remembered(f"weights-page-{listed}", 0, pages)
    with st.container(key="weight-lines", gap="xsmall"):
        st.html(
            '<div class="simlab-weight-heads"><b>Column</b><b>How much it matters</b>'
            f'<b>Number</b><b title="{ABOUT_FIXED}">Fixed</b><b>Taught weight</b></div>'
        )
        for name, line in table.iloc[page.value : page.value + LINES].iterrows():
            _line(str(name), line)
    if len(pages) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            _turn("Previous", page, page.value - LINES, pages)
            widgets.selectbox("Columns shown", pages, page, label_visibility="collapsed", width=160)
            _turn("Next", page, page.value + LINES, pages)
            number = page.value // LINES + 1
            st.caption(f"Page {number} of {len(pages)}, {count(len(table), 'column')}")


def _turn(label: str, page: widgets.Binding, start: int, pages: dict[int, str]) -> None:
    st.button(label, on_click=page.change, args=(start,), disabled=start not in pages)


def _line(name: str, line: pd.Series) -> None:
    said = 1.0 if pd.isna(line["said"]) else float(line["said"])
    label, hidden = plain(name), {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f'<div class="simlab-weight-name" title="{escape(name)}">{escape(name)}</div>')
        word = said if said in WEIGHT_WORDS else None
        widgets.segmented_control(
            f"How much {label} matters",
            WEIGHT_WORDS,
            widgets.bound(f"weight-word-{name}", word, partial(_set_weight, name)),
            **hidden,
        )
        widgets.number_input(
            f"Weight of {label}",
            0.0,
            HEAVIEST,
            widgets.bound(f"weight-number-{name}", said, partial(_set_weight, name)),
            step=0.25,
            format="%g",
            **hidden,
        )
        widgets.toggle(
            f"Fix the weight of {label}",
            widgets.bound(f"weight-fixed-{name}", bool(line["fixed"]), partial(_set_fixed, name)),
            **hidden,
        )
        st.html(_taught(line))


def _set_weight(name: str, weight: float | None) -> None:
    study = session.study()
    study.set_weights({name: weight}, fixed=name in study.judging.fixed_weights)


def _set_fixed(name: str, fixed: bool) -> None:
    study = session.study()
    study.set_weights({name: study.judging.weights.get(name, 1.0)}, fixed=fixed)


def _taught(line: pd.Series) -> str:
    """The weight that the answers have led to, as a dot in its interval and in figures."""
    place, low, high = weight_place([line["weight"], line["low"], line["high"]])
    marks = f'<u style="left:{low:.1%};width:{high - low:.1%}"></u>'
    if not pd.isna(line["said"]):
        marks += f'<s style="left:{weight_place(line["said"]):.1%}"></s>'
    figures = weight_text(line["weight"], line["low"], line["high"], line["fixed"])
    return (
        f'<div class="simlab-weight"><i>{marks}<em style="left:{place:.1%}"></em></i>'
        f"<span>{figures}</span></div>"
    )
