"""Running the fused kernels, and replaying graphs, on a machine with no GPU."""

import multiprocessing
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from simlab import SimlabWarning

needs_triton = pytest.mark.skipif(
    find_spec("triton") is None and not os.environ.get("CI"), reason="needs Triton"
)
#: What a graph cannot hold: a read from the device, a shape that depends on values, a copy from the
#: host, or a draw from a generator.
NOT_IN_A_GRAPH = {"_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "rand", "equal"}


def _interpret():
    os.environ["TRITON_INTERPRET"] = "1"
    warnings.simplefilter("ignore", SimlabWarning)


@cache
def _interpreter():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _interpret)


def with_fused_kernels(check, device, *arguments):
    """Call ``check(device, ...)`` on CUDA, or else in a process where Triton interprets.

    Triton decides that when it is imported, so this process can go on compiling.
    """
    if device == "cuda":
        return check(device, *arguments)
    return _interpreter().submit(check, device, *arguments).result()


class Recording(TorchDispatchMode):
    """Stands for a CUDA graph. It repeats the same operations on the same memory."""

    def __init__(self):
        super().__init__()
        self.calls, self.replays = [], 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.__name__.partition(".")[0] in NOT_IN_A_GRAPH:
            raise RuntimeError(f"{function} is not permitted while a graph is captured")
        results = function(*args, **(kwargs or {}))
        if not function.is_view:
            self.calls.append((function, args, kwargs or {}, results))
        return results

    def replay(self):
        self.replays += 1
        with torch.no_grad():
            for function, args, kwargs, results in self.calls:
                fresh = function(*args, **kwargs)
                if isinstance(results, torch.Tensor):
                    results, fresh = [results], [fresh]
                for result, value in zip(results, fresh, strict=True):
                    result.data.copy_(value)


def pretend_graphs(monkeypatch):
    """Make "torch-cpu" capture its steps. The list that is returned gains each `Recording`."""
    from simlab.training import graphs

    recordings = []

    def capture(work, device):
        work()
        with Recording() as recording:
            work()
        recordings.append(recording)
        return recording.replay

    monkeypatch.setattr(graphs, "can_capture", lambda device: device.name == "torch-cpu")
    monkeypatch.setattr(graphs, "capture", capture)
    return recordings
