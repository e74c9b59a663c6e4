"""What is predicted: how its values are encoded, split, decided on and scored."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from simlab.datasets.frames import as_labels, to_pandas
from simlab.datasets.labels import class_codes, find_classes, split_labels
from simlab.phrases import name_all

Kind = Literal["class", "ordered", "number"]
#: What a table's labels can be: one of those, or nothing to learn from yet.
TableKind = Kind | Literal["none"]
MOST_STRATA, ROWS_A_STRATUM = 10, 20  # into which splits cut a number's range
LARGEST_NUMBER = 1e100  # beyond it, sums of squared errors overflow


class Estimate(NamedTuple):
    """A score over some rows, with its 95% interval."""

    value: float
    low: float
    high: float
    rows: int


def proportion(right: int, rows: int) -> Estimate:
    """The share of rows that are right, with Wilson's interval."""
    low, high = binomtest(int(right), int(rows)).proportion_ci(method="wilson")
    return Estimate(float(right / rows), float(low), float(high), int(rows))


class Outcome(ABC):
    """The kind and the range of the values to predict. Their encoded form is called targets."""

    kind: ClassVar[Kind]
    #: What the mean of `row_scores` is called, and which way it improves.
    score_name: ClassVar[str]
    higher_is_better: ClassVar[bool]

    @classmethod
    @abstractmethod
    def of(cls, y: Any) -> Self:
        """The outcome that these values show. None and NaN are unknown values."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The reverse of `state`."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """The arrays and plain values that a saved file keeps."""

    @abstractmethod
    def encode(self, y: Any) -> np.ndarray:
        """The target of each value."""

    @abstractmethod
    def decode(self, targets: np.ndarray) -> np.ndarray:
        """The values that known targets stand for."""

    @abstractmethod
    def is_known(self, targets: np.ndarray) -> np.ndarray:
        """Which targets can be learned from."""

    @staticmethod
    @abstractmethod
    def strata(y: Any) -> np.ndarray:
        """Each row's group, which splits and samples keep in proportion; −1 if it is unknown."""

    @abstractmethod
    def row_scores(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """How well each row is predicted, for values or for targets."""

    def series(self, values: Any) -> pd.Series:
        """Values, with any gaps, in the form from which a learner knows this outcome again."""
        return as_labels(values).astype(object)


class Classes(Outcome):
    """Classes with no order. A target is a class's place among them, or −1.

    Examples
    --------
    >>> outcome = Classes.of(["oak", None, "elm"])
    >>> outcome.encode(["oak", None, "yew"]).tolist()
    [1, -1, -1]
    >>> outcome.decide(np.array([[0.2, 0.7]])).tolist()
    ['elm']
    """

    kind: ClassVar[Kind] = "class"
    score_name = "accuracy"
    higher_is_better = True

    def __init__(self, classes: np.ndarray) -> None:
        self.classes = classes

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Classes):
            return False
        return self.kind == other.kind and np.array_equal(self.classes, other.classes)

    def __hash__(self) -> int:
        return hash(tuple(self.classes))

    @classmethod
    def of(cls, y: Any) -> Self:
        return cls(find_classes(split_labels(y)[1])[0])

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["classes_"])

    def state(self) -> dict[str, Any]:
        return {"classes_": self.classes}

    def encode(self, y: Any) -> np.ndarray:
        labelled, labels = split_labels(y)
        targets = np.full(len(labelled), -1)
        targets[labelled] = class_codes(labels, self.classes)
        return targets

    def decode(self, targets: np.ndarray) -> np.ndarray:
        return self.classes[targets]

    def is_known(self, targets: np.ndarray) -> np.ndarray:
        return targets >= 0

    @staticmethod
    def strata(y: Any) -> np.ndarray:
        labelled, labels = split_labels(y)
        strata = np.full(len(labelled), -1)
        strata[labelled] = pd.factorize(labels, sort=True)[0]
        return strata

    def decide(self, energies: np.ndarray) -> np.ndarray:
        """The class of lowest energy; the first of them if several are equal."""
        return self.classes[energies.argmin(axis=1)]

    def row_scores(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Whether each row is right."""
        return np.asarray(predicted == actual)


class Ordered(Classes):
    """Classes in an order, such as grades. A target is a grade's rank from 0, or −1.

    The order is that of an ordered ``Categorical``, whose unused categories keep their places.

    Examples
    --------
    >>> outcome = Ordered.of(pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True))
    >>> outcome.encode(["high", None]).tolist(), outcome.nearest(np.array([0.6])).tolist()
    ([2, -1], ['mid'])
    """

    kind = "ordered"
    score_name = "mae"
    higher_is_better = False

    @classmethod
    def of(cls, y: Any) -> Self:
        labels = as_labels(y)
        if not is_ordered(labels):
            labels = labels.astype(pd.CategoricalDtype(ordered=True))
        find_classes(split_labels(labels.dropna().astype(str))[1])  # two or more must be there
        return cls(split_labels(labels.cat.categories.tolist())[1])

    def state(self) -> dict[str, Any]:
        return super().state() | {"outcome": self.kind}

    def series(self, values: Any) -> pd.Series:
        labels = as_labels(values)
        dtype = pd.CategoricalDtype(self.classes.tolist(), ordered=True)
        grades = pd.Categorical.from_codes(self.encode(labels), dtype=dtype)
        return pd.Series(grades, labels.index, name=labels.name)

    def nearest(self, estimates: np.ndarray) -> np.ndarray:
        """The grades that are nearest to some estimated ranks."""
        ranks = np.floor(estimates + 0.5).clip(0, len(self.classes) - 1)
        return self.classes[ranks.astype(int)]

    def row_scores(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """By how many grades each row is missed, for values."""
        return np.abs(self.encode(actual) - self.encode(predicted)).astype(float)


class Numbers(Outcome):
    """A number, such as a price. A target is the number itself, or NaN.

    Examples
    --------
    >>> Numbers.of([1.5, None, 4]).encode([2, None]).tolist()
    [2.0, nan]
    """

    kind = "number"
    score_name = "r2"
    higher_is_better = True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbers)

    def __hash__(self) -> int:
        return hash(self.kind)

    @classmethod
    def of(cls, y: Any) -> Self:
        outcome = cls()
        targets = outcome.encode(y)
        known = targets[outcome.is_known(targets)]
        if not len(known):
            raise ValueError("No row has an outcome, so there is nothing to learn from.")
        if len(known) == 1:
            raise ValueError("Only one sample has an outcome. Two or more rows need one.")
        if known.min() == known.max():
            raise ValueError(
                f"The outcome is {known[0]:g} in every row, so there is nothing to learn from."
            )
        return outcome

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls()

    def state(self) -> dict[str, Any]:
        return {"outcome": self.kind}

    def encode(self, y: Any) -> np.ndarray:
        known, values = split_labels(y)
        if len(values) and values.dtype.kind not in "biuf":
            raise ValueError(
                f"A numeric outcome must hold numbers, not text such as {name_all(values[:1])}. "
                "Give grades as an ordered Categorical, or use a classifier for classes."
            )
        targets = np.full(len(known), np.nan)
        targets[known] = values
        if np.isinf(targets).any():
            raise ValueError("The outcome contains infinity. Leave such a cell empty.")
        if (np.abs(targets[known]) > LARGEST_NUMBER).any():
            raise ValueError(f"The outcome exceeds {LARGEST_NUMBER:g}, too large to square.")
        return targets

    def decode(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(targets, dtype=float)

    def is_known(self, targets: np.ndarray) -> np.ndarray:
        return ~np.isnan(targets)

    def series(self, values: Any) -> pd.Series:
        labels = as_labels(values)
        return pd.Series(self.encode(labels), labels.index, name=labels.name)

    def nearest(self, estimates: np.ndarray) -> np.ndarray:
        """The estimates, which are predictions as they are."""
        return estimates

    @staticmethod
    def strata(y: Any) -> np.ndarray:
        """Bands along the range. Grades, which regressors take too, are their own strata."""
        if is_ordered(y):
            return Classes.strata(y)
        targets = Numbers().encode(y)
        wanted = np.count_nonzero(~np.isnan(targets)) // ROWS_A_STRATUM
        return bands(targets, int(np.clip(wanted, 1, MOST_STRATA)))

    def row_scores(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """1 less each squared error as a share of the rows' variance, so that their mean is R²."""
        actual = np.asarray(actual, dtype=float)
        errors = np.square(actual - np.asarray(predicted, dtype=float))
        if not len(actual) or actual.min() == actual.max():  # as in scikit-learn: 1 or 0
            return np.full(len(actual), float(not errors.any()))
        return 1 - errors / actual.var()


