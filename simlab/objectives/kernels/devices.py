"""The one place that chooses a device, and the kernel for each."""

import importlib.metadata
import math
import re
import sys
from collections.abc import Iterator

import numpy as np

from simlab.heartbeat import beating
from simlab.objectives.kernels.cost import step_seconds
from simlab.objectives.kernels.kernel import Kernel
from simlab.phrases import first_line

#: Rules of thumb. A replayed step is some twenty kernels of a few microseconds each, so a GPU
#: should gain clearly on a step that takes one CPU thread five times as long as they do.
SHORTEST_GPU_STEP = 0.0005
#: Importing torch, starting CUDA and loading the fused kernels take about this many seconds.
SHORTEST_GPU_WORK = 4.0
CPU_DEVICES = ("cpu", "torch-cpu")


def available_devices() -> list[str]:
    """The devices that work on this machine, best first. It tries each GPU.

    ``"torch-cpu"`` is the GPU kernel on the CPU.
    """
    return [*(gpu for gpu in detected_gpus() if not fault_of(gpu)), *CPU_DEVICES]


def has_cuda() -> bool:
    """Whether PyTorch reports a CUDA device. It may import torch, but tries no GPU."""
    return "cuda" in detected_gpus()


def check_device(device: str) -> None:
    """Raise a `ValueError` if a device cannot be used. Only a GPU's name can import torch."""
    if device == "auto" or device in CPU_DEVICES:
        return
    if not re.fullmatch(r"mps|cuda(:\d+)?", str(device)):
        raise ValueError(
            f"Unknown device {device!r}. Choose 'auto', 'cpu', 'cuda', 'cuda:N', 'mps' or "
            "'torch-cpu'."
        )
    if _usual_name(device) not in detected_gpus():
        problem = "this machine has no such GPU, or its PyTorch was built without support for it"
    elif fault := fault_of(device):
        problem = f"the GPU is there, but PyTorch cannot run on it ({fault})"
    else:
        return
    raise ValueError(
        f"The device {device!r} is not available: {problem}. Choose 'auto' or one of "
        f"{', '.join(available_devices())}."
    )


def resolve_device(device: str) -> str:
    """The device that a request names, or a `ValueError`. "auto" is as for very large work."""
    if device == "auto":
        return _device_for_large_work()[0]
    check_device(device)
    return _usual_name(device)


def choose_device(
    device: str, rows: int, references: int, features: int, steps: float = math.inf
) -> tuple[str, str]:
    """The device for so many steps of this size, and a sentence that says which it is and why.

    ``"auto"`` never fails, and settles small work without importing torch.

    Examples
    --------
    >>> choose_device("auto", rows=32, references=78, features=13)
    ('cpu', 'The CPU is used, because each step is too small for a GPU to be faster.')
    """
    return choose_device_by_time(device, step_seconds(rows, references, features), steps)


def choose_device_by_time(device: str, seconds: float, steps: float) -> tuple[str, str]:
    """`choose_device` for steps whose arithmetic takes one CPU thread so many seconds each."""
    if device != "auto":
        chosen, reason = resolve_device(device), "it was asked for"
    elif seconds < SHORTEST_GPU_STEP:
        chosen, reason = "cpu", "each step is too small for a GPU to be faster"
    elif seconds * steps < SHORTEST_GPU_WORK:
        chosen, reason = "cpu", "the work would be done before a GPU had started"
    else:
        chosen, reason = _device_for_large_work()
    name = {"cpu": "The CPU", "torch-cpu": "PyTorch on the CPU"}.get(chosen, f"The GPU ({chosen})")
    return chosen, f"{name} is used, because {reason}."


def choose_scoring_device(device: str, references: int, features: int) -> tuple[str, str]:
    """`choose_device` for a case base that is not trained, as if to score as many rows."""
    rows = 32
    return choose_device(device, rows, references, features, steps=references / rows)


def prediction_device(device: str, fitted_on: str) -> str:
    """The device on which a fitted learner predicts, however many rows it is given.

    Under ``"auto"`` it is that of the fit, so that ``device_`` is true of predictions too. A model
    from another machine's GPU, or from MPS, predicts on the CPU.
    """
    if device != "auto":
        return device
    if fitted_on.startswith("cuda") and not fault_of(fitted_on):
        return fitted_on
    return "cpu"


def make_kernel(
    references: np.ndarray, codes: np.ndarray, device: str = "auto", threads: int = 1
) -> Kernel:
    """The kernel for a reference set on a device. Only ``"cpu"`` has a use for ``threads``."""
    device, _ = choose_scoring_device(device, *references.shape)
    if device == "cpu":
        from simlab.objectives.kernels.cpu import CpuKernel

        return CpuKernel(references, codes, threads=threads)
    from simlab.objectives.kernels.gpu import TorchKernel

    return TorchKernel(references, codes, device.removeprefix("torch-"))


def _device_for_large_work() -> tuple[str, str]:
    """The first CUDA device that works, or else the CPU, and the reason."""
    try:
        gpus = list(detected_gpus())
    except (ImportError, OSError) as error:  # as when a CUDA library is missing
        return "cpu", f"PyTorch cannot be loaded: {first_line(error)}"
    reason = "this machine has no GPU that PyTorch can use"
    for gpu in gpus:
        if gpu == "mps":  # PyTorch can crash on it, and it has no float64
            reason = "an Apple GPU (mps) is used only when it is asked for"
        elif fault := fault_of(gpu):
            reason = f"PyTorch cannot run on the GPU ({gpu}): {fault}"
        else:
            return gpu, "each step is large enough that it should be faster"
    return "cpu", reason


def detected_gpus() -> Iterator[str]:
    """Those that PyTorch reports, whether or not it can run on them."""
    # Importing torch costs seconds and 300 MB, which a build without GPU support cannot repay.
    if "torch" not in sys.modules and importlib.metadata.version("torch").endswith("+cpu"):
        return
    import torch

    if torch.cuda.is_available():
        yield "cuda"
        yield from (f"cuda:{index}" for index in range(1, torch.cuda.device_count()))
    elif torch.backends.mps.is_available():
        yield "mps"


def fault_of(gpu: str) -> str:
    """Why a GPU cannot compute one small energy; empty if it can.

    PyTorch calls a card available even if its build has no code for a card so old. The answer is
    not cached, because a GPU whose memory is full may be free later.
    """
    from simlab.objectives.kernels.gpu import TorchKernel

    points = np.eye(2)
    try:
        with beating(None):  # a pause raises from the heartbeat, and is no fault of the GPU's
            kernel = TorchKernel(points, np.arange(2), gpu)
            kernel.energies(kernel.put_cases(points), kernel.put(points))
    except Exception as error:  # PyTorch, the driver and cuBLAS each raise their own classes
        return first_line(error)
    return ""


def _usual_name(device: str) -> str:
    return "cuda" if device == "cuda:0" else device
