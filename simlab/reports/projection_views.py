"""A study's training rows and references on a plane, for the picker and for the results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.advice.assessment import Assessment
from simlab.analysis import projections
from simlab.background.run import Run
from simlab.background.turns import quick_turn
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.table import Table
from simlab.embeddings import Embedding
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_files import point_names
from simlab.inputs.reference_set import ReferenceSet
from simlab.phrases import name_all
from simlab.reports.contents import StudyContents
from simlab.reports.plots.colouring import colouring_of
from simlab.reports.plots.scatter import Dots, Marks, hover_texts, projection_figure, thumbnail

PROJECTIONS = {
    "pca": "PCA",
    "lda": "LDA",
    "tsne": "t-SNE",
    "features": "Two features",
    "learned": "Learned metric",
}
MOST_ROWS = 5000
MOST_TSNE_ROWS = 1500
MOST_PREVIEW_ROWS = 600

_views: WeakKeyDictionary[Prepared, dict[str, "View"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class View:
    """A projection with the rows that it shows. ``key`` changes whenever the plane does."""

    key: str
    projection: projections.Projection
    preprocessor: Preprocessor
    table: Table
    labels: pd.Series  # the table's, less any that are hidden
    rows: np.ndarray

    def figure(
        self,
        references: ReferenceSet | None = None,
        height: int = 420,
        marks: Marks | None = None,
        also: Sequence[int] = (),
    ) -> go.Figure:
        """The rows, with the set's points as stars. Picked and marked rows are always shown."""
        references, marks, table = references or ReferenceSet(), marks or {}, self.table
        picked, labels = sorted(references.rows), references.point_labels
        wanted = [i for ids in (picked, also, *marks.values()) for i in ids if i >= 0]
        rows = np.union1d(self.rows, wanted).astype(int)
        features, names = table.features.iloc[rows], point_names(references)
        points = references.points.reindex(columns=self.preprocessor.names, fill_value=0.0)
        return projection_figure(
            self._dots(features, features, self.labels.iloc[rows], rows, table.case_names[rows]),
            self._dots(points, self.preprocessor.describe(points), labels, points.index, names),
            colouring_of(table, self.labels.iloc[self.rows]),
            self.projection.axes,
            ringed=picked,
            marks=marks,
            height=height,
        )

    def moved(self, point: pd.DataFrame, xy: Sequence[float]) -> pd.DataFrame:
        """An encoded point after the least change to its numbers that brings it to a spot."""
        features, W = self.preprocessor, self.projection.matrix
        if W is None:
            raise ValueError("A point can be placed only on a linear projection.")
        numeric = np.isin(features.names, features.columns)
        scaled = features.transform(point)
        shift = np.asarray(xy, dtype=float) - self.projection.place(scaled)
        return features.unscale(scaled + shift @ np.linalg.pinv(W * numeric[:, None]))

    def _dots(
        self, cases: pd.DataFrame, readable: pd.DataFrame, labels: Any, ids: Any, names: Any
    ) -> Dots:
        xy = self.projection.place(self.preprocessor.transform(cases))
        return Dots(xy, labels, np.asarray(ids), hover_texts(names, labels, readable))


