"""Splits at random, by group or by time, which keep picked and unlabelled rows for training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from simlab.arguments import check_count
from simlab.datasets.frames import as_labels, is_foreign
from simlab.datasets.groups import group_codes, whole_groups
from simlab.datasets.outcomes import (
    OUTCOMES,
    Classes,
    Kind,
    Numbers,
    Outcome,
    check_kind,
    is_ordered,
)
from simlab.datasets.split_rules import (
    Fold,
    Rows,
    folds_by_group,
    folds_by_time,
    split_at_random,
    split_by_group,
    split_by_time,
)
from simlab.datasets.times import as_times as as_times
from simlab.phrases import count


@dataclass(frozen=True, eq=False)
class Split:
    """The positions of the training, validation and test rows, each in ascending order."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def row_mask(rows: Any, n_rows: int, what: str) -> np.ndarray:
    """A boolean mask from a mask or from row positions. ``what`` names the argument in errors."""
    rows = np.asarray([] if rows is None else rows)
    if rows.dtype == bool:
        if rows.shape != (n_rows,):
            raise ValueError(
                f"{what} is a mask of {rows.size} values, but there are {n_rows} rows."
            )
        return rows.copy()
    mask = np.zeros(n_rows, dtype=bool)
    if rows.size:
        if rows.ndim != 1 or rows.dtype.kind not in "iu":
            raise ValueError(f"{what} must be a boolean mask or a list of row positions.")
        if rows.min() < 0 or rows.max() >= n_rows:
            raise ValueError(f"{what} holds row positions outside 0 to {n_rows - 1}.")
        if len(rows) == n_rows > 2 and rows.max() <= 1:
            raise ValueError(f"{what} holds only 0 and 1. To use it as a mask, make it boolean.")
        mask[rows] = True
    return mask


def boolean_mask(mask: Any, n_rows: int, what: str) -> np.ndarray:
    """`row_mask` for an estimator's argument, which cross-validation cuts to each fold.

    Positions would name other rows there, so they are refused.
    """
    if mask is not None and np.asarray(mask).dtype != bool:
        raise ValueError(
            f"{what} must hold True or False for each row. From row positions, make one with "
            "numpy.isin(range(len(X)), positions)."
        )
    return row_mask(mask, n_rows, what)


def split_rows(
    y: Any,
    validation: float = 0.15,
    test: float = 0.2,
    *,
    pinned: Any = None,
    random_state: Any = None,
    outcome: type[Outcome] | Kind = Classes,
    groups: Any = None,
    times: Any = None,
) -> Split:
    """Split rows into training, validation and test rows: class by class, by group or by time.

    Pinned rows, unlabelled rows and at least one row of each class are training rows.

    Parameters
    ----------
    y : array-like of shape (n,)
    validation, test : float
        The shares of each class to hold out.
    pinned : boolean mask or row positions, optional
    random_state : int, RandomState or None
    outcome : {"class", "ordered", "number"} or type of Outcome, default=Classes
        It says what is kept in proportion: the classes, or bands of a number's range.
    groups : array-like of shape (n,), optional
        Each row's patient, speaker or site. A group stays on one side, so a pinned row takes its
        group into training. So does an unlabelled row, unless such groups would fill over half of
        the training side: then it goes alone, having no outcome to give away. A row whose group is
        missing is a group of its own.
    times : array-like of shape (n,), optional
        Each row's date or number; see `as_times`. The latest rows are tested and those before them
        validate, and equal times stay together. A row with no time is a training row.
    """
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise ValueError(
            f"The validation and test shares ({validation} and {test}) must not be negative, and "
            "must add up to less than 1."
        )
    outcome = _outcome_type(outcome)
    rows = _checked_rows(y, pinned, groups, times, outcome)
    shares, random = (1 - validation - test, validation, test), check_random_state(random_state)
    if rows.groups is not None:
        side = split_by_group(rows, rows.groups, shares, random)
    elif rows.times is not None:
        side = split_by_time(rows, rows.times, shares)
    else:
        side = split_at_random(rows, shares, random)
    return Split(*(np.flatnonzero(side == part) for part in range(3)))


