"""One training run, on a background thread. Its folds take each epoch in turn."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.background import history_budget
from simlab.background.refit import Refit, held_out_score
from simlab.background.worker import Worker
from simlab.datasets.splits import Split
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.folds import FoldRunner, evaluate
from simlab.heartbeat import clock
from simlab.inputs.inputs import Inputs
from simlab.inputs.reference_set import ReferenceSet
from simlab.learners.base import Learner
from simlab.model import Model
from simlab.phrases import count, said_once
from simlab.training.history import History, matrix_budget


class Run(Worker):
    """A run's inputs, progress and result. Any thread may read it while the worker writes.

    A pause keeps and scores the last whole epoch. The resumed run ends as an unbroken one would.

    Attributes
    ----------
    status : {"running", "paused", "stopped", "finished", "failed"}
    message : str
        Why the run failed or was interrupted.
    models : list of Model
        Each fold's model at its last whole epoch.
    evaluation : Evaluation or None
        The test results, once the run is no longer running.
    seconds : float
        Time spent computing, without pauses and pacing.
    pace : float
        The least time, in seconds, that an epoch takes. It slows a quick run down to be watched,
        unless others are waiting.
    refit : Refit or None
        What it took from another run, if it fits that one's model again on all rows. It then has
        that run's inputs, one split with no test rows, and no evaluation.
    """

    def __init__(
        self, number: int, inputs: Inputs, splits: list[Split], refit: Refit | None = None
    ) -> None:
        super().__init__(number)
        self.inputs = inputs
        self.splits = splits
        self.refit = refit
        self.models: list[Model] = []
        self.evaluation: Evaluation | None = None
        self.pace = 0.0
        #: Gives the runs that share the history budget with this one.
        self.siblings: Callable[[], Sequence[Run]] = tuple
        self._fold_budget = history_budget.HISTORY_BUDGET // len(splits)
        self._epoch_seconds: deque[float] = deque(maxlen=8)

    def __repr__(self) -> str:
        return f"<{self.title}: {self.status} at epoch {self.epoch}>"

    @property
    def title(self) -> str:
        training = self.inputs.training
        parts = [f"Run {self.number}", self.inputs.data.table.name, training.title]
        if training.uses_references:
            parts.append(self.inputs.references_title)
        if training.labels_per_class:
            parts.append(f"{count(training.labels_per_class, 'label')} per class")
        if self.refit:
            parts.append(f"run {self.refit.of} refitted on all rows")
        elif training.folds > 1:
            parts.append(f"{training.folds} folds")
        return " · ".join(parts)

    @property
    def refit_of(self) -> int | None:
        """The number of the run that this one fits again on all rows, if any."""
        return self.refit.of if self.refit else None

    @property
    def refit_obstacle(self) -> str | None:
        """Why this run cannot be refitted on all rows, if it cannot."""
        if not any(len(split.test) or len(split.validation) for split in self.splits):
            return "This run was already trained on all rows."
        if self.status in ("running", "paused"):
            return "This run is unfinished. Let it finish, or stop it, before refitting it."
        if self.evaluation is None:
            return "This run has no test results, so a refit would have no score to carry."
        if self.choosing:
            return "This run was stopped before it had chosen a learner."
        if self.inputs.training.labels_per_class:
            return (
                "This run hid some labels, so its score says little about a model of all rows. "
                "Train with all labels, and refit that run."
            )
        return None

    def refitted(self, number: int) -> "Run":
        """A run, not yet started, that fits this one's model again on all rows."""
        if obstacle := self.refit_obstacle:
            raise ValueError(obstacle)
        assert self.evaluation is not None
        leaks = self.inputs.data.notices_on(self.splits)
        score = held_out_score(self.evaluation, self.number, bool(leaks))
        refit = Refit.plan(self.number, score, leaks, self.models, self.status == "stopped")
        rows = np.arange(len(self.inputs.data.table))
        return Run(number, self.inputs, [Split(rows, rows[:0], rows[:0])], refit)

    def unfitted_model(self) -> Model:
        """What each fold fits."""
        return self.refit.model(self.inputs) if self.refit else self.inputs.model()

    @cached_property
    def _learner(self) -> Learner:
        """The learner that is set, to ask what its options mean."""
        return self.unfitted_model().learner if self.refit else self.inputs.training.unfitted

    @property
    def histories(self) -> list[History]:
        """Each fold's history; none for a learner that has no epochs."""
        return [model.history_ for model in self.models if model.history_]

    @property
    def choosing(self) -> bool:
        """Whether some fold's learner is still trying candidates, and so has no epochs yet."""
        if not self._learner.spec.chooses:
            return False
        models = self.models
        return not models or any(model.learner_.choosing_ for model in models)

    @property
    def settles(self) -> bool:
        """Whether it usually ends before its last epoch, once it has converged."""
        return any(learner.spec.settles for learner in self._learners)

    @property
    def warmup_epochs(self) -> int:
        """The first epochs, in which every fold lowers a gentler loss."""
        return min(learner.warm_up_length for learner in self._learners)

    @property
    def _learners(self) -> list[Learner]:
        """The learner that is set or, once a choice is made, the one that each fold chose."""
        if self._learner.spec.chooses and not self.choosing:
            return [model.learner_.chosen for model in self.models]
        return [self._learner]

    @property
    def epochs(self) -> int:
        """The epochs asked for, or the most that may be done."""
        return max(getattr(learner, learner.spec.epochs, 0) for learner in self._learners)

    @property
    def epoch(self) -> int:
        """The epochs done."""
        return max((history.last_epoch for history in self.histories), default=0)

    @property
    def device(self) -> str:
        """The device that ran it, or else the one asked for."""
        if not self.models:
            return self.inputs.training.device
        return " and ".join(
            dict.fromkeys(model.predictor_.learner.device_ for model in self.models)
        )

    @property
    def device_reason(self) -> str:
        """A sentence on which device ran it, and why."""
        reasons = (model.predictor_.learner.device_reason_ for model in self.models)
        return " ".join(dict.fromkeys(reasons))

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the latest epochs; None before the first."""
        recent = sorted(self._epoch_seconds.copy())
        return (
            max(recent[len(recent) // 2], self.pace) * (self.epochs - self.epoch)
            if recent
            else None
        )

    @property
    def notices(self) -> list[str]:
        """Those on the split, the labels shown and the judgements, and the models', each once."""
        notices = [notice for model in self.models for notice in model.notices_]
        return said_once([*self._row_notices, *notices])

    @cached_property
    def _row_notices(self) -> list[str]:
        leaks = self.refit.leaks if self.refit else self.inputs.data.notices_on(self.splits)
        inputs, splits = self.inputs, self.splits
        return leaks + inputs.label_notices(splits) + inputs.judging_notices(splits)

    def curves(self) -> pd.DataFrame:
        """Every recorded figure, with a row for each fold and epoch."""
        frames = {fold + 1: history.to_frame() for fold, history in enumerate(self.histories)}
        return pd.concat(frames, names=["fold"]).reset_index() if frames else pd.DataFrame()

    def references(self, fold: int = 0, epoch: int | None = None) -> ReferenceSet:
        """The cases that a fold's model compares with. Learned points can be had at an epoch."""
        model = self.models[fold]
        points, labels, places = model.case_base
        if epoch is not None:
            points = model.history_.references.get(epoch, points)
        cases = model.preprocessor_.unscale(points[places < 0])
        given = ReferenceSet.of_points(cases, labels[places < 0].tolist())
        return given.with_rows(self.splits[fold].train[places[places >= 0]])

    def labels(self, fold: int = 0) -> pd.Series:
        """The table's labels, less those that a fold was not shown."""
        return self.inputs.labels(self.splits[fold])

    def _starting(self) -> None:
        self.evaluation = None

    def _compute(self) -> None:
        folds = [self.inputs.fold_rows(split) for split in self.splits]
        runner = FoldRunner(self.unfitted_model(), folds, self.models, calibrate=not self.refit)
        epochs = runner.epochs(self._heartbeat)
        while self._advance(runner, epochs) and self.choosing:
            self._checkpoint()
        self._epoch_seconds.clear()  # starting is no epoch, and nor is trying a candidate
        needs = {run: run.history_bytes for run in (self, *self.siblings())}
        for run, share in history_budget.shares(needs).items():
            run.limit_history(share)
        epoch_began = time.perf_counter()
        while self._advance(runner, epochs):
            self._checkpoint()
            if self.epoch < self.epochs:
                self._keep_pace(epoch_began)
            epoch_began = time.perf_counter()

    def _advance(self, runner: FoldRunner, epochs: Iterator[int]) -> bool:
        """Take the folds one epoch on, and publish their models. False if they had all ended."""
        began = clock()
        with matrix_budget(self._fold_budget):
            went_on = next(epochs, None) is not None
        self.models = [model.snapshot() for model in runner.models]
        self._epoch_seconds.append(clock() - began)
        self.seconds += self._epoch_seconds[-1]
        return went_on

    def _keep_pace(self, epoch_began: float) -> None:
        self._idle_while(lambda: time.perf_counter() < epoch_began + self.pace)

    def limit_history(self, budget: int) -> None:
        """Keep at most so many bytes of earlier matrices, over all the folds."""
        self._fold_budget = budget // len(self.splits)
        with self._lock:
            if self.status != "running":  # a running one thins its histories at its next epoch
                self._thin_histories()

    @property
    def history_bytes(self) -> int:
        """The most that its histories could come to hold."""
        histories = self.histories
        if self.status in ("running", "paused"):
            return sum((self.epochs + 1) * history.epoch_bytes for history in histories)
        return sum(len(history) * history.epoch_bytes for history in histories)

    def _thin_histories(self) -> None:
        models = []
        for model in self.models:
            thinner = model.snapshot(self._fold_budget)
            # A model that is unchanged stays the same object, so it need not be saved again.
            models.append(model if thinner.history_ is model.history_ else thinner)
        if models == self.models:
            return
        self.models = models
        if self.evaluation:
            scored = zip(self.evaluation.folds, models, strict=True)
            folds = [replace(fold, model=model) for fold, model in scored]
            self.evaluation = replace(self.evaluation, folds=folds)

    def _conclude(self) -> None:
        self._thin_histories()
        if self.refit:
            self.models = [self.refit.delivered(model) for model in self.models]
        elif self.models and all(len(split.test) for split in self.splits):
            inputs = self.inputs
            folds = [inputs.fold_rows(split) for split in self.splits]
            evaluation = evaluate(self.models, folds, inputs.optimistic, inputs.headline.name)
            self.models, self.evaluation = evaluation.models, evaluation
