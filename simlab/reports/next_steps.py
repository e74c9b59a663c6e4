"""Whether a run lost to a baseline, what would make it sounder, and what to try next."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from scipy.stats import binomtest

from simlab.background.run import Run
from simlab.experiments.uncertainty import LEVEL, TIE
from simlab.inputs.inputs import Inputs
from simlab.learners.automatic.autometric import AutoMetric
from simlab.objectives import ClassEnergy
from simlab.phrases import count, duration
from simlab.reports.run_summaries import method_titles
from simlab.reports.verdicts import missed_classes, scarce_class

MORE_TIME = 4
RARER = 2  # class weights can help a class with at most half the rows of the largest
TEST_ROWS_WEAR_OUT = (
    "Each time that you choose a model by these test rows, the winner's score becomes a little "
    "more optimistic. Confirm your final choice on new rows."
)
#: The arguments of `Study.compare` that set AutoMetric beside methods with no learned metric.
WITH_A_FOREST: dict[str, Any] = {
    "learners": ("euclidean", "auto", "logistic", "forest"),
    "classifiers": ("knn",),
    "case_bases": ("training",),
    "folds": 5,
}


@dataclass(frozen=True)
class NextStep:
    """Something to try: its name, a sentence on it, and its words on the command line.

    ``settings`` are for `Study.train_again` or, if it ``compares``, for `Study.compare`. A step
    may instead have a ``setup`` for `Study.configure`, or name the ``page`` on which to take it.
    """

    name: str
    about: str
    command: str
    settings: dict[str, Any] = field(default_factory=dict)
    compares: bool = False
    setup: dict[str, Any] = field(default_factory=dict)
    page: str = ""


BEND = NextStep(
    "Bend the space",
    "Give each feature a learned curve, since a matrix can only stretch and turn the features.",
    "simlab train with --embedding spline",
    {"embedding": "spline"},
)
SEARCH = NextStep(
    "Find the most accurate metric",
    "Let AutoMetric try several metrics on the training rows, and keep the best.",
    "simlab train with --learner auto",
    {"learner": "auto"},
)
FOREST = NextStep(
    "Compare with a forest",
    "See, over five folds, whether a random forest or logistic regression beats the best metric.",
    f"simlab compare with --learners {','.join(WITH_A_FOREST['learners'])}",
    WITH_A_FOREST,
    compares=True,
)
FOREST_OF_NUMBERS = replace(
    FOREST,
    about=FOREST.about.replace("logistic", "ridge"),
    command=FOREST.command.replace("logistic", "ridge"),
    settings=WITH_A_FOREST | {"learners": ("euclidean", "auto", "ridge", "forest")},
)
WEIGH = NextStep(
    "Weigh the classes equally",
    "More of a rare class is then found, at the price of more false alarms.",
    "simlab train with --class-weight balanced",
    {"class_weight": "balanced"},
)
TEST_ON_FOLDS = NextStep(
    "Test on 5 folds",
    "Every case of the rare class is then tested in turn, so the score depends less on luck.",
    "simlab compare with --folds 5",
    {"folds": 5},
)
READ_AS_GRADES = NextStep(
    "Read them as grades",
    "These classes seem to have an order. If they are read as grades, a near miss is a smaller "
    "mistake than a far one.",
    "simlab train with --outcome ordered",
    page="data",
)


@dataclass(frozen=True)
class Setback:
    """A run's loss to a baseline. It is ``clear`` if chance would not explain it."""

    verdict: str
    clear: bool
    step: NextStep

    def __str__(self) -> str:
        return f"{self.verdict} {self.advice}"

    @property
    def advice(self) -> str:
        return f"Next, {self.step.name.lower()}. {self.step.about} {TEST_ROWS_WEAR_OUT}"


def setback(run: Run, others: Iterable[Run] = ()) -> Setback | None:
    """How a finished run lost to its best baseline, or None if it lost to none.

    A step that one of the ``others`` has already taken on the same rows is passed over.
    """
    if run.status != "finished" or run.evaluation is None:
        return None
    evaluation, titles = run.evaluation, method_titles(run)
    leads = {key: evaluation.lead(key) for key in titles if key != "learned"}
    losses = {key: lead for key, (lead, _) in leads.items() if lead < -TIE}
    if not losses:
        return None
    rival = min(losses, key=lambda key: losses[key])
    title = titles[rival].replace("Always", "always answering")
    score, p, test = evaluation.headline, leads[rival][1], "paired test"
    if score.name == "accuracy":
        ours, theirs = evaluation.disagreements(rival)
        if evaluation.groups is None:
            p, test = binomtest(theirs, ours + theirs).pvalue, "sign test"
        gap = (
            f"This run is {count(theirs - ours, 'test row')} behind a baseline: {title}. Where "
            f"they differ, the baseline gets {theirs:,} right and this run {ours:,}."
        )
    else:
        gap = (
            f"This run is behind a baseline: {title}. The baseline's {score.title} is "
            f"{score.text(evaluation.score(method=rival))}, and this run's "
            f"{score.text(evaluation.score())}."
        )
    chance = "is more than chance would explain" if p < LEVEL else "could well be chance"
    figure = f"p = {p:.2g}" if p >= 0.001 else "p < 0.001"
    verdict = f"{gap} That {chance} ({test}, {figure})."
    return Setback(verdict, bool(p < LEVEL), _next_step(run, others))


