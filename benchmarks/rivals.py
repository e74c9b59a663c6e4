"""XCoSiL and our LMNN against scikit-learn's NCA, metric-learn's LMNN and PyLMNN, on Waveform.

    python -m benchmarks.rivals [--folds 10] [--seed 100] [--peers NCA metric-learn PyLMNN]

Each of the first --folds of 10 folds trains each on 4,500 z-scored rows, with their defaults.
Times are CPU seconds on one thread. metric-learn and PyLMNN are installed on first use. NCA and
metric-learn each take up to a minute a fold, and PyLMNN a few seconds.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import Targets, run, waveform
from benchmarks.peers import metric_learn_lmnn, pylmnn
from simlab import LMNN, XCoSiL

#: How many times as fast as each peer our learners should be.
LMNN_GOALS = {"metric-learn": 20.0, "PyLMNN": 1.5}
XCOSIL_GOALS = {"NCA": 30.0, "metric-learn": 30.0}


def timed(learner: Any, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Lᵀ, and the fit's CPU seconds."""
    start = time.process_time()
    return learner.fit(X, y).components_, time.process_time() - start


def nca(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    return timed(NeighborhoodComponentsAnalysis(random_state=0), X, y)


PEERS = {"NCA": nca, "metric-learn": metric_learn_lmnn, "PyLMNN": pylmnn}


def measure(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, peers: list[str]
) -> pd.DataFrame:
    X = StandardScaler().fit(X[train]).transform(X)
    ours = XCoSiL(device="cpu", random_state=0)
    fits = {
        "XCoSiL": timed(ours, X[train], y[train]),
        "LMNN": timed(LMNN(), X[train], y[train]),
        **{peer: PEERS[peer](X[train], y[train]) for peer in peers},
        "Euclidean": (np.eye(X.shape[1]), np.nan),
    }
    rows = {}
    for name, (components, seconds) in fits.items():
        Z = X @ components.T
        vote = KNeighborsClassifier(3).fit(Z[train], y[train])
        rows[name] = {"seconds": seconds, "3-NN": 100 * vote.score(Z[test], y[test])}
    rows["XCoSiL"]["own rule"] = 100 * ours.score(X[test], y[test])
    return pd.DataFrame(rows).T


def targets_against(peer: str, table: pd.DataFrame) -> Targets:
    lmnn, xcosil, theirs = table.loc["LMNN"], table.loc["XCoSiL"], table.loc[peer]
    targets = {}
    if goal := LMNN_GOALS.get(peer):
        times, loss = theirs["seconds"] / lmnn["seconds"], theirs["3-NN"] - lmnn["3-NN"]
        print(f"Our LMNN is {times:.1f} times as fast as {peer}")
        targets[f"LMNN {goal:g} times as fast as {peer}"] = times >= goal
        targets[f"LMNN at most half a point less accurate than {peer}"] = loss <= 0.5
    if goal := XCOSIL_GOALS.get(peer):
        targets[f"XCoSiL {goal:g} times as fast as {peer}"] = theirs["times XCoSiL's"] >= goal
        targets[f"XCoSiL as accurate as {peer} with 3-NN"] = xcosil["own rule"] >= theirs["3-NN"]
    return targets


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, choices=range(1, 11), default=10)
    parser.add_argument("--seed", type=int, default=100, help="develop on seeds below 100")
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    options = parser.parse_args()
    X, y = waveform()
    XCoSiL(epochs=1, device="cpu").fit(X, y)
    LMNN().fit(X[:200], y[:200])
    folds = list(StratifiedKFold(10, shuffle=True, random_state=options.seed).split(X, y))
    table = pd.concat(
        measure(X, y, train, test, options.peers) for train, test in folds[: options.folds]
    )
    table = table.groupby(level=0, sort=False).mean()
    table["times XCoSiL's"] = table["seconds"] / table.loc["XCoSiL", "seconds"]
    print(table.round(2).to_string(na_rep=""))
    targets: Targets = {}
    for peer in options.peers:
        targets |= targets_against(peer, table)
    return targets


if __name__ == "__main__":
    run(main)