OUTCOMES: dict[Kind, type[Outcome]] = {"class": Classes, "ordered": Ordered, "number": Numbers}


def check_kind(kind: Any) -> Kind:
    if isinstance(kind, str) and kind == "none":
        raise ValueError("The table has no outcome, so there is nothing to predict or to score.")
    if not isinstance(kind, str) or kind not in OUTCOMES:
        raise ValueError(f"The kind of outcome is one of {name_all(OUTCOMES)}, not {kind!r}.")
    return kind


def check_table_kind(kind: Any) -> TableKind:
    if isinstance(kind, str) and kind == "none":
        return "none"
    if not isinstance(kind, str) or kind not in OUTCOMES:
        raise ValueError(
            f"The kind of outcome is one of {name_all(OUTCOMES)}, not {kind!r}. A table that has "
            "no outcome takes 'none'."
        )
    return kind


def is_ordered(y: Any) -> bool:
    """Whether these values are an ordered ``Categorical``, which is how grades are given."""
    dtype = getattr(to_pandas(y), "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)


def outcome_for(declared: type[Outcome], y: Any) -> Outcome:
    """The outcome that a learner finds in y. One that predicts numbers takes grades too."""
    if declared is Numbers and is_ordered(y):
        return Ordered.of(y)
    return declared.of(y)


def bands(values: np.ndarray, most: int) -> np.ndarray:
    """Each value's band, from 0 upwards, or −1 for NaN. Equal values share a band.

    The bands hold about equal numbers of values. With few distinct values, each is a band.

    Examples
    --------
    >>> bands(np.array([5.0, 1.0, np.nan, 2.0, 9.0]), 2).tolist()
    [1, 0, -1, 0, 1]
    """
    known, codes = ~np.isnan(values), np.full(len(values), -1)
    distinct, places, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(distinct) > most:
        middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
        places = np.unique((middles * most).astype(int), return_inverse=True)[1][places]
    codes[known] = places
    return codes
