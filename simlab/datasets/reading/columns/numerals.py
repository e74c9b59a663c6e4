"""Read numbers as people write them, and decide the decimal mark."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading import marks
from simlab.datasets.reading.cell_bytes import all_bytes, offsets_and_bytes
from simlab.datasets.reading.columns.plain_numbers import read_plain
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, flags, matches
from simlab.datasets.reading.words import MISSING_NUMBER, among, blank_out


def _grammar(mark: str, groups: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{groups}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
    return rf"[-+]?(({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"


_GRAMMAR = {".": _grammar(".", ", '"), ",": _grammar(",", ". '")}
_INFINITE = r"[-+]?((?i:inf|infinity)|∞)"
# Such as 1.234 or 1,234, where the mark may part thousands or decimals.
_TWO_WAYS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_UNIT = r"^(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<number>[-+]?[\d.,' ]*\d) ?(?P<after>.*)$"
_UNIT = re.compile(r"[$€£¥]|%|°[CF]?|[^\W\d]{1,7}[23]?(/\w{1,4})?")
_MONEY = re.compile(
    r"[$€£¥]|\b(profits?|income|earnings|revenues?|balance|cash ?flow|cash|equity|margin|surplus"
    r"|ebit(da)?|pnl|p&l|amount|usd|eur|gbp)\b"
)
_POINT_CURRENCIES = ("$", "£", "¥")  # which nobody writes with a decimal comma and three decimals
_NAMES = {".": "point", ",": "comma"}
# Normalising would turn 10⁴ into 104, and 1½ into 11/2.
_NOT_RAISED = re.compile(f"[^{marks.SUPERSCRIPTS}¼½¾]+")
_PROBES = (10, 1000)


@dataclass
class Numbers:
    """A column read as numbers."""

    values: np.ndarray  # NaN where missing or not a number
    stray: np.ndarray  # the cells that are neither
    marks: np.ndarray  # what was taken off each number, as the bits in `marks`
    unit: str = ""
    infinite: int = 0
    accounting: bool = False  # whether parentheses were read as a minus sign
    plain: bool = False  # whether it is known, without looking, that there is nothing to report

    def marked(self, mark: int) -> np.ndarray:
        return self.marks & mark > 0

    @property
    def odd(self) -> np.ndarray:
        """The cells that hold anything but a bare number."""
        return self.stray | (self.marks > 0)


@dataclass
class _Scan:
    """A column's cells read with either decimal mark."""

    column: Column
    present: np.ndarray
    by_mark: dict[str, np.ndarray]
    marks: np.ndarray
    unit: str = ""

    @property
    def text(self) -> pa.Array:
        return self.column.text

    def only(self, mark: str) -> np.ndarray:
        """The cells that are numbers with this mark and not with the other."""
        other = self.by_mark["," if mark == "." else "."]
        return ~np.isnan(self.by_mark[mark]) & np.isnan(other)

    @property
    def two_ways(self) -> np.ndarray:
        point, comma = self.by_mark["."], self.by_mark[","]
        return (point != comma) & ~np.isnan(point) & ~np.isnan(comma)

    @property
    def is_numeric(self) -> bool:
        numbers = ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])
        found = int(np.count_nonzero(numbers))
        strays = int(np.count_nonzero(self.present)) - found
        return found >= strays and not are_bands(self.marks[numbers], strays)


def are_bands(found: np.ndarray, strays: int) -> bool:
    """Whether numbers with these marks only bound ranges, as in <18, 18-65 and >65."""
    if not len(found) or not (found & marks.LIMIT).all():
        return False
    return bool(strays or ((found & marks.BELOW).any() and (found & marks.ABOVE).any()))


def read_numbers(
    table: Columns,
    columns: list[Column],
    decimal: str | None,
    report: Report,
    others: Sequence[Column] = (),
    matrix: np.ndarray | None = None,
) -> dict[str, Numbers]:
    """The columns as numbers, by name, with the decimal mark that the cells themselves show.

    The `others` are not read, but help to settle the mark where the columns leave a doubt. Each
    column's values are a row of the `matrix`, which is made here unless it is given.
    """
    if matrix is None:
        matrix = np.empty((len(columns), len(table.lines)))
    read_plain(columns, matrix)
    rows = {column.name: row for column, row in zip(columns, matrix, strict=True)}
    scans = {column.name: _scan(column) for column in columns if not column.plain}
    if decimal == "," or (decimal is None and (others or _may_have_commas(scans, report))):
        # The plain columns may then have a say in the mark, or be read with the other one.
        scans = {c.name: scans.get(c.name) or _both_ways(c, c.cells, rows[c.name]) for c in columns}
    numeric = {name: scan for name, scan in scans.items() if scan.is_numeric}
    witnesses = list(numeric.values())
    if decimal is None and any(scan.two_ways.any() for scan in witnesses):
        witnesses += [scan for scan in map(_scan, others) if scan.is_numeric]
    shown = [mark for mark in _NAMES if any(scan.only(mark).any() for scan in witnesses)]
    if decimal is None and len(shown) == 2:
        report.warn("Some numbers have a decimal point and others a decimal comma. Both were read.")
    elif decimal is None:
        decimal = shown[0] if shown else _undisputed_mark(table, numeric, report)
    if report.reading and report.reading.format not in ("parquet", "libsvm"):
        report.decide(decimal=decimal)
    if decimal == ",":
        report.note("The decimal mark is a comma.")

    # The plain columns share these arrays.
    no_strays, no_marks = np.zeros(matrix.shape[1], bool), np.zeros(matrix.shape[1], np.uint8)
    numbers = {}
    for name, row in rows.items():
        if name in scans:
            numbers[name] = _settle(table, scans[name], decimal, name in numeric, row, report)
        else:
            numbers[name] = Numbers(row, no_strays, no_marks, plain=True)
    return numbers


