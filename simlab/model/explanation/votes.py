"""A prediction by a weighted vote of real cases, taken apart by voter and by column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.arguments import check_count
from simlab.datasets.labels import class_codes
from simlab.model.explanation.base import SplitExplanation
from simlab.model.explanation.nearest import distance_table, positions_of, root_terms
from simlab.model.model import Model
from simlab.model.real_cases import by_input_column, references
from simlab.objectives.neighbour_vote import vote_energies
from simlab.phrases import count, percent

CLOSE_CALL = 0.5  # the runner-up's vote as a share of the winner's


@dataclass(frozen=True, eq=False, repr=False)
class VoteExplanation(SplitExplanation):
    """A prediction by soft nearest neighbours, taken apart. `voters` add up to a class's vote.

    A vote is no sum over columns, but a distance is: `columns` add up to a ``mean distance``.

    Attributes
    ----------
    votes : DataFrame
        By class, best first: its ``vote``, its number of ``cases``, and their ``mean distance``,
        in which each counts by its weight.
    contributions : DataFrame or None
        Each input column's part (rows) in each class's mean distance (columns). A part can be
        negative. Under a network there are none.
    cases : DataFrame
        ``case``, ``class``, learned ``distance`` and ``weight`` of every case that voted.
    own_weight : float
        If the case is itself a training row, its share of the vote. Otherwise 0.
    weighted : bool
        Whether each case's weight includes that of its class.
    """

    votes: pd.DataFrame
    contributions: pd.DataFrame | None
    cases: pd.DataFrame
    own_weight: float = 0.0
    weighted: bool = False

    @property
    def ranking(self) -> pd.Index:
        return self.votes.index

    def voters(self, label: Any, top: int = 5) -> pd.DataFrame:
        """The cases of a class with the most weight, then "all other cases" if any are left."""
        check_count(top, "top")
        own = self._cases_of(label)
        frame = own.head(top).reset_index(drop=True).assign(cases=1)
        frame = frame[["case", "distance", "cases", "weight"]]
        if len(rest := own.iloc[top:]):
            frame.loc[len(frame)] = "all other cases", np.nan, len(rest), rest["weight"].sum()
        return frame

    @property
    def _contributions(self) -> pd.DataFrame | None:
        return self.contributions

    def _cases_of(self, label: Any) -> pd.DataFrame:
        own = self.cases["class"] == self.ranking[self._place(label)]
        return self.cases[own].sort_values("distance", kind="stable")

    def _verdict(self) -> list[str]:
        first, second = (f"'{label}'" for label in self.ranking[:2])
        most, next_most = self.votes["vote"].iloc[:2]
        won = f"Similar training cases give {first} {percent(most)} of their vote"
        if np.isclose(most, next_most):
            said = [f"{won}, and {second} just as much."]
        elif next_most > CLOSE_CALL * most:
            said = [f"{won}, but it is a close call with {second}, at {percent(next_most)}."]
        else:
            said = [f"{won}. The next is {second}, with {percent(next_most)}."]
        if self.weighted:
            said.append(
                "The vote uses class weights, so a case of one class counts more than an equally "
                "near case of another, and a share is not the chance of being right."
            )
        weights = self._cases_of(self.ranking[0])["weight"].to_numpy()
        half = int(np.searchsorted(weights.cumsum(), weights.sum() / 2)) + 1
        said.append(f"At least half of the vote for {first} comes from {count(half, 'case')}.")
        if self.own_weight:
            said.append(
                f"This case is itself a training row, and casts {percent(self.own_weight)} of the "
                "vote, so the model looks better here than it would on a new case."
            )
        distances = self.votes["mean distance"]
        if distances.iloc[1] < distances.iloc[0]:
            said.append(f"The voters for {second} are nearer on average, but weigh less in all.")
        return said + self._what_counts()


def split_votes(model: Model, scaled: np.ndarray, name: str | None) -> dict[str, Any]:
    """The fields that a `VoteExplanation` adds, for one scaled case."""
    learner, embedding, base = model.predictor_.learner.chosen, model.embedding_, references(model)
    row = learner.named(scaled[None])
    (weights,), (totals,) = learner.case_weights(row), learner.votes(row)
    distances = np.linalg.norm(embedding.offsets(base.points, scaled), axis=1)
    terms = root_terms(embedding, base.points, scaled)

    classes = pd.Index(model.classes_, name="class")
    codes = class_codes(base.targets, classes)
    lines, parts = [], []
    for code in range(len(classes)):
        own = codes == code
        shares = weights[own]
        if not shares.any():  # the class is so far off that its weights all round to 0
            shares = (distances[own] == distances[own].min()).astype(float)
        shares = shares / shares.sum()
        lines.append((min(totals[code], 1.0), own.sum(), shares @ distances[own]))
        if terms is not None:
            parts.append(shares @ terms[own])
    votes = pd.DataFrame(lines, classes, ["vote", "cases", "mean distance"])
    contributions = None
    if parts:
        contributions = by_input_column(model.preprocessor_, np.array(parts), classes)
    return {
        "votes": votes.iloc[vote_energies(totals).argsort(kind="stable")],  # as the learner decides
        "contributions": contributions,
        "cases": distance_table(base, distances).assign(weight=weights),
        "own_weight": float(weights[positions_of(base, scaled, name)].sum()),
        "weighted": learner.class_weights_ is not None,
    }
