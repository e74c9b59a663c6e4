"""What an expert gives a fit beside the outcome: judgements, and weights for the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.judgements import WIDTHS, Judgements
from simlab.phrases import name_all

#: The arguments of ``fit`` that are settings of a `Model`, with their defaults.
SETTINGS = {"column_weights": None, "fixed_weights": None, "judgement_weight": 1.0}
ARGUMENTS = (*WIDTHS, *SETTINGS, "feature_columns")
HEAVIEST = 1e6
LEAST_PRIOR = 0.01  # a prior of 0 counts as this, so that evidence can still overrule it


@dataclass(frozen=True, eq=False)
class Guidance:
    """The checked judgements and weights of one fit.

    Attributes
    ----------
    judgements : Judgements
    judgement_weight : float
        How much they count beside the outcome.
    columns : list of str
        The table's own columns. A text column is spread over several features.
    owners : ndarray of shape (d,)
        Each feature's place among the columns.
    stated : ndarray of shape (c,)
        The weight that each column was given, or NaN.
    fixed : ndarray of shape (c,)
        Which of those weights are held. The others are priors.
    """

    judgements: Judgements
    judgement_weight: float
    columns: list[str]
    owners: np.ndarray
    stated: np.ndarray
    fixed: np.ndarray

    @classmethod
    def of(
        cls,
        n_rows: int,
        features: Sequence[str],
        *,
        triplets: Any = None,
        similar: Any = None,
        dissimilar: Any = None,
        judgement_weight: Any = 1.0,
        column_weights: Any = None,
        fixed_weights: Any = None,
        feature_columns: Sequence[str] | None = None,
    ) -> "Guidance":
        """From the arguments of ``fit``, for a table with these rows and features."""
        if feature_columns is not None and len(feature_columns) != len(features):
            raise ValueError(f"feature_columns must name a column for {len(features)} features.")
        owners, names = pd.Index(
            features if feature_columns is None else feature_columns
        ).factorize()
        columns = list(names)
        priors = _by_column(column_weights, columns, "column_weights")
        held = _by_column(fixed_weights, columns, "fixed_weights")
        fixed = ~np.isnan(held)
        if (both := fixed & ~np.isnan(priors)).any():
            raise ValueError(
                f"A weight is a prior or is fixed, but {name_all(names[both])} has one of each."
            )
        if (held == 0).all():
            raise ValueError("Every column has the fixed weight 0, so no two rows would differ.")
        return cls(
            Judgements.of(n_rows, triplets, similar, dissimilar),
            check_weight(judgement_weight, "judgement_weight"),
            columns,
            owners,
            np.where(fixed, held, priors),
            fixed,
        )

    @property
    def has_judgements(self) -> bool:
        return len(self.judgements) > 0 and self.judgement_weight > 0

    @property
    def has_weights(self) -> bool:
        return not np.isnan(self.stated).all()

    def __bool__(self) -> bool:
        return self.has_judgements or self.has_weights

    @property
    def first_weights(self) -> np.ndarray:
        """Each column's weight before any evidence."""
        weights = np.nan_to_num(self.stated, nan=1.0)
        return np.where(self.fixed, weights, np.maximum(weights, LEAST_PRIOR))

    def by_column(self, terms: np.ndarray) -> np.ndarray:
        """Terms of the features, on the last axis, summed for each column."""
        sums = np.zeros((len(self.columns), *terms.shape[:-1]))
        np.add.at(sums, self.owners, np.moveaxis(terms, -1, 0))
        return np.moveaxis(sums, 0, -1)

    def within(self, rows: np.ndarray) -> "Guidance":
        """For a fit on only these rows."""
        return replace(self, judgements=self.judgements.within(rows))

    def without(self, rows: np.ndarray) -> "Guidance":
        """For a fit that is given every row, but is to be scored on these."""
        return replace(self, judgements=self.judgements.without(rows))

    def arguments(self) -> dict[str, Any]:
        """The reverse of `of`."""
        stated = pd.Series(self.stated, self.columns)
        return self.judgements.arguments() | {
            "judgement_weight": self.judgement_weight,
            "column_weights": stated[~self.fixed].dropna().to_dict(),
            "fixed_weights": stated[self.fixed].to_dict(),
            "feature_columns": [self.columns[owner] for owner in self.owners],
        }


def check_guidance_names(arguments: Mapping[str, Any], function: str) -> None:
    """Refuse any other keyword, as Python would if the function listed these."""
    if strangers := [name for name in arguments if name not in ARGUMENTS]:
        raise TypeError(f"{function}() got an unexpected keyword argument '{strangers[0]}'")


def check_weight(weight: Any, name: str) -> float:
    if not isinstance(weight, Real) or not 0 <= float(weight) <= HEAVIEST:
        raise ValueError(f"{name} must be a number from 0 to {HEAVIEST:,.0f}; got {weight!r}.")
    return float(weight)


def named_weights(weights: Any, argument: str) -> dict[str, float]:
    """A mapping or a Series of weights, checked, under its columns' names as text."""
    if weights is None:
        return {}
    if not isinstance(weights, Mapping | pd.Series):
        raise ValueError(
            f"{argument} must map columns to their weights, as in {{'Age': 3}}; got {weights!r}."
        )
    return {
        str(column): check_weight(weight, f"The weight of '{column}'")
        for column, weight in weights.items()
    }


def _by_column(weights: Any, columns: list[str], argument: str) -> np.ndarray:
    named = named_weights(weights, argument)
    if strangers := [column for column in named if column not in columns]:
        raise ValueError(
            f"{argument} names {name_all(strangers)}, but the columns that are learned from are "
            f"{name_all(columns)}."
        )
    return np.array([named.get(column, np.nan) for column in columns])
