"""The torch kernel, for CUDA and MPS. It also runs on the CPU, which is how the tests reach it."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from simlab.heartbeat import BEAT_SECONDS, Heartbeat
from simlab.objectives.kernels import mps
from simlab.objectives.kernels.kernel import Kernel, Psi
from simlab.objectives.kernels.torch_energy import SortedDistances, gap_losses

T = TypeVar("T")
BYTES_A_CELL = 400  # a block's 25 or so arrays of 8 bytes may take half of the free memory
MOST_CELLS = 2**26
SHARED_MEMORY_CELLS = 2**22  # on MPS and the CPU, whose memory other programs need too


class TorchDevice:
    """Where some tensors lie, their type, and the ``cells`` that a block of distances may have.

    The type is the ``widest`` unless another is given: float64, or float32 on MPS. Code that
    computes with the tensors does so inside `mps.exclusive`.
    """

    def __init__(self, name: str, dtype: torch.dtype | None = None) -> None:
        self.name, self.place = name, torch.device(name.removeprefix("torch-"))
        self.widest = torch.float32 if self.place.type == "mps" else torch.float64
        self.dtype = dtype or self.widest
        self.cells = _affordable_cells(self.place)

    def put(self, array: np.ndarray) -> Tensor:
        dtype = self.dtype if array.dtype.kind == "f" else torch.int64
        with mps.exclusive(self.name):
            tensor = torch.tensor(np.ascontiguousarray(array), dtype=dtype)
            # CUDA stages the copy before it returns, so there is no need to wait for the device.
            return tensor.to(self.place, non_blocking=self.place.type == "cuda")

    def stack(
        self, arrays: Sequence[np.ndarray], fill: float = 0, length: int = 0, at_end: bool = False
    ) -> Tensor:
        """Arrays as one tensor, padded to the largest of each axis, and to at least a ``length``.

        With ``at_end``, the padding of their first axis comes before them.
        """
        shape = np.max([array.shape for array in arrays], axis=0)
        shape[0] = max(shape[0], length)
        stacked = np.full((len(arrays), *shape), fill, arrays[0].dtype)
        for place, array in zip(stacked, arrays, strict=True):
            start = len(place) - len(array) if at_end else 0
            place[start:][tuple(map(slice, array.shape))] = array
        return self.put(stacked)

    def get(self, *tensors: Tensor) -> list[np.ndarray]:
        """The tensors as arrays of one type, by one transfer. It waits for the device."""
        with mps.exclusive(self.name):
            flat = torch.cat([tensor.flatten() for tensor in tensors]).cpu().numpy()
        pieces = np.split(flat, np.cumsum([tensor.numel() for tensor in tensors])[:-1])
        return [piece.reshape(t.shape) for piece, t in zip(pieces, tensors, strict=True)]

    def wait(self, heartbeat: Heartbeat) -> None:
        """Beat until CUDA has done what was queued, since `get` cannot be paused."""
        if self.place.type != "cuda":
            return
        done, began = torch.cuda.current_stream(self.place).record_event(), time.perf_counter()
        while not done.query():
            heartbeat()
            time.sleep(min((time.perf_counter() - began) / 20, BEAT_SECONDS))

    def retrying(self, work: Callable[[], T], least_cells: int) -> T:
        """Do the work, and do it again with smaller blocks whenever memory runs out."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError as error:
                if self.cells <= least_cells:
                    raise MemoryError(str(error)) from error
            self.cells //= 4


class TorchKernel(Kernel):
    """The sorted energy on a torch device. Training there takes `simlab.training.torch_batch`."""

    def __init__(
        self,
        references: np.ndarray,
        codes: np.ndarray,
        device: str,
        block_cells: int | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        self.device = "torch-cpu" if device == "cpu" else device
        self._device = TorchDevice(self.device, dtype)
        self._device.cells = block_cells or self._device.cells
        with mps.exclusive(self.device):
            super().__init__(references, codes, self._device.cells)

    def put(self, array: np.ndarray) -> Tensor:
        return self._device.put(array)

    def get(self, array: Tensor) -> np.ndarray:
        with mps.exclusive(self.device):
            return array.cpu().numpy().astype(np.float64)

    def join(self, arrays: list[Tensor]) -> Tensor:
        with mps.exclusive(self.device):
            return torch.cat(arrays)

    def energies(self, X: Tensor, L: Tensor | None = None) -> np.ndarray:
        with mps.exclusive(self.device):
            return self._device.retrying(lambda: Kernel.energies(self, X, L), len(self._codes))

    def gradients(
        self, X: Tensor, y: Tensor, L: Tensor, temperature: Any, psi: Psi, moving: bool = True
    ) -> tuple[Tensor, Tensor, Tensor]:
        with mps.exclusive(self.device):
            return super().gradients(X, y, L, temperature, psi, moving)

    def _each_block(self, work: Callable[[slice], Any], n: int) -> Iterator[tuple[slice, Any]]:
        size = max(1, self._device.cells // len(self._codes))
        for start in range(0, n, size):
            with mps.released():
                self.heartbeat()
            rows = slice(start, start + size)
            yield rows, work(rows)

    def _distances(self, anchors: Tensor, projected: Tensor) -> tuple[Tensor, Tensor]:
        """D less ‖anchor‖², which no energy depends on, (b, m), and the references' classes."""
        D = projected.square().sum(-2, keepdim=True).sub(anchors @ projected, alpha=2)
        return D, self._codes

    def _sorted(self, anchors: Tensor, projected: Tensor) -> SortedDistances:
        D, codes = self._distances(anchors, projected)
        return SortedDistances(D, codes, self.n_classes, self._device.cells)

    def _block_energies(self, anchors: Tensor, projected: Tensor) -> Tensor:
        return self._sorted(anchors, projected).energies()

    def _block_loss(
        self, anchors: Tensor, projected: Tensor, y: Tensor, temperature: Tensor | float, psi: Psi
    ) -> tuple[Tensor, Tensor]:
        distances = self._sorted(anchors, projected)
        losses, slopes = gap_losses(distances.energies(), y, temperature, psi)
        return losses.sum(), distances.slopes(slopes)


def _affordable_cells(device: torch.device) -> int:
    if device.type != "cuda":
        return SHARED_MEMORY_CELLS
    index = torch.cuda.current_device() if device.index is None else device.index
    cached = torch.cuda.memory_reserved(index) - torch.cuda.memory_allocated(index)
    free = torch.cuda.mem_get_info(index)[0] + cached
    return min(max(free // BYTES_A_CELL, 1), MOST_CELLS)
