"""Saving a run, with its models and its test results."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from simlab.background.refit import Refit
from simlab.background.run import Run
from simlab.experiments.evaluation import Evaluation
from simlab.model import HeldOutScore, Model
from simlab.study.saving.parts import PartReader, PartWriter, piece_to_tree
from simlab.study.saving.tables import inputs_from_tree, inputs_to_tree, split_of

piece_to_tree.register(Model, Model.to_tree)
piece_to_tree.register(Evaluation, Evaluation.to_tree)


def run_to_tree(run: Run, parts: PartWriter) -> dict[str, Any]:
    # The status is read first and written last, so a finished run is never saved half done.
    status = run.status
    return {
        "status": status,
        "seconds": run.seconds,
        "inputs": inputs_to_tree(run.inputs, parts),
        "splits": [parts.add(split) for split in run.splits],
        "evaluation": None if status == "running" else parts.add(run.evaluation),
        "models": [parts.add(model) for model in run.models],
        "refit": run.refit and _refit_to_tree(run.refit, status in ("running", "paused"), parts),
    }


def run_from_tree(tree: dict[str, Any], parts: PartReader) -> Run:
    inputs = inputs_from_tree(tree["inputs"], parts)
    table, whole = inputs.data.table, inputs.data.setup.time is None
    splits = [split_of(name, table, parts, whole=whole) for name in tree["splits"]]
    refit = _refit(tree["refit"], parts) if tree.get("refit") else None  # formats 1 to 3 have none
    run = Run(tree["number"], inputs, splits, refit)
    run.models = models = _models(tree["models"], parts)
    run.evaluation = parts.get(
        tree["evaluation"], lambda saved: Evaluation.from_tree(saved, splits, models, inputs.labels)
    )
    run.seconds = float(tree["seconds"])
    return run


def _refit_to_tree(refit: Refit, unfinished: bool, parts: PartWriter) -> dict[str, Any]:
    """Once a refit has ended it needs no other run's models, so deleting that run frees them."""
    models = [parts.add(model) for model in refit.models if unfinished]
    score = {key: None if pd.isna(value) else value for key, value in refit.score._asdict().items()}
    return vars(refit) | {"models": models, "score": score}


def _refit(tree: dict[str, Any], parts: PartReader) -> Refit:
    score: Any = {key: math.nan if value is None else value for key, value in tree["score"].items()}
    models = _models(tree["models"], parts)
    return replace(Refit(**tree), models=models, score=HeldOutScore(**score))


def _models(names: list[str], parts: PartReader) -> list[Model]:
    return [parts.get(name, Model.from_tree) for name in names]
