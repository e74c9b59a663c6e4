"""The most that any straight boundary can do for two classes on the plane."""

import numpy as np


def most_right(X: np.ndarray, codes: np.ndarray) -> int:
    """How many of the rows, (n, 2), the best straight line puts on their own class's side.

    It is exact if no two rows coincide.

    Examples
    --------
    >>> corners = np.array([[0, 0], [1, 1], [0, 1], [1, 0]])
    >>> most_right(corners, np.array([0, 0, 1, 1])), most_right(corners, np.array([0, 1, 0, 1]))
    (3, 4)
    """
    # The rows' order along a direction changes only where the direction is at right angles to the
    # line through two of them. One direction between each two such angles gives every order.
    first, second = np.triu_indices(len(X), 1)
    across, up = (X[first] - X[second]).T
    turns = np.unique((np.arctan2(up, across) + np.pi / 2) % np.pi)
    angles = (turns + np.append(turns[1:], turns[0] + np.pi)) / 2
    is_first = codes == codes[0]
    signs = np.where(is_first, 1, -1)
    best = max(is_first.sum(), (~is_first).sum())
    for block in np.array_split(angles, 1 + len(angles) // 1000):
        order = np.argsort(np.column_stack([np.cos(block), np.sin(block)]) @ X.T, axis=1)
        # The rows that are right if those up to each cut take the first class, and the rest not.
        right = (~is_first).sum() + signs[order].cumsum(axis=1)
        best = max(best, right.max(), len(X) - right.min())
    return int(best)
