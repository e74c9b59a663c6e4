"""What the caller asked for, and what the reader reports back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import pyarrow as pa

from simlab.datasets.reading.limits import TableError
from simlab.datasets.table import Reading

Key = str | int
Sheets = Key | Sequence[Key] | None


@dataclass(frozen=True)
class Options:
    """The caller's overrides, None where the reader decides.

    `expected` holds the column names that the caller hopes to find. With `every_row` the header is
    one row, and no row below it is taken for units, a remark or a total.
    """

    sheet: Sheets = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    expected: tuple[str, ...] = ()
    every_row: bool = False

    def __post_init__(self) -> None:
        if self.header is not None and not (isinstance(self.header, Integral) and self.header >= 0):
            raise TableError(
                "The header is a line or row number from 1, or 0 for none, "
                f"not {quote(self.header)}.",
                "header",
            )
        separator = self.separator
        if separator is not None and not (
            isinstance(separator, str)
            and len(separator) == 1
            and separator not in '"\r\n\0'
            and not "\ud800" <= separator <= "\udfff"
        ):
            raise TableError(
                "The separator is one character, such as a comma, a semicolon, a tab or a space, "
                f"not {quote(separator)}.",
                "separator",
            )
        if self.decimal not in (None, ".", ","):
            raise TableError(
                f"The decimal mark is a point or a comma, not {quote(self.decimal)}.", "decimal"
            )


@dataclass
class Report:
    """The decisions taken so far, as data and as sentences."""

    reading: Reading | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def decide(self, **fields: Any) -> None:
        self.reading = replace(self.reading or Reading("text"), **fields)

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)

    def warn(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.warnings.append(sentence)


@contextmanager
def reporting() -> Iterator[Report]:
    """A report whose decisions go with any error."""
    report = Report()
    try:
        yield report
    except TableError as error:
        error.reading = report.reading
        raise
    except (MemoryError, pa.ArrowCapacityError) as error:
        message = "There is not enough memory to read this file. Keep fewer rows or columns."
        raise TableError(message, reading=report.reading) from error


def quote(value: object) -> str:
    """A value as messages show it: quoted, on one line and short."""
    text = " ".join(str(value).split())
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'
