"""Class probabilities for any case, from models that never saw it."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

from simlab.advice.inner_folds import InnerFolds
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat, beat_during
from simlab.learners.baselines.planes import fit_logistic

NEIGHBOURS = 7
TREES, MOST_LEAVES = 60, 256
BLOCK = 2048


class LabelModel:
    """A linear model and a vote of neighbours for each fold, mixed as suits the data.

    The first copes with noise features, and the second with curved classes. Neither uses the
    reference set, whose wrong label a learned metric would bend to fit. ``whole`` is as for
    `InnerFolds`.
    """

    def __init__(
        self, rows: Cases, seed: int, heartbeat: Heartbeat, whole: pd.Series | None = None
    ) -> None:
        X, codes, self.ids = rows
        self.codes, self.scaler = np.unique(codes), StandardScaler().fit(X)
        self.folds = InnerFolds(rows, whole, seed)
        self.models = []
        for kept in self.folds.fitted:
            seen = self.scaler.transform(X[kept]), codes[kept]
            linear = fit_logistic(LogisticRegression(max_iter=1000), *seen, heartbeat)
            voters = Cases.of_rows(seen[0], np.searchsorted(self.codes, seen[1]))
            self.models.append((linear, voters))
        self.weight = _best_weight(codes[:, None] == self.codes, *self._opinions(rows, heartbeat))

    def probabilities(self, cases: Cases, heartbeat: Heartbeat) -> np.ndarray:
        """Each case's probability of each of ``codes``, (n, K)."""
        linear, vote = self._opinions(cases, heartbeat)
        return linear + self.weight * (vote - linear)

    def judge(self, cases: Cases, heartbeat: Heartbeat) -> tuple[np.ndarray, ...]:
        """The probability of each case's own class, that of its likeliest, and the likeliest."""
        n = cases.size
        own, best, likeliest = np.empty(n), np.empty(n), np.empty(n, dtype=int)
        for block in gen_batches(n, BLOCK):
            mixed = self.probabilities(cases.take(block), heartbeat)
            own[block] = mixed[cases.targets[block, None] == self.codes]
            best[block], likeliest[block] = mixed.max(axis=1), self.codes[mixed.argmax(axis=1)]
        return own, best, likeliest

    def _opinions(self, cases: Cases, heartbeat: Heartbeat) -> np.ndarray:
        """Both models' probabilities, (2, n, K), from a fold that did not see the case."""
        folds, scaled = self.folds.of(cases), self.scaler.transform(cases.points)
        opinions = np.empty((2, len(scaled), len(self.codes)))
        for fold, (linear, voters) in enumerate(self.models):
            heartbeat()
            if (rows := folds == fold).any():
                opinions[0, rows] = linear.predict_proba(scaled[rows])
                opinions[1, rows] = voters.votes(scaled[rows], NEIGHBOURS, len(self.codes))
        return opinions


class BalancedLabelModel(LabelModel):
    """An ensemble that sees at most ``most`` rows of each class, and has a forest as well.

    Rare classes often lie beyond a threshold on one feature, which only the forest finds.
    """

    def __init__(
        self,
        rows: Cases,
        most: int,
        seed: int,
        heartbeat: Heartbeat,
        whole: pd.Series | None = None,
    ) -> None:
        order = np.random.default_rng(seed).permutation(rows.size)
        drawn = pd.Series(order).groupby(rows.targets[order]).head(most).to_numpy()
        if whole is not None:  # each class keeps a row in every fold that it has one in
            cells = [rows.targets[order], whole[rows.ids[order]].to_numpy()]
            drawn = np.union1d(drawn, pd.Series(order).groupby(cells).head(1))
        rows = rows.take(np.sort(drawn))
        super().__init__(rows, seed, heartbeat, whole)
        # One forest's out-of-bag votes serve, unless a row's whole group must be left out with it.
        self.by_fold, self.forests = whole is not None, []
        for seen in map(rows.take, self.folds.fitted) if self.by_fold else [rows]:
            trees = RandomForestClassifier(
                TREES,
                min_samples_leaf=2,
                max_leaf_nodes=MOST_LEAVES,
                oob_score=not self.by_fold,
                random_state=seed,
            )
            beat_during(partial(trees.fit, seen.points, seen.targets), heartbeat)
            self.forests.append(trees)
        others, forest = super().probabilities(rows, heartbeat), self._forest_votes(rows)
        self.forest_weight = _best_weight(rows.targets[:, None] == self.codes, others, forest)

    def probabilities(self, cases: Cases, heartbeat: Heartbeat) -> np.ndarray:
        others = super().probabilities(cases, heartbeat)
        return others + self.forest_weight * (self._forest_votes(cases) - others)

    def _forest_votes(self, cases: Cases) -> np.ndarray:
        votes = np.array([forest.predict_proba(cases.points) for forest in self.forests])
        if self.by_fold:
            return votes[self.folds.of(cases), np.arange(cases.size)]
        places = self.ids.get_indexer(cases.ids)
        votes[0, places >= 0] = self.forests[0].oob_decision_function_[places[places >= 0]]
        return votes[0]


def _best_weight(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The share of the second model in the mix of least squared error."""
    error, apart = truth - first, second - first
    return float(np.clip(np.sum(error * apart) / (np.sum(apart**2) or 1.0), 0, 1))
