"""Holding a learned map to the weights that were stated for some columns.

A column's *size* is the variance that it alone gives the output of the map's first layer, W. For a
matrix or a spline, that is half its mean part in the squared distance. Its *weight* is that size
over the size that it has under the Euclidean distance, in a unit that gives the columns that are
not fixed the sum of weights that they had at first.
"""

import numpy as np
from scipy.sparse import block_diag

from simlab.datasets.guidance import Guidance

FLOOR = 1e-12  # of the summed weights, added to each so that 0 has a logarithm


class ColumnPull:
    """The weights of the columns under a first layer, and how to bring them to those stated.

    Parameters
    ----------
    X : ndarray of shape (n, d)
    guidance : Guidance
    inputs : ndarray of shape (n, q), optional
        What the first layer is given for these rows, if that is not X.
    features : ndarray of shape (q,), optional
        The feature that each of those inputs depends on.
    """

    def __init__(
        self,
        X: np.ndarray,
        guidance: Guidance,
        inputs: np.ndarray | None = None,
        features: np.ndarray | None = None,
    ) -> None:
        self._owners, columns = guidance.owners, range(len(guidance.columns))
        self._input_owners = self._owners if features is None else self._owners[features]
        inputs = X if inputs is None else inputs
        centred = inputs - inputs.mean(axis=0)
        blocks = [centred[:, self._input_owners == column] for column in columns]
        order = np.argsort(self._input_owners, kind="stable").argsort()
        covariances = block_diag([block.T @ block / len(X) for block in blocks], format="csr")
        self._covariance = covariances[order][:, order]  # between inputs of one column only
        # A number counts as its z-score, and a text column as its 0/1 features.
        variances = guidance.by_column(X.var(axis=0))
        self._euclidean = np.where(np.bincount(self._owners) > 1, variances, 1.0)
        self._varies = guidance.by_column(np.ptp(X, axis=0)) > 0
        self._euclidean[~self._varies] = 1.0
        self._first, self._fixed = guidance.first_weights, guidance.fixed
        self._priors = ~np.isnan(guidance.stated) & ~guidance.fixed & self._varies
        self._unit_columns = self._varies & ~self._fixed
        if not self._unit_columns.any():
            self._unit_columns = self._varies & (self._first > 0)

    @property
    def has_priors(self) -> bool:
        return bool(self._priors.any())

    def weights(self, W: np.ndarray) -> np.ndarray:
        """Each column's weight. One that never varies has its first weight."""
        sizes = self._sizes(W, self._covariance @ W)
        return np.where(self._varies, sizes / (self._unit(sizes) or 1.0), self._first)

    def factors(self, W: np.ndarray, at_start: bool = False) -> np.ndarray:
        """What to multiply each feature's rows of W by, so that the fixed weights hold.

        ``at_start``, the other columns are given their priors too.
        """
        sizes = self._sizes(W, self._covariance @ W)
        wanted = sizes * np.where(self._priors & at_start, self._first, 1.0)
        wanted = np.where(self._fixed, self._first * self._unit(wanted), wanted)
        factors = np.sqrt(np.divide(wanted, sizes, out=np.ones_like(sizes), where=sizes > 0))
        factors[self._fixed & (self._first == 0)] = 0.0
        return factors[self._owners]

    def penalty(self, W: np.ndarray) -> tuple[float, np.ndarray]:
        """Half the summed squares of log(weight / prior), and its gradient in W."""
        spread = self._covariance @ W
        sizes = self._sizes(W, spread)
        if not self.has_priors or not (unit := self._unit(sizes)):
            return 0.0, np.zeros(W.shape)
        sizes = sizes + FLOOR * unit
        gaps = np.zeros(len(sizes))
        gaps[self._priors] = np.log(sizes[self._priors] / (unit * self._first[self._priors]))
        slopes = gaps / sizes - self._unit_columns * gaps.sum() / sizes[self._unit_columns].sum()
        gradient = 2 * (slopes / self._euclidean)[self._input_owners, None] * spread
        return float(gaps @ gaps / 2), gradient

    def _sizes(self, W: np.ndarray, spread: np.ndarray) -> np.ndarray:
        sizes = np.bincount(self._input_owners, np.sum(W * spread, axis=1), len(self._first))
        return sizes.clip(0) / self._euclidean

    def _unit(self, sizes: np.ndarray) -> float:
        return float(sizes[self._unit_columns].sum() / (self._first[self._unit_columns].sum() or 1))
