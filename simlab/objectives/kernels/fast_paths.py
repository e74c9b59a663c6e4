"""The record of which fast paths a GPU has been seen to get right.

A fast path is a fused kernel or a replayed graph. Drivers, cards and compilers differ, so none is
used before it has matched the plain path on the machine at hand.
"""

import os
import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from simlab.phrases import first_line

SWITCH = "SIMLAB_FAST_PATHS"  # 0 turns them all off


class Check(NamedTuple):
    """A fast path on a device, and what was wrong with it. ``fault`` is empty if nothing was."""

    device: str
    path: str
    fault: str

    @property
    def notice(self) -> str:
        return (
            f"The {self.path} failed its check on {self.device}: {self.fault}. The plain path is "
            "used in its place, which gives the right results but is slower."
        )


_checks: dict[tuple[str, str], Check] = {}
_lock = threading.Lock()


def are_allowed() -> bool:
    return os.environ.get(SWITCH) != "0"


def checks(device: str) -> list[Check]:
    """Those that this process has made on a device."""
    with _lock:
        return [check for check in _checks.values() if check.device == device]


def notices(device: str) -> list[str]:
    """A sentence on each fast path that has failed on a device."""
    return [check.notice for check in checks(device) if check.fault]


def passes(device: str, path: str, trial: Callable[[], str]) -> bool:
    """Run a trial, which gives its fault or else an empty text. A path that has failed stays so."""
    import torch

    earlier = _checks.get((device, path))
    if earlier is not None and earlier.fault:
        return False
    try:
        fault = trial()
    except torch.OutOfMemoryError:  # which says nothing of the path
        raise
    except Exception as error:  # Triton, its compilers, PyTorch and the driver have their own
        fault = f"it could not run ({first_line(error)})"
    with _lock:
        _checks[device, path] = Check(device, path, fault)
    return not fault


def mismatch(fast: Iterable[np.ndarray], plain: Iterable[np.ndarray], tolerance: float) -> str:
    """How two paths' results differ, beside the size of each. It is empty if they agree.

    Examples
    --------
    >>> mismatch([np.array([2.0, 1.0])], [np.array([2.0, 1.5])], 1e-6)
    "its result differs from the plain path's by 0.25 of its size"
    """
    for ours, expected in zip(fast, plain, strict=True):
        finite = np.isfinite(expected)  # a fit that has diverged is told so elsewhere
        error = np.abs(ours[finite] - expected[finite]).max(initial=0)
        size = max(np.abs(expected[finite]).max(initial=0), np.finfo(expected.dtype).tiny)
        if not np.isfinite(error):
            return "its result is not finite"
        if error > tolerance * size:
            share = float(error) / float(size)
            return f"its result differs from the plain path's by {share:.2g} of its size"
    return ""
