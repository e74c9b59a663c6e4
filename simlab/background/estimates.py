"""The time and memory that a study's training or comparison would take, said before it starts."""

from collections.abc import Iterator
from math import prod

import numpy as np

from simlab import phrases
from simlab.background.history_budget import HISTORY_BUDGET
from simlab.experiments.entrants import classifiers_for, named_learners
from simlab.experiments.evaluation import MAX_KNN_PAIRS
from simlab.inputs.inputs import Inputs
from simlab.inputs.settings import ComparisonSettings
from simlab.learners.base import Learner
from simlab.learners.baselines.knn import KNN
from simlab.learners.sizes import Size
from simlab.model.auxiliary import RULE_FOLDS
from simlab.model.calibrating import AMPLE_ROWS
from simlab.objectives import NeighbourVote
from simlab.phrases import duration
from simlab.references import Recipe, automatic_method
from simlab.training.history import MATRIX_BUDGET

LONG_SECONDS = 30
LARGE_BYTES = 150 * 10**6


def training_seconds(inputs: Inputs) -> float:
    """About how long a run takes on one CPU thread, with the scoring of its test rows."""
    training, learner = inputs.training, inputs.training.unfitted
    size, tested = _size(inputs, training.folds, training.labels_per_class, learner)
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


def training_notice(inputs: Inputs) -> str | None:
    """A sentence with the estimates of time and memory, if either is large."""
    seconds, memory = training_seconds(inputs), training_bytes(inputs)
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


def _roughly(seconds: float, memory: int) -> str:
    return (
        f"This will take roughly {duration(seconds)} on one CPU core, and "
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
