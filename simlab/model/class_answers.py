"""What a classifier says of new rows: the class, its figures, and how far to trust them."""

from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.labels import class_codes
from simlab.model.model import Model
from simlab.model.real_cases import NamedCases, nearest_columns
from simlab.model.unusual import FLAG
from simlab.objectives.neighbour_vote import NeighbourVote, weight_blocks

NEAREST = 3
BY_RULE = "decided by the rule"
WEIGHTED = (
    "The class weights count some classes' rows more than others, so a probability is not the "
    "chance of being right: a class with a raised weight is rarer than it suggests."
)


def class_scores(model: Model, rows: pd.DataFrame) -> tuple[str, np.ndarray]:
    """What the model decides by: "energy", "votes", "probability" or "score", and its (n, K).

    A learner that gives only a class casts one vote, for that class. A decision rule starts from
    probabilities, whatever the learner gives.
    """
    if model.decision_ is not None:
        scaled = model.preprocessor_.transform(rows)
        return "probability", model.predictor_.ask("predict_proba", scaled)
    match kind := model.predictor_.spec.scores:
        case "energy":
            return kind, model.energy(rows)
        case "votes" | "probability":
            return kind, model.predict_proba(rows)
        case "score":
            scores = model.decision_function(rows)
            return kind, np.c_[-scores, scores] if scores.ndim == 1 else scores
    return "votes", (model.predict(rows)[:, None] == model.classes_).astype(float)


def class_columns(model: Model, rows: pd.DataFrame) -> dict[str, Any]:
    """A prediction table's columns for some encoded rows."""
    kind, scores = class_scores(model, rows)
    spec, rule = model.predictor_.spec, model.decision_
    if rule is not None:
        predicted = rule.decide(scores)
    elif kind == "score" or (kind == "probability" and not _by_vote(model)):
        predicted = model.predict(rows)
    else:  # these are slow to work out again, and decide the class
        predicted = model.outcome_.decide(scores if kind == "energy" else -scores)  # type: ignore[attr-defined]

    results: dict[str, Any] = {"predicted": predicted}
    nearest = _nearest(model, rows) if model.spec.has_metric else {}
    if spec.scores == "energy":
        energies = scores if kind == "energy" else model.energy(rows)
        results |= _by_class(model, "energy", energies) | nearest
        if rule is not None:
            results |= _by_class(model, "probability", scores)
        elif "predict_proba" in spec.methods:
            results |= _by_class(model, "probability", model.predict_proba(rows))
    else:
        results |= _by_class(model, kind, scores) | nearest
    if rule is not None:
        results[BY_RULE] = _is_overruled(model, predicted, scores)
    return results


def class_notes(model: Model) -> list[str]:
    """Sentences on the decision rule and the class weights, if the model has any."""
    notes = [] if model.decision_ is None else [model.decision_.sentence]
    if is_weighted(model):
        notes.append(WEIGHTED)
    return notes


def is_weighted(model: Model) -> bool:
    """Whether the model's probabilities are under class weights."""
    if (rule := model.decision_) is None:
        return model.predictor_.learner.class_weights_ is not None
    stakes = rule.stakes
    taken_as_they_are = rule.scaling is None and stakes.threshold is not None
    return stakes.only_weighs or (stakes.trained_with_weights and taken_as_they_are)


