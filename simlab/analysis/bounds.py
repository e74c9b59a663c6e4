"""Theorem 2 of Nicolae et al., beside the gap that it bounds.

With probability 1 − δ, the mean hinge loss on n training rows differs from the true one by at most

    lρ/γ + B √((2M ln 2 + 2 ln(1/δ)) / n)

where K is l-Lipschitz, the loss is at most B, and M cells of diameter ρ partition the labelled
space. The paper takes |K| ≤ 1, so B = 1 + 1/γ. K² breaks that, and the l printed for K³ is below
its true slope when σ is large, so the bound is given with sound constants too.
"""

from typing import Any

import numpy as np
import pandas as pd

from simlab.analysis.goodness import margin_matrix, problem_names
from simlab.learners.landmarks.bbs import BBS

MOST_CELLS_AN_AXIS = 1000


def published_constants(similarity: str, sigma: float) -> tuple[float, float]:
    """The paper's Lipschitz constant of K, and its limit on |K|."""
    with np.errstate(over="ignore"):
        gaussian = float(4 / sigma**2 * np.sinh(1 / (2 * sigma**2)))
    return {"bilinear": 1.0, "mahalanobis": 4.0, "gaussian": gaussian}[similarity], 1.0


def sound_constants(similarity: str, sigma: float, A: np.ndarray) -> tuple[float, float]:
    """Limits on the slope and the size of K that hold for this diagonal A in all the unit ball.

    Examples
    --------
    >>> round(sound_constants("gaussian", 3, np.ones(2))[0], 3)
    0.178
    >>> round(published_constants("gaussian", 3)[0], 3)
    0.025
    """
    up, down = max(A.max(), 0.0), max(-A.min(), 0.0)
    if similarity == "bilinear":
        return float(max(up, down)), float(max(up, down))
    if similarity == "mahalanobis":  # points are at most 2 apart
        return float(4 * max(up, down)), float(max(4 * up - 1, 1 + 4 * down))
    size = np.exp(2 * down / sigma**2)
    # A's positive part falls off most steeply at a distance of σ, if the ball reaches that far.
    distance = min(sigma, 2 * np.sqrt(up))
    steepest = np.sqrt(up) * distance * np.exp(-(distance**2) / (2 * sigma**2))
    return float(size * (steepest + 2 * down) / sigma**2), float(size)


def generalisation_bound(
    learner: Any, X_train: Any, y_train: Any, X_held_out: Any, y_held_out: Any, delta: float = 0.05
) -> pd.DataFrame:
    """The bound and the measured gap for a fitted JSL or BBS, a line for each problem.

    The partition is a grid over the cube around the unit ball, once for each side. Its fineness is
    the one that gives the least published bound, which depends on the rows' number alone.

    Parameters
    ----------
    X_train, y_train
        The rows that the learner was fitted on, in its units. Unlabelled ones are skipped.
    X_held_out, y_held_out
        Rows that it has not seen.
    delta : float, default=0.05
        The chance that the bound fails, in each problem.

    Returns
    -------
    DataFrame
        "Problem", "Labelled rows", "Training loss", "Held-out loss", "Measured gap", "Cells M",
        "Diameter ρ"; then, after "Published" and after "Sound": "bound", "Lipschitz l", "loss
        limit B" and "is vacuous". A bound is vacuous if it is not below its B, which no gap can
        exceed anyway.

    Examples
    --------
    >>> X, y = [[-1.0], [-0.5], [0.5], [1.0]], ["a", "a", "b", "b"]
    >>> line = generalisation_bound(BBS().fit(X, y), X, y, [[-0.7], [0.7]], ["a", "b"]).iloc[0]
    >>> round(line["Measured gap"]), round(line["Published bound"]), bool(line["Sound is vacuous"])
    (0, 368, True)
    """
    if not isinstance(learner, BBS):
        raise ValueError(f"The bound is for JSL and BBS, not {type(learner).__name__}.")
    if not 0 < delta < 1:
        raise ValueError(f"delta is a probability, above 0 and below 1; got {delta!r}.")
    train, held_out = (
        np.maximum(1 - margin_matrix(learner, X, y)[1], 0)
        for X, y in ((X_train, y_train), (X_held_out, y_held_out))
    )
    n, d, gamma = train.shape[1], learner.n_features_in_, learner.gamma

    def bound(slope: Any, size: Any, M: Any, rho: Any) -> np.ndarray:
        spread = np.sqrt((2 * M * np.log(2) + 2 * np.log(1 / delta)) / n)
        return slope * rho / gamma + (1 + size / gamma) * spread

    similarity = learner.similarity, learner.sigma
    published = np.array([published_constants(*similarity)] * len(train))
    sound = np.array([sound_constants(*similarity, A) for A in learner.A_])
    cells = np.arange(1.0, MOST_CELLS_AN_AXIS + 1)
    with np.errstate(over="ignore"):
        M, rho = 2 * cells**d, np.minimum(2, 2 * np.sqrt(d) / cells)
        best = bound(published[0, 0], published[0, 1], M, rho).argmin()
        table = {
            "Problem": problem_names(learner),
            "Labelled rows": n,
            "Training loss": train.mean(axis=1),
            "Held-out loss": held_out.mean(axis=1),
            "Measured gap": np.abs(held_out.mean(axis=1) - train.mean(axis=1)),
            "Cells M": M[best],
            "Diameter ρ": rho[best],
        }
        for name, (slope, size) in (("Published", published.T), ("Sound", sound.T)):
            value, limit = bound(slope, size, M[best], rho[best]), 1 + size / gamma
            table |= {
                f"{name} bound": value,
                f"{name} Lipschitz l": slope,
                f"{name} loss limit B": limit,
                f"{name} is vacuous": value >= limit,
            }
    return pd.DataFrame(table)


def describe_bound(table: pd.DataFrame) -> list[str]:
    """What a table from `generalisation_bound` says, for the problem with the widest gap."""
    line = table.loc[table["Measured gap"].idxmax()]
    sentences = [
        f"{line['Problem']}: the mean loss is {line['Training loss']:.3f} on the training rows and "
        f"{line['Held-out loss']:.3f} on the held-out ones, a gap of {line['Measured gap']:.3f}"
        + (", the widest of any class." if len(table) > 1 else "."),
        f"Theorem 2 allows a gap of {line['Published bound']:,.4g} with the published constants, "
        f"and of {line['Sound bound']:,.4g} with ones that hold for this similarity.",
    ]
    limit = f"{line['Sound loss limit B']:,.4g}"
    if line["Sound is vacuous"]:
        sentences.append(
            "The bound is vacuous, which means that it says nothing: no row's loss can exceed "
            f"{limit} in any case."
        )
    else:
        sentences.append(f"The bound is not vacuous: a row's loss could be as high as {limit}.")
    if line["Sound loss limit B"] > line["Published loss limit B"]:
        sentences.append("The paper assumes that the similarity is within ±1, and this one is not.")
    if line["Sound Lipschitz l"] > line["Published Lipschitz l"]:
        sentences.append("This similarity can be steeper than the published Lipschitz constant.")
    return sentences
