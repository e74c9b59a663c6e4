"""Which rows vote for which, when soft nearest neighbours are trained and scored."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding

SCORED_ROWS, SCORED_CASES = 1000, 2000  # behind the curves, whatever the table's size
NARROWING = 1 / 6  # the best width of a kernel on n points in a plane falls as n to this power
FIRST_SPREAD = 6.0  # of the embedded rows, so that a neighbourhood is small from the start


class Voters:
    """In an update, ``n_candidates`` rows vote: at least a batch, and at most all the rows.

    That learns a neighbourhood which is wide enough for so few. All the rows can fill a narrower
    one, so the result is stretched.

    Parameters
    ----------
    parts : dict of str to Cases
        The ids of "train", and of the samples of it, are positions in X.
    groups : ndarray, optional
        A code for each row of X. Rows of one group do not vote for each other, or else the metric
        would learn to recognise a patient and not the disease.

    Attributes
    ----------
    parts : dict of str to Cases
        The same, with only a sample of each part that is scored.
    stretch : float
    """

    def __init__(
        self, parts: dict[str, Cases], n_candidates: int, groups: np.ndarray | None = None
    ) -> None:
        rng = np.random.default_rng(0)

        def some(cases: Cases, most: int) -> Cases:
            return cases.take(np.sort(rng.permutation(cases.size)[:most]))

        scored = {name: some(cases, SCORED_ROWS) for name, cases in parts.items()}
        self.parts = scored | {"train": parts["train"]}
        self._n_candidates, self._cases = n_candidates, some(parts["train"], SCORED_CASES)
        self._groups, self.stretch = groups, self._stretch_for(parts["train"].size)

    def updates(
        self, order: Tensor, batch_size: int, repeats: bool = False
    ) -> Iterator[tuple[Tensor, int, Tensor | None]]:
        """Each update's rows, how many of the first are its batch, and their groups if any.

        The voters are the batch and the rows that follow it in the epoch's order. If that order
        ``repeats`` rows, the copies of one are a group.
        """
        n, groups = len(order), None
        if self._groups is not None or repeats:
            groups = torch.tensor(self._groups_of(self.parts["train"]), device=order.device)
        for start in range(0, n, batch_size):
            rows = _wrapped(order, start, self._n_candidates)
            yield rows, min(batch_size, n - start), None if groups is None else groups[rows]

    def scored(
        self, names: tuple[str, ...], embedding: Embedding, origin: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Cases, np.ndarray | None]]:
        """Each part's embedded rows, the embedded cases that vote, and the ids that may not."""
        scale = self._stretch_for(self._cases.size) / self.stretch  # they may be only a sample
        points = scale * embedding.offsets(self._cases.points, origin)
        cases = Cases(points, self._cases.targets, self._groups_of(self._cases))
        for name in names:
            part = self.parts[name]
            own = None if name in ("validation", "test") else self._groups_of(part)
            yield scale * embedding.offsets(part.points, origin), cases, own

    def _groups_of(self, rows: Cases) -> np.ndarray:
        return rows.ids if self._groups is None else self._groups[rows.ids]

    def _stretch_for(self, voters: int) -> float:
        return float(max(voters / self._n_candidates, 1) ** NARROWING)


def _wrapped(order: Tensor, start: int, length: int) -> Tensor:
    """So many rows from a place in the order, going round to its beginning if need be."""
    if start + length <= len(order):
        return order[start : start + length]
    return order[torch.arange(start, start + length, device=order.device) % len(order)]
