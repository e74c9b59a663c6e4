"""The slow parts of the first page: Python's imports and the browser's, done side by side."""

import gzip
import threading
from functools import cache
from importlib import import_module
from importlib.metadata import version

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from simlab.reports.plots.scripts import asset, plotly_loader
from simlab.ui.navigation import ASSETS

HEAD_START = 5  # seconds, in which the first page has the cores to itself

# The address is relative, so it holds under any base path.
_SCRIPT = f"simlab-plotly-{version('plotly')}.js"
_LOADER = (ASSETS / "load_plotly.js").read_text("utf-8")
_importing = threading.Lock()


def import_library() -> None:
    """Import what every page needs, or wait until another thread has.

    Two threads that import one package at once can each be handed a part that is half made.
    """
    with _importing:
        import_module("simlab.ui.common.charts")


def load_plotly(needed: bool) -> None:
    """Have the browser fetch plotly.js, which it then keeps in its cache.

    Its first run holds the browser for up to a second, so a page that needs none is drawn first.
    """
    st.components.v2.component(
        "simlab_plotly", js=_LOADER, css=asset("chart.css"), isolate_styles=False
    )(key="plotly", data={"address": _SCRIPT, "delay": 0 if needed else HEAD_START})


@st.cache_resource(show_spinner=False)
def compile_soon() -> None:
    """Compile the CPU kernel while the first visitor reads, not when they pick or press Start."""

    def compile_kernel() -> None:
        from simlab.learners.compatibility.xcosil import XCoSiL

        XCoSiL(epochs=1, device="cpu").fit([[0.0, 0.0], [1.0, 1.0]], [0, 1])

    timer = threading.Timer(HEAD_START, compile_kernel)
    timer.daemon = True
    timer.start()


@cache
def _packed() -> bytes:
    # The first line has Chromium compile it as it arrives, off the thread that paints the page.
    return gzip.compress(f"//# allFunctionsCalledOnLoad\n{plotly_loader()}".encode(), 2)


def _send_plotly(request: Request) -> Response:
    headers = {"Content-Encoding": "gzip", "Cache-Control": "max-age=31536000, immutable"}
    return Response(_packed(), headers=headers, media_type="text/javascript")


ROUTES = [Route(f"/{{base:path}}{_SCRIPT}", _send_plotly)]
