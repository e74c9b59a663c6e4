"""Fitting a model's settings to its outcome: which go to the learner, and which to a decision."""

from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from simlab.datasets.labels import has_fractions, split_labels
from simlab.datasets.outcomes import Classes, Outcome, is_ordered
from simlab.datasets.scores import find_score
from simlab.learners.base import Learner
from simlab.learners.foreign import as_learner
from simlab.model.costs import Stakes
from simlab.model.predictor import resolve_learner

FOR_CLASSES = ("class_weight", "costs", "threshold")
NAMES = (*FOR_CLASSES, "scoring")
MANY_CLASSES = 50  # more whole numbers than this, with few rows of each, are likely a measurement
USE_A_REGRESSOR = (
    "To predict a number, give Model a regressor: XCoSiLRegressor(), SoftNNRegressor(), "
    "AutoMetricRegressor() or one of scikit-learn's."
)


def given_learner(learner: Any, classifier: Any, y: Any = None) -> Learner:
    """The learner. A transformer is for numbers before a regressor, or if y has fractions."""
    if classifier is not None:
        return resolve_learner(learner, as_learner(classifier).spec.regresses)
    return resolve_learner(learner, y is not None and has_fractions(y))


def divide(
    settings: dict[str, Any], learner: Learner, classifier: Learner | None, y: Any
) -> tuple[Stakes | None, dict[str, Any]]:
    """The stakes of a decision rule if one is needed, and the arguments for the learner's fit."""
    arguments, scoring = {}, settings["scoring"]
    if scoring is not None and _follows(learner, scoring, y):
        arguments["scoring"] = scoring
    given = [name for name in FOR_CLASSES if settings[name] is not None]
    if learner.spec.regresses:
        if given:
            raise ValueError(
                f"{given[0]} is for classes, but {learner.spec.title} predicts numbers or grades."
            )
        return None, arguments
    if y is not None and has_fractions(y):
        raise ValueError(
            f"Unknown label type: continuous. {learner.spec.title} learns from classes, but these "
            f"outcomes are numbers with fractions. {USE_A_REGRESSOR}"
        )
    if not given:
        return None, arguments
    trains = learner.spec.takes_class_weights
    if trains and settings["class_weight"] is not None:
        arguments["class_weight"] = settings["class_weight"]
    outcome = Classes.of(y)
    stakes = Stakes.of(outcome.classes, outcome.encode(y), settings, trains and classifier is None)
    # A weighted plane lies about where it should. A metric fits the few rare rows so closely that
    # new ones fall outside its boundary, which held-out rows must then move.
    suffices = stakes.only_weighs and stakes.trained_with_weights and not learner.spec.has_metric
    return (None if suffices else stakes), arguments


def label_notices(learner: Learner, y: Any) -> list[str]:
    """Say if a classifier is given what looks like a measurement in whole numbers."""
    if learner.spec.regresses or y is None or not len(numbers := _numbers(y)):
        return []
    classes = len(np.unique(numbers))
    if classes <= max(MANY_CLASSES, len(numbers) / 3):
        return []
    return [
        f"The outcome has {classes:,} different numbers in {len(numbers):,} rows, and each is "
        f"learned as a class of its own. {USE_A_REGRESSOR}"
    ]


def explained_variance(outcome: Outcome, estimates: np.ndarray, y: Any, weights: Any) -> float:
    """R² over the rows whose outcome is known."""
    split_labels(y, len(estimates))
    targets = outcome.encode(y)
    known = outcome.is_known(targets)
    if not known.any():
        raise ValueError("No row has an outcome, so there is nothing to score.")
    weights = None if weights is None else np.asarray(weights)[known]
    return float(r2_score(targets[known], estimates[known], sample_weight=weights))


def _follows(learner: Learner, scoring: str, y: Any) -> bool:
    """A classifier takes grades as plain classes, and so cannot follow a score of their order."""
    kinds = find_score(scoring).kinds
    return learner.spec.regresses or "class" in kinds or not ("ordered" in kinds and is_ordered(y))


def _numbers(y: Any) -> np.ndarray:
    labels = split_labels(y)[1]
    return labels if labels.dtype.kind in "iuf" else np.zeros(0)
