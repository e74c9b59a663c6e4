"""One column's part in a per-column metric."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import pdist, squareform

from simlab.datasets.encoders import Category, Encoder, OrderedCategory


@dataclass(frozen=True, eq=False)
class Term:
    """A column adds its weight times the squared distance between two values' places.

    Attributes
    ----------
    encoder : Encoder
    weight : float
    knots : ndarray of shape (k, len(encoder.names))
        Encoded values: rising numbers, days or ranks, or a one-hot line for each category.
    places : ndarray of shape (k, r)
        Where each knot lies. A curve has r = 1. An unknown category lies at the origin.
    """

    encoder: Encoder
    weight: float
    knots: np.ndarray
    places: np.ndarray

    def locate(self, encoded: np.ndarray) -> np.ndarray:
        """The places of the column's encoded values, shape (n, r)."""
        if isinstance(self.encoder, Category):
            return encoded @ self.places
        if len(self.knots) == 1:
            return np.zeros((len(encoded), 1))
        return make_interp_spline(self.knots[:, 0], self.places, k=1)(encoded[:, 0])

    def to_dict(self) -> dict[str, Any]:
        """The term as plain data, in the user's units."""
        encoder = self.encoder
        head = {"column": encoder.column, "kind": encoder.key, "weight": float(self.weight)}
        head["fill"] = encoder.fill
        if isinstance(encoder, Category):
            return head | {
                "values": encoder.values,
                "distances": squareform(pdist(self.places)).tolist(),
                "unknown": np.linalg.norm(self.places, axis=1).tolist(),
            }
        if isinstance(encoder, OrderedCategory):
            values: list[Any] = encoder.values
        elif encoder.key == "date":
            values = encoder.describe(self.knots)
        else:
            values = self.knots[:, 0].tolist()  # with every digit, which `describe` does not keep
        return head | {"values": values, "positions": self.places[:, 0].tolist()}
