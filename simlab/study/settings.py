"""The choices that a study makes and a run remembers."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from simlab.learners.registry import Learner, find_learner
from simlab.phrases import name_all

MAX_SEED = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Upload:
    """A user's file as it came, kept so that it can be read again in another way."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Setup:
    """How the rows are prepared: the scaling, the seed, and the shares held out."""

    scaling: str = "standard"
    seed: int = 0
    validation: float = 0.15
    test: float = 0.2

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MAX_SEED:
            raise ValueError(
                f"The seed must be a whole number from 0 to {MAX_SEED}; got {self.seed!r}."
            )


@dataclass(frozen=True)
class Training:
    """What to train, and where. One fold means the study's own split.

    ``options`` always holds every option that the registry lists for the learner.
    """

    learner: str = "xcosil"
    folds: int = 1
    device: str = "auto"
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        entry = self.entry
        if not entry.options:
            raise ValueError(
                f"{entry.title} learns no metric. Every run reports it as the baseline."
            )
        if not isinstance(self.folds, Integral) or self.folds < 1:
            raise ValueError(f"folds must be a whole number, 1 or more; got {self.folds!r}.")
        defaults = {option.name: entry.defaults[option.name] for option in entry.options}
        if unknown := sorted(set(self.options) - set(defaults)):
            raise ValueError(
                f"{entry.title} has no option {name_all(unknown)}. It has {name_all(defaults)}."
            )
        object.__setattr__(self, "learner", entry.name)
        object.__setattr__(self, "options", defaults | self.options)
        entry.estimator(**self.options)._validate_params()

    @property
    def entry(self) -> Learner:
        return find_learner(self.learner)

    def changed(self, **settings: Any) -> "Training":
        """With other fields or options. Options that a new learner shares keep their values."""
        fields = {
            key: settings.pop(key) for key in ("learner", "folds", "device") if key in settings
        }
        new = replace(self, **fields, options={})
        kept = {name: value for name, value in self.options.items() if name in new.options}
        return replace(new, options=kept | settings)
