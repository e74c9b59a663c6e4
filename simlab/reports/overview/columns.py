"""Which columns matter most to the model."""

from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from simlab.analysis.effects import MOST_COLUMNS, MOST_ROWS, affordable_rows, shuffle_effects
from simlab.analysis.reading import read_metric
from simlab.background.run import Run
from simlab.embeddings import Embedding
from simlab.model import Model
from simlab.reports import metric_panels
from simlab.reports.overview.subject import Subject, clipped

MOST_SHOWN = 5
MOST_PAIRS = 2e7  # of a row and a case, that measuring the answers may compare
STANDS_OUT = 1.25  # the first column stands out if its effect is this many times the median


class Columns(NamedTuple):
    """A paragraph, and the leading columns' effects as shares of the greatest."""

    about: str
    shares: list[tuple[str, float]]


def main_columns(subject: Subject) -> Columns:
    run, inputs = subject.run, subject.inputs
    if not subject.table.has_outcome:
        if not inputs.judging.teaches:
            return Columns("Nobody has said yet which columns matter, so all count the same.", [])
        effects = read_metric(inputs.taught, subject.table.features).effects["effect"]
        return _described(effects, "when cases are compared, going by what a person has taught")
    if run is None:
        return Columns("That will be known once a model has been built.", [])
    first = ", in the first round of testing" if len(run.models) > 1 else ""
    # A metric can stretch a column in a direction that never changes an answer, so it comes second.
    if _is_quick_to_ask(run.models[0]):
        return _described(effects_on_answers(run), f"in the model's answers{first}")
    if run.models[0].spec.learns_metric:
        effects = metric_panels.reading(run).effects["effect"]
        return _described(effects, f"when the model judges whether two cases are alike{first}")
    return Columns("This model uses every column, and does not learn which ones matter.", [])


def _is_quick_to_ask(model: Model) -> bool:
    """Whether `effects_on_answers` takes seconds. Each answer may look at the whole case base."""
    if not model.spec.has_metric:
        return True
    features, columns = len(model.preprocessor_.names), len(model.preprocessor_.encoders)
    answers = affordable_rows(features, columns) * min(columns, 2 * MOST_COLUMNS)
    return answers * len(model.case_base.points) <= MOST_PAIRS


def effects_on_answers(run: Run) -> pd.Series:
    """How far the first fold's answers move when a column is shuffled, greatest first."""
    model = run.models[0]
    preprocessor, predictor = model.preprocessor_, model.predictor_
    rows = np.random.default_rng(0).permutation(run.splits[0].train)[:MOST_ROWS]
    X = preprocessor.transform(run.inputs.data.table.features.iloc[rows])
    blocks = preprocessor.blocks()

    def answers(rows: np.ndarray) -> np.ndarray:
        return predictor.ask("estimate", rows) if model.spec.regresses else predictor.figures(rows)

    # The answers stand in for an embedding, which the shuffling only calls.
    effects = shuffle_effects(cast("Embedding", answers), X, list(blocks.values()))
    return pd.Series(effects, list(blocks)).sort_values(ascending=False, kind="stable")


def _described(effects: pd.Series, where: str) -> Columns:
    measured = effects.dropna()
    if not measured.iloc[0] > 0:
        return Columns("No column makes any difference to this model.", [])
    shares = (measured / measured.iloc[0]).head(MOST_SHOWN)
    about = f"A longer bar means that the column counts for more {where}."
    if len(effects) > len(shares):
        about += f" These are the first {len(shares)} of {len(effects):,}."
    if len(measured) == len(effects) > 1 and measured.iloc[0] < STANDS_OUT * measured.median():
        about += " No column stands out."
    return Columns(about, [(clipped(column), share) for column, share in shares.items()])
