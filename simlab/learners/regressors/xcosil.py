"""XCoSiL for a number or for grades."""

import math
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval, StrOptions
from simlab.datasets.cases import Cases
from simlab.datasets.outcomes import Numbers, bands
from simlab.learners import options
from simlab.learners.base import Learner
from simlab.learners.checks import unit_notices
from simlab.learners.descent import DescentLearner
from simlab.learners.given_references import GivenReferencesMixin, rows_and_points
from simlab.learners.problem import Problem
from simlab.learners.regressors.base import DescentRegressor
from simlab.learners.regressors.ccoat import CCoATRegressor
from simlab.learners.regressors.energy import EnergyRegressor
from simlab.learners.sizes import Memory, Size
from simlab.learners.spec import Spec
from simlab.learners.training_rows import divide_rows, guide_for
from simlab.objectives import RangeEnergy
from simlab.objectives.kernels import choose_device_by_time
from simlab.objectives.range_energy import candidate_shares
from simlab.references import Recipe
from simlab.references.given import point_outcomes
from simlab.training.averaging import A_STEP, Shape, automatic_batch
from simlab.training.trainer import Schedule

CANDIDATES = 48
HEADS = 4
DECAY, NETWORK_DECAY = 0.3, 1.0
BEYOND_SHARE = 0.25  # of the training rows may lie outside the references' range without a notice


