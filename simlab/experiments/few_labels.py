"""Which training rows keep their labels when only a few per class are shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.outcomes import is_ordered
from simlab.datasets.splits import Split, hide_labels
from simlab.phrases import count, name_all


@dataclass(frozen=True, eq=False)
class FewLabels:
    """Exactly ``per_class`` labels of each class that has so many; None hides no label.

    The learner plays no part in the choice, so every learner gets the same labels. The rows in the
    mask ``picked`` come first, and those beyond ``per_class`` lose their labels like any other.
    """

    y: pd.Series
    per_class: int | None
    picked: np.ndarray
    seed: Any

    @cached_property
    def picks(self) -> np.ndarray:
        """``picked``, less the rows whose labels are hidden. It is the same in every fold."""
        picks = self.picked.copy()
        if self.per_class is not None and picks.any():
            labels = self.y[self.picked]
            shown = hide_labels(labels, self.per_class, random_state=self.seed)
            picks[self.picked] = (shown.notna() | labels.isna()).to_numpy()
        return picks

    def of_split(self, split: Split) -> pd.Series:
        """The labels, less the hidden ones of a split's training rows."""
        if self.per_class is None:
            return self.y
        return self._without(np.setdiff1d(split.train, self._shown(split.train)))

    def arrange_fold(self, fold: Split) -> Split:
        """The fold, with no row whose label is shown among its validation rows."""
        if self.per_class is None:
            return fold
        shown = self._shown(np.union1d(fold.train, fold.validation))
        return Split(np.union1d(fold.train, shown), np.setdiff1d(fold.validation, shown), fold.test)

    def of_fold(self, fold: Split) -> pd.Series:
        """`of_split` for a fold from `arrange_fold`.

        Only a learner that stops early has validation rows in a fold. They take part in the draw,
        so that it gets the same labels as a learner that has none.
        """
        if self.per_class is None:
            return self.y
        shown = self._shown(np.union1d(fold.train, fold.validation))
        return self._without(np.setdiff1d(fold.train, shown))

    def _shown(self, rows: np.ndarray) -> np.ndarray:
        labels = hide_labels(
            self.y.iloc[rows], self.per_class, keep=self.picks[rows], random_state=self.seed
        )
        return rows[labels.notna().to_numpy()]

    def _without(self, rows: np.ndarray) -> pd.Series:
        return _hidden(self.y, rows)


def visible_labels(
    y: pd.Series, split: Split, per_class: int | None, picked: np.ndarray, seed: Any
) -> pd.Series:
    """The labels, of which the training rows show only the picks and ``per_class`` per class."""
    if per_class is None:
        return y
    train = split.train
    shown = hide_labels(y.iloc[train], per_class, keep=picked[train], random_state=seed)
    return _hidden(y, train[shown.isna().to_numpy()])


def _hidden(y: pd.Series, rows: np.ndarray) -> pd.Series:
    """The labels without those of some rows. Grades keep their order."""
    labels = y.copy() if is_ordered(y) else y.astype(object)
    labels.iloc[rows] = None
    return labels


def count_notices(shown: list[pd.Series], per_class: int) -> list[str]:
    """Sentences on the classes that do not have the stated number among each fold's labels."""
    counts = pd.DataFrame([labels.astype(object).value_counts() for labels in shown]).fillna(0)
    fewest, most = counts.min(), counts.max()
    notices = []
    if len(short := fewest[fewest < per_class]):
        notices.append(
            f"There are fewer than {per_class} labelled training rows for {name_all(short.index)}: "
            f"as few as {short.min():.0f}. All of them were used."
        )
    if len(over := most[most > per_class]):
        notices.append(
            f"Picked rows kept their labels, so there were up to {count(int(over.max()), 'label')} "
            f"for {name_all(over.index)}, not {per_class}."
        )
    return notices
