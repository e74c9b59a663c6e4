"""The time and memory that a study's training or comparison would take, said before it starts."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from simlab import phrases
from simlab.background.history_budget import HISTORY_BUDGET
from simlab.experiments.entrants import classifiers_for, named_learners
from simlab.experiments.evaluation import MAX_KNN_PAIRS
from simlab.inputs.inputs import Inputs
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import ComparisonSettings
from simlab.learners.base import Learner
from simlab.learners.baselines.knn import KNN
from simlab.learners.sizes import Size
from simlab.model.auxiliary import RULE_FOLDS
from simlab.model.calibrating import AMPLE_ROWS
from simlab.objectives import NeighbourVote
from simlab.phrases import count, duration
from simlab.references import Recipe, automatic_method
from simlab.training.history import MATRIX_BUDGET

LONG_SECONDS = 30
LARGE_BYTES = 150 * 10**6
NOTICEABLE_SECONDS = 10  # from here on, a smaller reference set is worth offering
#: The set that is offered. k-means prototypes are less accurate where most features are noise.
SMALL_SET = Recipe("medoids")


class SmallerSet(NamedTuple):
    """An offer to train with fewer reference cases.

    Attributes
    ----------
    learner : str
        The learner that would train: XCoSiL in CCoSiL's place, and otherwise the same one.
    recipe : Recipe or None
        What would replace the generated part of the study's set. None leaves that set as it is.
    seconds, smaller_seconds : float
        The estimated time as things are, and with the smaller set.
    sentence : str
        Where the time goes, and what the smaller set would take.
    """

    learner: str
    recipe: Recipe | None
    seconds: float
    smaller_seconds: float
    sentence: str


def training_seconds(inputs: Inputs, references: int | None = None) -> float:
    """About how long a run takes on one CPU thread, with the scoring of its test rows.

    ``references`` is a number of reference cases to assume, in place of the study's own.
    """
    training, learner = inputs.training, inputs.training.unfitted
    size, tested = _size(inputs, training.folds, training.labels_per_class, learner)
    if references is not None:
        size = size._replace(references=references)
    seconds = _fits_per_fold(inputs) * learner.fit_seconds(size)
    if size.labelled * tested <= MAX_KNN_PAIRS:
        seconds += KNN().predict_seconds(size, tested)
    predicting = (learner if learner.spec.predicts else KNN()).predict_seconds(size, tested)
    if learner.spec.predicts and learner.spec.learns_metric:  # with that metric, and without
        predicting *= 2
    return training.folds * (seconds + predicting)


def comparison_seconds(inputs: Inputs, contenders: ComparisonSettings) -> dict[str, float]:
    """The time that each learner's fits, and each classifier's predictions, add to a comparison."""
    parts: dict[str, float] = {}
    suited = classifiers_for(inputs.data.table.outcome)
    classifiers = [suited[name] for name in contenders.classifiers if name in suited]

    def add(title: str, seconds: float) -> None:
        parts[title] = parts.get(title, 0.0) + contenders.folds * seconds

    for title, learner in _compared(inputs, contenders):
        for labels in (None, *contenders.label_counts):
            size, tested = _size(inputs, contenders.folds, labels, learner)
            if learner is not None:
                add(title, _fits(learner, contenders, labels) * learner.fit_seconds(size))
                if not learner.spec.lends_metric:
                    continue
            for base in contenders.case_bases:
                cases = size._replace(labelled=size.references) if base == "references" else size
                for spec in classifiers:
                    seconds = spec.estimator().predict_seconds(cases, tested)
                    add(f"predicting with {spec.title}", seconds)
    return parts


def training_bytes(inputs: Inputs) -> int:
    """About the most memory that a run adds to the study's. Its folds are trained side by side."""
    training = inputs.training
    size, _ = _size(inputs, training.folds, training.labels_per_class, training.unfitted)
    memory = training.unfitted.fit_memory(size)
    history = training.folds * memory.epoch
    history = min((training.epochs + 1) * history, max(HISTORY_BUDGET, 2 * history))
    return training.folds * memory.held + memory.passing + history


def comparison_bytes(inputs: Inputs, contenders: ComparisonSettings) -> int:
    """About the most memory that a comparison needs for each core, which does one fit at a time."""
    most = 0
    for learner in (KNN(), *(each or KNN() for _, each in _compared(inputs, contenders))):
        memory = learner.fit_memory(_size(inputs, contenders.folds, None, learner)[0])
        epochs = learner.get_params().get(learner.spec.epochs, 0)
        history = min((epochs + 1) * memory.epoch, max(MATRIX_BUDGET, 2 * memory.epoch))
        most = max(most, memory.held + memory.passing + history)
    return most


