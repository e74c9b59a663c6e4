"""Find the header among the first rows, from the kinds of cell that the columns hold."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from simlab.datasets.reading.cell_bytes import are_bare_numerals, offsets_and_bytes
from simlab.datasets.reading.limits import check_shape
from simlab.datasets.reading.marks import may_hold_numbers, without_marks
from simlab.datasets.reading.overrides import Report
from simlab.datasets.reading.raw import RawRows, flags, matches, usual
from simlab.datasets.reading.words import MISSING_NUMBER, among, fold

# A marked number is one such as <0.5 or 12*, which may also be the name of a column.
EMPTY, MISSING, NUMBER, MARKED, TEXT = range(5)
_NUMBER_LIKE = r"[-+−$€£ ]*[.,]?\d[\d.,'’\pZ]*([eE][-+]?\d+)?\pZ?[%€]?|[-+]?(?i:inf|infinity)"
_ANNOTATION = re.compile(
    r"[(\[](?!-?\d[\d.,]+.$).*[)\]]|\{.*\}|(Open-Ended )?Response"
    r"|([kcdmµμun]?([mglLsVW]|mol)|10\^\d+|1(?=/)|I?U)([²³23]|/.+)?"
    r"|min|°.?|(wt|vol)?\.? ?%|-|years?|days?|hours?|units?|pp[mbt]|[kMh]?(Pa|Hz)|mmHg|bpm|kcal"
)
_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 200_000


def is_annotation(cell: str) -> bool:
    """Whether a cell is a unit, or something else that exports write under a column's name."""
    return bool(_ANNOTATION.fullmatch(cell))


def kinds(grid: RawRows, positions: np.ndarray) -> np.ndarray:
    """The kind of each cell, as an array of rows by positions."""
    cells = grid.block(positions)
    kind = np.full(len(cells), NUMBER, dtype=np.int8)
    if len(others := np.flatnonzero(~are_bare_numerals(cells))):
        encoded = cells.take(others).dictionary_encode()
        kind[others] = _kinds_of_words(encoded.dictionary)[encoded.indices.to_numpy()]
    return kind.reshape(len(grid), len(positions))


def _kinds_of_words(words: pa.Array) -> np.ndarray:
    kind = np.full(len(words), TEXT, dtype=np.int8)
    if may_hold_numbers(words):
        kind[matches(words, _NUMBER_LIKE)] = NUMBER
        # A digit in brackets more often numbers a column.
        doubtful = (kind == TEXT) & matches(words, r".*\d.*") & ~matches(words, r"[(\[]\d[)\]]")
        if doubtful.any():
            doubtful[doubtful] = matches(without_marks(words.filter(doubtful)), _NUMBER_LIKE)
            kind[doubtful] = MARKED
    kind[flags(among(words, MISSING_NUMBER))] = MISSING
    kind[np.diff(offsets_and_bytes(words)[0]) == 0] = EMPTY
    return kind


