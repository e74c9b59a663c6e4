"""The `Model` estimator."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from simlab import archive
from simlab.arguments import check_count
from simlab.datasets.cases import Cases
from simlab.datasets.frames import as_frame
from simlab.datasets.guidance import SETTINGS
from simlab.datasets.outcomes import Outcome
from simlab.datasets.preprocessing import Preprocessor, is_encoded
from simlab.embeddings import Embedding
from simlab.heartbeat import Heartbeat, carry_on
from simlab.learners.base import Learner
from simlab.learners.checks import SimlabWarning, check_magnitude
from simlab.learners.classifiers import LabelledScoreMixin
from simlab.learners.registry import UnknownLearner
from simlab.learners.spec import Spec
from simlab.model import aims, calibrating, saving
from simlab.model.calibration_mixin import CalibrationMixin, regressing
from simlab.model.costs import Stakes
from simlab.model.judging_mixin import JudgingMixin
from simlab.model.kept_rows import KeptRows
from simlab.model.portable import PortableMixin
from simlab.model.predictor import (
    Predictor,
    resolve_classifier,
    resolve_learner,
    seeds_of,
    with_fixed_seeds,
)
from simlab.model.search import SearchMixin
from simlab.training.history import History
from simlab.training.lockstep import Lockstep


def _predicts_with(method: str) -> Any:
    def check(model: "Model") -> bool:
        learner = model._described_learner
        return method in (resolve_classifier(learner, model.classifier) or learner).spec.methods

    return available_if(check)


_with_metric = available_if(lambda model: model.spec.has_metric)
_with_matrix = available_if(lambda model: model.spec.has_matrix)


class Model(
    SearchMixin,
    PortableMixin,
    CalibrationMixin,
    JudgingMixin,
    LabelledScoreMixin,
    TransformerMixin,
    BaseEstimator,
):
    """A learner with its preprocessing. Rows and reference cases go in as the user has them.

    Gaps are filled, text is encoded and numbers are scaled, all as learned from the rows given to
    `fit`. Later rows are matched by column name, and extra columns are ignored. A model has only
    the methods that its learner gives a meaning to: JSL's has no `transform`, for one. A new value
    that is unknown, or far outside the training range, gets a `SimlabWarning`.

    Parameters
    ----------
    learner : estimator, default=XCoSiL()
        One of simlab's learners, or any scikit-learn classifier, regressor or transformer.
        Reference points or landmarks given to it are in the user's units too.
    classifier : classifier or regressor, optional
        Predicts from the labelled training rows, under the learned metric. By default the learner
        itself predicts or, if it cannot, ``KNN(3)``, and for a number ``KNNRegressor()``.
    scaling : {"standard", "minmax", "robust", "none"}, default="standard"
    class_weight : "balanced" or a mapping from class to weight, optional
        They weigh the decision, and a learner that can also trains with them.
    costs : DataFrame or mapping, optional
        What each mistake costs, as ``{true: {predicted: cost}}``; by default 1. The class of lowest
        expected cost is predicted, by probabilities that are calibrated on held-out rows.
    threshold : float or "auto", optional
        For two classes: the probability from which the rarer is predicted. "auto" chooses it on
        held-out rows, for the ``costs``, for ``scoring="accuracy"``, or else for balanced accuracy.
    scoring : str, optional
        The score that early stopping, AutoMetric and the threshold follow.
    column_weights, fixed_weights : mapping from column to weight, optional
        How much some columns matter, where 1 is ordinary and 0 not at all. The first are priors,
        which the evidence can overrule, and the second are held.
    judgement_weight : float, default=1
        How much the judgements that are given to `fit` count beside the outcome.
    random_state : int, RandomState or None, default=None
        Seeds the learner and the classifier, where they have no seed of their own.

    Attributes
    ----------
    learner_ : estimator
        The fitted copy of the learner, which works on scaled rows.
    preprocessor_ : Preprocessor
    predictor_ : Predictor
        The fitted learner with any classifier after it.
    outcome_ : Outcome
    decision_ : Decision or None
        The rule that picks a class, if it is not the classifier's own. Its ``sentence`` says what
        was chosen, and on which rows.
    intervals_ : Intervals or None
        What a regressor's intervals rest on, with a ``sentence`` too.
    held_out_score_ : HeldOutScore or None
        For a model that was fitted again on all rows: the score of the run that it came from.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        It is set only if the columns had names.
    reference_names_ : list of str
        The index label of each reference that is a row, and "point 1", … for the others.
    kept_rows_ : KeptRows or None
        If some references are not rows: the labelled training rows, or a sample of at most about
        5,000, so that explanations can name real cases. They have no part in a prediction.

    Examples
    --------
    >>> from simlab import XCoSiL, load_dataset
    >>> wine = load_dataset("wine")
    >>> model = Model(XCoSiL(random_state=0)).fit(wine.features, wine.labels)
    >>> model.predict(wine.features.iloc[[0, -1]]).tolist()
    ['cultivar_1', 'cultivar_3']
    """

    kept_rows_: KeptRows | None

    def __init__(
        self,
        learner: Any = None,
        classifier: Any = None,
        *,
        scaling: str = "standard",
        class_weight: Any = None,
        costs: Any = None,
        threshold: float | str | None = None,
        scoring: str | None = None,
        column_weights: Any = None,
        fixed_weights: Any = None,
        judgement_weight: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.learner = learner
        self.classifier = classifier
        self.scaling = scaling
        self.class_weight = class_weight
        self.costs = costs
        self.threshold = threshold
        self.scoring = scoring
        self.column_weights = column_weights
        self.fixed_weights = fixed_weights
        self.judgement_weight = judgement_weight
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        reference_mask: Any = None,
        *,
        calibrate: bool = True,
        **held_out: Any,
    ) -> Self:
        """Fit the preprocessing, then the learner.

        ``reference_mask``, ``groups``, ``X_val``, ``y_val``, ``X_test``, ``y_test`` and the
        judgements ``triplets``, ``similar`` and ``dissimilar`` go to the learner's ``fit``. If that
        has ``warm_start``, a fitted model carries on where it stopped. `TripletMetric` needs no y.

        The validation rows set the decision rule, the intervals and the flag; test rows never do.
        Without any, copies of the learner are fitted with training rows held out: for intervals
        when they are first used or saved, and for a rule at once, as also if some class has few
        validation rows. ``calibrate=False`` forbids that.
        """
        learner, frame, arguments, stakes = self._prepare(X, y, reference_mask, held_out)
        for notice in self.preprocessor_.notices + aims.label_notices(learner, y):
            warnings.warn(notice, SimlabWarning, stacklevel=2)
        try:
            learner.fit(**arguments)
        finally:  # a fit that is interrupted is usable as it stands
            if learner.__sklearn_is_fitted__():
                self._keep(learner, frame, arguments, stakes, may_refit=calibrate)
        if calibrate:
            self._set(calibrating.with_evidence(self._calibration, arguments, carry_on))
        for notice in self.predictor_.notices:
            warnings.warn(notice, SimlabWarning, stacklevel=2)
        return self

    def iter_fit(
        self,
        X: Any,
        y: Any = None,
        reference_mask: Any = None,
        *,
        heartbeat: Heartbeat | None = None,
        lockstep: Lockstep | None = None,
        resume: bool = False,
        preprocessor: Preprocessor | None = None,
        calibrate: bool = True,
        **held_out: Any,
    ) -> Iterator[int]:
        """`fit`, epoch by epoch, as the learner's ``iter_fit``. Its warnings are `notices_`.

        Several fits on the same training rows can share a fitted ``preprocessor``. If a decision
        rule needs further fits, they follow the last epoch, which is then yielded again. None are
        made for intervals: give validation rows, or use `calibrated`.
        """
        learner, frame, arguments, stakes = self._prepare(
            X, y, reference_mask, held_out, resume, preprocessor
        )
        epochs = learner.iter_fit(
            **arguments, heartbeat=heartbeat, lockstep=lockstep, resume=resume
        )
        done = next(epochs)
        self._keep(learner, frame, arguments, stakes)
        yield done
        for done in epochs:
            if learner.spec.chooses and done == 0:  # it may have other cases now
                self._keep(learner, frame, arguments, stakes)
            # The copies forget any classifier that was fitted, and all that was measured.
            self._set(replace(self._calibration, predictor=replace(self.predictor_)))
            yield done
        if calibrate and calibrating.lacks_evidence(self.predictor_):
            self._set(
                calibrating.with_evidence(self._calibration, arguments, heartbeat or carry_on)
            )
            yield done

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``learner__epochs`` and the like reach a default part too."""
        nested = {name.partition("__")[0] for name in params if "__" in name}
        learner = params.get("learner", self.learner)
        if "learner" in nested and learner is None:
            learner = params["learner"] = resolve_learner(None)
        if "classifier" in nested and params.get("classifier", self.classifier) is None:
            params["classifier"] = resolve_classifier(resolve_learner(learner), None)
            if params["classifier"] is None:
                raise ValueError("The model has no classifier to set. Give it one, such as KNN().")
        return super().set_params(**params)

    def snapshot(self, history_bytes: int | None = None) -> Self:
        """A cheap copy that further training leaves as it is. Its history can be thinned."""
        return self._with_learner(self.predictor_.learner.snapshot(history_bytes))

    def with_embedding(self, embedding: Embedding) -> Self:
        """A fitted copy that measures the distances between scaled rows in another way."""
        twin = self._with_learner(self.predictor_.learner.with_embedding(embedding))
        return twin._with(replace(twin._calibration, given_limits=None))

    def without_kept_rows(self) -> Self:
        """A copy to share, which holds no rows but its references. The flag needs the others."""
        check_is_fitted(self)
        twin = self._with(calibrating.without_rows(self._calibration))
        twin.kept_rows_ = None
        return twin

    @property
    def spec(self) -> Spec:
        """What the learner declares about itself."""
        return self._described_learner.spec

    @property
    def _described_learner(self) -> Learner:
        """The learner as given or, if only its fit can say what it is, as fitted."""
        given = aims.given_learner(self.learner, self.classifier)
        if self.__sklearn_is_fitted__():
            fitted = self.predictor_.learner
            if given.spec.chooses or (fitted.spec.regresses and not given.spec.predicts):
                return fitted
        return given

    @property
    def validation_share(self) -> float:
        """The share of a fold's training rows that it wants as validation rows, or 0."""
        return self._described_learner.validation_share

    @property
    def outcome_(self) -> Outcome:
        return self.predictor_.learner.outcome_

    @property
    def learner_(self) -> Any:
        return self.predictor_.learner.unwrapped

    @property
    def embedding_(self) -> Any:
        """Where scaled rows lie; None if the learner measures no distances."""
        return self.predictor_.learner.embedding_

    @property
    def classes_(self) -> np.ndarray:
        return self.predictor_.learner.classes_

    @property
    def history_(self) -> History:
        return self.predictor_.learner.history_

    @property
    def notices_(self) -> list[str]:
        """What `fit` warns of: in the columns, in the learning, and then in the decision rule."""
        predictor = self.predictor_
        return self.preprocessor_.notices + predictor.learner.notices_ + predictor.notices

    @property
    def n_features_in_(self) -> int:
        return len(self.preprocessor_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.preprocessor_.has_names:
            raise AttributeError("This Model was fitted on columns that had no names.")
        return np.array(self.preprocessor_.columns, dtype=object)

    @property
    def case_base(self) -> Cases:
        """The scaled cases that predictions are made against."""
        if (cases := self.predictor_.case_base) is None:
            raise AttributeError(f"{self.spec.title} does not compare a row with stored cases.")
        return cases

    def predict(self, X: Any) -> np.ndarray:
        """The class, grade or number of each row."""
        return self._ask("predict", X)

    @regressing
    def estimate(self, X: Any) -> np.ndarray:
        """Each row's number or, for grades, its expected rank from 0."""
        return self._ask("estimate", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Over the labelled rows: the accuracy or, for a regressor, R². Grades count as ranks."""
        if not self.spec.regresses:
            return super().score(X, y, sample_weight)
        estimates = self.estimate(X)
        return aims.explained_variance(self.outcome_, estimates, y, sample_weight)

    @_predicts_with("energy")
    def energy(self, X: Any, outcomes: Any = None) -> np.ndarray:
        """Each row's energy for each of ``classes_``, shape (n, K). Lower fits better.

        A regressor gives it for each of some ``outcomes``, by default its ``candidates_``.
        """
        if outcomes is None:
            return self._ask("energy", X)
        if not self.spec.regresses:
            raise ValueError("Only a regressor takes outcomes. A classifier scores every class.")
        return self._ask("energy", X, outcomes)

    @_predicts_with("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """The learner's scores, where higher means more likely, as scikit-learn's metrics take."""
        return self._ask("decision_function", X)

    @_predicts_with("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability for each of ``classes_``, shape (n, K)."""
        return self._ask("predict_proba", X)

    def transform(self, X: Any) -> np.ndarray:
        """Rows in the learned space, where the metric is the Euclidean distance."""
        rows = self._new_rows(X, stacklevel=4)
        return self.embedding_(rows)

    def fit_transform(self, X: Any, y: Any = None, **arguments: Any) -> np.ndarray:
        """`fit`, and then `transform` of the same rows."""
        return self.fit(X, y, **arguments).embedding_(self.preprocessor_.transform(X))

    @_with_metric
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns, such as "xcosil0"."""
        check_is_fitted(self)
        if input_features is not None:
            self.preprocessor_.check_names(input_features)
        names = self.preprocessor_.names
        if self.spec.learns_metric:
            axes = self.embedding_(np.zeros((1, len(names)))).shape[1]
            names = [f"{self.spec.name}{axis}" for axis in range(axes)]
        return np.array(names, dtype=object)

    @_with_matrix
    def matrix(self) -> np.ndarray:
        """L, which acts on scaled rows."""
        check_is_fitted(self)
        return self.embedding_.matrix

    @_with_matrix
    def get_mahalanobis_matrix(self, *, scaled: bool = False) -> pd.DataFrame:
        """M, with feature names: for differences in the user's units, or for ``scaled`` ones."""
        check_is_fitted(self)
        M, features = self.embedding_.mahalanobis, self.preprocessor_
        if not scaled:
            M = M / np.outer(features.scale, features.scale)
        return pd.DataFrame(M, index=features.names, columns=features.names)

    @_with_metric
    def reference_cases(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The case base in the user's units, as the ``(X_ref, y_ref)`` that XCoSiL takes."""
        check_is_fitted(self)
        self.predictor_.check_outcome()
        cases = self.preprocessor_.unscale(self.case_base.points)
        return cases.set_axis(self.reference_names_), self.case_base.targets

    @_with_metric
    def nearest_references(self, X: Any, k: int = 3) -> tuple[np.ndarray, np.ndarray]:
        """Each row's learned distances to its k nearest references, and their positions."""
        check_count(k, "k")
        rows = self._new_rows(X)
        self.predictor_.check_outcome()
        return self.case_base.embedded(self.embedding_).nearest(self.embedding_(rows), k)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, with no pickle in it. docs/files.md gives the format."""
        archive.write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return saving.tree_to_bytes(self.to_tree())

    @staticmethod
    def load(source: archive.SavedSource) -> "Model":
        """Open a saved model from a path, bytes or a binary file."""
        with archive.opening("model"):
            try:
                return Model.from_tree(saving.tree_from_file(source))
            except UnknownLearner as error:
                raise archive.SavedFileError(f"This model cannot be opened. {error}") from error

    def to_tree(self) -> dict[str, Any]:
        """The fitted model as data for `simlab.archive.pack`."""
        check_is_fitted(self)
        contents = saving.Contents(
            resolve_learner(self.learner),
            self.classifier,
            self.scaling,
            self.preprocessor_,
            self.predictor_,
            self.reference_names_,
            self.kept_rows_,
            self._aims,
            self._calibration,
            self.held_out_score_,
        )
        return saving.to_tree(contents)

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        """The reverse of `to_tree`."""
        saved = saving.from_tree(tree)
        model = cls(saved.learner, saved.classifier, scaling=saved.scaling, **saved.aims)
        model.preprocessor_, model.held_out_score_ = saved.preprocessor, saved.held_out_score
        model._set(saved.calibration)
        model.reference_names_, model.kept_rows_ = saved.reference_names, saved.kept_rows
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return "reference_names_" in vars(self)  # set last, once the learner is fitted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        if hasattr(self, "estimate"):
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
            tags.classifier_tags = None
        if not hasattr(self, "transform"):
            tags.transformer_tags = None
        return tags

    def _prepare(
        self,
        X: Any,
        y: Any,
        reference_mask: Any,
        held_out: dict[str, Any],
        resume: bool = False,
        preprocessor: Preprocessor | None = None,
    ) -> tuple[Learner, pd.DataFrame, dict[str, Any], Stakes | None]:
        """The learner, the rows as given, ``fit``'s arguments in scaled units, and any stakes."""
        given = self._seeded(aims.given_learner(self.learner, self.classifier, y))
        classifier = resolve_classifier(given, self.classifier)
        frame = as_frame(X)
        if misplaced := [name for name in held_out if name in self._aims]:
            raise ValueError(f"Give {misplaced[0]} to Model itself, not to its fit.")
        stakes, for_learner = aims.divide(self._aims, given, classifier, y)
        if (resume or given.starts_warm) and self.__sklearn_is_fitted__():
            learner = given.continuing(self.predictor_.learner)
        else:
            self.__dict__.pop("reference_names_", None)
            self.preprocessor_ = preprocessor or Preprocessor.fit(X, self.scaling)
            learner = given
        if points := given.given_points(self.preprocessor_.transform):
            learner.set_params(**points)
        arguments = {
            key: self._scaled(value) if key.startswith("X") and value is not None else value
            for key, value in {"X": frame, "y": y, **held_out}.items()
        }
        if arguments.get("groups") is None:
            arguments.pop("groups", None)
        for_learner |= self._guiding_arguments(given, held_out)
        return learner, frame, arguments | for_learner | {"reference_mask": reference_mask}, stakes

    def _keep(
        self,
        learner: Learner,
        frame: pd.DataFrame,
        arguments: dict[str, Any],
        stakes: Stakes | None,
        may_refit: bool = False,
    ) -> None:
        """Become fitted, with a learner that is."""
        classifier, y = resolve_classifier(learner, self.classifier), arguments["y"]
        if classifier is not None:
            classifier = with_fixed_seeds(self._seeded(classifier))
        predictor = Predictor.after(learner, classifier, arguments["X"].to_numpy(), y)
        base = predictor.case_base
        rows = np.arange(0) if base is None else base.ids
        self.kept_rows_ = None
        if learner.spec.has_metric and (rows < 0).any():
            regresses = learner.spec.regresses
            self.kept_rows_ = KeptRows.sample(self.preprocessor_, frame, y, rows, regresses)
        self._set(calibrating.of_fit(predictor, self.kept_rows_, arguments, stakes, may_refit))
        self.held_out_score_ = None
        self.reference_names_ = [
            str(name) if row >= 0 else f"point {number}"
            for name, row, number in zip(frame.index[rows], rows, np.cumsum(rows < 0), strict=True)
        ]

    def _seeded(self, part: Learner) -> Learner:
        """A copy in which every estimator that has no seed of its own has the model's."""
        unset = [name for name, seed in seeds_of(part).items() if seed is None]
        return clone(part).set_params(**dict.fromkeys(unset, self.random_state))

    def _with_learner(self, learner: Learner) -> Self:
        predictor = replace(self.predictor_, learner=learner)
        return self._with(replace(self._calibration, predictor=predictor))

    @property
    def _aims(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*aims.NAMES, *SETTINGS)}

    def _ask(self, method: str, X: Any, *arguments: Any) -> np.ndarray:
        rows = self._new_rows(X, stacklevel=4)
        return self.predictor_.ask(method, rows, *arguments)

    def _scaled(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(
            self.preprocessor_.transform(X), columns=self.preprocessor_.names, copy=False
        )

    def _new_rows(self, X: Any, stacklevel: int = 3) -> np.ndarray:
        check_is_fitted(self)
        if not is_encoded(X):
            for notice in self.preprocessor_.warnings_for(X):
                warnings.warn(notice, SimlabWarning, stacklevel=stacklevel)
        rows = self.preprocessor_.transform(X)
        if not len(rows):
            raise ValueError("There are no rows.")
        check_magnitude(rows)
        return rows


# scikit-learn wraps these two for `set_output` as the class is made, which would undo a decorator.
Model.transform = _with_metric(Model.transform)  # type: ignore[method-assign]
Model.fit_transform = _with_metric(Model.fit_transform)  # type: ignore[method-assign]
