"""The browser's own list of the studies and exercises that it has worked on."""

from pathlib import Path
from typing import Any

import streamlit as st

from simlab.exercises.exercise import Exercise
from simlab.exercises.records import Brief
from simlab.phrases import count
from simlab.ui import session

_JS = (Path(__file__).parent / "assets" / "recent.js").read_text("utf-8")


def remember(key: str = "remember") -> None:
    """Add the study to the list, once it has been saved."""
    _mount(key, _study_entry(), most=0)


def remember_exercise(brief: Brief) -> None:
    """Add a teacher's link to the list."""
    name = f"{brief.title} (teacher's page)"
    _mount("remember-exercise", {"key": brief.teacher_key, "name": name, "page": "classroom"})


def show(most: int, heading: str, empty: str = "", **only: str) -> None:
    """Links to the other entries of the list, or ``only`` to those of one page or exercise."""
    _mount("recent", _study_entry(), most=most, heading=heading, empty=empty, only=only)


def copies_of(exercise: Exercise, heading: str) -> int | None:
    """Links to the browser's copies of an exercise, and their number once that is known."""
    only = {"exercise": exercise.key}
    return _mount(f"recent-{exercise.key}", None, most=5, heading=heading, only=only, counts=True)


def _study_entry() -> dict[str, Any] | None:
    kept = session.kept()
    if not session.store().on_disk(kept):
        return None
    study = kept.study
    sizes = [count(len(study.references), "reference case"), count(len(study.runs), "run")]
    taught = {
        "judgement": len(study.judging.answers),
        "column weight": len(study.judging.weights),
        "label": len(study.corrections),
    }
    sizes += [count(number, noun) for noun, number in taught.items() if number]
    about = ", ".join(sizes)
    if exercise := session.exercise():
        name = f"{_copy_title(exercise, kept.key)} ({about})"
        return {"key": kept.key, "name": name, "page": "exercise", "exercise": exercise.key}
    return {"key": kept.key, "name": f"{study.table.name} ({about})"}


def _copy_title(exercise: Exercise, key: str) -> str:
    try:
        return f"{exercise.brief.title}, as {exercise.name_of(key)}"
    except ValueError:  # the exercise's own page says what is damaged, and the others still work
        return "An exercise"


def _mount(key: str, entry: dict[str, Any] | None, **display: object) -> int | None:
    data = {"entry": entry, "forget": st.session_state.get("forgotten", [])}
    component = st.components.v2.component("simlab_recent", js=_JS, isolate_styles=False)
    return component(key=key, data=data | display, on_count_change=lambda: None).count
