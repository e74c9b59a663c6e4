"""From bytes to text."""

import codecs
import re

from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.options import Report, quote

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("koi8_r", "mac_roman", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
_OTHER_FORMATS = {
    r"%PDF-": "a PDF document",
    r"\s*<(\?xml|!doctype|html|table)": "a web page or XML",
    r'\s*(\[\s*[{\[]|\{\s*")': "JSON",
}
_SAVE_AS = "Save the table as CSV, xlsx, ods or Parquet."
_SAMPLE = 1 << 16


def decode(data: bytes, encoding: str | None, report: Report) -> str:
    """The text of a file, with ``\\n`` ending its lines."""
    chosen = encoding or _unicode_encoding(data)
    if chosen in (None, "utf-8"):
        _refuse_binary(data[:_SAMPLE])
    chosen = chosen or _legacy_encoding(data, report)
    try:
        text = data.decode(chosen)
        if not text.isascii():
            text.encode()  # Some codecs yield lone surrogates, which Arrow cannot hold.
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(
            f"Line {line} is not valid {chosen} text. Choose another encoding, "
            "or save the file as UTF-8.",
            "encoding",
        ) from error
    except (LookupError, TypeError, ValueError) as error:
        raise TableError(
            f"{quote(chosen)} is not a text encoding that fits this file. "
            "Choose one such as utf-8 or cp1252.",
            "encoding",
        ) from error
    report.decide(encoding=chosen)
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, text[:1000], re.I):
            raise TableError(f"The file is {what}, which is not read. {_SAVE_AS}")
    text = text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unicode_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:2000]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8"


def _refuse_binary(head: bytes) -> None:
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", head))
    if controls > max(2, len(head) / 100) or head.count(0) > len(head) / 2:
        raise TableError(f"The file is neither text nor a known kind of table. {_SAVE_AS}")


def _legacy_encoding(data: bytes, report: Report) -> str:
    first = re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start() if first else 0) + 1
    fields = re.split(rb"[\r\n\t,;]", data[start : start + 16 * _SAMPLE])
    foreign = list(dict.fromkeys(field for field in fields if not field.isascii()))[:500]
    sample = b"\n".join(foreign)

    as_utf8 = sample.decode(errors="replace")
    if as_utf8.count("\ufffd") * 4 < sum(not letter.isascii() for letter in as_utf8):
        return "utf-8"  # Damaged UTF-8: decoding names the line.

    from charset_normalizer import from_bytes

    # Statistics say little about a few accents among Latin letters, which are most often Western.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xff]){2,}", sample)))
    as_western = sample.decode("cp1252", errors="replace")
    western = in_runs * 3 < len(re.findall(rb"[\x80-\xff]", sample)) and not re.search(
        r"\ufffd|[a-z][³¹¿ŽŸ£¥ƒˆ][a-z]", as_western
    )
    best = None if western else from_bytes(sample, cp_isolation=_LEGACY).best()
    encoding = best.encoding if best else "latin-1" if "\ufffd" in as_western else "cp1252"
    example = sample.split(b"\n")[0].decode(encoding, errors="replace")
    report.warn(
        f"The file is not UTF-8 and was read as {encoding}. "
        f"If {quote(example)} looks wrong, choose another encoding."
    )
    return encoding
