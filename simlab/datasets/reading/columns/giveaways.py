"""Find the features that give the outcome away."""

import numpy as np
import pandas as pd

from simlab.datasets.reading.columns.values import Values

_SAMPLE_ROWS = 5000
_FEWEST_ROWS = 20
_BATCH_COLUMNS = 100


def tracking_the_number(features: list[Values], labels: pd.Series) -> list[Values]:
    """The features that rise or fall with a numeric outcome in all but a few steps."""
    rows = _sample(labels)
    rows = rows[np.argsort(labels.to_numpy()[rows], kind="stable")]
    return [v for v in features if v.numbers is not None and _is_monotonic(v.numbers[rows])]


def telling_the_class(features: list[Values], labels: pd.Series) -> list[Values]:
    """The features of which each category, or each range of numbers, holds one class only."""
    rows = _sample(labels)
    if len(rows) < _FEWEST_ROWS:
        return []
    classes = pd.factorize(labels.array.take(rows))[0]
    found = []
    for start in range(0, len(features), _BATCH_COLUMNS):
        batch = features[start : start + _BATCH_COLUMNS]
        for values, cleared in zip(batch, _cleared(batch, rows, classes), strict=True):
            if not cleared and _parts_classes(_as_numbers(values, rows), classes):
                found.append(values)
    return found


def _sample(labels: pd.Series) -> np.ndarray:
    rows = np.flatnonzero(~pd.isna(labels.array))
    if len(rows) > _SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False)
    return rows


def _is_monotonic(x: np.ndarray) -> bool:
    x = x[~np.isnan(x)]
    rises, falls = int(np.count_nonzero(x[1:] > x[:-1])), int(np.count_nonzero(x[1:] < x[:-1]))
    return rises + falls >= _FEWEST_ROWS and abs(rises - falls) / (rises + falls) > 0.96


def _as_numbers(values: Values, rows: np.ndarray) -> np.ndarray:
    """A feature in these rows, with a code for each category."""
    if values.numbers is not None:
        return values.numbers[rows]
    codes = values.text.take(rows).dictionary_encode().indices
    return codes.cast("float64").to_numpy(zero_copy_only=False)


def _parts_classes(x: np.ndarray, classes: np.ndarray) -> bool:
    known = ~np.isnan(x)
    if known.sum() < max(_FEWEST_ROWS, len(x) / 2):
        return False
    order = np.argsort(x[known])
    x, classes = x[known][order], classes[known][order]
    new_value, new_class = x[1:] != x[:-1], classes[1:] != classes[:-1]
    if (new_class & ~new_value).any():
        return False
    distinct = len(np.unique(classes))
    if not 2 <= distinct <= len(x) / 4:
        return False
    return bool(new_value.sum() < len(x) / 5 or new_class.sum() == distinct - 1)


def _cleared(features: list[Values], rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Which features cannot pass `_parts_classes`, as a quarter of the rows already shows.

    More rows cannot undo a value that two classes share, nor lower the number of values or of
    changes of class along a column.
    """
    x = np.array([_as_numbers(values, rows[::4]) for values in features])  # (features, rows)
    ordered_classes = classes[::4][np.argsort(x, axis=1)]
    x.sort(axis=1)
    # Gaps sort last, and are neither equal to a neighbour nor greater.
    same_value, new_value = x[:, 1:] == x[:, :-1], x[:, 1:] > x[:, :-1]
    new_class = ordered_classes[:, 1:] != ordered_classes[:, :-1]
    shared = (new_class & same_value).any(axis=1)
    many_values = new_value.sum(axis=1) >= len(rows) / 5
    many_changes = (new_class & new_value).sum(axis=1) > classes.max()
    # Categories are coded in order of appearance, which depends on the rows that are taken.
    numeric = np.array([values.numbers is not None for values in features])
    return shared | (numeric & many_values & many_changes)
