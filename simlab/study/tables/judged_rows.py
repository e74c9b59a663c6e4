"""Splitting a corrected table so that the answers which were learned from still are."""

from contextlib import suppress

import numpy as np

from simlab.inputs.prepared import Prepared
from simlab.phrases import count

LEAST_KEPT = 0.8  # of the rows of each class that the usual split holds out


def keep_judged_rows(
    data: Prepared, pinned: list[int], judgements: list[tuple[int, ...]]
) -> tuple[Prepared, list[str]]:
    """The table, split so that it trains on these judgements' rows, or else a sentence on them.

    The split stays as it is if it is by time, or if too few rows would be left to hold out.
    """
    train = set(data.split.train.tolist())
    lost = [rows for rows in judgements if not train.issuperset(rows)]
    if not lost:
        return data, []
    if data.setup.time is None:
        judged = [row for rows in judgements for row in rows]
        with suppress(ValueError):  # no group is left to test on
            other = Prepared.of(data.source, data.setup, [*pinned, *judged], None, data.corrections)
            if (_held_out_sizes(other) >= np.floor(LEAST_KEPT * _held_out_sizes(data))).all():
                return other, []
    return data, [
        f"Training will leave out {count(len(lost), 'judgement')} on rows that are now held out "
        "for testing. No judgement is deleted, and the search for similar cases uses them all."
    ]


def _held_out_sizes(data: Prepared) -> np.ndarray:
    """The number of validation rows and of test rows, in each class if there are classes."""
    sides = data.split.validation, data.split.test
    if data.table.outcome == "number":
        return np.array([len(rows) for rows in sides])
    classes = len(data.table.classes)
    return np.array([np.bincount(data.codes[rows] + 1, minlength=classes + 1) for rows in sides])
