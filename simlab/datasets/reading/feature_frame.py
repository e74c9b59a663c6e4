"""Put the features in a data frame without holding the numbers twice."""

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks


def feature_frame(features: dict[str, np.ndarray | pd.Series], matrix: np.ndarray) -> pd.DataFrame:
    """The features in order, as `pd.DataFrame` would hold them.

    The numeric ones are moved to the first rows of the matrix that they were read into, and the
    frame takes those rows over. Any other view of the matrix is spoiled.
    """
    blocks = []
    numeric: list[int] = []
    for position, values in enumerate(features.values()):
        if isinstance(values, pd.Series):
            blocks.append((values.array, np.array([position])))
        else:
            matrix[len(numeric)] = values  # NumPy skips this if they are already there.
            numeric.append(position)
    if numeric:
        block = matrix[: len(numeric)]
        if len(block) * 2 < len(matrix):  # A view would keep the whole matrix in memory.
            block = block.copy()
        blocks.append((block, np.array(numeric)))
    rows = pd.RangeIndex(matrix.shape[1])
    return create_dataframe_from_blocks(blocks, rows, pd.Index(list(features)))
