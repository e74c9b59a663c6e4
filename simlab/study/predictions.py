"""Predictions for new rows as one table, the same on the page and the command line."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from simlab.model import Model
from simlab.study.reference_files import to_frame
from simlab.study.run import Run
from simlab.study.spreadsheets import free_name, read_new_rows

NEAREST = 3
BLOCK = 20_000


def read_for(model: Model, source: Any, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """A file of new rows, with each column read as the kind that the model expects."""
    text = list(model.preprocessor_.categories)
    numeric = [name for name in model.preprocessor_.columns if name not in text]
    return read_new_rows(source, numeric, text, **options)


def prediction_table(
    model: Model, rows: pd.DataFrame, progress: Callable[[int], None] = lambda done: None
) -> tuple[pd.DataFrame, list[str]]:
    """The class, energies and nearest references of each row, and warnings about the rows.

    Columns that the model does not use, such as ids, come first. The features come last.
    """
    preprocessor = model.preprocessor_
    encoded, blocks = _encoded(model, rows), []
    for start in range(0, len(rows), BLOCK):
        block = encoded.iloc[start : start + BLOCK]
        blocks.append((model.energy(block), *model.nearest_references(block, NEAREST)))
        progress(start + len(block))
    energies, distances, positions = map(np.vstack, zip(*blocks, strict=True))
    results: dict[str, Any] = {"predicted": model.classes_[energies.argmin(axis=1)]}
    results |= {f"energy: {name}": energies[:, k] for k, name in enumerate(model.classes_)}
    for rank, nearest in enumerate(positions.T):
        results[f"nearest {rank + 1}"] = pd.Index(model.reference_names_)[nearest]
        results[f"nearest {rank + 1} class"] = model.learner_.reference_labels_[nearest]
        results[f"nearest {rank + 1} distance"] = distances[:, rank]

    warnings = preprocessor.unseen(rows)
    gaps = rows.reindex(columns=[name for name in preprocessor.columns if name in rows]).isna()
    if n := int(gaps.any(axis=1).sum()):
        warnings.append(
            f"{n} row{'s have' if n > 1 else ' has'} gaps, filled with the training rows' median "
            "or commonest value."
        )
    used = rows.columns.isin(preprocessor.columns)
    own = rows.reset_index(drop=True).rename(
        columns=lambda name: free_name(name, {*results, *rows}) if name in results else name
    )
    return pd.concat([own.loc[:, ~used], pd.DataFrame(results), own.loc[:, used]], axis=1), warnings


def neighbour_table(run: Run, fold: int, case: pd.DataFrame) -> pd.DataFrame:
    """The reference cases nearest to one case, as the table has them: a gap stays a gap."""
    model = run.models[fold]
    distances, positions = model.nearest_references(_encoded(model, case), NEAREST)
    nearest = to_frame(run.inputs.data, run.references(fold), readable=True).iloc[positions[0]]
    nearest.insert(2, free_name("distance", nearest.columns), distances[0])
    return nearest


def _encoded(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows in a form in which the model does not warn of unseen values, which callers report."""
    return pd.DataFrame(model.preprocessor_.encode(rows), columns=model.preprocessor_.names)
