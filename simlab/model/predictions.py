"""Predictions for new rows as one table, the same on the page and the command line."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.reading.new_rows import NewRows
from simlab.datasets.spreadsheets import free_name, read_new_rows
from simlab.datasets.table import Table
from simlab.model import Model
from simlab.model.class_answers import chance_sentence, class_columns, class_notes, class_scores
from simlab.model.explanation import Explanation, explain
from simlab.model.intervals import check_level
from simlab.model.number_answers import LEVEL, estimate_columns, estimate_notes, interval_warnings
from simlab.model.real_cases import NamedCases
from simlab.model.unusual import flag_columns, flag_warnings, unusual_case

__all__ = [
    "chance_sentence",
    "class_scores",
    "explain_case",
    "named_row",
    "prediction_table",
    "read_cases",
    "read_for",
    "table_notes",
]

BLOCK = 20_000


def read_cases(model: Model, source: Any, **options: Any) -> NewRows:
    """A file of new rows, with each column read as the kind that the model expects."""
    return read_new_rows(source, model.preprocessor_, **options)


def read_for(model: Model, source: Any, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """The rows and notes of `read_cases`."""
    found = read_cases(model, source, **options)
    return found.rows, found.notes


def prediction_table(
    model: Model,
    rows: pd.DataFrame,
    progress: Callable[[int], None] = lambda done: None,
    *,
    level: float = LEVEL,
) -> tuple[pd.DataFrame, list[str]]:
    """Each row's answer and nearest real cases, and warnings about the rows.

    A class comes with its scores, and a number or a grade with its interval at ``level``. Columns
    that the model does not use, such as ids, come first. The features come last.
    """
    check_level(level)
    preprocessor, blocks = model.preprocessor_, []
    encoded = preprocessor.encoded(rows)
    if encoded.empty:
        raise ValueError("There are no rows.")
    for start in range(0, len(rows), BLOCK):
        blocks.append(_results(model, encoded.iloc[start : start + BLOCK], level))
        progress(start + len(blocks[-1]))
    results = pd.concat(blocks, ignore_index=True)

    warnings = preprocessor.warnings_for(rows)
    gaps = rows.reindex(columns=[name for name in preprocessor.columns if name in rows]).isna()
    if n := int(gaps.any(axis=1).sum()):
        rows_have = "1 row has" if n == 1 else f"{n:,} rows have"
        warnings.append(
            f"{rows_have} gaps, filled with the training rows' median or commonest value."
        )
    if len(rows) > 1:
        warnings += flag_warnings(results)
    elif unusual := unusual_case(model, rows):
        warnings.append(unusual.sentence)
    if model.spec.regresses:
        warnings += interval_warnings(model, level)
    used = rows.columns.isin(preprocessor.columns)
    own = rows.reset_index(drop=True).rename(
        columns=lambda name: free_name(name, {*results, *rows}) if name in results else name
    )
    return pd.concat([own.loc[:, ~used], results, own.loc[:, used]], axis=1), warnings


def table_notes(model: Model) -> list[str]:
    """What the reader of a `prediction_table` has to know about its figures and nearest cases."""
    notes = estimate_notes(model) if model.spec.regresses else class_notes(model)
    if model.spec.has_metric and (note := NamedCases.of_model(model).note):
        notes.append(note)
    return notes


def explain_case(
    model: Model, table: Table, train: np.ndarray, case: pd.DataFrame, *, level: float = LEVEL
) -> Explanation:
    """`explain`, with the nearest cases sought among a table's labelled training rows."""
    train = train[table.labels.iloc[train].notna()]
    rows = table.features.iloc[train].set_axis(table.case_names[train])
    return explain(model, case, among=(rows, table.labels.iloc[train]), level=level)


def named_row(table: Table, row: int) -> pd.DataFrame:
    """One row's features under its name, by which `explain` tells it from its neighbours."""
    if not 0 <= row < len(table):
        raise ValueError(f"The table has no row at position {row!r}.")
    return table.features.iloc[[row]].set_axis(table.case_names[[row]])


def _results(model: Model, rows: pd.DataFrame, level: float) -> pd.DataFrame:
    if model.spec.regresses:
        answers = estimate_columns(model, rows, level)
    else:
        answers = class_columns(model, rows)
    return pd.DataFrame(answers | flag_columns(model, rows))
