"""A regressor's estimate, beside the cases behind it and the columns that make them near."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.model.explanation.base import (
    NO_COLUMNS,
    Explanation,
    beside_values,
    listed,
    notable_columns,
)
from simlab.model.explanation.nearest import distance_table, positions_of, root_terms, with_columns
from simlab.model.model import Model
from simlab.model.number_answers import CaseEstimate, estimate_case
from simlab.model.real_cases import NamedCases, by_input_column, generated, references
from simlab.objectives import RangeEnergy
from simlab.phrases import percent

NAMED, ALL = "these cases", "all cases"


@dataclass(frozen=True, eq=False, repr=False)
class EstimateExplanation(Explanation):
    """An estimate of a number or a grade, taken apart by case and by column.

    Attributes
    ----------
    answer : CaseEstimate
        The estimate with its ``interval``, ``level`` and ``headline``.
    cases : DataFrame
        The real cases behind it: ``case``, ``outcome``, learned ``distance``, a ``weight`` if the
        estimate is a mean of the training cases, and then the user's columns.
    contributions : DataFrame or None
        Each input column's part (rows) in the mean distance to "these cases", which count by any
        weights, and to "all cases". A part can be negative. Under a network there are none.
    energies : DataFrame or None
        For XCoSiL and CCoAT: each possible ``outcome`` with its ``energy`` and its ``weight`` in
        the estimate.
    references : DataFrame or None
        With those: ``case``, ``outcome`` and ``distance`` of every reference, and whether it is
        ``generated``.
    own_weight : float
        The weight of the training cases that have this case's values, once any gaps are filled.
    """

    answer: CaseEstimate
    cases: pd.DataFrame
    contributions: pd.DataFrame | None
    energies: pd.DataFrame | None = None
    references: pd.DataFrame | None = None
    own_weight: float = 0.0

    @property
    def interval(self) -> tuple[Any, Any] | None:
        return self.answer.interval

    @property
    def by_column(self) -> bool:
        """Whether `columns` and `gap` exist. A network mixes the columns, so it has neither."""
        return self.contributions is not None

    def columns(self) -> pd.DataFrame:
        """Each column's ``value`` and ``contribution`` to the mean distance to the `cases`."""
        return beside_values(self.values, self._parts(NAMED))

    @property
    def gap(self) -> pd.DataFrame:
        """`columns` for how much nearer the `cases` are than all. A positive part draws them."""
        return beside_values(self.values, self._parts(ALL) - self._parts(NAMED))

    def _parts(self, which: str) -> pd.Series:
        if self.contributions is None:
            raise ValueError(NO_COLUMNS)
        return self.contributions[which]

    @property
    def _is_reference(self) -> bool:
        if self.references is None:
            return False
        twins = self.cases.loc[self.cases["distance"] == 0, "case"]
        return bool(twins.isin(self.references["case"]).any())

    def _first(self, nearest: pd.DataFrame) -> str:
        return self.answer.case_text(nearest["case"].iloc[0], nearest["outcome"].iloc[0])

    def _verdict(self) -> list[str]:
        said = self.answer.sentences
        if self.own_weight:
            said.append(
                "A training row lies exactly where this case does, and holds "
                f"{percent(self.own_weight)} of the weight. If it is this very case, the model "
                "looks better here than it would on a new case."
            )
        elif self._is_reference:
            said.append(
                "A reference case lies exactly where this case does. If it is this very case, the "
                "model looks better here than it would on a new case."
            )
        if self.by_column:
            drawing = notable_columns(self.gap, 1, 3)
            parting = notable_columns(self.columns(), 1, 2)
            if len(drawing):
                said.append(f"What makes these cases nearer than the others: {listed(drawing)}.")
            if len(parting):
                said.append(f"Where this case differs from them most: {listed(parting)}.")
        return said


def split_estimate(
    model: Model, case: pd.DataFrame, among: NamedCases, level: float, k: int
) -> dict[str, Any]:
    """The fields that an `EstimateExplanation` adds, for one encoded case.

    A case base has its gaps filled, so they are looked up ``among`` the rows that were searched.
    """
    preprocessor, searched = model.preprocessor_, NamedCases.of_model(model)
    answer, points = estimate_case(model, case, level, k), searched.cases.points
    (scaled,), named = preprocessor.transform(case), answer.cases.index
    weights = answer.cases.get("weight")
    if searched.gaps is None and among.gaps is not None:
        gaps = np.zeros((len(points), among.gaps.shape[1]), dtype=bool)
        for place, name in answer.cases["case"].items():
            gaps[place] = among.gaps[positions_of(among.cases, points[place], name)].any(axis=0)
        searched = searched._replace(gaps=gaps)
    fields = {
        "answer": answer,
        "cases": with_columns(preprocessor, searched, answer.cases),
        "contributions": None,
    }
    if weights is not None:
        fields["own_weight"] = float(weights[(points[named] == scaled).all(axis=1)].sum())
    if (terms := root_terms(model.embedding_, points, scaled)) is not None:
        parts = np.array([np.average(terms[named], axis=0, weights=weights), terms.mean(axis=0)])
        fields["contributions"] = by_input_column(preprocessor, parts, pd.Index([NAMED, ALL]))
    predictor = model.predictor_
    if predictor.deciding_objective is RangeEnergy and predictor.classifier is None:
        fields |= _energies(model, scaled)
    return fields


def _energies(model: Model, scaled: np.ndarray) -> dict[str, pd.DataFrame]:
    learner: Any = model.predictor_.learner.chosen
    row = learner.named(scaled[None])
    energies = pd.DataFrame(
        {"outcome": learner.outcome_.nearest(learner.candidates_), "energy": learner.energy(row)[0]}
    )
    energies["weight"] = learner.candidate_weights(row)[0]
    base = references(model, model.kept_rows_ and model.kept_rows_.cases)
    distances = np.linalg.norm(model.embedding_.offsets(base.points, scaled), axis=1)
    table = distance_table(base, distances, "outcome").assign(generated=generated(model))
    return {"energies": energies, "references": table}
