"""Fan, Badra and Lesot: Tables 2 to 4, and the data of Figs. 1, 2 and 4."""

import time
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from simlab.analysis.convergence import fit_convergence
from simlab.analysis.matrices import cosine, cosine_consistency
from simlab.datasets.cases import Cases
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.splits import PinnedKFold, split_rows
from simlab.datasets.table import Table
from simlab.experiments.grid import Cell
from simlab.experiments.measuring import cpu_classifier
from simlab.experiments.papers.published import beside, published
from simlab.heartbeat import Heartbeat
from simlab.learners.baselines.knn import KNN
from simlab.learners.registry import find_learner
from simlab.model.predictor import Predictor
from simlab.references import gaussian_reference

TITLE = "Compatibility-based Similarity Learning for Case Base Prediction"
AUTHORS = "Fan, Badra and Lesot"
DATASETS = ("iris", "user", "breast", "pima", "wine", "seeds", "waveform")
MODES = {
    False: "It has 10 folds and 50 epochs, as in the paper. It times 22 sizes up to 18,000 points.",
    True: "It has 3 folds, not 10, and 15 epochs, not 50. It takes only 600 rows of a larger "
    "dataset (Pima and Waveform). It times 6 sizes up to 2,000 points, not 22 up to 18,000.",
}
SEED = 100
QUICK_ROWS = 600
TIMED_EPOCHS = 2
MOST_POINTS = 18_000
PUBLISHED_SLOPES = {"xcosil": 0.98, "ccosil": 2.15}
# The paper fits XCoSiL's slope to every size but the first, and CCoSiL's to "larger" ones.
SLOPES_FROM = {"xcosil": 101, "ccosil": 1000}
EARLY_EPOCH = 5  # where learning ends early, the paper fits the steps only this far
_FITS = [("euclidean", ""), *product(("lmnn", "ccosil", "xcosil"), ("train", "gaussian+train"))]


def _folds(quick: bool) -> int:
    return 3 if quick else 10


def _sizes(quick: bool) -> list[int]:
    sizes = np.geomspace(100, 2000, 6) if quick else np.geomspace(100, MOST_POINTS, 22)
    return [round(n) for n in sizes]


def count_cells(names: Collection[str], quick: bool) -> int:
    """How many `cells` these datasets make, without loading them."""
    return len(names) * _folds(quick) * len(_FITS) + len(_sizes(quick)) * len(PUBLISHED_SLOPES)


def whole(results: list[dict[str, Any]], quick: bool) -> list[dict[str, Any]]:
    """The results, less those of a fit that has not been made on every fold."""

    def fit(result: dict[str, Any]) -> tuple[Any, ...]:
        return result["dataset"], result["learner"], result["learned_on"]

    folds = Counter(fit(result) for result in results if "dataset" in result)
    return [r for r in results if "dataset" not in r or folds[fit(r)] == _folds(quick)]


def cells(datasets: dict[str, Table], quick: bool) -> dict[str, Cell]:
    epochs = 15 if quick else 50
    grid: dict[str, Cell] = {}
    for name, table in datasets.items():
        X, y = table.features, table.labels
        if quick and len(X) > QUICK_ROWS:
            rows = split_rows(y, 0, QUICK_ROWS / len(X), random_state=SEED).test
            X, y = X.iloc[rows], y.iloc[rows]
        for fold, (train, test) in enumerate(
            PinnedKFold(None, _folds(quick), random_state=SEED).split(X, y)
        ):
            scaled = Preprocessor.fit(X.iloc[train]).transform(X)
            everything = Cases.of_rows(scaled, y.to_numpy(dtype=object))
            for learner, learned_on in _FITS:
                about = {
                    "dataset": name,
                    "fold": fold,
                    "learner": learner,
                    "learned_on": learned_on,
                }
                grid[f"{name}, fold {fold + 1}, {learner} {learned_on}".strip()] = partial(
                    _fit, about, everything, train, test, epochs
                )
    for n in _sizes(quick):
        for learner in PUBLISHED_SLOPES:
            grid[f"time of {learner} on {n:05}"] = partial(_time, learner, n)
    return grid


def _fit(
    about: dict[str, Any],
    everything: Cases,
    train_rows: np.ndarray,
    test_rows: np.ndarray,
    epochs: int,
    heartbeat: Heartbeat,
) -> dict[str, Any]:
    train, test = everything.take(train_rows), everything.take(test_rows)
    gaussian = Cases.of_points(*gaussian_reference(train.points, train.targets))
    X, y, _ = gaussian.joined(train) if about["learned_on"] == "gaussian+train" else train
    name, result = about["learner"], dict(about)
    learner = KNN() if name == "euclidean" else find_learner(name).estimator()
    drawn = {}
    if name in ("ccosil", "xcosil"):
        learner.set_params(epochs=epochs, device="cpu", random_state=SEED)
        if about["learned_on"] == "train":
            drawn = {"X_test": test.points, "y_test": test.targets}
    if name == "xcosil":
        learner.set_params(reference=gaussian[:2])
    learner = learner.fitted_copy(X, y, heartbeat=heartbeat, **drawn)
    if drawn:
        result["curves"] = {curve: learner.history_[curve] for curve in learner.history_.curves}
    if name != "euclidean":
        result["L"] = learner.embedding_.matrix  # Tables 2 and 4 compare the matrices themselves
    result["accuracies"] = [
        [classifier, base, 100 * int(scores.sum()) / test.size]
        for classifier in ("knn", "ccoat")
        for base, cases in (("gaussian", gaussian), ("train", train))
        for scores in [Predictor(learner, cpu_classifier(classifier), cases).row_scores(test)]
    ]
    return result


