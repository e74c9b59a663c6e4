"""Cut the table out of a grid: its header, its data rows and its columns."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.reading.grid import Column, Columns, Grid, flags, matches, usual
from simlab.datasets.reading.header import NUMBER, Profile, find_header, kinds
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.options import Options, Report, count, listing, quote

_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|avg|median|min|max|std|sd|count|totale|somme|moyenne"
    r"|summe|gesamt|mittelwert|promedio|итого|合计|合計)( \(.*\))?[:.]?",
    re.I,
)
_FOOTER_ROWS = 200


def cut_table(grid: Grid, options: Options, report: Report) -> Columns:
    """The named columns of the table in a grid, without what surrounds it."""
    if not len(grid):
        raise TableError("The file is empty.")
    header = _header_index(grid, options, report)
    names = [] if header is None else grid.row(header)
    report.decide(header=0 if header is None else int(grid.lines[header]))
    start = _first_data_row(grid) if header is None else header + 1
    above = grid.rows(slice(start if header is None else header))
    _left_out(above, "above the table", report.note)
    if header is None:
        report.note('There is no header, so the columns are called "column 1", "column 2"...')
    body = grid.rows(slice(start, None))
    if len(body):
        body = _data_rows(body, names, report)
    if not len(body):
        raise TableError("The file has a header or a title, but no rows of data.", "header")
    if header is not None and not grid.is_sheet:
        names = _align_names(names, grid.rows(slice(header, header + 1)), body, report)
    if not grid.is_sheet:
        _check_widths(body, names, report)
    return _columns(body, names)


def _header_index(grid: Grid, options: Options, report: Report) -> int | None:
    if options.header is None:
        return find_header(grid, options.expected, report)
    if not options.header:
        return None
    if options.header is True:
        found = find_header(grid, options.expected, Report())
        return _first_data_row(grid) if found is None else found
    at = np.flatnonzero(grid.lines == min(options.header, grid.lines[-1] + 1))
    if not len(at):
        raise TableError(
            f"{grid.unit.title()} {options.header} is empty or past the end, so it cannot be the "
            f"header. Choose another {grid.unit}.",
            "header",
        )
    return int(at[0])


def _first_data_row(grid: Grid) -> int:
    profile = Profile.of(grid)
    filled, numbers, words = profile.tally(profile.sample)
    shaped = (filled * 2 > len(profile.core)) & (profile.sample.widths == profile.width)
    return int(np.argmax(shaped | (numbers > words)))


def _left_out(rows: Grid, why: str, say: Callable[[str], None]) -> None:
    if len(rows):
        place = f"{rows.unit}{'s' * (len(rows) > 1)} {listing(rows.lines[:6], 6)}"
        if len(rows) > 6:
            place = f"{count(len(rows), rows.unit)} from {rows.unit} {rows.lines[0]}"
        say(f"Left out {place}, {why}: {quote(' '.join(rows.row(0)))}.")


def _data_rows(body: Grid, names: list[str], report: Report) -> Grid:
    """The rows below the header, without its repeats, units, remarks, totals and notes."""
    if names:
        repeats = _copies_of(names, body)
        _left_out(body.rows(repeats), "where the header is repeated", report.note)
        body = body.rows(~repeats)
    if len(body) < 2:
        return body
    profile = Profile.of(body)
    if names and _starts_with_units(profile):
        _left_out(body.rows(slice(1)), "which holds units or more headings", report.warn)
        body = body.rows(slice(1, None))
    end = _end_of_data(body, profile)
    _left_out(body.rows(slice(end, None)), "below the table", report.note)
    body = body.rows(slice(end))
    remarks = _remarks(body, profile)
    _left_out(body.rows(remarks), "with a remark in place of data", report.warn)
    return body.rows(~remarks)


def _copies_of(names: list[str], body: Grid) -> np.ndarray:
    same = np.full(len(body), any(re.search(r"[^\d.,+-]", name) for name in names))
    for position, name in enumerate(names):
        if name and same.any():
            same[same] = flags(pc.equal(body.rows(same).column(position).cells, name))
    return same


def _starts_with_units(profile: Profile) -> bool:
    _, numbers, words = profile.tally(profile.sample.rows(slice(1)))
    mostly_words = words[0] > 0 and numbers[0] == 0 and words[0] * 2 >= profile.numeric.sum()
    has_digit = any(re.match(r"[-+<>~]?\d", cell) for cell in profile.core_cells(0))
    return bool(mostly_words and not has_digit and not profile.recurs(0)[~profile.numeric].any())


def _end_of_data(body: Grid, profile: Profile) -> int:
    """How many rows are left without the notes and totals at the bottom."""
    offset = max(0, len(body) - _FOOTER_ROWS)
    tail = body.rows(slice(offset, None))
    filled, numbers, words = profile.tally(tail)
    thin = filled * 2 <= len(profile.core)
    misshapen = tail.widths != profile.width
    # Rows after the last gap that follows a well-filled row.
    gaps = np.flatnonzero(np.diff(tail.lines) > 1) + 1
    last_full = np.flatnonzero(~thin).max(initial=0)
    set_apart = np.arange(len(tail)) >= gaps[gaps > last_full].min(initial=len(tail))

    for row in range(len(tail) - 1, 0, -1):
        position, first = next((i, cell) for i, cell in enumerate(tail.row(row)) if cell)
        worded = kinds(tail.rows(slice(row, row + 1)), np.array([position]))[0, 0] != NUMBER
        note = (
            _SUMMARY.fullmatch(first)
            or (worded and (set_apart[row] or (thin[row] and first.endswith(":"))))
            or (thin[row] and worded and numbers[row] <= words[row])
            or (misshapen[row] and numbers[row] < words[row])
            or filled[row] == 0
        )
        if not note or _is_value(first, body.rows(slice(offset + row)).column(position), profile):
            return offset + row + 1
    return offset + 1


def _is_value(cell: str, above: Column, profile: Profile) -> bool:
    """Whether a cell is one of the values that its column keeps repeating."""
    return bool(pc.sum(pc.equal(above.cells[-10_000:], cell)).as_py() > (len(profile.sample) > 9))


def _remarks(body: Grid, profile: Profile) -> np.ndarray:
    """Rows among the data that hold a comment, or nothing but a heading."""
    remarks = np.zeros(len(body), dtype=bool)
    size = len(profile.core)
    suspects = np.flatnonzero((body.filled * 2 <= size) | (body.widths != profile.width))
    if size > 1 and len(suspects):
        rows = body.rows(suspects)
        filled, numbers, words = profile.tally(rows)
        comment = matches(rows.column(0).cells, r"(#|%|//)(\s.*)?|[-=_+:| ]{3,}|```.*")
        heading = (words > 0) & (numbers == 0) & (rows.filled == 1) & (size > 2)
        remarks[suspects] = comment | heading | (filled == 0) & (rows.extents > profile.core[-1])
    return remarks


def _align_names(names: list[str], header: Grid, body: Grid, report: Report) -> list[str]:
    """The names of a text file's header, moved over the columns that they belong to."""
    width, extent = int(header.widths[0]), usual(body.extents)
    if names[0] in ("#", "%") and width == usual(body.widths) + 1:
        return names[1:]
    names = [re.sub(r"^# +(?=\w+$)", "", names[0]), *names[1:]] if extent == width else names
    if width >= extent:
        return names
    first = body.column(0).cells
    if width + 1 == extent and pc.count_distinct(first).as_py() == len(first):
        report.warn(
            "The header has one name fewer than the rows have values, so the first column was "
            "taken for row names."
        )
        return ["", *names]
    raise TableError(
        f"The header on line {header.lines[0]} has {count(width, 'name')}, but the rows below "
        f"have {count(extent, 'value')}. Choose the header line or the separator; if commas are "
        "also the decimal mark, save the file again with semicolons.",
        "header",
    )