@dataclass(frozen=True)
class Profile:
    """What the data rows at the top of a grid look like."""

    sample: RawRows
    width: int  # cells in a row
    core: np.ndarray  # positions that are mostly filled
    numeric: np.ndarray  # of those, which hold mostly numbers
    marked: np.ndarray  # of those, which hold some marked numbers

    @classmethod
    def of(cls, grid: RawRows) -> "Profile":
        extent = int(grid.extents[:_SAMPLE_ROWS].max())
        check_shape(columns=extent)
        sample = grid.rows(slice(min(_SAMPLE_ROWS, max(40, _SAMPLE_CELLS // extent))))
        full = np.flatnonzero(sample.filled * 2 > usual(sample.filled))
        # Titles, headers and units come first, so the later rows say what data looks like.
        later = sample.rows(full[(len(full) + 1) // 3 :])
        kind = kinds(later, np.arange(extent))
        share = (kind != EMPTY).mean(axis=0)
        core = np.flatnonzero(share >= min(0.5, share.max()))
        numeric = ((kind == NUMBER) | (kind == MARKED)).sum(axis=0) > (kind == TEXT).sum(axis=0)
        marked = (kind == MARKED).any(axis=0)
        return cls(sample, usual(later.widths), core, numeric[core], marked[core])

    def tally(self, rows: RawRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row: its filled core cells, and its numbers and words in numeric columns."""
        kind = kinds(rows, self.core)
        if (kind == MARKED).any():
            kind = np.where(kind == MARKED, np.where(self.marked, NUMBER, TEXT), kind)
        measured = kind[:, self.numeric]
        return (kind != EMPTY).sum(1), (measured == NUMBER).sum(1), (measured == TEXT).sum(1)

    def core_cells(self, row: int) -> list[str]:
        return self.sample.rows(slice(row, row + 1)).block(self.core).to_pylist()

    def recurs(self, row: int) -> np.ndarray:
        """Whether each core cell of a row comes again in its column, unless the whole row does."""
        cells = np.array(self.sample.rows(slice(row, None)).block(self.core).to_pylist(), object)
        cells = cells.reshape(-1, len(self.core))
        same = (cells[1:] == cells[0]) & (cells[0] != "")
        return same[~same.all(axis=1)].any(axis=0)


def find_header(grid: RawRows, expected: tuple[str, ...], report: Report) -> int | None:
    """The index of the header among the rows of the grid, or None if there is none."""
    profile = Profile.of(grid)
    named = _row_with_names(profile.sample, expected)
    if named is not None:
        return named
    if not profile.numeric.any():
        if expected and all(re.fullmatch(r"column \d+", name) for name in expected):
            return None
        return _header_over_words(profile)

    filled, numbers, words = profile.tally(profile.sample)
    size = len(profile.core)
    whole = (numbers > words) & (filled >= 0.8 * size)
    first = int(whole.argmax()) if whole.any() else len(whole)
    above = np.flatnonzero((words[:first] > 0) & (filled[:first] >= min(2, size)))
    candidates = [row for row in above.tolist() if _could_name_columns(profile, row, first)]
    if not candidates and len(above) and _names_all_but_first(profile, int(above[-1]), report):
        return int(above[-1])
    best = max(candidates, key=lambda row: (_name_count(profile, row), row), default=None)
    doubtful = best is None or _name_count(profile, best) < size - 2.5
    if doubtful and whole.any() and _numbers_as_names(profile, first, bool(words[first])):
        report.warn(
            f"{grid.unit.title()} {grid.lines[first]} was taken for the header although it "
            "holds numbers. If it is data, choose no header."
        )
        return first
    return best


def _row_with_names(sample: RawRows, expected: tuple[str, ...]) -> int | None:
    """The first row with the most of the expected names, if it has more than a few."""
    wanted = set(map(fold, expected))
    if len(wanted) < 2:
        return None
    rows = range(min(len(sample), 100, 1 + _SAMPLE_CELLS // 10 // int(sample.extents.max())))
    hits = [len(wanted.intersection(map(fold, sample.row(row)))) for row in rows]
    best = int(np.argmax(hits))
    return best if hits[best] * 2 > max(2, min(len(wanted), sample.filled[best])) else None


def _could_name_columns(profile: Profile, row: int, first_data: int) -> bool:
    """False for a title, a sentence that happens to hold separators, or ``Author, Smith``."""
    sample = profile.sample
    cells = [cell for cell in profile.core_cells(row) if cell]
    if sample.is_sheet or sample.widths[row] == profile.width:
        return len(cells) * 2 > len(profile.core)
    # A line of another length that an empty line parts from the data is prose.
    set_apart = (np.diff(sample.lines[row : first_data + 1]) > 1).any()
    if len(cells) * 2 <= len(profile.core) or (set_apart and sample.extents[row] != profile.width):
        return False
    if sample.widths[row] > profile.width:
        return not sample.row(row)[-1].endswith(".")
    return not any(len(cell.split()) > 4 or cell.endswith((".", ":")) for cell in cells)


def _names_all_but_first(profile: Profile, row: int, report: Report) -> bool:
    """Whether a line that is one cell short has a name for each column after the first."""
    sample = profile.sample
    cells = sample.row(row)
    if sample.is_sheet or len(cells) != profile.width - 1 or row + 1 == len(sample):
        return False
    if any(len(cell.split()) > 4 or cell.endswith((".", ":")) or not cell for cell in cells):
        return False
    if cells[0].startswith(("#", "%", ";", "//")):
        return False
    return is_unnamed_class(sample.rows(slice(row + 1, None)), report)


def is_unnamed_class(body: RawRows, report: Report) -> bool:
    """Whether the first column, for which the header is a name short, is a class before numbers.

    The alternative is a value that the separator has cut in two, such as 1,5 or "red oak".
    """
    profile = Profile.of(body)
    if len(profile.core) < 2 or profile.core[0] or not profile.numeric[[1, -1]].all():
        return False
    sample = profile.sample
    first = sample.column(0)
    if profile.numeric[0] and (matches(first, r".*[.,].*").any() or len(first.unique()) > 20):
        return False
    if not matches(sample.block(profile.core[1:]), r"-?\d*[.,]\d+").any():
        commas = report.reading is not None and report.reading.separator == ","
        return not commas and not profile.numeric[0]
    return True


def _name_count(profile: Profile, row: int) -> float:
    """How well a row names the columns: group names and units repeat or leave gaps."""
    cells = [cell for cell in profile.core_cells(row) if cell]
    units = sum(map(is_annotation, cells))
    misfit = not profile.sample.is_sheet and profile.sample.widths[row] != profile.width
    return len(set(cells)) - (units if units * 2 >= len(cells) else 0) - 1.5 * misfit


def _numbers_as_names(profile: Profile, row: int, has_words: bool) -> bool:
    """Whether a row of numbers is a header of years, wavelengths or positions."""
    cells = profile.core_cells(row)
    one = profile.sample.rows(slice(row, row + 1))
    kind = kinds(one, profile.core)[0]
    try:
        values = [float(cell.replace(",", ".")) for cell in np.array(cells, object)[kind == NUMBER]]
    except ValueError:
        return False
    if len(values) < 2 or len(profile.sample) - row < 3 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    ordered = bool((steps > 0).all() or (steps < 0).all())
    recurs = profile.recurs(row)
    over_text = (kind == TEXT) & ~profile.numeric
    if recurs[over_text].any():
        return False
    # Any two signs will do: numbers in order, a word above numbers, a new word above classes.
    if ordered + has_words + _repeats(profile, row, over_text) >= 2:
        return True
    return len(values) > 2 and values[0] == 0 and (steps == 1).all() and recurs.mean() < 0.5


def _repeats(profile: Profile, row: int, which: np.ndarray) -> bool:
    below = profile.sample.rows(slice(row + 1, None))
    for position in profile.core[which]:
        counts = below.column(position).value_counts().field("counts").to_numpy()
        if len(below) >= 6 and counts.min() > 1:
            return True
    return False


def _header_over_words(profile: Profile) -> int | None:
    """Without numbers to tell by, the header is a row whose cells never come again."""
    filled = profile.tally(profile.sample)[0]
    row = int(np.argmax(filled >= filled.max() - (filled.max() > 3)))
    return None if profile.recurs(row).mean() > 0.3 else row
