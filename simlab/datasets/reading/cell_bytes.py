"""Look at the bytes of text cells with NumPy, which is many times quicker than a pattern."""

import numpy as np
import pyarrow as pa


def offsets_and_bytes(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Views of an array of text: cell ``i`` is ``data[offsets[i] : offsets[i + 1]]``."""
    _, offsets, data = cells.buffers()
    if not len(cells):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    return (
        np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset),
        np.frombuffer(data or b"", np.uint8),
    )


def all_bytes(cells: pa.Array) -> np.ndarray:
    """The bytes of all the cells, with nothing between them."""
    offsets, data = offsets_and_bytes(cells)
    return data[offsets[0] : offsets[-1]]


def as_cells(offsets: np.ndarray, data: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """The reverse of `offsets_and_bytes`, with null where a cell is not `valid`."""
    bitmap = None if valid is None else _bitmap(valid)
    buffers = [bitmap, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def as_mask(flags: np.ndarray) -> pa.Array:
    """A NumPy mask as an Arrow one. Arrow's own conversion takes each flag in turn."""
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, _bitmap(flags)])


def _bitmap(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def are_digits(data: np.ndarray) -> np.ndarray:
    return data - np.uint8(ord("0")) < 10  # Lower bytes wrap round to high ones.


def may_need_trimming(cells: pa.Array) -> bool:
    """False if all the text is ASCII without blanks or control characters."""
    # As signed bytes, those beyond ASCII are negative.
    return bool(all_bytes(cells).view(np.int8).min(initial=127) <= ord(" "))


def are_bare_numerals(cells: pa.Array) -> np.ndarray:
    r"""Which cells match ``-?\d[\d.,]*``."""
    offsets, data = offsets_and_bytes(cells)
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    starts = np.zeros(len(data) + 1, dtype=bool)
    starts[offsets] = True
    first, digits = starts[:-1], are_digits(data)
    allowed = digits | (((data == ord(".")) | (data == ord(","))) & ~first)
    allowed[:-1] |= (data[:-1] == ord("-")) & first[:-1] & digits[1:] & ~first[1:]
    wrong = np.flatnonzero(~allowed).astype(offsets.dtype)
    bare = offsets[1:] > offsets[:-1]
    bare[np.searchsorted(offsets[1:], wrong, side="right")] = False
    return bare
