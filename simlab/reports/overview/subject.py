"""Which run the overview describes, and the question and the data in plain words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from simlab.background.jobs import ComparisonJob
from simlab.background.run import Run
from simlab.datasets.scores import number_text
from simlab.datasets.table import Table
from simlab.inputs.inputs import Inputs
from simlab.phrases import count, listing, percent
from simlab.reports.contents import StudyContents

LONGEST_NAME = 32  # with longer names, the overview could outgrow its page
MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Subject:
    """A study, as its overview sees it."""

    study: StudyContents

    @cached_property
    def runs(self) -> list[Run]:
        """The runs on the study's present table that have a model, oldest first."""
        return [
            run
            for run in self.study.runs
            if self._is_on_this_table(run.inputs)
            and run.models
            and run.status not in ("running", "failed")
            and not run.choosing
        ]

    @cached_property
    def run(self) -> Run | None:
        """The latest that has ended, or else the latest that is paused. Scores play no part."""
        ended = [run for run in self.runs if run.status != "paused"]
        return next(reversed(ended or self.runs), None)

    @cached_property
    def tested(self) -> Run | None:
        """The run whose test results speak for the model: its own or, for a refit, its source."""
        if self.run is None:
            return None
        number = self.run.refit_of or self.run.number
        return next((run for run in self.runs if run.number == number and run.evaluation), None)

    @property
    def inputs(self) -> Inputs:
        return (self.run or self.study).inputs

    @property
    def table(self) -> Table:
        return self.inputs.data.table

    @property
    def compared_methods(self) -> int:
        """How many different methods have been compared on this table."""
        jobs = [job for job in self.study.jobs if isinstance(job, ComparisonJob)]
        own = [job.result for job in jobs if self._is_on_this_table(job.inputs)]
        return len({method for result in own if result.grid.results for method in result.methods})

    def question(self) -> str:
        table = self.table
        if not table.has_outcome:
            return (
                "Which cases are alike? The table has no answer to predict, so this study is about "
                "finding the cases that most resemble a given one."
            )
        outcome = "the outcome" if table.labels.name is None else quoted(table.labels.name)
        if table.outcome == "number":
            low, high = number_range(table.labels)
            return (
                f"Can {outcome} be estimated from the other facts about a case? It is a number, "
                f"which runs from {low} to {high} in this table."
            )
        asked = f"Can {outcome} be predicted from the other facts about a case?"
        if table.outcome == "ordered":
            lowest, highest = quoted(table.classes[0]), quoted(table.classes[-1])
            return f"{asked} It is one of {len(table.classes)} grades, from {lowest} to {highest}."
        return f"{asked} There are {len(table.classes):,} possible answers: {names(table.classes)}."

    def data(self) -> str:
        table = self.table
        sentences = [
            f"The table has {count(len(table), 'case')}, one per row, and describes them in "
            f"{count(table.features.shape[1], 'column')}."
        ]
        known = int(table.labels.count())
        if table.has_outcome and known < len(table):
            sentences.append(f"The right answer is known for {known:,} of the cases.")
        if table.outcome in ("class", "ordered"):
            shares = table.labels.value_counts(normalize=True)
            shares = shares[shares > 0]
            if shares.iloc[0] == shares.iloc[-1]:
                sentences.append("The answers that occur are all equally common.")
            else:
                named = [f"{quoted(name)} ({percent(share)})" for name, share in shares.items()]
                sentences.append(f"The commonest answer is {named[0]}, and the rarest {named[-1]}.")
        return " ".join(sentences)

    def which_run(self) -> str:
        """What the page is about, and what else the details hold."""
        sentences = ["The details come after this page."]
        if (run := self.run) and len(self.runs) == 1:
            sentences.append(f"They call this model “run {run.number}”.")
        elif run:
            latest = "the latest" if run is self.runs[-1] else "the latest to have ended"
            sentences.append(
                f"They call this model “run {run.number}”. Of the "
                f"{len(self.runs)} built from this table it is {latest}, and it was not chosen for "
                "its result."
            )
        earlier = sum(not self._is_on_this_table(each.inputs) for each in self.study.runs)
        if earlier:
            sentences.append(
                f"This page leaves out {count(earlier, 'run')} on another table, or on an earlier "
                "version of this one."
            )
        if unusable := len(self.study.runs) - earlier - len(self.runs):
            sentences.append(f"{count(unusable, 'run')} had failed or had no result yet.")
        return " ".join(sentences)

    def _is_on_this_table(self, inputs: Inputs) -> bool:
        return inputs.data.source.fingerprint == self.study.inputs.data.source.fingerprint


def clipped(name: object, most: int = LONGEST_NAME) -> str:
    words = str(name)
    return words if len(words) <= most else f"{words[: most - 1]}…"


def quoted(name: object) -> str:
    return f"“{clipped(name)}”"


def names(items: Iterable[object]) -> str:
    return listing(map(quoted, items), MOST_NAMED)


def number_range(values: Iterable[float]) -> tuple[str, str]:
    """The least and the greatest known value, with enough digits for years and the like."""
    known = [value for value in values if not math.isnan(value)]
    return number_text(min(known), 6), number_text(max(known), 6)
