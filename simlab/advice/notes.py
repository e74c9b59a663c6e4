"""What picks can and cannot do under a study's settings, and what flags mean, in words."""

from typing import Any

from simlab.advice.assessment import Assessment
from simlab.datasets.outcomes import Kind
from simlab.datasets.scores import number_text
from simlab.inputs.aims import CLASS_SETTINGS
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging_runs import contents
from simlab.inputs.settings import Training
from simlab.phrases import listing


def looks_like(label: Any, kind: Kind) -> str:
    """What a doubted case seems to be. An estimated number is rounded."""
    return f"looks like about {number_text(label)}" if kind == "number" else f"looks like {label}"


def aims_note(inputs: Inputs) -> str:
    """What the live score makes of unequal classes, weights, costs and judgements, if any."""
    training, sentences = inputs.training, []
    if training.scoring is None and inputs.headline.name == "balanced_accuracy":
        sentences.append("The classes are very unequal, so the score is balanced accuracy.")
        if training.class_weight is None:
            sentences.append(
                "To make training treat the classes equally too, set Class weights on the Train "
                "page."
            )
    if training.class_weight is not None:
        sentences.append("Each set is fitted under your class weights.")
    if any(getattr(training, name) is not None for name in CLASS_SETTINGS):
        sentences.append(
            "A run also sets its threshold or applies costs, but this score uses neither."
        )
    if inputs.judging.teaches:
        sentences.append(
            "The score and the advice here consider only the reference set. They leave out your "
            f"{listing(contents(inputs.judging))}, which a run of XCoSiL also learns from."
        )
    return " ".join(sentences)


def ignored_note(training: Training) -> str:
    """That the learner to be trained makes no use of picks, and what to do; empty if it does."""
    if training.uses_references:
        return ""
    title = training.spec.title
    if training.chosen_by == "app":  # it follows the reference set
        return (
            f"With no case picked, training uses {title}, which ignores picks. Once you pick a "
            "case, XCoSiL takes over and learns from your picks."
        )
    remedy = "choose “Learn from my picks” on the Train page"
    if training.spec.takes_landmarks:
        remedy = f"{remedy}, or make them {title}'s landmarks there"
    return (
        f"The present learner, {title}, ignores picks, and the score here is XCoSiL's. To train "
        f"with your picks, {remedy}."
    )


def two_class_note(assessment: Assessment) -> str:
    """How little the energy reads of the picks when there are two classes; else empty."""
    table = assessment.inputs.data.table
    if table.outcome != "class" or len(table.classes) != 2:
        return ""
    through = "only the mean and the spread of each class's picks matter"
    if assessment.inputs.training.spec.has_matrix:
        return (
            "With two classes and a matrix, XCoSiL's boundary is a flat plane, whatever you pick: "
            f"{through}. More picks can shift and tilt it, but cannot bend it round a cluster or "
            "an exception. For that, set “Shape of the space” on the Train page to a bent one "
            "(a spline or a network), or train SoftNN, which votes among nearby rows and "
            "uses no picks."
        )
    return (
        f"With two classes, {through} in the learned space. The embedding can bend the boundary, "
        "but the rows around a pick need not get its class. SoftNN does vote among nearby rows, "
        "and uses no picks."
    )
