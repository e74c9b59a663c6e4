"""One fold's test rows, as its model and the baselines predict them."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from simlab.datasets.groups import group_codes
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import Numbers, Ordered, Outcome
from simlab.datasets.splits import Split
from simlab.learners.base import Learner
from simlab.learners.registry import learner_for
from simlab.model import Model
from simlab.model.predictor import Predictor

MAX_KNN_PAIRS = 2e9  # beyond this many test × training rows, the k-NN baseline is left out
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


class _Said(NamedTuple):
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
    said = {"learned": _ask(predictor, test, ranks)}
    said |= {key: _ask(Predictor(baseline), test, ranks) for key, baseline in baselines.items()}
    said["trivial"] = _trivial(outcome, labels, len(test), ranks)
    return Fold(
        split,
        model,
        _values(outcome, y.iloc[split.test]),
        {key: each.predicted for key, each in said.items()},
        {key: each.probabilities for key, each in said.items() if each.probabilities is not None},
        {key: each.scores for key, each in said.items() if each.scores is not None},
        None if groups is None else group_codes(groups)[split.test],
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


def _trivial(outcome: Any, labels: pd.Series, n_rows: int, ranks: bool) -> _Said:
    targets = outcome.encode(labels)
    predicted = outcome.decode(np.full(n_rows, trivial_target(outcome, targets)))
    if not ranks:
        return _Said(predicted)
    sizes = np.bincount(targets[targets >= 0], minlength=len(outcome.classes))
    return _Said(predicted, np.tile(sizes / sizes.sum(), (n_rows, 1)))


def _ask(predictor: Predictor, rows: np.ndarray, ranks: bool) -> _Said:
    methods = predictor.spec.methods if ranks else frozenset()
    predicted = predictor.ask("predict", rows)
    if "predict_proba" in methods:
        return _Said(predicted, probabilities=predictor.ask("predict_proba", rows))
    if "decision_function" in methods:
        scores = np.asarray(predictor.ask("decision_function", rows), dtype=float)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
    elif "energy" in methods:
        scores = -np.asarray(predictor.ask("energy", rows), dtype=float)
    else:
        return _Said(predicted)
    if scores.shape[1] != len(predictor.learner.classes_):  # one for each pair of classes, say
        return _Said(predicted)
    return _Said(predicted, scores=_leads(scores))


def _leads(scores: np.ndarray) -> np.ndarray:
    """Each class's lead over the best other one, which can be compared between rows."""
    second, best = np.sort(scores, axis=1)[:, -2:].T[:, :, None]
    return np.nan_to_num(scores - np.where(scores == best, second, best))


def _values(outcome: Any, labels: pd.Series) -> np.ndarray:
    if isinstance(outcome, Numbers):
        return outcome.encode(labels)
    values = split_labels(labels)[1]
    return values.astype(np.result_type(values, outcome.classes))
