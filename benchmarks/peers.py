"""Other libraries' learners, each run in an environment of its own.

metric-learn 0.7.0 needs scikit-learn < 1.8, so it cannot be installed beside simlab, and PyLMNN and
CatBoost are not dependencies. An environment is made on first use, with pip, in the user's cache
folder.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

METRIC_LEARN = ["metric-learn==0.7.0", "scikit-learn==1.7.2"]
PYLMNN = ["pylmnn==1.6.4", "scikit-learn==1.7.2", "scipy==1.17.1", "six==1.17.0"]
CATBOOST = ["catboost==1.2.10"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

FIT_LMNN = """
import time, numpy as np
from metric_learn import LMNN
given = np.load("given.npz")
X, y, start = given["X"], given["y"], time.process_time()
fitted = LMNN(n_neighbors=3).fit(X, y)
np.savez("fitted.npz", seconds=time.process_time() - start, components=fitted.components_)
"""

# PyLMNN imports GPyOpt for a search over settings, which is not used here. It also starts SciPy's
# solver from a matrix, which SciPy flattened by itself before 1.11. Doing so here spares pinning a
# SciPy that has no wheels beyond Python 3.11.
FIT_PYLMNN = """
import sys, time, warnings, numpy as np
from unittest.mock import Mock
from scipy.optimize import minimize
warnings.simplefilter("ignore", DeprecationWarning)
sys.modules["GPyOpt.methods"] = Mock()
from pylmnn import lmnn
lmnn.minimize = lambda x0, **others: minimize(x0=x0.ravel(), **others)
given = np.load("given.npz")
X, y, learner = given["X"], given["y"], lmnn.LargeMarginNearestNeighbor
learner(random_state=0).fit(X[::10], y[::10])  # as our own is warmed up
start = time.process_time()
fitted = learner(n_neighbors=3, random_state=0).fit(X, y)
np.savez("fitted.npz", seconds=time.process_time() - start, components=fitted.components_)
"""

FIT_SCML = """
import warnings, numpy as np
from metric_learn import SCML
warnings.simplefilter("ignore")
given = np.load("given.npz")
fitted = {key: SCML(random_state=0).fit(given[key]).components_ for key in given}
np.savez("fitted.npz", **fitted)
"""

FIT_CATBOOST = """
import time, numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
given, predictions, seconds = np.load("given.npz"), {}, 0.0
CatBoost = CatBoostRegressor if given["numbers"] else CatBoostClassifier
for k in range(given["folds"]):
    model = CatBoost(500, random_seed=int(given["seed"]), thread_count=1, verbose=False)
    X, y, start = given[f"X{k}"], given[f"y{k}"], time.process_time()
    model.fit(X, y)
    seconds += time.process_time() - start
    predictions[f"fold{k}"] = model.predict(given[f"X_test{k}"]).ravel()
np.savez("fitted.npz", seconds=seconds, **predictions)
"""


class Fold(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def python_with(requirements: list[str]) -> Path:
    """The interpreter of an environment that holds these packages."""
    name = "_".join([sys.implementation.cache_tag, *requirements]).replace("==", "-")
    folder = user_cache_path("simlab") / "peers" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    finished = folder / "finished"  # an interrupted install is begun again
    if not finished.exists():
        print(f"Installing {' and '.join(requirements)} in {folder}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        finished.touch()
    return python


def metric_learn_lmnn(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Lᵀ from metric-learn's LMNN with its defaults, and the fit's CPU seconds on one thread."""
    fitted = _run(METRIC_LEARN, FIT_LMNN, X=X, y=np.unique(y, return_inverse=True)[1])
    return fitted["components"], float(fitted["seconds"])


def pylmnn(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Lᵀ from PyLMNN with its defaults, and the fit's CPU seconds on one thread."""
    fitted = _run(PYLMNN, FIT_PYLMNN, X=X, y=np.unique(y, return_inverse=True)[1])
    return fitted["components"], float(fitted["seconds"])


def metric_learn_scml(problems: list[np.ndarray]) -> list[np.ndarray]:
    """Lᵀ from metric-learn's SCML with its defaults, for each array of triplets, (t, 3, d)."""
    fitted = _run(METRIC_LEARN, FIT_SCML, **{f"set{k}": each for k, each in enumerate(problems)})
    return [fitted[f"set{k}"] for k in range(len(problems))]


def catboost(folds: list[Fold], seed: int, numbers: bool = False) -> tuple[list[np.ndarray], float]:
    """Each fold's test predictions by 500 trees, and the CPU seconds of all the fits."""
    given = {
        f"{name}{k}": getattr(fold, name)
        for k, fold in enumerate(folds)
        for name in ("X", "y", "X_test")
    }
    fitted = _run(CATBOOST, FIT_CATBOOST, folds=len(folds), seed=seed, numbers=numbers, **given)
    return [fitted[f"fold{k}"] for k in range(len(folds))], float(fitted["seconds"])


def _run(requirements: list[str], script: str, **given: Any) -> dict[str, np.ndarray]:
    """Run a script that reads given.npz and writes fitted.npz."""
    command = [str(python_with(requirements)), "-I", "-W", "ignore::FutureWarning", "-c", script]
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), **given)
        subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, check=True)
        with np.load(Path(folder, "fitted.npz")) as fitted:
            return dict(fitted)
