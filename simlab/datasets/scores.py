"""The scores by which predictions are judged, for each kind of outcome.

Every score is the mean of a term for each row. The terms of two methods on the same rows therefore
give the standard error of the difference between them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from simlab.datasets.outcomes import Kind, Numbers, TableKind
from simlab.phrases import name_all

UNEQUAL_RATIO = 5  # classes are very unequal if the largest has this many times another's rows
STRAY_ROWS = 2  # a class of no more rows is more likely a slip than a rare class
LEAST_PROBABILITY = 1e-15  # in the log loss, so that one sure mistake leaves it finite


class Answers(NamedTuple):
    """Some rows' true and predicted targets: places among the classes, ranks or numbers.

    ``probabilities`` has the shape (n, K). An ``actual`` of −1 is a class that training lacked.
    """

    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None = None

    def take(self, which: Any) -> "Answers":
        probabilities = None if self.probabilities is None else self.probabilities[which]
        return Answers(self.actual[which], self.predicted[which], probabilities)


@dataclass(frozen=True)
class Score:
    """One way to judge predictions.

    Attributes
    ----------
    name, title, about : str
        What arguments call it, what pages call it in mid-sentence, and a sentence on what it means.
    kinds : tuple of str
        The kinds of outcome that it suits.
    terms : callable
        Gives each row's term from `Answers`. They are NaN if the rows cannot have this score.
    """

    name: str
    title: str
    about: str
    kinds: tuple[Kind, ...]
    terms: Callable[[Answers], np.ndarray]
    higher_is_better: bool = True
    needs_probabilities: bool = False
    is_share: bool = False

    def __call__(self, answers: Answers) -> float:
        return float(self.row_terms(answers).mean())

    def __reduce__(self) -> tuple[Any, ...]:
        return find_score, (self.name,)

    @property
    def heading(self) -> str:
        """The title at the start of a sentence."""
        return self.title[0].upper() + self.title[1:]

    def row_terms(self, answers: Answers) -> np.ndarray:
        if self.needs_probabilities and answers.probabilities is None:
            return np.full(len(answers.actual), np.nan)
        return self.terms(answers)

    def row_gains(self, answers: Answers) -> np.ndarray:
        """The `row_terms`, negated if need be so that higher is better."""
        terms = self.row_terms(answers)
        return terms if self.higher_is_better else -terms

    def text(self, value: float) -> str:
        """A value as pages show it."""
        if not np.isfinite(value):
            return "n/a"
        if self.is_share:
            return f"{value:.1%}"
        if self.name in ("mae", "rmse"):  # in the outcome's units
            return number_text(value)
        return f"{round(value, 3) + 0:.3f}"  # adding 0 turns −0.0 into 0.0


def number_text(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, as people write it.

    Examples
    --------
    >>> number_text(14237.2), number_text(0.012345), number_text(7.0)
    ('14,200', '0.0123', '7')
    """
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value + 0:.{digits}g}"
    rounded = float(f"{value:.{digits}g}")
    decimals = max(digits - 1 - int(np.floor(np.log10(abs(rounded)))), 0)
    text = f"{rounded:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def _hits(answers: Answers) -> np.ndarray:
    return (answers.actual == answers.predicted).astype(float)


def _balanced_hits(answers: Answers) -> np.ndarray:
    _, places, sizes = np.unique(answers.actual, return_inverse=True, return_counts=True)
    return _hits(answers) * len(places) / (len(sizes) * sizes[places])


def _log_losses(answers: Answers) -> np.ndarray:
    actual, _, probabilities = answers
    assert probabilities is not None
    own = np.where(actual >= 0, probabilities[np.arange(len(actual)), actual], 0.0)
    return -np.log(np.maximum(own, LEAST_PROBABILITY))


def _by_class(
    answers: Answers, of_members: Callable[[np.ndarray, np.ndarray], np.ndarray], codes: np.ndarray
) -> np.ndarray:
    """Terms whose mean is that, over some classes, of a mean over each one's own rows."""
    assert answers.probabilities is not None
    terms = np.zeros(len(answers.actual))
    if len(np.unique(answers.actual)) < 2 or not len(codes):
        return terms + np.nan
    for code in codes:
        members = answers.actual == code
        terms[members] = of_members(answers.probabilities[:, code], members) / members.mean()
    return terms / len(codes)


def _placements(answers: Answers) -> np.ndarray:
    def share_below(chances: np.ndarray, members: np.ndarray) -> np.ndarray:
        return (rankdata(chances)[members] - rankdata(chances[members])) / np.sum(~members)

    return _by_class(answers, share_below, np.unique(answers.actual[answers.actual >= 0]))


def _precisions(answers: Answers) -> np.ndarray:
    def precision_at(chances: np.ndarray, members: np.ndarray) -> np.ndarray:
        return rankdata(-chances[members], "max") / rankdata(-chances, "max")[members]

    codes, sizes = np.unique(answers.actual[answers.actual >= 0], return_counts=True)
    if len(codes) == 2:
        codes = codes[[positive_class(sizes)]]
    return _by_class(answers, precision_at, codes)


def _errors(answers: Answers) -> np.ndarray:
    return np.abs(answers.actual - answers.predicted).astype(float)