class XCoSiLRegressor(GivenReferencesMixin, DescentRegressor, EnergyRegressor):
    """Learn a metric under which each row lies nearest the reference cases of a similar outcome.

    Candidate outcomes are weighed by softmax(−E), where E is `CCoATRegressor`'s energy over the
    references, and the estimate is their mean. Training lowers its squared error plus the ranked
    probability score. The embedding's own scale is learned, and serves as a temperature. A
    candidate that lies exactly midway between two references' outcomes, as a grade can, takes the
    mean of the energies just below and just above it.

    Parameters
    ----------
    reference : {"auto", "medoids", "kmeans", "random"} or (X_ref, r_ref), default="auto"
        A method to generate the reference set with, or its points in the units of X. Rows given to
        `fit` as ``reference_mask`` are added to it. ``"auto"`` means those rows alone if there is a
        mask, and otherwise medoids. The set needs two different outcomes at least.
    per_band : int, default=3
        A generated set has this many cases in each of up to eight bands of the outcome's range,
        which hold equal numbers of rows. Medoids and a random draw add both extremes, making 26.
    embedding : {"linear", "spline", "network"}, default="linear"
        Each of them trains in torch.
    epochs : int, default=50
    learning_rate : float, default=0.01
    learning_rate_decay : float, default=1.0
    batch_size : int or "auto", default="auto"
        ``"auto"`` is an eighth of the rows, but from 16 to 256.
    weight_decay : float or "auto", default="auto"
        The strength of the regularisation. ``"auto"`` is 1 for a network, and otherwise 0.3.
    diagonal, n_components, early_stopping, patience, validation_fraction, warm_start, curves
    n_jobs, device, random_state
        As for `XCoSiL`.

    Attributes
    ----------
    embedding_ : Linear, Spline or Network
    references_, reference_labels_, reference_rows_ : ndarray
        The reference cases, their outcomes, and their positions in X or −1.
    candidates_ : ndarray
        The median outcomes of up to 48 bands of the training rows and both extremes. For grades
        they are ranks.
    history_, best_epoch_, device_, notices_
        As for `XCoSiL`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> r = 3 * X[:, 0] - X[:, 1]
    >>> learner = XCoSiLRegressor(epochs=20, random_state=0).fit(X[:200], r[:200])
    >>> len(learner.references_), learner.score(X[200:], r[200:]) > 0.95
    (26, True)
    """

    spec = Spec(
        "xcosil-regressor",
        "XCoSiL",
        "Learns a metric under which each row lies nearest the reference cases whose outcomes are "
        "like its own.",
        options=options.XCOSIL_REGRESSOR,
        shown=2,
        grid={"weight_decay": [0.1, 1.0]},
        epochs="epochs",
        outcome=Numbers,
        objective=RangeEnergy,
        takes_references=True,
        resumable=True,
        batches_folds=True,
        takes_judgements=True,
        replays=True,
        needs_scaling=False,
    )

    saved_attributes: ClassVar[dict[str, str]] = (
        EnergyRegressor.saved_attributes | DescentLearner.saved_attributes
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DescentLearner._parameter_constraints,
        "reference": [StrOptions({"auto", "medoids", "kmeans", "random"}), tuple, list],
        "per_band": [Interval(Integral, 1, None, closed="left")],
        "batch_size": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        reference: Any = "auto",
        *,
        per_band: int = 3,
        embedding: str = "linear",
        epochs: int = 50,
        learning_rate: float = 0.01,
        learning_rate_decay: float = 1.0,
        batch_size: int | str = "auto",
        weight_decay: float | str = "auto",
        diagonal: bool = False,
        n_components: int | None = None,
        early_stopping: bool = False,
        patience: int = 10,
        validation_fraction: float = 0.15,
        warm_start: bool = False,
        curves: bool = True,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.reference = reference
        self.per_band = per_band
        self.embedding = embedding
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.learning_rate_decay = learning_rate_decay
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.diagonal = diagonal
        self.n_components = n_components
        self.early_stopping = early_stopping
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.curves = curves
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    def own_baselines(self, X: np.ndarray, y: Any) -> dict[str, Learner]:
        """CCoAT over the same references, since the Euclidean distance has no learned scale."""
        labels = self.outcome_.series(self.reference_labels_)
        return {"euclidean": CCoATRegressor().fitted_copy(self.references_, labels)}

    def fit_seconds(self, size: Size) -> float:
        seconds, steps = self._work(size.labelled, size.references, size.features)
        return steps * (A_STEP + seconds)

    def fit_memory(self, size: Size) -> Memory:
        passing = self._shape.step_memory(size.features, size.references)
        return self._averaged_memory(size).plus(passing=passing)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._restore_averaged(state["state"])

    # Predicting

    def _chances(self, X: np.ndarray) -> np.ndarray:
        objective, targets = self._objective, self._case_targets()
        return np.vstack([objective.chances(D, targets) for _, D in self._distance_blocks(X)])

    # Training

    def _start(self, problem: Problem, fits: int) -> tuple[Any, list[str]]:
        from simlab.training.number_trainers import RangeTrainer

        earlier, names = self._state if problem.resuming else None, self._feature_names()
        seed = earlier.seed if earlier else problem.seed
        parts, picked, notices = divide_rows(problem, seed, self.validation_share, names)
        train = parts["train"]
        references = self._reference_set(train, picked, seed)
        notices += unit_notices(train.points, references.points, names)
        notices += _range_notices(train.targets, references.targets)
        objective = objective_for(train.targets)
        seconds, steps = self._work(train.size, references.size, self.n_features_in_)
        device, reason = choose_device_by_time(self.device, fits * seconds, steps)
        trainer = RangeTrainer(
            parts, references, objective, device, self._threads(), problem.heartbeat
        )
        state = trainer.start(self._shape, seed, earlier, guide_for(problem, parts))

        if not problem.resuming:
            self._record_start(problem, trainer, state, notices)
        self.references_, self.reference_rows_ = references.points, references.ids
        self.reference_labels_ = self.outcome_.decode(references.targets)
        self.candidates_, self.candidate_shares_ = objective.candidates, objective.shares
        self.device_, self.device_reason_ = device, reason
        return trainer, notices

    def _reference_set(self, train: Cases, picked: np.ndarray | None, seed: int) -> Cases:
        X, targets, _ = train
        rows = np.flatnonzero([] if picked is None else picked)
        points, point_targets = X[:0], targets[:0]
        if not isinstance(self.reference, str):
            points, outcomes = self._given_points()
            point_targets = point_outcomes(outcomes, len(points), self.outcome_)
        elif self.reference != "auto" or picked is None:
            method = "medoids" if self.reference == "auto" else self.reference
            recipe = Recipe(method, per_class=self.per_band)
            if recipe.picks_rows:
                rows = np.union1d(rows, recipe.range_rows(X, targets.astype(float), seed))
            else:
                points, means = recipe.range_points(X, targets.astype(float), seed)
                point_targets = self.outcome_.encode(self.outcome_.nearest(means))
        references = rows_and_points(train, rows, points, point_targets)
        if len(np.unique(references.targets)) < 2:
            raise ValueError(
                "The reference cases need at least two different outcomes. Pick a case from each "
                "end of the range, and some between."
            )
        return references

    @property
    def _shape(self) -> Shape:
        return super()._shape._replace(most_heads=HEADS)

    def _schedule(self, trainer: Any) -> Schedule:
        decay = NETWORK_DECAY if self.embedding == "network" else DECAY
        return Schedule(
            rate=self._rate,
            batch_size=automatic_batch(self.batch_size, trainer.parts["train"].size),
            weight_decay=decay if self.weight_decay == "auto" else float(self.weight_decay),
            scored=self._scored(trainer),
        )

    def _work(self, rows: int, references: int, features: int) -> tuple[float, int]:
        """The seconds of arithmetic in a step, and the number of steps."""
        batch = min(automatic_batch(self.batch_size, rows), rows)
        seconds = self._shape.step_seconds(features, batch + references, batch * references)
        return seconds, self.epochs * math.ceil(rows / batch)


def objective_for(targets: np.ndarray) -> RangeEnergy:
    """The energy over the candidates that some training rows' numbers or ranks give."""
    targets = targets.astype(float)
    codes = bands(targets, CANDIDATES)
    # The middle value of a band is a real outcome, and is not moved by a wild one.
    middles = [np.quantile(targets[codes == k], 0.5, method="lower") for k in np.unique(codes)]
    candidates = np.unique([targets.min(), *middles, targets.max()])
    return RangeEnergy(candidates, candidate_shares(candidates, targets))


def _range_notices(targets: np.ndarray, reference_targets: np.ndarray) -> list[str]:
    beyond = np.mean((targets < reference_targets.min()) | (targets > reference_targets.max()))
    if beyond <= BEYOND_SHARE:
        return []
    return [
        f"The outcomes of {beyond:.0%} of the training rows lie outside the range of the reference "
        "cases, where the energy cannot tell one outcome from another. Add cases near both ends."
    ]
