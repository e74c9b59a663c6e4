"""The columns by which a study's rows are split: the group and the time."""

from dataclasses import replace
from typing import Any

import pandas as pd

from simlab.datasets import splits
from simlab.datasets.table import Table
from simlab.inputs.settings import Setup


def groups_of(table: Table, setup: Setup) -> Any:
    return None if setup.group is None else table.column(setup.group)


def times_of(table: Table, setup: Setup) -> Any:
    return None if setup.time is None else splits.as_times(table.column(setup.time))


def without_group(table: Table, setup: Setup) -> Table:
    """The table with the group among its ids, so that it is not learned from."""
    if setup.group not in table.features:
        return table
    if table.features.shape[1] == 1:
        raise ValueError(
            f"'{setup.group}' is the only feature. As the group, it would leave nothing to learn "
            "from."
        )
    names = table.features[[setup.group]].convert_dtypes().astype("str")  # "17", not "17.0"
    ids = names if table.ids.empty else pd.concat([table.ids, names], axis=1)
    return replace(table, features=table.features.drop(columns=setup.group), ids=ids)
