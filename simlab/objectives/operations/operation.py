"""The choice between an operation's plain form and its fused kernel."""

import importlib
import importlib.util
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from simlab.objectives.kernels import fast_paths
from simlab.objectives.kernels.gpu import TorchDevice

#: A row's distances must fit in one block of threads, and compiling a wider one takes minutes.
MOST_CASES = 1024
TOLERANCES = {torch.float32: 2e-4, torch.float64: 1e-7}

#: The arguments of some calls with so many cases. Arrays among them are put on the device.
Examples = Callable[[np.random.Generator, int], list[tuple[Any, ...]]]


def block_for(cases: int) -> int:
    """The power of two for which a kernel over so many cases is compiled."""
    return max(1 << (cases - 1).bit_length(), 32)


def is_interpreted() -> bool:
    """Whether Triton runs its kernels in NumPy, which is how the tests reach them without a GPU."""
    return os.environ.get("TRITON_INTERPRET") == "1"


def can_fuse(device: TorchDevice) -> bool:
    suits = device.place.type == "cuda" or (device.name == "torch-cpu" and is_interpreted())
    return suits and fast_paths.are_allowed() and importlib.util.find_spec("triton") is not None


class Operation:
    """A function of tensors, whose twin has the same name in the like-named module of `fused`."""

    def __init__(self, title: str, plain: Callable[..., Any], examples: Examples) -> None:
        self.title, self.plain, self.examples = title, plain, examples
        self._passed: dict[tuple[str, torch.dtype, int], bool] = {}

    @property
    def fused(self) -> Callable[..., Any]:
        """It imports Triton."""
        package, _, module = self.plain.__module__.rpartition(".")
        return getattr(importlib.import_module(f"{package}.fused.{module}"), self.plain.__name__)

    def on(self, device: TorchDevice, cases: int = 1) -> Callable[..., Any]:
        """The form to use for so many cases. A kernel is compiled and checked when first chosen."""
        if cases > MOST_CASES or not can_fuse(device):
            return self.plain
        block = block_for(cases)
        variant = device.name, device.dtype, block
        if variant not in self._passed:
            self._passed[variant] = fast_paths.passes(
                device.name, f"fused kernel for {self.title}", lambda: self._fault(device, block)
            )
        return self.fused if self._passed[variant] else self.plain

    def _fault(self, device: TorchDevice, block: int) -> str:
        """The plain form runs on the CPU in float64, where no setting of the GPU's affects it."""
        for example in self.examples(np.random.default_rng(0), block - 3):
            fused = _results(self.fused, example, device)
            plain = _results(self.plain, example, TorchDevice("cpu"))
            if fault := fast_paths.mismatch(fused, plain, TOLERANCES[device.dtype]):
                return fault
        return ""


def put_example(example: tuple[Any, ...], device: TorchDevice) -> list[Any]:
    return [device.put(value) if isinstance(value, np.ndarray) else value for value in example]


def _results(
    form: Callable[..., Any], example: tuple[Any, ...], device: TorchDevice
) -> list[np.ndarray]:
    results = form(*put_example(example, device))
    return device.get(results) if isinstance(results, Tensor) else device.get(*results)
