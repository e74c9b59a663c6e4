"""CoAT's loops in NumPy alone. They give exactly what the compiled ones in `counts` give."""

import numpy as np

# Seconds on one thread, as in `cost`.
A_FEATURE = 1e-9  # in each distance
A_DISTANCE = 5e-8  # from a query, to rank it
A_SEARCH = 1e-5  # the calls for one case, or for one query and class


def seconds(cases: int, queries: int, features: int, classes: int) -> float:
    """About how much longer these take than the compiled loops, to count for some queries."""
    return (
        cases * (cases + 2 * queries) * features * A_FEATURE
        + 2 * cases * queries * A_DISTANCE
        + (cases + queries * classes) * A_SEARCH
    )


def add_as_anchor(E: np.ndarray, D: np.ndarray, order: np.ndarray, codes: np.ndarray) -> None:
    """Add to E, (q, K), the triples whose anchor is the query, from its distances, (q, n)."""
    for counts, distances, positions in zip(E, D, order, strict=True):
        ascending, sorted_codes = distances[positions], codes[positions]
        for r in range(len(counts)):
            own = np.append(0.0, ascending[sorted_codes == r])  # the query can be c too
            counts[r] += ascending[sorted_codes != r].searchsorted(own, side="right").sum()
