"""Cases whose number or grade is far from what similar rows suggest."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.stats import norm, t
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from simlab.advice.bench import Bench
from simlab.advice.inner_folds import FOLDS, InnerFolds
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, beat_during

FEWEST_ROWS = 30  # with fewer rows, the usual size of an error cannot be estimated
NEIGHBOURS = 7
TREES, MOST_LEAVES = 30, 256
# This share of the outcomes is capped at each end, so that one wild value cannot bend the models.
TAIL = 0.01
# A row's spread is the standard deviation of the errors of its peers, which are the rows with the
# nearest estimates: this share of all the rows, and at least this many.
PEERS, FEWEST_PEERS = 0.2, 30
USUAL = 0.9  # the spread is estimated from this quantile of the peers' absolute errors
# The spread is at most this many times the one that the peers' median error implies. Otherwise
# several wrong outcomes would widen it and hide each other.
MOST_TAIL = 2.5
LEAST_SPREAD = 0.05  # the smallest spread, as a share of the outcome's standard deviation
# For an outcome that is more extreme than its estimate, the spread is at least this share of the
# estimate's distance from the mean.
SHORTFALL = 0.25
SPREADS = 4.5  # an outcome is doubted when its error is more than this many spreads
GRADES_APART = 1.5  # a grade is never doubted in favour of the next one
TAILS = t(4)  # the errors on real tables have heavy tails
A_TREE_CELL = 1.5e-7  # seconds to grow one tree, for each row and feature


class OutcomeCheck:
    """Doubts an outcome that lies many spreads from the estimate of models that never saw it.

    The estimate is a weighted sum of a linear model, a mean of neighbours and a forest. The spread
    is that of the rows with similar estimates, since larger outcomes often have larger errors.
    """

    def __init__(self, bench: Bench, heartbeat: Heartbeat) -> None:
        self.outcome: Any = bench.outcome
        self.least_miss = GRADES_APART if bench.outcome.kind == "ordered" else 0.0
        rows = bench.sample
        self.folds = InnerFolds(rows, bench.folds, bench.seed)
        self.can_judge = rows.size >= FEWEST_ROWS and all(map(np.any, self.folds.fitted))
        if not self.can_judge:
            return
        capped = _capped(rows.targets)
        self.centre, self.unit = capped.mean(), capped.std()
        self.scaler = StandardScaler().fit(rows.points)
        seen = Cases.of_rows(self.scaler.transform(rows.points), (capped - self.centre) / self.unit)
        self.models = [_fit(seen.take(kept), bench.seed, heartbeat) for kept in self.folds.fitted]
        opinions = self._opinions(rows, heartbeat)
        self.mix = nnls(opinions, seen.targets)[0]
        estimates = self.centre + self.unit * opinions @ self.mix
        order = estimates.argsort(kind="stable")
        misses = pd.Series(np.abs(rows.targets - estimates)[order])
        peers = misses.rolling(max(int(PEERS * rows.size), FEWEST_PEERS), 1, center=True)
        spreads = peers.quantile(USUAL).to_numpy() / norm.ppf((1 + USUAL) / 2)
        spreads = np.minimum(spreads, MOST_TAIL * peers.median().to_numpy() / norm.ppf(0.75))
        self.levels, self.spreads = estimates[order], np.maximum(spreads, LEAST_SPREAD * self.unit)

    @staticmethod
    def seconds(bench: Bench) -> float:
        """About how long it takes to fit the models."""
        return (FOLDS - 1) * TREES * bench.sample.points.size * A_TREE_CELL

    def judge(self, cases: Cases, heartbeat: Heartbeat) -> dict[str, np.ndarray]:
        """Each case's ``plausibility``, what it ``looks_like``, and whether ``mislabelled``."""
        estimates, spreads = cases.targets, np.full(cases.size, np.nan)
        if self.can_judge:
            estimates = self.centre + self.unit * self._opinions(cases, heartbeat) @ self.mix
            spreads = np.interp(estimates, self.levels, self.spreads)
            # Models fall short of true extremes, so a miss outwards is given more room.
            outwards = np.sign(cases.targets - estimates) * (estimates - self.centre)
            spreads = np.maximum(spreads, SHORTFALL * outwards)
        misses = np.abs(cases.targets - estimates)
        return {
            "plausibility": 2 * TAILS.sf(misses / spreads),
            "looks_like": self.outcome.nearest(estimates),
            "mislabelled": misses > np.maximum(SPREADS * spreads, self.least_miss),
        }

    def _opinions(self, cases: Cases, heartbeat: Heartbeat) -> np.ndarray:
        """The three models' estimates, (n, 3), from a fold that did not see the case."""
        folds, opinions = self.folds.of(cases), np.empty((cases.size, 3))
        for fold, (plane, voters, forest) in enumerate(self.models):
            heartbeat()
            if (members := folds == fold).any():
                X = self.scaler.transform(cases.points[members])
                near = voters.targets[voters.nearest(X, NEIGHBOURS).positions].mean(axis=1)
                # A row with one wild feature must not get a wild estimate.
                flat = plane.predict(X).clip(voters.targets.min(), voters.targets.max())
                opinions[members] = np.column_stack([flat, near, forest.predict(X)])
        return opinions


def _capped(targets: np.ndarray) -> np.ndarray:
    capped = targets.clip(
        np.quantile(targets, TAIL, method="higher"), np.quantile(targets, 1 - TAIL, method="lower")
    )
    return capped if capped.min() < capped.max() else targets


def _fit(rows: Cases, seed: int, heartbeat: Heartbeat) -> tuple[Ridge, Cases, ExtraTreesRegressor]:
    forest = ExtraTreesRegressor(
        TREES, min_samples_leaf=3, max_leaf_nodes=MOST_LEAVES, random_state=seed
    )
    beat_during(partial(forest.fit, rows.points, rows.targets), heartbeat)
    return Ridge().fit(rows.points, rows.targets), rows, forest
