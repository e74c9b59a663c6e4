"""What a user has taught a study: answers on which rows are alike, and the columns' weights."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from simlab.datasets.guidance import check_weight
from simlab.datasets.judgements import WIDTHS, Judgements
from simlab.phrases import name_all

Kind = Literal["triplet", "unsure", "similar", "dissimilar"]
Source = Literal["question", "match", "import", "given"]
Triplet = tuple[int, int, int]

SOURCES: tuple[Source, ...] = ("question", "match", "import", "given")
#: The kinds of answer that teach, each with the argument of ``fit`` that takes it.
ARGUMENTS = {"triplet": "triplets", "similar": "similar", "dissimilar": "dissimilar"}
_SENTENCES = {
    "triplet": "{} is more like {} than like {}",
    "unsure": "It is unclear whether {} is more like {} or like {}",
    "similar": "{} and {} are similar",
    "dissimilar": "{} and {} are not similar",
}


@dataclass(frozen=True)
class Answer:
    """One thing that was said of two or three rows.

    Attributes
    ----------
    kind : {"triplet", "unsure", "similar", "dissimilar"}
    rows : tuple of int
        Positions in the table: (a, nearer, farther) for a triplet, (a, b, c) if the user could
        not tell, and (a, b) for a pair.
    source : {"question", "match", "import", "given"}
        A question that the study chose, feedback on a search, a file, or anything else.
    probability, euclidean : float or None
        What the taught metric and the Euclidean one gave the answer, before it was given.
    """

    kind: Kind
    rows: tuple[int, ...]
    source: Source = "given"
    probability: float | None = None
    euclidean: float | None = None

    def __post_init__(self) -> None:
        if self.kind not in _SENTENCES or len(self.rows) != _SENTENCES[self.kind].count("{}"):
            raise ValueError(f"{self.kind!r} with the rows {self.rows} is not a judgement.")
        if len(set(self.rows)) < len(self.rows):
            raise ValueError("A judgement compares different rows, but this names one twice.")
        if self.source not in SOURCES:
            raise ValueError(f"The source is one of {name_all(SOURCES)}, not {self.source!r}.")

    @cached_property
    def question(self) -> tuple[int, ...]:
        """The rows in an order that is the same for every answer to one question."""
        return question_of(self.rows)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """It is equal for answers that say the same thing."""
        return self.kind, *(self.rows if self.kind == "triplet" else self.question)

    def reversed(self) -> "Answer":
        """The opposite answer. No metric has predicted it."""
        if self.kind == "unsure":
            raise ValueError("“Can't tell” has no opposite. Remove it instead.")
        if self.kind == "triplet":
            a, nearer, farther = self.rows
            return Answer("triplet", (a, farther, nearer), self.source)
        return Answer("dissimilar" if self.kind == "similar" else "similar", self.rows, self.source)

    def sentence(self, names: Any) -> str:
        """The answer in words, given every row's name."""
        return _SENTENCES[self.kind].format(*(names[row] for row in self.rows))


