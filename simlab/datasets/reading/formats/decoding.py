"""From bytes to text."""

import re
from codecs import BOM_UTF8

import chardet

from simlab.datasets.reading.formats.lines import with_plain_breaks
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Report, quote

_START_BYTES = 10_000


def decode(data: bytes, encoding: str | None, report: Report) -> bytes:
    """The text of a file in UTF-8, with ``\\n`` ending its lines."""
    named = encoding or _detect(data)
    # chardet names no encoding for text that begins as a binary format does: "BMI" as a bitmap.
    chosen = named or "utf-8"
    try:
        text = _as_utf8(data, chosen)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"Line {line} is not valid {chosen} text"
        if not named:
            cause = "The file is neither text nor a known kind of table, or its encoding is unclear"
        raise TableError(
            f"{cause}. Choose the encoding, or save the table as xlsx or as CSV in UTF-8.",
            "encoding",
        ) from error
    except (LookupError, TypeError, ValueError) as error:
        raise TableError(
            f"{quote(chosen)} is not a text encoding that fits this file. "
            "Choose one such as utf-8 or cp1252.",
            "encoding",
        ) from error
    report.decide(encoding=chosen)
    if not encoding and not chosen.startswith("utf"):
        report.warn(
            f"The file is not UTF-8 and was read as {chosen}. If {quote(_sample(text.decode()))} "
            "looks wrong, choose another encoding. Western European files are usually cp1252."
        )
    return _tidy(text)


def _as_utf8(data: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and (unmarked := data.removeprefix(BOM_UTF8)).isascii():
        return unmarked
    text = data.decode(encoding)
    # Some codecs yield lone surrogates, which Arrow cannot hold and `encode` refuses.
    return data if encoding == "utf-8" else text.encode()


def _tidy(text: bytes) -> bytes:
    if BOM_UTF8[:1] in text:  # One byte is found many times faster than three.
        text = text.replace(BOM_UTF8, b"")
    return with_plain_breaks(text.replace(b"\0", b"").rstrip(b"\x1a"))


def _detect(data: bytes) -> str | None:
    # A file's first accent, or its first escape into Japanese, may be in its last row. With
    # neither, the rest could not change the answer, and would take a quarter of the reading time.
    examined = _START_BYTES if data.isascii() and b"\x1b" not in data else len(data)
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=examined, compat_names=False
    )["encoding"]
    return "utf-8" if found in ("ascii", "utf-8-sig") else found


def _sample(text: str) -> str:
    """The first few cells whose spelling depends on the encoding."""
    first = re.search(r"[^\0-\x7f]", text)
    start = max(0, first.start() - 30) if first else 0
    cells = re.split(r"[,;\t\r\n]", text[start : start + 2000])
    return ", ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))
