"""The words under the Playground's picture, which depend on the learner and the view."""

from simlab.teaching.marks import VOTE_INSIDE
from simlab.teaching.number_drawing import MOST_ALIKE
from simlab.teaching.settings import CHOICES, LAYERS, OWN, Settings

LEARNERS = (
    "**XCoSiL** compares a case with a few reference cases, and **CCoSiL** with all the training "
    "cases. In **SoftNN**, the training cases vote, and the nearest count most. **JSL** compares a "
    "case with landmarks, which need no labels."
)
NEIGHBOURS = (
    "**Nearest neighbours** is a baseline that learns nothing: the nearest labelled cases vote."
)
ACCURACY = f"**Accuracy** is measured on held-out cases, which the learner never saw. {NEIGHBOURS}"
JSL = (
    "JSL predicts from a case's similarity to each landmark, and a larger diamond counts for more. "
    "The two numbers in A say how much the horizontal and the vertical feature count in that "
    "similarity. Grey cases have no label."
)
CURVES = (
    "A spline passes each feature through its own curve, and then applies a matrix. Where a curve "
    "is steep, a small step counts for a lot. Values at the same height count as alike, however "
    "far apart they are. Below each curve are the cases' values."
)
STRAIGHT = (
    "**With two classes and a matrix, this learner's boundary is always straight.** Choose Spline "
    "or Network to let the space bend."
)
NUMBERS = (
    "Each case has a number from 0 to 100, shown by its colour. The shading is the learner's "
    "estimate for each place, so a case that matches its background is estimated well. **R²** "
    "scores the estimates for cases that the learner never saw: 1 is perfect, 0 is no better than "
    "always answering the average, and below 0 is worse than that."
)
NUMBER_DATA = {
    "slope": "The number changes across the cloud, and not along it. A good metric learns to "
    "ignore the long direction.",
    "wave": "The number changes across a wave, so the direction that matters differs from place to "
    "place.",
}
STRAIGHT_BANDS = (
    "**With a matrix, XCoSiL's bands are always straight.** Choose Spline or Network to let the "
    "space bend."
)
SPACES = {
    "linear": "A matrix stretches the plane evenly, so the Learned view's grid stays straight.",
    "spline": "A spline bends each feature along its own curve: see the Learned and Curves views.",
    "network": "A network starts at random, and has no matrix or curves: see the Learned view.",
}


def layer_titles(settings: Settings) -> dict[str, str]:
    """The `LAYERS` that these settings can draw, each with its title for this learner."""
    settings = settings.suited
    if settings.view == "curves":
        return {}
    titles = dict(LAYERS)
    if settings.learner == "softnn":
        titles["pairs"] = "Strongest votes"
    if settings.has_number:
        titles["regions"] = "Estimates"
        titles["pairs"] = (
            "Cases that count most" if settings.learner == "softnn" else "Lines to stars"
        )
    if settings.learner == "jsl":
        del titles["ellipse"], titles["pairs"]
    if not settings.has_gaussians:
        del titles["gaussians"]
    if settings.data == OWN:
        del titles["held"]
    return titles


def caption(settings: Settings) -> str:
    """How to read the picture, in Markdown."""
    if settings.has_number:
        return _number_caption(settings)
    return f"{_class_caption(settings)}\n\n{ACCURACY}"


def _class_caption(settings: Settings) -> str:
    if settings.learner == "jsl":
        return JSL
    if settings.view == "curves":
        return CURVES
    line = "purple line" if settings.bends else "ellipse"
    if settings.learner == "softnn":
        following = (
            "Click a case to follow it. Every other labelled case votes on its class, the nearer "
            f"with more weight, and those inside its {line} hold {VOTE_INSIDE:.0%} of the vote."
        )
        return f"{following} {SPACES[settings.embedding]}"
    following = (
        f"Click a case to follow it. Its {line} passes through the farthest reference case of its "
        "own class. A reference case of another class inside it is too near, and those three cases "
        "make a **violated triplet**."
    )
    if not settings.bends and settings.data in ("moons", "rings"):
        return f"{STRAIGHT} {following}"
    return f"{following} {SPACES[settings.embedding]}"


def _number_caption(asked: Settings) -> str:
    settings, said = asked.suited, []
    if asked.learner != settings.learner:
        title = CHOICES["learner"][asked.learner]
        said.append(f"{title} learns only from classes, so XCoSiL is shown.")
    if settings.view == "curves":
        return " ".join([*said, CURVES, "The colours are the cases' numbers."])
    line = "purple line" if settings.bends else "ellipse"
    said.append(NUMBER_DATA[settings.data])
    if settings.learner == "softnn":
        said.append(
            "Click a case to follow it. Its estimate is an average of the other cases' numbers, in "
            f"which the nearer count more. Those inside its {line} make {VOTE_INSIDE:.0%} of it."
        )
    else:
        if settings.data == "wave" and not settings.bends:
            said.append(STRAIGHT_BANDS)
        said.append(
            "XCoSiL estimates from the stars alone. Click a case to follow it. Its "
            f"{line} encloses the {MOST_ALIKE} stars whose numbers are closest to its own, and "
            "learning tries to move the other stars out."
        )
    return f"{NUMBERS}\n\n{' '.join(said)} {SPACES[settings.embedding]}"
