"""The browser's own list of the studies that it has worked on."""

from pathlib import Path

import streamlit as st

from simlab.phrases import count
from simlab.ui import session

_JS = (Path(__file__).parent / "assets" / "recent.js").read_text("utf-8")


def _mount(key: str, **display: object) -> None:
    kept = session.kept()
    study = kept.study
    sizes = [count(len(study.references), "reference case"), count(len(study.runs), "run")]
    taught = {
        "answer": len(study.judging.answers),
        "column weight": len(study.judging.weights),
        "label": len(study.corrections),
    }
    sizes += [count(number, noun) for noun, number in taught.items() if number]
    data = {
        "key": kept.key,
        "name": f"{study.table.name} ({', '.join(sizes)})",
        "saved": session.store().on_disk(kept),
        "forget": st.session_state.get("forgotten", []),
    }
    component = st.components.v2.component("simlab_recent", js=_JS, isolate_styles=False)
    component(key=key, data=data | display)


def remember(key: str = "remember") -> None:
    """Add the study to the list, once it has been saved."""
    _mount(key, most=0)


def show(most: int, heading: str, empty: str = "") -> None:
    """Links to the other studies in the list."""
    _mount("recent", most=most, heading=heading, empty=empty)
