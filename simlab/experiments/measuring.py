"""One cell of a comparison: a learner on a fold, scored with each classifier and case base."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from simlab.datasets.cases import Cases
from simlab.datasets.labels import class_codes
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.scores import SCORES, USUAL
from simlab.datasets.splits import Split, split_rows
from simlab.experiments.folds import FoldRows, FoldRunner
from simlab.experiments.grid import Cell
from simlab.experiments.kinds import reference_arguments
from simlab.experiments.plan import ComparisonPlan, cell_name
from simlab.experiments.pooling import answers_of
from simlab.experiments.scored_fold import ask_predictor
from simlab.experiments.tuning import combinations
from simlab.heartbeat import Heartbeat, clock
from simlab.learners.base import Learner
from simlab.learners.registry import learner_for
from simlab.model import Model
from simlab.model.predictor import Predictor
from simlab.references import METHODS, Recipe

TUNING_SHARE = 0.25
MOST_MATRIX_FEATURES = 200  # beyond it, keeping a matrix for each cell would take too much room
MOST_FIGURES = 50_000  # rows × classes, beyond which probabilities are kept only for the headline
NEAREST_REFERENCES = 3  # that k-NN heeds in a reference set

#: A method's classifier, case base, size of reference set and count of right rows; and its answers.
Measured = tuple[list[Any], dict[str, np.ndarray]]


def comparison_cells(plan: ComparisonPlan) -> dict[str, Cell]:
    """Fold by fold, so that an unfinished grid already has something on every learner."""
    return {
        cell_name(title, fold + 1, labels): partial(_measure, plan, title, fold, labels)
        for labels in (None, *plan.label_counts)
        for fold in range(len(plan.splits))
        for title in plan.entrants
    }


def cpu_classifier(name: str, kind: str = "class") -> Learner:
    """A classifier to score a metric with. It keeps to the CPU, so only a fit can use a GPU."""
    spec = learner_for(name, kind)
    return spec.estimator(device="cpu") if "device" in spec.defaults else spec.estimator()


def _measure(
    plan: ComparisonPlan, title: str, fold: int, labels: int | None, heartbeat: Heartbeat
) -> dict[str, Any]:
    about = {"learner": title, "fold": fold + 1, "labels": labels}
    return about | _Measurement(plan, title, plan.splits[fold], labels, heartbeat).result()


class _Measurement:
    """Every fit of one cell. They share the fold's preprocessing."""

    def __init__(
        self, plan: ComparisonPlan, title: str, split: Split, labels: int | None, beat: Heartbeat
    ) -> None:
        self.plan, self.title, self.labels, self.beat = plan, title, labels, beat
        self.entrant, y = plan.entrants[title], plan.labels(split, labels)
        self.features = Preprocessor.fit(plan.X.iloc[split.train], self.entrant.model.scaling)
        self.scaled = Cases.of_rows(self.features.transform(plan.X), y.to_numpy(dtype=object))
        self.train, self.test = self.scaled.take(split.train), self.scaled.take(split.test)
        no_picks = np.zeros_like(plan.picked)
        self.unpicked = FoldRows(
            plan.X, y, split, no_picks, False, self.features, plan.groups, plan.judgements
        )
        self.with_labelled_picks = replace(self.unpicked, picked=plan.picked & y.notna().to_numpy())
        self.maker, self.kind = plan.maker, plan.outcome.kind

    def result(self) -> dict[str, Any]:
        model, rows = self._with_references()
        settings = self._tuned_settings(model, rows)
        model = _changed(model, settings)
        began = clock()
        fitted = self._fit(model, rows)
        seconds, learner = clock() - began, fitted.predictor_.learner
        result = {
            "rows": self.test.size,
            "seconds": 0.0 if self.entrant.euclidean else seconds,
            "settings": settings,
            "device": learner.device_,
            "notices": [] if self.entrant.euclidean else list(learner.notices_),
        }
        if learner.spec.chooses:
            result["chosen"] = str(learner.scores_["chosen"].idxmax())
        if not self.entrant.lends_metric:
            return result | _as_kept([self._tested(["", "", None], fitted.predictor_)])
        small = len(self.features.names) <= MOST_MATRIX_FEATURES
        if self.labels is None and small and fitted.spec.has_matrix:
            result["M"] = learner.embedding_.mahalanobis
        return result | _as_kept(self._case_base_scores(fitted) + self._size_scores(fitted))

    def _fit(self, model: Model, rows: FoldRows) -> Model:
        # A classifier under a lent metric has its own decision rule. Only XCoSiL's is also used.
        decides = not self.entrant.lends_metric or model.spec.takes_references
        runner = FoldRunner(model, [rows], calibrate=decides)
        return runner.fit_quietly(self.beat)[0]

    def _with_aims(self) -> Model:
        """The entrant's model, with the score to follow and the class weights."""
        plan, model, aims = self.plan, self.entrant.model, {}
        # A classifier knows nothing of the grades' order, and so nothing of their scores.
        own_kind = self.kind if model.spec.regresses else "class"
        if plan.follows_headline and own_kind in plan.headline.kinds and model.scoring is None:
            aims["scoring"] = plan.headline.name
        if all(own is None for own in (model.class_weight, model.costs, model.threshold)):
            aims["class_weight"] = plan.class_weight
        return clone(model).set_params(**aims)

    def _with_references(self) -> tuple[Model, FoldRows]:
        """The model, with the reference set if it asks for that, and the rows to fit it on."""
        model, learner = self._with_aims(), self.entrant.learner
        if learner.spec.takes_references:
            has_own_set = learner.get_params()["reference"] != "auto"
            shared = reference_arguments(self.plan.reference, learner.spec.regresses)
            return model if has_own_set else _changed(model, shared), self.with_labelled_picks
        with_picks = replace(self.unpicked, picked=self.plan.picked)
        if learner.picks_landmarks:
            return _changed(model, {"landmarks": self._landmark_points()}), with_picks
        if self.entrant.given_whole and learner.spec.takes_landmarks:
            return model, with_picks
        return model, self.unpicked

    def _landmark_points(self) -> Any:
        """The part of this fold's reference set that is not picked rows, in the user's units."""
        maker, (X, y, positions) = self.maker, self.train
        if not isinstance(maker.reference, str):
            return maker.reference[0]
        if maker.reference not in METHODS:
            return self.features.unscale(X[:0])
        if maker.spec.regresses:
            points, _, rows = self._fit(Model(maker), self.with_labelled_picks).case_base
            return self.features.unscale(points[(rows < 0) | ~self.plan.picked[positions[rows]]])
        # XCoSiL derives its seed in this way, so the landmarks are the references that it gets.
        seed = int(check_random_state(self.plan.seed).randint(2**31 - 1))
        recipe = Recipe(maker.reference, maker.alpha, maker.per_class)
        if not recipe.picks_rows:
            return self.features.unscale(recipe.points(X, y, seed)[0])
        rows = recipe.rows(X, y, seed)
        return self.features.unscale(X[rows[~self.plan.picked[positions[rows]]]])

    def _tuned_settings(self, model: Model, rows: FoldRows) -> dict[str, Any]:
        """The best of the learner's own settings and its grid, on a share of the training rows."""
        grid, train = model.spec.grid, self.train
        if self.entrant.euclidean or not (self.plan.tuned and grid):
            return {}
        plan = self.plan
        apart = {"groups": plan.groups, "times": plan.times}
        inner = split_rows(
            rows.y.iloc[train.ids],
            TUNING_SHARE,
            0,
            pinned=plan.picked[train.ids],
            random_state=plan.seed,
            outcome=type(plan.outcome),
            **{name: values[train.ids] for name, values in apart.items() if values is not None},
        )
        if not len(inner.validation):
            return {}
        rest = replace(rows, split=replace(rows.split, train=train.ids[inner.train]))
        validation = train.take(inner.validation)

        def score(settings: dict[str, Any]) -> float:
            return self._merit(self._fit(_changed(model, settings), rest).predictor_, validation)

        own = {name: self.entrant.learner.get_params()[name] for name in grid}
        return max([own, *(other for other in combinations(grid) if other != own)], key=score)

    def _merit(self, predictor: Predictor, validation: Cases) -> float:
        """The headline score, or else the usual one, signed so that more is better."""
        headline, actual = self.plan.headline, self.plan.targets[validation.ids]
        said = self._said(predictor, validation, headline.needs_probabilities)
        for score in (headline, SCORES[USUAL[self.kind]]):
            if np.isfinite(value := score(answers_of(said, actual, score))):
                break
        return value if score.higher_is_better else -value

    def _case_base_scores(self, fitted: Model) -> list[Measured]:
        scores = []
        for base in self.plan.case_bases:
            references = None
            if base == "references" and fitted.spec.takes_references:
                references = fitted.case_base
            elif base == "references":
                references = self._fit(Model(self.maker), self.with_labelled_picks).case_base
            scores += self._scores(fitted, references, None)
        return scores

    def _size_scores(self, fitted: Model) -> list[Measured]:
        """The scores with reference sets of each size. A learner that takes them is fitted anew."""
        scores, refits = [], fitted.spec.takes_references
        for size in self.plan.reference_sizes if self.labels is None else ():
            sizing = {"reference": self.plan.sized_by(self.title), "per_class": size}
            model = fitted if refits else Model(self.maker)
            sizing = reference_arguments(sizing, model.spec.regresses)
            sized = self._fit(_changed(model, sizing), self.unpicked)
            scores += self._scores(sized if refits else fitted, sized.case_base, size)
        return scores

    def _scores(self, fitted: Model, references: Cases | None, size: int | None) -> list[Measured]:
        """Each classifier's answers, from the references if there are any, or the training rows."""
        base = "training" if references is None else "references"
        scores = []
        for name in self.plan.classifiers:
            self.beat()
            predictor = self._predictor(fitted, name, references)
            scores.append(self._tested([name, base, size], predictor))
        return scores

    def _predictor(self, fitted: Model, name: str, references: Cases | None) -> Predictor:
        """A classifier under a fitted model's metric."""
        classifier, own = cpu_classifier(name, self.kind), fitted.predictor_
        same_energy = name == "ccoat" and fitted.spec.objective is classifier.spec.objective
        if references and fitted.spec.takes_references and same_energy:
            return own  # XCoSiL is CCoAT on its references, with a temperature
        if name == "knn" and references:
            # A lone reference cannot win a vote of three.
            lone = self.kind == "class" and np.unique_counts(references.targets).counts.min() == 1
            classifier.set_params(n_neighbors=1 if lone else NEAREST_REFERENCES)
        cases = references or self.train
        if self.kind == "ordered" and not fitted.spec.regresses:
            # The learner took the grades as plain classes, so one that knows their order stands in.
            ordered = classifier.fitted_copy(cases.points, self.plan.outcome.series(cases.targets))
            own = Predictor(ordered.with_embedding(own.learner.embedding_))
        if (
            "predict_proba" not in classifier.spec.methods
        ):  # class weights would have nothing to weigh
            return Predictor(own.learner, classifier, cases)
        return own.with_classifier(classifier, cases, all_rows=references is None)

    def _tested(self, method: list[Any], predictor: Predictor) -> Measured:
        ranks = self.plan.headline.needs_probabilities
        if self.kind == "class" and self.labels is None and method[-1] is None:
            few = len(self.plan.y) * len(self.plan.outcome.classes) <= MOST_FIGURES
            ranks |= few and method[0] != "coat"  # asking CoAT again would double a long wait
        said, right = self._said(predictor, self.test, ranks), None
        if self.kind != "number":
            right = int(np.sum(said["predicted"] == self.plan.targets[self.test.ids]))
        return [*method, right], said

    def _said(self, predictor: Predictor, rows: Cases, ranks: bool) -> dict[str, np.ndarray]:
        """A `Tested.said`, in terms of the whole table's classes, of which a fold may lack some."""
        predicted, probabilities, leads = ask_predictor(predictor, rows.points, ranks)
        outcome = self.plan.outcome
        said = {"predicted": outcome.encode(predicted)}
        for name, figures in (("probabilities", probabilities), ("leads", leads)):
            if figures is not None:
                least = min(figures.min(), 0.0)
                said[name] = np.full((rows.size, len(outcome.classes)), least)
                said[name][:, class_codes(predictor.learner.classes_, outcome.classes)] = figures
        return said


def _as_kept(measured: list[Measured]) -> dict[str, Any]:
    return {"scores": [line for line, _ in measured], "said": [said for _, said in measured]}


def _changed(model: Model, settings: dict[str, Any]) -> Model:
    """An unfitted copy, whose learner has these settings."""
    return clone(model).set_params(**{f"learner__{k}": value for k, value in settings.items()})
