"""The real cases that a model's predictions and explanations name."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.frames import as_labels
from simlab.datasets.labels import class_codes
from simlab.datasets.preprocessing import Preprocessor
from simlab.model.kept_rows import names_of
from simlab.model.model import Model

GENERATED = "a generated point"


class NamedCases(NamedTuple):
    """Cases to search for the nearest.

    Attributes
    ----------
    cases : Cases
        Scaled, with their labels, and their names as ids.
    gaps : ndarray of bool, shape (m, input columns), or None
        The cells that were missing, if that is known.
    note : str
        A sentence for the reader, if the model lacks some of its training rows.
    """

    cases: Cases
    gaps: np.ndarray | None = None
    note: str = ""

    @classmethod
    def of_model(cls, model: Model) -> Self:
        """The model's case base if that is all rows, and otherwise the rows that it has kept."""
        if (kept := model.kept_rows_) is not None:
            note = ""
            if kept.cases.size < kept.total:
                note = (
                    f"The nearest cases come from the sample that the model keeps: "
                    f"{kept.cases.size:,} of its {kept.total:,} labelled training rows."
                )
            return cls(kept.cases, kept.gaps, note)
        note = ""
        if generated(model).any():
            note = (
                "This model holds generated points without the training rows behind them, as files "
                "from earlier versions do. Train it again to see the nearest real cases."
            )
        return cls(references(model), None, note)

    @classmethod
    def of_rows(cls, model: Model, among: Any) -> Self:
        """From a pair: rows in the user's units, named by their index, and their labels."""
        if not isinstance(among, tuple | list) or len(among) != 2 or np.ndim(among[1]) != 1:
            raise ValueError("among must be a pair: rows, and their labels.")
        preprocessor = model.preprocessor_
        rows = preprocessor.named(among[0])
        if len(among[1]) != len(rows):
            raise ValueError(f"among has {len(rows)} rows but {len(among[1])} labels.")
        cases = Cases(preprocessor.transform(rows), as_labels(among[1]).array, names_of(rows.index))
        return cls(cases, preprocessor.gaps(rows))


def generated(model: Model) -> np.ndarray:
    """The mask of the model's references that are not rows."""
    return np.asarray(model.case_base.ids) < 0


def references(model: Model, real: Cases | None = None) -> Cases:
    """The model's case base, with names for people as ids.

    A point is named after the ``real`` case of its class that is nearest under the learned metric,
    or after the nearest of all if the model is a regressor.
    """
    base, is_point = model.case_base, generated(model)
    names = np.array(model.reference_names_, dtype=object)
    names[is_point] = GENERATED
    if real is not None and is_point.any():
        codes, real_codes = np.zeros(base.size, int), np.zeros(real.size, int)
        if not model.spec.regresses:
            codes, real_codes = (class_codes(each.targets, model.classes_) for each in (base, real))
        for code in np.intersect1d(codes[is_point], real_codes):
            points = is_point & (codes == code)
            peers = real.take(real_codes == code).embedded(model.embedding_)
            _, nearest = peers.nearest(model.embedding_(base.points[points]), 1)
            names[points] = [f"generated, like {spoken(name)}" for name in peers.ids[nearest[:, 0]]]
    return base._replace(ids=pd.Index(names, dtype="str"))


def nearest_columns(
    cases: Cases, positions: np.ndarray, figures: dict[str, np.ndarray]
) -> dict[str, Any]:
    """A prediction table's "nearest 1", "nearest 1 distance" and so on, from arrays of (n, k)."""
    columns: dict[str, Any] = {}
    for rank, nearest in enumerate(positions.T):
        columns[f"nearest {rank + 1}"] = cases.ids[nearest]
        columns |= {f"nearest {rank + 1} {name}": each[:, rank] for name, each in figures.items()}
    return columns


def in_own_units(preprocessor: Preprocessor, points: np.ndarray) -> pd.DataFrame:
    """Scaled points under the user's columns, for people to read."""
    encoded = preprocessor.unscale(points)
    # Unscaling leaves a trace of rounding error where a value was 0.
    return preprocessor.describe(encoded.mask(encoded.abs() < 1e-12 * preprocessor.scale, 0.0))


def by_input_column(preprocessor: Preprocessor, parts: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """Named figures' parts by encoded feature, (K, d), summed within each of the user's columns."""
    owners = [column for column in preprocessor.columns for _ in preprocessor.names_of(column)]
    frame = pd.DataFrame(parts.T, pd.Index(owners, name="column"), names)
    return frame.groupby("column", sort=False).sum()


def spoken(name: str) -> str:
    """A case's name as it can stand in a sentence."""
    return f"number {name}" if name.isdecimal() else name
