"""Choosing the triplet whose answer would say most about the weights."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.special import entr

from simlab.datasets.judgements import Judgements
from simlab.objectives.judgement_odds import JudgementOdds
from simlab.phrases import count

POOL = 500  # random triplets, from which each question is taken

Key = tuple[int, int, int]


def choose_questions(
    X: np.ndarray, draws: np.ndarray, n: int, avoid: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """n triplets of rows of X, none of which is among those to ``avoid``, in either order.

    ``draws``, of shape (d, s), are weights of the features that the answers so far leave possible.
    """
    asked = {_key(triplet) for triplet in avoid.tolist()}
    left = _possible(len(X)) - len(asked)
    if n > left:
        raise ValueError(
            f"Only {count(left, 'new question')} can be asked about these "
            f"{count(len(X), 'row')}, not {n:,}."
        )
    variances, questions = X.var(axis=0), []
    for _ in range(n):
        pool = _pool(len(X), lambda triplet: _key(triplet) not in asked, len(asked), rng)
        questions.append(pool[information(X, variances, draws, pool).argmax()])
        asked.add(_key(questions[-1].tolist()))
    return np.array(questions)


def information(
    X: np.ndarray, variances: np.ndarray, draws: np.ndarray, triplets: np.ndarray
) -> np.ndarray:
    """The mutual information of each answer and the weights.

    It is high where each draw is sure of the answer but the draws disagree, and low for a triplet
    that is too close to call under all of them.
    """
    odds = JudgementOdds.of(Judgements(triplets))
    terms = odds.terms(X, variances)
    chances = odds.likelihoods(terms[:, 0] @ draws, terms[:, 1] @ draws)[0]
    return _entropy(chances.mean(axis=1)) - _entropy(chances).mean(axis=1)


def _pool(
    rows: int, is_new: Callable[[list[int]], bool], asked: int, rng: np.random.Generator
) -> np.ndarray:
    """Triplets of different rows, whose last two are in random order."""
    if _possible(rows) <= 2 * asked + POOL:  # random draws could miss the few that are left
        triplets = rng.permutation(np.array(list(itertools.permutations(range(rows), 3))))
    else:
        triplets = rng.integers(rows, size=(POOL, 3))
    return np.array([each for each in triplets.tolist() if len(set(each)) == 3 and is_new(each)])


def _possible(rows: int) -> int:
    return rows * (rows - 1) * (rows - 2) // 2


def _key(triplet: list[int]) -> Key:
    anchor, *others = triplet
    return anchor, min(others), max(others)


def _entropy(chances: np.ndarray) -> np.ndarray:
    return entr(chances) + entr(1 - chances)
