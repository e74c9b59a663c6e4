"""Everything that the Playground shows, as one value that fits in a URL."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from simlab.phrases import listing
from simlab.teaching import number_toys, toys
from simlab.teaching.points import MOST_POINTS, Points, starting_points

EPOCHS = 60
OWN = "own"
RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
FALLBACK = "Part of the link could not be used. {} The default is shown instead."
LAYERS = {
    "regions": "Regions",
    "ellipse": "Equal distance",
    "gaussians": "Gaussian ellipses",
    "pairs": "Violated triplets",
    "held": "Held-out cases",
}

#: Every kind of generated data. Each has a ``title``, and a ``dial`` that names its level.
SHAPES: dict[str, Any] = {**toys.SHAPES, **number_toys.NUMBER_SHAPES}
#: The values that suit a number, for the settings that have others too. The first stands in.
FOR_NUMBERS = {"learner": ("xcosil", "softnn"), "reference": ("medoids", "kmeans", "random")}

#: The values that a setting can take, with a title for each if they are names.
CHOICES: dict[str, Any] = {
    "data": {**{name: shape.title for name, shape in SHAPES.items()}, OWN: "Your own points"},
    "level": range(11),
    "seed": range(1000),
    "hidden": range(0, 100, 2),
    "learner": {"xcosil": "XCoSiL", "ccosil": "CCoSiL", "softnn": "SoftNN", "jsl": "JSL"},
    "embedding": {"linear": "Matrix", "spline": "Spline", "network": "Network"},
    "reference": {
        "gaussian": "Gaussian set",
        "medoids": "Medoids",
        "kmeans": "k-means prototypes",
        "random": "Random draw",
        "learned": "Learned points",
    },
    "alpha": range(5, 100, 5),
    "per_class": range(1, 7),
    "stray": range(0, 101, 5),
    "metric": {"full": "Full", "diagonal": "Diagonal", "line": "Rank 1"},
    "rate": RATES,
    "spline_rate": RATES,
    "number_rate": RATES,
    "similarity": {"gaussian": "Gaussian", "mahalanobis": "Mahalanobis", "bilinear": "Bilinear"},
    "landmarks": range(2, 31),
    "unlabelled": {"used": "All cases", "ignored": "Labelled only"},
    "space": {"original": "Original", "learned": "Learned", "curves": "Curves"},
    "case": range(MOST_POINTS + 1),
    "frame": range(EPOCHS + 1),
}


@dataclass(frozen=True)
class Settings:
    """The data, the learner and the view. `CHOICES` has the values that each can take.

    Attributes
    ----------
    level : int
        The spread, stretch or noise of generated data.
    hidden : int
        The percentage of the training labels that are hidden.
    alpha : int
        The level of the Gaussian set, as a percentage.
    stray : int
        How far one reference is moved toward a case of another class, or of the highest number, as
        a percentage of the way.
    unlabelled : {"used", "ignored"}
        Whether JSL is given the rows whose labels are hidden.
    show : tuple of str
        The `LAYERS` that are drawn.
    case : int
        The training row whose pairs are drawn, from 1. At 0 a telling one is chosen.
    frame : int
        The epoch, or JSL's round, on view.
    embedding : {"linear", "spline", "network"}
        What maps the plane to the learned space, for every learner but JSL.
    spline_rate : float
        A spline's learning rate. At the others' ``rate``, its curves hardly bend in one film.
    number_rate : float
        A matrix's learning rate for a number, where it has much further to grow.

    Examples
    --------
    >>> Settings(data="moons", learner="jsl").to_query()
    {'data': 'moons', 'learner': 'jsl'}
    """

    data: str = "stretched"
    level: int = 7
    seed: int = 0
    points: Points = starting_points()  # noqa: RUF009
    hidden: int = 0
    learner: str = "xcosil"
    reference: str = "gaussian"
    alpha: int = 50
    per_class: int = 3
    stray: int = 0
    metric: str = "full"
    rate: float = 0.005
    similarity: str = "gaussian"
    landmarks: int = 15
    unlabelled: str = "used"
    space: str = "original"
    show: tuple[str, ...] = ("regions", "ellipse", "gaussians", "pairs")
    case: int = 0
    frame: int = 0
    embedding: str = "linear"
    spline_rate: float = 0.02
    number_rate: float = 0.02

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            read_choice(name, str(getattr(self, name)), choices)
        for layer in self.show:
            read_choice("show", layer, LAYERS)

    @property
    def has_number(self) -> bool:
        """Whether the data's outcome is a number, and not a class."""
        return self.data in number_toys.NUMBER_SHAPES

    def choices(self, name: str) -> Any:
        """The `CHOICES` of a setting that suit this data."""
        if self.has_number and name in FOR_NUMBERS:
            return {choice: CHOICES[name][choice] for choice in FOR_NUMBERS[name]}
        return CHOICES[name]

    @property
    def suited(self) -> "Settings":
        """What is shown. A choice that needs classes is kept for when the data has them again."""
        unsuited = (name for name in FOR_NUMBERS if getattr(self, name) not in self.choices(name))
        return replace(self, **{name: FOR_NUMBERS[name][0] for name in unsuited})  # type: ignore[arg-type]

    @property
    def toy(self) -> toys.Toy | number_toys.NumberToy:
        if self.has_number:
            return number_toys.generated(self.data, self.level / 10, self.seed).hiding(self.hidden)
        if self.data == OWN:
            return toys.clicked(self.points).hiding(self.hidden)
        return toys.generated(self.data, self.level / 10, self.seed).hiding(self.hidden)

    @property
    def has_gaussians(self) -> bool:
        """Whether there are Gaussian ellipses to draw. A bent space would tangle them."""
        if self.bends and self.in_learned_space:
            return False
        return self.learner == "xcosil" and self.reference == "gaussian"

    @property
    def has_stray(self) -> bool:
        return self.learner == "xcosil" and self.reference != "learned" and self.stray > 0

    @property
    def bends(self) -> bool:
        return self.learner != "jsl" and self.embedding != "linear"

    @property
    def rate_name(self) -> str:
        """The setting that holds this embedding's learning rate."""
        if self.embedding == "spline":
            return "spline_rate"
        return "number_rate" if self.has_number and self.embedding == "linear" else "rate"

    @property
    def spaces(self) -> tuple[str, ...]:
        """The views that the learner has. JSL's A need not be a metric, so it has only one."""
        if self.learner == "jsl":
            return ("original",)
        if self.embedding == "spline":
            return ("original", "learned", "curves")
        return ("original", "learned")

    @property
    def view(self) -> str:
        """``space`` if the learner has that view, and otherwise the original space."""
        return self.space if self.space in self.spaces else "original"

    @property
    def in_learned_space(self) -> bool:
        return self.view == "learned"

    def changed(self, **changes: Any) -> "Settings":
        """With new values. Other data or another learner starts again from the first frame."""
        if changes.keys() & {"data", "seed", "points", "hidden"}:
            changes.setdefault("case", 0)
        if changes.keys() & {"data", "learner"}:
            changes.setdefault("frame", 0)
        return replace(self, **changes)

    def to_query(self) -> dict[str, str]:
        """The settings that differ from their defaults, as text."""
        return {
            field.name: (".".join(value) or "none") if field.name == "show" else str(value)
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> tuple["Settings", list[str]]:
        """The settings in a URL's query, and a sentence for each that fell back to its default."""
        values, problems = {}, []
        for name in (field.name for field in fields(cls) if field.name in query):
            try:
                values[name] = _read(name, query[name])
            except ValueError as error:
                problems.append(FALLBACK.format(error))
        return cls(**values), problems


def _read(name: str, text: str) -> Any:
    if name == "points":
        return Points(text)
    if name == "show":
        layers = [] if text == "none" else [read_choice(name, t, LAYERS) for t in text.split(".")]
        return tuple(layer for layer in LAYERS if layer in layers)
    return read_choice(name, text, CHOICES[name])


def read_choice(name: str, text: str, choices: Collection[Any]) -> Any:
    """The choice that is written as ``text``."""
    for choice in choices:
        if str(choice) == text:
            return choice
    if isinstance(choices, range):
        allowed = f"a whole number from {choices[0]} to {choices[-1]}"
        if choices.step > 1:
            allowed += f" in steps of {choices.step}"
    else:
        allowed = f"one of {listing(choices, most=8)}"
    shown = text if len(text) <= 20 else f"{text[:19]}…"
    raise ValueError(f"The setting '{name}' must be {allowed}, not '{shown}'.")
