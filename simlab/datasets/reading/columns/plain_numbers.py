"""Read, all together, the columns that hold only numbers as programs write them."""

import numpy as np
import pyarrow as pa

from simlab.datasets.reading.cell_bytes import are_digits, as_cells, offsets_and_bytes
from simlab.datasets.reading.raw import Column, Place, flags, matches
from simlab.datasets.reading.words import MISSING_NUMBER, among

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_PROBED_CELLS = 100


def read_plain(columns: list[Column], matrix: np.ndarray) -> None:
    """Set `plain` on each column of finite numbers and gaps, and fill its row of the matrix.

    The decimal mark is taken to be a point. A column with any other cell is left to the caller.
    """
    places = [column.source for column in columns if isinstance(column.source, Place)]
    if not places or len(places) < len(columns) or places[0].rows.is_sheet:
        return
    rows = places[0].rows  # The columns of one table all lie in the same rows.
    positions = np.array([place.position for place in places])
    width = int(positions.max()) + 1
    plain = np.zeros(width, dtype=bool)
    plain[positions] = True
    # A cast is slow to fail, so the first rows rule out most columns of text beforehand.
    first = rows.rows(slice(1 + _PROBED_CELLS // width)).block(np.arange(width))
    plain &= _by_row(matches(first, _PLAIN) | flags(among(first, MISSING_NUMBER)), width).all(0)
    for batch, cells in rows.batches(width):
        if not plain.any():
            return
        values = _read_batch(cells, plain)
        wanted = np.flatnonzero(plain[positions])
        matrix[wanted, batch] = values.T[positions[wanted]]
    for column, position in zip(columns, positions, strict=True):
        column.plain = bool(plain[position])


def _read_batch(cells: pa.Array, plain: np.ndarray) -> np.ndarray:
    """The values of some rows. A column that turns out not to be `plain` is cleared there."""
    width = len(plain)
    offsets, data = offsets_and_bytes(cells)
    if offsets[0] == offsets[-1]:
        return np.full((len(cells) // width, width), np.nan)
    present = (offsets[1:] > offsets[:-1]) & np.tile(plain, len(cells) // width)
    # No mark for a gap ends with a digit, and neither do "inf" and "nan", which Arrow would read.
    numerals = present & are_digits(data.take(offsets[1:] - 1, mode="clip"))
    if len(others := np.flatnonzero(present & ~numerals)):
        plain[others[~flags(among(cells.take(others), MISSING_NUMBER))] % width] = False
    try:
        numbers = as_cells(offsets, data, numerals).cast(pa.float64())
    except pa.ArrowInvalid:
        wrong = numerals & ~matches(cells, _PLAIN)
        plain &= ~_by_row(wrong, width).any(axis=0)
        numbers = as_cells(offsets, data, numerals & ~wrong).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    plain[np.flatnonzero(np.isinf(values)) % width] = False
    return _by_row(values, width)


def _by_row(cells: np.ndarray, width: int) -> np.ndarray:
    return cells.reshape(-1, width)
