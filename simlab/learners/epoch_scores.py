"""The curves of a fit's scores, and the rows behind them if it does not score its own epochs."""

from collections.abc import Callable

import numpy as np

from simlab.datasets.scores import SCORES, Answers
from simlab.learners.problem import Problem

MOST_ROWS = 2000  # of each part, so that drawing the curves never outweighs the fit


class Curves:
    """A fixed sample of the training and held-out rows; none, unless some rows are held out."""

    def __init__(self, problem: Problem, most_rows: int) -> None:
        self._problem = problem
        parts = {"train": problem.labelled, **problem.held_out} if problem.held_out else {}
        rng = np.random.default_rng(problem.seed)
        self.parts = {
            name: cases.take(np.sort(rng.permutation(cases.size)[:most_rows]))
            for name, cases in parts.items()
        }

    def scores(self, predict: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
        """Each part's score, by the name of its curve. ``predict`` gives the targets of rows."""
        scores: dict[str, float] = {}
        for name, cases in self.parts.items():
            self._problem.heartbeat()
            answers = Answers(cases.targets, predict(cases.points))
            scores |= score_curves(self._problem, name, answers)
        return scores


def score_curves(problem: Problem, part: str, answers: Answers) -> dict[str, float]:
    """A part's point on the curve of the outcome's usual score, and on that of the problem's."""
    scores = [SCORES[problem.outcome.score_name]]
    if problem.score and (
        answers.probabilities is not None or not problem.score.needs_probabilities
    ):
        scores.append(problem.score)
    return {f"{part}_{score.name}": score(answers) for score in scores}
