"""The rule that turns a classifier's figures into a class, when mistakes do not all cost alike."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from simlab.datasets.scores import number_text
from simlab.model.chances import Evidence, Scaling
from simlab.model.costs import Stakes
from simlab.model.thresholds import cheapest_threshold
from simlab.phrases import listing, name_all

ENOUGH_ROWS = 10  # of each class, to choose a rule from without a warning


@dataclass(frozen=True, eq=False)
class Decision:
    """How a model picks a class under class weights, costs or a threshold.

    Attributes
    ----------
    stakes : Stakes
        What was asked for.
    from_probabilities : bool
        Whether the classifier's figures are probabilities.
    evidence : Evidence or None
        The held-out rows that the rule was chosen on.
    scaling : Scaling or None
        What calibrates the figures, if they are not used as they are.
    threshold : float or None
        The probability from which the `positive` class is predicted, if the rule is a threshold.
    """

    stakes: Stakes
    from_probabilities: bool
    evidence: Evidence | None = None
    scaling: Scaling | None = None
    threshold: float | None = None

    @classmethod
    def choose(cls, stakes: Stakes, from_probabilities: bool, evidence: Evidence | None) -> Self:
        """The rule for these stakes. With no evidence, the figures are taken at their word."""
        fixed = stakes.threshold if isinstance(stakes.threshold, float) else None
        rule = cls(stakes, from_probabilities, threshold=fixed)
        if not needs_evidence(stakes, from_probabilities):
            return rule
        if evidence is not None and len(np.unique(evidence.codes)) > 1:
            rule = replace(rule, evidence=evidence)
            if stakes.threshold is None or not from_probabilities:
                weights = stakes.weights if stakes.trained_with_weights else None
                scaling = Scaling.fit(evidence, from_probabilities, weights, stakes.importance)
                rule = replace(rule, scaling=scaling)
        if stakes.threshold == "auto":
            rule = replace(rule, threshold=rule._best_threshold())
        return rule

    @property
    def positive(self) -> Any:
        """Of two classes, the one that a threshold is for: the rarer, or else the second."""
        return self.stakes.classes[self.stakes.positive]

    def probabilities(self, figures: np.ndarray) -> np.ndarray:
        """The probabilities that it decides by, from the classifier's figures, shape (n, K)."""
        stakes = self.stakes
        if self.scaling is not None:
            chances = self.scaling(figures)
        elif not self.from_probabilities:
            return softmax(figures, axis=1)
        elif stakes.trained_with_weights and stakes.threshold is None:
            assert stakes.weights is not None
            chances = _reweighted(figures, 1 / stakes.weights)
        else:
            chances = figures
        if stakes.only_weighs:
            assert stakes.weights is not None
            return _reweighted(chances, stakes.weights)
        return chances

    def merits(self, probabilities: np.ndarray) -> np.ndarray:
        """A figure for each class, of which the highest wins, from `probabilities`."""
        if self.threshold is not None:
            margin = probabilities[:, [self.stakes.positive]] - self.threshold
            return np.where(np.arange(2) == self.stakes.positive, margin, 0.0)
        if self.stakes.costs is None or not (self.from_probabilities or self.scaling):
            return probabilities
        return -probabilities @ self.stakes.costs

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The class for each row of the model's ``predict_proba``."""
        return self.stakes.classes[self._codes(probabilities)]

    @property
    def sentence(self) -> str:
        """What was chosen, on how many rows, and how it does on them."""
        if self.evidence is None and not self.from_probabilities:
            return "No held-out rows have set a rule, so the classifier's own choice stands."
        return " ".join(filter(None, [self._rule_text(), self._basis_text(), self._result_text()]))

    def __repr__(self) -> str:
        return f"<Decision: {self.sentence}>"

    def _codes(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return self.merits(probabilities).argmax(axis=1)
        positive = self.stakes.positive
        return np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)

    def _best_threshold(self) -> float:
        stakes, positive = self.stakes, self.stakes.positive
        sizes = stakes.sizes if self.evidence is None else np.bincount(self.evidence.codes)
        if stakes.costs is not None:
            mistakes = stakes.mistake_costs
        else:
            mistakes = np.ones(2) if stakes.scoring == "accuracy" else 1 / sizes
        if self.evidence is not None:
            chances = self.probabilities(self.evidence.figures)[:, positive]
            is_positive = self.evidence.codes == positive
            return cheapest_threshold(chances, is_positive, *mistakes[[positive, 1 - positive]])
        if not self.from_probabilities:
            return 0.5
        if stakes.trained_with_weights:
            mistakes = mistakes / stakes.weights
        return float(mistakes[1 - positive] / mistakes.sum())

    def _rule_text(self) -> str:
        if self.threshold is not None:
            return (
                f"The model predicts '{self.positive}' when its probability is "
                f"{_percent(self.threshold)} or more."
            )
        costs = self.stakes.costs
        if costs is None:
            return "The model predicts the class that is likeliest under the class weights."
        if len(costs) > 2:
            return "The model predicts the class whose expected cost is lowest."
        mistakes = self.stakes.mistake_costs
        share = 1 - mistakes[self.stakes.positive] / mistakes.sum()
        return (
            f"The model predicts the class whose expected cost is lowest: '{self.positive}' when "
            f"its probability is over {_percent(share)}."
        )

    def _basis_text(self) -> str:
        stakes = self.stakes
        if not needs_evidence(stakes, self.from_probabilities):
            return "That threshold was set by hand."
        if self.evidence is None:
            return "No held-out rows have checked the probabilities, so this rule is rough."
        sizes = np.bincount(self.evidence.codes, minlength=len(stakes.classes))
        rarest = int(stakes.sizes.argmin()) if len(sizes) > 2 else stakes.positive
        rows = (
            f"{sizes.sum():,} {self.evidence.source}, {sizes[rarest]:,} of them "
            f"'{stakes.classes[rarest]}'"
        )
        if stakes.threshold != "auto":
            return f"The probabilities were calibrated on {rows}."
        aim = "accuracy" if stakes.scoring == "accuracy" else "balanced accuracy"
        return (
            f"That threshold was chosen for {aim if stakes.costs is None else 'the lowest cost'} "
            f"on {rows}."
        )

    def _result_text(self) -> str:
        if self.evidence is None:
            return ""
        figures, codes, _ = self.evidence
        right = self._codes(self.probabilities(figures)) == codes
        recalls = [
            f"{right[codes == code].mean():.0%} of '{self.stakes.classes[code]}'"
            for code in np.argsort(self.stakes.sizes, kind="stable")
            if (codes == code).any()
        ]
        return f"Among those rows, the model finds {listing(recalls, most=4)}."

    def to_tree(self) -> dict[str, Any]:
        return {
            "stakes": vars(self.stakes),
            "from_probabilities": self.from_probabilities,
            "evidence": self.evidence and self.evidence._asdict(),
            "scaling": self.scaling and self.scaling._asdict(),
            "threshold": self.threshold,
        }

    @classmethod
    def from_tree(cls, tree: dict[str, Any], classes: np.ndarray) -> Self:
        """The reverse of `to_tree`, for a model with these classes."""
        rule = cls(
            Stakes(**tree["stakes"] | {"classes": classes}),
            tree["from_probabilities"],
            tree["evidence"] and Evidence(**tree["evidence"]),
            tree["scaling"] and Scaling(**tree["scaling"]),
            tree["threshold"],
        )
        if rule.merits(rule.probabilities(np.eye(len(classes)))).shape[1] != len(rule.stakes.sizes):
            raise ValueError("the decision rule and the learner have different classes")
        return rule


def needs_evidence(stakes: Stakes, from_probabilities: bool) -> bool:
    """Whether held-out rows have any part in the rule. A given threshold may need none."""
    return not (from_probabilities and isinstance(stakes.threshold, float))


def decision_notices(classes: np.ndarray, sizes: np.ndarray, source: str) -> list[str]:
    """What is doubtful about a rule that is chosen on so many held-out rows of each class."""
    if not (few := sizes < ENOUGH_ROWS).any():
        return []
    counts = listing(
        f"only {size} of '{name}'" if size else f"none of '{name}'"
        for name, size in zip(classes[few], sizes[few], strict=True)
    )
    return [
        f"The rule for predicting a class was chosen on {source}, with {counts}. With fewer "
        f"than {ENOUGH_ROWS} rows of a class it is largely chance. Label more rows of "
        f"{name_all(classes[few])}."
    ]


def _reweighted(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = probabilities * weights
    return weighted / weighted.sum(axis=1, keepdims=True)


def _percent(share: float) -> str:
    return f"{number_text(100 * share)}%"
