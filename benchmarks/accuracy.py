"""Default XCoSiL on the paper's seven datasets: z-scores, 10 folds, five seeds.

    python -m benchmarks.accuracy [--seeds 0 1 2 3 4]

Develop on seeds 0 to 4 and report on the default, 100 to 104. Exits with 1 if a target is missed.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from simlab import XCoSiL, cross_validate, load_dataset

# Published: Fan, Badra and Lesot, Table 3, XCoSiL with CCoAT over the Gaussian set.
PUBLISHED = {
    "iris": 96.00,
    "user": 96.02,
    "breast": 95.08,
    "pima": 77.47,
    "wine": 96.63,
    "seeds": 91.90,
    "waveform": 85.28,
}


def measure(name: str, seeds: list[int]) -> dict[str, float]:
    data = load_dataset(name)
    print(f"{name}: {data.notes[0]}", file=sys.stderr)
    results = [
        cross_validate(XCoSiL(device="cpu"), data.features, data.labels, random_state=seed)
        for seed in seeds
    ]
    folds = {
        method: 100 * np.array([result.fold_accuracies(method) for result in results])
        for method in ("learned", "euclidean", "knn")
    }
    return {
        "XCoSiL": folds["learned"].mean(),
        "sd over seeds": folds["learned"].mean(axis=1).std(),
        "worst fold": folds["learned"].min(),
        "published": PUBLISHED[name],
        "Euclidean CCoAT": folds["euclidean"].mean(),
        "Euclidean 3-NN": folds["knn"].mean(),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    seeds = parser.parse_args().seeds
    with threadpool_limits(1):
        table = pd.DataFrame({name: measure(name, seeds) for name in PUBLISHED}).T
    targets = {
        "mean at least 90.8": table["XCoSiL"].mean() >= 90.8,
        "no dataset more than 3 points under the paper": (
            table["published"] - table["XCoSiL"]
        ).max()
        <= 3,
        "no Waveform fold under 75": table.loc["waveform", "worst fold"] >= 75,
    }
    table.loc["mean"] = table.drop(columns=["sd over seeds", "worst fold"]).mean()
    print(table.round(2).to_string(na_rep=""))
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
