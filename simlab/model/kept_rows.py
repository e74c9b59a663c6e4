"""The training rows that a model keeps, so that it can name real cases beside generated points."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import Numbers
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.sampling import stratified

MOST_CELLS, FEWEST_ROWS, MOST_ROWS = 100_000, 200, 5000  # a sample's rows × features, and its rows
ROWS_PER_CLASS = 3  # the fewest that a sample keeps of a class that has them


class KeptRows(NamedTuple):
    """Labelled training rows: all of them, or a sample.

    Attributes
    ----------
    cases : Cases
        The scaled rows with their labels, and their names as ids.
    gaps : ndarray of bool, shape (m, input columns)
        The cells that were missing, and have been filled.
    total : int
        How many labelled training rows there were.
    """

    cases: Cases
    gaps: np.ndarray
    total: int

    @classmethod
    def sample(
        cls,
        preprocessor: Preprocessor,
        X: pd.DataFrame,
        y: Any,
        picked: Any,
        regresses: bool = False,
    ) -> Self:
        """Keep a bounded sample of rows, and always those at the ``picked`` positions."""
        labelled, labels = split_labels(y)
        positions = np.flatnonzero(labelled)
        strata = Numbers.strata(y)[labelled] if regresses else pd.factorize(labels)[0]
        drawn = stratified(strata, sample_size(len(preprocessor.names)), ROWS_PER_CLASS, seed=0)
        kept = np.union1d(drawn, np.flatnonzero(np.isin(positions, picked)))
        rows = X.iloc[positions[kept]]
        cases = Cases(preprocessor.transform(rows), labels[kept], names_of(rows.index))
        return cls(cases, preprocessor.gaps(rows), len(positions))

    def to_tree(self) -> dict[str, Any]:
        points, labels, names = self.cases
        cases = {"points": points, "labels": labels, "names": names.tolist()}
        return cases | {"gaps": self.gaps, "total": self.total}

    @classmethod
    def from_tree(cls, tree: dict[str, Any], features: int, columns: int) -> Self:
        """The reverse of `to_tree`, for a model with so many encoded features and input columns."""
        size = len(tree["names"])
        shapes = [np.shape(tree[key]) for key in ("points", "labels", "gaps")]
        if shapes != [(size, features), (size,), (size, columns)]:
            raise ValueError("the arrays of the kept rows do not agree in shape")
        cases = Cases(tree["points"], tree["labels"], names_of(tree["names"]))
        return cls(cases, tree["gaps"], int(tree["total"]))


def sample_size(features: int) -> int:
    """About how many rows a model keeps of a large table."""
    return int(np.clip(MOST_CELLS // features, FEWEST_ROWS, MOST_ROWS))


def names_of(labels: Any) -> pd.Index:
    """Index labels of any kind, as text."""
    return pd.Index([str(label) for label in labels], dtype="str")
