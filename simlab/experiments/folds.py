"""The one fold runner, behind `cross_validate`, a study's runs and comparisons."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from simlab.datasets.frames import as_labels
from simlab.datasets.groups import group_codes
from simlab.datasets.judgements import Judgements
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import Ordered, Outcome, is_ordered
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.scores import find_score, headline_score
from simlab.datasets.splits import Split, fold_rows, split_rows
from simlab.datasets.times import as_times
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.scored_fold import score_fold
from simlab.heartbeat import Heartbeat
from simlab.learners.base import Learner
from simlab.learners.checks import SimlabWarning
from simlab.learners.spec import Spec
from simlab.model import Model, resolve_learner
from simlab.objectives.kernels.devices import has_cuda
from simlab.phrases import said_once
from simlab.training.lockstep import Lockstep


@dataclass(frozen=True, eq=False)
class FoldRows:
    """All that one fold may see.

    Attributes
    ----------
    X, y : the whole table, less any labels that are hidden from this fold
    split : Split
    picked : ndarray
        A mask over the whole table. A learner that has no use for it is not given it.
    curves : bool
        Whether the learner is shown the validation and test rows, to score them at each epoch.
    preprocessor : Preprocessor or None
        One that several fits on these training rows share.
    groups : array-like or None
        Each row's group, over the whole table, if the rows are split by group.
    judgements : Judgements or None
        Over the whole table. A learner that takes any gets those within the training rows.
    """

    X: pd.DataFrame
    y: pd.Series
    split: Split
    picked: np.ndarray
    curves: bool = True
    preprocessor: Preprocessor | None = None
    groups: Any = None
    judgements: Judgements | None = None

    def fit_arguments(self, learner: Learner) -> dict[str, Any]:
        """The arguments of `Model.fit`."""
        X, y, split = self.X, self.y, self.split
        arguments = {"X": X.iloc[split.train], "y": y.iloc[split.train]}
        if learner.accepts_mask and self.picked.any():
            arguments["reference_mask"] = self.picked[split.train]
        if self.groups is not None:
            arguments["groups"] = group_codes(self.groups)[split.train]
        if self.judgements is not None and learner.spec.takes_judgements:
            arguments |= self.judgements.within(split.train).arguments()
        for name, rows in (("val", split.validation), ("test", split.test)):
            if self.curves and len(rows):
                arguments |= {f"X_{name}": X.iloc[rows], f"y_{name}": y.iloc[rows]}
        return arguments


class FoldRunner:
    """Fits a copy of a model on each fold.

    Parameters
    ----------
    model : Model
    folds : list of FoldRows
    resumed : list of Model, optional
        Each fold's model as it was left, to carry on from. They are not changed.
    calibrate : bool, default=True
        Whether a model may be fitted again on parts of its rows, to set a decision rule.

    Attributes
    ----------
    models : list of Model
        They change with every epoch, so another thread needs their snapshots.
    """

    def __init__(
        self,
        model: Model,
        folds: Sequence[FoldRows],
        resumed: Sequence[Model] = (),
        *,
        calibrate: bool = True,
    ) -> None:
        self.folds, self._learner = folds, resolve_learner(model.learner)
        self._resuming = bool(resumed)
        # The folds of a regressor lend each other their errors, and need no fits for intervals.
        self._calibrate = calibrate and not (model.spec.regresses and len(folds) > 1)
        self.models = [each.snapshot() for each in resumed] or [clone(model) for _ in folds]

    def epochs(self, heartbeat: Heartbeat | None = None) -> Iterator[int]:
        """Fit the folds in step, with no warning, and yield the most epochs that any has done.

        It yields first when all have started, and then after each round of one epoch each. On a
        GPU, the folds of a learner that trains in epochs take that epoch as one batch.
        """
        lockstep = Lockstep(len(self.folds))
        loops = [
            model.iter_fit(
                **fold.fit_arguments(self._learner),
                heartbeat=heartbeat,
                lockstep=lockstep,
                resume=self._resuming,
                preprocessor=fold.preprocessor,
                calibrate=self._calibrate,
            )
            for model, fold in zip(self.models, self.folds, strict=True)
        ]
        while done := [epoch for loop in loops if (epoch := next(loop, None)) is not None]:
            yield max(done)

    def fit_quietly(self, heartbeat: Heartbeat | None = None) -> list[Model]:
        """All the `epochs`."""
        for _ in self.epochs(heartbeat):
            pass
        return self.models

    def fit(self, n_jobs: int | None = None) -> list[Model]:
        """Fit each fold with warnings and callbacks, on threads, or else all as one GPU batch."""
        if self._trains_as_one_batch():
            notices = (notice for model in self.fit_quietly() for notice in model.notices_)
            for notice in said_once(notices):
                warnings.warn(notice, SimlabWarning, stacklevel=3)
            return self.models
        fits = (
            delayed(model.fit)(**fold.fit_arguments(self._learner), calibrate=self._calibrate)
            for model, fold in zip(self.models, self.folds, strict=True)
        )
        with threadpool_limits(None if n_jobs in (None, 1) else 1):
            return Parallel(n_jobs, require="sharedmem")(fits)

    def _trains_as_one_batch(self) -> bool:
        """Whether the folds would leave the CPU. For "auto", only a fit's start can tell."""
        learner = self._learner
        if not learner.spec.batches_folds or _has_callbacks(learner):
            return False
        if (device := learner.get_params()["device"]) != "auto":
            return device != "cpu"
        if learner.averages_weights and not has_cuda():  # it imports torch in any case
            return False
        trial = clone(self.models[0]).set_params(learner__curves=False)
        arguments = self.folds[0].fit_arguments(self._learner)
        next(trial.iter_fit(**arguments, lockstep=Lockstep(len(self.folds))))
        return trial.predictor_.learner.device_ != "cpu"


