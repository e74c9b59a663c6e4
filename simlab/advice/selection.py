"""Suggesting training rows to add to a reference set, and pruning a set."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.scorers import scorer_for
from simlab.advice.search import search_for
from simlab.advice.time_limit import MAX_SECONDS, check_seconds
from simlab.advice.trials import Trial, refit_seconds, run_trial, score_unit, scoring_seconds
from simlab.arguments import check_count
from simlab.datasets.cases import Cases
from simlab.datasets.frames import as_frame
from simlab.datasets.outcomes import Kind
from simlab.heartbeat import Heartbeat, carry_on
from simlab.phrases import name_all

LEAST_GAIN = 1e-4  # suggestions that lower the loss by less are left off the end of the list
LOSS_RATIO, LOSS_SLACK = 1.1, 0.005  # a pruned set's loss is at most 1.1 × the full set's + 0.005
# Pruning may lower a headline score other than accuracy by this share of its `score_unit`.
SCORE_SLACK = 0.005
SEARCHED_STEPS = 12  # cases that pruning adds one at a time, before it takes larger steps
SEARCH_SECONDS = 60  # pruning takes fewer such steps if they are estimated to take longer


@dataclass(frozen=True, eq=False)
class Proposal:
    """Changes to a reference set, for the user to accept or decline one by one.

    Attributes
    ----------
    table : DataFrame
        The ``class`` of each case, or its ``outcome`` if that is a number or a grade, by id, in the
        order to consider them. It may be empty.
    before, after : Trial or None
        With the set as it is, and with every change made. None while a class has no reference, or
        the references have only one number or grade.
    """

    table: pd.DataFrame
    before: Trial | None
    after: Trial | None

    @property
    def ids(self) -> list[Any]:
        return self.table.index.tolist()


def suggest(
    bench: Bench,
    picks: Cases,
    per_class: int = 3,
    *,
    declined: Any = (),
    heartbeat: Heartbeat = carry_on,
    max_seconds: float | None = MAX_SECONDS,
) -> Proposal:
    """The training rows that would help a reference set most, in the order to add them.

    Validation rows score the result, and have no part in choosing it.

    Parameters
    ----------
    bench : Bench
    picks : Cases
        The current set, which may be empty.
    per_class : int, default=3
        The most rows to suggest of one class, grade or band of a number's range. The list ends
        where more rows stop helping.
    declined : ids of training rows, optional
        Rows not to suggest.
    heartbeat : callable, optional
    max_seconds : float or None, default=120
        Work that is estimated, from its size, to take longer is refused with a `ValueError`.

    Returns
    -------
    Proposal
        Its table also has ``gain``, the fall in training loss that a row adds to those before it.
        This is NaN for a class's first reference, or a range's first two, which come at the top.
        With very many classes, rows are weighed in groups: the last of each has its gain, and the
        rest have NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> bench = Bench(*load_iris(return_X_y=True))
    >>> proposal = suggest(bench, bench.picks([0, 50]))
    >>> proposal.table["class"].tolist()[0], proposal.before, proposal.after.accuracy > 0.95
    (2, None, True)
    """
    check_count(per_class, "per_class")
    rows, sizes = bench.sample, np.bincount(bench.strata(bench.sample.targets))
    largest = picks.size + np.minimum(sizes, per_class).sum()
    seconds = sum(_trial_cost(bench, size) for size in (len(sizes), picks.size, largest))
    check_seconds("Suggesting cases", seconds, max_seconds, bench)
    held = set(map(tuple, picks.points))
    copies = np.array([tuple(point) in held for point in rows.points])
    pool = picks.joined(rows.take(~copies & ~rows.ids.isin(bench.ids(declined))))
    # A metric learned against the current set would have adapted to its faults, and so would
    # favour adding nothing.
    searcher = search_for(bench)
    embedding = run_trial(bench, searcher.neutral_set(bench), heartbeat=heartbeat).embedding
    search, kept = searcher(bench, pool, embedding, heartbeat), list(range(picks.size))
    new = search.drafted(kept, _turns(search.codes[len(kept) :], per_class))
    complete = bench.suffices(pool.targets)  # unless a whole class was declined
    new = search.swapped(kept, new) if complete else new

    chosen = search.essentials(kept, new)
    gains = [np.nan] * len(chosen)
    if complete:
        extra = search.ordered(kept + chosen, [case for case in new if case not in chosen])
        losses = np.array([search.loss(kept + chosen), *extra.values()])
        enough = np.argmax(losses <= np.nanmin(losses) + LEAST_GAIN)
        falls = pd.Series(losses).ffill().to_numpy()[:-1] - losses[1:]
        chosen, gains = chosen + list(extra)[:enough], [*gains, *falls[:enough]]
    before, after = (
        run_trial(bench, cases, heartbeat=heartbeat) if bench.suffices(cases.targets) else None
        for cases in (picks, pool.take(kept + chosen))
    )
    return Proposal(bench.table_of(pool.take(chosen)).assign(gain=gains), before, after)


def suggest_reference(
    X: Any,
    y: Any,
    per_class: int = 3,
    *,
    scaling: str = "standard",
    random_state: int = 0,
    max_seconds: float | None = MAX_SECONDS,
    outcome: Kind | None = None,
    scoring: str | None = None,
    class_weight: Any = None,
) -> np.ndarray:
    """A mask of the rows, at most ``per_class`` of each class, that make a good reference set.

    This is `suggest` from an empty set. X and ``scaling`` are as for `Model`, and ``outcome``,
    ``scoring`` and ``class_weight`` as for `Bench`. For a number, ``per_class`` counts for each of
    eight bands of its range.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from simlab import Model
    >>> X, y = load_iris(return_X_y=True)
    >>> picked = suggest_reference(X, y, per_class=2)
    >>> int(picked.sum()) <= 6, Model().fit(X, y, reference_mask=picked).score(X, y) > 0.95
    (True, True)
    """
    rows = as_frame(X).reset_index(drop=True)
    aims: dict[str, Any] = {"outcome": outcome, "scoring": scoring, "class_weight": class_weight}
    bench = Bench(rows, y, scaling=scaling, seed=random_state, **aims)
    return rows.index.isin(suggest(bench, bench.picks(), per_class, max_seconds=max_seconds).ids)


def prune(
    bench: Bench,
    picks: Cases,
    *,
    declined: Iterable[Any] = (),
    heartbeat: Heartbeat = carry_on,
    max_seconds: float | None = MAX_SECONDS,
) -> Proposal:
    """The cases to remove, for the smallest set found that scores as well and is nearly as sure.

    ``declined`` holds the ids of cases that must stay. Whichever removals are accepted, every class
    keeps a case, and so does each end of a range; only the set with all of them made is sure to
    have been refitted. ``max_seconds`` is as for `suggest`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> bench = Bench(*load_iris(return_X_y=True))
    >>> proposal = prune(bench, bench.picks(range(0, 150, 5)))
    >>> len(proposal.ids) > 20, proposal.after.accuracy >= proposal.before.accuracy
    (True, True)
    """
    staying = pd.Index(list(declined))
    if len(strangers := staying[~staying.isin(picks.ids)]):
        raise ValueError(f"No reference case has the id {name_all(strangers)}.")
    # The set is refitted whole, and at sizes that grow by half, which cost twice as much again.
    check_seconds("Pruning", 3 * _trial_cost(bench, picks.size), max_seconds, bench)
    before = run_trial(bench, picks, heartbeat=heartbeat)
    search, size = search_for(bench)(bench, picks, before.embedding, heartbeat), picks.size
    anchors = scorer_for(bench).anchors(picks.targets)

    def holding(members: list[int]) -> Trial | None:
        trial = run_trial(bench, picks.take(members), heartbeat=heartbeat)
        return trial if _holds_up(bench, trial, before) else None

    def others(members: list[int]) -> list[int]:
        return search.drafted(members, _turns(np.delete(search.codes, members), size))

    # Growing from the fewest cases refits only small sets, however large the given one is.
    fixed = np.flatnonzero(picks.ids.isin(staying)).tolist()
    kept = fixed + search.core(fixed)
    least = len(kept)
    steps = min(SEARCHED_STEPS, int(SEARCH_SECONDS / (2 * _trial_cost(bench, least))))
    while not (after := holding(kept) if len(kept) < size else before):
        searched = len(kept) < least + steps
        kept += [search.addition(kept)] if searched else others(kept)[: len(kept) // 2]
    spare = others(kept)[::-1]
    for case in kept[len(fixed) :][::-1][:steps]:
        rest = [other for other in kept if other != case]
        if np.isin(anchors, picks.targets[rest]).all() and (trial := holding(rest)):
            kept, after, spare = rest, trial, [*spare, case]
    return Proposal(bench.table_of(picks.take(spare)), before, after)


def _holds_up(bench: Bench, trial: Trial, whole: Trial) -> bool:
    """Whether part of a set does about as well as the whole. Accuracy may not fall at all."""
    slack = 0.0 if bench.headline.name == "accuracy" else SCORE_SLACK * score_unit(bench)
    fall = (whole.value - trial.value) * (1 if bench.headline.higher_is_better else -1)
    # A score that the rows cannot have is NaN, and leaves the verdict to the loss.
    return not fall > slack and trial.loss <= LOSS_RATIO * whole.loss + LOSS_SLACK


def _trial_cost(bench: Bench, references: int) -> float:
    """The seconds that it takes to refit a set of this size, and to score it."""
    return refit_seconds(bench, references) + 2 * scoring_seconds(bench, references)


def _turns(codes: np.ndarray, most: int) -> list[int]:
    """The classes in rotation, each as often as it occurs among the codes, up to ``most`` times."""
    sizes = np.bincount(codes)
    rounds = range(min(most, sizes.max(initial=0)))
    return [code for done in rounds for code in np.flatnonzero(sizes > done).tolist()]
