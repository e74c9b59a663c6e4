"""One training run, on a background thread. Its folds take each epoch in turn."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, Self

import pandas as pd
from sklearn.base import clone

from simlab.datasets.splits import Split
from simlab.experiments.cross_validation import fit_arguments
from simlab.experiments.evaluation import Evaluation, score_fold
from simlab.learners.history import History
from simlab.model import Model
from simlab.study.inputs import Inputs
from simlab.study.references import ReferenceSet

Status = Literal["running", "paused", "stopped", "finished", "failed"]
CHECKPOINT_SECONDS = 2.0

logger = logging.getLogger(__name__)


class _Interrupted(Exception):
    """Unwinds the worker when a pause or a stop is asked for."""


class Run:
    """A run's inputs, progress and result. Any thread may read it while the worker writes.

    Pausing ends the worker and resuming starts another from the last whole epoch, so a run can
    also be resumed after it was saved. The result is that of an unbroken run.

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
        The least time, in seconds, that an epoch takes. It slows a quick run down to be watched.
    """

    def __init__(self, number: int, inputs: Inputs, splits: list[Split]) -> None:
        self.number = number
        self.inputs = inputs
        self.splits = splits
        self.status: Status = "paused"
        self.message = ""
        self.models: list[Model] = []
        self.evaluation: Evaluation | None = None
        self.seconds = 0.0
        self.pace = 0.0
        #: Called on each change of status, and every few seconds of training.
        self.on_change: Callable[[], None] = lambda: None
        self._halt = threading.Event()
        self._halt_as: Status = "paused"
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._epoch_seconds: deque[float] = deque(maxlen=8)

    def __repr__(self) -> str:
        return f"<{self.title}: {self.status} at epoch {self.epoch}>"

    @property
    def title(self) -> str:
        training = self.inputs.training
        parts = [f"Run {self.number}", self.inputs.data.table.name, training.entry.title]
        parts += [self.inputs.references.title] * training.entry.takes_references
        return " · ".join(parts + [f"{training.folds} folds"] * (training.folds > 1))

    @property
    def histories(self) -> list[History]:
        return [model.history_ for model in self.models]

    @property
    def epochs(self) -> int:
        """The epochs asked for."""
        return self.inputs.training.options["epochs"]

    @property
    def epoch(self) -> int:
        """The epochs done."""
        return max((history.last_epoch for history in self.histories), default=0)

    @property
    def halting(self) -> bool:
        """Whether a pause or a stop has been asked for and has not yet taken effect."""
        return self.status == "running" and self._halt.is_set()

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
        """The learners' warnings, each once."""
        return list(dict.fromkeys(n for model in self.models for n in model.learner_.notices_))

    def curves(self) -> pd.DataFrame:
        """Every recorded figure, with a row for each fold and epoch."""
        frames = {fold + 1: history.to_frame() for fold, history in enumerate(self.histories)}
        return pd.concat(frames, names=["fold"]).reset_index()

    def references(self, fold: int = 0) -> ReferenceSet:
        """The set that a fold trained with, which may have been generated for it."""
        model = self.models[fold]
        cases, labels = model.reference_cases()
        places = model.learner_.reference_rows_
        points = ReferenceSet.of_points(cases[places < 0], labels[places < 0].tolist())
        return points.with_rows(self.splits[fold].train[places[places >= 0]])

    def resume(self) -> Self:
        """Start, or carry on after a pause."""
        self._launch(stopping=False)
        return self

    def pause(self) -> None:
        """Halt within moments, keeping the last whole epoch and scoring it."""
        self._halt.set()

    def stop(self) -> None:
        """Halt for good, keeping what was learned."""
        with self._lock:
            self._halt_as = "stopped"
            self._halt.set()
        self._launch(stopping=True)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the worker ends, or for ``timeout`` seconds."""
        if self._thread:
            self._thread.join(timeout)
        return self

    def _launch(self, stopping: bool) -> None:
        with self._lock:
            if self.status != "paused":
                return
            if not stopping:
                self._halt.clear()
            self.status, self.message, self.evaluation = "running", "", None
            self._thread = threading.Thread(
                target=self._work, name=f"run-{self.number}", daemon=True
            )
            self._thread.start()

    def _work(self) -> None:
        self.on_change()
        try:
            try:
                self._train()
                finished = True
            except _Interrupted:
                finished = False
            self._score()
        except Exception as error:
            if not isinstance(error, ValueError):
                logger.exception("Run %d failed", self.number)
            self.message, self.status = _explain(error), "failed"
        else:
            with self._lock:
                self.status = "finished" if finished else self._halt_as
        self.on_change()

    def _train(self) -> None:
        self._heartbeat()
        began = time.perf_counter()
        models, loops = zip(*map(self._start_fold, range(len(self.splits))), strict=True)
        self.models = [model.snapshot() for model in models]
        self.seconds += time.perf_counter() - began
        next_checkpoint = 0.0
        while active := [k for k, model in enumerate(models) if not model.learner_.finished_]:
            began = time.perf_counter()
            for fold in active:
                next(loops[fold])
            self.models = [model.snapshot() for model in models]
            ended = time.perf_counter()
            self.seconds += ended - began
            self._epoch_seconds.append(ended - began)
            if ended >= next_checkpoint:
                self.on_change()
                now = time.perf_counter()  # saving may take a tenth of the time at most
                next_checkpoint = now + max(CHECKPOINT_SECONDS, 10 * (now - ended))
            self._halt.wait(max(began + self.pace - time.perf_counter(), 0))

    def _start_fold(self, fold: int) -> tuple[Model, Iterator[int]]:
        model = self.models[fold].snapshot() if self.models else self.inputs.model()
        learner = model.learner
        model.learner = clone(learner).set_params(warm_start=True)
        table = self.inputs.data.table
        named = table.features.set_axis(table.case_names)
        arguments = fit_arguments(named, table.labels, self.splits[fold], self.inputs.picked)
        loop = model.iter_fit(**arguments, heartbeat=self._heartbeat)
        next(loop)
        # A model that is taken away must start afresh when it is fitted on other rows.
        model.learner, model.learner_.warm_start = learner, False
        return model, loop

    def _score(self) -> None:
        if self.models and all(len(split.test) for split in self.splits):
            table = self.inputs.data.table
            pairs = zip(self.models, self.splits, strict=True)
            folds = [
                score_fold(model, table.features, table.labels, split) for model, split in pairs
            ]
            self.evaluation = Evaluation(folds, self.inputs.optimistic)

    def _heartbeat(self) -> None:
        if self._halt.is_set():
            raise _Interrupted


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return (
            "The device ran out of memory. Try fewer folds, fewer reference cases or another "
            "device."
        )
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
