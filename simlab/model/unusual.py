"""The unlike-anything flag as a user meets it: a column, a warning, and one case's reasons."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.number_labels import outcome_text
from simlab.datasets.scores import number_text
from simlab.model.model import Model
from simlab.model.real_cases import by_input_column, in_own_units
from simlab.phrases import listing

FLAG, FLAG_COLUMN = "unlike anything seen", "most unusual in"
NOTABLE, MOST_COLUMNS = 0.2, 3  # a column is named from this share of the largest part


class Unusual(NamedTuple):
    """Why a case is unlike anything seen.

    Attributes
    ----------
    ratio : float
        Its distance to the nearest known case, as a multiple of the limit for ordinary cases.
    columns : DataFrame
        The columns that part the two most: the case's ``value``, the known case's in ``nearest``,
        and the column's ``share`` of their squared distance.
    """

    ratio: float
    columns: pd.DataFrame

    @property
    def sentence(self) -> str:
        said = (
            "This case is unlike anything seen in training, so its prediction is a guess. Its "
            "distance to the nearest known case is "
            f"{number_text(self.ratio, 2 if self.ratio >= 1.05 else 4)} times the limit for "
            "ordinary cases"
        )
        differences = [
            f"{column} ({value}, against {nearest})"
            for column, value, nearest, _ in self.columns.itertuples()
        ]
        return f"{said}, and it differs most in {listing(differences)}."


def flag_columns(model: Model, rows: pd.DataFrame) -> dict[str, Any]:
    """A prediction table's columns for some encoded rows; none if the model has no flag."""
    if not model.has_flag:
        return {}
    found = model.unfamiliarity(rows)
    flagged = found["unfamiliar"].to_numpy()
    return {FLAG: flagged, FLAG_COLUMN: np.where(flagged, found["column"].to_numpy(object), "")}


def flag_warnings(results: pd.DataFrame) -> list[str]:
    """A sentence on the flagged rows of a prediction table, if it has any."""
    if FLAG not in results or not len(rows := np.flatnonzero(results[FLAG]) + 1):
        return []
    which = listing(f"{row:,}" for row in rows)
    if len(rows) == 1:
        said = f"is unlike anything seen in training, so its prediction is a guess: row {which}"
    else:
        said = (
            f"are unlike anything seen in training, so their predictions are guesses: rows {which}"
        )
    return [f"{len(rows):,} of {len(results):,} rows {said}. See the column '{FLAG}'."]


def unusual_case(model: Model, case: Any) -> Unusual | None:
    """What makes one row unlike anything seen; None if it is not, or if the model has no flag."""
    if not model.has_flag:
        return None
    preprocessor = model.preprocessor_
    encoded = preprocessor.encoded(case)
    line = model.unfamiliarity(encoded).iloc[0]
    if not line["unfamiliar"] or (known := model.known_cases_) is None:
        return None
    scaled = preprocessor.transform(encoded)
    twin = known.points[known.distances(scaled)[1]]
    parts = by_input_column(preprocessor, np.square(scaled - twin), pd.Index(["share"]))["share"]
    values = preprocessor.describe(encoded).iloc[0]
    given = preprocessor.named(case).iloc[0]
    columns = pd.DataFrame(
        {
            # A category that the model does not know has no encoded form to describe.
            "value": values.fillna(given.reindex(values.index)).map(_cell_text),
            "nearest": in_own_units(preprocessor, twin).iloc[0].map(_cell_text),
            "share": parts / parts.sum(),
        }
    )
    notable = columns[columns["share"] >= NOTABLE * columns["share"].max()]
    ratio = float(np.fmax(line["plain"], line["learned"]))
    return Unusual(ratio, notable.nlargest(MOST_COLUMNS, "share"))


def _cell_text(value: Any) -> str:
    return "none" if pd.isna(value) else outcome_text(value)
