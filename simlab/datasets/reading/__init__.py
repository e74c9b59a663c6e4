"""Read tables as people save them.

`formats` turns any file into cells, and `layout` finds the table among them, as named columns
(`raw.Columns`). `reader` then interprets these with the modules in `columns`, which read numbers,
tell them from codes, and decide the roles and the outcome. `new_rows` reads the columns as a model
expects them.
"""

from simlab.datasets.reading.limits import (
    MAX_BYTES,
    MAX_CLASSES,
    MAX_FEATURES,
    MAX_ROWS,
    TableError,
)
from simlab.datasets.reading.new_rows import read_rows
from simlab.datasets.reading.reader import read_table

__all__ = [
    "MAX_BYTES",
    "MAX_CLASSES",
    "MAX_FEATURES",
    "MAX_ROWS",
    "TableError",
    "read_rows",
    "read_table",
]
