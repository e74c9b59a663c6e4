"""Trying a reference set: refit XCoSiL on it, and score the result on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.scorers import scorer_for
from simlab.advice.time_limit import MAX_SECONDS, check_seconds
from simlab.arguments import check_count
from simlab.datasets.cases import Cases
from simlab.datasets.scores import Answers
from simlab.embeddings import Embedding, Identity
from simlab.experiments.scored_fold import NEIGHBOURS, euclidean_baseline
from simlab.heartbeat import Heartbeat, beating, carry_on
from simlab.learners.sizes import Size
from simlab.phrases import name_all
from simlab.references import METHODS

RANDOM_DRAWS = 5
A_CLASS = 1.5e-7  # seconds to calibrate one row's energy for one class


class Score(NamedTuple):
    """How a bench's scored rows fare, and what each row adds to that.

    ``value`` is the bench's headline score, and ``loss`` is as for a `Trial`. A number has no
    ``accuracy``, which is then NaN.
    """

    accuracy: float
    loss: float
    mistakes: np.ndarray  # a mask over the sample, then the validation rows
    value: float
    gains: np.ndarray  # those rows' terms of the headline score, of which higher is better

    @classmethod
    def under(
        cls,
        bench: Bench,
        picks: Cases,
        embedding: Embedding,
        heartbeat: Heartbeat,
        set_aside: Sequence[int] = (),
    ) -> "Score":
        """The score of a reference set under an embedding, which never predicts ``set_aside``."""
        sample, scored, loss = scorer_for(bench).answer(picks, embedding, set_aside, heartbeat)
        parts = (sample, scored) if bench.validated else (sample,)
        return cls(
            _accuracy(bench, scored),
            loss,
            np.concatenate([part.predicted != part.actual for part in parts]),
            bench.headline(scored),
            np.nan_to_num(np.concatenate([bench.headline.row_gains(part) for part in parts])),
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """How well a reference set does.

    Attributes
    ----------
    value : float
        The headline score, whose name is ``scoring``.
    accuracy, euclidean_accuracy : float
        With the learned metric, and with the same references before any learning. A number has
        neither, and grades have only the first. They are then NaN.
    loss : float
        For classes, the mean probability given to wrong ones, from 0 to 1. For a number or grades,
        the error as a share of the trivial answer's on the training rows.
    rows : int
        How many were scored.
    embedding : Embedding
        It acts on rows from ``bench.preprocessor.transform``.
    set_aside : tuple of int
        The codes of the classes that had too few rows to learn from.
    """

    accuracy: float
    euclidean_accuracy: float
    loss: float
    rows: int
    embedding: Any = field(repr=False)
    score: Score = field(repr=False)
    set_aside: tuple[int, ...] = field(default=(), repr=False)
    scoring: str = "accuracy"
    value: float = np.nan

    @property
    def L(self) -> np.ndarray:
        """The matrix of a linear or spline embedding, shape (d, p). A network has none."""
        return self.embedding.matrix


def run_trial(bench: Bench, picks: Cases, *, heartbeat: Heartbeat = carry_on) -> Trial:
    """Fit XCoSiL with these references, and score it.

    ``heartbeat`` is called often. It may wait, to pause the work, or raise, to abandon it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> bench = Bench(X[::2], y[::2], X[1::2], y[1::2])
    >>> trial = run_trial(bench, bench.picks([0, 25, 50]))
    >>> trial.accuracy > 0.9 > trial.euclidean_accuracy, trial.rows
    (True, 75)
    """
    if len(lacking := bench.lacking(picks.targets)):
        raise ValueError(
            f"There is no reference case for {name_all(lacking)}. Every class needs one."
        )
    if not bench.suffices(picks.targets):
        raise ValueError("The reference cases need at least two different outcomes.")
    picks, scorer, (X, truth) = picks.arranged(), scorer_for(bench), bench.scored
    learner = _learner(bench).set_params(reference=(picks.points, scorer.labels(picks.targets)))
    arguments = scorer.aims()
    if learner.early_stopping and bench.validated:
        arguments |= {"X_val": X, "y_val": scorer.labels(truth)}
    elif bench.groups is not None:
        arguments["groups"] = bench.groups[bench.sample.ids]
    with beating(heartbeat):
        rows = bench.sample.points, scorer.labels(bench.sample.targets)
        fitted = learner.fitted_copy(*rows, heartbeat=heartbeat, **arguments)
    embedding, set_aside = fitted.embedding_, scorer.set_aside(fitted)
    score = Score.under(bench, picks, embedding, heartbeat, set_aside)
    euclidean = np.nan
    if bench.kind == "class":
        euclidean = Score.under(bench, picks, Identity(X.shape[1]), heartbeat, set_aside).accuracy
    return Trial(
        score.accuracy,
        euclidean,
        score.loss,
        len(X),
        embedding,
        score,
        set_aside,
        bench.headline.name,
        score.value,
    )


def trivial_score(bench: Bench) -> float:
    """The headline score of always answering the commonest class, the mean or the median grade."""
    return bench.headline(scorer_for(bench).trivial())


def score_unit(bench: Bench) -> float:
    """What differences in the headline score are measured by: 1, or the trivial answer's error."""
    return 1.0 if bench.headline.higher_is_better else trivial_score(bench)


