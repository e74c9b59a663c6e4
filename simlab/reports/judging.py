"""What the answers and the column weights have taught, for the pages and the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Answer
from simlab.inputs.judging_score import RunningScore, hits
from simlab.learners.judged.triplet_metric import INTERVAL
from simlab.learners.registry import LEARNERS
from simlab.phrases import count, listing, percent
from simlab.reports.judging_plane import TaughtPlane
from simlab.reports.panel import Panel
from simlab.reports.plots.judging_figures import running_figure, weight_place, weights_figure

#: The weights that have a word.
WEIGHT_WORDS = {0.0: "Does not matter", 0.25: "A little", 1.0: "Ordinary", 4.0: "A lot"}
MOST_WEIGHTS = 30
ABOUT_WEIGHTS = (
    "An ordinary column has the weight 1. A dot marks the taught weight, and its band is the range "
    f"that holds the weight with probability {INTERVAL:.0%}. An orange tick marks a weight that "
    "was set directly."
)
ABOUT_PLANE = (
    "The plot shows the two directions in which the training rows differ most under the taught "
    "weights."
)
ABOUT_RUNNING = (
    "Each mark is the probability that a metric gave your judgement before you made it, so a mark "
    "above 50% is a correct prediction. Each line is the share of correct predictions so far."
)


def weight_table(inputs: Inputs) -> pd.DataFrame:
    """For each column: the taught ``weight``, from ``low`` to ``high``, and what was ``said``.

    That is missing where no weight was set, and ``fixed`` tells a held weight from a prior.
    """
    learner, judging = inputs.taught.learner_, inputs.judging
    table = learner.weight_intervals_.assign(weight=learner.weights_)[["weight", "low", "high"]]
    table["said"] = pd.Series(judging.weights, dtype=float)
    table["fixed"] = table.index.isin(list(judging.fixed_weights))
    return table


def most_changed(weights: pd.DataFrame, most: int) -> pd.DataFrame:
    """The lines of a `weight_table` that are farthest from ordinary, in the table's order."""
    distances = np.abs(weight_place(weights["weight"]) - weight_place(1.0)).round(9)
    return weights.iloc[np.sort(np.argsort(-distances, kind="stable")[:most])]


def shown_sentence(shown: int, total: int) -> str:
    """Which columns `most_changed` has kept; empty if it has kept them all."""
    if shown == total:
        return ""
    return f"These are the {shown:,} of {total:,} columns that are farthest from ordinary."


def prediction_sentence(answer: Answer) -> str:
    """How well both metrics predicted an answer; empty if they were not asked."""
    if answer.probability is None or answer.euclidean is None:
        return ""
    hit = float(hits(np.array(answer.probability)))
    result = {1.0: "predicted that", 0.5: "could not tell", 0.0: "expected the opposite"}[hit]
    return (
        f"The metric {result}: it gave this judgement a probability of "
        f"{percent(answer.probability)} (Euclidean distance: {percent(answer.euclidean)})."
    )


def training_sentence(inputs: Inputs) -> str:
    """What training does with the answers and the weights, on a table with an outcome."""
    training, own, judging = inputs.training, inputs.training.spec, inputs.judging
    if not own.takes_judgements:
        takers = [
            spec.title
            for spec in LEARNERS.values()
            if spec.takes_judgements and spec.needs_outcome and spec.regresses == own.regresses
        ]
        return (
            f"{training.title}, the chosen learner, takes no judgements or column weights. "
            f"{listing(takers)} learn from them and the outcome together."
        )
    if not own.needs_outcome:
        return (
            f"{training.title}, the chosen learner, learns only from your judgements and column "
            "weights."
        )
    used = inputs.judgements_used(inputs.data.split)
    answers = f"your {count(used, 'judgement')} on training rows" if used else "your judgements"
    sentence = f"{training.title} will learn from {answers}, as well as from the outcome."
    if judging.judgement_weight == 0:
        sentence = "Training leaves your judgements out, since their weight is 0."
    if judging.weights:
        sentence += f" It uses your {count(len(judging.weights), 'column weight')}."
    return sentence


def judging_panels(inputs: Inputs) -> Iterator[Panel]:
    """The taught weights, their plane and the running score. None if nothing has been taught."""
    if inputs.judging.teaches:
        weights = weight_table(inputs)
        shown = most_changed(weights, MOST_WEIGHTS)
        about = f"{ABOUT_WEIGHTS} {shown_sentence(len(shown), len(weights))}".strip()
        height = max(60 + 22 * len(shown), 300)
        yield Panel("taught-weights", "The taught weights", about, weights_figure(shown, height))
        plane = TaughtPlane(inputs.data).figure(inputs.taught.embedding_, height=min(height, 420))
        yield Panel("taught-plane", "The taught space", ABOUT_PLANE, plane)
    if RunningScore.of(inputs.judging).count:
        yield running_panel(inputs)


def running_panel(inputs: Inputs) -> Panel:
    """The running score, answer by answer."""
    score = RunningScore.of(inputs.judging)
    figure = running_figure(score.to_frame(), 320)
    about = f"{score.sentence} {ABOUT_RUNNING}"
    return Panel("running-score", "The running score", about, figure, wide=True)
