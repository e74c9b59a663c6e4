"""The Playground's settings, which live in the URL, and its player."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from simlab.reports.plots.scripts import asset
from simlab.teaching import memory
from simlab.teaching.film import record
from simlab.teaching.playground import edited, player_data
from simlab.teaching.settings import OWN, Settings
from simlab.ui.common import charts, widgets
from simlab.ui.text import plain, warn

MOST_FILMS = 64  # kept for all visitors together, at a few megabytes each

_CSS = Path(__file__).with_suffix(".css").read_text("utf-8")
_PLAYER = asset("chart.js", "plane.js", "player.js") + charts.MOUNT.replace(
    "MAKE", 'createPlayer(parentElement, Plotly, (message) => mounted.send("message", message))'
)


def load_styles() -> None:
    st.html(f"<style>{_CSS}</style>")


def settings() -> Settings:
    """The URL's settings with the user's latest changes, which are written back to the URL."""
    state = st.session_state
    # A quick second change arrives with the URL from before the first, so after a change the
    # session's copy counts. The URL counts on arrival, and after the Back button.
    problems: list[str] = []
    if not state.pop("playground-changed", False):
        state["playground"], problems = Settings.from_query(st.query_params)
        if st.query_params:
            _remember()
        elif "player" not in state:  # the menu's link, from a page that has no player
            state["playground"] = _remembered()
    with st.container():
        warn(problems)
    if message := state.get("player", {}).get("message"):
        applied = state.setdefault("applied", {})
        for edit in message["edits"]:
            if edit["number"] > applied.get(message["client"], 0):
                applied[message["client"]] = edit["number"]
                _apply(edit)
    if (query := state["playground"].to_query()) != st.query_params.to_dict():
        st.query_params.from_dict(query)
    return state["playground"]


def _apply(edit: dict[str, Any]) -> None:
    state = st.session_state
    if isinstance(edit.get("recall"), str):
        state["playground-memory"] = memory.from_text(edit["recall"])
        if state["playground"] == Settings():
            state["playground"] = _remembered()
    else:
        try:
            state["playground"] = edited(state["playground"], edit)
        except ValueError as error:
            st.toast(plain(error))
    _remember()


def _remembered() -> Settings:
    return st.session_state.get("playground-memory", Settings())


def _remember() -> None:
    state = st.session_state
    state["playground-memory"] = memory.remembered(_remembered(), state["playground"])


def change(**changes: Any) -> None:
    """Change the settings from a widget's callback."""
    state = st.session_state
    if "playground" not in state:
        return
    if changes.get("data") == OWN:
        changes["points"] = _remembered().points
    state["playground"] = state["playground"].changed(**changes)
    state["playground-changed"] = True
    if changes:
        _remember()


def control(name: str, label: str, *, buttons: bool = False, **options: Any) -> None:
    """A slider, a list or a row of buttons for one of the settings."""
    shown = st.session_state["playground"].suited
    choices, value = shown.choices(name), getattr(shown, name)
    binding = widgets.bound(f"playground-{name}", value, lambda new: change(**{name: new}))
    if isinstance(choices, range):
        widgets.slider(label, choices[0], choices[-1], binding, step=choices.step, **options)
    elif isinstance(choices, tuple):
        widgets.select_slider(label, choices, binding, **options)
    elif buttons:
        widgets.segmented_control(label, choices, binding, **options)
    else:
        widgets.selectbox(label, choices, binding, **options)


@st.cache_resource(max_entries=MOST_FILMS, show_spinner=False)
def _player_data(query: dict[str, str]) -> dict[str, Any]:
    shown, _ = Settings.from_query(query)
    return player_data(record(shown), shown)


def player(shown: Settings) -> None:
    """The browser gets every frame at once, so playing asks nothing of the server."""
    place = st.container()
    with st.spinner("Training…"):  # below the player, which must not move
        data = _player_data(replace(shown.suited, frame=0).to_query())
    data = data | {
        "frame": shown.frame,
        "subject": f"{shown.data} {shown.learner}",
        "remembered": memory.as_text(_remembered()),
        "applied": st.session_state.get("applied", {}),
    }
    component = charts.component("player", _PLAYER, css=asset("player.css"))
    with place:
        component(key="player", data=data, on_message_change=change)
