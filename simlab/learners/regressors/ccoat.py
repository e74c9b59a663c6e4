"""CCoAT for a numeric outcome (Eq. 1 to 3 of the XCoSiL paper, with σ_R = −|r − r′|)."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import Tags

from simlab.datasets.outcomes import Numbers
from simlab.embeddings import Identity
from simlab.learners.case_based import CaseKeeper
from simlab.learners.problem import Problem, Step
from simlab.learners.regressors.energy import EnergyRegressor
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.objectives import RangeEnergy

MOST_CANDIDATES = 64
A_SCAN = 3e-9  # seconds for a row, a case and a candidate


class CCoATRegressor(EnergyRegressor, CaseKeeper):
    """Predict the outcome that conflicts least with a case base, under the Euclidean distance.

    For another metric, put a learner before it in a Pipeline. The energy counts every case, near or
    far, so without a learned metric it is far less accurate than the nearest neighbours are.

    Attributes
    ----------
    references_, reference_labels_, reference_rows_ : ndarray
        The case base: the rows that have an outcome, and their positions in X.
    candidates_ : ndarray
        The outcomes that it chooses among: those of the cases, or 64 of them evenly spaced by rank.

    Examples
    --------
    >>> cases = CCoATRegressor().fit([[0.0], [1.0], [4.0]], [10.0, 20.0, 40.0])
    >>> cases.predict([[3.0]]).tolist(), cases.energy([[3.0]], [10, 20, 30]).round(2).tolist()
    ([40.0], [[5.33, 3.67, 0.0]])
    """

    spec = Spec(
        "ccoat-regressor",
        "CCoAT",
        "Learns no metric. Predicts the outcome for which training rows of a similar outcome are "
        "closer to the case than the others are.",
        outcome=Numbers,
        embedding=Identity,
        objective=RangeEnergy,
        keeps_every_row=True,
    )

    def __init__(self) -> None:
        """It has no settings."""

    def learn(self, problem: Problem) -> Iterator[Step | None]:
        targets = np.sort(problem.labelled.targets).astype(float)
        self.candidates_ = np.unique(targets)
        if len(self.candidates_) > MOST_CANDIDATES:
            places = np.linspace(0, len(targets) - 1, MOST_CANDIDATES).round().astype(int)
            self.candidates_ = np.unique(targets[places])
        return super().learn(problem)

    def own_baselines(self, X: np.ndarray, y: object) -> dict:
        return {}

    def predict_seconds(self, size: Size, queries: int) -> float:
        scans = queries * size.labelled * MOST_CANDIDATES * A_SCAN
        return super().predict_seconds(size, queries) + scans

    def _estimates(self, X: np.ndarray) -> np.ndarray:
        return self.candidates_[self._energies(X, self.candidates_).argmin(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # where most features are noise
        return tags
