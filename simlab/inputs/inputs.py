"""Everything that decides a result, as one value that never changes."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.judgements import Judgements
from simlab.datasets.scores import USUAL, Score, headline_score
from simlab.datasets.splits import Split
from simlab.experiments.comparison import plan_comparison
from simlab.experiments.entrants import NamedLearner, named_learner
from simlab.experiments.few_labels import FewLabels, count_notices, visible_labels
from simlab.experiments.folds import FoldRows, plan_folds
from simlab.experiments.standings import Comparison
from simlab.inputs import judging_runs
from simlab.inputs.aims import CLASS_SETTINGS, check_aims
from simlab.inputs.judging import Judging, Triplet
from simlab.inputs.judging_metric import next_question, search_model, taught_model
from simlab.inputs.prepared import NO_OUTCOME, Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import ComparisonSettings, Training
from simlab.learners.registry import learner_for
from simlab.model import Model
from simlab.phrases import count, name_all


@dataclass(frozen=True, eq=False)
class Inputs:
    """A study's data, reference set, settings and judgements at one moment. A run keeps its own.

    While the table has no outcome nothing can be trained, and the training settings wait unchecked.
    """

    data: Prepared
    references: ReferenceSet
    training: Training
    judging: Judging = field(default_factory=Judging)

    def __post_init__(self) -> None:
        features = self.data.table.features.columns
        object.__setattr__(self, "judging", self.judging.for_features(features))

    @classmethod
    def of(cls, data: Prepared) -> "Inputs":
        """With no reference set, and the default training for this kind of outcome."""
        return cls(data, ReferenceSet(), Training.default_for(data.table.outcome))

    def with_judging(self, judging: Judging) -> "Inputs":
        return replace(self, judging=judging)

    @cached_property
    def taught(self) -> Model:
        """The metric that the judgements and weights teach, fitted on the training rows."""
        return taught_model(self.data, self.judging)

    @cached_property
    def taught_for_search(self) -> Model:
        """`taught`, but with the judgements on held-out rows too, and with no outcome."""
        if not self.data.table.has_outcome:
            return self.taught
        return search_model(self.data, self.judging)

    @cached_property
    def question(self) -> Triplet:
        """The open question, unless it names a row that is now held out, or else the next one."""
        question = self.judging.open_question
        if question and np.isin(question, self.data.split.train).all():
            return question
        return next_question(self.data, self.judging, self.taught)

    def with_training(self, **settings: Any) -> "Inputs":
        """With other training settings, which must suit the table. A learner's twin may."""
        if "learner" in settings and self.data.table.has_outcome:
            settings["learner"] = learner_for(settings["learner"], self.data.table.outcome).name
        changed = replace(self, training=self.training.changed(**settings))
        changed.check_training()
        return changed

    def check_outcome(self) -> None:
        """Refuse work that needs an outcome, if the table has none."""
        if not self.data.table.has_outcome:
            raise ValueError(NO_OUTCOME)

    def check_training(self) -> None:
        """Refuse training settings that do not suit the table."""
        table, training = self.data.table, self.training
        if not table.has_outcome:
            return
        if learner_for(training.learner, table.outcome).name != training.learner:
            raise ValueError(f"The learner '{training.learner}' does not suit this outcome.")
        check_aims(vars(training), table)

    @property
    def headline(self) -> Score:
        """The score that leads: the one chosen, or else the one that suits the training rows."""
        data = self.data
        targets = data.targets[data.split.train]
        return headline_score(data.table.outcome, targets, self.training.scoring)

    @property
    def followed_score(self) -> str | None:
        """The score that early stopping and AutoMetric follow. None means the learner's own."""
        training, headline = self.training, self.headline
        if training.scoring is None and headline.name == USUAL[self.data.table.outcome]:
            return None
        if not training.spec.regresses and "class" not in headline.kinds:
            return None  # a classifier knows nothing of the grades' order
        return headline.name if training.follows_headline else None

    def reference_counts(self) -> pd.Series:
        """How many reference cases each class has or, for a number, each band of its range."""
        classes = self.data.code_names
        codes = [
            *self.data.codes[sorted(self.references.rows)],
            *self.data.codes_of(self.references.point_labels),
        ]
        counts = np.bincount(np.array(codes, dtype=int) + 1, minlength=len(classes) + 1)
        return pd.Series(counts[1:], classes)

    def missing_references(self) -> str | None:
        """A sentence on what a set, once started, still lacks: a class, or a second outcome."""
        if self.data.table.outcome != "class":
            labels = self.data.table.labels.iloc[sorted(self.references.rows)].dropna()
            if len({*labels, *self.references.point_labels}) != 1:
                return None
            return (
                "The reference cases need at least two different outcomes. Add a case with a "
                "higher or a lower one."
            )
        counts = self.reference_counts()
        if counts.all() or not counts.any():
            return None
        return (
            f"There is no reference case for {name_all(counts.index[counts == 0])}. Every class "
            "needs at least one."
        )

    def obstacle(self) -> str | None:
        """Why training cannot start, if it cannot."""
        if not self.data.table.has_outcome:
            return NO_OUTCOME
        if self.training.picks_landmarks and not len(self.references):
            return "The landmarks are set to come from the reference set, but that is empty."
        needs_set = self.training.spec.takes_references and not self.training.learns_references
        return self.missing_references() if needs_set else None

    @property
    def references_title(self) -> str:
        """A few words on the reference set that training uses; empty if it uses none."""
        if self.training.learns_references:
            picks = len(self.references.chosen_rows)
            return f"learned points + {count(picks, 'picked row')}" if picks else "learned points"
        return self.references.title if self.training.uses_references else ""

    @property
    def regenerates(self) -> bool:
        """Whether a run makes a generated set again, from only the rows and labels that it sees."""
        training = self.training
        sees_less = training.folds > 1 or training.labels_per_class is not None
        return (sees_less and training.spec.takes_references) or training.learns_references

    @property
    def picked(self) -> np.ndarray:
        """The mask of the rows that go to the learner, as references or as landmarks."""
        if self.training.picks_landmarks:
            return self._mask(self.references.rows - set(self._landmarks_as_points))
        if not self.training.spec.takes_references:
            return self._mask(())
        rows = self.references.chosen_rows if self.regenerates else self.references.rows
        picked = self._mask(rows) & self.data.known
        return picked & self._few_labels.picks if self._shares_labels else picked

    @property
    def pinned(self) -> np.ndarray:
        """The mask of the rows that every fold trains on.

        Learners can only be given the same labels if they have the same folds, so when labels are
        hidden the picks are pinned even for a learner that has no use for them.
        """
        if not self._shares_labels:
            return self.picked
        chosen = self._mask(self.references.chosen_rows)
        return chosen if self.training.picks_landmarks else chosen & self.data.known

    @property
    def labelled_picks(self) -> np.ndarray:
        """The mask of the picked rows that keep their labels when others are hidden."""
        return self._few_labels.picks if self._shares_labels else self.picked

    @property
    def optimistic(self) -> bool:
        """Whether a cross-validation uses references or labels chosen with other folds in view."""
        references = self.references
        again = (self.regenerates and references.intact) or self.training.learns_references
        fixed = references.chosen_rows if again else len(references)
        chosen = (self.training.uses_references and fixed) or self.data.corrections
        return self.training.folds > 1 and bool(chosen or self.pinned.any())

    def labels(self, split: Split) -> pd.Series:
        """The table's labels, less those of the training rows that are hidden."""
        training, labels = self.training, self.data.table.labels
        if not self._shares_labels:
            seed = self.data.setup.seed
            return visible_labels(labels, split, training.labels_per_class, self.picked, seed)
        if training.folds > 1:
            return self._few_labels.of_fold(split)
        return self._few_labels.of_split(split)

    def fold_rows(self, split: Split) -> FoldRows:
        """What a run's learner sees of one of the `splits`, with the rows under their names."""
        table = self.data.table
        named = table.features.set_axis(table.case_names)
        labels, groups, judgements = self.labels(split), self.data.groups, self.fit_judgements
        return FoldRows(named, labels, split, self.picked, groups=groups, judgements=judgements)

    @property
    def fit_judgements(self) -> Judgements:
        """Those that the learner takes, over the whole table. A fold gets those within its rows."""
        return self.judging.judgements if self.training.spec.takes_judgements else Judgements()

    def judgements_used(self, split: Split) -> int:
        """How many judgements the learner is given on one of the `splits`."""
        return len(self.fit_judgements.within(split.train))

    def judging_notices(self, splits: list[Split]) -> list[str]:
        """Sentences on how many judgements a run uses, and on any that it leaves out."""
        return judging_runs.run_notices(self.judging, self.training, splits)

    def label_notices(self, splits: list[Split]) -> list[str]:
        """Sentences on whatever makes the stated number of labels less than the whole truth."""
        training, references = self.training, self.references
        if training.labels_per_class is None:
            return []
        shown = [self.labels(split).iloc[split.train] for split in splits]
        notices = count_notices(shown, training.labels_per_class)
        labelled = self._mask(references.chosen_rows) & self.data.known
        if training.spec.takes_references and (unused := int(np.sum(labelled & ~self.picked))):
            notices.append(
                f"With {count(training.labels_per_class, 'label')} per class, {unused:,} of the "
                f"{labelled.sum():,} picked rows had no label, and were not reference cases."
            )
        if training.uses_references and not training.learns_references:
            remade = self.regenerates and references.intact
            if references.generated and not remade:
                notices.append(
                    "The reference set was generated from all the training labels, so this run "
                    "had some help from the hidden ones."
                )
        if training.stops_early and len(splits[0].validation):
            notices.append("Early stopping also read the labels of the validation rows.")
        return notices

    def model(self) -> Model:
        """The unfitted model."""
        training, params = self.training, self.training.params
        if "random_state" in training.spec.defaults:
            params["random_state"] = self.data.setup.seed
        if training.spec.takes_references and not training.learns_references:
            params |= self._reference_params(self.regenerates)
        elif training.picks_landmarks and (rows := self._landmarks_as_points):
            cases = self.data.table.features.iloc[rows]
            params["landmarks"] = self.data.preprocessor.encoded(cases).reset_index(drop=True)
        elif training.picks_landmarks and len(self.references.points):
            params["landmarks"] = self.references.points
        weights = self.judging.weight_arguments() if training.spec.takes_judgements else {}
        return Model(
            training.spec.estimator(**params),
            scaling=self.data.setup.scaling,
            scoring=self.followed_score,
            **{name: getattr(training, name) for name in CLASS_SETTINGS},
            **weights,
        )

    def comparison(self, contenders: ComparisonSettings) -> Comparison:
        """A comparison that has not run. The learner that is set to train keeps its options."""
        table, settings = self.data.table, asdict(contenders)
        self.check_outcome()
        named = self.compared_learners(settings.pop("learners"))
        learners = {each.title: each.estimator() for each in named.values()}
        takes_references = any(
            each.spec.takes_references and not each.learns_references
            for each in learners.values()
            if each is not None
        )
        for learner in learners.values():
            if learner is not None and "device" in learner.get_params():
                learner.set_params(device=self.training.params.get("device", "auto"))
        if (obstacle := self.missing_references()) and (
            "references" in contenders.case_bases or takes_references
        ):
            raise ValueError(obstacle)
        picked = self._mask(self.references.chosen_rows)
        if not (self.training.picks_landmarks and self.training.compared_name(named) in named):
            picked &= self.data.known  # only a landmark can do without a label
        settings |= self.judging.judgements.arguments() | self.judging.weight_arguments()
        comparison = plan_comparison(
            learners,
            table.features,
            table.labels,
            settings.pop("folds"),
            reference={"reference": "auto", **self._reference_params(regenerate=True)},
            reference_mask=picked,
            scaling=self.data.setup.scaling,
            random_state=self.data.setup.seed,
            outcome=table.outcome,
            groups=self.data.groups,
            times=self.data.times,
            ids=table.ids,
            scoring=self.training.scoring,
            class_weight=self.training.class_weight,
            **settings,
        )
        comparison.optimistic |= bool(self.data.corrections)
        return comparison

    def compared_learners(self, names: Sequence[str]) -> dict[str, NamedLearner]:
        """A comparison's learners by name, with the options and titles that they have here."""
        named = {name: named_learner(name, self.data.table.outcome) for name in names}
        if (own := self.training.compared_name(names)) in named:
            named[own] = named[own].with_options(self.compared_options(names))
        return named

    def compared_options(self, names: Sequence[str]) -> dict[str, Any]:
        """The options, other than its defaults, that one of these learners takes from training."""
        training = self.training
        if (own := training.compared_name(names)) not in names:
            return {}
        defaults = training.spec.defaults | named_learner(own, self.data.table.outcome).settings
        return {key: value for key, value in training.options.items() if value != defaults[key]}

    @property
    def _shares_labels(self) -> bool:
        return self.training.labels_per_class is not None and self.training.same_labels

    @property
    def _few_labels(self) -> FewLabels:
        labels, seed = self.data.table.labels, self.data.setup.seed
        return FewLabels(labels, self.training.labels_per_class, self.pinned, seed)

    @property
    def _landmarks_as_points(self) -> list[int]:
        """Generated rows that are not pinned, and so cannot be named in a fold's mask."""
        if not self._shares_labels or self.training.folds == 1:
            return []
        return sorted(self.references.rows - set(self.references.chosen_rows))

    def _mask(self, rows: Iterable[int]) -> np.ndarray:
        return np.isin(np.arange(len(self.data.table)), list(rows))

    def _reference_params(self, regenerate: bool) -> dict[str, Any]:
        """XCoSiL's arguments for the part of the set that is not picked rows."""
        references = self.references
        if (recipe := references.recipe) and references.intact and regenerate:
            return recipe.arguments(for_regressor=self.data.table.outcome != "class")
        if len(references.points):
            return {"reference": (references.points, references.point_labels.tolist())}
        return {}

    def splits(self) -> list[Split]:
        if self.training.folds == 1:
            return [self.data.split]
        data = self.data
        folds = plan_folds(
            self.model(),
            data.table.labels,
            self.training.folds,
            self.pinned,
            data.setup.seed,
            groups=data.groups,
            times=data.times,
            outcome=type(data.outcome),
        )
        return list(map(self._few_labels.arrange_fold, folds)) if self._shares_labels else folds

    def changes_since(self, earlier: "Inputs", *, compared: bool = False) -> list[str]:
        """What differs from the inputs of an earlier run or, if ``compared``, comparison."""
        changes = self.data.changes_since(earlier.data)
        if changes == ["the data"]:
            return changes  # another table's picks and settings cannot be compared
        used = compared or earlier.training.uses_references
        other_picks = self.references.chosen_rows != earlier.references.chosen_rows
        if (used and not self.references.same_as(earlier.references)) or (
            earlier._shares_labels and other_picks  # the picks decide which labels are shown
        ):
            changes.append("the reference set")
        if compared or earlier.training.spec.takes_judgements:
            changes += self.judging.changes_since(earlier.judging)
        if self.training != earlier.training and not compared:
            changes.append("the training settings")
        return changes
