"""What a comparison has found so far, with every method measured on the same folds."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from statistics import fmean
from typing import Any

import joblib
import numpy as np
import pandas as pd

from simlab import __version__
from simlab.analysis.matrices import cosine
from simlab.datasets.outcomes import Kind
from simlab.datasets.scores import Score, find_score, scores_for
from simlab.experiments.curve_notices import size_notices
from simlab.experiments.evaluation import TRIVIAL_ANSWERS
from simlab.experiments.grid import Grid
from simlab.experiments.measuring import comparison_cells
from simlab.experiments.plan import CASE_BASES, ComparisonPlan, cell_name
from simlab.experiments.pooling import Pooled, Tested
from simlab.experiments.statistics import holm, mean_of
from simlab.phrases import listing, name_all, said_once

_METHOD = ["method", "learner", "classifier", "case base", "references", "labels"]
_COLUMNS = [*_METHOD, "fold", "right", "rows", "accuracy", "seconds", "settings", "device"]


class Comparison:
    """The results of `compare`. A *method* is a learner with a classifier and a case base.

    Methods are only ever set against each other on the same folds: those in `shared_folds`.
    `scores` and `fold_scores` hold all that was measured.

    Attributes
    ----------
    failures : dict of str to str
        The cells that failed, and why.
    optimistic : bool
        Whether reference cases were chosen with the other folds' test rows in view.
    chosen_baseline : str or None
        The method that was assigned to `baseline`, if one was.
    table_notices : list of str
        What is doubtful in the table's columns, and in how its rows are split.
    """

    def __init__(self, plan: ComparisonPlan, table_notices: Iterable[str] = ()) -> None:
        self.plan, self.table_notices = plan, list(table_notices)
        self.grid = Grid(comparison_cells(plan))
        self.optimistic = plan.optimistic
        self.chosen_baseline: str | None = None
        self._resampled: dict[tuple, Any] = {}  # intervals and tests, too slow for every redraw

    def __repr__(self) -> str:
        lines = [self.summary().round(3).to_string()]
        if baseline := self.baseline:
            lines.append(f"The baseline is {baseline}.")
        if self.shared_folds:
            lines.append(f"{self.trivial_title} gets {self.headline.text(self.trivial_score())}.")
        if left_out := self.left_out:
            lines.append(f"Left out, because they failed on a fold: {listing(left_out)}.")
        if self.optimistic:
            lines.append(
                "Optimistic: the reference cases were chosen while test rows could be seen."
            )
        return "\n".join(lines)

    @property
    def kind(self) -> Kind:
        """What is predicted: "class", "ordered" or "number"."""
        return self.plan.outcome.kind

    @property
    def headline(self) -> Score:
        """The score that the ranking, the tests and the curves follow."""
        return self.plan.headline

    @property
    def suited_scores(self) -> list[Score]:
        """The scores of this kind of outcome, with the `headline` first."""
        return sorted(scores_for(self.kind), key=lambda score: score != self.headline)

    @property
    def trivial_title(self) -> str:
        return f"Always answering {TRIVIAL_ANSWERS[self.kind]}"

    @property
    def failures(self) -> dict[str, str]:
        return self.grid.failures

    @property
    def missing(self) -> dict[str, str]:
        """The datasets that could not be had, as for a reproduction: here, never any."""
        return {}

    @property
    def progress(self) -> tuple[int, int]:
        """The cells that have a result, and all the cells."""
        return len(self.grid.results), len(self.grid.cells)

    @property
    def methods(self) -> list[str]:
        """The methods of the main comparison, whether or not they have run."""
        return [method for title in self.plan.entrants for method in self.plan.methods(title)]

    @property
    def baseline(self) -> str | None:
        """The method that the others are tested against; None until some are ranked.

        Assign a method to choose it. Otherwise, or while that one is not ranked, it is the
        Euclidean distance with k-NN on the training set or, without that, the first method.
        """
        return self._baseline_among(self._pooled(self._ranked()))

    @baseline.setter
    def baseline(self, method: str | None) -> None:
        if method is not None and method not in self.methods:
            raise ValueError(f"There is no method {method!r}, only {name_all(self.methods)}.")
        self.chosen_baseline = method

    @property
    def left_out(self) -> list[str]:
        """The learners that are not ranked, because they failed on a fold.

        Leaving out the fold instead would cost the others their results, and would flatter a
        learner that fails where it does badly. Only a fold on which all fail is left out.
        """
        failures, titles, failed = self.failures, set(self.plan.entrants), set()
        for fold in range(1, len(self.plan.splits) + 1):
            here = {title for title in titles if cell_name(title, fold, None) in failures}
            if here != titles:
                failed |= here
        return [title for title in self.plan.entrants if title in failed]

    @property
    def shared_folds(self) -> list[int]:
        """The folds, from 1, that every learner has finished, but for those `left_out`."""
        return sorted(set(self._ranked()["fold"].tolist()))

    @property
    def notices(self) -> list[str]:
        """The table's and the learners' warnings, and any number per class that a class lacks."""
        cells = self.grid.finished()
        said = (f"{c['learner']}: {n}" for c in cells if not c["labels"] for n in c["notices"])
        return [*self.table_notices, *said_once(said), *self._size_notices]

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides the results."""
        return joblib.hash((__version__, self.plan))

    def scores(self) -> pd.DataFrame:
        """A line for each method and fold, and for each number of labels or references.

        ``labels`` and ``references`` count per class, and are missing in the main comparison.
        ``seconds`` is the time of one fit, ``device`` where it ran, and ``settings`` what tuning
        chose. There is a column for each of the `suited_scores`, as in `fold_scores`.
        """
        lines = self._lines()
        for score in self.suited_scores:
            lines[score.name] = self._in_each_fold(lines, score)
        return self._without_counts(lines.drop(columns="tested"))

    def fold_scores(self, name: str | None = None) -> pd.DataFrame:
        """A score, by default the `headline`: a row for each method, and a column for each fold.

        What has not run is missing. So is the balanced accuracy of a fold that lacks a class.
        """
        main = _main(self._lines())
        main = main.assign(value=self._in_each_fold(main, self._find(name)))
        table = main.pivot(index="method", columns="fold", values="value")
        return table.loc[main["method"].unique()]

    def fold_accuracies(self) -> pd.DataFrame:
        """`fold_scores` for accuracy."""
        return self.fold_scores("accuracy")

    def summary(self, baseline: str | None = None) -> pd.DataFrame:
        """Each method on the `shared_folds`, best first, and how it differs from the `baseline`.

        The first column is the `headline` over all test rows, and ``low`` and ``high`` are its 95%
        interval. ``difference`` is the method's score less the baseline's, ``±`` its 95% interval
        and ``p`` its corrected resampled t-test, after Holm's adjustment for the number of methods.
        ``seconds`` is the median time of a fit. The other `suited_scores` come last.
        """
        ranked, (headline, *others) = self._ranked(), self.suited_scores
        table = ranked.groupby("method", sort=False).agg(
            right=("right", "sum"),
            rows=("rows", "sum"),
            folds=("fold", "size"),
            seconds=("seconds", "median"),  # the first fit also loads the compiled code
            device=("device", lambda names: " and ".join(names.dropna().unique())),
        )
        columns = [headline.name, "low", "high", "difference", "±", "p"]
        methods, lines = self._pooled(ranked), {}
        baseline = baseline or self._baseline_among(methods) or ""
        if methods and baseline not in methods:
            raise ValueError(f"There is no method {baseline!r}, only {name_all(methods)}.")
        for method, pooled in methods.items():
            estimate = self._once((method,), pooled, Pooled.estimate, self.headline)
            test = [np.nan] * 3
            if method != baseline:
                test = self._once((method, baseline), pooled, self._test, methods[baseline])
            lines[method] = (*estimate[:3], *test)
        table = pd.DataFrame.from_dict(lines, "index", columns=columns, dtype=float).join(table)
        table["p"] = holm(table["p"].to_numpy())
        for score in others:
            table[score.name] = [pooled.value(score) for pooled in methods.values()]
        table = table.sort_values(
            headline.name, ascending=not headline.higher_is_better, kind="stable"
        )
        return self._without_counts(table.rename_axis("method"))

    def score_table(self) -> pd.DataFrame:
        """All the `suited_scores` of each method, best first, and last of the trivial answer."""
        names = [score.name for score in self.suited_scores]
        table = self.summary()[names]
        table.loc[self.trivial_title] = [self.trivial_score(name) for name in names]
        return table

    def trivial_score(self, name: str | None = None) -> float:
        """A score, by default the `headline`, of the trivial answer on the `shared_folds`.

        That is each training fold's commonest class, median grade or mean.
        """
        score, folds = self._find(name), self.shared_folds
        return Pooled.trivial(self.plan, folds).value(score) if folds else np.nan

    def trivial_accuracy(self) -> float:
        """`trivial_score` for accuracy."""
        return self.trivial_score("accuracy")

    def cosines(self) -> pd.DataFrame:
        """The cosine between two learners' M = LLᵀ, averaged over the `shared_folds`."""
        ranked = self._ranked()
        titles, folds = set(ranked["learner"]), set(ranked["fold"])
        learned: dict[str, list[np.ndarray]] = {}
        for cell in self.grid.finished():
            if cell["learner"] in titles and cell["fold"] in folds and np.any(cell.get("M", 0)):
                learned.setdefault(cell["learner"], []).append(cell["M"])
        learned = {title: each for title, each in learned.items() if len(each) == len(folds)}
        means = [[fmean(map(cosine, a, b)) for b in learned.values()] for a in learned.values()]
        return pd.DataFrame(means, list(learned), list(learned), dtype=float)

    def choices(self) -> pd.DataFrame:
        """What each learner that chooses, such as AutoMetric, chose, and in how many folds."""
        cells = [cell for cell in self.grid.finished() if "chosen" in cell and not cell["labels"]]
        chosen = pd.DataFrame(cells, columns=["learner", "chosen"])
        return chosen.value_counts().rename("folds").reset_index()

    def curve(self, against: str) -> pd.DataFrame:
        """Each method's `headline` and its interval, against ``"labels"`` or ``"references"``.

        Every point is over the `shared_folds`. One that lacks any of them is left out.
        """
        if against not in ("labels", "references"):
            raise ValueError(f"A curve is against 'labels' or 'references', not {against!r}.")
        folds, lines = self.shared_folds, self._lines()
        groups = lines[lines["fold"].isin(folds)].groupby(["method", against], sort=False)
        table = groups[["right", "rows"]].sum()[groups.size() == len(folds)]
        estimates = []
        for point in table.index:
            pooled = Pooled(self.plan, groups.get_group(point)["tested"].tolist())
            estimates.append(
                self._once((*point, against), pooled, Pooled.estimate, self.headline)[:3]
            )
        columns = [self.headline.name, "low", "high"]
        table = table.reset_index().join(pd.DataFrame(estimates, columns=columns))
        return self._without_counts(table.assign(accuracy=table["right"] / table["rows"]))

    def snapshot(self) -> "Comparison":
        """The comparison as it stands, which cells that finish later leave as it is."""
        twin = copy.copy(self)
        twin.grid = copy.copy(self.grid)  # a grid replaces its results, and mutates none
        return twin

    def _lines(self) -> pd.DataFrame:
        """What `scores` holds, with each line's `Tested` in place of its scores."""
        lines = [
            {
                **cell,
                "method": self.plan.method_name(cell["learner"], classifier, base),
                "classifier": self.plan.classifier_title(classifier),
                "case base": CASE_BASES.get(base, ""),
                "references": size,
                "right": right or 0,
                "settings": ", ".join(f"{k}={_setting(v)}" for k, v in cell["settings"].items()),
                "tested": Tested(cell["fold"], right, cell["rows"], said),
            }
            for cell in self.grid.finished()
            for (classifier, base, size, right), said in zip(
                cell["scores"], cell.get("said") or [{}] * len(cell["scores"]), strict=True
            )
        ]
        frame = pd.DataFrame(lines, columns=[*_COLUMNS, "tested"])
        return frame.astype({"labels": "Int64", "references": "Int64"})

    def _find(self, name: str | None) -> Score:
        return self.headline if name is None else find_score(name, self.kind)

    def _without_counts(self, table: pd.DataFrame) -> pd.DataFrame:
        """An estimate of a number is neither right nor wrong."""
        if self.kind == "number":
            return table.drop(columns=["right", "accuracy"], errors="ignore")
        return table

    def _in_each_fold(self, lines: pd.DataFrame, score: Score) -> np.ndarray:
        return np.array([Pooled(self.plan, [each]).own_value(score) for each in lines["tested"]])

    def _pooled(self, lines: pd.DataFrame) -> dict[str, Pooled]:
        methods = lines.groupby("method", sort=False)["tested"]
        return {str(method): Pooled(self.plan, folds.tolist()) for method, folds in methods}

    def _once(self, name: tuple, pooled: Pooled, work: Callable[..., Any], argument: Any) -> Any:
        """``work(pooled, argument)``, kept under a name for as long as the folds are the same."""
        key = (name, *(each.fold for each in pooled.folds))
        if key not in self._resampled:
            self._resampled[key] = work(pooled, argument)
        return self._resampled[key]

    def _test(self, method: Pooled, baseline: Pooled) -> tuple[float, float, float]:
        gaps = method.gaps(baseline, self.headline)
        if np.isnan(gaps).any():  # as when one fold holds all the rows of a class
            return method.value(self.headline) - baseline.value(self.headline), np.nan, np.nan
        overlap = fmean(len(split.test) / len(split.train) for split in self.plan.splits)
        scale = 1.0 if self.headline.is_share else abs(baseline.value(self.headline)) or 1.0
        return mean_of(gaps, overlap, scale)

    def _ranked(self) -> pd.DataFrame:
        """The main scores of the learners that have not failed, on the folds that all have."""
        main, left_out = _main(self._lines()), self.left_out
        main = main[~main["learner"].isin(left_out)]
        finished = main.groupby("fold")["learner"].transform("nunique")
        return main[finished == len(self.plan.entrants) - len(left_out)]

    def _baseline_among(self, methods: dict[str, Pooled]) -> str | None:
        plain = [title for title, entrant in self.plan.entrants.items() if entrant.euclidean]
        plain_knn = [self.plan.method_name(title, "knn", "training") for title in plain]
        ranked = [each for each in (self.chosen_baseline, *plain_knn, *methods) if each in methods]
        scored = (each for each in ranked if not np.isnan(methods[each or ""].value(self.headline)))
        return next(scored, ranked[0] if ranked else None)

    @cached_property
    def _size_notices(self) -> list[str]:
        return size_notices(self.plan)


def _main(lines: pd.DataFrame) -> pd.DataFrame:
    return lines[lines["labels"].isna() & lines["references"].isna()]


def _setting(value: object) -> str:
    return f"{value:g}" if isinstance(value, int | float) else str(value)
