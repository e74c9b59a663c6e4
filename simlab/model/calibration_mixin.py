"""The part of `Model` that rests on held-out rows: its rule, intervals, flag and score."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from simlab.datasets.frames import as_frame
from simlab.datasets.preprocessing import Preprocessor
from simlab.learners.checks import SimlabWarning, check_magnitude
from simlab.model import calibrating
from simlab.model.calibration import Calibration
from simlab.model.decisions import Decision
from simlab.model.familiarity import FEWEST_KNOWN, KnownCases, unfamiliarity_table
from simlab.model.held_out_score import HeldOutScore
from simlab.model.intervals import Intervals, check_level, interval_ends
from simlab.model.predictor import Predictor

regressing = available_if(lambda model: model.spec.regresses)


class CalibrationMixin:
    """How far to trust a model's answers. `Model` documents the attributes."""

    preprocessor_: Preprocessor
    predictor_: Predictor
    held_out_score_: HeldOutScore | None
    _calibration: Calibration

    @property
    def decision_(self) -> Decision | None:
        return self.predictor_.decision

    @property
    def has_intervals(self) -> bool:
        """Whether it is a fitted regressor with held-out rows for `predict_interval` to rest on."""
        return self.__sklearn_is_fitted__() and self._calibration.has_intervals

    @property
    def intervals_(self) -> Intervals | None:
        check_is_fitted(self)
        return self._calibration.intervals

    @property
    def has_flag(self) -> bool:
        """Whether it is fitted, and holds enough rows for `unfamiliarity`."""
        return self.__sklearn_is_fitted__() and self._calibration.known is not None

    @property
    def known_cases_(self) -> KnownCases | None:
        """The scaled rows that `unfamiliarity` measures from."""
        check_is_fitted(self)
        return self._calibration.known

    @regressing
    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """The low and high end, shape (n, 2), of a range that holds ``level`` of the true outcomes.

        That holds on average, for rows like the held-out ones. For grades, the ends are grades.
        """
        check_level(level)
        rows = self._new_rows(X)
        if (intervals := self._calibration.intervals) is None:
            raise ValueError(
                "This model has no intervals, because no row was held out from its training. Fit "
                "it with validation rows, or give such rows to model.calibrated(X, y)."
            )
        for notice in intervals.notices(level):
            warnings.warn(notice, SimlabWarning, stacklevel=2)
        estimates, spreads = self.predictor_.estimates(rows)
        half_widths = intervals.half_widths(level, spreads)
        return interval_ends(
            self.predictor_.learner.outcome_,
            estimates,
            half_widths,
            self._calibration.never_negative,
        )

    def unfamiliarity(self, X: Any) -> pd.DataFrame:
        """How far each row lies from the known cases, as a multiple of what ordinary rows reach.

        Returns
        -------
        DataFrame
            ``plain`` is that multiple in the scaled columns, and ``learned`` under the learned
            metric, or NaN if there is none. A row is ``unfamiliar`` if either is over 1. ``column``
            is the one in which it differs most from its nearest known case.
        """
        return self._unfamiliarity(self._new_rows(X)).set_axis(as_frame(X).index)

    def is_unfamiliar(self, X: Any) -> np.ndarray:
        """Whether each row is unlike anything seen in training, so that its answer is a guess."""
        return self._unfamiliarity(self._new_rows(X))["unfamiliar"].to_numpy(copy=True)

    def calibrated(self, X: Any, y: Any, *, decision: bool = True) -> Self:
        """A copy whose intervals, flag and decision rule are set from rows that it has not seen.

        With ``decision=False`` the rule stays as it is, and so does every prediction.
        """
        check_is_fitted(self)
        rows = self.preprocessor_.transform(X)
        check_magnitude(rows)
        return self._with(calibrating.on_rows(self._calibration, rows, y, decision))

    def calibrated_like(self, models: Sequence[Self], *, decision: bool = True) -> Self:
        """A copy that takes over what held-out rows showed of other fits of the same learner.

        That is for a fit on all rows, which has none of its own. See `calibrated`.
        """
        for model in (self, *models):
            check_is_fitted(model)
        others = [model._calibration for model in models]
        return self._with(calibrating.like(self._calibration, others, decision))

    def with_held_out_score(self, record: HeldOutScore | None) -> Self:
        """A copy that carries this score as ``held_out_score_``, until it is fitted again."""
        check_is_fitted(self)
        if record is not None and not isinstance(record, HeldOutScore):
            raise ValueError(f"The record must be a HeldOutScore or None; got {record!r}.")
        twin = copy.copy(self)
        twin.held_out_score_ = record and HeldOutScore.from_tree(record.to_tree())
        return twin

    def _unfamiliarity(self, rows: np.ndarray) -> pd.DataFrame:
        self._calibration.predictor.check_outcome()
        known, limits = self._calibration.known, self._calibration.limits
        if known is None or limits is None:
            raise ValueError(
                f"This model holds fewer than {FEWEST_KNOWN} training rows, too few to say what is "
                "unfamiliar. A file from an earlier version or a copy without its kept rows may "
                "hold none: train such a model again."
            )
        return unfamiliarity_table(known, limits, rows, self.preprocessor_)

    def _with(self, calibration: Calibration) -> Self:
        twin = copy.copy(self)
        twin._set(calibration)
        return twin

    def _set(self, calibration: Calibration) -> None:
        self.predictor_, self._calibration = calibration.predictor, calibration

    def _new_rows(self, X: Any, stacklevel: int = 3) -> np.ndarray:
        """Rows in the user's units, checked and scaled."""
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError
