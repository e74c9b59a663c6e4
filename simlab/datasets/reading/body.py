"""Tell the data rows from the units, repeated headers, remarks, totals and notes among them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.reading.grid import Grid, flags, matches
from simlab.datasets.reading.header import NUMBER, TEXT, Profile, is_unit, kinds
from simlab.datasets.reading.options import Report, quote
from simlab.phrases import count, listing

_TOTAL = re.compile(r"(grand |sub)?(total[es]?|sum|somme|summe|gesamt|итого|合计|合計):?", re.I)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|min|max|std|sd|count|moyenne|mittelwert|promedio)[:.]?", re.I
)
_RULE = r"[-=_+:| ]{3,}"
_FOOTER_ROWS = 200
_ROWS_COMPARED = 5000


def left_out(rows: Grid, why: str, say: Callable[[str], None]) -> None:
    """Say which rows were dropped, and show the first."""
    if len(rows):
        place = f"{rows.unit}{'s' * (len(rows) > 1)} {listing(rows.lines[:6], 6)}"
        if len(rows) > 6:
            place = f"{count(len(rows), rows.unit)} from {rows.unit} {rows.lines[0]}"
        say(f"Left out {place}, {why}: {quote(' '.join(rows.row(0)))}.")


def data_rows(body: Grid, names: list[str], report: Report) -> Grid:
    """The data among the rows below a header with these names, or with none."""
    if names:
        repeats = _copies_of(names, body)
        left_out(body.rows(repeats), "where the header is repeated", report.note)
        body = body.rows(~repeats)
    if names and len(body) > 1 and re.fullmatch(r"[-=_+:| ]+", "".join(body.row(0))):
        left_out(body.rows(slice(1)), "which only underlines the header", report.note)
        body = body.rows(slice(1, None))
    if len(body) < 2:
        return body
    profile = Profile.of(body)
    if names and _starts_with_units(profile):
        left_out(body.rows(slice(1)), "which holds units or more headings", report.warn)
        body = body.rows(slice(1, None))
    end = _end_of_data(body, profile, len(names))
    footer, body = body.rows(slice(end, None)), body.rows(slice(end))
    _, numbers, words = profile.tally(footer)
    # One word where a number belongs may be a slip rather than a note.
    doubtful = numbers.any() or (words.any() and not any(" " in cell for cell in footer.row(0)))
    left_out(footer, "below the table", report.warn if doubtful else report.note)
    remarks = _remarks(body, profile)
    left_out(body.rows(remarks), "with a remark in place of data", report.warn)
    return body.rows(~remarks)


def _copies_of(names: list[str], body: Grid) -> np.ndarray:
    same = np.full(len(body), any(re.search(r"[^\d.,+-]", name) for name in names))
    for position, name in enumerate(names):
        if name and same.any():
            same[same] = flags(pc.equal(body.rows(same).column(position).cells, name))
    return same


def _starts_with_units(profile: Profile) -> bool:
    _, (numbers,), (words,) = profile.tally(profile.sample.rows(slice(1)))
    cells = [cell for cell in profile.core_cells(0) if cell]
    if numbers or not words or any(re.match(r"[-+<>~]?\d", cell) for cell in cells):
        return False
    if profile.recurs(0)[~profile.numeric].any():
        return False
    return words * 2 > max(profile.numeric.sum(), 2) or any(map(is_unit, cells))


def _end_of_data(body: Grid, profile: Profile, named: int) -> int:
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
        if _TOTAL.fullmatch(cells[first]) or (incomplete and _STATISTIC.fullmatch(cells[first])):
            telling = [first]
        elif kind[first] == TEXT and (prose[row] or set_apart[row] or cells[first].endswith(":")):
            telling = np.flatnonzero(kind == TEXT).tolist()
        elif first >= max(named, profile.core[-1] + 1):  # Wholly beside the table.
            telling = []
        else:
            return offset + row + 1
        # A word that its column has already used is a value, however odd its row.
        above = body.rows(slice(max(0, offset + last_full - _ROWS_COMPARED), offset + row))
        if any(flags(pc.equal(above.column(at).cells, cells[at])).any() for at in telling):
            return offset + row + 1
    return offset + 1


def _remarks(body: Grid, profile: Profile) -> np.ndarray:
    """Rows among the data that hold a comment, a rule, or nothing but a heading."""
    remarks = np.zeros(len(body), dtype=bool)
    size = len(profile.core)
    suspects = np.flatnonzero((body.filled * 2 <= size) | (body.widths != profile.width))
    if size > 1 and len(suspects):
        rows = body.rows(suspects)
        words = profile.tally(rows)[2]
        comment = matches(rows.column(0).cells, rf"(#|%|//)(\s.*|\pL{{2,}}.*)?|{_RULE}|```.*")
        heading = (rows.filled == 1) & (size > 2) & ((words > 0) | (rows.widths == 1))
        remarks[suspects] = comment | (heading & (kinds(rows, profile.core[:1])[:, 0] != NUMBER))
    return remarks
