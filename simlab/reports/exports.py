"""What can be taken away from a run, as files."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.background.run import Run
from simlab.datasets.spreadsheets import free_name, to_csv
from simlab.embeddings import Spline
from simlab.inputs.reference_files import case_table, to_frame
from simlab.learners.spec import Spec
from simlab.model.portable import PerColumnMetric
from simlab.model.portable.fitting import FEWEST_ROWS
from simlab.model.predictions import prediction_table
from simlab.phrases import name_all
from simlab.reports.choice_panels import choice_heading
from simlab.reports.metric_panels import reading, weight_names
from simlab.reports.notebook import notebook
from simlab.reports.run_summaries import method_titles

MOST_COLUMNS = 100  # whose curves and local similarities are exported


@dataclass(frozen=True)
class Export:
    """One kind of file. ``make`` takes a run and a fold, from 0. ``suits`` a model's spec.

    ``available`` says whether a run has what the file is made from.
    """

    title: str
    about: str
    suffix: str
    make: Callable[[Run, int], bytes]
    suits: Callable[[Spec], bool] = lambda spec: True
    available: Callable[[Run], bool] = lambda run: True


def file_stem(name: str) -> str:
    """A table's name, made safe as the start of a file name."""
    return re.sub(r"\W+", "-", re.sub(r"\.\w{1,7}$", "", name)).strip("-").lower()[:60] or "simlab"


def _matrix(frame: pd.DataFrame) -> bytes:
    return to_csv(frame.reset_index(names=free_name("feature", frame.columns)))


def _axes(values: np.ndarray, index: object = None) -> pd.DataFrame:
    return pd.DataFrame(values, index, [f"axis {i + 1}" for i in range(values.shape[1])])


def _all_rows(run: Run, fold: int) -> pd.DataFrame:
    """Every row of the table: its name, outcome and side of the split, then its features."""
    data, split = run.inputs.data, run.splits[fold]
    rows = case_table(data, np.arange(len(data.table)))
    side = np.full(len(rows), "unused", dtype=object)  # a fold by time leaves out the later rows
    side[split.train], side[split.validation], side[split.test] = "training", "validation", "test"
    rows.insert(2, free_name("split", rows.columns), side)
    return rows


def _transformed(run: Run, fold: int) -> bytes:
    model, rows = run.models[fold], _all_rows(run, fold)
    learned = model.embedding_(model.preprocessor_.transform(rows))
    return to_csv(pd.concat([rows.iloc[:, :3], _axes(learned)], axis=1))


def _weights(run: Run, fold: int) -> bytes:
    model = run.models[fold]
    learner, features = model.learner_, model.preprocessor_
    if model.spec.weighs == "features":
        return _matrix(pd.DataFrame(learner.coef_.T, features.names, weight_names(model)))
    weights = pd.DataFrame(learner.alpha_.T, columns=weight_names(model))
    weights.insert(0, "landmark", model.reference_names_)
    return to_csv(pd.concat([weights, features.unscale(learner.landmarks_)], axis=1))


def _bends(spec: Spec) -> bool:
    return spec.learns_metric and not spec.has_matrix


def _L(run: Run, fold: int) -> bytes:
    matrix = reading(run, fold).matrix(by_column=False)
    return _matrix(_axes(np.vstack(matrix.parts), matrix.names))


def _columns(run: Run, fold: int) -> bytes:
    read = reading(run, fold)
    table = read.effects.join(read.weights()) if read.has_matrix else read.effects
    return to_csv(table.reset_index())


def _leading_columns(run: Run, fold: int) -> list[str]:
    return list(reading(run, fold).effects.index[:MOST_COLUMNS])


def _local_similarity(run: Run, fold: int) -> bytes:
    read, lines = reading(run, fold), []
    for column in _leading_columns(run, fold):
        distances = read.local_distances(column)
        values, cells = distances.index.tolist(), distances.to_numpy()
        for i, j in zip(*np.triu_indices(len(values), 1), strict=True):
            lines.append((column, values[i], values[j], cells[i, j]))
    return to_csv(pd.DataFrame(lines, columns=["column", "value", "other value", "distance"]))


def _per_column(run: Run, fold: int) -> PerColumnMetric:
    return run.models[fold].per_column(run.inputs.data.table.features.iloc[run.splits[fold].train])


def _has_rows_for_a_form(run: Run) -> bool:
    return all(len(split.train) >= FEWEST_ROWS for split in run.splits)


def _candidates(run: Run, fold: int) -> bytes:
    model = run.models[fold]
    scores = model.learner_.scores_.astype({"chosen": int}).reset_index(names="candidate")
    return to_csv(scores.rename(columns={"chosen": choice_heading(model)}))


def _scores(run: Run, fold: int) -> bytes:
    evaluation, lines = run.evaluation, []
    assert evaluation is not None
    for method, title in method_titles(run).items():
        for score in evaluation.suited_scores:
            lines.append((title, score.name, "", *evaluation.estimate(score.name, method)))
        if evaluation.kind != "number":
            for row in evaluation.per_class(method).itertuples():
                recall = row.recall, row.recall_low, row.recall_high, row.rows
                precision = row.precision, row.precision_low, row.precision_high, row.predicted
                lines.append((title, "recall", str(row.Index), *recall))
                lines.append((title, "precision", str(row.Index), *precision))
    columns = ["method", "score", "class", "value", "low", "high", "rows"]
    table = pd.DataFrame(lines, columns=columns).dropna(subset="value")
    return to_csv(table.drop(columns="class") if evaluation.kind == "number" else table)


