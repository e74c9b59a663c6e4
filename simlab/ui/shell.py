"""What surrounds every page: navigation, styles, the visitor's study, and errors."""

import streamlit as st

from simlab.ui import loading, navigation
from simlab.ui.navigation import ASSETS, MENUS

STYLE_SHEETS = ("page.css", "judging.css")


def main() -> None:
    st.set_page_config(
        page_icon=ASSETS / "icon.svg", layout="wide", menu_items={"About": navigation.ABOUT}
    )
    st.logo(ASSETS / "logo.svg", size="large")
    menus = {title: [navigation.page(name) for name in names] for title, names in MENUS.items()}
    page = st.navigation(menus, position="top")
    st.set_page_config(page_title=f"{page.title} · simlab")
    with st.container(key="plumbing"):
        styles = "".join((ASSETS / name).read_text("utf-8") for name in STYLE_SHEETS)
        st.html(f"<style>{styles}</style>")
        loading.load_plotly(needed=page.url_path != "")
        loading.import_library()
        from simlab.ui import recent, session

        # A teaching page's link is made to be passed round, so it must not carry a study's key.
        if page.url_path not in navigation.TEACHING:
            session.attach()
            recent.remember()
    loading.compile_soon()
    page.run()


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
