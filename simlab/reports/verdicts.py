"""A run's test results in plain sentences, for the pages, the report and the command line."""

import numpy as np
import pandas as pd

from simlab.background.run import Run
from simlab.datasets.scores import SCORES, number_text
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.scored_fold import INTERVAL_LEVEL
from simlab.experiments.uncertainty import LEVEL, TIE
from simlab.model.calibration import OTHER_FITS
from simlab.phrases import count, listing
from simlab.reports.run_summaries import interval_text, weights_used

FEWEST_ROWS = 3  # of a class, to say that most of them are missed
FEW_CASES = 10  # with fewer of a class, a score that weighs the classes alike is mostly luck
MOST_NAMED = 3
COVERAGE_SLACK = 0.03
SHIFTED_R2 = -0.25  # the training rows' mean is then half a deviation from the test rows'
CLASSWISE_SCORES = ("balanced_accuracy", "roc_auc", "average_precision")


def verdicts(run: Run) -> list[str]:
    """Whatever a reader must know before trusting the headline. A sound run has none."""
    evaluation = run.evaluation
    if evaluation is None:
        return []
    checks = (_few_cases, _shifted, _against_trivial, _missed, _too_narrow)
    return [sentence for check in checks if (sentence := check(evaluation))]


def headline_sentence(run: Run) -> str:
    """Which score leads, what it means, and why it was chosen if the user did not choose it."""
    evaluation = run.evaluation
    assert evaluation is not None
    score = evaluation.headline
    sentences = [f"The headline score is the {score.title} on the test rows.", score.about]
    if score.name == "balanced_accuracy" and "trivial" in evaluation.methods:
        if run.inputs.training.scoring is None:
            sentences.append("It was chosen because the classes are very unequal.")
        sentences.append(
            f"Plain accuracy is {evaluation.accuracy:.1%}, and always answering "
            f"{trivial_answer(evaluation)} gets {evaluation.score('accuracy', 'trivial'):.1%}."
        )
    return " ".join(sentences)


def carried_sentence(run: Run) -> str:
    """The score that a refit carries, and where it comes from; empty for any other run."""
    carried = run.models[0].held_out_score_ if run.refit_of and run.models else None
    return "" if carried is None else str(carried.sentence)


def unscored_sentence(run: Run) -> str:
    """Why a run that held no row out has no score, and how to get one; empty for any other run."""
    if run.refit_of or len(run.splits[0].test):
        return ""
    if len(run.splits[0].validation):
        return "This run has no test score, because its study has no test rows."
    data = run.inputs.data
    labelled = count(int(data.known[run.splits[0].train].sum()), "labelled row")
    return (
        f"This run has no test score: it trained on {labelled}, and none was held out to test "
        "it on. Its model can predict all the same. Cross-validation gives a score, by testing "
        "each labelled row in turn."
    )


def remarks(run: Run, fold: int = 0) -> list[str]:
    """How the model decides, and how its intervals and its flag fared on the test rows."""
    sentences = []
    if run.models and (decision := run.models[fold].decision_):
        where = f"In fold {fold + 1}: " if len(run.models) > 1 else ""
        sentences.append(where + decision.sentence)
    if weights := weights_used(run):
        sentences.append(f"This run was given column weights: {weights}.")
    if (evaluation := run.evaluation) is None:
        return sentences
    if covered := evaluation.coverage():
        sentences.append(
            f"The {INTERVAL_LEVEL:.0%} intervals contain the true outcome for {covered.value:.1%} "
            f"of the test rows (95% interval {interval_text(SCORES['accuracy'], covered)})."
        )
        if (intervals := run.models[fold].intervals_) and intervals.source == OTHER_FITS:
            sentences.append(
                "Each fold took their width from the other folds' errors, so this is not an "
                "independent check."
            )
    if flagged := evaluation.unfamiliar_share():
        sentences.append(
            f"Test rows flagged as unlike anything seen: {round(flagged.value * flagged.rows):,} "
            f"of {flagged.rows:,}."
        )
    return sentences


