"""The per-column form of a metric, and its files."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab import archive
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.spreadsheets import to_csv
from simlab.model.portable.fidelity import Fidelity
from simlab.model.portable.terms import Term

FORMAT, VERSION = "simlab per-column metric", 1
#: Every file carries these, so that it can be used with nothing else at hand.
RULES = {
    "formula": "distance = square root of the sum, over the columns, of weight * difference^2.",
    "number": "The difference is between the two values' positions. A position lies on the "
    "straight line between the listed values on either side. Beyond the first or last listed "
    "value, continue the line through the nearest two. True is 1 and false is 0.",
    "date": "As for a number, along time. Times are in UTC.",
    "ordered": "The difference is between the two values' positions. A value that is not listed "
    "counts as the fill value.",
    "category": "The difference is the distance that is listed for the two values. Between a "
    "listed value and one that is not, it is the listed value's 'unknown' distance. Between two "
    "that are not listed, it is 0.",
    "gaps": "A gap in a case counts as the column's fill value. When searching, leave the columns "
    "that the query lacks out of the sum.",
}
CSV_NOTE = (
    "Text that a spreadsheet would take for a formula, such as =A or -x, has an apostrophe put "
    "before it, which is not part of the value."
)


def coordinates(terms: Sequence[Term], encoded: np.ndarray) -> np.ndarray:
    """Encoded rows as points whose Euclidean distance is the per-column one."""
    ends = np.cumsum([len(term.encoder.names) for term in terms])
    blocks = zip(terms, np.split(encoded, ends[:-1], axis=1), strict=True)
    return np.hstack([np.sqrt(term.weight) * term.locate(block) for term, block in blocks])


@dataclass(frozen=True, eq=False)
class PerColumnMetric:
    """A distance that is the root of a sum over the user's columns. `Model.per_column` makes it.

    Attributes
    ----------
    fidelity : Fidelity
        How closely it follows the full metric, with a ``sentence`` that says so.
    """

    preprocessor: Preprocessor
    terms: tuple[Term, ...]
    fidelity: Fidelity

    def __repr__(self) -> str:
        return f"<PerColumnMetric of {len(self.terms):,} columns. {self.fidelity.sentence}>"

    @property
    def weights(self) -> pd.Series:
        """The factor on each column's squared difference. The Euclidean distance has 1 for each."""
        weights = {term.encoder.column: term.weight for term in self.terms}
        return pd.Series(weights, name="weight", dtype=float).rename_axis("column")

    def transform(self, X: Any) -> np.ndarray:
        """Rows as points whose Euclidean distance is this metric. Gaps are filled."""
        return coordinates(self.terms, self.preprocessor.encode(X))

    def to_dict(self) -> dict[str, Any]:
        """What the JSON file holds."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "rules": dict(RULES),
            "fidelity": asdict(self.fidelity) | {"sentence": self.fidelity.sentence},
            "columns": [term.to_dict() for term in self.terms],
        }

    def to_frame(self) -> pd.DataFrame:
        """What the CSV file holds: a line for each note, weight, fill, position and distance."""
        notes = {**RULES, "text": CSV_NOTE, "fidelity": self.fidelity.sentence}
        lines: list[tuple[Any, ...]] = [
            ("note", None, topic, text, None, None) for topic, text in notes.items()
        ]
        for column in (term.to_dict() for term in self.terms):
            name, kind = column["column"], column["kind"]
            lines += [(entry, name, kind, *cells) for entry, *cells in _entries(column)]
        names = ["entry", "column", "kind", "value", "other value", "number"]
        return pd.DataFrame(lines, columns=names, dtype=object).astype({"number": float})

    def to_json(self) -> bytes:
        return json.dumps(self.to_dict(), indent=1, ensure_ascii=False).encode()

    def to_csv(self) -> bytes:
        return to_csv(self.to_frame())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON or a CSV file, as the name's ending says."""
        writers = {".json": self.to_json, ".csv": self.to_csv}
        if (ending := Path(path).suffix.lower()) not in writers:
            raise ValueError(f"The name must end in .json or .csv; got '{Path(path).name}'.")
        archive.write_atomically(path, writers[ending]())


def _entries(column: dict[str, Any]) -> Iterator[tuple[str, Any, Any, float | None]]:
    """A column's lines, each as its entry, value, other value and number."""
    yield "weight", None, None, column["weight"]
    yield "fill", column["fill"], None, None
    values = column["values"]
    for place, value in enumerate(values):
        if "positions" in column:
            yield "position", value, None, column["positions"][place]
            continue
        for other, distance in zip(values, column["distances"][place], strict=True):
            yield "distance", value, other, distance
        yield "unknown", value, None, column["unknown"][place]
