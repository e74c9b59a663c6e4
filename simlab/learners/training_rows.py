"""The rows that a learner by descent trains on and scores, in named parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.judgements import Judgements
from simlab.datasets.outcomes import Numbers
from simlab.datasets.splits import split_rows
from simlab.learners.checks import cap_wild_outcomes, cap_wild_values
from simlab.learners.judged.implied import implied_judgements
from simlab.learners.problem import Problem
from simlab.phrases import name_all
from simlab.training.guide import Guide
from simlab.training.trainer import curve_rows, sample_rows


class Parts(NamedTuple):
    """The rows of one fit.

    Attributes
    ----------
    by_name : dict of str to Cases
        "train", whose ids are positions in X; its "sample", and the share of that in the "curve";
        and any "validation" and "test" rows.
    picked : ndarray or None
        Which of the training rows are picked, if a mask was given.
    notices : list of str
    """

    by_name: dict[str, Cases]
    picked: np.ndarray | None
    notices: list[str]


def divide_rows(
    problem: Problem, seed: int, validation_share: float, names: Sequence[str]
) -> Parts:
    """Check the rows, hold some out if validation rows are wanted and lacking, and take samples."""
    picked = np.zeros(len(problem.X), dtype=bool) if problem.picked is None else problem.picked
    if (unlabelled := picked & ~problem.outcome.is_known(problem.targets)).any():
        rows = name_all(np.flatnonzero(unlabelled))
        raise ValueError(f"A reference case needs a label, but the rows at {rows} have none.")
    for name, cases in problem.held_out.items():
        if not problem.outcome.is_known(cases.targets).any():
            raise ValueError(f"None of the {name} rows has one of the training rows' classes.")

    train, held_out = problem.labelled, dict(problem.held_out)
    if validation_share and "validation" not in held_out:
        train, held_out["validation"] = _hold_out(problem, validation_share, picked, seed)
    points, notices = cap_wild_values(train.points, names)
    train = train._replace(points=points)
    if isinstance(problem.outcome, Numbers):
        outcomes, outcome_notices = cap_wild_outcomes(train.targets)
        train, notices = train._replace(targets=outcomes), notices + outcome_notices
    sample = sample_rows(train.size, seed)
    samples = {"sample": train.take(sample), "curve": train.take(sample[: curve_rows(train.size)])}
    train_picked = None if problem.picked is None else picked[train.ids]
    return Parts({"train": train, **held_out, **samples}, train_picked, notices)


def guide_for(problem: Problem, parts: dict[str, Cases]) -> Guide | None:
    """The problem's guidance, less any judgement on a row that `divide_rows` has held out."""
    guidance = problem.guidance
    if guidance and "validation" in parts and "validation" not in problem.held_out:
        guidance = guidance.without(parts["validation"].ids)
    if not guidance:
        return None
    train, implied = parts["train"], Judgements()
    if guidance.has_judgements:
        implied = implied_judgements(problem.X, guidance, train.ids, problem.heartbeat)
    return Guide(problem.X, guidance, train.points, implied)


def _hold_out(problem: Problem, share: float, picked: np.ndarray, seed: int) -> tuple[Cases, Cases]:
    rows = problem.labelled
    split = split_rows(
        rows.targets,
        share,
        0,
        pinned=picked[rows.ids],
        random_state=seed,
        outcome=type(problem.outcome),
        groups=None if problem.groups is None else problem.groups[rows.ids],
    )
    if not len(split.validation):
        raise ValueError(
            "Early stopping needs validation rows, but too few rows are left to hold any out. "
            "Give validation rows, or turn early stopping off."
        )
    return rows.take(split.train), rows.take(split.validation)
