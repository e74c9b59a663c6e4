"""A model's intervals and its unlike-anything flag, each worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import Classes, Numbers, Outcome
from simlab.datasets.sampling import stratified
from simlab.model import familiarity
from simlab.model.auxiliary import SOURCE, Auxiliary, TrainingRows
from simlab.model.familiarity import KnownCases, Limits
from simlab.model.intervals import OTHER_FITS, Intervals
from simlab.model.kept_rows import ROWS_PER_CLASS, KeptRows, sample_size
from simlab.model.predictor import Predictor

MOST_HELD_OUT = 20_000  # the rows that intervals or a decision rule are set from


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where a fitted predictor's intervals and limits come from. `replace` forgets what it found.

    Attributes
    ----------
    predictor : Predictor
    kept_rows : KeptRows or None
    sample : ndarray or None
        Scaled training rows, if neither the case base nor the kept rows hold them.
    groups : ndarray or None
        The group of each known case.
    held_out : Cases or None
        Scaled rows that it was not trained on, with their targets, in random order.
    source : str
        What those are called.
    auxiliary : Auxiliary or None
    given_intervals, given_limits
        Those that were saved, or taken from other fits.
    never_negative : bool
        Whether no training row has a negative outcome, so that an interval can stop at 0.
    """

    predictor: Predictor
    kept_rows: KeptRows | None = None
    sample: np.ndarray | None = None
    groups: np.ndarray | None = None
    held_out: Cases | None = None
    source: str = "validation rows"
    auxiliary: Auxiliary | None = None
    given_intervals: Intervals | None = None
    given_limits: Limits | None = None
    never_negative: bool = False

    @classmethod
    def of_fit(
        cls,
        predictor: Predictor,
        kept_rows: KeptRows | None,
        rows: TrainingRows,
        held_out: Cases | None,
        may_refit: bool,
    ) -> Self:
        """For a predictor that has just been fitted on these rows. Nothing is measured yet."""
        learner: Any = predictor.learner
        sample, groups = None, None
        if predictor.holds_every_row:
            assert predictor.case_base is not None
            groups = None if rows.groups is None else rows.groups[predictor.case_base.ids]
        elif kept_rows is None or rows.groups is not None:
            drawn = rows.sample(sample_size(rows.X.shape[1]), ROWS_PER_CLASS)
            sample, groups = rows.X[drawn], None if rows.groups is None else rows.groups[drawn]
        intervals, auxiliary = None, None
        if predictor.spec.regresses and held_out is None:
            # AutoMetric has held rows out already, to choose its winner.
            if learner.spec.chooses and not predictor.classifier and learner.held_out_ is not None:
                positions, estimates, spreads = learner.held_out_
                intervals = Intervals(np.abs(rows.targets[positions] - estimates), spreads, SOURCE)
            elif may_refit:
                auxiliary = Auxiliary.of(predictor, rows)
        return cls(
            predictor,
            kept_rows,
            sample,
            groups,
            held_out,
            auxiliary=auxiliary,
            given_intervals=intervals,
            never_negative=isinstance(rows.outcome, Numbers) and np.nanmin(rows.targets) >= 0,
        )

    @property
    def has_intervals(self) -> bool:
        """Whether it has them, or the rows to find them from. Nothing is fitted to say so."""
        sources = self.given_intervals, self.held_out, self.auxiliary
        return self.predictor.spec.regresses and any(each is not None for each in sources)

    @cached_property
    def intervals(self) -> Intervals | None:
        if not self.has_intervals:
            return None
        if self.held_out is not None:
            return self.predictor.errors_on(self.held_out, self.source)
        return self.given_intervals if self.auxiliary is None else self.auxiliary.intervals

    @cached_property
    def known(self) -> KnownCases | None:
        """The rows that a new one is compared with; None if there are too few."""
        points, base, learner = self.sample, self.predictor.case_base, self.predictor.learner
        if points is None and base is not None and self.predictor.holds_every_row:
            points = base.points
        elif points is None and self.kept_rows is not None:
            points = self.kept_rows.cases.points
        if points is None or len(points) < familiarity.FEWEST_KNOWN:
            return None
        return KnownCases(points, learner.embedding_ if learner.spec.learns_metric else None)

    @cached_property
    def limits(self) -> Limits | None:
        if self.known is None:
            return None
        if self.given_limits is not None:
            return self.given_limits
        held_out = None if self.held_out is None else self.held_out.points
        return self.known.limits(held_out, self.source, self.groups)

    def on(self, held_out: Cases, source: str) -> Self:
        """A copy that is set from these rows instead."""
        cleared: dict[str, Any] = dict.fromkeys(("auxiliary", "given_intervals", "given_limits"))
        return replace(self, held_out=held_out, source=source, **cleared)

    def like(self, others: list["Calibration"]) -> Self:
        """A copy with the pooled intervals and the limits of other fits, where they have any."""
        found = [other.intervals for other in others if other.intervals is not None]
        limits = [other.limits for other in others if other.limits is not None]
        return self._settled(
            Intervals.pooled(found, OTHER_FITS) if found else self.intervals,
            self.known.limits_like(limits, OTHER_FITS) if limits and self.known else self.limits,
        )

    def without_rows(self) -> Self:
        """A copy that holds no row beyond the case base, and so may lack the flag."""
        limits = self.limits if self.predictor.holds_every_row else None
        return replace(self._settled(self.intervals, limits), kept_rows=None, sample=None)

    def _settled(self, intervals: Intervals | None, limits: Limits | None) -> Self:
        return replace(
            self, held_out=None, auxiliary=None, given_intervals=intervals, given_limits=limits
        )

    def to_tree(self) -> dict[str, Any]:
        """What the held-out rows showed. The rows themselves are not saved."""
        return {
            "intervals": self.intervals and self.intervals.to_tree(),
            "never_negative": bool(self.never_negative),
            "known_rows": self.sample,
            "limits": self.limits and self.limits._asdict(),
        }

    @classmethod
    def from_tree(cls, tree: dict[str, Any], predictor: Predictor, kept: KeptRows | None) -> Self:
        """The reverse of `to_tree`. A file from before format 4 gives an empty tree."""
        sample, intervals, limits = map(tree.get, ("known_rows", "intervals", "limits"))
        if sample is not None and sample.shape[1:] != (predictor.learner.n_features_in_,):
            raise ValueError("the known rows and the learner have different columns")
        spaces = (2,) if predictor.learner.spec.learns_metric else (1,)
        if limits and not limits["distances"].shape == limits["stretch"].shape == spaces:
            raise ValueError("the limits of the flag do not agree with the learner")
        return cls(
            predictor,
            kept,
            sample,
            given_intervals=Intervals(**intervals) if intervals else None,
            given_limits=Limits(**limits) if limits else None,
            never_negative=bool(tree.get("never_negative")),
        )


def held_out_cases(X: np.ndarray, y: Any, outcome: Outcome, for_flag_only: bool) -> Cases | None:
    """A bounded sample of the rows whose outcome the model could give, in random order."""
    targets = outcome.encode(y)
    if len(targets) != len(X):
        raise ValueError(f"There are {len(X)} rows but {len(targets)} labels.")
    rows = np.flatnonzero(outcome.is_known(targets))
    most = familiarity.MOST_PROBES if for_flag_only else MOST_HELD_OUT
    if isinstance(outcome, Classes):
        rows = rows[stratified(targets[rows], most, 1, seed=0)]
    rows = np.random.default_rng(0).permutation(rows)[:most]
    return Cases(X[rows], targets[rows], rows) if len(rows) else None
