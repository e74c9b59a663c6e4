"""The lines of a text that is held as UTF-8 bytes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading import limits
from simlab.datasets.reading.limits import check_shape

_SPARE_LINES = 10_000
_BATCH_BYTES = 1 << 18


def with_plain_breaks(text: bytes) -> bytes:
    """The text with a line feed alone at the end of each line."""
    if b"\r" not in text:
        return text
    # Dropping one byte is many times quicker than replacing two, but a lone return is a break.
    for data in batches_of_lines(text):
        if ((data[:-1] == ord("\r")) & (data[1:] != ord("\n"))).any() or text.endswith(b"\r"):
            return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.replace(b"\r", b"")


def check_lines(text: bytes) -> None:
    """Refuse a text with too many lines."""
    breaks = occurrences(text, "\n")
    check_shape(rows=breaks // 4)
    # Titles and notes do not count against the limit; the exact check comes with the table.
    if breaks + 1 - _SPARE_LINES > limits.MAX_ROWS:
        used = pc.sum(pc.not_equal(split_lines(text), "")).as_py()
        check_shape(rows=used - _SPARE_LINES)


def occurrences(text: bytes, character: str) -> int:
    """How often a text has a character."""
    if not character.isascii():
        return text.count(character.encode())
    data = np.frombuffer(text, np.uint8)
    batches = (data[start : start + _BATCH_BYTES] for start in range(0, len(data), _BATCH_BYTES))
    return sum(int(np.count_nonzero(batch == ord(character))) for batch in batches)


def split_lines(text: bytes) -> pa.Array:
    """The lines of a text, empty ones included."""
    return pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()


def join_lines(lines: pa.Array) -> bytes:
    """The reverse of `split_lines`."""
    together = pa.ListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(together, "\n")[0].as_buffer().to_pybytes()


def each_line(text: bytes) -> Iterator[bytes]:
    """The same lines as `split_lines` gives, for a caller that needs only the first."""
    start = 0
    while (end := text.find(b"\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def batches_of_lines(text: bytes) -> Iterator[np.ndarray]:
    """The bytes of a few whole lines at a time. Every line ends with a break, even the last."""
    start = 0
    while (end := text.find(b"\n", start + _BATCH_BYTES) + 1) > 0:
        yield np.frombuffer(text, np.uint8, end - start, start)
        start = end
    yield np.frombuffer(text[start:] + b"\n", np.uint8)
