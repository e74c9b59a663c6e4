"""Cells as they lie in a file, and named columns as every format delivers them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.cell_bytes import may_need_trimming, offsets_and_bytes
from simlab.datasets.reading.words import tidy
from simlab.datasets.table import Role
from simlab.phrases import name_words

_BATCH_CELLS = 1 << 16


def flags(mask: pa.Array) -> np.ndarray:
    """An Arrow mask as a NumPy one."""
    if mask.null_count:
        mask = mask.fill_null(False)
    return mask.to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match a regular expression from end to end."""
    if not len(cells):  # Arrow would still compile the pattern, which can take a millisecond.
        return np.zeros(0, dtype=bool)
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


@dataclass(frozen=True)
class RawRows:
    """Rows of trimmed text cells, which may differ in length. Empty rows are left out.

    The cells lie in one Arrow array, so that choosing rows copies no text.
    """

    cells: pa.Array
    starts: np.ndarray  # where each row begins in `cells`
    widths: np.ndarray  # its number of cells
    filled: np.ndarray  # how many of them are not empty
    extents: np.ndarray  # its width without the empty cells at its end
    lines: np.ndarray  # its line or spreadsheet row, from 1
    stored: np.ndarray | None = None  # in a sheet, which cells are stored as numbers

    @classmethod
    def build(
        cls,
        cells: pa.Array,
        widths: np.ndarray,
        lines: np.ndarray,
        stored: np.ndarray | None = None,
    ) -> "RawRows":
        """From all cells in reading order and the width of each row, which is at least 1."""
        if may_need_trimming(cells):
            cells = pc.utf8_trim_whitespace(cells)
        starts = np.cumsum(widths, dtype=np.int64) - widths
        offsets, _ = offsets_and_bytes(cells)
        filled, extents = widths.astype(np.int32), widths.astype(np.int64)
        for batch in _batches(widths):
            first, last = starts[batch][0], starts[batch][-1] + widths[batch][-1]
            used = offsets[first + 1 : last + 1] > offsets[first:last]
            if not used.all():
                within = starts[batch] - first
                filled[batch] = np.add.reduceat(used, within, dtype=np.int32)
                ends = np.arange(1, len(used) + 1, dtype=np.int32) * used
                extents[batch] = np.maximum.reduceat(ends, within) - within
        return cls(cells, starts, widths, filled, extents, lines, stored).rows(filled > 0)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def is_sheet(self) -> bool:
        return self.stored is not None

    @property
    def unit(self) -> str:
        """What the user calls a row of this file."""
        return "row" if self.is_sheet else "line"

    def rows(self, which: np.ndarray | slice) -> "RawRows":
        if isinstance(which, np.ndarray) and which.dtype == bool:
            kept = np.flatnonzero(which)
            is_run = len(kept) and kept[-1] - kept[0] == len(kept) - 1
            which = slice(kept[0], kept[-1] + 1) if is_run else kept
        parts = (self.starts, self.widths, self.filled, self.extents, self.lines)
        starts, widths, filled, extents, lines = (part[which] for part in parts)
        return RawRows(self.cells, starts, widths, filled, extents, lines, self.stored)

    def batches(self, width: int) -> Iterator[tuple[slice, pa.Array]]:
        """As many rows at a time as fit the processor's cache, with their `block` of cells."""
        step = max(1, _BATCH_CELLS // width)
        for start in range(0, len(self), step):
            batch = slice(start, start + step)
            yield batch, self.rows(batch).block(np.arange(width))

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.extents[index]).to_pylist()

    def cell(self, row: int, position: int) -> str:
        return self.cells[self.starts[row] + position].as_py()

    def block(self, positions: np.ndarray) -> pa.Array:
        """The cells at these positions, row after row; empty where a row is too short."""
        if self._is_one_run(positions):
            return self.cells.slice(self.starts[0], len(self) * len(positions))
        index = (self.starts[:, None] + positions).ravel()
        if not len(index) or positions.max() < self.widths.min():
            return self.cells.take(index)
        absent = positions >= self.widths[:, None]
        return self.cells.take(pa.array(index, mask=absent.ravel())).fill_null("")

    def _is_one_run(self, positions: np.ndarray) -> bool:
        """Whether these positions take in every cell from the first row to the last, in order."""
        width = len(positions)
        if not len(self) or self.widths[0] != width or (positions != np.arange(width)).any():
            return False
        return bool(
            (self.widths == width).all() and (self.starts[1:] - self.starts[:-1] == width).all()
        )

    def columns(self, names: list[str]) -> list["Column"]:
        """The first columns, one for each name. Their cells are copied out only when needed."""
        width = len(names)
        if self.filled.min() == self.extents.max() == width:
            filled = np.full(width, len(self))
        else:
            filled = np.zeros(width, dtype=int)
            for _, cells in self.batches(width):
                used = np.diff(offsets_and_bytes(cells)[0]) > 0
                filled += np.count_nonzero(used.reshape(-1, width), axis=0)
        return [
            Column(name, Place(self, position, size), self._stored_at(position))
            for position, (name, size) in enumerate(zip(names, filled.tolist(), strict=True))
        ]

    def column(self, position: int) -> pa.Array:
        """The cells at one position."""
        return self.block(np.array([position]))

    def _stored_at(self, position: int) -> np.ndarray | None:
        if self.stored is None:
            return None
        return self.stored.take(self.starts + position, mode="clip") & (position < self.widths)


