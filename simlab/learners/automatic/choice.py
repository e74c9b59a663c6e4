"""Validating candidates on the same rows, and choosing the most readable of those that tie."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.outcomes import Outcome
from simlab.datasets.scores import Score
from simlab.phrases import count

FOLDS = 3
MOST_ROWS = 4500  # of a larger table, only a sample takes part in the trials
ENOUGH_ROWS = 600  # once so many rows have been held out, the other folds are skipped
TIE = 1.0  # standard errors of the difference in loss, within which two candidates tie


class Tried(NamedTuple):
    """A candidate's results on each validation row, and the seconds that they took.

    Attributes
    ----------
    losses, terms : ndarray
        Each row's loss, and its term in the outcome's usual score, such as whether it is right.
    seconds : float
    other_terms : dict of str to ndarray, or None
        The rows' terms in the score that was asked for, by its name.
    estimates : ndarray of shape (rows, 3), or None
        From a regressor: each row's position, its estimate and its spread.
    """

    losses: np.ndarray
    terms: np.ndarray
    seconds: float
    other_terms: dict[str, np.ndarray] | None = None
    estimates: np.ndarray | None = None


def inner_folds(
    targets: np.ndarray, seed: int, groups: np.ndarray | None = None, every_fold: bool = False
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The positions of each fold's training and validation rows. Unlabelled rows are in neither.

    Every fold trains on every class. If no row can be spared, there is no fold. The rows of one of
    the ``groups`` lie on the same side.
    """
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(targets >= 0))
    rows = rows[np.argsort(targets[rows], kind="stable")]
    sizes = np.bincount(targets[rows])
    ranks = np.concatenate([np.arange(size) for size in sizes])
    quotas = np.maximum(np.ceil(sizes * MOST_ROWS / len(rows)), FOLDS)
    rows = rows[ranks < quotas[targets[rows]]]
    if groups is None:
        places = np.where(sizes[targets[rows]] > 1, np.arange(len(rows)) % FOLDS, -1)
    else:
        places = _places_by_group(targets[rows], groups[rows])
    folds, held_out = [], 0
    for fold in np.unique(places[places >= 0]):
        if every_fold or held_out < ENOUGH_ROWS:
            folds.append((np.sort(rows[places != fold]), np.sort(rows[places == fold])))
            held_out += len(folds[-1][1])
    return folds


def _places_by_group(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's fold, with whole groups dealt out in turn. −1 marks rows that always train."""
    places = pd.factorize(groups)[0] % FOLDS
    in_one_fold = pd.Series(places).groupby(targets).transform("nunique").to_numpy() == 1
    return np.where(np.isin(groups, groups[in_one_fold]), -1, places)


def brier_losses(probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Half the squared error of each row's probabilities, from 0 to 1.

    It tells candidates apart on fewer rows than accuracy does, and no one row can dominate it.
    """
    truth = targets[:, None] == np.arange(probabilities.shape[1])
    return np.square(probabilities - truth).sum(axis=1) / 2


def loss_title(regresses: bool) -> str:
    """What pages call the candidates' ``loss``, which is not the loss that they train on."""
    return "relative error" if regresses else "Brier score"


def choose(
    tried: dict[str, Tried], score: Score | None = None, *, regresses: bool = False
) -> tuple[str, str]:
    """The first of the candidates that tie with the best, and a sentence that says why.

    They are judged by the ``score`` if the validation rows have one, and otherwise by their loss.
    """
    losses = {title: result.losses for title, result in tried.items()}
    merit = f"lowest {loss_title(regresses)}"
    if score is not None:
        terms = {title: (each.other_terms or {}).get(score.name) for title, each in tried.items()}
        known = {t: own for t, own in terms.items() if own is not None and np.isfinite(own).all()}
        if len(known) == len(tried):
            sign, merit = -1 if score.higher_is_better else 1, f"best {score.title}"
            losses = {title: sign * own for title, own in known.items()}
    best = min(losses, key=lambda title: losses[title].mean())
    chosen = next(title for title in losses if _ties(losses[title], losses[best]))
    rows = count(len(losses[best]), "training row")
    lowest = (
        f"“{best}” had the {merit} on {rows} that were held out while the candidates were tried."
    )
    if len(tried) == 1:
        return chosen, f"“{chosen}” is the only candidate that has been tried."
    if chosen == best:
        return chosen, lowest
    return (
        chosen,
        f"{lowest} “{chosen}” was chosen instead, because it is easier to interpret and the "
        "difference could be chance.",
    )


def score_table(
    titles: list[str], tried: dict[str, Tried], chosen: str, outcome: Outcome
) -> pd.DataFrame:
    """A line for each candidate, with no figures for one that has not been tried."""
    figures = {
        title: {outcome.score_name: result.terms.mean(), "loss": result.losses.mean()}
        | {"seconds": result.seconds}
        | {name: terms.mean() for name, terms in (result.other_terms or {}).items()}
        for title, result in tried.items()
    }
    columns = list(next(iter(figures.values()), [outcome.score_name, "loss", "seconds"]))
    table = pd.DataFrame.from_dict(figures, "index", float).reindex(titles, columns=columns)
    return table.assign(chosen=table.index == chosen).rename_axis("candidate")


def _ties(other: np.ndarray, best: np.ndarray) -> bool:
    excess = other - best
    return bool(excess.mean() <= TIE * excess.std() / np.sqrt(len(excess)))
