"""Thirty visitors on one server, each training on Wine: the queue, the results and the memory.

    python -m benchmarks.classroom [--visitors 30] [--classes 2]

Each visitor has a seed of its own, and runs five folds of 100 epochs so that a queue forms. They
speak Streamlit's websocket protocol, and redraw the whole page as often as it asks, since thirty
browsers would swamp the machine. One comes and goes first, so that imports do not count as memory
kept. Further classes follow the first, which shows whether the memory levels off. Each takes
several minutes, because Streamlit keeps a visitor's state for at least two after they leave.
"""

import argparse
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks.measuring import Targets, run
from benchmarks.sockets import redraw, socket_to
from benchmarks.visiting import Server, megabytes, serving
from simlab import Study, load_dataset
from simlab.study.store import Store

SECONDS_AWAY = 170
MOST_KEPT = 0.25  # of the memory that the class added


def study_of(seed: int) -> Study:
    study = Study(load_dataset("wine"), seed=seed)
    study.set_training(folds=5, epochs=100)
    return study


def visit(server: Server, together: threading.Barrier, query: str) -> tuple[int, float]:
    """Press Start with the others, and watch. Returns the worst place seen, and the memory."""
    with socket_to(server.url) as socket:
        elements, _ = redraw(socket, "train", query)
        start = next(e.button.id for e in elements if e.button.label == "Start training")
        together.wait()
        press = {"widgets": [{"id": start, "trigger_value": True}]}
        (elements, period), places = redraw(socket, "train", query, widget_states=press), [0]
        while not any(e.HasField("metric") for e in elements):
            shown = " ".join(e.progress.text for e in elements)
            places += map(int, re.findall(r"number (\d+) in the queue", shown))
            time.sleep(period)
            elements, period = redraw(socket, "train", query)
        together.wait()
        return max(places), megabytes(server.pid)


def lesson(server: Server, visitors: int) -> tuple[list[str], list[int], float]:
    """Each visitor's key and the worst place that it saw, and the server's memory at the end."""
    queries = [server.query_for(study_of(seed)) for seed in range(visitors)]
    began, together = time.perf_counter(), threading.Barrier(visitors, timeout=900)
    with ThreadPoolExecutor(visitors) as pool:
        places, memory = zip(*pool.map(partial(visit, server, together), queries), strict=True)
    print(f"{visitors} arrived, trained and saw the result in {time.perf_counter() - began:.0f} s")
    return [query.partition("=")[2] for query in queries], list(places), max(memory)


def as_alone(server: Server, key: str, seed: int) -> bool:
    kept, alone = Store(server.home).get(key), study_of(seed).train().wait()
    assert kept is not None
    shared = kept.study.runs[0]
    ours, theirs = ([model.matrix() for model in run.models] for run in (shared, alone))
    return shared.curves().equals(alone.curves()) and np.array_equal(ours, theirs)


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--classes", type=int, choices=range(2, 11), default=2)
    options = parser.parse_args()
    visitors = options.visitors
    with serving() as server:
        *_, before = lesson(server, 1)
        keys, places, during = lesson(server, visitors)
        left = time.perf_counter()
        same = sum(as_alone(server, key, seed) for seed, key in enumerate(keys))
        time.sleep(max(left + SECONDS_AWAY - time.perf_counter(), 0))
        after = megabytes(server.pid)
        *_, again = lesson(server, visitors)
        later = [again]
        for _ in range(options.classes - 2):
            time.sleep(SECONDS_AWAY)
            later.append(lesson(server, visitors)[-1])
    print(f"{np.count_nonzero(places)} saw a place in the queue, up to number {max(places)}")
    print(f"{same} got exactly the curves and matrices that they get alone")
    print(f"Memory: {before:.0f} MB with one, {during:.0f} with all, {after:.0f} after they left")
    print("  With each later class:", ", ".join(f"{memory:.0f} MB" for memory in later))
    return {
        "the queue shows places": any(places),
        "every run finishes with the result that it gets alone": same == visitors,
        "three quarters of their memory return": after - before <= MOST_KEPT * (during - before),
        "a second class fits in the first one's room": again <= 1.02 * during,
    }


if __name__ == "__main__":
    run(main)
