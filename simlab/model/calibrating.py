"""Setting a predictor's decision rule together with its `Calibration`, from each source."""

from dataclasses import replace
from typing import Any

import numpy as np

from simlab.heartbeat import Heartbeat
from simlab.model.auxiliary import Auxiliary, TrainingRows
from simlab.model.calibration import Calibration, held_out_cases
from simlab.model.chances import Evidence
from simlab.model.costs import Stakes
from simlab.model.intervals import OTHER_FITS
from simlab.model.kept_rows import KeptRows
from simlab.model.predictor import Grounds, Predictor

AMPLE_ROWS = 30  # with so many validation rows of each class, a rule needs no further fits


def of_fit(
    predictor: Predictor,
    kept_rows: KeptRows | None,
    arguments: dict[str, Any],
    stakes: Stakes | None,
    may_refit: bool,
) -> Calibration:
    """From the validation rows among the arguments of a fit. Its test rows are not read."""
    if not predictor.learner.has_outcome:
        return Calibration(predictor)
    outcome, held_out = predictor.learner.outcome_, None
    if arguments.get("X_val") is not None:
        for_flag_only = stakes is None and not predictor.spec.regresses
        X, y = arguments["X_val"].to_numpy(), arguments["y_val"]
        held_out = held_out_cases(X, y, outcome, for_flag_only)
    if stakes is not None:
        predictor = replace(predictor, grounds=Grounds(stakes, held_out=held_out))
    rows = TrainingRows.of(arguments, outcome)
    return Calibration.of_fit(predictor, kept_rows, rows, held_out, may_refit)


def lacks_evidence(predictor: Predictor) -> bool:
    """Whether its rule is to be set by held-out rows, and it has few of some class."""
    grounds = predictor.grounds
    return grounds is not None and predictor.needs_evidence and grounds.sizes.min() < AMPLE_ROWS


def with_evidence(own: Calibration, arguments: dict[str, Any], heartbeat: Heartbeat) -> Calibration:
    """If the rule lacks held-out rows, get more by fitting again on parts of the training rows."""
    predictor = own.predictor
    if not lacks_evidence(predictor):
        return own
    rows = TrainingRows.of(arguments, predictor.learner.outcome_)
    evidence = Auxiliary.of(predictor, rows).evidence(predictor, heartbeat)
    return _with_grounds(own, held_out=own.held_out, evidence=evidence)


def on_rows(own: Calibration, X: np.ndarray, y: Any, decision: bool) -> Calibration:
    """From scaled rows that the predictor was not trained on."""
    predictor, source = own.predictor, "held-out rows"
    sets_rule = decision and predictor.needs_evidence
    for_flag_only = not (sets_rule or predictor.spec.regresses)
    held_out = held_out_cases(X, y, predictor.learner.outcome_, for_flag_only)
    if held_out is None:
        raise ValueError("None of these rows has an outcome that the model knows.")
    own = own.on(held_out, source)
    if not sets_rule:
        return own
    if len(np.unique(held_out.targets)) < 2:
        raise ValueError("These rows are all of one class, and a decision rule needs two or more.")
    return _with_grounds(own, held_out=held_out, source=source)


def like(own: Calibration, others: list[Calibration], decision: bool) -> Calibration:
    """From what their held-out rows showed of other fits."""
    learner = own.predictor.learner
    for other in others:
        theirs = other.predictor.learner
        names = {learner.spec.name, learner.chosen.spec.name}
        same_learner = not names.isdisjoint({theirs.spec.name, theirs.chosen.spec.name})
        if not same_learner or theirs.outcome_.kind != learner.outcome_.kind:
            raise ValueError(
                "A model can only be calibrated like other fits of the same learner, for the same "
                "kind of outcome."
            )
    own = own.like(others)
    if not decision or (grounds := own.predictor.grounds) is None:
        return own
    rules = [
        rule
        for rule in (other.predictor.decision for other in others)
        if rule and np.array_equal(rule.stakes.classes, learner.classes_)
    ]
    found = [rule.evidence for rule in rules if rule.evidence]
    if not rules or (own.predictor.needs_evidence and not found):
        return own
    # With other rows the other class may be the rarer, but a threshold must stay with its class.
    stakes = replace(grounds.stakes, positive=rules[0].stakes.positive)
    grounds = Grounds(stakes, evidence=Evidence.pooled(found, OTHER_FITS) if found else None)
    return replace(own, predictor=replace(own.predictor, grounds=grounds))


def without_rows(own: Calibration) -> Calibration:
    """With all that the held-out rows showed, and without those rows or any kept for the flag."""
    own = own.without_rows()
    rule = own.predictor.decision
    return own if rule is None else _with_grounds(own, saved=rule)


def _with_grounds(own: Calibration, **source: Any) -> Calibration:
    assert own.predictor.grounds is not None
    grounds = Grounds(own.predictor.grounds.stakes, **source)
    return replace(own, predictor=replace(own.predictor, grounds=grounds))
