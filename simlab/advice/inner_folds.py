"""The folds by which each training row is judged by models that never saw it, or its group."""

from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.groups import group_codes
from simlab.datasets.outcomes import Numbers
from simlab.datasets.splits import fold_rows

FOLDS = 5


def whole_folds(strata: np.ndarray, groups: Any, times: Any, seed: int) -> np.ndarray:
    """Each row's fold, such that a group, or a period of time, lies in only one.

    All rows are in fold 0 if they have a single group or time.
    """
    folds = np.zeros(len(strata), dtype=int)
    if groups is not None:
        wanted = min(FOLDS, group_codes(groups).max() + 1)
    else:  # the earliest period, which no fold tests, is left as fold 0
        wanted = min(FOLDS, pd.Series(times).nunique()) - 1
    if wanted < 2:
        return folds
    pairs = fold_rows(
        strata, wanted, groups=groups, times=times, outcome=Numbers, random_state=seed
    )
    for fold, (_, test) in enumerate(pairs, start=1):
        folds[test] = fold
    return np.unique(folds, return_inverse=True)[1]


class InnerFolds:
    """The folds of the rows that some models are fitted on.

    Parameters
    ----------
    rows : Cases
    whole : Series or None
        The fold of every training row, by id, if groups or times decide it. Otherwise the rows are
        dealt out at random, in order of their targets.
    seed : int
    """

    def __init__(self, rows: Cases, whole: pd.Series | None, seed: int) -> None:
        if whole is None:
            order = np.lexsort((np.random.default_rng(seed).random(rows.size), rows.targets))
            whole = pd.Series(order.argsort() % FOLDS, rows.ids)
        self._folds = whole
        #: For each fold, the mask of the rows that its models are fitted on.
        self.fitted = [self.of(rows) != fold for fold in range(whole.max() + 1)]

    def of(self, cases: Cases) -> np.ndarray:
        """A fold whose models did not see each case. None of them saw a case outside the rows."""
        return self._folds.reindex(cases.ids, fill_value=0).to_numpy()
