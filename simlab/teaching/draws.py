"""One comparison, repeated on many random draws of the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import plotly.graph_objects as go

from simlab.experiments.statistics import mean_of
from simlab.reports.plots.style import ACCENT, GREY, new_figure
from simlab.teaching.film import record_classes
from simlab.teaching.settings import Settings

DRAWS = 50
HEIGHT = 230


@dataclass(frozen=True, eq=False)
class Draws:
    """The final held-out accuracy under two settings. A draw's place is its seed."""

    before: np.ndarray
    after: np.ndarray

    @classmethod
    def of(cls, before: Settings, after: Settings) -> Self:
        return cls(_accuracies(before), _accuracies(after))

    @property
    def gains(self) -> np.ndarray:
        """Each draw's change of accuracy, in percentage points."""
        return (100 * (self.after - self.before)).round(6)

    @property
    def is_clear(self) -> bool:
        """Whether the 95% interval of the mean gain leaves out zero."""
        return bool(mean_of(self.gains).p < 0.05)

    @property
    def typical(self) -> int:
        """The draw whose two accuracies are nearest the means, of those that change as they do.

        With a few labels a single draw often goes against the mean, and a picture of it would
        teach the opposite of what usually happens.
        """
        gains = self.gains
        alike = np.sign(gains) == np.sign(gains.mean())
        if not self.is_clear:
            alike |= gains == 0
        away = np.hypot(self.before - self.before.mean(), self.after - self.after.mean())
        return int(np.where(alike, away, np.inf).argmin())

    def figure(self) -> go.Figure:
        """A bar for each draw's gain, from the lowest to the highest, and a line at the mean."""
        gains = self.gains
        order = np.argsort(gains, kind="stable")
        places = np.arange(1, len(gains) + 1)
        figure = new_figure(
            HEIGHT,
            xaxis={"title": {"text": "Draws, from worst to best"}, "showticklabels": False},
            yaxis={"title": {"text": "Gain in points"}},
            showlegend=True,
            dragmode=False,
        )
        hover = "%{y:+.1f} points<extra></extra>"
        figure.add_bar(
            x=places.tolist(),
            y=gains[order].tolist(),
            marker_color=GREY,
            name="one draw",
            hovertemplate=hover,
        )
        figure.add_scatter(
            x=places[order == self.typical].tolist(),
            y=[gains[self.typical]],
            mode="markers",
            marker={"color": ACCENT, "size": 12},
            name="the draw in the pictures",
            hovertemplate=hover,
        )
        return figure.add_scatter(
            x=[0.5, len(gains) + 0.5],
            y=[gains.mean()] * 2,
            mode="lines",
            line={"color": ACCENT, "dash": "dash", "width": 1.5},
            name="mean",
            hoverinfo="skip",
        )


def _accuracies(settings: Settings) -> np.ndarray:
    films = (record_classes(replace(settings, seed=seed)) for seed in range(DRAWS))
    return np.array([film.right(film.frames[-1]) / len(film.toy.X_test) for film in films])
