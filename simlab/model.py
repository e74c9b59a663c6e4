"""Preprocessing and a learner as one object, in the user's own units."""

import copy
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from simlab import archive
from simlab.datasets.preprocessing import Preprocessor, as_frame
from simlab.learners.base import LabelledScoreMixin
from simlab.learners.checks import SimlabWarning
from simlab.learners.saving import learner_from_tree, learner_to_tree
from simlab.learners.xcosil import XCoSiL

FORMAT_VERSION = 1


class Model(LabelledScoreMixin, BaseEstimator):
    """A learner with its preprocessing. Rows and reference cases go in as the user has them.

    Gaps are filled, text is encoded and numbers are scaled, all as learned from the rows given to
    `fit`. Later rows are matched by column name, and extra columns are ignored.

    Parameters
    ----------
    learner : estimator, default=XCoSiL()
        Reference points given to it are in the user's units too.
    scaling : {"standard", "minmax", "robust", "none"}, default="standard"

    Attributes
    ----------
    learner_ : estimator
        The fitted copy of the learner, which works on scaled rows.
    preprocessor_ : Preprocessor
    reference_names_ : list of str
        The index label of each reference that is a row, and "point 1", … for the others.

    Examples
    --------
    >>> from simlab import load_dataset
    >>> wine = load_dataset("wine")
    >>> model = Model(XCoSiL(random_state=0)).fit(wine.features, wine.labels)
    >>> model.predict(wine.features.iloc[[0, -1]]).tolist()
    ['cultivar_1', 'cultivar_3']
    """

    learner_: Any

    def __init__(self, learner: Any = None, *, scaling: str = "standard") -> None:
        self.learner = learner
        self.scaling = scaling

    def fit(self, X: Any, y: Any, reference_mask: Any = None, **held_out: Any) -> Self:
        """Fit the preprocessing, then the learner.

        ``reference_mask`` and ``X_val``, ``y_val``, ``X_test`` and ``y_test`` go to the learner's
        ``fit``. If the learner has ``warm_start``, a fitted model carries on where it stopped.
        """
        frame, arguments = self._prepare(X, reference_mask, held_out)
        try:
            self.learner_.fit(self._scaled(frame), y, **arguments)
        finally:
            self._name_references(frame)
        return self

    def iter_fit(
        self,
        X: Any,
        y: Any,
        reference_mask: Any = None,
        *,
        heartbeat: Callable[[], None] | None = None,
        **held_out: Any,
    ) -> Iterator[int]:
        """`fit`, epoch by epoch, as the learner's ``iter_fit``."""
        frame, arguments = self._prepare(X, reference_mask, held_out)
        epochs = self.learner_.iter_fit(self._scaled(frame), y, heartbeat=heartbeat, **arguments)
        done = next(epochs)
        self._name_references(frame)
        yield done
        yield from epochs

    def snapshot(self) -> Self:
        """A cheap copy that further training leaves as it is."""
        twin = copy.copy(self)
        twin.learner_ = copy.copy(self.learner_)  # an epoch replaces attributes, and mutates none
        return twin

    @property
    def classes_(self) -> np.ndarray:
        return self.learner_.classes_

    @property
    def history_(self) -> Any:
        return self.learner_.history_

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        rows = self._new_rows(X)
        return self.learner_.predict(rows)

    def energy(self, X: Any) -> np.ndarray:
        """Each row's energy for each of ``classes_``, shape (n, K). Lower fits better."""
        rows = self._new_rows(X)
        return self.learner_.energy(rows)

    def decision_function(self, X: Any) -> np.ndarray:
        """The learner's scores, where higher means more likely, as scikit-learn's metrics take."""
        rows = self._new_rows(X)
        return self.learner_.decision_function(rows)

    def transform(self, X: Any) -> np.ndarray:
        """Rows in the learned space, where the metric is the Euclidean distance."""
        return self._new_rows(X).to_numpy() @ self.matrix()

    def matrix(self) -> np.ndarray:
        """L, which acts on scaled rows."""
        check_is_fitted(self)
        return self.learner_._matrix()

    def get_mahalanobis_matrix(self, *, scaled: bool = False) -> pd.DataFrame:
        """M, with feature names: for differences in the user's units, or for ``scaled`` ones."""
        L = self.matrix()
        L = L if scaled else L / self.preprocessor_.scale[:, None]
        names = self.preprocessor_.names
        return pd.DataFrame(L @ L.T, index=names, columns=names)

    def reference_cases(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The reference set in the user's units, as the ``(X_ref, y_ref)`` that XCoSiL takes."""
        check_is_fitted(self)
        cases = self.preprocessor_.unscale(self.learner_.references_)
        return cases.set_axis(self.reference_names_), self.learner_.reference_labels_

    def nearest_references(self, X: Any, k: int = 3) -> tuple[np.ndarray, np.ndarray]:
        """Each row's learned distances to its k nearest references, and their positions."""
        if k < 1:
            raise ValueError(f"k must be 1 or more; got {k!r}.")
        rows = self.transform(X)
        references = self.learner_.references_ @ self.matrix()
        distances, positions = [], []
        for block in np.array_split(rows, 1 + len(rows) * len(references) // 2**22):
            between = cdist(block, references)
            positions.append(between.argsort(axis=1, kind="stable")[:, :k].copy())
            distances.append(np.take_along_axis(between, positions[-1], axis=1))
        return np.vstack(distances), np.vstack(positions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, with no pickle in it. docs/files.md gives the format."""
        archive.write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        tree = {"format": "simlab model", "version": FORMAT_VERSION, **model_to_tree(self)}
        return archive.to_zip(archive.pack(tree))

    @staticmethod
    def load(source: archive.Source) -> "Model":
        """Open a saved model from a path, bytes or a binary file."""
        with archive.opening("model"):
            members = archive.from_zip(source)
            archive.check_format(members, "model", FORMAT_VERSION)
            return model_from_tree(archive.unpack(members))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reference_names_")  # set last, once the learner is fitted

    def _prepare(
        self, X: Any, reference_mask: Any, held_out: dict[str, Any]
    ) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Set ``preprocessor_`` and ``learner_``; return the rows and the arguments of ``fit``."""
        learner = resolve_learner(self.learner)
        frame = as_frame(X)
        if getattr(learner, "warm_start", False) and self.__sklearn_is_fitted__():
            self.learner_.set_params(**learner.get_params())
            self.learner_.set_callbacks(*getattr(learner, "_skl_callbacks", ()))
        else:
            self.__dict__.pop("reference_names_", None)
            self.preprocessor_ = Preprocessor.fit(frame, self.scaling)
            self.learner_ = clone(learner)
        reference = getattr(learner, "reference", None)
        if isinstance(reference, tuple | list) and len(reference) == 2:
            self.learner_.reference = self.preprocessor_.transform(reference[0]), reference[1]
        arguments = {
            key: self._scaled(value) if key.startswith("X_") and value is not None else value
            for key, value in held_out.items()
        }
        if reference_mask is not None:
            arguments["reference_mask"] = reference_mask
        return frame, arguments

    def _name_references(self, frame: pd.DataFrame) -> None:
        if self.learner_.__sklearn_is_fitted__():
            rows = self.learner_.reference_rows_
            self.reference_names_ = [
                str(frame.index[row]) if row >= 0 else f"point {number}"
                for row, number in zip(rows, np.cumsum(rows < 0), strict=True)
            ]

    def _scaled(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(
            self.preprocessor_.transform(X), columns=self.preprocessor_.names, copy=False
        )

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        for notice in self.preprocessor_.unseen(X):
            warnings.warn(notice, SimlabWarning, stacklevel=3)
        return self._scaled(X)


def resolve_learner(learner: Any) -> Any:
    """The learner that a Model's argument stands for."""
    if learner is None:
        return XCoSiL()
    if not hasattr(learner, "energy") or isinstance(learner, type):
        raise ValueError(
            f"Model needs one of simlab's learners, such as XCoSiL(); got {learner!r}."
        )
    return learner


def model_to_tree(model: Model) -> dict[str, Any]:
    """A fitted model as data for `simlab.archive.pack`."""
    check_is_fitted(model)
    learner = learner_to_tree(model.learner_)
    if not isinstance(reference := getattr(model.learner, "reference", ""), str):
        points, labels = model.preprocessor_.encode(reference[0]), np.array(list(reference[1]))
        learner["params"]["reference"] = points, labels
    preprocessor = asdict(model.preprocessor_)
    for key in ("fills", "categories"):  # as pairs, so that no column's name is a JSON key
        preprocessor[key] = list(preprocessor[key].items())
    return {
        "scaling": model.scaling,
        "preprocessor": preprocessor,
        "learner": learner,
        "reference_names": model.reference_names_,
    }


def model_from_tree(tree: dict[str, Any]) -> Model:
    """The reverse of `model_to_tree`."""
    saved = tree["preprocessor"]
    preprocessor = Preprocessor(
        dict(saved["fills"]), dict(saved["categories"]), saved["offset"], saved["scale"]
    )
    learner = learner_from_tree(tree["learner"])
    if preprocessor.names != list(learner.feature_names_in_):
        raise ValueError("the preprocessing and the learner have different columns")
    model = Model(clone(learner), scaling=tree["scaling"])
    if isinstance(reference := getattr(learner, "reference", None), tuple):
        points = pd.DataFrame(reference[0], columns=preprocessor.names)
        model.learner.reference = points, reference[1]
        learner.reference = preprocessor.transform(points), reference[1]
    model.preprocessor_, model.learner_ = preprocessor, learner
    model.reference_names_ = tree["reference_names"]
    return model
