"""Labelling a study's rows, one after another."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simlab import archive
from simlab.advice.labelling import propose_rows
from simlab.datasets.splits import row_mask
from simlab.inputs import edits, label_files
from simlab.phrases import count
from simlab.reports import labelling
from simlab.study.state import StudyState


class Labelling(StudyState):
    """The part of `Study` that says which rows to label. `Study.relabel` takes the labels."""

    def propose(self, n: int = 1, *, skip: Iterable[int] = ()) -> np.ndarray:
        """The positions of the unlabelled training rows most worth labelling, the best first.

        It is `simlab.propose_rows` on the training rows, under the metric that any judgements and
        column weights have taught. It passes over the `skipped_rows`, and any others in ``skip``.
        Fewer than ``n`` are returned if fewer are left.
        """
        inputs = self.inputs
        data, train = inputs.data, inputs.data.split.train
        places = propose_rows(
            data.table.features.iloc[train],
            data.table.labels.iloc[train],
            n,
            skip=np.isin(train, self._row_list(skip, "skip") + self.skipped_rows),
            outcome=data.table.outcome if data.table.has_outcome else None,
            scaling=data.setup.scaling,
            metric=inputs.taught if inputs.judging.teaches else None,
            random_state=data.setup.seed,
        )
        return train[places]

    @property
    def skipped_rows(self) -> list[int]:
        """The unlabelled rows that are not to be proposed, oldest first."""
        inputs = self.inputs
        return [row for row in inputs.judging.skipped if not inputs.data.known[row]]

    def skip_rows(self, rows: Iterable[int]) -> None:
        """Pass over some rows, so that they are not proposed again."""
        with self._changing():
            self._set_skipped([*self.skipped_rows, *self._row_list(rows)])

    def unskip_rows(self, rows: Iterable[int] | None = None) -> None:
        """Let some skipped rows be proposed again, or by default all of them."""
        with self._changing():
            back = self.skipped_rows if rows is None else self._row_list(rows)
            self._set_skipped([row for row in self.skipped_rows if row not in back])

    @property
    def given_labels(self) -> dict[int, Any]:
        """Those of the `corrections` that are for rows with no label in the file, oldest first."""
        return labelling.given_labels(self.inputs.data)

    def labelled_table(self) -> pd.DataFrame:
        """Every row and column of the table, with the labels as they now are in the last column."""
        return labelling.labelled_table(self.inputs.data)

    def export_proposals(self, n: int, path: str | os.PathLike[str] | None = None) -> bytes:
        """The n proposed rows as a CSV file to fill in, which is also written to any ``path``."""
        content = label_files.to_bytes(self.inputs.data, self.propose(n).tolist())
        if path is not None:
            archive.write_atomically(path, content)
        return content

    def import_labels(self, source: Any, *, numbers: bool = False) -> list[str]:
        """Give the labels that were filled into a file from `export_proposals`. It returns notes.

        For the first labels of a table with no outcome, ``numbers`` says that they are not classes.
        """
        with self._changing():
            data = self.inputs.data
            numbers = data.takes_numbers or (numbers and data.kind_is_open)
            labels, notes = label_files.read(data, source, numbers)
            self._relabel(labels)
        return [f"Imported {count(len(labels), 'label')}.", *notes]

    def _relabel(self, labels: Mapping[int, Any]) -> None:
        before = self.inputs
        self._take_labels(edits.relabelled(before, labels))
        self._undo.append(before)

    def _row_list(self, rows: Iterable[int], argument: str = "rows") -> list[int]:
        listed = list(rows) if isinstance(rows, Iterable) else [rows]
        return np.flatnonzero(row_mask(listed, len(self.inputs.data.table), argument)).tolist()

    def _set_skipped(self, rows: list[int]) -> None:
        judging = replace(self.inputs.judging, skipped=tuple(dict.fromkeys(rows)))
        self.inputs = self.inputs.with_judging(judging)
