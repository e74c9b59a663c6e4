"""Opening a page, and leading on to another."""

from itertools import pairwise

import streamlit as st

from simlab.ui import session
from simlab.ui.navigation import EXERCISES, PAGES, STEPS, page


def link(name: str, label: str) -> None:
    """A link to a page, which keeps the study even when it is opened in a new tab."""
    st.page_link(
        page(name),
        label=f"**{label}**",
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params={"study": session.kept().key},
    )


def go_to(name: str) -> None:
    st.switch_page(page(name), query_params={"study": session.kept().key})


def begin(name: str, about: str, *, news: bool = True, following: str | None = None) -> None:
    """Open a page with its title, a link to the next step, a line on its terms, and any news."""
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.title(PAGES[name][0], anchor=False)
            if name not in EXERCISES and session.exercise():
                link("exercise", "Instructions and hand-in")
            if following := following or dict(pairwise(STEPS)).get(name):
                link(following, f"Next: {PAGES[following][0]}")
        if about:
            st.markdown(about)
        if news:
            session.show_news()
