"""Short lessons. The URL names the lesson, and where its slider stands."""

from itertools import pairwise

import streamlit as st

from simlab.teaching import LESSON_TITLES
from simlab.teaching.lessons import LESSONS
from simlab.ui import navigation
from simlab.ui.common import widgets
from simlab.ui.teaching import lessons, links

with st.container():
    name = lessons.from_url("lesson", LESSONS, next(iter(LESSONS)))
    lesson = LESSONS[name]
    value = lessons.from_url("value", lesson.values, lesson.default)
lessons.begin(name)


def open_lesson(chosen: str) -> None:
    st.query_params.from_dict({"lesson": chosen})


def turn(new: int) -> None:
    st.query_params.from_dict({"lesson": name, "value": str(new)})


with st.container(gap="medium"):
    st.title(LESSON_TITLES[name], anchor=False)
    widgets.segmented_control(
        "Lesson",
        {each: f"{number} · {LESSON_TITLES[each]}" for number, each in enumerate(LESSONS, 1)},
        widgets.bound("lesson", name, open_lesson),
        label_visibility="collapsed",
    )

words, results = st.container(key="teaching").columns([1, 2.3], gap="medium")
with words, st.container(key="lesson-words"):
    st.markdown(lesson.text)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**Try it.** {lesson.task}")
        widgets.slider(
            lesson.dial,
            lesson.values[0],
            lesson.values[-1],
            widgets.bound(f"lesson-{name}", value, turn),
            step=lesson.values.step,
        )

with results:
    panels = st.container(key="lesson-panels", gap="xsmall")
    with st.spinner("Training…"):  # below the conclusion and the pictures, which must not move
        outcome = lessons.outcome(name, value)
with panels:
    st.container(key="conclusion").info(outcome.finding)
    lessons.show_row(("lesson-left", "lesson-right"), outcome.panels)
    if outcome.about:
        st.caption(outcome.about)
    if outcome.further:
        lessons.show_row(("lesson-further", "lesson-last"), outcome.further)

with st.container(horizontal=True):
    st.page_link(
        navigation.page("playground"),
        label="**Open this in the Playground**",
        query_params=outcome.settings.to_query(),
    )
    if following := dict(pairwise(LESSONS)).get(name):
        links.lesson_link(following, f"**Next: {LESSON_TITLES[following]}**")
