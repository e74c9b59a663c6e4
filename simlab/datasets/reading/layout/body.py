"""Tell the data rows from the repeated headers, remarks, totals and notes among them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.reading.layout.header import NUMBER, TEXT, Profile, kinds
from simlab.datasets.reading.layout.summary_rows import rows_set_apart, summary_rows
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import RawRows, flags, matches
from simlab.phrases import count, listing

TOTAL = re.compile(r"(grand |sub)?(total[es]?|sum|somme|summe|gesamt|итого|合计|合計):?", re.I)
STATISTIC = re.compile(
    r"(mean|average|avg|median|min|max|std|sd|count|moyenne|mittelwert|promedio)[:.]?", re.I
)
_RULE = r"[-=_+:| ]{3,}"
_FOOTER_ROWS = 200
_ROWS_COMPARED = 5000


def place(rows: RawRows) -> str:
    """Where some rows are in the file: ``line 3``, ``rows 4 and 5``, ``9 rows from row 2``."""
    if len(rows) == 1:
        return f"{rows.unit} {rows.lines[0]}"
    if len(rows) <= 6:
        return f"{rows.unit}s {listing(rows.lines, 6)}"
    return f"{count(len(rows), rows.unit)} from {rows.unit} {rows.lines[0]}"


def left_out(rows: RawRows, why: str, say: Callable[[str], None]) -> None:
    """Say which rows were dropped, and show the first."""
    if len(rows):
        say(f"Left out {place(rows)}, {why}: {quote(' '.join(rows.row(0)))}.")


def data_rows(body: RawRows, header: RawRows, report: Report) -> RawRows:
    """The data among the rows below a header, which may have any number of rows."""
    repeats = _repeated_headers(header, body)
    left_out(body.rows(repeats), "where the header is repeated", report.note)
    body = body.rows(~repeats)
    if len(body) < 2:
        return body
    profile = Profile.of(body)
    end = _end_of_data(body, profile, int(header.extents.max(initial=0)))
    footer, body = body.rows(slice(end, None)), body.rows(slice(end))
    _, numbers, words = profile.tally(footer)
    # One word where a number belongs may be a slip rather than a note.
    doubtful = numbers.any() or (words.any() and not any(" " in cell for cell in footer.row(0)))
    left_out(footer, "below the table", report.warn if doubtful else report.note)
    remarks = _remarks(body, profile)
    left_out(body.rows(remarks), "with a remark in place of data", report.warn)
    return _without_summaries(body.rows(~remarks), profile, report)


def _without_summaries(body: RawRows, profile: Profile, report: Report) -> RawRows:
    size, statistics = summary_rows(body, profile)
    if size:
        why = f"with the {listing(statistics)} of the rows above"
        left_out(body.rows(slice(-size, None)), why, report.warn)
        return body.rows(slice(-size))
    if size := rows_set_apart(body, profile):
        report.warn(
            f"The numbers under an empty {body.unit}, on {place(body.rows(slice(-size, None)))}, "
            "were kept as data. If they are a summary, delete them."
        )
    return body


def _repeated_headers(header: RawRows, body: RawRows) -> np.ndarray:
    """Copies of the header's first row, each with any of its other rows that follow."""
    if not len(header):
        return np.zeros(len(body), dtype=bool)
    repeats = copies = _copies_of(header.row(0), body)
    for row in range(1, len(header)):
        following = np.flatnonzero(copies[:-1]) + 1
        copies = np.zeros(len(body), dtype=bool)
        copies[[at for at in following.tolist() if body.row(at) == header.row(row)]] = True
        repeats = repeats | copies
    return repeats


def _copies_of(names: list[str], body: RawRows) -> np.ndarray:
    same = np.full(len(body), any(re.search(r"[^\d.,+-]", name) for name in names))
    for position, name in enumerate(names):
        if name and same.any():
            same[same] = flags(pc.equal(body.rows(same).column(position), name))
    return same


def _end_of_data(body: RawRows, profile: Profile, named: int) -> int:
    """How many rows are left without the notes and totals at the bottom."""
    offset = max(0, len(body) - _FOOTER_ROWS)
    tail = body.rows(slice(offset, None))
    filled, numbers, words = profile.tally(tail)
    thin = filled * 2 <= len(profile.core)
    # Thin rows that an empty row parts from the last well-filled one.
    gaps = np.flatnonzero(np.diff(tail.lines) > 1) + 1
    last_full = np.flatnonzero(~thin).max(initial=0)
    set_apart = np.arange(len(tail)) >= gaps[gaps > last_full].min(initial=len(tail))
    misshapen = tail.widths != profile.width
    prose = (thin & (numbers <= words)) | (misshapen & (numbers < words))
    # A last row with an id and nothing else is a case still to be measured.
    if not words[-1] and not misshapen[-1] and re.fullmatch(r"[\w-]+", "".join(tail.row(-1))):
        prose[-1] = False

    for row in range(len(tail) - 1, 0, -1):
        cells = tail.row(row)
        kind = kinds(tail.rows(slice(row, row + 1)), np.arange(len(cells)))[0]
        first = next(position for position, cell in enumerate(cells) if cell)
        incomplete = filled[row] < len(profile.core) or words[row] > 0
        if TOTAL.fullmatch(cells[first]) or (incomplete and STATISTIC.fullmatch(cells[first])):
            telling = [first]
        elif kind[first] == TEXT and (prose[row] or set_apart[row] or cells[first].endswith(":")):
            telling = np.flatnonzero(kind == TEXT).tolist()
        elif first >= max(named, profile.core[-1] + 1):  # Wholly beside the table.
            telling = []
        else:
            return offset + row + 1
        # A word that its column has already used is a value, however odd its row.
        above = body.rows(slice(max(0, offset + last_full - _ROWS_COMPARED), offset + row))
        if any(flags(pc.equal(above.column(at), cells[at])).any() for at in telling):
            return offset + row + 1
    return offset + 1


def _remarks(body: RawRows, profile: Profile) -> np.ndarray:
    """Rows among the data that hold a comment, a rule, or nothing but a heading."""
    remarks = np.zeros(len(body), dtype=bool)
    size = len(profile.core)
    suspects = np.flatnonzero((body.filled * 2 <= size) | (body.widths != profile.width))
    if size > 1 and len(suspects):
        rows = body.rows(suspects)
        words = profile.tally(rows)[2]
        comment = matches(rows.column(0), rf"(#|%|//)(\s.*|\pL{{2,}}.*)?|{_RULE}|```.*")
        heading = (rows.filled == 1) & (size > 2) & ((words > 0) | (rows.widths == 1))
        remarks[suspects] = comment | (heading & (kinds(rows, profile.core[:1])[:, 0] != NUMBER))
    return remarks
