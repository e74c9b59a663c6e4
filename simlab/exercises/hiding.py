"""Taking the test rows out of a study for students, and putting them back to score a hand-in.

A student's study does not contain the test rows at all, so no page or export can give them away.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from simlab.datasets.splits import Split
from simlab.datasets.spreadsheets import free_name
from simlab.datasets.table import Table
from simlab.inputs.edits import with_suggested_learner
from simlab.inputs.given_labels import corrected
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.suiting import with_suited_training


def as_set(teacher: Inputs, *, with_references: bool) -> Inputs:
    """What an exercise starts from. The teacher's corrected labels become the table's own."""
    data = teacher.data
    source = corrected(data.source, data.corrections)[0]
    return replace(
        teacher,
        data=Prepared.of(source, data.setup, [], data.split),
        references=teacher.references if with_references else ReferenceSet(),
        training=replace(teacher.training, folds=1),
    )


def without_test_rows(whole: Inputs) -> Inputs:
    """The same training rows, validation rows, picks, settings and judgements, and nothing else."""
    data, shown = whole.data, shown_rows(whole.data)
    places = {row: place for place, row in enumerate(shown.tolist())}
    train, validation = (
        np.searchsorted(shown, rows) for rows in (data.split.train, data.split.validation)
    )
    setup = replace(data.setup, validation=len(validation) / len(shown), test=0.0)
    part = Prepared.of(_rows_of(data, shown), setup, [], Split(train, validation, shown[:0]))
    inputs = Inputs(
        part, whole.references.moved(places), whole.training, whole.judging.moved(places)
    )
    return with_suggested_learner(with_suited_training(inputs)[0], uploaded=False)


def with_test_rows(student: Inputs, whole: Prepared) -> Inputs:
    """A student's work on the whole table, to be trained on one split and scored on its test rows.

    The training and validation rows are the student's, so this gives the model that they saw.
    """
    part, shown = student.data, shown_rows(whole)
    places = dict(enumerate(shown.tolist()))
    held_out = np.concatenate([part.split.validation, part.split.test])
    split = Split(shown[part.split.train], shown[held_out], whole.split.test)
    setup = replace(part.setup, validation=whole.setup.validation, test=whole.setup.test)
    corrections = {places[row]: label for row, label in part.corrections.items()}
    inputs = Inputs(
        Prepared.of(whole.source, setup, [], split, corrections),
        student.references.moved(places),
        replace(student.training, folds=1, chosen_by="user"),
        student.judging.moved(places),
    )
    return with_suited_training(inputs)[0]


def shown_rows(whole: Prepared) -> np.ndarray:
    """The positions, in the whole table, of the rows that students get."""
    return np.setdiff1d(np.arange(len(whole.source)), whole.split.test)


def _rows_of(data: Prepared, rows: np.ndarray) -> Table:
    """A table of some rows, with no trace of the others. The reader's notes can quote any row."""
    source = data.source
    split_by = [name for name in source.ignored if name in (data.setup.group, data.setup.time)]
    return replace(
        source,
        features=_without_unused_categories(source.features.iloc[rows]),
        labels=_own_categories(source.labels.iloc[rows]),
        ids=_without_unused_categories(_naming_ids(data).iloc[rows]),
        ignored=source.ignored[split_by].iloc[rows] if split_by else pd.DataFrame(),
        notes=[],
        warnings=[],
        reading=source.reading and replace(source.reading, merges=[], kept_apart=[]),
    )


def _naming_ids(data: Prepared) -> pd.DataFrame:
    """Ids that name every row, so that "row 57" is one row for the students and the teacher."""
    source = data.source
    if not source.ids.empty and not source.ids.iloc[:, 0].hasnans:
        return source.ids
    name = free_name("row", {*source.column_names, source.labels.name})
    names = pd.DataFrame({name: data.table.case_names.array})
    return names if source.ids.empty else names.join(source.ids)


def _without_unused_categories(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy()
    for position in range(frame.shape[1]):
        frame.isetitem(position, _own_categories(frame.iloc[:, position]))
    return frame


def _own_categories(values: pd.Series) -> pd.Series:
    """A categorical column lists every value that it ever held. Only a scale needs them all."""
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.dtype.ordered:
        return values.cat.remove_unused_categories()
    return values
