"""The metric that a study's judgements and weights teach, and the question that it asks next."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simlab.datasets.judgements import Judgements
from simlab.inputs.judging import Answer, Judging, Triplet, as_judgements, question_of
from simlab.inputs.prepared import Prepared
from simlab.learners.registry import learner_for
from simlab.model import Model
from simlab.objectives.judgement_odds import JudgementOdds

SAMPLE_ROWS = 2000


def taught_model(data: Prepared, judging: Judging) -> Model:
    """TripletMetric on the training rows, with their outcomes if the table has any.

    The weight of the judgements has no part in it, since there is no other objective to weigh.
    """
    return _fitted(data, judging, data.split.train, with_outcome=data.table.has_outcome)


def search_model(data: Prepared, judging: Judging) -> Model:
    """TripletMetric with every judgement. It is given no outcome, so it can never be scored."""
    rows = np.union1d(data.split.train, judging.judgements.rows)
    return _fitted(data, judging, rows, with_outcome=False)


def _fitted(data: Prepared, judging: Judging, rows: np.ndarray, with_outcome: bool) -> Model:
    table = data.table
    spec = learner_for("triplets", table.outcome if with_outcome else "class")
    model = Model(
        spec.estimator(),
        scaling=data.setup.scaling,
        random_state=data.setup.seed,
        column_weights=judging.column_weights or None,
        fixed_weights=judging.fixed_weights or None,
    )
    judged: dict[str, Any] = judging.judgements.within(rows).arguments()
    for _ in model.iter_fit(
        table.features.set_axis(table.case_names).iloc[rows],
        table.labels.iloc[rows] if with_outcome else None,
        preprocessor=data.preprocessor,
        calibrate=False,
        **judged,
    ):
        pass
    return model


def next_question(data: Prepared, judging: Judging, taught: Model) -> Triplet:
    """The three training rows most worth asking about, of those that have not been shown."""
    rows = _sample(data, len(judging.shown))
    shown = Judgements.of(len(data.table), sorted(judging.shown)).within(rows)
    asked = taught.ask(data.table.features.iloc[rows], avoid=shown.triplets)
    return in_neutral_order(rows[asked[0]].tolist(), data.setup.seed)


def in_neutral_order(rows: Sequence[int], seed: int) -> Triplet:
    """A question with its two candidates in an order that depends on nothing but their places."""
    a, b, c = question_of(rows)
    return (a, b, c) if np.random.default_rng([seed, a, b, c]).random() < 0.5 else (a, c, b)


def chances_of(answer: Answer, data: Prepared, taught: Model) -> tuple[float, float]:
    """The probability that the taught metric gives an answer, and that the Euclidean one does."""
    rows = np.union1d(answer.rows, _sample(data, 0))  # near and far are relative to the others
    odds = JudgementOdds.of(as_judgements([answer]).within(rows))
    X = data.preprocessor.transform(data.table.features.iloc[rows])
    return float(odds.probabilities(taught.embedding_(X))[0]), float(odds.probabilities(X)[0])


def _sample(data: Prepared, turn: int) -> np.ndarray:
    """The training rows or, of a large table, another sample of them for each turn."""
    train = data.split.train
    if len(train) <= SAMPLE_ROWS:
        return train
    return np.random.default_rng([data.setup.seed, turn]).choice(train, SAMPLE_ROWS, replace=False)
