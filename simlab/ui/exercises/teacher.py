"""The teacher's page of one exercise: its links, its hand-ins as they arrive, and its controls."""

from functools import partial
from urllib.parse import urlparse

import pandas as pd
import streamlit as st

from simlab.datasets.spreadsheets import to_csv
from simlab.exercises import marking
from simlab.exercises.exercise import MAX_INSTRUCTIONS, MAX_TITLE, Exercise
from simlab.exercises.records import Brief, Student
from simlab.phrases import count, listing
from simlab.reports.exports import file_stem
from simlab.ui import recent, session
from simlab.ui.common import deleting, widgets
from simlab.ui.exercises import class_charts, hand_in_view
from simlab.ui.exercises.common import address, local_time, redraw_on_change
from simlab.ui.text import plain, warn

POLL_SECONDS = 2
TABS = ["Hand-ins", "What the class picked", "Test scores"]
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def show(exercise: Exercise) -> None:
    brief, students = exercise.brief, exercise.students()
    recent.remember_exercise(brief)
    handed_in = [student for student in students if student.hand_in]
    if (number := st.query_params.get("student")) is not None:
        if opened := next((each for each in handed_in if str(each.number) == number), None):
            _one_hand_in(exercise, brief, opened)
            return
        del st.query_params["student"]
    _heading(exercise, brief)
    _controls(exercise, brief, len(students), len(handed_in))
    if damaged := exercise.unreadable():
        warn([f"The records of {count(damaged, 'student')} are damaged, and are left out."])
    if handed_in:
        _hand_ins(exercise, brief, handed_in)
    else:
        st.info("Nobody has handed in yet. Hand-ins appear here as they arrive.")
    if missing := [each.title(brief.names_hidden) for each in students if not each.hand_in]:
        st.caption(f"Opened the link, but not handed in: {plain(listing(missing, most=40))}.")
    _settings(exercise, brief)
    st.button("Set another exercise", on_click=_leave, icon=":material/add:", type="tertiary")
    redraw_on_change(lambda: (exercise.brief, exercise.students()), (brief, students), POLL_SECONDS)


def _heading(exercise: Exercise, brief: Brief) -> None:
    link = address("exercise", join=exercise.key)
    with st.container():
        st.title(plain(brief.title), anchor=False)
        session.show_news()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Exercise link** for the students:", width="content")
            st.code(link, None, wrap_lines=True)
        if urlparse(link).hostname in THIS_MACHINE:
            st.caption(
                "This address works only on this computer. To reach a class, start simlab with "
                "`--address 0.0.0.0`, and open this page by the computer's name on the network."
            )


