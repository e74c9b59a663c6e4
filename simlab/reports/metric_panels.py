"""A fold's learned metric by the user's columns: curves, local similarity, weights and matrices."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from simlab.analysis.effects import affordable_rows
from simlab.analysis.goodness import problem_names
from simlab.analysis.reading import MetricReading, embedding_at, read_metric
from simlab.background.run import Run
from simlab.embeddings import Spline
from simlab.model import Model
from simlab.phrases import count
from simlab.reports.panel import Panel
from simlab.reports.plots.column_curves import curves_grid
from simlab.reports.plots.matrices import (
    MOST_FEATURES,
    local_figure,
    named_matrix_figure,
    ranked_bars,
    weights_figure,
)

MOST_CURVES = 12

_latest: WeakKeyDictionary[Run, tuple[Model, MetricReading]] = WeakKeyDictionary()


def reading(run: Run, fold: int = 0, epoch: int | None = None) -> MetricReading:
    """A fold's metric, read on its training rows. The latest model's is remembered."""
    model = run.models[fold]
    known, final = _latest.get(run, (None, None))
    if final is None or known is not model:
        final = read_metric(model, run.inputs.data.table.features.iloc[run.splits[fold].train])
        _latest[run] = model, final
    if epoch in (None, model.predictor_.learner.kept_epoch):
        return final
    return final.under(embedding_at(model, epoch))


def curved_columns(run: Run, fold: int = 0) -> list[str]:
    """The columns of a metric that bends, greatest effect first; none for other learners."""
    spec = run.models[fold].spec
    if not spec.learns_metric or spec.has_matrix:
        return []
    return list(reading(run, fold).effects.index)


def curves_panel(run: Run, fold: int = 0, epoch: int | None = None) -> Panel:
    """The curves of the first of `curved_columns`."""
    columns, final = curved_columns(run, fold), reading(run, fold)
    shown = columns[:MOST_CURVES]
    now, end = reading(run, fold, epoch).curves(shown), final.curves(shown)
    if final.has_matrix:
        sentences = [
            "Where a curve is steep, a small difference makes two cases unlike. Where it is flat, "
            "differences do not count. If two cases differ in only one column, their distance is "
            "the difference in height on its curve."
        ]
    else:
        sentences = [
            "These curves are measured, by giving some training rows each value of a column in "
            "turn. Where a curve is steep, a small difference makes two cases unlike."
        ]
    if (end["kind"] == "category").any():
        sentences.append("Categories at one height count as alike. Common ones have larger dots.")
    if (end["faithful"] < 1).any():
        sentences.append(
            "If a curve shows only part of its column's effect, its title says how much."
        )
    if end["kind"].isin(["number", "date"]).any():
        sentences.append("Grey marks divide the training rows into tenths.")
    if len(columns) > len(shown):
        sentences.append(f"These are the {len(shown)} of {len(columns):,} columns that count most.")
    else:
        sentences.append("The columns that count most come first.")
    title = "Each column's curve"
    return Panel("column-curves", title, " ".join(sentences), curves_grid(now, end), wide=True)


def local_panel(run: Run, fold: int, column: str, epoch: int | None = None) -> Panel:
    """One column's local similarity."""
    now, final = reading(run, fold, epoch), reading(run, fold)
    distances = now.local_distances(column)
    limit = max(distances.to_numpy().max(), final.local_distances(column).to_numpy().max())
    about = "Each cell is the distance between two cases that differ only in this column."
    if not final.has_matrix:
        about += " It is an average over some training rows."
    return Panel(
        "local-similarity",
        f"Local similarity: {column}",
        f"{about} A stronger colour means more alike.",
        local_figure(distances, limit),
    )


def column_panels(run: Run, fold: int, column: str, epoch: int | None = None) -> Iterator[Panel]:
    """One column's local similarity, and its curve at a larger size."""
    yield local_panel(run, fold, column, epoch)
    now, final = reading(run, fold, epoch), reading(run, fold)
    yield Panel(
        "column-curve",
        f"Curve: {column}",
        "This is the column's curve, enlarged. Drag across it to zoom in, and double-click to "
        "see the whole range.",
        curves_grid(now.curves([column]), final.curves([column])),
    )


def matrix_panels(run: Run, fold: int, epoch: int, by_column: bool) -> Iterator[Panel]:
    """L and M, of a linear metric or a spline."""
    final = reading(run, fold)
    now, end = reading(run, fold, epoch).matrix(by_column), final.matrix(by_column)
    about_L = "The learned matrix: how much each scaled feature adds to each new axis."
    about_M = (
        "The diagonal shows how much each feature counts in the distance. The other cells show "
        "how two features count together."
    )
    if isinstance(final.embedding, Spline):
        about_L = (
            "L acts on the curves, not on the columns' own values: how much each curve, scaled to "
            "a spread of 1, adds to each axis of the learned space."
        )
        about_M = (
            "M acts on the same scaled curves. The diagonal shows how much each curve counts in "
            "the distance. The other cells show how two curves count together."
        )
    if len(end.names) > MOST_FEATURES:
        about_L += f" The {MOST_FEATURES} heaviest of {len(end.names):,} are shown."
    if any(len(part) > 1 for part in end.parts):
        about_L += " Cells for a column of categories show only a size, with no sign."
        about_M += " Cells for a column of categories show only a size, with no sign."
    yield Panel("matrix-L", "L", about_L, named_matrix_figure(now, end, squared=False))
    yield Panel("matrix-M", "M = LLᵀ", about_M, named_matrix_figure(now, end, squared=True))


def weights_panel(run: Run, fold: int, epoch: int, by_column: bool) -> Panel:
    """How much each column counts: its weight under a matrix, or else its measured effect."""
    now = reading(run, fold, epoch)
    if not now.has_matrix:
        return _effects_panel(now)
    weights = now.weights(by_column)["weight"]
    if isinstance(now.embedding, Spline):
        about = (
            "How far apart each feature puts the training rows, relative to the average feature. "
            "This combines the feature's curve with its row of L."
        )
        figure = weights_figure(weights, "the average")
    else:
        about = "How far a step in each scaled feature moves a case, relative to the average."
        if len(weights) < len(now.preprocessor.names):
            about += " For categories, a step is a change from one to another."
        figure = weights_figure(weights)
    return Panel("feature-weights", "Feature weights", about, figure)


def _effects_panel(now: MetricReading) -> Panel:
    effects = now.effects["effect"]
    rows = min(affordable_rows(now.rows.shape[1], len(effects)), len(now.rows))
    about = (
        f"This metric has no matrix, so each column is shuffled among {count(rows, 'training row')}"
        ". Its effect is how far that moves them in the learned space, as a share of the distance "
        "between two rows."
    )
    measured = int(np.isfinite(effects).sum())
    if measured < len(effects):
        about += (
            f" The {len(effects):,} columns were shuffled in groups first, and only the "
            f"{measured} in the groups with most effect were then measured singly."
        )
    if measured > MOST_FEATURES:
        about += f" The first {MOST_FEATURES} are shown."
    figure = ranked_bars(effects.dropna(), "movement when shuffled", ".0%")
    return Panel("column-effects", "Each column's effect", about, figure)


def weight_names(model: Model) -> list[str]:
    """What each of a model's sets of weights is for. A regressor has one."""
    return ["The estimate"] if model.spec.regresses else problem_names(model.learner_)
