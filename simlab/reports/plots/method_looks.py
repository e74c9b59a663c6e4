"""How each method is drawn. Its look follows from its name, so it is the same in every chart.

The colour and the marker's shape stand for the learner, and a learner's variants share a colour.
The dashes stand for the classifier, and a hollow marker for the reference set as the case base.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from simlab.experiments.plan import CASE_BASES, ComparisonPlan
from simlab.reports.plots.style import CLASS_COLOURS, GREY

BLUE, ORANGE, GREEN, PINK, RED, SKY, OLIVE, PURPLE, BROWN, INDIGO = CLASS_COLOURS
#: There are more learners than colours that can be told apart. Those that are compared by
#: default, or in one of the papers, have different colours, and the rest have different shapes.
LEARNERS = {
    "Euclidean": (GREY, "circle"),
    "XCoSiL": (BLUE, "circle"),
    "XCoSiL, learned points": (BLUE, "star"),
    "XCoSiL, spline": (BLUE, "diamond"),
    "XCoSiL, network": (BLUE, "square"),
    "CCoSiL": (RED, "square"),
    "SoftNN": (PINK, "diamond"),
    "SoftNN, network": (PINK, "square"),
    "AutoMetric": (PURPLE, "star"),
    "LMNN": (ORANGE, "square"),
    "LMNN, diagonal": (ORANGE, "diamond"),
    "NCA": (PINK, "triangle-up"),
    "ITML": (RED, "triangle-up"),
    "LRML": (OLIVE, "triangle-down"),
    "TripletMetric": (SKY, "triangle-down"),
    "JSL": (INDIGO, "star"),
    "BBS": (SKY, "circle"),
    "SLLC": (PURPLE, "diamond"),
    "Linear SVM": (GREEN, "square"),
    "Logistic regression": (GREEN, "triangle-up"),
    "Ridge regression": (GREEN, "triangle-down"),
    "Random forest": (BROWN, "triangle-up"),
    "Histogram boosting": (OLIVE, "square"),
}
#: For any other learner, such as one of the user's own.
SPARE_SHAPES = (
    "cross", "x", "pentagon", "hexagram", "hourglass", "bowtie", "triangle-left", "triangle-right",
    "diamond-tall", "diamond-wide", "star-square", "star-triangle-up",
)  # fmt: skip
DASHES = {"knn": "solid", "ccoat": "dash", "coat": "dot"}
KEY = (
    "The colour and the marker's shape show the learner. Lines are dashed for CCoAT and dotted for "
    "CoAT, and a hollow marker means that the case base is the reference set."
)


@dataclass(frozen=True)
class Look:
    """A method's colour, the shape of its markers, and the dashes of its line."""

    colour: str
    shape: str
    dash: str = "solid"
    hollow: bool = False

    def marker(self, size: int) -> dict[str, Any]:
        marker = {"color": self.colour, "symbol": self.shape, "size": size}
        if self.hollow:
            marker |= {"symbol": f"{self.shape}-open", "line": {"width": 2}}
        return marker

    def curve(self) -> dict[str, Any]:
        """The arguments of a line with markers."""
        line = {"color": self.colour, "dash": self.dash}
        return {"mode": "lines+markers", "line": line, "marker": self.marker(9)}


def learner_looks(titles: Iterable[str]) -> dict[str, Look]:
    """A different look for each learner. Its colour depends on nothing but its own title.

    Examples
    --------
    >>> looks = learner_looks(["LMNN", "LMNN, my way"])
    >>> looks["LMNN"].colour == looks["LMNN, my way"].colour, len(set(looks.values()))
    (True, 2)
    """
    looks: dict[str, Look] = {}
    for title in sorted(set(titles)):
        looks[title] = Look(*LEARNERS[title]) if title in LEARNERS else _spare(title, looks)
    return looks


def method_looks(plan: ComparisonPlan) -> dict[str, Look]:
    """The look of each method that a comparison can draw, on either case base."""
    looks = {}
    for title, look in learner_looks(plan.entrants).items():
        looks[title] = look
        for classifier in plan.classifiers:
            for base in CASE_BASES:
                name = plan.method_name(title, classifier, base)
                looks[name] = replace(look, dash=DASHES[classifier], hollow=base == "references")
    return looks


def _spare(title: str, taken: dict[str, Look]) -> Look:
    number = zlib.crc32(title.encode())  # unlike hash(), it is the same in every process
    family = title.partition(",")[0]
    colour = (
        LEARNERS[family][0] if family in LEARNERS else CLASS_COLOURS[number % len(CLASS_COLOURS)]
    )
    start = number // len(CLASS_COLOURS) % len(SPARE_SHAPES)
    looks = [Look(colour, shape) for shape in SPARE_SHAPES[start:] + SPARE_SHAPES[:start]]
    return next((look for look in looks if look not in taken.values()), looks[0])
