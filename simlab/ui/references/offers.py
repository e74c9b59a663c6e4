"""Suggestions and prunings to accept or decline, and the history of the sets tried."""

from math import nan

import pandas as pd
import streamlit as st

from simlab.advice.records import Offer, OfferKind
from simlab.datasets.number_labels import outcome_text
from simlab.inputs import reference_files
from simlab.phrases import count
from simlab.ui import session
from simlab.ui.references.scoring import error_name, waiting
from simlab.ui.text import plain

MOST_LINES = 9


def _ask(request: OfferKind) -> None:
    session.study().preview.refresh(request)


def offers() -> None:
    study = session.study()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Suggest cases", on_click=_ask, args=("suggest",), icon=":material/lightbulb:")
        st.button(
            "Prune the set",
            on_click=_ask,
            args=("prune",),
            icon=":material/content_cut:",
            disabled=not study.references,
        )
        if declined := sum(map(len, study.record.declined.values())):
            label = f"Allow {count(declined, 'declined case')} again"
            st.button(label, on_click=study.advice.forget_declined, type="tertiary")
    if request := study.preview.request:
        looking = "Looking for cases…" if request == "suggest" else "Looking for a smaller set…"
        st.info(waiting() or looking)
    elif (offer := study.advice.offer) is None:
        st.caption(
            "**Suggest** finds the rows that would help most. **Prune** finds the smallest set "
            "that scores as well. Nothing changes until you accept."
        )
    elif offer.ids:
        _offer(offer)
    else:
        st.caption("Nothing more to " + ("add." if offer.kind == "suggest" else "remove."))


def _offer(offer: Offer) -> None:
    study, adding = session.study(), offer.kind == "suggest"
    headline = study.advice.assessment.headline
    name = "" if headline.name == "accuracy" else f"{headline.title} "
    scores = " ".join(
        f"{when} {name}{headline.text(nan if score[0] is None else score[0])}, "
        f"{error_name()} {score[1]:.3f}."
        for when, score in (("Before:", offer.before), ("After accepting all:", offer.after))
        if score
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{count(len(offer.ids), 'case')} to {'add' if adding else 'remove'}**, marked on "
            f"the plot. {scores}",
            width="stretch",
        )
        _choices("all", offer.ids, " all")
    shown = offer.ids[:MOST_LINES]
    references = study.references.with_rows(shown) if adding else study.references
    cases = reference_files.to_frame(study.inputs.data, references, readable=True, only=shown)
    for case, name, label in cases.iloc[:, :2].itertuples():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"{name} · {outcome_text(label)}"), width="stretch")
            if case >= 0 and st.button("Explain", key=f"explain-{case}", type="tertiary"):
                st.session_state["case"] = case
            _choices(case, [case])
    if len(offer.ids) > MOST_LINES:
        st.caption(f"{len(offer.ids) - MOST_LINES:,} more are not listed.")


def _choices(key: object, ids: list[int], suffix: str = "") -> None:
    advice = session.study().advice
    for label, choose in (("Accept", advice.accept), ("Decline", advice.decline)):
        st.button(label + suffix, f"{label}-{key}", on_click=session.attempt, args=(choose, ids))


def history() -> list[int]:
    """The sets tried. Returns the rows of the one selected, to be marked on the plots."""
    study = session.study()
    tried, headline = study.advice.history(), study.advice.assessment.headline
    if tried.empty:
        st.caption("Each set that gets a score is listed here, to compare and to return to.")
        return []
    table = pd.DataFrame(
        {
            "number": tried.index,
            "set": tried["set"],
            headline.title: tried[headline.name].map(headline.text),
            error_name(): tried["loss"].round(4),
            "compared with the current set": [
                "the current set"
                if line.current
                else _difference(line.more, line.fewer, line.moved)
                for line in tried.itertuples()
            ],
            "note": tried["comparable"].map({True: "", False: "other data or settings"}),
        }
    )
    event = st.dataframe(
        table,
        hide_index=True,
        height=280,
        key=f"history-{tried.index[0]}",
        on_select="rerun",
        selection_mode="single-row",
    )
    chosen = [t for t in study.record.tried if t.number in tried.index[event.selection.rows]]
    st.button(
        "Return to this set",
        on_click=_restore,
        args=[t.number for t in chosen],
        disabled=not chosen,
    )
    st.caption(
        "Select a set to mark its rows on the plots. If you try many sets, the best score is "
        "partly luck, so check it on the test rows, on the Train page."
    )
    rows = [row for t in chosen for row in t.references.rows]
    return [row for row, allowed in zip(rows, study.pickable(rows), strict=True) if allowed]


def _difference(more: int, fewer: int, moved: int) -> str:
    parts = []
    if more > moved or fewer > moved:
        parts.append(f"{more - moved:,} more, {fewer - moved:,} fewer")
    if moved:
        parts.append(f"{count(moved, 'ideal case')} with other values")
    return ", ".join(parts) or "the same cases"


def _restore(number: int) -> None:
    for note in session.attempt(session.study().advice.restore, number) or []:
        session.tell(note, "info")
