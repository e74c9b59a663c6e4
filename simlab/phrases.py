"""Lists, counts, times and sizes as words, for messages."""

import re
from collections.abc import Iterable


def listing(items: Iterable[object], most: int = 5) -> str:
    """Items as a phrase: ``a, b and 3 more``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def name_all(names: Iterable[object]) -> str:
    """Names as a phrase, each in quotes."""
    return listing((f"'{name}'" for name in names), most=8)


def said_once(notices: Iterable[str]) -> list[str]:
    """Notices without their repeats. Of those that differ only in a share, the first is kept.

    >>> said_once(["33% of the rows are odd.", "34% of the rows are odd.", "Check them."])
    ['33% of the rows are odd.', 'Check them.']
    """
    first: dict[str, str] = {}
    for notice in notices:
        first.setdefault(re.sub(r"[\d.]+% of ", "% of ", notice), notice)
    return list(first.values())


def name_words(name: str) -> str:
    """A column's name in lower-case words: ``passenger id`` for ``PassengerId``."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+°?", parted.lower()))


def count(number: int, noun: str) -> str:
    """A number with its noun: ``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A percentage that says 0 only when it is none, and 100 only when it is all."""
    if 0 < share < 0.005:
        return "under 1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"


def duration(seconds: float) -> str:
    """A time in a fitting unit: ``0.25 s``, ``12 min``, ``3.5 h``."""
    if seconds < 90:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def size(number_of_bytes: float) -> str:
    """An amount of memory or disk in a fitting unit: ``250 MB``, ``3.5 GB``."""
    if number_of_bytes < 10**9:
        return f"{max(number_of_bytes / 10**6, 1):,.0f} MB"
    return f"{number_of_bytes / 10**9:,.1f} GB"


def first_line(error: Exception) -> str:
    """The gist of another library's error, to go inside a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
