"""A study's judgements and column weights as the report gives them: sentences and tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simlab.advice.weights_effect import SUBJECTS, Taught, effect_obstacle, measure_effect
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Judging
from simlab.inputs.judging_review import answer_table
from simlab.inputs.judging_runs import contents
from simlab.phrases import count, listing
from simlab.reports.judging import judging_panels, training_sentence, weight_table
from simlab.reports.panel import Panel

EFFECTS: tuple[Taught, ...] = ("answers", "weights")


def taught_sentence(judging: Judging) -> str:
    """How many judgements and weights there are. It holds no text of the user's."""
    sentence = f"The study has {listing(contents(judging)) or 'no judgements or column weights'}."
    if unsure := len(judging.answers) - len(judging.judgements):
        sentence += f" The answer to {count(unsure, 'question')} was “can't tell”."
    return sentence


def sentences(inputs: Inputs) -> Iterator[str]:
    """What was taught, what training does with it, and what it costs or gains."""
    yield taught_sentence(inputs.judging)
    if inputs.data.table.has_outcome and inputs.judging.teaches:
        yield training_sentence(inputs)
    for of in EFFECTS:
        if not effect_obstacle(inputs, of):
            try:
                yield measure_effect(inputs, of).sentence
            except ValueError as error:
                yield f"What the {SUBJECTS[of]} cost or gain could not be measured. {error}"


def panels(inputs: Inputs) -> Iterator[Panel]:
    """The Questions page's figures, then the weights, any contradictions and every answer."""
    yield from judging_panels(inputs)
    if inputs.judging.teaches:
        about = (
            "The table gives each column's taught weight, its plausible range, and any weight that "
            "was set directly."
        )
        yield Panel("weights", "The weights in numbers", about, _weights(inputs))
    answers = answer_table(inputs)
    if answers.empty:
        return
    answers.insert(0, "number", answers.index + 1)
    answers = answers.rename(columns={"answer": "judgement"})
    flagged = answers.loc[answers["contradiction"] != "", ["number", "judgement", "contradiction"]]
    about = f"Judgements that contradict the rest: {len(flagged):,} of {len(answers):,}."
    yield Panel("contradictions", "Contradictions", about, flagged)
    listed = answers[["number", "judgement", "source"]].assign(
        predicted=answers["probability"].round(2),
        note=np.where(answers["held_out"], "names a held-out row", ""),
    )
    about = (
        "“Predicted” is the probability that the metric gave a judgement before it was made. A "
        "judgement that names a held-out row is left out of training, and of the weights above."
    )
    yield Panel("answers", "The judgements", about, listed)


def _weights(inputs: Inputs) -> pd.DataFrame:
    table = weight_table(inputs).sort_values("weight", ascending=False, kind="stable")
    kind = np.select([table["fixed"], table["said"].notna()], ["fixed", "a starting belief"], "")
    shown = table[["weight", "low", "high"]].round(2)
    return shown.assign(**{"set to": table["said"], "as": kind}).reset_index(names="column")
