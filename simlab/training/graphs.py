"""Taking steps of one shape: by replaying a CUDA graph where that works, and otherwise plainly.

A step is some twenty short kernels, and Python takes longer to launch each than a GPU to run it.
A graph launches them all at once. It always reads the same memory, so each step's inputs are
copied there first, in one piece.
"""

import functools
import gc
import threading
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from simlab.heartbeat import Heartbeat
from simlab.objectives.kernels import fast_paths
from simlab.objectives.kernels.gpu import TorchDevice

Inputs = dict[str, Tensor]
#: It changes the state in place, and neither reads from the device nor copies to it.
Step = Callable[[Inputs], None]

ALIGNMENT = 16  # bytes
TOLERANCE = 1e-3  # the same kernels run both ways, so they should agree far more closely
PATH = "CUDA graph"

_capturing = threading.Lock()  # CUDA lets a process capture one graph at a time


def can_capture(device: TorchDevice) -> bool:
    return device.place.type == "cuda" and fast_paths.are_allowed()


def capture(work: Callable[[], None], device: TorchDevice) -> Callable[[], None]:
    """A function that replays the work. The work is also done once, to load all that it needs."""
    with _capturing, torch.cuda.device(device.place):
        stream, graph = _side_stream(torch.cuda.current_device()), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        collects = gc.isenabled()
        gc.disable()  # freeing an old graph in the middle of a capture would spoil it
        try:
            with torch.cuda.stream(stream):
                work()
                # Other visitors' fits may go on using the GPU meanwhile.
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    work()
        finally:
            if collects:
                gc.enable()
            torch.cuda.current_stream().wait_stream(stream)
    return graph.replay


@functools.cache
def _side_stream(index: int) -> torch.cuda.Stream:
    """One for all captures, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(index)


class Steps:
    """Takes steps that change the tensor ``state``. Each graph is checked when it is captured."""

    def __init__(self, state: Tensor, device: TorchDevice) -> None:
        self._state, self._device = state, device
        self._may_capture = can_capture(device)
        self._replay: Callable[[], None] | None = None

    def take(self, step: Step, inputs: Inputs, heartbeat: Heartbeat) -> None:
        """One step for each entry along the inputs' first axis. ``step`` is the same every time."""
        if self._may_capture:
            self._prepare(step, inputs)
        if self._replay is None:
            for values in zip(*inputs.values(), strict=True):
                step(dict(zip(inputs, values, strict=True)))
                heartbeat()
            return
        for packed in _packed(inputs):
            self._slot.copy_(packed)
            self._replay()
            heartbeat()

    def _prepare(self, step: Step, inputs: Inputs) -> None:
        state, device, packed = self._state, self._device, _packed(inputs)
        self._slot, before = packed[0].clone(), state.clone()
        work = functools.partial(step, _views(self._slot, inputs))

        def change(take_step: Callable[[], None]) -> Tensor:
            state.copy_(before)
            take_step()
            return state - before

        def trial() -> str:
            replay = capture(work, device)
            # On other inputs than it was captured with, a graph that has kept any goes wrong.
            self._slot.copy_(packed[min(1, len(packed) - 1)])
            replayed, plain = device.get(change(replay), change(work))
            self._replay = replay
            return fast_paths.mismatch(replayed, plain, TOLERANCE)

        if not fast_paths.passes(device.name, PATH, trial):
            self._replay = None
        state.copy_(before)
        self._may_capture = False


def _packed(inputs: Inputs) -> Tensor:
    """The bytes of each step's inputs, end to end."""
    pieces = [tensor.flatten(1).view(torch.uint8) for tensor in inputs.values()]
    return torch.cat([pad(piece, (0, -piece.shape[1] % ALIGNMENT)) for piece in pieces], dim=1)


def _views(slot: Tensor, inputs: Inputs) -> Inputs:
    """One step's inputs within its `_packed` bytes."""
    views, start = {}, 0
    for name, tensor in inputs.items():
        size = tensor[0].nbytes
        views[name] = slot[start : start + size].view(tensor.dtype).view(tensor.shape[1:])
        start += size + -size % ALIGNMENT
    return views
