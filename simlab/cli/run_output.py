"""What ``simlab train`` says of its run, as lines and as JSON."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from simlab.background.run import Run
from simlab.datasets.scores import are_unequal
from simlab.reports import verdicts
from simlab.reports.learner_choice import choice_panel
from simlab.reports.next_steps import setback, suggestions
from simlab.reports.run_summaries import kept_epochs, score_table
from simlab.reports.score_panels import all_scores, score_panels

Output = tuple[dict[str, Any], list[str]]


def describe(run: Run, delivered: Run, out: Path) -> Output:
    """The run that was tested. ``delivered`` gave the saved model: it is that run, or its refit."""
    result = {
        "model": str(out),
        "learner": run.inputs.training.learner,
        "outcome": run.inputs.data.table.outcome,
        "device": run.device,
        "device_reason": run.device_reason,
        "epochs": run.epoch,
        "seconds": run.seconds,
        "training_rows": len(run.splits[0].train),
        "judgements": run.inputs.judgements_used(run.splits[0]),
    }
    lines = []
    for more, said in (_choice(run), _scores(run), _findings(run), _saved(run, delivered, out)):
        result |= more
        lines += said
    return result, lines


def _choice(run: Run) -> Output:
    if not (panel := choice_panel(run)):
        return {}, []
    chooser = run.models[0].learner_
    candidates = json.loads(chooser.scores_.reset_index().to_json(orient="records"))
    result = {"choice": chooser.choice_reason_, "candidates": candidates}
    return result, [*_lines(panel.content), panel.about, ""]


def _scores(run: Run) -> Output:
    evaluation, data = run.evaluation, run.inputs.data
    if evaluation is None:
        return {"accuracy": None, "test": {}}, [verdicts.unscored_sentence(run)]
    headline = {"score": evaluation.headline.name, **evaluation.estimate()._asdict()}
    result = {
        "accuracy": None if evaluation.kind == "number" else evaluation.accuracy,
        "test": evaluation.summary().to_dict("index"),
        "headline": headline | {"trivial": evaluation.score(method="trivial")},
        "scores": evaluation.scores().to_dict("index"),
    }
    lines = _lines(score_table(run))
    if evaluation.headline.name != "accuracy":
        lines.append(verdicts.headline_sentence(run))
    if evaluation.kind != "class":
        lines += ["", *_lines(all_scores(run)), ""]
    if evaluation.kind != "number":
        result["per_class"] = evaluation.per_class().rename(index=str).to_dict("index")
    if evaluation.kind == "class" and (are_unequal(data.codes) or run.models[0].decision_):
        panel = next(panel for panel in score_panels(run) if panel.name == "per-class")
        lines += ["", *_lines(panel.content), ""]
    return result, lines


def _findings(run: Run) -> Output:
    """What is wrong with the result, how the model decides, and what to try next."""
    result: dict[str, Any] = {"verdicts": verdicts.verdicts(run), "remarks": verdicts.remarks(run)}
    lines = [*result["verdicts"], *result["remarks"]]
    if lost := setback(run):
        result["setback"] = {
            "verdict": lost.verdict,
            "clear": lost.clear,
            "next": lost.step.command,
        }
        lines += [lost.verdict, lost.advice, f"For that, run {lost.step.command}."]
    steps = suggestions(run)
    result["suggestions"] = [{"about": step.about, "next": step.command} for step in steps]
    return result, lines + [f"{step.about} For that, run {step.command}." for step in steps]


def _saved(run: Run, delivered: Run, out: Path) -> Output:
    summary = f"Trained on {len(run.splits[0].train):,} rows"
    if labels := run.inputs.training.labels_per_class:
        summary += f" (at most {labels} labelled per class)"
    if run.epochs:
        summary += f" for {run.epoch} epochs"
    if kept := kept_epochs(run):
        summary += f", keeping {kept}"
    if delivered is run:
        return {}, [run.device_reason, f"{summary}, and saved to {out}."]
    rows, carried = len(delivered.splits[0].train), verdicts.carried_sentence(delivered)
    result = {"refit": {"rows": rows, "epochs": delivered.epoch, "held_out_score": carried}}
    saved = f"Refitted on all {rows:,} rows, and saved to {out}."
    return result, [run.device_reason, f"{summary}.", carried, saved]


def _lines(table: pd.DataFrame) -> list[str]:
    return table.to_string(index=False).splitlines()