def trial_seconds(bench: Bench, picks: Cases) -> float:
    """About how long `run_trial` would take. Only its order of magnitude is to be trusted."""
    return refit_seconds(bench, picks.size)


def refit_seconds(bench: Bench, references: int) -> float:
    """`trial_seconds` for any set of this size."""
    return _learner(bench).fit_seconds(_size(bench, max(references, 1)))


def scoring_seconds(bench: Bench, references: int) -> float:
    """About how long it takes to score a set of this size with the metric held fixed."""
    size = _size(bench, references)
    predicting = _learner(bench).predict_seconds(size, size.rows + len(bench.scored[1]))
    return predicting + size.rows * size.classes * A_CLASS


def score_baselines(
    bench: Bench,
    per_class: Any = 3,
    *,
    heartbeat: Heartbeat = carry_on,
    max_seconds: float | None = MAX_SECONDS,
) -> pd.DataFrame:
    """The scores to set beside a choice of cases: of generated sets, and of Euclidean k-NN.

    Parameters
    ----------
    bench : Bench
    per_class : int, or one for each class
        The size of the medoid and random sets. For a number or grades it counts for each band or
        grade, and the sets of that total size are spread along the range.
    heartbeat : callable, optional
    max_seconds : float or None, default=120
        Work that is estimated, from its size, to take longer is refused with a `ValueError`.

    Returns
    -------
    DataFrame
        ``references``, ``accuracy`` (not for a number) and ``loss``, by the method's title, and any
        other headline score under its name. The random figures are means over five draws. k-means
        replaces a Gaussian set that ``"auto"`` finds too large, or that the outcome cannot have.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> score_baselines(Bench(*load_iris(return_X_y=True)), 2)["references"].to_dict()
    {'Gaussian set': 24, 'Medoids': 6, 'Random draw': 6, 'Euclidean 3-NN': 150}
    """
    scorer, (X, targets, _) = scorer_for(bench), bench.sample
    members = np.bincount(bench.strata(targets), minlength=len(bench.classes))
    if np.shape(per_class) not in ((), members.shape):
        raise ValueError(f"per_class must be one number or {len(members)}; got {per_class!r}.")
    sizes = np.broadcast_to(per_class, len(members))
    for size in sizes.tolist() if bench.kind == "class" else [sizes.sum().item()]:
        check_count(size, "per_class")
    seconds = (RANDOM_DRAWS + 2) * refit_seconds(bench, np.minimum(sizes, members).sum())
    check_seconds("Scoring the baselines", seconds, max_seconds, bench)

    made_up, points = scorer.made_up_set()
    seeds = np.random.default_rng(bench.seed).integers(2**31, size=RANDOM_DRAWS)
    sets = {
        made_up: [points],
        "medoids": [scorer.drawn_set("medoids", sizes, bench.seed, heartbeat)],
        "random": [scorer.drawn_set("random", sizes, seed, heartbeat) for seed in seeds],
    }
    lines = {}
    for method, draws in sets.items():
        trials = [run_trial(bench, picks, heartbeat=heartbeat) for picks in draws]
        means = np.mean([(trial.accuracy, trial.loss, trial.value) for trial in trials], axis=0)
        lines[METHODS[method]] = {
            "references": draws[0].size,
            **score_columns(bench.kind, bench.headline.name, *means),
        }
    knn = euclidean_baseline(bench.outcome)
    answers = scorer.neighbours(knn.fitted_copy(X, scorer.labels(targets), heartbeat=heartbeat))
    figures = _accuracy(bench, answers), np.nan, bench.headline(answers)
    title = f"Euclidean {NEIGHBOURS[bench.kind]}-NN"
    lines[title] = {
        "references": len(X),
        **score_columns(bench.kind, bench.headline.name, *figures),
    }
    return pd.DataFrame.from_dict(lines, "index")


def score_columns(
    kind: str, scoring: str, accuracy: Any, loss: float, value: float
) -> dict[str, Any]:
    """A line of a table of scores. The headline score stands under its own name."""
    return ({} if kind == "number" else {"accuracy": accuracy}) | {scoring: value, "loss": loss}


def _accuracy(bench: Bench, answers: Answers) -> float:
    return np.nan if bench.kind == "number" else float(np.mean(answers.predicted == answers.actual))


def _size(bench: Bench, references: int) -> Size:
    rows, features = bench.sample.points.shape
    return Size(rows, rows, features, max(len(bench.classes), 1), references)


def _learner(bench: Bench) -> Any:
    fixed = {"curves": False, "device": "cpu", "random_state": bench.seed}
    return scorer_for(bench).estimator().set_params(**bench.settings | fixed)
