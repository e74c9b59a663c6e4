"""Which rows to label next: those whose labels would say most about the doubtful rows.

A Gaussian process stands in for the learner. A label lowers its variance at every similar row, by
an amount that does not depend on what the label turns out to be. The proposed row is the one that
lowers the sum of the variances most, where each row counts by how doubtful its class still is.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_random_state

from simlab.arguments import check_count
from simlab.datasets.frames import as_frame, as_labels
from simlab.datasets.labels import split_labels
from simlab.datasets.outcomes import Kind, check_kind
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.splits import row_mask
from simlab.datasets.table import guessed_kind
from simlab.model import Model

MOST_CANDIDATES = 1000  # a larger table is sampled
MOST_ASKED = 1000  # the labelled, skipped and already proposed rows are sampled down to this
MOST_PER_SAMPLE = 200  # a larger batch goes on with a new sample
NOISE = 0.3  # the noise variance of the Gaussian process, whose signal variance is 1
SHARPNESS = 4.0  # a row counts exp(−SHARPNESS × the margin between its two likeliest classes)
SAME = 1e-9  # a squared distance, as a share of the mean, below which two rows are one case


def propose_rows(
    X: Any,
    y: Any = None,
    n: int = 1,
    *,
    skip: Any = None,
    outcome: Kind | None = None,
    scaling: str = "standard",
    metric: Model | None = None,
    random_state: Any = 0,
) -> np.ndarray:
    """The positions of the ``n`` unlabelled rows most worth labelling, the best first.

    For classes, asking again after each label tends to beat a batch, since labels show where the
    classes meet. Fewer rows are returned if fewer are left.

    Parameters
    ----------
    X : frame or array of shape (rows, columns)
        It may hold text, dates and gaps. Leave out the test rows.
    y : array-like of shape (rows,), optional
        The labels so far, with None or NaN for an unlabelled row.
    n : int, default=1
    skip : boolean mask or row positions, optional
        Rows not to propose. They count as asked, so the proposals move away from them.
    outcome : {"class", "ordered", "number"}, optional
        Left out, it is "number" if some labels are fractions, and otherwise "class".
    scaling : str, default="standard"
        As for `Model`.
    metric : Model, optional
        A fitted model whose distances to use, in place of those between the scaled rows.
    random_state : int, RandomState or None, default=0
        It draws the sample of a large table.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> propose_rows(X, [None, "low", None, None, None, None])
    array([4])
    """
    check_count(n, "The number of rows to propose")
    if metric is not None and not (hasattr(metric, "learner_") and metric.spec.has_metric):
        raise ValueError("metric must be a fitted Model whose learner has a metric.")
    frame = as_frame(X) if metric is None else metric.preprocessor_.named(X)
    labelled, classes = _read_labels(y, len(frame), outcome)
    asked = labelled | row_mask(skip, len(frame), "skip")
    order = check_random_state(random_state).permutation(len(frame))
    proposed: list[int] = []
    while len(proposed) < n and not asked.all():
        known, candidates = order[asked[order]][:MOST_ASKED], order[~asked[order]][:MOST_CANDIDATES]
        rows = frame.iloc[np.concatenate([known, candidates])]
        similarity, same = _similarities(rows, scaling, metric)
        weights = _doubts(similarity, classes[known])
        wanted = min(n - len(proposed), len(candidates), MOST_PER_SAMPLE)
        chosen = candidates[_most_telling(similarity, same, weights, len(known), wanted)]
        asked[chosen] = True
        proposed += chosen.tolist()
    return np.array(proposed, dtype=int)


def _read_labels(y: Any, n_rows: int, outcome: Kind | None) -> tuple[np.ndarray, np.ndarray]:
    """The mask of the labelled rows, and each row's class as a code, or −1 if it has no class."""
    if outcome is not None:
        check_kind(outcome)
    classes = np.full(n_rows, -1)
    if y is None:
        return np.zeros(n_rows, dtype=bool), classes
    labelled, labels = split_labels(as_labels(y), n_rows)
    if (outcome or guessed_kind(pd.Series(labels))) != "number":
        classes[labelled] = pd.factorize(labels)[0]
    return labelled, classes


def _similarities(
    rows: pd.DataFrame, scaling: str, metric: Model | None
) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian kernel between all the rows, and the mask of the pairs that are one case."""
    if metric is None:
        points = Preprocessor.fit(rows, scaling).transform(rows)
    else:
        points = metric.embedding_(metric.preprocessor_.transform(rows))
    distances = euclidean_distances(points - points.mean(axis=0), squared=True)
    distances /= distances.mean() or 1.0
    same = distances < SAME
    # A gap is filled with a typical value, which would make an empty row the most typical of all.
    # So it adds its column's variance, on average half of a squared distance, to the distance.
    unknown = rows.isna().to_numpy().mean(axis=1) / 2
    similarity = np.exp(-distances - unknown - unknown[:, None])
    np.fill_diagonal(similarity, 1.0)
    return similarity, same


def _doubts(similarity: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """How much each row counts: 1 where two classes tie. ``classes`` are the first rows' codes."""
    labelled = np.flatnonzero(classes >= 0)
    members = classes[labelled, None] == np.unique(classes[labelled])  # (labelled, classes)
    if members.shape[1] < 2:
        return np.ones(len(similarity))
    shares = members.mean(axis=0)
    gram = similarity[np.ix_(labelled, labelled)] + NOISE * np.eye(len(labelled))
    votes = shares + similarity[:, labelled] @ np.linalg.solve(gram, members - shares)
    second, first = np.sort(votes, axis=1)[:, -2:].T
    return np.exp(-SHARPNESS * (first - second))


def _most_telling(
    similarity: np.ndarray, same: np.ndarray, weights: np.ndarray, n_asked: int, wanted: int
) -> list[int]:
    """Choose greedily among the rows after the first ``n_asked``, and give their places there."""
    gram = similarity[:n_asked, :n_asked] + NOISE * np.eye(n_asked)
    explained = solve_triangular(cholesky(gram, lower=True), similarity[:n_asked], lower=True)
    # Between each candidate and every row, given the labels of the asked rows.
    covariance = similarity[n_asked:] - explained[:, n_asked:].T @ explained
    left = np.ones(len(covariance), dtype=bool)
    repeats = same[:n_asked, n_asked:].any(axis=0)
    chosen = []
    for _ in range(wanted):
        variances = covariance.diagonal(n_asked) + NOISE
        gains = covariance**2 @ weights / variances
        allowed = left & ~repeats if (left & ~repeats).any() else left
        best = int(np.where(allowed, gains, -np.inf).argmax())
        chosen.append(best)
        left[best] = False
        repeats |= same[n_asked + best, n_asked:]
        covariance -= np.outer(covariance[best, n_asked:] / variances[best], covariance[best])
    return chosen
