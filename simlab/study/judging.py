"""Teaching a study by judgement: its questions, the answers, and the columns' weights."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from simlab import archive
from simlab.advice.weights_effect import Effect, measure_effect
from simlab.datasets.guidance import check_weight
from simlab.inputs import judging_files
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Answer, Judging, Kind, Source, Triplet, question_of
from simlab.inputs.judging_metric import chances_of, in_neutral_order
from simlab.inputs.judging_review import answer_table
from simlab.inputs.judging_score import RunningScore
from simlab.model import Model
from simlab.phrases import count, name_all
from simlab.study.state import StudyState


class JudgingMixin(StudyState):
    """The part of `Study` that is taught. Rows are named by their positions in the table."""

    def _begin(self, inputs: Inputs) -> None:
        super()._begin(inputs)
        #: The question that was last handed out, by its table's fingerprint.
        self._asked: dict[str, Triplet] = {}

    @property
    def judging(self) -> Judging:
        """The answers and the weights."""
        return self.inputs.judging

    @property
    def taught(self) -> Model:
        """The metric that they teach, fitted on the training rows. Untaught, it is Euclidean."""
        return self.inputs.taught

    @property
    def taught_for_search(self) -> Model:
        """The same with every answer, even on held-out rows. It has no outcome to be scored on."""
        return self.inputs.taught_for_search

    # Questions and answers

    def question(self) -> Triplet:
        """Three training rows (a, b, c), to ask whether a is more like b or like c.

        It is the most informative question that has not been answered, and stays the same until it
        is. The order of b and c says nothing of the metric's own guess.
        """
        inputs = self.inputs
        self._asked = {inputs.data.source.fingerprint: inputs.question}
        return inputs.question

    def judge(self, a: int, nearer: int, farther: int, *, source: Source | None = None) -> Answer:
        """Say that a row is more like one row than like another.

        An answer to `question` joins the running score. Feedback on a search has the ``source``
        "match". The same answer twice counts once.
        """
        return self._answer("triplet", (a, nearer, farther), source)

    def cannot_tell(self, a: int, b: int, c: int) -> Answer:
        """Pass over a question. It teaches nothing, and is not asked again."""
        return self._answer("unsure", (a, b, c), None)

    def judge_pair(self, a: int, b: int, *, similar: bool, source: Source = "given") -> Answer:
        """Say that two rows are similar, or that they are not."""
        if similar not in (True, False):
            raise ValueError(f"similar must be True or False; got {similar!r}.")
        return self._answer("similar" if similar else "dissimilar", (a, b), source)

    def undo_answer(self) -> Answer | None:
        """Take back the last answer, if there is one. A question that it answered comes back."""
        with self._changing():
            if not self.judging.answers:
                return None
            last = self.judging.answers[-1]
            judging = self._with_question_kept().without_answers([last])
            if last.source == "question":
                question = in_neutral_order(last.rows, self.inputs.data.setup.seed)
                judging = replace(judging, open_question=question)
            self._set_judging(judging)
        return last

    def remove_answers(self, places: Iterable[int | Answer] | int | Answer) -> None:
        """Remove some answers, given as themselves or by their places in `answer_table`."""
        if not isinstance(places, Iterable):
            places = [places]
        with self._changing():
            answers = [self._find_answer(place) for place in places]
            self._set_judging(self._with_question_kept().without_answers(answers))

    def reverse_answer(self, place: int | Answer) -> None:
        """Swap a triplet's nearer and farther row, or call a similar pair dissimilar and back."""
        with self._changing():
            self._set_judging(self._with_question_kept().with_reversed(self._find_answer(place)))

    def answer_table(self) -> pd.DataFrame:
        """Every answer, with any ``contradiction`` in words and whether it is ``held_out``."""
        return answer_table(self.inputs)

    def running_score(self) -> RunningScore:
        """How well the metric predicted the answers to its questions before they were given."""
        return RunningScore.of(self.judging)

    def export_answers(self, path: str | os.PathLike[str] | None = None) -> bytes:
        """The answers as a CSV file, which is also written to any ``path``."""
        inputs = self.inputs
        content = judging_files.to_bytes(inputs.data.source, inputs.judging.answers)
        if path is not None:
            archive.write_atomically(path, content)
        return content

    def import_answers(
        self, source: Any, name: str | None = None, *, skip_unknown: bool = False
    ) -> list[str]:
        """Add the answers in a file, and return notes on it. docs/files.md gives the layout.

        A case that is unknown or ambiguous raises `UnknownCases`, unless its line may be skipped.
        """
        with self._changing():
            table, before = self.inputs.data.source, len(self.judging.answers)
            answers, notes = judging_files.read(table, source, skip_unknown=skip_unknown)
            self._set_judging(self._with_question_kept().with_answers(answers))
            added = len(self.judging.answers) - before
        summary = f"Imported {count(added, 'judgement')}{f' from {name}' if name else ''}."
        if repeats := len(answers) - added:
            summary += f" Skipped {repeats:,} that the study already had."
        return [summary, *notes]

    # Weights

    def set_weights(
        self, weights: Mapping[str, float | None], *, fixed: bool | Collection[str] = False
    ) -> None:
        """Say how much some columns matter: 1 is ordinary, 0 not at all, and None removes it.

        A weight is a prior that the evidence can overrule, unless it is ``fixed``. That is True
        for all of these, or names some. Columns that are not named keep their weights.
        """
        if not isinstance(weights, Mapping | pd.Series):
            raise ValueError(f"Give each column's weight, as in {{'Age': 3}}; got {weights!r}.")
        with self._changing():
            features = self.inputs.data.table.features.columns
            weights = dict(weights)
            if strangers := [name for name in weights if name not in features]:
                raise ValueError(
                    f"The table has no feature {name_all(strangers)}. It has {name_all(features)}."
                )
            judging = self._with_question_kept().with_weights(weights, fixed=fixed)
            if not any(judging.weights.get(name, 1) for name in features):
                raise ValueError("With a weight of 0 for every column, all cases would be alike.")
            self._set_judging(judging)

    def clear_weights(self) -> None:
        """Make every column ordinary again."""
        with self._changing():
            self._set_judging(self._with_question_kept().without_weights())

    def set_judgement_weight(self, weight: float) -> None:
        """Set how much the judgements count beside a learner's own objective."""
        weight = check_weight(weight, "The weight of the judgements")
        with self._changing():
            self._set_judging(replace(self._with_question_kept(), judgement_weight=weight))

    def weights_effect(self, stand_in: bool | None = None) -> Effect:
        """What the column weights cost or gain on the validation rows."""
        return measure_effect(self.inputs, "weights", stand_in=stand_in)

    def answers_effect(self, stand_in: bool | None = None) -> Effect:
        """The same for the answers."""
        return measure_effect(self.inputs, "answers", stand_in=stand_in)

    def _answer(self, kind: Kind, rows: tuple[int, ...], source: Source | None) -> Answer:
        with self._changing():
            inputs, judging = self.inputs, self._with_question_kept()
            answer = Answer(kind, self._checked_rows(rows), source or "given")
            asked = judging.open_question and question_of(judging.open_question) == answer.question
            if asked and source in (None, "question"):
                answer = replace(answer, source="question")
            if kind != "unsure":
                probability, euclidean = chances_of(answer, inputs.data, inputs.taught)
                answer = replace(answer, probability=probability, euclidean=euclidean)
            if asked and answer.source == "question" and answer.question not in judging.shown:
                judging = replace(judging, first_answers=(*judging.first_answers, answer))
            self._set_judging(judging.with_answers([answer]))
        return answer

    def _with_question_kept(self) -> Judging:
        """The judging, with any question that is on show as its open one. A change keeps it so."""
        judging = self.judging
        asked = self._asked.get(self.inputs.data.source.fingerprint)
        if asked is None or question_of(asked) in judging.shown:
            return judging
        return replace(judging, open_question=asked)

    def _set_judging(self, judging: Judging) -> None:
        self.inputs = self.inputs.with_judging(judging)
        self._asked = {}

    def _checked_rows(self, rows: tuple[Any, ...]) -> tuple[int, ...]:
        size = len(self.inputs.data.table)
        for row in rows:
            if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < size:
                raise ValueError(
                    f"Rows are judged by their positions in the table, from 0 to {size - 1}; got "
                    f"{row!r}."
                )
        return tuple(map(int, rows))

    def _find_answer(self, place: int | Answer) -> Answer:
        answers = self.judging.answers
        if isinstance(place, Answer):
            return place
        if not isinstance(place, Integral) or not 0 <= place < len(answers):
            raise ValueError(
                f"There is no judgement at position {place!r}. The study has "
                f"{count(len(answers), 'judgement')}, and their positions start at 0."
            )
        return answers[place]
