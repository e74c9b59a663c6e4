"""The metric that a study's judgements and weights teach, and the question that it asks next."""

import numpy as np

from simlab.inputs.judging import Answer, Judging, Triplet, as_judgements, question_of
from simlab.inputs.prepared import Prepared
from simlab.learners.registry import learner_for
from simlab.model import Model


def taught_model(data: Prepared, judging: Judging) -> Model:
    """TripletMetric on the training rows, with their outcomes if the table has any."""
    table, train = data.table, data.split.train
    spec = learner_for("triplets", table.outcome if table.has_outcome else "class")
    model = Model(
        spec.estimator(),
        scaling=data.setup.scaling,
        random_state=data.setup.seed,
        **judging.weight_arguments(),
    )
    for _ in model.iter_fit(
        table.features.set_axis(table.case_names).iloc[train],
        table.labels.iloc[train] if table.has_outcome else None,
        preprocessor=data.preprocessor,
        calibrate=False,
        **judging.judgements.within(train).arguments(),
    ):
        pass
    return model


def next_question(data: Prepared, judging: Judging, taught: Model) -> Triplet:
    """The three training rows most worth asking about, of those that have not been shown."""
    train = data.split.train
    shown = as_judgements([Answer("triplet", rows) for rows in sorted(judging.shown)])
    rows = data.table.features.iloc[train]
    asked = taught.ask(rows, avoid=shown.within(train).triplets)
    return in_neutral_order(train[asked[0]].tolist(), data.setup.seed)


def in_neutral_order(rows: list[int] | tuple[int, ...], seed: int) -> Triplet:
    """A question with its two candidates in an order that depends on nothing but their places."""
    a, b, c = question_of(rows)
    return (a, b, c) if np.random.default_rng([seed, a, b, c]).random() < 0.5 else (a, c, b)


def chance_of(answer: Answer, data: Prepared, model: Model) -> float:
    """The probability that a metric gives an answer."""
    alone = as_judgements([answer]).within(answer.rows)
    rows = data.table.features.iloc[list(answer.rows)]
    return float(model.judgement_probabilities(rows, **alone.arguments())[0])
