"""How closely the per-column form follows each kind of metric.

    python -m benchmarks.portable [--seeds 0 1 2 3 4]

Each seed fits a model on 70% of a table. The figures are the form's own `fidelity`, for rows that
it was not fitted on. Develop on seeds 0 to 4, and report on the default, 100 to 104.
"""

import argparse

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.measuring import Targets, run
from simlab import Model, SoftNN, XCoSiL, load_dataset

TABLES = ("iris", "wine", "breast")
LEARNERS = {
    "XCoSiL, diagonal": lambda: XCoSiL(diagonal=True, curves=False, device="cpu"),
    "SoftNN, diagonal spline": lambda: SoftNN(diagonal=True, curves=False, device="cpu"),
    "SoftNN, spline": lambda: SoftNN(curves=False, device="cpu"),
    "XCoSiL, full matrix": lambda: XCoSiL(curves=False, device="cpu"),
    "SoftNN, network": lambda: SoftNN(embedding="network", curves=False, device="cpu"),
}


def measure(learner: str, name: str, seed: int) -> tuple[float, float]:
    table = load_dataset(name)
    X, _, y, _ = train_test_split(
        table.features, table.labels, train_size=0.7, stratify=table.labels, random_state=seed
    )
    model = Model(LEARNERS[learner](), random_state=seed).fit(X, y, calibrate=False)
    fidelity = model.per_column(X).fidelity
    return fidelity.same_nearest, fidelity.rank_correlation


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 105))
    seeds = parser.parse_args().seeds
    print("The same among the nearest 10, and the rank correlation of the distances")
    print(f"{'':25}" + "".join(f"{name:>14}" for name in TABLES))
    targets = {}
    for learner in LEARNERS:
        means = [np.mean([measure(learner, name, s) for s in seeds], axis=0) for name in TABLES]
        cells = "".join(f"{same:8.0%}{correlation:6.2f}" for same, correlation in means)
        print(f"{learner:25}{cells}", flush=True)
        if "diagonal" in learner:
            least = min(same for same, _ in means)
            targets[f"{learner}: at least 99% are the same: {least:.1%}"] = least >= 0.99
    return targets


if __name__ == "__main__":
    run(main)
