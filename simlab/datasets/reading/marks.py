"""What people write around a number: a detection limit, "about", brackets or a footnote mark."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.cell_bytes import all_bytes
from simlab.datasets.reading.raw import matches

# A cell may carry several marks, so each is a bit.
BELOW, ABOVE, APPROXIMATE, FOOTNOTE, LETTER, BRACKETS, PARENTHESES = (1 << bit for bit in range(7))
LIMIT = BELOW | ABOVE

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_START = r"[-+−–]?[$€£¥]?\pZ?[-+−–]?[.,]?\p{Nd}"
_NUMBER = rf"{_START}.*?"
_DIGITS = rf"{_START}[\p{{Nd}}.,'’\pZ]*?"
_SYMBOLS = "[*＊∗†‡§¶#?]{1,4}"
_RAISED = rf"[{SUPERSCRIPTS}ᵃᵇᶜᵈᵉᶠª⁽⁾]"
_CITATION = r"\[\w{1,3}\]|\((?:\pL{1,3}|\*)\)|\(\d\)"

# Each pattern's group is what is left without the mark. The outer marks come first.
_PATTERNS = [
    (FOOTNOTE, rf"(.*\p{{Nd}}.*?)\pZ?{_SYMBOLS}"),
    (FOOTNOTE, rf"[*†‡]{{1,3}}\pZ?({_NUMBER})"),
    (FOOTNOTE, rf"(.*\p{{Nd}}%?)\pZ?(?:{_CITATION})"),
    (FOOTNOTE, rf"(.*\p{{Nd}}%?)\pZ?{_RAISED}(?:,?{_RAISED})*"),
    (BRACKETS, r"\[\pZ*([^][]*\p{Nd}[^][]*?)\pZ*\]"),
    (BRACKETS, r"\{\pZ*([^{}]*\p{Nd}[^{}]*?)\pZ*\}"),
    (PARENTHESES, r"([$€£¥]?)\pZ*\(\pZ*([^()]*\p{Nd}[^()]*?)\pZ*\)(\pZ?[%€]|)"),
    (BELOW, rf"(?:<=?|=<|[≤≦⩽＜])\pZ*({_NUMBER})"),
    (ABOVE, rf"(?:>=?|=>|[≥≧⩾＞])\pZ*({_NUMBER})"),
    (ABOVE, rf"({_DIGITS})\pZ?\+"),
    (APPROXIMATE, rf"(?:[~∼～≈≃]|(?i:ca\.?|c\.|approx\.?))\pZ*({_NUMBER})"),
    (APPROXIMATE, rf"({_DIGITS})\pZ*(?:±|\+/-)\pZ*[\d.,]*\d"),
]
_MAY_BE_MARKED = r".*[^-+\d.,' a-zA-Z%$/:_].*|(?i:c|approx).*\d.*|.*\d ?\+.*"
_POWER_OF_TEN = rf"(.*[^\d.,])?10[{SUPERSCRIPTS}]+"
# The first letters of the alphabet, provisional, revised, and the laboratory flags J and U. Other
# letters are more often units or magnitudes, as in 5g and 1.2k.
_LETTERED = r"([-+]?[\d.,' ]*\d) ?(?:[a-f](?:,?[a-f]){0,3}|[prA-EJU])"

# A word that starts with a letter can only be an infinity or an approximate number.
_MAY_BE_A_NUMBER = r"(?s)([^A-Za-z]|(?i:inf|ca[^a-z]|c\.|approx)).*"


def may_hold_numbers(words: pa.Array) -> bool:
    """False if none of the words can be a number, whatever marks are taken off it."""
    text = all_bytes(words).tobytes()
    if text.isascii() and not re.search(rb"(?i)\d|inf", text):
        return False
    return bool(matches(words, _MAY_BE_A_NUMBER).any())


def split_marks(words: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The words without their marks other than letters, and the marks that each one had."""
    marks = np.zeros(len(words), dtype=np.uint8)
    suspects = matches(words, _MAY_BE_MARKED)
    if not suspects.any():
        return words, marks
    odd = words.filter(suspects)
    suspects[suspects] = matches(odd, r".*\p{Nd}.*") & ~matches(odd, _POWER_OF_TEN)
    if matches(words, r"[\[({].*").all():
        # With no bare number beside them, (1,2) and [0,5] are pairs or intervals.
        suspects &= ~matches(words, r".*,\d\d?\D.*")
    bare, found = words.filter(suspects), marks[suspects]
    for mark, pattern in _PATTERNS:
        bare, stripped = _strip(bare, pattern, r"\1\2\3" if mark == PARENTHESES else r"\1")
        found[stripped] |= mark
    marks[suspects] = found
    return pc.replace_with_mask(words, pa.array(suspects), bare), marks


def split_letters(words: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The words without footnote letters, as in 12.3a, and which of them had any."""
    suffixed = words.filter(matches(words, r"[-+]?[\d.,' ]*\d ?\pL{1,2}"))
    # Beside 3h or 300m, the letters of 2d and 1.2b are units too.
    if not matches(suffixed, _LETTERED).all():
        return words, np.zeros(len(words), dtype=bool)
    return _strip(words, _LETTERED, r"\1")


def without_marks(cells: pa.Array) -> pa.Array:
    """The cells with any mark taken off their numbers."""
    return _strip(split_marks(cells)[0], _LETTERED, r"\1")[0]


def _strip(words: pa.Array, pattern: str, kept: str) -> tuple[pa.Array, np.ndarray]:
    found = matches(words, pattern)
    if not found.any():
        return words, found
    bare = pc.replace_substring_regex(words.filter(found), f"^(?:{pattern})$", kept)
    return pc.replace_with_mask(words, pa.array(found), bare), found
