"""What `simlab devices` reports: what is present, its checks, and a short timing."""

import os
import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from simlab.experiments.folds import FoldRows, FoldRunner, plan_folds
from simlab.learners.compatibility.xcosil import XCoSiL
from simlab.learners.neighbours.softnn import SoftNN
from simlab.model import Model
from simlab.objectives.kernels import devices, fast_paths
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.catalogue import OPERATIONS
from simlab.objectives.operations.operation import can_fuse
from simlab.phrases import first_line

ROWS, FEATURES, FOLDS, TIMED_EPOCHS = 4000, 20, 10, 2
LOSS_TOLERANCE = 0.02  # a network trains in float32, and so does everything on MPS
#: Each device has its own random numbers, so the network goes without dropout.
LEARNERS = {"XCoSiL": XCoSiL(), "SoftNN with a network": SoftNN("network", weight_decay=0)}


class Trial(NamedTuple):
    """The seconds of an epoch of all the folds, and each fold's loss at the end."""

    seconds: float
    losses: np.ndarray


@dataclass(frozen=True)
class DeviceReport:
    """One device.

    Attributes
    ----------
    device, description : str
    fault : str
        Why it cannot be used, or else empty.
    checks : dict of str to str
        Each thing that was checked, with its fault or else an empty text.
    seconds : dict of str to float
        Of an epoch of each trial.
    """

    device: str
    description: str
    fault: str
    checks: dict[str, str]
    seconds: dict[str, float]


def software() -> dict[str, str | None]:
    """The versions of PyTorch, of the CUDA that it was built for, and of Triton, if it has them."""
    triton = None
    if find_spec("triton") is not None:
        triton = metadata.version(metadata.packages_distributions()["triton"][0])
    return {"torch": str(torch.__version__), "cuda": torch.version.cuda, "triton": triton}


def try_devices(only: str | None = None) -> Iterator[DeviceReport]:
    """The CPU, on one thread, and then every GPU, or else only the device that is named."""
    others = list(devices.detected_gpus()) if only is None else [devices.resolve_device(only)]
    on_cpu = {name: _trial(learner, "cpu") for name, learner in LEARNERS.items()}
    seconds = {name: trial.seconds for name, trial in on_cpu.items()}
    yield DeviceReport("cpu", _description("cpu"), "", {}, seconds)
    for device in others:
        if device != "cpu":
            yield _report(device, on_cpu)


def folds_in_step(learner: Any, X: np.ndarray, y: np.ndarray, folds: int = FOLDS) -> FoldRunner:
    """A cross-validation as the app runs it, but with no end to its epochs."""
    frame, labels, no_picks = pd.DataFrame(X), pd.Series(y), np.zeros(len(X), dtype=bool)
    splits = plan_folds(learner, labels, folds, no_picks, 0)
    model = Model(clone(learner).set_params(epochs=10**6, random_state=0))
    return FoldRunner(model, [FoldRows(frame, labels, split, no_picks) for split in splits])


def _report(device: str, on_cpu: dict[str, Trial]) -> DeviceReport:
    if fault := devices.fault_of(device):
        return DeviceReport(device, _description(device), fault, {}, {})
    checks, seconds = {}, {}
    if can_fuse(place := TorchDevice(device, torch.float32)):
        for operation in OPERATIONS:
            operation.on(place)
    for name, learner in LEARNERS.items():
        try:
            seconds[name], losses = _trial(learner, device)
            fault = fast_paths.mismatch([losses], [on_cpu[name].losses], LOSS_TOLERANCE)
        except (RuntimeError, MemoryError, ValueError) as error:
            fault = f"it could not run ({first_line(error)})"
        checks[f"fit of {name}"] = fault
    paths = {check.path: check.fault for check in fast_paths.checks(device)}
    return DeviceReport(device, _description(device), "", paths | checks, seconds)


def _trial(learner: Any, device: str) -> Trial:
    X, y = make_blobs(ROWS, FEATURES, centers=3, center_box=(-1, 1), random_state=0)
    runner, times = folds_in_step(clone(learner).set_params(device=device), X, y), []
    with threadpool_limits(1):
        epochs = runner.epochs()
        next(epochs), next(epochs)  # the start, and an epoch that compiles and captures
        for _ in range(TIMED_EPOCHS):
            began = time.perf_counter()
            next(epochs)
            times.append(time.perf_counter() - began)
    return Trial(min(times), np.array([model.history_["loss"][-1] for model in runner.models]))


def _description(device: str) -> str:
    if device.startswith("cuda"):
        card = torch.cuda.get_device_properties(device)
        return f"{card.name}, {card.total_memory / 1e9:.0f} GB"
    others = {"mps": "Apple GPU", "torch-cpu": "the GPU's code, on the CPU"}
    return others.get(device, f"{platform.machine()}, {os.cpu_count()} cores")