def _check_widths(body: Grid, names: list[str], report: Report) -> None:
    """Refuse a row whose values may have slid into the wrong columns."""
    common = usual(body.widths)
    width = max(len(names), common)
    # A longer row is harmless only if an empty cell sets its surplus apart as a note.
    edge = max(len(names), usual(body.extents))
    over = (body.widths > width) & flags(pc.not_equal(body.column(edge).cells, ""))
    short = body.widths < min(edge, common)
    aligned = report.reading is not None and report.reading.separator == " "
    wrong = over | (short & aligned)
    if wrong.any():
        row = int(wrong.argmax())
        raise TableError(
            f"Line {body.lines[row]} has {count(body.extents[row], 'value')} where {edge} were "
            f"expected: {quote(' | '.join(body.row(row)))}. Put quotation marks around a value "
            'that holds the separator, write "?" for a missing one, or choose another separator.',
            "separator",
        )
    if short.any():
        report.warn(
            f"Too few values on {count(short.sum(), 'line')} ({listing(body.lines[short][:6])}). "
            "They were taken to be missing at the end of the line."
        )


def _columns(body: Grid, names: list[str]) -> Columns:
    width = max(len(names), int(body.extents.max()))
    check_shape(len(body), width)
    names = names + [""] * (width - len(names))
    columns = [body.column(position, name) for position, name in enumerate(names)]
    void = [not column.name and column.is_empty for column in columns]
    margin = void.index(False)
    beyond_gap = False
    for column, empty in zip(columns[margin:], void[margin:], strict=True):
        beyond_gap |= empty
        if (beyond_gap or not column.name) and _is_sparse(column, wordy=not beyond_gap):
            column.role = "ignored"
    return Columns(columns[margin:], body.lines, body.unit)


def _is_sparse(column: Column, wordy: bool) -> bool:
    """Whether a column holds a few notes and no data. If `wordy`, numbers count as data."""
    cells = column.cells.filter(pc.not_equal(column.cells, ""))
    if len(cells) * 2 > len(column.cells) and not matches(cells, r".* .* .* .*").all():
        return False
    return not wordy or not matches(cells, r"[-+\d.,eE?]+").all()
