"""Fitting a run's model again on all rows, to deliver it."""

from collections import Counter
from dataclasses import dataclass
from math import ceil, nan
from statistics import median
from typing import Any

from simlab.experiments.evaluation import Evaluation
from simlab.inputs.inputs import Inputs
from simlab.learners.registry import find_learner
from simlab.model import HeldOutScore, Model


@dataclass(frozen=True, eq=False)
class Refit:
    """All that a refit takes from its run, which may be deleted meanwhile.

    Attributes
    ----------
    of : int
        That run's number.
    score : HeldOutScore
        Its headline score, for the new model to carry.
    leaks : list of str
        The warnings on its split, which are true of that score too.
    models : list of Model
        Its models, whose intervals, threshold and flag the new one takes over.
    winner : str or None
        The name of the learner that AutoMetric chose, which is fitted in its place.
    params : dict
        The winner's arguments, and the number of epochs if the run kept fewer than were set.
    """

    of: int
    score: HeldOutScore
    leaks: list[str]
    models: list[Model]
    winner: str | None
    params: dict[str, Any]

    @classmethod
    def plan(
        cls, of: int, score: HeldOutScore, leaks: list[str], models: list[Model], cut_short: bool
    ) -> "Refit":
        """The refit of some models. ``cut_short`` says that their run was stopped.

        The held-out score and the calibration describe the learner that was chosen and the epoch
        that was kept, so neither is chosen again. Of several folds, the commonest winner and its
        median epoch are taken.
        """
        winner, params = None, {}
        if models[0].spec.chooses:
            choices = [_choice(model) for model in models]
            commonest = Counter(choices).most_common(1)[0][0]
            models = [m for m, choice in zip(models, choices, strict=True) if choice == commonest]
            best = models[0].learner_.chosen
            winner, params = best.spec.name, best.get_params(deep=False)
        learners = [model.predictor_.learner.chosen for model in models]
        option, stops_early = learners[0].spec.epochs, learners[0].validation_share > 0
        if option and (stops_early or cut_short or winner):
            kept = ceil(median(learner.kept_epoch for learner in learners))
            params[option] = kept if stops_early else max(kept, 1)
        if stops_early and "early_stopping" in learners[0].spec.defaults:
            params["early_stopping"] = False
        return cls(of, score, leaks, models, winner, params)

    def model(self, inputs: Inputs) -> Model:
        """The unfitted model."""
        model = inputs.model()
        if self.winner:
            model.set_params(learner=find_learner(self.winner).estimator())
        model.learner.set_params(**self.params)
        return model

    def delivered(self, fitted: Model) -> Model:
        """The new model with all that only held-out rows can give."""
        return fitted.calibrated_like(self.models).with_held_out_score(self.score)


def _choice(model: Model) -> str:
    """The title of the candidate that a fitted AutoMetric chose."""
    scores = model.learner_.scores_
    return str(scores["chosen"].idxmax())


def held_out_score(evaluation: Evaluation, number: int, leaky: bool) -> HeldOutScore:
    """A run's headline score, for its refit to carry. ``leaky``: its split drew a warning."""
    folds = len(evaluation.folds)
    rows = "its test rows" if folds == 1 else f"the test rows of its {folds} folds"
    source = (
        f"It is the score of run {number} on {rows}. This model was then fitted again on all rows, "
        "and has not been tested itself."
    )
    if evaluation.optimistic:
        source += (
            " The score is optimistic, since picks or labels were chosen while the test rows could "
            "be seen."
        )
    if leaky:
        source += " That run's split drew a warning, so the score may be too good."
    trivial = evaluation.score(method="trivial") if "trivial" in evaluation.methods else nan
    return HeldOutScore(evaluation.headline.name, *evaluation.estimate(), trivial, source)
