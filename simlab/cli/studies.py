"""``simlab studies``."""

from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.flags import Json
from simlab.cli.output import finish, reporting

Add = Annotated[
    Path | None, typer.Option(help="First put this .simlab file in the store, under a new link.")
]


def studies(as_json: Json = False, add: Add = None) -> None:
    """List the studies and exercises that the app has saved on this machine."""
    from simlab.exercises.classroom import Classroom
    from simlab.study.store import Store
    from simlab.study.study import Study

    notes: list[str] = []
    losses: list[str] = []
    with reporting(as_json):
        store = Store()
        if add:
            study, losses = Study.load_with_losses(add)
            store.save(kept := store.add(study))
            if kept.problem:
                raise ValueError(f"{add.name} could not be added. {kept.problem}")
            notes.append(f"Added {add.name} as /?study={kept.key}")
        exercises, held = [], set()
        for exercise in Classroom(store).listing():
            try:
                brief = exercise.brief
            except ValueError as error:
                losses.append(f"The exercise {exercise.key} cannot be opened. {error}")
                continue
            exercises.append(
                {"key": exercise.key, "teacher_key": brief.teacher_key, "title": brief.title}
            )
            held |= set(exercise.own_studies())
        # An exercise's own studies have no link, since it would let a hand-in be changed.
        found = [study for study in store.listing() if study["key"] not in held]
    lines = [
        f"/?study={s['key']}  {s['changed']}  {s['megabytes']:7.1f} MB  {s['name']}" for s in found
    ]
    lines += [f"/classroom?teacher={e['teacher_key']}  exercise: {e['title']}" for e in exercises]
    finish(
        as_json,
        {"folder": str(store.folder), "studies": found, "exercises": exercises},
        [f"In {store.folder}:", *lines],
        notes,
        losses,
    )
