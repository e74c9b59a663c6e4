"""CCoAT, the continuous compatibility classifier (Eq. 1 to 3 of the XCoSiL paper)."""

import warnings
from typing import Any, Self

from simlab.datasets.labels import find_classes, split_labels
from simlab.energy import resolve_device
from simlab.learners.base import EnergyClassifier
from simlab.learners.checks import SimlabWarning, scale_notices


class CCoAT(EnergyClassifier):
    """Predict the class that conflicts least with a case base, under the Euclidean distance.

    A class conflicts with the case base whenever one of its cases lies farther from the new case
    than a case of another class does. Its energy is the mean excess, in squared distance, over all
    such pairs. For another metric, put a learner before it in a Pipeline.

    Parameters
    ----------
    device : {"auto", "cpu", "cuda", "mps", "torch-cpu"}, default="auto"

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
    references_, reference_labels_, reference_rows_ : ndarray
        The case base: the labelled rows, and their positions in X.
    notices_ : list of str
        The warnings that `fit` gave.

    Examples
    --------
    >>> cases = CCoAT().fit([[0.0], [1.0], [4.0]], ["low", "low", "high"])
    >>> cases.predict([[3.0]]).tolist(), cases.energy([[3.0]]).tolist()
    (['high'], [[0.0, 5.5]])
    """

    def __init__(self, *, device: str = "auto") -> None:
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the labelled rows as the case base."""
        resolve_device(self.device)
        X = self._check_rows(X, reset=True)
        labelled, labels = split_labels(y, len(X))
        self.classes_, _ = find_classes(labels)
        self.references_, self.reference_labels_ = X[labelled], labels
        self.reference_rows_ = labelled.nonzero()[0]
        self.notices_ = scale_notices(self.references_, self.references_, self._feature_names())
        for notice in self.notices_:
            warnings.warn(notice, SimlabWarning, stacklevel=2)
        return self
