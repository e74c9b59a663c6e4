"""`explain`, which gives the kind of explanation that suits a model."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from simlab.arguments import check_count
from simlab.datasets.frames import has_names
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Identity
from simlab.model.class_answers import overruling_sentence
from simlab.model.explanation.base import Explanation
from simlab.model.explanation.energy import EnergyExplanation, split_energies
from simlab.model.explanation.estimates import EstimateExplanation, split_estimate
from simlab.model.explanation.nearest import nearest_table
from simlab.model.explanation.votes import VoteExplanation, split_votes
from simlab.model.intervals import check_level
from simlab.model.model import Model
from simlab.model.number_answers import LEVEL
from simlab.model.real_cases import NamedCases
from simlab.model.unusual import unusual_case
from simlab.objectives import ClassEnergy, NeighbourVote
from simlab.phrases import count


def explain(
    model: Model, case: Any, *, among: Any = None, k: int = 5, level: float = LEVEL
) -> Explanation:
    """Explain a fitted model's prediction for one case.

    A model that predicts by CCoAT's energy gives an `EnergyExplanation`, and one that predicts by
    soft nearest neighbours a `VoteExplanation`. Any other classifier with a metric gives an
    `Explanation`, which has only the nearest cases. A regressor with a metric gives an
    `EstimateExplanation`.

    Parameters
    ----------
    model : Model
    case : one row in the user's units
        A Series, a mapping, a list of values, or a table of one row.
    among : (X, y), optional
        Rows in the user's units, named by their index, in which to find the nearest cases. By
        default they are found in the model's case base, whose gaps are filled, or in its
        ``kept_rows_`` if it has generated points. One with the case's own name and values is the
        case itself, and is passed over.
    k : int, default=5
        The number of nearest cases.
    level : float, default=0.9
        That of a regressor's interval.

    Examples
    --------
    >>> from simlab import CCoAT, Model
    >>> model = Model(CCoAT(), scaling="none").fit([[0.0], [1.0], [4.0]], ["low", "low", "high"])
    >>> why = explain(model, [3.0])
    >>> why.winner, why.pairs("low")["energy"].tolist()
    ('high', [4.0, 1.5])
    """
    check_count(k, "k")
    check_level(level)
    if not isinstance(model, Model):
        raise ValueError(f"explain needs a fitted Model; got {type(model).__name__}.")
    check_is_fitted(model)
    model.predictor_.check_outcome()
    if not model.spec.has_metric:
        raise ValueError(
            f"{type(model.learner_).__name__} predicts without a distance between cases, so it has "
            "no energies or nearest cases to show."
        )
    if not has_names(case) and np.ndim(case) == 1:
        case = [list(case)]
    preprocessor, embedding = model.preprocessor_, model.embedding_
    encoded = preprocessor.encoded(case)
    if len(encoded) != 1:
        raise ValueError(f"explain takes one case; got {count(len(encoded), 'row')}.")
    scaled = preprocessor.transform(encoded)[0]
    name = _name_of(case)
    searched = NamedCases.of_model(model) if among is None else NamedCases.of_rows(model, among)
    given = preprocessor.named(case)
    far = tuple(
        column
        for column, encoder in preprocessor.encoders.items()
        if column in given and encoder.far_values(given[column])
    )
    basics: dict[str, Any] = {
        "winner": model.predict(encoded).tolist()[0],
        "values": _values(preprocessor, case),
        "far_columns": far,
        "note": searched.note,
        "unusual": unusual_case(model, case),
    }
    label = "outcome" if model.spec.regresses else "class"
    for field, metric in (("nearest_before", Identity(len(scaled))), ("nearest_after", embedding)):
        basics[field] = nearest_table(preprocessor, metric, scaled, name, searched, k, label)
    if model.spec.regresses:
        return EstimateExplanation(**basics, **split_estimate(model, encoded, searched, level, k))

    if model.decision_ is not None:
        basics["rule"] = model.decision_.sentence
        basics["overruling"] = overruling_sentence(model, encoded)
    objective = model.predictor_.deciding_objective
    if objective is NeighbourVote:
        return VoteExplanation(**basics, **split_votes(model, scaled, name))
    if objective is ClassEnergy:
        real = None if among is None else searched.cases
        if model.kept_rows_ is not None:  # they are bounded in number, unlike those given
            real = model.kept_rows_.cases
        return EnergyExplanation(**basics, **split_energies(model, scaled, real))
    return Explanation(**basics)


def _name_of(case: Any) -> str | None:
    if isinstance(case, pd.DataFrame):
        return str(case.index[0])
    return str(case.name) if isinstance(case, pd.Series) else None


def _values(preprocessor: Preprocessor, case: Any) -> pd.Series:
    """The case as text, with what stood in for each gap."""
    encoded = preprocessor.encoded(case)
    given, texts = preprocessor.named(case), {}
    for column, used in preprocessor.describe(encoded).iloc[0].items():
        encoder = preprocessor.encoders[column]
        text = "none" if pd.isna(used) else used
        if not isinstance(text, str):
            text = f"{used:.10g}"
        if column not in given:  # it came encoded
            texts[column] = text
        elif given[column].isna().all():
            texts[column] = f"missing, taken as {text}"
        elif encoder.unseen(given[column]):
            texts[column] = f"{given[column].iloc[0]}, unknown to the model"
        else:
            texts[column] = text
    return pd.Series(texts).rename_axis("column")