@dataclass(frozen=True, eq=False)
class Judging:
    """A value that never changes. Its rows are positions in one table.

    Attributes
    ----------
    answers : tuple of Answer
        Those that stand, oldest first. No two say the same thing.
    column_weights, fixed_weights : dict of str to float
        Priors that the evidence can overrule, and weights that are held. 1 is an ordinary column.
    judgement_weight : float
        How much the judgements count beside a learner's own objective.
    first_answers : tuple of Answer
        The first answer to each question that the study chose. The running score rests on these
        alone, and they stay when an answer is undone, reversed or removed.
    open_question : tuple of int or None
        A question that was shown, and is to be shown until it has an answer.
    idle_weights : dict of str to (float, bool)
        The weights of columns that are not features at present, and whether each is fixed.
    skipped : tuple of int
        The rows that the user chose not to label, oldest first.
    """

    answers: tuple[Answer, ...] = ()
    column_weights: dict[str, float] = field(default_factory=dict)
    fixed_weights: dict[str, float] = field(default_factory=dict)
    judgement_weight: float = 1.0
    first_answers: tuple[Answer, ...] = ()
    open_question: Triplet | None = None
    idle_weights: dict[str, tuple[float, bool]] = field(default_factory=dict)
    skipped: tuple[int, ...] = ()

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing that would need saving."""
        held = self.answers or self.first_answers or self.open_question or self.all_weights
        return not held and not self.skipped and self.judgement_weight == 1

    @property
    def teaches(self) -> bool:
        """Whether there is any judgement or weight for a learner to take."""
        return bool(len(self.judgements) or self.weights)

    # The answers

    @cached_property
    def judgements(self) -> Judgements:
        """The answers that teach, as a learner takes them."""
        return as_judgements(self.answers)

    @property
    def rows(self) -> set[int]:
        """Every row that it names."""
        answers = (*self.answers, *self.first_answers)
        judged = {row for answer in answers for row in answer.rows}
        return judged | {*(self.open_question or ()), *self.skipped}

    @cached_property
    def shown(self) -> set[tuple[int, ...]]:
        """The questions on three rows that have had an answer, even one that no longer stands."""
        answers = (*self.answers, *self.first_answers)
        return {answer.question for answer in answers if len(answer.rows) == 3}

    def with_answers(self, answers: Iterable[Answer]) -> "Judging":
        """With those of these answers that say something new. The open question may so close."""
        answers = tuple(answers)
        question = self.open_question
        if question and question_of(question) in {answer.question for answer in answers}:
            question = None
        return replace(self, answers=distinct(self.answers + answers), open_question=question)

    def without_answers(self, answers: Iterable[Answer]) -> "Judging":
        keys = {answer.key for answer in answers}
        return replace(self, answers=tuple(each for each in self.answers if each.key not in keys))

    def with_reversed(self, answer: Answer) -> "Judging":
        """With the opposite in an answer's place."""
        opposite = answer.reversed()
        answers = (opposite if each.key == answer.key else each for each in self.answers)
        return replace(self, answers=distinct(answers))

    def moved(self, places: Mapping[int, int]) -> "Judging":
        """With its rows at new positions. Whatever names a row that has none is left out."""

        def follow(answers: Iterable[Answer]) -> tuple[Answer, ...]:
            return tuple(
                replace(answer, rows=tuple(places[row] for row in answer.rows))
                for answer in answers
                if all(row in places for row in answer.rows)
            )

        question = None
        if self.open_question and all(row in places for row in self.open_question):
            a, b, c = self.open_question
            question = places[a], places[b], places[c]
        return replace(
            self,
            answers=follow(self.answers),
            first_answers=follow(self.first_answers),
            open_question=question,
            skipped=tuple(places[row] for row in self.skipped if row in places),
        )

    # The weights

    @property
    def weights(self) -> dict[str, float]:
        """The priors and the fixed weights together."""
        return self.column_weights | self.fixed_weights

    @property
    def all_weights(self) -> dict[str, tuple[float, bool]]:
        """Every weight, in use or idle, and whether it is fixed."""
        in_use = {name: (w, name in self.fixed_weights) for name, w in self.weights.items()}
        return self.idle_weights | in_use

    def weight_arguments(self) -> dict[str, Any]:
        """The keywords of `Model` that differ from their defaults."""
        arguments: dict[str, Any] = {}
        if self.column_weights:
            arguments["column_weights"] = dict(self.column_weights)
        if self.fixed_weights:
            arguments["fixed_weights"] = dict(self.fixed_weights)
        if self.judgement_weight != 1:
            arguments["judgement_weight"] = self.judgement_weight
        return arguments

    def with_weights(
        self, weights: Mapping[str, float | None], *, fixed: bool | Collection[str] = False
    ) -> "Judging":
        """With other weights for these columns. None, or a prior of 1, makes one ordinary."""
        held = _fixed_columns(weights, fixed)
        priors = {name: w for name, w in self.column_weights.items() if name not in weights}
        fixed_weights = {name: w for name, w in self.fixed_weights.items() if name not in weights}
        for name, given in weights.items():
            if given is None:
                continue
            weight = check_weight(given, f"The weight of '{name}'")
            if name in held:
                fixed_weights[name] = weight
            elif weight != 1:
                priors[name] = weight
        idle = {name: each for name, each in self.idle_weights.items() if name not in weights}
        return replace(self, column_weights=priors, fixed_weights=fixed_weights, idle_weights=idle)

    def without_weights(self) -> "Judging":
        return replace(self, column_weights={}, fixed_weights={}, idle_weights={})

    def with_all_weights(
        self, weights: Mapping[str, tuple[float, bool]], features: Collection[str]
    ) -> "Judging":
        """With just these weights, in the form of `all_weights`. Only the features' are in use."""
        in_use = {name: each for name, each in weights.items() if name in features}
        return replace(
            self,
            column_weights={name: w for name, (w, fixed) in in_use.items() if not fixed},
            fixed_weights={name: w for name, (w, fixed) in in_use.items() if fixed},
            idle_weights={name: each for name, each in weights.items() if name not in in_use},
        )

    def for_features(self, features: Collection[str]) -> "Judging":
        """With the weights of just these columns in use, and the others idle."""
        weights = self.all_weights
        if all(weights.get(name) == (0, True) for name in features):
            features = ()  # the only columns that counted are gone, so all the weights wait
        if {name for name in weights if name in features} == self.weights.keys():
            return self
        return self.with_all_weights(weights, features)

    def changes_since(self, earlier: "Judging") -> list[str]:
        """What a learner would be told differently, in words."""
        now, then = (
            {answer.key for answer in each.answers if answer.kind in ARGUMENTS}
            for each in (self, earlier)
        )
        changes = []
        if now != then:
            changes.append("the judgements")
        elif now and self.judgement_weight != earlier.judgement_weight:
            changes.append("the weight of the judgements")
        weights = self.column_weights, self.fixed_weights
        if weights != (earlier.column_weights, earlier.fixed_weights):
            changes.append("the column weights")
        return changes


def question_of(rows: Sequence[int]) -> tuple[int, ...]:
    """Two rows in order, or a row and then, in order, the two that it is compared with."""
    return (*rows[:-2], *sorted(rows[-2:]))


def distinct(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """The answers less any that says what an earlier one does."""
    first: dict[tuple[Any, ...], Answer] = {}
    for answer in answers:
        first.setdefault(answer.key, answer)
    return tuple(first.values())


def as_judgements(answers: Sequence[Answer]) -> Judgements:
    """Answers as a learner takes them. Those that could not tell are left out."""
    arrays = {}
    for kind, name in ARGUMENTS.items():
        rows = [answer.rows for answer in answers if answer.kind == kind]
        arrays[name] = np.array(rows, dtype=np.int64).reshape(-1, WIDTHS[name])
    return Judgements(**arrays)


def _fixed_columns(weights: Mapping[str, Any], fixed: bool | Collection[str]) -> set[str]:
    if isinstance(fixed, bool | np.bool_):
        return set(weights.keys()) if fixed else set()
    names = {fixed} if isinstance(fixed, str) else set(fixed)
    if strangers := sorted(names - set(weights.keys())):
        raise ValueError(f"No weight is given for {name_all(strangers)}, so none can be fixed.")
    return names
