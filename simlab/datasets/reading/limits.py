"""The reader's one exception, and the sizes past which it refuses a file."""

from simlab.datasets.table import Reading

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_FEATURES = 5_000
MAX_CLASSES = 500
MAX_CELLS = 120_000_000
# Room for the class, ids and notes beside the features.
MAX_COLUMNS = MAX_FEATURES + 100


class TableError(ValueError):
    """A file that cannot be read as asked. The message names the cause and the fix.

    Attributes
    ----------
    option : str or None
        The argument of `read_table` that would settle it.
    reading : Reading or None
        What had been decided before the failure.
    """

    def __init__(
        self, message: str, option: str | None = None, reading: Reading | None = None
    ) -> None:
        super().__init__(message)
        self.option = option
        self.reading = reading


def check_bytes(size: int, verb: str = "is") -> None:
    """Refuse a file that is, or expands to, more than `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise TableError(
            f"The file {verb} more than {MAX_BYTES // 10**6:,} MB, which is the limit. "
            "Keep a sample of its rows."
        )


def check_shape(rows: int = 0, columns: int = 0, cells: int | None = None) -> None:
    """Refuse a table with too many rows, columns or cells."""
    if rows > MAX_ROWS:
        raise TableError(
            f"The file has more than {MAX_ROWS:,} rows, which is the limit. Keep a sample of them."
        )
    if columns > MAX_COLUMNS:
        raise TableError(
            f"The file has {columns:,} columns, and the limit is {MAX_FEATURES:,} features. "
            "Keep fewer columns."
        )
    if (rows * columns if cells is None else cells) > MAX_CELLS:
        raise TableError(
            f"The file has more than {MAX_CELLS:,} cells, which is the limit. "
            "Keep fewer rows or columns."
        )
