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

#: By name, as `StepInputs` prepares them.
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
    work()
    with _capturing, torch.cuda.device(device.place):
        # PyTorch keeps a cuBLAS workspace for each stream, and frees it along with any graph that
        # was captured there. Discarding a small graph first makes the real one allocate a
        # workspace in its own memory, which no other graph's end can take away.
        _record(lambda: torch.ones(1, device=device.place)).reset()
        return _record(work).replay


def _record(work: Callable[[], object]) -> torch.cuda.CUDAGraph:
    stream, graph = _side_stream(torch.cuda.current_device()), torch.cuda.CUDAGraph()
    collects = gc.isenabled()
    gc.disable()  # freeing an old graph in the middle of a capture would spoil it
    try:
        # The outer block restores the stream if the capture fails. Under "thread_local", other
        # visitors' fits may go on using the GPU meanwhile.
        with (
            torch.cuda.stream(stream),
            torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"),
        ):
            work()
    finally:
        if collects:
            gc.enable()
    return graph


@functools.cache
def _side_stream(index: int) -> torch.cuda.Stream:
    """The default stream cannot be captured. Nothing but captures ever uses this one."""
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
        self._slot, before = torch.zeros_like(packed[0]), state.clone()
        work = functools.partial(step, _views(self._slot, inputs))

        def change(take_step: Callable[[], None]) -> Tensor:
            state.copy_(before)
            take_step()
            return state - before

        def trial() -> str:
            replay = capture(work, device)
            # It was captured on zeros, so a graph that has kept any of its inputs now goes wrong.
            self._slot.copy_(packed[0])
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
