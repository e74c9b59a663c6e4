"""Cut the table out of a grid: its header, its data rows and its columns."""

import re

import numpy as np
import pyarrow.compute as pc

from simlab.datasets.reading.layout.body import data_rows, left_out, place
from simlab.datasets.reading.layout.header import Profile, find_header, is_unnamed_class
from simlab.datasets.reading.layout.headings import column_names, first_header_row, header_rows
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.overrides import Options, Report, quote
from simlab.datasets.reading.raw import Column, Columns, Place, RawRows, flags, matches, usual
from simlab.phrases import count, listing


def cut_table(grid: RawRows, options: Options, report: Report) -> Columns:
    """The named columns of the table in a grid, without what surrounds it."""
    if not len(grid):
        raise TableError("The file is empty.")
    header = _header_index(grid, options, report)
    report.decide(header=0 if header is None else int(grid.lines[header]))
    top = _first_data_row(grid) if header is None else header
    left_out(grid.rows(slice(top)), "above the table", report.note)
    headings = grid.rows(slice(0)) if header is None else header_rows(grid, header)
    if options.every_row:
        headings = headings.rows(slice(1))
    names = _names(headings, report)
    body = grid.rows(slice(top + len(headings), None))
    if len(body) and not options.every_row:
        body = data_rows(body, headings, report)
    if not len(body):
        raise TableError("There is a header or a title, but no row of data below it.", "header")
    if header is not None and not grid.is_sheet:
        names = _align_names(names, grid.rows(slice(header, header + 1)), body, report)
    if not grid.is_sheet:
        _check_widths(body, names, report)
    return _columns(body, names)


def _names(headings: RawRows, report: Report) -> list[str]:
    if not len(headings):
        report.note('There is no header, so the columns are called "column 1", "column 2"...')
        return []
    names, below = column_names(headings), headings.rows(slice(1, None))
    if names != headings.row(0) + [""] * (len(names) - headings.extents[0]):
        report.warn(
            f"The header takes up {place(headings)}, which together name the columns. "
            f"To take the names from a lower {headings.unit} alone, choose it as the header."
        )
    elif any(re.search(r"[^\W_]|%", "".join(below.row(row))) for row in range(len(below))):
        left_out(below, "with units or more headings", report.warn)
    else:
        left_out(below, "which only underlines the header", report.note)
    return names


def _header_index(grid: RawRows, options: Options, report: Report) -> int | None:
    if options.header is None:
        return _find(grid, options, report)
    if not options.header:
        return None
    if options.header is True:
        found = _find(grid, options, Report(report.reading))
        return _first_data_row(grid) if found is None else found
    at = np.flatnonzero(grid.lines == min(options.header, grid.lines[-1] + 1))
    if not len(at):
        raise TableError(
            f"{grid.unit.title()} {options.header} is empty or past the end, so it cannot be the "
            f"header. Choose another {grid.unit}.",
            "header",
        )
    return int(at[0])


def _find(grid: RawRows, options: Options, report: Report) -> int | None:
    tentative = Report(report.reading)
    found = find_header(grid, options.expected, tentative)
    first = first_header_row(grid, found, options.expected)
    if first == found:
        for warning in tentative.warnings:
            report.warn(warning)
    return first


def _first_data_row(grid: RawRows) -> int:
    profile = Profile.of(grid)
    filled, numbers, words = profile.tally(profile.sample)
    shaped = (filled * 2 > len(profile.core)) & (profile.sample.widths == profile.width)
    return int(np.argmax(shaped | (numbers > words)))


def _align_names(names: list[str], header: RawRows, body: RawRows, report: Report) -> list[str]:
    """The names of a text file's header, moved over the columns that they belong to."""
    width, extent = int(header.widths[0]), usual(body.extents)
    if names[0] in ("#", "%") and width == usual(body.widths) + 1:
        return names[1:]
    names = [re.sub(r"^# +(?=\w+$)", "", names[0]), *names[1:]] if extent == width else names
    # Between blanks, a surplus name is part of a name with a blank in it.
    if width == extent or (width > extent and not _by_blanks(report)):
        return names
    first = body.column(0)
    unique = pc.count_distinct(first).as_py() == len(first)
    if width + 1 == extent and unique and not matches(first, r"-?\d*[.,]\d+").any():
        report.warn(
            "The header has one name fewer than the rows have values, so the first column was "
            "taken for row names."
        )
        return ["", *names]
    if width + 1 == extent and is_unnamed_class(body, report):
        report.warn(
            "The header has one name fewer than the rows have values, so the names were given to "
            "the columns after the first. If another column lacks its name, add it to the file."
        )
        return ["", *names]
    raise TableError(
        f"The header on line {header.lines[0]} has {count(width, 'name')}, but the rows below "
        f"have {count(extent, 'value')}. Name every column, or choose the header line or the "
        "separator. If names or numbers contain the separator, save the file again with "
        "semicolons between columns.",
        "header",
    )


def _by_blanks(report: Report) -> bool:
    return report.reading is not None and report.reading.separator == " "


def _check_widths(body: RawRows, names: list[str], report: Report) -> None:
    """Refuse a row whose values may have slid into the wrong columns."""
    common = usual(body.widths)
    width = max(len(names), common)
    # A longer row is harmless only if an empty cell sets its surplus apart as a note.
    edge = max(len(names), usual(body.extents))
    over = body.widths > width
    if over.any():
        over &= flags(pc.not_equal(body.column(edge), ""))
    short = body.widths < min(edge, common)
    wrong = over | (short & _by_blanks(report))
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


def _columns(body: RawRows, names: list[str]) -> Columns:
    width = max(len(names), int(body.extents.max()))
    check_shape(len(body), width)
    names = names + [""] * (width - len(names))
    columns = body.columns(names)
    void = [not column.name and column.is_empty for column in columns]
    margin = void.index(False)
    beyond_gap = False
    for column, empty in zip(columns[margin:], void[margin:], strict=True):
        beyond_gap |= empty
        if (beyond_gap or not column.name) and _holds_notes(column, beyond_gap):
            column.role = "ignored"
    return Columns(columns[margin:], body.lines, body.unit)


def _holds_notes(column: Column, beyond_gap: bool) -> bool:
    """Whether a column holds sentences, or a few scattered cells, rather than data."""
    assert isinstance(column.source, Place)
    size, filled = len(column.source.rows), column.source.filled
    if beyond_gap and filled * 10 < size:
        return True
    mostly_filled = filled * 2 > size
    if mostly_filled and any(cell and " " not in cell for cell in column.head(5).to_pylist()):
        return False
    cells = column.cells
    cells = cells.filter(pc.not_equal(cells, ""))
    if not filled or pc.count_distinct(cells).as_py() * 2 <= filled:
        return False
    if mostly_filled:
        return bool(matches(cells, r".* .* .* .*").all())
    return beyond_gap or not matches(cells, r"[-+\d.,eE?]+").all()
