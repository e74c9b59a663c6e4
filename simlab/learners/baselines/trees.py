"""scikit-learn's random forest and histogram boosting, for labels with gaps and for saved files.

scikit-learn can store its trees only in a pickle. A saved file therefore holds the training rows
and the seed, and the trees are grown again when they are first needed.
"""

import math
import warnings
from collections.abc import Iterator
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from simlab.arguments import Interval
from simlab.heartbeat import Heartbeat, beat_during, carry_on
from simlab.learners.base import Learner
from simlab.learners.checks import SimlabWarning
from simlab.learners.classifiers import LabelledScoreMixin
from simlab.learners.options import Option
from simlab.learners.problem import Problem, Step
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec

CHECKED_ROWS = 100  # whose outputs are saved, to tell whether the same trees grew again
BLOCK = 10_000  # rows predicted between heartbeats
ROWS_A_BEAT = 20_000  # summed over the trees of a forest that are grown between heartbeats
USUAL_LEAF = 20  # rows in a leaf of a boosted tree


@cache
def _openmp() -> ThreadpoolController:
    """Boosting would use every core, but a run has one."""
    return ThreadpoolController().select(user_api="openmp")


class TreeEnsemble(Learner):
    """What all of them share. It has ``rows_`` and ``targets_``, the labelled training rows."""

    saved_attributes: ClassVar[dict[str, str]] = {
        "rows_": "nd",
        "targets_": "n",
        "seed_": "",
        "checked_": "co",
    }

    rows_: np.ndarray
    targets_: np.ndarray
    seed_: int
    checked_: np.ndarray
    _trees: Any = None
    _solver: ClassVar[Any]  # scikit-learn's class

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        rows, self.targets_, _ = problem.labelled
        self.rows_, self.seed_ = rows.copy(), problem.seed
        self._trees = self._grow(self._in_unit_box(rows), problem.heartbeat)
        self.checked_ = self._all_outputs(self._trees, rows[:CHECKED_ROWS])
        yield None

    def _grow(self, X: np.ndarray, heartbeat: Heartbeat) -> Any:
        raise NotImplementedError

    def _outputs(self, grown: Any, X: np.ndarray) -> np.ndarray:
        """What scikit-learn's trees say of some rows: a column for each class, or just one."""
        raise NotImplementedError

    @property
    def _grown_targets(self) -> np.ndarray:
        """The targets as scikit-learn is given them."""
        return self.targets_

    def _ask_trees(self, X: np.ndarray) -> np.ndarray:
        if self._trees is None:
            self._trees = self._grow_again()
        return self._all_outputs(self._trees, X)

    def _grow_again(self) -> Any:
        trees = self._grow(self._in_unit_box(self.rows_), carry_on)
        if not np.allclose(self._all_outputs(trees, self.rows_[:CHECKED_ROWS]), self.checked_):
            warnings.warn(
                "This version of scikit-learn grows other trees from the saved rows, so the "
                "predictions may differ a little from those of the model that was saved.",
                SimlabWarning,
                stacklevel=4,
            )
        return trees

    def _all_outputs(self, trees: Any, X: np.ndarray) -> np.ndarray:
        X, blocks = self._in_unit_box(X), []
        with _openmp().limit(limits=1):
            for rows in gen_batches(len(X), BLOCK):
                carry_on()
                blocks.append(self._outputs(trees, X[rows]))
        return np.vstack(blocks)

    def _in_unit_box(self, X: np.ndarray) -> np.ndarray:
        """Trees ignore units, but scikit-learn's round to float32 and cannot part tiny values."""
        low, high = self.rows_.min(axis=0), self.rows_.max(axis=0)
        return (X.clip(low, high) - low) / np.where(high > low, high - low, 1)


