"""A small table of houses, and a simulated judge who looks only at their area."""

import numpy as np
import pandas as pd

from simlab import Study


def houses(rows=60, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "ID": [f"H-{number:03}" for number in random.permutation(rows)],
            "area": random.normal(100, 25, rows).round(1),
            "age": random.uniform(0, 90, rows).round(1),
            "garden": random.uniform(0, 400, rows).round(1),
            "walls": random.choice(["brick", "stone", "wood"], rows),
        }
    )
    return frame.assign(kind=np.where(frame["area"] + frame["age"] > 145, "villa", "cottage"))


def csv(frame):
    return frame.to_csv(index=False).encode()


def study_of(frame, table, **options):
    """A study that has left another table for this frame, as a file."""
    study = Study(table)
    study.open_file(csv(frame), "houses.csv", **options)
    return study


def ordered(study, a, b, c):
    area = study.table.features["area"]
    return (a, b, c) if abs(area[a] - area[b]) <= abs(area[a] - area[c]) else (a, c, b)


def answer(study, questions):
    return [study.judge(*ordered(study, *study.question())) for _ in range(questions)]


def said(study):
    """The answers with their rows' areas in place of their positions."""
    area = study.table.features["area"]
    return [(each.kind, *area[list(each.rows)]) for each in study.judging.answers]
