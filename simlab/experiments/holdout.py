"""Scoring models that are already fitted, on the rows that were held out from them."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.encoders import settle_types
from simlab.datasets.frames import as_frame
from simlab.datasets.splits import Split, row_mask
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.folds import FoldRows, evaluate, label_series
from simlab.model import Model


def score_model(
    model: Any, X: Any, y: Any, split: Any, *, groups: Any = None, scoring: str | None = None
) -> Evaluation:
    """Score a fitted model on a split's test rows, beside the baselines and the trivial answer.

    Parameters
    ----------
    model : Model, or a list with one for each split
    X, y : the whole table
    split : Split or (train, test), or a list of them
        Masks or row positions. The baselines learn from the training rows, and test rows without
        an outcome are left out.
    groups : array-like of shape (n,), optional
        If the rows were split by group, the intervals allow for that.
    scoring : str, optional
        The headline score. By default it is the model's own, or the one that suits the outcome.

    Examples
    --------
    >>> from simlab import KNN, load_dataset
    >>> from simlab.datasets.splits import split_rows
    >>> wine = load_dataset("wine")
    >>> X, y, split = wine.features, wine.labels, split_rows(wine.labels, 0, random_state=0)
    >>> model = Model(KNN(5)).fit(X.iloc[split.train], y.iloc[split.train])
    >>> result = score_model(model, X, y, split)
    >>> result.score() > 0.9 > result.score(method="trivial")
    True
    """
    models, splits = (model, split) if isinstance(model, list) else ([model], [split])
    if not models or not all(isinstance(each, Model) for each in models):
        raise ValueError("score_model needs a fitted Model, as in Model(learner).fit(X, y).")
    if not isinstance(splits, list) or len(models) != len(splits):
        raise ValueError("A list of models needs a list of as many splits.")
    for each in models:
        check_is_fitted(each)
    X = settle_types(as_frame(X))
    y = label_series(y, len(X))
    if groups is not None and len(groups) != len(X):
        raise ValueError(f"There are {len(X):,} rows but {len(groups):,} groups.")
    known, no_picks = y.notna().to_numpy(), np.zeros(len(X), dtype=bool)
    folds = [FoldRows(X, y, _checked(each, known), no_picks, groups=groups) for each in splits]
    return evaluate(models, folds, False, models[0].scoring if scoring is None else scoring)


def _checked(split: Any, known: np.ndarray) -> Split:
    sides = (split.train, split.test) if isinstance(split, Split) else split
    if not isinstance(sides, tuple | list) or len(sides) != 2:
        raise ValueError("A split is a Split, or a pair of the training rows and the test rows.")
    train, test = (row_mask(rows, len(known), "The split") for rows in sides)
    if (train & test).any():
        raise ValueError("Some rows are both training rows and test rows.")
    if not (train & known).any() or not (test & known).any():
        raise ValueError("The training rows and the test rows both need some with an outcome.")
    return Split(np.flatnonzero(train), np.arange(0), np.flatnonzero(test & known))