def _has_callbacks(learner: Learner) -> bool:
    """Only ``fit`` tells them of its epochs, so such a learner's folds go one after another."""
    return vars(copy.copy(learner).set_callbacks()).keys() != vars(learner).keys()


def evaluate(
    models: Sequence[Model], folds: Sequence[FoldRows], optimistic: bool, scoring: str | None = None
) -> Evaluation:
    """Score each fold's model on its test rows, beside the baselines and the trivial answer.

    A regressor that has no intervals gets them from the other folds, so the result may hold copies
    of the models.
    """
    models, y = _with_intervals(models, folds), folds[0].y
    grades = Ordered.of(y) if judged_as_grades(models[0].spec, y, scoring) else None
    scored = [
        score_fold(model, rows.X, rows.y, rows.split, rows.groups, grades)
        for model, rows in zip(models, folds, strict=True)
    ]
    evaluation = Evaluation(scored, optimistic, grades=None if grades is None else grades.classes)
    headline = headline_score(evaluation.kind, evaluation.outcome.encode(y), scoring)
    return replace(evaluation, scoring=headline.name)


def _with_intervals(models: Sequence[Model], folds: Sequence[FoldRows]) -> Sequence[Model]:
    """Each regressor, with intervals as wide as the other folds' errors on other rows call for."""
    if len(models) < 2 or all(model.has_intervals or not model.spec.regresses for model in models):
        return models
    tests = [rows.split.test for rows in folds]
    measured = [
        model.calibrated(rows.X.iloc[test], rows.y.iloc[test])
        for model, rows, test in zip(models, folds, tests, strict=True)
    ]
    lent = []
    for model, own in zip(models, tests, strict=True):
        others = [
            m for m, test in zip(measured, tests, strict=True) if not np.isin(test, own).any()
        ]
        lent.append(model if model.has_intervals or not others else model.calibrated_like(others))
    return lent


def judged_as_grades(spec: Spec, y: pd.Series, scoring: str | None) -> bool:
    """Whether a classifier, which knows no order, is given grades and a score that needs one."""
    if spec.regresses or scoring is None or not is_ordered(y):
        return False
    return "class" not in find_score(scoring).kinds


def plan_folds(
    learner: Learner | Model | None,
    y: pd.Series,
    n_splits: Any,
    picked: np.ndarray,
    seed: Any,
    *,
    groups: Any = None,
    times: Any = None,
    outcome: type[Outcome] | None = None,
    X: Any = None,
) -> list[Split]:
    """The folds. To stop early, each gives up training rows for validation.

    ``n_splits`` and the keywords are as for `fold_rows`. The validation rows are whole groups, or
    the latest of a fold's training rows.
    """
    learner = learner or Learner()
    common = {"random_state": seed, "outcome": outcome or learner.spec.outcome}
    folds = fold_rows(y, n_splits, pinned=picked, groups=groups, times=times, X=X, **common)
    if not (share := learner.validation_share):
        return [Split(rest, rest[:0], test) for rest, test in folds]
    apart: dict[str, Any] = {}
    if groups is not None:
        apart["groups"] = group_codes(groups)
    if times is not None:
        apart["times"] = as_times(times)
    splits = []
    for rest, test in folds:
        own = {name: values[rest] for name, values in apart.items()}
        inner = split_rows(y.iloc[rest], share, 0, pinned=picked[rest], **own, **common)
        splits.append(Split(rest[inner.train], rest[inner.validation], test))
    return splits


def seeded(model: Model, seed: Any) -> Model:
    """An unfitted copy, with this seed unless it has one."""
    return (
        clone(model).set_params(random_state=seed) if model.random_state is None else clone(model)
    )


def label_series(y: Any, n_rows: int) -> pd.Series:
    """Checked labels in a Series numbered from 0. Grades keep their order."""
    labelled, labels = split_labels(y, n_rows)
    if is_ordered(y):
        return as_labels(y).reset_index(drop=True)
    return pd.Series(labels, np.flatnonzero(labelled), dtype=object).reindex(range(n_rows))