def fold_rows(
    y: Any,
    folds: Any = 10,
    *,
    pinned: Any = None,
    groups: Any = None,
    times: Any = None,
    outcome: type[Outcome] | Kind = Classes,
    random_state: Any = 0,
    X: Any = None,
) -> list[Fold]:
    """The training and test positions of each fold. The other arguments are those of `split_rows`.

    Pinned rows, with their groups, are in every training fold. Unlabelled rows are never tested.

    Parameters
    ----------
    folds : int, scikit-learn splitter, or list of (train, test)
        A number gives stratified folds, of whole groups if there are ``groups``. With ``times`` the
        rows are cut into one more period than that, and each fold trains on the periods before the
        one that it tests. A splitter is given the groups, and sees the rows in order of time. A
        fold that is left with no row to test is dropped.
    X : array-like of shape (n, d), optional
        For a splitter that looks at the features.

    Examples
    --------
    >>> folds = fold_rows(list("ababab"), 2, times=[2020, 2020, 2021, 2021, 2022, 2022])
    >>> [(train.tolist(), test.tolist()) for train, test in folds]
    [([0, 1], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    """
    outcome = _outcome_type(outcome)
    rows = _checked_rows(y, pinned, groups, times, outcome)
    if not rows.labelled.any():
        raise ValueError("No row has a label, so there is nothing to learn from or to test on.")
    are_given = hasattr(folds, "split") or isinstance(folds, Iterable)
    if are_given and not np.isscalar(folds):  # text has a split method too
        pairs = _ask_splitter(folds, rows, X, y) if hasattr(folds, "split") else folds
        found = [_given_fold(pair, number, rows) for number, pair in enumerate(pairs, 1)]
    else:
        at_random = PinnedKFold(rows.pinned, folds, random_state=random_state, outcome=outcome)
        if rows.groups is not None:
            found = folds_by_group(rows, rows.groups, folds, check_random_state(random_state))
        elif rows.times is not None:
            found = folds_by_time(rows, rows.times, folds)
        else:
            return list(at_random.split(rows.strata, y))
    pairs = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in found if test.any()]
    if not pairs:
        raise ValueError("No fold has a row to test that is labelled and not picked.")
    return pairs


def _outcome_type(outcome: type[Outcome] | Kind) -> type[Outcome]:
    return outcome if isinstance(outcome, type) else OUTCOMES[check_kind(outcome)]


def _checked_rows(y: Any, pinned: Any, groups: Any, times: Any, outcome: type[Outcome]) -> Rows:
    if groups is not None and times is not None:
        raise ValueError(
            "A split is by group or by time, not both: a group that spans the cut cannot be "
            "both whole and in the past. Split by group if the model is for new patients, "
            "speakers or sites, and by time if it is for later rows of the same ones."
        )
    strata = outcome.strata(y)
    for name, values in (("groups", groups), ("times", times)):
        if values is not None and (isinstance(values, str) or not hasattr(values, "__len__")):
            raise ValueError(f"{name} must hold a value for each row, such as a table's column.")
        if values is not None and len(values) != len(strata):
            raise ValueError(f"There are {len(strata):,} rows but {len(values):,} {name}.")
    fixed = row_mask(pinned, len(strata), "pinned")
    if groups is not None:
        groups = group_codes(groups)
        fixed = whole_groups(fixed, groups)
    are_classes = not issubclass(outcome, Numbers) or is_ordered(y)
    return Rows(strata, are_classes, fixed, groups, None if times is None else as_times(times))


def _ask_splitter(splitter: Any, rows: Rows, X: Any, y: Any) -> list[Fold]:
    """A splitter's folds. Its y is the strata, so that stratified splitters suit numbers too."""
    n_rows = len(rows.strata)
    if isinstance(splitter, PinnedKFold):
        return list(splitter.split(rows.strata, y))
    order, undated = np.arange(n_rows), np.zeros(0, dtype=int)
    if rows.times is not None:
        undated = np.flatnonzero(np.isnan(rows.times))
        order = np.argsort(rows.times, kind="stable")[: n_rows - len(undated)]
    features = np.zeros((n_rows, 1)) if X is None else X
    features = features.iloc[order] if hasattr(features, "iloc") else np.asarray(features)[order]
    pairs = splitter.split(features, rows.strata[order], rows.groups)
    return [(np.append(order[train], undated), order[test]) for train, test in pairs]


