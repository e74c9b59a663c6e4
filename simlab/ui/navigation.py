"""The pages and their menus. It is drawn before anything heavy is imported."""

from pathlib import Path

import streamlit as st

from simlab import __version__
from simlab._paths import ROOT

ASSETS = Path(__file__).parent / "assets"
ABOUT = f"**simlab {__version__}**, a workbench for learning what makes two cases similar."

# The name of each script in pages/, which is also its URL, with its title and icon.
STEPS = {
    "data": ("Data", "table"),
    "references": ("Reference set", "ads_click"),
    "train": ("Train", "play_circle"),
    "results": ("Results", "grid_view"),
    "convergence": ("Convergence", "trending_down"),
    "predict": ("Predict", "target"),
    "similar": ("Similar cases", "manage_search"),
    "export": ("Save and export", "download"),
}
# The pages that stand beside the steps, in menus of their own.
JUDGING = {
    "judge": ("Questions", "compare_arrows"),
    "weights": ("Column weights", "tune"),
    "label": ("Label rows", "label"),
}
MEASURING = {"compare": ("Compare", "leaderboard"), "papers": ("Papers", "science")}
TEACHING = {"playground": ("Playground", "toys"), "lessons": ("Lessons", "school")}
MENUS = {"": STEPS, "Teach": JUDGING, "Measure": MEASURING, "Learn": TEACHING}
PAGES = STEPS | JUDGING | MEASURING | TEACHING


def page(name: str) -> st.Page:
    title, icon = PAGES[name]
    return st.Page(
        ROOT / "pages" / f"{name}.py",
        title=title,
        icon=f":material/{icon}:",
        url_path=name,
        default=name == "data",
    )
