"""CCoAT for a numeric outcome (Eq. 1 to 3 of the XCoSiL paper, with σ_R = −|r − r′|)."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import Tags

from simlab.arguments import Interval, StrOptions
from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import Numbers
from simlab.embeddings import Identity
from simlab.heartbeat import Heartbeat
from simlab.learners.case_based import CaseKeeper
from simlab.learners.problem import Problem, Step
from simlab.learners.regressors.energy import EnergyRegressor
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.objectives import RangeEnergy
from simlab.objectives.range_energy import candidate_shares, range_energies

MOST_CANDIDATES = 64
FOLDS, ENOUGH_ROWS, MOST_CASES = 5, 200, 2000  # behind the automatic temperature
TEMPERATURES = np.r_[0, np.logspace(-3, 2, 21)]  # as shares of a typical difference in energy
SPREAD_CASES = 10
A_SCAN = 3e-9  # seconds for a row, a case and a candidate


class CCoATRegressor(EnergyRegressor, CaseKeeper):
    """Estimate an outcome from how it conflicts with a case base, under the Euclidean distance.

    The paper takes the outcome of lowest energy. On noisy data that is usually one of the extremes,
    so the estimate here is the mean of the cases' outcomes, each weighed by exp(−E / temperature).
    For another metric, put a learner before it in a Pipeline.

    Parameters
    ----------
    temperature : float or "auto", default="auto"
        0 is the paper's rule. ``"auto"`` is the one of least squared error on cases that are held
        out in turn, or 0 if there are fewer than five cases.

    Attributes
    ----------
    references_, reference_labels_, reference_rows_ : ndarray
        The case base: the rows that have an outcome, and their positions in X.
    candidates_ : ndarray
        The outcomes that it weighs: those of the cases, or 64 of them evenly spaced by rank.
    temperature_ : float

    Examples
    --------
    >>> cases = CCoATRegressor().fit([[0.0], [1.0], [4.0]], [10.0, 20.0, 40.0])
    >>> cases.predict([[3.0]]).tolist(), cases.energy([[3.0]], [10, 20, 30]).round(2).tolist()
    ([40.0], [[5.33, 3.67, 0.0]])
    """

    spec = Spec(
        "ccoat-regressor",
        "CCoAT",
        "Learns no metric. Favours the outcomes for which training rows of a similar outcome are "
        "closer to the case than the others are.",
        outcome=Numbers,
        embedding=Identity,
        objective=RangeEnergy,
        keeps_every_row=True,
    )

    saved_attributes: ClassVar[dict[str, str]] = EnergyRegressor.saved_attributes | {
        "temperature_": ""
    }
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "temperature": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left")]
    }

    def __init__(self, *, temperature: float | str = "auto") -> None:
        self.temperature = temperature

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        targets = np.sort(problem.labelled.targets).astype(float)
        self.candidates_ = np.unique(targets)
        if len(self.candidates_) > MOST_CANDIDATES:
            places = np.linspace(0, len(targets) - 1, MOST_CANDIDATES).round().astype(int)
            self.candidates_ = np.unique(targets[places])
        self.candidate_shares_ = candidate_shares(self.candidates_, targets)
        if self.temperature == "auto":
            self.temperature_ = self._best_temperature(problem.labelled, problem.heartbeat)
        else:
            self.temperature_ = float(self.temperature)
        return super().learn(problem)

    def predict_seconds(self, size: Size, queries: int) -> float:
        scans = queries * size.labelled * MOST_CANDIDATES * A_SCAN
        return super().predict_seconds(size, queries) + scans

    def estimate_with_spread(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """`estimate`, and the standard deviation of the ten nearest cases' outcomes.

        That of the candidates would follow the temperature, which differs much from fit to fit.
        """
        rows = self._new_rows(X)
        positions = self.cases_.nearest(rows, SPREAD_CASES).positions
        return self._estimates(rows), self._case_targets()[positions].std(axis=1)

    def _chances(self, X: np.ndarray) -> np.ndarray:
        return self._weigh(self._energies(X, self.candidates_), self.temperature_)

    def _weigh(self, energies: np.ndarray, temperature: float) -> np.ndarray:
        if temperature == 0:
            return np.eye(len(self.candidates_))[energies.argmin(axis=1)]
        return self._objective.weigh((energies - energies.min(axis=1, keepdims=True)) / temperature)

    def _best_temperature(self, cases: Cases, heartbeat: Heartbeat) -> float:
        if cases.size < FOLDS:
            return 0.0
        sample = cases.take(np.random.default_rng(0).permutation(cases.size)[:MOST_CASES])
        X, targets = sample.points, sample.targets.astype(float)
        held_out = np.arange(min(sample.size, ENOUGH_ROWS))
        blocks = []
        for rows in np.array_split(held_out, FOLDS):
            heartbeat()
            distances = cdist(X[rows], np.delete(X, rows, axis=0), "sqeuclidean")
            blocks.append(range_energies(distances, np.delete(targets, rows), self.candidates_))
        energies = np.vstack(blocks)
        temperatures = TEMPERATURES * (np.ptp(energies, axis=1).mean() or 1.0)
        estimates = [self._weigh(energies, t) @ self.candidates_ for t in temperatures]
        return float(temperatures[np.square(estimates - targets[held_out]).sum(axis=1).argmin()])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # where most features are noise
        return tags
