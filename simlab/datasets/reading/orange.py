"""Orange's .tab: names, types and flags on three lines, or as prefixes such as ``cD#iris``."""

import re

import numpy as np

from simlab.datasets.reading.grid import Column, Columns, Grid
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.table import Role
from simlab.phrases import count

_NUMERIC = {"c", "continuous", "n", "numeric"}
_TYPES = _NUMERIC | {"d", "discrete", "categorical", "s", "string", "text", "t", "time"}
_FLAGS: dict[str, Role] = {
    **dict.fromkeys(("c", "class"), "class"),
    **dict.fromkeys(("m", "meta"), "id"),
    **dict.fromkeys(("i", "ignore", "w", "weight"), "ignored"),
}
_PREFIXED = re.compile(r"([cmi]?)([CDST]?)#(.+)")


def read_orange(grid: Grid) -> Columns | None:
    """The columns of a grid with one of Orange's headers; None for any other grid."""
    if len(grid) < 2 or grid.lines[0] != 1:
        return None
    width = int(grid.extents[0])
    check_shape(columns=width)
    top = {int(grid.lines[row]): grid.row(row) for row in range(min(3, len(grid)))}
    names, types, marks = ((top.get(line, []) + [""] * width)[:width] for line in (1, 2, 3))
    prefixed = [_PREFIXED.fullmatch(name) for name in names]
    declared = _TYPES.intersection(types) or "class" in marks
    if declared and _are_types(types) and _are_flags(marks):
        body = grid.rows(grid.lines > 3)
    elif any(found and found[2] and found[1] for found in prefixed):
        body = grid.rows(grid.lines > 1)
        marks = [found[1] if found else "" for found in prefixed]
        types = [found[2].lower() if found else "" for found in prefixed]
        names = [found[3] if found else name for found, name in zip(prefixed, names, strict=True)]
    else:
        return None
    check_shape(len(body), width)
    if (body.extents > width).any():
        line = body.lines[np.argmax(body.extents > width)]
        raise TableError(f"Line {line} has more values than the {count(width, 'column')} named.")
    columns = []
    for position, (name, kind, mark) in enumerate(zip(names, types, marks, strict=True)):
        role = next((_FLAGS[word] for word in mark.split() if word in _FLAGS), None)
        if role is None and kind in ("s", "string", "text"):
            role = "id"
        categorical = bool(kind) and kind not in _NUMERIC | {"t", "time"}
        columns.append(Column(name, body.column(position).cells, None, True, categorical, role))
    return Columns(columns, body.lines)


def _are_types(cells: list[str]) -> bool:
    """A type is a keyword, nothing, or a list of the column's values."""
    return all(not cell or cell in _TYPES or " " in cell for cell in cells)


def _are_flags(cells: list[str]) -> bool:
    return all("=" in cell or set(cell.split()) <= set(_FLAGS) for cell in cells)
