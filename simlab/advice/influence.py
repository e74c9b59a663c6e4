"""What each reference case is worth: how the validation loss changes without it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.mislabels import check_labels, label_seconds
from simlab.advice.scorers import scorer_for
from simlab.advice.time_limit import MAX_SECONDS, check_seconds
from simlab.advice.trials import Score, Trial, run_trial, score_unit, scoring_seconds, trial_seconds
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, carry_on

FEWEST_WEIGHED = 30
MOST_SECONDS = 10  # as estimated from sizes, so that results do not depend on the machine
LEAST_HARM = 0.01  # a pick that costs less of the headline score's unit is not flagged
STANDARD_ERRORS = 2


@dataclass(frozen=True, eq=False)
class Influence:
    """Each reference case's worth.

    Attributes
    ----------
    table : DataFrame
        By id, the most harmful first. ``change`` is the loss without the case minus the loss with
        it, so a helpful case's is positive. It is NaN for a case that the set cannot do without,
        such as a class's only one, and for those that a very large set leaves no time for.
        ``hurts`` and ``mislabelled`` are the flags. The other columns are `find_mislabelled`'s.
    trial : Trial
        The whole set's.
    refitted : bool
        Whether the metric was learned again without each case. It is held fixed for over 30 cases,
        for over 8 of a number or of grades, or if the refits would take long.
    """

    table: pd.DataFrame
    trial: Trial
    refitted: bool

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of ``table`` that have either flag."""
        return self.table[self.table["hurts"] | self.table["mislabelled"]]


def measure_influence(
    bench: Bench,
    picks: Cases,
    *,
    heartbeat: Heartbeat = carry_on,
    max_seconds: float | None = MAX_SECONDS,
) -> Influence:
    """Leave out each reference in turn, and flag those that hurt or look mislabelled.

    Work that is estimated, from its size, to take over ``max_seconds`` is refused.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[2] = 1  # it is really of class 0
    >>> bench = Bench(X, y)
    >>> flagged = measure_influence(bench, bench.picks([0, 1, 2, 55, 120, 125])).flagged
    >>> flagged["looks_like"].to_dict()
    {2: 0}
    """
    size = picks.size
    weighing = min(size, FEWEST_WEIGHED) * scoring_seconds(bench, size)
    seconds = trial_seconds(bench, picks) + label_seconds(bench) + weighing
    check_seconds("Measuring each reference case's influence", seconds, max_seconds, bench)
    whole, codes = run_trial(bench, picks, heartbeat=heartbeat), picks.targets
    table, positions = check_labels(bench, picks, heartbeat), np.arange(len(codes))
    few = size <= scorer_for(bench).most_refits
    refitted = few and size * trial_seconds(bench, picks) < MOST_SECONDS
    least = LEAST_HARM * score_unit(bench)

    def score(kept: np.ndarray, refit: bool = refitted) -> Score:
        if refit:
            return run_trial(bench, picks.take(kept), heartbeat=heartbeat).score
        return Score.under(bench, picks.take(kept), whole.embedding, heartbeat, whole.set_aside)

    # If not all can be weighed, rows go before points, and odd cases before typical ones.
    order = np.lexsort((table["plausibility"], ~picks.ids.isin(bench.rows.ids)))
    _, places, copies = np.unique(codes, return_inverse=True, return_counts=True)
    has_outcomes_to_spare = bench.suffices(np.unique(codes)[1:])
    spare = order[(copies[places[order]] > 1) | has_outcomes_to_spare]
    change, hurts = np.full(len(codes), np.nan), np.zeros(len(codes), dtype=bool)
    for j in spare[: max(FEWEST_WEIGHED, int(MOST_SECONDS / scoring_seconds(bench, len(codes))))]:
        without = score(positions != j)
        change[j], hurts[j] = (
            without.loss - whole.loss,
            _clearly_better(without, whole.score, least),
        )

    # One bad case can make good ones look harmful, since dropping them restores a balance. So a
    # flag stands only if the case still hurts once the mislabelled and worse ones are gone.
    wrong = table["mislabelled"].to_numpy()
    if suspects := [j for j in change.argsort(kind="stable") if hurts[j] and not wrong[j]]:
        # A range's metric fits its very cases, so only a refit shows that one of them is at fault.
        refit = refitted or (
            bench.kind != "class" and len(suspects) * trial_seconds(bench, picks) < MOST_SECONDS
        )
        kept = ~wrong
        if not bench.suffices(codes[kept]):  # every class keeps a case
            kept |= ~np.isin(codes, codes[kept])
        current = whole.score if kept.all() else score(kept, refit)
        for j in suspects:
            rest = kept & (positions != j)
            without = score(rest, refit) if bench.suffices(codes[rest]) else current
            hurts[j] = _clearly_better(without, current, least)
            if hurts[j]:
                kept, current = rest, without
    table = table.assign(change=change, hurts=hurts)
    return Influence(table.sort_values("change", kind="stable"), whole, refitted)


def _clearly_better(score: Score, other: Score, least: float) -> bool:
    """Whether the loss is lower, and the headline score better by more than chance would give.

    The loss alone would blame the cases of a class far from the rest: each of them dilutes the
    energies that tell the other classes apart, but causes no mistake.
    """
    gains = score.gains - other.gains
    needed = max(STANDARD_ERRORS * np.linalg.norm(gains), least * len(gains))
    return bool(score.loss < other.loss and gains.sum() > needed)
