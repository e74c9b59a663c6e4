"""How rows are coloured by their outcome: by class, by grade, or along a scale for a number."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.labels import class_codes
from simlab.datasets.number_labels import distinct_texts
from simlab.datasets.table import Table
from simlab.reports.plots.style import (
    GREY,
    NumberScale,
    class_colours,
    class_shape,
    short,
    short_names,
)

LEGEND_CLASSES = 20
MOST_BARS = 12
ROUND_STEPS = (1, 2, 5, 10)


class Group(NamedTuple):
    """The rows that one trace draws. The unlabelled ones have the code −1."""

    code: int
    name: str
    members: np.ndarray
    marker: dict[str, Any]
    in_legend: bool


class Bars(NamedTuple):
    """The bars that rows are counted in, with each row's bar, or −1."""

    names: list[Any]
    codes: np.ndarray
    colours: list[str]


class ByClass:
    """A colour and a shape for each class or grade."""

    def __init__(self, classes: list[Any], ordered: bool) -> None:
        self.classes, self.colours = classes, class_colours(len(classes), ordered)

    def groups(self, labels: pd.Series, with_key: bool) -> list[Group]:
        codes = class_codes(labels, self.classes)
        in_legend = with_key and len(self.classes) <= LEGEND_CLASSES
        names, groups = short_names(self.classes), []
        for code in np.unique(codes[codes >= 0]).tolist():
            marker = {"color": self.colours[code], "symbol": class_shape(code)}
            groups.append(Group(code, names[code], codes == code, marker, in_legend))
        return groups + _unlabelled(codes < 0, in_legend)

    def bars(self, labels: pd.Series) -> Bars:
        return Bars(self.classes, class_codes(labels, self.classes), self.colours)


class ByNumber:
    """A colour along a scale, which has a colour bar for its key."""

    def __init__(self, values: pd.Series) -> None:
        self.scale = NumberScale(values)
        self.title = "outcome" if values.name is None else values.name

    def groups(self, labels: pd.Series, with_key: bool) -> list[Group]:
        values = labels.to_numpy(dtype=float)
        known, groups = ~np.isnan(values), []
        if known.any():
            marker = self.scale.marker(values[known], self.title if with_key else None)
            groups.append(Group(0, short(self.title), known, marker, in_legend=False))
        return groups + _unlabelled(~known, with_key)

    def bars(self, labels: pd.Series) -> Bars:
        """A histogram with round limits, or a bar for each value if there are only a few."""
        values = labels.to_numpy(dtype=float)
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) <= MOST_BARS:
            starts, middles, names = distinct, distinct, distinct_texts(distinct)
        else:
            edges = _round_edges(distinct[0], distinct[-1])
            starts, middles = edges[:-1], (edges[:-1] + edges[1:]) / 2
            names = [f"{low} to {high}" for low, high in pairwise(distinct_texts(edges))]
        codes = np.searchsorted(starts[1:], values, side="right")
        colours = [self.scale.colour(middle) for middle in middles]
        return Bars(names, np.where(np.isnan(values), -1, codes), colours)


class OneColour:
    """For rows that have no outcome to show."""

    def groups(self, labels: pd.Series, with_key: bool) -> list[Group]:
        if not len(labels):
            return []
        return [Group(0, "cases", np.ones(len(labels), dtype=bool), {"color": GREY}, False)]


Colouring = ByClass | ByNumber


def colouring_of(table: Table, shown: pd.Series) -> Colouring:
    """The colours of a table's rows. A number's scale spans the outcomes that are ``shown``."""
    if table.outcome == "number":
        return ByNumber(shown.rename(table.labels.name))
    return ByClass(table.classes, ordered=table.outcome == "ordered")


def _unlabelled(members: np.ndarray, in_legend: bool) -> list[Group]:
    if not members.any():
        return []
    return [Group(-1, "unlabelled", members, {"color": GREY, "symbol": class_shape(-1)}, in_legend)]


def _round_edges(low: float, high: float) -> np.ndarray:
    """Multiples of a round step that enclose a range in at most `MOST_BARS` stretches."""
    least = (high - low) / (MOST_BARS - 1)
    unit = 10 ** np.floor(np.log10(least))
    step = unit * next(size for size in ROUND_STEPS if size * unit >= least)
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)
