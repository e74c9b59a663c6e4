"""A run in words, tables and figures: what the pages, the report and the command line share."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.background.jobs import ComparisonJob
from simlab.background.run import Run
from simlab.datasets.outcomes import Estimate
from simlab.datasets.preprocessing import SCALINGS
from simlab.datasets.scores import SCORES, Score
from simlab.datasets.table import Table
from simlab.experiments.evaluation import Evaluation
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging_runs import contents
from simlab.inputs.settings import ComparisonSettings
from simlab.phrases import count, listing
from simlab.reports.choice_panels import folds_by_choice
from simlab.reports.contents import StudyContents
from simlab.reports.plots.curves import curves_figure

OPTIMISTIC = (
    "These figures are optimistic: whoever chose the reference cases or labels could see the rows "
    "that each fold is scored on. Picked rows were kept for training in each fold."
)
RUN_SCORES = ("score", "on the test rows", "Euclidean k-NN", "trivial answer")


def stale_notice(study: StudyContents, work: Run | ComparisonJob) -> str | None:
    """A sentence on what has changed since a result was made, if anything has."""
    what = "run" if isinstance(work, Run) else "comparison"
    now, then = study.inputs, work.inputs
    changes = now.changes_since(then, compared=what == "comparison")
    if isinstance(work, ComparisonJob) and changes != ["the data"]:
        names = work.contenders.learners
        if now.compared_learners(names) != then.compared_learners(names):
            changes.append("the training settings")
    return f"Changed since this {what} was made: {', '.join(changes)}." if changes else None


def options_notice(inputs: Inputs, contenders: ComparisonSettings) -> str:
    """Which options a comparison's learners have, before it runs or after."""
    spec, names = inputs.training.spec, contenders.learners
    notice = "Every learner has its default options."
    if own := inputs.compared_options(names):
        options = "; ".join(
            f"{option.label}: {option.describe(own[option.name])}"
            for option in spec.options
            if option.name in own
        )
        title = inputs.compared_learners(names)[inputs.training.compared_name(names)].title
        notice = (
            f"{title} keeps its options from the Train page ({options}). Any other learner has its "
            "defaults."
        )
    if contenders.tune:
        notice += " In each fold, tuning may then choose other values for a learner's main options."
    return notice


def judging_notice(inputs: Inputs) -> str:
    """What the learner that is set to train will take of the judgements and column weights."""
    training, judging = inputs.training, inputs.judging
    title, taught = training.spec.title, listing(contents(judging))
    if not training.spec.takes_judgements:
        return f"{title} takes no judgements or column weights, so it will not use your {taught}."
    notice = f"{title} will learn from your {taught}."
    if training.folds > 1 and judging.judgements:
        return f"{notice} Each fold leaves out the judgements that name a row it is scored on."
    if left_out := len(judging.judgements) - inputs.judgements_used(inputs.data.split):
        exception = f"except for {count(left_out, 'judgement')} on held-out rows"
        return f"{title} will learn from your {taught}, {exception}."
    return notice


def run_curves(run: Run) -> go.Figure:
    training, models = run.inputs.training, run.models
    stopped_early = training.stops_early and len(models) == 1 and not run.refit_of
    kept = models[0].predictor_.learner.kept_epoch if stopped_early else None
    # A learner that ends once it has settled seldom gets near its limit.
    span = max(run.epoch, 5) if run.settles else run.epochs
    return curves_figure(run.histories, span, run.warmup_epochs, kept, run.inputs.headline)


def standing(run: Run) -> str:
    """How a run that is not running ended, in a few words."""
    status = run.status.capitalize()
    if run.choosing:
        return f"{status} while choosing"
    if not run.epochs:
        return status
    if run.status == "finished" and run.epoch < run.epochs:
        status = "Settled" if run.settles else "Stopped early"
    said = f"{status} at epoch {run.epoch} of {run.epochs}"
    return f"{said}, keeping {kept}" if (kept := kept_epochs(run)) else said


