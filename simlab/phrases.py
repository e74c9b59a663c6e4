"""Lists and counts as words, for messages."""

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


def count(number: int, noun: str) -> str:
    """A number with its noun: ``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
