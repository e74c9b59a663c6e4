"""1,000 queries among 200,000 rows, beside scikit-learn's brute force on the same embeddings."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from benchmarks.measuring import Targets, blobs, run
from simlab import CCoAT, Model, XCoSiL

ROWS, QUERIES, K, TRAINING_ROWS = 200_000, 1000, 5, 500
MOST_RATIO = 1.5


def tables() -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Rows and classes. The first rows are the queries, and the others are searched."""
    X, y = blobs(QUERIES + ROWS, 20)
    numbers = pd.DataFrame(X).add_prefix("c")
    letters = np.array(list("abcde"))[np.digitize(X[:, :6], [-1.5, -0.5, 0.5, 1.5])]
    text = pd.DataFrame(letters).add_prefix("t")
    copies = np.random.default_rng(0).integers(50, size=len(X))
    return {
        "20 numbers": (numbers, y),
        "4 numbers": (numbers.iloc[:, :4], y),
        "10 numbers, 6 of text": (numbers.iloc[:, 10:].join(text), y),
        "50 distinct rows": (numbers.iloc[copies], y[copies]),
        "ties: 20 of 0 or 1": ((numbers > 0).astype(float), y),
    }


def cpu_seconds(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each work's shortest CPU time, when they take turns."""
    times = np.empty((repeats, len(works)))
    for repeat in range(repeats):
        for place, work in enumerate(works):
            began = time.process_time()
            work()
            times[repeat, place] = time.process_time() - began
    return times.min(axis=0).tolist()


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most memory that a work allocates at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def fitted(embedding: str, X: pd.DataFrame, y: np.ndarray) -> Model:
    learner = CCoAT()
    if embedding != "identity":
        learner = XCoSiL("medoids", embedding=embedding, epochs=5, device="cpu", random_state=0)
    return Model(learner).fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])


def whole_queries(name: str, model: Model, X: pd.DataFrame) -> tuple[float, float, bool]:
    """The ratios for a later search and for the first, and whether the distances agree."""
    queries, cases = X[:QUERIES], X[QUERIES:]
    points, asked = model.transform(cases), model.transform(queries)

    def brute_force() -> np.ndarray:
        return NearestNeighbors(n_neighbors=K, algorithm="brute").fit(points).kneighbors(asked)[0]

    def first() -> pd.DataFrame:
        return model.snapshot().nearest(queries, cases, K)  # a copy remembers no index

    later = partial(model.nearest, queries, cases, K)
    # scikit-learn's products leave an error of about 1e-7 in a distance of 0.
    agree = np.allclose(later()["distance"], brute_force().ravel(), atol=1e-6)
    plain, again, fresh = cpu_seconds(brute_force, later, first)
    print(
        f"{name:34} {points.shape[1]:4} {plain:7.2f} s {fresh / plain:6.2f} {again / plain:6.2f} "
        f"{peak_megabytes(first):5.0f} MB {points.nbytes / 1e6:5.0f} MB",
        flush=True,
    )
    return again / plain, fresh / plain, agree


def partial_queries(embedding: str, model: Model, X: pd.DataFrame) -> None:
    index, queries = model.index(X[QUERIES:]), X[:QUERIES]
    gaps = np.random.default_rng(0).random(queries.shape) < 0.05
    batches = {
        "1 query of 3 columns": queries.iloc[:1, :3],
        "1,000 of the same 3": queries.iloc[:, :3],
        "1,000 with 5% gaps": queries.mask(gaps),
    }
    if embedding == "network":  # which runs for every pair of a partial query and a case
        batches = {
            "1 query of 3 columns": queries.iloc[:1, :3],
            "20 of them": queries.iloc[:20, :3],
        }
    works = [partial(index.nearest, batch, K) for batch in batches.values()]
    times = zip(batches, cpu_seconds(*works, repeats=2), strict=True)
    print(f"{embedding}: " + "; ".join(f"{name}, {seconds:.2f} s" for name, seconds in times))


def main() -> Targets:
    data = tables()
    trials = [("20 numbers", embedding) for embedding in ("linear", "spline", "network")]
    trials += [(name, "identity" if "ties" in name else "linear") for name in list(data)[1:]]
    models = {(name, embedding): fitted(embedding, *data[name]) for name, embedding in trials}
    print("The first search also preprocesses and embeds the cases. Both are ratios of CPU time.")
    print(f"{'':34} axes brute force first  later     peak   points")
    later, first, agree = zip(
        *(whole_queries(", ".join(key), model, data[key[0]][0]) for key, model in models.items()),
        strict=True,
    )
    print("Partial queries, among the embedded rows of 20 numbers:")
    for name, embedding in trials[:3]:
        partial_queries(embedding, models[name, embedding], data[name][0])

    X = data["20 numbers"][0]
    index = models[trials[0]].index(X[QUERIES:])
    index.nearest(X[:1])
    few, many = (peak_megabytes(partial(index.nearest, X[:n], K)) for n in (QUERIES, 10 * QUERIES))
    limit = f"at most {MOST_RATIO} times brute force"
    return {
        "every distance agrees with scikit-learn's": all(agree),
        f"a search takes {limit}: {max(later):.2f}": max(later) <= MOST_RATIO,
        f"so does the first, with the embedding: {max(first):.2f}": max(first) <= MOST_RATIO,
        f"ten times the queries need under 50 MB: {few:.0f}, then {many:.0f}": many < 50,
    }


if __name__ == "__main__":
    run(main)
