"""Showing the matches: a card for each, and a table with all their columns."""

import math
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from simlab.datasets.number_labels import outcome_text
from simlab.model.search import Matches, closeness
from simlab.ui import session
from simlab.ui.similar.feedback import Feedback
from simlab.ui.similar.files import Cases
from simlab.ui.similar.queries import Query, start_from
from simlab.ui.text import plain

PER_PAGE = 10
DIFFERENCES = "A number with a sign says how far the match lies above or below the query."
HELD_OUT = (
    "A held-out case is kept for testing the models, so training leaves out any judgement on it. "
    "The taught metric uses all your judgements."
)


def cards(found: Matches, query: Query, searched: Cases, feedback: Feedback | None) -> None:
    """A page of the matches, each with its reasons and any buttons for feedback."""
    table, page = found.table(), 1
    if len(found) > PER_PAGE:
        pages = math.ceil(len(found) / PER_PAGE)
        page = st.pagination(pages, key=f"matches-{pages}-{query.name}")
    positions = found.positions.tolist()
    held_out = set()
    if feedback and feedback.metric.run:
        held_out = set(np.setdiff1d(positions, session.study().split.train))
    for line in range((page - 1) * PER_PAGE, min(page * PER_PAGE, len(found))):
        case, match = positions[line], table.iloc[line]
        with st.container(border=True, gap="xsmall", key=f"match-{line + 1}"):
            title = f"**{line + 1}\\. {plain(match['case'])}**{_outcome(searched, case)}"
            badge = " :gray-badge[held out]" if case in held_out else ""
            st.markdown(f"{title} · {closeness(match['closer than'])}{badge}")
            reasons = [
                f"**{label}:** {plain(match[label.lower()])}"
                for label in ("Alike", "Differs")
                if match[label.lower()]
            ]
            st.caption("  \n".join(reasons))
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                with st.popover("Why", size="small", icon=":material/table_rows:"):
                    _why(found.why(line))
                if feedback:
                    feedback.buttons(case, positions[:line])
                st.button(
                    "Search from it",
                    f"from-{case}",
                    on_click=start_from,
                    args=(searched, case),
                    type="tertiary",
                    size="small",
                )
    notes = [DIFFERENCES, *found.notes]
    if held_out:
        notes.append(HELD_OUT)
    st.caption(plain(" ".join(notes)))


def all_columns(found: Matches, query: Query, searched: Cases) -> None:
    """The query's own values, and below them each match's."""
    lines = found.table().drop(columns=["query", "alike", "differs"])
    lines["rank"] = lines["rank"].astype("str")
    lines["closer than"] = [
        closeness(share).removeprefix("closer than ") for share in found.closer_than
    ]
    first: dict[str, Any] = {"rank": "query", "case": query.name}
    (given,) = query.frame.reindex(columns=searched.rows.columns).to_numpy(object)
    for name, value in zip(lines.columns[-len(given) :], given, strict=True):
        if lines[name].dtype.kind in "iuf":
            first[name] = pd.to_numeric(value, errors="coerce")
        else:
            lines[name] = lines[name].astype("str")
            first[name] = None if pd.isna(value) else str(value).removesuffix(" 00:00:00")
    st.subheader("The query and its matches, with all their columns", anchor=False)
    st.dataframe(
        pd.concat([pd.DataFrame([first], columns=lines.columns), lines]).infer_objects(),
        hide_index=True,
        column_config={name: st.column_config.Column(pinned=True) for name in ("rank", "case")},
        placeholder="",
    )


def _why(reasons: pd.DataFrame) -> None:
    share = st.column_config.ProgressColumn(
        "share of distance",
        format="percent",
        min_value=0,
        max_value=1,
        color="violet",
        help="This column's part in the squared distance.",
    )
    st.dataframe(reasons, column_config={"case": "match", "share": share}, width=660)


def _outcome(searched: Cases, case: int) -> str:
    """The case's outcome, which another table has if it has a column of that name."""
    table = searched.table or session.study().table
    name = table.labels.name
    if not table.has_outcome or (searched.table is None and name not in searched.rows):
        return ""
    outcomes = searched.rows[name] if searched.table is None else table.labels
    prefix = "" if name is None else f"{name}: "
    return f" · {plain(prefix + outcome_text(outcomes.iloc[case]))}"