def _may_have_commas(scans: dict[str, _Scan], report: Report) -> bool:
    """Whether anything speaks for a decimal comma. If not, no plain column can."""
    if _is_european(report):
        return True
    numeric = (scan for scan in scans.values() if scan.is_numeric)
    return any(scan.only(",").any() or scan.two_ways.any() for scan in numeric)


def _is_european(report: Report) -> bool:
    """Where decimal commas are written, semicolons part the columns."""
    return report.reading is not None and report.reading.separator == ";"


def _settle(
    table: Columns, scan: _Scan, decimal: str | None, numeric: bool, row: np.ndarray, report: Report
) -> Numbers:
    """A column read with the file's decimal mark, or with either. Its values go into `row`."""
    name = scan.column.name
    values = scan.by_mark[decimal] if decimal else _either_mark(table, name, scan)
    infinite = np.isinf(values)
    stray = scan.present & np.isnan(values)
    if decimal and numeric:
        if np.count_nonzero(stray) * 2 > np.count_nonzero(scan.present):
            report.warn(
                f"{quote(name)} holds numbers only if the decimal mark is not a "
                f"{_NAMES[decimal]}. Choose the other decimal mark to read them."
            )
        _note_thousands(name, scan, decimal, report)
    row[:] = values
    row[infinite] = np.nan
    found = scan.marks * ~np.isnan(row) if scan.marks.any() else scan.marks
    numbers = Numbers(row, stray, found, scan.unit, int(np.count_nonzero(infinite)))
    _read_parentheses(name, numbers)
    return numbers


def _read_parentheses(name: str, numbers: Numbers) -> None:
    """Accountants write (12.3) for -12.3, and others for an uncertain 12.3.

    It is negative only in a column of money that has no minus sign.
    """
    enclosed = numbers.marked(marks.PARENTHESES)
    if not enclosed.any() or (numbers.values < 0).any():
        return
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    if _MONEY.search(f"{words} {numbers.unit}"):
        numbers.values[enclosed] *= -1
        numbers.accounting = True


def _note_thousands(name: str, scan: _Scan, decimal: str, report: Report) -> None:
    """Say so if only the other columns show that a column's mark parts thousands."""
    grouped = scan.two_ways & (np.abs(scan.by_mark[decimal]) >= 1000)
    evident = decimal == "." and scan.unit in _POINT_CURRENCIES
    if grouped.any() and not evident and not scan.only(decimal).any():
        row = int(grouped.argmax())
        report.warn(
            f"In {quote(name)}, {quote(scan.text[row].as_py())} was read as "
            f"{scan.by_mark[decimal][row]:.0f}, since the decimal mark is a {_NAMES[decimal]}."
        )


def _undisputed_mark(table: Columns, scans: dict[str, _Scan], report: Report) -> str:
    """The mark of a file in which no cell settles it."""
    for scan in scans.values():
        if (
            scan.unit in _POINT_CURRENCIES
            and matches(scan.text.filter(scan.two_ways), ".*,.*").any()
        ):
            return "."
    for name, scan in scans.items():
        doubtful = scan.two_ways
        if doubtful.any() and not _is_european(report):
            doubtful &= flags(pc.match_substring(scan.text, ","))
        if doubtful.any():
            raise _ambiguous(table, name, scan, int(doubtful.argmax()))
    return "."


def _either_mark(table: Columns, name: str, scan: _Scan) -> np.ndarray:
    """In a file with both marks, each column must settle its own doubtful cells."""
    point, comma = scan.by_mark["."], scan.by_mark[","]
    points, commas = scan.only(".").any(), scan.only(",").any()
    if scan.is_numeric and points == commas and scan.two_ways.any():
        raise _ambiguous(table, name, scan, int(scan.two_ways.argmax()))
    first, second = (comma, point) if commas else (point, comma)
    return np.where(np.isnan(first), second, first)


def _ambiguous(table: Columns, name: str, scan: _Scan, row: int) -> TableError:
    low, high = sorted((values[row] for values in scan.by_mark.values()), key=abs)
    return TableError(
        f"{quote(scan.text[row].as_py())} in column {quote(name)}, {table.where(row)}, could be "
        f"about {low:.0f} or {high:.0f}. Choose the decimal mark: a point or a comma.",
        "decimal",
    )


