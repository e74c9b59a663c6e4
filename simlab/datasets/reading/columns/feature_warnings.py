"""Warnings about features that deserve a second look."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from simlab.datasets.reading.columns.giveaways import telling_the_class, tracking_the_number
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.words import MISSING_TEXT, among, fold
from simlab.phrases import count, listing

_CODES_FOR_MISSING = (-999, -9999, -99999)


def check_features(features: list[Values], labels: pd.Series, report: Report) -> None:
    """Report gaps, look-alike categories, and columns that give the outcome away."""
    if gaps := {v.name: len(labels) - v.size for v in features if v.size < len(labels)}:
        report.note(
            f"Missing values: {count(sum(gaps.values()), 'cell')} in {listing(map(quote, gaps))}."
        )
    if dates := [values for values in features if values.are_dates]:
        report.note(f"Read as dates: {listing(quote(values.name) for values in dates)}.")
    if texts := [values for values in features if values.numbers is None and not values.are_dates]:
        report.note(f"Read as categories: {listing(quote(values.name) for values in texts)}.")
    for values in features:
        if values.numbers is None and not values.are_dates:
            _check_categories(values, report)
        elif (
            values.numbers is not None
            and float(np.fmin.reduce(values.numbers)) in _CODES_FOR_MISSING
        ):
            report.warn(
                f"{quote(values.name)} holds {values.known.min():.0f}, which was read as a "
                "number. If it stands for a missing value, empty those cells."
            )

    measured = [values.numbers for values in features if values.numbers is not None]
    if len(labels) > 5 and measured and all(map(_ends_with_total, measured)):
        report.warn("The last row is the sum of the rows above it. If it is a total, delete it.")

    if labels.dtype.kind == "f":
        if leaks := [quote(v.name) for v in tracking_the_number(features, labels)]:
            report.warn(
                f"The outcome is given away by {listing(leaks)}: one such column puts the rows in "
                "the same order. If it would not be known for a new case, ignore it."
            )
    elif leaks := [quote(v.name) for v in telling_the_class(features, labels)]:
        report.warn(
            f"The class is given away by {listing(leaks)}: one such column is enough to tell "
            "every row's class. If it would not be known for a new case, ignore it."
        )


def _ends_with_total(numbers: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        return bool(numbers[-1] and np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-3))


def _check_categories(values: Values, report: Report) -> None:
    name = quote(values.name)
    written = values.column.spellings.words
    marks = [mark for mark in written.filter(among(written, MISSING_TEXT)).to_pylist() if mark]
    declared = values.column.declared
    if words := [quote(mark) for mark in marks if mark.isalpha() and mark not in declared]:
        report.note(f"In {name}, {listing(words)} was read as missing.")
    if values.is_free_text or _holds_sentences(values):
        report.warn(
            f"{name} looks like free text or names: it has {values.distinct:,} different values in "
            f"{count(values.size, 'row')}. Each whole value is one category, and its words are not "
            "read, so a new value tells the model nothing. Ignore the column, or group its values."
        )
        return
    if declared:
        return
    groups = defaultdict(list)
    for value in pc.unique(values.text).drop_null()[:1000].to_pylist():
        groups[fold(value.removesuffix("."))].append(quote(value))
    if alike := next((group for group in groups.values() if len(group) > 1), None):
        report.warn(
            f"In {name}, {listing(alike)} look alike but were kept as different categories. "
            "If they are the same, spell them the same in the file."
        )


def _holds_sentences(values: Values) -> bool:
    """Whether a column's values are several words long, and most of them occur only once."""
    counts = values.text.drop_null().value_counts()
    once = counts.field("values").filter(pc.equal(counts.field("counts"), 1))
    if len(once) < max(5, len(counts) / 2):
        return False
    return bool(pc.mean(pc.count_substring(once, " ")).as_py() >= 2)
