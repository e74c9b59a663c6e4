"""The generators by name, so that a choice can be stored and made again on other rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.phrases import name_all
from simlab.references import ranges, samples
from simlab.references.gaussian import gaussian_reference

METHODS = {
    "gaussian": "Gaussian set",
    "kmeans": "k-means prototypes",
    "medoids": "Medoids",
    "random": "Random draw",
}
MAX_AUTOMATIC_POINTS = 5000


@dataclass(frozen=True)
class Recipe:
    """A method of `METHODS` with its setting: ``alpha`` if Gaussian, otherwise ``per_class``."""

    method: str = "gaussian"
    alpha: float = 0.1
    per_class: int = 3

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(
                f"Unknown reference method {self.method!r}. Choose from {name_all(METHODS)}."
            )

    @property
    def picks_rows(self) -> bool:
        """Whether the method chooses real rows, as opposed to making up points."""
        return self.method in ("medoids", "random")

    def rows(self, X: np.ndarray, y: Any, random_state: Any) -> np.ndarray:
        """The positions that a method that picks rows chooses."""
        choose = samples.medoid_rows if self.method == "medoids" else samples.random_rows
        return choose(X, y, self.per_class, random_state)

    def points(self, X: np.ndarray, y: Any, random_state: Any) -> tuple[np.ndarray, np.ndarray]:
        """The ``(X_ref, y_ref)`` that a method that makes up points gives."""
        if self.method == "gaussian":
            return gaussian_reference(X, y, self.alpha)
        return samples.kmeans_reference(X, y, self.per_class, random_state)

    def range_rows(self, X: np.ndarray, targets: np.ndarray, random_state: Any) -> np.ndarray:
        """`rows` for numbers or ranks, with NaN for gaps. ``per_class`` counts for each band."""
        return ranges.range_rows(X, targets, self.per_class, random_state, self.method == "medoids")

    def range_points(
        self, X: np.ndarray, targets: np.ndarray, random_state: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """`points` for numbers or ranks. A point's outcome is a mean, and so may be a fraction."""
        if self.method == "gaussian":
            raise ValueError(
                "The Gaussian set needs classes with no order. Use medoids, k-means prototypes or "
                "a random draw."
            )
        return ranges.range_points(X, targets, self.per_class, random_state)

    def arguments(self, for_regressor: bool = False) -> dict[str, Any]:
        """The arguments with which XCoSiL, or its regressor, makes this set by itself."""
        if for_regressor:
            return {"reference": self.method, "per_band": self.per_class}
        return {"reference": self.method, "alpha": self.alpha, "per_class": self.per_class}


def automatic_method(n_classes: int, n_features: int) -> tuple[str, str | None]:
    """The method behind ``reference="auto"``, and a notice if it is not the paper's."""
    size = 2 * n_classes * n_features
    if size <= MAX_AUTOMATIC_POINTS:
        return "gaussian", None
    return "kmeans", (
        f"The Gaussian reference set would have {size:,} points, more than "
        f"{MAX_AUTOMATIC_POINTS:,}, so k-means prototypes are used instead."
    )