def _controls(exercise: Exercise, brief: Brief, opened: int, handed_in: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{handed_in:,} of {opened:,} handed in", anchor=False)
        widgets.toggle(
            "Hide names",
            widgets.bound("hide-names", brief.names_hidden, exercise.hide_names),
            help="For the projector: students go by their numbers, in the CSV file too. Put the "
            "browser in full screen as well, since its address bar shows your own link.",
        )
        st.download_button(
            "Download as CSV",
            lambda: to_csv(exercise.table(brief.names_hidden)),
            f"{file_stem(brief.title)}-hand-ins.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
            disabled=not handed_in,
        )
        if brief.revealed:
            st.badge("The test rows are revealed", icon=":material/visibility:")
            return
        with st.popover("Reveal the test rows", icon=":material/visibility:"):
            st.markdown(
                "Every student will see the test rows, their labels, and their own test score. "
                "Hand-ins become final, and this cannot be undone."
            )
            st.button(
                "Reveal them now", on_click=session.attempt, args=(exercise.reveal,), type="primary"
            )


def _hand_ins(exercise: Exercise, brief: Brief, handed_in: list[Student]) -> None:
    """Each view has a tab, so that the picks can be shown to the class without the test scores."""
    study = exercise.study
    table = marking.class_table(handed_in, study.inputs, brief.names_hidden)
    lines, picks, scores = st.tabs(TABS, key="class-tabs", on_change="rerun")
    if lines.open:
        with lines:
            _opener(brief, handed_in)
            _table(exercise, table)
    if picks.open:
        with picks:
            class_charts.picks(study, handed_in, brief.names_hidden)
    if scores.open:
        with scores:
            class_charts.scores(table, study.inputs.headline)


def _table(exercise: Exercise, table: pd.DataFrame) -> None:
    inputs = exercise.study.inputs
    score = inputs.headline
    shown = table.assign(**{"handed in": table["handed in"].map(local_time)})
    order = ["number", "name", "status", "learner", "reference set", "test", "validation"]
    order += [*marking.BASELINES.values(), "handed in", "reference rows"]
    scores = [name for name in order if name in marking.SCORE_COLUMNS]
    styled = shown[order].style.format(score.text, subset=scores)  # they still sort as numbers
    st.dataframe(styled, hide_index=True, height="content", placeholder="–")
    st.caption(
        f"Every score is the {score.title}. {plain(score.about)} Students see their "
        f"validation score. The test score and the baselines are on the "
        f"{count(len(inputs.data.split.test), 'test row')}. {marking.about_baselines(inputs)}"
    )


def _opener(brief: Brief, handed_in: list[Student]) -> None:
    titles = {each.number: each.title(brief.names_hidden) for each in handed_in}
    widgets.selectbox(
        "Open a hand-in",
        {number: f"{number}. {title}" for number, title in titles.items()},
        widgets.bound("open-hand-in", None, lambda new: st.query_params.update(student=str(new))),
        placeholder="Open a hand-in",
        label_visibility="collapsed",
        width=420,
    )


def _one_hand_in(exercise: Exercise, brief: Brief, student: Student) -> None:
    hand_in = student.hand_in
    assert hand_in is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(plain(student.title(brief.names_hidden)), anchor=False)
        st.button(
            "Back to the class",
            on_click=st.query_params.from_dict,
            args=({"teacher": brief.teacher_key},),
            icon=":material/arrow_back:",
        )
    session.show_news()
    late = ", after the test rows were revealed" if hand_in.late else ""
    st.caption(f"Handed in on {local_time(hand_in.time)}{late}. Nothing here can change it.")
    if hand_in.failure:
        st.error(f"**This hand-in could not be scored.** {plain(hand_in.failure)}")
    elif hand_in.waiting:
        st.info("This hand-in is training. Its results appear here when it ends.")
    else:
        hand_in_view.show(exercise, hand_in, f"{file_stem(brief.title)}-student{student.number}")
    with st.popover(
        "Delete this hand-in", icon=":material/delete:", key=f"hand-in-{student.number}"
    ):
        st.markdown("It leaves the table. The student keeps their work, and can hand in again.")
        st.button(
            "Delete it for good",
            on_click=session.attempt,
            args=(exercise.delete_hand_in, student.study),
            type="primary",
        )
    redraw_on_change(partial(exercise.student, student.study), student, POLL_SECONDS)


def _settings(exercise: Exercise, brief: Brief) -> None:
    def retitle(title: str) -> None:
        exercise.rewrite(title, exercise.brief.instructions)

    def instruct(instructions: str) -> None:
        exercise.rewrite(exercise.brief.title, instructions)

    with st.expander("Instructions, your own link, and deleting", icon=":material/settings:"):
        widgets.text_input(
            "Title", widgets.bound("title", brief.title, retitle), max_chars=MAX_TITLE
        )
        widgets.text_area(
            "Instructions for the students",
            widgets.bound("instructions", brief.instructions, instruct),
            max_chars=MAX_INSTRUCTIONS,
            help="Students see a change within a few seconds.",
        )
        st.markdown("**The teacher's link.** Whoever has it sees the test rows and every hand-in.")
        st.code(address("classroom", teacher=brief.teacher_key), None, wrap_lines=True)
        deleting.confirm(
            "Delete this exercise",
            exercise,
            _delete,
            "Its hand-ins and both its links are removed. Students keep their own copies, without "
            "the test rows.",
        )


def _delete(exercise: Exercise) -> None:
    key = exercise.brief.teacher_key
    session.classroom().delete(exercise)
    session.forget(key)
    _leave()
    session.tell("The exercise was deleted.", "success")


def _leave() -> None:
    st.session_state.pop("teacher", None)
    st.query_params.clear()
