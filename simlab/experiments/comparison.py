"""Learners, classifiers and case bases on the same folds: `compare` and its arguments."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simlab.arguments import check_count
from simlab.datasets.class_weights import class_weights
from simlab.datasets.encoders import settle_types
from simlab.datasets.frames import as_frame, as_labels
from simlab.datasets.groups import group_codes
from simlab.datasets.guidance import Guidance, check_guidance_names
from simlab.datasets.leaks import leak_notices
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.scores import USUAL, headline_score
from simlab.datasets.splits import row_mask
from simlab.datasets.times import as_times
from simlab.experiments.entrants import (
    DEFAULT_LEARNERS,
    classifiers_for,
    entrants,
    guided,
    titled_learners,
    unguided_notices,
)
from simlab.experiments.folds import label_series, plan_folds
from simlab.experiments.kinds import (
    COUNTED_PER,
    compared_outcome,
    reference_arguments,
)
from simlab.experiments.plan import CASE_BASES, ComparisonPlan
from simlab.experiments.standings import Comparison
from simlab.learners.checks import SimlabWarning
from simlab.model.aims import USE_A_REGRESSOR, label_notices
from simlab.phrases import name_all
from simlab.references import METHODS


def plan_comparison(
    learners: Iterable[Any] | Mapping[str, Any] | None,
    X: Any,
    y: Any,
    n_splits: Any = 10,
    *,
    classifiers: Iterable[str] = ("knn",),
    case_bases: Iterable[str] = ("training",),
    reference: Any = "auto",
    reference_mask: Any = None,
    label_counts: Iterable[int] = (),
    reference_sizes: Iterable[int] = (),
    tune: bool = False,
    scaling: str = "standard",
    random_state: int = 0,
    baseline: str | None = None,
    outcome: str | None = None,
    scoring: str | None = None,
    class_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    cv: Any = None,
    ids: Any = None,
    **guiding: Any,
) -> Comparison:
    """`compare`'s result before any of its cells has run."""
    check_guidance_names(guiding, "compare")
    X = settle_types(as_frame(X))
    y = label_series(as_labels(y), len(X))
    given = titled_learners(() if learners is None else learners)
    predicted = compared_outcome([learner for _, learner in given], y, outcome, scoring)
    kind, y = predicted.kind, predicted.series(y)
    if learners is None:
        given = titled_learners(DEFAULT_LEARNERS[kind])
    picked = row_mask(reference_mask, len(X), "reference_mask")
    reference = reference if isinstance(reference, dict) else {"reference": reference}
    # Each fold fits its own. This one makes bad input one error or notice, not one for each cell.
    table_notices = list(Preprocessor.fit(X, scaling).notices)
    guidance = Guidance.of(len(X), X.columns, **guiding)
    seed = np.random.randint(2**31 - 1) if random_state is None else random_state
    folding, apart = n_splits if cv is None else cv, {"groups": groups, "times": times}
    splits = plan_folds(None, y, folding, picked, seed, outcome=type(predicted), X=X, **apart)
    headline = headline_score(kind, predicted.encode(y), scoring)
    plan = ComparisonPlan(
        X,
        y,
        predicted,
        splits,
        picked,
        guided(entrants(given, scaling, seed, kind), guidance),
        _chosen(classifiers, classifiers_for(kind), "classifier"),
        _chosen(case_bases, CASE_BASES, "case base"),
        reference_arguments(reference, regresses=kind != "class"),
        _counts(label_counts, "label_counts"),
        _counts(reference_sizes, "reference_sizes"),
        tune,
        seed,
        headline=headline,
        follows_headline=scoring is not None or headline.name != USUAL[kind],
        class_weight=class_weight,
        groups=None if groups is None else group_codes(groups),
        times=None if times is None else as_times(times),
        judgements=guidance.judgements if guidance.has_judgements else None,
    )
    plan.maker._validate_params()
    _check_suits_outcome(plan)
    _check_picks(plan)
    table_notices += unguided_notices(plan.entrants, guidance)
    if outcome is None:
        remedy = "To estimate a number, pass outcome='number'."
        notices = label_notices(plan.maker, y)
        table_notices += [notice.replace(USE_A_REGRESSOR, remedy) for notice in notices]
    table_notices += leak_notices(
        X, None if ids is None else as_frame(ids), splits, labels=y, **apart
    )
    comparison = Comparison(plan, table_notices)
    comparison.baseline = baseline
    return comparison


def _check_suits_outcome(plan: ComparisonPlan) -> None:
    kind = plan.outcome.kind
    if plan.label_counts and "labels" not in COUNTED_PER[kind]:
        raise ValueError(
            "label_counts are counts for each class or grade, but this outcome is a number."
        )
    if plan.class_weight is not None:
        if kind != "class":
            outcome = "is a number" if kind == "number" else "has an order"
            raise ValueError(f"Only classes can have a class_weight, but this outcome {outcome}.")
        class_weights(plan.class_weight, plan.outcome.classes, plan.targets)


