"""What the kernels share: how they are declared and started."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor


def kernel(function: Callable[..., None]) -> Any:
    """``triton.jit``, compiled once for each type and block.

    Triton would otherwise compile anew for a size of 1, or for another alignment. That variant
    would not have been checked, and might be asked for while a graph is being captured.
    """
    parameters = inspect.signature(function).parameters
    names = [name for name in parameters if parameters[name].annotation is not tl.constexpr]
    return triton.jit(function, do_not_specialize=names)


def launch(kernel: Any, grid: tuple[int, ...], *arguments: Any, **constants: Any) -> None:
    """Start a kernel on the device of its first argument. A tensor that it writes is contiguous."""
    values = [value.contiguous() if isinstance(value, Tensor) else value for value in arguments]
    with torch.cuda.device_of(values[0]):
        kernel[grid](*values, **constants)


def warps_for(block: int) -> int:
    """With four numbers to a thread, a sort's unrolled code is short enough to compile quickly."""
    return max(block // 128, 1)
