"""A fitted model's test scores, beside those of the Euclidean baselines and the trivial answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import metrics

from simlab.analysis.agreement import Agreement, distance_agreement
from simlab.analysis.matrices import Consistency, cosine_consistency
from simlab.datasets.labels import class_codes
from simlab.datasets.outcomes import Classes, Estimate, Kind, Ordered, Outcome
from simlab.datasets.scores import (
    Answers,
    Score,
    find_score,
    headline_score,
    positive_class,
    scores_for,
)
from simlab.datasets.splits import Split
from simlab.experiments import uncertainty
from simlab.experiments.scored_fold import MAX_KNN_PAIRS, NEIGHBOURS, Fold, score_fold
from simlab.model import Model
from simlab.phrases import name_all

__all__ = ["MAX_KNN_PAIRS", "METHOD_TITLES", "Evaluation", "Fold", "score_fold"]

METHOD_TITLES = {
    "learned": "Learned metric",
    "euclidean": "Euclidean, same references",
    "bbs": "BBS, same landmarks",
    "knn": "Euclidean 3-NN, all training rows",
    "trivial": "Always the commonest class",
}
TRIVIAL_ANSWERS = {
    "class": "the commonest class",
    "ordered": "the median grade",
    "number": "the mean",
}
RANKING_SCORES = ("roc_auc", "average_precision")  # they need only the order of the rows


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of one split or of a cross-validation. Scores pool the test rows of all folds.

    Attributes
    ----------
    folds : list of Fold
    optimistic : bool
        Whether reference cases were chosen with the other folds' test rows in view.
    scoring : str or None
        The name of the `headline` score, if one was settled on.
    notices : tuple of str
        What makes the result doubtful, such as rows that are on both sides of a split.
    grades : ndarray or None
        The classes in their order, if a classifier's answers are judged as grades.
    """

    folds: list[Fold]
    optimistic: bool = False
    scoring: str | None = None
    notices: tuple[str, ...] = ()
    grades: np.ndarray | None = None

    def __repr__(self) -> str:
        table = self.summary()
        if self.kind == "class" and self.headline.name != "accuracy":
            table = self._headline_table().assign(accuracy=table["accuracy"])
        lines = [table.round(3).to_string(), *self.notices]
        if self.optimistic:
            lines.append(
                "Optimistic: the reference cases were chosen while test rows could be seen."
            )
        return "\n".join(lines)

    @property
    def models(self) -> list[Model]:
        return [fold.model for fold in self.folds]

    @cached_property
    def outcome(self) -> Outcome:
        """That of the models, with any class that some fold's training rows lack."""
        if self.grades is not None:
            return Ordered(self.grades)
        first = self.models[0].predictor_.learner.outcome_
        if first.kind != "class":
            return first
        seen = [model.classes_ for model in self.models] + [fold.actual for fold in self.folds]
        return Classes(np.sort(pd.unique(np.concatenate(seen))))

    @property
    def kind(self) -> Kind:
        """What was predicted: "class", "ordered" or "number"."""
        return self.outcome.kind

    @property
    def classes(self) -> np.ndarray:
        """The classes, or the grades in their order."""
        self._needs_classes("classes")
        assert isinstance(self.outcome, Classes)
        return self.outcome.classes

    @cached_property
    def headline(self) -> Score:
        """The score to lead with. Left open, it is balanced accuracy for very unequal classes."""
        return headline_score(self.kind, self._actual, self.scoring)

    @property
    def methods(self) -> dict[str, str]:
        """The keys of `METHOD_TITLES` that every fold has, with their titles."""
        spec, titles = self.models[0].spec, dict(METHOD_TITLES)
        titles["knn"] = f"Euclidean {NEIGHBOURS[self.kind]}-NN, all training rows"
        titles["trivial"] = f"Always {TRIVIAL_ANSWERS[self.kind]}"
        if not spec.lends_metric and not all("euclidean" in fold.predicted for fold in self.folds):
            titles["learned"] = spec.title
        return {
            method: title
            for method, title in titles.items()
            if all(method in fold.predicted for fold in self.folds)
        }

    # Scores

    @property
    def accuracy(self) -> float:
        """The share of all test rows that the model gives the right class or grade."""
        self._needs_classes("accuracy")
        return self.score("accuracy")

    def score(self, name: str | None = None, method: str = "learned") -> float:
        """A score, by default the `headline`, of one of `methods`. NaN if it cannot have it."""
        score = self._find(name)
        return score(self.answers(method, score))

    def estimate(self, name: str | None = None, method: str = "learned") -> Estimate:
        """`score`, with its 95% interval and the number of test rows."""
        score = self._find(name)
        if (key := (score.name, method)) not in self._estimates:
            answers = self.answers(method, score)
            self._estimates[key] = uncertainty.estimate(score, answers, self.groups)
        return self._estimates[key]

    def scores(self) -> pd.DataFrame:
        """Every score that suits the outcome, with the `headline` first, for each method."""
        names = [score.name for score in self.suited_scores]
        rows = [[self.score(name, method) for name in names] for method in self.methods]
        return pd.DataFrame(rows, list(self.methods.values()), names)

    @property
    def suited_scores(self) -> list[Score]:
        """The scores of this kind of outcome, with the `headline` first."""
        return sorted(scores_for(self.kind), key=lambda score: score != self.headline)

    def summary(self) -> pd.DataFrame:
        """Each method's score over all test rows, with its 95% interval.

        For classes that score is the accuracy, and any other `headline` is the last column. For
        numbers and grades it is the headline, and the other scores follow.
        """
        if self.kind != "class":
            return self._headline_table().join(self.scores().iloc[:, 1:])
        rows = {}
        for method, title in self.methods.items():
            value, low, high, total = self.estimate("accuracy", method)
            rows[title] = (value, low, high, self._hits(method).sum(), total)
        columns = ["accuracy", "low", "high", "right", "rows"]
        table = pd.DataFrame.from_dict(rows, "index", columns=columns)
        if (name := self.headline.name) != "accuracy":
            table[name] = [self.score(name, method) for method in self.methods]
        return table

    def fold_scores(self, name: str | None = None, method: str = "learned") -> np.ndarray:
        """`score`, for each fold's test rows."""
        score = self._find(name)
        answers, ends = self.answers(method, score), np.cumsum([len(f.actual) for f in self.folds])
        return np.array(
            [score(answers.take(rows)) for rows in np.split(range(ends[-1]), ends[:-1])]
        )

    def fold_accuracies(self, method: str = "learned") -> np.ndarray:
        """Each fold's test accuracy, for one of `methods`."""
        self._needs_classes("accuracy")
        return self.fold_scores("accuracy", method)

    def disagreements(self, method: str) -> tuple[int, int]:
        """How many test rows only the model gets right, and how many only a baseline does.

        For numbers and grades, these are the rows on which each is nearer the truth.
        """
        score = find_score("accuracy" if self.kind == "class" else "mae")
        ours, theirs = (score.row_gains(self.answers(each)) for each in ("learned", method))
        return int(np.sum(ours > theirs)), int(np.sum(theirs > ours))

    def lead(self, method: str) -> tuple[float, float]:
        """How much better the model's `headline` is than a baseline's, and a paired p-value."""
        score = self.headline
        ours, theirs = (score.row_gains(self.answers(each, score)) for each in ("learned", method))
        gains = ours - theirs
        if score.name == "rmse":  # its terms are on each method's own scale
            ours, theirs = (
                find_score("r2").row_gains(self.answers(m)) for m in ("learned", method)
            )
        return float(gains.mean()), uncertainty.p_value(ours - theirs, self.groups)

    def coverage(self) -> Estimate | None:
        """The share of test rows inside the model's 90% intervals, if it has any."""
        return self._share_of([fold.covered for fold in self.folds])

    def unfamiliar_share(self) -> Estimate | None:
        """The share of test rows that the model flags as unlike anything seen, if it can."""
        return self._share_of([fold.unfamiliar for fold in self.folds])

    # Rows and classes

    def predictions(self) -> pd.DataFrame:
        """Each test row's fold (from 1), true outcome and prediction, indexed by its position."""
        frames = [
            pd.DataFrame(
                {"fold": number, "actual": fold.actual, "predicted": fold.predicted["learned"]},
                pd.Index(fold.split.test, name="row"),
            )
            for number, fold in enumerate(self.folds, 1)
        ]
        return pd.concat(frames).sort_index(kind="stable")

    def confusion(self) -> pd.DataFrame:
        """Counts of test rows, by true class (rows) and predicted class (columns)."""
        self._needs_classes("confusion matrix")
        classes, (actual, predicted, _) = self.classes, self.answers()
        counts = metrics.confusion_matrix(actual, predicted, labels=np.arange(len(classes)))
        return pd.DataFrame(
            counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted")
        )

    def per_class(self, method: str = "learned") -> pd.DataFrame:
        """Each class's recall and precision, with their 95% intervals, and the rows behind them."""
        self._needs_classes("recall and precision")
        (actual, predicted, _), hits = self.answers(method), self._hits(method)
        lines = []
        for code in range(len(self.classes)):
            recall = uncertainty.share_among(actual == code, hits, self.groups)
            precision = uncertainty.share_among(predicted == code, hits, self.groups)
            found = hits[actual == code].sum()
            lines.append((*recall[:3], *precision[:3], recall.rows, precision.rows, found))
        shares = [name + end for name in ("recall", "precision") for end in ("", "_low", "_high")]
        columns = [*shares, "rows", "predicted", "right"]
        return pd.DataFrame(lines, pd.Index(self.classes, name="class"), columns)

    @property
    def positive(self) -> Any:
        """Of two classes, the one that is looked for: the threshold's, or else the rarer."""
        if len(self.classes) != 2:
            return None
        if (decision := self.models[0].decision_) and decision.threshold is not None:
            return decision.positive
        return self.classes[positive_class(np.bincount(self._actual, minlength=2))]

    def ranks_rows(self, method: str = "learned") -> bool:
        """Whether a method has the probabilities or scores that the two curves need."""
        return self._figures(method, ranking=True) is not None

    def roc_curve(self, positive: Any = None, method: str = "learned") -> pd.DataFrame:
        """One class against the rest: by default, the `positive` one."""
        false_alarms, recall, thresholds = metrics.roc_curve(*self._one_class(positive, method))
        return pd.DataFrame(
            {"false_positive_rate": false_alarms, "recall": recall, "threshold": thresholds}
        )

    def precision_recall_curve(self, positive: Any = None, method: str = "learned") -> pd.DataFrame:
        """As `roc_curve`, from the highest threshold to the lowest."""
        precision, recall, thresholds = metrics.precision_recall_curve(
            *self._one_class(positive, method)
        )
        curve = {"recall": recall, "precision": precision, "threshold": [*thresholds, np.inf]}
        return pd.DataFrame(curve).iloc[::-1].reset_index(drop=True)

    def answers(self, method: str = "learned", score: Score | None = None) -> Answers:
        """All test rows' targets, with the figures for each class that a score needs."""
        if method not in self.methods:
            raise ValueError(f"There is no method {method!r}, only {name_all(self.methods)}.")
        predicted = np.concatenate([fold.predicted[method] for fold in self.folds])
        figures = None
        if score is not None and score.needs_probabilities:
            figures = self._figures(method, ranking=score.name in RANKING_SCORES)
        return Answers(self._actual, self.outcome.encode(predicted), figures)

    @property
    def groups(self) -> np.ndarray | None:
        """A number for the group of each of the `answers`, if the rows were split by group."""
        return _joined([fold.groups for fold in self.folds])

    # The folds' metrics

    def consistency(self) -> Consistency:
        """Cosines between the folds' matrices, over the encoded features that every fold has.

        It raises a `ValueError` if there is one fold, or if a fold has no matrix. `agreement`
        compares metrics of any kinds.
        """
        for spec in (model.spec for model in self.models):
            name = spec.estimator.__name__
            if not spec.has_metric:
                raise ValueError(
                    f"{name} learns no metric, so its folds have no matrices to compare."
                )
            if not spec.has_matrix:
                raise ValueError(
                    f"{name} learned a metric that is not given as a matrix, so its folds have no "
                    "matrices to compare. Use agreement(X), which compares their distances."
                )
        matrices = [
            pd.DataFrame(model.matrix(), model.preprocessor_.names) for model in self.models
        ]
        shared = sorted(set(matrices[0].index).intersection(*(L.index for L in matrices)))
        if all(L.shape[0] == L.shape[1] for L in matrices):  # each axis started as a feature
            matrices = [L.set_axis(L.index, axis=1)[shared] for L in matrices]
        return cosine_consistency([L.loc[shared].to_numpy() for L in matrices])

    def agreement(self, X: Any) -> Agreement:
        """Rank correlations between the distances that the folds' metrics give to rows of X."""
        return distance_agreement(self.models, X)

    # Saved files

    def to_tree(self) -> dict[str, Any]:
        """The results as data for `simlab.archive.pack`, without the splits and the models."""
        return {
            "optimistic": self.optimistic,
            "folds": [fold.to_tree() for fold in self.folds],
            "scoring": self.scoring,
            "notices": list(self.notices),
            "grades": self.grades,
        }

    @classmethod
    def from_tree(
        cls,
        tree: dict[str, Any],
        splits: Sequence[Split],
        models: Sequence[Model],
        labels: Callable[[Split], pd.Series] | None = None,
    ) -> Self:
        """The reverse of `to_tree`.

        An older tree has no probabilities and no trivial answer. The latter is worked out again if
        ``labels`` gives those that a split was shown.
        """
        folds = [Fold.from_tree(*each) for each in zip(tree["folds"], splits, models, strict=True)]
        if labels is not None and "scoring" not in tree:
            folds = [fold.with_trivial(labels(fold.split)) for fold in folds]
        notices = tuple(map(str, tree.get("notices", ())))
        evaluation = cls(
            folds, tree["optimistic"], tree.get("scoring"), notices, tree.get("grades")
        )
        evaluation.score()  # a damaged file fails here, and not on a page
        return evaluation

    @cached_property
    def _actual(self) -> np.ndarray:
        return self.outcome.encode(np.concatenate([fold.actual for fold in self.folds]))

    @cached_property
    def _estimates(self) -> dict[tuple[str, str], Estimate]:
        """The intervals found so far, since a page asks for them again at each redraw."""
        return {}

    def _find(self, name: str | None) -> Score:
        return self.headline if name is None else find_score(name, self.kind)

    def _hits(self, method: str) -> np.ndarray:
        actual, predicted, _ = self.answers(method)
        return actual == predicted

    def _headline_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            [self.estimate(None, method) for method in self.methods], list(self.methods.values())
        ).rename(columns={"value": self.headline.name})

    def _needs_classes(self, what: str) -> None:
        if self.kind == "number":
            raise ValueError(
                f"This result predicts a number, so it has no {what}. Use score(), which gives "
                f"{self.headline.title}, or scores() or predictions()."
            )

    def _share_of(self, masks: list[np.ndarray | None]) -> Estimate | None:
        hits = _joined(masks)
        return None if hits is None else uncertainty.share(hits, self.groups)

    def _figures(self, method: str, ranking: bool) -> np.ndarray | None:
        """A method's probabilities or, if only their order matters, any scores."""
        if all(method in fold.probabilities for fold in self.folds):
            parts, lowest = [fold.probabilities[method] for fold in self.folds], 0.0
        elif ranking and all(method in fold.scores for fold in self.folds):
            parts = [fold.scores[method] for fold in self.folds]
            lowest = min(part.min() for part in parts)
        else:
            return None
        if ranking and method == "trivial":  # the folds' slightly different shares rank nothing
            parts = [np.zeros_like(part) for part in parts]
        whole = [np.full((len(part), len(self.classes)), lowest) for part in parts]
        for model, part, figures in zip(self.models, parts, whole, strict=True):
            figures[:, class_codes(model.classes_, self.classes)] = part
        return np.concatenate(whole)

    def _one_class(self, positive: Any, method: str) -> tuple[np.ndarray, np.ndarray]:
        """Which test rows are of a class, and a method's figure for that class."""
        figures = self._figures(method, ranking=True)
        if figures is None:
            raise ValueError(
                "This curve needs a probability or score for each class, and this result has none."
            )
        positive = self.positive if positive is None else positive
        if (code := class_codes([positive], self.classes)[0]) < 0:
            raise ValueError(f"Name the class to look for, one of {name_all(self.classes)}.")
        members = self._actual == code
        if members.all() or not members.any():
            raise ValueError(f"This curve needs test rows of '{positive}' and of another class.")
        return members, figures[:, code]


def _joined(parts: list[np.ndarray | None]) -> np.ndarray | None:
    """The folds' arrays as one, if every fold has its own."""
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if len(present) == len(parts) else None
