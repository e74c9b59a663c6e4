"""A table in which every cell is unique, and a search for its test rows in any download."""

import base64
import io
import re
import zipfile

import numpy as np
import pandas as pd

from simlab import Study, load_dataset
from tests.helpers import wait_until


def telltale_study(outcome="class", rows=90):
    """An uploaded table whose ids, codes and numbers each occur in one row only."""
    rng, kind = np.random.default_rng(0), np.arange(rows) % 3
    labels = {
        "class": np.array(["oak", "elm", "ash"])[kind],
        "ordered": np.array(["low", "medium", "high"])[kind],
        "number": (100 * kind + rng.uniform(1000, 1050, rows)).round(4),
    }
    frame = pd.DataFrame(
        {
            "id": [f"tree-{i:03}x" for i in range(rows)],
            "height": (kind + rng.normal(10, 0.4, rows)).round(6),
            "girth": rng.uniform(1, 2, rows).round(6),
            "soil": np.array(["clay", "sand"])[np.arange(rows) % 2],
            "target": labels[outcome],
        }
    )
    study = Study(load_dataset("iris"))
    study.open_file(
        frame.to_csv(index=False).encode(), "trees.csv", label="target", outcome=outcome
    )
    return study


def cells_of(table, rows):
    """Texts that give these rows away."""
    cells = [*table.case_names[rows], *table.features["height"].iloc[rows].map("{:.6f}".format)]
    return {cell.rstrip("0") for cell in cells}


def readable(content):
    """All that a file holds as text, with its zips, Parquet, arrays and base64 unpacked."""
    if content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            return "\n".join(readable(file.read(name)) for name in file.namelist())
    if content[:4] == b"PAR1":
        return pd.read_parquet(io.BytesIO(content)).to_csv()
    if content[:6] == b"\x93NUMPY":
        array = np.load(io.BytesIO(content))
        return readable(array.tobytes()) if array.dtype == np.uint8 else str(array.tolist())
    text = content.decode(errors="replace")
    if packed := re.search(r'TABLE = \\"\\"\\"(.*?)\\"\\"\\"', text, re.DOTALL):
        letters = re.sub(r'\\n|[\s",]', "", packed[1])
        return text + readable(base64.b64decode(letters))
    return text


def found_in(content, cells):
    text = readable(content)
    return {cell for cell in cells if cell in text}


def scored(exercise, students=1):
    """The class's table, once so many hand-ins have been scored."""
    wait_until(lambda: exercise.table()["test"].count() == students, 120)
    return exercise.table()