def _given_fold(pair: Any, number: int, rows: Rows) -> Fold:
    """The masks of someone else's fold, with the pinned rows moved to its training side."""
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
        raise ValueError(
            "The folds are a number, a scikit-learn splitter, or a list of pairs: the positions "
            "of the training rows and those of the test rows."
        )
    train, test = (row_mask(part, len(rows.strata), f"Fold {number}") for part in pair)
    if (train & test).any():
        raise ValueError(
            f"Fold {number} has {count(int((train & test).sum()), 'row')} on both its training "
            "and its test side."
        )
    if not (train & rows.labelled).any():
        raise ValueError(f"Fold {number} has no labelled row to train on.")
    return train | rows.pinned, test & rows.labelled & ~rows.pinned


def hide_labels(
    y: Any, per_class: int | None, *, keep: Any = None, random_state: Any = None
) -> pd.Series:
    """Labels with all but ``per_class`` of each class made missing; None hides none.

    With one seed, a larger number keeps all that a smaller one does. The rows in ``keep``, a mask
    or positions, come first and never lose their labels.

    Examples
    --------
    >>> hide_labels(["a", "a", "a", "b", "b"], 1, keep=[2, 3]).notna().tolist()
    [False, False, True, True, False]
    """
    if per_class is not None:
        check_count(per_class, "The labels per class")
    if not isinstance(y, pd.Series):
        y = as_labels(y).astype(object) if is_foreign(y) else pd.Series(list(y), dtype=object)
    if per_class is None:
        return y
    codes, kept = Classes.strata(y), row_mask(keep, len(y), "keep")
    order = check_random_state(random_state).permutation(len(y))
    order = order[np.argsort(~kept[order], kind="stable")]
    kept[order] |= pd.Series(order).groupby(codes[order]).cumcount().to_numpy() < per_class
    return y.astype(object).where(kept, None)


class PinnedKFold(BaseCrossValidator):
    """Stratified k-fold that keeps pinned and unlabelled rows in every training fold.

    Every other row is tested exactly once. The only row of a class is kept for training too, since
    no model could predict a class that it has never seen.

    Parameters
    ----------
    pinned : boolean mask or row positions, optional
    n_splits : int, default=10
    shuffle : bool, default=True
    random_state : int, RandomState or None, default=0
    outcome : type of Outcome, default=Classes
        It says which groups of rows are kept in proportion.

    Examples
    --------
    >>> folds = PinnedKFold([0], n_splits=2, shuffle=False)
    >>> [test.tolist() for _, test in folds.split(range(5), ["a", "a", "a", "b", "b"])]
    [[1, 3], [2, 4]]
    """

    def __init__(
        self,
        pinned: Any = None,
        n_splits: int = 10,
        *,
        shuffle: bool = True,
        random_state: Any = 0,
        outcome: type[Outcome] = Classes,
    ) -> None:
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise ValueError(
                f"n_splits must be a whole number of folds, 2 or more; got {n_splits!r}."
            )
        self.pinned = pinned
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state
        self.outcome = outcome

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test positions of each fold."""
        if y is None:
            raise ValueError("PinnedKFold stratifies by class, so it needs y.")
        codes = self.outcome.strata(y)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows != len(codes):
            raise ValueError(f"There are {n_rows} rows but {len(codes)} labels.")
        alone = np.bincount(codes + 1)[codes + 1] == 1
        free = np.flatnonzero((codes >= 0) & ~alone & ~row_mask(self.pinned, n_rows, "pinned"))
        if len(free) < self.n_splits:
            raise ValueError(
                f"{self.n_splits} folds need as many rows to test, but only {len(free)} are "
                "labelled and not picked. Use fewer folds or pick fewer rows."
            )
        if self.shuffle:
            free = check_random_state(self.random_state).permutation(free)
        # Dealing the classes out in turn balances both the folds' sizes and each class.
        fold = np.full(n_rows, -1)
        fold[free[np.argsort(codes[free], kind="stable")]] = np.arange(len(free)) % self.n_splits
        for k in range(self.n_splits):
            yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)
