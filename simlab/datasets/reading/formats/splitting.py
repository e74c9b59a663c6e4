"""Cut the lines of a text into cells, at a separator that is known."""

import csv
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.cell_bytes import as_cells, as_mask
from simlab.datasets.reading.formats.lines import batches_of_lines, occurrences, split_lines
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.raw import RawRows

_BATCH_CELLS = 200_000
_BREAK = ord("\n")


def split(text: bytes, separator: str, quotechar: str = '"', escape: str | None = None) -> RawRows:
    """Cut lines at a separator, except inside quotes."""
    separators = occurrences(text, separator)
    check_shape(cells=separators)
    quoted = quotechar.encode() in text
    # Beside quotes, the csv module also reads escapes and takes a run of blanks for one separator.
    special = quoted and (separator == " " or (escape is not None and escape.encode() in text))
    if separator.isascii() and not special:
        grid = _split_bytes(text, ord(separator), separators, ord(quotechar) if quoted else None)
        if grid is not None:
            return grid
    lines = split_lines(text)
    if quoted:
        return _split_quoted(
            lines, delimiter=separator, quotechar=quotechar, escapechar=escape, strict=False
        )
    rows = pc.split_pattern(lines, separator)
    widths = pc.list_value_length(rows).to_numpy()
    return RawRows.build(rows.flatten(), widths, np.arange(1, len(lines) + 1))


def _split_bytes(text: bytes, separator: int, separators: int, quote: int | None) -> RawRows | None:
    """The fast way, which gives None unless all quotes enclose whole cells of one line."""
    offsets = np.zeros(separators + occurrences(text, "\n") + 2, np.int32)
    content = np.empty(len(text), np.uint8)
    row_ends, cells = [], 0
    for data in batches_of_lines(text):
        dropped = (data == separator) | (data == _BREAK)
        ends = np.flatnonzero(dropped)
        quotes_before: np.ndarray | int = 0
        if quote is not None and len(quotes := np.flatnonzero(data == quote)):
            # Before the first byte, index -1 finds the break that ends the batch.
            if len(quotes) % 2 or not (dropped[quotes[::2] - 1] & dropped[quotes[1::2] + 1]).all():
                return None
            quotes_before = np.searchsorted(quotes, ends)
            enclosed = quotes_before & 1 == 1
            if (data[ends[enclosed]] == _BREAK).any():
                return None
            dropped[ends[enclosed]] = False
            dropped[quotes] = True
            ends, quotes_before = ends[~enclosed], quotes_before[~enclosed]
        row_ends.append(np.flatnonzero(data.take(ends) == _BREAK) + (cells + 1))
        # A cell's end moves forward by the separators and quotes that are dropped before it.
        size = int(offsets[cells])
        ends -= np.arange(-size, len(ends) - size)
        if quote is not None:
            ends -= quotes_before
            if np.diff(ends, prepend=size).max() >= csv.field_size_limit():
                return None
        offsets[cells + 1 : cells + 1 + len(ends)] = ends
        content[size : ends[-1]] = _kept_bytes(data, ~dropped, len(ends))
        cells += len(ends)
    widths = np.diff(np.concatenate(row_ends), prepend=0)
    found = as_cells(offsets[: cells + 1], content[: offsets[cells]])
    return RawRows.build(found, widths, np.arange(1, len(widths) + 1))


def _kept_bytes(data: np.ndarray, kept: np.ndarray, cells: int) -> np.ndarray:
    """``data[kept]``. NumPy's time goes by the bytes, and Arrow's by the cells."""
    if len(data) < 5 * cells:
        return data.compress(kept)
    return pa.array(data).filter(as_mask(kept)).to_numpy()


def _split_quoted(lines: pa.Array, **dialect: Any) -> RawRows:
    def ended_lines() -> Iterator[str]:
        for start in range(0, len(lines), 1000):
            yield from (line + "\n" for line in lines[start : start + 1000].to_pylist())

    reader = csv.reader(ended_lines(), skipinitialspace=True, **dialect)
    batches, cells, widths, numbers = [], [], [], [1]
    try:
        for row in reader:
            cells += row or [""]
            widths.append(len(row) or 1)
            numbers.append(reader.line_num + 1)
            if len(cells) > _BATCH_CELLS:
                batches.append(pa.array(cells, pa.string()))
                cells = []
    except csv.Error as error:
        raise open_quote(numbers[-1]) from error
    batches.append(pa.array(cells, pa.string()))
    return RawRows.build(pa.concat_arrays(batches), np.array(widths), np.array(numbers[:-1]))


def open_quote(line: int) -> TableError:
    return TableError(
        f"Line {line} opens a quotation mark that is not closed, or holds a very long cell. "
        "Close the quotation mark or remove it."
    )