def kept_epochs(run: Run) -> str:
    """The epochs that early stopping went back to, in words; empty if it kept the last ones."""
    learners = [model.predictor_.learner for model in run.models]
    if run.choosing or run.refit or not run.inputs.training.stops_early:
        return ""
    if all(each.kept_epoch == each.history_.last_epoch for each in learners):
        return ""
    if len(learners) == 1:
        return f"epoch {learners[0].kept_epoch}, the best on the validation rows"
    epochs = listing((each.kept_epoch for each in learners), most=10)
    return f"each fold's best on its validation rows (epochs {epochs})"


def method_titles(run: Run, evaluation: Evaluation | None = None) -> dict[str, str]:
    """The `Evaluation.methods` that are worth showing for a scored run, as pages call them."""
    evaluation = evaluation or run.evaluation
    assert evaluation is not None
    titles, training = evaluation.methods, run.inputs.training
    if training.labels_per_class and "knn" in titles:
        titles["knn"] = titles["knn"].replace("all training rows", "same labels")
    if not training.spec.learns_metric:
        titles["learned"] = training.spec.title
        titles.pop("euclidean", None)
    return titles


def score_table(
    run: Run, name: str | None = None, evaluation: Evaluation | None = None
) -> pd.DataFrame:
    """Each method's headline score, or another, as text, by the keys of `Evaluation.methods`.

    The columns are the method, the score, the rows behind it, and its interval. The
    ``evaluation`` is by default the run's own, on the test rows.
    """
    evaluation = evaluation or run.evaluation
    assert evaluation is not None
    score, lines = evaluation.headline if name is None else SCORES[name], {}
    for method, title in method_titles(run, evaluation).items():
        found = evaluation.estimate(score.name, method)
        rows = {"rows": f"{found.rows:,}"}
        if score.name == "accuracy":
            rows = {"rows right": f"{round(found.value * found.rows):,} of {found.rows:,}"}
        lines[method] = {
            "method": title,
            f"test {score.title}": score.text(found.value),
            **rows,
            "95% interval": interval_text(score, found),
        }
    return pd.DataFrame.from_dict(lines, "index")


def accuracy_table(run: Run) -> pd.DataFrame:
    """`score_table` for the accuracy, whatever the headline is."""
    return score_table(run, "accuracy")


def interval_text(score: Score, found: Estimate) -> str:
    return "n/a" if np.isnan(found.low) else f"{score.text(found.low)} to {score.text(found.high)}"


def paired_notice(evaluation: Evaluation) -> str:
    """For JSL, the test rows on which it and BBS differ."""
    if "bbs" not in evaluation.methods:
        return ""
    ours, theirs = evaluation.disagreements("bbs")
    if not (ours or theirs):
        return "JSL and BBS get the same test rows right."
    return f"Of the test rows on which they differ, JSL gets {ours:,} right and BBS {theirs:,}."


def settings_table(run: Run) -> pd.DataFrame:
    """Everything that made a run."""
    data, training = run.inputs.data, run.inputs.training
    shown = training.labels_per_class or "all"
    aims = {
        "Class weights": training.class_weight,
        "Costs of mistakes": training.costs,
        "Threshold": training.threshold,
    }
    given = len(data.given_rows)
    labels = {"Given labels": given, "Corrected labels": len(data.corrections) - given}
    settings = {
        "Data": f"{data.table.name}, {len(data.table):,} rows",
        **{title: rows for title, rows in labels.items() if rows},
        **_outcome(data.table),
        "Scaling": SCALINGS[data.setup.scaling],
        "Seed": data.setup.seed,
        "Split": _split(run),
        "Learner": training.title,
        **({"Refitted": run.unfitted_model().spec.title} if run.refit and run.refit.winner else {}),
        **({"Chosen": listing(chosen)} if (chosen := _chosen(run)) else {}),
        **({"Reference set": run.inputs.references_title} if training.uses_references else {}),
        **({"Labels per class": shown} if data.table.outcome != "number" else {}),
        "Headline score": run.inputs.headline.title,
        **{title: _written(value) for title, value in aims.items() if value is not None},
        **_taught(run),
        **_options(run),
        "Device": run.device_reason or run.device,
    }
    return pd.DataFrame({"setting": list(settings), "value": map(str, settings.values())})


