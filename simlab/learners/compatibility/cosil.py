"""The estimator behind CCoSiL and XCoSiL, which differ only in their reference sets."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval, StrOptions
from simlab.datasets.cases import Cases
from simlab.datasets.labels import class_codes
from simlab.learners.checks import check_shapes, scale_notices, set_aside_notices
from simlab.learners.classifiers import EnergyClassifier
from simlab.learners.compatibility import rare, starts
from simlab.learners.compatibility.lost_classes import lost_in_the_end, lost_so_far
from simlab.learners.descent_classifier import DescentClassifier
from simlab.learners.problem import Problem
from simlab.learners.sizes import Memory, Size
from simlab.learners.training_rows import divide_rows, guide_for
from simlab.objectives.class_energy import ClassEnergy, Tally, class_energies
from simlab.objectives.kernels import (
    Kernel,
    choose_device,
    choose_device_by_time,
    estimate_seconds,
    make_kernel,
)
from simlab.objectives.two_classes import summarised, summary_size
from simlab.phrases import name_all
from simlab.training.averaging import A_STEP, Shape
from simlab.training.calibration import calibration_rows, probabilities
from simlab.training.guide import Guide, MatrixGuide
from simlab.training.trainer import Schedule, State, Trainer

LEARNED_DECAY, BENT_DECAY = 0.01, 0.3
HEADS = 4  # of a network: half of SoftNN's, since it trains for twice the epochs
LEAST_UPDATES, MOST_BATCHES = 8, 4  # a network's updates in an epoch, and its batches in an update
GUIDED_ON_CPU = (
    "The CPU is used, because a matrix can learn from judgements and column weights only on the "
    "CPU."
)


class CoSiL(EnergyClassifier, DescentClassifier):
    """Learns an embedding by minimising Eq. 7 over the reference set that a subclass supplies.

    A matrix trains through the fused kernels, and any other embedding through torch.
    """

    saved_attributes: ClassVar[dict[str, str]] = {
        **EnergyClassifier.saved_attributes,
        **DescentClassifier.saved_attributes,
        "set_aside_": "",
        "temperature_": "",
    }

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DescentClassifier._parameter_constraints,
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "warmup_epochs": [Interval(Integral, 0, None, closed="left")],
        "temperature": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")],
        "loss": [StrOptions({"auto", "sigmoid", "logistic", "softmax"})],
    }

    def __init__(
        self,
        *,
        embedding: str = "linear",
        epochs: int = 50,
        learning_rate: float = 0.01,
        learning_rate_decay: float = 1.0,
        batch_size: int = 32,
        warmup_epochs: int = 5,
        temperature: float | str = "auto",
        loss: str = "auto",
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
        self.embedding = embedding
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.learning_rate_decay = learning_rate_decay
        self.batch_size = batch_size
        self.warmup_epochs = warmup_epochs
        self.temperature = temperature
        self.loss = loss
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

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability for each of ``classes_``: softmax(−E / ``probability_scale_``).

        The scale is calibrated on the validation rows. Without any it comes from a sample of the
        training rows, which makes the probabilities too sure if the metric overfits. A model saved
        in format 1 uses its ``temperature_``, uncalibrated. ``calibrated_on_`` says which it was.
        The likeliest class is always the predicted one.
        """
        return probabilities(self.energy(X), self.probability_scale_)

    @property
    def accepts_mask(self) -> bool:
        return True  # even where every row is a reference, picks are never held out

    @property
    def warm_up_length(self) -> int:
        return self.warmup_epochs if self._psi == "sigmoid" else 0

    @property
    def averages_weights(self) -> bool:
        return self.embedding != "linear"

    def fit_seconds(self, size: Size) -> float:
        references = self._reference_count(size)
        if self.averages_weights:
            seconds, steps = self._torch_work(size.labelled, references, size.features)
            return steps * (A_STEP + seconds)
        if not self.learns_references:
            references = summary_size(references, size.features, size.classes)
        return estimate_seconds(
            size.labelled, references, size.features, self.epochs, self.batch_size
        )

    def fit_memory(self, size: Size) -> Memory:
        if self.averages_weights:
            passing = self._shape.step_memory(size.features, self._reference_count(size))
            return self._averaged_memory(size).plus(passing=passing)
        table, d = size.rows * size.features, size.features
        matrix, references = d * (self.n_components or d), d * self._reference_count(size)
        return Memory().plus(
            held=3 * table + 4 * matrix + 2 * references,
            passing=6 * table + 4 * matrix + 3 * references,
            epoch=matrix + references if self.learns_references else matrix,
        )

    def restore(self, state: dict[str, Any]) -> None:
        lacking = {  # in formats 1 and 2
            "probability_scale_": state["temperature_"],
            "calibrated_on_": "nothing",
            "set_aside_": [],
            "device_reason_": f"The device '{state['device_']}' was used.",
        }
        super().restore(lacking | state)
        if self.averages_weights:
            self._restore_averaged(state["state"])
            return
        self._state = saved = State(**state["state"])
        last = self.history_.matrices[saved.epoch]
        matrices = self._embedding.parameters, last, saved.L, saved.mean, saved.square
        arrays = [(matrix, "dp") for matrix in matrices]
        if saved.points.size:
            arrays += [(part, "md") for part in (self.references_, *saved.points)]
        check_shapes(arrays, d=self.n_features_in_)

    # For a subclass

    def _reference_set(
        self, train: Cases, picked: np.ndarray | None, seed: int
    ) -> tuple[Cases, list[str]]:
        """The references for these rows, of which ``picked`` were asked for, and any notices.

        A reference that is not a row has the id −1.
        """
        raise NotImplementedError

    def _reference_count(self, size: Size) -> int:
        raise NotImplementedError

    # Predicting

    def _energies(self, X: np.ndarray) -> np.ndarray:
        return rare.with_penalty(super()._energies(X), self._set_aside_mask)

    def _relative_energies(self, X: np.ndarray) -> np.ndarray:
        cases = self._encoded_cases()
        if self.averages_weights or (summary := summarised(cases)) is cases:
            return self._energies(X)
        return class_energies(X, summary, self._embedding, threads=self._threads())

    def _threads(self) -> int:
        return DescentClassifier._threads(self)

    @property
    def _set_aside_mask(self) -> np.ndarray:
        return class_codes(self.classes_, self.set_aside_) >= 0

    # Training

    def _start(self, problem: Problem, fits: int) -> tuple[Any, list[str]]:
        resuming, names = problem.resuming, self._feature_names()
        seed = self._state.seed if resuming else problem.seed
        parts, picked, notices = divide_rows(problem, seed, self.validation_share, names)
        train = parts["train"]
        references, reference_notices = self._reference_set(train, picked, seed)
        if (bare := np.bincount(references.targets, minlength=len(self.classes_)) == 0).any():
            lacking = name_all(self.classes_[bare])
            raise ValueError(f"There is no reference case for {lacking}. Every class needs one.")
        set_aside = self._classes_to_set_aside(parts, references, resuming)
        notices += reference_notices + scale_notices(train.points, references.points, names)
        notices += set_aside_notices(self.classes_[set_aside])

        used = rare.without_classes(set_aside, parts, references)
        weights = None if problem.class_weights is None else problem.class_weights[~set_aside]
        guide = guide_for(problem, parts)
        if self.averages_weights:
            trainer, state, reason = self._torch_start(problem, *used, seed, weights, guide, fits)
        else:
            state = self._first_state(used[0]["train"], references, resuming, seed)
            point_scale = starts.point_scale(train, references) if self.learns_references else None
            trainer, state, reason = self._matrix_start(
                problem, *used, state, point_scale, weights, guide, fits
            )

        self.set_aside_, points = self.classes_[set_aside].tolist(), references.points
        if not resuming:
            self._record_start(problem, trainer, state, notices)
        elif self.learns_references:  # those of the best epoch, like the matrix
            learned = self.references_[self.reference_rows_ < 0]
            points = np.vstack([points[references.ids >= 0], learned])
        self._state, self.references_, self.reference_rows_ = state, points, references.ids
        self.reference_labels_ = self.outcome_.decode(references.targets)
        self.device_, self.device_reason_ = trainer.device, reason
        self.calibrated_on_ = "validation rows" if "validation" in parts else "training rows"
        self._scale = calibration_rows(parts.get("validation", parts["sample"]), set_aside, seed)
        return trainer, notices

    def _matrix_start(
        self,
        problem: Problem,
        parts: dict[str, Cases],
        references: Cases,
        state: State,
        point_scale: np.ndarray | None,
        class_weights: np.ndarray | None,
        guide: Guide | None,
        fits: int,
    ) -> tuple[Trainer, State, str]:
        """A trainer for a matrix, its first state, and the reason for its device."""
        if not self.learns_references:
            references = summarised(references)
        device, reason = self._choose_device(parts["train"].size, references, fits)
        guided = None if guide is None else MatrixGuide(guide)
        if guided is not None:
            device, reason = "cpu", GUIDED_ON_CPU
        if guided is not None and not problem.resuming:
            state = replace(state, L=guided.weighted(state.L, at_start=True))
        kernel = make_kernel(references.points, references.targets, device, self._threads())
        kernel.heartbeat = problem.heartbeat
        if not problem.resuming:
            self.temperature_ = self._first_temperature(kernel, parts["sample"], state)
        common = kernel, parts, self._objective, point_scale, class_weights
        if device == "cpu":
            return Trainer(*common, guided), state, reason
        from simlab.training.matrix_trainer import MatrixTrainer

        return MatrixTrainer(*common, references, state.L.shape), state, reason

    def _torch_start(
        self,
        problem: Problem,
        parts: dict[str, Cases],
        references: Cases,
        seed: int,
        class_weights: np.ndarray | None,
        guide: Guide | None,
        fits: int,
    ) -> tuple[Any, Any, str]:
        """A trainer for an embedding that bends, its first state, and the reason for its device."""
        from simlab.training.torch_trainers import EnergyTrainer

        resuming, threads = problem.resuming, self._threads()
        if not resuming:  # the embedding's own scale is learned, and serves as a temperature
            self.temperature_ = 1.0 if self.temperature == "auto" else float(self.temperature)
        seconds, steps = self._torch_work(parts["train"].size, references.size, self.n_features_in_)
        device, reason = choose_device_by_time(self.device, fits * seconds, steps)
        moving = self.learns_references & (references.ids < 0)
        trainer = EnergyTrainer(
            parts,
            references,
            moving,
            self._objective,
            device,
            threads,
            problem.heartbeat,
            class_weights,
        )
        earlier = self._state if resuming else None
        return trainer, trainer.start(self._shape, seed, earlier, guide), reason

    @property
    def _shape(self) -> Shape:
        return super()._shape._replace(most_heads=HEADS)

    def _torch_work(self, rows: int, references: int, features: int) -> tuple[float, int]:
        """The seconds of arithmetic in a step, and the number of steps."""
        batch = min(self._rows_an_update(rows), rows)
        seconds = self._shape.step_seconds(features, batch + references, batch * references)
        return seconds, self.epochs * math.ceil(rows / batch)

    def _rows_an_update(self, rows: int) -> int:
        """A network's update is slow whatever its size, so it takes several batches if it can."""
        if self.embedding != "network":
            return int(self.batch_size)
        batches = min(math.ceil(rows / (LEAST_UPDATES * self.batch_size)), MOST_BATCHES)
        return int(self.batch_size) * batches

    def _classes_to_set_aside(
        self, parts: dict[str, Cases], references: Cases, resuming: bool
    ) -> np.ndarray:
        if self.learns_references:  # training moves a stray class's points out of the way
            return np.zeros(len(self.classes_), dtype=bool)
        set_aside = rare.classes_to_set_aside(parts["train"], parts["sample"], references)
        # A resumed fit keeps training on every class that it has trained on.
        return set_aside & self._set_aside_mask if resuming else set_aside

    def _first_state(self, train: Cases, references: Cases, resuming: bool, seed: int) -> State:
        self._shape.check(self.n_features_in_)
        moving = references if self.learns_references else None
        if not resuming:
            return starts.first_state(train, self.n_components, moving, seed)
        earlier = self._encoded_cases()
        return starts.resumed_state(self._state, self.n_components, self.diagonal, earlier, moving)

    def _choose_device(self, n_rows: int, references: Cases, fits: int) -> tuple[str, str]:
        rows_a_step = fits * min(self.batch_size, n_rows)
        steps = self.epochs * math.ceil(n_rows / self.batch_size)
        return choose_device(self.device, rows_a_step, references.size, self.n_features_in_, steps)

    def _first_temperature(self, kernel: Kernel, sample: Cases, state: State) -> float:
        if self.temperature != "auto":
            return float(self.temperature)
        energies = kernel.energies(kernel.put_cases(sample.points), kernel.put(state.L))
        return ClassEnergy.typical_gap(energies, sample.targets)

    @property
    def _psi(self) -> Any:
        if self.loss != "auto":
            return self.loss
        return "softmax" if self.learns_references or self.averages_weights else "sigmoid"

    @property
    def _objective(self) -> ClassEnergy:
        return ClassEnergy(self._psi, self.temperature_)

    @property
    def _patient_epochs(self) -> int:
        return self.warmup_epochs

    def _schedule(self, trainer: Any) -> Schedule:
        decay = self.weight_decay
        if decay == "auto" and self.averages_weights:
            decay = BENT_DECAY
        elif decay == "auto":
            decay = LEARNED_DECAY if self.learns_references else 0.0
        return Schedule(
            rate=self._rate,
            batch_size=self._rows_an_update(trainer.parts["train"].size),
            warm_up=bool(self._state.epoch < self.warm_up_length),
            weight_decay=float(decay),
            diagonal=bool(self.diagonal),
            scored=self._scored(trainer),
        )

    def _notices_so_far(self, trainer: Any, scores: dict[str, Tally]) -> list[str]:
        return lost_so_far(trainer, self._trained_classes, scores.get("curve"))

    def _lost_in_the_end(self, trainer: Any) -> list[str]:
        points = self.references_ if self.learns_references else None
        return lost_in_the_end(trainer, self._trained_classes, self._embedding, points)

    @property
    def _trained_classes(self) -> np.ndarray:
        return self.classes_[~self._set_aside_mask] if len(self.set_aside_) else self.classes_
