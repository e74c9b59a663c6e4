"""The compiled kernel: float64, on any number of threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from simlab.objectives.kernels import coarse_sort, narrow, scans, sorting_network
from simlab.objectives.kernels.kernel import Kernel, Psi

#: A key gives at least this many bits to the index. That leaves 12 digits of the distance, so two
#: distances that differ only by rounding error count as a tie.
MIN_INDEX_BITS = 12
LEAST_BLOCK_ROWS = 16
BLOCKS_A_TURN = 16  # each thread's share before their results are collected


class CpuKernel(Kernel):
    """The sorted energy with NumPy's sort between Numba loops.

    The blocks, and the order in which they are summed, are the same for any number of ``threads``,
    so the result is too.
    """

    device = "cpu"

    def __init__(
        self, references: np.ndarray, codes: np.ndarray, block_cells: int = 2**16, threads: int = 1
    ) -> None:
        super().__init__(references, codes, block_cells)
        #: What the compiled scans need to know of the references.
        self.classes = _classes(codes)
        self._mask = self.classes[0]
        self._threads = threads
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))  # it starts no thread until asked
        #: The references' columns, (d, m), if the `narrow` products suit them.
        self._columns: np.ndarray | None = None
        m, d = references.shape
        if m > sorting_network.MOST_REFERENCES and d <= narrow.MOST_FEATURES:
            self._columns = self.put(self.references.T)

    def put(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array, np.float64 if array.dtype.kind == "f" else np.int64)

    def get(self, array: np.ndarray) -> np.ndarray:
        return np.asarray(array)

    def join(self, arrays: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(arrays)

    def moved(self, references: np.ndarray) -> Self:
        twin = super().moved(references)
        twin._columns = None  # learned references change in place, so a copy would go stale
        return twin

    def gradients(
        self,
        X: np.ndarray,
        y: np.ndarray,
        L: np.ndarray,
        temperature: float,
        psi: Psi,
        moving: bool = True,
    ) -> tuple[Any, Any, Any]:
        """As `Kernel.gradients`, through the `narrow` products where they suit the references."""
        columns = self._columns
        if columns is None or moving:
            return super().gradients(X, y, L, temperature, psi, moving)
        projected = narrow.project(np.ascontiguousarray(L, np.float64), columns)  # (p, m)

        def block(rows: slice) -> tuple[float, np.ndarray, np.ndarray]:
            cases = X[rows]  # (b, d)
            anchors = cases @ L  # (b, p)
            loss, G = self._block_loss(anchors, projected, y[rows], temperature, psi)
            pulled = narrow.weighted_sums(G, columns)  # (b, d)
            return loss, cases.T @ (pulled @ L) + pulled.T @ anchors, G.sum(axis=0)

        loss, cross_terms, column_sums = self._sum_blocks(block, len(X))
        # The term in s_j s_jᵀ needs only G's column sums, so all the blocks share one product.
        projected *= column_sums
        dL = narrow.weighted_sums(projected, columns).T - cross_terms
        return loss / len(X), dL * (2 / len(X)), None

    def _each_block(self, work: Callable[[slice], Any], n: int) -> Iterator[tuple[slice, Any]]:
        def run(share: list[slice]) -> list[tuple[slice, Any]]:
            return [(rows, work(rows)) for rows in share]

        # A block's gradient has a term in m d², which enough rows outweigh. A power of two lets
        # the usual batches divide evenly among threads.
        m, d = self.references.shape
        size = 1 << max(self.block_cells // m, LEAST_BLOCK_ROWS, d).bit_length() - 1
        turn = size * BLOCKS_A_TURN * self._threads
        for start in range(0, n, turn):
            blocks = [slice(i, i + size) for i in range(start, min(start + turn, n), size)]
            each = -(-len(blocks) // self._threads)
            others = [
                self._pool.submit(run, blocks[i : i + each]) for i in range(each, len(blocks), each)
            ]
            for rows in blocks[:each]:
                self.heartbeat()
                yield rows, work(rows)
            for other in others:
                yield from other.result()

    def _sorted_keys(self, anchors: np.ndarray, projected: np.ndarray) -> np.ndarray:
        if len(self._codes) <= sorting_network.MOST_REFERENCES:
            return sorting_network.sorted_keys(anchors, projected, self._mask)
        keys = scans.distance_keys(anchors, projected, self._mask)
        coarse_sort.sort_keys(keys)
        return keys

    def _reference_sums(self, G: np.ndarray, projected: np.ndarray) -> tuple[Any, Any]:
        sums = scans.reference_sums(G, projected, self.references)
        return sums[: len(G)], sums[len(G) :]

    def _block_energies(self, anchors: np.ndarray, projected: np.ndarray) -> np.ndarray:
        if (
            len(self._codes) <= sorting_network.MOST_REFERENCES
            and self.n_classes <= sorting_network.MOST_CLASSES
        ):
            return sorting_network.energies(anchors, projected, self.classes)
        return scans.scan_energies(self._sorted_keys(anchors, projected), self.classes)

    def _block_loss(
        self,
        anchors: np.ndarray,
        projected: np.ndarray,
        y: np.ndarray,
        temperature: float,
        psi: Psi,
    ) -> tuple[float, np.ndarray]:
        keys = self._sorted_keys(anchors, projected)
        return scans.scan_gradient(keys, self.classes, y, float(temperature), scans.PSI[psi])


def distance_loss(
    D: np.ndarray, y: np.ndarray, codes: np.ndarray, temperature: float, psi: Psi
) -> tuple[float, np.ndarray]:
    """The summed loss and its gradient from D, (b, m), for references of classes ``codes``."""
    classes = _classes(codes)
    bits = np.array(D, dtype=np.float64, order="C").clip(0).view(np.int64)
    keys = np.sort(bits & ~classes[0] | np.arange(len(codes)), axis=1)
    return scans.scan_gradient(
        keys, classes, y.astype(np.int64), float(temperature), scans.PSI[psi]
    )


def _classes(codes: np.ndarray) -> scans.ClassTables:
    mask = 2 ** max(MIN_INDEX_BITS, (len(codes) - 1).bit_length()) - 1
    sizes = np.bincount(codes).astype(np.int64)
    return mask, codes.astype(np.uint32), sizes, sizes * (len(codes) - sizes.astype(np.float64))
