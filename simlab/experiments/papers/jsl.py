"""Nicolae et al.: Tables 2 and 3, and the data of Fig. 1. Validation rows choose the settings."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.splits import hide_labels, split_rows
from simlab.datasets.table import Table
from simlab.experiments.grid import Cell
from simlab.experiments.papers.published import beside, published
from simlab.experiments.statistics import mean_of
from simlab.experiments.tuning import combinations, tune
from simlab.heartbeat import Heartbeat
from simlab.learners.registry import find_learner
from simlab.learners.spec import powers

TITLE = "Algorithmic Robustness for Semi-Supervised (ε, γ, τ)-Good Metric Learning"
AUTHORS = "Nicolae, Sebban, Habrard, Gaussier and Amini"
DATASETS = ("balance", "ionosphere", "iris", "liver", "pima", "sonar", "wine")
MODES = {
    False: "It has 30 runs for Table 3, and the paper's 10 for Table 2 and Fig. 1. It tries all "
    "the settings that the paper tries.",
    True: "It has 2 runs, not 30 for Table 3 and 10 for Table 2 and Fig. 1, which is too few for "
    "intervals. It tries at most 4 settings of each method, not all of them.",
}
RUNS = {"Table 3": 30, "Table 2": 10, "Fig. 1": 10}
QUICK_RUNS = 2
LEAST_RUNS = 5  # with fewer, Student's interval for an accuracy can be wider than 0 to 100%
FIRST_SEED = 100
HELD_OUT = 0.15  # for validation, and as much again for testing
LABELS = (5, 10, 20)
SHARES = (0.05, 0.1, 0.25, 0.5, 0.75, 1.0)  # of the training rows that Fig. 1 labels
FIGURE_DATASETS = ("ionosphere", "pima")
QUICK_SETTINGS = 4
LOSSES = ("bbs_loss", "jsl_loss")  # of the chosen JSL on its training rows, first and last

#: A learner's name, its fixed settings, and the settings to choose from.
Method = tuple[str, dict[str, Any], list[dict[str, Any]]]

# Of settings that tie on the validation rows the first wins, so the widest margin comes first.
_MARGINS = {"gamma": np.logspace(-1, -4, 7).tolist()}
# SLLC depends on its γ and β only through βγ², so 16 values cover the paper's 6 × 6.
_SLLC = {"beta": powers(-17, -2)[::-1], "penalty": powers(-3, 2)[::-1]}
TABLE_3_METHODS: dict[str, Method] = {
    "lmnn-diagonal": ("lmnn", {"diagonal": True}, [{}]),
    "lmnn": ("lmnn", {}, [{}]),
    "itml": ("itml", {}, combinations({"gamma": powers(-4, 4)})),
    "svm": ("svm", {}, combinations({"C": powers(-3, 3)})),
    "bbs": ("bbs", {}, combinations(_MARGINS)),
    "sllc": ("sllc", {"gamma": 0.01}, combinations(_SLLC)),
    "lrml": ("lrml", {}, combinations({f"gamma_{x}": powers(-2, 2) for x in "sdi"})),
    "jsl": ("jsl", {}, combinations(_MARGINS)),
}
VARIANTS: dict[str, Method] = {
    f"{landmarks} {similarity}": (
        "jsl",
        {"landmarks": landmarks, "similarity": similarity},
        combinations(_MARGINS | ({"sigma": [1.0, 0.5, 0.25]} if similarity == "gaussian" else {})),
    )
    for landmarks, similarity in product(("all", 15), ("bilinear", "mahalanobis", "gaussian"))
}


def _runs(part: str, quick: bool) -> int:
    return QUICK_RUNS if quick else RUNS[part]


def _plan(names: Collection[str], quick: bool) -> list[dict[str, Any]]:
    """The part, dataset, labels and run of each cell."""
    parts: list[tuple[str, float]] = [
        *(("Table 3", labels) for labels in LABELS),
        ("Table 2", LABELS[0]),
        *(("Fig. 1", share) for share in SHARES),
    ]
    return [
        {"part": part, "dataset": name, "labels": labels, "run": run}
        for part, labels in parts
        for run in range(_runs(part, quick))
        for name in names
        if part != "Fig. 1" or name in FIGURE_DATASETS
    ]


def count_cells(names: Collection[str], quick: bool) -> int:
    """How many `cells` these datasets make, without loading them."""
    return len(_plan(names, quick))


def whole(results: list[dict[str, Any]], quick: bool) -> list[dict[str, Any]]:
    """The results, less those of a figure that lacks some of its runs."""

    def figure(result: dict[str, Any]) -> tuple[Any, ...]:
        return result["part"], result["dataset"], result["labels"]

    runs = Counter(map(figure, results))
    return [result for result in results if runs[figure(result)] == _runs(result["part"], quick)]


def cells(datasets: dict[str, Table], quick: bool) -> dict[str, Cell]:
    grid: dict[str, Cell] = {}
    for about in _plan(datasets, quick):
        part, name = about["part"], about["dataset"]
        methods = VARIANTS if part == "Table 2" else TABLE_3_METHODS
        key = f"{part}, {name}, {about['labels']} labelled, run {about['run'] + 1:02}"
        grid[key] = partial(_run, about, datasets[name], methods, quick)
    return grid


def _run(
    about: dict[str, Any], table: Table, methods: dict[str, Method], quick: bool, beat: Heartbeat
) -> dict[str, Any]:
    """Every method on one split, with one choice of labelled rows."""
    seed, labels = FIRST_SEED + about["run"], about["labels"]
    split = split_rows(table.labels, HELD_OUT, HELD_OUT, random_state=seed)
    scaled = Preprocessor.fit(table.features.iloc[split.train]).transform(table.features)
    everything = Cases.of_rows(scaled, table.labels.to_numpy(dtype=object))
    train, validation, test = map(everything.take, (split.train, split.validation, split.test))
    if about["part"] == "Fig. 1":
        train.targets[split_rows(train.targets, 0, 1 - labels, random_state=seed).test] = None
    else:
        train = train._replace(
            targets=hide_labels(train.targets, labels, random_state=seed).to_numpy()
        )
    accuracies, losses = {}, [None, None]
    for method, (name, fixed, candidates) in methods.items():
        spec = find_learner(name)
        learner = spec.estimator(**fixed)
        if "random_state" in spec.defaults:
            learner.set_params(random_state=seed)
        if quick and len(candidates) > QUICK_SETTINGS:
            places = np.linspace(0, len(candidates) - 1, QUICK_SETTINGS, dtype=int)
            candidates = [candidates[place] for place in places]
        best = tune(learner, candidates, train, validation, beat)
        accuracies[method] = 100 * int(best.row_scores(test).sum()) / test.size
        if method == "jsl":
            losses = best.learner.history_["loss"][[0, -1]].tolist()
    return about | {"accuracies": accuracies, **dict(zip(LOSSES, losses, strict=True))}


def tables(results: list[dict[str, Any]]) -> dict[str, pd.DataFrame]:
    scores = pd.DataFrame(
        [{**r, "method": m, "accuracy": a} for r in results for m, a in r["accuracies"].items()],
        columns=["part", "dataset", "labels", "run", "method", "accuracy", *LOSSES],
    )
    second, third, figure = (scores[scores["part"] == p] for p in ("Table 2", "Table 3", "Fig. 1"))
    second = second.assign(
        landmarks=[m.split()[0] for m in second["method"]],
        similarity=[m.split()[1] for m in second["method"]],
    )
    third = third.assign(labels_per_class=third["labels"].astype(int))
    keys = ["labels_per_class", "method"]
    # A run's score is its mean over the datasets, so it counts only once it has all of them.
    runs = third.groupby([*keys, "run"], as_index=False)["accuracy"].agg(["mean", "size"])
    runs = runs[runs["size"] == third["dataset"].nunique()].rename(columns={"mean": "accuracy"})
    return {
        "Table 2": beside(
            _published("jsl_table2_accuracy"),
            _means(second, ["landmarks", "similarity", "dataset"]),
        ),
        "Table 3": _third(_means(runs, keys), third["dataset"].nunique()),
        "Table 3 by dataset": _means(third, [*keys, "dataset"]),
        "JSL less each method": _differences(runs),
        "JSL's joint step": _joint_steps(third[third["method"] == "jsl"]),
        "Fig. 1": _means(
            figure.rename(columns={"labels": "share"}), ["dataset", "method", "share"]
        ),
    }


def _published(name: str) -> pd.DataFrame:
    return published(name).rename(columns={"accuracy": "published", "ci95": "published_ci95"})


def _third(means: pd.DataFrame, datasets: int) -> pd.DataFrame:
    """Table 3. The paper gives only means over all its datasets, and none for some of them."""
    table = beside(_published("jsl_table3_mean_accuracy"), means)
    if len(means) and datasets < len(DATASETS):
        table[["published", "published_ci95"]] = np.nan
    return table.assign(datasets=np.where(table["measured"].notna(), datasets, 0))


def _means(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    lines = []
    for key, group in scores.groupby(keys)["accuracy"]:
        mean = mean_of(group.to_numpy())
        half_width = mean.half_width if len(group) >= LEAST_RUNS else np.nan
        lines.append((*key, mean.value, half_width, len(group)))
    return pd.DataFrame(lines, columns=[*keys, "measured", "ci95", "runs"])


def _differences(runs: pd.DataFrame) -> pd.DataFrame:
    """Paired by run: both methods had the same split and the same labelled rows."""
    pairs = runs.merge(runs[runs["method"] == "jsl"], on=["labels_per_class", "run"])
    pairs = pairs.assign(
        method=pairs["method_x"], accuracy=pairs["accuracy_y"] - pairs["accuracy_x"]
    )
    return _means(pairs[pairs["method"] != "jsl"], ["labels_per_class", "method"])


def _joint_steps(fits: pd.DataFrame) -> pd.DataFrame:
    """Of the fits in which BBS, at the same γ, left a training loss: what JSL made of it."""
    from simlab.learners.landmarks.separators import NEGLIGIBLE  # its module imports Numba

    lines = []
    for labels, group in fits.groupby("labels_per_class"):
        left = group[group["bbs_loss"] > NEGLIGIBLE]
        lowered = int(np.sum(left["jsl_loss"] < left["bbs_loss"]))
        lines.append((labels, len(group), len(left), lowered, *left[list(LOSSES)].mean()))
    columns = ["labels_per_class", "fits", "with_loss", "lowered", *LOSSES]
    return pd.DataFrame(lines, columns=columns)
