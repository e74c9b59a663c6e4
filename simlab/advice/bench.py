"""The rows and settings that reference sets are tried on."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.advice.inner_folds import whole_folds
from simlab.datasets.cases import Cases
from simlab.datasets.class_weights import class_weights
from simlab.datasets.frames import as_frame, as_labels
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import OUTCOMES, Classes, Kind, bands, check_kind
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.sampling import stratified
from simlab.datasets.scores import USUAL, find_score
from simlab.datasets.splits import row_mask
from simlab.datasets.table import guessed_kind
from simlab.learners.checks import check_magnitude
from simlab.phrases import count, name_all
from simlab.references.given import as_pair, point_targets
from simlab.references.ranges import BANDS

# A trial trains on a sample of about this many rows × features, within these limits on its rows.
TRAIN_CELLS, FEWEST_ROWS, MOST_ROWS = 60_000, 300, 1500
ROWS_A_CLASS = 10  # a sample keeps at least this many rows per class, if the class has them
VALIDATION_ROWS = 2000
RARE = 3  # a class is rare if the largest has more than this many times its rows


class Bench:
    """The rows and settings that reference sets are tried on. Test rows have no place here.

    A bench never changes, so threads can share one.

    Parameters
    ----------
    X, y : training rows in the user's units, and their outcomes
        A row's *id* is its index label, or its position if X has no index.
    X_val, y_val : optional
        Without validation rows, scores are taken on the training rows.
    scaling : {"standard", "minmax", "robust", "none"}, default="standard"
    seed : int, default=0
    settings : mapping, optional
        XCoSiL's parameters, other than its reference set, device and seed.
    outcome : {"class", "ordered", "number"}, optional
        Left out, it is "number" if some outcomes are fractions, and otherwise "class", as for a
        `Table`. Numbers and grades are tried with `XCoSiLRegressor`.
    scoring : str, optional
        The score that advice follows. Left out, it is accuracy, R², or MAE for grades.
    class_weight : None, "balanced" or a mapping from class to weight
        Trials train and predict under these.
    groups, times : array-like, optional
        One for each training row. Labels are checked by models that saw no row of the same group,
        or of the same period.

    Attributes
    ----------
    outcome : Outcome
    headline : Score
    classes : ndarray
        A number has none.
    weights : ndarray or None
        The weight of each class.
    rare : ndarray of bool
        Which classes have under a third of the rows of the largest.
    preprocessor : Preprocessor
    rows, sample : Cases
        The labelled training rows, and those that trials fit. Every set is fitted on the same
        sample, so that scores compare. A number's or a grade's target is a float.
    scored : (X, targets)
        The rows that trials are scored on. A class that training lacks has the code −1.
    validated, sampled : bool
        Whether those are validation rows, and whether either kind is a sample.
    note : str
        A sentence that says which rows are used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> Bench(X[::2], y[::2], X[1::2], y[1::2]).note
    'Fitted on 75 training rows, and scored on 75 validation rows.'
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        X_val: Any = None,
        y_val: Any = None,
        *,
        scaling: str = "standard",
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        outcome: Kind | None = None,
        scoring: str | None = None,
        class_weight: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> None:
        frame = as_frame(X)
        if frame.index.has_duplicates:
            raise ValueError("The rows are known by their index, so it must not repeat a label.")
        self.seed, self.settings, self._index = seed, dict(settings or {}), frame.index
        self.preprocessor = Preprocessor.fit(frame, scaling)
        labelled, labels = split_labels(y, len(frame))
        self.kind = guessed_kind(pd.Series(labels)) if outcome is None else check_kind(outcome)
        self.outcome: Any = OUTCOMES[self.kind].of(y)
        self.headline = find_score(scoring or USUAL[self.kind], self.kind)
        self.scoring = scoring
        self.classes = self.outcome.classes if isinstance(self.outcome, Classes) else np.array([])
        targets = self._targets(labels)
        self.rows = Cases(self._scaled(frame)[labelled], targets, frame.index[labelled])
        self.groups, self.times = _split_columns(groups, times, labelled, self.rows.ids)
        codes = self.strata(targets)
        if class_weight is not None and self.kind != "class":
            raise ValueError("Only classes with no order can have class weights.")
        self.class_weight = class_weight
        self.weights = class_weights(class_weight, self.classes, codes)
        self.rare = RARE * np.bincount(codes) < np.bincount(codes).max()
        size = int(np.clip(TRAIN_CELLS // self.rows.points.shape[1], FEWEST_ROWS, MOST_ROWS))
        drawn = stratified(codes, size, ROWS_A_CLASS, seed)
        if self.kind == "number":  # the extremes can then be suggested
            drawn = np.union1d(drawn, [targets.argmin(), targets.argmax()])
        self.sample = self.rows.take(drawn)

        held_out, truth = self._validation(X_val, y_val)
        kept = stratified(self.strata(truth), VALIDATION_ROWS, 1, seed)
        self.validated = bool((self.strata(truth) >= 0).any())
        self.scored = (held_out[kept], truth[kept]) if self.validated else self.sample[:2]
        self.sampled = self.sample.size < len(codes) or len(kept) < len(truth)
        scored = _share(len(kept), len(truth), "validation row")
        if not self.validated:
            scored = "the same rows, which makes the score look better than it is"
        fitted = _share(self.sample.size, len(codes), "training row")
        self.note = f"Fitted on {fitted}, and scored on {scored}."

    def picks(self, rows: Any = (), points: Any = None) -> Cases:
        """A reference set, which may be empty.

        Parameters
        ----------
        rows : ids of labelled training rows, or a boolean mask
        points : (X_ref, y_ref), optional
            Cases that are not rows, in the user's units. Their ids are −1, −2, …, unless their
            index already holds negative numbers.
        """
        ids = self.ids(rows)
        if len(bare := ids[~ids.isin(self.rows.ids)]):
            raise ValueError(f"A reference case needs a label; rows {name_all(bare)} have none.")
        picks = self.rows.take(np.sort(self.rows.ids.get_indexer(ids)))
        if points is not None:
            X, y = as_pair(points)
            if len(X) or len(y):
                picks = picks.joined(self._points(X, y))
        return picks.arranged()

    def ids(self, rows: Any) -> pd.Index:
        """The checked ids of training rows that are given by id, or by a boolean mask."""
        if not pd.api.types.is_list_like(rows):
            raise ValueError(f"Rows are given as a list of ids, or a boolean mask; got {rows!r}.")
        given = pd.Index(list(rows))
        if given.dtype == bool:
            return self._index[row_mask(given, len(self._index), "rows")]
        places = self._index.get_indexer(given)
        if (places < 0).any():
            raise ValueError(f"No training row has the id {name_all(given[places < 0])}.")
        return self._index[np.unique(places)]

    def lacking(self, codes: np.ndarray) -> np.ndarray:
        """The classes that have no reference among these. Numbers and grades can do without."""
        if self.kind != "class":
            return self.classes[:0]
        return self.classes[np.bincount(codes, minlength=len(self.classes)) == 0]

    def suffices(self, targets: np.ndarray) -> bool:
        """Whether references with these targets can be tried: every class, or two outcomes."""
        return len(np.unique(targets)) >= (len(self.classes) if self.kind == "class" else 2)

    def strata(self, targets: np.ndarray) -> np.ndarray:
        """The class, grade or band of the range that each target lies in."""
        if self.kind != "number":
            return targets.astype(int)
        return np.searchsorted(self._band_starts, targets, side="right")

    def table_of(self, cases: Cases) -> pd.DataFrame:
        """The cases by id, with their ``class``, or the ``outcome`` if it is a number or grade."""
        if self.kind == "class":
            column = {"class": self.classes[cases.targets]}
        else:
            column = {"outcome": self.outcome.nearest(cases.targets)}
        return pd.DataFrame(column, cases.ids.rename("id"))

    @cached_property
    def folds(self) -> pd.Series | None:
        """The fold of each training row, by id, if groups or times decide it."""
        if self.groups is None and self.times is None:
            return None
        strata = self.strata(self.rows.targets)
        return pd.Series(whole_folds(strata, self.groups, self.times, self.seed), self.rows.ids)

    @cached_property
    def _band_starts(self) -> np.ndarray:
        numbers = self.rows.targets
        return pd.Series(numbers).groupby(bands(numbers, BANDS)).min().to_numpy()[1:]

    def _targets(self, labels: Any) -> np.ndarray:
        targets = self.outcome.encode(labels)
        if self.kind == "ordered" and (targets < 0).any():
            strangers = name_all(pd.unique(np.asarray(labels)[targets < 0]))
            raise ValueError(f"{strangers} is not among the grades, {name_all(self.classes)}.")
        return targets if self.kind == "class" else targets.astype(float)

    def _scaled(self, X: Any) -> np.ndarray:
        scaled = self.preprocessor.transform(X)
        check_magnitude(scaled)
        return scaled

    def _validation(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        if (X is None) != (y is None):
            raise ValueError("The validation rows and their labels must be given together.")
        if X is None or not (len(X) or len(y)):
            return self.rows.points[:0], self.rows.targets[:0]
        scaled = self._scaled(X)
        labelled, labels = split_labels(y, len(scaled))
        return scaled[labelled], self._targets(labels)

    def _points(self, X: Any, y: Any) -> Cases:
        scaled, index = self._scaled(X), as_frame(X).index
        labelled, labels = split_labels(y, len(scaled))
        if self.kind == "class" or not labelled.all():
            codes = point_targets(y, len(scaled), self.classes)
        else:
            codes = self._targets(labels)
        numbered = index.dtype.kind == "i" and index.is_unique and (index < 0).all()
        return Cases(scaled, codes, index) if numbered else Cases.of_points(scaled, codes)


def _split_columns(
    groups: Any, times: Any, labelled: np.ndarray, ids: pd.Index
) -> list[pd.Series | None]:
    """The groups and the times of the labelled rows, by id."""
    if groups is not None and times is not None:
        raise ValueError("Rows are kept apart by groups or by times, not by both.")
    columns = [None if values is None else as_labels(values) for values in (groups, times)]
    for name, column in zip(("groups", "times"), columns, strict=True):
        if column is not None and len(column) != len(labelled):
            raise ValueError(f"There are {len(labelled):,} rows but {len(column):,} {name}.")
    return [None if column is None else column[labelled].set_axis(ids) for column in columns]


def _share(used: int, available: int, noun: str) -> str:
    if used < available:
        return f"a sample of {used:,} of {count(available, noun)}"
    return count(available, noun)
