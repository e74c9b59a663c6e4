"""The base of every learner: input checks, the loop over epochs, callbacks and the history."""

import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from simlab.datasets.cases import Cases
from simlab.datasets.class_weights import class_weights
from simlab.datasets.frames import to_pandas
from simlab.datasets.groups import group_codes
from simlab.datasets.guidance import Guidance, check_guidance_names
from simlab.datasets.labels import has_fractions, split_labels
from simlab.datasets.outcomes import OUTCOMES, Classes, Numbers, Outcome, is_ordered, outcome_for
from simlab.datasets.scores import find_score
from simlab.datasets.splits import boolean_mask
from simlab.embeddings import Embedding, FittedTransformer
from simlab.heartbeat import Heartbeat, beating, carry_on
from simlab.learners import epoch_scores
from simlab.learners.callbacks import CallbackReporter
from simlab.learners.checks import (
    SimlabWarning,
    check_magnitude,
    check_shapes,
    scale_notices,
    wild_outcome_notices,
)
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec, check_takes_judgements
from simlab.training.history import History
from simlab.training.lockstep import Lockstep


class Learner(CallbackSupportMixin, BaseEstimator):
    """A scikit-learn estimator that learns in epochs, of which there may be just one.

    A subclass declares a `Spec` and writes `learn`.

    Attributes
    ----------
    outcome_ : Outcome
    embedding_ : Embedding or None
        Where rows lie, if the learner measures distances.
    cases_ : Cases or None
        The cases or landmarks that it compares a new row with, if it has any.
    history_ : History
    notices_ : list of str
        What `fit` warned of.
    device_, device_reason_ : str
        Where it was fitted, and a sentence that says why.
    calibrated_on_ : str
        The rows that its probabilities were calibrated on, or "nothing".
    """

    spec: Spec = Spec("learner", "Learner")
    #: The fitted attributes that a saved file keeps, each with a letter for each of its axes.
    #: "d" is the number of features and "k" of classes; any other letter only has to agree.
    #: A single number or a string has no axes, so its entry is "".
    saved_attributes: ClassVar[dict[str, str]] = {}
    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    outcome_: Any
    history_: History
    notices_: list[str]
    set_aside_: Sequence[Any] = ()  # the classes that are never predicted
    device_: str = "cpu"
    device_reason_: str = ""
    calibrated_on_: str = "nothing"
    _embedding: Embedding | None = None
    _class_weights: np.ndarray | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """A class that declares no spec takes its parent's, under a name of its own."""
        super().__init_subclass__(**options)
        spec = cls.spec
        if "spec" not in vars(cls):
            spec = replace(spec, name=cls.__name__.lower(), title=cls.__name__)
        writers = [vars(base) for base in cls.__mro__ if "transform" in vars(base)]
        own_transform = bool(writers) and "_transform_calls_embedding" not in writers[0]
        cls.spec = spec.completed(cls, own_transform)

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        """Set the fitted attributes and yield, once for the start and once after each epoch.

        A `Step` joins the history. A learner that has no epochs yields None, once. Attributes are
        replaced, never changed in place, so that a shallow copy is a snapshot. Equal problems must
        give equal epochs, because a paused run resumes by doing them again.
        """
        raise NotImplementedError

    @with_callbacks
    def fit(
        self,
        X: Any,
        y: Any = None,
        reference_mask: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        X_test: Any = None,
        y_test: Any = None,
        class_weight: Any = None,
        scoring: str | None = None,
        groups: Any = None,
        **guidance: Any,
    ) -> Self:
        """Learn from the rows. Callbacks from `set_callbacks` hear of each epoch, and can stop it.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            None or NaN marks a row as unlabelled.
        reference_mask : boolean array of shape (n,), optional
            The rows that are picked, as reference cases or as landmarks.
        X_val, y_val : array-like, optional
            Validation rows, scored at each epoch. Early stopping and calibration use them.
        X_test, y_test : array-like, optional
            Test rows, scored at each epoch and used for nothing.
        class_weight : "balanced" or a mapping from class to weight, optional
            For a learner whose spec ``takes_class_weights``. `Model` can weigh any classifier.
        scoring : str, optional
            The score that the curves show too, and that early stopping and AutoMetric follow.
        groups : array-like of shape (n,), optional
            Each row's patient or speaker. Rows that a learner holds out by itself are then whole
            groups, and in SoftNN's training a row gets no vote from its own group.
        triplets : array-like of shape (t, 3), optional
            Positions in X, (a, nearer, farther): a is more like the second row than the third.
            This and all that follows are for a learner whose spec ``takes_judgements``.
        similar, dissimilar : array-like of shape (s, 2), optional
            The positions of pairs of rows that are alike, and of pairs that are not.
        judgement_weight : float, default=1
            How much the judgements count beside the outcome.
        column_weights, fixed_weights : mapping from column to weight, optional
            1 is an ordinary column. The first are priors, and the second are held.
        feature_columns : sequence of str, optional
            The column that each feature comes from, if several share one. `Model` gives this.
        """
        reporter = CallbackReporter(self._init_callback_context, estimator=self, X=X, y=y)
        held_out = {"validation": (X_val, y_val), "test": (X_test, y_test)}
        problem = self._problem(X, y, reference_mask, held_out, resume=False, guided=bool(guidance))
        problem = self._with_aims(problem, class_weight, scoring, groups)
        problem = self._with_guidance(problem, guidance)
        epochs = self._epochs(replace(problem, step_done=reporter.step_done))
        reporter.follow(epochs, self._epochs_left)
        for notice in self.notices_:
            warnings.warn(notice, SimlabWarning, stacklevel=3)
        return self

    def iter_fit(
        self,
        X: Any,
        y: Any = None,
        reference_mask: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        X_test: Any = None,
        y_test: Any = None,
        class_weight: Any = None,
        scoring: str | None = None,
        groups: Any = None,
        heartbeat: Heartbeat | None = None,
        lockstep: Lockstep | None = None,
        resume: bool = False,
        **guidance: Any,
    ) -> Iterator[int]:
        """`fit`, step by step: yield the number of epochs done, first before any is run.

        The estimator is fitted and usable at each yield, and stays so if the loop is left.
        ``heartbeat`` is called several times a second; it may wait, or raise to abandon that epoch.
        Fits that share a ``lockstep`` can take each epoch as one batch on a GPU. With ``resume``,
        a fitted learner that is given the same rows carries on from its last epoch. Nothing is
        warned of here: read ``notices_``.
        """
        reached = self.history_.last_epoch if resume and self.__sklearn_is_fitted__() else 0
        held_out = {"validation": (X_val, y_val), "test": (X_test, y_test)}
        problem = self._problem(X, y, reference_mask, held_out, resume, bool(guidance))
        problem = self._with_aims(problem, class_weight, scoring, groups)
        problem = self._with_guidance(problem, guidance)
        problem = replace(problem, heartbeat=heartbeat or carry_on, lockstep=lockstep)
        for epoch in self._epochs(problem):
            if epoch >= reached:
                yield epoch

    # Copies, by which other objects use a learner without writing to it

    def fitted_copy(self, X: Any, y: Any, **arguments: Any) -> Self:
        """A copy fitted by `iter_fit`, which gives no warning for a thread to filter."""
        twin = clone(self)
        for _ in twin.iter_fit(X, y, **arguments):
            pass
        return twin

    def snapshot(self, history_bytes: int | None = None) -> Self:
        """A cheap copy that further training leaves as it is. Its history can be thinned."""
        twin = copy.copy(self)
        if history_bytes is not None:
            twin.history_ = self.history_.thinned(history_bytes)
        return twin

    def with_embedding(self, embedding: Embedding) -> Self:
        """A fitted copy that measures distances in another way."""
        twin = copy.copy(self)
        twin._embedding = embedding
        return twin

    def setting_aside(self, classes: Sequence[Any]) -> Self:
        """A fitted copy that passes over some tiny classes, if they could win others' rows."""
        return self

    def continuing(self, fitted: "Learner") -> Self:
        """A copy with this one's parameters and callbacks, and the state that another reached."""
        twin = clone(self)
        state = vars(copy.copy(fitted).set_callbacks())
        vars(twin).update({name: state[name] for name in state.keys() - vars(twin).keys()})
        return twin

    # What callers ask of any fitted learner

    @property
    def classes_(self) -> np.ndarray:
        """The classes, or the grades in their order. A learner of a number has none."""
        return self.outcome_.classes

    @property
    def has_outcome(self) -> bool:
        """False only if it has been fitted without one."""
        outcome = vars(self).get("outcome_")
        return not isinstance(outcome, Classes) or len(outcome.classes) > 0

    @property
    def class_weights_(self) -> np.ndarray | None:
        """The weight of a row of each class, if it was fitted with ``class_weight``."""
        check_is_fitted(self)
        return self._class_weights

    @property
    def embedding_(self) -> Any:
        if self.spec.own_transform:
            return FittedTransformer(self, self._given_names())
        return self._embedding

    @embedding_.setter
    def embedding_(self, embedding: Embedding) -> None:
        self._embedding = embedding

    @property
    def cases_(self) -> Cases | None:
        return None

    @property
    def kept_epoch(self) -> int:
        """The epoch that the fitted attributes come from."""
        return max(self.history_.last_epoch, 0)

    def embedding_at(self, epoch: int) -> Embedding:
        """The embedding at one of the epochs in ``history_.matrices``, if ``spec.replays``."""
        if epoch == self.kept_epoch:
            return self.embedding_
        if not self.spec.replays or epoch not in self.history_.matrices:
            raise ValueError(f"This {self.spec.title} has not kept its metric of epoch {epoch}.")
        return self.embedding_.with_parameters(self.history_.matrices[epoch])

    @property
    def chosen(self) -> "Learner":
        """The learner that predicts: this one, unless it chooses among others."""
        return self

    @property
    def unwrapped(self) -> Any:
        """The estimator as the user knows it."""
        return self

    def named(self, X: np.ndarray) -> Any:
        """Rows in the form that it was fitted on: with column names, if those had any."""
        names = self._given_names()
        return X if names is None else pd.DataFrame(X, columns=names, copy=False)

    def own_baselines(self, X: np.ndarray, y: Any) -> dict[str, "Learner"]:
        """Fitted learners that lack only what this one learned from these rows, by their keys."""
        return {}

    # What callers ask of its parameters

    @property
    def starts_warm(self) -> bool:
        """Whether `fit` carries on from the last fit."""
        return False

    @property
    def accepts_mask(self) -> bool:
        """Whether `fit` has any use for a ``reference_mask``."""
        return self.spec.uses_picks

    @property
    def learns_references(self) -> bool:
        """Whether it moves reference points of its own, and so needs no reference set."""
        return False

    @property
    def picks_landmarks(self) -> bool:
        """Whether a study or a comparison is to give it the reference set as its landmarks."""
        return False

    @property
    def validation_share(self) -> float:
        """The share of a fold's training rows that it wants in order to stop early, or 0."""
        return 0.0

    @property
    def warm_up_length(self) -> int:
        """The number of first epochs that lower another loss than the rest do."""
        return 0

    @property
    def step_decay(self) -> float:
        """The factor by which a schedule shrinks its steps in each epoch."""
        return 1.0

    @property
    def averages_weights(self) -> bool:
        """Whether its result is a running average of its optimiser's weights."""
        return False

    def for_numbers(self) -> "Learner":
        """The learner to use before a regressor. One that learns from classes has no other."""
        return self

    def given_points(self, convert: Callable[[Any], Any]) -> dict[str, Any]:
        """The parameters that hold points, with the points converted to other units."""
        return {}

    def fit_seconds(self, size: Size) -> float:
        """About how long a fit takes on one CPU thread. By default, one pass over the rows."""
        return size.rows * size.features * 1e-8

    def predict_seconds(self, size: Size, queries: int) -> float:
        """About how long it then takes to predict so many rows."""
        return queries * size.features * 1e-8

    def fit_memory(self, size: Size) -> Memory:
        """About how much memory a fit needs. By default, some copies of the rows."""
        table = size.rows * size.features
        return Memory().plus(held=3 * table, passing=6 * table)

    # Saved files

    def state(self) -> dict[str, Any]:
        """The fitted state, as arrays and plain values."""
        keys = ("notices_", "feature_names_in_", *self.saved_attributes)
        state = {key: getattr(self, key) for key in keys}
        state = self.outcome_.state() | state | self.history_.state()
        if self._class_weights is not None:
            state["class_weights"] = self._class_weights
        if self._embedding is not None:
            return state | self._embedding.state()
        return state | {"has_embedding": False} if self.spec.embedding else state

    def restore(self, state: dict[str, Any]) -> None:
        """Become fitted, from what `state` gave."""
        for key in ("notices_", "feature_names_in_", *self.saved_attributes):
            setattr(self, key, state[key])
        self.device_reason_ = state.get("device_reason_", self._cpu_reason())
        self.n_features_in_ = d = len(self.feature_names_in_)
        outcome = OUTCOMES[state["outcome"]] if "outcome" in state else self.spec.outcome
        self.outcome_, self.history_ = outcome.from_state(state), History.from_state(state)
        arrays = [(state[key], axes) for key, axes in self.saved_attributes.items() if axes]
        self._class_weights = state.get("class_weights")
        if self._class_weights is not None:
            arrays.append((self._class_weights, "k"))
        check_shapes([(self.history_[curve], "e") for curve in self.history_.curves])
        check_shapes(arrays, d=d, k=0 if outcome is Numbers else len(self.classes_))
        if self.spec.embedding is not None and state.get("has_embedding", True):
            self._embedding = self.spec.embedding.from_state(state)
            try:
                self._embedding(np.zeros((1, d)))
            except ValueError as error:
                raise ValueError("the learner's arrays do not agree in shape") from error

    # For subclasses

    def _own_spec(self, declared: Spec) -> Spec:
        """The class's spec, with whatever this instance's settings or fit change in it."""
        return declared

    def _epochs(self, problem: Problem) -> Iterator[int]:
        """Run `learn`, and keep its history."""
        scored, history = epoch_scores.Curves(problem, self._most_curve_rows(problem)), History()
        self.notices_ = []
        if self.spec.needs_scaling:
            self.notices_ = scale_notices(problem.X, problem.X[:1], self._feature_names())
        if isinstance(problem.outcome, Numbers):
            self.notices_ += wild_outcome_notices(problem.labelled.targets)
        self.device_reason_ = self._cpu_reason()
        problem.heartbeat()
        for epoch, step in enumerate(self.learn(problem)):
            self.history_ = history  # it now counts as fitted, and can predict for the curves
            if step is not None:
                loss, parameters = step
                scores = {"loss": float(loss)}
                if scored.parts:
                    with beating(problem.heartbeat):
                        scores |= scored.scores(self._curve_predictor(problem))
                self.history_ = history = history.extended(parameters, scores)
            yield epoch

    def _epochs_left(self) -> int | None:
        """The most epochs that the fit under way has left, if that is known."""
        return None

    def _curve_predictor(self, problem: Problem) -> Callable[[np.ndarray], np.ndarray]:
        """What predicts the targets of checked rows for the curves, as the learner now stands."""
        return lambda X: problem.outcome.encode(self.predict(self.named(X)))

    def _most_curve_rows(self, problem: Problem) -> int:
        return epoch_scores.MOST_ROWS

    def _cpu_reason(self) -> str:
        return f"The CPU is used, because {self.spec.title} has no GPU code."

    def _notice(self, sentence: str) -> None:
        self.notices_ = [*self.notices_, sentence]

    def _problem(
        self,
        X: Any,
        y: Any,
        mask: Any,
        held_out: dict[str, tuple[Any, Any]],
        resume: bool,
        guided: bool = False,
    ) -> Problem:
        self._validate_params()
        carries_on = self.spec.resumable and (resume or self.starts_warm)
        resuming = carries_on and self.__sklearn_is_fitted__()
        if not resuming:
            self.__dict__.pop("history_", None)  # unfitted until the new start is recorded
        X = self._check_rows(X, reset=not resuming)
        outcome: Outcome
        if self._lacks_outcome(y, len(X), guided):
            y, outcome = [None] * len(X), Classes(np.array([], dtype=str))
            labelled, labels = split_labels(y)
        else:
            labelled, labels = split_labels(y, len(X))
            outcome = outcome_for(self.spec.outcome, y if is_ordered(y) else labels)
        if resuming and outcome != self.outcome_:
            what = (
                "kind of outcome must be that" if self.spec.regresses else "classes must be those"
            )
            raise ValueError(f"To resume with warm_start, the {what} of the last fit.")
        self.outcome_ = outcome
        values = np.full(len(X), None, dtype=object)
        values[labelled] = labels
        targets = outcome.encode(labels if labelled.all() else values)
        if mask is not None and not self.accepts_mask:
            raise ValueError(f"{type(self).__name__} has no use for a reference_mask.")
        picked = None if mask is None else boolean_mask(mask, len(X), "reference_mask")
        parts = {
            name: self._held_out(name, rows, own)
            for name, (rows, own) in held_out.items()
            if rows is not None or own is not None
        }
        random_state = self.get_params(deep=False).get("random_state", 0)
        seed = int(check_random_state(random_state).randint(2**31 - 1))
        return Problem(X, targets, outcome, picked, parts, seed, resuming)

    def _lacks_outcome(self, y: Any, n_rows: int, guided: bool) -> bool:
        """Whether it can do without an outcome, and y holds none of the kind that it declares."""
        if self.spec.needs_outcome:
            if y is None and guided:
                raise ValueError(
                    f"{self.spec.title} requires y to be passed, but the target y is None. "
                    "TripletMetric learns from judgements and weights alone."
                )
            return False
        if y is None:
            return True
        is_empty = not split_labels(y, n_rows)[0].any()
        return (is_empty and guided) or has_fractions(y)

    def _with_guidance(self, problem: Problem, arguments: dict[str, Any]) -> Problem:
        check_guidance_names(arguments, "fit")
        if not arguments:
            return problem
        guidance = Guidance.of(len(problem.X), self._feature_names(), **arguments)
        if guidance:
            check_takes_judgements(self.spec)
        return replace(problem, guidance=guidance)

    def _with_aims(
        self, problem: Problem, class_weight: Any, scoring: str | None, groups: Any
    ) -> Problem:
        """The problem with its class weights, its score and its groups."""
        weights = None
        if class_weight is not None:
            if not self.spec.takes_class_weights:
                remedy = "" if self.spec.regresses else " Model(learner, class_weight=…) does."
                raise ValueError(f"{type(self).__name__} takes no class weights.{remedy}")
            weights = class_weights(class_weight, self.classes_, problem.targets)
        score = None if scoring is None else find_score(scoring, problem.outcome.kind)
        self._class_weights = weights
        codes = None if groups is None else group_codes(groups)
        if codes is not None and len(codes) != len(problem.X):
            raise ValueError(f"There are {len(problem.X)} rows but {len(codes)} groups.")
        return replace(problem, class_weights=weights, score=score, groups=codes)

    def _held_out(self, name: str, X: Any, y: Any) -> Cases:
        if X is None or y is None:
            raise ValueError(f"The {name} rows and their labels must be given together.")
        X = self._check_rows(X, reset=False)
        labelled, labels = split_labels(y, len(X))
        if not labelled.any():
            raise ValueError(f"None of the {name} rows has a label.")
        return Cases(X[labelled], self.outcome_.encode(labels), np.flatnonzero(labelled))

    def _check_rows(self, X: Any, reset: bool) -> np.ndarray:
        X = validate_data(self, to_pandas(X), reset=reset, dtype=np.float64)
        check_magnitude(X)
        return X

    def _new_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._check_rows(X, reset=False)

    def _given_names(self) -> Any:
        """The names of the columns that it was fitted on, or None if they had none."""
        return vars(self).get("feature_names_in_")

    def _feature_names(self) -> list[str]:
        names = self._given_names()
        return [f"x{i}" for i in range(self.n_features_in_)] if names is None else list(names)

    def __sklearn_is_fitted__(self) -> bool:
        return "history_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