def _time(name: str, n: int, heartbeat: Heartbeat) -> dict[str, Any]:
    """The thread's own time, which other cells on other cores do not add to."""
    X, y = make_blobs(n, n_features=10, centers=5, center_box=(-1, 1), random_state=SEED)
    learner = find_learner(name).estimator(epochs=TIMED_EPOCHS, device="cpu", random_state=SEED)
    learner.fitted_copy(X[:50], y[:50])  # loads the compiled code
    began = time.thread_time()
    learner.fitted_copy(X, y, heartbeat=heartbeat)
    return {"learner": name, "points": n, "seconds": time.thread_time() - began}


def tables(results: list[dict[str, Any]]) -> dict[str, pd.DataFrame]:
    columns = ["dataset", "learner", "learned_on", "fold", "L", "curves", "accuracies"]
    fits = pd.DataFrame([r for r in results if "dataset" in r], columns=columns)
    plain = fits[fits["learned_on"] == "train"]
    curves = _curves(plain.dropna(subset="curves"))
    times = pd.DataFrame(
        [r for r in results if "points" in r], None, ["learner", "points", "seconds"]
    )
    third = beside(_long("xcosil_table3_accuracy"), _accuracies(fits))
    return {
        "Table 2": beside(_long("xcosil_table2_fold_cosine"), _fold_cosines(plain)),
        "Table 3": third,
        "Table 3 means": _row_means(third),
        "Table 4": beside(_long("xcosil_table4_cosine_to_ccosil"), _cosines_to_ccosil(fits)),
        "Fig. 1": curves,
        "Fig. 2": _convergence(curves),
        "Fig. 4": times,
        "Fig. 4 slopes": _slopes(times),
    }


def _long(name: str) -> pd.DataFrame:
    table = published(name)
    keys = [column for column in table if column not in DATASETS]
    return table.melt(keys, var_name="dataset", value_name="published")


def _accuracies(fits: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "learner", "learned_on", "classifier", "case_base"]
    lines = [
        (fit.dataset, fit.learner, fit.learned_on, *score)
        for fit in fits.itertuples()
        for score in fit.accuracies
    ]
    return pd.DataFrame(lines, columns=[*keys, "measured"]).groupby(keys, as_index=False).mean()


def complete_datasets(third: pd.DataFrame) -> list[str]:
    """The datasets on which every row of Table 3 was measured."""
    gaps = set(third.loc[third["measured"].isna(), "dataset"])
    return [name for name in DATASETS if name not in gaps]


def _row_means(third: pd.DataFrame) -> pd.DataFrame:
    """Table 3's last column. Every mean, published or measured, is over the `complete_datasets`."""
    complete = third[third["dataset"].isin(complete_datasets(third))]
    rows = complete.groupby(["classifier", "case_base", "learner", "learned_on"], sort=False)
    means = rows[["published", "measured"]].mean()
    means["difference"], means["datasets"] = means["measured"] - means["published"], rows.size()
    return means.reset_index()


def _fold_cosines(fits: pd.DataFrame) -> pd.DataFrame:
    lines = [
        (*key, cosines.mean_L, cosines.identity_L)
        for key, group in fits.groupby(["dataset", "learner"])
        if len(group) > 1
        for cosines in [cosine_consistency(group["L"].tolist())]
    ]
    return pd.DataFrame(lines, columns=["dataset", "learner", "measured", "to_identity"])


def _cosines_to_ccosil(fits: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "learned_on"]
    ours, theirs = (fits[fits["learner"] == name] for name in ("xcosil", "ccosil"))
    pairs = ours.merge(theirs, on=[*keys, "fold"])
    pairs["measured"] = list(map(cosine, pairs["L_x"], pairs["L_y"]))
    return pairs.groupby(keys, as_index=False)["measured"].mean()


def _curves(fits: pd.DataFrame) -> pd.DataFrame:
    names = ["learner", "dataset", "fold", "epoch"]
    frames = {(f.learner, f.dataset, f.fold + 1): pd.DataFrame(f.curves) for f in fits.itertuples()}
    curves = pd.concat(frames, names=names).reset_index() if frames else pd.DataFrame()
    return curves.reindex(
        columns=[*names, "loss", "train_accuracy", "test_loss", "test_accuracy", "step"]
    )


def _convergence(curves: pd.DataFrame) -> pd.DataFrame:
    """The best family for the steps from the second epoch on, averaged over the folds."""
    lines = []
    for key, group in curves.groupby(["learner", "dataset"]):
        steps = group.groupby("epoch")["step"].mean().loc[2:]
        best, early = (fit_convergence(part)[0] for part in (steps, steps.loc[:EARLY_EPOCH]))
        params = (best.params.get(name, np.nan) for name in ("alpha", "beta", "gamma"))
        lines.append((*key, best.family, best.r2, *params, early.family, early.r2))
    columns = ["family", "r2", "alpha", "beta", "gamma", "early_family", "early_r2"]
    return pd.DataFrame(lines, columns=["learner", "dataset", *columns])


def _slopes(times: pd.DataFrame) -> pd.DataFrame:
    """A slope grows with the sizes, so the published one stands only beside one that has all."""
    lines = []
    for name, theirs in PUBLISHED_SLOPES.items():
        own = times[(times["learner"] == name) & (times["points"] >= SLOPES_FROM[name])]
        if len(own) < 2:
            lines.append((name, theirs, np.nan, np.nan, np.nan))
            continue
        points = own["points"]
        slope = np.polyfit(np.log(points), np.log(own["seconds"]), 1)[0]
        comparable = points.max() == MOST_POINTS
        lines.append((name, theirs if comparable else np.nan, slope, points.min(), points.max()))
    columns = ["learner", "published", "measured", "from_points", "to_points"]
    return pd.DataFrame(lines, columns=columns)
