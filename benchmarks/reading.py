"""Time `read_table` against `pandas.read_csv`, and read a file at the cell limit.

Run ``python -m benchmarks.reading``. Both readers run on one thread, in turns, on the same file.
The files at the limit take 240 MB of temporary space, and need Linux or macOS.
"""

import csv
import io
import multiprocessing
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.measuring import Targets, best_times, peak_megabytes, run
from simlab.datasets.reading import TableError, read_table
from simlab.datasets.reading.limits import MAX_CELLS

MOST_TIMES_PANDAS = 3
MOST_MEGABYTES = 2500
MOST_SECONDS_TO_REFUSE = 3
REPEATS = {100_000: 25, 1_000_000: 9, 5_000_000: 5}  # for files of so many cells
COLUMNS_AT_LIMIT = 100


@dataclass(frozen=True)
class Kind:
    """A kind of file. By default it has numbers with four decimals, and then a class."""

    name: str
    columns: int = 10
    decimals: int | None = 4  # None for all that a float has
    integers_below: int | None = None
    numeric_outcome: bool = False
    gaps: float = 0
    ids: bool = False
    as_bytes: bool = False  # whether the readers get bytes and a label, instead of a path alone
    saving: dict[str, Any] = field(default_factory=dict)
    dialect: dict[str, Any] = field(default_factory=dict)  # pandas is told this too


PLAIN = [
    Kind("Four decimals"),
    Kind("The same as bytes, with the label given", as_bytes=True),
    Kind("All 17 digits", decimals=None),
    Kind("Integers below 1,000", integers_below=1000),
    Kind("Single digits", integers_below=10),
    Kind("A numeric outcome", numeric_outcome=True),
    Kind("5% gaps", gaps=0.05),
    Kind("An id column", ids=True),
    Kind("CRLF and a byte-order mark", saving={"lineterminator": "\r\n", "encoding": "utf-8-sig"}),
    Kind("1,000 columns", columns=1000),
]
OTHERS = [
    Kind("Quoted text", saving={"quoting": csv.QUOTE_NONNUMERIC}),
    Kind("Decimal commas", dialect={"sep": ";", "decimal": ","}),
]


def write_file(path: Path, kind: Kind, cells: int) -> None:
    rng = np.random.default_rng(0)
    rows = cells // kind.columns
    shape = (rows, kind.columns - 1 - kind.ids)
    if kind.integers_below:
        frame = pd.DataFrame(rng.integers(0, kind.integers_below, shape))
    else:
        frame = pd.DataFrame(rng.normal(size=shape))
    if kind.decimals is not None:
        frame = frame.round(kind.decimals)
    if kind.gaps:
        frame = frame.mask(rng.random(shape) < kind.gaps)
    frame = frame.add_prefix("x")
    if kind.numeric_outcome:
        frame["price"] = rng.normal(100, 10, rows).round(2)
    else:
        frame["kind"] = rng.choice(["oak", "elm", "ash"], rows)
    frame.to_csv(path, index=kind.ids, index_label="id", **kind.saving, **kind.dialect)


def time_both(path: Path, kind: Kind, cells: int) -> list[float]:
    """The seconds that `read_table` and pandas take."""
    write_file(path, kind, cells)
    repeats = REPEATS[cells]
    if kind.as_bytes:
        data = path.read_bytes()
        return best_times(
            partial(read_table, data, "kind"),
            lambda: pd.read_csv(io.BytesIO(data), **kind.dialect),
            repeats=repeats,
        )
    theirs = partial(pd.read_csv, path, **kind.dialect)
    return best_times(partial(read_table, path), theirs, repeats=repeats)


def compare_with_pandas(path: Path) -> Targets:
    print("\n| File |", *(f"{cells:,} cells: ms | × pandas |" for cells in REPEATS))
    print("|---|" + "---|---|" * len(REPEATS))
    worst = dict.fromkeys(REPEATS, 0.0)
    for kind in PLAIN + OTHERS:
        figures = []
        for cells in worst:
            ours, theirs = time_both(path, kind, cells)
            figures += [f"{ours * 1000:,.0f}", f"{ours / theirs:.1f}"]
            if kind in PLAIN:
                worst[cells] = max(worst[cells], ours / theirs)
        print(f"| {kind.name} | {' | '.join(figures)} |", flush=True)
    return {
        f"every plain numeric CSV of {cells:,} cells takes at most {MOST_TIMES_PANDAS} times "
        "as long as with pandas": ratio <= MOST_TIMES_PANDAS
        for cells, ratio in worst.items()
    }


def write_digits(path: Path, rows: int) -> None:
    """Single digits, which put the most cells in a file of a given size."""
    rng = np.random.default_rng(0)
    names = [*(f"x{position}" for position in range(COLUMNS_AT_LIMIT - 1)), "class"]
    with path.open("wb") as file:
        file.write(f"{','.join(names)}\n".encode())
        for start in range(0, rows, 50_000):
            size = min(50_000, rows - start)
            lines = np.full((size, 2 * COLUMNS_AT_LIMIT), ord(","), np.uint8)
            lines[:, ::2] = rng.integers(ord("0"), ord("9") + 1, (size, COLUMNS_AT_LIMIT))
            lines[:, -1] = ord("\n")
            file.write(lines.tobytes())


def attempt(path: Path) -> tuple[str, float, float]:
    """What came of reading a file, the seconds that it took, and this process's peak in MB."""
    pa.set_cpu_count(1)
    pd.set_option("mode.max_threads", 1)
    start = time.perf_counter()
    try:
        result = f"Read {len(read_table(path)):,} rows."
    except TableError as error:
        result = str(error)
    return result, time.perf_counter() - start, peak_megabytes()


def attempt_afresh(path: Path, rows: int) -> tuple[str, float, float]:
    write_digits(path, rows)
    # A spawned child would inherit this process's peak, on Linux.
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        result, seconds, peak = pool.apply(attempt, (path,))
    size = f"{rows:,} × {COLUMNS_AT_LIMIT}, {path.stat().st_size / 1e6:.0f} MB"
    print(f"{size}: {seconds:.1f} s and a peak of {peak:,.0f} MB. {result}", flush=True)
    return result, seconds, peak


def try_the_limit(path: Path) -> Targets:
    rows = MAX_CELLS // COLUMNS_AT_LIMIT
    print()
    within, _, peak = attempt_afresh(path, rows)
    past, seconds, _ = attempt_afresh(path, rows + 1)
    return {
        f"a CSV at the cell limit is read within {MOST_MEGABYTES:,} MB": (
            within == f"Read {rows:,} rows." and peak < MOST_MEGABYTES
        ),
        f"one row more is refused within {MOST_SECONDS_TO_REFUSE} s": (
            "cells, which is the limit" in past and seconds <= MOST_SECONDS_TO_REFUSE
        ),
    }


def main() -> Targets:
    pa.set_cpu_count(1)
    pd.set_option("mode.max_threads", 1)
    print(f"pandas {pd.__version__}, pyarrow {pa.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        return compare_with_pandas(path) | try_the_limit(path)


if __name__ == "__main__":
    run(main)
