"""Further fits, which hold training rows out in turn when a model was given no validation rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from simlab.datasets.cases import Cases
from simlab.datasets.groups import group_codes
from simlab.datasets.guidance import ARGUMENTS, Guidance
from simlab.datasets.outcomes import Outcome
from simlab.datasets.sampling import stratified
from simlab.datasets.splits import fold_rows
from simlab.heartbeat import Heartbeat, carry_on
from simlab.learners.base import Learner
from simlab.model.chances import Evidence
from simlab.model.intervals import Intervals
from simlab.model.predictor import Predictor

SOURCE = "training rows that were held out in turn"
INTERVAL_FOLDS, RULE_FOLDS = 5, 3
ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 200, 100  # with so many held out, no further fold is fitted
SCALE_ROWS = 1000
MOST_ROWS = 20_000  # that a model holds on to, until its intervals are first asked for


class TrainingRows(NamedTuple):
    """One fit's rows.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        Scaled.
    targets : ndarray of shape (n,)
    outcome : Outcome
    picked, groups : ndarray of shape (n,) or None
    aims : dict
        The ``class_weight`` and ``scoring`` that the learner was given.
    guidance : Guidance or None
    """

    X: np.ndarray
    targets: np.ndarray
    outcome: Outcome
    picked: np.ndarray | None
    groups: np.ndarray | None
    aims: dict[str, Any]
    guidance: Guidance | None = None

    @classmethod
    def of(cls, arguments: dict[str, Any], outcome: Outcome) -> Self:
        """From the arguments of a learner's ``fit``, which has accepted them."""
        picked, groups = arguments["reference_mask"], arguments.get("groups")
        X, guiding = arguments["X"], {key: arguments[key] for key in ARGUMENTS if key in arguments}
        return cls(
            X.to_numpy(),
            outcome.encode(arguments["y"]),
            outcome,
            None if picked is None else np.array(picked),
            None if groups is None else group_codes(groups),
            {key: arguments[key] for key in ("class_weight", "scoring") if key in arguments},
            Guidance.of(len(X), X.columns, **guiding) if guiding else None,
        )

    @property
    def y(self) -> pd.Series:
        """The outcomes as a learner takes them, with any gaps."""
        values = pd.Series(self.outcome.decode(self.targets), dtype=object)
        return self.outcome.series(values.where(self.outcome.is_known(self.targets), None))

    def sample(self, size: int, least: int) -> np.ndarray:
        """The positions of about so many labelled rows, from each class or all along the range."""
        rows = np.flatnonzero(self.outcome.is_known(self.targets))
        if len(rows) <= size:
            return rows
        return rows[stratified(self.outcome.strata(self.targets[rows]), size, least, seed=0)]

    def take(self, which: np.ndarray) -> "TrainingRows":
        return self._replace(
            X=self.X[which],
            targets=self.targets[which],
            picked=None if self.picked is None else self.picked[which],
            groups=None if self.groups is None else self.groups[which],
            guidance=None if self.guidance is None else self.guidance.within(which),
        )


@dataclass(frozen=True, eq=False)
class Auxiliary:
    """What it takes to fit a predictor again on a part of its rows.

    Attributes
    ----------
    learner, classifier : Learner
        Unfitted. The classifier may be None.
    names : list of str
        The encoded columns.
    rows : TrainingRows
    """

    learner: Learner
    classifier: Learner | None
    names: list[str]
    rows: TrainingRows

    @classmethod
    def of(cls, predictor: Predictor, rows: TrainingRows) -> Self:
        """A learner that chooses among others does not choose again: its winner is fitted."""
        fitted = predictor.learner
        learner = clone(fitted.chosen)
        if "curves" in learner.get_params(deep=False):
            learner.set_params(curves=False)
        if predictor.spec.regresses and len(rows.X) > MOST_ROWS:
            picks = np.flatnonzero([] if rows.picked is None else rows.picked)
            rows = rows.take(np.union1d(rows.sample(MOST_ROWS, 1), picks))
        names = list(fitted.feature_names_in_)
        return cls(learner, predictor.classifier, names, rows)

    @cached_property
    def intervals(self) -> Intervals | None:
        """One fit gives rows enough, unless the table is small. None if no row can be spared."""
        parts: list[Intervals] = []
        for predictor, held_out in self._fits(INTERVAL_FOLDS, carry_on):
            parts.append(predictor.errors_on(held_out, SOURCE))
            if sum(part.rows for part in parts) >= ENOUGH_ROWS:
                break
        return Intervals.pooled(parts, SOURCE) if parts else None

    def evidence(self, delivered: Predictor, heartbeat: Heartbeat) -> Evidence | None:
        """The figures of held-out rows: of all of them, if some class is rare.

        Energies and scores have a scale of their own in each fit, so they are brought to that of
        the ``delivered`` predictor, by rows that both were trained on.
        """
        parts, classes = [], self.rows.outcome.classes  # type: ignore[attr-defined]
        for predictor, held_out in self._fits(RULE_FOLDS, heartbeat):
            if np.array_equal(predictor.learner.classes_, classes):
                parts.append(predictor.evidence_from(held_out, SOURCE))
                if predictor.spec.scores in ("energy", "score"):
                    seen = np.setdiff1d(self.rows.sample(SCALE_ROWS, 1), held_out.ids)
                    own, wanted = (
                        each.figures(self.rows.X[seen]) for each in (predictor, delivered)
                    )
                    parts[-1] = parts[-1].rescaled(own, wanted, predictor.has_probabilities)
                codes = np.concatenate([part.codes for part in parts])
                if np.bincount(codes, minlength=len(classes)).min() >= ENOUGH_OF_A_CLASS:
                    break
        return Evidence.pooled(parts, SOURCE) if parts else None

    def _fits(self, folds: int, heartbeat: Heartbeat) -> Iterator[tuple[Predictor, Cases]]:
        """Each fold's predictor, and its held-out rows with their targets."""
        for train, test in self._folds(folds):
            try:
                predictor = self._fit(self.rows.take(train), heartbeat)
            except ValueError:  # the rest may be too few, or all of one outcome
                continue
            yield predictor, Cases(self.rows.X[test], self.rows.targets[test], test)

    def _folds(self, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
        rows, outcome = self.rows, self.learner.spec.outcome
        for folds in range(most, 1, -1):
            try:
                return fold_rows(
                    rows.y, folds, pinned=rows.picked, groups=rows.groups, outcome=outcome
                )
            except ValueError:  # there are fewer rows or groups to test than folds
                continue
        return []

    def _fit(self, rows: TrainingRows, heartbeat: Heartbeat) -> Predictor:
        given = {"reference_mask": rows.picked, "groups": rows.groups}
        fitted = self.learner.fitted_copy(
            pd.DataFrame(rows.X, columns=self.names, copy=False),
            rows.y,
            heartbeat=heartbeat,
            **{key: value for key, value in given.items() if value is not None},
            **rows.aims,
            **(rows.guidance.arguments() if rows.guidance else {}),
        )
        return Predictor.after(fitted, self.classifier, rows.X, rows.y)
