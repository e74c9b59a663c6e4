"""A student's page of an exercise: the instructions, handing in and, in the end, the result."""

from functools import partial

import streamlit as st

from simlab.exercises.exercise import MAX_NAME, Exercise
from simlab.exercises.records import Brief, Student
from simlab.phrases import count, listing
from simlab.reports.exports import file_stem
from simlab.ui import opening, session, steps
from simlab.ui.common import widgets
from simlab.ui.exercises import hand_in_view
from simlab.ui.exercises.common import address, local_time, redraw_on_change
from simlab.ui.text import plain, warn

POLL_SECONDS = 4


def show(exercise: Exercise) -> None:
    key = session.kept().key
    brief, student = exercise.brief, exercise.student(key)
    task, form = st.columns([1.5, 1], gap="large")
    with task:
        _instructions(exercise, brief)
    with form, st.container(border=True):
        _form(exercise, brief, student)
    if brief.revealed:
        _result(exercise, brief, student)
    redraw_on_change(
        lambda: (exercise.brief, exercise.student(key)), (brief, student), POLL_SECONDS
    )


def _instructions(exercise: Exercise, brief: Brief) -> None:
    st.header(plain(brief.title), anchor=False)
    if brief.instructions:
        st.text(brief.instructions)
    if not brief.revealed:
        score, rows = exercise.study.inputs.headline, len(exercise.study.split.test)
        st.caption(
            "Pick reference cases, train, and come back here to hand in. Your hand-in is scored on "
            f"{count(rows, 'test row')}, which stay hidden until your teacher reveals them. The "
            f"score is the {score.title}. {plain(score.about)}"
        )
        steps.link("references", "Pick reference cases")
    with st.expander("Coming back later, or on a shared computer"):
        st.markdown("This link opens your own copy. Keep it, and give it to nobody.")
        st.code(address("exercise", study=session.kept().key), None, wrap_lines=True)
        st.markdown("This browser remembers the link, for whoever uses it next too.")
        st.button("Make this browser forget it", on_click=_leave, icon=":material/logout:")


def _leave() -> None:
    session.forget(session.kept().key)
    session.start_afresh()
    session.tell("Your work is kept, and this browser no longer lists its link.", "success")


def _form(exercise: Exercise, brief: Brief, student: Student) -> None:
    kept, hand_in = session.kept(), student.hand_in
    inputs, final = kept.study.inputs, brief.revealed and hand_in is not None
    widgets.text_input(
        "Your name",
        widgets.bound("student-name", student.name, partial(exercise.rename, kept.key)),
        max_chars=MAX_NAME,
        placeholder="As your teacher knows you",
        disabled=final and bool(student.name),
    )
    if hand_in and not student.name:
        warn([f"You have given no name, so your teacher sees only “{student.title()}”."])
    else:
        st.caption(f"When names are hidden, you are {student.title(names_hidden=True)}.")
    if not final:
        work = _work(inputs.training.title, inputs.references_title)
        st.markdown(f"**To be handed in:** {work}")
        if len(inputs.references) and not inputs.training.uses_references:
            warn([f"{inputs.training.title} does not use your reference cases."])
        warn([obstacle := inputs.obstacle()])
        st.button(
            "Hand in again" if hand_in else "Hand in",
            on_click=session.attempt,
            args=(exercise.hand_in, kept),
            type="primary",
            icon=":material/send:",
            width="stretch",
            disabled=bool(obstacle),
        )
    if hand_in:
        _receipt(exercise, student, final)
    elif brief.revealed:
        st.caption("The test rows are revealed, so you can hand in once, and it is marked so.")
    else:
        st.caption(
            "Your picks and settings as they now stand are trained and scored. You can hand in "
            "again until the test rows are revealed."
        )


def _work(learner: str, references: str) -> str:
    return plain(f"{learner} · {references}" if references else learner)


def _receipt(exercise: Exercise, student: Student, final: bool) -> None:
    hand_in = student.hand_in
    assert hand_in is not None
    if hand_in.failure:  # its own words could quote a test row, so they are for the teacher
        st.error("Your hand-in could not be scored. Train it on Train to see why, or ask.")
        return
    work = _work(hand_in.learner, hand_in.references)
    st.success(f"**Handed in** on {local_time(hand_in.time)}: {work}", icon=":material/check:")
    if final:
        st.caption("The test rows are revealed, so this hand-in is final.")
    elif changes := exercise.changes_since_hand_in(session.kept()):
        warn([f"Since then you have changed {listing(changes)}. Hand in again to have that count."])


def _result(exercise: Exercise, brief: Brief, student: Student) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("The test rows are revealed", anchor=False)
        if st.button("Go on in a copy with the test rows", icon=":material/content_copy:"):
            opening.open_study(exercise.revealed_copy(session.kept()))
            session.tell(
                "This copy has the test rows, your picks and your settings, under a new link. "
                "Train it to get a test score. Your earlier runs stay in the exercise.",
                "success",
            )
            steps.go_to("data")
    hand_in = student.hand_in
    if hand_in is None:
        st.markdown("Hand in to see your test score.")
    elif hand_in.waiting:
        st.info("Your hand-in is training. Its results appear here when it ends.")
    elif not hand_in.failure:
        hand_in_view.show(exercise, hand_in, file_stem(brief.title))
