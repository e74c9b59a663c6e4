"""Guessing which column is to be predicted, and whether it is a number."""

import re

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.outcomes import TableKind
from simlab.datasets.reading import limits
from simlab.datasets.reading.columns.class_column import are_crowded, are_fractions
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.words import fold
from simlab.datasets.table import Role
from simlab.phrases import name_words

_CLASS_WORDS = (
    re.compile(r"class(es|e|label)?|klasse|clase|labels?|target|class (label|name|id)"),
    re.compile(r"species|diagnosis|outcome|variety|survived|y"),
)
_NUMBER_WORDS = re.compile(
    r"(.* )?(price|prix|preis|precio|prezzo|preço|cost|rent|salary|wage|charges|yield)( .*)?"
    r"|saleprice|.* value|y|outcome|response"
)
_MOST_DRESSED = 20  # different numbers that, with a unit or words among them, may still be classes


def guess_label(
    free: list[Values],
    roles: dict[str, Role],
    kind: TableKind | None,
    report: Report,
    has_blank: bool = False,
) -> Values | None:
    """The column that the file declares, or else the likeliest one for this kind of outcome.

    ``has_blank`` says that an empty column is named like the outcome. No other is then taken
    merely for being last.
    """
    declared = [values for values in free if values.column.role == "class"]
    if declared and not declared[0].size and kind is None:
        return None
    if declared:
        report.note(f"The class is {quote(declared[0].name)}, as the file declares.")
        for other in declared[1:]:
            roles[other.name] = "ignored"
            report.warn(f"The file also declares {quote(other.name)} as a class. It was ignored.")
        return declared[0]
    features = [values for values in free if roles[values.name] == "feature"]
    named = [values for values in free if values.size and not values.column.role]
    if kind == "number":
        features, named = ([v for v in part if v.numbers is not None] for part in (features, named))
    label, number = _named_as_class(named), None
    if label is None:
        label = None if kind == "number" else _shaped_as_class(features)
        number = _named_as_number(features, kind)
    # Sheets joined from a workbook may each hold one class.
    if label is None and kind != "number":
        label = next((v for v in free if v.column.role == "id" and v.name == "sheet"), None)
    # A column that could be the class comes before a price, which the warning then names.
    if label is None and number and (kind == "number" or is_continuous(number)):
        label = number
    say = report.note if label and number in (None, label) else report.warn
    or_none = "" if label else " If there is nothing to predict, choose no outcome."
    if label is None and features and (kind or (_can_be_outcome(features[-1]) and not has_blank)):
        label = features[-1]
    if label:
        what = "outcome" if kind == "number" or (not kind and is_continuous(label)) else "class"
        rival = f", such as {quote(number.name)}," if number and number is not label else ""
        say(
            f"The {what} was guessed to be {quote(label.name)}. Choose another column{rival} if it "
            f"is not.{or_none}"
        )
    return label


def is_outcome_name(name: str) -> bool:
    """Whether a column's name alone says that it holds the outcome."""
    return are_outcome_words(name_words(name))


def are_outcome_words(words: str) -> bool:
    """`is_outcome_name`, for a name that is already in lower-case words."""
    return words != "y" and any(pattern.fullmatch(words) for pattern in _CLASS_WORDS)


def _can_be_outcome(values: Values) -> bool:
    """Whether a column is neither the same in every row, nor text with too many values."""
    if values.distinct == 1:
        return values.size < len(values.column.text)
    if values.numbers is not None or values.distinct <= limits.MAX_CLASSES:
        return True
    spellings = pc.unique(values.text.drop_null()).to_pylist()
    return len(set(map(fold, spellings))) <= limits.MAX_CLASSES


def is_continuous(values: Values) -> bool:
    """Whether a column has too many different numbers, or too many fractions, to be classes."""
    if values.numbers is None or values.found is None:
        return False
    if values.distinct > limits.MAX_CLASSES:
        return True
    if values.distinct <= 5:
        return False
    crowded = are_crowded(np.unique(values.known, return_counts=True)[1].tolist())
    if values.found.unit or values.found.odd.any():
        is_money = values.found.unit in list("$€£¥")
        return crowded and (is_money or values.distinct > _MOST_DRESSED)
    written = pc.unique(values.column.text.filter(~np.isnan(values.numbers))).to_pylist()
    return crowded or are_fractions(written)


def is_named_as_class(values: Values) -> bool:
    return bool(re.fullmatch(r"class(es|e|label)?|klasse|clase|labels?|class .*", values.words))


def _named_as_number(features: list[Values], kind: TableKind | None) -> Values | None:
    """The last column that is named like a price, and holds more than a few different numbers."""
    if kind not in (None, "number"):
        return None
    has_x = any(values.words == "x" for values in features)  # Then y is a coordinate.
    for values in reversed(features):
        named = _NUMBER_WORDS.fullmatch(values.words) and not (has_x and values.words == "y")
        if named and values.numbers is not None and (kind == "number" or values.distinct > 5):
            return values
    return None


def _named_as_class(columns: list[Values]) -> Values | None:
    if any(values.words == "x" for values in columns):  # Then y is a coordinate.
        columns = [values for values in columns if values.words != "y"]
    for rank, pattern in enumerate(_CLASS_WORDS):
        for values in reversed(columns):
            if not pattern.fullmatch(values.words):
                continue
            if rank == 0 or values.numbers is None or (values.is_whole and values.distinct <= 20):
                return values
    return None


def _shaped_as_class(features: list[Values]) -> Values | None:
    """Of the columns with a few repeated values, the last or first; else the likeliest."""

    def is_discrete(values: Values) -> bool:
        if values.numbers is not None and not values.is_whole:
            return False
        few = values.size / (2 if values.numbers is not None and values.size > 6 else 1)
        return 2 <= values.distinct <= min(few, limits.MAX_CLASSES) and not values.are_years

    for edge in features[-1:] + features[:1]:
        if is_discrete(edge) and (edge.numbers is None or edge.distinct <= 10):
            return edge
    likely = [values for values in features if is_discrete(values)]
    return min(reversed(likely), key=lambda v: (v.numbers is not None, v.distinct), default=None)
