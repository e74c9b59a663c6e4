"""The tests that need CUDA, then training on a GPU against one CPU thread.

    python -m benchmarks.gpu [--device cuda] [--share 1]

It needs only requirements.txt and pytest. Each figure is an epoch with its curves, as the app runs
it. Without a GPU nothing is measured; --device torch-cpu --share 0.02 tries the code on the CPU.
"""

import argparse
import math
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.base import clone

from benchmarks.measuring import Targets, best_times, blobs, epochs_of, run, waveform
from simlab import CCoSiL, SoftNN, XCoSiL, available_devices
from simlab.experiments.device_trials import folds_in_step
from simlab.objectives.kernels import devices, fast_paths


def ten_folds(learner: Any, device: str, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The seconds of an epoch on the CPU and on the device."""
    runners = [folds_in_step(clone(learner).set_params(device=d), X, y) for d in ("cpu", device)]
    loops = [runner.epochs() for runner in runners]
    for loop in loops:
        next(loop)
    cpu, gpu = best_times(*(loop.__next__ for loop in loops), repeats=2)
    for runner, place in zip(runners, ("the CPU", device), strict=True):
        right = np.mean([model.history_["test_accuracy"][-1] for model in runner.models])
        print(f"  {right:.1%} right on {place}")
    return cpu, gpu


def one_fit(learner: Any, device: str, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """`ten_folds` for a single fit, without curves."""
    learners = [clone(learner).set_params(device=d) for d in ("cpu", device)]
    cpu, gpu = best_times(*(epochs_of(each, X, y) for each in learners), repeats=2)
    apart = np.abs(learners[0].components_ - learners[1].components_).max()
    print(f"  the matrices differ by {apart:.0e}")
    return cpu, gpu


def thresholds(device: str, X: np.ndarray, y: np.ndarray) -> None:
    """Print what `auto`'s two thresholds should be set from."""
    (epoch,) = best_times(epochs_of(XCoSiL(device=device), X, y))
    step = epoch / math.ceil(len(X) / XCoSiL().batch_size)
    print(f"A small step takes {step * 1e3:.2f} ms here. ", end="")
    print(f"SHORTEST_GPU_STEP, {devices.SHORTEST_GPU_STEP * 1e3:g} ms, should be some times that.")
    starts = []
    for place in ("cpu", device, device):  # the second fills Triton's cache
        fit = f"XCoSiL(epochs=1, device={place!r}).fit(*make_blobs(random_state=0))"
        script = f"from sklearn.datasets import make_blobs; from simlab import XCoSiL; {fit}"
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", script], check=True)
        starts.append(time.perf_counter() - began)
    print(f"A new process starts a fit {starts[2] - starts[0]:.1f} s later here. ", end="")
    print(f"SHORTEST_GPU_WORK, {devices.SHORTEST_GPU_WORK:g} s, should be about that.")


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=[d for d in available_devices() if d != "cpu"])
    parser.add_argument("--share", type=float, default=1.0, help="of each table's rows")
    options = parser.parse_args()
    device, targets = options.device or available_devices()[0], {}
    if device == "cpu":
        print("Not measured: this machine has no GPU that PyTorch can use.")
        return {}
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{name}, torch {torch.__version__}", flush=True)
    if device.startswith("cuda"):
        tests, root = [sys.executable, "-m", "pytest", "-q", "-m", "gpu"], Path(__file__).parents[1]
        targets["the tests pass"] = not subprocess.run(tests, cwd=root).returncode

    large, waves = blobs(100_000, features=20), waveform()
    network = XCoSiL("medoids", embedding="network")
    for work, timed, learner, (X, y), least in [
        ("ten folds of SoftNN's network", ten_folds, SoftNN("network"), large, 30),
        ("ten folds of XCoSiL's network", ten_folds, network, large, 30),
        ("ten folds of XCoSiL on Waveform", ten_folds, XCoSiL(), waves, 10),
        ("one fit of CCoSiL", one_fit, CCoSiL(), blobs(18_000), 20),
    ]:
        rows = round(options.share * len(X))
        print(f"An epoch of {work}, {rows:,} rows:", flush=True)
        cpu, gpu = timed(learner, device, X[:rows], y[:rows])
        print(f"  {cpu:.3f} s on the CPU, {gpu:.3f} s here: {cpu / gpu:.1f} times as fast")
        if "H100" in name and options.share == 1:
            targets[f"{work}: {least} times one CPU thread"] = cpu / gpu >= least
    thresholds(device, *waves)
    print(*fast_paths.notices(device), sep="\n")
    return targets | {"every fast path passed its check": not fast_paths.notices(device)}


if __name__ == "__main__":
    run(main)
