"""The searched cases on a plane, with a query and its matches marked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.analysis import projections
from simlab.datasets.labels import class_codes
from simlab.datasets.table import Table
from simlab.model import Model
from simlab.reports.plots.colouring import Colouring, OneColour, colouring_of
from simlab.reports.plots.scatter import Dots, hover_texts, projection_figure
from simlab.reports.plots.style import ACCENT
from simlab.reports.projection_views import shown_rows

MOST_ROWS = 3000
MOST_NUMBERED = 20  # more ranks than this would hide one another
QUERY_ID = -1  # a row's id is its position


class SearchView:
    """Cases, or a sample of them, in a model's learned space. A ``table`` gives their outcomes.

    Examples
    --------
    >>> from simlab import KNN, Model, load_dataset
    >>> iris = load_dataset("iris")
    >>> model = Model(KNN()).fit(iris.features, iris.labels)
    >>> view = SearchView(model, iris.features, iris)
    >>> figure = view.figure(iris.features.iloc[[0]], matches=[17, 27])
    >>> [trace.text for trace in figure.data if trace.name == "matches"]
    [('1', '2')]
    """

    def __init__(self, model: Model, cases: pd.DataFrame, table: Table | None = None) -> None:
        self._preprocessor = preprocessor = model.preprocessor_
        self._cases = cases.reindex(columns=preprocessor.columns)
        self._labels = table.labels if table is not None and table.has_outcome else None
        codes = np.zeros(len(cases), dtype=int)
        if table is not None and table.classes:
            codes = class_codes(table.labels, table.classes)
        #: The positions of the cases that are always drawn.
        self.rows = shown_rows(np.arange(len(cases)), codes, MOST_ROWS, seed=0)
        scaled = preprocessor.transform(self._cases.iloc[self.rows])
        self._projection = projections.learned(scaled, model.embedding_)
        self._colouring: Colouring | OneColour = OneColour()
        if table is not None and table.has_outcome:
            self._colouring = colouring_of(table, table.labels.iloc[self.rows])
        self._sample = self._dots(self.rows)

    def figure(
        self,
        query: pd.DataFrame | None = None,
        matches: Sequence[int] = (),
        row: int | None = None,
        height: int = 440,
    ) -> go.Figure:
        """The cases, with rings and ranks on the ``matches`` and a star on the query.

        The query takes the values that it lacks from its first match, since they have no effect on
        the search. If it is a ``row`` of the cases, that row is among those drawn.
        """
        wanted = [*matches] if row is None else [*matches, row]
        dots = self._sample
        if len(extra := np.setdiff1d(wanted, self.rows).astype(int)):
            dots = dots.joined(self._dots(extra))
        axes = self._projection.axes
        figure = projection_figure(dots, dots.none(), self._colouring, axes, height=height)
        *cases, rings = figure.data
        spots = pd.DataFrame(dots.xy, index=dots.ids)
        x, y = spots.loc[list(matches)].to_numpy().T.tolist()
        ranks = [str(rank) if rank <= MOST_NUMBERED else "" for rank in range(1, len(x) + 1)]
        ring = {"symbol": "circle-open", "size": 16, "line": {"width": 1.5}}
        text = {"text": ranks, "textposition": "top center", "textfont": {"size": 14}}
        marks = [
            {
                "name": "matches",
                "x": x,
                "y": y,
                "mode": "markers+text",
                "marker": ring,
                "meta": "ink",
            }
            | text
        ]
        if query is not None:
            x, y = self._place(query, matches)
            star = {"symbol": "star", "size": 20, "color": ACCENT, "line": {"width": 1.5}}
            place = {"x": [x], "y": [y], "customdata": [QUERY_ID]}
            marks.append({"name": "query", "mode": "markers", "marker": star} | place)
        for mark in marks:
            figure.add_trace(type(rings)(mark, showlegend=False, hoverinfo="skip"))
        figure.update_traces(cliponaxis=False, selector={"type": "scatter", "hoverinfo": "skip"})
        figure.data = (*cases, *figure.data[-len(marks) :], rings)  # the picker expects these last
        return figure

    def _place(self, query: pd.DataFrame, matches: Sequence[int]) -> np.ndarray:
        preprocessor = self._preprocessor
        given = query.reindex(columns=preprocessor.columns)
        scaled = preprocessor.transform(given)
        if len(matches):
            widths = [len(encoder.names) for encoder in preprocessor.encoders.values()]
            gaps = preprocessor.gaps(given).repeat(widths, axis=1)
            scaled = np.where(gaps, preprocessor.transform(self._cases.iloc[[matches[0]]]), scaled)
        return self._projection.place(scaled)[0]

    def _dots(self, rows: np.ndarray) -> Dots:
        cases = self._cases.iloc[rows]
        xy = self._projection.place(self._preprocessor.transform(cases))
        labels = None if self._labels is None else self._labels.iloc[rows]
        hover = hover_texts(cases.index, labels, cases)
        return Dots(xy, pd.Series(index=rows) if labels is None else labels, rows, hover)
