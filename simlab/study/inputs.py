"""Everything that decides a result, as one value that never changes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.datasets.labels import class_codes, find_classes, split_labels
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.splits import Split, split_rows
from simlab.datasets.table import Table
from simlab.experiments.cross_validation import plan_folds
from simlab.model import Model
from simlab.phrases import name_all
from simlab.references import Recipe
from simlab.study.references import ReferenceSet
from simlab.study.settings import Setup, Training

MAX_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table with its split and scaling."""

    table: Table
    setup: Setup
    split: Split

    @classmethod
    def of(
        cls, table: Table, setup: Setup, pinned: list[int], split: Split | None = None
    ) -> "Prepared":
        """Split a table, keeping the pinned rows for training, unless the split is given."""
        find_classes(split_labels(table.labels)[1])
        split = split or split_rows(
            table.labels, setup.validation, setup.test, pinned=pinned, random_state=setup.seed
        )
        prepared = cls(table, setup, split)
        _ = prepared.preprocessor  # so that a table that cannot be used is refused now
        return prepared

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor.fit(self.table.features.iloc[self.split.train], self.setup.scaling)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's place among the classes, or −1."""
        return class_codes(self.table.labels, self.table.classes)

    def changes_since(self, earlier: "Prepared") -> list[str]:
        """What differs from an earlier table, scaling and split, in words."""
        if self.table.fingerprint != earlier.table.fingerprint:
            return ["the data"]
        differences = {
            "the scaling": self.setup.scaling != earlier.setup.scaling,
            "the split": self.setup.seed != earlier.setup.seed
            or not np.array_equal(self.split.train, earlier.split.train)
            or not np.array_equal(self.split.test, earlier.split.test),
        }
        return [what for what, differs in differences.items() if differs]

    def generate(self, recipe: Recipe) -> ReferenceSet:
        """A reference set from the training rows."""
        train, seed = self.split.train, self.setup.seed
        size = 2 * len(self.table.classes) * len(self.preprocessor.names)
        if recipe.method == "gaussian" and size > MAX_POINTS:
            raise ValueError(
                f"The Gaussian set would have {size:,} points, more than {MAX_POINTS:,}. Use "
                "k-means prototypes or medoids for a table with so many features and classes."
            )
        X, y = (
            self.preprocessor.transform(self.table.features.iloc[train]),
            self.table.labels.iloc[train],
        )
        if recipe.picks_rows:
            rows = frozenset(train[recipe.rows(X, y, seed)].tolist())
            return ReferenceSet(rows, recipe=recipe, generated=rows)
        points, labels = recipe.points(X, y, seed)
        return ReferenceSet.of_points(self.preprocessor.unscale(points), labels.tolist(), recipe)

    def carry_over(self, old: ReferenceSet) -> ReferenceSet:
        """A set from another split or reading, made valid here.

        Chosen rows stay. What was generated is generated again, since it came from rows that may
        now be test rows.
        """
        rows = [row for row in old.chosen_rows if self.codes[row] >= 0]
        if old.recipe and (old.intact or not old.recipe.picks_rows):
            return self.generate(old.recipe).without(old.generated - set(old.ids)).with_rows(rows)
        features = self.preprocessor
        usable = set(old.point_labels) <= set(self.table.classes) and all(
            old.points.columns.isin(features.names_of(column)).any() for column in features.columns
        )
        return replace(old if usable else ReferenceSet(), rows=frozenset(rows))


@dataclass(frozen=True, eq=False)
class Inputs:
    """The data, reference set and settings of a study at one moment. A run keeps its own."""

    data: Prepared
    references: ReferenceSet
    training: Training

    def reference_counts(self) -> pd.Series:
        """How many reference cases each class has."""
        classes = self.data.table.classes
        codes = [
            *self.data.codes[sorted(self.references.rows)],
            *class_codes(self.references.point_labels, classes),
        ]
        return pd.Series(np.bincount(np.array(codes, dtype=int), minlength=len(classes)), classes)

    def missing_references(self) -> str | None:
        """A sentence that names the classes which a set, once started, still lacks."""
        counts = self.reference_counts()
        if counts.all() or not counts.any():
            return None
        return (
            f"There is no reference case for {name_all(counts.index[counts == 0])}. Every class "
            "needs at least one."
        )

    def obstacle(self) -> str | None:
        """Why training cannot start, if it cannot."""
        return self.missing_references() if self.training.entry.takes_references else None

    @property
    def picked(self) -> np.ndarray:
        """The mask of the rows that go to the learner as references."""
        rows = (
            self.references.chosen_rows if self.training.folds > 1 else sorted(self.references.rows)
        )
        mask = np.zeros(len(self.data.table), dtype=bool)
        mask[rows] = self.training.entry.takes_references
        return mask

    @property
    def optimistic(self) -> bool:
        """Whether a cross-validation uses references that were chosen with other folds in view."""
        references = self.references
        fixed = references.chosen_rows or (len(references) and not references.intact)
        return self.training.folds > 1 and self.training.entry.takes_references and bool(fixed)

    def model(self) -> Model:
        """The unfitted model. In k folds, a generated set is generated again in each."""
        training, references = self.training, self.references
        params = {
            **training.options,
            "device": training.device,
            "random_state": self.data.setup.seed,
        }
        if training.entry.takes_references:
            if (recipe := references.recipe) and references.intact and training.folds > 1:
                params |= {
                    "reference": recipe.method,
                    "alpha": recipe.alpha,
                    "per_class": recipe.per_class,
                }
            elif len(references.points):
                params["reference"] = references.points, references.point_labels.tolist()
        return Model(training.entry.estimator(**params), scaling=self.data.setup.scaling)

    def splits(self) -> list[Split]:
        if self.training.folds == 1:
            return [self.data.split]
        labels, seed = self.data.table.labels, self.data.setup.seed
        return plan_folds(self.model().learner, labels, self.training.folds, self.picked, seed)

    def changes_since(self, earlier: "Inputs") -> list[str]:
        """What differs from earlier inputs, in words."""
        changes = self.data.changes_since(earlier.data)
        if self.data.table.fingerprint != earlier.data.table.fingerprint:
            return changes  # another table's picks and settings cannot be compared
        if earlier.training.entry.takes_references and not self.references.same_as(
            earlier.references
        ):
            changes.append("the reference set")
        if self.training != earlier.training:
            changes.append("the training settings")
        return changes
