"""What a trial does for each kind of outcome: what it fits, and how rows are answered."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simlab.advice.bench import Bench
from simlab.datasets.cases import Cases
from simlab.datasets.class_weights import class_weights
from simlab.datasets.scores import Answers
from simlab.embeddings import Embedding
from simlab.experiments.scored_fold import trivial_target
from simlab.heartbeat import Heartbeat
from simlab.learners.compatibility.rare import with_penalty
from simlab.learners.compatibility.xcosil import XCoSiL
from simlab.learners.regressors.xcosil import XCoSiLRegressor, objective_for
from simlab.objectives import RangeEnergy, class_energies
from simlab.objectives.kernels.kernel import middle_point
from simlab.references import Recipe, automatic_method
from simlab.references.ranges import BANDS
from simlab.training.calibration import fit_scale, probabilities

#: The scores in which a rare class counts as much as a common one, as it then does in the loss.
EVEN_HANDED = ("balanced_accuracy", "roc_auc", "average_precision")


class Answered(NamedTuple):
    """The answers for a bench's sample and for its scored rows, and the loss of the latter."""

    sample: Answers
    scored: Answers
    loss: float


class ClassScorer:
    """XCoSiL. Its ``loss`` is the expected error: the mean probability given to wrong classes."""

    estimator: Any = XCoSiL
    most_refits = 30  # a larger set's cases are weighed with the metric held fixed

    def __init__(self, bench: Bench) -> None:
        self.bench, self._weights = bench, bench.weights
        if self._weights is None and bench.headline.name in EVEN_HANDED:
            self._weights = class_weights("balanced", bench.classes, bench.rows.targets)

    def labels(self, targets: np.ndarray) -> Any:
        """Targets as the learner is given them."""
        return targets

    def aims(self) -> dict[str, Any]:
        """The arguments of ``fit`` that say what to aim at."""
        weights = self.bench.weights
        by_code = None if weights is None else dict(enumerate(weights.tolist()))
        return {"class_weight": by_code, "scoring": self.bench.scoring}

    def set_aside(self, fitted: Any) -> tuple[int, ...]:
        return tuple(fitted.set_aside_)

    def answer(
        self, picks: Cases, embedding: Embedding, set_aside: Sequence[int], heartbeat: Heartbeat
    ) -> Answered:
        """The probabilities are calibrated on the sample, so the metric's scale has no effect."""

        def energies(X: np.ndarray) -> np.ndarray:
            found = class_energies(X, picks, embedding, heartbeat=heartbeat)
            return with_penalty(found, np.isin(range(found.shape[1]), set_aside))

        (X, codes, _), (held_out, truth) = self.bench.sample, self.bench.scored
        fitted = energies(X)
        scored = energies(held_out) if self.bench.validated else fitted
        learned = ~np.isin(codes, set_aside)
        scale = fit_scale(fitted[learned], codes[learned], self.bench.weights)
        sample, validation = (
            Answers(actual, each.argmin(axis=1), probabilities(each, scale))
            for actual, each in ((codes, fitted), (truth, scored))
        )
        return Answered(sample, validation, self.loss(truth, validation.probabilities))

    def loss(self, codes: np.ndarray, chances: Any) -> float:
        """The mean loss of the rows of known classes."""
        known = np.flatnonzero(codes >= 0)
        weights = None if self._weights is None else self._weights[codes[known]]
        return float(1 - np.average(chances[known, codes[known]], weights=weights))

    def trivial(self) -> Answers:
        """The commonest class for every scored row, with the classes' shares as probabilities."""
        truth, codes = self.bench.scored[1], self.bench.rows.targets
        shares = np.tile(np.bincount(codes) / len(codes), (len(truth), 1))
        return Answers(
            truth, np.full(len(truth), trivial_target(self.bench.outcome, codes)), shares
        )

    def neighbours(self, fitted: Any) -> Answers:
        """What a fitted k-NN says of the scored rows."""
        X, truth = self.bench.scored
        chances = fitted.predict_proba(X) if self.bench.headline.needs_probabilities else None
        return Answers(truth, fitted.predict(X), chances)

    def made_up_set(self) -> tuple[str, Cases]:
        """The generated points that a set stands beside, and their method."""
        bench, (X, codes, _) = self.bench, self.bench.sample
        method, _ = automatic_method(len(bench.classes), X.shape[1])
        recipe = Recipe(method, bench.settings.get("alpha", Recipe.alpha))
        return method, Cases.of_points(*recipe.points(X, codes, bench.seed))

    def drawn_set(self, method: str, sizes: np.ndarray, seed: int, heartbeat: Heartbeat) -> Cases:
        """Medoids or random rows, as many of each class as ``sizes`` says."""
        (X, codes, _), rows = self.bench.sample, []
        for size in np.unique(sizes).tolist():
            heartbeat()
            found = Recipe(method, per_class=size).rows(X, codes, seed)
            rows += found[sizes[codes[found]] == size].tolist()
        return self.bench.sample.take(rows)

    def anchors(self, targets: np.ndarray) -> np.ndarray:
        """The targets of which a set must keep a case each: all its classes."""
        return np.unique(targets)