def suggestions(run: Run, others: Iterable[Run] = ()) -> list[NextStep]:
    """What would make a finished run sounder, whether or not it beat the baselines."""
    if run.status != "finished" or run.evaluation is None:
        return []
    data, steps = run.inputs.data, []
    column = next((leak.group for leak in data.leaks if leak.group), None)
    if column is not None and data.setup.group is None and data.setup.time is None:
        steps.append(_split_by(column))
    if _folds_would_help(run) and _is_new(TEST_ON_FOLDS, run, others):
        steps.append(TEST_ON_FOLDS)
    if _misses_a_rare_class(run) and _is_new(WEIGH, run, others):
        steps.append(WEIGH)
    if data.table.outcome == "class" and data.table.reading and data.table.reading.order:
        steps.append(READ_AS_GRADES)
    return steps


def flat_boundary_notice(inputs: Inputs) -> str:
    """What the energy under a matrix cannot do with two classes; empty in any other case."""
    spec = inputs.training.spec
    bends = "embedding" in inputs.training.options
    if not (bends and spec.objective is ClassEnergy and spec.has_matrix):
        return ""
    if len(inputs.data.table.classes) != 2:
        return ""
    return (
        "With two classes and a matrix, the boundary between them is flat, whatever the reference "
        "cases are. Curves or a network can bend it."
    )


def _split_by(column: str) -> NextStep:
    return NextStep(
        "Split by group and train again",
        f"Keep all the rows of each '{column}' on one side, so that the score shows how the model "
        "does on new ones.",
        f"simlab train with --group {shlex.quote(column)}",
        setup={"group": column},
    )


def _folds_would_help(run: Run) -> bool:
    """Whether one split tests few cases of a class that has more."""
    assert run.evaluation is not None
    scarce = scarce_class(run.evaluation)
    if scarce is None or run.inputs.training.folds > 1:
        return False
    name, rows, _ = scarce
    return bool((run.inputs.data.table.labels == name).sum() > rows)


def _misses_a_rare_class(run: Run) -> bool:
    """Whether a rare class is mostly missed, although nothing was set to prevent that."""
    assert run.evaluation is not None
    data, training = run.inputs.data, run.inputs.training
    aims = (training.class_weight, training.costs, training.threshold)
    if data.table.outcome != "class" or any(aim is not None for aim in aims):
        return False
    sizes = data.table.labels.value_counts()
    missed = [sizes[name] for name, _, _ in missed_classes(run.evaluation)]
    return any(size * RARER <= sizes.max() for size in missed)


def _more_time(seconds: float) -> NextStep:
    """A budget that is several times as long, and at least the usual one."""
    budget = max(MORE_TIME * seconds, AutoMetric.spec.defaults["time_budget"])
    return NextStep(
        "Give it more time",
        f"The time budget cut the search short, so allow {duration(budget)}.",
        f"simlab train with --set time_budget={budget:g}",
        {"time_budget": budget},
    )


def _is_new(step: NextStep, run: Run, others: Iterable[Run]) -> bool:
    """Whether no other finished run has taken this step on the same rows."""
    wanted = run.inputs.with_training(**step.settings).training
    return not any(
        other.status == "finished"
        and other.inputs.training == wanted
        and run.inputs.changes_since(other.inputs) in ([], ["the training settings"])
        for other in others
    )


def _next_step(run: Run, others: Iterable[Run]) -> NextStep:
    training, others = run.inputs.training, list(others)
    forest = FOREST if run.inputs.data.table.outcome == "class" else FOREST_OF_NUMBERS
    if training.spec.chooses and any(model.learner_.cut_short_ for model in run.models):
        longer = _more_time(training.options["time_budget"])
        return longer if _is_new(longer, run, others) else forest
    if training.options.get("embedding") == "linear" and _is_new(BEND, run, others):
        return BEND
    return SEARCH if not training.spec.chooses and _is_new(SEARCH, run, others) else forest
