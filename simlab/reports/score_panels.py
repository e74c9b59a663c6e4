"""How a run did on its test rows, as the tables and figures of the Results page and the report."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simlab.background.run import Run
from simlab.datasets.outcomes import Estimate
from simlab.datasets.scores import SCORES
from simlab.experiments.evaluation import Evaluation
from simlab.reports.panel import Panel
from simlab.reports.plots import scores as plots
from simlab.reports.plots.matrices import confusion_figure
from simlab.reports.plots.style import ACCENT, GREY, class_colour
from simlab.reports.run_summaries import interval_text, method_titles

MOST_CLASS_CURVES = 8
LARGEST_MISSES = 5


def score_panels(run: Run) -> Iterator[Panel]:
    """Every score, and then the views that suit the kind of outcome. None for an unscored run."""
    if evaluation := run.evaluation:
        yield Panel("scores", "All scores", _about_scores(evaluation), all_scores(run))
        yield from _BY_KIND[evaluation.kind](run, evaluation)


def all_scores(run: Run) -> pd.DataFrame:
    """As text: a line for each score that the model has, and a column for each method."""
    evaluation = run.evaluation
    assert evaluation is not None
    titles, lines = method_titles(run), []
    for score in evaluation.suited_scores:
        own = evaluation.estimate(score.name)
        if np.isnan(own.value):
            continue
        line = {"score": score.heading + ("" if score.higher_is_better else " (lower is better)")}
        for method, title in titles.items():
            line[title] = score.text(evaluation.score(score.name, method))
            if method == "learned":
                line["its 95% interval"] = interval_text(score, own)
        lines.append(line)
    return pd.DataFrame(lines)


def _about_scores(evaluation: Evaluation) -> str:
    sentences = [_tested(evaluation)]
    if evaluation.groups is not None:
        sentences.append("The intervals allow for rows of one group being alike.")
    if evaluation.kind == "class" and not evaluation.ranks_rows():
        sentences.append(
            "This result holds no probabilities or scores for each class, so it has no log loss "
            "and no ROC or precision-recall curve."
        )
    elif evaluation.kind == "class" and np.isnan(evaluation.score("log_loss")):
        sentences.append("This model ranks rows but gives no probabilities, so it has no log loss.")
    return " ".join(sentences)


def _tested(evaluation: Evaluation) -> str:
    if len(evaluation.folds) > 1:
        return "These are the test rows of all folds, each predicted by its own fold's final model."
    return "These are the test rows, predicted by the final model."


def _class_panels(run: Run, evaluation: Evaluation) -> Iterator[Panel]:
    yield _per_class(evaluation, "class")
    if evaluation.ranks_rows():
        yield from _threshold_curves(run, evaluation)
    yield from _confusion(evaluation)


def _grade_panels(run: Run, evaluation: Evaluation) -> Iterator[Panel]:
    yield from _confusion(evaluation)
    actual, predicted, _ = evaluation.answers()
    misses = predicted - actual
    about = (
        f"{np.mean(misses == 0):.1%} of the test rows get the right grade, and "
        f"{np.mean(np.abs(misses) <= 1):.1%} are at most one grade off."
    )
    yield Panel("grade-misses", "How far off", about, plots.misses_figure(misses))
    yield _per_class(evaluation, "grade")


def _number_panels(run: Run, evaluation: Evaluation) -> Iterator[Panel]:
    table, folds = run.inputs.data.table, evaluation.folds
    actual, predicted, _ = evaluation.answers()
    places = np.concatenate([fold.split.test for fold in folds])
    outside = [np.zeros(len(f.actual), bool) if f.covered is None else ~f.covered for f in folds]
    rows = pd.DataFrame(
        {
            "case": np.asarray(table.case_names)[places],
            "actual": actual,
            "predicted": predicted,
            "outside": np.concatenate(outside),
        }
    )
    outcome = str(table.labels.name or "outcome")
    about = f"{_tested(evaluation)} A perfect estimate lies on the dashed line."
    if len(rows) > plots.MOST_POINTS:
        about += f" A sample of {plots.MOST_POINTS:,} is drawn."
    figure = plots.predicted_figure(rows, outcome)
    yield Panel("predicted-actual", "Predicted against actual", about, figure)
    yield Panel(
        "residuals",
        "Residuals",
        "Above the line, the estimate was too low. A slope or a bend is something that the model "
        "missed, and a funnel means that some estimates are less sure than others.",
        plots.residuals_figure(rows, outcome),
    )
    worst = rows.iloc[np.argsort(-np.abs(actual - predicted), kind="stable")[:LARGEST_MISSES]]
    errors = worst["actual"] - worst["predicted"]
    decimals = int(np.clip(2 - np.floor(np.log10(errors.abs().max() or 1)), 0, 12))
    numbers = {"true": worst["actual"], "estimate": worst["predicted"], "true − estimate": errors}
    written = {name: column.map(f"{{:,.{decimals}f}}".format) for name, column in numbers.items()}
    yield Panel(
        "largest-misses",
        "The largest misses",
        "Look these rows up: an error in the table or a missing column often shows here first.",
        pd.DataFrame({"case": worst["case"].astype(str), **written}),
    )


def _confusion(evaluation: Evaluation) -> Iterator[Panel]:
    ordered = evaluation.kind == "ordered"
    about = f"{_tested(evaluation)} Correct predictions lie on the diagonal"
    about += ", and a cell far from it is a worse miss." if ordered else "."
    about += " A cell's colour shows its share of the true class."
    figure = confusion_figure(evaluation.confusion(), ordered)
    yield Panel("confusion-matrix", "Confusion matrix", about, figure)


def _per_class(evaluation: Evaluation, noun: str) -> Panel:
    share, lines = SCORES["accuracy"], []
    for row in evaluation.per_class().itertuples():
        recall = Estimate(row.recall, row.recall_low, row.recall_high, row.rows)
        precision = Estimate(row.precision, row.precision_low, row.precision_high, row.predicted)
        line = {noun: str(row.Index)}
        for name, found in (("recall", recall), ("precision", precision)):
            line[name] = "n/a"
            if found.rows:
                line[name] = f"{share.text(found.value)} ({row.right:,} of {found.rows:,})"
            line[f"{name}'s 95% interval"] = interval_text(share, found)
        lines.append(line)
    about = (
        f"Recall is the share of a {noun}'s test rows that are found. Precision is how often the "
        f"model is right when it names that {noun}."
    )
    return Panel("per-class", f"Each {noun}", about, pd.DataFrame(lines))


def _threshold_curves(run: Run, evaluation: Evaluation) -> Iterator[Panel]:
    """With two classes, the rarer one under the model and k-NN. With more, each under the model."""
    classes, titles = evaluation.classes, method_titles(run)
    sizes = np.bincount(evaluation.answers().actual, minlength=len(classes))
    tested = np.flatnonzero(sizes)
    if len(tested) < 2:
        return
    if len(classes) == 2:
        code = classes.tolist().index(evaluation.positive)
        lines = [(code, "learned", titles["learned"], ACCENT, "solid")]
        if "knn" in titles and evaluation.ranks_rows("knn"):
            lines.append((code, "knn", titles["knn"], GREY, "dash"))
        subject, prevalence = (
            f"The curve is for detecting '{classes[code]}'.",
            sizes[code] / sizes.sum(),
        )
    else:
        rarest = np.sort(tested[np.argsort(sizes[tested], kind="stable")[:MOST_CLASS_CURVES]])
        lines = [(k, "learned", str(classes[k]), class_colour(k), "solid") for k in rarest]
        which = (
            "each class"
            if len(rarest) == len(tested)
            else f"each of the {len(rarest)} rarest classes"
        )
        subject, prevalence = f"There is a curve for detecting {which}.", None
    pairs = [_curves(evaluation, *line) for line in lines]
    yield Panel(
        "roc-curve",
        "ROC curve",
        f"{subject} A lower threshold finds more of the class, and raises more false alarms among "
        "the other rows. The dot marks the model's actual predictions. The upper left corner is "
        "best.",
        plots.roc_figure([roc for roc, _ in pairs]),
    )
    yield Panel(
        "precision-recall-curve",
        "Precision-recall curve",
        f"{subject} The more of the class is found, the more of the alarms are false. For a rare "
        "class this tells more than the ROC curve. The upper right corner is best.",
        plots.precision_recall_figure([precise for _, precise in pairs], prevalence),
    )


def _curves(
    evaluation: Evaluation, code: Any, method: str, name: str, colour: str, dash: str
) -> tuple[plots.Curve, plots.Curve]:
    actual, predicted, _ = evaluation.answers(method)
    members, alarms = actual == code, predicted == code
    recall, false_alarms = alarms[members].mean(), alarms[~members].mean()
    precision = members[alarms].mean() if alarms.any() else np.nan
    roc = evaluation.roc_curve(evaluation.classes[code], method).to_numpy().T
    precise = evaluation.precision_recall_curve(evaluation.classes[code], method).to_numpy().T
    return (
        plots.Curve(name, colour, roc[0], roc[1], (false_alarms, recall), dash),
        plots.Curve(name, colour, precise[0], precise[1], (recall, precision), dash),
    )


_BY_KIND = {"class": _class_panels, "ordered": _grade_panels, "number": _number_panels}
