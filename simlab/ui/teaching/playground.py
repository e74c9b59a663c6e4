"""The Playground's settings, which live in the URL, and its player."""

from dataclasses import replace
from typing import Any

import streamlit as st

from simlab.reports.plots.scripts import asset
from simlab.teaching.film import record
from simlab.teaching.playground import edited, player_data
from simlab.teaching.settings import Settings
from simlab.ui.common import charts, widgets
from simlab.ui.text import plain, warn

MOST_FILMS = 64  # kept for all visitors together, at a few megabytes each

_PLAYER = asset("chart.js", "player.js") + charts.MOUNT.replace(
    "MAKE", 'createPlayer(parentElement, Plotly, (message) => mounted.send("message", message))'
)


def settings() -> Settings:
    """The URL's settings with the user's latest changes, which are written back to the URL."""
    state = st.session_state
    # A quick second change arrives with the URL from before the first, so after a change the
    # session's copy counts. The URL counts on arrival, and after the Back button.
    problems: list[str] = []
    if not state.pop("playground-changed", False):
        state["playground"], problems = Settings.from_query(st.query_params)
    with st.container():
        warn(problems)
    if message := state.get("player", {}).get("message"):
        applied = state.setdefault("applied", {})
        for edit in message["edits"]:
            if edit["number"] > applied.get(message["client"], 0):
                applied[message["client"]] = edit["number"]
                try:
                    state["playground"] = edited(state["playground"], edit)
                except ValueError as error:
                    st.toast(plain(error))
    if (query := state["playground"].to_query()) != st.query_params.to_dict():
        st.query_params.from_dict(query)
    return state["playground"]


def change(**changes: Any) -> None:
    """Change the settings from a widget's callback."""
    if "playground" in st.session_state:
        st.session_state["playground"] = st.session_state["playground"].changed(**changes)
        st.session_state["playground-changed"] = True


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
        "applied": st.session_state.get("applied", {}),
    }
    component = charts.component("player", _PLAYER, css=asset("player.css"))
    with place:
        component(key="player", data=data, on_message_change=change)
