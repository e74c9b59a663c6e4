"""The score that a model carries from the run that it came from."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.datasets.scores import find_score


class HeldOutScore(NamedTuple):
    """A score on rows that were held out, which a model that is fitted on all rows cannot have.

    Attributes
    ----------
    score : str
        Its name, such as "r2".
    value, low, high : float
        The score, and its 95% interval.
    rows : int
    trivial : float
        The same score for always answering the commonest class, or the mean.
    source : str
        A sentence on where it was measured.

    Examples
    --------
    >>> HeldOutScore("accuracy", 0.9, 0.82, 0.95, 100, 0.5, "It is that of run 1.").text
    'accuracy 90.0% (95% interval 82.0% to 95.0%) on 100 rows, against 50.0% for the trivial answer'
    """

    score: str
    value: float
    low: float
    high: float
    rows: int
    trivial: float
    source: str

    @property
    def text(self) -> str:
        """The figures as a phrase."""
        score = find_score(self.score)
        text = f"{score.title} {score.text(self.value)}"
        if math.isfinite(self.low) and math.isfinite(self.high):
            text += f" (95% interval {score.text(self.low)} to {score.text(self.high)})"
        text += f" on {self.rows:,} rows"
        if math.isfinite(self.trivial):
            text += f", against {score.text(self.trivial)} for the trivial answer"
        return text

    @property
    def sentence(self) -> str:
        return f"Held-out score: {self.text}. {self.source}".strip()

    def to_tree(self) -> dict[str, Any]:
        figures = np.array([self.value, self.low, self.high, self.trivial], dtype=float)
        return {"score": self.score, "figures": figures, "rows": self.rows, "source": self.source}

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        value, low, high, trivial = tree["figures"].tolist()
        name = find_score(tree["score"]).name
        return cls(name, value, low, high, int(tree["rows"]), trivial, str(tree["source"]))
