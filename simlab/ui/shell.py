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
    # Leaving an exercise link before it has opened would lose it, so it has no menu yet.
    joining = "join" in st.query_params
    page = st.navigation(menus, position="hidden" if joining else "top")
    name = page.url_path or "data"
    if joining and name != "exercise":
        st.switch_page(navigation.page("exercise"), query_params={"join": st.query_params["join"]})
    if name == "classroom" and "teacher" in st.session_state:  # a page switch empties the query
        st.query_params.setdefault("teacher", st.session_state["teacher"])
    st.set_page_config(page_title=f"{navigation.PAGES[name][0]} · simlab")
    with st.container(key="plumbing"):
        styles = "".join((ASSETS / name).read_text("utf-8") for name in STYLE_SHEETS)
        st.html(f"<style>{styles}</style>")
        loading.load_plotly(needed=page.url_path != "")
        loading.import_library()
        from simlab.ui import recent, session

        if _shows_a_study(name):
            session.attach()
            recent.remember()
    loading.compile_soon()
    page.run()


def _shows_a_study(page: str) -> bool:
    """The other links are passed round or shown on a projector, so they carry no study's key."""
    if page == "exercise":
        return "join" not in st.query_params
    if page == "classroom":
        return "teacher" not in st.query_params
    return page not in navigation.TEACHING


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
