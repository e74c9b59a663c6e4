"""A prediction by energy, taken apart by reference pair and by column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.arguments import check_count
from simlab.datasets.cases import Cases
from simlab.datasets.labels import class_codes
from simlab.learners.compatibility.rare import with_penalty
from simlab.model.explanation.base import SplitExplanation
from simlab.model.explanation.nearest import distance_table
from simlab.model.model import Model
from simlab.model.real_cases import by_input_column, generated, references
from simlab.phrases import percent

CLOSE_CALL = 0.5  # the winner's energy as a share of the runner-up's


@dataclass(frozen=True, eq=False, repr=False)
class EnergyExplanation(SplitExplanation):
    """A prediction by energy, taken apart. `pairs` and `columns` each add up to a class's energy.

    Attributes
    ----------
    energies : DataFrame
        By class, best first: ``energy``, its ``violated pairs``, and all its ``pairs``.
    contributions : DataFrame or None
        Each input column's part (rows) in each class's energy (columns). A part can be negative.
        Under a network there are none.
    references : DataFrame
        ``case``, ``class`` and learned ``distance`` of every reference, and whether it is
        ``generated``. A point is named after the real case of its class that is most like it.
    set_aside : tuple
        The classes that the learner set aside. Each one's energy includes the others' sum.
    """

    energies: pd.DataFrame
    contributions: pd.DataFrame | None
    references: pd.DataFrame
    set_aside: tuple[Any, ...] = ()

    @property
    def ranking(self) -> pd.Index:
        return self.energies.index

    def pairs(self, label: Any, top: int = 5) -> pd.DataFrame:
        """The pairs that violate a class most, then "all other pairs" if any are left.

        In each, the class's own ``farther case`` lies beyond a ``nearer case`` of another class.
        """
        check_count(top, "top")
        energy, violated = self.energies.iloc[self._place(label)][["energy", "violated pairs"]]
        own = self.references["class"] == label
        # The worst pairs join the class's farthest cases to the nearest of the others.
        far = self.references[own].nlargest(top, "distance")
        near = self.references[~own].nsmallest(top, "distance")
        excess = np.subtract.outer(*(side["distance"].to_numpy() ** 2 for side in (far, near)))
        worst = np.argsort(-excess, axis=None, kind="stable")[: min(top, int(violated))]
        j, k = np.unravel_index(worst, excess.shape)
        frame = pd.DataFrame(
            {
                "farther case": far["case"].to_numpy()[j],
                "nearer case": near["case"].to_numpy()[k],
                "nearer class": near["class"].astype(str).to_numpy()[k],
                "pairs": 1,
                "energy": excess[j, k] / (own.sum() * (~own).sum()),
            }
        )
        penalty = 0.0
        if label in self.set_aside:
            penalty = self.energies["energy"].drop(list(self.set_aside)).sum()
        if left := int(violated) - len(frame):
            rest = energy - penalty - frame["energy"].sum()
            frame.loc[len(frame)] = "all other pairs", "", "", left, rest
        if penalty:
            frame.loc[len(frame)] = "too few rows to learn from", "", "", 0, penalty
        return frame

    @property
    def _contributions(self) -> pd.DataFrame | None:
        return self.contributions

    def _verdict(self) -> list[str]:
        first, second = (f"'{label}'" for label in self.ranking[:2])
        lowest, next_lowest = self.energies["energy"].iloc[:2]
        if lowest == next_lowest:
            said = [f"This case fits {first} and {second} equally well; {first} is listed first."]
        elif lowest > CLOSE_CALL * next_lowest:
            said = [f"This case fits {first} best, but it is a close call with {second}."]
        else:
            said = [f"This case fits {first} best. The next best fit is {second}."]
        wins = 1 - self.energies["violated pairs"] / self.energies["pairs"]
        caveat = ""
        if self.ranking[1] in self.set_aside:
            caveat = ", but it has too few rows to be predicted"
        elif wins.iloc[1] > wins.iloc[0] and lowest < next_lowest:
            caveat = ", but it loses the other comparisons by wider margins"
        said.append(
            f"The reference cases of {first} are at least as near to this case as those of other "
            f"classes in {percent(wins.iloc[0])} of one-to-one comparisons. For {second} the "
            f"figure is {percent(wins.iloc[1])}{caveat}."
        )
        return said + self._what_counts()


def split_energies(model: Model, scaled: np.ndarray, real: Cases | None) -> dict[str, Any]:
    """The fields that an `EnergyExplanation` adds. Points are named after the ``real`` cases."""
    predictor, embedding, base = model.predictor_, model.embedding_, references(model, real)
    squares = np.square(embedding.offsets(base.points, scaled)).sum(axis=1)
    terms = embedding.distance_terms(base.points, scaled)
    classes = pd.Index(model.classes_, name="class")
    set_aside = classes.isin(predictor.learner.chosen.set_aside_)
    parts, violated, pairs = _count_pairs(squares, terms, class_codes(base.targets, classes))
    contributions = None
    if terms is not None:
        parts = with_penalty(parts.T, set_aside).T
        contributions = by_input_column(model.preprocessor_, parts, classes)
    (energy,) = predictor.ask("energy", scaled[None])
    energies = pd.DataFrame({"energy": energy, "violated pairs": violated, "pairs": pairs}, classes)
    return {
        "energies": energies.sort_values("energy", kind="stable"),
        "contributions": contributions,
        "references": distance_table(base, np.sqrt(squares)).assign(generated=generated(model)),
        "set_aside": tuple(classes[set_aside]),
    }


def _count_pairs(
    squares: np.ndarray, terms: np.ndarray | None, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's energy by feature, (K, d), then its numbers of violated pairs and of pairs.

    ``terms``, (m, d), add up to the squared distances D_j, and E = Σ_j slope_j D_j. Without them,
    the energy is one part.
    """
    if terms is None:
        terms = squares[:, None]
    mantissa, exponent = np.frexp(squares)
    D = np.ldexp(mantissa.round(12), exponent)  # distances apart by rounding error are tied
    order, sizes = D.argsort(), np.bincount(codes)
    D, terms, codes = D[order], terms[order], codes[order]
    pairs = sizes * (len(codes) - sizes)
    parts, violated = np.empty((len(sizes), terms.shape[1])), np.empty(len(sizes), dtype=int)
    for code, n_pairs in enumerate(pairs):
        slopes = _slopes(D, codes == code)
        parts[code], violated[code] = slopes @ terms / n_pairs, slopes[codes == code].sum()
    return parts, violated, pairs


def _slopes(D: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For sorted D, the violated pairs that each case is in: + as the farther, − as the nearer."""
    others_nearer = np.searchsorted(D[~own], D, side="left")
    own_farther = own.sum() - np.searchsorted(D[own], D, side="right")
    return np.where(own, others_nearer, -own_farther)
