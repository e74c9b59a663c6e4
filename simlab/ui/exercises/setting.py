"""The form that sets the visitor's study as an exercise."""

import streamlit as st

from simlab.exercises.classroom import cautions, obstacle
from simlab.exercises.exercise import MAX_INSTRUCTIONS, MAX_TITLE
from simlab.inputs.edits import with_suggested_learner
from simlab.inputs.judging_runs import contents
from simlab.phrases import count, listing
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.text import plain, warn

EXAMPLE = "Pick at most six reference cases, train, and hand in. Which kinds of case help most?"


def form() -> None:
    study = session.study()
    if session.exercise():
        st.info("This study is your own copy of an exercise, so it cannot be set as another.")
        steps.link("exercise", "Go to your exercise")
        return
    if problem := obstacle(study):
        st.info(problem, icon=":material/info:")
        steps.link("data", "Choose a table")
        return
    typed, summary = st.columns([1.4, 1], gap="large")
    with typed:
        widgets.text_input(
            "Title", widgets.remembered("exercise-title", _usual_title()), max_chars=MAX_TITLE
        )
        widgets.text_area(
            "Instructions for the students",
            widgets.remembered("exercise-instructions", ""),
            max_chars=MAX_INSTRUCTIONS,
            placeholder=EXAMPLE,
            height=150,
        )
        if size := len(study.references):
            widgets.toggle(
                f"Students start with my {count(size, 'reference case')}",
                widgets.remembered("exercise-references", True),
            )
        st.button("Create the exercise", on_click=_create, type="primary", icon=":material/add:")
    with summary:
        _what_students_get()
        warn(cautions(study))


def _usual_title() -> str:
    return session.study().table.name[:MAX_TITLE]


def _what_students_get() -> None:
    study = session.study()
    split, inputs = study.split, study.inputs
    learner = with_suggested_learner(inputs, uploaded=False).training.title
    given = [f"{learner} with your settings", *contents(inputs.judging)]
    with st.container(border=True):
        st.markdown(
            f"**Each student gets** the {len(split.train):,} training and "
            f"{len(split.validation):,} validation rows of {plain(study.table.name)}, and "
            f"{plain(listing(given))}. They do not get your runs.\n\n"
            f"**The {count(len(split.test), 'test row')} stay hidden** until you reveal them. "
            f"Each hand-in is scored on them by its {inputs.headline.title}."
        )
        steps.link("data", "Change the table or the split")


def _create() -> None:
    # Read from the widgets, since their own callbacks may run after this one.
    exercise = session.attempt(
        session.classroom().create,
        session.study(),
        widgets.latest("exercise-title", _usual_title()),
        widgets.latest("exercise-instructions", ""),
        with_references=widgets.latest("exercise-references", True),
    )
    if exercise:
        st.query_params.from_dict({"teacher": exercise.brief.teacher_key})
