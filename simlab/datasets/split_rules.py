"""Which rows are held out: at random, by group or by time.

A split gives each row's side: 0 for training, 1 for validation and 2 for testing. A fold is a mask
of its training rows and one of its test rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.datasets.groups import share_out, whole_groups
from simlab.datasets.times import periods
from simlab.phrases import count

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Rows:
    """What a split knows of each row. With ``are_classes``, every stratum is trained on."""

    strata: np.ndarray
    are_classes: bool
    pinned: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None

    @property
    def labelled(self) -> np.ndarray:
        return self.strata >= 0

    def firsts_lacking(self, train: np.ndarray, order: np.ndarray) -> np.ndarray:
        """A mask with the first row, in this order, of each class that has no training row."""
        firsts = np.zeros(len(train), dtype=bool)
        if self.are_classes:
            order = order[self.labelled[order] & ~np.isin(self.strata[order], self.strata[train])]
            firsts[order[np.unique(self.strata[order], return_index=True)[1]]] = True
        return firsts


def split_at_random(rows: Rows, shares: Sequence[float], random: Any) -> np.ndarray:
    codes = rows.strata
    order = random.permutation(len(codes))
    side = np.zeros(len(codes), dtype=int)
    for code in range(codes.max(initial=-1) + 1):
        members = order[codes[order] == code]
        free = members[~rows.pinned[members]][: len(members) - 1]
        n_validation, n_test = (int(share * len(members) + 0.5) for share in shares[1:])
        side[free[:n_test]] = 2
        side[free[n_test : n_test + n_validation]] = 1
    return side


def split_by_group(
    rows: Rows, groups: np.ndarray, shares: Sequence[float], random: Any
) -> np.ndarray:
    labelled, fixed = rows.labelled, rows.pinned.copy()
    if not labelled.any():
        return np.zeros(len(groups), dtype=int)
    with_gaps = whole_groups(~labelled, groups)
    if (with_gaps & labelled).sum() <= shares[0] / 2 * labelled.sum():
        fixed |= with_gaps
    # With too few groups for every side, training has the largest and testing comes next.
    if not (fixed & labelled).any() and len(np.unique(groups[labelled])) < 3:
        fixed |= groups == groups[labelled][np.argmax(np.bincount(groups)[groups[labelled]])]
    order = random.permutation(len(groups))
    while True:
        free, side = labelled & ~fixed, np.zeros(len(groups), dtype=int)
        held = np.bincount(rows.strata[labelled & fixed], minlength=rows.strata.max() + 1)
        side[free] = share_out(groups[free], rows.strata[free], shares, random, held)
        lacking = rows.firsts_lacking(side == 0, order)
        if not lacking.any():
            break
        fixed |= whole_groups(lacking, groups)
    if shares[2] and not (side == 2).any():
        raise ValueError(
            f"No group can be held out for testing, of {_count_groups(groups, labelled)}. Training "
            "needs the groups of the picked rows, and a group of each class. Choose a column with "
            "more groups, or pick fewer rows."
        )
    return side


def folds_by_group(rows: Rows, groups: np.ndarray, n_folds: int, random: Any) -> list[Fold]:
    labelled, fixed = rows.labelled, rows.pinned.copy()
    order = random.permutation(len(groups))
    while True:
        free, fold = labelled & ~fixed, np.full(len(groups), -1)
        if len(np.unique(groups[free])) < n_folds:
            raise ValueError(
                f"{n_folds} folds need as many groups to test, but only "
                f"{len(np.unique(groups[free]))} of {_count_groups(groups, labelled)} can be held "
                "out. Training always has the groups of the picked rows, and a group of each "
                "class. Use fewer folds, or pick fewer rows."
            )
        fold[free] = share_out(groups[free], rows.strata[free], [1 / n_folds] * n_folds, random)
        lacking = np.any([rows.firsts_lacking(fold != k, order) for k in range(n_folds)], axis=0)
        if not lacking.any():
            return [(~whole_groups(fold == k, groups), fold == k) for k in range(n_folds)]
        fixed |= whole_groups(lacking, groups)


def _count_groups(groups: np.ndarray, labelled: np.ndarray) -> str:
    return f"the {count(len(np.unique(groups[labelled])), 'group')}"


def _periods(rows: Rows, times: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Each row's period. A row that must be trained on is in the first, whatever its time."""
    free, period = rows.labelled & ~rows.pinned & ~np.isnan(times), np.zeros(len(times), dtype=int)
    period[free] = periods(times[free], shares)
    period[rows.firsts_lacking(period == 0, np.argsort(times, kind="stable"))] = 0
    return period


def split_by_time(rows: Rows, times: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    side = _periods(rows, times, shares)
    if shares[2] and not (side == 2).any():
        raise ValueError(
            "A split by time needs earlier rows to train on and later ones to test, but the "
            f"labelled rows that are not picked have {_count_times(rows, times)}."
        )
    return side


def folds_by_time(rows: Rows, times: np.ndarray, n_folds: int) -> list[Fold]:
    if len(_free_times(rows, times)) <= n_folds:
        raise ValueError(
            f"{n_folds} folds by time need {n_folds + 1} periods, but the labelled rows that are "
            f"not picked have {_count_times(rows, times)}. Use fewer folds."
        )
    period = _periods(rows, times, [1 / (n_folds + 1)] * (n_folds + 1))
    folds = []
    for k in range(1, n_folds + 1):
        later = times >= times[period == k].min(initial=np.inf)
        folds.append(((period < k) & (rows.labelled | rows.pinned | ~later), period == k))
    return folds


def _free_times(rows: Rows, times: np.ndarray) -> np.ndarray:
    return np.unique(times[rows.labelled & ~rows.pinned & ~np.isnan(times)])


def _count_times(rows: Rows, times: np.ndarray) -> str:
    return f"only {count(len(_free_times(rows, times)), 'different time')}"
