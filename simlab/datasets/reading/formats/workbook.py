"""Spreadsheets: choose the sheets that hold the table, and join them."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.formats import sheet_dump
from simlab.datasets.reading.layout.cutting import cut_table
from simlab.datasets.reading.limits import TableError, check_bytes, check_shape
from simlab.datasets.reading.overrides import Options, Report, Sheets, quote
from simlab.datasets.reading.raw import Column, Columns, RawRows
from simlab.datasets.reading.words import fold
from simlab.phrases import listing

MAX_SHEET_CELLS = 50_000_000
SHEET_COLUMN = "sheet"


@dataclass(eq=False)
class _Part:
    """The table on one sheet."""

    name: str
    table: Columns
    report: Report

    @property
    def data(self) -> dict[str, Column]:
        return {fold(c.name): c for c in self.table.columns if not c.role and not c.is_empty}


def read_workbook(data: bytes, expanded: int, options: Options, report: Report) -> Columns:
    """The table in an xlsx, xlsb, xls or ods file whose contents take `expanded` bytes."""
    grids, hidden = _load(data, expanded)
    report.decide(sheets=list(grids))
    if options.sheet is None:
        parts = _choose(grids, hidden, options, report)
    else:
        names = _resolve(options.sheet, list(grids))
        report.decide(sheets_read=names)
        parts = [_cut(name, grids[name], options) for name in names]
    headers = {part.report.reading.header for part in parts if part.report.reading}
    report.decide(
        sheets_read=[part.name for part in parts],
        header=headers.pop() if len(headers) == 1 else None,
    )
    for part in parts:
        prefix = f"Sheet {quote(part.name)}: " if len(parts) > 1 else ""
        report.notes += [prefix + note for note in part.report.notes]
        report.warnings += [prefix + warning for warning in part.report.warnings]
    if len(parts) == 1:
        if len(grids) > 1:
            report.note(f"Read the sheet {quote(parts[0].name)}.")
        return parts[0].table
    say = report.warn if options.sheet is None else report.note
    say(f"Joined the rows of the sheets {listing(quote(part.name) for part in parts)}.")
    return _join(parts)


def _load(data: bytes, expanded: int) -> tuple[dict[str, RawRows], set[str]]:
    memory = (1 << 30) + 30 * expanded
    command = [sys.executable, "-P", sheet_dump.__file__, str(memory), str(MAX_SHEET_CELLS)]
    try:
        done = subprocess.run(
            command,
            input=data,
            capture_output=True,
            # Printing a backtrace with no memory left deadlocks.
            env={**os.environ, "RUST_BACKTRACE": "0"},
            timeout=60 + expanded / 1e6,
        )
    except subprocess.TimeoutExpired as error:
        raise TableError("The workbook takes too long to read. Save the table as CSV.") from error
    except OSError as error:
        raise TableError(f"The workbook reader could not be started: {error}.") from error
    if done.returncode == sheet_dump.PASSWORD:
        raise TableError("The workbook is protected by a password. Save a copy without one.")
    if done.returncode:
        # Calamine gives one error for all of these, having tried each format in turn.
        raise TableError(
            "The workbook is damaged, is not a spreadsheet, or spans more cells than can be read. "
            "Delete any stray cell far from the table, and save it again as xlsx or CSV."
        )
    grids, hidden, size = {}, set(), 0
    for line in done.stdout.splitlines():
        sheet = json.loads(line)
        size += len(sheet["cells"])
        check_bytes(size, "expands to")
        stored = np.frombuffer(sheet["stored"].encode(), np.uint8) == ord("1")
        cells = pc.split_pattern(pa.array([sheet["cells"]]), "\0").flatten()[: len(stored)]
        lines = np.array(sheet["lines"], dtype=np.int64)
        grids[sheet["name"]] = RawRows.build(
            cells, np.full(len(lines), sheet["width"]), lines, stored
        )
        if sheet["hidden"]:
            hidden.add(sheet["name"])
    return grids, hidden


def _resolve(wanted: Sheets, names: list[str]) -> list[str]:
    found = []
    for key in wanted if isinstance(wanted, list | tuple) and wanted else [wanted]:
        if isinstance(key, str) and key not in names and re.fullmatch("[0-9]{1,4}", key):
            key = int(key)
        if isinstance(key, Integral) and -len(names) <= int(key) < len(names):
            key = names[int(key)]
        if key not in names:
            raise TableError(
                f"There is no sheet {quote(key)}. Choose among {listing(map(quote, names), 10)}.",
                "sheet",
            )
        found.append(str(key))
    return list(dict.fromkeys(found))


def _cut(name: str, grid: RawRows, options: Options) -> _Part:
    if not len(grid):
        raise TableError(f"The sheet {quote(name)} is empty. Choose another sheet.", "sheet")
    report = Report()
    try:
        return _Part(name, cut_table(grid, options, report), report)
    except TableError as error:
        raise TableError(f"Sheet {quote(name)}: {error}", error.option) from error


def _choose(
    grids: dict[str, RawRows], hidden: set[str], options: Options, report: Report
) -> list[_Part]:
    """The sheet with the most data, and the others that continue it."""
    used = [name for name, grid in grids.items() if len(grid)]
    used = [name for name in used if name not in hidden] or used
    if not used:
        raise TableError("The workbook is empty.")
    parts, failures = [], []
    for name in used:
        try:
            parts.append(_cut(name, grids[name], options))
        except TableError as error:
            failures.append((name, error))
    wanted = set(map(fold, options.expected))

    def weight(name: str) -> int:
        """Cells in use, with numbers counting for more than the words of a code book."""
        grid = grids[name]
        return int(grid.filled.sum() + 5 * (0 if grid.stored is None else grid.stored.sum()))

    main = max(parts, key=lambda p: (len(wanted & set(p.data)), weight(p.name)), default=None)
    for name, failure in failures:
        if main is None or weight(name) > weight(main.name):
            raise failure
    assert main is not None
    chosen = [part for part in parts if part is main or _continues(part, main)]
    others = [part for part in parts if part not in chosen]
    read = listing(quote(part.name) for part in chosen)
    needed = wanted & set(main.data)
    fitting = [part.name for part in others if needed and needed <= set(part.data)]
    tables = [part.name for part in others if len(part.data) > 1 and len(part.table.lines) > 1]
    if len(wanted) > 1 and fitting:
        report.warn(
            f"Several sheets have the columns needed. Read {read}, and left out "
            f"{listing(map(quote, fitting))}. Choose the sheet to read another."
        )
    elif tables or fitting:
        report.warn(
            f"Read {read}, and left out other sheets that hold a table: "
            f"{listing(map(quote, tables or fitting))}. Choose the sheet to read one of them."
        )
    return chosen


def _continues(part: _Part, main: _Part) -> bool:
    """Whether a sheet has the columns of the main one and is not a copy of its rows."""
    theirs, ours = part.data, main.data
    if not ours or set(theirs) != set(ours):
        return False
    rows = [
        pc.binary_join_element_wise(*(columns[key].cells for key in ours), "\0")
        for columns in (theirs, ours)
    ]
    return bool(pc.mean(pc.is_in(rows[0], rows[1])).as_py() < 0.8)


def _join(parts: list[_Part]) -> Columns:
    """The rows of all parts, with columns matched by name, and a column that names the sheet."""
    for part in parts[1:]:
        if len(set(part.data) & set(parts[0].data)) * 2 <= len(parts[0].data):
            raise TableError(
                f"The sheets {quote(parts[0].name)} and {quote(part.name)} have different "
                "columns, so their rows cannot be joined. Choose one of them.",
                "sheet",
            )
    found = [_by_key(part.table) for part in parts]
    models = {}
    for columns in found:
        models.update({key: column for key, column in columns.items() if key not in models})
    sizes = [len(part.table.lines) for part in parts]
    check_shape(sum(sizes), len(models))
    joined = []
    for key, model in models.items():
        pieces = [
            columns.get(key) or Column("", pa.repeat("", size), np.zeros(size, dtype=bool))
            for columns, size in zip(found, sizes, strict=True)
        ]
        cells = pa.concat_arrays([piece.cells for piece in pieces])
        stored = np.concatenate([piece.stored for piece in pieces if piece.stored is not None])
        joined.append(replace(model, source=cells, stored=stored))
    sheets = pa.array([part.name for part in parts]).take(np.repeat(range(len(parts)), sizes))
    joined.append(Column(SHEET_COLUMN, sheets, categorical=True, role="id"))
    return Columns(joined, np.concatenate([part.table.lines for part in parts]), "row", sheets)


def _by_key(table: Columns) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for column in table.columns:
        key = fold(column.name)
        columns[f"\0{column.name}" if key in columns else key] = column
    return columns
