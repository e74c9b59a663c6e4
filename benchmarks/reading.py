"""Time `read_table` against `pandas.read_csv` as files grow.

Run ``python -m benchmarks.reading``. Reading is linear if the time per cell does not rise with
the size. The files are built in memory, and both readers run on one thread.
"""

import argparse
import csv
import io
import platform
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simlab.datasets.reading import read_table

DIALECTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "decimal commas": {"sep": ";", "decimal": ","},
    "quoted text": {"quoting": csv.QUOTE_NONNUMERIC},
}


def make_file(rows: int, columns: int, dialect: dict[str, Any]) -> bytes:
    """Numbers with four decimals, one text feature and a class."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns - 2)).round(4)).add_prefix("x")
    frame["site"] = rng.choice(["north", "south", "east"], rows)
    frame["class"] = rng.choice(["oak", "elm", "ash"], rows)
    return frame.to_csv(index=False, **dialect).encode()


def seconds(read: Callable[[], object]) -> float:
    start = time.perf_counter()
    read()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=10_000_000, help="of the largest file")
    cells = parser.parse_args().cells
    pa.set_cpu_count(1)
    read_table(make_file(100, 10, {}))
    print(f"{platform.machine()}, pandas {pd.__version__}, pyarrow {pa.__version__}\n")
    print("| File | Rows × columns | MB | Seconds | ns per cell | × pandas |")
    print("|---|---|---|---|---|---|")
    for name, columns in [*((name, 10) for name in DIALECTS), ("plain", 2000)]:
        for rows in (cells // columns // 10, cells // columns):
            data = make_file(rows, columns, DIALECTS[name])
            ours = seconds(partial(read_table, data))
            theirs = seconds(partial(pd.read_csv, io.BytesIO(data), **DIALECTS[name]))
            print(
                f"| {name} | {rows:,} × {columns:,} | {len(data) / 1e6:.0f} | {ours:.2f} "
                f"| {ours / (rows * columns) * 1e9:.0f} | {ours / theirs:.1f} |"
            )


if __name__ == "__main__":
    main()
