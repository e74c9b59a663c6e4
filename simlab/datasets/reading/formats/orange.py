"""Orange's .tab: names, types and flags on three lines, or as prefixes such as ``cD#iris``."""

import re

import numpy as np

from simlab.datasets.reading.layout.header import NUMBER, kinds
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.raw import Column, Columns, RawRows
from simlab.datasets.table import Role
from simlab.phrases import count

_NUMERIC = {"c", "continuous", "n", "numeric"}
_TYPES = _NUMERIC | {"d", "discrete", "categorical", "s", "string", "text", "t", "time"}
_FLAGS: dict[str, Role] = {
    **dict.fromkeys(("c", "class"), "class"),
    **dict.fromkeys(("m", "meta"), "id"),
    **dict.fromkeys(("i", "ignore", "w", "weight"), "ignored"),
}
_PREFIXED = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(.+)")


def read_orange(grid: RawRows) -> Columns | None:
    """The columns of a grid with one of Orange's headers; None for any other grid."""
    if len(grid) < 2 or grid.lines[0] != 1:
        return None
    width = int(grid.extents[0])
    check_shape(columns=width)
    top = {int(grid.lines[row]): grid.row(row) for row in range(min(3, len(grid)))}
    names, types, marks = ((top.get(line, []) + [""] * width)[:width] for line in (1, 2, 3))
    declared = _TYPES.intersection(types) or {"class", "meta", "ignore"}.intersection(marks)
    if declared and _are_types(types) and _are_flags(marks):
        body = grid.rows(grid.lines > 3)
    elif _has_prefixes(grid):
        body = grid.rows(grid.lines > 1)
        names, types, marks = map(list, zip(*map(_split_prefix, names), strict=True))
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
        column = Column(name, body.column(position), categorical=categorical, role=role)
        if " " in kind:
            column.declared = [value.replace("\\ ", " ") for value in re.split(r"(?<!\\) +", kind)]
            # Orange lists the values of every category, alphabetically unless given an order.
            column.ordered = column.declared != sorted(column.declared)
        columns.append(column)
    return Columns(columns, body.lines)


def _has_prefixes(grid: RawRows) -> bool:
    """Whether the first row has a name such as ``c#kind``. "C# skill" and "S#1" do not count."""
    names = grid.row(0)
    prefixed = [found[2] for found in map(_PREFIXED.fullmatch, names) if found]
    if any(re.match("[cmiw][CDST]#.", name) for name in names):
        return True
    if not any(name[0].isalpha() for name in prefixed):
        return False
    return not (kinds(grid.rows(slice(1)), np.arange(len(names))) == NUMBER).any()


def _split_prefix(cell: str) -> tuple[str, str, str]:
    """The name, type and flag in a cell such as ``mS#who``."""
    found = _PREFIXED.fullmatch(cell)
    if not found:
        return cell, "", ""
    return found[2], found[1].strip("cmiw").lower(), found[1].strip("CDST")


def _are_types(cells: list[str]) -> bool:
    """A type is a keyword, nothing, or a list of the column's values."""
    return all(not cell or cell in _TYPES or " " in cell for cell in cells)


def _are_flags(cells: list[str]) -> bool:
    return all("=" in cell or set(cell.split()) <= set(_FLAGS) for cell in cells)
