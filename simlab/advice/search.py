"""Choosing among possible reference cases with the metric held fixed, which needs no refit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.scorers import ClassScorer, RangeScorer
from simlab.datasets.cases import Cases
from simlab.embeddings import Embedding, Identity
from simlab.heartbeat import Heartbeat
from simlab.objectives import class_energies
from simlab.objectives.range_energy import ranking_weights
from simlab.references import Recipe
from simlab.training.calibration import fit_scale, probabilities

TRIES = 20  # candidates scored for one place in a set
WORK = 30_000_000  # distances that one step may compute; larger sets get fewer tries
ORDERING_WORK = 20 * WORK  # past this, new members are weighed in groups, not one by one
SLICES = 5  # a band is cut into this many equal slices, which take turns to give candidates
# A numeric outcome's energies are tried at these scales, since a refit would tune the scale.
SCALES = (0.5, 1.0, 2.0)


class Search:
    """Scores subsets of a pool, given as positions in it, by their loss on the training rows.

    Validation rows are too few to choose among hundreds of candidates, and play no part.

    Parameters
    ----------
    bench : Bench
    pool : Cases
    embedding : Embedding
    heartbeat : callable
    """

    def __init__(
        self, bench: Bench, pool: Cases, embedding: Embedding, heartbeat: Heartbeat
    ) -> None:
        self.bench, self.heartbeat, self.codes = bench, heartbeat, bench.strata(pool.targets)
        self._pool, self._rows = pool.embedded(embedding), embedding(bench.sample.points)
        # Under an embedding that bends, a class's mean row can lie far from its embedded rows.
        self._offsets = self._pool.points - self._centres(pool)

    @staticmethod
    def neutral_set(bench: Bench) -> Cases:
        """A set with no faults for a metric to adapt to: the classes' means."""
        return class_means(bench.sample)

    def essentials(self, kept: Sequence[int], new: Sequence[int]) -> list[int]:
        """The new members without which the set cannot be scored: each lacking class's first."""
        held = self.codes[list(kept)]
        firsts = {self.codes[case]: case for case in new[::-1] if self.codes[case] not in held}
        return [firsts[code] for code in sorted(firsts)]

    def core(self, kept: Sequence[int]) -> list[int]:
        """The fewest new members that pruning starts from: a good one of each lacking class."""
        bare = np.setdiff1d(self.codes, self.codes[list(kept)]).tolist()
        return self.swapped(kept, self.drafted(kept, bare))

    def loss(self, members: Sequence[int]) -> float:
        """The mean loss of the training rows with these references."""
        identity, codes = Identity(self._rows.shape[1]), self.bench.sample.targets
        references = self._pool.take(members)
        energies = class_energies(self._rows, references, identity, heartbeat=self.heartbeat)
        scale = fit_scale(energies, codes, self.bench.weights)
        return ClassScorer(self.bench).loss(codes, probabilities(energies, scale))

    def candidates(self, members: Sequence[int], code: int) -> list[int]:
        """A class's other cases, best first.

        A good one lies near the class's mean, and brings the mean of its members nearer to it.
        """
        self.heartbeat()
        free = self.codes == code
        places = np.asarray(members, dtype=int)
        own = places[free[places]]
        free[own] = False
        bias, offsets = self._offsets[own].sum(axis=0), self._offsets[free]
        cost = ((offsets + bias) ** 2 + offsets**2).sum(axis=1)
        return np.flatnonzero(free)[cost.argsort(kind="stable")].tolist()

    def drafted(self, kept: Sequence[int], codes: Sequence[int]) -> list[int]:
        """The first candidate of each of these classes in turn, if it has one left."""
        new: list[int] = []
        for code in codes:
            new += self.candidates([*kept, *new], code)[:1]
        return new

    def swapped(self, kept: Sequence[int], new: Sequence[int]) -> list[int]:
        """The new members, after each in turn has given way to any better one of its class."""
        new = list(new)
        tries = min(TRIES, self._affordable(len(kept) + len(new)) // max(len(new), 1))
        for place in range(len(new) if tries > 1 else 0):
            rest = [*kept, *new[:place], *new[place + 1 :]]
            rivals = [new[place], *self.candidates(rest, self.codes[new[place]])[:tries]]
            new[place] = self.best(rest, list(dict.fromkeys(rivals)))[0]
        return new

    def ordered(self, kept: Sequence[int], new: Sequence[int]) -> dict[int, float]:
        """The new members, each the best to add next, with the loss once it is added.

        If they are too many to weigh one by one, they keep their order, and the loss is NaN for all
        but a few, evenly spaced, and the last.
        """
        size = len(kept) + len(new)
        if (steps := max(self._affordable(size, ORDERING_WORK), 1)) < len(new):
            ends = {len(new) * step // steps for step in range(1, steps + 1)}
            return {
                case: self.loss([*kept, *new[:end]]) if end in ends else np.nan
                for end, case in enumerate(new, 1)
            }
        tries = max(self._affordable(size) // max(len(new), 1), 1)
        losses: dict[int, float] = {}
        while left := [case for case in new if case not in losses]:
            case, losses[case] = self.best([*kept, *losses], left[:tries])
        return losses

    def addition(self, members: Sequence[int]) -> int:
        """The case that would help the members most. The pool must have one left."""
        # If not every class's candidates can be tried, those with the fewest members go first.
        sizes = np.bincount(self.codes[list(members)], minlength=self.codes.max() + 1)
        codes = sizes.argsort(kind="stable")
        lists = [self.candidates(members, code) for code in codes]
        turns = [case for rank in range(TRIES) for own in lists for case in own[rank : rank + 1]]
        return self.best(members, turns[: max(self._affordable(len(members)), 1)])[0]

    def best(self, members: Sequence[int], cases: Sequence[int]) -> tuple[int, float]:
        """Of these cases, the one that gives the members the lowest loss, and that loss."""
        losses = [self.loss([*members, case]) for case in cases]
        return cases[losses.index(min(losses))], min(losses)

    def _centres(self, pool: Cases) -> np.ndarray:
        """For each case of the pool, the spot in the learned space where a typical one lies."""
        return class_means(self.bench.sample._replace(points=self._rows)).points[pool.targets]

    def _affordable(self, size: int, work: int = WORK) -> int:
        """How many sets of this size can be scored. Calibrating costs 10 distances per class."""
        return work // (len(self._rows) * (size + 10 * len(self.bench.classes)))


class RangeSearch(Search):
    """The search for a number or for grades, in which bands of the range stand for classes."""

    def __init__(
        self, bench: Bench, pool: Cases, embedding: Embedding, heartbeat: Heartbeat
    ) -> None:
        super().__init__(bench, pool, embedding, heartbeat)
        self._scorer, self._targets = RangeScorer(bench), pool.targets
        self._distances = self._scorer.distances(bench.sample.points, pool.points, embedding)

    @staticmethod
    def neutral_set(bench: Bench) -> Cases:
        """The medoids along the range."""
        X, targets, _ = bench.sample
        return bench.sample.take(Recipe("medoids").range_rows(X, targets, bench.seed))

    def essentials(self, kept: Sequence[int], new: Sequence[int]) -> list[int]:
        """The lowest and the highest of them, if the set has no two outcomes that differ."""
        if not new or self.bench.suffices(self._targets[list(kept)]):
            return []
        ordered = sorted(new, key=self._targets.__getitem__)
        return list(dict.fromkeys([ordered[0], ordered[-1]]))

    def core(self, kept: Sequence[int]) -> list[int]:
        """A case at each end of the pool's range, unless one is kept."""
        ends = np.setdiff1d(self._scorer.anchors(self._targets), self._targets[list(kept)])
        ranked = np.square(self._offsets).sum(axis=1).argsort(kind="stable")
        return [int(ranked[self._targets[ranked] == end][0]) for end in ends]

    def loss(self, members: Sequence[int]) -> float:
        self.heartbeat()
        places, objective = list(members), self._scorer.objective
        candidates = objective.candidates
        energies = self._distances[:, places] @ ranking_weights(self._targets[places], candidates)
        estimates = (objective.weigh(scale * energies) @ candidates for scale in SCALES)
        return min(self._scorer.loss(self.bench.sample.targets, each) for each in estimates)

    def candidates(self, members: Sequence[int], code: int) -> list[int]:
        """A band's other cases: the most typical of each slice of it in turn, then the next.

        The slices far from the members' outcomes go first. Each end of the range is a slice too,
        because typical cases alone would leave a long tail out of the estimates' reach.
        """
        cases = np.array(super().candidates(members, code), dtype=int)
        if not len(cases):
            return []
        targets, held = self._targets[cases], self._targets[list(members)]
        slices = np.digitize(targets, np.linspace(targets.min(), targets.max(), SLICES + 1)[1:-1])
        slices[targets == self._targets.min()], slices[targets == self._targets.max()] = -1, SLICES
        turns = pd.Series(slices).groupby(slices).cumcount()
        gaps = np.abs(targets[:, None] - (held if len(held) else self._targets.mean())).min(axis=1)
        return cases[np.lexsort((-gaps, turns))].tolist()

    def _centres(self, pool: Cases) -> np.ndarray:
        """The mean of the rows whose outcomes are nearest to each case's."""
        targets = self.bench.sample.targets
        order, reach = targets.argsort(kind="stable"), max(len(targets) // 32, 1)
        first = np.searchsorted(targets[order], pool.targets, "left")
        last = np.searchsorted(targets[order], pool.targets, "right")
        spare = np.maximum(reach - (last - first) // 2, 0)
        first, last = np.maximum(first - spare, 0), np.minimum(last + spare, len(targets))
        sums = np.vstack([np.zeros_like(self._rows[:1]), self._rows[order].cumsum(axis=0)])
        return (sums[last] - sums[first]) / (last - first)[:, None]


def search_for(bench: Bench) -> type[Search]:
    return Search if bench.kind == "class" else RangeSearch


def class_means(cases: Cases) -> Cases:
    """The mean of each class's cases, in the space that they are in."""
    X, codes, _ = cases
    classes = np.arange(codes.max() + 1)
    return Cases.of_points(np.array([X[codes == code].mean(axis=0) for code in classes]), classes)
