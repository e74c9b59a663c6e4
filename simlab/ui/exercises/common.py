"""What the students' page and the teacher's page share."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode, urljoin

import streamlit as st


def address(page: str, **query: str) -> str:
    """A page's full address as this browser reaches the server, which may be through a proxy."""
    this_page = (st.context.url or "").rstrip("/")
    return urljoin(this_page, f"{page}?{urlencode(query)}")


def local_time(moment: str) -> str:
    """A time in ISO 8601, as the browser's clock would show it."""
    time = datetime.fromisoformat(moment)
    if (minutes := st.context.timezone_offset) is not None:
        time = time.astimezone(timezone(timedelta(minutes=-minutes)))
    return f"{time:%Y-%m-%d %H:%M}"


def redraw_on_change(read: Callable[[], object], shown: object, seconds: float) -> None:
    """Run the page again as soon as ``read`` no longer gives what is ``shown``."""

    @st.fragment(run_every=seconds)
    def watch() -> None:
        try:
            changed = read() != shown
        except ValueError:  # the exercise has been deleted, and the page will say so
            changed = True
        if changed:
            st.rerun()

    watch()