def smaller_set(inputs: Inputs) -> SmallerSet | None:
    """An offer, if the time is noticeable and a smaller reference set would save most of it.

    Only generated cases are ever given up, so a set that is large by the user's picks gets none.
    """
    training, references = inputs.training, inputs.references
    every_row = training.learner == "ccosil"
    uses_the_set = training.spec.takes_references and not training.learns_references
    if inputs.data.table.outcome != "class" or inputs.obstacle() or not (every_row or uses_the_set):
        return None
    if (seconds := training_seconds(inputs)) < NOTICEABLE_SECONDS:
        return None

    size, _ = _size(inputs, training.folds, training.labels_per_class, training.unfitted)
    own = len(references.chosen_rows) + len(references.own_points)
    fewer = own + size.classes * SMALL_SET.per_class
    small_already = 0 < len(references) <= fewer and not inputs.missing_references()
    switched = inputs.with_training(learner="xcosil") if every_row else inputs
    smaller_seconds = training_seconds(switched, len(references) if small_already else fewer)
    if smaller_seconds > seconds / 2:
        return None

    if every_row:
        cause = f"CCoSiL using all {size.labelled:,} labelled training rows as reference cases"
    else:
        cause = f"the size of the reference set, which has {count(size.references, 'case')}"
    if small_already:
        smaller = f"the study's {count(len(references), 'reference case')}"
    else:
        smaller = f"{SMALL_SET.per_class} typical rows per class (medoids)"
    sentence = (
        f"Most of the time is due to {cause}. With {smaller}, {switched.training.spec.title} would "
        f"take roughly {duration(smaller_seconds)}, and its score may be higher or lower."
    )
    if own and not small_already:
        sentence += f" The set would keep your {_own_cases(references)}."
    recipe = None if small_already else SMALL_SET
    return SmallerSet(switched.training.learner, recipe, seconds, smaller_seconds, sentence)


def training_notice(inputs: Inputs) -> str | None:
    """The estimates of time and memory, if either is large or if there is a `smaller_set`."""
    seconds, memory = training_seconds(inputs), training_bytes(inputs)
    if offer := smaller_set(inputs):
        return f"{_roughly(seconds, memory, 'The next run')} {offer.sentence}"
    if seconds < LONG_SECONDS and memory < LARGE_BYTES:
        return None
    notice, spec = _roughly(seconds, memory), inputs.training.spec
    if seconds < LONG_SECONDS:
        return notice
    if spec.chooses:
        return f"{notice} A smaller time budget shortens it."
    if spec.learns_metric and not (
        spec.takes_references or spec.regresses or spec.objective is NeighbourVote
    ):
        return f"{notice} XCoSiL's time grows only in proportion to the rows."
    return notice


def comparison_notice(inputs: Inputs, contenders: ComparisonSettings) -> str | None:
    """A sentence with the estimates and the largest part of the time, if either is large."""
    parts, memory = comparison_seconds(inputs, contenders), comparison_bytes(inputs, contenders)
    if (seconds := sum(parts.values())) < LONG_SECONDS and memory < LARGE_BYTES:
        return None
    notice = _roughly(seconds, memory)
    if seconds >= LONG_SECONDS:
        most = max(parts, key=parts.__getitem__)
        notice += f" The largest part of the time, {duration(parts[most])}, is {most}."
    return notice


def _fits_per_fold(inputs: Inputs) -> int:
    """With few validation rows, a decision rule is set by more fits that each leave rows out."""
    data, training, spec = inputs.data, inputs.training, inputs.training.spec
    has_rule = training.costs is not None or training.threshold == "auto"
    if training.class_weight is not None and (spec.has_metric or not spec.takes_class_weights):
        has_rule = True
    validated = np.bincount(data.codes[data.split.validation], minlength=len(data.code_names))
    ample = training.folds == 1 and validated.min() >= AMPLE_ROWS
    return RULE_FOLDS if has_rule and not ample else 1


def _compared(
    inputs: Inputs, contenders: ComparisonSettings
) -> Iterator[tuple[str, Learner | None]]:
    """Each learner of a comparison, with its title. None is the Euclidean distance."""
    names = named_learners(inputs.data.table.outcome)
    known = [name for name in names if name in contenders.learners]
    for named in inputs.compared_learners(known).values():
        yield named.title, named.estimator()


def _fits(learner: Learner, contenders: ComparisonSettings, labels: int | None) -> int:
    """How often one cell fits its learner."""
    fits = 1
    if contenders.tune and learner.spec.grid:
        fits += prod(map(len, learner.spec.grid.values()))
    if learner.spec.takes_references and not labels:
        fits += len(contenders.reference_sizes)
    return fits


def _own_cases(references: ReferenceSet) -> str:
    numbers = {"picked row": len(references.chosen_rows), "ideal case": len(references.own_points)}
    return " and ".join(count(number, noun) for noun, number in numbers.items() if number)


def _roughly(seconds: float, memory: int, work: str = "This") -> str:
    return (
        f"{work} will take roughly {duration(seconds)} on one CPU core, and "
        f"{phrases.size(float(f'{memory:.2g}'))} of memory."
    )


def _size(
    inputs: Inputs, folds: int, labels: int | None, learner: Learner | None
) -> tuple[Size, int]:
    """One fold's size, and the number of its test rows."""
    inputs.check_outcome()
    data = inputs.data
    classes, features = len(data.code_names), len(data.preprocessor.names)
    known = int(data.known.sum())
    tested = len(data.split.test) if folds == 1 else known // folds
    held_out = tested + len(data.split.validation) if folds == 1 else tested
    labelled = min(known - held_out, labels * classes if labels else known)
    references = len(inputs.references)
    if learner is not None and learner.learns_references:
        references = classes * learner.get_params()["per_class"]
    elif not references and data.table.outcome != "class":
        references = classes * Recipe.per_class + 2  # with the two extremes
    elif not references:
        gaussian = automatic_method(classes, features)[0] == "gaussian"
        references = classes * (2 * features if gaussian else Recipe.per_class)
    return Size(len(data.table) - held_out, labelled, features, classes, references), tested
