"""CoAT, the compatibility classifier that counts violated triples."""

from typing import Any

import numpy as np

from simlab.embeddings import Identity
from simlab.learners.base import Learner
from simlab.learners.case_based import CaseKeeper
from simlab.learners.classifiers import EnergyClassifier
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.objectives.kernels.counts import added_incompatibility, incompatibility


class CoAT(EnergyClassifier, CaseKeeper):
    """Predict the class that adds the fewest violated triples to a case base.

    A triple of cases (a, b, c) is violated when c has a's class, b has another, and b is no farther
    from a than c is. Distances are Euclidean: for another metric, put a learner before it in a
    Pipeline. Each call sorts the case base anew, so ask about many rows at once.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
    references_, reference_labels_, reference_rows_ : ndarray
        The case base: the labelled rows, and their positions in X.
    incompatibility_ : int
        Γ, the number of violated triples in the case base. It is counted when asked for.
    notices_ : list of str
        The warnings that `fit` gave.

    Examples
    --------
    >>> cases = CoAT().fit([[0.0], [1.0], [4.0]], ["low", "low", "high"])
    >>> cases.incompatibility_, cases.predict([[3.5]]).tolist(), cases.energy([[3.5]]).tolist()
    (0, ['high'], [[0, 2]])
    """

    spec = Spec(
        "coat",
        "CoAT",
        "Learns no metric. Predicts the class that least often breaks the rule that cases which "
        "are alike have the same class.",
        embedding=Identity,
        keeps_every_row=True,
    )

    @property
    def incompatibility_(self) -> int:
        return incompatibility(*self._encoded_cases()[:2])

    def energy(self, X: Any) -> np.ndarray:
        """By how much Γ would grow if each row had each of ``classes_``: integers, shape (n, K)."""
        X = self._new_rows(X)
        return added_incompatibility(*self._encoded_cases()[:2], X)

    def own_baselines(self, X: np.ndarray, y: Any) -> dict[str, Learner]:
        return {}

    def predict_seconds(self, size: Size, queries: int) -> float:
        return super().predict_seconds(size, 3 * (size.labelled + queries))
