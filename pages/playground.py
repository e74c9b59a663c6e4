"""Watch a learner at work on toy data. Every setting is in the URL."""

import streamlit as st

from simlab.teaching.captions import LEARNERS, caption, layer_titles
from simlab.teaching.settings import CHOICES, LAYERS, OWN, SHAPES
from simlab.ui import steps
from simlab.ui.common import widgets
from simlab.ui.teaching import playground
from simlab.ui.teaching.playground import control

steps.begin(
    "playground",
    "Press **Play** to watch a learner reshape distance. The background shows the class or number "
    "that it would predict at each place. This page's link holds all its settings.",
    news=False,
)
playground.load_styles()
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
                "Redraw",
                help="Draw a new random sample of cases.",
                on_click=playground.change,
                kwargs=following,
            )


def reference_controls() -> None:
    about = "How the reference cases, the stars, are chosen. Every case is compared with them."
    control("reference", "Reference set", help=about)
    if settings.reference == "gaussian":
        about = "The stars lie on an ellipse that holds this share of their class."
        control("alpha", "Size of the ellipses (α)", format="%d%%", help=about)
    elif settings.has_number:
        about = "The cases are sorted by their numbers, and cut into eight bands of equal size."
        control("per_class", "Reference cases per band", help=about)
    else:
        control("per_class", "Reference cases per class")


def jsl_controls() -> None:
    control("similarity", "Similarity", help="The formula that compares a case with a landmark.")
    control("hidden", "Labels hidden", format="%d%%")
    control("landmarks", "Greatest number of landmarks")
    control("unlabelled", "Landmarks come from", buttons=True, width="stretch")


def further_controls() -> None:
    if not settings.bends:
        about = (
            "A full matrix can stretch the plane in any direction, and a diagonal one only along "
            "the two axes. A matrix of rank 1 flattens the plane onto a line."
        )
        control("metric", "Kind of matrix", buttons=True, width="stretch", help=about)
    control(settings.rate_name, "Learning rate", help="The size of each step of learning.")
    control("hidden", "Labels hidden", format="%d%%")
    if settings.learner == "xcosil" and settings.reference != "learned":
        about = "Moves one reference case toward the farthest case of another class."
        if settings.has_number:
            about = "Moves the lowest reference case toward the case with the highest number."
        control("stray", "How far one reference case strays", format="%d%%", help=about)


def space_control() -> None:
    spaces = {name: CHOICES["space"][name] for name in settings.spaces}
    bound = widgets.bound(
        "playground-space", settings.view, lambda new: playground.change(space=new)
    )
    about = (
        "Original leaves the cases where they are. Learned moves them to where the embedding puts "
        "them at this epoch, so that distances on the screen are the learner's distances."
    )
    widgets.segmented_control("View", spaces, bound, width="stretch", help=about)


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
with controls, st.container(key="playground-controls", gap="xsmall"):
    data_controls()
    control("learner", "Learner", buttons=True, width="stretch", help=LEARNERS)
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
    st.container(key="playground-caption").caption(caption(asked))
