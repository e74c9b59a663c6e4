"""The one list of learners, from which pages, the command line and saved files take their names."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # ``import simlab`` reads this list, and must not load scikit-learn
    from simlab.learners.spec import Spec

LearnerClass = TypeVar("LearnerClass", bound=Any)

#: Each class is imported on first use.
BUILT_IN = {
    "xcosil": "simlab.learners.compatibility.xcosil.XCoSiL",
    "ccosil": "simlab.learners.compatibility.ccosil.CCoSiL",
    "softnn": "simlab.learners.neighbours.softnn.SoftNN",
    "auto": "simlab.learners.automatic.autometric.AutoMetric",
    "jsl": "simlab.learners.landmarks.jsl.JSL",
    "bbs": "simlab.learners.landmarks.bbs.BBS",
    "sllc": "simlab.learners.landmarks.sllc.SLLC",
    "lmnn": "simlab.learners.mahalanobis.lmnn.LMNN",
    "itml": "simlab.learners.mahalanobis.itml.ITML",
    "lrml": "simlab.learners.mahalanobis.lrml.LRML",
    "nca": "simlab.learners.mahalanobis.nca.NCA",
    "triplets": "simlab.learners.judged.triplet_metric.TripletMetric",
    "ccoat": "simlab.learners.compatibility.ccoat.CCoAT",
    "coat": "simlab.learners.compatibility.coat.CoAT",
    "knn": "simlab.learners.baselines.knn.KNN",
    "svm": "simlab.learners.baselines.planes.LinearSVM",
    "logistic": "simlab.learners.baselines.planes.Logistic",
    "forest": "simlab.learners.baselines.trees.RandomForest",
    "boosting": "simlab.learners.baselines.trees.HistogramBoosting",
}
#: The learners for a number or for grades. "xcosil-regressor" is the twin of "xcosil".
BUILT_IN_REGRESSORS = {
    "xcosil-regressor": "simlab.learners.regressors.xcosil.XCoSiLRegressor",
    "softnn-regressor": "simlab.learners.regressors.softnn.SoftNNRegressor",
    "auto-regressor": "simlab.learners.automatic.regressor.AutoMetricRegressor",
    "triplets-regressor": "simlab.learners.regressors.triplets.TripletMetricRegressor",
    "ccoat-regressor": "simlab.learners.regressors.ccoat.CCoATRegressor",
    "knn-regressor": "simlab.learners.regressors.baselines.KNNRegressor",
    "ridge": "simlab.learners.regressors.baselines.Ridge",
    "forest-regressor": "simlab.learners.regressors.trees.RandomForestRegressor",
    "boosting-regressor": "simlab.learners.regressors.trees.HistogramBoostingRegressor",
}
TWINS = {name.removesuffix("-regressor"): name for name in BUILT_IN_REGRESSORS if name != "ridge"}
TWINS["logistic"] = "ridge"

_registered: dict[str, Any] = {}


class UnknownLearner(ValueError):
    """No learner has this name. A saved file that gives it may be sound all the same."""


class _Specs(Mapping[str, "Spec"]):
    def __init__(self, built_in: dict[str, str], regressors: bool) -> None:
        self._built_in, self._regressors = built_in, regressors

    def _own(self) -> dict[str, "Spec"]:
        specs = {name: learner.spec for name, learner in _registered.items()}
        return {name: spec for name, spec in specs.items() if spec.regresses == self._regressors}

    def __getitem__(self, name: str) -> "Spec":
        if name not in self._built_in:
            return self._own()[name]
        module, _, class_name = self._built_in[name].rpartition(".")
        return getattr(import_module(module), class_name).spec

    def __contains__(self, name: object) -> bool:
        return name in self._built_in or name in self._own()

    def __iter__(self) -> Iterator[str]:
        return iter([*self._built_in, *self._own()])

    def __len__(self) -> int:
        return len(self._built_in) + len(self._own())


#: The spec of every learner of classes, by its name.
LEARNERS: Mapping[str, "Spec"] = _Specs(BUILT_IN, regressors=False)
#: The same for the learners of numbers and grades.
REGRESSORS: Mapping[str, "Spec"] = _Specs(BUILT_IN_REGRESSORS, regressors=True)


def register(learner: LearnerClass) -> LearnerClass:
    """Make a subclass of `Learner` known by its spec's name, to studies, pages and saved files.

    It can be used as a decorator. A later class of the same name replaces an earlier one, as when
    a notebook's cell is run again.
    """
    spec = vars(learner).get("spec") if isinstance(learner, type) else None
    if spec is None:
        raise ValueError(f"Only a subclass of simlab.Learner can be registered, not {learner!r}.")
    name = spec.name
    if is_built_in(name) or name != name.lower():
        raise ValueError(f"A learner's name must be in lower case and its own; {name!r} is not.")
    if lacking := spec.lacking_parameters():
        raise ValueError(f"The spec of {name!r} needs the parameters {', '.join(lacking)}.")
    _registered[name] = learner
    return learner


def find_learner(name: str) -> "Spec":
    """The spec for a name, in any case."""
    for specs in (LEARNERS, REGRESSORS):
        if str(name).lower() in specs:
            return specs[name.lower()]
    raise UnknownLearner(
        f"Unknown learner {name!r}. The choices are {', '.join(LEARNERS)} and, for numbers and "
        f"grades, {', '.join(REGRESSORS)}. A learner of your own must first be passed to "
        "simlab.register."
    )


def learners_for(kind: str) -> dict[str, "Spec"]:
    """The learners that suit a kind of outcome. For grades, those with no twin ignore the order."""
    if kind in ("class", "none"):
        return dict(LEARNERS)
    if kind == "number":
        return dict(REGRESSORS)
    return dict(REGRESSORS) | {name: LEARNERS[name] for name in LEARNERS if name not in TWINS}


def learner_for(name: str, kind: str) -> "Spec":
    """A learner, or its twin if that is what suits this kind of outcome.

    Examples
    --------
    >>> learner_for("knn", "number").name, learner_for("knn-regressor", "class").name
    ('knn-regressor', 'knn')
    """
    spec = find_learner(name)
    if kind == "none":  # the labels that are given later are most often classes
        kind = "class"
    if kind == "class" and spec.regresses:
        twins = [classifier for classifier, regressor in TWINS.items() if regressor == spec.name]
        if not twins:
            raise ValueError(f"{spec.title} predicts numbers, but this outcome is a class.")
        return LEARNERS[twins[0]]
    if kind != "class" and spec.name in TWINS:
        return REGRESSORS[TWINS[spec.name]]
    if kind == "number" and not spec.regresses:
        raise ValueError(
            f"{spec.title} learns from classes, but this outcome is a number. The learners for "
            f"numbers are {', '.join(REGRESSORS)}."
        )
    return spec


def is_built_in(name: str) -> bool:
    return name in BUILT_IN or name in BUILT_IN_REGRESSORS


def is_registered(spec: "Spec") -> bool:
    """Whether a saved file could find a learner again by its name."""
    specs = REGRESSORS if spec.regresses else LEARNERS
    return spec.name in specs and specs[spec.name].estimator is spec.estimator
