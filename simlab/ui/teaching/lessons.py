"""A lesson's choices, which live in the URL, and its panels."""

from collections.abc import Collection, Sequence
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from simlab.reports.plots import plane
from simlab.reports.plots.scripts import asset, figure_data
from simlab.teaching.lessons import LESSONS, Finding, LessonPanel
from simlab.teaching.settings import FALLBACK, read_choice
from simlab.ui.common import charts
from simlab.ui.text import warn

_JS, _CSS = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))
_PLANE = asset("chart.js", "plane.js") + charts.MOUNT.replace(
    "MAKE", "createPlane(parentElement, Plotly)"
)


def from_url(name: str, choices: Collection[Any], default: Any) -> Any:
    """The value that the URL gives, or else the default, with a warning if the URL's is bad."""
    try:
        return read_choice(name, st.query_params.get(name, str(default)), choices)
    except ValueError as error:
        warn([FALLBACK.format(error)])
        del st.query_params[name]
        return default


def begin(name: str) -> None:
    """Load the page's styles, and scroll to the top if this lesson has just been opened."""
    st.html(f"<style>{_CSS}</style>")
    with st.container(key="lesson-top"):
        charts.component("lesson_top", _JS)(key="lesson-scroll", data={"lesson": name})


# The lessons have under two hundred outcomes in all, so each is computed once, for all visitors.
@st.cache_resource(show_spinner=False)
def outcome(name: str, value: int) -> Finding:
    return LESSONS[name].run(value)


def show_row(names: Sequence[str], panels: Sequence[LessonPanel]) -> None:
    """Panels side by side. Their charts take the first of ``names``."""
    for place, name, panel in zip(st.columns(len(panels)), names, panels, strict=False):
        with place, st.container(gap="xsmall"):
            show(name, panel)


def show(name: str, panel: LessonPanel) -> None:
    st.subheader(panel.title, anchor=False)
    if isinstance(panel.content, pd.DataFrame):
        numbers = st.column_config.NumberColumn(format="%.2f")
        columns = dict.fromkeys(panel.content.select_dtypes("number"), numbers)
        st.dataframe(panel.content, hide_index=True, column_config=columns)
    else:
        _draw(name, panel.content)
    if panel.readouts:
        readouts = "".join(
            "<div><span>{}</span><b>{}</b><small>{}</small></div>".format(*map(escape, readout))
            for readout in panel.readouts
        )
        st.html(f'<div class="simlab-readouts">{readouts}</div>')
    if panel.about:
        st.caption(panel.about)


def _draw(name: str, figure: go.Figure) -> None:
    if plane.is_plane(figure):
        data = {"name": name, "figure": figure_data(figure)}
        charts.component("plane", _PLANE)(key=f"plane-{name}", data=data)
    else:
        charts.chart(name, figure)
