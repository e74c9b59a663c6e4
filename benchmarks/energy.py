"""The sorted energy against the all-pairs form and against the sort floor, on one thread.

    python -m benchmarks.energy

The data are 4,500 z-scored Waveform rows. Each figure is the best of several alternating repeats,
with the compiler warm. Exits with 1 if a target is missed.
"""

import platform
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from simlab import CCoSiL, available_devices, load_dataset
from simlab.energy import make_kernel
from simlab.learners.training import State, Trainer

N, BATCH, TEMPERATURE = 4500, 32, 10.0


def best_times(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    times = np.empty((repeats + 1, len(works)))
    for repeat in range(repeats + 1):
        for i, work in enumerate(works):
            start = time.perf_counter()
            work()
            times[repeat, i] = time.perf_counter() - start
    return times[1:].min(axis=0).tolist()


def all_pairs(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A batch's gradient from all pairs, in float32 and one anchor at a time, as the paper does."""
    R, L = torch.tensor(X, dtype=torch.float32), torch.eye(X.shape[1], requires_grad=True)
    classes = [torch.tensor(y == r) for r in np.unique(y)]
    for anchor, own in zip(R[:BATCH], y, strict=False):
        D = ((R - anchor) @ L).square().sum(1)
        E = [torch.relu(D[members, None] - D[~members]).mean() for members in classes]
        gap = E.pop(own) - torch.stack(E).min()
        (torch.sigmoid(gap / TEMPERATURE) / BATCH).backward()
    return np.asarray(L.grad)


def main() -> int:
    data = load_dataset("waveform")
    X = data.features.to_numpy()[:N]
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), np.unique(data.labels[:N], return_inverse=True)[1]
    print(f"{platform.platform()}, NumPy {np.__version__}, torch {torch.__version__}")

    kernel = make_kernel(X, y, "cpu")
    batch, identity = kernel.put_cases(X[:BATCH]), np.eye(X.shape[1])

    def ours() -> np.ndarray:
        return kernel.loss_and_gradient(batch, y[:BATCH], identity, TEMPERATURE)[1]

    error = np.abs(ours() - all_pairs(X, y)).max() / np.abs(ours()).max()
    # Twenty calls in a row, as in training: a single one would mostly time cold caches.
    slow, fast = best_times(lambda: all_pairs(X, y), lambda: [ours() for _ in range(20)])
    fast /= 20
    print(f"loss and gradient of {BATCH} rows: {fast * 1e3:.2f} ms; all pairs {slow * 1e3:.0f} ms")
    print(f"  {slow / fast:.0f} times as fast (target 300); the gradients differ by {error:.0e}")

    def epoch(device: str) -> Callable[[], object]:
        trainer = Trainer(make_kernel(X, y, device), {"train": (X, y)})
        return lambda: trainer.run_epoch(
            State.start(X.shape[1], 0), 0.01, BATCH, TEMPERATURE, "sigmoid"
        )

    distances = cdist(X, X, "sqeuclidean").astype(np.float32)
    fit = CCoSiL(device="cpu", random_state=0).iter_fit(X, y)
    floor, bare, recorded = best_times(lambda: np.sort(distances), epoch("cpu"), lambda: next(fit))
    print(f"numpy.sort of the {N} x {N} float32 distances: {floor * 1e3:.0f} ms")
    print(f"  a CCoSiL epoch: {bare * 1e3:.0f} ms, {bare / floor:.1f} times the sort (target 10)")
    print(f"  with its curves: {recorded * 1e3:.0f} ms, {recorded / floor:.1f} times the sort")
    for device in available_devices()[:-2]:
        (on_gpu,) = best_times(epoch(device))
        print(f"  on {device}: {on_gpu * 1e3:.0f} ms, {bare / on_gpu:.1f} times as fast")
    return 0 if slow / fast >= 300 and error < 1e-4 and bare / floor <= 10 else 1


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        sys.exit(main())
