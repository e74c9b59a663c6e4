"""The torch kernel, for CUDA and MPS. It also runs on the CPU, which is how the tests reach it."""

import numpy as np
import torch
from torch import Tensor

from simlab.energy.kernel import Kernel, Psi


class TorchKernel(Kernel):
    """The sorted energy from sort, cumsum and sum, with a backward pass of its own for ties.

    It computes in float64 unless told otherwise, and in float32 on MPS, which has nothing wider.
    """

    def __init__(
        self,
        references: np.ndarray,
        codes: np.ndarray,
        device: str,
        block_cells: int = 2**22,
        dtype: torch.dtype | None = None,
    ) -> None:
        self._device = torch.device(device)
        self._dtype = dtype or (torch.float32 if self._device.type == "mps" else torch.float64)
        self._block_cells = block_cells
        super().__init__(references, codes, block_cells)
        self._classes = torch.arange(self.n_classes, device=self._device)

    def put(self, array: np.ndarray) -> Tensor:
        dtype = self._dtype if array.dtype.kind == "f" else torch.int64
        return torch.tensor(np.ascontiguousarray(array), dtype=dtype).to(self._device)

    def get(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy().astype(np.float64)

    def _distances(self, anchors: Tensor, projected: Tensor) -> Tensor:
        """D less ‖anchor‖², a constant in each row, which no energy depends on."""
        return torch.addmm(projected.square().sum(0), anchors, projected, alpha=-2)

    def _scan(self, ordered: Tensor, codes: Tensor) -> Tensor:
        """Z_r E = Σ_t gap_t · (others up to t) · (cases of r after t). No term cancels another."""
        gaps = ordered.diff(dim=1).unsqueeze(2)  # (b, m − 1, 1)
        rank = torch.arange(1, ordered.shape[1], dtype=self._dtype, device=self._device)
        parts = []
        # As many classes at once as fit in a block, so that memory does not grow with them.
        for classes in self._classes.split(max(1, self._block_cells // ordered.numel())):
            seen = (codes[:, None, :-1] == classes[:, None]).cumsum(2, dtype=self._dtype)
            crossing = (rank - seen) * (self._sizes[classes, None] - seen)  # (b, classes, m − 1)
            parts.append((crossing @ gaps).squeeze(2))
        return torch.cat(parts, dim=1) / self._pairs

    def _block_energies(self, anchors: Tensor, projected: Tensor) -> Tensor:
        ordered, order = self._distances(anchors, projected).sort(dim=1)
        return self._scan(ordered, self._codes[order])

    def _block_loss(
        self, anchors: Tensor, projected: Tensor, y: Tensor, temperature: float, psi: Psi
    ) -> tuple[Tensor, Tensor]:
        D = self._distances(anchors, projected)
        ordered, order = D.sort(dim=1)
        codes = self._codes[order]
        energies = self._scan(ordered, codes)
        own = y[:, None]
        rival_energy, rival = energies.scatter(1, own, torch.inf).min(dim=1, keepdim=True)
        x = (energies.gather(1, own) - rival_energy) / temperature  # (b, 1)
        if psi == "logistic":
            value, slope = -torch.nn.functional.logsigmoid(-x), x.sigmoid()
        else:
            value, slope = x.sigmoid(), x.sigmoid() * (-x).sigmoid()

        nearer = torch.searchsorted(ordered, D)  # references strictly nearer than each one
        not_farther = torch.searchsorted(ordered, D, right=True)

        def energy_gradient(r: Tensor) -> Tensor:
            among_first = torch.nn.functional.pad((codes == r).cumsum(1), (1, 0))
            others_nearer = nearer - among_first.gather(1, nearer)
            members_farther = self._sizes[r] - among_first.gather(1, not_farther)
            return torch.where(self._codes == r, others_nearer, -members_farther) / self._pairs[r]

        return value.sum(), slope / temperature * (energy_gradient(own) - energy_gradient(rival))
