"""The lessons. The text explains; every number and every claim about a result is computed."""

from collections.abc import Callable
from dataclasses import dataclass

from simlab.teaching import findings
from simlab.teaching.lesson_panels import Finding, LessonPanel
from simlab.teaching.settings import CHOICES, EPOCHS

__all__ = ["LESSONS", "Finding", "Lesson", "LessonPanel"]


@dataclass(frozen=True)
class Lesson:
    """``run`` takes one of ``values``, which the slider called ``dial`` sets.

    Examples
    --------
    >>> outcome = LESSONS["distance"].run(10)
    >>> [panel.title for panel in outcome.panels]
    ['Euclidean distance', 'Learned distance']
    """

    text: str
    task: str
    dial: str
    values: range
    default: int
    run: Callable[[int], Finding]


LESSONS = {
    "distance": Lesson(
        "Each dot is a **case**, and its colour is its class. A new case gets the class whose "
        "**reference cases**, the stars, are nearest. The background shows that class.\n\n"
        "**Euclidean distance** counts every direction alike, so the places equally far from a "
        "case form a circle. But when classes are long and thin, a step along a class matters "
        "less than a step across it. A **learned distance** can turn the circle into an ellipse "
        "that follows the classes.",
        "Stretch the classes less, then more. When does the circle start to mislead?",
        "Stretch",
        CHOICES["level"],
        8,
        findings.distance,
    ),
    "triplet": Lesson(
        "A **triplet** is a case, a reference case (a star) of its own class, and one of another "
        "class. It is **violated** when the other class's star is the nearer one.\n\n"
        "Its **excess** is then the difference of the two squared distances. The mean excess is "
        "the **energy** of the case's class, and learning reshapes the distance to lower it. "
        "The ellipse passes through the farthest star of the case's own class, so any other "
        "class's star inside it is in a violated triplet.",
        "Move through the epochs, and watch which stars are inside the ellipse.",
        "Epochs (passes over the data)",
        CHOICES["frame"],
        0,
        findings.triplet,
    ),
    "reference": Lesson(
        "Every case is compared with the same few **reference cases**, the stars, so each of them "
        "counts in every prediction. One that lies far from its class makes that class look like "
        "a poor fit for its own cases.\n\n"
        "Learning can reshape the distance to limit the damage, but it cannot drop a reference "
        "case. At the slider's far end, the moved star is simply a case with the wrong label.",
        "Move the star out of its class. How far can it go before the mistakes pile up?",
        "How far one reference case strays (%)",
        CHOICES["stray"],
        100,
        findings.reference,
    ),
    "unlabelled": Lesson(
        "A **label** tells a learner a case's class, and labels are often costly. The true classes "
        "here are two rings, shown by the small coloured marks. The learner is given only the "
        "labels of the large ones.\n\n"
        "The learner, **JSL**, compares a case with a few **landmarks**, the diamonds. A "
        "landmark needs no label, so the grey, unlabelled cases can show JSL *where the data lie*. "
        "They do not show *which class* lies where, so they can also mislead it.",
        "Add labels one at a time. Do the unlabelled cases still help?",
        "Labels per class",
        range(1, 11),
        1,
        findings.unlabelled,
    ),
    "matrix": Lesson(
        "A **matrix** can stretch and turn the plane, but it cannot bend it. Here one class "
        "surrounds the other, and it still does after any stretch. With a matrix, this learner "
        "(XCoSiL) separates two classes by a straight line, and no line separates these.\n\n"
        "A **spline** first passes each feature through a learned curve, so the boundary can "
        "bend. A network can bend it too. Another remedy is to let the nearest cases vote.",
        "Go back to the start, and then move forward. Does more training ever rescue the matrix?",
        "Epochs (passes over the data)",
        CHOICES["frame"],
        EPOCHS,
        findings.matrix,
    ),
}