def shown_rows(rows: np.ndarray, codes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most ``most`` rows at random, with a few of every class so that each can be picked."""
    if len(rows) <= most:
        return rows
    rows = np.random.default_rng(seed).permutation(rows)
    rank = pd.Series(codes[rows]).groupby(codes[rows]).cumcount().to_numpy()
    return np.sort(rows[np.argsort(rank >= 5, kind="stable")[:most]])


def _sample(data: Prepared, rows: np.ndarray, labels: pd.Series, most: int) -> np.ndarray:
    """`shown_rows` for any outcome. A number's lowest and highest rows are always among them."""
    codes = np.where(labels.isna(), -1, data.codes)
    if data.table.outcome == "number" and len(known := rows[codes[rows] >= 0]):
        values = labels.to_numpy()[known]
        codes[known[[values.argmin(), values.argmax()]]] = codes.max() + 1
    return shown_rows(rows, codes, most, data.setup.seed)


def learned_run(study: StudyContents) -> Run | None:
    """The latest run whose metric may guide picks: one that saw only today's training rows."""
    for run in reversed(study.runs):
        moved = set(study.inputs.data.changes_since(run.inputs.data)) - {"the labels"}
        if (
            len(run.splits) == len(run.models) == 1
            and run.models[0].spec.learns_metric
            and not moved
        ):
            return run
    return None


def study_view(
    study: StudyContents, kind: str = "pca", features: tuple[str, str] | None = None
) -> View:
    """One of `PROJECTIONS` of the training rows. It is remembered, so that a click is cheap."""
    if kind not in PROJECTIONS:
        raise ValueError(f"Unknown projection {kind!r}. The choices are {name_all(PROJECTIONS)}.")
    data = study.inputs.data
    names = data.preprocessor.names
    run = learned_run(study) if kind == "learned" else None
    if kind == "learned" and run is None:
        raise ValueError(
            "There is no learned metric for this data and split yet. Train on one split first."
        )
    features = features or (names[0], names[min(1, len(names) - 1)])
    if len(features) != 2 or not set(features) <= set(names):
        raise ValueError(f"Choose two features from {name_all(names)}.")
    basis = (run.number, run.epoch) if run else kind == "lda" and data.digest
    key = repr((data.source.fingerprint, data.setup, kind, features, basis))
    latest = _views.setdefault(data, {})
    if kind in latest and latest[kind].key == key:
        return latest[kind]

    most = MOST_TSNE_ROWS if kind == "tsne" else MOST_ROWS
    rows = _sample(data, data.split.train, data.table.labels, most)
    X = data.preprocessor.transform(data.table.features.iloc[rows])
    if run:
        projection = projections.learned(X, run.models[0].embedding_)
    elif kind == "lda":
        projection = projections.lda(X, data.codes[rows])  # a number's codes are its bands
    elif kind == "tsne":
        with quick_turn():
            projection = projections.tsne(X, data.setup.seed)
    elif kind == "features":
        projection = projections.two_features(data.preprocessor, *features)
    else:
        projection = projections.pca(X)
    latest[kind] = View(key, projection, data.preprocessor, data.table, data.table.labels, rows)
    return latest[kind]


def view_named(study: StudyContents, key: str) -> View | None:
    """The remembered view with this key, unless the data have changed since it was drawn."""
    return next((v for v in _views.get(study.inputs.data, {}).values() if v.key == key), None)


def run_view(run: Run, fold: int, embedding: Embedding | None) -> View:
    """A fold's training rows in a learned space, or under the Euclidean distance if None."""
    data, preprocessor = run.inputs.data, run.models[fold].preprocessor_
    labels = run.labels(fold)
    rows = _sample(data, run.splits[fold].train, labels, MOST_ROWS)
    X = preprocessor.transform(data.table.features.iloc[rows])
    projection = projections.pca(X) if embedding is None else projections.learned(X, embedding)
    return View("", projection, preprocessor, data.table, labels, rows)


def run_projection(
    run: Run, fold: int, embedding: Embedding | None, epoch: int | None = None
) -> go.Figure:
    """`run_view`, with the references as they stood at an epoch, by default the model's own."""
    shown = run.models[fold].predictor_.learner.chosen.spec.takes_references
    return run_view(run, fold, embedding).figure(run.references(fold, epoch) if shown else None)


def preview_figure(
    scored: Assessment, references: ReferenceSet, marks: Marks, height: int
) -> go.Figure:
    """A sample of the rows under a trial's metric, with the cases of a set that may be newer."""
    data = scored.inputs.data
    rows = _sample(data, data.split.train, data.table.labels, MOST_PREVIEW_ROWS)
    X = data.preprocessor.transform(data.table.features.iloc[rows])
    projection = projections.learned(X, scored.found["trial"].embedding)
    view = View("", projection, data.preprocessor, data.table, data.table.labels, rows)
    return thumbnail(view.figure(references, height, marks))