def _scan(column: Column) -> _Scan:
    if not column.is_text:
        values = column.cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return _Scan(column, ~np.isnan(values), {".": values, ",": values}, _no_marks(values))
    scan = _scan_plain(column) or _scan_written(column)
    if column.stored is not None and column.stored.any():
        exact = _cast(blank_out(column.text, MISSING_NUMBER), column.stored)
        scan.by_mark = {m: np.where(column.stored, exact, v) for m, v in scan.by_mark.items()}
    return scan


def _no_marks(values: np.ndarray) -> np.ndarray:
    return np.zeros(len(values), dtype=np.uint8)


def _cast(text: pa.Array, which: np.ndarray) -> np.ndarray:
    values = np.full(len(text), np.nan)
    values[which] = text.filter(which).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _scan_plain(column: Column) -> _Scan | None:
    """The fast way, for a column of numbers as programs write them."""
    try:
        for size in _PROBES:  # A cast is slow to fail, so try a little first.
            blank_out(column.head(size), MISSING_NUMBER).cast(pa.float64())
        text = blank_out(column.cells, MISSING_NUMBER)
        point = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return _both_ways(column, text, point)


def _both_ways(column: Column, text: pa.Array, point: np.ndarray) -> _Scan:
    """The scan of a column of bare numbers, given their values with a decimal point."""
    comma = point
    if ord(".") in all_bytes(text):
        dot = pc.find_substring(text, ".").fill_null(-1).to_numpy()
        comma = np.where(dot < 0, point, np.nan)
        doubtful = (dot > 0) & (np.diff(offsets_and_bytes(text)[0]) - dot == 4)
        doubtful[doubtful] = matches(text.filter(doubtful), _TWO_WAYS)
        comma[doubtful] = np.round(point[doubtful] * 1000)
    return _Scan(column, ~np.isnan(point), {".": point, ",": comma}, _no_marks(point))


def _scan_written(column: Column) -> _Scan:
    """The thorough way, once for each distinct value."""
    words, codes = column.spellings
    known = ~flags(among(words, MISSING_NUMBER))
    words, present = words.filter(known), known.take(codes)
    if not marks.may_hold_numbers(words):
        values = np.full(len(codes), np.nan)
        return _Scan(column, present, {".": values, ",": values}, _no_marks(values))
    index = np.where(known, np.cumsum(known) - 1, len(words)).take(codes)
    words, found, unit = _bare_numbers(words)
    infinite = matches(words, _INFINITE)
    by_mark = {}
    for mark, grammar in _GRAMMAR.items():
        valid = matches(words, grammar) & ~matches(words, r".*,.*,.*" if mark == "," else "")
        plain = words.filter(valid)
        for group in ".,' ".replace(mark, ""):
            plain = pc.replace_substring(plain, group, "")
        values = np.append(np.where(infinite, np.inf, np.nan), np.nan)
        values[:-1][valid] = pc.replace_substring(plain, mark, ".").cast(pa.float64()).to_numpy()
        by_mark[mark] = values[index]
    return _Scan(column, present, by_mark, np.append(found, np.uint8(0))[index], unit)


def _bare_numbers(words: pa.Array) -> tuple[pa.Array, np.ndarray, str]:
    """The words without marks or a unit, the marks that each one had, and the unit."""
    if matches(words, r"[-+]?[\d.,]*").all():
        return words, np.zeros(len(words), dtype=np.uint8), ""
    words, found = marks.split_marks(words)
    words, unit = _without_unit(_ascii_digits(words), found & marks.LIMIT > 0)
    words, lettered = marks.split_letters(words)
    found[lettered] |= marks.LETTER
    return words, found, unit


def _ascii_digits(words: pa.Array) -> pa.Array:
    """Full-width digits, no-break spaces and typeset signs in their plain forms."""
    odd = matches(words, r"[\PL]*[^ -~][\PL]*|.*\d\pZ.*") & ~flags(pc.string_is_ascii(words))
    if not odd.any():
        return words
    signs = str.maketrans({"−": "-", "–": "-", "’": "'", "\u200b": None})
    plain = [
        _NOT_RAISED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), word).translate(signs)
        for word in words.filter(odd).to_pylist()
    ]
    return pc.replace_with_mask(words, pa.array(odd), pa.array(plain, words.type))


def _without_unit(words: pa.Array, limits: np.ndarray) -> tuple[pa.Array, str]:
    """Strip a unit or currency sign, if every number has the same one. `limits` may have none."""
    if (matches(words[:20], r"[-+\d.,]+") & ~limits[:20]).any():
        return words, ""
    # Among many measurements, a few words do not make the column one of text.
    if (~matches(words, _WITH_UNIT)).sum() > len(words) // 10:
        return words, ""
    parts = pc.extract_regex(words, _WITH_UNIT)
    sign, before, number, after = parts.flatten()
    written = pc.binary_join_element_wise(before, after, "")
    bare_limits = limits & flags(pc.equal(written, ""))
    units = pc.unique(written.filter(~bare_limits).drop_null())
    if len(units) != 1 or not _UNIT.fullmatch(units[0].as_py()):
        return words, ""
    return pc.coalesce(pc.binary_join_element_wise(sign, number, ""), words), units[0].as_py()
