"""A table with its corrected labels, split and scaling."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.labels import class_codes
from simlab.datasets.leaks import Leak, find_leaks
from simlab.datasets.outcomes import OUTCOMES, Classes, Outcome, bands
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.scores import number_text
from simlab.datasets.splits import Split, split_rows
from simlab.datasets.table import Table
from simlab.datasets.times import as_times
from simlab.inputs.given_labels import checked_label, corrected, is_label, may_take_numbers
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Setup
from simlab.phrases import count, name_all
from simlab.references import Recipe
from simlab.references.ranges import BANDS

MAX_POINTS = 20_000
NO_OUTCOME = (
    "This table has no outcome to learn from yet. Choose a column to predict, or label rows of at "
    "least two classes."
)


@dataclass(frozen=True, eq=False)
class Prepared:
    """``table`` is ``source`` with the ``corrections``: new labels for some training rows.

    If the setup's group is one of the source's features, it is among the table's ids instead.
    A source with no outcome has only training rows. Its table has one once two of the
    corrections differ: a number if they are ``float``, and otherwise classes.
    """

    table: Table
    setup: Setup
    split: Split
    source: Table
    corrections: dict[int, Any]

    @classmethod
    def of(
        cls,
        source: Table,
        setup: Setup,
        pinned: list[int],
        split: Split | None = None,
        corrections: dict[int, Any] | None = None,
    ) -> "Prepared":
        """Split a table, unless the split is given. Pinned and corrected rows are for training."""
        outcome = _outcome_of(source)
        table, corrections = corrected(source, corrections or {})
        groups, times = _groups(source, setup), _times(source, setup)
        if setup.group is not None:
            table = table.with_id(setup.group)
        if split is None and not source.has_outcome:
            rows = np.arange(len(source))
            split = Split(rows, rows[:0], rows[:0])
        split = split or split_rows(
            table.labels,
            setup.validation,
            setup.test,
            pinned=[*{*pinned, *corrections}],
            random_state=setup.seed,
            outcome=type(outcome),
            groups=groups,
            times=times,
        )
        prepared = cls(table, setup, split, source, corrections)
        if corrections:
            prepared._check_corrections()
        _ = prepared.preprocessor  # so that a table that cannot be used is refused now
        return prepared

    @cached_property
    def digest(self) -> str:
        """It changes with the table, its labels, its split and its scaling."""
        about = repr((self.source.fingerprint, self.setup, sorted(self.corrections.items())))
        sides = self.split.train.tobytes(), self.split.validation.tobytes()
        return hashlib.sha256(b"|".join([about.encode(), *sides])).hexdigest()

    @cached_property
    def preprocessor(self) -> Preprocessor:
        named = self.table.features.set_axis(self.table.case_names)
        return Preprocessor.fit(named.iloc[self.split.train], self.setup.scaling)

    @cached_property
    def outcome(self) -> Outcome:
        """For a table with no outcome, it is the classes so far: one or none."""
        return _outcome_of(self.table)

    @cached_property
    def given_rows(self) -> list[int]:
        """The rows that the source leaves unlabelled, and that have been given a label."""
        unlabelled = self.source.labels.isna().to_numpy()
        return sorted(row for row in self.corrections if unlabelled[row])

    @property
    def kind_is_open(self) -> bool:
        """Whether the first label may yet be a class or a number."""
        return may_take_numbers(self.source) and not self.corrections

    @property
    def takes_numbers(self) -> bool:
        """Whether the labels are numbers, of which there may be too few yet to make an outcome."""
        if self.table.has_outcome:
            return self.table.outcome == "number"
        return any(isinstance(label, float) for label in self.corrections.values())

    @cached_property
    def targets(self) -> np.ndarray:
        """Each row's place among the classes, rank or number, as the `outcome` encodes it."""
        return self.outcome.encode(self.table.labels)

    @cached_property
    def known(self) -> np.ndarray:
        """The mask of the rows that have an outcome."""
        return self.outcome.is_known(self.targets)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's place among the `code_names`, or −1."""
        return self.codes_of(self.table.labels)

    def codes_of(self, labels: Any) -> np.ndarray:
        """The places of some outcomes among the classes or, for numbers, among the bands."""
        if self.table.outcome != "number":
            return class_codes(labels, self.table.classes)
        numbers = np.asarray(pd.Series(labels, dtype=float))
        places = np.searchsorted(self._bands["min"].iloc[1:], numbers, side="right")
        return np.where(np.isnan(numbers), -1, places)

    @cached_property
    def code_names(self) -> list[Any]:
        """The classes or, for a number, the bands of its range, such as "1,200 to 3,400"."""
        if self.table.outcome != "number":
            return self.table.classes
        for digits in range(3, 18):  # as few as tell the bands apart
            ends = self._bands.map(number_text, digits=digits).to_numpy()
            names = [" to ".join(dict.fromkeys(pair)) for pair in ends]
            if len(set(names)) == len(names):
                break
        return names

    @cached_property
    def _bands(self) -> pd.DataFrame:
        """The least and the greatest number in each band of the training rows."""
        numbers = pd.Series(self.targets[self.split.train]).dropna()
        return numbers.groupby(bands(numbers.to_numpy(), BANDS)).agg(["min", "max"])

    @cached_property
    def groups(self) -> pd.Series | None:
        """Each row's group, or None if the split is not by group."""
        return _groups(self.source, self.setup)

    @cached_property
    def times(self) -> np.ndarray | None:
        """Each row's time, or None if the split is not by time."""
        return _times(self.source, self.setup)

    @cached_property
    def leaks(self) -> list[Leak]:
        """What the held-out rows share with the training rows, which would flatter a score."""
        return self._find_leaks([self.split])

    @property
    def split_notices(self) -> list[str]:
        """A sentence on each of the `leaks`."""
        return [leak.sentence for leak in self.leaks]

    def notices_on(self, splits: list[Split]) -> list[str]:
        """`split_notices` for any splits of this table, such as a run's folds."""
        if splits == [self.split]:
            return self.split_notices
        notices = [leak.sentence for leak in self._find_leaks(splits)]
        tested = np.unique(np.concatenate([split.test for split in splits]))
        if given := int(np.isin(tested, self.given_rows).sum()):
            notices.append(
                f"Of the {count(len(tested), 'row')} tested, {given:,} had no label in the file. "
                "Rows that were proposed or chosen for labelling are not a random sample, so the "
                "score on the rest of the table may be higher or lower."
            )
        return notices

    def _find_leaks(self, splits: list[Split]) -> list[Leak]:
        table, time = self.table, self.setup.time
        return find_leaks(
            table.features,
            table.ids,
            splits,
            labels=table.labels,
            groups=self.groups,
            times=None if time is None else table.column(time),
            ignored=table.ignored,
        )

    def checked_label(self, label: Any) -> Any:
        """A class, a grade or a number as the table holds it. It raises if it is none of these."""
        return checked_label(self.table, label)

    def changes_since(self, earlier: "Prepared") -> list[str]:
        """What differs from an earlier table, scaling and split, in words."""
        if self.source.fingerprint != earlier.source.fingerprint:
            return ["the data"]
        differences = {
            "the labels": self.corrections != earlier.corrections,
            "the scaling": self.setup.scaling != earlier.setup.scaling,
            "the split": self.setup.seed != earlier.setup.seed
            or (self.setup.group, self.setup.time) != (earlier.setup.group, earlier.setup.time)
            or not np.array_equal(self.split.train, earlier.split.train)
            or not np.array_equal(self.split.test, earlier.split.test),
        }
        return [what for what, differs in differences.items() if differs]

    @property
    def usual_method(self) -> str:
        """How a set is generated unless another method is named."""
        return "gaussian" if self.table.outcome in ("class", "none") else "medoids"

    def generate(self, recipe: Recipe) -> ReferenceSet:
        """A reference set from the training rows: for each class, or along the outcome's range."""
        if not self.table.has_outcome:
            raise ValueError(NO_OUTCOME)
        if self.table.outcome != "class":
            return self._generate_along_range(recipe)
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

    def _generate_along_range(self, recipe: Recipe) -> ReferenceSet:
        train, seed = self.split.train, self.setup.seed
        X = self.preprocessor.transform(self.table.features.iloc[train])
        targets = np.where(self.known, self.targets, np.nan)[train]
        if recipe.picks_rows:
            rows = frozenset(train[recipe.range_rows(X, targets, seed)].tolist())
            return ReferenceSet(rows, recipe=recipe, generated=rows)
        points, means = recipe.range_points(X, targets, seed)
        outcome: Any = self.outcome
        labels = outcome.nearest(means).tolist()
        return ReferenceSet.of_points(self.preprocessor.unscale(points), labels, recipe)

    def carry_over(self, old: ReferenceSet, unlabelled: bool = False) -> ReferenceSet:
        """A set from another split or reading, made valid here.

        Chosen rows stay, ``unlabelled`` ones only on request. What was generated is generated
        again, since it came from rows that may now be test rows.
        """
        rows = [row for row in old.chosen_rows if unlabelled or self.known[row]]
        own = [point for point in old.own_points if is_label(self.table, old.point_labels[point])]
        if not self.table.has_outcome:
            new = ReferenceSet().with_rows(rows)
        elif old.recipe and old.recipe.method == "gaussian" and self.table.outcome != "class":
            new = self.generate(Recipe(self.usual_method)).with_rows(rows)
        elif old.recipe and (old.intact or not old.recipe.picks_rows):
            new = self.generate(old.recipe)
            if not old.intact:
                new = new.without(old.generated - set(old.ids))
            new = new.with_rows(rows)
        else:
            empty = ReferenceSet()
            new = replace(
                old, rows=frozenset(rows), points=empty.points, point_labels=empty.point_labels
            )
        labels = old.point_labels.loc[own]
        return new.with_points(self._completed(old.points.loc[own], labels), labels)

    def _completed(self, points: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
        """Ideal cases under this table's encoded names. A new feature takes the class's mean."""
        if not len(points):
            return points
        features, points, class_mean = self.preprocessor, points.copy(), cache(self.class_mean)
        for column in features.columns:
            names = features.names_of(column)
            lacking = points.reindex(columns=list({column, *names})).isna().all(axis=1)
            for label in labels[lacking].unique():
                for name in names:
                    points.loc[lacking & (labels == label), name] = class_mean(label)[name][0]
        encoded = features.encoded(points).set_axis(points.index)
        unused = points.columns.difference([*features.names, *features.columns], sort=False)
        return encoded.join(points[unused])

    def far_ideal_cases(self, references: ReferenceSet) -> list[str]:
        """A sentence for each column in which an ideal case lies far outside the training range."""
        if not references.own_points:
            return []
        own = references.points.index.isin(references.own_points)
        named = references.points.set_axis([f"point {n + 1}" for n in range(len(own))])
        return self.preprocessor.far_values(named[own])

    def class_mean(self, label: Any) -> pd.DataFrame:
        """The mean of a class's training rows, as one encoded point in the user's units.

        For a number, those are the rows of its band. The nearest grade stands in for an unused one.
        """
        train = self.split.train[self.known[self.split.train]]
        gaps = np.abs(self.codes[train] - self.codes_of([self.checked_label(label)])[0])
        members = train[gaps == gaps.min()]
        if self.table.outcome == "class" and gaps.min():  # all its rows are held out
            members = train
        return self.preprocessor.encoded(self.table.features.iloc[members]).mean().to_frame().T

    def _check_corrections(self) -> None:
        train = self.split.train
        if strangers := sorted(set(self.corrections) - set(train.tolist())):
            raise ValueError(
                f"Only training rows can be relabelled, not those at {name_all(strangers)}."
            )
        if not self.source.has_outcome:  # no row is held out, so no class can be left untrained
            return
        before, left = (set(each.labels.iloc[train].dropna()) for each in (self.source, self.table))
        if lost := [name for name in self.source.classes if name in before - left]:
            raise ValueError(f"That would leave {name_all(lost)} with no training row.")
        if len(left) < 2:
            raise ValueError("That would give every training row the same outcome.")


def _outcome_of(table: Table) -> Outcome:
    if not table.has_outcome:
        return Classes(np.array(table.classes, dtype=object))
    return OUTCOMES[table.outcome].of(table.labels)


def _groups(table: Table, setup: Setup) -> pd.Series | None:
    return None if setup.group is None else table.column(setup.group)


def _times(table: Table, setup: Setup) -> np.ndarray | None:
    return None if setup.time is None else as_times(table.column(setup.time))
