"""Labelling a study's rows, one after another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from simlab.advice.labelling import propose_rows
from simlab.datasets.splits import row_mask
from simlab.reports import labelling
from simlab.study.state import StudyState


class Labelling(StudyState):
    """The part of `Study` that says which rows to label. `Study.relabel` takes the labels."""

    def propose(self, n: int = 1, *, skip: Iterable[int] = ()) -> np.ndarray:
        """The positions of the unlabelled training rows most worth labelling, the best first.

        It is `simlab.propose_rows` on the training rows, under the metric that any judgements and
        column weights have taught. Fewer than ``n`` are returned if fewer are left.
        """
        inputs = self.inputs
        data, train = inputs.data, inputs.data.split.train
        places = propose_rows(
            data.table.features.iloc[train],
            data.table.labels.iloc[train],
            n,
            skip=row_mask(list(skip), len(data.table), "skip")[train],
            outcome=data.table.outcome if data.table.has_outcome else None,
            scaling=data.setup.scaling,
            metric=inputs.taught if inputs.judging.teaches else None,
            random_state=data.setup.seed,
        )
        return train[places]

    @property
    def given_labels(self) -> dict[int, Any]:
        """Those of the `corrections` that are for rows with no label in the file, oldest first."""
        return labelling.given_labels(self.inputs.data)

    def labelled_table(self) -> pd.DataFrame:
        """Every row and column of the table, with the labels as they now are in the last column."""
        return labelling.labelled_table(self.inputs.data)
