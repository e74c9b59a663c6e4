"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simlab.datasets.reading.formats.lines import each_line, join_lines
from simlab.datasets.reading.formats.splitting import split
from simlab.datasets.reading.limits import TableError, check_shape
from simlab.datasets.reading.overrides import Report, quote
from simlab.datasets.reading.raw import Column, Columns, flags, matches
from simlab.phrases import count

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s][^,]*")
_NOMINAL = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*)")
_ENTRY = re.compile(rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,]+)\s*(?:,|$)")


@dataclass
class _Attribute:
    name: str
    categorical: bool
    values: list[str]  # those that a nominal attribute lists

    @property
    def default(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        if self.values:
            return self.values[0]
        return "" if self.categorical else "0"


def is_arff(text: bytes) -> bool:
    if b"@" not in text:
        return False
    head = pa.array(islice(each_line(text), 5000), pa.string())
    first = head.filter(~matches(head, r"\s*([%#].*)?"))[:1]
    return bool(matches(first, r"(?i)\s*@(relation|attribute)\b.*").any())


def read_arff(lines: pa.Array, report: Report) -> Columns:
    """The columns that an ARFF or KEEL file declares."""
    report.decide(format="arff")
    lines = pc.utf8_trim_whitespace(lines)
    marker = matches(lines, r"(?i)@data\b.*")
    if not marker.any():
        raise TableError("The file declares attributes but has no @data line. It may be cut short.")
    start = int(marker.argmax()) + 1
    attributes, lists = _declarations(lines[: start - 1].to_pylist())
    rows = ~matches(lines, "(%.*)?") & (np.arange(len(lines)) >= start)
    numbers = np.flatnonzero(rows) + 1
    check_shape(len(numbers), len(attributes))
    if not len(numbers) or not attributes:
        raise TableError("The file has no attributes, or no rows after its @data line.")
    body = _without_comments(lines.filter(rows), attributes)
    read = _sparse if flags(pc.starts_with(body, "{")).all() else _dense
    columns = [
        Column(attribute.name, cells, categorical=attribute.categorical, declared=attribute.values)
        for attribute, cells in zip(attributes, read(body, numbers, attributes), strict=True)
    ]
    if lists:
        report.decide(format="keel")
    for column in columns:
        if column.name in lists.get("output", ()):
            column.role = "class"
        elif column.name not in lists.get("input", [column.name]):
            column.role = "ignored"
    return Columns(columns, numbers)


def _unquote(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]).strip() if re.fullmatch(_QUOTED, text) else text


def _declarations(lines: list[str]) -> tuple[list[_Attribute], dict[str, set[str]]]:
    attributes, lists = [], {}
    for number, line in enumerate(lines, 1):
        if found := re.match(r"@(input|output)s?\s(.*?)(\s+%.*)?$", line, re.I):
            lists[found[1].lower()] = set(map(_unquote, found[2].split(",")))
        elif line.lower().startswith("@attribute"):
            found = _ATTRIBUTE.match(line)
            if not found or found[2].lower().startswith("relational"):
                raise TableError(
                    f"Line {number} does not declare a numeric, nominal, string or date "
                    f"attribute: {quote(line)}."
                )
            nominal = _NOMINAL.match(found[2])
            values = list(map(_unquote, _VALUE.findall(nominal[1]))) if nominal else []
            categorical = bool(nominal) or found[2].lower().startswith(("string", "date"))
            attributes.append(_Attribute(_unquote(found[1]), categorical, values))
    return attributes, lists


def _without_comments(body: pa.Array, attributes: list[_Attribute]) -> pa.Array:
    """The rows up to their first % that is not part of a value."""
    marked = pc.match_substring(body, "%")
    if not pc.any(marked).as_py():
        return body
    # Weka would quote a value such as 50%, but people who type these files do not.
    declared = {value for attribute in attributes for value in attribute.values if "%" in value}
    values = [_QUOTED, *map(re.escape, sorted(declared, key=len, reverse=True))]
    pattern = re.compile(rf"(?<![^,\s{{])({'|'.join(values)})|(\d%)(?=,|$)|%.*")
    rows = [pattern.sub(r"\1\2", row).rstrip() for row in body.filter(marked).to_pylist()]
    return pc.replace_with_mask(body, marked, pa.array(rows, body.type))


def _dense(body: pa.Array, numbers: np.ndarray, attributes: list[_Attribute]) -> list[pa.Array]:
    body = pc.replace_substring_regex(body, r",\s*\{[\d.]+\}$", "")  # instance weights
    commas = len(attributes) == 1 or "," in re.sub(_QUOTED, "", body[0].as_py())
    if not commas:
        body = pc.replace_substring_regex(body, r"\s+", " ")
    single = matches(body, r"(.*[,\s])?'.*").any()
    if single:
        body = pc.replace_substring_regex(body, r"""(^|[,\s])"([^"']*)\"""", r"\1'\2'")
    grid = split(join_lines(body), "," if commas else " ", "'" if single else '"', "\\")
    wrong = (grid.widths < len(attributes)) | (grid.extents > len(attributes))
    if wrong.any():
        row = int(wrong.argmax())
        raise TableError(
            f"Line {numbers[grid.lines[row] - 1]} has {count(grid.widths[row], 'value')}, but "
            f"the file declares {count(len(attributes), 'attribute')}."
        )
    if len(grid) < len(body):
        row = int(np.isin(np.arange(1, len(body) + 1), grid.lines).argmin())
        raise TableError(f"Line {numbers[row]} has no values, or follows an open quotation mark.")
    return [grid.column(position) for position in range(len(attributes))]


def _sparse(body: pa.Array, numbers: np.ndarray, attributes: list[_Attribute]) -> list[pa.Array]:
    values = [attribute.default for attribute in attributes]
    index = np.tile(np.arange(len(attributes), dtype=np.int32), (len(body), 1))
    for row, line in enumerate(body.to_pylist()):
        entries = re.sub(r"\}\s*,\s*\{[\d.]+\}$", "}", line)[1:].removesuffix("}").strip()
        at = 0
        while at < len(entries):
            entry = _ENTRY.match(entries, at)
            if not entry or int(entry[1]) >= len(attributes):
                raise TableError(
                    f"Line {numbers[row]} has {quote(entries[at:])} where the number of an "
                    "attribute and its value were expected."
                )
            index[row, int(entry[1])] = len(values)
            values.append(_unquote(entry[2]))
            at = entry.end()
    cells = pa.array(values, pa.string())
    return [cells.take(column) for column in index.T]
