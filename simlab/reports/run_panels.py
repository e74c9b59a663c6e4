"""What a run learned, as the figures and tables that the Results page and the report both show."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from simlab.analysis import bounds, goodness
from simlab.analysis.reading import embedding_at
from simlab.background.run import Run
from simlab.datasets.encoders import Category, Encoder
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.reports import metric_panels
from simlab.reports.panel import Panel
from simlab.reports.plots.weights import add_landmarks, margins_figure, signed_bars
from simlab.reports.projection_views import run_projection, run_view

BOUND_COLUMNS = ["Problem", "Training loss", "Held-out loss", "Measured gap"]


def epochs_kept(run: Run, fold: int) -> tuple[list[int], int]:
    """The epochs whose metric can be shown, and the model's own."""
    model = run.models[fold]
    own = model.predictor_.learner.kept_epoch
    earlier = model.history_.matrices if model.spec.replays else {}
    return sorted({*earlier, own}), own


def problems(run: Run, fold: int) -> list[str]:
    """What each of a classifier's sets of weights separates; none for a metric."""
    model = run.models[fold]
    return metric_panels.weight_names(model) if model.spec.weighs else []


def has_categories(run: Run, fold: int) -> bool:
    """Whether `panels` differ by column and by 0/1 column."""
    model = run.models[fold]
    if not any(map(_is_spread_out, model.preprocessor_.encoders.values())):
        return False
    if model.spec.learns_metric:
        return metric_panels.reading(run, fold).has_matrix
    return bool(model.spec.weighs)


def panels(
    run: Run, fold: int = 0, epoch: int | None = None, problem: int = 0, by_column: bool = True
) -> Iterator[Panel]:
    """A fold's model: a metric at one of `epochs_kept`, or weights for one of `problems`.

    Weights and matrices are ``by_column``, or else have a line for each category.
    """
    model = run.models[fold]
    spec, by_column = model.spec, by_column and has_categories(run, fold)
    if spec.learns_metric:
        epoch = epochs_kept(run, fold)[1] if epoch is None else epoch
        if metric_panels.reading(run, fold).has_matrix:
            yield from metric_panels.matrix_panels(run, fold, epoch, by_column)
        yield from _before_and_after(run, fold, embedding_at(model, epoch), epoch)
        yield metric_panels.weights_panel(run, fold, epoch, by_column)
    elif spec.weighs == "landmarks":
        yield from _landmarks(run, fold, problem, by_column)
    else:
        distance = "keeps the Euclidean distance" if spec.has_metric else "measures no distances"
        about = (
            f"This learner {distance}. The rows are projected by principal component analysis "
            "(PCA)."
        )
        yield Panel("before", "The training rows", about, run_projection(run, fold, None))
    if spec.weighs == "features":
        about = (
            f"{problems(run, fold)[problem]}: each bar is how much the model's output rises when "
            "that scaled feature rises by 1."
        )
        weights, names = model.learner_.coef_[problem], model.preprocessor_.names
        if by_column:
            about += " For a column of categories, it is the most that a change of category adds."
            weights, names = _by_column(weights, model.preprocessor_, np.ptp)
        bars = signed_bars(weights, names, "weight")
        yield Panel("feature-weights", "Feature weights", about, bars)
    if spec.weighs == "landmarks":
        yield from _guarantees(run, fold)


def _is_spread_out(encoder: Encoder) -> bool:
    return isinstance(encoder, Category) and len(encoder.names) > 1


def _by_column(
    values: np.ndarray, preprocessor: Preprocessor, join: Callable[[np.ndarray], float]
) -> tuple[np.ndarray, list[str]]:
    """A figure for each encoded feature, as one for each column, with the columns' names."""
    by_name, joined = pd.Series(values, preprocessor.names), {}
    for column, encoder in preprocessor.encoders.items():
        if len(own := by_name[encoder.names].to_numpy()):
            joined[column] = join(own) if isinstance(encoder, Category) else own[0]
    return np.array(list(joined.values())), list(joined)


def _before_and_after(run: Run, fold: int, embedding: Embedding, epoch: int) -> Iterator[Panel]:
    yield Panel(
        "before",
        "Before",
        "The training rows under the Euclidean distance, projected by principal component analysis "
        "(PCA).",
        run_projection(run, fold, None, epoch=0),
    )
    yield Panel(
        "after",
        f"After epoch {epoch}" if run.models[fold].history_ else "After",
        "The same rows under the learned metric.",
        run_projection(run, fold, embedding, epoch=epoch),
    )


def _landmarks(run: Run, fold: int, problem: int, by_column: bool) -> Iterator[Panel]:
    model = run.models[fold]
    learner, names, name = model.learner_, model.reference_names_, problems(run, fold)[problem]
    alpha, view = learner.alpha_[problem], run_view(run, fold, None)
    used = np.flatnonzero(alpha)
    yield Panel(
        "landmarks",
        "Landmarks",
        f"{name}: {len(used):,} of {len(alpha):,} landmarks have a weight. Grey rows have no "
        "label.",
        add_landmarks(view.figure(), view.projection.place(learner.landmarks_), alpha, names),
    )
    yield Panel(
        "landmark-weights",
        "Their weights α",
        "A case's score is the sum of its similarities to the landmarks, each multiplied by that "
        "landmark's weight.",
        signed_bars(alpha[used], [names[j] for j in used], "α"),
    )
    parts, about = learner.feature_parts_
    weights, features = parts[problem], model.preprocessor_.names
    if by_column:
        about += " A column of categories shows the category that counts most."
        weights, features = _by_column(weights, model.preprocessor_, lambda own: max(own, key=abs))
    yield Panel("matrix-A", "A", about, signed_bars(weights, features, "weight"))
    margins = goodness.margins(learner, *_scaled(run, fold, run.splits[fold].train))
    yield Panel(
        "margins",
        "Margins",
        "These are the labelled training rows. A row with a margin above 0 is on its own class's "
        "side, and one with a margin of 1 or more adds nothing to the loss.",
        margins_figure(margins[margins["Problem"] == name], run.inputs.data.table.classes),
    )


def _guarantees(run: Run, fold: int) -> Iterator[Panel]:
    learner, split = run.models[fold].learner_, run.splits[fold]
    train = _scaled(run, fold, split.train)
    yield Panel(
        "goodness",
        "(ε, γ, τ)-goodness",
        "On the labelled training rows, a share τ of the landmarks separates the classes by a "
        "margin γ. The rows that fall short of that margin leave a mean loss ε.",
        goodness.goodness(learner, *train).round(4),
    )
    if learner.bounds_weights and len(split.test):
        table = bounds.generalisation_bound(learner, *train, *_scaled(run, fold, split.test))
        shown = [*BOUND_COLUMNS, "Published bound", "Sound bound", "Sound is vacuous"]
        yield Panel(
            "bound",
            "The JSL paper's bound (Theorem 2), and the gap on the test rows",
            " ".join(bounds.describe_bound(table)),
            table[shown].round(4),
        )


def _scaled(run: Run, fold: int, rows: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
    """Those of the rows whose labels the fold knows, in the learner's units."""
    preprocessor, labels = run.models[fold].preprocessor_, run.labels(fold).iloc[rows].dropna()
    X = preprocessor.transform(run.inputs.data.table.features.iloc[labels.index])
    return pd.DataFrame(X, columns=preprocessor.names), labels
