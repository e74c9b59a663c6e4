"""Finding the order of grades, and putting labels in an order that is given."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.encoders.cells import as_text
from simlab.phrases import name_all


def _two_sided(low: str, high: str) -> str:
    """A scale such as that from "strongly disagree" to "strongly agree"."""
    degrees = ["(extremely|completely|totally) ", "(very|strongly|highly|much) ", ""]
    degrees += ["(moderately|mostly|fairly|rather) ", "(somewhat|slightly|partly|tend to) "]
    middle = "neutral|undecided|neither( .* nor .*)?|medium|mid(dle)?|med|moderate|average|normal"
    return ";".join(
        [
            *(f"{degree}({low})" for degree in degrees),
            f"{middle}|intermediate|ok|okay|fair|mixed|unchanged|no change|(about )?(the )?same",
            *(f"{degree}({high})" for degree in reversed(degrees)),
        ]
    )


# The steps of each scale, from lowest to highest, as patterns that are parted by semicolons.
_SCALES = [
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied|unsatisfied", "satisfied"),
    _two_sided("unhappy", "happy"),
    _two_sided("unlikely", "likely"),
    _two_sided("unimportant", "important"),
    _two_sided("negative", "positive"),
    _two_sided("worse", "better"),
    _two_sided("easy", "hard|difficult"),
    _two_sided("weak", "strong"),
    _two_sided("small", "large|big"),
    "none|no;" + _two_sided("low", "high") + ";critical|extreme",
    "terrible|awful;very (poor|bad);poor|bad;below average;fair;average|ok|okay|neutral|medium"
    "|satisfactory|acceptable;above average;good;very good;great;excellent;outstanding",
    "never;almost never|very rarely;rarely|seldom;occasionally;sometimes;often|frequently"
    ";very (often|frequently);usually;almost always;always",
    "none|absent|normal|healthy;minimal|trace;very mild;mild|slight|minor;moderate"
    ";moderately severe;severe|major;very severe;critical|extreme|profound",
    "not at all( .*)?;(slightly|a little)( .*)?;somewhat( .*)?;moderately( .*)?"
    ";quite( .*)?;(very|a lot)( .*)?;extremely( .*)?",
    "beginner|novice;elementary|basic;intermediate;advanced;expert",
    "cold;cool;mild;warm;hot",
    "bronze;silver;gold;platinum",
    "fail;pass;merit;distinction",
    "xxs;xs;s;m;l;xl;xxl",
    "sehr niedrig;niedrig|gering;mittel;hoch;sehr hoch",
    "très faible;faible|bas;moyen(ne)?;élevée?|fort|haut;très élevée?",
    "muy baj[oa];baj[oa];medi[oa];alt[oa];muy alt[oa]",
]
_SCHOOL_MARKS = ["f", *(letter + sign for letter in "edcba" for sign in ("-", "", r"\+"))]
_ROMAN = ["0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
_RANK_WORDS = "stage|grade|level|rank|tier|score|rating|phase|band"


def find_order(labels: Sequence[Any]) -> list[Any] | None:
    """Distinct labels from lowest to highest, if their numbers or words show an order.

    Examples
    --------
    >>> find_order(["High", "very_low", "Middle"]), find_order(["oak", "elm"])
    (['very_low', 'Middle', 'High'], None)
    >>> find_order(["18-65", ">65", "<18"])
    ['<18', '18-65', '>65']
    """
    texts = [_words(label) for label in labels]
    found = [_numbers(texts), *(_steps(texts, scale.split(";")) for scale in _SCALES)]
    found.append(_steps([re.sub(f"^({_RANK_WORDS}) ", "", text) for text in texts], _ROMAN))
    # A, B and C alone are as often plain names, or stages that rise from A.
    if any(text == "f" or text.endswith(("+", "-")) for text in texts):
        found.append(_steps(texts, _SCHOOL_MARKS))
    for ranks in found:
        if ranks is not None and len(set(ranks)) == len(labels) > 1:
            return [labels[place] for place in np.argsort(ranks)]
    return None


def in_order(labels: pd.Series, order: Iterable[Any]) -> pd.Series:
    """The labels as an ordered ``Categorical``. The order may hold grades that no row has.

    A grade is matched whatever its case or spacing, unless that leaves a doubt.

    Examples
    --------
    >>> in_order(pd.Series(["Hi", "Lo"]), ["lo", "mid", "hi"]).cat.categories.tolist()
    ['Lo', 'mid', 'Hi']
    """
    if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable):
        raise ValueError("Give the order as a list of the grades, from lowest to highest.")
    present = labels.dropna().unique().tolist()
    exact = {as_text(label): label for label in present}
    uses = Counter(map(_words, present))
    alike = {_words(label): label for label in present if uses[_words(label)] == 1}
    grades = []
    for name in (as_text(grade).strip() for grade in order):
        if not name:
            raise ValueError("The order holds an empty grade.")
        grade = exact.get(name, alike.get(_words(name), name))
        grades.append(int(name) if grade not in present and _is_like(present, name) else grade)
    if repeated := [grade for grade, times in Counter(grades).items() if times > 1]:
        raise ValueError(f"The order names {name_all(repeated)} more than once.")
    if lacking := [label for label in present if label not in grades]:
        raise ValueError(
            f"The order lacks {name_all(sorted(lacking))}. List every grade, from lowest to "
            "highest. If a label is not a grade, empty its cells."
        )
    codes = pd.Index(grades, dtype=object).get_indexer(pd.Index(labels, dtype=object))
    if len({type(grade) for grade in grades}) > 1:
        grades = [as_text(grade) for grade in grades]
    dtype = pd.CategoricalDtype(grades, ordered=True)
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), labels.index, name=labels.name)


def _is_like(present: list[Any], name: str) -> bool:
    """Whether an unused grade is a whole number, as the labels are."""
    return all(type(label) is int for label in present) and bool(re.fullmatch(r"-?\d+", name))


def _words(label: Any) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=[^\W\d])-(?=[^\W\d])", " ", as_text(label))
    return " ".join(words.casefold().removesuffix(".").split())


def _steps(texts: list[str], scale: list[str]) -> list[float] | None:
    """Each text's step on a scale, or None if some text is not on it."""
    ranks: list[float] = []
    for text in texts:
        steps = (rank for rank, pattern in enumerate(scale) if re.fullmatch(pattern, text))
        if (rank := next(steps, None)) is None:
            return None
        ranks.append(rank)
    return ranks


def _numbers(texts: list[str]) -> list[float] | None:
    """The number that each text starts with, as in "2 stars", "stage 2", "<18" and "18-65"."""
    below, above = "<=?|≤|under|below|less than|up to", ">=?|≥|over|above|more than"
    ranks = []
    for text in texts:
        plain = re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£]", "", text)
        found = re.match(rf"(?:({below})|({above})|{_RANK_WORDS})? ?({_NUMBER})(?![.,]\d)", plain)
        if not found:
            return None
        nudge = 1e-6 * (bool(found[2]) - bool(found[1]))
        ranks.append(float(found[3].replace(",", ".")) + nudge)
    return ranks
