"""A study's answers laid out for review, with those that contradict the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import ARGUMENTS, Answer
from simlab.phrases import listing, percent

UNLIKELY = 0.2  # an answer to which the others give less than this contradicts them
FEWEST_OTHERS = 5  # with fewer, that chance comes from the untaught distance and not from them
_LIMIT = ()  # stands for the distance that parts similar pairs from dissimilar ones


def answer_table(inputs: Inputs) -> pd.DataFrame:
    """A row for each answer, indexed by its place.

    ``support`` is the probability that the other answers give it. ``contradiction`` is a sentence
    if it cannot be true together with some others, or if the rest make it unlikely. An answer that
    is ``held_out`` names a validation or test row, so training does not learn from it.
    """
    answers, names = inputs.judging.answers, inputs.data.table.case_names
    trains = np.zeros(len(inputs.data.table), dtype=bool)
    trains[inputs.data.split.train] = True
    held_out = np.array([not trains[list(each.rows)].all() for each in answers], dtype=bool)
    sentences = [each.sentence(names) for each in answers]
    support, circles = _support(inputs, held_out), find_circles(answers)
    # Feedback on a match is given just where the metric is wrong, so it is bound to be unlikely.
    testable = np.array([each.source != "match" for each in answers], dtype=bool)
    chances = np.where(testable & (np.isfinite(support).sum() > FEWEST_OTHERS), support, np.nan)
    contradictions = [
        _contradiction([sentences[other] for other in circles.get(place, ())], chances[place])
        for place in range(len(answers))
    ]
    columns = {
        "kind": pd.Series([each.kind for each in answers], dtype="str"),
        "answer": pd.Series(sentences, dtype="str"),
        "rows": pd.Series([each.rows for each in answers], dtype=object),
        "source": pd.Series([each.source for each in answers], dtype="str"),
        "probability": np.array([each.probability for each in answers], dtype=float),
        "euclidean": np.array([each.euclidean for each in answers], dtype=float),
        "support": support,
        "contradiction": pd.Series(contradictions, dtype="str"),
        "held_out": held_out,
    }
    return pd.DataFrame(columns).rename_axis("place")


def find_circles(answers: Sequence[Answer]) -> dict[int, list[int]]:
    """By place, the answers that no distance could satisfy together with some others, and those.

    Each answer says that one distance is shorter than another. Answers contradict each other
    exactly when such steps lead in a circle, and the shortest circle is the one given.

    Examples
    --------
    >>> rows = [(0, 1, 2), (0, 2, 3), (0, 3, 1), (4, 5, 6)]
    >>> find_circles([Answer("triplet", each) for each in rows])
    {0: [1, 2], 1: [2, 0], 2: [0, 1]}
    """
    nodes: dict[tuple[int, ...], int] = {}
    places: dict[tuple[int, int], int] = {}
    for place, answer in enumerate(answers):
        if answer.kind in ARGUMENTS:
            shorter, longer = (nodes.setdefault(pair, len(nodes)) for pair in _distances(answer))
            places[shorter, longer] = place
    if not places:
        return {}
    steps = tuple(np.array(list(places), dtype=np.int32).T)
    graph = csr_array((np.ones(len(places)), steps), shape=(len(nodes), len(nodes)))
    _, components = connected_components(graph, connection="strong")
    circles = {}
    for (shorter, longer), place in places.items():
        if components[shorter] == components[longer]:
            _, before = breadth_first_order(graph, longer)
            node, others = shorter, []
            while node != longer:
                others.append(places[before[node], node])
                node = before[node]
            circles[place] = others[::-1]
    return circles


def _distances(answer: Answer) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The pair of rows that an answer calls closer, and the pair that it calls further apart."""
    if answer.kind == "similar":
        return answer.question, _LIMIT
    if answer.kind == "dissimilar":
        return _LIMIT, answer.question
    a, nearer, farther = answer.rows
    return tuple(sorted((a, nearer))), tuple(sorted((a, farther)))


def _support(inputs: Inputs, held_out: np.ndarray) -> np.ndarray:
    """The probability that the other answers give each one that the metric has learned from."""
    answers = inputs.judging.answers
    used = [
        place
        for kind in ARGUMENTS
        for place, answer in enumerate(answers)
        if answer.kind == kind and not held_out[place]
    ]
    support = np.full(len(answers), np.nan)
    if used:
        support[used] = inputs.taught.learner_.leave_one_out()
    return support


def _contradiction(others: list[str], support: float) -> str:
    if others:
        return f"It cannot be true together with {listing((f'“{s}”' for s in others), most=3)}."
    if support < UNLIKELY:
        return (
            "The other judgements make it unlikely: they give it a probability of "
            f"{percent(support)}."
        )
    return ""
