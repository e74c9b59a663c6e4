"""What surrounds every page: navigation, styles, the visitor's study, and errors."""

import streamlit as st

from simlab.ui import loading, navigation
from simlab.ui.navigation import ASSETS, MENUS

STYLE_SHEETS = ("page.css", "judging.css", "recent.css")


def main() -> None:
    st.set_page_config(
        page_icon=ASSETS / "icon.svg", layout="wide", menu_items={"About": navigation.ABOUT}
    )
    st.logo(ASSETS / "logo.svg", size="large")
    menus = {title: [navigation.page(name) for name in names] for title, names in MENUS.items()}
    page = st.navigation(menus, position="top")
    name = page.url_path or "data"
    st.set_page_config(page_title=f"{navigation.PAGES[name][0]} · simlab")
    with st.container(key="plumbing"):
        styles = "".join((ASSETS / name).read_text("utf-8") for name in STYLE_SHEETS)
        st.html(f"<style>{styles}</style>")
        loading.load_plotly(needed=page.url_path != "")
        loading.import_library()
        _find_study(name)
    loading.compile_soon()
    page.run()


def _find_study(page: str) -> None:
    from simlab.ui import recent, session
    from simlab.ui.exercises import joining

    # These pages are passed round or shown on a projector, so their links carry no study's key.
    if page in navigation.TEACHING or (page == "classroom" and "teacher" in st.query_params):
        return
    if "join" in st.query_params:
        joining.join(st.query_params["join"])
    session.attach()
    recent.remember()


def show_error(error: Exception) -> bool:
    """Show a sentence in place of a traceback, which Streamlit has already logged."""
    from simlab.ui.text import plain

    if isinstance(error, ValueError):
        st.error(plain(str(error)))
    else:
        st.error(
            f"Something went wrong on this page ({type(error).__name__}). Your work is unchanged. "
            "The details are in the terminal that runs simlab."
        )
    return True