def trivial_answer(evaluation: Evaluation) -> str:
    """The trivial answer itself, or what it is if the folds' answers differ."""
    answers = evaluation.answers("trivial").predicted
    if evaluation.kind == "number":
        about = "" if np.ptp(answers) == 0 else "about "
        return f"the mean ({about}{number_text(answers.mean())})"
    if np.ptp(answers) == 0:
        return f"'{evaluation.classes[answers[0]]}'"
    return evaluation.methods["trivial"].removeprefix("Always ")


def missed_classes(evaluation: Evaluation) -> list[tuple[object, int, int]]:
    """Each class of which most test rows are missed, worst first: its name, misses and rows."""
    if evaluation.kind != "class":
        return []
    table = evaluation.per_class().sort_values("recall", kind="stable")
    table = table[(table["recall"] < 0.5) & (table["rows"] >= FEWEST_ROWS)]
    return list(zip(table.index, table["rows"] - table["right"], table["rows"], strict=True))


def scarce_class(evaluation: Evaluation) -> tuple[object, int, int] | None:
    """A class that counts in the headline as much as any other, but has few cases to test.

    Returns its name, its test rows and their groups. The rows of one group are one case.
    """
    if evaluation.kind != "class" or evaluation.headline.name not in CLASSWISE_SCORES:
        return None
    actual, groups = evaluation.answers().actual, evaluation.groups
    cases = pd.Series(np.arange(len(actual)) if groups is None else groups).groupby(actual)
    sizes = cases.nunique()
    if sizes.min() >= FEW_CASES:
        return None
    code = sizes.idxmin()
    return evaluation.classes[code], int(cases.size()[code]), int(sizes[code])


def _few_cases(evaluation: Evaluation) -> str | None:
    scarce = scarce_class(evaluation)
    if scarce is None:
        return None
    name, rows, groups = scarce
    among = f", from {count(groups, 'group')}" if groups < rows else ""
    return (
        f"The {evaluation.headline.title} rests on only {count(rows, 'test row')} of '{name}'"
        f"{among}. Other cases could give a very different score, even outside its interval."
    )


def _shifted(evaluation: Evaluation) -> str | None:
    """Why the trivial answer's R² is far from the 0 that the score's description promises."""
    if evaluation.kind != "number" or "trivial" not in evaluation.methods:
        return None
    trivial, answers = evaluation.score("r2", "trivial"), evaluation.answers("trivial")
    if np.isnan(trivial) or trivial > SHIFTED_R2:
        return None
    return (
        "The test rows' outcomes differ from those that were trained on, so always answering "
        f"{trivial_answer(evaluation)} gets an R² of {SCORES['r2'].text(trivial)}. An R² of 0 "
        f"would need the test rows' own mean, {number_text(answers.actual.mean())}, which the "
        "models never saw."
    )


def _against_trivial(evaluation: Evaluation) -> str | None:
    if "trivial" not in evaluation.methods:
        return None
    score, (lead, p) = evaluation.headline, evaluation.lead("trivial")
    own, trivial = evaluation.estimate(), evaluation.score(method="trivial")
    if np.isnan(lead) or (lead > TIE and (p < LEVEL or not own.low <= trivial <= own.high)):
        return None
    figures = f"its {score.title} is {score.text(own.value)}, against {score.text(trivial)}"
    always = f"always answering {trivial_answer(evaluation)}"
    if lead <= TIE:
        return f"This model does no better than {always}: {figures}."
    rows = count(own.rows, "test row")
    return f"This model may be no better than {always}: {figures}. On {rows}, that could be chance."


def _missed(evaluation: Evaluation) -> str | None:
    missed = missed_classes(evaluation)
    if not missed:
        return None
    parts = [f"{misses:,} of the {rows:,} test rows of '{name}'" for name, misses, rows in missed]
    if len(parts) > MOST_NAMED:
        return f"This model misses most of {len(parts):,} classes, such as {parts[0]}."
    return f"This model misses {listing(parts)}."


def _too_narrow(evaluation: Evaluation) -> str | None:
    covered = evaluation.coverage()
    if covered is None or covered.high >= INTERVAL_LEVEL - COVERAGE_SLACK:
        return None
    return (
        f"The {INTERVAL_LEVEL:.0%} intervals are too narrow for these test rows: they contain the "
        f"true outcome for only {covered.value:.1%}. The test rows may differ from the earlier "
        "ones."
    )
