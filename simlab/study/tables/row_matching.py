"""Finding rows again in another version of their table, such as a corrected file.

An id alone is never enough, since it may be a row number that an inserted row has shifted. Rows
whose values are all equal are paired first; ids, labels and neighbours tell copies apart. A row
that is left over was edited or deleted. It is paired with a left-over new row if each is the
other's only best match, and either the ids and half of the values agree, or most of the values
agree and that would rarely happen by chance.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.table import Table
from simlab.inputs.given_labels import named_class, takes_new_classes
from simlab.study.tables.columns import (
    SAMPLE_ROWS,
    PairedCells,
    all_columns,
    class_name,
    compare,
    match_columns,
    share_most_columns,
)

NONE = -1
LEAST_OVERLAP = 0.5  # a column with less was converted or computed again, and tells nothing
LEAST_SHARED_ROWS = 0.25  # of the shorter table's, for two tables to count as versions of one
STEADY_IDS = 0.9  # the share of rows that must keep their id, for the ids not to be a numbering
SAMPLED_ROWS = 40
MOST_DRIFT = 0.05  # by which a numeric outcome's values may typically change, in the same units
MOST_CHANCE = 0.05  # the expected number of left-over rows that would agree as well by chance


class Match:
    """Which columns, rows and classes of an old table are those of a new one.

    ``same_rows`` says that the rows are known to be the same, as in two readings of one file.
    """

    def __init__(self, old: Table, new: Table, same_rows: bool = False) -> None:
        self.old, self.new = old, new
        self.columns = match_columns(old, new)
        self.same_class_column = self.columns.get(class_name(old)) == class_name(new)
        if old.labels.isna().all():  # labels given in the app suit any outcome column that is new
            self.same_class_column |= class_name(new) not in self.columns.values()
        self._same_rows = same_rows
        self._values: list[PairedCells] = []
        self._ids: list[PairedCells] = []
        self._has_row_numbers = False
        self._labels: list[PairedCells] = []
        # The new position of each old row that has not changed.
        self._unchanged = np.full(len(old), NONE)
        if same_rows:
            self._unchanged = np.arange(len(old))
        elif share_most_columns(old, new, self.columns):
            self._compare_columns()
            self._pair_unchanged()

    @cached_property
    def is_same_table(self) -> bool:
        """Whether the two have enough rows in common to be versions of one table."""
        if not self._values:
            return self._same_rows
        needed = LEAST_SHARED_ROWS * min(len(self.old), len(self.new))
        unchanged = (self._unchanged != NONE).sum()
        if unchanged >= needed:
            return True
        left_over = self._left_over[0]
        sample = left_over[:: len(left_over) // SAMPLED_ROWS + 1]
        return bool(unchanged + len(self.rows(sample)) * len(left_over) / len(sample) >= needed)

    def rows(self, wanted: Iterable[int]) -> dict[int, int]:
        """The new position of each of these rows that can be told for certain."""
        places = {}
        for row in wanted:
            place = self._unchanged[row]
            if place == NONE and self._values:
                place = self._edited(row)
            if place != NONE:
                places[int(row)] = int(place)
        return places

    def label(self, old: Any) -> Any:
        """What a class, a grade or a number is in the new table, or None if it is nothing there."""
        if self.new.outcome != "number":
            return self.classes[old] if old in self.classes else self._given_label(old)
        number = pd.to_numeric(old, errors="coerce")
        return float(number) if self._same_numbers and np.isfinite(number) else None

    def _given_label(self, label: Any) -> Any:
        """What a label that only the user has given, and no file, is in the new table."""
        old, new = self.old, self.new
        if not self.same_class_column or not takes_new_classes(old) or label in old.classes:
            return None
        if not new.classes:
            return label
        try:
            label = named_class(label, new.classes)
        except ValueError:
            return None
        return label if label in new.classes or takes_new_classes(new) else None

    @cached_property
    def _same_numbers(self) -> bool:
        """Whether the outcome is the same column, and has not been converted to other units."""
        rows = np.flatnonzero(self._unchanged != NONE)
        if not self.same_class_column or self._same_rows or not self.old.has_outcome:
            return self.same_class_column
        before = pd.to_numeric(self.old.labels.iloc[rows].astype(object), errors="coerce")
        ratios = self.new.labels.iloc[self._unchanged[rows]].to_numpy() / before.replace(0, np.nan)
        return not abs(ratios.astype(float).median() - 1) > MOST_DRIFT

    @cached_property
    def classes(self) -> dict[Any, Any]:
        """The new name of each class that is still there, or whose rows all got another name."""
        if not self.same_class_column:
            return {}
        present = {str(name): name for name in self.new.classes}
        if self.old.outcome == "number":
            numbers = pd.to_numeric(pd.Series(list(present), dtype=object), errors="coerce")
            return {
                n: name for n, name in zip(numbers, present.values(), strict=True) if pd.notna(n)
            }
        names = {name: present[str(name)] for name in self.old.classes if str(name) in present}
        if not present:
            return names
        rows = np.flatnonzero(self._unchanged != NONE)
        before = self.old.labels.iloc[rows].to_numpy(dtype=object)
        after = self.new.labels.iloc[self._unchanged[rows]]
        for name in self.old.classes:
            if name not in names:
                shares = after[pd.Series(before).isin([name]).to_numpy()].value_counts(True)
                if len(shares) and shares.iloc[0] > 0.9:
                    names[name] = present[str(shares.index[0])]
        return names

    def _compare_columns(self) -> None:
        old, new = self.old, self.new
        before, after = all_columns(old), all_columns(new)
        changed = 0
        for name, new_name in self.columns.items():
            if name not in before or new_name not in after:
                continue
            cells = compare(before[name], after[new_name])
            numbered = _is_row_number(before[name]) and _is_row_number(after[new_name])
            if name in old.ids or new_name in new.ids or numbered:
                self._ids.append(cells)
                self._has_row_numbers |= numbered
            elif name == class_name(old) or new_name == class_name(new):
                self._labels.append(cells)
            elif cells.overlap >= LEAST_OVERLAP:
                self._values.append(cells)
            else:
                changed += 1
        if changed > len(self._values):
            self._values = []

    def _pair_unchanged(self) -> None:
        if not self._values:
            return
        values = _combined(self._values)
        if self._ids:
            self._pair_equal([values, *self._ids, *self._labels])
            paired = (self._unchanged != NONE).sum() / min(len(self.old), len(self.new))
            if self._naming_ids and not self._has_row_numbers and paired > STEADY_IDS:
                # The ids stay with their cases, so equal values under another id prove nothing.
                self._pair_equal([values, *self._ids])
                return
        neighbours = [PairedCells(*(np.roll(keys, step) for keys in values)) for step in (1, -1)]
        for also in (neighbours, self._labels, self._ids, []):
            self._pair_equal([values, *also])

    def _pair_equal(self, columns: list[PairedCells]) -> None:
        """Pair the unpaired rows that are equal in these columns. Copies go in their order."""
        keys = _combined(columns)
        old_rows, new_rows = self._unpaired()
        found = _numbered(keys.new[new_rows]).get_indexer(_numbered(keys.old[old_rows]))
        self._unchanged[old_rows[found >= 0]] = new_rows[found[found >= 0]]

    def _unpaired(self) -> tuple[np.ndarray, np.ndarray]:
        free = np.ones(len(self.new), dtype=bool)
        free[self._unchanged[self._unchanged != NONE]] = False
        return np.flatnonzero(self._unchanged == NONE), np.flatnonzero(free)

    @cached_property
    def _left_over(self) -> tuple[np.ndarray, np.ndarray]:
        return self._unpaired()

    def _edited(self, row: int) -> int:
        old_rows, new_rows = self._left_over
        place = _only_best(new_rows, self._agreement(row, new_rows))
        if place == NONE or _only_best(old_rows, self._agreement(old_rows, place)) != row:
            return NONE
        agreeing = [cells for cells in self._values if cells.old[row] == cells.new[place]]
        if self._same_id(row, place) and 2 * len(agreeing) >= len(self._values):
            return place
        if 2 * len(agreeing) <= len(self._values):
            return NONE
        chance = np.prod([(cells.old == cells.old[row]).mean() for cells in agreeing])
        return place if chance * max(len(old_rows), len(new_rows)) <= MOST_CHANCE else NONE

    def _agreement(self, old_rows: Any, new_rows: Any) -> np.ndarray:
        """How many values agree. An equal id counts for half of one, to break a tie."""
        total = 0.5 * self._same_id(old_rows, new_rows)
        for cells in self._values:
            total = total + (cells.old[old_rows] == cells.new[new_rows])
        return total

    def _same_id(self, old_rows: Any, new_rows: Any) -> Any:
        """Whether an id is equal. One that many rows share, such as a batch, does not count."""
        same = np.zeros(np.broadcast(old_rows, new_rows).shape, dtype=bool)
        for cells in self._naming_ids:
            same |= cells.old[old_rows] == cells.new[new_rows]
        return same

    @cached_property
    def _naming_ids(self) -> list[PairedCells]:
        return [cells for cells in self._ids if len(np.unique(cells.old)) > 0.9 * len(cells.old)]


def _is_row_number(column: pd.Series) -> bool:
    """Whether a column counts up by one, whatever role it was given."""
    numbers = pd.to_numeric(column.iloc[:SAMPLE_ROWS].astype(object), errors="coerce")
    return len(numbers) > 2 and bool((np.diff(numbers.to_numpy(dtype=float)) == 1).all())


def _combined(columns: list[PairedCells]) -> PairedCells:
    """One number for each distinct row of these columns."""
    size = len(columns[0].old)
    keys = np.concatenate(columns[0])
    for cells in columns[1:]:
        codes = np.concatenate(cells)
        keys = pd.factorize(keys * (codes.max() + 1) + codes)[0]
    return PairedCells(keys[:size], keys[size:])


def _numbered(keys: np.ndarray) -> pd.MultiIndex:
    """Each key with the count of its earlier copies, which makes it unique."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _only_best(rows: np.ndarray, scores: np.ndarray) -> int:
    if not len(rows) or (scores == scores.max()).sum() > 1:
        return NONE
    return int(rows[scores.argmax()])
