"""What the regressors that weigh candidate outcomes by their energy have in common."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from simlab.heartbeat import carry_on
from simlab.learners.case_based import CaseBasedLearner
from simlab.learners.regressors.base import CaseRegressor
from simlab.learners.sizes import Size
from simlab.objectives.kernels.cost import A_DISTANCE, A_FEATURE
from simlab.objectives.range_energy import RangeEnergy, range_energies
from simlab.phrases import name_all

BLOCK = 2**19  # distances, or pairs of a case and an outcome, that are held at once


class EnergyRegressor(CaseRegressor, CaseBasedLearner):
    """It has ``candidates_``: the outcomes that it weighs, as numbers or ranks, ascending."""

    saved_attributes: ClassVar[dict[str, str]] = CaseBasedLearner.saved_attributes | {
        "candidates_": "c",
        "candidate_shares_": "c",
    }

    candidates_: np.ndarray
    candidate_shares_: np.ndarray  # of the training rows, that are nearest to each

    def energy(self, X: Any, outcomes: Any = None) -> np.ndarray:
        """Each row's exact energy for each outcome, shape (n, len(outcomes)). Lower fits better.

        An outcome conflicts with the cases whenever, of two of them, the one whose outcome is
        nearer to it lies farther from the row. The energy is the mean excess, in squared distance,
        over all pairs of which one outcome is nearer.

        Parameters
        ----------
        X : array-like of shape (n, d)
        outcomes : array-like, optional
            Numbers or, if it was fitted on grades, grades. By default, ``candidates_``.
        """
        rows = self._new_rows(X)
        return self._energies(rows, self.candidates_ if outcomes is None else self._asked(outcomes))

    def candidate_weights(self, X: Any) -> np.ndarray:
        """Each of ``candidates_``' weight for each row, (n, K). The estimate is their mean."""
        return self._chances(self._new_rows(X))

    def predict_seconds(self, size: Size, queries: int) -> float:
        cases = size.labelled if self.spec.keeps_every_row else size.references
        return queries * cases * (A_DISTANCE + size.features * A_FEATURE)

    @property
    def _objective(self) -> RangeEnergy:
        return RangeEnergy(self.candidates_, self.candidate_shares_)

    def _chances(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._objective.moments(self._chances(X))

    def _asked(self, outcomes: Any) -> np.ndarray:
        values = [outcomes] if np.ndim(outcomes) == 0 else outcomes
        targets = self.outcome_.encode(values)
        if not len(targets):
            raise ValueError("Give at least one outcome to find the energy of.")
        if not (known := self.outcome_.is_known(targets)).all():
            unknown = np.asarray(values, dtype=object).ravel()[~known]
            raise ValueError(f"{name_all(unknown)} is not an outcome that a row could have.")
        return targets.astype(float)

    def _energies(self, X: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        energies, targets = np.empty((len(X), len(outcomes))), self._case_targets()
        for rows, distances in self._distance_blocks(X):
            for some in gen_batches(len(outcomes), max(BLOCK // len(targets), 1)):
                energies[rows, some] = range_energies(distances, targets, outcomes[some])
        return energies

    def _case_targets(self) -> np.ndarray:
        return self._encoded_cases().targets.astype(float)

    def _distance_blocks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Each block of checked rows, with its squared distances to the cases."""
        rows, cases = self._embedded(X)
        for block in gen_batches(len(rows), max(BLOCK // cases.size, 1)):
            carry_on()
            yield block, cdist(rows[block], cases.points, "sqeuclidean")
