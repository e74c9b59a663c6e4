"""The margins of JSL, BBS or SLLC on some rows, and how (ε, γ, τ)-good they show its similarity.

A similarity is (ε, γ, τ)-good if a share τ of the points is "reasonable", and rows are on average
more similar, by γ, to the reasonable points of their own side than to the others, up to a mean
hinge loss of ε (Balcan, Blum and Srebro). A fitted α is a witness of that: landmark j takes the
side sign(α_j), and is reasonable with probability |α_j| / max|α|. Then γ = 1/‖α‖₁, and ε is the
classifier's own hinge loss.
"""

from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.labels import class_codes, split_labels
from simlab.learners.landmarks.base import LandmarkClassifier
from simlab.phrases import count, name_all

REACHED = 1 - 1e-5  # the solver leaves a row that is on the margin just to either side of 1


def problem_names(learner: Any) -> list[str]:
    """What each row of ``alpha_`` separates, with the positive side first."""
    classes = learner.classes_
    if len(classes) == 2:
        return [f"{classes[1]} against {classes[0]}"]
    return [f"{name} against the rest" for name in classes]


def margin_matrix(learner: Any, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows' positions, and their margins y·Σ_j α_j K(x, l_j), shape (problems, n)."""
    if not isinstance(learner, LandmarkClassifier):
        raise ValueError(f"Margins need a JSL, BBS or SLLC, not {type(learner).__name__}.")
    scores = learner.decision_function(X)
    labelled, labels = split_labels(y, len(scores))
    if not labelled.any():
        raise ValueError("No row has a label, so there are no margins.")
    codes = class_codes(labels, learner.classes_)
    if (codes < 0).any():
        strangers = name_all(np.unique(labels[codes < 0]))
        raise ValueError(f"The learner was trained on no row of {strangers}.")
    return np.flatnonzero(labelled), learner.signs(codes) * scores[labelled].T


def margins(learner: Any, X: Any, y: Any) -> pd.DataFrame:
    """Each labelled row's margin in each problem. Above 0 is the right side; from 1 it is no loss.

    ``X`` is in the units that the learner was fitted in. The columns are "Problem", "Row" (its
    position in X), "Class" and "Margin".
    """
    rows, values = margin_matrix(learner, X, y)
    return pd.DataFrame(
        {
            "Problem": np.repeat(problem_names(learner), len(rows)),
            "Row": np.tile(rows, len(values)),
            "Class": np.tile(split_labels(y)[1], len(values)),
            "Margin": values.ravel(),
        }
    )


def goodness(learner: Any, X: Any, y: Any) -> pd.DataFrame:
    """The empirical (ε, γ, τ)-goodness on the labelled rows, a line for each problem.

    Returns
    -------
    DataFrame
        "Problem", "Rows", "Loss ε", "Margin γ", "Reasonable share τ", "Landmarks used", and the
        counts of rows on the "Wrong side" and, though on the right one, "Inside the margin".
        γ is missing if no landmark has weight. τ is missing for SLLC, which keeps only the
        landmarks that it uses.

    Examples
    --------
    >>> from simlab import BBS
    >>> X, y = [[-1.0], [-0.5], [0.5], [1.0]], ["a", "a", "b", "b"]
    >>> line = goodness(BBS("bilinear", landmarks=[[1.0]]).fit(X, y), X, y).round(3)
    >>> line[["Problem", "Loss ε", "Margin γ", "Reasonable share τ"]].values.tolist()
    [['b against a', 0.0, 0.5, 1.0]]
    """
    rows, values = margin_matrix(learner, X, y)
    weights = np.abs(learner.alpha_)
    norms = np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
    shares = np.nan_to_num(norms / weights.max(axis=1) / weights.shape[1])
    return pd.DataFrame(
        {
            "Problem": problem_names(learner),
            "Rows": len(rows),
            "Loss ε": np.maximum(1 - values, 0).mean(axis=1),
            "Margin γ": 1 / norms,
            "Reasonable share τ": shares if learner.bounds_weights else np.nan,
            "Landmarks used": np.count_nonzero(weights, axis=1),
            "Wrong side": np.sum(values <= 0, axis=1),
            "Inside the margin": np.sum((values > 0) & (values < REACHED), axis=1),
        }
    )


def describe_goodness(table: pd.DataFrame) -> list[str]:
    """A sentence for each line of `goodness`. They hold class names, so treat them as text."""
    sentences = []
    for line in table.to_dict("records"):
        if not (used := line["Landmarks used"]):
            sentences.append(f"{line['Problem']}: no landmark has weight, so nothing is separated.")
            continue
        wrong, inside = line["Wrong side"], line["Inside the margin"]
        sentences.append(
            f"{line['Problem']}: with {count(used, 'landmark')}, {line['Rows'] - wrong - inside:,} "
            f"of {line['Rows']:,} rows clear a margin of {line['Margin γ']:.3g}. With {inside:,} "
            f"inside the margin and {wrong:,} on the wrong side, the mean loss is "
            f"{line['Loss ε']:.3f}."
        )
    return sentences
