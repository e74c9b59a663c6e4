"""What every explanation has: the prediction, the case, and the cases that are most like it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simlab.datasets.labels import class_codes
from simlab.model.real_cases import spoken
from simlab.model.unusual import Unusual
from simlab.phrases import count, listing, name_all, percent

__all__ = [
    "NO_COLUMNS",
    "Explanation",
    "SplitExplanation",
    "beside_values",
    "listed",
    "notable_columns",
    "percent",
]

NOTABLE = 0.1  # a column is worth a mention from this share of the largest contribution
NO_COLUMNS = (
    "This model's metric mixes the columns, as a network does, so a distance cannot be split "
    "exactly by column. With a matrix or a spline, it can."
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One prediction, beside the cases that are most like it. Printing it gives `sentences`.

    Attributes
    ----------
    winner : the predicted class, grade or number
    values : Series
        The case in the user's units, as text.
    nearest_before, nearest_after : DataFrame
        ``case``, ``class`` and ``distance``, then the user's columns. The distance is Euclidean on
        scaled rows before, and learned after. The index holds positions among the cases searched.
        A regressor's have ``outcome`` in place of ``class``.
    far_columns : tuple of str
        The columns in which the case lies far outside the training range.
    note : str
        A sentence on the cases that were searched, if the model lacks some of its training rows.
    unusual : Unusual or None
        If the case is unlike anything seen: by how much, and in which ``columns``.
    rule : str
        The sentence on the model's decision rule, if it has one.
    overruling : str
        A sentence if that rule chose a class other than the one of largest probability.
    """

    winner: Any
    values: pd.Series
    nearest_before: pd.DataFrame
    nearest_after: pd.DataFrame
    far_columns: tuple[str, ...] = field(default=(), kw_only=True)
    note: str = field(default="", kw_only=True)
    unusual: Unusual | None = field(default=None, kw_only=True)
    rule: str = field(default="", kw_only=True)
    overruling: str = field(default="", kw_only=True)

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        """The gist, in plain text."""
        said = self._ruling() + self._verdict()
        if self.far_columns:
            far = listed(self.values[list(self.far_columns)])
            said.append(f"That is doubtful: the case lies far outside the training range in {far}.")
        if self.unusual:
            said.append(self.unusual.sentence)
        if len(self.nearest_after):
            after, before = self._first(self.nearest_after), self._first(self.nearest_before)
            said.append(f"The most similar case is {after}.")
            if before != after:
                said.append(f"Before the model learned what matters, it was {before}.")
        if self.note:
            said.append(self.note)
        return said

    def _ruling(self) -> list[str]:
        if not self.rule:
            return []
        return [self.overruling or self._predicted, self.rule]

    @property
    def _predicted(self) -> str:
        return f"This case is predicted to be '{self.winner}'."

    def _first(self, nearest: pd.DataFrame) -> str:
        name, label = spoken(nearest["case"].iloc[0]), nearest["class"].iloc[0]
        return f"{name} (no label)" if pd.isna(label) else f"{name} ('{label}')"

    def _verdict(self) -> list[str]:
        said = [] if self.rule else [self._predicted]
        if k := len(self.nearest_after):
            subject = f"'{self.winner}'" if self.rule else "That"
            alike = (self.nearest_after["class"] == self.winner).sum()
            said.append(f"{subject} is the class of {alike} of its {count(k, 'nearest case')}.")
        return said


@dataclass(frozen=True, eq=False, repr=False)
class SplitExplanation(Explanation):
    """An explanation that takes a figure of each class apart, by column if the metric allows."""

    @property
    def ranking(self) -> pd.Index:
        """The classes, best first by that figure. A decision rule may choose a later one."""
        raise NotImplementedError

    @property
    def runner_up(self) -> Any:
        """The best of the classes that were not predicted."""
        return self.ranking[1 if self._place(self.winner) == 0 else 0]

    @property
    def by_column(self) -> bool:
        """Whether `columns` and `gap` exist. A network mixes the columns, so it has neither."""
        return self._contributions is not None

    def columns(self, label: Any) -> pd.DataFrame:
        """Each column's ``value`` and ``contribution`` to a class's figure, largest first."""
        return beside_values(self.values, self._parts(label))

    @property
    def gap(self) -> pd.DataFrame:
        """`columns` for the runner-up's figure minus the winner's. Positive favours the winner."""
        return beside_values(self.values, self._parts(self.runner_up) - self._parts(self.winner))

    @property
    def _contributions(self) -> pd.DataFrame | None:
        raise NotImplementedError

    def _parts(self, label: Any) -> pd.Series:
        label = self.ranking[self._place(label)]
        if self._contributions is None:
            raise ValueError(NO_COLUMNS)
        return self._contributions.loc[:, label]

    def _ruling(self) -> list[str]:
        if self.rule and not self.overruling and self._place(self.winner):
            chosen = f"The decision rule chose '{self.winner}' over '{self.ranking[0]}'."
            return [chosen, self.rule]
        return super()._ruling()

    def _what_counts(self) -> list[str]:
        """Sentences on the columns that part the winner from the runner-up."""
        if not self.by_column:
            return []
        said, gap, first, second = [], self.gap, f"'{self.winner}'", f"'{self.runner_up}'"
        for sign, most, lead in (
            (1, 3, f"What counts most for {first} rather than {second}"),
            (-1, 2, f"What counts for {second} instead"),
        ):
            if len(values := notable_columns(gap, sign, most)):
                said.append(f"{lead}: {listed(values)}.")
        return said

    def _place(self, label: Any) -> int:
        if (place := class_codes([label], self.ranking)[0]) < 0:
            raise ValueError(f"{label!r} is none of the classes, {name_all(self.ranking)}.")
        return int(place)


def beside_values(values: pd.Series, parts: pd.Series) -> pd.DataFrame:
    """Each column's ``value`` and ``contribution``, largest first."""
    frame = pd.DataFrame({"value": values, "contribution": parts})
    return frame.sort_values("contribution", key=abs, ascending=False, kind="stable")


def notable_columns(columns: pd.DataFrame, sign: int, most: int) -> pd.Series:
    """The values of the largest lines of one sign in `beside_values`, if they are notable."""
    parts = columns["contribution"]
    return columns.loc[sign * parts > NOTABLE * parts.abs().max(), "value"].head(most)


def listed(values: pd.Series) -> str:
    """Columns with their values, as a phrase."""
    return listing(f"{column} ({value})" for column, value in values.items())
