"""Cases that look unlike their label, to models that never saw them."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.doubtful_outcomes import OutcomeCheck
from simlab.advice.inner_folds import FOLDS
from simlab.advice.label_models import BalancedLabelModel, LabelModel
from simlab.advice.time_limit import MAX_SECONDS, check_seconds
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, carry_on

FEWEST_SEEN = FOLDS  # a class with fewer training rows is too little known to judge
ODDS = 4  # a label is doubted when another class is this many times as likely, and more than even
RARE_ROWS_A_FLAG = 10  # one row in ten of a rare class can be doubted, unless it stands apart
FEWEST_BALANCED, MOST_BALANCED = 30, 600  # rows of each class, for the balanced models
USUAL_STEPS = 100  # of a logistic regression
A_PROBABILITY, A_WEIGHT = 1e-8, 1e-10  # seconds in such a step, for each row and class

_checks: WeakKeyDictionary[Bench, "_LabelCheck | OutcomeCheck"] = WeakKeyDictionary()


def find_mislabelled(
    bench: Bench, *, heartbeat: Heartbeat = carry_on, max_seconds: float | None = MAX_SECONDS
) -> pd.DataFrame:
    """The labelled training rows that look mislabelled, the most doubtful first.

    At most a tenth of a rare class is listed, unless that class stands apart from all the others.
    A number or a grade is listed if it is far from what similar rows suggest.
    A search that is estimated to take over ``max_seconds`` is refused.

    Returns
    -------
    DataFrame
        By id: the row's ``class``, its ``plausibility`` (the probability of that class), and the
        class that it ``looks_like``. For a number or a grade the first column is ``outcome``,
        ``looks_like`` is the estimate, and ``plausibility`` is the chance of so large a miss.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> find_mislabelled(Bench(X, y))["looks_like"].head(1).to_dict()
    {7: 0}
    """
    check_seconds("Checking the labels", label_seconds(bench), max_seconds, bench)
    verdicts = check_labels(bench, bench.rows, heartbeat)
    doubted = verdicts[verdicts.pop("mislabelled")]
    return doubted.sort_values("plausibility", kind="stable")


def label_seconds(bench: Bench) -> float:
    """About how long it takes to fit the models that check labels."""
    return _checker(bench).seconds(bench)


def check_labels(bench: Bench, cases: Cases, heartbeat: Heartbeat) -> pd.DataFrame:
    """The columns of `find_mislabelled`, and ``mislabelled``, for each case.

    A case of a class with too few rows to judge by has no plausibility, and is never doubted.
    """
    if bench not in _checks:
        _checks[bench] = _checker(bench)(bench, heartbeat)
    return bench.table_of(cases).assign(**_checks[bench].judge(cases, heartbeat))


def _checker(bench: Bench) -> "type[_LabelCheck | OutcomeCheck]":
    return _LabelCheck if bench.kind == "class" else OutcomeCheck


def _judgeable(bench: Bench) -> np.ndarray:
    """The mask of the classes with enough rows, of which every fold's models see some."""
    _, codes, ids = bench.sample
    known = np.bincount(codes) >= FEWEST_SEEN
    if bench.folds is not None:
        known &= bench.folds[ids].groupby(codes).nunique().to_numpy() > 1
    return known if known.sum() > 1 else np.zeros_like(known)


class _Verdicts(NamedTuple):
    plausibility: np.ndarray
    likeliest: np.ndarray  # class codes
    doubted: np.ndarray


