"""What the classifiers that descend a loss add: probabilities, class weights and lost classes."""

from typing import Any, ClassVar

import numpy as np

from simlab.datasets.cases import Cases
from simlab.datasets.scores import Answers
from simlab.learners.descent import PARTS, DescentLearner, loss_curve
from simlab.learners.epoch_scores import score_curves
from simlab.learners.problem import Problem
from simlab.objectives.class_energy import Tally
from simlab.training.calibration import fit_scale, probabilities


class DescentClassifier(DescentLearner):
    """A subclass says what each class's energy is for a row."""

    _scale: float | Cases  # of the probabilities or, until a fit ends, the rows to find it from

    saved_attributes: ClassVar[dict[str, str]] = DescentLearner.saved_attributes | {
        "probability_scale_": "",
        "calibrated_on_": "",
    }

    @property
    def probability_scale_(self) -> float:
        """The difference in energy that makes one class e times as likely as another."""
        if isinstance(self._scale, Cases):
            points, targets, _ = self._scale
            return fit_scale(self._relative_energies(points), targets, self._class_weights)
        return self._scale

    @probability_scale_.setter
    def probability_scale_(self, scale: float) -> None:
        if not 0 < scale < np.inf:
            raise ValueError(f"The scale of the probabilities must be positive; got {scale!r}.")
        self._scale = float(scale)

    def _energies(self, X: np.ndarray) -> np.ndarray:
        """How badly each class fits each of some checked rows, shape (n, K)."""
        raise NotImplementedError

    def _relative_energies(self, X: np.ndarray) -> np.ndarray:
        """`_energies`, but each row's may be shifted by a constant, if that is quicker."""
        return self._energies(X)

    def _lost_in_the_end(self, trainer: Any) -> list[str]:
        """Notices on the classes that the finished fit never predicts."""
        raise NotImplementedError

    def _curves(
        self, problem: Problem, trainer: Any, state: Any, scores: dict[str, Tally]
    ) -> dict[str, float]:
        curves: dict[str, float] = {}
        for part, tally in scores.items():
            curves |= {loss_curve(part): tally.loss, f"{PARTS[part]}_accuracy": tally.accuracy}
        if not scores or (problem.score is None and trainer.class_weights is None):
            return curves
        weights = trainer.class_weights
        energies = {part: tally.energies for part, tally in scores.items()}
        targets = {part: trainer.parts[part].targets.astype(np.int64) for part in scores}
        scale = None
        if problem.score is not None and problem.score.needs_probabilities:
            part = "validation" if "validation" in scores else "curve"
            scale = fit_scale(energies[part], targets[part], weights)
        for part, own in energies.items():
            chances = None if scale is None else probabilities(own, scale)
            answers = Answers(targets[part], own.argmin(axis=1), chances)
            curves |= score_curves(problem, PARTS[part], answers)
            if weights is not None:
                loss = _weighted_loss(trainer.objective, own, targets[part], weights)
                curves[loss_curve(part)] = loss
        return curves

    def _conclude(self, trainer: Any, notices: list[str]) -> None:
        """Calibrate, and look for lost classes beyond the sample."""
        self._scale = self.probability_scale_
        self.notices_ = notices + self._lost_in_the_end(trainer)


def _weighted_loss(
    objective: Any, energies: np.ndarray, targets: np.ndarray, class_weights: np.ndarray
) -> float:
    codes, sizes = np.unique(targets[targets >= 0], return_counts=True)
    losses = [objective.tally(energies[targets == k], targets[targets == k]).loss for k in codes]
    return float(np.average(losses, weights=sizes * class_weights[codes]))
