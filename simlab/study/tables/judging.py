"""Moving answers and column weights to another version of their table."""

from collections.abc import Iterable

import numpy as np

from simlab.inputs.judging import ARGUMENTS, Answer, Judging, distinct
from simlab.phrases import count, listing, name_all
from simlab.study.tables.row_matching import Match


class JudgingMove:
    """One table's answers and weights, divided into those ``taken`` along and the ``rest``.

    An answer follows if all its rows do. A weight follows its column if that is still a feature.
    """

    def __init__(self, match: Match, judging: Judging) -> None:
        self._match, self._answers = match, judging.answers
        self._places = places = match.rows(judging.rows)
        weights, lost_weights = {}, {}
        for name, weight in judging.all_weights.items():
            if (new_name := match.columns.get(name)) in match.new.features:
                weights[str(new_name)] = weight
            else:
                lost_weights[name] = weight
        self.taken = judging.moved(places).with_all_weights(weights, match.new.features.columns)
        self.rest = Judging(
            self._lost(judging.answers),
            first_answers=self._lost(judging.first_answers),
            idle_weights=lost_weights,
        )

    def judged_within(self, train: np.ndarray) -> list[tuple[int, ...]]:
        """The new rows of each judgement that follows, and that names only these old rows."""
        trained = {row: self._places[row] for row in train.tolist() if row in self._places}
        return [
            tuple(trained[row] for row in answer.rows)
            for answer in self._answers
            if answer.kind in ARGUMENTS and all(row in trained for row in answer.rows)
        ]

    def reasons(self) -> list[str]:
        """A sentence on the answers that stay behind, and one on the weights."""
        reasons = []
        if answers := self.rest.answers:
            rows = sorted({row for each in answers for row in each.rows} - self._places.keys())
            reasons.append(
                f"Set aside {count(len(answers), 'judgement')} on "
                f"{listing(self._match.old.case_names[rows])}: no row of this table has the same "
                "values, or nearly so."
            )
        if weights := self.rest.idle_weights:
            reasons.append(
                f"Set aside {count(len(weights), 'column weight')} ({name_all(weights)}): this "
                "table has no such feature. A weight returns with its column."
            )
        return reasons

    def _lost(self, answers: Iterable[Answer]) -> tuple[Answer, ...]:
        """Those that name a row which the new table lacks."""
        return tuple(each for each in answers if not self._places.keys() >= set(each.rows))


def joined(main: Judging, other: Judging) -> Judging:
    """Both sets of answers on one table. Where their weights differ, the main one's stand."""
    scored = {answer.question for answer in main.first_answers}
    both = Judging(
        distinct(other.answers + main.answers),
        judgement_weight=(other if main.judgement_weight == 1 else main).judgement_weight,
        first_answers=(
            *(answer for answer in other.first_answers if answer.question not in scored),
            *main.first_answers,
        ),
        open_question=main.open_question or other.open_question,
        skipped=tuple(dict.fromkeys(other.skipped + main.skipped)),
    )
    return both.with_all_weights(other.all_weights | main.all_weights, other.weights | main.weights)


def judging_contents(judging: Judging) -> list[str]:
    """The answers and the weights, as counts in words."""
    numbers = {"judgement": len(judging.answers), "column weight": len(judging.all_weights)}
    return [count(number, noun) for noun, number in numbers.items() if number]
