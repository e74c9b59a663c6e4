"""The cells that carry a table, with its labels, groups and times."""

import base64
import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd

from simlab.datasets.catalogue import catalogue, load_dataset
from simlab.datasets.groups import group_codes
from simlab.datasets.table import Table
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.reports.labelling import label_sentence
from simlab.reports.notebook.cells import NotebookCell, code, listing, markdown


def data_cells(data: Prepared) -> Iterator[NotebookCell]:
    """They define ``X`` and ``y``, and need no other file."""
    outcomes = "the outcomes" if data.table.has_outcome else "any labels so far"
    yield markdown(f"## Data\n\n`X` holds the features as they were read, and `y` {outcomes}.")
    yield from _table_cells(data.table)
    if data.corrections:
        yield markdown(f"{label_sentence(data)} `y` already has these labels, of rows by position:")
        yield code(f"relabelled = {listing(list(data.corrections))}", "y.iloc[relabelled]")


def _table_cells(table: Table) -> list[NotebookCell]:
    for entry in catalogue().values():
        anywhere = not entry.source.startswith("openml") and entry.local_file is None
        if (
            entry.title == table.name
            and anywhere
            and load_dataset(entry.name).fingerprint == table.fingerprint
        ):
            return [
                code(
                    f"data = simlab.load_dataset({entry.name!r})\nX, y = data.features, "
                    "data.labels\nX.head()"
                )
            ]
    # The labels travel as the index, where their name cannot clash with a feature's.
    packed = table.features.set_axis(pd.Index(table.labels.array)).to_parquet(
        compression="zstd", index=True
    )
    lines = textwrap.indent(base64.encodebytes(packed).decode(), "    ")
    return [
        code(f'# The table, as Parquet in base64.\nTABLE = """\n{lines}"""', hidden=True),
        code(
            "import base64\nimport io\n\n"
            "table = pd.read_parquet(io.BytesIO(base64.b64decode(TABLE)))\n"
            "X, y = table.reset_index(drop=True), pd.Series(table.index, "
            f"name={table.labels.name!r})\nX.head()"
        ),
        *(_grade_cells(table) if table.outcome == "ordered" else []),
    ]


def _grade_cells(table: Table) -> Iterator[NotebookCell]:
    yield code(
        f"grades = {listing(table.labels.cat.categories.tolist())}  # from lowest to highest",
        "y = pd.Series(pd.Categorical(y.tolist(), grades, ordered=True), name=y.name)",
    )


def apart_cells(inputs: Inputs) -> Iterator[NotebookCell]:
    """The groups or the times by which the rows were split."""
    data = inputs.data
    if data.groups is not None:
        yield markdown("`groups` numbers each row's group. No group is on two sides of a split.")
        yield code(
            f"group_column = {data.setup.group!r}",
            f"groups = np.array({listing(group_codes(data.groups).tolist())})",
            hidden=True,
        )
    if data.times is not None:
        times = [None if np.isnan(time) else time for time in data.times.tolist()]
        yield markdown("`times` puts the rows in order. The latest ones are held out.")
        yield code(
            f"time_column = {data.setup.time!r}  # dates are days since 1970",
            f"times = np.array({listing(times)}, dtype=float)",
            hidden=True,
        )
