"""What a lesson shows for one position of its slider: pictures, numbers and a conclusion."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from simlab.reports.plots import plane
from simlab.reports.plots.style import class_colour
from simlab.teaching.drawing import figure, pictures
from simlab.teaching.film import Film
from simlab.teaching.playground import Readout, accuracy
from simlab.teaching.settings import Settings

HEIGHT = 375  # until the page fits it to the screen
MISTAKE = {"symbol": "x", "size": 7, "line": {"width": 0.5}}
HOW_SCORED = (
    "**Accuracy** is measured on held-out cases, which the learner never saw. Each one that it "
    "gets wrong is a cross, in the colour of its true class."
)


@dataclass(frozen=True, eq=False)
class LessonPanel:
    """A titled picture or table, with the numbers or the words that go under it."""

    title: str
    content: go.Figure | pd.DataFrame
    readouts: list[Readout]
    about: str = ""


@dataclass(frozen=True, eq=False)
class Finding:
    """Two panels, the conclusion that they lead to, and the Playground's settings for the same.

    ``about`` says how to read the two panels, and ``further`` ones go below it.
    """

    panels: tuple[LessonPanel, LessonPanel]
    finding: str
    settings: Settings
    further: tuple[LessonPanel, ...] = ()
    about: str = HOW_SCORED


def picture(film: Film, settings: Settings) -> go.Figure:
    return figure(film, settings, HEIGHT, narrow=True)


def scored_panel(
    title: str, film: Film, settings: Settings, beside: Readout
) -> tuple[LessonPanel, float]:
    """A frame with a cross on each held-out case that it gets wrong, and its accuracy.

    The crosses, the readout and the accuracy come from the frame that is drawn, so a conclusion
    that is worded from this accuracy agrees with the picture.
    """
    toy, frame = film.toy, film.frame_at(settings.frame)
    wrong = film.wrong(frame)
    crosses = [
        plane.dots(
            toy.X_test[wrong & (toy.test_codes == code)], {**MISTAKE, "color": class_colour(code)}
        )
        for code in toy.classes
    ]
    layers = pictures(film, settings, [frame])[0]
    # The crosses lie over the cases, and under the stars and landmarks.
    over = 1 + max(place for place, layer in enumerate(layers) if "customdata" in layer)
    layers = [*layers[:over], *crosses, *layers[over:], plane.key("held-out mistake", MISTAKE)]
    drawn = plane.plane_figure(layers, HEIGHT, legend_beside=False)
    right = film.right(frame)
    panel = LessonPanel(title, drawn, [accuracy("Accuracy", right, film), beside])
    return panel, right / len(toy.X_test)
