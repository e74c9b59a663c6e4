"""The sorted energy from sort, cumsum and sum, with a backward pass of its own for ties.

Distances have the shape (…, m), and the references' ``codes`` broadcast to it. A reference whose
code is ``n_classes`` is padding, and counts for nothing.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from simlab.objectives.kernels.kernel import Psi


class SortedDistances:
    """Each row's distances in ascending order. No array made of them has over ``cells`` numbers."""

    def __init__(self, D: Tensor, codes: Tensor, n_classes: int, cells: int) -> None:
        is_real = codes < n_classes
        # Padding ties with the farthest, so that it is nearer than nothing.
        self._distances, self._order = torch.where(is_real, D, D.amax(-1, keepdim=True)).sort(-1)
        self._codes = codes.expand_as(D).gather(-1, self._order)
        self._classes = torch.arange(n_classes, device=D.device)
        self._sizes = codes.new_zeros(*codes.shape[:-1], n_classes + 1)
        self._sizes.scatter_add_(-1, codes, is_real.long())
        sizes = self._sizes[..., :-1].to(D.dtype)
        self._pairs = sizes * (sizes.sum(-1, keepdim=True) - sizes)
        self._width = max(1, cells // D.numel())
        self._only_counts: Tensor | None = None

    def energies(self) -> Tensor:
        """(…, K). Z_r E = Σ_t gap_t · (others up to t) · (cases of r after t): nothing cancels."""
        gaps = self._distances.diff(dim=-1).unsqueeze(-2)
        rank = torch.arange(1, gaps.shape[-1] + 1, dtype=gaps.dtype, device=gaps.device)
        parts = []
        for _, counts in self._running_counts():
            seen = counts[..., 1:-1]
            parts.append(((rank - seen) * (counts[..., -1:] - seen) * gaps).sum(-1))
        return torch.cat(parts, dim=-1) / self._pairs

    def slopes(self, in_energies: Tensor) -> Tensor:
        """The gradient in the distances, (…, m), from that in the energies.

        A reference gains its class's weight for each other that is strictly nearer, and loses the
        weight of each other that is strictly farther.
        """
        distances, codes = self._distances, self._codes
        nearer = torch.searchsorted(distances, distances)
        not_farther = torch.searchsorted(distances, distances, right=True)
        w = pad(in_energies / self._pairs, (0, 1)).gather(-1, codes)
        running = pad(w.cumsum(-1), (1, 0))
        farther = running[..., -1:] - running.gather(-1, not_farther)
        # Both count the reference's own class too, which is put right here.
        balance = nearer + self._sizes.expand(*codes.shape[:-1], -1).gather(-1, codes)
        for first, counts in self._running_counts():
            rows = (codes - first).clamp(0, counts.shape[-2] - 1)
            starts, flat = rows * counts.shape[-1], counts.flatten(-2)
            own = flat.gather(-1, starts + nearer) + flat.gather(-1, starts + not_farther)
            balance = balance - own * (rows + first == codes)
        return torch.empty_like(w).scatter_(-1, self._order, w * balance - farther)

    def _running_counts(self) -> Iterator[tuple[int, Tensor]]:
        """How many of each class lie before each place, (…, classes, m + 1), with the first class.

        It takes as many classes at once as fit, so that memory does not grow with them.
        """
        if self._only_counts is not None:
            yield 0, self._only_counts
            return
        codes = pad(self._codes, (1, 0), value=-1).unsqueeze(-2)
        for first in range(0, len(self._classes), self._width):
            classes = self._classes[first : first + self._width, None]
            counts = (codes == classes).cumsum(-1, dtype=self._distances.dtype)
            if len(classes) == len(self._classes):
                self._only_counts = counts
            yield first, counts


def gap_losses(
    energies: Tensor, y: Tensor, temperature: Tensor | float, psi: Psi
) -> tuple[Tensor, Tensor]:
    """Each row's loss, and its gradient in the energies, (…, K)."""
    classes = torch.arange(energies.shape[-1], device=energies.device)
    own = classes == y[..., None]
    rivals = energies.masked_fill(own, torch.inf)
    lowest, rival = rivals.min(-1, keepdim=True)
    x = ((energies * own).sum(-1, keepdim=True) - lowest) / temperature
    if psi == "softmax":
        closeness = (lowest - rivals) / temperature
        x, shares = x + closeness.logsumexp(-1, keepdim=True), closeness.softmax(-1)
    else:
        shares = (classes == rival).to(energies.dtype)
    if psi == "sigmoid":
        value, slope = x.sigmoid(), x.sigmoid() * (-x).sigmoid()
    else:
        value, slope = -logsigmoid(-x), x.sigmoid()
    return value.squeeze(-1), slope / temperature * (-shares).masked_fill(own, 1)
