"""Split text into cells, and find the separator that does it."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.cell_bytes import all_bytes, are_bare_numerals
from simlab.datasets.reading.formats.lines import each_line, join_lines, split_lines
from simlab.datasets.reading.formats.single_quotes import with_double_quotes
from simlab.datasets.reading.formats.splitting import open_quote, split
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import RawRows, flags, matches, usual

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "runs of blanks"}
_SAMPLE_LINES = 300
_SAMPLE_CHARACTERS = 300_000
_FITS_HEADER = 0.2
# Blanks also part the words of a sentence, so they must win clearly.
_HANDICAP_OF_BLANKS = 0.1


def read_grid(text: bytes, separator: str | None, report: Report) -> RawRows:
    """The cells of delimited or space-aligned text."""
    first = next(each_line(text))
    declared = re.fullmatch(r'"?sep=([^"])"?[,;\t]*', first.decode(), re.I)
    if declared:
        text = text[len(first) :]
    chosen = separator or (declared[1] if declared else _find_separator(_head(text)))
    report.decide(separator=chosen)
    grid, requoted = _split_either_quote(text, chosen)
    if requoted is not None:
        text = requoted
        report.note("Single quotes round text were taken for quotation marks, and left out.")
    if not separator and chosen == "\t" and _regularity(grid) < 1:
        # Tabs typed to line up columns come in runs, and then mark no missing value.
        aligned = _split_at_blanks(text)
        if usual(aligned.widths) == usual(grid.widths) and _regularity(aligned) > _regularity(grid):
            grid, chosen = aligned, " "
            report.decide(separator=chosen)
    if chosen != "," and usual(grid.widths) > 1:
        report.note(f"Columns are separated by {SEPARATORS.get(chosen, quote(chosen))}.")
    if b'"' in text:
        _check_quotes(grid, chosen)
    return grid


def _head(text: bytes) -> bytes:
    head: list[bytes] = []
    size = 0
    for line in islice(each_line(text), _SAMPLE_LINES):
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(head) >= 5:
            break
        if len(line) > _SAMPLE_CHARACTERS:
            line = line.decode()[:_SAMPLE_CHARACTERS].encode()
        head.append(line)
    return b"\n".join(head)


def _find_separator(head: bytes) -> str:
    """The separator that gives rows of one width and leaves the fewest others inside cells."""
    present = [separator for separator in SEPARATORS if separator.encode() in head]
    if "\t" in present and " " not in present:
        present.append(" ")
    if present == [","]:
        return ","
    scores: dict[str, float] = {}
    for separator in present:
        handicap = _HANDICAP_OF_BLANKS if separator == " " else 0
        if max(scores.values(), default=0) >= 1 + _FITS_HEADER - handicap:
            break  # No score can be higher.
        try:
            grid, _ = _split_either_quote(head, separator)
        except TableError:
            continue
        width = usual(grid.widths)
        if width > 1:
            unsplit = _share_unsplit(grid.rows(grid.widths == width).block(np.arange(width)))
            fits_header = _FITS_HEADER if grid.widths[0] == width else 0
            scores[separator] = _regularity(grid) + fits_header - unsplit - handicap
    return max(scores, key=scores.__getitem__, default=",")


def _share_unsplit(cells: pa.Array) -> float:
    """The share of the cells that seem to hold several values."""
    suspects = cells
    if ord(",") not in all_bytes(cells):
        suspects = cells.filter(~are_bare_numerals(cells))
    suspects = suspects.filter(matches(suspects, r"(?s).*[,;|\t].*|[-\d.]+( +[-\d.]+)+"))
    numbers = matches(suspects, r"[-+]?(\d{1,3}([., ]\d{3})+|\d*)([.,]\d+)?([eE][-+]?\d+)?")
    return int((~numbers).sum()) / len(cells)


def _regularity(grid: RawRows) -> float:
    width = usual(grid.widths)
    return float(np.mean(grid.widths == width)) if width > 1 else 0.0


def _split_either_quote(text: bytes, separator: str) -> tuple[RawRows, bytes | None]:
    """The cells, and the text in double quotes if single ones give rows at least as even."""
    grid = _split_any(text, separator)
    requoted = with_double_quotes(text, separator)
    if requoted is not None:
        other = _split_any(requoted, separator)
        if len(other) and _regularity(other) >= _regularity(grid):
            return other, requoted
    return grid, None


def _split_any(text: bytes, separator: str) -> RawRows:
    return _split_at_blanks(text) if separator == " " else split(text, separator)


def _check_quotes(grid: RawRows, separator: str) -> None:
    """Refuse a quoted cell that has swallowed whole rows."""
    if ord("\n") not in all_bytes(grid.cells):
        return
    broken = np.flatnonzero(flags(pc.match_substring(grid.cells, "\n")))
    cells = grid.cells.take(broken)
    breaks = pc.count_substring(cells, "\n").to_numpy()
    separators = pc.count_substring(cells, separator).to_numpy()
    rows = np.searchsorted(grid.starts, broken, side="right") - 1
    width = max(usual(grid.widths), grid.widths[0], 2)
    # A real cell of several lines is prose, with blanks after its commas, in a row that is whole.
    prose = flags(pc.match_substring(cells, separator + " ")) & (grid.widths[rows] == width)
    swallowed = (separators >= np.maximum(breaks // 2, 1) * (width - 1)) & ~prose
    if separator != " " and swallowed.any():
        raise open_quote(grid.lines[rows[swallowed.argmax()]])


def _split_at_blanks(text: bytes) -> RawRows:
    """Cut at every run of blanks or, if values hold blanks or are left out, as they line up."""
    trimmed = pc.utf8_trim_whitespace(split_lines(text))
    grid = split(join_lines(pc.replace_substring_regex(trimmed, "[ \t]+", " ")), " ")
    if _regularity(grid) == 1:
        return grid
    gaps = split(join_lines(pc.replace_substring_regex(trimmed, "[ \t]{2,}", "\t")), "\t")
    grid = max(grid, gaps, key=_regularity)
    if np.all(grid.widths[1:] == usual(grid.widths)):
        return grid
    return _split_aligned(text, usual(grid.widths)) or grid


def _split_aligned(text: bytes, width: int) -> RawRows | None:
    """Cut where the first lines all have a blank, if that gives `width` columns."""
    head = [line for line in _head(text).decode().split("\n") if len(line.split()) * 2 > width]
    if width < 2 or not head or any("\t" in line for line in head):
        return None
    inked = np.zeros(max(map(len, head)) + 2, dtype=bool)
    for line in head:
        inked[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    starts = np.flatnonzero(inked & ~np.roll(inked, 1))
    if len(starts) > width:  # Single blanks then lie inside names or values.
        starts = starts[~inked[starts - 2]]
    if len(starts) != width:
        return None
    lines = split_lines(text)
    check_shape(len(lines) - 1, width)
    cuts = [0, *(starts[1:] - 1).tolist(), 1 << 30]
    columns = [pc.utf8_slice_codeunits(lines, cuts[i], cuts[i + 1]) for i in range(width)]
    if any(matches(column, r"[^ ].*").any() for column in columns[1:]):
        return None  # Some line runs over a cut.
    order = np.arange(width * len(lines)).reshape(width, -1).T.ravel()
    cells = pa.concat_arrays(columns).take(order)
    return RawRows.build(cells, np.full(len(lines), width), np.arange(1, len(lines) + 1))
