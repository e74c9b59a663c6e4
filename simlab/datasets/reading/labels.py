"""The class column: which rows are unlabelled, and which spellings are one class."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading import limits
from simlab.datasets.reading.grid import Column, Columns, matches
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.options import Report, quote
from simlab.datasets.reading.words import (
    BLANKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    as_series,
    blank_out,
    fold,
    tidy_cells,
)
from simlab.phrases import count, listing

_INTEGER = r"[-+]?\d{1,18}([.,]0*)?|[-+]?\d\.\d+[eE]\+?0?\d"
_NUMBER = r"[-+]?[\d.,]*\d([eE][-+]?\d+)?"
_TINY = 5


def read_labels(table: Columns, column: Column, report: Report) -> pd.Series:
    """The labels as text or, if all are whole numbers, as nullable integers."""
    name = quote(column.name)
    cells = blank_out(tidy_cells(column.text), BLANKS)
    # Leave room for spellings that merge, but do not walk through a million measurements.
    _check_class_count(pc.count_distinct(cells).as_py(), name, 10)
    cells = blank_out(cells, _marks_for_unlabelled(table, column, _sizes(cells), report))
    sizes = _sizes(cells)
    if not sizes:
        raise TableError(f"The class column {name} has no labels. Choose another column.", "label")
    integers = _integers(list(sizes))
    if integers is None:
        meanings = pa.array(_merge_spellings(sizes, report), pa.string())
    else:
        meanings = pa.array(integers, pa.int64())
    cells = meanings.take(pc.index_in(cells, pa.array(list(sizes), pa.string())))
    _check_classes(cells, name, report)
    if integers is None:
        return as_series(cells).rename(column.name)
    return cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).rename(column.name)


def _sizes(cells: pa.Array) -> dict[str, int]:
    counts = cells.drop_null().value_counts()
    return dict(zip(*(part.to_pylist() for part in counts.flatten()), strict=True))


def _check_class_count(classes: int, name: str, slack: int = 1) -> None:
    if classes > limits.MAX_CLASSES * slack:
        raise TableError(
            f"The class column {name} has {classes:,} different values, and the limit is "
            f"{limits.MAX_CLASSES} classes. Choose another column as the class, or group its "
            "values into ranges.",
            "label",
        )


def _marks_for_unlabelled(
    table: Columns, column: Column, sizes: dict[str, int], report: Report
) -> list[str]:
    """Of the labels that could mean "missing", those that do. Each is announced either way."""
    doubtful = [label for label in sizes if label in MISSING_NUMBER]
    others = pa.array([label for label in sizes if label not in doubtful], pa.string())
    among_numbers = len(others) > 1 and bool(matches(others, _NUMBER).all())
    marks = []
    for label in doubtful:
        if label == "-" and "+" in sizes:
            continue
        if column.categorical:
            missing = False
        elif label == "NA" and not among_numbers:
            beside = (other for other in table.columns if other is not column and other.is_text)
            missing = any(pc.any(pc.equal(other.cells, label)).as_py() for other in beside)
        else:
            missing = among_numbers or label in MISSING_TEXT or not any(map(str.isalpha, label))
        rows = f"The label {quote(label)} ({count(sizes[label], 'row')})"
        if missing:
            marks.append(label)
            report.warn(f"{rows} was read as unlabelled. If it is a class, rename it in the file.")
        else:
            report.warn(f"{rows} was kept as a class. If it means unlabelled, empty those cells.")
    return marks


def _integers(labels: list[str]) -> list[int] | None:
    if not matches(pa.array(labels), _INTEGER).all():
        return None
    # With both 1,000 and 1, the zeros are not decimals.
    if 0 < matches(pa.array(labels), r".*[.,]000").sum() < len(labels):
        return None
    exact = [
        float(label) if "e" in label.lower() else int(label.replace(",", ".").split(".")[0])
        for label in labels
    ]
    return [int(value) for value in exact] if all(value == int(value) for value in exact) else None


def _merge_spellings(sizes: dict[str, int], report: Report) -> list[str]:
    """For each label, the commonest spelling of its class."""
    groups = defaultdict(list)
    for label in sorted(sizes, key=lambda label: -sizes[label]):
        groups[fold(label.removesuffix(".")) or label].append(label)
    meaning = {}
    for key, spellings in groups.items():
        shown = listing(f"{quote(label)} ({count(sizes[label], 'row')})" for label in spellings)
        # In short codes, such as the genotypes Aa and aa, case carries meaning.
        distinct = len(key) <= 2 and key != "no"
        if len(spellings) > 1 and distinct:
            report.warn(
                f"The labels {shown} look alike but were kept apart. If they are one class, "
                "spell them the same in the file."
            )
        elif len(spellings) > 1:
            report.warn(f"The labels {shown} were merged as {quote(spellings[0])}.")
        meaning.update({label: label if distinct else spellings[0] for label in spellings})
    return [meaning[label] for label in sizes]


def _check_classes(cells: pa.Array, name: str, report: Report) -> None:
    sizes = _sizes(cells.cast(pa.string()))
    _check_class_count(len(sizes), name)
    if cells.null_count:
        report.note(f"Kept {count(cells.null_count, 'row')} with no label as unlabelled.")
    if len(sizes) == 1:
        report.warn(f"The class column {name} has only one class. Learning needs at least two.")
    labels = pa.array(list(sizes))
    crowded = len(sizes) > 10 and np.median(list(sizes.values())) < _TINY
    fractions = len(sizes) > 5 and not pa.types.is_integer(cells.type)
    if matches(labels, _NUMBER).all() and (crowded or fractions):
        report.warn(
            f"The class column {name} looks continuous: it has {len(sizes)} different numbers. "
            "Choose another column as the class, or group its values into ranges."
        )
    elif tiny := [f"{quote(label)} ({size})" for label, size in sizes.items() if size < _TINY]:
        report.warn(
            f"Some classes have fewer than {_TINY} rows, too few to learn from and test on: "
            f"{listing(tiny)}."
        )