def _test_predictions(run: Run, fold: int) -> bytes:
    tables = []
    for number, (model, split) in enumerate(zip(run.models, run.splits, strict=True), 1):
        rows = case_table(run.inputs.data, split.test)
        rows.insert(2, free_name("fold", rows.columns), number)
        tables.append(prediction_table(model, rows)[0].set_axis(split.test))
    return to_csv(pd.concat(tables).sort_index(kind="stable"))


EXPORTS = {
    "model": Export(
        "Model",
        "The trained model with its preprocessing. Use it with Model.load in Python, or with "
        "simlab predict in a shell. The file may contain training rows.",
        ".model",
        lambda run, fold: run.models[fold].to_bytes(),
    ),
    "notebook": Export(
        "Open as notebook",
        "A Jupyter notebook that repeats this run, with its data, picks, judgements and settings.",
        ".ipynb",
        notebook,
    ),
    "predictions": Export(
        "Predictions",
        "For every row of the table: its prediction, with scores or an interval, and any nearest "
        "training cases.",
        "-predictions.csv",
        lambda run, fold: to_csv(prediction_table(run.models[fold], _all_rows(run, fold))[0]),
    ),
    "scores": Export(
        "Test scores",
        "Every score with its 95% interval, for the model, the baselines and the trivial answer.",
        "-scores.csv",
        _scores,
        available=lambda run: run.evaluation is not None,
    ),
    "test-predictions": Export(
        "Test predictions",
        "The test rows of all folds, each predicted by the model that did not see it.",
        "-test-predictions.csv",
        _test_predictions,
        available=lambda run: run.evaluation is not None,
    ),
    "transformed": Export(
        "Transformed rows",
        "Every row in the learned space, where distance is Euclidean.",
        "-transformed.csv",
        _transformed,
        lambda spec: spec.learns_metric,
    ),
    "M": Export(
        "Matrix M",
        "The metric in your own units. If d is the difference between two cases, their squared "
        "distance is dᵀMd.",
        "-M.csv",
        lambda run, fold: _matrix(run.models[fold].get_mahalanobis_matrix()),
        lambda spec: spec.learns_matrix,
    ),
    "L": Export(
        "Matrix L",
        "The matrix that the heatmap shows. It applies to the scaled features, or to a spline's "
        "scaled curves.",
        "-L.csv",
        _L,
        lambda spec: spec.learns_matrix or spec.embedding is Spline,
    ),
    "columns": Export(
        "Column effects",
        "How much each of your columns counts in the metric, with its weight if it has one.",
        "-columns.csv",
        _columns,
        lambda spec: spec.learns_metric,
    ),
    "column-curves": Export(
        "Column curves",
        f"Each column's learned curve in your own units, for up to {MOST_COLUMNS} columns.",
        "-column-curves.csv",
        lambda run, fold: to_csv(reading(run, fold).curves(_leading_columns(run, fold))),
        _bends,
    ),
    "local-similarity": Export(
        "Local similarity",
        "For the same columns, the distance that each pair of values puts between two cases.",
        "-local-similarity.csv",
        _local_similarity,
        _bends,
    ),
    "per-column": Export(
        "Per-column form",
        "A weight and a curve for each column, for a spreadsheet or a database. It says how "
        "closely it follows the full metric.",
        "-per-column.csv",
        lambda run, fold: _per_column(run, fold).to_csv(),
        lambda spec: spec.has_metric,
        _has_rows_for_a_form,
    ),
    "per-column-json": Export(
        "Per-column form, as JSON",
        "The per-column form, for a program in any language.",
        "-per-column.json",
        lambda run, fold: _per_column(run, fold).to_json(),
        lambda spec: spec.has_metric,
        _has_rows_for_a_form,
    ),
    "candidates": Export(
        "Candidates",
        "The learners that were tried, with each one's validation score and time. The column named "
        "loss holds the Brier score, or the relative error for a number or grades.",
        "-candidates.csv",
        _candidates,
        lambda spec: spec.chooses,
    ),
    "curves": Export(
        "Learning curves",
        "The loss, the score and the size of the metric's change (the step), per fold and epoch.",
        "-curves.csv",
        lambda run, fold: to_csv(run.curves()),
        available=lambda run: bool(run.histories),
    ),
    "references": Export(
        "Reference set",
        "The reference cases that this run used. The file can be imported again.",
        "-references.csv",
        lambda run, fold: to_csv(to_frame(run.inputs.data, run.references(fold))),
        lambda spec: spec.has_metric,
    ),
    "weights": Export(
        "Weights",
        "The weight of each feature or landmark, either in the estimate or for each class against "
        "the others.",
        "-weights.csv",
        _weights,
        lambda spec: bool(spec.weighs),
    ),
}


def export_bytes(run: Run, what: str, fold: int) -> bytes:
    """One of `EXPORTS` by its name, or a `ValueError` that says why the run has no such file."""
    if what not in EXPORTS:
        raise ValueError(f"Unknown export {what!r}. The choices are {name_all(EXPORTS)}.")
    if run.status == "running" or not 0 <= fold < len(run.models):
        raise ValueError(
            f"Run {run.number} is {run.status}, with no model to export as fold {fold}."
        )
    if what not in (offered := exports_of(run, fold)):
        title = run.inputs.training.spec.title
        raise ValueError(f"{title} has no {what!r} to export, only {name_all(offered)}.")
    return EXPORTS[what].make(run, fold)


def exports_of(run: Run, fold: int = 0) -> dict[str, Export]:
    """Those of `EXPORTS` that have a meaning for what a fold of the run learned."""
    spec = run.models[fold].spec if run.models else run.inputs.training.spec
    return {
        name: export
        for name, export in EXPORTS.items()
        if export.suits(spec) and export.available(run)
    }
