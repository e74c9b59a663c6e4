"""The sum of |D_j − D_k| over the pairs of cases in different groups, from one sort."""

import numpy as np

from simlab.compiling import compiled


@compiled
def spreads_between(ascending: np.ndarray, order: np.ndarray, groupings: np.ndarray) -> np.ndarray:
    """That sum for each row and each grouping, shape (n, G).

    ``ascending`` is each row's sorted distances, (n, m), and ``order`` says whose they are.
    ``groupings``, (G, m), gives each case a group from 0 to m − 1.
    """
    n, m = ascending.shape
    spreads = np.zeros((n, len(groupings)))
    counts, sums = np.empty(m), np.empty(m)
    for i in range(n):
        for g in range(len(groupings)):
            counts[:], sums[:] = 0.0, 0.0
            before = spread = 0.0
            for place in range(m):
                distance, group = ascending[i, place], groupings[g, order[i, place]]
                spread += (place - counts[group]) * distance - (before - sums[group])
                before += distance
                counts[group] += 1
                sums[group] += distance
            spreads[i, g] = spread
    return spreads
