"""Which devices are here, and the kernel for each."""

import importlib.metadata
import re
import sys
from functools import cache

import numpy as np

from simlab.energy.kernel import Kernel


@cache
def _gpus() -> tuple[str, ...]:
    try:
        build = importlib.metadata.version("torch")
    except importlib.metadata.PackageNotFoundError:
        return ()
    if build.endswith("+cpu") and sys.platform != "darwin":
        return ()  # known without the second or two that importing torch takes
    import torch

    if torch.cuda.is_available():
        return ("cuda", *(f"cuda:{i}" for i in range(1, torch.cuda.device_count())))
    return ("mps",) if torch.backends.mps.is_available() else ()


def available_devices() -> list[str]:
    """The devices on this machine, best first. ``"torch-cpu"`` is the GPU kernel on the CPU."""
    return [*_gpus(), "cpu", "torch-cpu"]


def resolve_device(device: str) -> str:
    """The device that a request names, or a `ValueError` if it is not here."""
    if device in ("cpu", "torch-cpu"):
        return device
    if not re.fullmatch(r"auto|mps|cuda(:\d+)?", str(device)):
        raise ValueError(
            f"Unknown device {device!r}. Choose 'auto', 'cpu', 'cuda', 'cuda:N', 'mps' or "
            "'torch-cpu'."
        )
    present = available_devices()
    chosen = {"auto": present[0], "cuda:0": "cuda"}.get(device, device)
    if chosen not in present:
        raise ValueError(
            f"The device {device!r} is not available: this machine has no such GPU, or its PyTorch "
            f"was built without support for it. Choose 'auto' or one of {', '.join(present)}."
        )
    return chosen


def make_kernel(references: np.ndarray, codes: np.ndarray, device: str = "auto") -> Kernel:
    """The kernel for a reference set on a device."""
    device = resolve_device(device)
    if device == "cpu":
        from simlab.energy.cpu import CpuKernel

        return CpuKernel(references, codes)
    from simlab.energy.gpu import TorchKernel

    return TorchKernel(references, codes, device.removeprefix("torch-"))
