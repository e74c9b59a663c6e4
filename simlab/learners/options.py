"""The learners' settings as a form offers them. Defaults are the constructors' own."""

from dataclasses import dataclass, field, replace
from typing import Any

#: A value of ``landmarks`` that only a study understands: its reference set.
PICKED = "picked"


@dataclass(frozen=True, eq=False)
class Option:
    """A constructor argument: a switch, a number, or one of some ``words``.

    Attributes
    ----------
    words : dict
        The values that are not numbers, each with its label.
    number : (str, number) or None
        If a number may stand in place of the words: that choice's label, and a first value.
    """

    name: str
    label: str
    help: str
    low: float = 0
    high: float = 1
    step: float = 1
    words: dict[Any, str] = field(default_factory=dict)
    number: tuple[str, float] | None = None

    def describe(self, value: Any) -> str:
        return self.words.get(value, str(value)) if isinstance(value, str | None) else str(value)


def most_epochs(epoch: str) -> Option:
    return Option(
        "max_iter",
        "Maximum epochs",
        f"An epoch here is {epoch}. Training ends sooner if the model stops changing.",
        1,
        5000,
    )


def neighbours(about: str) -> Option:
    return Option("n_neighbors", "Neighbours", about, 1, 100)


def positive(name: str, label: str, about: str, step: float = 0.1) -> Option:
    return Option(name, label, about, 1e-9, 1e6, step)


TRAINING = (
    Option("epochs", "Epochs", "The number of passes over the training rows.", 1, 5000, 10),
    Option(
        "learning_rate",
        "Learning rate",
        "How far each update moves the metric. A larger rate learns faster, but may overshoot.",
        1e-5,
        10.0,
        0.005,
    ),
    Option(
        "batch_size",
        "Batch size",
        "The number of rows that each update learns from.",
        1,
        100_000,
        16,
    ),
    Option(
        "warmup_epochs",
        "Warm-up epochs",
        "The first epochs use a gentler loss, which keeps pulling on rows that are badly wrong, so "
        "that training does not give up on a whole class.",
        0,
        5000,
    ),
    Option(
        "learning_rate_decay",
        "Rate decay",
        "The learning rate is multiplied by this after each epoch. At 1 the rate is constant.",
        0.5,
        1.0,
        0.01,
    ),
    Option(
        "early_stopping",
        "Stop early",
        "End the run when the result on the validation rows stops improving, and keep the best "
        "epoch.",
    ),
    Option(
        "patience",
        "Patience",
        "The number of epochs without improvement after which the run stops early.",
        1,
        1000,
    ),
)
DIAGONAL = Option(
    "diagonal", "Diagonal metric", "Learn one weight per feature, and do not combine features."
)
EMBEDDING = Option(
    "embedding",
    "Shape of the space",
    "A matrix stretches and turns the features. A spline first bends each feature along a curve "
    "that can be read. A network can bend them together, and is the hardest to read.",
    words={
        "linear": "Flat: a matrix",
        "spline": "Bent: a curve for each feature",
        "network": "Bent: a small network",
    },
)
RANK = Option(
    "n_components",
    "Rank",
    "The number of axes of the learned space. With 2, it can be drawn as it is.",
    1,
    2000,
    words={None: "Automatic"},
    number=("A set number of axes", 2),
)
COSIL = (
    TRAINING[0],
    EMBEDDING,
    *TRAINING[1:],
    Option(
        "weight_decay",
        "Weight decay",
        "Shrinks the weights, so that the model does not fit noise in the training rows "
        "(overfitting). Automatic means none for a matrix, 0.01 for a matrix with learned points, "
        "and 0.3 for a spline or a network.",
        0.0,
        10.0,
        0.001,
        words={"auto": "Automatic"},
        number=("A set amount", 0.01),
    ),
    DIAGONAL,
    RANK,
)
XCOSIL = (
    *COSIL[:2],
    Option(
        "reference",
        "Reference cases",
        "Learned points need no picks, because training moves them as it learns the metric. Any "
        "rows that you picked are used too, and stay where they are. The set's ideal cases and "
        "generated points are left out.",
        words={"auto": "The reference set", "learned": "Learned with the metric"},
    ),
    Option(
        "per_class",
        "Learned points per class",
        "This applies only if the reference cases are learned with the metric.",
        1,
        100,
    ),
    *COSIL[2:],
)
SOFTNN = (
    *COSIL[:2],
    Option(
        "weight_decay",
        "Regularisation",
        "Keeps the metric simple, so that it does not fit noise in the training rows "
        "(overfitting). Automatic means 1. Noisy tables need more.",
        0.0,
        100.0,
        0.5,
        words={"auto": "Automatic"},
        number=("A set amount", 3.0),
    ),
    Option(
        "n_candidates",
        "Voters per update",
        "The number of training rows that are drawn at random to vote in each update.",
        2,
        10_000,
        64,
    ),
    *(option for option in TRAINING[1:] if option.name not in ("batch_size", "warmup_epochs")),
    DIAGONAL,
    RANK,
)
XCOSIL_REGRESSOR = (
    *COSIL[:2],
    replace(
        SOFTNN[2],
        help="Keeps the metric simple, so that it does not fit noise in the training rows "
        "(overfitting). Automatic means 1 for a network, and otherwise 0.3. Noisy tables need "
        "more.",
    ),
    *SOFTNN[4:],
)
AUTOMETRIC = (
    Option(
        "time_budget",
        "Time budget, in seconds",
        "The time allowed per fold. Candidates that there is no time for are left out, and the "
        "result says so.",
        1.0,
        86_400.0,
        30.0,
    ),
    Option(
        "epochs",
        "Maximum epochs",
        "The most epochs for which the chosen learner trains.",
        1,
        50,
        10,
    ),
    *(option for option in TRAINING if option.name in ("early_stopping", "patience")),
)
LANDMARKS = Option(
    "landmarks",
    "Landmarks",
    "Landmarks are the examples that every case is compared with. They need no labels.",
    1,
    2000,
    words={"all": "All training rows", PICKED: "The reference set"},
    number=("k-means++ centroids", 15),
)
SIMILARITY = (
    Option(
        "similarity",
        "Similarity",
        "How the similarity of two cases x and x′ is computed from the learned matrix A: K¹ = "
        "xᵀAx′; K² = 1 − (x − x′)ᵀA(x − x′); K³ = exp(−(x − x′)ᵀA(x − x′) / 2σ²).",
        words={
            "bilinear": "Bilinear, K¹",
            "mahalanobis": "Mahalanobis, K²",
            "gaussian": "Gaussian, K³",
        },
    ),
    positive(
        "gamma",
        "Margin γ",
        "The landmarks' weights add up to 1/γ at most, so a larger margin gives a simpler model.",
        0.01,
    ),
    positive(
        "sigma",
        "Width σ",
        "The width of the Gaussian similarity. The other similarities ignore it.",
    ),
)
STRENGTH = positive("C", "C", "Larger values fit the training rows more closely.")
