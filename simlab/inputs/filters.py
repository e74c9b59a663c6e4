"""Finding training rows by their ids, their outcomes and their values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simlab.inputs.prepared import Prepared
from simlab.phrases import name_all


def find_rows(
    data: Prepared,
    text: str = "",
    classes: Iterable[Any] = (),
    between: Mapping[str, tuple[float | None, float | None]] | None = None,
    outcome: tuple[Any, Any] | None = None,
) -> np.ndarray:
    """The positions of the training rows that pass every filter. See `Study.find`."""
    table, rows = data.table, data.split.train
    if classes := list(classes) if pd.api.types.is_list_like(classes) else [classes]:
        if strangers := [c for c in classes if c is not None and c not in table.classes]:
            raise ValueError(f"The table has no class {name_all(strangers)}.")
        labels = table.labels.iloc[rows]
        named = labels.isin([c for c in classes if c is not None])
        rows = rows[named | (labels.isna() & (None in classes))]
    if outcome is not None:
        within = pd.Series(data.targets[rows]).between(*_outcome_limits(data, outcome))
        rows = rows[data.known[rows] & within.to_numpy()]
    for name, (low, high) in (between or {}).items():
        if name not in table.features or name in data.preprocessor.text_columns:
            raise ValueError(f"The table has no numeric feature {name!r}.")
        limits = -np.inf if low is None else low, np.inf if high is None else high
        rows = rows[table.features[name].iloc[rows].between(*limits)]
    if text := text.strip().lower():
        names = pd.Series(table.case_names[rows]).str.lower()
        columns = [names, *(table.ids[name].iloc[rows] for name in table.ids)]
        columns += [table.features[name].iloc[rows] for name in data.preprocessor.text_columns]
        hits = [c.astype("str").str.lower().str.contains(text, regex=False) for c in columns]
        found, exact = np.any(hits, axis=0), names.isin([text, f"row {text}"]).to_numpy()
        rows = np.concatenate([rows[exact], rows[found & ~exact]])
    return rows


def _outcome_limits(data: Prepared, limits: Any) -> tuple[float, float]:
    """The lowest and the highest target that are asked for."""
    if data.table.outcome == "class":
        raise ValueError("These classes have no order, so name them instead of giving a range.")
    if not pd.api.types.is_list_like(limits) or len(limits) != 2:
        raise ValueError(f"A range of the outcome is a pair, (low, high); got {limits!r}.")
    low, high = (
        endless if limit in (None, endless) else data.outcome.encode([data.checked_label(limit)])[0]
        for limit, endless in zip(limits, (-np.inf, np.inf), strict=True)
    )
    return low, high
