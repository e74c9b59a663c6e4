"""From a user's columns to scaled numbers, and back.

Rows pass through two steps. *Encoding* fills gaps and spreads each text feature over columns such
as ``colour=red``, leaving numbers in the user's units. *Scaling* then shifts and divides them.
Generated reference points live between the two, where a point can be 30% red.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.encoders import MAX_CATEGORIES, Encoder, encoder_for
from simlab.datasets.encoders.base import SCALINGS
from simlab.datasets.frames import as_frame, default_names, has_names
from simlab.phrases import name_all

__all__ = ["MAX_CATEGORIES", "SCALINGS", "Preprocessor", "as_frame", "has_names", "is_encoded"]

MAX_ENCODED = 8000  # columns; the matrix L has this number squared
_ENCODED = "simlab.encoded"  # the key, in a frame's attrs, that marks it as encoded


def is_encoded(X: Any) -> bool:
    """Whether rows come from `Preprocessor.encoded`."""
    return isinstance(X, pd.DataFrame) and _ENCODED in X.attrs


@dataclass(eq=False)
class Preprocessor:
    """An encoder for each column, chosen and fitted on training rows by `fit`.

    Attributes
    ----------
    encoders : dict
        Each input column's encoder.
    """

    encoders: dict[str, Encoder]

    @classmethod
    def fit(cls, X: Any, scaling: str = "standard") -> "Preprocessor":
        """Learn each column's type, fill and scale from rows."""
        if scaling not in SCALINGS:
            raise ValueError(f"Unknown scaling {scaling!r}. The choices are {name_all(SCALINGS)}.")
        frame = as_frame(X)
        if frame.empty:
            lacking = "sample(s)" if frame.shape[1] else "feature(s)"
            raise ValueError(  # scikit-learn's checks look for these words
                f"There is nothing to learn from: the table has 0 {lacking} (shape={frame.shape}) "
                "while a minimum of 1 is required."
            )
        fitted = cls(
            {name: encoder_for(cells).fit(cells, scaling) for name, cells in frame.items()}
        )
        names = fitted.names
        if not names:
            raise ValueError("There is nothing to learn from: every column is empty.")
        if len(names) > MAX_ENCODED:
            raise ValueError(
                f"With a column for each category, the table has {len(names):,} features, and "
                f"the limit is {MAX_ENCODED:,}. Leave some columns out."
            )
        as_frame(pd.DataFrame(columns=names))  # an encoded name may not repeat a column's
        return fitted

    @property
    def columns(self) -> list[str]:
        """The input columns."""
        return list(self.encoders)

    @property
    def has_names(self) -> bool:
        """Whether the input columns had names, and not only those that an array's are given."""
        return self.columns != default_names(len(self.encoders))

    def check_names(self, names: Any) -> None:
        """Refuse ``input_features`` that are not the input columns, in scikit-learn's words."""
        if self.has_names and list(names) != self.columns:
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(names) != len(self.encoders):
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({len(self.encoders)}), got {len(names)}"
            )

    @property
    def names(self) -> list[str]:
        """The encoded columns."""
        return [name for encoder in self.encoders.values() for name in encoder.names]

    def blocks(self) -> dict[str, np.ndarray]:
        """The positions of each column's encoded features. An empty column is left out."""
        blocks, start = {}, 0
        for column, encoder in self.encoders.items():
            if width := len(encoder.names):
                blocks[column] = np.arange(start, start + width)
                start += width
        return blocks

    def names_of(self, column: str) -> list[str]:
        """The encoded columns that one input column becomes."""
        return self.encoders[column].names

    @cached_property
    def fills(self) -> dict[str, Any]:
        """For each input column, what stands in for a gap: the median, or the commonest value."""
        return {name: encoder.fill for name, encoder in self.encoders.items()}

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """For each column of categories, ordered or not, the values that are known."""
        choices = {name: encoder.choices for name, encoder in self.encoders.items()}
        return {name: values for name, values in choices.items() if values is not None}

    @cached_property
    def text_columns(self) -> list[str]:
        """The input columns that are not plain numbers: categories and dates."""
        return [name for name, encoder in self.encoders.items() if encoder.names != [name]]

    @cached_property
    def offset(self) -> np.ndarray:
        """A scaled value is (encoded − offset) / scale. One-hot columns stay 0 or 1."""
        return np.array([each.offset for each in self.encoders.values() for _ in each.names])

    @cached_property
    def scale(self) -> np.ndarray:
        """See `offset`."""
        return np.array([each.scale for each in self.encoders.values() for _ in each.names])

    @property
    def notices(self) -> list[str]:
        """What was doubtful in the training rows, such as free text or wild values."""
        return [notice for encoder in self.encoders.values() for notice in encoder.notices]

    def named(self, X: Any) -> pd.DataFrame:
        """Rows as a frame that has every feature. An array's columns are matched by position."""
        frame, columns = as_frame(X), self.columns
        if not has_names(X) or self._is_unnamed(frame) or self._has_other_names(frame):
            if frame.shape[1] != len(columns):
                raise ValueError(
                    f"The rows have {frame.shape[1]} columns, but {len(columns)} are expected: "
                    f"X has {frame.shape[1]} features, but Model is expecting {len(columns)} "
                    "features as input."
                )
            return frame.set_axis(columns, axis="columns")
        missing = [
            name
            for name, encoder in self.encoders.items()
            if name not in frame and encoder.names and not frame.columns.isin(encoder.names).any()
        ]
        if missing:
            noun = "column" if len(missing) == 1 else "columns"
            message = f"The rows lack the {noun} {name_all(missing)}."
            if missing == default_names(len(columns)):
                message += " If the model was fitted on an array, give it an array."
            raise ValueError(message)
        return frame

    def encode(self, X: Any) -> np.ndarray:
        """Rows as numbers in the user's units. Named columns are matched by name.

        A feature may come already encoded, as generated points have it.
        """
        frame = self.named(X)
        blocks = []
        for name, encoder in self.encoders.items():
            blocks.append(
                encoder.encode(frame[name]) if name in frame else encoder.encode_points(frame)
            )
        return np.hstack(blocks, dtype=float)

    def encoded(self, X: Any) -> pd.DataFrame:
        """`encode`, with names. A model warns of nothing in rows of this form."""
        frame = pd.DataFrame(self.encode(X), columns=self.names)
        frame.attrs[_ENCODED] = True
        return frame

    def transform(self, X: Any) -> np.ndarray:
        """Rows, encoded and scaled."""
        encoded = self.encode(X)
        for encoder, block in self._blocks(encoded):
            if encoder.bounds:
                np.clip(block, *encoder.bounds, out=block)
        encoded -= self.offset
        encoded /= self.scale
        return encoded

    def unscale(self, Z: np.ndarray) -> pd.DataFrame:
        """Scaled points in the user's units, under the encoded names."""
        return pd.DataFrame(Z * self.scale + self.offset, columns=self.names)

    def describe(self, encoded: pd.DataFrame) -> pd.DataFrame:
        """Encoded points under the input columns, for people to read: "red", or "red (60%)"."""
        values = encoded.reindex(columns=self.names).fillna(0).to_numpy()
        columns = {each.column: each.describe(block) for each, block in self._blocks(values)}
        return pd.DataFrame(columns, index=encoded.index)

    def typeable(self, point: Any) -> dict[str, Any]:
        """One point as values for a form: rounded numbers, and each feature's nearest category."""
        blocks = self._blocks(self.encode(point))
        return {encoder.column: encoder.typeable(block[0]) for encoder, block in blocks}

    def gaps(self, X: Any) -> np.ndarray:
        """The mask of the missing cells, with a column for each input column."""
        return self.named(X).isna().reindex(columns=self.columns, fill_value=False).to_numpy(bool)

    def unseen(self, X: Any) -> list[str]:
        """A sentence for each column of categories with values that it does not know."""
        given = self._given(X)
        return [sentence for encoder, cells in given for sentence in encoder.unseen(cells)]

    def far_values(self, X: Any) -> list[str]:
        """A sentence for each column with values far outside its training range."""
        given = self._given(X)
        return [sentence for encoder, cells in given for sentence in encoder.far_values(cells)]

    def warnings_for(self, X: Any) -> list[str]:
        """A sentence for each column with values that make a prediction doubtful."""
        sentences = []
        if has_names(X) and self._has_other_names(as_frame(X)):
            sentences.append(
                "The model was fitted on columns without names, so these are matched by position."
            )
        for encoder, cells in self._given(X):
            sentences += encoder.unseen(cells) + encoder.far_values(cells)
        return sentences

    def _blocks(self, encoded: np.ndarray) -> list[tuple[Encoder, np.ndarray]]:
        """Each encoder, with a view of its columns."""
        blocks, start = [], 0
        for encoder in self.encoders.values():
            end = start + len(encoder.names)
            blocks.append((encoder, encoded[:, start:end]))
            start = end
        return blocks

    def _given(self, X: Any) -> list[tuple[Encoder, pd.Series]]:
        """The input columns that the rows have, each with its encoder."""
        frame = self.named(X)
        return [(each, frame[name]) for name, each in self.encoders.items() if name in frame]

    def _has_other_names(self, frame: pd.DataFrame) -> bool:
        """Whether it was fitted on an array, and this frame could be one with names added."""
        return (
            not self.has_names
            and frame.shape[1] == len(self.encoders)
            and not self._is_unnamed(frame)
            and not frame.columns.isin([*self.columns, *self.names]).any()
        )

    def _is_unnamed(self, frame: pd.DataFrame) -> bool:
        """Whether the frame has only the names that pandas or polars makes up for an array."""
        names = list(frame.columns)
        made_up = any(
            names == [f"{prefix}{i}" for i in range(len(names))] for prefix in ("", "column_")
        )
        return made_up and bool(names) and self.encoders.keys().isdisjoint(names)
