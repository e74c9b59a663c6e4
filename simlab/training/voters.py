"""Which rows vote for which, when soft nearest neighbours are trained and scored."""

from collections.abc import Iterator

import numpy as np

from simlab.datasets.cases import Cases
from simlab.embeddings import Basis, Embedding
from simlab.training.fold import in_batches
from simlab.training.stacked_losses import VoteTerms
from simlab.training.torch_trainer import TorchTrainer

SCORED_ROWS, SCORED_CASES = 1000, 2000  # behind the curves, whatever the table's size
NARROWING = 1 / 6  # the best width of a kernel on n points in a plane falls as n to this power
HELD_OUT = "validation", "test"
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
    cases : Cases
        The sample of the training rows that votes for the curves.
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
        self.n_candidates, self.cases = n_candidates, some(parts["train"], SCORED_CASES)
        self._groups, self.stretch = groups, self._stretch_for(parts["train"].size)

    def steps(self, order: np.ndarray, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each update's rows, and how many of the first are its batch.

        The voters are the batch and the rows that follow it in the epoch's order, going round to
        its beginning if need be.
        """
        round_again = np.r_[order, order[: self.n_candidates]]
        windows = np.lib.stride_tricks.sliding_window_view(round_again, self.n_candidates)
        return windows[: len(order) : batch_size], in_batches(order, batch_size)[1]

    def training_groups(self, repeats: bool = False) -> np.ndarray | None:
        """The training rows' groups, if any. If an epoch ``repeats`` rows, copies are a group."""
        if self._groups is None and not repeats:
            return None
        return self._groups_of(self.parts["train"])

    def barred_groups(self, name: str) -> np.ndarray:
        """The group that may not vote for each of a part's rows, or −1 if all may."""
        part = self.parts[name]
        return np.full(part.size, -1) if name in HELD_OUT else self._groups_of(part)

    def terms(
        self, basis: Basis, values: np.ndarray, factors: np.ndarray, is_number: bool
    ) -> VoteTerms:
        """Those of the loss, given the values and the factors of the ``cases``."""
        voters = Cases(basis.z_scores(self.cases.points), values, self._groups_of(self.cases))
        return VoteTerms(is_number, voters, factors, self._stretch_for(self.cases.size))

    def scored(
        self, names: tuple[str, ...], embedding: Embedding, origin: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Cases, np.ndarray | None]]:
        """Each part's embedded rows, the embedded cases that vote, and the ids that may not."""
        scale = self._stretch_for(self.cases.size) / self.stretch  # they may be only a sample
        points = scale * embedding.offsets(self.cases.points, origin)
        cases = Cases(points, self.cases.targets, self._groups_of(self.cases))
        for name in names:
            part = self.parts[name]
            own = None if name in HELD_OUT else self._groups_of(part)
            yield scale * embedding.offsets(part.points, origin), cases, own

    def _groups_of(self, rows: Cases) -> np.ndarray:
        return rows.ids if self._groups is None else self._groups[rows.ids]

    def _stretch_for(self, voters: int) -> float:
        return float(max(voters / self.n_candidates, 1) ** NARROWING)


class VotingTrainer(TorchTrainer):
    """A trainer whose steps and curves take their rows from `Voters`, for a class or a number."""

    _spread = FIRST_SPREAD
    _voters: Voters

    def _labels(self, name: str) -> np.ndarray:
        return self._voters.barred_groups(name)

    def _steps(self, order: np.ndarray, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        return self._voters.steps(order, batch_size)

    def _rows_a_step(self, batch_size: int) -> int:
        return self._voters.n_candidates

    def _groups(self) -> np.ndarray | None:
        return self._voters.training_groups(repeats=self._row_weights is not None)
