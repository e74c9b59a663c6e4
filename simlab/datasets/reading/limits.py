"""The reader's one exception, and the sizes past which it refuses a file."""

from simlab.datasets.table import Reading

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_FEATURES = 5_000
MAX_CLASSES = 500
MAX_CELLS = 150_000_000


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
