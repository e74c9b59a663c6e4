"""The training rows on a plane that follows the taught metric from one answer to the next."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from scipy.linalg import orthogonal_procrustes

from simlab.analysis import projections
from simlab.embeddings import Embedding
from simlab.inputs.prepared import Prepared
from simlab.reports.plots.colouring import Group, colouring_of
from simlab.reports.plots.judging_figures import REACH, plane_figure
from simlab.reports.plots.style import GREY
from simlab.reports.projection_views import shown_rows

MOST_ROWS = 300  # more would not glide smoothly
WITHIN_FRAME = 0.98  # the share of rows that set the scale, so that a few far ones do not


class TaughtPlane:
    """A fixed sample of the training rows, and where each lay when it was last placed."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        self.rows = shown_rows(data.split.train, data.codes, MOST_ROWS, data.setup.seed)
        self._scaled = self._scale(self.rows)
        self._last = projections.pca(self._scaled).place(self._scaled)

    def place(self, embedding: Embedding, also: Sequence[int] = ()) -> np.ndarray:
        """The sample and then some more rows, on the plane of greatest variance under a metric.

        The plane is turned or mirrored to lie as the last one did, so that only what was learned
        moves. It is scaled to fill the frame, and a row beyond the frame is put at its edge.
        """
        scaled = np.vstack([self._scaled, self._scale(also)]) if len(also) else self._scaled
        points, n = embedding.offsets(scaled, self._scaled.mean(axis=0)), len(self.rows)
        xy = projections.pca(points[:n]).place(points)
        xy = xy @ orthogonal_procrustes(xy[:n], self._last)[0]
        if size := np.quantile(np.linalg.norm(xy[:n], axis=1), WITHIN_FRAME):
            xy /= size
            self._last = xy[:n]
        return xy.clip(-0.96 * REACH, 0.96 * REACH)

    def figure(
        self,
        embedding: Embedding,
        question: Sequence[int] = (),
        *,
        outcomes: bool = True,
        height: int = 420,
    ) -> go.Figure:
        """`place`, with a question's cases marked. Without ``outcomes``, all rows are grey."""
        table = self.data.table
        if outcomes and table.has_outcome:
            labels = table.labels.iloc[self.rows]
            groups = colouring_of(table, labels).groups(labels, with_key=True)
        else:
            groups = [Group(-1, "rows", np.ones(len(self.rows), bool), {"color": GREY}, False)]
        asked = {row: table.case_names[row] for row in question}
        xy = self.place(embedding, question)
        return plane_figure(xy, groups, asked, table.case_names[self.rows], height)

    def _scale(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.data.preprocessor.transform(self.data.table.features.iloc[list(rows)])
