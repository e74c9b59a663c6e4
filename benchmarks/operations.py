"""The operations that a GPU runs for one training step of ten folds, counted without a GPU.

    python -m benchmarks.operations

It counts every torch operation in an epoch, except views and allocations, which launch nothing. A
fused kernel counts as one, and the preparation of the inputs is shared out among the steps.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode  # which PyTorch's manual says to use

from benchmarks.measuring import Targets, blobs, run
from simlab import CCoSiL, SoftNN, SoftNNRegressor, XCoSiL, XCoSiLRegressor
from simlab.experiments.device_trials import folds_in_step
from simlab.objectives.operations.operation import MOST_CASES, Operation
from simlab.training import graphs

STEPS, FOLDS = 64, 10
NO_KERNEL = ("empty", "new_empty", "_unsafe_view", "lift_fresh", "scalar_tensor")
#: Each learner, the rows in its steps, and the most operations that a step should take.
LEARNERS: dict[str, tuple[Any, int, int]] = {
    "XCoSiL": (XCoSiL(), 32, 24),
    "XCoSiL, learned points": (XCoSiL("learned"), 32, 30),
    "CCoSiL, up to 1,024 rows": (CCoSiL(batch_size=8), 8, 24),
    "XCoSiL, spline": (XCoSiL("medoids", embedding="spline"), 32, 34),
    "XCoSiL, network": (XCoSiL("medoids", embedding="network", batch_size=8), 32, 33),
    "SoftNN, linear": (SoftNN("linear", batch_size=32), 32, 18),
    "SoftNN, spline": (SoftNN(batch_size=32), 32, 22),
    "SoftNN, network": (SoftNN("network", batch_size=32), 32, 21),
    "SoftNNRegressor, spline": (SoftNNRegressor(batch_size=32), 32, 23),
    "SoftNNRegressor, network": (SoftNNRegressor("network", batch_size=32), 32, 22),
    "XCoSiLRegressor, linear": (XCoSiLRegressor(batch_size=32), 32, 23),
    "XCoSiLRegressor, network": (XCoSiLRegressor(embedding="network", batch_size=32), 32, 25),
}


class Counter(TorchDispatchMode):
    """Counts all the operations, and those of them that a graph holds."""

    def __init__(self) -> None:
        super().__init__()
        self.total = self.in_graph = self.replays = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not (func.is_view or func.__name__.startswith(NO_KERNEL)):
            self.total += 1
        return func(*args, **(kwargs or {}))

    def as_one_kernel(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        """A kernel's launch also copies any argument that is not contiguous."""

        def counted(*arguments: Any) -> Any:
            copies = sum(isinstance(a, torch.Tensor) and not a.is_contiguous() for a in arguments)
            before, results = self.total, plain(*arguments)
            self.total = before + 1 + copies
            return results

        return counted

    def as_graph(self, work: Callable[[], None], device: Any) -> Callable[[], None]:
        def replay() -> None:
            before = self.total
            work()
            self.in_graph += self.total - before
            self.replays += 1

        return replay


@contextmanager
def as_on_cuda(counter: Counter, fused: bool) -> Iterator[None]:
    """Make "torch-cpu" take the paths that CUDA takes, with Triton or without."""

    def on(operation: Operation, device: Any, cases: int = 1) -> Callable[..., Any]:
        if fused and cases <= MOST_CASES:
            return counter.as_one_kernel(operation.plain)
        return operation.plain

    with ExitStack() as stack:
        stack.enter_context(patch.object(Operation, "on", on))
        stack.enter_context(patch.object(graphs, "can_capture", lambda device: True))
        stack.enter_context(patch.object(graphs, "capture", counter.as_graph))
        yield


def count(learner: Any, batch: int, fused: bool) -> tuple[float, float]:
    """The operations for each step: in its graph, and outside it."""
    X, y = blobs(round((STEPS - 0.5) * batch * FOLDS / (FOLDS - 1)), classes=3)
    outcomes = X[:, 0] * X[:, 1] if learner.spec.regresses else y
    counter, learner = Counter(), clone(learner).set_params(device="torch-cpu", curves=False)
    with as_on_cuda(counter, fused):
        epochs = folds_in_step(learner, X, outcomes, FOLDS).epochs()
        next(epochs), next(epochs)  # the start, and the epoch that captures the graph
        counter.total = counter.in_graph = counter.replays = 0
        with counter:
            next(epochs)
    assert counter.replays == STEPS, "the folds were not one batch"
    return counter.in_graph / STEPS, (counter.total - counter.in_graph) / STEPS


def main() -> Targets:
    print(
        "| Learner | In the graph | Outside it | Without Triton | Target |\n|---|---|---|---|---|"
    )
    targets = {}
    for name, (learner, batch, most) in LEARNERS.items():
        inside, outside = count(learner, batch, fused=True)
        plain = sum(count(learner, batch, fused=False))
        print(f"| {name} | {inside:.0f} | {outside:.1f} | {plain:.0f} | {most} |", flush=True)
        targets[f"{name}: at most {most} operations a step"] = inside + outside <= most
    return targets


if __name__ == "__main__":
    run(main)
