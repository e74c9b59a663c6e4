"""What is known of one reference set. Each finding is worked out once, when first asked for."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simlab.advice.bench import Bench
from simlab.advice.influence import Influence, measure_influence
from simlab.advice.mislabels import find_mislabelled
from simlab.advice.time_limit import MAX_SECONDS
from simlab.advice.trials import Trial, run_trial, score_baselines, trivial_score
from simlab.datasets.cases import Cases
from simlab.heartbeat import Heartbeat
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Judging
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Training
from simlab.learners.registry import learner_for
from simlab.model import Model
from simlab.references import Recipe, automatic_method

SET_OPTIONS = ("reference", "per_class", "per_band")  # those that the set itself replaces
MOST_MATCHED = 10  # cases per class; a larger set stands beside baselines of the usual size


class Assessment:
    """A set under its ``conditions``: a study's data, headline score and XCoSiL's settings.

    ``found`` holds what is done, by the name of the method that gives it. What does not depend on
    the set is taken over from an ``earlier`` assessment under the same conditions.
    """

    def __init__(self, inputs: Inputs, earlier: "Assessment | None" = None) -> None:
        chosen, learner = inputs.training, learner_for("xcosil", inputs.data.table.outcome)
        suits = chosen.spec.takes_references and chosen.spec.regresses == learner.regresses
        options = (chosen if suits else Training(learner.name)).options
        self.settings = {k: v for k, v in options.items() if k not in SET_OPTIONS}
        aims = {"scoring": chosen.scoring, "class_weight": chosen.class_weight}
        training = Training(learner.name, options=self.settings, **aims)
        self.inputs = replace(inputs, training=training, judging=Judging())  # as `aims_note` says
        self.headline = self.inputs.headline
        # Studies saved before these were settings have scores that still compare.
        stated = [item for item in self.settings.items() if item != ("embedding", "linear")]
        if self.headline.name != "accuracy":
            stated.append(("scoring", self.headline.name))
        if training.stops_early and self.inputs.followed_score:
            stated.append(("stopped by", self.inputs.followed_score))
        if training.class_weight is not None:
            stated.append(("class_weight", training.class_weight))
        described = f"{inputs.data.digest} {sorted(stated)}"
        self.conditions = hashlib.sha256(described.encode()).hexdigest()[:16]
        alike = earlier is not None and earlier.conditions == self.conditions
        self._shared: dict[Any, Any] = earlier._shared if earlier and alike else {}
        self.found: dict[str, Any] = {}

    @property
    def bench(self) -> Bench:
        def make() -> Bench:
            data = self.inputs.data
            (X, y), (X_val, y_val) = (
                (data.table.features.iloc[rows], data.table.labels.iloc[rows])
                for rows in (data.split.train, data.split.validation)
            )
            groups, times = (
                None if column is None else np.asarray(column)[data.split.train]
                for column in (data.groups, data.times)
            )
            return Bench(
                X,
                y,
                X_val,
                y_val,
                scaling=data.setup.scaling,
                seed=data.setup.seed,
                settings=self.settings,
                outcome=data.table.outcome,
                scoring=self.inputs.followed_score,
                class_weight=self.inputs.training.class_weight,
                groups=groups,
                times=times,
            )

        return self._share("bench", make)

    @property
    def used(self) -> ReferenceSet:
        """The set less any unlabelled landmarks or, if that leaves none, the automatic one."""
        data, references = self.inputs.data, self.inputs.references
        if len(labelled := references.without(r for r in references.rows if not data.known[r])):
            return labelled
        method = data.usual_method
        if method == "gaussian":
            method, _ = automatic_method(len(data.table.classes), len(data.preprocessor.names))
        return self._share("automatic", lambda: data.generate(Recipe(method)))

    def picks(self, *, automatic: bool = True) -> Cases:
        """The set on the bench. Without ``automatic``, an empty one stays empty."""
        used = self.used if automatic or len(self.inputs.references) else ReferenceSet()
        return self.bench.picks(sorted(used.rows), (used.points, used.point_labels))

    def trial(self, heartbeat: Heartbeat) -> Trial:
        return self._find("trial", lambda: run_trial(self.bench, self.picks(), heartbeat=heartbeat))

    def baselines(
        self, heartbeat: Heartbeat, max_seconds: float | None = MAX_SECONDS
    ) -> pd.DataFrame:
        counts = self.inputs.reference_counts()
        if self.bench.kind == "class":
            matched, sizes = counts.between(1, MOST_MATCHED).all(), tuple(counts.tolist())
        else:  # only the total counts, so sets of one size share their baselines
            matched = 2 <= counts.sum() <= MOST_MATCHED * len(counts)
            sizes = (int(counts.sum()), *[0] * (len(counts) - 1))
        per_class = sizes if matched else Recipe.per_class

        def score() -> pd.DataFrame:
            return score_baselines(
                self.bench, per_class, heartbeat=heartbeat, max_seconds=max_seconds
            )

        return self._find("baselines", lambda: self._share(per_class, score))

    @property
    def trivial(self) -> float:
        """The headline score of the answer that ignores the features."""
        return self._share("trivial", lambda: trivial_score(self.bench))

    def influence(self, heartbeat: Heartbeat, max_seconds: float | None = MAX_SECONDS) -> Influence:
        def measure() -> Influence:
            picks = self.picks()
            return measure_influence(
                self.bench, picks, heartbeat=heartbeat, max_seconds=max_seconds
            )

        return self._find("influence", measure)

    def mislabelled(
        self, heartbeat: Heartbeat, max_seconds: float | None = MAX_SECONDS
    ) -> pd.DataFrame:
        def find() -> pd.DataFrame:
            return find_mislabelled(self.bench, heartbeat=heartbeat, max_seconds=max_seconds)

        return self._find("mislabelled", lambda: self._share("mislabelled", find))

    def model(self, heartbeat: Heartbeat) -> Model:
        """The trial's metric as a model, which can explain itself."""

        def make() -> Model:
            training = self.inputs.training.changed(
                epochs=0, early_stopping=False, device="cpu", labels_per_class=None
            )
            inputs = replace(self.inputs, references=self.used, training=training)
            table, train = inputs.data.table, inputs.data.split.train
            rows = table.features.set_axis(table.case_names).iloc[train]
            model = inputs.model().set_params(learner__curves=False)
            next(
                model.iter_fit(
                    rows, table.labels.iloc[train], inputs.picked[train], calibrate=False
                )
            )
            return model.with_embedding(self.trial(heartbeat).embedding)

        return self._find("model", make)

    def _find(self, name: str, work: Callable[[], Any]) -> Any:
        if name not in self.found:
            self.found[name] = work()
        return self.found[name]

    def _share(self, key: Any, work: Callable[[], Any]) -> Any:
        if key not in self._shared:
            self._shared[key] = work()
        return self._shared[key]
