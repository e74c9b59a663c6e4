"""With two classes and a matrix, a few points can stand for any number of references.

Since max(0, x) − max(0, −x) = x, the gap E(s, 0) − E(s, 1) is the mean of D over class 0's
references less its mean over class 1's. Under a matrix, a mean of squared distances depends only on
the points' mean and covariance, and d + 1 points can have any.
"""

import numpy as np

from simlab.datasets.cases import Cases


def summary_size(references: int, features: int, classes: int) -> int:
    """How many points `summarised` gives. A set that it would not halve is left as it is."""
    size = 2 * (features + 1)
    return size if classes == 2 and references > 2 * size else references


def summarised(references: Cases) -> Cases:
    """References that give the same gap between the energies, for every row and every matrix.

    The energies themselves differ by a constant of the row. The points lie in general position, so
    where the references' distances tie, the gradient is the gap's true one.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> summarised(Cases.of_rows(rng.normal(size=(900, 3)), np.arange(900) % 2)).size
    8
    """
    points, targets, _ = references
    d = points.shape[1]
    if summary_size(references.size, d, int(targets.max()) + 1) == references.size:
        return references
    rng = np.random.default_rng(0)
    summary = np.vstack([_same_moments(points[targets == code], rng) for code in (0, 1)])
    return Cases.of_points(summary, np.repeat([0, 1], d + 1))


def _same_moments(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """d + 1 points with the mean and the covariance of these."""
    n, d = points.shape
    mean = points[0] + (points - points[0]).mean(axis=0)  # exact for a constant column
    root = np.linalg.qr(points - mean, mode="r")  # rootᵀ root is the scatter
    draws = rng.normal(size=(d + 1, len(root)))
    corners = np.linalg.qr(draws - draws.mean(axis=0))[0]  # orthonormal columns that sum to 0
    return mean + np.sqrt((d + 1) / n) * corners @ root
