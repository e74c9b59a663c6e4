"""How well the metric predicted each answer before it was given."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.datasets.outcomes import proportion
from simlab.inputs.judging import Judging
from simlab.phrases import count, percent

TIE = 1e-9  # a probability this close to a half favours neither row
FEW_ANSWERS = 20


@dataclass(frozen=True, eq=False)
class RunningScore:
    """The first answers to the study's questions, each scored before the metric learned from it.

    Attributes
    ----------
    probabilities, euclidean_probabilities : ndarray
        What the taught metric and the Euclidean one gave each answer, oldest first.
    unsure : int
        How many more questions got "can't tell".

    Examples
    --------
    >>> score = RunningScore(np.array([0.4, 0.5, 0.9]), np.array([0.4, 0.2, 0.7]), 0)
    >>> score.count, score.right, score.euclidean_right
    (3, 1.5, 1.0)
    """

    probabilities: np.ndarray
    euclidean_probabilities: np.ndarray
    unsure: int

    @classmethod
    def of(cls, judging: Judging) -> "RunningScore":
        scored = [answer for answer in judging.first_answers if answer.kind == "triplet"]
        return cls(
            np.array([answer.probability for answer in scored], dtype=float),
            np.array([answer.euclidean for answer in scored], dtype=float),
            len(judging.first_answers) - len(scored),
        )

    @property
    def count(self) -> int:
        return len(self.probabilities)

    @property
    def right(self) -> float:
        """How many of the answers the taught metric favoured. A tie counts as half of one."""
        return float(hits(self.probabilities).sum())

    @property
    def euclidean_right(self) -> float:
        return float(hits(self.euclidean_probabilities).sum())

    @property
    def accuracy(self) -> float:
        return self.right / self.count if self.count else math.nan

    @property
    def euclidean_accuracy(self) -> float:
        return self.euclidean_right / self.count if self.count else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the `accuracy`."""
        if not self.count:
            return math.nan, math.nan
        low = proportion(math.floor(self.right), self.count).low
        return low, proportion(math.ceil(self.right), self.count).high

    @property
    def sentence(self) -> str:
        """The score beside the Euclidean metric's and chance, and how to read it."""
        if not self.count:
            return "No judgement has been scored yet."
        sentences = [
            f"Before learning from them, the metric predicted {self.right:,.10g} of your "
            f"{count(self.count, 'judgement')} ({percent(self.accuracy)}). Euclidean distance "
            f"predicted {self.euclidean_right:,.10g} ({percent(self.euclidean_accuracy)}), and "
            "guessing would get half.",
            "The questions are chosen to be those that the metric is least sure of, so expect it "
            "to do better on ordinary cases.",
            "Only your first judgement on each question counts, even if you changed it later.",
        ]
        if self.count < FEW_ANSWERS:
            sentences.append("With so few judgements, these figures say little yet.")
        return " ".join(sentences)

    def to_frame(self) -> pd.DataFrame:
        """A row for each scored answer, with both metrics' accuracy up to and including it."""
        numbers = np.arange(1, self.count + 1)
        return pd.DataFrame(
            {
                "number": numbers,
                "probability": self.probabilities,
                "euclidean": self.euclidean_probabilities,
                "accuracy": hits(self.probabilities).cumsum() / numbers,
                "euclidean_accuracy": hits(self.euclidean_probabilities).cumsum() / numbers,
            }
        )


def hits(probabilities: np.ndarray) -> np.ndarray:
    """1 for each answer that a metric favoured, 0 if it favoured the other, and ½ for a tie."""
    return np.where(np.abs(probabilities - 0.5) < TIE, 0.5, probabilities > 0.5)