def _root_squares(answers: Answers) -> np.ndarray:
    squares = np.square(_errors(answers))
    return squares / np.sqrt(squares.mean()) if squares.any() else squares


def _agreements(answers: Answers) -> np.ndarray:
    actual, predicted, _ = answers
    by_chance = actual.var() + predicted.var() + (actual.mean() - predicted.mean()) ** 2
    if by_chance == 0:
        return np.full(len(actual), np.nan)
    return 1 - np.square(_errors(answers)) / by_chance


_ALL = (
    Score(
        "accuracy",
        "accuracy",
        "It is the share of rows whose class is predicted correctly.",
        ("class", "ordered"),
        _hits,
        is_share=True,
    ),
    Score(
        "balanced_accuracy",
        "balanced accuracy",
        "It is the share of each class's rows that are predicted correctly, averaged over the "
        "classes, so that a rare class counts as much as a common one.",
        ("class",),
        _balanced_hits,
        is_share=True,
    ),
    Score(
        "log_loss",
        "log loss",
        "It grows as the true class is given less probability, so confident mistakes cost most. "
        "Lower is better.",
        ("class",),
        _log_losses,
        higher_is_better=False,
        needs_probabilities=True,
    ),
    Score(
        "roc_auc",
        "ROC AUC",
        "It is the chance that the model scores a row of a class higher, for that class, than a "
        "row of another class. Guessing gets 0.5.",
        ("class",),
        _placements,
        needs_probabilities=True,
    ),
    Score(
        "average_precision",
        "average precision",
        "It is the area under the precision-recall curve: of the rarer of two classes, or else "
        "averaged over the classes.",
        ("class",),
        _precisions,
        needs_probabilities=True,
    ),
    Score(
        "r2",
        "R²",
        "It is the share of the outcome's variance that the model explains. Always answering the "
        "mean gets 0, and a perfect estimate 1.",
        ("number",),
        lambda answers: Numbers().row_scores(answers.actual, answers.predicted),
    ),
    Score(
        "mae",
        "MAE",
        "It is the mean absolute error: how far off an estimate is on average, in the outcome's "
        "units or in grades. Lower is better.",
        ("number", "ordered"),
        _errors,
        higher_is_better=False,
    ),
    Score(
        "rmse",
        "RMSE",
        "It is the root of the mean squared error, in which large misses count most. Lower is "
        "better.",
        ("number",),
        _root_squares,
        higher_is_better=False,
    ),
    Score(
        "kappa",
        "weighted kappa",
        "It is the agreement with the true grades beyond chance, where a miss by two grades costs "
        "four times a miss by one. Guessing gets 0, and perfect agreement 1.",
        ("ordered",),
        _agreements,
    ),
)
SCORES = {score.name: score for score in _ALL}
# The labels that a table with no outcome is given are classes, so it has the scores of classes.
USUAL: dict[str, str] = {"class": "accuracy", "ordered": "mae", "number": "r2", "none": "accuracy"}
_KIND_WORDS = {"class": "classes", "ordered": "grades", "number": "a number", "none": "classes"}
_OTHER_NAMES = {  # scikit-learn's, whose signs simlab does not follow
    "neg_log_loss": "log_loss",
    "neg_mean_absolute_error": "mae",
    "neg_root_mean_squared_error": "rmse",
    "roc_auc_ovr": "roc_auc",
    "weighted_kappa": "kappa",
}


def scores_for(kind: TableKind) -> list[Score]:
    """The scores that suit a kind of outcome, with the usual one first."""
    suited = [score for score in _ALL if ("class" if kind == "none" else kind) in score.kinds]
    return sorted(suited, key=lambda score: score.name != USUAL[kind])


def find_score(name: Any, kind: Kind | None = None) -> Score:
    """The score of a name, which must suit the kind of outcome if that is given."""
    choices = _ALL if kind is None else scores_for(kind)
    score = SCORES.get(_OTHER_NAMES.get(name, name)) if isinstance(name, str) else None
    if score is None or score not in choices:
        suiting = "" if kind is None else f" for {_KIND_WORDS[kind]}"
        raise ValueError(
            f"There is no score {name!r}{suiting}. The choices are "
            f"{name_all(each.name for each in choices) if kind else ', '.join(SCORES)}."
        )
    return score


def headline_score(kind: Kind, targets: np.ndarray, scoring: str | None = None) -> Score:
    """The score that was asked for or else the usual one, unless classes are very unequal.

    Examples
    --------
    >>> headline_score("class", np.repeat([0, 1], [97, 3])).title
    'balanced accuracy'
    """
    if scoring is not None:
        return find_score(scoring, kind)
    if kind == "class" and are_unequal(targets):
        return SCORES["balanced_accuracy"]
    return SCORES[USUAL[kind]]


def are_unequal(codes: np.ndarray) -> bool:
    """Whether some class is so much rarer than the largest that accuracy hides its mistakes."""
    sizes = np.bincount(codes[codes >= 0])
    sizes = sizes[sizes > STRAY_ROWS]
    return len(sizes) > 1 and bool(sizes.max() >= UNEQUAL_RATIO * sizes.min())


def positive_class(sizes: np.ndarray) -> int:
    """Of two classes, the place of the one that is looked for: the rarer, or else the second."""
    return 0 if sizes[0] < sizes[1] else 1
