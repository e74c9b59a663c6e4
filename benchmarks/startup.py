"""The time of `simlab predict` on five rows, against that of importing pandas and scikit-learn.

    python -m benchmarks.startup [--all] [--cpu] [--turns N] [model ...]

Each model is trained on Waveform by `simlab train`. The import, a prediction with an empty Numba
cache and one with a filled cache then take turns, each in a new process.

A saved forest or boosting model holds its training rows, and grows its trees again before it
predicts. That costs a whole fit, so the target is reported for those models apart.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.measuring import Targets, run
from simlab import load_dataset
from simlab.learners.baselines.trees import TreeEnsemble
from simlab.learners.registry import BUILT_IN, BUILT_IN_REGRESSORS, find_learner

ROWS, MOST_RATIO = 5, 2.0
SIMLAB = [sys.executable, "-m", "simlab"]
IMPORT = [sys.executable, "-c", "import pandas, sklearn"]
#: A learner's name, with any embedding after a plus sign.
EVERY_MODEL = [*BUILT_IN, "xcosil+spline", "xcosil+network", *BUILT_IN_REGRESSORS]
USUAL_MODELS = [
    *("xcosil", "ccosil", "xcosil+network", "softnn", "jsl", "coat", "forest"),
    *("xcosil-regressor", "ccoat-regressor"),
]


def write_tables(folder: Path) -> None:
    """Waveform with its class, the same with one feature as a number to predict, and new rows."""
    data = load_dataset("waveform")
    features = data.features.iloc[:, 1:]
    features.assign(outcome=data.labels).to_csv(folder / "class.csv", index=False)
    features.assign(outcome=data.features.iloc[:, 0]).to_csv(folder / "number.csv", index=False)
    features.head(ROWS).to_csv(folder / "new.csv", index=False)


def train(model: str, folder: Path) -> Path:
    """Save a model. The epochs are few, since they do not change what a prediction costs."""
    name, _, embedding = model.partition("+")
    spec, saved = find_learner(name), folder / f"{model}.model"
    kind = "number" if spec.regresses else "class"
    flags = ["--learner", name, "--label", "outcome", "--outcome", kind, "--device", "cpu"]
    if embedding:
        flags += ["--embedding", embedding]
    if spec.epochs:
        flags += ["--set", f"{spec.epochs}=2"]
    command = [*SIMLAB, "train", str(folder / f"{kind}.csv"), "--out", str(saved), *flags]
    subprocess.run(command, check=True, capture_output=True)
    return saved


def children_seconds() -> float:
    """The CPU time of the processes that have ended. It needs Linux or macOS."""
    times = os.times()
    return times.children_user + times.children_system


def seconds(command: list[str], cache: Path | str, clock: Callable[[], float]) -> float:
    environment, start = os.environ | {"NUMBA_CACHE_DIR": str(cache)}, clock()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return clock() - start


def measure(saved: Path, folder: Path, clock: Callable[[], float], turns: int) -> list[float]:
    """The median seconds of the import, of a cold prediction and of a warm one."""
    predict, warm = [*SIMLAB, "predict", str(saved), str(folder / "new.csv")], folder / "cache"
    seconds(predict, warm, clock)  # fills the cache, if the prediction has a use for it
    times = []
    for _ in range(turns):
        works = (IMPORT, warm), (predict, tempfile.mkdtemp(dir=folder)), (predict, warm)
        times.append([seconds(command, cache, clock) for command, cache in works])
    return np.median(times, axis=0).tolist()


def grows_trees(model: str) -> bool:
    return issubclass(find_learner(model.partition("+")[0]).estimator, TreeEnsemble)


def target(work: str, ratios: dict[str, float]) -> Targets:
    if not ratios:
        return {}
    slowest, ratio = max(ratios.items(), key=lambda item: item[1])
    words = f"{work} takes at most {MOST_RATIO:g} times the import, cold or warm"
    return {f"{words}: {ratio:.2f} for {slowest}": ratio <= MOST_RATIO}


def main() -> Targets:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", help=f"by default {', '.join(USUAL_MODELS)}")
    parser.add_argument("--all", action="store_true", help="every built-in learner")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    parser.add_argument("--turns", type=int, default=5, help="of which the median is taken")
    asked = parser.parse_args()
    clock = children_seconds if asked.cpu else time.perf_counter
    ratios = {}
    print("\n| Model | Import, s | Cold, s | Warm, s | Cold × import | Warm × import |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder)
        for model in asked.models or (EVERY_MODEL if asked.all else USUAL_MODELS):
            imported, cold, warm = measure(train(model, folder), folder, clock, asked.turns)
            ratios[model] = max(cold, warm) / imported
            figures = imported, cold, warm, cold / imported, warm / imported
            print(f"| {model} | {' | '.join(f'{each:.2f}' for each in figures)} |", flush=True)
    trees = {model: ratio for model, ratio in ratios.items() if grows_trees(model)}
    others = {model: ratio for model, ratio in ratios.items() if model not in trees}
    return target("predicting", others) | target("growing trees again and predicting", trees)


if __name__ == "__main__":
    run(main)
