"""The class column: which rows are unlabelled, and which spellings are one class."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading import limits
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, matches
from simlab.datasets.reading.words import (
    BLANKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    as_series,
    blank_out,
    declared_spellings,
    fold,
    tidy,
    tidy_cells,
    tidy_value,
)
from simlab.phrases import count, listing

_INTEGER = r"[-+]?\d{1,18}([.,]0*)?|[-+]?\d\.\d+[eE]\+?0?\d"
_NUMBER = r"[-+]?[\d.,]*\d([eE][-+]?\d+)?"
_TINY = 5


def read_labels(
    table: Columns,
    column: Column,
    keep_apart: bool | Iterable[str],
    report: Report,
    plural: str = "classes",
) -> pd.Series:
    """The labels as text or, if all are whole numbers, as nullable integers.

    ``plural`` is what a warning calls them.
    """
    name = quote(column.name)
    # The work is done on the distinct spellings, each of which stands for a number of rows.
    written, codes = column.spellings
    rows = np.bincount(codes)
    cells = blank_out(tidy_cells(written, column.declared), BLANKS)
    # Leave room for spellings that merge, but do not walk through a million measurements.
    _check_class_count(pc.count_distinct(cells).as_py(), name, 10)
    cells = blank_out(cells, _marks_for_unlabelled(table, column, _sizes(cells, rows), report))
    # Tidying joins TRUE with true, and that is a merge which the user may undo like any other.
    cells = _restore_truth_spellings(cells, written)
    sizes = _sizes(cells, rows)
    if not sizes:
        raise TableError(f"The class column {name} has no labels. Choose another column.", "label")
    apart = _labels_to_keep_apart(keep_apart, sizes, report)
    classes = _classes(sizes, apart, set(declared_spellings(column.declared).values()), report)
    cells = pa.array(classes).take(pc.index_in(cells, pa.array(list(sizes), pa.string())))
    _check_classes(cells, rows, name, report, plural)
    cells = cells.take(codes)
    if pa.types.is_string(cells.type):
        return as_series(cells).rename(column.name)
    return cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).rename(column.name)


def same_class(label: str, classes: Iterable[Any]) -> Any:
    """The class that a file's tidy label would be merged with, or None if it would be a new one."""
    for name in classes:
        pair = [label, str(name)]
        first, second = _integers(pair) or map(_spelling_key, pair)
        if label == str(name) or (first == second and not _is_short_code(first)):
            return name
    return None


def whole_number(label: str) -> int | None:
    """The whole number that a label spells, if it does."""
    integers = _integers([label])
    return integers[0] if integers else None


def _spelling_key(label: str) -> str:
    return fold(label.removesuffix(".")) or label


def _is_short_code(key: int | str) -> bool:
    """In short codes, such as the genotypes Aa and aa, case carries meaning."""
    return isinstance(key, str) and len(key) <= 2 and key != "no"


def are_crowded(sizes: list[int]) -> bool:
    """Whether classes of these sizes are many, and mostly too small to learn."""
    return len(sizes) > 10 and bool(np.median(sizes) < _TINY)


def are_fractions(labels: list[str]) -> bool:
    """Whether labels are all bare numbers, and not all plain whole ones."""
    return bool(matches(pa.array(labels), _NUMBER).all()) and _integers(labels) is None


def _restore_truth_spellings(cells: pa.Array, written: pa.Array) -> pa.Array:
    """The cells, with True and False as written wherever the file spells one in several ways."""
    for word in ("True", "False"):
        same = pc.equal(cells, word).fill_null(False)
        if pc.count_distinct(written.filter(same)).as_py() > 1:
            cells = pc.if_else(same, written, cells)
    return cells


def _labels_to_keep_apart(
    keep_apart: bool | Iterable[str], sizes: dict[str, int], report: Report
) -> set[str]:
    if keep_apart is True:
        return set(sizes)
    if not keep_apart:
        return set()
    if isinstance(keep_apart, str):
        keep_apart = [keep_apart]
    if not isinstance(keep_apart, Iterable):
        raise TableError("Give the labels to keep apart as a list, or True for all.", "keep_apart")
    wanted = [tidy(str(label)) for label in keep_apart]
    if absent := [quote(label) for label in wanted if label not in sizes]:
        report.note(f"There is no label {listing(absent)} to keep apart.")
    return set(wanted)


