"""The choices that a study makes and a run remembers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

from simlab.arguments import check_count
from simlab.datasets.scores import find_score
from simlab.experiments.entrants import short_name, title_with_embedding
from simlab.inputs.aims import AIMS, plain, plain_costs
from simlab.learners.base import Learner
from simlab.learners.options import PICKED
from simlab.learners.registry import find_learner, learner_for
from simlab.learners.spec import Spec
from simlab.phrases import name_all

MAX_SEED = 2**31 - 1
CHOOSERS = ("nobody", "app", "user")


@dataclass(frozen=True, eq=False)
class Upload:
    """A user's file as it came, kept so that it can be read again in another way."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Setup:
    """How the rows are prepared: the scaling, the seed, and the shares held out.

    ``group`` names a column whose equal values, such as a patient's, stay on one side of a split.
    ``time`` names one by which the latest rows are held out.
    """

    scaling: str = "standard"
    seed: int = 0
    validation: float = 0.15
    test: float = 0.2
    group: str | None = None
    time: str | None = None

    def __repr__(self) -> str:
        """Unset columns are left out, since saved advice is keyed by a digest of this text."""
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Setup({', '.join(shown)})"

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MAX_SEED:
            raise ValueError(
                f"The seed must be a whole number from 0 to {MAX_SEED}; got {self.seed!r}."
            )


@dataclass(frozen=True)
class Training:
    """What to train, and where. One fold means the study's own split.

    ``options`` always holds every option that the learner's spec lists.
    ``labels_per_class``, if given, hides the labels of all other training rows. ``same_labels`` is
    False only in a run from a file of format 1 or 2, whose labels depend on its learner: the rows
    that the learner took as references or landmarks all keep theirs.

    ``chosen_by`` is "user" once the learner or one of its options has been set. While it is "app",
    the learner follows the table and the picks. "nobody" means the default, which stays as it is.

    ``scoring`` names the headline score, and None leaves that to the outcome. ``class_weight``,
    ``costs`` and ``threshold`` are as for `Model`. ``follows_headline`` is False only in a run from
    a file of format 3 or earlier, which stopped early and chose by its learner's own loss.

    ``set_aside`` holds the settings that did not suit a table, until one comes that they suit.
    """

    learner: str = "xcosil"
    folds: int = 1
    device: str = "auto"
    options: dict[str, Any] = field(default_factory=dict)
    labels_per_class: int | None = None
    same_labels: bool = field(default=True, compare=False)
    chosen_by: str = field(default="nobody", compare=False)
    scoring: str | None = None
    class_weight: Any = None
    costs: Any = None
    threshold: Any = None
    follows_headline: bool = field(default=True, compare=False)
    set_aside: dict[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        spec = find_learner(self.learner)
        check_count(self.folds, "folds")
        if self.chosen_by not in CHOOSERS:
            raise ValueError(f"chosen_by is one of {name_all(CHOOSERS)}, not {self.chosen_by!r}.")
        if self.labels_per_class is not None:
            check_count(self.labels_per_class, "labels_per_class")
        defaults = {option.name: spec.defaults[option.name] for option in spec.options}
        if unknown := sorted(set(self.options) - set(defaults)):
            raise ValueError(
                f"{spec.title} has no option {name_all(unknown)}. It has "
                f"{name_all(defaults) or 'none'}."
            )
        if spec.takes_references and self.options.get("reference", "auto") not in (
            "auto",
            "learned",
        ):
            raise ValueError("A study's reference is 'auto', for its own set, or 'learned'.")
        if self.scoring is not None:
            object.__setattr__(self, "scoring", find_score(self.scoring).name)
        if self.costs is not None:
            object.__setattr__(self, "costs", plain_costs(self.costs))
        for name in ("class_weight", "threshold"):
            object.__setattr__(self, name, plain(getattr(self, name)))
        object.__setattr__(self, "learner", spec.name)
        object.__setattr__(self, "options", defaults | self.options)
        if self.options:
            spec.estimator(**self.params)._validate_params()

    @classmethod
    def default_for(cls, kind: str) -> "Training":
        """The defaults for a kind of outcome. A table with none may come to have classes."""
        return cls(learner_for(cls.learner, "class" if kind == "none" else kind).name)

    @property
    def spec(self) -> Spec:
        """The learner's spec, as these options make it."""
        return self.unfitted.spec

    @cached_property
    def unfitted(self) -> Learner:
        """The learner with these options, to ask what they mean. It knows nothing of the data."""
        return find_learner(self.learner).estimator(**self.options)

    @property
    def epochs(self) -> int:
        """The most that a run does; 0 for a learner that has none."""
        return self.options.get(self.spec.epochs, 0)

    @property
    def warmup_epochs(self) -> int:
        """The epochs before the sigmoid takes over. No other loss has a warm-up."""
        return self.unfitted.warm_up_length

    @property
    def stops_early(self) -> bool:
        return self.unfitted.validation_share > 0

    @property
    def picks_landmarks(self) -> bool:
        return self.unfitted.picks_landmarks

    @property
    def learns_references(self) -> bool:
        return self.unfitted.learns_references

    @property
    def title(self) -> str:
        """The learner's title, with its embedding unless that is the default."""
        return title_with_embedding(self.spec.title, self.spec, self.options)

    def compared_name(self, names: Collection[str]) -> str:
        """The name, in a comparison of these learners, of the one that keeps these settings."""
        name = short_name(self.learner)
        if self.learns_references:
            return f"{name}-learned"
        exact = f"{name}-{self.options.get('embedding')}"
        return exact if exact in names else name

    @property
    def uses_references(self) -> bool:
        """Whether the study's reference set goes to the learner, as references or as landmarks."""
        return self.spec.takes_references or self.picks_landmarks

    @property
    def params(self) -> dict[str, Any]:
        """The learner's arguments, less those that come from the data."""
        params = {name: value for name, value in self.options.items() if value != PICKED}
        return params | ({"device": self.device} if "device" in self.spec.defaults else {})

    def changed(self, **settings: Any) -> "Training":
        """With other fields or options.

        An option keeps its value under a new learner only if that learner has the very same
        option, with the same default.
        """
        own = ("learner", "folds", "device", *AIMS)
        fields = {key: settings.pop(key) for key in own if key in settings}
        overruled = set(fields)
        if fields.get("learner", self.learner) != self.learner:
            overruled.add("options")
        fields["set_aside"] = {k: v for k, v in self.set_aside.items() if k not in overruled}
        if settings or "learner" in fields:
            fields["chosen_by"] = "user"
        new = replace(self, **fields, options={}, same_labels=True, follows_headline=True)
        shared = {
            option.name
            for option in self.spec.options
            if option in new.spec.options
            and self.spec.defaults[option.name] == new.spec.defaults[option.name]
        }
        if "epochs" in settings and new.spec.epochs:
            settings[new.spec.epochs] = settings.pop("epochs")
        return replace(new, options={name: self.options[name] for name in shared} | settings)


@dataclass(frozen=True)
class ComparisonSettings:
    """What a comparison runs. The fields are explained in `simlab.compare`."""

    learners: Sequence[str] = ("euclidean", "xcosil", "lmnn", "logistic")
    classifiers: Sequence[str] = ("knn", "ccoat")
    case_bases: Sequence[str] = ("references", "training")
    folds: int = 10
    label_counts: Sequence[int] = ()
    reference_sizes: Sequence[int] = ()
    tune: bool = False