class RangeScorer:
    """XCoSiLRegressor. Its ``loss`` is the relative error: its error over the trivial answer's.

    The error is absolute if the headline score is MAE, and otherwise squared. For grades it is that
    of the expected rank, which moves when the nearest grade does not.
    """

    estimator: Any = XCoSiLRegressor
    most_refits = 8  # each takes about ten times as long as one for classes

    def __init__(self, bench: Bench) -> None:
        self.bench, targets = bench, bench.rows.targets
        self._power = 1 if bench.headline.name == "mae" else 2
        self._trivial = trivial_target(bench.outcome, targets)
        self._unit = np.mean(np.abs(targets - self._trivial) ** self._power)

    @cached_property
    def objective(self) -> RangeEnergy:
        """The candidate outcomes that every fit on this bench weighs, whatever its references."""
        return objective_for(self.bench.sample.targets)

    def labels(self, targets: np.ndarray) -> Any:
        return self.bench.outcome.series(self.bench.outcome.nearest(targets))

    def aims(self) -> dict[str, Any]:
        return {"scoring": self.bench.scoring}

    def set_aside(self, fitted: Any) -> tuple[int, ...]:
        return ()

    def answer(
        self, picks: Cases, embedding: Embedding, set_aside: Sequence[int], heartbeat: Heartbeat
    ) -> Answered:
        (X, targets, _), (held_out, truth) = self.bench.sample, self.bench.scored
        estimates = []
        for rows in (X, held_out):
            heartbeat()
            distances = self.distances(rows, picks.points, embedding)
            chances = self.objective.chances(distances, picks.targets)
            estimates.append(chances @ self.objective.candidates)
        sample, scored = map(self._answers, (targets, truth), estimates)
        return Answered(sample, scored, self.loss(truth, estimates[1]))

    def distances(self, rows: np.ndarray, cases: np.ndarray, embedding: Embedding) -> np.ndarray:
        """The squared distances in the learned space, shape (n, m)."""
        origin = middle_point(cases)
        return cdist(*(embedding.offsets(each, origin) for each in (rows, cases)), "sqeuclidean")

    def loss(self, targets: np.ndarray, estimates: np.ndarray) -> float:
        return float(np.mean(np.abs(targets - estimates) ** self._power) / self._unit)

    def trivial(self) -> Answers:
        """The mean, or the median grade, for every scored row."""
        truth = self.bench.scored[1]
        return Answers(truth, np.full(len(truth), self._trivial))

    def neighbours(self, fitted: Any) -> Answers:
        X, truth = self.bench.scored
        return self._answers(truth, fitted.estimate(X))

    def made_up_set(self) -> tuple[str, Cases]:
        X, targets, _ = self.bench.sample
        points, means = Recipe("kmeans").range_points(X, targets, self.bench.seed)
        return "kmeans", Cases.of_points(points, self._nearest(means))

    def drawn_set(self, method: str, sizes: np.ndarray, seed: int, heartbeat: Heartbeat) -> Cases:
        """As many rows as ``sizes`` add up to, spread evenly over a generated set's outcomes."""
        (X, targets, _), size = self.bench.sample, max(int(sizes.sum()), 2)
        per_band = -(-size // min(len(sizes), BANDS))
        rows = Recipe(method, per_class=per_band).range_rows(X, targets, seed)
        rows = rows[targets[rows].argsort(kind="stable")]
        spread = np.linspace(0, len(rows) - 1, min(size, len(rows))).round().astype(int)
        return self.bench.sample.take(rows[spread])

    def anchors(self, targets: np.ndarray) -> np.ndarray:
        """Its lowest and highest outcomes, beyond which no two can be told apart."""
        return np.unique([targets.min(), targets.max()])

    def _answers(self, targets: np.ndarray, estimates: np.ndarray) -> Answers:
        return Answers(targets, self._nearest(estimates))

    def _nearest(self, estimates: np.ndarray) -> np.ndarray:
        outcome = self.bench.outcome
        return outcome.encode(outcome.nearest(estimates)).astype(float)


Scorer = ClassScorer | RangeScorer


def scorer_for(bench: Bench) -> Scorer:
    return ClassScorer(bench) if bench.kind == "class" else RangeScorer(bench)
