"""LIBSVM's sparse format: a label, then ``index:value`` for each feature that is not zero."""

import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading import limits
from simlab.datasets.reading.formats.lines import each_line
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, matches

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_ENTRY = rf"\s+\d+:({_NUMBER}|(?i:nan))"
_ROW = rf"\s*{_NUMBER}(\s+qid:\d+)?({_ENTRY})*\s*(#.*)?"
_NO_ROW = r"\s*(#.*)?"


def is_libsvm(text: bytes) -> bool:
    if b":" not in text:
        return False
    head = pa.array(islice(each_line(text), 200), pa.string())
    head = head.filter(~matches(head, _NO_ROW))
    rows = matches(head, _ROW)
    return bool(matches(head.filter(rows), r"[^#]*:.*").any() and rows[0] and rows.mean() >= 0.5)


def read_libsvm(lines: pa.Array, expected: tuple[str, ...], report: Report) -> Columns:
    """A column "class", and a column "feature N" for each index up to the largest."""
    from sklearn.datasets import load_svmlight_file

    report.decide(format="libsvm")
    used = ~matches(lines, _NO_ROW)
    wrong = used & ~matches(lines, _ROW)
    if wrong.any():
        line = int(wrong.argmax())
        raise TableError(
            f"Line {line + 1} is not one label followed by index:value pairs, as in the rest of "
            f"this LIBSVM file: {quote(lines[line].as_py())}."
        )
    huge = matches(lines, r"[^#]*\s0*[1-9]\d{5,}:.*")
    if huge.any():
        raise TableError(
            f"Line {huge.argmax() + 1} has a feature index above the limit of "
            f"{limits.MAX_FEATURES:,} features."
        )
    check_shape(int(used.sum()), cells=pc.sum(pc.count_substring(lines, ":")).as_py())
    text = "\n".join(lines.filter(used).to_pylist())
    try:
        matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise TableError(
            "A line of this LIBSVM file repeats a feature index or has them out of order. "
            "Write each line's indices in rising order."
        ) from error
    # A file of new rows need not mention the last features, which are then zero.
    asked = [int(name[8:]) for name in expected if re.fullmatch("feature [0-9]{1,5}", name)]
    first = 0 if 0 in asked or (matrix.indices == 0).any() else 1
    end = max(matrix.shape[1], max(asked, default=0) + 1)
    check_shape(len(labels), end - first)
    matrix.resize(len(labels), end)
    dense = matrix.toarray(order="F")
    report.note("In this LIBSVM file, entries that are left out are zeros.")
    columns = [Column("class", pa.array(labels), role="class")]
    for index in range(first, end):
        cells = pa.array(dense[:, index], from_pandas=True)
        columns.append(Column(f"feature {index}", cells, role="feature"))
    return Columns(columns, np.flatnonzero(used) + 1)
