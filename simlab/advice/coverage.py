"""How a reference set covers the range of a number, or the grades."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.datasets.number_labels import outcome_text
from simlab.inputs.inputs import Inputs
from simlab.phrases import count, listing

NOTABLE_SHARE = 0.02  # of the training rows; fewer beyond one end of the set are no cause to warn


@dataclass(frozen=True, eq=False)
class Coverage:
    """Where a set's cases lie along the outcome's range.

    Attributes
    ----------
    table : DataFrame
        By band or grade, from the lowest: its training ``rows``, and the set's ``cases`` in it.
    lowest, highest : number or grade
        The set's extreme outcomes, beyond which XCoSiL tells none apart. None if it is empty.
    below, above : int
        How many training rows have an outcome beyond those.
    """

    table: pd.DataFrame
    lowest: object
    highest: object
    below: int
    above: int

    @property
    def gaps(self) -> list[object]:
        """The bands or grades that have training rows, but no case."""
        return self.table.index[(self.table["rows"] > 0) & (self.table["cases"] == 0)].tolist()

    @property
    def falls_short(self) -> bool:
        """Whether enough rows lie beyond either end of the set for that to matter."""
        return max(self.below, self.above) > NOTABLE_SHARE * self.table["rows"].sum()

    @property
    def sentence(self) -> str:
        """How far the set reaches, and what to pick for it to reach further."""
        if self.lowest is None:
            return "Pick cases from all along the range, with a very low and a very high one."
        sentences = [
            f"Your set runs from {outcome_text(self.lowest)} to {outcome_text(self.highest)}."
        ]
        sides = {"below": self.below, "above": self.above}
        if beyond := [
            f"{count(rows, 'training row')} {side}" for side, rows in sides.items() if rows
        ]:
            sentences.append(
                f"That leaves {listing(beyond)} that range, where XCoSiL cannot tell outcomes "
                "apart."
            )
        if self.gaps:
            sentences.append(f"There is no case for {listing(self.gaps, most=3)}.")
        return " ".join(sentences)


def measure_coverage(inputs: Inputs) -> Coverage:
    """The coverage of a study's reference set. Only training rows are counted."""
    data, references = inputs.data, inputs.references
    if data.table.outcome == "class":
        raise ValueError("These classes have no order, so there is no range to cover.")
    train = data.split.train[data.known[data.split.train]]
    cases = inputs.reference_counts()
    rows = np.bincount(data.codes[train], minlength=len(cases))
    table = pd.DataFrame({"rows": rows, "cases": cases})
    labels = [*data.table.labels.iloc[sorted(references.rows)].dropna(), *references.point_labels]
    if not labels:
        return Coverage(table, None, None, 0, 0)
    held, targets = data.outcome.encode(labels), data.targets[train]
    beyond = int(np.sum(targets < held.min())), int(np.sum(targets > held.max()))
    return Coverage(table, labels[held.argmin()], labels[held.argmax()], *beyond)
