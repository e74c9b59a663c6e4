"""A study's reference set: picked rows and generated points, and how they came about."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from simlab.phrases import count
from simlab.references import METHODS, Recipe

FIRST_OWN_ID = -1_000_001  # far from the ids of any generated set, which may be made again


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    """A set never changes; an edit makes a new one, which is all that undo needs.

    Attributes
    ----------
    rows : frozenset of int
        Positions in the table.
    points : DataFrame
        Points that are not rows, under the encoded names and in the user's units. They are indexed
        −1, −2, …, so one integer id names either a row or a point. An ideal case keeps its values
        in columns that are not features at present, in case they become features again.
    point_labels : Series
    recipe : Recipe or None
        The method that the set started from.
    generated : frozenset of int
        The ids that the recipe gave.
    """

    rows: frozenset[int] = frozenset()
    points: pd.DataFrame = field(default_factory=pd.DataFrame)
    point_labels: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    recipe: Recipe | None = None
    generated: frozenset[int] = frozenset()

    @classmethod
    def of_points(
        cls, points: pd.DataFrame, labels: Any, recipe: Recipe | None = None
    ) -> "ReferenceSet":
        ids = -1 - np.arange(len(points))
        return cls(
            points=points.set_axis(ids),
            point_labels=pd.Series(list(labels), ids, dtype=object),
            recipe=recipe,
            generated=frozenset(ids.tolist() if recipe else ()),
        )

    def __len__(self) -> int:
        return len(self.rows) + len(self.points)

    @property
    def ids(self) -> list[int]:
        """The rows in order, then the points."""
        return [*sorted(self.rows), *self.points.index.tolist()]

    @property
    def intact(self) -> bool:
        """Whether it has all that the recipe gave and no other point, so folds can remake it."""
        return self.recipe is not None and self.generated <= set(self.ids) and not self.own_points

    @property
    def own_points(self) -> list[int]:
        """The ids of the points that were typed, placed, moved or imported."""
        return [point for point in self.points.index.tolist() if point not in self.generated]

    @property
    def chosen_rows(self) -> list[int]:
        """The rows that are the user's own choice, which every split must keep for training."""
        return sorted(self.rows - self.generated if self.intact else self.rows)

    @property
    def title(self) -> str:
        """A few words on what the set is."""
        if not len(self):
            return "automatic reference set"
        picks = len(self.chosen_rows)
        picked = count(picks, "picked row")
        if self.recipe is None:
            given = count(len(self.points), "ideal case")
            if not len(self.points):
                return picked
            return f"{picked} + {given}" if picks else given
        method = METHODS[self.recipe.method]
        if not self.intact:
            return f"{method}, edited ({len(self)})"
        generated = f"{method} ({len(self.generated)})"
        return f"{generated} + {picked}" if picks else generated

    def same_as(self, other: "ReferenceSet") -> bool:
        """Whether both hold the same cases."""
        if self.ids != other.ids:
            return False
        return self.points.empty or (
            self.points.equals(other.points) and self.point_labels.equals(other.point_labels)
        )

    def with_rows(self, rows: Iterable[int]) -> "ReferenceSet":
        return replace(self, rows=self.rows | {int(row) for row in rows})

    def with_point(
        self, case: pd.DataFrame, label: Any, point: int | None = None
    ) -> "ReferenceSet":
        """With one more encoded point, or with it in the place of the own point of that id."""
        point = min([FIRST_OWN_ID + 1, *self.points.index]) - 1 if point is None else point
        ids = list(dict.fromkeys([*self.points.index, point]))
        columns = case.columns.union(self.points.columns, sort=False)
        points = self.points.reindex(columns=columns, fill_value=0.0).reindex(ids).astype(float)
        labels = self.point_labels.reindex(ids).astype(object)
        points.loc[point, case.columns], labels.loc[point] = case.iloc[0], label
        return replace(self, points=points, point_labels=labels)

    def with_points(self, points: pd.DataFrame, labels: pd.Series) -> "ReferenceSet":
        """With more encoded points, under their own ids unless some of those are taken."""
        if not len(points):
            return self
        if not len(self.points):
            return replace(self, points=points, point_labels=labels)
        if points.index.isin([*self.points.index, *self.generated]).any():
            ids = min([FIRST_OWN_ID + 1, *self.points.index]) - 1 - np.arange(len(points))
            points, labels = points.set_axis(ids), labels.set_axis(ids)
        return replace(
            self,
            points=pd.concat([self.points, points]),
            point_labels=pd.concat([self.point_labels, labels]),
        )

    def joined(self, other: "ReferenceSet") -> "ReferenceSet":
        """The chosen rows and ideal cases of both, with this set's recipe unless it is empty."""
        main, rest = (other, self) if other.recipe and not len(self) else (self, other)
        own = rest.own_points
        return main.with_rows(rest.chosen_rows).with_points(
            rest.points.loc[own], rest.point_labels.loc[own]
        )

    def as_picked(self) -> "ReferenceSet":
        """The same cases, as if the user had chosen every one."""
        return replace(self, recipe=None, generated=frozenset())

    def moved(self, places: dict[int, int]) -> "ReferenceSet":
        """With its rows at new positions. A row that has none is left out."""
        return replace(
            self,
            rows=frozenset(places[row] for row in self.rows if row in places),
            generated=frozenset(places.get(i, i) for i in self.generated if i < 0 or i in places),
        )

    def without(self, ids: Iterable[int]) -> "ReferenceSet":
        gone = set(ids)
        kept = ~self.points.index.isin(gone)
        rest = replace(
            self,
            rows=self.rows - gone,
            points=self.points.loc[kept],
            point_labels=self.point_labels.loc[kept],
        )
        return rest if rest.generated & set(rest.ids) else rest.as_picked()
