"""Recognise a file's format from its content, and hand it to the right parser."""

import re

from simlab.datasets.reading.formats.arff import is_arff, read_arff
from simlab.datasets.reading.formats.decoding import decode
from simlab.datasets.reading.formats.delimited import read_grid
from simlab.datasets.reading.formats.libsvm import is_libsvm, read_libsvm
from simlab.datasets.reading.formats.lines import check_lines, each_line, split_lines
from simlab.datasets.reading.formats.orange import read_orange
from simlab.datasets.reading.formats.parquet import read_parquet
from simlab.datasets.reading.formats.source import Source, load, unpack
from simlab.datasets.reading.formats.workbook import read_workbook
from simlab.datasets.reading.layout.cutting import cut_table
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Options, Report, quote
from simlab.datasets.reading.raw import Columns
from simlab.phrases import listing

_OTHER_FORMATS = {
    r"\s*<(\?xml|!doctype|html|table)": "a web page or XML",
    r'\s*(\[\s*[{\[]|\{\s*")': "JSON",
}


def read_columns(source: Source, options: Options, report: Report) -> Columns:
    """The named columns of any supported file, not yet interpreted."""
    data, kind, expanded = unpack(load(source), report)
    if not data:
        raise TableError("The file is empty.")
    report.decide(format=kind)
    if kind == "text":
        table = _read_text(data, options, report)
    elif kind == "parquet":
        table = read_parquet(data, report)
    else:
        table = read_workbook(data, expanded, options, report)
    if not len(table.lines) or not table.columns:
        raise TableError("The file has no rows of data.")
    if table.renamed:
        report.note(f"Repeated column names were numbered: {listing(map(quote, table.renamed))}.")
    return table


def _read_text(data: bytes, options: Options, report: Report) -> Columns:
    text = _tabular(decode(data, options.encoding, report))
    check_lines(text)
    if is_arff(text):
        return read_arff(split_lines(text), report)
    if options.separator is None and is_libsvm(text):
        return read_libsvm(split_lines(text), options.expected, report)
    separator = options.separator
    if separator is None and options.expected == (next(each_line(text)).decode().strip(),):
        separator = "\t"  # One column, whose values may hold commas or blanks.
    grid = read_grid(text, separator, report)
    table = read_orange(grid) if options.header is None else None
    if table is None:
        return cut_table(grid, options, report)
    report.decide(format="orange")
    return table


def _tabular(text: bytes) -> bytes:
    """The text, unless it is in a format that would be mistaken for a delimited table."""
    head = text[:4000].decode(errors="ignore")[:1000]  # The cut may fall within a character.
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, head, re.I):
            raise TableError(
                f"The file is {what}, which is not read. "
                "Save the table as CSV, xlsx, ods or Parquet."
            )
    return text
