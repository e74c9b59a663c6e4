"""Inputs that run without error but give a poor result, and what to say about them."""

from collections.abc import Sequence

import numpy as np

from simlab.datasets.outliers import WILD_GAP, caps, wild_values
from simlab.phrases import name_all
from simlab.warning import SimlabWarning as SimlabWarning

MAX_SCALE_RATIO = 100
RARE_RATIO = 5  # a class is rare if the largest has this many times its rows
SCREENED_ROWS = 500
MAX_MAGNITUDE = 1e100  # beyond it, sums of squared distances overflow


def check_magnitude(X: np.ndarray) -> None:
    """Refuse values whose squares would overflow."""
    if X.size and max(X.max(), -X.min()) > MAX_MAGNITUDE:
        raise ValueError(f"Some values exceed {MAX_MAGNITUDE:g}, too large to square. Scale them.")


def scale_notices(X: np.ndarray, references: np.ndarray, names: Sequence[str]) -> list[str]:
    """Say if the features' scales differ wildly, or the references seem to be in other units."""
    notices = []
    low, high = X.min(axis=0), X.max(axis=0)
    varies = high > low
    # A rare category's 0/1 column has a tiny deviation, but its steps are of size 1.
    spread = np.where(((low == X) | (high == X)).all(axis=0), (high - low) / 2, X.std(axis=0))
    if varies.any():
        widest, narrowest = int(spread.argmax()), int(np.where(varies, spread, np.inf).argmin())
        if spread[widest] > MAX_SCALE_RATIO * spread[narrowest] > 0:
            notices.append(
                f"The features differ wildly in scale: '{names[widest]}' spreads "
                f"{spread[widest] / spread[narrowest]:,.0f} times as far as '{names[narrowest]}' "
                "and will dominate the distances. Scale the features first, for example to "
                "z-scores."
            )
    return notices + unit_notices(X, references, names)


def unit_notices(X: np.ndarray, references: np.ndarray, names: Sequence[str]) -> list[str]:
    """Say if the references seem to be in other units than the rows."""
    notices = []
    low, high = X.min(axis=0), X.max(axis=0)
    varies = high > low

    def outside(points: np.ndarray) -> np.ndarray:
        return (points < 2 * low - high) | (points > 2 * high - low)

    # With many features the Gaussian set reaches far out, but evenly about the classes' means.
    far = varies & (outside(references).mean(axis=0) > 0.5) & outside(references.mean(axis=0))
    if far.any():
        notices.append(
            f"Most reference cases lie far outside the rows in {name_all(np.array(names)[far])}. "
            "Are they in the same units as the rows?"
        )
    return notices


def cap_wild_values(X: np.ndarray, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The rows with any wild values moved to just beyond the others, and a notice.

    One such value would decide its class's mean and covariance, and the temperature.
    """
    # Sorting every feature of a large table is slow, and a sample rules most of them out.
    lower, upper = np.percentile(X[:: 1 + len(X) // SCREENED_ROWS], [25, 75], axis=0)
    suspect = (upper > lower) & (np.ptp(X, axis=0) > WILD_GAP * (upper - lower))
    wild = {
        j: mask for j in np.flatnonzero(suspect).tolist() if (mask := wild_values(X[:, j])).any()
    }
    if not wild:
        return X, []
    X = X.copy()
    for j, mask in wild.items():
        X[:, j] = X[:, j].clip(*caps(X[~mask, j].min(), X[~mask, j].max()))
    return X, [
        f"Some values of {name_all(names[j] for j in wild)} lie far from all the others. Training "
        "caps them just outside the range of the other values. Check them for typing errors and "
        "codes for a missing value."
    ]


def cap_wild_outcomes(outcomes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """`cap_wild_values` for a numeric outcome, of which one wild value would decide every mean."""
    if not (wild := wild_values(outcomes)).any():
        return outcomes, []
    return outcomes.clip(*caps(outcomes[~wild].min(), outcomes[~wild].max())), [
        f"{_wild_outcomes(outcomes[wild])} Training caps them just outside the range of the other "
        "values. Check them for typing errors and codes for a missing value."
    ]


def wild_outcome_notices(outcomes: np.ndarray) -> list[str]:
    """For a baseline, which takes the outcomes as they are."""
    if not (wild := wild_values(outcomes)).any():
        return []
    return [
        f"{_wild_outcomes(outcomes[wild])} They will pull the estimates towards them. Check them "
        "for typing errors and codes for a missing value."
    ]


def _wild_outcomes(wild: np.ndarray) -> str:
    return f"Some outcomes, such as {wild[0]:,.10g}, lie far from all the others."


def set_aside_notices(classes: np.ndarray) -> list[str]:
    """Name the classes that have too few rows to be learned."""
    if not len(classes):
        return []
    return [
        f"{_subject(classes)} left out of training and never predicted: one or two rows that lie "
        "among another class's are too few to learn from. Correct any mistyped label, or label "
        "more rows."
    ]


def prediction_notices(
    classes: np.ndarray, predicted: np.ndarray, sizes: np.ndarray, remedies: str
) -> list[str]:
    """Name the classes that no training row is predicted to have, with advice that fits the cause.

    ``predicted`` and ``sizes`` count each class's predictions and rows. ``remedies`` are the
    learner's own, for a class that has rows enough.
    """
    lost = predicted == 0
    rare = sizes * RARE_RATIO <= sizes.max()
    notices = []
    if (lost & rare).any():
        notices.append(
            f"{_subject(classes[lost & rare])} never predicted on the training rows. A class with "
            "so few rows beside the largest is outweighed wherever they overlap. Label more rows "
            "of it, merge it with a similar class, or check its label for a typing error."
        )
    if (lost & ~rare).any():
        notices.append(
            f"{_subject(classes[lost & ~rare])} never predicted on the training rows. Try "
            f"{remedies}."
        )
    return notices


def _subject(classes: np.ndarray) -> str:
    names = name_all(classes)
    return f"The class {names} is" if len(classes) == 1 else f"The classes {names} are"


def check_shapes(arrays: list[tuple[np.ndarray, str]], **sizes: int) -> None:
    """Refuse arrays whose axes of one letter differ in size: compiled loops check no bounds."""
    for array, axes in arrays:
        if array.shape != tuple(map(sizes.setdefault, axes, array.shape)) or array.ndim < len(axes):
            raise ValueError("the learner's arrays do not agree in shape")
