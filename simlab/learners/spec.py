"""What a learner declares about itself, so that no caller has to probe it."""

import inspect
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal

from simlab.datasets.outcomes import Classes, Numbers, Outcome
from simlab.embeddings import Embedding, Identity, Linear
from simlab.learners.options import Option
from simlab.objectives import Objective

#: The methods that give a figure for each class, with what that figure is. The first one counts.
SCORING_METHODS = {"energy": "energy", "predict_proba": "probability", "decision_function": "score"}


@dataclass(frozen=True, eq=False)
class Spec:
    """A learner's names, settings and abilities. A class declares it as ``spec``.

    Read from an instance, it describes that instance: its ``embedding`` is the one that was set.

    Attributes
    ----------
    name, title, about : str
        What commands and saved files call it, what pages call it, and a sentence on what it does.
    options : tuple of Option
        The settings that a form offers. It shows the first ``shown``, and the rest on request.
    grid : dict
        The values that a tuned comparison tries, beside the defaults.
    epochs : str
        The option that limits its epochs, if it has any.
    settles : bool
        Whether it usually ends before that limit, once it has converged.
    outcome : type of Outcome
        `Classes`, or `Numbers` for a regressor, which also takes grades.
    embedding : type of Embedding, or None
        The kind that it sets as ``embedding_``. None if it measures no distances.
    objective : type of Objective, or None
        What it trains or predicts by, if that is one of simlab's.
    weighs : {"", "features", "landmarks"}
        What its result is a weighted sum of: features, in ``coef_``, or landmarks, in ``alpha_``.
    scores : {"", "energy", "votes", "probability", "score"}
        What its figure for each class is. Left out, this follows from its methods.
    takes_references : bool
        Whether a study's reference set goes to it. It must then have XCoSiL's parameters
        ``reference``, ``alpha`` and ``per_class``, or a regressor's ``reference`` and ``per_band``.
    takes_landmarks : bool
        Whether that set can go to it as its parameter ``landmarks``.
    keeps_every_row : bool
        Whether all the labelled training rows are its ``cases_``.
    competes_alone : bool
        Whether a comparison scores its own predictions, although it has a metric to lend.
    chooses : bool
        Whether it tries other learners and becomes one. It then has AutoMetric's attributes.
    replays : bool
        Whether its history holds its embedding's parameters. Left out, that is true of a matrix.
    resumable : bool
        Whether a fit can carry on from a saved state. Others resume by doing their epochs again.
    batches_folds : bool
        Whether several folds train as one batch when its ``device`` is not the CPU.
    needs_scaling : bool
        Whether features on very different scales spoil its result.
    takes_class_weights : bool
        Whether it trains and predicts under the ``class_weight`` that is given to its ``fit``.
    takes_judgements : bool
        Whether it learns from the judgements and column weights in a `Problem`'s ``guidance``.
    needs_outcome : bool
        Whether its ``fit`` must be given a y.
    estimator, methods, own_transform
        The class, which of ``predict``, ``transform``, ``estimate_with_spread`` and the scoring
        methods it has, and whether it wrote that ``transform`` itself. `completed` fills these in.
    """

    name: str
    title: str
    about: str = ""
    options: tuple[Option, ...] = ()
    shown: int = 1
    grid: dict[str, list[Any]] = field(default_factory=dict)
    epochs: str = ""
    settles: bool = False
    outcome: type[Outcome] = Classes
    embedding: type[Embedding] | None = None
    objective: type[Objective] | None = None
    weighs: Literal["", "features", "landmarks"] = ""
    scores: str = ""
    takes_references: bool = False
    takes_landmarks: bool = False
    keeps_every_row: bool = False
    competes_alone: bool = False
    resumable: bool = False
    batches_folds: bool = False
    needs_scaling: bool = True
    estimator: Any = None
    methods: frozenset[str] = frozenset()
    own_transform: bool = False
    chooses: bool = False
    replays: bool = False
    takes_class_weights: bool = False
    takes_judgements: bool = False
    needs_outcome: bool = True

    def __get__(self, learner: Any, owner: Any = None) -> "Spec":
        return self if learner is None else learner._own_spec(self)

    @cache  # noqa: B019  (a class keeps its spec for good anyway)
    def varied(self, **changes: Any) -> "Spec":
        """With other values, which is the same object each time that they are asked for."""
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        return replace(self, **changes)

    def completed(self, estimator: Any, own_transform: bool) -> "Spec":
        """With what follows from the methods of a class, or of another library's estimator."""
        names = ("predict", "transform", "estimate_with_spread", *SCORING_METHODS)
        methods = frozenset(name for name in names if hasattr(estimator, name))
        figures = (figure for name, figure in SCORING_METHODS.items() if name in methods)
        embedding = self.embedding
        if embedding is None and "transform" in methods and not own_transform:
            embedding = Linear
        return replace(
            self,
            estimator=estimator if isinstance(estimator, type) else type(estimator),
            methods=methods,
            own_transform=own_transform,
            embedding=embedding,
            scores=self.scores or ("" if self.regresses else next(figures, "")),
            replays=self.replays or (embedding is Linear and not own_transform),
        )

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Each argument of the class, with its default."""
        parameters = inspect.signature(self.estimator).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def lacking_parameters(self) -> list[str]:
        """The parameters that this spec counts on, but that the class does not take."""
        needed = {option.name for option in self.options} | set(self.grid)
        if self.takes_references:
            sizes = {"per_band"} if self.regresses else {"alpha", "per_class"}
            needed |= {"reference", *sizes}
        if self.takes_landmarks:
            needed.add("landmarks")
        return sorted(needed - set(self.defaults))

    @property
    def regresses(self) -> bool:
        """Whether it predicts numbers and grades, as opposed to classes."""
        return self.outcome is Numbers

    @property
    def predicts(self) -> bool:
        """Whether it predicts by itself, and needs no classifier after it."""
        return "predict" in self.methods

    @property
    def uses_picks(self) -> bool:
        """Whether the user's picks can change its result."""
        return self.takes_references or self.takes_landmarks

    @property
    def has_metric(self) -> bool:
        """Whether it measures distances, be they learned or Euclidean."""
        return self.own_transform or self.embedding is not None

    @property
    def learns_metric(self) -> bool:
        return self.own_transform or self.embedding not in (None, Identity)

    @property
    def has_matrix(self) -> bool:
        """Whether its metric is a matrix, be it learned or the identity."""
        linear = self.embedding is not None and issubclass(self.embedding, Linear)
        return linear and not self.own_transform

    @property
    def learns_matrix(self) -> bool:
        return self.learns_metric and self.has_matrix

    @property
    def lends_metric(self) -> bool:
        """Whether a comparison scores its metric with each classifier."""
        return self.learns_metric and not self.competes_alone


def check_takes_judgements(spec: Spec) -> None:
    if not spec.takes_judgements:
        raise ValueError(
            f"{spec.title} takes no judgements or column weights. XCoSiL, CCoSiL, SoftNN, "
            "AutoMetric, their regressors and TripletMetric do."
        )


def powers(low: int, high: int) -> list[float]:
    """10^low, …, 10^high, for a grid."""
    return [10.0**exponent for exponent in range(low, high + 1)]
