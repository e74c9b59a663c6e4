"""Figures and the picker, as Streamlit components.

st.plotly_chart loses zoom and quick clicks, and flickers when polled, so figures go through
simlab's own chart.js.
"""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
import streamlit as st

from simlab.phrases import count
from simlab.reports.picker import chooser_data, chosen_case, picker_data
from simlab.reports.picker_edits import EditResult, apply_edits
from simlab.reports.plots.scripts import asset, figure_data
from simlab.reports.projection_views import View
from simlab.ui import session
from simlab.ui.text import plain

if TYPE_CHECKING:  # it imports Numba, which the first page does without
    from simlab.reports.panel import Panel

MOST_LINES = 30  # a longer table scrolls
# The rows of buttons above and below a plot, in pixels with their margins, as in chart.css.
TOOLBAR_HEIGHT, DOWNLOADS_HEIGHT = 42, 20

# Streamlit calls this again whenever the data change. The chart is made once, and then updated.
MOUNT = """
export default function ({ parentElement, data, setStateValue }) {
  const mounted = (parentElement.simlab ??= {
    made: plotlyReady(parentElement, data.figure?.layout.height).then((Plotly) => MAKE),
  });
  mounted.send = setStateValue;
  mounted.made.then((made) => made.update(data));
}
"""
_CHART = asset("chart.js") + MOUNT.replace("MAKE", "createChart(parentElement, Plotly)")
_BARS = (
    asset("chart.js", "bars.js")
    + """
export default function ({ parentElement, data }) {
  (parentElement.simlab ??= createBars(parentElement)).update(data);
}
"""
)
_PICKER = asset("chart.js", "picker.js") + MOUNT.replace(
    "MAKE", 'createPicker(parentElement, Plotly, (message) => mounted.send("message", message))'
)


def component(name: str, js: str, **assets: str) -> Any:
    return st.components.v2.component(f"simlab_{name}", js=js, isolate_styles=False, **assets)


def chart(name: str, figure: go.Figure, view: object = "") -> None:
    """Draw a figure. ``name`` is unique on the page; zoom lasts until ``view`` changes."""
    data = figure_data(figure)
    data["layout"]["uirevision"] = f"{name} {view}"
    component("chart", _CHART)(
        key=f"chart-{name}",
        data={"name": name, "figure": data},
        height=figure.layout.height + DOWNLOADS_HEIGHT,
    )


def bars(name: str, figure: go.Figure) -> None:
    """Draw a figure like `balance_figure`'s without waiting for plotly.js."""
    component("bars", _BARS)(key=f"bars-{name}", data={"name": name, "figure": figure_data(figure)})


def show_panels(panels: Iterable["Panel"], view: object) -> None:
    """Figures two abreast where there is room, and tables across the page."""
    free: list[Any] = []
    for panel in panels:
        is_figure = isinstance(panel.content, go.Figure)
        free = (free or list(st.columns(2, gap="large"))) if is_figure and not panel.wide else []
        with free.pop(0) if free else st.container():
            st.subheader(plain(panel.title), anchor=False)
            st.caption(plain(panel.about))
            if is_figure:
                chart(panel.name, panel.content, view)
            else:
                height: Any = "content" if len(panel.content) <= MOST_LINES else "auto"
                st.dataframe(panel.content, hide_index=True, height=height, placeholder="")


def take_picks() -> None:
    """Apply the picker's new edits. Call it before drawing anything that shows the picks."""
    if session.kept().deleted:
        st.rerun()
    if message := st.session_state.get("picker", {}).get("message"):
        applied = st.session_state.setdefault("applied", {})
        outcome = session.attempt(apply_edits, session.study(), message, applied) or EditResult()
        if outcome.refused:
            st.toast(
                f"Skipped {count(outcome.refused, 'unlabelled row')}: a reference needs a class."
            )
        if outcome.inspected is not None:
            st.session_state["case"] = outcome.inspected


def picker(view: View, highlighted: Sequence[int], busy: bool) -> None:
    """While ``busy``, the picker has the page drawn again every moment, for the advice to come."""
    data = picker_data(session.study(), view, st.session_state.get("applied", {}), highlighted)
    # Data that are the same as before would not reach the browser, which would then stop asking.
    data |= {"inspects": True, "busy": busy and time.monotonic()}
    height = TOOLBAR_HEIGHT + data["figure"]["layout"]["height"] + DOWNLOADS_HEIGHT
    component("picker", _PICKER)(
        key="picker", data=data, height=height, on_message_change=lambda: None
    )


def take_choice(view: str) -> int | None:
    """The case that was just clicked on the `chooser`, if it was showing this view."""
    if message := st.session_state.get("chooser", {}).get("message"):
        return chosen_case(message, view, st.session_state.setdefault("applied", {}))
    return None


def chooser(figure: go.Figure, view: str) -> None:
    """A projection on which a click names a case, for `take_choice`."""
    data = chooser_data(figure, view, st.session_state.get("applied", {}))
    component("picker", _PICKER)(
        key="chooser",
        data=data,
        height=TOOLBAR_HEIGHT + figure.layout.height + DOWNLOADS_HEIGHT,
        on_message_change=lambda: None,
    )
