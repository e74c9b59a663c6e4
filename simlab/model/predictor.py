"""A fitted learner with any classifier after it, on rows that are already scaled."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from simlab.datasets.cases import Cases
from simlab.datasets.labels import split_labels
from simlab.learners.base import Learner
from simlab.learners.baselines.knn import KNN
from simlab.learners.compatibility.xcosil import XCoSiL
from simlab.learners.foreign import as_learner
from simlab.learners.registry import find_learner
from simlab.learners.spec import Spec
from simlab.model.chances import Evidence
from simlab.model.costs import Stakes
from simlab.model.decisions import Decision, decision_notices, needs_evidence
from simlab.model.intervals import Intervals
from simlab.objectives import Objective


@dataclass(frozen=True, eq=False)
class Grounds:
    """What a decision rule is to be chosen from. A saved one stands; else the rows are pooled.

    Attributes
    ----------
    stakes : Stakes
    saved : Decision or None
        A rule that was chosen before.
    held_out : Cases or None
        Scaled rows with their targets, to predict as the learner stands at the time.
    evidence : Evidence or None
        What other fits made of their held-out rows.
    source : str
        What the ``held_out`` rows are called.
    """

    stakes: Stakes
    saved: Decision | None = None
    held_out: Cases | None = None
    evidence: Evidence | None = None
    source: str = "validation rows"

    @property
    def sizes(self) -> np.ndarray:
        """How many held-out rows of each class there are to choose from."""
        evidence = self.saved.evidence if self.saved else self.evidence
        parts = [np.zeros(0, dtype=int)]
        if evidence:
            parts.append(evidence.codes)
        if self.held_out is not None:
            parts.append(self.held_out.targets)
        return np.bincount(np.concatenate(parts), minlength=len(self.stakes.classes))

    @property
    def rows_name(self) -> str:
        """What those rows are called."""
        evidence = self.saved.evidence if self.saved else self.evidence
        if evidence is None:
            return self.source
        return evidence.source if self.held_out is None else f"{self.source} and {evidence.source}"


@dataclass(frozen=True, eq=False)
class Predictor:
    """Whichever predicts: the learner, or a classifier in the space that the learner gives.

    Attributes
    ----------
    learner : Learner
        Fitted.
    classifier : Learner or None
        Unfitted. It is fitted on the embedded ``cases``.
    cases : Cases or None
        Those to compare a row with, in place of the learner's own.
    grounds : Grounds or None
        For a rule that takes the place of the classifier's own decision.
    """

    learner: Learner
    classifier: Learner | None = None
    cases: Cases | None = None
    grounds: Grounds | None = None

    @classmethod
    def after(
        cls, fitted: Learner, classifier: Learner | None, X: np.ndarray, y: Any
    ) -> "Predictor":
        """For a learner that was fitted on these rows. They are its cases if it needs any."""
        lacks_cases = fitted.has_outcome and fitted.spec.has_metric and fitted.cases_ is None
        if classifier is None and not lacks_cases:
            return cls(fitted)
        labelled, labels = split_labels(y)
        return cls(fitted, classifier, Cases(X[labelled], labels, np.flatnonzero(labelled)))

    @classmethod
    def fit(cls, learner: Learner, train: Cases, **arguments: Any) -> "Predictor":
        """A copy of the learner, fitted with no warning, and 3-NN after it if it needs that."""
        fitted = learner.fitted_copy(train.points, train.targets, **arguments)
        classifier = resolve_classifier(fitted, None)
        return cls(fitted, classifier, None if classifier is None else train)

    @property
    def spec(self) -> Spec:
        """That of whichever predicts."""
        return (self.classifier or self.learner).spec

    @property
    def deciding_objective(self) -> type[Objective] | None:
        """What decides a class from the learner's distances to the `case_base`, if it is known.

        A classifier that learns a metric of its own decides by other distances.
        """
        if self.classifier is not None and self.classifier.spec.learns_metric:
            return None
        return self.spec.objective

    @property
    def case_base(self) -> Cases | None:
        return self.learner.cases_ if self.cases is None else self.cases

    @property
    def holds_every_row(self) -> bool:
        """Whether the `case_base` is all the labelled training rows."""
        return self.cases is not None or self.learner.spec.keeps_every_row

    @property
    def decision(self) -> Decision | None:
        """The rule that picks a class, if the classifier's own decision is not used."""
        if self.grounds is None:
            return None
        return self.grounds.saved or self._chosen_decision

    @cached_property
    def _chosen_decision(self) -> Decision:
        grounds = self.grounds
        assert grounds is not None
        parts = [grounds.evidence] if grounds.evidence else []
        if grounds.held_out is not None and self.needs_evidence:
            parts.append(self.evidence_from(grounds.held_out, grounds.source))
        evidence = Evidence.pooled(parts, grounds.rows_name) if parts else None
        return Decision.choose(grounds.stakes, self.has_probabilities, evidence)

    @property
    def needs_evidence(self) -> bool:
        """Whether it has a rule that held-out rows are to set."""
        grounds = self.grounds
        return grounds is not None and needs_evidence(grounds.stakes, self.has_probabilities)

    @property
    def notices(self) -> list[str]:
        """What is doubtful about the rule. Nothing is predicted to find that out."""
        if (grounds := self.grounds) is None:
            return []
        stakes, notices = grounds.stakes, []
        if self.needs_evidence and grounds.sizes.any():
            notices = decision_notices(stakes.classes, grounds.sizes, grounds.rows_name)
        trained = stakes.trained_with_weights or self.learner.class_weights_ is not None
        if stakes.weights is not None and not (stakes.only_weighs or trained):
            decides = "costs decide" if stakes.threshold is None else "threshold decides"
            notices.append(
                f"The class weights have no effect: {self.learner.spec.title} does not train with "
                f"them, and the {decides}."
            )
        return notices

    def with_classifier(
        self, classifier: Learner, cases: Cases, all_rows: bool = True
    ) -> "Predictor":
        """The same metric before another classifier, under the same class weights or costs.

        Its rule is chosen on the validation rows, if there were any. Otherwise it has one only if
        the cases are ``all_rows``: a reference set does not hold the classes in their true shares.
        """
        grounds, weights = self.grounds, self.learner.class_weights_
        if grounds is not None:
            stakes = replace(grounds.stakes, trained_with_weights=False)
            grounds = Grounds(stakes, held_out=grounds.held_out)
        elif weights is not None:
            classes, codes = self.learner.classes_, self.learner.outcome_.encode(cases.targets)
            sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
            grounds = Grounds(Stakes(classes, sizes, weights))
        usable = grounds is not None and (all_rows or grounds.held_out is not None)
        return Predictor(self.learner, classifier, cases, grounds if usable else None)

    def ask(self, method: str, X: np.ndarray, *arguments: Any) -> Any:
        """Call ``predict``, ``estimate`` or a scoring method of `spec`, under any decision rule."""
        if method not in ("predict", "predict_proba", "decision_function") or not self.decision:
            return self._ask_directly(method, X, *arguments)
        chances = self.decision.probabilities(self.figures(X))
        if method == "predict_proba":
            return chances
        if method == "predict":
            return self.decision.decide(chances)
        merits = self.decision.merits(chances)
        return merits[:, 1] - merits[:, 0] if merits.shape[1] == 2 else merits

    def estimates(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """A regressor's estimates, and the local spread at each row if it gives one."""
        if "estimate_with_spread" in self.spec.methods:
            return self._ask_directly("estimate_with_spread", X)
        return self._ask_directly("estimate", X), None

    def errors_on(self, held_out: Cases, source: str) -> Intervals:
        """How far off a regressor is on rows with these targets."""
        estimates, spreads = self.estimates(held_out.points)
        return Intervals(np.abs(held_out.targets - estimates), spreads, source)

    def evidence_from(self, held_out: Cases, source: str) -> Evidence:
        """What a classifier makes of rows with these targets, before any rule."""
        return Evidence(self.figures(held_out.points), held_out.targets, source)

    @property
    def has_probabilities(self) -> bool:
        return "predict_proba" in self.spec.methods

    def figures(self, X: np.ndarray) -> np.ndarray:
        """Probabilities or else scores, shape (n, K). A bare class counts as a score of 1."""
        classes = self.learner.classes_
        if self.has_probabilities:
            return np.asarray(self._ask_directly("predict_proba", X), dtype=float)
        if "decision_function" in self.spec.methods:
            scores = np.asarray(self._ask_directly("decision_function", X), dtype=float)
            scores = np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
            if scores.shape[1] == len(classes):  # an SVM may give one for each pair of classes
                return scores
        return (self._ask_directly("predict", X)[:, None] == classes).astype(float)

    def check_outcome(self) -> None:
        """Refuse what rests on an outcome, if the learner was fitted with none."""
        if not self.learner.has_outcome:
            raise ValueError(
                "This model was fitted with no outcome, so it has nothing to predict. It measures "
                "distances: see nearest, pair_distance and transform."
            )

    def _ask_directly(self, method: str, X: np.ndarray, *arguments: Any) -> Any:
        self.check_outcome()
        if self.classifier is None:
            return getattr(self.learner, method)(self.learner.named(X), *arguments)
        # A classifier that only stores its cases is quick to fit, and not worth their memory.
        classifier = self._fit_classifier() if self.spec.keeps_every_row else self._kept_classifier
        return getattr(classifier, method)(self.learner.embedding_(X), *arguments)

    def row_scores(self, test: Cases) -> np.ndarray:
        """How well each of these rows is predicted."""
        return self.learner.outcome_.row_scores(test.targets, self.ask("predict", test.points))

    @cached_property
    def _kept_classifier(self) -> Learner:
        return self._fit_classifier()

    def _fit_classifier(self) -> Learner:
        assert self.classifier is not None
        assert self.cases is not None
        points, targets, _ = self.cases.embedded(self.learner.embedding_)
        if self.classifier.spec.regresses:  # which knows grades by their type
            return self.classifier.fitted_copy(points, self.learner.outcome_.series(targets))
        fitted = self.classifier.fitted_copy(points, targets)
        return fitted.setting_aside(self.learner.chosen.set_aside_)


def resolve_learner(learner: Any, for_numbers: bool = False) -> Learner:
    """The learner that a Model's argument stands for.

    Another library's transformer suits any outcome, so it is told if it is ``for_numbers``.
    """
    resolved = XCoSiL() if learner is None else as_learner(learner)
    if for_numbers and resolved is not learner and not resolved.spec.predicts:
        return as_learner(learner, regresses=True)
    return resolved.for_numbers() if for_numbers else resolved


def resolve_classifier(learner: Learner, classifier: Any) -> Learner | None:
    """The classifier that follows a learner, or None if the learner predicts by itself."""
    if not learner.has_outcome:
        return None
    if classifier is None:
        if learner.spec.predicts:
            return None
        return find_learner("knn-regressor").estimator() if learner.spec.regresses else KNN()
    if not learner.spec.learns_metric:
        raise ValueError(f"{learner.spec.title} learns no metric for a classifier to use.")
    resolved = as_learner(classifier)
    if not resolved.spec.predicts:
        raise ValueError(
            f"The classifier must predict, as KNN(), CCoAT() and CoAT() do; got {classifier!r}."
        )
    if resolved.spec.regresses != learner.spec.regresses:
        kinds = {True: "numbers or grades", False: "classes"}
        raise ValueError(
            f"{learner.spec.title} learns from {kinds[learner.spec.regresses]}, but "
            f"{resolved.spec.title} predicts {kinds[resolved.spec.regresses]}."
        )
    return resolved


def seeds_of(learner: Learner) -> dict[str, Any]:
    """Each ``random_state`` among a learner's parameters, those of its parts included."""
    params = learner.get_params()
    return {name: params[name] for name in params if name.rpartition("__")[2] == "random_state"}


def with_fixed_seeds(classifier: Learner) -> Learner:
    """A copy whose seeds are all numbers, so that it is the same whenever it is fitted again.

    A `Predictor` fits its classifier on first use, and a saved model holds only its settings.
    """
    drawn = {
        name: int(check_random_state(seed).randint(2**31 - 1))
        for name, seed in seeds_of(classifier).items()
        if not isinstance(seed, Integral)
    }
    return clone(classifier).set_params(**drawn)
