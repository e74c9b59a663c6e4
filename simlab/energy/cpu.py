"""The compiled kernel: float64, one thread."""

import numpy as np

from simlab.energy import scans
from simlab.energy.kernel import Kernel, Psi

#: A key gives at least this many bits to the index. That leaves 12 digits of the distance, so two
#: distances that differ only by rounding error count as a tie.
MIN_INDEX_BITS = 12


class CpuKernel(Kernel):
    """The sorted energy with NumPy's sort between Numba loops."""

    def __init__(self, references: np.ndarray, codes: np.ndarray, block_cells: int = 2**18) -> None:
        super().__init__(references, codes, block_cells)
        self._codes = self._codes.astype(np.uint32)
        self._mask = 2 ** max(MIN_INDEX_BITS, (len(codes) - 1).bit_length()) - 1

    def put(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array, np.float64 if array.dtype.kind == "f" else np.int64)

    def get(self, array: np.ndarray) -> np.ndarray:
        return np.asarray(array)

    def _sorted_keys(self, anchors: np.ndarray, projected: np.ndarray) -> np.ndarray:
        keys = scans.distance_keys(anchors, projected, self._mask)
        keys.sort(axis=1)
        return keys

    def _block_energies(self, anchors: np.ndarray, projected: np.ndarray) -> np.ndarray:
        keys = self._sorted_keys(anchors, projected)
        return scans.scan_energies(keys, self._mask, self._codes, self._pairs)

    def _block_loss(
        self,
        anchors: np.ndarray,
        projected: np.ndarray,
        y: np.ndarray,
        temperature: float,
        psi: Psi,
    ) -> tuple[float, np.ndarray]:
        keys = self._sorted_keys(anchors, projected)
        return scans.scan_gradient(
            keys,
            self._mask,
            self._codes,
            self._sizes,
            self._pairs,
            y,
            float(temperature),
            psi == "logistic",
        )
