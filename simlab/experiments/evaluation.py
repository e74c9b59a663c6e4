"""A fitted model's test predictions, beside those of the Euclidean baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.analysis.matrices import Consistency, cosine_consistency
from simlab.datasets.labels import class_codes
from simlab.datasets.splits import Split
from simlab.model import Model

METHODS = {
    "learned": "Learned metric",
    "euclidean": "Euclidean, same references",
    "knn": "Euclidean 3-NN, all training rows",
}
MAX_KNN_PAIRS = 2e9  # beyond this many test × training rows, the 3-NN baseline is left out


@dataclass(frozen=True, eq=False)
class Fold:
    """One split, the model fitted on it, and its test rows' true and predicted classes.

    ``predicted`` has an array for each key of `METHODS`.
    """

    split: Split
    model: Model
    actual: np.ndarray
    predicted: dict[str, np.ndarray]


def score_fold(model: Model, X: pd.DataFrame, y: pd.Series, split: Split) -> Fold:
    """Predict a split's test rows with the learned metric and with the baselines."""
    from sklearn.neighbors import KNeighborsClassifier

    learner, classes = model.learner_, model.classes_
    test = model.preprocessor_.transform(X.iloc[split.test])
    codes = {
        method: learner._energy_under(test, L).argmin(axis=1)
        for method, L in (("learned", model.matrix()), ("euclidean", np.eye(test.shape[1])))
    }
    train = split.train[y.iloc[split.train].notna()]
    if len(train) * len(test) <= MAX_KNN_PAIRS:
        knn = KNeighborsClassifier(min(3, len(train)))
        knn.fit(model.preprocessor_.transform(X.iloc[train]), class_codes(y.iloc[train], classes))
        codes["knn"] = knn.predict(test)
    actual = np.array(y.iloc[split.test].tolist(), dtype=classes.dtype)
    return Fold(split, model, actual, {method: classes[c] for method, c in codes.items()})


def wilson_interval(right: int, total: int, z: float = 1.959964) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion."""
    centre = (right + z**2 / 2) / (total + z**2)
    reach = z * np.sqrt(right * (total - right) / total + z**2 / 4) / (total + z**2)
    return max(float(centre - reach), 0.0), min(float(centre + reach), 1.0)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of one split or of a cross-validation.

    Attributes
    ----------
    folds : list of Fold
    optimistic : bool
        Whether reference cases were chosen with the other folds' test rows in view.
    """

    folds: list[Fold]
    optimistic: bool = False

    def __repr__(self) -> str:
        caveat = (
            "\nOptimistic: the references were chosen with other folds in view." * self.optimistic
        )
        return self.summary().round(3).to_string() + caveat

    @property
    def models(self) -> list[Model]:
        return [fold.model for fold in self.folds]

    @property
    def accuracy(self) -> float:
        """The learned metric's accuracy over all test rows."""
        return float(np.concatenate(self._hits("learned")).mean())

    def fold_accuracies(self, method: str = "learned") -> np.ndarray:
        """Each fold's test accuracy, for ``"learned"``, ``"euclidean"`` or ``"knn"``."""
        return np.array([hits.mean() for hits in self._hits(method)])

    def summary(self) -> pd.DataFrame:
        """Each method's accuracy over all test rows, with its 95% Wilson interval."""
        rows = {}
        for method, title in METHODS.items():
            if all(method in fold.predicted for fold in self.folds):
                hits = np.concatenate(self._hits(method))
                rows[title] = (
                    hits.mean(),
                    *wilson_interval(hits.sum(), len(hits)),
                    hits.sum(),
                    len(hits),
                )
        return pd.DataFrame.from_dict(
            rows, "index", columns=["accuracy", "low", "high", "right", "rows"]
        )

    def confusion(self) -> pd.DataFrame:
        """Counts of test rows, by true class (rows) and predicted class (columns)."""
        classes: Any = self.folds[0].model.classes_
        counts = np.zeros((len(classes), len(classes)), dtype=int)
        for fold in self.folds:
            cells = (
                class_codes(fold.actual, classes),
                class_codes(fold.predicted["learned"], classes),
            )
            np.add.at(counts, cells, 1)
        return pd.DataFrame(
            counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted")
        )

    def consistency(self) -> Consistency:
        """Cosines between the folds' matrices, over the encoded features that every fold has."""
        names = [model.preprocessor_.names for model in self.models]
        shared = sorted(set(names[0]).intersection(*names))
        return cosine_consistency(
            [
                pd.DataFrame(model.matrix(), own, own).loc[shared, shared].to_numpy()
                for model, own in zip(self.models, names, strict=True)
            ]
        )

    def _hits(self, method: str) -> list[np.ndarray]:
        return [fold.predicted[method] == fold.actual for fold in self.folds]
