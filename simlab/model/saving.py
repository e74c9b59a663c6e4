"""A fitted model as plain data, and back. docs/files.md gives the format."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone

from simlab import archive
from simlab.datasets.cases import Cases
from simlab.datasets.guidance import named_weights
from simlab.datasets.preprocessing import Preprocessor
from simlab.learners import saving
from simlab.learners.base import Learner
from simlab.model.calibration import Calibration
from simlab.model.costs import cost_cells
from simlab.model.decisions import Decision
from simlab.model.held_out_score import HeldOutScore
from simlab.model.kept_rows import KeptRows
from simlab.model.predictor import Grounds, Predictor, resolve_classifier
from simlab.model.saved_encoders import encoders_to_tree, preprocessor_from_tree

FORMAT_VERSION = 5
_CASE_KEYS = ("points", "labels", "rows")
_WEIGHTS = ("column_weights", "fixed_weights")


class Contents(NamedTuple):
    """A model's arguments and fitted state. ``aims`` holds those on scores, costs and weights."""

    learner: Learner
    classifier: Any
    scaling: str
    preprocessor: Preprocessor
    predictor: Predictor
    reference_names: list[str]
    kept_rows: KeptRows | None
    aims: dict[str, Any]
    calibration: Calibration
    held_out_score: HeldOutScore | None


def tree_to_bytes(tree: dict[str, Any]) -> bytes:
    tree = {"format": "simlab model", "version": FORMAT_VERSION, **tree}
    return archive.to_zip(archive.pack(tree))


def tree_from_file(source: archive.SavedSource) -> dict[str, Any]:
    members = archive.from_zip(source)
    archive.check_format(members, "model", FORMAT_VERSION)
    return archive.unpack(members)


def to_tree(model: Contents) -> dict[str, Any]:
    learner = saving.learner_to_tree(model.predictor.learner)
    learner["params"] |= model.learner.given_points(model.preprocessor.encode)
    cases = model.predictor.cases
    classifier = None if model.classifier is None else model.predictor.classifier
    return {
        "scaling": model.scaling,
        "encoders": encoders_to_tree(model.preprocessor),
        "learner": learner,
        "reference_names": model.reference_names,
        "classifier": None if classifier is None else saving.settings_to_tree(classifier),
        "cases": None if cases is None else dict(zip(_CASE_KEYS, cases, strict=True)),
        "kept_rows": None if model.kept_rows is None else model.kept_rows.to_tree(),
        "aims": _aims_to_tree(model.aims),
        "decision": model.predictor.decision and model.predictor.decision.to_tree(),
        "calibration": model.calibration.to_tree(),
        "held_out_score": model.held_out_score and model.held_out_score.to_tree(),
    }


def from_tree(tree: dict[str, Any]) -> Contents:
    """The reverse of `to_tree`.

    Format 1 has no classifier or cases, 2 no kept rows, 3 nothing that held-out rows set, and 4 no
    column weights.
    """
    preprocessor = preprocessor_from_tree(tree)
    fitted = saving.learner_from_tree(tree["learner"])
    if preprocessor.names != list(fitted.feature_names_in_):
        raise ValueError("the preprocessing and the learner have different columns")
    named = fitted.given_points(partial(pd.DataFrame, columns=preprocessor.names))
    learner = clone(fitted).set_params(**named)
    fitted.set_params(**learner.given_points(preprocessor.transform))
    classifier = saving.settings_from_tree(tree["classifier"]) if tree.get("classifier") else None
    cases = Cases(*(tree["cases"][key] for key in _CASE_KEYS)) if tree.get("cases") else None
    predictor = Predictor(fitted, resolve_classifier(fitted, classifier), cases)
    names, kept = tree["reference_names"], tree.get("kept_rows")
    if kept is not None:
        kept = KeptRows.from_tree(kept, len(preprocessor.names), len(preprocessor.columns))
    if tree.get("decision"):
        decision = Decision.from_tree(tree["decision"], fitted.classes_)
        predictor = replace(predictor, grounds=Grounds(decision.stakes, saved=decision))
    score = tree.get("held_out_score")
    return Contents(
        learner,
        classifier,
        tree["scaling"],
        preprocessor,
        predictor,
        names,
        kept,
        _aims_from_tree(tree.get("aims", {})),
        Calibration.from_tree(tree.get("calibration", {}), predictor, kept),
        HeldOutScore.from_tree(score) if score else None,
    )


def _aims_to_tree(aims: dict[str, Any]) -> dict[str, Any]:
    """Mappings become lists, because JSON would turn a class that is a number into text."""
    tree = dict(aims)
    if isinstance(aims["class_weight"], Mapping):
        tree["class_weight"] = [list(pair) for pair in aims["class_weight"].items()]
    if aims["costs"] is not None:
        tree["costs"] = cost_cells(aims["costs"])
    for name in _WEIGHTS:
        if aims[name] is not None:
            tree[name] = [list(pair) for pair in named_weights(aims[name], name).items()]
    return tree


def _aims_from_tree(tree: dict[str, Any]) -> dict[str, Any]:
    aims = dict(tree)
    for name in ("class_weight", *_WEIGHTS):
        if isinstance(tree.get(name), list):
            aims[name] = dict(tree[name])
    if tree.get("costs") is not None:
        aims["costs"] = {}
        for true, predicted, cost in tree["costs"]:
            aims["costs"].setdefault(true, {})[predicted] = cost
    return aims
