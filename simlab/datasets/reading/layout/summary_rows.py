"""Rows of minima, means or totals under a table, recognised by their numbers."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.cell_bytes import all_bytes, are_digits
from simlab.datasets.reading.layout.header import EMPTY, NUMBER, TEXT, Profile, kinds
from simlab.datasets.reading.layout.statistics import statistics_of
from simlab.datasets.reading.raw import RawRows, flags, matches
from simlab.datasets.reading.words import blank_out

_MAX_ROWS = 12
_MIN_DATA_ROWS = 4
# Longer tables are searched only if their last row stands out, since a search parses columns.
_ALWAYS_SEARCHED = 20_000


def summary_rows(body: RawRows, profile: Profile) -> tuple[int, list[str]]:
    """How many of the last rows summarise the others, and the statistics that they hold."""
    if not profile.numeric.any():
        return 0, []
    tail = _Tail(body, profile)
    for start in range(tail.first, len(body)):
        under_gap = tail.follows_gap(start)
        found = []
        for row in range(start, len(body)):
            found.append(tail.statistic(row, start, under_gap))
            if not found[-1] and not under_gap:
                break
        # Below an empty row, statistics that are not known here may stand among the others.
        known = [name for name in found if name]
        if all(found) or (under_gap and len(known) * 2 >= len(found)):
            return len(body) - start, list(dict.fromkeys(known))
    return 0, []


def rows_set_apart(body: RawRows, profile: Profile) -> int:
    """How many rows follow the last empty one, if they are few and have no class or id."""
    for start in range(len(body) - 1, max(_MIN_DATA_ROWS, len(body) - _MAX_ROWS) - 1, -1):
        if body.lines[start] > body.lines[start - 1] + 1:
            last = (body.rows(slice(row, row + 1)) for row in range(start, len(body)))
            if any((kinds(row, profile.core) == TEXT).any() for row in last):
                return 0
            bare = (body.filled[start:] < len(profile.core)).all()
            return len(body) - start if bare and not _is_double_spaced(body) else 0
    return 0


def _is_double_spaced(body: RawRows) -> bool:
    return bool(np.median(np.diff(body.lines[-100:])) > 1)


class _Tail:
    """The last rows of a table, from `first` on, of which none has a class or an id."""

    def __init__(self, body: RawRows, profile: Profile) -> None:
        self.body, self.profile = body, profile
        self.numbers = cache(lambda position: _parse(body.column(position)))
        self._kinds = cache(lambda row: kinds(body.rows(slice(row, row + 1)), profile.core)[0])
        self.first = len(body)
        earliest = max(_MIN_DATA_ROWS, len(body) - _MAX_ROWS)
        self.data = body.rows(slice(max(0, earliest - 500), earliest))
        while self.first > earliest and self._may_summarise(self.first - 1):
            self.first -= 1

    def follows_gap(self, row: int) -> bool:
        lines = self.body.lines
        return bool(lines[row] > lines[row - 1] + 1) and not _is_double_spaced(self.body)

    def statistic(self, row: int, end: int, under_gap: bool) -> str | None:
        """The statistic of the rows before `end` that all of a row's numbers equal, if any."""
        kind = self._kinds(row)
        positions = self.profile.core[self.profile.numeric & (kind == NUMBER)].tolist()
        # For each statistic, roughly the chance that an ordinary row would equal it.
        chances: dict[str, float] = {}
        for position in positions:
            values = self.numbers(position)[:end]
            values, own = values[np.isfinite(values)], self.numbers(position)[row]
            if len(values) < 2:
                return None
            margin = _rounding(self.body.cell(row, position)) + 1e-9 * abs(own)
            share = (np.count_nonzero(np.abs(values - own) <= margin) + 1) / (len(values) + 1)
            statistics = statistics_of(values)
            if position == positions[0]:
                chances = dict.fromkeys(statistics, 1.0)
            chances = {
                name: chance * share
                for name, chance in chances.items()
                if abs(statistics[name] - float(own)) <= margin
            }
            if not chances:
                return None
        if not positions:
            return None
        name = next(iter(chances))
        if under_gap and self._stands_out(row):
            return name
        if self._repeats(positions, row, end):
            return None  # Any sample may hold a second row of the least or the greatest values.
        if not self._stands_out(row):
            return name if chances[name] < 1e-4 else None
        if len(positions) == 1:
            return name if name == "sum" and chances[name] < 0.2 else None
        return name if chances[name] < 0.05 else None

    def _may_summarise(self, row: int) -> bool:
        """False for a row with a word that its column has above, such as a class."""
        for position in self.profile.core[self._kinds(row) == TEXT]:
            above = self.body.rows(slice(max(0, row - 5000), row)).column(position)
            same = flags(pc.equal(above, self.body.cell(row, position)))
            if same.any() and not same.all():  # A word copied down every row tells nothing.
                return False
        return len(self.body) <= _ALWAYS_SEARCHED or self._stands_out(row)

    def _stands_out(self, row: int) -> bool:
        """Whether a row leaves a full column empty, or has a caption among numbers or classes."""
        kind, core = self._kinds(row), self.profile.core
        if (kind[self.profile.numeric] == TEXT).any():
            return True
        for position in core[kind == TEXT]:
            if 1 < len(self.data.column(position).unique()) <= len(self.data) / 2:
                return True
        gaps = core[kind == EMPTY]
        return bool(len(gaps) and ((kinds(self.data, gaps) == EMPTY).mean(axis=0) < 0.1).any())

    def _repeats(self, positions: list[int], row: int, end: int) -> bool:
        same = [self.numbers(at)[:end] == self.numbers(at)[row] for at in positions]
        return bool(np.all(same, axis=0).any())


def _plain(cells: pa.Array) -> pa.Array:
    """Numbers with a decimal point, and without signs of currency or marks between thousands."""
    cells = pc.replace_substring_regex(cells, r"[$€£%'’\pZ]", "")
    # Of two different marks, the first parts thousands.
    cells = pc.replace_substring_regex(cells, r",(\d{3}\.)|\.(\d{3},)", r"\1\2")
    return pc.replace_substring(cells, ",", ".")


def _parse(cells: pa.Array) -> np.ndarray:
    data = all_bytes(cells)
    if (are_digits(data) | (data == ord(".")) | (data == ord("-"))).all():
        with suppress(pa.ArrowInvalid):
            return blank_out(cells, [""]).cast(pa.float64()).to_numpy(zero_copy_only=False)
    cells = _plain(cells)
    valid = matches(cells, r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
    values = np.full(len(cells), np.nan)
    values[valid] = cells.filter(valid).cast(pa.float64()).to_numpy()
    return values


def _rounding(cell: str) -> float:
    """Half a unit of the last digit that is written."""
    if not re.fullmatch(r"[-\d.]*", cell):
        cell = _plain(pa.array([cell]))[0].as_py()
    digits, _, exponent = cell.lower().partition("e")
    return 0.5 * 10.0 ** (min(int(exponent or 0), 99) - len(digits.partition(".")[2]))
