"""What can take part in a comparison, and the names that stand for learners there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone

from simlab.datasets.guidance import SETTINGS, Guidance
from simlab.experiments.folds import seeded
from simlab.learners.base import Learner
from simlab.learners.foreign import as_learner
from simlab.learners.registry import (
    LEARNERS,
    REGRESSORS,
    TWINS,
    find_learner,
    learner_for,
    learners_for,
)
from simlab.learners.spec import Spec
from simlab.model import Model, resolve_learner
from simlab.model.predictor import resolve_classifier
from simlab.phrases import listing

CLASSIFIERS = ("knn", "ccoat", "coat")
#: Learners with a fixed setting, by name: a title, the learner's short name, and that setting.
VARIANTS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "xcosil-learned": ("XCoSiL, learned points", "xcosil", {"reference": "learned"}),
    "xcosil-spline": ("XCoSiL, spline", "xcosil", {"embedding": "spline"}),
    "xcosil-network": ("XCoSiL, network", "xcosil", {"embedding": "network"}),
    "softnn-network": ("SoftNN, network", "softnn", {"embedding": "network"}),
    "lmnn-diagonal": ("LMNN, diagonal", "lmnn", {"diagonal": True}),
}
#: What is compared if no learner is named, for each kind of outcome.
DEFAULT_LEARNERS = {
    "class": ("euclidean", "xcosil", "lmnn", "logistic"),
    "ordered": ("euclidean", "xcosil", "softnn", "ridge", "forest"),
    "number": ("euclidean", "xcosil", "softnn", "ridge", "forest"),
}


class NamedLearner(NamedTuple):
    """A title, a learner's name or None for the Euclidean distance, and its fixed settings."""

    title: str
    learner: str | None
    settings: dict[str, Any]

    def estimator(self, **options: Any) -> Any:
        if self.learner is None:
            return None
        return find_learner(self.learner).estimator(**options | self.settings)

    def with_options(self, options: Mapping[str, Any]) -> "NamedLearner":
        """With more settings, and a title that names any other embedding."""
        if self.learner is None:
            return self
        title = title_with_embedding(self.title, find_learner(self.learner), options)
        return NamedLearner(title, self.learner, {**options, **self.settings})


def title_with_embedding(title: str, spec: Spec, options: Mapping[str, Any]) -> str:
    """A title, followed by the embedding among the options unless that is the learner's default."""
    embedding = options.get("embedding")
    if isinstance(embedding, str) and embedding != spec.defaults.get("embedding", embedding):
        return f"{title}, {embedding}"
    return title


def short_name(learner: str) -> str:
    """What a comparison calls a learner. Twins share a name, whatever the kind of outcome.

    Examples
    --------
    >>> short_name("xcosil-regressor"), short_name("ridge")
    ('xcosil', 'ridge')
    """
    twins = (name for name in TWINS if f"{name}-regressor" == learner)
    return next(twins, learner)


def classifiers_for(kind: str) -> dict[str, Spec]:
    """What can predict a kind of outcome under a learned metric, by the names in `CLASSIFIERS`."""
    names = [name for name in CLASSIFIERS if kind == "class" or name in TWINS]
    return {name: learner_for(name, kind) for name in names}


def named_learners(kind: str = "class") -> dict[str, NamedLearner]:
    """What can be named in a comparison. k-NN, CCoAT and CoAT take part as its classifiers."""
    specs = {short_name(name): spec for name, spec in learners_for(kind).items()}
    named = {"euclidean": NamedLearner("Euclidean", None, {})}
    for name, spec in specs.items():
        if name not in CLASSIFIERS:
            named[name] = NamedLearner(spec.title, spec.name, {})
    for name, (title, base, settings) in VARIANTS.items():
        if base in specs and (kind == "class" or name != "xcosil-learned"):
            named[name] = NamedLearner(title, specs[base].name, dict(settings))
    return named


def named_learner(name: str, kind: str = "class") -> NamedLearner:
    """One of `named_learners`, in any case. A learner's name stands for its twin too."""
    choices, key = named_learners(kind), name.lower()
    if key in LEARNERS or key in REGRESSORS:
        key = short_name(learner_for(key, kind).name)
    if key not in choices:
        problem = f"Unknown learner {name!r}."
        if key in VARIANTS:
            problem = f"{VARIANTS[key][0]} learns only from classes."
        raise ValueError(f"{problem} The choices are {', '.join(choices)}.")
    return choices[key]


