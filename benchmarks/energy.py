"""The sorted energy against the all-pairs form and against the sort floor, on one thread.

    python -m benchmarks.energy [--avx2]

4,500 z-scored Waveform rows are the references, and the other 500 give the accuracy. AVX-512 speeds
up the sort more than the rest of an epoch, so the ratio depends on the processor.
"""

import argparse
import os
import subprocess
import sys
import tempfile

import numpy as np
import torch
from scipy.spatial.distance import cdist

from benchmarks.measuring import Targets, best_times, epochs_of, run, waveform
from simlab import CCoSiL
from simlab.objectives.kernels import estimate_seconds, make_kernel

N, BATCH, TEMPERATURE = 4500, 32, 10.0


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


def against_all_pairs(X: np.ndarray, y: np.ndarray) -> Targets:
    kernel = make_kernel(X, y, "cpu")
    batch, identity = kernel.put_cases(X[:BATCH]), np.eye(X.shape[1])

    def ours() -> np.ndarray:
        return kernel.loss_and_gradient(batch, y[:BATCH], identity, TEMPERATURE)[1]

    error = np.abs(ours() - all_pairs(X, y)).max() / np.abs(ours()).max()
    # Twenty calls in a row, as in training: a single one would mostly time cold caches.
    slow, fast = best_times(lambda: all_pairs(X, y), lambda: [ours() for _ in range(20)], repeats=3)
    fast /= 20
    print(f"Loss and gradient of {BATCH} rows: {fast * 1e3:.2f} ms; all pairs {slow * 1e3:.0f} ms")
    print(f"  {slow / fast:.0f} times as fast; the gradients differ by {error:.0e}")
    return {"300 times as fast as all pairs, and equal": slow / fast >= 300 and error < 1e-4}


def vector_extensions() -> list[str]:
    """The instruction sets that NumPy uses in this process."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    return extensions.get("baseline", []) + extensions.get("found", [])


def run_with_avx2() -> int:
    """Run the benchmark in a child process, since each library picks its code when it is loaded."""
    extensions = vector_extensions()
    if not {"AVX2", "X86_V3"} & set(extensions):  # NumPy 2.4 renamed them
        sys.exit("--avx2 needs a processor that has AVX2.")
    wider = [name for name in extensions if name.startswith(("AVX512", "X86_V4"))]
    with tempfile.TemporaryDirectory() as cache:
        settings = {
            "NPY_DISABLE_CPU_FEATURES": " ".join(wider),
            "NUMBA_CPU_NAME": "haswell",
            "NUMBA_CPU_FEATURES": "",  # only those that come with the name
            "NUMBA_CACHE_DIR": cache,
            "OPENBLAS_CORETYPE": "Haswell",
            "ATEN_CPU_CAPABILITY": "avx2",  # for torch
        }
        command = [sys.executable, "-m", "benchmarks.energy"]
        return subprocess.run(command, env=os.environ | settings).returncode


def main() -> Targets:
    print(f"NumPy uses {', '.join(vector_extensions())}")
    torch.set_num_threads(1)
    rows, codes = waveform()
    X, y, learner = rows[:N], codes[:N], CCoSiL(device="cpu")
    distances = cdist(X, X, "sqeuclidean").astype(np.float32)
    scratch = distances.copy()

    def sort_in_place() -> None:
        scratch[:] = distances
        scratch.sort()

    floor, bare, epoch = best_times(
        lambda: np.sort(distances), sort_in_place, epochs_of(learner, X, y), repeats=15
    )
    print(f"numpy.sort of the {N} x {N} float32 distances: {floor * 1e3:.0f} ms")
    print(f"  into memory that is already mapped: {bare * 1e3:.0f} ms")
    print(f"A CCoSiL epoch: {epoch * 1e3:.0f} ms, {epoch / floor:.1f} and {epoch / bare:.1f} times")
    print(f"  estimate_seconds gives {estimate_seconds(N, N, X.shape[1], 1) * 1e3:.0f} ms")
    print(f"  {learner.score(rows[N:], codes[N:]):.1%} right after {learner.best_epoch_} epochs")
    return {"an epoch within 5 times the sort": epoch / floor <= 5} | against_all_pairs(X, y)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--avx2", action="store_true", help="imitate a processor that has AVX2 but not AVX-512"
    )
    if parser.parse_args().avx2:
        sys.exit(run_with_avx2())
    run(main)
