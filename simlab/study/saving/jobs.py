"""Saving comparisons and reproductions, but for their status, which all workers save alike."""

import re
from dataclasses import asdict, replace
from typing import Any

from simlab.background.jobs import CellResults, ComparisonJob, Job, ReproductionJob
from simlab.datasets.scores import find_score
from simlab.experiments.papers import Reproduction
from simlab.experiments.standings import Comparison
from simlab.inputs.inputs import Inputs
from simlab.inputs.settings import ComparisonSettings
from simlab.phrases import count
from simlab.study.saving.parts import PartReader, PartWriter, piece_to_tree
from simlab.study.saving.tables import inputs_from_tree, inputs_to_tree

_REPRODUCTION = ("paper", "quick", "datasets", "missing", "sources")


def job_to_tree(job: Job, parts: PartWriter) -> dict[str, Any]:
    tree: dict[str, Any] = {"cells": parts.add(job.cells), "failures": job.result.failures}
    if isinstance(job, ComparisonJob):
        return tree | {
            "inputs": inputs_to_tree(job.inputs, parts),
            "contenders": asdict(job.contenders),
            "baseline": job.result.chosen_baseline,
            "picks_keep_labels": job.result.plan.picks_keep_labels,
            "headline": job.result.headline.name,
            "follows_headline": job.result.plan.follows_headline,
        }
    return tree | {key: getattr(job.result, key) for key in _REPRODUCTION}


def job_from_tree(tree: dict[str, Any], parts: PartReader) -> Job:
    job: Job
    if "paper" in tree:
        reproduction = Reproduction(tree["paper"], tree["quick"], tree["datasets"])
        reproduction.missing, reproduction.sources = tree["missing"], tree["sources"]
        job = ReproductionJob(tree["number"], reproduction)
    else:
        job = _comparison_job(tree, inputs_from_tree(tree["inputs"], parts))
    cells = parts.get(tree["cells"], lambda saved: CellResults(_renamed(dict(saved["results"]))))
    job.restore(cells, _renamed(dict(tree["failures"])))
    return job


def _comparison_job(tree: dict[str, Any], inputs: Inputs) -> ComparisonJob:
    """An older one is planned by its format's rules, so that its cells mean what they did.

    Those of formats 2 and 3 kept only counts of right rows, and so lead with accuracy.
    """
    format_2 = "picks_keep_labels" not in tree
    if format_2 and inputs.training.picks_landmarks:  # its learner ran with the default landmarks
        landmarks = inputs.training.spec.defaults["landmarks"]
        inputs = replace(inputs, training=inputs.training.changed(landmarks=landmarks))
    job = ComparisonJob(tree["number"], inputs, ComparisonSettings(**tree["contenders"]))
    planned = job.result
    plan = replace(
        planned.plan,
        picks_keep_labels=tree.get("picks_keep_labels", True),
        headline=find_score(tree.get("headline", "accuracy"), planned.kind),
        follows_headline=bool(tree.get("follows_headline")),
    )
    job.result = Comparison(plan, planned.table_notices)
    job.result.optimistic = planned.optimistic
    job.result.baseline = tree.get("baseline")
    return job


def _renamed(cells: dict[str, Any]) -> dict[str, Any]:
    """The same cells, with any name of format 2 as format 3 has it."""

    def per_class(match: re.Match[str]) -> str:
        return f"{count(int(match[1]), 'label')} per class"

    return {re.sub(r"(\d+) labels a class$", per_class, name): cell for name, cell in cells.items()}


@piece_to_tree.register
def _cells_to_tree(cells: CellResults) -> dict[str, Any]:
    return {"results": list(cells.results.items())}