@dataclass(frozen=True, eq=False)
class Entrant:
    """One learner of a comparison, as the model that each of its cells fits.

    Attributes
    ----------
    model : Model
    euclidean : bool
        Whether it stands for the Euclidean distance, with nothing to learn.
    given_whole : bool
        Whether the caller gave a `Model`, which keeps its own scaling and classifier.
    """

    model: Model
    euclidean: bool = False
    given_whole: bool = False

    @property
    def learner(self) -> Learner:
        return resolve_learner(self.model.learner)

    @property
    def lends_metric(self) -> bool:
        """Whether each classifier is scored under its metric, or it predicts by itself."""
        return self.euclidean or (self.learner.spec.lends_metric and not self.given_whole)


def titled_learners(learners: Iterable[Any] | Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """`compare`'s first argument as a list of pairs: a given title or None, and a learner."""
    learners = [learners] if isinstance(learners, str | BaseEstimator) else learners
    if isinstance(learners, Mapping):
        return list(learners.items())
    return [(None, learner) for learner in learners]


def is_regressor(learner: Any) -> bool:
    """Whether one of `compare`'s learners predicts numbers and grades, and never classes."""
    if learner is None or isinstance(learner, str):
        return str(learner).lower() in REGRESSORS
    return resolve_learner(
        learner.learner if isinstance(learner, Model) else learner
    ).spec.regresses


def entrants(
    learners: Iterable[tuple[Any, Any]], scaling: str, seed: int, kind: str = "class"
) -> dict[str, Entrant]:
    """The `titled_learners` of a comparison for a kind of outcome, by title."""
    titled: dict[str, Entrant] = {}
    for given_title, learner in learners:
        title, entrant = _entrant(learner, scaling, seed, kind)
        _check_suits(entrant, kind)
        title = str(given_title or title)
        if title in titled:
            raise ValueError(
                f"Two learners are called {title}. Give a dict, with a title for each."
            )
        titled[title] = entrant
    if not titled:
        raise ValueError("Choose at least one learner.")
    return titled


def guided(titled: dict[str, Entrant], guidance: Guidance) -> dict[str, Entrant]:
    """The entrants, with the weights given to each that takes them and has none of its own."""
    if not guidance:
        return titled
    settings, result = {name: guidance.arguments()[name] for name in SETTINGS}, dict(titled)
    for title, entrant in titled.items():
        model = entrant.model
        has_own_weights = model.column_weights is not None or model.fixed_weights is not None
        own = {} if has_own_weights else dict(settings)
        own["judgement_weight"] = model.judgement_weight * guidance.judgement_weight
        if model.spec.takes_judgements:
            result[title] = replace(entrant, model=clone(model).set_params(**own))
    return result


def unguided_notices(titled: dict[str, Entrant], guidance: Guidance) -> list[str]:
    """Say which learners compete without the judgements and weights that the others have."""
    others = [title for title, each in titled.items() if not each.model.spec.takes_judgements]
    if not guidance or not others:
        return []
    return [
        f"The judgements and column weights were not given to {listing(others, most=12)}, which "
        "cannot use any."
    ]


def _check_suits(entrant: Entrant, kind: str) -> None:
    """Grades suit every learner: one that learns from classes ignores their order."""
    spec = resolve_learner(entrant.model.learner, for_numbers=kind != "class").spec
    name = spec.estimator.__name__
    if kind == "class" and spec.regresses:
        raise ValueError(f"{name} predicts numbers, but this outcome is a class.")
    if kind == "number" and not spec.regresses:
        raise ValueError(
            f"{name} learns from classes, but this outcome is a number. Give a regressor, or one "
            f"of the names {', '.join(named_learners(kind))}."
        )


def _title(learner: Learner) -> str:
    return title_with_embedding(learner.spec.title, learner.spec, learner.get_params(deep=False))


def _entrant(learner: Any, scaling: str, seed: int, kind: str) -> tuple[str, Entrant]:
    if isinstance(learner, Model):
        resolve_classifier(resolve_learner(learner.learner), learner.classifier)
        title = _title(resolve_learner(learner.learner))
        if learner.classifier is not None:
            title += f" + {as_learner(learner.classifier).spec.title}"
        return f"{title} model", Entrant(seeded(learner, seed), given_whole=True)
    if isinstance(learner, str) or learner is None:
        named = named_learner(learner or "euclidean", kind)
        title, learner = named.title, named.estimator()
    else:
        learner = resolve_learner(learner, for_numbers=kind != "class")
        title = _title(learner)
    if learner is None:
        neighbours = learner_for("knn", kind).estimator()
        return title, Entrant(Model(neighbours, scaling=scaling), euclidean=True)
    return title, Entrant(seeded(Model(learner, scaling=scaling), seed))
