"""A method's scores over several folds. They are taken on all the test rows together.

A fold may lack a rare class, or hold a narrow range of a number, so the mean of the folds' own
balanced accuracies or R² would mislead.
"""

from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from simlab.datasets.outcomes import Estimate, proportion
from simlab.datasets.scores import Answers, Score
from simlab.experiments import uncertainty
from simlab.experiments.evaluation import RANKING_SCORES
from simlab.experiments.plan import ComparisonPlan
from simlab.experiments.scored_fold import trivial_target


class Tested(NamedTuple):
    """What one method said of one fold's test rows.

    Attributes
    ----------
    fold : int
        Counted from 1.
    right : int or None
        How many of the ``rows`` got their own class or grade.
    said : dict
        The "predicted" targets, with any "probabilities" and any "leads" by which to rank the rows.
        It is empty in a cell from a file of format 2 or 3, which kept only the counts.
    """

    fold: int
    right: int | None
    rows: int
    said: dict[str, np.ndarray]


def answers_of(said: dict[str, np.ndarray], actual: np.ndarray, score: Score) -> Answers:
    """What a score needs of a `Tested.said`."""
    figures = said.get("probabilities") if score.needs_probabilities else None
    if score.name in RANKING_SCORES:
        figures = said.get("leads", figures)
    return Answers(actual, said["predicted"], figures)


@dataclass(frozen=True, eq=False)
class Pooled:
    """One method's folds."""

    plan: ComparisonPlan
    folds: list[Tested]

    @classmethod
    def trivial(cls, plan: ComparisonPlan, folds: list[int]) -> "Pooled":
        """The answer that ignores the features, as each fold's training rows give it."""
        return cls(plan, [_trivial(plan, fold) for fold in folds])

    @property
    def right(self) -> int:
        return sum(fold.right or 0 for fold in self.folds)

    @property
    def rows(self) -> int:
        return sum(fold.rows for fold in self.folds)

    def value(self, score: Score) -> float:
        """A score, or NaN if the method cannot have it."""
        if score.name == "accuracy":
            return self.right / self.rows
        answers = self._answers(score)
        return np.nan if answers is None else score(answers)

    def own_value(self, score: Score) -> float:
        """`value`, or NaN if these rows are too unlike the table for it to mean the same."""
        if score.name in ("balanced_accuracy", "r2"):
            needed = 2 if score.name == "r2" else len(self.plan.tested_targets)
            if len(np.unique(self.plan.targets[self._positions])) < needed:
                return np.nan
        return self.value(score)

    def estimate(self, score: Score) -> Estimate:
        """`value` with its 95% interval, in which a group, or a row tested twice, counts once."""
        answers, positions = self._answers(score), self._positions
        if answers is None and score.name == "accuracy":
            return proportion(self.right, self.rows)
        if answers is None:
            return Estimate(np.nan, np.nan, np.nan, self.rows)
        groups = None
        if self.plan.groups is not None:
            groups = self.plan.groups[positions]
        elif len(np.unique(positions)) < len(positions):
            groups = positions
        return uncertainty.estimate(score, answers, groups)

    def gaps(self, other: "Pooled", score: Score) -> np.ndarray:
        """For each fold, its evidence on this method's score less another's on the same folds.

        For accuracy on folds of one size, that is the difference in the fold. Otherwise it is the
        jackknife's pseudo-value, from how far the pooled difference moves without the fold.
        """
        sizes = np.array([fold.rows for fold in self.folds])
        if score.name == "accuracy" and np.ptp(sizes) <= 1:
            ours, theirs = (np.array([f.right for f in each.folds]) for each in (self, other))
            gaps = ours / sizes - theirs / sizes
            # If it gains as many rows in every fold, any spread is only in the folds' sizes.
            return gaps if np.ptp(ours - theirs) else np.full(len(gaps), gaps.mean())
        whole, k = self.value(score) - other.value(score), len(sizes)
        if k == 1 or np.isnan(whole):
            return np.full(k, whole)
        without = self._values_without_each(score) - other._values_without_each(score)
        return whole + (k - 1) * (fmean(without) - without)

    def _values_without_each(self, score: Score) -> np.ndarray:
        answers = self._answers(score)
        assert answers is not None
        places = np.repeat(np.arange(len(self.folds)), [fold.rows for fold in self.folds])
        return np.array([score(answers.take(places != k)) for k in range(len(self.folds))])

    @property
    def _positions(self) -> np.ndarray:
        return np.concatenate([self.plan.splits[fold.fold - 1].test for fold in self.folds])

    def _answers(self, score: Score) -> Answers | None:
        if not all(fold.said for fold in self.folds):
            return None
        targets, splits = self.plan.targets, self.plan.splits
        each = [answers_of(f.said, targets[splits[f.fold - 1].test], score) for f in self.folds]
        actual, predicted, figures = zip(*each, strict=True)
        lacking = any(part is None for part in figures)
        return Answers(
            np.concatenate(actual),
            np.concatenate(predicted),
            None if lacking else np.concatenate(figures),
        )


def _trivial(plan: ComparisonPlan, fold: int) -> Tested:
    split, outcome = plan.splits[fold - 1], plan.outcome
    trained, actual = plan.targets[split.train], plan.targets[split.test]
    said: dict[str, Any] = {}
    if outcome.kind == "class":
        answer = outcome.encode([plan.y.iloc[split.train].value_counts().idxmax()])[0]
        sizes = np.bincount(trained[trained >= 0], minlength=len(outcome.classes))
        said["probabilities"] = np.broadcast_to(sizes / sizes.sum(), (len(actual), len(sizes)))
        said["leads"] = np.zeros_like(said["probabilities"])  # it ranks no row above another
    else:
        answer = trivial_target(outcome, trained)
    said["predicted"] = np.full(len(actual), answer)
    return Tested(fold, int(np.sum(actual == answer)), len(actual), said)