class Forest(TreeEnsemble):
    """How a random forest is set up and grown."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self, n_estimators: int = 100, *, min_samples_leaf: int = 1, random_state: Any = None
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit_seconds(self, size: Size) -> float:
        sorting = size.labelled * math.log2(size.labelled + 1) ** 2 * math.sqrt(size.features)
        return self.n_estimators * (1e-3 + sorting * 5e-9)

    def fit_memory(self, size: Size) -> Memory:
        nodes = self.n_estimators * size.labelled // (2 * self.min_samples_leaf)
        return super().fit_memory(size).plus(held=nodes * (8 + size.classes))

    def _grow(self, X: np.ndarray, heartbeat: Heartbeat) -> Any:
        # With a warm start, a forest that is grown a few trees at a time has the same trees.
        forest = self._solver(
            min_samples_leaf=self.min_samples_leaf, warm_start=True, random_state=self.seed_
        )
        for trees in gen_batches(self.n_estimators, max(ROWS_A_BEAT // len(X), 1)):
            heartbeat()
            forest.set_params(n_estimators=trees.stop).fit(X, self._grown_targets)
        return forest


class Boosting(TreeEnsemble):
    """How histogram boosting is set up and grown."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_rounds": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }

    def __init__(
        self, n_rounds: int = 100, *, learning_rate: float = 0.1, random_state: Any = None
    ) -> None:
        self.n_rounds = n_rounds
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit_seconds(self, size: Size) -> float:
        a_tree = 5e-4 + size.features * (min(size.labelled, 600) * 2e-7 + size.labelled * 5e-9)
        return self.n_rounds * size.separators * a_tree

    def _grow(self, X: np.ndarray, heartbeat: Heartbeat) -> Any:
        can_hold_out = self.spec.regresses or np.bincount(self.targets_).min() >= 2
        trees = self._solver(
            learning_rate=self.learning_rate,
            max_iter=self.n_rounds,
            min_samples_leaf=int(np.clip(len(X) // 5, 1, USUAL_LEAF)),
            early_stopping="auto" if can_hold_out else False,
            random_state=self.seed_,
        )

        def fit() -> None:
            with _openmp().limit(limits=1):
                trees.fit(X, self._grown_targets)

        beat_during(fit, heartbeat)
        return trees


class _TreeClassifier(LabelledScoreMixin, TreeEnsemble):
    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, shape (n, K)."""
        return self._ask_trees(self._new_rows(X))

    def _outputs(self, grown: Any, X: np.ndarray) -> np.ndarray:
        return grown.predict_proba(X)


class RandomForest(_TreeClassifier, Forest):
    """scikit-learn's ``RandomForestClassifier`` on the labelled rows.

    Parameters
    ----------
    n_estimators : int, default=100
    min_samples_leaf : int, default=1
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [2.0], [8.0], [9.0]], ["low", "low", None, "high", "high"]
    >>> RandomForest(random_state=0).fit(X, y).predict([[2.0]]).tolist()
    ['low']
    """

    spec = Spec(
        "forest",
        "Random forest",
        "Many decision trees vote. It is often the most accurate, but it has no metric, so it "
        "cannot say which cases are alike.",
        options=(
            Option(
                "n_estimators",
                "Trees",
                "More trees give steadier predictions, but take longer.",
                1,
                2000,
                50,
            ),
            Option(
                "min_samples_leaf",
                "Rows per leaf",
                "The fewest training rows that a leaf of a tree may hold. Larger leaves give "
                "steadier predictions.",
                1,
                1000,
            ),
        ),
        grid={"min_samples_leaf": [3, 10]},
        needs_scaling=False,
    )
    _solver = RandomForestClassifier


class HistogramBoosting(_TreeClassifier, Boosting):
    """scikit-learn's ``HistGradientBoostingClassifier`` on the labelled rows.

    A leaf has 20 rows or more, but only a fifth of a table so small that it could not be split.

    Parameters
    ----------
    n_rounds : int, default=100
        With over 10,000 rows it may stop sooner, on a tenth of them that it holds out.
    learning_rate : float, default=0.1
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [2.0], [8.0], [9.0]], ["low", "low", None, "high", "high"]
    >>> HistogramBoosting().fit(X, y).predict([[2.0]]).tolist()
    ['low']
    """

    spec = Spec(
        "boosting",
        "Histogram boosting",
        "Adds small trees, each of which corrects those before it. It has no metric, so it cannot "
        "say which cases are alike.",
        options=(
            Option(
                "n_rounds",
                "Rounds",
                "Each round adds one tree, or one tree per class.",
                1,
                2000,
                50,
            ),
            Option("learning_rate", "Learning rate", "The weight of each tree.", 0.001, 1.0, 0.05),
        ),
        grid={"learning_rate": [0.03, 0.3]},
        needs_scaling=False,
    )
    _solver = HistGradientBoostingClassifier
