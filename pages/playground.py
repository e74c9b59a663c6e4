"""Watch a learner at work on toy data. Every setting is in the URL."""

import streamlit as st

from simlab.teaching.captions import caption, layer_titles
from simlab.teaching.settings import CHOICES, LAYERS, OWN, SHAPES
from simlab.ui import steps
from simlab.ui.common import widgets
from simlab.ui.teaching import playground
from simlab.ui.teaching.playground import control

steps.begin(
    "playground",
    "Press **Play** to watch a learner reshape distance. The colours show the class or number that "
    "it would give each place. This page's link holds all its settings.",
    news=False,
)
asked = playground.settings()
settings = asked.suited
jsl = settings.learner == "jsl"


def data_controls() -> None:
    control("data", "Data")
    if settings.data != OWN:
        with st.container(horizontal=True, vertical_alignment="center"):
            control("level", SHAPES[settings.data].dial)
            following = {"seed": (settings.seed + 1) % len(CHOICES["seed"])}
            st.button(
                "Redraw", help="Other random cases", on_click=playground.change, kwargs=following
            )


def reference_controls() -> None:
    control("reference", "Reference points")
    if settings.reference == "gaussian":
        control("alpha", "Level α", format="%d%%", help="The share of a class in its ellipse.")
    elif settings.has_number:
        about = "The cases are sorted by their numbers, and cut into eight bands of equal size."
        control("per_class", "Points in each band", help=about)
    else:
        control("per_class", "Points in each class")


def jsl_controls() -> None:
    control("similarity", "Similarity")
    control("hidden", "Labels hidden", format="%d%%")
    control("landmarks", "Landmarks, at most")
    control("unlabelled", "Landmarks come from", buttons=True, width="stretch")


def further_controls() -> None:
    if not settings.bends:
        control("metric", "Metric", buttons=True, width="stretch")
    control(settings.rate_name, "Learning rate")
    control("hidden", "Labels hidden", format="%d%%")
    if settings.learner == "xcosil" and settings.reference != "learned":
        about = "Moves one reference point toward the farthest case of another class."
        if settings.has_number:
            about = "Moves the lowest reference point toward the case with the highest number."
        control("stray", "One reference strays", format="%d%%", help=about)


def space_control() -> None:
    spaces = {name: CHOICES["space"][name] for name in settings.spaces}
    bound = widgets.bound(
        "playground-space", settings.view, lambda new: playground.change(space=new)
    )
    widgets.segmented_control("View", spaces, bound, width="stretch")


def view_controls() -> None:
    usable = layer_titles(settings)
    if not usable:
        return

    def show(chosen: list[str]) -> None:
        kept = {*chosen, *(name for name in settings.show if name not in usable)}
        playground.change(show=tuple(name for name in LAYERS if name in kept))

    bound = widgets.bound("layers", [name for name in settings.show if name in usable], show)
    widgets.pills("Show", usable, bound, label_visibility="collapsed")


controls, view = st.container(key="teaching").columns([1, 3.1], gap="large")
with controls, st.container(gap="xsmall"):
    data_controls()
    control("learner", "Learner", buttons=True, width="stretch")
    if jsl:
        jsl_controls()
    else:
        about = "A matrix can only stretch the plane. A spline or a network can bend it."
        control("embedding", "Embedding", buttons=True, width="stretch", help=about)
        if settings.learner == "xcosil":
            reference_controls()
        space_control()
        with st.expander("More settings"):
            further_controls()
with view:
    playground.player(settings)
    view_controls()
    st.caption(caption(asked))
