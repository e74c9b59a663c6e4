"""Saving a study's answers and weights, and joining two versions of them."""

from collections.abc import Mapping
from typing import Any

from simlab.inputs.judging import Answer, Judging, distinct, question_of
from simlab.study.saving.parts import PartReader, PartWriter, piece_to_tree


def add_judging(judging: Judging, parts: PartWriter) -> str | None:
    """The name of its part. One that holds nothing has none."""
    return None if judging.is_blank else parts.add(judging)


def get_judging(name: str | None, parts: PartReader) -> Judging:
    """The reverse of `add_judging`."""
    return parts.get(name, _from_tree) or Judging()


@piece_to_tree.register
def _to_tree(judging: Judging) -> dict[str, Any]:
    def entry(answer: Answer) -> list[Any]:
        return [answer.kind, answer.rows, answer.source, answer.probability, answer.euclidean]

    # Weights are lists, since a column may have the name of one of the container's markers.
    return {
        "answers": [entry(answer) for answer in judging.answers],
        "first_answers": [entry(answer) for answer in judging.first_answers],
        "open_question": judging.open_question,
        "column_weights": list(judging.column_weights.items()),
        "fixed_weights": list(judging.fixed_weights.items()),
        "idle_weights": [[name, *weight] for name, weight in judging.idle_weights.items()],
        "judgement_weight": judging.judgement_weight,
        "skipped": judging.skipped,
    }


def _from_tree(tree: dict[str, Any]) -> Judging:
    def answers(entries: list[Any]) -> tuple[Answer, ...]:
        return tuple(Answer(kind, tuple(rows), *rest) for kind, rows, *rest in entries)

    return Judging(
        answers(tree["answers"]),
        dict(tree["column_weights"]),
        dict(tree["fixed_weights"]),
        float(tree["judgement_weight"]),
        answers(tree["first_answers"]),
        tree["open_question"] and tuple(tree["open_question"]),
        {name: (weight, fixed) for name, weight, fixed in tree["idle_weights"]},
        tuple(tree["skipped"]),
    )


def merge_judging(base: Judging, ours: Judging, theirs: Judging) -> tuple[Judging, bool]:
    """The answers and weights of both sides, and whether a weight of theirs gave way to ours.

    An answer that either side removed is removed. Of two first answers to one question, theirs
    was saved first, and is the one that is scored.
    """
    before, mine, other = ({each.key for each in side.answers} for side in (base, ours, theirs))
    removed = (before - mine) | (before - other)
    answers = [each for each in theirs.answers + ours.answers if each.key not in removed]
    scored = {each.question for each in theirs.first_answers}
    later = tuple(each for each in ours.first_answers if each.question not in scored)
    weights, clash = _merge_values(*(_settings(side) for side in (base, ours, theirs)))
    question = (theirs if ours.open_question == base.open_question else ours).open_question
    if question and question_of(question) in {each.question for each in answers}:
        question = None
    brought_back = set(base.skipped) - (set(ours.skipped) & set(theirs.skipped))
    skipped = [row for row in theirs.skipped + ours.skipped if row not in brought_back]
    merged = Judging(
        distinct(answers),
        judgement_weight=weights.pop(None),
        first_answers=theirs.first_answers + later,
        open_question=question,
        skipped=tuple(dict.fromkeys(skipped)),
    )
    return merged.with_all_weights(weights, ours.weights | theirs.weights), clash


def _settings(judging: Judging) -> dict[Any, Any]:
    """Every column's weight and, under None, that of the judgements."""
    return {**judging.all_weights, None: judging.judgement_weight}


def _merge_values(
    base: Mapping[Any, Any], ours: Mapping[Any, Any], theirs: Mapping[Any, Any]
) -> tuple[dict[Any, Any], bool]:
    merged, clash = {}, False
    for key in {**theirs, **ours}:
        before, mine, other = (side.get(key) for side in (base, ours, theirs))
        clash |= mine != before and other not in (before, mine)
        if (value := other if mine == before else mine) is not None:
            merged[key] = value
    return merged, clash