def _batches(widths: np.ndarray) -> Iterator[slice]:
    """Runs of rows that hold `_BATCH_CELLS` cells on average."""
    step = max(1, _BATCH_CELLS * len(widths) // max(1, int(widths.sum())))
    return (slice(start, start + step) for start in range(0, len(widths), step))


def usual(widths: np.ndarray) -> int:
    """The width that accounts for the most cells, a lone row counting for little."""
    if not len(widths):
        return 0
    if widths.min() == widths.max():
        return int(widths[0])
    values, counts = np.unique(widths, return_counts=True)
    return int(values[np.argmax((counts - 0.9) * values)])


class Place(NamedTuple):
    """Where a column's cells lie, and how many of them are not empty."""

    rows: RawRows
    position: int
    filled: int


class Spellings(NamedTuple):
    """A column's distinct cells in order of appearance, so that each is examined only once."""

    words: pa.Array
    codes: np.ndarray  # which of the words each row has


@dataclass(eq=False)
class Column:
    """One column before it is interpreted."""

    name: str
    source: pa.Array | Place
    stored: np.ndarray | None = None  # text cells that spell a number stored in a sheet
    named: bool = True
    categorical: bool = False  # the file says so, though the values may be digits
    role: Role | None = None  # the role that the file or its layout gives it
    declared: list[str] = field(default_factory=list)  # the values that the file lists, in order
    ordered: bool = False  # the file says that `declared` runs from lowest to highest
    plain: bool = False  # it was found to hold only bare numbers and marks for a gap

    @cached_property
    def words(self) -> str:
        """The name in lower-case words: ``passenger id`` for ``PassengerId``."""
        return name_words(self.name) if self.named else ""

    @property
    def cells(self) -> pa.Array:
        """Text, empty where blank; or numbers, null where blank."""
        if isinstance(self.source, Place):
            return self.source.rows.column(self.source.position)
        return self.source

    @property
    def is_text(self) -> bool:
        return isinstance(self.source, Place) or pa.types.is_string(self.source.type)

    @cached_property
    def text(self) -> pa.Array:
        """The cells as written."""
        return _as_text(self.cells)

    def head(self, size: int) -> pa.Array:
        """The first cells as written."""
        if isinstance(self.source, Place):
            return self.source.rows.rows(slice(size)).column(self.source.position)
        return _as_text(self.source[:size])

    @cached_property
    def spellings(self) -> Spellings:
        encoded = self.text.dictionary_encode()
        return Spellings(encoded.dictionary, encoded.indices.to_numpy())

    @property
    def is_empty(self) -> bool:
        if isinstance(self.source, Place):
            return not self.source.filled
        if self.is_text:
            return not pc.max(pc.binary_length(self.source)).as_py()
        return self.source.null_count == len(self.source)


def _as_text(cells: pa.Array) -> pa.Array:
    if not pa.types.is_string(cells.type):
        cells = cells.cast(pa.string())
    return cells.fill_null("") if cells.null_count else cells


@dataclass
class Columns:
    """The columns of a table, and where each row lies in the file."""

    columns: list[Column]
    lines: np.ndarray
    unit: str = "line"
    sheets: pa.Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """Give every column a name of its own."""
        for position, column in enumerate(self.columns):
            column.name = tidy(column.name)
            if not column.name:
                column.name, column.named = f"column {position + 1}", False
        taken = {column.name for column in self.columns}
        copies: dict[str, int] = {}
        self.renamed = []
        for column in self.columns:
            name = column.name
            copies[name] = copies.get(name, 0) + 1
            if copies[name] > 1:
                while f"{name} ({copies[name]})" in taken:
                    copies[name] += 1
                column.name = f"{name} ({copies[name]})"
                taken.add(column.name)
                self.renamed.append(column.name)

    def where(self, row: int) -> str:
        """A row's place, as the user would look for it."""
        sheet = "" if self.sheets is None else f' of sheet "{self.sheets[int(row)].as_py()}"'
        return f"{self.unit} {self.lines[row]}{sheet}"
