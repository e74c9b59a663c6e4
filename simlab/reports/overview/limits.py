"""What the reader should not conclude from this study, most serious first."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simlab.background.run import Run
from simlab.datasets.reading.overrides import quote
from simlab.datasets.scores import are_unequal
from simlab.experiments.evaluation import Evaluation
from simlab.inputs.judging_score import RunningScore
from simlab.phrases import count, listing, percent
from simlab.reports.overview.performance import plain_score
from simlab.reports.overview.subject import Subject, names, number_range, quoted
from simlab.reports.verdicts import FEW_CASES, missed_classes

FEW_TESTS = 100  # with fewer, an accuracy's 95% interval can be 20 points wide
GIVEN_AWAY = "given away"  # the words of the reader's warning on such columns


class Limit(NamedTuple):
    """A few words that can stand alone, what they mean here, and whether it taints the test."""

    title: str
    text: str
    taints_test: bool = False


def limits(subject: Subject) -> list[Limit]:
    found = list(_giveaways(subject))
    if run := subject.run:
        found += _unfair_test(run)
        if subject.tested and subject.tested.evaluation:
            found += _test_cases(subject.tested.evaluation)
        elif carried := run.models[0].held_out_score_:
            found += _small_test(carried.rows, carried.rows)
        found += _several_tries(subject)
        found += _training(subject, run)
    found += _data(subject)
    if run:
        found += _reach(subject, run)
    if not subject.table.has_outcome and subject.inputs.judging.teaches:
        answers = RunningScore.of(subject.inputs.judging).count
        found += _small_test(answers, answers)
        text = "What counts as alike is what was taught. Someone else might judge differently."
        found.append(Limit("A matter of judgement", text))
    return found


def _giveaways(subject: Subject) -> Iterator[Limit]:
    warnings = " ".join(said for said in subject.table.warnings if GIVEN_AWAY in said)
    if columns := [name for name in subject.table.features if quote(name) in warnings]:
        yield Limit(
            "The table gives the answer away",
            f"The answer can be read from {names(columns)}. If that would not be known for a new "
            "case, a good result means nothing.",
            taints_test=True,
        )


def _unfair_test(run: Run) -> Iterator[Limit]:
    data, doubts = run.inputs.data, []
    if run.refit.leaks if run.refit else data.notices_on(run.splits):
        if groups := [leak.group for leak in data.leaks if leak.group]:
            doubts.append(
                f"Some test cases have the same {names(groups)} as cases it learned from."
            )
        else:
            doubts.append(
                "The details warn about how the test cases were chosen, or about copies of them "
                "among the cases it learned from."
            )
    if run.inputs.optimistic:
        doubts.append(
            "A person chose examples or corrected the table while the test cases were in view."
        )
    if doubts:
        yield Limit("The result may be too good", " ".join(doubts), taints_test=True)


def _test_cases(evaluation: Evaluation) -> Iterator[Limit]:
    if missed := missed_classes(evaluation):
        name, misses, rows = missed[0]
        text = f"It got {misses:,} of the {rows:,} test cases of {quoted(name)} wrong."
        if len(missed) > 1:
            text += f" It also misses most cases of {count(len(missed) - 1, 'other answer')}."
        yield Limit("Some answers are mostly missed", text)
    actual, groups = evaluation.answers().actual, evaluation.groups
    independent = len(actual) if groups is None else len(np.unique(groups))
    yield from _small_test(len(actual), independent)
    if evaluation.kind != "number":
        sizes = np.bincount(actual[actual >= 0], minlength=len(evaluation.classes))
        rare = np.flatnonzero(sizes < FEW_CASES)
        if len(rare) and (independent >= FEW_TESTS or are_unequal(actual) or not sizes.all()):
            yield Limit(
                "Some answers are barely tested",
                f"The test had fewer than {FEW_CASES} cases of {names(evaluation.classes[rare])}, "
                "which is too few to say how well the model does on them.",
            )


def _small_test(rows: int, independent: int) -> Iterator[Limit]:
    if 0 < independent < FEW_TESTS:
        among = f", from {count(independent, 'group')}" if independent < rows else ""
        yield Limit(
            "A small test",
            f"The result rests on {count(rows, 'case')}{among}. Other cases could give a "
            "noticeably different one.",
        )


def _several_tries(subject: Subject) -> Iterator[Limit]:
    evaluations = [run.evaluation for run in subject.runs if run.evaluation]
    tries = []
    if len(evaluations) > 1:
        score = plain_score(evaluations[-1])
        values = [each.score(score.name) for each in evaluations if each.kind in score.kinds]
        low, high = score.text(min(values)), score.text(max(values))
        results = f"all with {low}" if low == high else f"with results from {low} to {high}"
        tries.append(f"{len(evaluations)} models were tested on this table, {results}.")
    if subject.compared_methods > 1:
        tries.append(f"The details compare {subject.compared_methods} ways to build a model.")
    if tries:
        yield Limit(
            "Several tries",
            f"{' '.join(tries)} A model that is kept because it tested well tends to do worse on "
            "new cases.",
        )


def _training(subject: Subject, run: Run) -> Iterator[Limit]:
    training = run.inputs.training
    if run.refit_of:
        yield Limit(
            "The final model is untested",
            "After the test it was built again from all the cases, which left none to test it on.",
        )
    if run.status != "finished":
        yield Limit("Training was cut short", "A finished model could do better or worse.")
    if subject.study.inputs.changes_since(run.inputs):
        yield Limit("The study has changed", "This model does not reflect the latest changes.")
    if training.labels_per_class:
        yield Limit(
            "Answers were hidden on purpose",
            f"The model was shown at most {count(training.labels_per_class, 'example')} of each.",
        )
    if training.costs is not None or training.threshold is not None:
        yield Limit(
            "Some mistakes count more",
            "The model is set to avoid some mistakes at the price of others, which a count of "
            "right answers does not reward.",
        )


def _data(subject: Subject) -> Iterator[Limit]:
    table = subject.table
    gaps = table.features.isna()
    if rows := int(gaps.any(axis=1).sum()):
        yield Limit(
            "Missing values",
            f"Something is missing in {count(rows, 'case')} ({percent(rows / len(table))}), most "
            f"often {quoted(gaps.sum().idxmax())}. Answers for such cases may be less reliable.",
        )
    sources = []
    if any(GIVEN_AWAY not in warning for warning in table.warnings):
        sources.append("the file")
    if subject.run and any(model.notices_ for model in subject.run.models):
        sources.append("the training")
    if sources:
        yield Limit("Further warnings", f"The details have warnings about {listing(sources)}.")


def _reach(subject: Subject, run: Run) -> Iterator[Limit]:
    text = "The result holds only for new cases that resemble those in the table."
    if subject.table.outcome == "number":
        rows = np.unique(np.concatenate([split.train for split in run.splits]))
        low, high = number_range(subject.table.labels.iloc[rows])
        # An estimate from cases is a mean of their outcomes, but an ideal case can have any.
        if run.models[0].spec.has_metric and not run.inputs.references.own_points:
            text += (
                f" Estimates stay between {low} and {high}, the values that the model learned "
                "from, so it cannot follow a trend beyond them."
            )
        else:
            text += f" The model has seen no value below {low} or above {high}."
    else:
        text += " The model can only give an answer that it has seen, even if none of them fits."
    yield Limit("Only for similar cases", text)