def chance_sentence(model: Model, results: pd.DataFrame) -> str:
    """How far to trust the first prediction in a `prediction_table`."""
    predicted = results["predicted"].iloc[0]
    if (column := f"probability: {predicted}") not in results:
        figure = {"energy": "Energies", "votes": "Votes"}.get(
            model.predictor_.spec.scores, "Scores"
        )
        return f"{figure} rank the classes. They are not the chance of being right."
    chance, basis = _chance_text(results[column].iloc[0]), _calibrated_on(model)
    if is_weighted(model):
        sentence = f"The model gives this class a probability of {chance}. {WEIGHTED}"
    elif basis == "nothing":
        return (
            f"The model gives this class a probability of {chance}, which is not calibrated: it "
            "has not been checked against how often the model is right."
        )
    else:
        sentence = f"The chance that this is right is {chance}, calibrated on {basis}."
        if FLAG in results and results[FLAG].iloc[0]:
            sentence += " That does not hold for a case that is unlike anything seen, as this is."
    if _by_vote(model) and basis not in ("training rows", "nothing"):
        return (
            f"{sentence} Calibration adjusts the probability to match how often the model was "
            "right, so it can differ from the share of the vote."
        )
    return sentence


def overruling_sentence(model: Model, case: pd.DataFrame) -> str:
    """That the rule gave an encoded case a class other than its likeliest; empty if it did not."""
    if (rule := model.decision_) is None:
        return ""
    _, chances = class_scores(model, case)
    predicted = rule.decide(chances)
    if not _is_overruled(model, predicted, chances)[0]:
        return ""
    own = chances[0, class_codes(predicted, model.classes_)[0]]
    return (
        f"The decision rule chose '{predicted[0]}', at a probability of {_chance_text(own)}, "
        f"although '{model.classes_[chances.argmax()]}' has {_chance_text(chances.max())}."
    )


def _is_overruled(model: Model, predicted: np.ndarray, chances: np.ndarray) -> np.ndarray:
    own = chances[np.arange(len(chances)), class_codes(predicted, model.classes_)]
    return own < chances.max(axis=1)


def _calibrated_on(model: Model) -> str:
    predictor, rule = model.predictor_, model.decision_
    if rule is not None and rule.scaling is not None and rule.evidence is not None:
        return rule.evidence.source
    if predictor.classifier or (rule is not None and rule.stakes.trained_with_weights):
        return "nothing"
    return predictor.learner.calibrated_on_


def _chance_text(chance: float) -> str:
    if 0 < chance < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if chance > 0.999 else f"{chance:.1%}"


def _by_vote(model: Model) -> bool:
    return model.predictor_.deciding_objective is NeighbourVote


def _by_class(model: Model, kind: str, figures: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{kind}: {name}": figures[:, k] for k, name in enumerate(model.classes_)}


def _nearest(model: Model, rows: pd.DataFrame) -> dict[str, Any]:
    """The columns on the nearest cases and, if they vote, on their weights and the rest's."""
    cases = NamedCases.of_model(model).cases.embedded(model.embedding_)
    queries = model.embedding_(model.preprocessor_.transform(rows))
    distances, positions = cases.nearest(queries, NEAREST)
    figures = {"class": cases.targets[positions], "distance": distances}
    before, after = {}, {}
    if _by_vote(model):
        voters = cases._replace(targets=class_codes(cases.targets, model.classes_))
        class_weights = model.predictor_.learner.class_weights_
        figures["weight"], votes, rest = _votes(queries, voters, positions, class_weights)
        before, after = _by_class(model, "vote", votes), _by_class(model, "rest of vote", rest)
    return before | nearest_columns(cases, positions, figures) | after


def _votes(
    queries: np.ndarray, cases: Cases, named: np.ndarray, class_weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights of the cases at the ``named`` positions, each class's vote, and its other part.

    Queries and cases are embedded, and the cases' targets count from 0.
    """
    members = np.eye(cases.targets.max() + 1)[cases.targets]
    factors = None if class_weights is None else class_weights[cases.targets]
    weights, votes, rest = [], [], []
    for block, every_weight in weight_blocks(queries, cases, factors=factors):
        weights.append(np.take_along_axis(every_weight, named[block], axis=1))
        votes.append(every_weight @ members)
        np.put_along_axis(every_weight, named[block], 0.0, axis=1)
        rest.append(every_weight @ members)
    return np.vstack(weights), np.vstack(votes).clip(max=1), np.vstack(rest).clip(max=1)
