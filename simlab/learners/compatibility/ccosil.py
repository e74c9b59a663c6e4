"""CCoSiL, compatibility-based similarity learning (Eq. 4 to 6 of the XCoSiL paper)."""

import numpy as np

from simlab.datasets.cases import Cases
from simlab.learners import options
from simlab.learners.compatibility.cosil import CoSiL
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.objectives import ClassEnergy


class CCoSiL(CoSiL):
    """Learn a metric with every training row as a reference case.

    A row is among its own references, as in Eq. 5. An epoch costs O(n² log n), or O(n) for two
    classes under a matrix. The parameters and attributes are those of `XCoSiL`, less
    ``reference``, ``alpha`` and ``per_class``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CCoSiL(epochs=5, random_state=0).fit(X, y).references_.shape
    (150, 4)
    """

    spec = Spec(
        "ccosil",
        "CCoSiL",
        "Works like XCoSiL, but with every training row as a reference case. It is slower on large "
        "tables.",
        options=options.COSIL,
        shown=2,
        grid={"learning_rate": [0.003, 0.03]},
        epochs="epochs",
        objective=ClassEnergy,
        batches_folds=True,
        keeps_every_row=True,
        resumable=True,
        takes_judgements=True,
        takes_class_weights=True,
    )

    def _reference_set(
        self, train: Cases, picked: np.ndarray | None, seed: int
    ) -> tuple[Cases, list[str]]:
        return train._replace(points=train.points.copy()), []

    def _reference_count(self, size: Size) -> int:
        return size.labelled
