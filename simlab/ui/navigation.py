"""The pages and their menus. It is drawn before anything heavy is imported."""

from pathlib import Path

import streamlit as st

from simlab import __version__
from simlab._paths import ROOT

ASSETS = Path(__file__).parent / "assets"
ABOUT = f"**simlab {__version__}**, a workbench for learning what makes two cases similar."

# The name of each script in pages/, which is also its URL, with its title and icon.
# The first steps have numbers in the place of icons.
FIRST_STEPS = {
    "data": ("Data", ""),
    "references": ("Reference set", ""),
    "train": ("Train", ""),
    "results": ("Results", ""),
}
USING = {
    "predict": ("Predict", "target"),
    "similar": ("Similar cases", "manage_search"),
    "export": ("Save and export", "download"),
}
STEPS = FIRST_STEPS | USING
# The pages that stand beside the steps, in menus of their own.
JUDGING = {
    "judge": ("Questions", "compare_arrows"),
    "weights": ("Column weights", "tune"),
    "label": ("Label rows", "label"),
}
MEASURING = {
    "convergence": ("Convergence", "trending_down"),
    "compare": ("Compare", "leaderboard"),
    "papers": ("Papers", "science"),
}
TEACHING = {"lessons": ("Lessons", "school"), "playground": ("Playground", "toys")}
EXERCISES = {
    "exercise": ("Your exercise", "assignment"),
    "classroom": ("Run an exercise", "co_present"),
}
MENUS = {
    "": FIRST_STEPS,
    f"{len(FIRST_STEPS) + 1} · Use": USING,
    "Teach the metric": JUDGING,
    "Measure": MEASURING,
    "Classroom": TEACHING | EXERCISES,
}
PAGES = STEPS | JUDGING | MEASURING | TEACHING | EXERCISES


def page(name: str) -> st.Page:
    title, icon = PAGES[name]
    if name in FIRST_STEPS:
        title = f"{list(FIRST_STEPS).index(name) + 1} · {title}"
    return st.Page(
        ROOT / "pages" / f"{name}.py",
        title=title,
        icon=f":material/{icon}:" if icon else None,
        url_path=name,
        default=name == "data",
    )