def _sizes(cells: pa.Array, rows: np.ndarray) -> dict[str, int]:
    """The number of rows with each label, given the number that each cell stands for."""
    sizes: dict[str, int] = {}
    for label, size in zip(cells.to_pylist(), rows.tolist(), strict=True):
        if label is not None:
            sizes[label] = sizes.get(label, 0) + size
    return sizes


def _check_class_count(classes: int, name: str, slack: int = 1) -> None:
    if classes > limits.MAX_CLASSES * slack:
        raise TableError(
            f"The class column {name} has {classes:,} different values, and the limit is "
            f"{limits.MAX_CLASSES} classes. Choose another column as the class, or group its "
            "values into ranges. If they are measurements, choose a number as the kind of outcome.",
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
        if label in column.declared or (label == "-" and "+" in sizes):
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


def _classes(
    sizes: dict[str, int], apart: set[str], declared: set[str], report: Report
) -> list[str] | list[int]:
    """The class of each label. A label in `apart` is merged with none, nor are two declared."""
    integers = _integers(list(sizes))
    keys: Sequence[int | str] = integers or [_spelling_key(label) for label in sizes]
    groups: dict[int | str, list[str]] = defaultdict(list)
    for label, key in zip(sizes, keys, strict=True):
        groups[key].append(label)

    merges, kept_apart = [], []
    for key, spellings in groups.items():
        spellings.sort(key=lambda label: (label not in declared, -sizes[label]))
        if len(spellings) == 1 or len(declared.intersection(spellings)) > 1:
            continue
        if _is_short_code(key):
            if not apart.intersection(spellings):
                report.warn(
                    f"The labels {_with_sizes(spellings, sizes)} look alike but were kept apart. "
                    "If they are one class, spell them the same in the file."
                )
            continue
        kept_apart += [label for label in spellings if label in apart]
        if len(merged := [label for label in spellings if label not in apart]) > 1:
            merges.append(merged)
    report.decide(merges=merges, kept_apart=kept_apart)
    if kept_apart:
        report.note(f"Kept apart, as asked: {_with_sizes(kept_apart, sizes)}.")

    names: dict[str, str] = {}
    for spellings in merges:
        name = tidy_value(spellings[0])
        if name in kept_apart:
            name = spellings[0]
        names |= dict.fromkeys(spellings, name)
        # That 1 and 1.0 are one class needs no second look.
        say = report.note if integers else report.warn
        say(
            f"The labels {_with_sizes(spellings, sizes)} were merged as {quote(name)}. "
            "If they are different classes, choose to keep them apart."
        )
    classes = [names.get(label, label) for label in sizes]
    if integers and len(set(integers)) == len(set(classes)):
        return integers
    return classes


def _with_sizes(labels: list[str], sizes: dict[str, int]) -> str:
    return listing(f"{quote(label)} ({count(sizes[label], 'row')})" for label in labels)


def _check_classes(
    cells: pa.Array, rows: np.ndarray, name: str, report: Report, plural: str
) -> None:
    sizes = _sizes(cells.cast(pa.string()), rows)
    _check_class_count(len(sizes), name)
    if unlabelled := int(rows.sum()) - sum(sizes.values()):
        report.note(f"Kept {count(unlabelled, 'row')} with no label as unlabelled.")
    if len(sizes) == 1:
        report.warn(f"The class column {name} has only one class. Learning needs at least two.")
    labels = pa.array(list(sizes))
    crowded = are_crowded(list(sizes.values()))
    fractions = len(sizes) > 5 and not pa.types.is_integer(cells.type)
    if matches(labels, _NUMBER).all() and (crowded or fractions):
        report.warn(
            f"The class column {name} looks continuous: it has {len(sizes)} different numbers. "
            "If they are measurements, choose a number as the kind of outcome."
        )
    elif tiny := [f"{quote(label)} ({size})" for label, size in sizes.items() if size < _TINY]:
        report.warn(
            f"Some {plural} have fewer than {_TINY} rows, too few to learn from and test on: "
            f"{listing(tiny)}."
        )
