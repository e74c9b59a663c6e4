"""k-fold cross-validation, with every automatic choice made again inside each fold."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from simlab.datasets.encoders import settle_types
from simlab.datasets.frames import as_frame
from simlab.datasets.judgements import Judgements
from simlab.datasets.leaks import leak_notices
from simlab.datasets.outcomes import Ordered, is_ordered, outcome_for
from simlab.datasets.scores import headline_score
from simlab.datasets.splits import row_mask
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.few_labels import FewLabels
from simlab.experiments.folds import (
    FoldRows,
    FoldRunner,
    evaluate,
    judged_as_grades,
    label_series,
    plan_folds,
    seeded,
)
from simlab.learners.base import Learner
from simlab.learners.checks import SimlabWarning
from simlab.learners.spec import check_takes_judgements
from simlab.model import Model, aims


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    n_splits: Any = 10,
    *,
    reference_mask: Any = None,
    labels_per_class: int | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    groups: Any = None,
    times: Any = None,
    scoring: str | None = None,
    cv: Any = None,
    triplets: Any = None,
    similar: Any = None,
    dissimilar: Any = None,
) -> Evaluation:
    """Cross-validate a model beside the Euclidean baselines and the trivial answer.

    Parameters
    ----------
    model : Model, learner, or any scikit-learn classifier, regressor or transformer
        Anything but a `Model` is wrapped in one, which z-scores inside each fold.
    X, y : the rows in the user's units, and their outcomes
        A regressor takes numbers, or grades as an ordered ``Categorical``.
    n_splits : int, scikit-learn splitter or list of (train, test), default=10
    reference_mask : boolean mask or row positions, optional
        Picked rows. They are training rows in every fold, and the result is marked as optimistic.
    labels_per_class : int, optional
        Hide all but this many labels per class in each training fold. Picked rows are the first to
        keep theirs, and one that loses its label is not a reference case.
    n_jobs : int, optional
        Folds that are fitted at once on the CPU, on threads. The result is the same. On a GPU,
        the folds of XCoSiL, CCoSiL and SoftNN train together, as one batch.
    random_state : int or None, default=0
        Seeds the folds, and the learner if it has no seed of its own.
    groups : array-like of shape (n,), optional
        Each row's patient, speaker or site. No group is on two sides of a split.
    times : array-like of shape (n,), optional
        Each row's date or number. Each fold is tested on rows later than those it trains on.
    scoring : str, optional
        The headline score, such as "balanced_accuracy" or "mae". Early stopping and AutoMetric
        follow it too. By default it is the model's own, or else the one that suits the outcome.
    cv : optional
        scikit-learn's name for ``n_splits``, which it overrules.
    triplets, similar, dissimilar : array-like of positions in X, optional
        Judgements, as for ``fit``. Each fold gets only those whose rows it trains on.

    Examples
    --------
    >>> from simlab import XCoSiL, load_dataset
    >>> wine = load_dataset("wine")
    >>> result = cross_validate(XCoSiL(), wine.features, wine.labels, n_splits=5)
    >>> result.accuracy > 0.9, len(result.models)
    (True, 5)
    """
    model = model if isinstance(model, Model) else Model(model)
    X = settle_types(as_frame(X))
    y = label_series(y, len(X))
    learner = aims.given_learner(model.learner, model.classifier, y)
    _check_outcome(learner, y, labels_per_class)
    judgements = Judgements.of(len(X), triplets, similar, dissimilar)
    if len(judgements):
        check_takes_judgements(learner.spec)
    if scoring is None:
        scoring = model.scoring
    as_grades = judged_as_grades(learner.spec, y, scoring)
    outcome = outcome_for(Ordered if as_grades else learner.spec.outcome, y)
    headline = headline_score(outcome.kind, outcome.encode(y), scoring)
    if scoring is not None:
        model = clone(model).set_params(scoring=headline.name)
    picked = row_mask(reference_mask, len(X), "reference_mask")
    few = FewLabels(y, labels_per_class, picked, random_state)
    # A reference case needs its label, and a landmark does not.
    mask = picked if learner.spec.takes_landmarks else few.picks
    folding = n_splits if cv is None else cv
    planned = plan_folds(learner, y, folding, picked, random_state, groups=groups, times=times, X=X)
    splits = [few.arrange_fold(split) for split in planned]
    leaks = leak_notices(X, None, splits, labels=y, groups=groups, times=times)
    for leak in leaks:
        warnings.warn(leak, SimlabWarning, stacklevel=2)
    folds = [
        FoldRows(X, few.of_fold(split), split, mask, groups=groups, judgements=judgements)
        for split in splits
    ]
    models = FoldRunner(seeded(model, random_state), folds).fit(n_jobs)
    given = learner.given_points(lambda points: points)
    evaluation = evaluate(models, folds, bool(picked.any() or given), headline.name)
    return replace(evaluation, notices=tuple(leaks))


def _check_outcome(learner: Learner, y: pd.Series, labels_per_class: int | None) -> None:
    """Refuse a number that would be treated as classes, or warn if it could be either."""
    if learner.spec.regresses and labels_per_class is not None and not is_ordered(y):
        raise ValueError("labels_per_class needs classes or grades, not a number.")
    aims.divide(dict.fromkeys(aims.NAMES), learner, None, y)
    for notice in aims.label_notices(learner, y):
        warnings.warn(notice, SimlabWarning, stacklevel=3)
