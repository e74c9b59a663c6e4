"""One fold's test rows, as its model and the baselines predict them."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from simlab.datasets.groups import group_codes
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import Numbers, Ordered, Outcome
from simlab.datasets.splits import Split
from simlab.learners.base import Learner
from simlab.learners.registry import is_built_in, learner_for
from simlab.model import Model
from simlab.model.predictor import Predictor

MAX_KNN_PAIRS = 2e9  # beyond this many test × training rows, the k-NN baseline is left out
MAX_FLAG_PAIRS = 2e8  # and beyond this many, the test rows are not checked for being unfamiliar
MAX_FIGURES = 5e6  # beyond this many rows × classes, no probabilities or scores are kept
NEIGHBOURS = {"class": 3, "ordered": 10, "number": 10}  # of the Euclidean baseline
INTERVAL_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Fold:
    """One split, the model fitted on it, and its test rows' true and predicted outcomes.

    Attributes
    ----------
    predicted : dict
        An array for each key of `Evaluation.methods` that applies to the learner.
    probabilities, scores : dict
        For a method that has them, an array with a column for each of the model's classes. A method
        without probabilities may have scores, of which a higher one means more likely.
    groups : ndarray or None
        A number for each test row's group, if the rows were split by group.
    covered, unfamiliar : ndarray or None
        Which test rows lie in the model's 90% interval, and which it flags as unlike anything seen.
    """

    split: Split
    model: Model
    actual: np.ndarray
    predicted: dict[str, np.ndarray]
    probabilities: dict[str, np.ndarray] = field(default_factory=dict)
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    groups: np.ndarray | None = None
    covered: np.ndarray | None = None
    unfamiliar: np.ndarray | None = None

    def to_tree(self) -> dict[str, Any]:
        """What was measured. The split and the model are saved by their owner."""
        return {each.name: getattr(self, each.name) for each in fields(self)[2:]}

    @classmethod
    def from_tree(cls, tree: dict[str, Any], split: Split, model: Model) -> Self:
        fold = cls(split, model, **tree)
        figures = [*fold.probabilities.values(), *fold.scores.values()]
        arrays = [fold.actual, fold.groups, fold.covered, fold.unfamiliar]
        arrays += [*fold.predicted.values(), *figures]
        rows_agree = all(len(array) == len(split.test) for array in arrays if array is not None)
        if not rows_agree or any(array.shape[1:] != model.classes_.shape for array in figures):
            raise ValueError("the test results do not agree in shape")
        return fold

    def with_trivial(self, y: pd.Series) -> Self:
        """With the trivial answer of the training rows among all these labels, if it lacks that."""
        if "trivial" in self.predicted:
            return self
        outcome, labels = self.model.predictor_.learner.outcome_, y.iloc[self.split.train]
        said = _trivial(outcome, labels, len(self.actual), ranks=False)
        return replace(self, predicted=self.predicted | {"trivial": said.predicted})


class Said(NamedTuple):
    """What one method says of the test rows."""

    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    scores: np.ndarray | None = None


def score_fold(
    model: Model,
    X: pd.DataFrame,
    y: pd.Series,
    split: Split,
    groups: Any = None,
    grades: Ordered | None = None,
) -> Fold:
    """Predict a split's test rows with the model, the baselines and the trivial answer.

    With ``grades``, a classifier stands beside the baselines of an ordered outcome.
    """
    predictor, preprocessor = model.predictor_, model.preprocessor_
    outcome = grades or predictor.learner.outcome_
    train, test = (preprocessor.transform(X.iloc[rows]) for rows in (split.train, split.test))
    labels = y.iloc[split.train]
    baselines = {} if predictor.classifier else predictor.learner.own_baselines(train, labels)
    if labels.count() * len(test) <= MAX_KNN_PAIRS:
        baselines["knn"] = euclidean_baseline(outcome).fitted_copy(train, labels)
    ranks = outcome.kind == "class" and len(X) * len(model.classes_) <= MAX_FIGURES
    said = {"learned": ask_predictor(predictor, test, ranks)}
    said |= {
        key: ask_predictor(Predictor(baseline), test, ranks) for key, baseline in baselines.items()
    }
    said["trivial"] = _trivial(outcome, labels, len(test), ranks)
    actual = _values(outcome, y.iloc[split.test])
    return Fold(
        split,
        model,
        actual,
        {key: each.predicted for key, each in said.items()},
        {key: each.probabilities for key, each in said.items() if each.probabilities is not None},
        {key: each.scores for key, each in said.items() if each.scores is not None},
        None if groups is None else group_codes(groups)[split.test],
        _covered(model, X.iloc[split.test], actual),
        _unfamiliar(model, X.iloc[split.test], len(train)),
    )


def euclidean_baseline(outcome: Outcome) -> Learner:
    """The unfitted k-NN that every result stands beside."""
    return learner_for("knn", outcome.kind).estimator(NEIGHBOURS[outcome.kind])


def trivial_target(outcome: Outcome, targets: np.ndarray) -> Any:
    """The answer that ignores the features: the mean, the median grade or the commonest class."""
    known = targets[outcome.is_known(targets)]
    if isinstance(outcome, Numbers):
        return known.mean()
    if isinstance(outcome, Ordered):
        return np.quantile(known, 0.5, method="lower")
    return np.bincount(known).argmax()


def _trivial(outcome: Any, labels: pd.Series, n_rows: int, ranks: bool) -> Said:
    targets = outcome.encode(labels)
    predicted = outcome.decode(np.full(n_rows, trivial_target(outcome, targets)))
    if not ranks:
        return Said(predicted)
    sizes = np.bincount(targets[targets >= 0], minlength=len(outcome.classes))
    return Said(predicted, np.tile(sizes / sizes.sum(), (n_rows, 1)))


def ask_predictor(predictor: Predictor, rows: np.ndarray, ranks: bool) -> Said:
    """Its predictions for scaled rows and, if it ``ranks`` them, any figures for each class."""
    figures = _figures(predictor, rows) if ranks else None
    if figures is None:
        return Said(predictor.ask("predict", rows))
    predicted = _classes(predictor, rows, figures)
    if "predict_proba" in predictor.spec.methods or predictor.decision:
        return Said(predicted, probabilities=figures)
    return Said(predicted, scores=_leads(figures))


def _figures(predictor: Predictor, rows: np.ndarray) -> np.ndarray | None:
    """Probabilities or else scores, shape (n, K), of which the highest is the likeliest."""
    methods = predictor.spec.methods
    if "predict_proba" in methods or predictor.decision:
        figures = np.asarray(predictor.ask("predict_proba", rows), dtype=float)
    elif "decision_function" in methods:
        figures = np.asarray(predictor.ask("decision_function", rows), dtype=float)
        if figures.ndim == 1:
            figures = np.column_stack([-figures, figures])
    elif "energy" in methods:
        figures = -np.asarray(predictor.ask("energy", rows), dtype=float)
    else:
        return None
    # An SVM may give a score for each pair of classes.
    return figures if figures.shape[1] == len(predictor.learner.classes_) else None


def _classes(predictor: Predictor, rows: np.ndarray, figures: np.ndarray) -> np.ndarray:
    """The predictions. Comparing the rows with every training row is too slow to do twice."""
    if predictor.decision:
        return predictor.decision.decide(figures)
    spec = predictor.spec
    if not (spec.keeps_every_row and is_built_in(spec.name)):
        return predictor.ask("predict", rows)
    predicted = predictor.learner.classes_[figures.argmax(axis=1)]
    if (tied := np.sum(figures == figures.max(axis=1, keepdims=True), axis=1) > 1).any():
        predicted[tied] = predictor.ask("predict", rows[tied])
    return predicted


def _leads(scores: np.ndarray) -> np.ndarray:
    """Each class's lead over the best other one, which can be compared between rows."""
    second, best = np.sort(scores, axis=1)[:, -2:].T[:, :, None]
    return np.nan_to_num(
        scores - np.where(scores == best, second, best), posinf=1e300, neginf=-1e300
    )


def _covered(model: Model, rows: pd.DataFrame, actual: np.ndarray) -> np.ndarray | None:
    """None also if so few rows were held out that they cannot vouch for the level."""
    intervals = model.intervals_
    if intervals is None or intervals.highest_level < INTERVAL_LEVEL:
        return None
    ends = model.predict_interval(model.preprocessor_.encoded(rows), INTERVAL_LEVEL)
    low, high, truth = map(model.outcome_.encode, (*ends.T, actual))
    return (low <= truth) & (truth <= high)


def _unfamiliar(model: Model, rows: pd.DataFrame, n_training: int) -> np.ndarray | None:
    if n_training * len(rows) > MAX_FLAG_PAIRS or not model.has_flag:
        return None
    return model.is_unfamiliar(model.preprocessor_.encoded(rows))


def _values(outcome: Any, labels: pd.Series) -> np.ndarray:
    if isinstance(outcome, Numbers):
        return outcome.encode(labels)
    values = split_labels(labels)[1]
    return values.astype(np.result_type(values, outcome.classes))
