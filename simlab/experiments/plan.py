"""All that decides a comparison, and the names of its cells and methods."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.judgements import Judgements
from simlab.datasets.scores import SCORES, Score
from simlab.datasets.splits import Split
from simlab.experiments.entrants import Entrant
from simlab.experiments.few_labels import FewLabels, visible_labels
from simlab.learners.base import Learner
from simlab.learners.registry import learner_for
from simlab.phrases import count

CASE_BASES = {"references": "reference set", "training": "training set"}
SIZED_SETS = ("medoids", "kmeans", "random", "learned")  # those that ``per_class`` sizes


@dataclass(frozen=True, eq=False)
class ComparisonPlan:
    """The checked arguments of `compare`.

    ``reference`` holds the arguments with which XCoSiL makes the reference set.
    ``picks_keep_labels`` is True only in a comparison from a file of format 2, where picked rows
    keep their labels however few were asked for. ``follows_headline`` is whether early stopping
    and AutoMetric are told of the ``headline``. ``groups`` are codes, and ``times`` numbers.
    """

    X: pd.DataFrame
    y: pd.Series
    outcome: Any
    splits: list[Split]
    picked: np.ndarray
    entrants: dict[str, Entrant]
    classifiers: tuple[str, ...] = ("knn",)
    case_bases: tuple[str, ...] = ("training",)
    reference: dict[str, Any] = field(default_factory=dict)
    label_counts: tuple[int, ...] = ()
    reference_sizes: tuple[int, ...] = ()
    tuned: bool = False
    seed: int = 0
    picks_keep_labels: bool = False
    headline: Score = SCORES["accuracy"]
    follows_headline: bool = False
    class_weight: Any = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    judgements: Judgements | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields, so that a digest of the plan does not depend on what was cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def targets(self) -> np.ndarray:
        """Each row's outcome, encoded alike for every fold."""
        return self.outcome.encode(self.y)

    @cached_property
    def tested_targets(self) -> np.ndarray:
        """The different targets among the test rows of all folds."""
        return np.unique(self.targets[np.concatenate([split.test for split in self.splits])])

    @property
    def maker(self) -> Learner:
        """An XCoSiL with no epochs, which only makes the comparison's reference set."""
        xcosil = learner_for("xcosil", self.outcome.kind).estimator
        return xcosil(**self.reference, epochs=0, device="cpu", random_state=self.seed)

    @property
    def optimistic(self) -> bool:
        """Whether some reference cases were chosen with every fold in view."""
        learners = [self.maker, *(each.learner for each in self.entrants.values())]
        given = any(learner.given_points(lambda points: points) for learner in learners)
        return given or bool(self.picked.any())

    def methods(self, title: str) -> list[str]:
        """The names of a learner's methods in the main comparison."""
        if not self.entrants[title].lends_metric:
            return [title]
        return [
            self.method_name(title, classifier, base)
            for base in self.case_bases
            for classifier in self.classifiers
        ]

    def method_name(self, title: str, classifier: str, base: str) -> str:
        """A learner with its classifier and case base, or alone if it predicts by itself."""
        if not classifier:
            return title
        return f"{title} + {self.classifier_title(classifier)} ({CASE_BASES[base]})"

    def classifier_title(self, name: str) -> str:
        return learner_for(name, self.outcome.kind).title if name else ""

    def labels(self, split: Split, per_class: int | None) -> pd.Series:
        """The labels that every learner is given on a fold."""
        if self.picks_keep_labels:
            return visible_labels(self.y, split, per_class, self.picked, self.seed)
        return FewLabels(self.y, per_class, self.picked, self.seed).of_split(split)

    def sized_by(self, title: str) -> str:
        """How a learner's reference sets are made for the curve against their size."""
        learner = self.entrants[title].learner
        own = learner.get_params()["reference"] if learner.spec.takes_references else None
        # The Gaussian set and given points have one size, whatever is asked for.
        return own if isinstance(own, str) and own in SIZED_SETS else "medoids"


def cell_name(title: str, fold: int, labels: int | None) -> str:
    name = f"{title}, fold {fold}"
    return f"{name}, {count(labels, 'label')} per class" if labels else name