class _LabelCheck:
    """Doubts a label by its odds, and corrects for the size of rare classes in both directions.

    The odds of a rare class are low before any feature is seen, so they would accuse most of its
    rows and miss those that were given a common label. Doubts *for* a rare class are therefore
    judged with the sizes divided out. Doubts *against* one are ranked by models that saw the
    classes in like numbers, and only the worst stand.
    """

    def __init__(self, bench: Bench, heartbeat: Heartbeat) -> None:
        self.classes, self.known = bench.classes, _judgeable(bench)
        if not (known := self.known).any():
            return
        self.sizes, self.rare = np.bincount(bench.rows.targets), bench.rare & known
        sample = bench.sample.take(known[bench.sample.targets])
        self.ensemble = LabelModel(sample, bench.seed, heartbeat, bench.folds)
        #: A case of a rare class is doubted only if the balanced ensemble gives it less than this.
        self.limits = np.full(len(known), np.inf)
        if self.rare.any():
            rows = bench.rows.take(known[bench.rows.targets])
            most = int(np.clip(2 * self.sizes[self.rare].max(), FEWEST_BALANCED, MOST_BALANCED))
            most = min(most, max(2 * bench.sample.size // known.sum(), FEWEST_BALANCED))
            self.balanced = BalancedLabelModel(rows, most, bench.seed, heartbeat, bench.folds)
            self._set_limits(rows, sample, heartbeat)

    @staticmethod
    def seconds(bench: Bench) -> float:
        sizes, features = np.bincount(bench.sample.targets), bench.sample.points.shape[1]
        known = sizes[sizes >= FEWEST_SEEN]
        ensembles = 2 if bench.rare.any() else 1
        steps = ensembles * (FOLDS - 1) * USUAL_STEPS
        return float(steps * known.sum() * len(known) * (A_PROBABILITY + features * A_WEIGHT))

    def judge(self, cases: Cases, heartbeat: Heartbeat) -> dict[str, np.ndarray]:
        own, likeliest = np.full(cases.size, np.nan), cases.targets.copy()
        doubted, judged = np.zeros(cases.size, dtype=bool), self.known[cases.targets]
        if judged.any():
            verdicts = self._verdicts(cases.take(judged), heartbeat)
            own[judged], likeliest[judged], doubted[judged] = verdicts
        return {"plausibility": own, "looks_like": self.classes[likeliest], "mislabelled": doubted}

    def _verdicts(self, cases: Cases, heartbeat: Heartbeat) -> _Verdicts:
        verdicts = self._by_odds(cases, heartbeat)
        limited = np.flatnonzero(verdicts.doubted & np.isfinite(self.limits[cases.targets]))
        if len(limited):
            own, _, _ = self.balanced.judge(cases.take(limited), heartbeat)
            verdicts.doubted[limited] = own < self.limits[cases.targets[limited]]
        return verdicts

    def _by_odds(self, cases: Cases, heartbeat: Heartbeat) -> _Verdicts:
        own, best, likeliest = self.ensemble.judge(cases, heartbeat)
        ratio = np.minimum(self.sizes[likeliest] / self.sizes[cases.targets], 1)
        needed = ODDS * own * np.where(self.rare[likeliest], ratio, 1)
        return _Verdicts(own, likeliest, best > np.maximum(needed, 0.5))

    def _set_limits(self, rows: Cases, sample: Cases, heartbeat: Heartbeat) -> None:
        rare = rows.take(self.rare[rows.targets])
        doubted = self._by_odds(rare, heartbeat).doubted
        own, _, _ = self.balanced.judge(rare, heartbeat)
        others = self.balanced.probabilities(sample, heartbeat)
        for column, code in enumerate(self.balanced.codes):
            members = rare.targets == code
            suspects, quota = np.sort(own[members & doubted]), members.sum() // RARE_ROWS_A_FLAG
            if len(suspects) > quota:
                gap = _gap(own[members], others[sample.targets != code, column])
                # The margin keeps the rounding of another block of rows from letting one more in.
                self.limits[code] = max(suspects[quota] * (1 - 1e-9), gap)


def _gap(members: np.ndarray, others: np.ndarray) -> float:
    """The probability of a class that parts most of its rows from all the others, or 0 if none.

    Where classes overlap, many members lie at the edge of the other rows. Where they do not, the
    members that lie among the other rows are errors, however many they are.
    """
    edge, beyond = np.quantile(others, [0.95, 0.99])
    clear = np.sum(members > beyond)
    if clear > len(members) / 2 and clear >= 0.95 * np.sum(members > edge):
        return float(np.nextafter(beyond, 1))
    return 0.0
