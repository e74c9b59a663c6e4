"""What a study remembers of the picking on one table. An edit makes a new record."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from simlab.datasets.scores import SCORES
from simlab.inputs.reference_set import ReferenceSet

MOST_TRIED = 50

OfferKind = Literal["suggest", "prune"]


@dataclass(frozen=True, eq=False)
class Tried:
    """A set and its score. Only scores with the same ``conditions`` can be compared.

    ``scoring`` names the headline score, and ``value`` is that score unless it is the accuracy.
    None stands for a score that the rows cannot have, since a saved file holds no NaN.
    """

    number: int
    references: ReferenceSet
    conditions: str
    accuracy: float | None
    loss: float
    rows: int
    scoring: str = "accuracy"
    value: float | None = None

    @property
    def headline(self) -> float:
        """The headline score, or NaN."""
        value = self.accuracy if self.scoring == "accuracy" else self.value
        return math.nan if value is None else value

    @property
    def merit(self) -> tuple[float, float]:
        """A key for sorting, which is greater for a better set."""
        gain = self.headline if SCORES[self.scoring].higher_is_better else -self.headline
        return -math.inf if math.isnan(gain) else gain, -self.loss


@dataclass(frozen=True, eq=False)
class Offer:
    """Cases to add to a set, or to remove, that are still to be accepted or declined.

    ``before`` and ``after`` are the headline score and the loss without it, and with all that it
    first held.
    """

    kind: OfferKind
    ids: list[int]
    references: ReferenceSet
    conditions: str
    before: list[float | None] | None
    after: list[float | None] | None


@dataclass(frozen=True, eq=False)
class Record:
    """The sets tried, the open offer, the ids declined by kind, and labels that were set aside."""

    tried: tuple[Tried, ...] = ()
    offer: Offer | None = None
    declined: dict[str, list[int]] = field(default_factory=dict)
    corrections: dict[int, Any] = field(default_factory=dict)

    def having_tried(self, references: ReferenceSet, conditions: str, *scores: Any) -> "Record":
        """With one more set, unless it is there. The oldest makes room, but never the best.

        The ``scores`` are the other fields of a `Tried`.
        """
        if any(t.conditions == conditions and t.references.same_as(references) for t in self.tried):
            return self
        number = max((t.number for t in self.tried), default=0) + 1
        tried = [*self.tried, Tried(number, references, conditions, *scores)]
        if len(tried) > MOST_TRIED:
            best = max(tried, key=lambda t: (t.conditions == conditions, t.merit))
            tried.remove(next(t for t in tried if t is not best))
        return replace(self, tried=tuple(tried))