def _check_picks(plan: ComparisonPlan) -> None:
    learners = [entrant.learner for entrant in plan.entrants.values()]
    if any(learner.picks_landmarks for learner in learners):
        given = plan.reference.get("reference", "auto")
        if isinstance(given, str) and given not in METHODS and not plan.picked.any():
            raise ValueError(
                "The landmarks are set to come from the reference set, but that is empty."
            )
    elif (unlabelled := plan.picked & plan.y.isna().to_numpy()).any() and (
        "references" in plan.case_bases or any(each.spec.takes_references for each in learners)
    ):
        rows = name_all(np.flatnonzero(unlabelled))
        raise ValueError(f"A reference case needs a label, but the rows at {rows} have none.")


def compare(
    learners: Iterable[Any] | Mapping[str, Any] | None,
    X: Any,
    y: Any,
    n_splits: Any = 10,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    journal: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Comparison:
    """Cross-validate learners × classifiers × case bases on the same folds.

    Parameters
    ----------
    learners : list of names or estimators, or a dict of them by title
        A name is "euclidean", "xcosil-learned", "xcosil-spline", "xcosil-network",
        "softnn-network", "lmnn-diagonal" or that of any learner but the three classifiers; an
        unknown one lists them all. For a number or grades, a name stands for its regressor. None
        gives a few learners that suit the outcome.

        A metric learner or a scikit-learn transformer gives its metric to each classifier.
        "softnn", "auto" and any other estimator, such as "forest", predict by themselves. So does a
        `Model`, with its own scaling and classifier, as in `cross_validate`.
        ``JSL(landmarks="picked")``, or BBS's, takes the reference set as its landmarks.
    X, y : the rows in the user's units, and their outcomes
    n_splits : int, scikit-learn splitter or list of (train, test), default=10
        scikit-learn's name for it, ``cv``, works too.
    outcome : {"class", "ordered", "number"}, optional
        Left out, it is "class" unless a learner is a regressor, y holds fractions, or ``scoring``
        suits no classes. It is then "ordered" for an ordered ``Categorical``, and else "number".
    scoring : str, optional
        The headline score, which the ranking, the tests, tuning and AutoMetric follow. By default
        it is accuracy, balanced accuracy for very unequal classes, MAE for grades or R².
    groups, times : array-like of shape (n,), optional
        As for `cross_validate`: no group is on two sides of a split, or tests come after training.
    ids : DataFrame, optional
        Columns that name the rows. It is a warning if their values repeat across a split.
    class_weight : "balanced" or a mapping from class to weight, optional
        For every learner but a `Model` that has weights, costs or a threshold of its own, and for
        k-NN on the training set.
    triplets, similar, dissimilar : array-like of positions in X, optional
        Judgements, for the learners that take them. A fold gets those whose rows it trains on.
    column_weights, fixed_weights, judgement_weight : optional
        As for `Model`, and for the same learners. A `Model` keeps its own columns' weights.
    classifiers : list of {"knn", "ccoat", "coat"}, default=["knn"]
        For a number or grades, the first two stand for their regressors, and CoAT has none.
    case_bases : list of {"training", "references"}, default=["training"]
    reference : str or (X_ref, y_ref), default="auto"
        The reference set, as for `XCoSiL`. A dict of ``reference``, ``alpha`` and ``per_class``
        sets all three. An XCoSiL that was given a set of its own keeps it.
    reference_mask : boolean mask or row positions, optional
        Picked rows. They are training rows in every fold, for every method.
    label_counts : list of int, optional
        Also run with only this many labels per class or grade. Picked rows are the first to keep
        theirs. A number has no such curve.
    reference_sizes : list of int, optional
        Also run with reference sets of this many medoids per class, or per band of a number's
        range. An XCoSiL whose own set is "kmeans", "random" or "learned" varies the size of that.
    tune : bool, default=False
        Choose each learner's main settings on a quarter of each training fold, then refit.
    scaling : {"standard", "minmax", "robust", "none"}, default="standard"
    random_state : int, default=0
    baseline : str, optional
        The method that the others are tested against, as `Comparison.baseline`.
    n_jobs : int, optional
        Worker processes.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers have simlab installed.
    journal : path, optional
        A folder that keeps finished cells, so that the same call resumes after an interruption.

    Examples
    --------
    >>> from simlab import load_dataset
    >>> wine = load_dataset("wine")
    >>> result = compare(["euclidean", "logistic"], wine.features, wine.labels, n_splits=5)
    >>> result.summary().index.tolist()
    ['Logistic regression', 'Euclidean + k-NN (training set)']
    """
    comparison = plan_comparison(learners, X, y, n_splits, **settings)
    for notice in comparison.table_notices:
        warnings.warn(notice, SimlabWarning, stacklevel=2)
    folder = Path(journal, comparison.fingerprint) if journal else None
    comparison.grid.run(n_jobs=n_jobs, scheduler=scheduler, journal=folder)
    return comparison


def _chosen(names: Iterable[str], choices: Iterable[str], what: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys([names] if isinstance(names, str) else names))
    if not names or not set(names) <= set(choices):
        raise ValueError(f"Choose at least one {what} from {name_all(choices)}; got {list(names)}.")
    return names


def _counts(values: Iterable[int], what: str) -> tuple[int, ...]:
    values = list(values) if isinstance(values, Iterable) else [values]
    for value in values:
        check_count(value, f"{what} must hold whole numbers: each")
    return tuple(sorted({int(value) for value in values}))