def weights_used(run: Run) -> str:
    """The column weights that a run's learner was given, in words; empty if it had none."""
    judging = run.inputs.judging
    if not run.inputs.training.spec.takes_judgements:
        return ""
    weights = [
        f"'{name}' {'fixed at' if name in judging.fixed_weights else 'with a prior of'} {weight:g}"
        for name, weight in judging.weights.items()
    ]
    return listing(weights, most=12) if weights else ""


def _taught(run: Run) -> dict[str, str]:
    inputs, settings = run.inputs, {}
    if total := len(inputs.fit_judgements):
        used = sorted({inputs.judgements_used(split) for split in run.splits})
        span = f"{used[0]:,}" if len(used) == 1 else f"{used[0]:,} to {used[-1]:,}"
        settings["Judgements used"] = f"{span} of {total:,}"
        settings["Weight of the judgements"] = f"{inputs.judging.judgement_weight:g}"
    if weights := weights_used(run):
        settings["Column weights"] = weights
    return settings


def _options(run: Run) -> dict[str, str]:
    """The learner's options. A refit's are those of the learner and the epochs that were kept."""
    spec, values = run.inputs.training.spec, run.inputs.training.options
    if run.refit:
        learner = run.unfitted_model().learner
        spec, values = (
            learner.spec,
            learner.get_params() | ({} if run.refit.winner else values) | run.refit.params,
        )
    return {option.label: option.describe(values[option.name]) for option in spec.options}


def _outcome(table: Table) -> dict[str, str]:
    if table.outcome == "ordered":
        return {"Outcome": "grades: " + " < ".join(map(str, table.classes))}
    return {"Outcome": "a number"} if table.outcome == "number" else {}


def _split(run: Run) -> str:
    setup, split = run.inputs.data.setup, run.splits[0]
    if run.refit_of:
        return f"none: run {run.refit_of}, refitted on all rows"
    parts = f"{len(run.splits)} folds over all rows"
    if run.inputs.training.folds == 1:
        parts = (
            f"{len(split.train):,} training, {len(split.validation):,} validation, "
            f"{len(split.test):,} test rows"
        )
    if setup.group is not None:
        return f"{parts}, by the groups in '{setup.group}'"
    return parts if setup.time is None else f"{parts}, by the times in '{setup.time}'"


def _written(value: object) -> str:
    """A setting that may be a mapping, or a mapping of mappings."""
    if not isinstance(value, dict):
        return str(value)
    if any(isinstance(each, dict) for each in value.values()):
        return "; ".join(f"for {name} ({_written(each)})" for name, each in value.items())
    return ", ".join(f"{name}: {each}" for name, each in value.items())


def _chosen(run: Run) -> list[str]:
    return [] if run.choosing else [f"“{title}”" for title in folds_by_choice(run)]


def runs_table(study: StudyContents) -> pd.DataFrame:
    """One line a run, latest first."""
    return pd.DataFrame(
        {
            "run": run.title,
            "status": run.status,
            "epochs": run.epoch,
            **dict(zip(RUN_SCORES, _run_scores(run), strict=True)),
            "changed since": ", ".join(study.inputs.changes_since(run.inputs)),
        }
        for run in reversed(study.runs)
    )


def _run_scores(run: Run) -> list[str]:
    """The cells under `RUN_SCORES`."""
    if evaluation := run.evaluation:
        table = score_table(run)
        values, rows = table.iloc[:, 1], table.iloc[0, 2]
        own = f"{values['learned']} ({rows} rows)"
        return [evaluation.headline.title, own, values.get("knn", ""), values.get("trivial", "")]
    if run.refit_of and run.models and (carried := run.models[0].held_out_score_):
        score = SCORES[carried.score]
        own = f"{score.text(carried.value)} (from run {run.refit_of})"
        return [score.title, own, "", score.text(carried.trivial)]
    return [""] * len(RUN_SCORES)
