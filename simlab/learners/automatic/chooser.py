"""Trying candidates within a time budget, and then training the winner and becoming its double."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from simlab.arguments import Interval
from simlab.datasets.cases import Cases
from simlab.datasets.scores import SCORES, Answers, Score
from simlab.embeddings import Embedding
from simlab.heartbeat import beating, clock, enclosing_heartbeat
from simlab.learners.automatic import choice
from simlab.learners.automatic.candidates import Candidates, candidate
from simlab.learners.base import Learner
from simlab.learners.descent import DescentLearner
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem
from simlab.learners.saving import learner_from_tree, learner_to_tree
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec
from simlab.phrases import count, duration
from simlab.training.history import History

TRIAL_SHARE = 0.6  # of the time budget; the rest is kept for the winner
SHARED = ("early_stopping", "patience", "validation_fraction", "curves", "n_jobs", "device")


class _OutOfTime(Exception):
    """A trial has run past its share of the budget."""


class Chooser(MetricLearner):
    """What `AutoMetric` and its regressor share. A subclass has candidates, and judges them."""

    #: Each candidate's title, class and settings, from the most readable to the least.
    _candidates: ClassVar[Candidates]

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "time_budget": [None, Interval(Real, 0, None, closed="neither")],
        "epochs": [Interval(Integral, 0, None, closed="left")],
        **{name: DescentLearner._parameter_constraints[name] for name in (*SHARED, "random_state")},
    }

    best_: Any
    _tried: dict[str, choice.Tried]
    _leaders: dict[str, Any]  # while choosing, each candidate as fitted on its last fold

    def __init__(
        self,
        *,
        time_budget: float | None = 120.0,
        epochs: int = 50,
        early_stopping: bool = False,
        patience: int = 10,
        validation_fraction: float = 0.15,
        curves: bool = True,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.time_budget = time_budget
        self.epochs = epochs
        self.early_stopping = early_stopping
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.curves = curves
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    @property
    def scores_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return choice.score_table(list(self._candidates), self._tried, self._title, self.outcome_)

    @property
    def cut_short_(self) -> bool:
        check_is_fitted(self)
        return bool(self._cuts())

    @property
    def chosen(self) -> Learner:
        return self.best_ if self.__sklearn_is_fitted__() else self

    @property
    def cases_(self) -> Cases | None:
        return self.best_.cases_

    @property
    def kept_epoch(self) -> int:
        return 0 if self.choosing_ else self.best_.kept_epoch

    @property
    def validation_share(self) -> float:
        return self.validation_fraction if self.early_stopping else 0.0

    def snapshot(self, history_bytes: int | None = None) -> Self:
        twin = copy.copy(self)
        if history_bytes is not None and not self.choosing_:
            twin.best_ = self.best_.snapshot(history_bytes)
            twin.history_ = twin.best_.history_
        return twin

    def with_embedding(self, embedding: Embedding) -> Self:
        twin = super().with_embedding(embedding)
        twin.best_ = self.best_.with_embedding(embedding)
        return twin

    def fit_seconds(self, size: Size) -> float:
        rows = min(size.labelled, choice.MOST_ROWS)
        folds = min(choice.FOLDS, -(-choice.ENOUGH_ROWS * choice.FOLDS // max(rows, 1)))
        trial = size._replace(
            labelled=rows - rows // choice.FOLDS, references=3 * max(size.classes, 2)
        )
        learners = [self._candidate(title) for title in self._candidates]
        seconds = folds * sum(learner.fit_seconds(trial) for learner in learners)
        return min(seconds + learners[-1].fit_seconds(size), self.time_budget or np.inf)

    def predict_seconds(self, size: Size, queries: int) -> float:
        return max(
            self._candidate(title).predict_seconds(size, queries) for title in self._candidates
        )

    def fit_memory(self, size: Size) -> Memory:
        return max((self._candidate(title).fit_memory(size) for title in self._candidates), key=sum)

    # Saved files

    def state(self) -> dict[str, Any]:
        return {
            "feature_names_in_": self.feature_names_in_,
            "best_": learner_to_tree(self.best_),
            "tried": [[title, *result] for title, result in self._tried.items()],
            "leaders": [[title, learner_to_tree(each)] for title, each in self._leaders.items()],
            "progress": [self._title, self._seed, self._seconds, self._out_of_time],
            "choice_reason_": self.choice_reason_,
            "choosing_": self.choosing_,
            **{key: getattr(self, key) for key in ("notices_", "device_", "calibrated_on_")},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._tried = {title: choice.Tried(*result) for title, *result in state["tried"]}
        self._leaders = {title: learner_from_tree(tree) for title, tree in state["leaders"]}
        self._title, self._seed, self._seconds, self._out_of_time = state["progress"]
        self.choice_reason_, self.choosing_ = state["choice_reason_"], state["choosing_"]
        self._adopt(learner_from_tree(state["best_"]))
        self.notices_, self.outcome_ = state["notices_"], self.best_.outcome_
        self.feature_names_in_ = self.best_.feature_names_in_
        self.n_features_in_ = self.best_.n_features_in_

    # Fitting

    def _epochs(self, problem: Problem) -> Iterator[int]:
        """Epoch 0 is given again after each candidate, and then come the winner's epochs."""
        if not problem.resuming:
            self._tried, self._leaders, self._seed = {}, {}, problem.seed
            self._seconds, self._out_of_time, self.choosing_ = 0.0, False, True
        if self.choosing_:
            yield from self._choose(problem)
        yield from self._train_winner(problem)

    def _choose(self, problem: Problem) -> Iterator[int]:
        # A rare class has too few rows in one fold to choose by.
        every_fold = problem.class_weights is not None or self._criterion(problem) is not None
        strata = type(problem.outcome).strata(self._labels(problem, problem.labelled.ids))
        folds = choice.inner_folds(strata, self._seed, problem.groups, every_fold)
        folds = [fold for fold in folds if np.ptp(problem.targets[fold[0]])]  # or none could learn
        if not folds:
            self._title = next(iter(self._candidates))
            lack = "There is no" if self.spec.regresses else "No class has a"
            self.choice_reason_ = (
                f"{lack} row to spare for validation, so “{self._title}” was taken, as the easiest "
                "to interpret."
            )
            return
        if self._tried:
            yield 0
        for title in [title for title in self._candidates if title not in self._tried]:
            began = clock()
            with suppress(_OutOfTime):
                self._try(title, problem, folds, began)
            self._seconds += clock() - began
            if title not in self._tried:
                return
            self._title, self.choice_reason_ = choice.choose(
                self._tried, self._criterion(problem), regresses=self.spec.regresses
            )
            self._adopt(self._leaders[self._title])
            yield 0

    def _try(
        self, title: str, problem: Problem, folds: list[tuple[np.ndarray, np.ndarray]], began: float
    ) -> None:
        def heartbeat() -> None:
            with beating(outer):
                problem.heartbeat()
            spent = self._seconds + clock() - began
            if self._tried and self._exceeds_budget(spent / TRIAL_SHARE):
                raise _OutOfTime

        outer, outputs = enclosing_heartbeat(), []
        learner = self._candidate(
            title, curves=False, n_jobs=self.n_jobs, device=self.device, random_state=self._seed
        )
        for train, validation in folds:
            # Hiding labels, and not cutting rows, keeps the positions of its cases true of X.
            X, y = self.named(problem.X), self._labels(problem, train)
            with beating(heartbeat):
                heartbeat()
                fitted = learner.fitted_copy(X, y, **self._aims(problem, validation))
                outputs.append(self._outputs(fitted, self.named(problem.X[validation])))
        rows, output = np.concatenate([fold[1] for fold in folds]), np.vstack(outputs)
        answers, losses = self._judge(problem, problem.targets[rows], output)
        usual, chosen = SCORES[problem.outcome.score_name], self._criterion(problem)
        result = choice.Tried(
            losses,
            usual.row_terms(answers),
            clock() - began,
            {} if chosen is None else {chosen.name: chosen.row_terms(answers)},
            np.column_stack([rows, output]) if self.spec.regresses else None,
        )
        self._tried = self._tried | {title: result}
        self._leaders = self._leaders | {title: fitted.snapshot(history_bytes=0)}

    def _train_winner(self, problem: Problem) -> Iterator[int]:
        shared = {name: getattr(self, name) for name in SHARED}
        winner = self._candidate(self._title, **shared, random_state=self._seed)
        winner.set_params(epochs=min(winner.epochs, self.epochs))
        if resume := not self.choosing_:
            winner = winner.continuing(self.best_)
        held_out: dict[str, Any] = {}
        for key, name in (("val", "validation"), ("test", "test")):
            if name in problem.held_out:
                held_out |= self._held_out_arguments(key, problem.held_out[name])
        epochs = winner.iter_fit(
            self.named(problem.X),
            self._labels(problem, problem.labelled.ids),
            heartbeat=problem.heartbeat,
            resume=resume,
            scoring=None if problem.score is None else problem.score.name,
            **self._aims(problem),
            **held_out,
        )
        began = clock()
        for epoch in epochs:
            took = clock() - began
            self._seconds += took
            if epoch and not winner.finished_ and self._exceeds_budget(self._seconds + took):
                self._out_of_time = True
            self.choosing_, self._leaders = False, {}
            self._adopt(winner.snapshot())
            yield epoch
            if self._out_of_time:
                return
            began = clock()

    def _adopt(self, best: Any) -> None:
        """Become a fitted learner's double."""
        self.best_, self._embedding = best, best.embedding_
        self._class_weights = best.class_weights_
        self.device_, self.device_reason_ = best.device_, best.device_reason_
        self.calibrated_on_, self.notices_ = best.calibrated_on_, best.notices_ + self._cuts()
        self.history_ = History() if self.choosing_ else best.history_

    def _cuts(self) -> list[str]:
        """A notice of what the time budget has cut, if anything."""
        cuts = []
        if not self.choosing_ and 0 < len(self._tried) < len(self._candidates):
            cuts.append(
                f"{count(len(self._candidates) - len(self._tried), 'candidate')} went untried"
            )
        if self._out_of_time:
            cuts.append(f"training stopped after epoch {self.best_.history_.last_epoch}")
        if not cuts or self.time_budget is None:
            return []
        return [
            f"The time budget of {duration(self.time_budget)} ran out, so {' and '.join(cuts)}. A "
            "larger one may give a better metric."
        ]

    def _exceeds_budget(self, seconds: float) -> bool:
        return self.time_budget is not None and seconds > self.time_budget

    def _candidate(self, title: str, **settings: Any) -> Any:
        return candidate(title, self._candidates, **settings)

    def _aims(self, problem: Problem, held_out: Any = ()) -> dict[str, Any]:
        """The class weights, groups and guidance for a candidate that is scored on some rows."""
        weights = problem.class_weights
        by_class = None if weights is None else dict(zip(self.classes_, weights, strict=True))
        guidance = problem.guidance.without(held_out).arguments() if problem.guidance else {}
        return {"class_weight": by_class, "groups": problem.groups, **guidance}

    def _criterion(self, problem: Problem) -> Score | None:
        """The score to choose by; None if the loss is a steadier measure of the same thing."""
        if problem.score is None or problem.score.name in ("accuracy", "r2", "rmse"):
            return None
        return problem.score

    def _labels(self, problem: Problem, shown: np.ndarray) -> Any:
        """The outcomes of some rows, and None for the others."""
        targets = problem.targets
        return self._values(targets, np.isin(np.arange(len(targets)), shown))

    def _held_out_arguments(self, key: str, cases: Cases) -> dict[str, Any]:
        """Held-out rows for the winner. One of a class that training lacks has no label."""
        labels = self._values(cases.targets, self.outcome_.is_known(cases.targets))
        return {f"X_{key}": self.named(cases.points), f"y_{key}": labels}

    def _values(self, targets: np.ndarray, known: np.ndarray) -> Any:
        values = self.outcome_.decode(targets)
        if not known.all():
            values = np.where(known, values, None)
        return self.outcome_.series(values) if self.spec.regresses else values

    def _outputs(self, fitted: Any, X: Any) -> np.ndarray:
        """What a fitted candidate says of some validation rows, with a line for each."""
        raise NotImplementedError

    def _judge(
        self, problem: Problem, targets: np.ndarray, outputs: np.ndarray
    ) -> tuple[Answers, np.ndarray]:
        """The answers that such outputs come to, and each row's loss."""
        raise NotImplementedError

    def _ask(self, method: str, X: Any, *arguments: Any) -> Any:
        rows = self._new_rows(X)
        return getattr(self.best_, method)(self.named(rows), *arguments)

    def _own_spec(self, declared: Spec) -> Spec:
        if "best_" not in vars(self) or not self.__sklearn_is_fitted__():
            return declared.varied(methods=declared.methods - {"energy"})
        won = self.best_.spec
        return declared.varied(
            embedding=won.embedding,
            objective=won.objective,
            scores=won.scores,
            keeps_every_row=won.keeps_every_row,
            methods=declared.methods & won.methods,
        )
