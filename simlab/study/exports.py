"""What can be taken away from a run, as files."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.study.notebook import notebook
from simlab.study.predictions import prediction_table
from simlab.study.reference_files import case_table, to_frame
from simlab.study.run import Run
from simlab.study.spreadsheets import free_name, to_csv


@dataclass(frozen=True)
class Export:
    """One kind of file. ``make`` takes a run and a fold, from 0."""

    title: str
    about: str
    suffix: str
    make: Callable[[Run, int], bytes]


def file_stem(name: str) -> str:
    """A table's name, made safe as the start of a file name."""
    return re.sub(r"\W+", "-", re.sub(r"\.\w{1,7}$", "", name)).strip("-").lower()[:60] or "simlab"


def _matrix(frame: pd.DataFrame) -> bytes:
    return to_csv(frame.reset_index(names=free_name("feature", frame.columns)))


def _axes(values: np.ndarray, index: object = None) -> pd.DataFrame:
    return pd.DataFrame(values, index, [f"axis {i + 1}" for i in range(values.shape[1])])


def _all_rows(run: Run, fold: int) -> pd.DataFrame:
    """Every row of the table: its name, class and side of the split, then its features."""
    data, split = run.inputs.data, run.splits[fold]
    rows = case_table(data, np.arange(len(data.table)))
    side = np.full(len(rows), "training", dtype=object)
    side[split.validation], side[split.test] = "validation", "test"
    rows.insert(2, free_name("split", rows.columns), side)
    return rows


def _transformed(run: Run, fold: int) -> bytes:
    model, rows = run.models[fold], _all_rows(run, fold)
    learned = model.preprocessor_.transform(rows) @ model.matrix()
    return to_csv(pd.concat([rows.iloc[:, :3], _axes(learned)], axis=1))


EXPORTS = {
    "model": Export(
        "Model",
        "With its preprocessing, for Model.load in Python or simlab predict in a shell.",
        ".model",
        lambda run, fold: run.models[fold].to_bytes(),
    ),
    "notebook": Export(
        "Open as notebook",
        "Python that repeats this run, with its data, picks and settings.",
        ".ipynb",
        notebook,
    ),
    "predictions": Export(
        "Predictions",
        "For every row of the table: its class, energies and nearest reference cases.",
        "-predictions.csv",
        lambda run, fold: to_csv(prediction_table(run.models[fold], _all_rows(run, fold))[0]),
    ),
    "transformed": Export(
        "Transformed rows",
        "Every row in the learned space, where distance is Euclidean.",
        "-transformed.csv",
        _transformed,
    ),
    "M": Export(
        "Matrix M",
        "In your own units: the squared distance is dᵀMd for a difference d.",
        "-M.csv",
        lambda run, fold: _matrix(run.models[fold].get_mahalanobis_matrix()),
    ),
    "L": Export(
        "Matrix L",
        "For scaled features, as in the heatmap.",
        "-L.csv",
        lambda run, fold: _matrix(
            _axes(run.models[fold].matrix(), run.models[fold].preprocessor_.names)
        ),
    ),
    "curves": Export(
        "Curves",
        "Loss, accuracy and step for each fold and epoch.",
        "-curves.csv",
        lambda run, fold: to_csv(run.curves()),
    ),
    "references": Export(
        "Reference set",
        "The cases that this run used. It can be imported again.",
        "-references.csv",
        lambda run, fold: to_csv(to_frame(run.inputs.data, run.references(fold))),
    ),
}
