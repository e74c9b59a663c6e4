"""From a student's work and its run to the record of a hand-in, and from those to a table."""

import math
from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from simlab.background.run import Run
from simlab.background.validation import validation_results
from simlab.exercises.records import HandIn, Scores, Student
from simlab.experiments.evaluation import TRIVIAL_ANSWERS
from simlab.experiments.scored_fold import NEIGHBOURS
from simlab.inputs.inputs import Inputs
from simlab.phrases import count

#: The baselines, by the keys of `Evaluation.methods`. Each is scored on the test rows.
BASELINES = {
    "euclidean": "Euclidean, same references",
    "knn": "Euclidean k-NN",
    "trivial": "trivial answer",
}
SCORE_COLUMNS = ["validation", "test", "test low", "test high", *BASELINES.values()]
COLUMNS = [
    *("number", "name", "status", "handed in", "learner", "reference set"),
    *SCORE_COLUMNS,
    "reference rows",
]


def new_hand_in(inputs: Inputs, study: str, late: bool) -> HandIn:
    """The record of work that has just been handed in, and has no scores yet."""
    references, names = inputs.references, inputs.data.preprocessor.names
    ideal = references.points.loc[references.own_points].reindex(columns=names).fillna(0.0)
    return HandIn(
        study=study,
        time=datetime.now().astimezone().isoformat(timespec="seconds"),
        late=late,
        learner=inputs.training.title,
        references=inputs.references_title,
        rows=sorted(map(int, references.rows)),
        ideal_cases=ideal.to_dict("records"),
    )


def scores_of(run: Run, score: str) -> Scores:
    """A finished run's scores. All hand-ins get the same ``score``, whichever each one followed."""
    evaluation, validation = run.evaluation, validation_results(run)
    assert evaluation is not None
    test = evaluation.estimate(score)
    return Scores(
        _number(validation.score(score)) if validation else None,
        _number(test.value),
        _number(test.low),
        _number(test.high),
        {
            method: _number(evaluation.score(score, method))
            for method in BASELINES
            if method in evaluation.methods
        },
    )


def class_table(students: Sequence[Student], whole: Inputs, names_hidden: bool) -> pd.DataFrame:
    """A line for each student who has handed in, with the `COLUMNS`."""
    case_names, lines = whole.data.table.case_names, []
    for student in students:
        if (hand_in := student.hand_in) is None:
            continue
        line: dict[str, object] = {
            "number": student.number,
            "name": student.title(names_hidden),
            "status": _status(hand_in),
            "handed in": hand_in.time,
            "learner": hand_in.learner,
            "reference set": hand_in.references or _unused(hand_in),
            "reference rows": ", ".join(case_names[hand_in.rows]),
        }
        if scores := hand_in.scores:
            values = [scores.validation, scores.test, scores.low, scores.high]
            values += [scores.baselines.get(method) for method in BASELINES]
            line |= dict(zip(SCORE_COLUMNS, values, strict=True))
        lines.append(line)
    return pd.DataFrame(lines, columns=COLUMNS).astype(dict.fromkeys(SCORE_COLUMNS, float))


def about_baselines(whole: Inputs) -> str:
    """What the three baselines are, in words."""
    kind = whole.data.table.outcome
    return (
        "“Euclidean, same references” uses the student's reference cases with no learning. "
        f"“Euclidean k-NN” lets the {NEIGHBOURS[kind]} nearest of all the training rows decide. "
        f"The trivial answer is always {TRIVIAL_ANSWERS[kind]}."
    )


def _unused(hand_in: HandIn) -> str:
    size = len(hand_in.rows) + len(hand_in.ideal_cases)
    return f"{count(size, 'case')}, not used" if size else "not used"


def _status(hand_in: HandIn) -> str:
    if hand_in.failure:
        return "failed"
    if hand_in.waiting:
        return "training"
    return "after the reveal" if hand_in.late else "scored"


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
