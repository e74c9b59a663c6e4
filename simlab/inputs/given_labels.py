"""Labels that a user gives to rows: checked, spelled as the table spells them, and put in it."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.labels import class_codes
from simlab.datasets.outcomes import LARGEST_NUMBER
from simlab.datasets.reading.columns.class_column import same_class, whole_number
from simlab.datasets.reading.limits import MAX_CLASSES
from simlab.datasets.reading.words import MISSING_TEXT, tidy_value
from simlab.datasets.table import Table
from simlab.phrases import name_all


def is_label(table: Table, label: Any) -> bool:
    return _is_number(label) if table.outcome == "number" else label in table.classes


def checked_label(table: Table, label: Any) -> Any:
    """One of the table's classes or grades, or a number, as the table holds it."""
    if table.outcome == "number":
        return _checked_number(label)
    if not table.classes:
        raise ValueError("The table has no classes yet. Label some rows first.")
    if (code := class_codes([label], table.classes)[0]) < 0:
        raise ValueError(f"A label must be one of the classes, {name_all(table.classes)}.")
    return table.classes[code]


def takes_new_classes(source: Table) -> bool:
    """Whether a label may name a new class. Where every row has its class, that would be a slip."""
    return not source.has_outcome or (source.outcome == "class" and source.labels.hasnans)


def may_take_numbers(source: Table) -> bool:
    """Whether a table has no outcome yet, and any label that it has is a number."""
    if source.has_outcome:
        return False
    return bool(np.isfinite(pd.to_numeric(source.classes, errors="coerce")).all())


def named_class(label: Any, classes: list[Any]) -> Any:
    """The class that a label names: one of these, in any spelling that a file may use, or another.

    Examples
    --------
    >>> [named_class(label, ["Oak"]) for label in ("oak ", " red  elm")], named_class("3", [1, 2])
    (['Oak', 'red elm'], 3)
    """
    if not isinstance(label, str | Real | np.bool_):
        raise ValueError(f"A class is named by a word or a whole number, not {label!r}.")
    if (code := class_codes([label], classes)[0]) >= 0:
        return classes[code]
    text = tidy_value(str(label))
    if (known := same_class(text, classes)) is not None:
        return known
    if text in MISSING_TEXT:
        raise ValueError(f"A class needs a name, and {text!r} would be read as no label.")
    if len(classes) >= MAX_CLASSES:
        raise ValueError(f"There are already {MAX_CLASSES} classes, which is the limit.")
    example = classes[0] if classes else label
    if isinstance(example, str):
        if isinstance(label, float):
            raise ValueError(f"The labels are classes, {name_all(classes)}, not numbers: {label}.")
        return text
    if pd.api.types.is_bool(example) and text in ("True", "False"):
        return text == "True"
    if pd.api.types.is_bool(example) or (number := whole_number(text)) is None:
        message = f"A new class must be like the others, {name_all(classes)}, not {text!r}."
        if isinstance(label, float):
            message += " For a numeric outcome, give every label as a float."
        raise ValueError(message)
    return number if isinstance(example, Integral) else float(number)


def corrected(source: Table, corrections: dict[int, Any]) -> tuple[Table, dict[int, Any]]:
    """The table with these labels, and those of them that differ from its own."""
    if not corrections:
        return source, {}
    rows = list(corrections)
    if not all(0 <= row < len(source) for row in rows):
        raise ValueError(f"The table has no row at some of the positions {name_all(rows)}.")
    given = list(corrections.values())
    if _starts_a_number(source, given):
        kind, asked = "number", list(map(_checked_number, given))
    elif takes_new_classes(source):
        kind, asked = "class", _named_classes(given, source.classes)
    else:
        kind, asked = source.outcome, [checked_label(source, label) for label in given]
    changed = {
        row: label
        for row, label, own in zip(rows, asked, source.labels.iloc[rows], strict=True)
        if pd.isna(own) or label != own
    }
    if not changed:
        return source, {}
    labels = source.labels.astype(float) if kind == "number" else source.labels.copy()
    if kind == "class":
        labels = _with_room_for(labels, list(changed.values()))
    labels.iloc[list(changed)] = list(changed.values())
    if not source.has_outcome and labels.nunique() < 2:
        kind = "none"
    return replace(source, labels=labels, outcome=kind), changed


def _starts_a_number(source: Table, labels: list[Any]) -> bool:
    """Whether a table with no outcome is given a ``float`` first, and not the name of a class."""
    return may_take_numbers(source) and isinstance(labels[0], float)


def _checked_number(label: Any) -> float:
    if not _is_number(label):
        raise ValueError(f"The outcome must be a finite number, not {label!r}.")
    return float(label)


def _is_number(label: Any) -> bool:
    return isinstance(label, Real) and abs(float(label)) <= LARGEST_NUMBER


def _named_classes(labels: list[Any], classes: list[Any]) -> list[Any]:
    classes, named = list(classes), []
    for label in labels:
        named.append(named_class(label, classes))
        if named[-1] not in classes:
            classes.append(named[-1])
    return named


def _with_room_for(labels: pd.Series, given: list[Any]) -> pd.Series:
    """The labels, in a type that can hold the given classes too."""
    if labels.isna().all():
        dtype = "str" if isinstance(given[0], str) else pd.array(given).dtype
        return pd.Series(None, labels.index, dtype=dtype, name=labels.name)
    if isinstance(labels.dtype, pd.CategoricalDtype):
        new = [label for label in dict.fromkeys(given) if label not in labels.cat.categories]
        return labels.cat.add_categories(new)
    return labels
